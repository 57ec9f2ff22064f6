//! Rewrites working CSS and XPath selectors as role or text locators.
//!
//! The tests keep running with their own locators. A replacement is only compared with the original
//! at every call, and becomes a repair if it matched the same elements each time.

mod compare;
mod propose;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use tenure_core::locator::structure::StepSyntax;
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::locator_gen::equivalence::LocatorUse;

use super::healer::Healer;
use super::state::{CallKey, Choice, Repair, call_key};
use crate::runtime::playwright::{LocatorCall, WorkerConnection};
use crate::syntax::source::LocatorEdit;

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
    compared_calls: BTreeMap<CallKey, (LocatorCall, BTreeSet<SelectorSite>)>,
    /// The tests are being rerun to compare the known replacements. No new ones are proposed.
    is_final_pass: bool,
}

pub fn is_css_or_xpath(selector: &str) -> bool {
    let steps = Locator::from(LocatorPart::Selector(selector.to_owned())).steps();
    steps.iter().any(|step| matches!(step.syntax, StepSyntax::Css | StepSyntax::XPath))
}

fn locator_use<'a>(call: &LocatorCall, is_subject: bool, text: &'a str) -> LocatorUse<'a> {
    let LocatorCall { action_kind, is_assertion, is_list, .. } = *call;
    LocatorUse { action_kind, is_assertion, is_list, is_subject, text }
}

/// Whether the call waits for a state. Such a call is compared when it ends.
fn waits_for_state(worker: &WorkerConnection, call: &LocatorCall) -> bool {
    call.is_assertion || worker.method().starts_with("waitFor")
}

impl Modernizations {
    fn sites_affecting(&self, call: &LocatorCall) -> Vec<SelectorSite> {
        let touches = |seen: &SeenSelector| seen.replacement.iter().any(|it| it.affects(call));
        self.selectors.iter().filter(|it| touches(it.1)).map(|(place, _)| place.clone()).collect()
    }

    /// Notes the selector. Returns whether a replacement is still to be looked for.
    fn needs_replacement(&mut self, place: &SelectorSite, kept: KeptSelector) -> bool {
        let seen = SeenSelector { kept, was_tried: false, replacement: None };
        !self.selectors.entry(place.clone()).or_insert(seen).was_tried && !self.is_final_pass
    }

    fn choices(&mut self, place: &SelectorSite) -> Option<&mut Vec<Choice>> {
        Some(&mut self.selectors.get_mut(place)?.replacement.as_mut()?.choices)
    }

    fn record_comparison(&mut self, call: &LocatorCall, compared: BTreeSet<SelectorSite>) {
        let entry = self.compared_calls.entry(call_key(call));
        let (_, known) = entry.or_insert_with(|| (call.clone(), compared.clone()));
        known.retain(|place| compared.contains(place));
    }

    /// Each pair of a replacement and a call at which it was not compared.
    fn uncompared_calls(&self) -> Vec<(SelectorSite, LocatorCall)> {
        let mut all = Vec::new();
        for (call, compared) in self.compared_calls.values() {
            let missed = self.sites_affecting(call).into_iter().filter(|it| !compared.contains(it));
            all.extend(missed.map(|place| (place, call.clone())));
        }
        all
    }

    fn keep_selector(&mut self, place: &SelectorSite, reason: String) {
        if let Some(seen) = self.selectors.get_mut(place) {
            seen.replacement = None;
            seen.was_tried = true;
            seen.kept.reason = reason;
        }
    }

    /// The tests that used a selector before its replacement was known. They get one more run.
    pub fn take_tests_to_rerun(&mut self) -> BTreeSet<String> {
        if self.is_final_pass {
            return BTreeSet::new();
        }
        let tests: BTreeSet<_> = self.uncompared_calls().into_iter().map(|it| it.1.test).collect();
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
        let is_decisive = !waits_for_state(worker, call);
        let compared = self.compare_replacements(worker, call, is_decisive).await;
        if is_decisive {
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
        let mut known = self.modernizations.take();
        for (place, LocatorCall { test_name, .. }) in known.uncompared_calls() {
            let reason = format!("one of its uses in {test_name} could not be compared");
            known.keep_selector(&place, reason);
        }
        let mut all = Vec::new();
        for SeenSelector { mut kept, replacement, .. } in known.selectors.into_values() {
            if let Some(repair) = replacement {
                let made = self.state().changes();
                let overlaps =
                    |own: &LocatorEdit| made.iter().any(|it| it.splice.overlaps(&own.splice));
                if repair.changes().iter().any(overlaps) {
                    continue;
                }
                let calls = known.compared_calls.values().map(|(call, _)| call);
                let mut users = calls.filter(|call| repair.affects(call));
                if users.any(|call| call.test.is_empty() || has_passed(&call.test)) {
                    self.state_mut().repairs.push(repair);
                    continue;
                }
                kept.reason = "every test that uses it fails".to_owned();
            }
            all.push(kept);
        }
        all
    }
}
