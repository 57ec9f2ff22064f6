//! Collects what the page and the test say about a broken locator, and runs the matcher on it.

use tenure_core::dom::NodeId;
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::locator_gen::LocatorGenerator;
use tenure_core::locator_gen::revise::LocatorReviser;
use tenure_core::matcher::{
    self, ActionKind, BaselineEntry, ElementMatch, Fingerprinter, KnownTexts, LocatorIntent,
    LocatorProbe, MatchContext, MatchOutcome, Safety,
};
use tenure_core::saved_case::SavedCase;

use super::healer::Healer;
use super::state::{LocatorMiss, call_key};
use super::steps::Steps;
use super::{Cause, PageResult, Unresolved};
use crate::runtime::playwright::{
    FrameSnapshot, LocatorCall, PageError, RawSnapshot, WorkerConnection,
};
use crate::sys::secrets;

const MAX_NEW_LOCATORS: usize = 40;

pub enum Diagnosis {
    Repaired,
    Steps(Steps),
    Unwritable(Locator, Unresolved),
    Declined(Unresolved),
}

/// The segment of a locator that lies within one frame.
pub struct FrameSegment {
    /// Up to and including the step into the frame.
    pub before: Locator,
    pub local: Locator,
    pub after: Locator,
}

impl FrameSegment {
    fn split(locator: &Locator) -> Vec<Self> {
        let mut start = 0;
        let each = locator.split_by_frame().into_iter().map(|local| {
            let (before, end) = (locator.prefix(start), start + local.0.len());
            start = end + 1;
            Self { before, local, after: Locator(locator.0[end..].to_vec()) }
        });
        each.collect()
    }

    pub fn last(locator: &Locator) -> Self {
        Self::split(locator).swap_remove(locator.split_by_frame().len() - 1)
    }

    /// The whole locator, with `local` in place of this segment.
    pub fn with_local(&self, local: &Locator) -> Locator {
        self.before.join(local).join(&self.after)
    }
}

/// A broken locator call, with a snapshot of its page and the matcher's input.
pub struct BreakContext<'a> {
    pub call: &'a LocatorCall,
    pub segment: &'a FrameSegment,
    pub snapshot: &'a FrameSnapshot,
    pub case: &'a MatchContext<'a>,
    /// The first step of the segment that matches nothing.
    pub first_empty: Option<usize>,
}

impl<'a> BreakContext<'a> {
    pub fn reviser(&self, elements: &'a [NodeId], parameters: &'a [String]) -> LocatorReviser<'a> {
        let Self { case, segment, first_empty, .. } = *self;
        LocatorReviser { case, locator: &segment.local, elements, first_empty, parameters }
    }

    /// The locator's matches, if it has too many.
    pub fn ambiguous(&self) -> Option<&'a [NodeId]> {
        Some(&self.snapshot.found[..]).filter(|found| found.len() > 1 && self.first_empty.is_none())
    }
}

/// Locators for an element that owe nothing to the call's own, best first.
pub fn new_locators(
    call: &LocatorCall,
    snapshot: &FrameSnapshot,
    id: NodeId,
    typed_values: &[String],
) -> Vec<Locator> {
    let (page, test_id_attribute) = (&snapshot.page, &call.test_id_attribute);
    let all = LocatorGenerator { page, test_id_attribute, typed_values }.for_action(id);
    all.into_iter().take(MAX_NEW_LOCATORS).map(|each| each.locator).collect()
}

/// The snapshot of a frame where `at` was just seen to match.
pub async fn read_page(worker: &mut WorkerConnection, at: &Locator) -> PageResult<FrameSnapshot> {
    worker.raw_snapshot(at).await?.and_then(RawSnapshot::parse).ok_or(PageError::Transient)
}

/// The locator's first segment that does not match exactly one element, and its number of matches.
/// `count` is that of the whole locator.
async fn broken_segment(
    worker: &mut WorkerConnection,
    locator: &Locator,
    count: usize,
) -> PageResult<(FrameSegment, usize)> {
    let mut frames = FrameSegment::split(locator);
    let last = frames.len() - 1;
    let owners: Vec<_> = frames[..last].iter().map(|each| each.before.join(&each.local)).collect();
    let mut counts = match worker.count(&owners).await {
        // Playwright refuses to look into an iframe that is not the only match.
        Err(PageError::Transient) => vec![2],
        counts => counts?,
    };
    let index = counts.iter().position(|count| *count != 1).unwrap_or(last);
    counts.push(count);
    Ok((frames.swap_remove(index), counts[index]))
}

fn to_loose(text: &TextMatch) -> TextMatch {
    text.literal().map_or(text.clone(), |literal| TextMatch::Loose(literal.into()))
}

impl Healer<'_> {
    /// `count` is how many elements `locator` matches. If it is 1, the match is the wrong element.
    pub async fn diagnose(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locator: &Locator,
        count: usize,
    ) -> PageResult<Diagnosis> {
        let (segment, count) = broken_segment(worker, locator, count).await?;
        let is_ambiguous = count > 1;
        let intent = self.intent(call, &segment, !segment.after.0.is_empty());
        if intent.steps.is_empty() {
            return Ok(self.decline(call, Cause::Gone, String::new()));
        }

        let shown = match intent.action_kind {
            _ if is_ambiguous => segment.local.clone(),
            ActionKind::Upload => LocatorPart::Selector("body, input[type=file]".into()).into(),
            _ => Locator::default(),
        };
        let started = std::time::Instant::now();
        let snapshot = &read_page(worker, &segment.before.join(&shown)).await?;
        let reading = started.elapsed();
        let fingerprinter = call.fingerprinter(&snapshot.page);
        let others = self.other_locators(call);
        let frame = &mut worker.frame(snapshot);
        let probe =
            LocatorProbe::run(frame, &segment.local, &others, &intent, &fingerprinter).await?;
        let first_empty = probe.first_empty;
        if count == 0 && first_empty.is_none() && probe.relaxed.is_empty() {
            return Err(PageError::Transient);
        }

        let miss = LocatorMiss { count, alternatives: Vec::new() };
        self.state_mut().misses.entry(call_key(call)).or_insert(miss);
        let entry = self.baseline_entry(call, &fingerprinter);
        let entry = entry.as_ref().filter(|_| intent.action_kind != ActionKind::Frame);
        let case = &MatchContext::new(&intent, &fingerprinter, entry).with_probe(&probe);
        let broken = &BreakContext { call, segment: &segment, snapshot, case, first_empty };

        let outcome = case.find_element(is_ambiguous.then_some(&snapshot.found));
        self.state_mut().snapshot_time += reading;
        self.state_mut().match_time += started.elapsed() - reading;
        if self.case_folder.is_some() {
            let saved = SavedCase::new(case, &segment.local, &others, is_ambiguous);
            self.dump_case(saved, worker, broken).await?;
        }
        if let Some(assisted) = self.try_assistance(worker, broken, &outcome).await? {
            return Ok(assisted);
        }
        let diagnosis = self.act_on_outcome(worker, broken, &outcome).await?;
        let may_have_moved = matches!(&diagnosis, Diagnosis::Declined(it)
            if matches!(it.cause, Cause::Gone | Cause::BehindMenu | Cause::Suggested));
        if may_have_moved && first_empty.is_some() {
            return Ok(self.find_steps(worker, broken).await?.map_or(diagnosis, Diagnosis::Steps));
        }
        Ok(diagnosis)
    }

    async fn act_on_outcome(
        &self,
        worker: &mut WorkerConnection,
        broken: &BreakContext<'_>,
        outcome: &MatchOutcome,
    ) -> PageResult<Diagnosis> {
        let BreakContext { call, snapshot, case, .. } = *broken;
        let is_ambiguous = broken.ambiguous().is_some();
        match outcome {
            _ if case.is_scope_hidden() => Ok(self.decline(
                call,
                Cause::BehindMenu,
                "its container is on the page, but hidden".into(),
            )),
            MatchOutcome::Gone(_) => self.explain_missing(worker, broken, outcome).await,
            MatchOutcome::Suggested(all) if outcome.is_tie() => {
                let alternatives = self.alternatives(worker, broken, all).await?.into_iter();
                let alternatives = alternatives.map(|each| each.locator).collect();
                self.state_mut().misses.entry(call_key(call)).or_default().alternatives =
                    alternatives;
                let what = match is_ambiguous {
                    true => format!("it finds {} elements", snapshot.found.len()),
                    false => "it finds nothing, and there are several candidates".into(),
                };
                let each: Vec<&str> = all.iter().map(|each| &*each.description).collect();
                Ok(self.decline(call, Cause::Ambiguous, format!("{what}: {}", each.join("; "))))
            }
            MatchOutcome::Suggested(all) if self.is_usable(broken, &all[0]) => {
                self.build_repair(worker, broken, all, None).await
            }
            MatchOutcome::Suggested(all) => {
                match self.explain_missing(worker, broken, outcome).await? {
                    // If the real element is only hidden, another would be a poor suggestion.
                    Diagnosis::Declined(it) if it.cause != Cause::Gone && !is_ambiguous => {
                        Ok(Diagnosis::Declined(it))
                    }
                    _ => self.suggest(worker, broken, all, None).await,
                }
            }
            MatchOutcome::Safe(found) => {
                self.build_repair(worker, broken, std::slice::from_ref(found), None).await
            }
        }
    }

    /// Whether the test may go on with this element: it is safe, or it can be put on trial.
    pub fn is_usable(&self, broken: &BreakContext<'_>, matched: &ElementMatch) -> bool {
        let has_failed =
            || self.state_mut().affecting(broken.call).any(|it| it.withdrawn_by.is_some());
        matched.safety.is_safe()
            || matched.safety == Safety::Reworded
                && self.can_be_tried(broken, matched.elements[0])
                && !has_failed()
    }

    pub fn decline(&self, call: &LocatorCall, cause: Cause, detail: String) -> Diagnosis {
        Diagnosis::Declined(self.unresolved(call, cause, detail))
    }

    pub fn intent(
        &self,
        call: &LocatorCall,
        segment: &FrameSegment,
        is_frame: bool,
    ) -> LocatorIntent {
        let changes = self.state().changes();
        let intent = call.intent(&segment.local, segment.before.0.len(), is_frame, &changes);
        LocatorIntent { precedents: self.precedents.clone(), ..intent }
    }

    /// This test's baseline entry for the locator, or else another test's from the same page.
    pub fn baseline_entry(
        &self,
        call: &LocatorCall,
        fingerprinter: &Fingerprinter,
    ) -> Option<BaselineEntry> {
        let key = call.baseline_key(&call.locator);
        let test = secrets::redact(&call.test_name);
        let page = matcher::page_path(fingerprinter);
        let mut all: Vec<_> = self.baseline.for_locator(&key).collect();
        all.retain(|each| each.test == test || each.baseline_entry.page == page);
        let known = (!all.is_empty()).then(|| KnownTexts::of_page(fingerprinter))?;
        let best = all.iter().rev().max_by_key(|each| {
            let element = &each.baseline_entry.element;
            let nearby = [&element.section, &element.before, &element.after].into_iter();
            // A test may check a control, click it and fill it, all with one locator.
            let effect = each.baseline_entry.effect.as_ref();
            let fits_call = effect.map(|it| it.enters_value() == call.enters_value());
            (
                each.test == test,
                each.baseline_entry.page == page,
                nearby.filter(|text| known.has(text)).count(),
                fits_call,
            )
        });
        best.map(|each| each.baseline_entry.with_texts(&known))
    }

    /// The other locators of the test and of its page object.
    fn other_locators(&self, call: &LocatorCall) -> Vec<Locator> {
        let places = call.stack.iter().chain([&call.created_at]);
        let mut others: Vec<Locator> = places
            .filter_map(|place| Some(self.context.sources.get(&place.file)?.locators_near(place)))
            .flatten()
            .collect();
        let state = self.state();
        let used =
            state.calls.values().filter(|it| it.test == call.test && it.locator != call.locator);
        others.extend(used.map(|each| FrameSegment::last(&each.locator).local));
        let loosened = |part: &LocatorPart| part.map_matches(&to_loose);
        let own: Vec<_> = call.locator.0.iter().map(loosened).collect();
        others.retain(|other| !matches!(&other.0[..], [only] if own.contains(&loosened(only))));
        others
    }
}
