//! Proves repairs in plain runs of exactly the text to be written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tenure_core::text::pluralize;

use super::Cause;
use super::healer::Healer;
use super::state::BlockedCall;
use crate::runtime::playwright::TestStatus::{Blocked, Failed, Passed};
use crate::runtime::playwright::{RunPlan, SuiteResults, TestResult};
use crate::runtime::suite::Suite;
use crate::syntax::source::LocatorEdit;
use crate::sys::error::Result;

/// Each further run has fewer repairs.
const MAX_PROOF_RUNS: usize = 4;

/// It is passed on the command line, which Windows limits to 32,767 characters.
const MAX_PATTERN_BYTES: usize = 20_000;

/// The only reason for being unproven that is not evidence against the repair.
pub const FAILS_AT_LATER_STEP: &str = "the tests that need it still fail at a later step";

pub const DOES_NOT_PARSE: &str = "the edited file does not parse";
pub const INCONSISTENT: &str = "the proof runs gave inconsistent results";
pub const RESET_ADVICE: &str = "; if a run changes the app's data, pass --reset";

/// For each repair, by index, why it is unproven.
type Doubts = BTreeMap<usize, String>;

#[derive(Default)]
pub struct RepairProof {
    /// The repairs, by index, that were proven together.
    pub proven: BTreeSet<usize>,
    pub doubts: Doubts,
    /// The results of the runs with the proven repairs. Empty if none is proven.
    pub results: SuiteResults,
    pub flaky: BTreeSet<String>,
}

fn test_files<'a>(tests: impl IntoIterator<Item = &'a TestResult>) -> Option<Vec<PathBuf>> {
    let files: BTreeSet<PathBuf> = tests.into_iter().map(|test| test.file.clone()).collect();
    Some(files.into_iter().collect())
}

pub struct Prover<'a> {
    pub healer: &'a Healer<'a>,
    pub suite: &'a Suite<'a>,
    /// The results of the healing passes.
    pub swapped: &'a SuiteResults,
}

impl Prover<'_> {
    /// Repairs that can be written automatically are proven without those that need review.
    pub async fn prove(&self) -> Result<RepairProof> {
        let all = self.prove_without(&BTreeSet::new()).await?;
        let count = self.healer.state().repairs.len();
        let is_held = |index: &usize| self.healer.state().repairs[*index].held_because.is_some();
        let held: BTreeSet<usize> = (0..count).filter(is_held).collect();
        if all.proven.is_disjoint(&held) {
            return Ok(all);
        }
        let mut free = self.prove_without(&held).await?;
        for index in all.proven.difference(&held).filter(|index| !free.proven.contains(index)) {
            let doubt = "it passes only together with a repair that waits for review";
            free.doubts.insert(*index, doubt.to_owned());
        }
        free.doubts.extend(all.doubts.into_iter().filter(|(index, _)| held.contains(index)));
        Ok(free)
    }

    async fn prove_without(&self, left_out: &BTreeSet<usize>) -> Result<RepairProof> {
        let Self { healer, suite, swapped } = *self;
        let mut proof = RepairProof::default();
        let passed_unaided = |id: &str| {
            let state = healer.state();
            swapped.has_passed(id)
                && !state.needed_workaround(id)
                && left_out.iter().all(|index| !state.repairs[*index].needed_by.contains(id))
        };
        let mut trial = BTreeSet::new();
        for (index, _) in healer.state().active_repairs().filter(|(at, _)| !left_out.contains(at)) {
            if self.has_passing_test(index, swapped, &passed_unaided) {
                trial.insert(index);
            } else {
                proof.doubts.insert(index, FAILS_AT_LATER_STEP.to_owned());
            }
        }
        let advice = if suite.options.reset.is_none() { RESET_ADVICE } else { "" };
        let fails =
            format!("its tests passed while healing, but failed with the edit applied{advice}");
        let mut files = self.reached_files(&trial);
        let mut unreached = self.unreached_tests(&trial);
        let mut is_narrowed = files.is_some() || unreached.is_some();
        for _ in 0..MAX_PROOF_RUNS {
            if trial.is_empty() {
                break;
            }
            let count = pluralize(trial.len(), "repair");
            suite.ui.announce(&format!("Proving {count} in a plain run"));
            let Some(overlay) = healer.edited_sources(&trial) else {
                proof.doubts.extend(trial.iter().map(|index| (*index, DOES_NOT_PARSE.to_owned())));
                break;
            };
            let excluded_tests = self.tests_to_skip().into_iter().chain(unreached.take()).collect();
            let plan = RunPlan { files, excluded_tests, overlay, ..RunPlan::default() };
            let results = suite.run(&plan).await?;
            // A test may count on the data that other tests leave.
            let is_unproven = |index: &usize| {
                !self.has_passing_test(*index, &results, &|id| results.has_passed(id))
            };
            let fails_alone = |test: &TestResult| test.status == Failed && passed_unaided(&test.id);
            if std::mem::take(&mut is_narrowed)
                && (trial.iter().any(is_unproven) || results.tests.iter().any(fails_alone))
            {
                files = None;
                continue;
            }
            let mut doubts = self.find_false_passes(&trial, &results);
            let mut broken = self.newly_failing(&trial, &results);
            broken.retain(|test| !proof.flaky.contains(&test.id));
            proof.flaky.extend(self.find_flaky(&trial, &broken, &plan).await?);
            for test in broken.iter().filter(|test| !proof.flaky.contains(&test.id)) {
                let suspects = self.suspects(&trial, test).into_iter();
                doubts.extend(suspects.map(|index| (index, format!("it breaks {}", test.name))));
            }
            for index in trial.iter().filter(|index| is_unproven(index)) {
                doubts.entry(*index).or_insert(fails.clone());
            }
            if proof.results.tests.is_empty() {
                proof.results = results.clone();
            }
            proof.results.update(results);
            if doubts.is_empty() {
                return Ok(RepairProof { proven: trial, ..proof });
            }
            trial.retain(|index| !doubts.contains_key(index));
            proof.doubts.extend(doubts);
            files = test_files(swapped.tests.iter().filter(|test| test.status == Passed));
        }
        for index in trial {
            proof.doubts.entry(index).or_insert(INCONSISTENT.to_owned());
        }
        Ok(RepairProof { results: SuiteResults::default(), ..proof })
    }

    /// The test files that these repairs can reach. `None` if that is all of them.
    fn reached_files(&self, trial: &BTreeSet<usize>) -> Option<Vec<PathBuf>> {
        let Self { healer, suite, swapped } = *self;
        let (state, reach) = (healer.state(), healer.reach(suite, swapped));
        let mut files = BTreeSet::new();
        for repair in trial.iter().map(|index| &state.repairs[*index]) {
            let edited = repair.changes().iter().map(|change| &change.splice.file);
            files.extend(edited.flat_map(|file| reach.test_files(file)));
            // A global setup has no file among the tests'.
            for call in state.calls.values().filter(|call| repair.affects(call)) {
                files.insert(&swapped.get(&call.test)?.file);
            }
        }
        let is_all = swapped.tests.iter().all(|test| files.contains(&test.file));
        (!is_all && suite.options.shard.is_none()).then(|| files.into_iter().cloned().collect())
    }

    /// A pattern for the tests that need not run, since each edit is inside the body of another.
    fn unreached_tests(&self, trial: &BTreeSet<usize>) -> Option<String> {
        let Self { healer, suite, swapped } = *self;
        let (state, reach) = (healer.state(), healer.reach(suite, swapped));
        let (mut tests, mut files) = (BTreeSet::new(), BTreeSet::new());
        for repair in trial.iter().map(|index| &state.repairs[*index]) {
            let users = state.calls.values().filter(|call| repair.affects(call));
            tests.extend(users.map(|call| &call.test).chain(&repair.needed_by));
            for LocatorEdit { splice, is_shared, .. } in repair.changes() {
                let source = healer.context.sources.get(&splice.file)?;
                if *is_shared || source.enclosing_test_lines(splice.range.start).is_none() {
                    files.extend(reach.test_files(&splice.file));
                }
            }
        }
        // Every test depends on a setup.
        if tests.iter().any(|id| swapped.get(id).is_none_or(|test| test.is_setup)) {
            return None;
        }
        let is_reached =
            |test: &&TestResult| tests.contains(&test.id) || files.contains(&test.file);
        let reached = Vec::from_iter(swapped.tests.iter().filter(is_reached));
        let patterns = Vec::from_iter(reached.iter().map(|test| test.grep_pattern())).join("|");
        let is_worthwhile = reached.len() < swapped.tests.len()
            && patterns.len() < MAX_PATTERN_BYTES
            && suite.options.shard.is_none();
        is_worthwhile.then(|| format!("^(?![^]*(?:{patterns}))"))
    }

    /// Tests that would only time out again: their element is gone and no repair edits its locator.
    fn tests_to_skip(&self) -> Vec<String> {
        let state = self.healer.state();
        let stuck = state.blocked_calls.iter().filter(|blocked| {
            !blocked.was_bypassed
                && !blocked.unresolved.cause.is_page_problem()
                && (blocked.unresolved.cause == Cause::DifferentElement
                    || !state.active_repairs().any(|(_, repair)| repair.affects(&blocked.call)))
        });
        // Skipping such a test would let the tests that it blocks run.
        let blocks = |test: &TestResult| {
            let mut others = self.swapped.tests.iter();
            test.is_setup || others.any(|other| other.file == test.file && other.status == Blocked)
        };
        // One that finds a different element would act on it, so it is skipped in any case.
        let is_skipped = |blocked: &BlockedCall, test: &TestResult| {
            blocked.unresolved.cause == Cause::DifferentElement
                || test.status == Failed && !blocks(test)
        };
        // The repairs of tests that the filter does not select are not kept.
        let unselected = state.unselected_tests.iter().filter(|id| state.needed_workaround(id));
        stuck
            .filter_map(|blocked| {
                self.swapped.get(&blocked.call.test).filter(|it| is_skipped(blocked, it))
            })
            .chain(unselected.filter_map(|id| self.swapped.get(id).filter(|it| !blocks(it))))
            .map(TestResult::grep_pattern)
            .collect()
    }

    /// Whether a test that depends on the repair passes. For a global setup, any test counts.
    fn has_passing_test(
        &self,
        index: usize,
        run: &SuiteResults,
        passed: &dyn Fn(&str) -> bool,
    ) -> bool {
        let state = self.healer.state();
        let any_passed = || run.tests.iter().any(|test| passed(&test.id));
        let tests = state.dependent_tests(&state.repairs[index]);
        tests.iter().any(|id| passed(id) || id.is_empty() && any_passed())
    }

    /// The repairs that make a test pass that must fail.
    fn find_false_passes(&self, trial: &BTreeSet<usize>, results: &SuiteResults) -> Doubts {
        let state = self.healer.state();
        let mut doubts = Doubts::new();
        let stuck = state.blocked_calls.iter().filter(|each| !each.was_bypassed);
        for call in stuck.map(|each| &each.call).filter(|call| results.has_passed(&call.test)) {
            let doubt = format!("it lets {} pass, whose element was not found", call.test_name);
            let editing = trial.iter().filter(|index| state.repairs[**index].affects(call));
            doubts.extend(editing.map(|index| (*index, doubt.clone())));
        }
        doubts
    }

    /// The tests that needed no repair, and fail in `results`.
    fn newly_failing(&self, trial: &BTreeSet<usize>, results: &SuiteResults) -> Vec<TestResult> {
        let state = self.healer.state();
        let needs_none = |id: &str| {
            !state.repairs.iter().any(|repair| repair.needed_by.contains(id))
                && !state.needed_workaround(id)
        };
        // A swapped probe may have failed a test during healing that passes without the swap.
        let is_touched = |id: &str| {
            !state.blocked_calls.iter().any(|blocked| blocked.call.test == id)
                && !state.used_by(id, trial).is_empty()
        };
        let failed =
            results.tests.iter().filter(|test| test.status == Failed && needs_none(&test.id));
        failed
            .filter(|test| self.swapped.has_passed(&test.id) || is_touched(&test.id))
            .cloned()
            .collect()
    }

    /// The ids of the `broken` tests whose failure the repairs did not cause.
    async fn find_flaky(
        &self,
        trial: &BTreeSet<usize>,
        broken: &[TestResult],
        plan: &RunPlan,
    ) -> Result<Vec<String>> {
        let Self { healer, suite, swapped } = *self;
        if broken.is_empty() {
            return Ok(Vec::new());
        }
        let count = pluralize(broken.len(), "test");
        suite.ui.announce(&format!(
            "Running {count} without the repairs, to check whether they caused the failure"
        ));
        let run =
            async |files, overlay| suite.run(&RunPlan { files, overlay, ..plan.clone() }).await;
        // Tests that depend on a setup cannot run without the setup's repairs.
        let is_setup = |id: &String| id.is_empty() || swapped.get(id).is_some_and(|it| it.is_setup);
        let mut for_setup = trial.clone();
        for_setup.retain(|index| healer.state().repairs[*index].needed_by.iter().any(is_setup));
        let overlay = healer.edited_sources(&for_setup).unwrap_or_default();
        let control = run(test_files(broken), overlay).await?;
        let (mut flaky, mut unrelated): (Vec<_>, Vec<_>) = broken.iter().partition(|test| {
            control.get(&test.id).is_some_and(|again| again.status != Passed)
                && healer.state().used_by(&test.id, &for_setup).is_empty()
        });
        // A test may use an edited constant outside any locator, so such tests get a second try.
        unrelated.retain(|test| healer.state().used_by(&test.id, trial).is_empty());
        if !unrelated.is_empty() {
            let again = run(test_files(unrelated.clone()), plan.overlay.clone()).await?;
            flaky.extend(unrelated.into_iter().filter(|test| again.has_passed(&test.id)));
        }
        Ok(flaky.iter().map(|test| test.id.clone()).collect())
    }

    /// The repairs that a broken test uses, or else those with a shared edit, or else all.
    fn suspects(&self, trial: &BTreeSet<usize>, test: &TestResult) -> Vec<usize> {
        let state = self.healer.state();
        let is_shared = |at: &&usize| state.repairs[**at].changes().iter().any(|it| it.is_shared);
        let mut suspects = state.used_by(&test.id, trial);
        if suspects.is_empty() {
            suspects.extend(trial.iter().filter(is_shared));
        }
        if suspects.is_empty() {
            suspects.extend(trial);
        }
        suspects
    }
}
