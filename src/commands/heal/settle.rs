//! After the proof: writes what may be written, and keeps the rest for review.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Healed;
use super::delivery::Delivery;
use super::healer::Healer;
use super::merge::Tested;
use super::proof::Proof;
use super::repair::Repair;
use super::summary::diff;
use crate::runtime::playwright::{Results, Status, Suite, TestResult};
use crate::store::edits::{self, Rewrites};
use crate::store::{Baseline, Edit, Pending};
use crate::syntax::source::{Change, Splice};
use crate::sys::error::Result;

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

    pub fn settle(
        &self,
        suite: &Suite,
        swapped: &Results,
        proof: &Proof,
        write: bool,
    ) -> Result<Healed> {
        let findings = self.findings.borrow();
        let rewrites = self.rewrites(&proof.proven).unwrap_or_default();
        let pending = findings
            .standing()
            .map(|(index, repair)| self.pending(repair, swapped, proof.doubts.get(&index)));
        let delivery = Delivery {
            repairs: merge_alike(pending.collect()),
            pictures: &|repair| self.pictures_of(repair),
            rewrites: &rewrites,
            write,
            supersedes: &|earlier| suite.options.selects_all() && earlier.is_of_suite(),
        };
        let (repairs, mut notes) = delivery.make(suite.root(), |_| {
            self.follow_in_baseline(&proof.proven, |test| proof.results.has_passed(test))
        })?;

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
            shard_file: None,
            times: [findings.confirming, findings.reading, findings.matching],
            tests: tests
                .iter()
                .map(|test| Tested {
                    name: self.witness.scrub(&test.name),
                    file: suite.relative(&test.file),
                    status: test.status,
                })
                .collect(),
            playwright: suite.installation.version.clone(),
            has_baseline: !self.baseline.is_empty(),
            diffs: rewrites
                .iter()
                .map(|(file, (old, new))| {
                    (suite.relative(file), diff(self.witness, &suite.relative(file), old, new))
                })
                .collect(),
            repairs,
            is_of_chains: false,
            kept: Vec::new(),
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
        let store = |splice: &Splice| {
            Some(edits::stored(
                splice,
                &self.bytes(&splice.file)?,
                self.witness.relative(&splice.file),
            ))
        };
        let mut edits: Vec<_> = self.splices(repair).iter().filter_map(store).collect();
        edits.iter_mut().skip(repair.changes().len()).for_each(|edit| edit.is_prose = true);
        let name = |id: &String| {
            swapped
                .get(id)
                .map_or(crate::runtime::playwright::Usage::GLOBAL_SETUP.to_owned(), |test| {
                    test.name.clone()
                })
        };
        let tests = self.findings.borrow().served_by(repair);
        self.describe(repair, edits, tests.iter().map(name).collect(), doubt)
    }

    pub fn describe(
        &self,
        repair: &Repair,
        edits: Vec<Edit>,
        tests: BTreeSet<String>,
        doubt: Option<&String>,
    ) -> Pending {
        let scrub = |text: &str| self.witness.scrub(text);
        let new =
            repair.usage.chain.locator(&self.findings.borrow().changes(None)).unwrap_or_default();
        Pending {
            id: repair.id.clone(),
            file: edits.first().map(|edit| edit.file.clone()).unwrap_or_default(),
            line: edits.first().map_or(0, |edit| edit.line),
            old: scrub(&repair.old.to_string()),
            new: scrub(
                &repair
                    .opener
                    .as_ref()
                    .map_or(new.to_string(), |opener| format!("{opener}.click(), then {new}")),
            ),
            held: repair.held().cloned(),
            element: scrub(&repair.element),
            reason: scrub(&repair.reason),
            confidence: rounded(repair.confidence),
            runner_up: repair
                .runner_up
                .as_ref()
                .map(|(element, score)| (scrub(element), rounded(*score))),
            tests: tests.iter().map(|test| scrub(test)).collect(),
            doubt: doubt.map(|doubt| scrub(doubt)),
            renames: self.renames(repair),
            is_of_chain: false,
            precedent: repair.precedent.as_ref().map(|precedent| precedent.scrubbed(scrub)),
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
    pub fn follow_in_baseline(
        &self,
        proven: &BTreeSet<usize>,
        has_passed: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let findings = self.findings.borrow();
        let changes: Vec<Change> =
            proven.iter().flat_map(|index| findings.repairs[*index].changes()).cloned().collect();
        let mut baseline = Baseline::load(self.witness.root())?;
        let scrub = |text: &str| self.witness.scrub(text);
        for (key, usage) in &findings.uses {
            let Some(new) = usage.chain.locator(&changes).filter(|new| *new != usage.locator)
            else {
                continue;
            };
            let fresh = findings
                .sightings
                .get(key)
                .filter(|_| has_passed(&usage.test))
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
pub fn merge_alike(mut repairs: Vec<Pending>) -> Vec<Pending> {
    repairs.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    let mut merged: Vec<Pending> = Vec::new();
    for mut repair in repairs {
        let mut alike: Vec<&mut Pending> =
            merged.iter_mut().filter(|known| known.id.starts_with(&repair.id)).collect();
        if let Some(known) = alike
            .iter_mut()
            .find(|known| (&known.doubt, &known.held) == (&repair.doubt, &repair.held))
        {
            known.edits.extend(repair.edits);
            known.renames.extend(repair.renames);
            known.tests.extend(repair.tests);
        } else {
            repair.id += &"x".repeat(alike.len());
            merged.push(repair);
        }
    }
    merged
}
