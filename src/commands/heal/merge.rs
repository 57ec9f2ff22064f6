//! `tenure merge` for `heal`: combines the shards' repairs and proves them together.
//!
//! A shard proves its repairs only on its own tests, without the other shards' edits. So every test
//! file that depends on an edited file runs again, on exactly the bytes to be written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tenure_core::text::pluralize;

use super::commit::{RepairBatch, overlay};
use super::proof::{FAILS_AT_LATER_STEP, INCONSISTENT};
use super::reach::Reach;
use super::review::rename_in_baseline;
use super::summary::diffs;
use super::{Cause, HealReport, Unresolved};
use crate::runtime::playwright::TestStatus::{Blocked, Failed, Passed};
use crate::runtime::playwright::{RunContext, RunPlan, SuiteOptions, TestStatus};
use crate::runtime::suite::Suite;
use crate::store::edits::{self, FileRewrites};
use crate::store::shard::Shard;
use crate::store::{Baseline, PendingRepair};
use crate::syntax::source::Splice;
use crate::sys::error::Result;
use crate::sys::ui::Ui;
use crate::sys::{files, secrets};

/// Each further run has fewer repairs.
const MAX_PROOF_RUNS: usize = 3;

#[derive(Clone, Debug)]
pub struct TestSummary {
    pub name: String,
    /// From the project's root.
    pub file: String,
    pub status: TestStatus,
}

/// By test name.
type Statuses = BTreeMap<String, TestStatus>;

struct ShardMerger<'a> {
    suite: &'a Suite<'a>,
    context: &'a RunContext,
    repairs: Vec<(PendingRepair, Vec<Shard>)>,
    /// The shards' test results, by test name.
    tests: BTreeMap<String, TestSummary>,
}

pub async fn merge(
    shards: Vec<(Shard, HealReport)>,
    options: &SuiteOptions,
    writes: bool,
    ui: &dyn Ui,
) -> Result<HealReport> {
    let suite = &Suite::open(options, ui).await?;
    let context = &RunContext::new(suite.root(), &options.environment, &options.anchors);
    let mut merger = ShardMerger { suite, context, repairs: Vec::new(), tests: BTreeMap::new() };
    let mut all = HealReport::default();
    for (shard, healed) in shards {
        healed.repairs.into_iter().for_each(|each| merger.add(each.repair, shard));
        for test in healed.tests {
            // Each shard runs the setup projects, and one failure counts.
            let is_worse = merger.tests.get(&test.name).is_none_or(|known| known.status == Passed);
            merger.tests.extend(is_worse.then(|| (test.name.clone(), test)));
        }
        all.has_baseline |= healed.has_baseline;
        all.has_errors |= healed.has_errors;
        all.unresolved.extend(healed.unresolved);
        all.kept.extend(healed.kept);
        all.flaky.extend(healed.flaky);
        all.notes.extend(healed.notes);
        all.projects.extend(healed.projects);
        all.projects_not_run.extend(healed.projects_not_run);
    }
    all.unresolved.extend(merger.mark_conflicts());
    let rewrites = merger.prove().await?;

    for list in [&mut all.projects, &mut all.projects_not_run, &mut all.notes] {
        *list = BTreeSet::from_iter(list.drain(..)).into_iter().collect();
    }
    all.projects_not_run.retain(|name| !all.projects.contains(name));
    all.unresolved = Unresolved::merge(all.unresolved);
    let count = |status| merger.tests.values().filter(|test| test.status == status).count();
    all.passed = count(Passed);
    all.failed = count(Failed);
    all.blocked = count(Blocked);

    let mut repairs: Vec<PendingRepair> = merger.repairs.into_iter().map(|each| each.0).collect();
    repairs.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    let baseline = Baseline::load(suite.root())?;
    let batch = RepairBatch {
        repairs,
        rewrites: &rewrites,
        write: writes,
        supersedes: &PendingRepair::is_suite_repair,
        screenshots: &|_| Default::default(),
    };
    let saved = batch.commit(suite.root(), |written| rename_in_baseline(baseline, written))?;
    all.notes.extend(saved.notes);
    all.playwright = suite.installation.version.clone();
    all.diffs = diffs(&rewrites, |file| suite.relative(file));
    Ok(HealReport { root: saved.root, repairs: saved.repairs, ..all })
}

/// One shard's proof overrides another's lack of proof, but not harm that another shard saw.
fn merge_doubts(first: Option<String>, second: Option<String>) -> Option<String> {
    let harm = first.iter().chain(&second).find(|doubt| *doubt != FAILS_AT_LATER_STEP).cloned();
    harm.or(first.and(second))
}

impl ShardMerger<'_> {
    /// `None` if its code has changed since.
    fn splices(&self, repair: &PendingRepair) -> Option<Vec<Splice>> {
        edits::locate_repair(self.suite.root(), repair)
    }

    /// Adds a repair, merging it with the same repair from another shard.
    fn add(&mut self, mut repair: PendingRepair, shard: Shard) {
        let is_same = |known: &&mut (PendingRepair, _)| {
            known.0.new == repair.new && known.0.id == repair.id || known.0.edits == repair.edits
        };
        let Some((known, shards)) = self.repairs.iter_mut().find(is_same) else {
            let alike = self.repairs.iter().filter(|known| known.0.id.starts_with(&repair.id));
            repair.id += &"x".repeat(alike.count());
            return self.repairs.push((repair, vec![shard]));
        };
        repair.edits.retain(|edit| !known.edits.contains(edit));
        known.edits.extend(repair.edits);
        known.tests.extend(repair.tests);
        known.renames.extend(repair.renames);
        known.doubt = merge_doubts(known.doubt.take(), repair.doubt);
        known.held = known.held.take().or(repair.held);
        shards.push(shard);
    }

    /// Of two repairs that edit the same text in different ways, neither is written.
    fn mark_conflicts(&mut self) -> Vec<Unresolved> {
        let splices: Vec<_> = self.repairs.iter().map(|each| self.splices(&each.0)).collect();
        let is_code = |splice: &&Splice| splice.file.extension().is_none_or(|kind| kind != "md");
        let code = |index: usize| splices[index].iter().flatten().filter(is_code);
        let clash = |own: usize, other: usize| {
            self.repairs[own].1 != self.repairs[other].1
                && code(own).any(|a| code(other).any(|b| a.overlaps(b) && a != b))
        };
        // For each repair, what its own shard and each conflicting one want.
        let mut claims: Vec<Vec<String>> = vec![Vec::new(); splices.len()];
        for (own, claims) in claims.iter_mut().enumerate() {
            for (other, (repair, shards)) in self.repairs.iter().enumerate() {
                if other == own || clash(own, other) {
                    claims.push(format!("shard {} wants {}", shards[0], repair.new));
                }
            }
        }
        let mut conflicts = Vec::new();
        for (index, (repair, _)) in self.repairs.iter_mut().enumerate() {
            if splices[index].is_none() {
                repair.doubt = Some("its code has changed since the shard ran".to_owned());
            } else if claims[index].len() > 1 {
                repair.doubt = Some("it conflicts with another shard's repair".to_owned());
                let detail = format!(
                    "{}. Run `tenure heal` on these tests together, to find one edit for all",
                    claims[index].join(", and ")
                );
                conflicts.push(Unresolved {
                    locator: Some(repair.old.clone()),
                    tests: repair.tests.clone(),
                    ..Unresolved::new((repair.file.clone(), repair.line), Cause::Conflict, detail)
                });
            }
        }
        conflicts
    }

    /// Returns the edits that passed together, and updates each test's status from that run.
    async fn prove(&mut self) -> Result<FileRewrites> {
        let root = self.suite.root();
        let files = Vec::from_iter(self.tests.values().map(|test| root.join(&test.file)));
        let reach = Reach::new(&self.context.sources, &files, &self.suite.env.project.config_file);
        let edited = |repair: &PendingRepair| {
            Vec::from_iter(
                repair.edits.iter().filter(|edit| !edit.is_prose).map(|edit| root.join(&edit.file)),
            )
        };
        let is_global =
            |repair: &PendingRepair| edited(repair).iter().any(|file| reach.is_common(file));
        let reached = |repair: &PendingRepair| {
            BTreeSet::from_iter(
                edited(repair).iter().flat_map(|file| reach.test_files(file)).cloned(),
            )
        };
        let affects =
            |repair: &PendingRepair, file: &str| reached(repair).contains(&root.join(file));
        for round in 0..=MAX_PROOF_RUNS {
            for (repair, _) in &mut self.repairs {
                if round == MAX_PROOF_RUNS && repair.is_auto_writable() {
                    repair.doubt = Some(INCONSISTENT.to_owned());
                }
                for name in repair.tests.iter().filter(|_| !repair.is_auto_writable()) {
                    self.tests.entry(name.clone()).and_modify(|test| test.status = Failed);
                }
            }
            let repairs = self.repairs.iter().map(|each| &each.0);
            let trial: Vec<_> = repairs.filter(|each| each.is_auto_writable()).collect();
            let splices = trial.iter().flat_map(|repair| self.splices(repair)).flatten();
            let rewrites =
                edits::apply_splices(&edits::without_overlaps(splices), files::read_utf8_bytes);
            let Some(rewrites) = rewrites.filter(|_| !trial.is_empty()) else { continue };
            let affected =
                Vec::from_iter(BTreeSet::from_iter(trial.iter().flat_map(|it| reached(it))));
            let now = self.run(trial.len(), affected, &rewrites).await?;
            let changed = self.changed_tests(&now);
            let mut is_sound = true;
            for (repair, _) in self.repairs.iter_mut().filter(|each| each.0.is_auto_writable()) {
                let passes = repair.tests.iter().any(|test| now.get(test) == Some(&Passed));
                repair.doubt = match changed.iter().find(|(file, _)| affects(repair, file)) {
                    Some((_, change)) => {
                        Some(format!("with the shards' repairs together, {change}"))
                    }
                    None if passes || is_global(repair) => None,
                    None => Some("its tests do not pass with the other shards' repairs".to_owned()),
                };
                repair.failing_tests = repair
                    .tests
                    .iter()
                    .filter(|test| now.get(*test).is_some_and(|it| *it != Passed))
                    .cloned()
                    .collect();
                is_sound &= repair.doubt.is_none();
            }
            if is_sound {
                for test in self.tests.values_mut() {
                    test.status = *now.get(&test.name).unwrap_or(&test.status);
                }
                return Ok(rewrites);
            }
        }
        Ok(FileRewrites::new())
    }

    async fn run(
        &self,
        repairs: usize,
        files: Vec<PathBuf>,
        edits: &FileRewrites,
    ) -> Result<Statuses> {
        let (what, on) = (pluralize(repairs, "repair"), pluralize(files.len(), "test file"));
        self.suite.ui.announce(&format!("Proving {what} together, on {on}"));
        let plan = RunPlan { files: Some(files), overlay: overlay(edits), ..RunPlan::default() };
        let results = self.suite.run(&plan).await?;
        results.ensure_tests_ran()?;
        Ok(results.tests.iter().map(|it| (secrets::redact_message(&it.name), it.status)).collect())
    }

    /// The file of each test whose status the edits should not have changed, and how it changed.
    fn changed_tests(&self, now: &Statuses) -> Vec<(String, String)> {
        let mut all = Vec::new();
        for TestSummary { name, file, status } in self.tests.values() {
            let needs_repair = self.repairs.iter().any(|each| each.0.tests.contains(name));
            let change = match (status, now.get(name)) {
                (Passed, Some(Failed)) => "fails",
                // An edit hides a bug.
                (Failed, Some(Passed)) if !needs_repair => {
                    "passes, although it failed in its shard"
                }
                _ => continue,
            };
            all.push((file.clone(), format!("{name} {change}")));
        }
        all
    }
}

#[cfg(test)]
#[test]
fn harm_seen_in_one_shard_outweighs_proof_in_another() {
    let (harm, unproven) =
        (Some("it breaks a test".to_owned()), Some(FAILS_AT_LATER_STEP.to_owned()));
    assert_eq!(merge_doubts(None, harm.clone()), harm);
    assert_eq!(merge_doubts(unproven.clone(), harm.clone()), harm);
    assert_eq!(merge_doubts(unproven, None), None);
}
