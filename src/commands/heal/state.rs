//! The state of a healing run: the repairs and blocked calls found so far.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use tenure_core::locator::Locator;
use tenure_core::matcher::{BaselineEntry, Precedent};
use tenure_core::saved_case::SavedCase;

use super::Unresolved;
use super::assist::Assistant;
use crate::runtime::playwright::{LocatorCall, SuiteResults, TestStatus};
use crate::syntax::source::LocatorEdit;

#[derive(Clone)]
pub struct Repair {
    pub id: String,
    /// Alternative edits, best first. Each call of the locator removes those that fail for it.
    pub choices: Vec<Vec<LocatorEdit>>,
    /// The call that led to the repair. `old` is its locator at that time.
    pub call: LocatorCall,
    pub old: Locator,
    pub element: String,
    /// The element's label, if it must be the same for every caller.
    pub title: Option<String>,
    pub role: String,
    pub reason: String,
    pub confidence: f64,
    pub runner_up: Option<(String, f64)>,
    /// `None` for a locator that was not broken and is only modernized.
    pub precedent: Option<Precedent>,
    pub screenshots: [Option<crate::store::Screenshot>; 2],
    pub needed_by: BTreeSet<String>,
    /// The keys of the calls for which it has been validated.
    pub validated: BTreeSet<(String, String)>,
    /// The test that showed that no choice works for every caller.
    pub withdrawn_by: Option<String>,
    pub assistant: Option<Assistant>,
    /// A control to click first. The locator itself is then unchanged.
    pub opener: Option<Locator>,
}

impl Repair {
    pub fn new(id: String, choices: Vec<Vec<LocatorEdit>>, call: &LocatorCall) -> Self {
        Self {
            id,
            choices,
            call: call.clone(),
            old: call.locator.clone(),
            element: String::new(),
            title: None,
            role: String::new(),
            reason: String::new(),
            confidence: 1.0,
            runner_up: None,
            precedent: None,
            screenshots: [None, None],
            needed_by: BTreeSet::new(),
            validated: BTreeSet::new(),
            withdrawn_by: None,
            assistant: None,
            opener: None,
        }
    }

    /// Why it needs review even if it is proven.
    pub fn review_reason(&self) -> Option<&String> {
        self.assistant.as_ref()?.review_reason.as_ref()
    }
    pub fn changes(&self) -> &[LocatorEdit] {
        &self.choices[0]
    }

    pub fn affects(&self, call: &LocatorCall) -> bool {
        self.choices.iter().flatten().any(|change| call.chain.is_touched_by(change))
    }
}

/// A locator call that could not be healed.
pub struct BlockedCall {
    pub call: LocatorCall,
    pub unresolved: Unresolved,
    /// The test was helped past the call, so it may pass here and fail in a plain run.
    pub was_bypassed: bool,
}

/// What a locator found where it broke.
#[derive(Clone, Default)]
pub struct LocatorMiss {
    pub count: usize,
    /// If the match is ambiguous, a locator for each of the first few elements.
    pub alternatives: Vec<Locator>,
}

#[derive(Default)]
pub struct HealState {
    /// For `--dump-cases`, by test and locator.
    pub cases: BTreeMap<String, SavedCase>,
    pub misses: BTreeMap<(String, String), LocatorMiss>,
    pub repairs: Vec<Repair>,
    pub blocked_calls: Vec<BlockedCall>,
    /// Each locator of each test, once.
    pub calls: BTreeMap<(String, String), LocatorCall>,
    /// What the repaired locators found, by test and locator.
    pub new_entries: BTreeMap<(String, String), BaselineEntry>,
    /// The locator and page of each wait that ended without a match.
    pub confirmed_breaks: BTreeSet<(String, String)>,
    /// Tests that may have run out of time while a break was confirmed, or used a withdrawn repair.
    pub disturbed_tests: BTreeSet<String>,
    /// The disturbed tests that are being run again.
    pub rerun_tests: BTreeSet<String>,
    /// When a locator in `toPass` or `poll` first found nothing.
    pub first_missed: BTreeMap<(String, String), Instant>,
    /// The time spent waiting for elements that never appeared.
    pub confirm_time: Duration,
    /// The time spent taking snapshots at breaks. `match_time` is the time spent matching.
    pub snapshot_time: Duration,
    pub match_time: Duration,
}

pub fn call_key(call: &LocatorCall) -> (String, String) {
    (
        call.test.clone(),
        format!("{} {:?} {}", call.locator, call.created_at, call.action_kind.is_some()),
    )
}

impl HealState {
    pub fn active_repairs(&self) -> impl Iterator<Item = (usize, &Repair)> {
        self.repairs.iter().enumerate().filter(|(_, repair)| repair.withdrawn_by.is_none())
    }

    /// The changes of all active repairs. `instead` overrides those of one repair.
    pub fn changes(&self, instead: Option<(usize, &[LocatorEdit])>) -> Vec<LocatorEdit> {
        let each = self.active_repairs().flat_map(|(index, repair)| match instead {
            Some((replaced, changes)) if replaced == index => changes,
            _ => repair.changes(),
        });
        each.cloned().collect()
    }

    pub fn withdraw(&mut self, index: usize, by: &LocatorCall) {
        self.repairs[index].withdrawn_by = Some(by.test_name.clone());
        self.disturbed_tests.extend(self.repairs[index].needed_by.clone());
    }

    /// The tests that must run again, because their result does not reflect the current repairs.
    pub fn take_tests_to_rerun(&mut self, results: &SuiteResults) -> BTreeSet<String> {
        let is_untried = |(key, call): &(&(String, String), &LocatorCall)| {
            // If a repair breaks a probe in a passing test, the proof catches it.
            (call.action_kind.is_some() || !results.has_passed(&call.test))
                && self
                    .active_repairs()
                    .any(|(_, repair)| repair.affects(call) && !repair.validated.contains(*key))
        };
        let mut tests: BTreeSet<String> =
            self.calls.iter().filter(is_untried).map(|(key, _)| key.0.clone()).collect();
        let is_stuck = |id: &String| {
            self.blocked_calls
                .iter()
                .any(|blocked| blocked.call.test == *id && !blocked.was_bypassed)
        };
        let is_red =
            |id: &String| results.get(id).is_some_and(|test| test.status == TestStatus::Failed);
        let has_failed_by_waiting = |id: &&String| is_red(id) && !is_stuck(id);
        tests.extend(self.disturbed_tests.iter().filter(has_failed_by_waiting).cloned());
        self.rerun_tests
            .extend(std::mem::take(&mut self.disturbed_tests).into_iter().filter(is_red));
        self.first_missed.clear();
        tests
    }

    /// Clears the state of the tests that are about to run again.
    pub fn reset_tests(&mut self, runs_again: impl Fn(&str) -> bool) {
        self.blocked_calls.retain(|blocked| !runs_again(&blocked.call.test));
        self.calls.retain(|key, _| !runs_again(&key.0));
    }

    /// Whether a test got through the pass only with a workaround that no edit provides.
    pub fn needed_workaround(&self, test: &str) -> bool {
        self.blocked_calls.iter().any(|blocked| blocked.call.test == test && blocked.was_bypassed)
            || self
                .repairs
                .iter()
                .any(|repair| repair.withdrawn_by.is_some() && repair.needed_by.contains(test))
    }

    /// The tests that need a repair, or that use a modernized locator.
    pub fn dependent_tests(&self, repair: &Repair) -> BTreeSet<String> {
        let users =
            self.calls.values().filter(|call| repair.precedent.is_none() && repair.affects(call));
        users.map(|call| &call.test).chain(&repair.needed_by).cloned().collect()
    }

    pub fn is_used_by(&self, repair: &Repair, test: &str) -> bool {
        self.calls.values().any(|call| call.test == test && repair.affects(call))
    }
}
