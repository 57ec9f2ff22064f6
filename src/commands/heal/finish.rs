//! Finishes a healing run: writes the proven repairs, stores the rest, and builds the report.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tenure_core::matcher::Safety;

use super::HealReport;
use super::commit::{RepairBatch, overlay};
use super::healer::Healer;
use super::merge::TestSummary;
use super::proof::RepairProof;
use super::state::Repair;
use super::summary::diffs;
use crate::runtime::playwright::TestStatus::{Blocked, Failed, Passed};
use crate::runtime::playwright::{LocatorCall, SuiteResults, TestResult};
use crate::runtime::suite::Suite;
use crate::store::edits::{self, FileRewrites};
use crate::store::{Alternative, Baseline, PendingRepair, StoredEdit};
use crate::syntax::source::{LocatorEdit, Splice};
use crate::sys::error::Result;

pub const NOT_PROVEN: &str = "no test has run with it";
pub const SAME_EFFECT: &str = "has the same effect";

impl Healer<'_> {
    /// A source file's bytes as the run read them. Other files, such as specs, are read from disk.
    fn file_bytes(&self, file: &Path) -> Option<Vec<u8>> {
        let read = self.context.sources.get(file).map(|source| source.bytes.clone());
        read.or_else(|| std::fs::read(file).ok())
    }

    fn splices(&self, repair: &Repair) -> Vec<Splice> {
        let changes = repair.changes().iter().map(|change| change.splice.clone());
        changes.chain(self.prose_edits(repair)).collect()
    }

    fn file_rewrites(&self, indices: &BTreeSet<usize>) -> Option<FileRewrites> {
        let state = self.state();
        let splices = indices.iter().flat_map(|index| self.splices(&state.repairs[*index]));
        edits::apply_splices(&edits::without_overlaps(splices), |file| self.file_bytes(file))
    }

    pub fn edited_sources(&self, indices: &BTreeSet<usize>) -> Option<BTreeMap<PathBuf, Vec<u8>>> {
        self.file_rewrites(indices).as_ref().map(overlay)
    }

    pub fn finish(
        &self,
        suite: &Suite,
        swapped: &SuiteResults,
        proof: &RepairProof,
        write: bool,
    ) -> Result<HealReport> {
        let state = self.state();
        let rewrites = self.file_rewrites(&proof.proven).unwrap_or_default();
        let pending = state.active_repairs().map(|(index, repair)| {
            let doubt = proof.doubts.get(&index).cloned();
            let failed = state
                .dependent_tests(repair)
                .into_iter()
                .filter(|id| !proof.results.has_passed(id));
            let failing_tests = failed
                .filter_map(|id| Some(swapped.get(&id)?.name.clone()))
                .filter(|_| proof.proven.contains(&index));
            PendingRepair {
                failing_tests: failing_tests.collect(),
                doubt,
                ..self.suite_repair(repair, swapped)
            }
        });
        let suggested =
            self.suggestions().into_iter().map(|repair| self.suite_repair(&repair, swapped));
        let batch = RepairBatch {
            repairs: merge_duplicates(pending.chain(suggested).collect()),
            screenshots: &|repair| self.screenshots_for(repair),
            rewrites: &rewrites,
            write,
            supersedes: &|earlier| {
                suite.options.selects_all() && earlier.is_suite_repair()
                    || self.supersedes_choice(earlier)
            },
        };
        let has_passed = |test: &str| proof.results.has_passed(test);
        let mut report =
            batch.commit(suite.root(), |_| self.update_baseline(&proof.proven, has_passed))?;

        let selected =
            swapped.tests.iter().filter(|test| !state.unselected_tests.contains(&test.id));
        let tests: Vec<TestResult> = selected.map(|test| self.final_result(test, proof)).collect();
        let count = |status| tests.iter().filter(|test| test.status == status).count();
        let (projects, projects_not_run) = swapped.projects();
        for error in &swapped.errors {
            report.notes.push(format!("Playwright: {}", error.lines().next().unwrap_or_default()));
        }
        let summary = |test: &TestResult| TestSummary {
            name: test.name.clone(),
            file: suite.relative(&test.file),
            status: test.status,
        };
        let flaky =
            tests.iter().filter(|it| proof.flaky.contains(&it.id) && swapped.has_passed(&it.id));
        Ok(HealReport {
            times: [state.confirm_time, state.snapshot_time, state.match_time],
            tests: tests.iter().map(summary).collect(),
            playwright: suite.installation.version.clone(),
            has_baseline: !self.baseline.is_empty(),
            diffs: diffs(&rewrites, |file| suite.relative(file)),
            has_errors: !swapped.errors.is_empty(),
            unresolved: self.collect_unresolved(&tests, swapped, proof),
            passed: count(Passed),
            failed: count(Failed),
            blocked: count(Blocked),
            flaky: flaky.map(|test| test.name.clone()).collect(),
            projects,
            projects_not_run,
            ..report
        })
    }

    pub fn stored_edits(&self, repair: &Repair) -> Vec<StoredEdit> {
        let store = |splice: &Splice| {
            let bytes = self.file_bytes(&splice.file)?;
            Some(edits::to_stored_edit(splice, &bytes, self.context.relative(&splice.file)))
        };
        let mut edits: Vec<_> = self.splices(repair).iter().filter_map(store).collect();
        edits.iter_mut().skip(repair.changes().len()).for_each(|edit| edit.is_prose = true);
        edits
    }

    fn suite_repair(&self, repair: &Repair, swapped: &SuiteResults) -> PendingRepair {
        let with_edits = |(alternative, own): &(Alternative, Option<Repair>)| match own {
            Some(own) => Alternative {
                edits: self.stored_edits(own),
                renames: self.baseline_renames(own),
                precedent: own.precedent.clone(),
                ..alternative.clone()
            },
            None => alternative.clone(),
        };
        let name = |id: &String| {
            swapped.get(id).map_or(LocatorCall::GLOBAL_SETUP.to_owned(), |test| test.name.clone())
        };
        let tests = self.state().dependent_tests(repair);
        PendingRepair {
            tests: tests.iter().map(name).collect(),
            alternatives: repair.alternatives.iter().map(with_edits).collect(),
            ..self.pending_repair(repair, self.stored_edits(repair))
        }
    }

    /// The caller fills in `tests`, and the `doubt` about a repair that was to be proven.
    pub fn pending_repair(&self, repair: &Repair, edits: Vec<StoredEdit>) -> PendingRepair {
        let new = repair.call.chain.locator(&self.state().changes_with(repair)).unwrap_or_default();
        let new = repair.steps.clone().unwrap_or(new.to_string());
        PendingRepair {
            id: repair.id.clone(),
            file: edits.first().map(|edit| edit.file.clone()).unwrap_or_default(),
            line: edits.first().map_or(0, |edit| edit.line),
            old: repair.old.to_string(),
            new,
            held: repair.review_reason().cloned(),
            element: repair.element.clone(),
            doubt: repair.suggested_because.as_ref().map(|_| NOT_PROVEN.to_owned()),
            reason: match &repair.suggested_because {
                Some(reason) => reason.clone(),
                None if repair.has_passed_trial => format!("{}, and {SAME_EFFECT}", repair.reason),
                None => repair.reason.clone(),
            },
            is_reworded: matches!(repair.safety, Safety::Equivalent | Safety::Reworded),
            alternatives: repair.alternatives.iter().map(|(it, _)| it.clone()).collect(),
            // Only a modernized locator is certain.
            confidence: round_score(repair.confidence).min(if repair.precedent.is_some() {
                0.99
            } else {
                1.0
            }),
            runner_up: repair.runner_up.clone().map(|(other, score)| (other, round_score(score))),
            renames: self.baseline_renames(repair),
            precedent: repair.precedent.clone(),
            edits,
            ..PendingRepair::default()
        }
    }

    /// How a repair changes the baseline's keys, whether it is made before the others or after.
    fn baseline_renames(&self, repair: &Repair) -> Vec<[String; 3]> {
        let state = self.state();
        let all = state.changes_with(repair);
        let others: Vec<LocatorEdit> =
            all.iter().filter(|change| !repair.changes().contains(change)).cloned().collect();
        let mut renames = BTreeSet::new();
        for call in state.calls.values().filter(|call| repair.affects(call)) {
            let key = |changes: &[LocatorEdit]| {
                call.chain.locator(changes).map(|locator| call.baseline_key(&locator))
            };
            let pairs = [key(&[]).zip(key(repair.changes())), key(&others).zip(key(&all))];
            for (old, new) in pairs.into_iter().flatten() {
                renames.insert([call.test_name.clone(), old, new]);
            }
        }
        renames.into_iter().collect()
    }

    /// Moves each repaired locator's baseline entries to its new code.
    pub fn update_baseline(
        &self,
        proven: &BTreeSet<usize>,
        has_passed: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let state = self.state();
        let changes: Vec<LocatorEdit> =
            proven.iter().flat_map(|index| state.repairs[*index].changes()).cloned().collect();
        let mut baseline = Baseline::load(self.context.root())?;
        for (key, call) in &state.calls {
            let Some(new) = call.chain.locator(&changes).filter(|new| *new != call.locator) else {
                continue;
            };
            let fresh = state.new_entries.get(key).filter(|_| has_passed(&call.test));
            let [old, new] = [&call.locator, &new].map(|locator| call.baseline_key(locator));
            baseline.rename_locator(&call.test_name, &old, &new, fresh);
        }
        baseline.save().map(drop)
    }
}

pub fn round_score(score: f64) -> f64 {
    (score * 100.0).round() / 100.0
}

/// Merges the same repair at several places, so that it is one decision.
pub fn merge_duplicates(mut repairs: Vec<PendingRepair>) -> Vec<PendingRepair> {
    repairs.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    let mut merged: Vec<PendingRepair> = Vec::new();
    for mut repair in repairs {
        let is_same = |known: &&mut PendingRepair| {
            // On another page, the same words may be another control's.
            let reads_same = (&known.old, &known.new, &known.element, &known.precedent)
                == (&repair.old, &repair.new, &repair.element, &repair.precedent);
            (known.id.starts_with(&repair.id) || reads_same)
                && known.doubt == repair.doubt
                && known.held == repair.held
        };
        if let Some(known) = merged.iter_mut().find(is_same) {
            for own in &mut known.alternatives {
                match repair
                    .alternatives
                    .iter()
                    .find(|other| other.locator == own.locator && !other.edits.is_empty())
                {
                    Some(other) if !own.edits.is_empty() => {
                        own.edits.extend(other.edits.clone());
                        own.renames.extend(other.renames.clone());
                    }
                    // It could be picked for only some of the places.
                    _ => own.edits.clear(),
                }
            }
            known.edits.extend(repair.edits);
            known.renames.extend(repair.renames);
            known.tests.extend(repair.tests);
            known.failing_tests.extend(repair.failing_tests);
        } else {
            let alike = merged.iter().filter(|known| known.id.starts_with(&repair.id)).count();
            repair.id += &"x".repeat(alike);
            merged.push(repair);
        }
    }
    merged
}
