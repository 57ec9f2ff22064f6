//! Proves repairs in plain runs of exactly the text to be written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tenure_core::text::pluralize;

use super::UnresolvedCause;
use super::healer::Healer;
use crate::runtime::playwright::{RunPlan, SuiteResults, TestResult, TestStatus};
use crate::runtime::suite::Suite;
use crate::sys::error::Result;

/// Each further run has fewer repairs.
const MAX_PROOF_RUNS: usize = 4;

/// The only reason for being unproven that is not evidence against the repair.
pub const FAILS_AT_LATER_STEP: &str = "the tests that need it still fail at a later step";

#[derive(Default)]
pub struct RepairProof {
    /// The repairs, by index, that were proven together.
    pub proven: BTreeSet<usize>,
    /// Why each other repair is unproven.
    pub doubts: BTreeMap<usize, String>,
    /// The results of the runs with the proven repairs. Empty if none is proven.
    pub results: SuiteResults,
    pub flaky: BTreeSet<String>,
}

fn test_files<'a>(tests: impl IntoIterator<Item = &'a TestResult>) -> Option<Vec<PathBuf>> {
    Some(
        tests
            .into_iter()
            .map(|test| test.file.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
    )
}

impl Healer<'_> {
    /// `swapped` has the results of the healing passes. Repairs that can be written automatically
    /// are proven without those that need review.
    pub async fn prove(&self, suite: &Suite<'_>, swapped: &SuiteResults) -> Result<RepairProof> {
        let all = self.prove_without(suite, swapped, &BTreeSet::new()).await?;
        let is_held = |index: &usize| self.state.borrow().repairs[*index].review_reason().is_some();
        let held: BTreeSet<usize> =
            (0..self.state.borrow().repairs.len()).filter(is_held).collect();
        if all.proven.is_disjoint(&held) {
            return Ok(all);
        }
        let mut free = self.prove_without(suite, swapped, &held).await?;
        for index in
            all.proven.iter().filter(|index| !held.contains(index) && !free.proven.contains(index))
        {
            free.doubts.insert(
                *index,
                "it passes only together with a repair that waits for review".to_owned(),
            );
        }
        free.doubts.extend(all.doubts.into_iter().filter(|(index, _)| held.contains(index)));
        Ok(free)
    }

    async fn prove_without(
        &self,
        suite: &Suite<'_>,
        swapped: &SuiteResults,
        left_out: &BTreeSet<usize>,
    ) -> Result<RepairProof> {
        let mut proof = RepairProof::default();
        let standing: Vec<usize> = self
            .state
            .borrow()
            .active_repairs()
            .map(|(index, _)| index)
            .filter(|index| !left_out.contains(index))
            .collect();
        let is_green = |id: &str| {
            let state = self.state.borrow();
            swapped.has_passed(id)
                && !state.needed_workaround(id)
                && left_out.iter().all(|index| !state.repairs[*index].needed_by.contains(id))
        };
        let mut trial: BTreeSet<usize> = standing
            .iter()
            .copied()
            .filter(|index| self.has_passing_test(*index, swapped, &is_green))
            .collect();
        for index in standing.iter().filter(|index| !trial.contains(index)) {
            proof.doubts.insert(*index, FAILS_AT_LATER_STEP.to_owned());
        }
        let mut files = None;
        for _ in 0..MAX_PROOF_RUNS {
            if trial.is_empty() {
                break;
            }
            suite
                .ui
                .announce(&format!("Proving {} in a plain run", pluralize(trial.len(), "repair")));
            let Some(overlay) = self.edited_sources(&trial) else {
                proof.doubts.extend(
                    trial.iter().map(|index| (*index, "the edited file does not parse".to_owned())),
                );
                break;
            };
            let plan = RunPlan {
                files: files.take(),
                excluded_tests: self.tests_to_skip(swapped),
                overlay,
                watches_pages: false,
            };
            let results = suite.run(&plan).await?;
            let mut doubts = self
                .find_harmful_repairs(suite, &trial, swapped, &results, &plan, &mut proof.flaky)
                .await?;
            for index in trial.iter().filter(|index| {
                !self.has_passing_test(**index, &results, &|id| results.has_passed(id))
            }) {
                let advice = if suite.options.reset.is_none() {
                    "; if a run changes the app's data, pass --reset"
                } else {
                    ""
                };
                doubts.entry(*index).or_insert(format!(
                    "its tests passed while healing, but failed with the edit applied{advice}"
                ));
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
            files =
                test_files(swapped.tests.iter().filter(|test| test.status == TestStatus::Passed));
        }
        for index in trial {
            proof
                .doubts
                .entry(index)
                .or_insert("the proof runs gave inconsistent results".to_owned());
        }
        Ok(RepairProof { results: SuiteResults::default(), ..proof })
    }

    /// Tests that would only time out again: their element is gone and no repair edits its locator.
    fn tests_to_skip(&self, swapped: &SuiteResults) -> Vec<String> {
        let state = self.state.borrow();
        let stuck = state.blocked_calls.iter().filter(|blocked| {
            !blocked.was_bypassed
                && !matches!(
                    blocked.unresolved.cause,
                    UnresolvedCause::Timing | UnresolvedCause::NetworkOrSession
                )
                && !state.repairs.iter().any(|repair| repair.affects(&blocked.call))
        });
        let tests = stuck.filter_map(|blocked| swapped.get(&blocked.call.test));
        // Skipping such a test would let the tests that it blocks run.
        let blocks = |test: &TestResult| {
            test.is_setup
                || swapped
                    .tests
                    .iter()
                    .any(|other| other.file == test.file && other.status == TestStatus::Blocked)
        };
        tests
            .filter(|test| test.status == TestStatus::Failed && !blocks(test))
            .filter_map(|test| swapped.test_list_entry(test))
            .collect()
    }

    /// Whether a test that depends on the repair passes. For a global setup, any test counts.
    fn has_passing_test(
        &self,
        index: usize,
        results: &SuiteResults,
        has_passed: &dyn Fn(&str) -> bool,
    ) -> bool {
        let state = self.state.borrow();
        state.dependent_tests(&state.repairs[index]).iter().any(|id| {
            has_passed(id) || id.is_empty() && results.tests.iter().any(|test| has_passed(&test.id))
        })
    }

    /// Finds the repairs that break a test which needed none, or make a test pass that must fail.
    async fn find_harmful_repairs(
        &self,
        suite: &Suite<'_>,
        trial: &BTreeSet<usize>,
        swapped: &SuiteResults,
        results: &SuiteResults,
        plan: &RunPlan,
        flaky: &mut BTreeSet<String>,
    ) -> Result<BTreeMap<usize, String>> {
        let mut doubts = BTreeMap::new();
        let mut broken: Vec<&TestResult> = {
            let state = self.state.borrow();
            for blocked in state
                .blocked_calls
                .iter()
                .filter(|each| !each.was_bypassed && results.has_passed(&each.call.test))
            {
                let editing =
                    trial.iter().filter(|index| state.repairs[**index].affects(&blocked.call));
                doubts.extend(editing.map(|index| {
                    (
                        *index,
                        format!(
                            "it lets {} pass, whose element was not found",
                            blocked.call.test_name
                        ),
                    )
                }));
            }
            let needs_none = |id: &str| {
                !state.repairs.iter().any(|repair| repair.needed_by.contains(id))
                    && !state.needed_workaround(id)
            };
            // A swapped probe may have failed a test during healing that passes without the swap.
            let is_stuck =
                |id: &str| state.blocked_calls.iter().any(|blocked| blocked.call.test == id);
            let is_touched = |id: &str| {
                !is_stuck(id)
                    && trial.iter().any(|index| state.is_used_by(&state.repairs[*index], id))
            };
            let has_turned = |test: &&TestResult| {
                test.status == TestStatus::Failed
                    && needs_none(&test.id)
                    && (swapped.has_passed(&test.id) || is_touched(&test.id))
            };
            results
                .tests
                .iter()
                .filter(has_turned)
                .filter(|test| !flaky.contains(&test.id))
                .collect()
        };
        if broken.is_empty() {
            return Ok(doubts);
        }
        suite.ui.announce(&format!(
            "Running {} without the repairs, to check whether they caused the failure",
            pluralize(broken.len(), "test")
        ));
        // Tests that depend on a setup cannot run without the setup's repairs.
        let is_setup =
            |id: &String| id.is_empty() || swapped.get(id).is_some_and(|test| test.is_setup);
        let for_setup = trial
            .iter()
            .copied()
            .filter(|index| self.state.borrow().repairs[*index].needed_by.iter().any(is_setup));
        let for_setup: BTreeSet<usize> = for_setup.collect();
        let overlay = self.edited_sources(&for_setup).unwrap_or_default();
        let control = suite
            .run(&RunPlan {
                files: test_files(broken.iter().copied()),
                overlay,
                ..RunPlan::default()
            })
            .await?;
        let users = |test: &TestResult| -> Vec<usize> {
            let state = self.state.borrow();
            trial
                .iter()
                .copied()
                .filter(|index| state.is_used_by(&state.repairs[*index], &test.id))
                .collect()
        };
        let is_flaky = |test: &&TestResult| {
            control.get(&test.id).is_some_and(|again| again.status != TestStatus::Passed)
                && !users(test).iter().any(|index| for_setup.contains(index))
        };
        flaky.extend(broken.iter().copied().filter(is_flaky).map(|test| test.id.clone()));
        broken.retain(|test| !flaky.contains(&test.id));
        // A test may use an edited constant outside any locator. Rerun such tests: if they fail
        // again, suspect every shared edit.
        let strangers: Vec<&TestResult> =
            broken.iter().copied().filter(|test| users(test).is_empty()).collect();
        if !strangers.is_empty() {
            let again = suite
                .run(&RunPlan {
                    files: test_files(strangers.iter().copied()),
                    overlay: plan.overlay.clone(),
                    ..RunPlan::default()
                })
                .await?;
            flaky.extend(
                strangers
                    .iter()
                    .filter(|test| again.has_passed(&test.id))
                    .map(|test| test.id.clone()),
            );
        }
        for test in broken.into_iter().filter(|test| !flaky.contains(&test.id)) {
            let mut suspects = users(test);
            if suspects.is_empty() {
                let state = self.state.borrow();
                suspects.extend(trial.iter().filter(|index| {
                    state.repairs[**index].changes().iter().any(|change| change.is_shared)
                }));
            }
            if suspects.is_empty() {
                suspects.extend(trial);
            }
            doubts.extend(
                suspects.into_iter().map(|index| (index, format!("it breaks {}", test.name))),
            );
        }
        Ok(doubts)
    }
}
