//! Proves repairs in plain runs of exactly the text to be written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tenure_core::text::counted;

use super::Cause;
use super::healer::Healer;
use crate::runtime::playwright::{Plan, Results, Status, Suite, TestResult};
use crate::sys::error::Result;

/// Each further run is with fewer repairs.
const MOST_PROOFS: usize = 4;

/// The one doubt that says nothing against the repair itself.
pub const FAILS_FURTHER_ON: &str = "the tests that need it still fail, further on";

#[derive(Default)]
pub struct Proof {
    /// The repairs, by index, that were proven together.
    pub proven: BTreeSet<usize>,
    /// Why each of the others is not.
    pub doubts: BTreeMap<usize, String>,
    /// Of the runs with the proven repairs. Empty if there are none.
    pub results: Results,
    pub flaky: BTreeSet<String>,
}

fn files_of<'a>(tests: impl IntoIterator<Item = &'a TestResult>) -> Option<Vec<PathBuf>> {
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
    /// `swapped` is how the tests went with their broken locators swapped.
    /// What may be written is proven without the repairs that wait for a person.
    pub async fn prove(&self, suite: &Suite<'_>, swapped: &Results) -> Result<Proof> {
        let all = self.prove_without(suite, swapped, &BTreeSet::new()).await?;
        let is_held = |index: &usize| self.findings.borrow().repairs[*index].held().is_some();
        let held: BTreeSet<usize> =
            (0..self.findings.borrow().repairs.len()).filter(is_held).collect();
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
        swapped: &Results,
        left_out: &BTreeSet<usize>,
    ) -> Result<Proof> {
        let mut proof = Proof::default();
        let standing: Vec<usize> = self
            .findings
            .borrow()
            .standing()
            .map(|(index, _)| index)
            .filter(|index| !left_out.contains(index))
            .collect();
        let is_green = |id: &str| {
            let findings = self.findings.borrow();
            swapped.has_passed(id)
                && !findings.was_helped(id)
                && left_out.iter().all(|index| !findings.repairs[*index].needed_by.contains(id))
        };
        let mut trial: BTreeSet<usize> = standing
            .iter()
            .copied()
            .filter(|index| self.is_borne_out(*index, swapped, &is_green))
            .collect();
        for index in standing.iter().filter(|index| !trial.contains(index)) {
            proof.doubts.insert(*index, FAILS_FURTHER_ON.to_owned());
        }
        let mut files = None;
        for _ in 0..MOST_PROOFS {
            if trial.is_empty() {
                break;
            }
            suite
                .audience
                .announce(&format!("Proving {} in a plain run", counted(trial.len(), "repair")));
            let Some(overlay) = self.edited_sources(&trial) else {
                proof.doubts.extend(
                    trial.iter().map(|index| (*index, "the edited file does not parse".to_owned())),
                );
                break;
            };
            let plan = Plan {
                files: files.take(),
                except: self.hopeless(swapped),
                overlay,
                watches_pages: false,
            };
            let results = suite.run(&plan).await?;
            let mut doubts =
                self.blame(suite, &trial, swapped, &results, &plan, &mut proof.flaky).await?;
            for index in trial
                .iter()
                .filter(|index| !self.is_borne_out(**index, &results, &|id| results.has_passed(id)))
            {
                let advice = if suite.options.reset.is_none() {
                    "; if a run changes the app's data, pass --reset"
                } else {
                    ""
                };
                doubts.entry(*index).or_insert(format!(
                    "its tests passed with the locator swapped, but not in a plain run{advice}"
                ));
            }
            if proof.results.tests.is_empty() {
                proof.results = results.clone();
            }
            proof.results.update(results);
            if doubts.is_empty() {
                return Ok(Proof { proven: trial, ..proof });
            }
            trial.retain(|index| !doubts.contains_key(index));
            proof.doubts.extend(doubts);
            files = files_of(swapped.tests.iter().filter(|test| test.status == Status::Passed));
        }
        for index in trial {
            proof
                .doubts
                .entry(index)
                .or_insert("the proofs did not agree with each other".to_owned());
        }
        Ok(Proof { results: Results::default(), ..proof })
    }

    /// Tests that would only wait again for an element that is gone, by a locator that no repair edits.
    fn hopeless(&self, swapped: &Results) -> Vec<String> {
        let findings = self.findings.borrow();
        let stuck = findings.troubles.iter().filter(|trouble| {
            !trouble.was_passed_over
                && !matches!(trouble.leftover.cause, Cause::Timing | Cause::NetworkOrSession)
                && !findings.repairs.iter().any(|repair| repair.touches(&trouble.usage))
        });
        let tests = stuck.filter_map(|trouble| swapped.get(&trouble.usage.test));
        // Without it, the tests that it blocks would run.
        let blocks = |test: &TestResult| {
            test.is_setup
                || swapped
                    .tests
                    .iter()
                    .any(|other| other.file == test.file && other.status == Status::Blocked)
        };
        tests
            .filter(|test| test.status == Status::Failed && !blocks(test))
            .filter_map(|test| swapped.list_entry(test))
            .collect()
    }

    /// A repair to a global setup is borne out by any test that then passes.
    fn is_borne_out(
        &self,
        index: usize,
        results: &Results,
        has_passed: &dyn Fn(&str) -> bool,
    ) -> bool {
        let findings = self.findings.borrow();
        findings.served_by(&findings.repairs[index]).iter().any(|id| {
            has_passed(id) || id.is_empty() && results.tests.iter().any(|test| has_passed(&test.id))
        })
    }

    /// The repairs that break a test which needed none, or let one through that must stay red.
    async fn blame(
        &self,
        suite: &Suite<'_>,
        trial: &BTreeSet<usize>,
        swapped: &Results,
        results: &Results,
        plan: &Plan,
        flaky: &mut BTreeSet<String>,
    ) -> Result<BTreeMap<usize, String>> {
        let mut doubts = BTreeMap::new();
        let mut broken: Vec<&TestResult> = {
            let findings = self.findings.borrow();
            for trouble in findings
                .troubles
                .iter()
                .filter(|each| !each.was_passed_over && results.has_passed(&each.usage.test))
            {
                let editing =
                    trial.iter().filter(|index| findings.repairs[**index].touches(&trouble.usage));
                doubts.extend(editing.map(|index| {
                    (
                        *index,
                        format!(
                            "it lets {} pass, whose element was not found",
                            trouble.usage.test_name
                        ),
                    )
                }));
            }
            let needs_none = |id: &str| {
                !findings.repairs.iter().any(|repair| repair.needed_by.contains(id))
                    && !findings.was_helped(id)
            };
            // A swapped probe may have failed a test in the pass that is green without it.
            let is_stuck =
                |id: &str| findings.troubles.iter().any(|trouble| trouble.usage.test == id);
            let is_touched = |id: &str| {
                !is_stuck(id)
                    && trial.iter().any(|index| findings.is_used_by(&findings.repairs[*index], id))
            };
            let has_turned = |test: &&TestResult| {
                test.status == Status::Failed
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
        suite.audience.announce(&format!(
            "Running {} without the repairs, to see who is to blame",
            counted(broken.len(), "test")
        ));
        // The tests behind a setup cannot run without its repairs.
        let is_setup =
            |id: &String| id.is_empty() || swapped.get(id).is_some_and(|test| test.is_setup);
        let for_setup = trial
            .iter()
            .copied()
            .filter(|index| self.findings.borrow().repairs[*index].needed_by.iter().any(is_setup));
        let for_setup: BTreeSet<usize> = for_setup.collect();
        let overlay = self.edited_sources(&for_setup).unwrap_or_default();
        let control = suite
            .run(&Plan { files: files_of(broken.iter().copied()), overlay, ..Plan::default() })
            .await?;
        let users = |test: &TestResult| -> Vec<usize> {
            let findings = self.findings.borrow();
            trial
                .iter()
                .copied()
                .filter(|index| findings.is_used_by(&findings.repairs[*index], &test.id))
                .collect()
        };
        let is_flaky = |test: &&TestResult| {
            control.get(&test.id).is_some_and(|again| again.status != Status::Passed)
                && !users(test).iter().any(|index| for_setup.contains(index))
        };
        flaky.extend(broken.iter().copied().filter(is_flaky).map(|test| test.id.clone()));
        broken.retain(|test| !flaky.contains(&test.id));
        // A constant may be used where no locator is made, so a second failure blames all of them.
        let strangers: Vec<&TestResult> =
            broken.iter().copied().filter(|test| users(test).is_empty()).collect();
        if !strangers.is_empty() {
            let again = suite
                .run(&Plan {
                    files: files_of(strangers.iter().copied()),
                    overlay: plan.overlay.clone(),
                    ..Plan::default()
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
                let findings = self.findings.borrow();
                suspects.extend(trial.iter().filter(|index| {
                    findings.repairs[**index].changes().iter().any(|change| change.is_shared)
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
