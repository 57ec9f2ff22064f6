//! Rewrites working CSS and XPath selectors as role or text locators.
//!
//! The tests keep running with their own locators. A replacement is only compared with the original
//! at every call, and becomes a repair if it matched the same elements each time.

mod compare;
mod equivalence;
mod propose;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use tenure_core::locator::structure::StepSyntax;
use tenure_core::locator::{Locator, LocatorPart};

use super::healer::Healer;
use super::state::{Repair, call_key};
use crate::runtime::playwright::{LocatorCall, WorkerConnection};

/// A file of the project, and the offset where a selector is defined.
type SelectorSite = (String, usize);

/// A selector that stays as it is.
#[derive(Clone, Debug)]
pub struct KeptSelector {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub selector: String,
    pub reason: String,
}

struct SeenSelector {
    kept: KeptSelector,
    /// A replacement has already been looked for.
    was_tried: bool,
    replacement: Option<Repair>,
}

#[derive(Default)]
pub struct Modernizations {
    selectors: BTreeMap<SelectorSite, SeenSelector>,
    /// Each locator of each test, with the replacements that were compared at every call of it.
    compared_calls: BTreeMap<(String, String), (LocatorCall, BTreeSet<SelectorSite>)>,
    /// The tests are being rerun to compare the known replacements. No new ones are proposed.
    is_final_pass: bool,
}

pub fn is_css_or_xpath(selector: &str) -> bool {
    let steps = Locator::from(LocatorPart::Selector(selector.to_owned())).steps();
    steps.iter().any(|step| matches!(step.syntax, StepSyntax::Css | StepSyntax::XPath))
}

/// Whether the call waits for a state. Such a call is compared when it ends.
fn waits_for_state(worker: &WorkerConnection, call: &LocatorCall) -> bool {
    call.is_assertion || worker.method().starts_with("waitFor")
}

impl Modernizations {
    fn sites_affecting(&self, call: &LocatorCall) -> Vec<SelectorSite> {
        let touches =
            |seen: &SeenSelector| seen.replacement.as_ref().is_some_and(|each| each.affects(call));
        self.selectors
            .iter()
            .filter(|(_, seen)| touches(seen))
            .map(|(place, _)| place.clone())
            .collect()
    }

    fn record_comparison(&mut self, call: &LocatorCall, compared: BTreeSet<SelectorSite>) {
        let known = self
            .compared_calls
            .entry(call_key(call))
            .or_insert_with(|| (call.clone(), compared.clone()));
        known.1.retain(|place| compared.contains(place));
    }

    /// Each pair of a replacement and a call at which it was not compared.
    fn uncompared_calls(&self) -> Vec<(SelectorSite, &LocatorCall)> {
        let each = self.compared_calls.values().flat_map(|(call, compared)| {
            let missed =
                self.sites_affecting(call).into_iter().filter(|place| !compared.contains(place));
            missed.map(move |place| (place, call))
        });
        each.collect()
    }

    fn keep_selector(&mut self, place: &SelectorSite, reason: String) {
        if let Some(seen) = self.selectors.get_mut(place) {
            (seen.replacement, seen.was_tried, seen.kept.reason) = (None, true, reason);
        }
    }

    /// The tests that used a selector before its replacement was known. They get one more run.
    pub fn take_tests_to_rerun(&mut self) -> BTreeSet<String> {
        if self.is_final_pass {
            return BTreeSet::new();
        }
        let tests: BTreeSet<String> =
            self.uncompared_calls().into_iter().map(|(_, call)| call.test.clone()).collect();
        self.is_final_pass = !tests.is_empty();
        tests
    }

    /// Clears the state of the tests that are about to run again, and of the global setup.
    pub fn reset_tests(&mut self, runs_again: impl Fn(&str) -> bool) {
        self.compared_calls.retain(|key, _| !key.0.is_empty() && !runs_again(&key.0));
    }
}

impl Healer<'_> {
    /// `is_wanted` picks the selectors to modernize. Returns how long the test was delayed.
    pub async fn modernize_before_call(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Duration {
        let began = Instant::now();
        self.propose_replacements(worker, call, is_wanted).await;
        let compared =
            self.compare_replacements(worker, call, !waits_for_state(worker, call)).await;
        if !waits_for_state(worker, call) {
            self.modernizations.borrow_mut().record_comparison(call, compared);
        }
        began.elapsed()
    }

    pub async fn modernize_after_call(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        is_wanted: &dyn Fn(&str) -> bool,
    ) {
        if waits_for_state(worker, call) {
            self.propose_replacements(worker, call, is_wanted).await;
            let compared = self.compare_replacements(worker, call, true).await;
            self.modernizations.borrow_mut().record_comparison(call, compared);
        }
    }

    /// Turns the replacements that always matched into repairs. Returns the selectors that stay.
    pub fn adopt_replacements(&self, has_passed: impl Fn(&str) -> bool) -> Vec<KeptSelector> {
        let (mut modernizations, mut state) = (self.modernizations.take(), self.state.borrow_mut());
        let gaps: Vec<(SelectorSite, String)> = modernizations
            .uncompared_calls()
            .into_iter()
            .map(|(place, call)| (place, call.test_name.clone()))
            .collect();
        for (place, test) in gaps {
            modernizations
                .keep_selector(&place, format!("one of its uses in {test} could not be compared"));
        }
        let mut all = Vec::new();
        for SeenSelector { mut kept, replacement, .. } in modernizations.selectors.into_values() {
            if let Some(upgrade) = replacement {
                let made = state.changes(None);
                let mut users = modernizations
                    .compared_calls
                    .values()
                    .map(|visit| &visit.0)
                    .filter(|call| upgrade.affects(call));
                if upgrade
                    .changes()
                    .iter()
                    .any(|own| made.iter().any(|other| other.splice.overlaps(&own.splice)))
                {
                    continue;
                }
                if users.any(|call| call.test.is_empty() || has_passed(&call.test)) {
                    state.repairs.push(upgrade);
                    continue;
                }
                kept.reason = "every test that uses it fails".to_owned();
            }
            all.push(kept);
        }
        all
    }
}
