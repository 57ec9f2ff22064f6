//! `tenure merge` for `heal`: the shards' repairs, proven together.
//!
//! A shard has proven its repairs only on its own tests, and no shard has run the others' edits.
//! So the test files that can see an edited file run once more, on exactly the bytes to be written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tenure_core::text::counted;

use super::delivery::Delivery;
use super::proof::FAILS_FURTHER_ON;
use super::review::follow_renames;
use super::summary::diff;
use super::{Cause, Healed, Leftover};
use crate::runtime::playwright::{Options, Plan, Status, Suite, Witness};
use crate::store::edits::{self, Rewrites};
use crate::store::shard::Shard;
use crate::store::{Baseline, Pending};
use crate::syntax::source::Splice;
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::ui::Audience;

/// Each further run is with fewer repairs.
const MOST_PROOFS: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tested {
    pub name: String,
    /// From the project's root.
    pub file: String,
    pub status: Status,
}

struct Merger<'a> {
    suite: &'a Suite<'a>,
    witness: &'a Witness,
    repairs: Vec<(Pending, Vec<Shard>)>,
    /// By name, as their shards left them.
    tests: BTreeMap<String, Tested>,
}

pub async fn merge(
    shards: Vec<(Shard, Healed)>,
    options: &Options,
    writes: bool,
    audience: &dyn Audience,
) -> Result<Healed> {
    let suite = &Suite::open(options, audience).await?;
    let witness = &Witness::new(suite.root(), &options.environment, &options.anchors);
    let mut merger = Merger { suite, witness, repairs: Vec::new(), tests: BTreeMap::new() };
    let mut all = Healed {
        root: suite.root().to_owned(),
        playwright: suite.installation.version.clone(),
        ..Healed::default()
    };
    for (shard, healed) in shards {
        healed.repairs.into_iter().for_each(|each| merger.add(each.repair, shard));
        for test in healed.tests {
            // Each shard runs the setup projects, and one failure counts.
            let is_worse =
                merger.tests.get(&test.name).is_none_or(|known| known.status == Status::Passed);
            merger.tests.extend(is_worse.then(|| (test.name.clone(), test)));
        }
        (all.has_baseline, all.has_errors) =
            (all.has_baseline | healed.has_baseline, all.has_errors | healed.has_errors);
        all.leftovers.extend(healed.leftovers);
        all.kept.extend(healed.kept);
        all.flaky.extend(healed.flaky);
        all.notes.extend(healed.notes);
        all.projects.extend(healed.projects);
        all.projects_not_run.extend(healed.projects_not_run);
    }
    all.leftovers.extend(merger.conflicts());
    let rewrites =
        merger.prove().await.map_err(|error| error.scrubbed(|text| witness.scrub(text)))?;

    for list in [&mut all.projects, &mut all.projects_not_run, &mut all.notes] {
        *list = BTreeSet::from_iter(list.drain(..)).into_iter().collect();
    }
    all.projects_not_run.retain(|name| !all.projects.contains(name));
    all.leftovers = Leftover::merged(all.leftovers);
    let count = |status| merger.tests.values().filter(|test| test.status == status).count();
    (all.passed, all.failed, all.blocked) =
        (count(Status::Passed), count(Status::Failed), count(Status::Blocked));
    let named = rewrites.iter().map(|(file, texts)| (suite.relative(file), texts));
    all.diffs =
        named.map(|(name, (old, new))| (name.clone(), diff(witness, &name, old, new))).collect();
    let mut repairs: Vec<Pending> = merger.repairs.into_iter().map(|each| each.0).collect();
    repairs.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    let baseline = Baseline::load(suite.root())?;
    let delivery = Delivery {
        repairs,
        rewrites: &rewrites,
        write: writes,
        supersedes: &Pending::is_of_suite,
        pictures: &|_| Default::default(),
    };
    let (repairs, notes) =
        delivery.make(suite.root(), |written| follow_renames(baseline, written))?;
    all.notes.extend(notes);
    Ok(Healed { repairs, ..all })
}

/// One shard's proof is enough where another only lacked one, but not where it saw harm.
fn joint_doubt(first: Option<String>, second: Option<String>) -> Option<String> {
    let objection = first.iter().chain(&second).find(|doubt| *doubt != FAILS_FURTHER_ON).cloned();
    objection.or(first.and(second))
}

impl Merger<'_> {
    /// `None` if its code has changed since.
    fn splices(&self, repair: &Pending) -> Option<Vec<Splice>> {
        edits::splices(self.suite.root(), repair)
    }

    /// The same repair from several shards is one.
    fn add(&mut self, repair: Pending, shard: Shard) {
        let is_same = |known: &&mut (Pending, _)| {
            known.0.new == repair.new && known.0.id == repair.id || known.0.edits == repair.edits
        };
        let Some((known, shards)) = self.repairs.iter_mut().find(is_same) else {
            let alike =
                self.repairs.iter().filter(|known| known.0.id.starts_with(&repair.id)).count();
            return self.repairs.push((
                Pending { id: repair.id.clone() + &"x".repeat(alike), ..repair },
                vec![shard],
            ));
        };
        let further: Vec<_> =
            repair.edits.into_iter().filter(|edit| !known.edits.contains(edit)).collect();
        known.edits.extend(further);
        known.tests.extend(repair.tests);
        known.renames.extend(repair.renames);
        known.doubt = joint_doubt(known.doubt.take(), repair.doubt);
        known.held = known.held.take().or(repair.held);
        shards.push(shard);
    }

    /// Of two repairs that edit the same text in different ways, neither is written.
    fn conflicts(&mut self) -> Vec<Leftover> {
        let splices: Vec<Option<Vec<Splice>>> =
            self.repairs.iter().map(|each| self.splices(&each.0)).collect();
        let code = |index: usize| {
            splices[index]
                .iter()
                .flatten()
                .filter(|splice| splice.file.extension().is_none_or(|kind| kind != "md"))
        };
        let clash = |own: usize, other: usize| {
            self.repairs[own].1 != self.repairs[other].1
                && code(own).any(|first| {
                    code(other).any(|second| first.overlaps(second) && first != second)
                })
        };
        let wish = |(repair, shards): &(Pending, Vec<Shard>)| {
            format!("shard {} wants {}", shards[0], repair.new)
        };
        let rivals: Vec<Vec<usize>> = (0..splices.len())
            .map(|own| {
                (0..splices.len()).filter(|other| *other == own || clash(own, *other)).collect()
            })
            .collect();
        let details: Vec<String> = rivals
            .iter()
            .map(|all| {
                all.iter()
                    .map(|index| wish(&self.repairs[*index]))
                    .collect::<Vec<_>>()
                    .join(", and ")
            })
            .collect();
        let mut leftovers = Vec::new();
        for (index, (repair, _)) in self.repairs.iter_mut().enumerate() {
            if splices[index].is_none() {
                repair.doubt = Some("its code has changed since the shard ran".to_owned());
            } else if rivals[index].len() > 1 {
                repair.doubt = Some("it conflicts with another shard's repair".to_owned());
                leftovers.push(Leftover {
                    file: repair.file.clone(),
                    line: repair.line,
                    cause: Cause::Conflict,
                    detail: format!(
                        "{}. Run `tenure heal` on these tests together, to find one edit for all",
                        details[index]
                    ),
                    locator: Some(repair.old.clone()),
                    defined_at: None,
                    suggestion: None,
                    tests: repair.tests.clone(),
                });
            }
        }
        leftovers
    }

    /// Returns the edits that passed together, and leaves each test as it is with them.
    async fn prove(&mut self) -> Result<Rewrites> {
        let (root, sources) = (self.suite.root(), &self.witness.sources);
        let test_files: BTreeSet<&String> = self.tests.values().map(|test| &test.file).collect();
        let reach: BTreeMap<String, BTreeSet<PathBuf>> = test_files
            .into_iter()
            .map(|file| (file.clone(), sources.reached_from(&root.join(file))))
            .collect();
        let sees = |file: &str, repair: &Pending| {
            repair.edits.iter().any(|edit| reach[file].contains(&root.join(&edit.file)))
        };
        // What no test imports is a part of the config, which they all depend on.
        let is_global = |repair: &Pending| !reach.keys().any(|file| sees(file, repair));
        for round in 0..=MOST_PROOFS {
            for (repair, _) in self
                .repairs
                .iter_mut()
                .filter(|each| round == MOST_PROOFS && each.0.needs_no_review())
            {
                repair.doubt = Some("the proofs did not agree with each other".to_owned());
            }
            for name in self
                .repairs
                .iter()
                .filter(|each| !each.0.needs_no_review())
                .flat_map(|each| &each.0.tests)
            {
                self.tests.get_mut(name).into_iter().for_each(|test| test.status = Status::Failed);
            }
            let trial: Vec<&Pending> = self
                .repairs
                .iter()
                .map(|each| &each.0)
                .filter(|each| each.needs_no_review())
                .collect();
            let mut splices: Vec<Splice> = Vec::new();
            for splice in trial.iter().flat_map(|repair| self.splices(repair)).flatten() {
                splices.extend(
                    (!splices.iter().any(|other| other.overlaps(&splice))).then_some(splice),
                );
            }
            let Some(rewrites) =
                edits::rewrites(&splices, files::editable).filter(|_| !trial.is_empty())
            else {
                continue;
            };
            let affected = reach
                .keys()
                .filter(|file| trial.iter().any(|repair| sees(file, repair) || is_global(repair)));
            let affected: Vec<PathBuf> = affected.map(|file| root.join(file)).collect();
            self.suite.audience.announce(&format!(
                "Proving {} together, on {}",
                counted(trial.len(), "repair"),
                counted(affected.len(), "test file")
            ));
            let overlay =
                rewrites.iter().map(|(file, (_, new))| (file.clone(), new.clone())).collect();
            let results =
                self.suite.run(&Plan { files: Some(affected), overlay, ..Plan::default() }).await?;
            results.check_ran()?;
            let now: BTreeMap<String, Status> = results
                .tests
                .iter()
                .map(|test| (self.witness.scrub(&test.name), test.status))
                .collect();
            // A test that its shard left red and that passes now has had a bug hidden.
            let has_turned = |test: &&Tested| match (test.status, now.get(&test.name)) {
                (Status::Passed, Some(status)) => *status == Status::Failed,
                (Status::Failed, Some(Status::Passed)) => {
                    self.repairs.iter().all(|each| !each.0.tests.contains(&test.name))
                }
                _ => false,
            };
            let turned: Vec<Tested> = self.tests.values().filter(has_turned).cloned().collect();
            let mut is_sound = true;
            for (repair, _) in self.repairs.iter_mut().filter(|each| each.0.needs_no_review()) {
                let is_borne_out =
                    repair.tests.iter().any(|test| now.get(test) == Some(&Status::Passed))
                        || is_global(repair);
                repair.doubt = match turned
                    .iter()
                    .find(|test| sees(&test.file, repair) || is_global(repair))
                {
                    Some(test) if test.status == Status::Passed => {
                        Some(format!("with the shards' repairs together, {} fails", test.name))
                    }
                    Some(test) => Some(format!(
                        "with the shards' repairs together, {} passes, which its shard left red",
                        test.name
                    )),
                    None => (!is_borne_out)
                        .then(|| "its tests do not pass with the other shards' repairs".to_owned()),
                };
                is_sound &= repair.doubt.is_none();
            }
            if is_sound {
                self.tests
                    .values_mut()
                    .for_each(|test| test.status = *now.get(&test.name).unwrap_or(&test.status));
                return Ok(rewrites);
            }
        }
        Ok(Rewrites::new())
    }
}

#[cfg(test)]
#[test]
fn an_objection_outlives_another_shards_proof() {
    let (harm, unproven) = (Some("it breaks a test".to_owned()), Some(FAILS_FURTHER_ON.to_owned()));
    assert_eq!(joint_doubt(None, harm.clone()), harm);
    assert_eq!(joint_doubt(unproven.clone(), harm.clone()), harm);
    assert_eq!(joint_doubt(unproven, None), None);
}
