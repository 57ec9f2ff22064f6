//! Validates a repair at every other call of the locator that it edits. It must match what the old
//! locator matches where that still works, and the right element where it does not.

use tenure_core::locator::Locator;
use tenure_core::matcher::{ActionKind, BaselineEntry, MatchContext};

use super::diagnose::FrameSegment;
use super::healer::Healer;
use super::state::call_key;
use crate::runtime::playwright::{LocatorCall, PageError, WorkerConnection};

impl Healer<'_> {
    /// At least one of `readings` must work. Returns the locator to resume with, or `None` if no
    /// remaining choice works.
    pub async fn validate_repairs(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        readings: &[Locator],
        counts: &[usize],
    ) -> Result<Option<Locator>, PageError> {
        let key = call_key(call);
        let works = |locator: &Locator| {
            readings
                .iter()
                .zip(counts)
                .any(|(each, count)| each == locator && call.accepts_count(*count))
        };
        let untried = |healer: &Self| {
            let state = healer.state.borrow();
            let is_due = |repair: &super::state::Repair| {
                repair.affects(call) && (!repair.validated.contains(&key) || !works(&readings[0]))
            };
            state
                .active_repairs()
                .filter(|(_, repair)| is_due(repair))
                .map(|(index, _)| index)
                .collect::<Vec<_>>()
        };
        for index in untried(self) {
            self.validate_repair(worker, call, index, &works).await?;
        }
        Ok(Some(self.repaired_locator(call)).filter(works))
    }

    /// A probe or a negative assertion that finds something now must find the same once repaired.
    pub async fn validate_probe(&self, worker: &mut WorkerConnection, call: &LocatorCall) {
        let readings = self.locator_variants(call);
        if readings.len() > 1
            && let Ok(counts) = worker.count(&readings).await
        {
            let finds_any = readings
                .iter()
                .zip(&counts)
                .any(|(each, count)| *each == call.locator && *count > 0);
            let mut whole = call.clone();
            whole.is_list = true;
            if finds_any {
                let _ = self.validate_repairs(worker, &whole, &readings, &counts).await;
            }
            for repair in
                self.state.borrow_mut().repairs.iter_mut().filter(|repair| repair.affects(call))
            {
                repair.validated.insert(call_key(call));
            }
        }
    }

    async fn validate_repair(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        index: usize,
        works: &dyn Fn(&Locator) -> bool,
    ) -> Result<(), PageError> {
        let (choices, spelled) = {
            let state = self.state.borrow();
            let choices = state.repairs[index].choices.clone();
            let all = [&[][..]].into_iter().chain(choices.iter().map(Vec::as_slice));
            let spelled: Vec<Locator> = all
                .map(|changes| {
                    call.chain.locator(&state.changes(Some((index, changes)))).unwrap_or_default()
                })
                .collect();
            (choices, spelled)
        };
        let is_needed = !works(&spelled[0]);
        let mut holding: Vec<bool> = spelled[1..]
            .iter()
            .map(|each| works(each) || is_needed && !spelled.iter().any(works))
            .collect();
        if let Some(working) = spelled.iter().find(|each| works(each)) {
            let snapshot = worker
                .raw_snapshot(working)
                .await?
                .and_then(|raw_snapshot| raw_snapshot.parse())
                .ok_or(PageError::Transient)?;
            // A choice for an outer frame is judged by whether the rest can be found in it.
            let local: Vec<Locator> =
                spelled.iter().map(|each| FrameSegment::last(each).local).collect();
            let found = worker.query(&snapshot, &local).await?;

            let fingerprinter = call.fingerprinter(&snapshot.page);
            let intent = self.intent(call, &FrameSegment::last(&spelled[0]), false);
            let baseline_entry = self.baseline_entry(call, &fingerprinter);
            let case = MatchContext::new(&intent, &fingerprinter, baseline_entry);
            let title = self.state.borrow().repairs[index]
                .title
                .clone()
                .filter(|_| baseline_entry.is_none());
            let element = self.state.borrow().repairs[index].element.clone();
            let is_advised = self.state.borrow().repairs[index].assistant.is_some();
            let is_right =
                |numbers: &[u32]| match snapshot.node_ids(call.used_elements(numbers)).first() {
                    _ if !is_needed => call.used_elements(numbers) == call.used_elements(&found[0]),
                    // Without a baseline entry, or for an assisted repair, trust the accepted element.
                    Some(id)
                        if (baseline_entry.is_none() || is_advised)
                            && fingerprinter.features(*id).describe() == element =>
                    {
                        true
                    }
                    Some(id) => {
                        case.veto_for(*id).is_none()
                            && title
                                .as_ref()
                                .is_none_or(|title| fingerprinter.features(*id).title() == title)
                    }
                    None => true,
                };
            let right: Vec<bool> = found[1..]
                .iter()
                .zip(&holding)
                .map(|(numbers, works)| *works && is_right(numbers))
                .collect();
            // Where every choice that finds anything finds the wrong thing, the element is gone.
            let is_gone = is_needed && !right.contains(&true);
            holding = if is_gone { holding.iter().map(|works| !works).collect() } else { right };
            // A presence check on the control that an action repaired adds no new constraint.
            let is_same_control = intent.action_kind == ActionKind::Presence
                && self.state.borrow().repairs[index].call.created_at == call.created_at;
            let text = snapshot.found.first().map(|id| snapshot.page.text(*id)).unwrap_or_default();
            for (holds, choice) in
                holding.iter_mut().zip(&local[1..]).filter(|_| !is_gone && !is_same_control)
            {
                *holds &= intent.assertion_preserved_by(&choice.steps(), &text);
            }
            let seen = holding.iter().position(|holds| *holds).filter(|_| !is_gone);
            let seen = seen.and_then(|first| {
                BaselineEntry::capture(
                    &fingerprinter,
                    &snapshot.node_ids(call.used_elements(&found[first + 1])),
                )
            });
            self.state.borrow_mut().new_entries.extend(seen.map(|seen| (call_key(call), seen)));
        }

        let mut state = self.state.borrow_mut();
        let repair = &mut state.repairs[index];
        repair.validated.insert(call_key(call));
        repair.needed_by.extend(is_needed.then(|| call.test.clone()));
        let holds = |choice: &Vec<_>| {
            choices.iter().zip(&holding).any(|(each, holds)| *holds && each == choice)
        };
        if repair.choices.iter().any(holds) {
            repair.choices.retain(holds);
        } else {
            state.withdraw(index, call);
        }
        Ok(())
    }
}
