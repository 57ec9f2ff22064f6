//! The state of a healing run: the repairs and blocked calls found so far.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use tenure_core::dom::NodeId;
use tenure_core::locator::Locator;
use tenure_core::matcher::{BaselineEntry, MatchContext, Precedent, Safety};
use tenure_core::saved_case::SavedCase;

use super::Unresolved;
use super::trials::OpenTrial;
use crate::runtime::playwright::{LocatorCall, SuiteResults, TestStatus};
use crate::store::{Alternative, Screenshot};
use crate::syntax::source::LocatorEdit;

/// The edits of one way to repair a locator.
pub type Choice = Vec<LocatorEdit>;

/// A test's id, and one locator of that test.
pub type CallKey = (String, String);

/// A locator, and the path of the page where it is broken.
pub type BreakKey = (String, String);

#[derive(Clone)]
pub struct Repair {
    pub id: String,
    /// Alternative edits, best first. Each call of the locator removes those that fail for it.
    pub choices: Vec<Choice>,
    /// The call that led to the repair. `old` is its locator at that time.
    pub call: LocatorCall,
    pub old: Locator,
    pub element: String,
    pub safety: Safety,
    /// For a reworded element: its requests were the recorded ones.
    pub has_passed_trial: bool,
    /// A person chose its element while the test was paused.
    pub is_chosen: bool,
    /// Why it is only a suggestion, which the tests do not use.
    pub suggested_because: Option<String>,
    /// Why a person must see it, although the tests use it and it can be proven.
    pub held_because: Option<String>,
    /// The other plausible elements, best first, each with its own repair if an edit can find it.
    pub alternatives: Vec<(Alternative, Option<Repair>)>,
    pub role: String,
    pub reason: String,
    pub confidence: f64,
    pub runner_up: Option<(String, f64)>,
    /// `None` for a locator that was not broken and is only modernized.
    pub precedent: Option<Precedent>,
    pub screenshots: [Option<Screenshot>; 2],
    pub needed_by: BTreeSet<String>,
    /// The keys of the calls for which it has been validated.
    pub validated: BTreeSet<CallKey>,
    /// The test that showed that no choice works for every caller.
    pub withdrawn_by: Option<String>,
    /// If it adds a statement, what the test then does, for the report.
    pub steps: Option<String>,
}

impl Repair {
    pub fn new(id: String, choices: Vec<Choice>, call: &LocatorCall) -> Self {
        Self {
            id,
            choices,
            call: call.clone(),
            old: call.locator.clone(),
            element: String::new(),
            safety: Safety::Same,
            has_passed_trial: false,
            is_chosen: false,
            suggested_because: None,
            held_because: None,
            alternatives: Vec::new(),
            role: String::new(),
            reason: String::new(),
            confidence: 1.0,
            runner_up: None,
            precedent: None,
            screenshots: [None, None],
            needed_by: BTreeSet::new(),
            validated: BTreeSet::new(),
            withdrawn_by: None,
            steps: None,
        }
    }

    /// Why it needs review even if it is proven.
    pub fn review_reason(&self) -> Option<&String> {
        self.suggested_because.as_ref().or(self.held_because.as_ref())
    }

    /// Withdraws it without a word in the report.
    pub fn discard(&mut self) {
        self.withdrawn_by = Some(self.call.test_name.clone());
        (self.precedent, self.suggested_because) = (None, None);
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
    pub alternatives: Vec<String>,
}

#[derive(Default)]
pub struct HealState {
    /// For `--dump-cases`, by test and locator.
    pub cases: BTreeMap<String, SavedCase>,
    pub misses: BTreeMap<CallKey, LocatorMiss>,
    pub repairs: Vec<Repair>,
    pub blocked_calls: Vec<BlockedCall>,
    /// The repair that is suggested for each call that is blocked.
    pub suggestions: BTreeMap<CallKey, Repair>,
    /// Locators that find a changed element, and were let through.
    pub drifted: Vec<Unresolved>,
    pub trials: Vec<OpenTrial>,
    /// For each test whose trial has failed in this pass, the reason.
    pub failed_trials: BTreeMap<String, String>,
    /// Each locator of each test, once.
    pub calls: BTreeMap<CallKey, LocatorCall>,
    /// What the repaired locators found, by test and locator.
    pub new_entries: BTreeMap<CallKey, BaselineEntry>,
    /// The waits that ended without a match.
    pub confirmed_breaks: BTreeSet<BreakKey>,
    /// Tests that may have run out of time while a break was confirmed, or used a withdrawn repair.
    pub disturbed_tests: BTreeSet<String>,
    /// The disturbed tests that are being run again.
    pub rerun_tests: BTreeSet<String>,
    /// The tests that the filter does not select, and that ran because a repair can reach them.
    pub unselected_tests: BTreeSet<String>,
    /// For a call that may yet pass, the repairs that are wrong if it does not.
    pub contradictions: BTreeMap<CallKey, Vec<usize>>,
    /// When a locator in `toPass` or `poll` first found nothing.
    pub first_missed: BTreeMap<CallKey, Instant>,
    /// The time spent waiting for elements that never appeared.
    pub confirm_time: Duration,
    /// The time spent taking snapshots at breaks. `match_time` is the time spent matching.
    pub snapshot_time: Duration,
    pub match_time: Duration,
}

pub fn call_key(call: &LocatorCall) -> CallKey {
    let locator = format!("{} {:?} {}", call.locator, call.created_at, call.action_kind.is_some());
    (call.test.clone(), locator)
}

impl HealState {
    pub fn active_repairs(&self) -> impl Iterator<Item = (usize, &Repair)> {
        self.repairs.iter().enumerate().filter(|(_, repair)| repair.withdrawn_by.is_none())
    }

    /// The changes of all active repairs.
    pub fn changes(&self) -> Vec<LocatorEdit> {
        self.active_repairs().flat_map(|(_, repair)| repair.changes()).cloned().collect()
    }

    /// The same with those of `repair`, which may be a suggestion.
    pub fn changes_with(&self, repair: &Repair) -> Vec<LocatorEdit> {
        let mut all = self.changes();
        all.extend(repair.changes().iter().filter(|_| repair.suggested_because.is_some()).cloned());
        all
    }

    /// The call's locator with all active repairs, but with `choice` for the one at `index`.
    pub fn locator_with(
        &self,
        call: &LocatorCall,
        index: usize,
        choice: &[LocatorEdit],
    ) -> Option<Locator> {
        let all = self.active_repairs();
        let changes = all.flat_map(|(at, each)| if at == index { choice } else { each.changes() });
        call.chain.locator(&changes.cloned().collect::<Vec<_>>())
    }

    pub fn affecting(&mut self, call: &LocatorCall) -> impl Iterator<Item = &mut Repair> {
        self.repairs.iter_mut().filter(move |repair| repair.affects(call))
    }

    /// Keeps what a repaired call now finds, for the baseline.
    pub fn note_element(&mut self, call: &LocatorCall, case: &MatchContext, found: &[NodeId]) {
        let entry = BaselineEntry::capture(case.fingerprinter, found);
        self.new_entries.extend(entry.map(|entry| (call_key(call), entry)));
    }

    /// Whether the test stopped at a call that could not be healed.
    pub fn is_stuck(&self, test: &str) -> bool {
        self.blocked_calls.iter().any(|each| each.call.test == test && !each.was_bypassed)
    }

    pub fn withdraw(&mut self, index: usize, by: &LocatorCall) {
        self.repairs[index].withdrawn_by = Some(by.test_name.clone());
        self.disturbed_tests.extend(self.repairs[index].needed_by.clone());
    }

    /// Withdraws a repair that is not safe after all, and keeps it as a suggestion.
    pub fn demote(&mut self, index: usize, by: &LocatorCall, reason: String) {
        self.withdraw(index, by);
        self.repairs[index].suggested_because.get_or_insert(reason);
    }

    /// The tests that must run again, because their result does not reflect the current repairs.
    pub fn take_tests_to_rerun(&mut self, results: &SuiteResults) -> BTreeSet<String> {
        let mut tests = BTreeSet::new();
        for (key, call) in &self.calls {
            // If a repair breaks a probe in a passing test, the proof catches it.
            let matters = call.action_kind.is_some() || !results.has_passed(&call.test);
            let is_untried = |each: &Repair| each.affects(call) && !each.validated.contains(key);
            if matters && self.active_repairs().any(|(_, repair)| is_untried(repair)) {
                tests.insert(call.test.clone());
            }
        }
        for id in std::mem::take(&mut self.disturbed_tests) {
            if results.get(&id).is_some_and(|test| test.status == TestStatus::Failed) {
                tests.extend((!self.is_stuck(&id)).then(|| id.clone()));
                self.rerun_tests.insert(id);
            }
        }
        self.first_missed.clear();
        tests
    }

    /// Clears the state of the tests that are about to run again.
    pub fn reset_tests(&mut self, runs_again: impl Fn(&str) -> bool) {
        self.blocked_calls.retain(|blocked| !runs_again(&blocked.call.test));
        self.calls.retain(|key, _| !runs_again(&key.0));
    }

    /// What is broken in the tests that the filter does not select is no part of the report.
    pub fn forget_unselected_tests(&mut self, results: &SuiteResults) {
        let unselected = &self.unselected_tests;
        self.blocked_calls.retain(|blocked| !unselected.contains(&blocked.call.test));
        let names = Vec::from_iter(unselected.iter().filter_map(|id| Some(&results.get(id)?.name)));
        self.drifted.retain(|each| each.tests.iter().any(|name| !names.contains(&name)));
    }

    /// Whether a test got through the pass only with a workaround that no edit provides.
    pub fn needed_workaround(&self, test: &str) -> bool {
        let mut withdrawn = self.repairs.iter().filter(|repair| repair.withdrawn_by.is_some());
        self.blocked_calls.iter().any(|each| each.call.test == test && each.was_bypassed)
            || withdrawn.any(|repair| repair.needed_by.contains(test))
    }

    /// The tests that need a repair, or that use a modernized locator.
    pub fn dependent_tests(&self, repair: &Repair) -> BTreeSet<String> {
        let users =
            self.calls.values().filter(|call| repair.precedent.is_none() && repair.affects(call));
        users.map(|call| &call.test).chain(&repair.needed_by).cloned().collect()
    }

    /// The repairs `among` these that edit a locator of the test.
    pub fn used_by(&self, test: &str, among: &BTreeSet<usize>) -> Vec<usize> {
        let calls = || self.calls.values().filter(|call| call.test == test);
        let is_used = |index: &usize| calls().any(|call| self.repairs[*index].affects(call));
        among.iter().copied().filter(is_used).collect()
    }
}
