//! Validates a repair at every other call of the locator that it edits. It must match what the old
//! locator matches where that still works, and the right element where it does not.

use std::collections::BTreeMap;

use tenure_core::dom::{NodeId, roles};
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::matcher::{ActionKind, ElementMatch, LocatorProbe, MatchContext, Safety};

use super::PageResult;
use super::diagnose::{FrameSegment, read_page};
use super::healer::Healer;
use super::state::{Repair, call_key};
use crate::runtime::playwright::{LocatorCall, WorkerConnection};
use crate::syntax::source::LocatorEdit;

impl Healer<'_> {
    /// At least one of `variants` must work. Returns the locator to resume with, or `None` if no
    /// remaining choice works.
    pub async fn validate_repairs(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        variants: &[Locator],
        counts: &[usize],
    ) -> PageResult<Option<Locator>> {
        let key = call_key(call);
        let works = |locator: &Locator| {
            let mut all = variants.iter().zip(counts);
            all.any(|(each, count)| each == locator && call.accepts_count(*count))
        };
        let is_due = |(_, repair): &(usize, &Repair)| {
            repair.affects(call) && (!repair.validated.contains(&key) || !works(&variants[0]))
        };
        let due: Vec<usize> = self.state().active_repairs().filter(is_due).map(|it| it.0).collect();
        for index in due {
            self.validate_repair(worker, call, index, &works).await?;
        }
        Ok(Some(self.repaired_locator(call)).filter(works))
    }

    /// A probe or a negative assertion that finds something now must find the same once repaired.
    pub async fn validate_probe(&self, worker: &mut WorkerConnection, call: &LocatorCall) {
        let variants = self.locator_variants(call);
        if variants.len() > 1
            && let Ok(counts) = worker.count(&variants).await
        {
            if variants.iter().zip(&counts).any(|(it, count)| *it == call.locator && *count > 0) {
                let as_list = LocatorCall { is_list: true, ..call.clone() };
                let _ = self.validate_repairs(worker, &as_list, &variants, &counts).await;
            }
            let is_narrowed =
                call.is_assertion && counts[0] == 0 && is_found_outside_scope(worker, call).await;
            for repair in self.state_mut().affecting(call) {
                repair.validated.insert(call_key(call));
                if is_narrowed {
                    let reason = format!(
                        "{} expects nothing in this scope, and it is on the page outside the new one",
                        call.locator
                    );
                    repair.held_because.get_or_insert(reason);
                }
            }
        }
    }

    async fn validate_repair(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        index: usize,
        works: &dyn Fn(&Locator) -> bool,
    ) -> PageResult<()> {
        let choices = self.state().repairs[index].choices.clone();
        let with = |choice: &[LocatorEdit]| {
            self.state().locator_with(call, index, choice).unwrap_or_default()
        };
        // The locator without this repair, then with each choice.
        let mut all = vec![with(&[])];
        all.extend(choices.iter().map(|choice| with(choice)));
        let is_needed = !works(&all[0]);
        let mut holding = vec![true; choices.len()];
        let mut doubts = BTreeMap::new();
        if let Some(working) = all.iter().find(|each| works(each)) {
            let snapshot = read_page(worker, working).await?;
            // A choice for an outer frame is judged by whether the rest can be found in it.
            let local: Vec<_> = all.iter().map(|each| FrameSegment::last(each).local).collect();
            let found = worker.query(&snapshot, &local).await?;
            let used: Vec<&[u32]> = found.iter().map(|each| call.used_elements(each)).collect();

            let fingerprinter = call.fingerprinter(&snapshot.page);
            let intent = self.intent(call, &FrameSegment::last(&all[0]), false);
            let entry = self.baseline_entry(call, &fingerprinter);
            let frame = &mut worker.frame(&snapshot);
            let probe = LocatorProbe::run(frame, &local[0], &[], &intent, &fingerprinter).await?;
            let case =
                MatchContext::new(&intent, &fingerprinter, entry.as_ref()).with_probe(&probe);
            let mut state = self.state_mut();
            let repair = &state.repairs[index];
            let mut is_right = |at: usize| {
                if !is_needed {
                    return used[at] == used[0];
                }
                let Some(id) = snapshot.node_ids(used[at]).first().copied() else { return true };
                let doubt = doubts
                    .entry(id)
                    .or_insert_with(|| doubt_about(repair, call, &case, &probe, id));
                // The best choice changes only the scope, and the assertion pins what is found in it.
                let is_pinned = at == 1
                    && call.is_assertion
                    && intent.action_kind == ActionKind::Text
                    && last_step(&local[0]).is_some_and(|own| last_step(&local[at]) == Some(own))
                    && repair.call.created_at != call.created_at;
                doubt.as_ref().is_none_or(|it| is_pinned && it.safety != Safety::RuledOut)
            };
            holding = (1..all.len()).map(|at| works(&all[at]) && is_right(at)).collect();
            if is_needed && !holding.contains(&true) {
                // If every choice that finds anything finds the wrong thing, the element is gone.
                let is_gone = doubts.values().flatten().all(|it| it.safety == Safety::RuledOut);
                holding = all[1..].iter().map(|each| is_gone && !works(each)).collect();
            } else {
                // A presence check on the control that an action repaired adds no new constraint.
                let is_same_control = intent.action_kind == ActionKind::Presence
                    && repair.call.created_at == call.created_at;
                let text = snapshot.found.first().map(|id| snapshot.page.text(*id));
                let text = text.unwrap_or_default();
                for (holds, choice) in holding.iter_mut().zip(&local[1..]) {
                    *holds &=
                        is_same_control || intent.assertion_preserved_by(&choice.steps(), &text);
                }
                if let Some(best) = holding.iter().position(|holds| *holds) {
                    state.note_element(call, &case, &snapshot.node_ids(used[best + 1]));
                }
            }
        }

        let mut state = self.state_mut();
        let repair = &mut state.repairs[index];
        repair.validated.insert(call_key(call));
        repair.needed_by.extend(is_needed.then(|| call.test.clone()));
        let holds = |choice: &Vec<_>| {
            choices.iter().zip(&holding).any(|(each, holds)| *holds && each == choice)
        };
        if repair.choices.iter().any(holds) {
            repair.choices.retain(holds);
        } else if let Some(doubt) =
            doubts.into_values().flatten().find(|it| it.safety != Safety::RuledOut)
        {
            state.demote(index, call, format!("in {}, {}", call.test_name, doubt.reason));
        } else {
            state.withdraw(index, call);
        }
        Ok(())
    }
}

/// The calls that name the element itself, if they follow a scope's.
fn last_step(locator: &Locator) -> Option<&[LocatorPart]> {
    let start = locator.steps().last()?.parts.start;
    (start > 0).then(|| &locator.0[start..])
}

/// Why `id` may not be the element that another caller of the repaired locator means.
fn doubt_about(
    repair: &Repair,
    call: &LocatorCall,
    case: &MatchContext,
    probe: &LocatorProbe,
    id: NodeId,
) -> Option<ElementMatch> {
    let features = case.fingerprinter.features(id);
    let only_looks = !call.acts_on_element() && roles::is_control(&features.role);
    let has_no_entry = case.baseline_entry.is_none();
    // The repair may be of an outer frame, and leave the rest of the locator as it was.
    if (has_no_entry || only_looks || repair.is_chosen) && features.describe() == repair.element
        || has_no_entry && probe.matches == [id]
    {
        return None;
    }
    let judged = case.judge_element(id, Some(&probe.matches[..]).filter(|all| all.len() > 1));
    // Each action on a reworded element gets a trial of its own.
    let is_on_trial = judged.safety == Safety::Reworded && repair.safety == Safety::Reworded;
    (!judged.safety.is_safe() && !is_on_trial).then_some(judged)
}

/// Whether an absence check's last step finds something on its own. The check may then pass only
/// because a repaired scope holds less than the old one did.
async fn is_found_outside_scope(worker: &mut WorkerConnection, call: &LocatorCall) -> bool {
    let segment = FrameSegment::last(&call.locator);
    let Some(own) = last_step(&segment.local) else { return false };
    let subject = Locator(own.to_vec()).with(LocatorPart::Visible(true));
    worker.count(&[segment.with_local(&subject)]).await.is_ok_and(|counts| counts[0] > 0)
}
