//! After the proof: writes what may be written, keeps the rest for review, and sums up.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::edits::{self, Rewrites};
use super::healer::Healer;
use super::proof::Proof;
use super::repair::Repair;
use super::{Cause, Healed, Leftover, Proposed};
use crate::error::Result;
use crate::source::{Change, Splice};
use crate::store::{Baseline, Lock, Pending, Repairs};
use crate::suite::{Results, Status, TestResult};
use crate::text::{self, pattern};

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

    /// How a test fares with the proven repairs and no other help.
    fn outcome(&self, swapped: &TestResult, proof: &Proof) -> TestResult {
        let findings = self.findings.borrow();
        let lacks_a_repair = findings.repairs.iter().enumerate().any(|(index, repair)| {
            repair.needed_by.contains(&swapped.id) && !proof.proven.contains(&index)
        });
        match proof.results.get(&swapped.id) {
            // The pass got further, so its error says more.
            Some(proven) if proven.status == Status::Failed && swapped.status == Status::Failed => {
                swapped.clone()
            }
            Some(proven) => proven.clone(),
            None if swapped.status == Status::Passed
                && (lacks_a_repair || findings.was_helped(&swapped.id)) =>
            {
                TestResult { status: Status::Failed, ..swapped.clone() }
            }
            None => swapped.clone(),
        }
    }

    fn leftovers(&self, tests: &[TestResult], swapped: &Results, proof: &Proof) -> Vec<Leftover> {
        let findings = self.findings.borrow();
        let is_red = |id: &str| {
            id.is_empty() || tests.iter().any(|test| test.id == id && test.status == Status::Failed)
        };
        let mut all: Vec<Leftover> = findings
            .troubles
            .iter()
            .filter(|trouble| is_red(&trouble.usage.test))
            .map(|trouble| trouble.leftover.clone())
            .collect();
        for repair in findings.repairs.iter() {
            let Some(other) = &repair.withdrawn_by else { continue };
            let detail = format!("it is {}, but no edit also holds for {other}", repair.element);
            all.push(
                self.leftover(&repair.usage, Cause::NoSafeEdit, detail)
                    .suggesting(repair.usage.chain.locator(repair.changes())),
            );
        }
        for test in
            tests.iter().filter(|test| test.status == Status::Failed && !test.error.is_empty())
        {
            let is_stuck = findings
                .troubles
                .iter()
                .any(|trouble| trouble.usage.test == test.id && !trouble.was_passed_over);
            let lacks_a_repair = findings.standing().any(|(index, repair)| {
                repair.needed_by.contains(&test.id) && !proof.proven.contains(&index)
            });
            if is_stuck
                || swapped.has_passed(&test.id) && (lacks_a_repair || findings.was_helped(&test.id))
            {
                continue;
            }
            let (cause, detail) = Cause::of_error(&self.witness.scrub(&test.error));
            let (file, line, tests) =
                (self.suite.relative(&test.place.file), test.place.line, vec![test.name.clone()]);
            all.push(Leftover {
                file,
                line,
                cause,
                detail: text::excerpt(&detail, 300),
                locator: None,
                defined_at: None,
                suggestion: None,
                tests,
            });
        }
        let mut merged: BTreeMap<(String, usize, Cause), Leftover> = BTreeMap::new();
        for mut leftover in all {
            let texts = [&mut leftover.detail]
                .into_iter()
                .chain(&mut leftover.locator)
                .chain(&mut leftover.suggestion)
                .chain(&mut leftover.tests);
            texts.for_each(|text| *text = self.witness.scrub(text));
            let known = merged
                .entry((leftover.file.clone(), leftover.line, leftover.cause))
                .or_insert(leftover.clone());
            known.tests = known
                .tests
                .iter()
                .chain(&leftover.tests)
                .cloned()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect();
        }
        merged.into_values().collect()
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

    fn diff(&self, name: &str, old: &[u8], new: &[u8]) -> String {
        let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
        let diff = similar::TextDiff::from_lines(&*old, &*new);
        let diff = diff
            .unified_diff()
            .context_radius(1)
            .header(&format!("a/{name}"), &format!("b/{name}"))
            .to_string();
        // A password may stand on a line nearby that this run never reached.
        let spelled = pattern!(
            r#"(?i)(pass(?:word|wd|phrase)\w*(?:['"\]}) ]*(?:\.fill\(|, )| *[:=] *)['"`])([^'"`\n#.\[$][^'"`\n]*)(['"`]\s*[);,}\r\n])"#
        );
        spelled.replace_all(&self.witness.scrub(&diff), "$1***$3").into_owned()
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
