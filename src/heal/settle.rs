//! After the proof: writes what may be written, and keeps the rest for review.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::edits::{self, Rewrites};
use super::healer::Healer;
use super::proof::Proof;
use super::repair::Repair;
use super::{Healed, Proposed};
use crate::error::Result;
use crate::source::{Change, Splice};
use crate::store::{Baseline, Lock, Pending, Repairs};
use crate::suite::{Results, Status, TestResult};

impl Healer<'_> {
    /// As the run read it. A spec is read when it is needed.
    fn bytes(&self, file: &Path) -> Option<Vec<u8>> {
        self.witness
            .sources
            .get(file)
            .map(|source| source.bytes.clone())
            .or_else(|| std::fs::read(file).ok())
    }

    fn splices(&self, repair: &Repair) -> Vec<Splice> {
        repair
            .changes()
            .iter()
            .map(|change| change.splice.clone())
            .chain(self.followers(repair))
            .collect()
    }

    fn rewrites(&self, indices: &BTreeSet<usize>) -> Option<Rewrites> {
        let findings = self.findings.borrow();
        let mut splices: Vec<Splice> = Vec::new();
        // Two repairs to one locator reword its sentence in the same way.
        for splice in indices.iter().flat_map(|index| self.splices(&findings.repairs[*index])) {
            splices
                .extend((!splices.iter().any(|other| other.overlaps(&splice))).then_some(splice));
        }
        edits::rewrites(&splices, |file| self.bytes(file))
    }

    pub fn edited_sources(&self, indices: &BTreeSet<usize>) -> Option<BTreeMap<PathBuf, Vec<u8>>> {
        Some(self.rewrites(indices)?.into_iter().map(|(file, (_, new))| (file, new)).collect())
    }

    pub fn settle(&self, swapped: &Results, proof: &Proof, write: bool) -> Result<Healed> {
        let (suite, findings) = (self.suite, self.findings.borrow());
        let store = Repairs::of(suite.root());
        let rewrites = self.rewrites(&proof.proven).unwrap_or_default();
        let mut repairs: Vec<(usize, Pending)> = findings
            .standing()
            .map(|(index, repair)| (index, self.pending(repair, swapped, proof.doubts.get(&index))))
            .collect();
        repairs.sort_by(|(_, a), (_, b)| (&a.file, a.line).cmp(&(&b.file, b.line)));
        merge_alike(&mut repairs);

        let mut notes = Vec::new();
        let mut is_written = false;
        if !repairs.is_empty() || suite.root().join(".tenure/local").exists() {
            let _lock = Lock::take(suite.root())?;
            let now = |file: &PathBuf| std::fs::read(file).unwrap_or_default();
            let changed: Vec<&PathBuf> = rewrites
                .iter()
                .filter(|(file, (old, new))| ![old, new].contains(&&now(file)))
                .map(|(file, _)| file)
                .collect();
            notes.extend(changed.iter().map(|file| format!("{} changed during the run, so nothing was written. Run tenure heal again.", suite.relative(file))).filter(|_| write));
            is_written = write && changed.is_empty();
            if suite.options.selects_all() {
                store.release_all()?;
            }
            // Held first, so that a write that fails loses nothing.
            repairs.iter().try_for_each(|(_, repair)| store.hold(repair))?;
            if is_written {
                edits::write(suite.root(), &rewrites)?;
                self.follow_in_baseline(proof)?;
                repairs
                    .iter()
                    .filter(|(_, repair)| repair.doubt.is_none())
                    .try_for_each(|(_, repair)| store.release(&repair.id))?;
            }
        }

        let tests: Vec<TestResult> =
            swapped.tests.iter().map(|test| self.outcome(test, proof)).collect();
        let count = |status| tests.iter().filter(|test| test.status == status).count();
        let (projects, projects_not_run) = swapped.projects();
        notes.extend(swapped.errors.iter().map(|error| {
            format!("Playwright: {}", self.witness.scrub(error.lines().next().unwrap_or_default()))
        }));
        if !suite.options.filters.is_empty() && !proof.proven.is_empty() {
            notes.push("Only the tests that the filter selects were run; others may use the same locators.".to_owned());
        }
        Ok(Healed {
            root: suite.root().to_owned(),
            playwright: suite.installation.version.clone(),
            has_baseline: !self.baseline.is_empty(),
            diffs: rewrites
                .iter()
                .map(|(file, (old, new))| {
                    (suite.relative(file), self.diff(&suite.relative(file), old, new))
                })
                .collect(),
            repairs: repairs
                .into_iter()
                .map(|(_, repair)| Proposed {
                    is_written: is_written && repair.doubt.is_none(),
                    repair,
                })
                .collect(),
            has_errors: !swapped.errors.is_empty(),
            leftovers: self.leftovers(&tests, swapped, proof),
            passed: count(Status::Passed),
            failed: count(Status::Failed),
            blocked: count(Status::Blocked),
            flaky: tests
                .iter()
                .filter(|test| proof.flaky.contains(&test.id) && swapped.has_passed(&test.id))
                .map(|test| self.witness.scrub(&test.name))
                .collect(),
            projects,
            projects_not_run,
            notes,
        })
    }

    fn pending(&self, repair: &Repair, swapped: &Results, doubt: Option<&String>) -> Pending {
        let scrub = |text: &str| self.witness.scrub(text);
        let store = |splice: &Splice| {
            Some(edits::stored(
                splice,
                &self.bytes(&splice.file)?,
                self.suite.relative(&splice.file),
            ))
        };
        let mut edits: Vec<_> = self.splices(repair).iter().filter_map(store).collect();
        edits.iter_mut().skip(repair.changes().len()).for_each(|edit| edit.is_prose = true);
        let new =
            repair.usage.chain.locator(&self.findings.borrow().changes(None)).unwrap_or_default();
        let name = |id: &String| {
            swapped
                .get(id)
                .map_or(crate::suite::Usage::GLOBAL_SETUP.to_owned(), |test| scrub(&test.name))
        };
        Pending {
            id: repair.id.clone(),
            file: edits.first().map(|edit| edit.file.clone()).unwrap_or_default(),
            line: edits.first().map_or(0, |edit| edit.line),
            old: scrub(&repair.old.to_string()),
            new: scrub(&new.to_string()),
            element: scrub(&repair.element),
            reason: scrub(&repair.reason),
            confidence: rounded(repair.confidence),
            runner_up: repair
                .runner_up
                .as_ref()
                .map(|(element, score)| (scrub(element), rounded(*score))),
            tests: repair.needed_by.iter().map(name).collect::<BTreeSet<_>>().into_iter().collect(),
            doubt: doubt.map(|doubt| scrub(doubt)),
            renames: self.renames(repair),
            edits,
        }
    }

    /// How a repair changes the baseline's keys, whether it is made before the others or after.
    fn renames(&self, repair: &Repair) -> Vec<[String; 3]> {
        let findings = self.findings.borrow();
        let all = findings.changes(None);
        let others: Vec<Change> =
            all.iter().filter(|change| !repair.changes().contains(change)).cloned().collect();
        let mut renames = BTreeSet::new();
        for usage in findings.uses.values().filter(|usage| repair.touches(usage)) {
            let key = |changes: &[Change]| {
                usage.chain.locator(changes).map(|locator| self.witness.scrub(&usage.key(&locator)))
            };
            let pairs = [key(&[]).zip(key(repair.changes())), key(&others).zip(key(&all))];
            renames.extend(
                pairs
                    .into_iter()
                    .flatten()
                    .map(|(old, new)| [self.witness.scrub(&usage.test_name), old, new]),
            );
        }
        renames.into_iter().collect()
    }

    /// A repaired locator keeps its baseline, under its new text.
    fn follow_in_baseline(&self, proof: &Proof) -> Result<()> {
        let findings = self.findings.borrow();
        let changes: Vec<Change> = proof
            .proven
            .iter()
            .flat_map(|index| findings.repairs[*index].changes())
            .cloned()
            .collect();
        let mut baseline = Baseline::load(self.suite.root())?;
        let scrub = |text: &str| self.witness.scrub(text);
        for (key, usage) in &findings.uses {
            let Some(new) = usage.chain.locator(&changes).filter(|new| *new != usage.locator)
            else {
                continue;
            };
            let fresh = findings
                .sightings
                .get(key)
                .filter(|_| proof.results.has_passed(&usage.test))
                .map(|seen| seen.scrubbed(scrub));
            baseline.follow(
                &scrub(&usage.test_name),
                &scrub(&usage.key(&usage.locator)),
                &scrub(&usage.key(&new)),
                fresh.as_ref(),
            );
        }
        baseline.save().map(drop)
    }
}

fn rounded(score: f64) -> f64 {
    (score * 100.0).round() / 100.0
}

/// The same locator, repaired in the same way at several places of a file, is one decision.
fn merge_alike(repairs: &mut Vec<(usize, Pending)>) {
    let mut merged: Vec<(usize, Pending)> = Vec::new();
    for (index, mut repair) in repairs.drain(..) {
        let alike: Vec<usize> =
            (0..merged.len()).filter(|at| merged[*at].1.id.starts_with(&repair.id)).collect();
        match alike.iter().find(|at| merged[**at].1.doubt == repair.doubt) {
            Some(at) => {
                let known = &mut merged[*at].1;
                known.edits.extend(repair.edits);
                known.renames.extend(repair.renames);
                known.tests = known
                    .tests
                    .iter()
                    .chain(&repair.tests)
                    .cloned()
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .collect();
            }
            None => {
                repair.id += &"x".repeat(alike.len());
                merged.push((index, repair));
            }
        }
    }
    *repairs = merged;
}
