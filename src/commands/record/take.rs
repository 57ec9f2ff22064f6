//! What one run of a suite saw, or several shards together, and how that changes the baseline.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Recorded;
use crate::runtime::playwright::{Status, Usage};
use crate::store::{Baseline, Lock, Observation};
use crate::sys::error::Result;

/// Without secrets.
#[derive(Serialize, Deserialize)]
pub struct Take {
    /// By name.
    pub(super) tests: Vec<(String, Status)>,
    pub(super) observations: Vec<Observation>,
    /// Nothing was left out of it.
    pub(super) is_unfiltered: bool,
}

impl Take {
    pub fn and(mut self, other: Self) -> Self {
        self.tests.extend(other.tests);
        // Each shard runs the setup projects.
        let mut seen = BTreeSet::new();
        self.tests.retain(|(name, status)| seen.insert((name.clone(), *status == Status::Passed)));
        self.observations.extend(other.observations);
        Self { is_unfiltered: self.is_unfiltered && other.is_unfiltered, ..self }
    }

    pub fn store(self, root: &Path) -> Result<Recorded> {
        let names = |status| {
            self.tests.iter().filter(move |test| test.1 == status).map(|test| test.0.clone())
        };
        let passed: BTreeSet<String> = names(Status::Passed).collect();
        let listed: BTreeSet<&str> = self.tests.iter().map(|test| &*test.0).collect();
        let (failed, blocked): (Vec<_>, Vec<_>) =
            (names(Status::Failed).collect(), names(Status::Blocked).collect());
        // Only a whole green run shows that a test is no more.
        let is_whole = self.is_unfiltered && failed.is_empty() && blocked.is_empty();
        // A setup that found its session stored has used no locator, and has lost none.
        let is_green = |test: &&str| {
            passed.contains(*test) || *test == Usage::GLOBAL_SETUP && !passed.is_empty()
        };
        let renewed: BTreeSet<&str> =
            self.observations.iter().map(|each| &*each.test).filter(is_green).collect();
        // A trace does not name its test's project.
        let traced: BTreeSet<&str> =
            renewed.iter().filter_map(|own| Some(own.split_once("] ")?.1)).collect();
        // A config may leave projects or files out, depending on where it runs.
        let is_deleted = |test: &str| {
            let Some((head, _)) =
                test.split_once(" › ").filter(|_| is_whole && !listed.contains(test))
            else {
                return false;
            };
            let file = head
                .split_once("] ")
                .filter(|_| head.starts_with('['))
                .map_or(head, |(_, file)| file);
            !root.join(file).exists()
                || listed.iter().any(|other| other.starts_with(&format!("{head} › ")))
        };
        let fresh = self.observations.iter().filter(|each| renewed.contains(&*each.test)).cloned();

        let _lock = Lock::take(root)?;
        let mut baseline = Baseline::load(root)?;
        baseline.renew(
            |test| renewed.contains(test) || traced.contains(test) || is_deleted(test),
            fresh.collect(),
        );
        Ok(Recorded {
            passed: names(Status::Passed).count(),
            changed_files: baseline.save()?,
            locators: baseline.locators(),
            shard_file: None,
            failed,
            blocked,
        })
    }
}
