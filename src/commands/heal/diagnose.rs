//! Collects what the page and the test say about a broken locator, and runs the matcher on it.

use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::matcher::{
    self, ActionKind, BaselineEntry, Fingerprinter, LocatorIntent, LocatorProbe, MatchContext,
    MatchOutcome,
};
use tenure_core::saved_case::SavedCase;

use super::healer::Healer;
use super::state::{LocatorMiss, call_key};
use super::{Unresolved, UnresolvedCause};
use crate::runtime::playwright::{FrameSnapshot, LocatorCall, PageError, WorkerConnection};
use crate::sys::secrets;

pub enum Diagnosis {
    Repaired,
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
}

/// A broken locator call, with a snapshot of its page and the matcher's input.
pub struct BreakContext<'a> {
    pub call: &'a LocatorCall,
    pub segment: &'a FrameSegment,
    pub snapshot: &'a FrameSnapshot,
    pub case: &'a MatchContext<'a>,
}

impl Healer<'_> {
    /// `count` is how many elements `locator` matches. If it is 1, the match is the wrong element.
    pub async fn diagnose(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locator: &Locator,
        count: usize,
    ) -> Result<Diagnosis, PageError> {
        let mut frames = FrameSegment::split(locator);
        let owners: Vec<Locator> =
            frames.iter().map(|each| each.before.join(&each.local)).collect();
        let mut counts =
            worker.count(&owners[..owners.len() - 1]).await.or_else(|error| match error {
                // Playwright refuses to look into an iframe that is not the only match.
                PageError::Transient => Ok(vec![2]),
                closed => Err(closed),
            })?;
        let broken = counts.iter().position(|count| *count != 1).unwrap_or(frames.len() - 1);
        counts.push(count);
        let (segment, is_ambiguous) = (frames.swap_remove(broken), counts[broken] > 1);
        let intent = self.intent(call, &segment, !segment.after.0.is_empty());
        if intent.steps.is_empty() {
            return Ok(Diagnosis::Declined(self.unresolved(
                call,
                UnresolvedCause::Gone,
                String::new(),
            )));
        }

        let shown = match intent.action_kind {
            _ if is_ambiguous => segment.local.clone(),
            ActionKind::Upload => LocatorPart::Selector("body, input[type=file]".into()).into(),
            _ => Locator::default(),
        };
        let started = std::time::Instant::now();
        let snapshot = worker
            .raw_snapshot(&segment.before.join(&shown))
            .await?
            .and_then(|raw_snapshot| raw_snapshot.parse())
            .ok_or(PageError::Transient)?;
        let reading = started.elapsed();
        let fingerprinter = call.fingerprinter(&snapshot.page);
        let others = self.other_locators(call);
        let frame = &mut worker.frame(&snapshot);
        let probe =
            LocatorProbe::run(frame, &segment.local, &others, &intent, &fingerprinter).await?;
        if counts[broken] == 0 && probe.first_empty.is_none() {
            return Err(PageError::Transient);
        }

        let miss = LocatorMiss { count: counts[broken], alternatives: Vec::new() };
        self.state.borrow_mut().misses.entry(call_key(call)).or_insert(miss);
        let baseline_entry = self
            .baseline_entry(call, &fingerprinter)
            .filter(|_| intent.action_kind != ActionKind::Frame);
        let case = MatchContext::new(&intent, &fingerprinter, baseline_entry).with_probe(&probe);
        let break_context =
            BreakContext { call, segment: &segment, snapshot: &snapshot, case: &case };

        let verdict = case.find_element(is_ambiguous.then_some(&snapshot.found));
        self.state.borrow_mut().snapshot_time += reading;
        self.state.borrow_mut().match_time += started.elapsed() - reading;
        if self.case_folder.is_some() {
            let saved = SavedCase::new(&case, &segment.local, &others, is_ambiguous);
            self.dump_case(saved, worker, &break_context).await?;
        }
        if let Some(advised) =
            self.try_assistance(worker, &break_context, &verdict, probe.first_empty).await?
        {
            return Ok(advised);
        }
        Ok(match verdict {
            _ if case.is_scope_hidden() => Diagnosis::Declined(self.unresolved(
                call,
                UnresolvedCause::BehindMenu,
                "its container is on the page, but hidden".into(),
            )),
            MatchOutcome::Found(element_match) => {
                self.build_repair(worker, &break_context, element_match, probe.first_empty, None)
                    .await?
            }
            MatchOutcome::Ambiguous(rivals) => {
                self.record_alternatives(worker, &break_context).await?;
                let what = if is_ambiguous {
                    format!("it finds {} elements", snapshot.found.len())
                } else {
                    "it finds nothing, and there are several candidates".into()
                };
                Diagnosis::Declined(self.unresolved(
                    call,
                    UnresolvedCause::Ambiguous,
                    format!("{what}: {}", rivals.join("; ")),
                ))
            }
            MatchOutcome::Gone(nearest) => {
                Diagnosis::Declined(self.explain_missing(worker, &break_context, nearest).await?)
            }
        })
    }

    pub fn intent(
        &self,
        call: &LocatorCall,
        segment: &FrameSegment,
        is_frame: bool,
    ) -> LocatorIntent {
        let intent = call.intent(
            &segment.local,
            segment.before.0.len(),
            is_frame,
            &self.state.borrow().changes(None),
        );
        LocatorIntent { precedents: self.precedents.clone(), ..intent }
    }

    /// This test's baseline entry for the locator, or else another test's from the same page.
    pub fn baseline_entry(
        &self,
        call: &LocatorCall,
        fingerprinter: &Fingerprinter,
    ) -> Option<&BaselineEntry> {
        let (key, test) = (call.baseline_key(&call.locator), secrets::redact(&call.test_name));
        let page = matcher::page_path(fingerprinter);
        let all: Vec<_> = self
            .baseline
            .for_locator(&key)
            .filter(|each| each.test == test || each.baseline_entry.page == page)
            .collect();
        let shows =
            |text: &String| {
                all.len() > 1
                    && fingerprinter.page.nodes.iter().any(|node| {
                        node.is_text() && fingerprinter.stable_text(&node.name) == *text
                    })
            };
        let fit = |each: &&&crate::store::LocatorObservation| {
            let element = &each.baseline_entry.element;
            (
                each.test == test,
                each.baseline_entry.page == page,
                [&element.section, &element.before, &element.after]
                    .into_iter()
                    .filter(|text| shows(text))
                    .count(),
            )
        };
        all.iter().rev().max_by_key(fit).map(|each| &each.baseline_entry)
    }

    /// The other locators of the test and of its page object.
    fn other_locators(&self, call: &LocatorCall) -> Vec<Locator> {
        let places = call.stack.iter().chain([&call.created_at]);
        let mut others: Vec<Locator> = places
            .filter_map(|place| Some(self.context.sources.get(&place.file)?.locators_near(place)))
            .flatten()
            .collect();
        let state = self.state.borrow();
        let used = state
            .calls
            .values()
            .filter(|each| each.test == call.test && each.locator != call.locator);
        others.extend(used.map(|each| FrameSegment::last(&each.locator).local));
        let loosened = |part: &LocatorPart| {
            part.map_matches(&|each| {
                each.literal().map_or(each.clone(), |text| TextMatch::Loose(text.into()))
            })
        };
        let is_own_part =
            |part: &LocatorPart| call.locator.0.iter().any(|own| loosened(own) == loosened(part));
        others.retain(|other| !matches!(&other.0[..], [only] if is_own_part(only)));
        others
    }
}
