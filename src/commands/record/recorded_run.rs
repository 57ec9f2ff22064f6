//! The observations of one suite run or of merged shards, and how they update the baseline.

use std::collections::BTreeSet;
use std::path::Path;

use super::{RecordReport, update_baseline};
use crate::runtime::playwright::{LocatorCall, TestStatus};
use crate::store::LocatorObservation;
use crate::sys::error::Result;

pub struct RecordedRun {
    /// Each test's name and status.
    pub tests: Vec<(String, TestStatus)>,
    pub observations: Vec<LocatorObservation>,
    /// No filter excluded any test.
    pub is_unfiltered: bool,
}

impl RecordedRun {
    pub fn merge(mut self, other: Self) -> Self {
        self.tests.extend(other.tests);
        // Each shard runs the setup projects.
        let mut seen = BTreeSet::new();
        self.tests
            .retain(|(name, status)| seen.insert((name.clone(), *status == TestStatus::Passed)));
        self.observations.extend(other.observations);
        Self { is_unfiltered: self.is_unfiltered && other.is_unfiltered, ..self }
    }

    pub fn save_to_baseline(self, root: &Path) -> Result<RecordReport> {
        let names = |status| {
            self.tests.iter().filter(move |test| test.1 == status).map(|test| test.0.clone())
        };
        let passed: BTreeSet<String> = names(TestStatus::Passed).collect();
        let listed: BTreeSet<&str> = self.tests.iter().map(|test| &*test.0).collect();
        let failed: Vec<_> = names(TestStatus::Failed).collect();
        let blocked: Vec<_> = names(TestStatus::Blocked).collect();
        // Only a complete, passing run shows that a test has been deleted.
        let is_complete = self.is_unfiltered && failed.is_empty() && blocked.is_empty();
        // A setup that reused a stored session calls no locator, so it keeps its old entries.
        let has_passed = |test: &&str| {
            passed.contains(*test) || *test == LocatorCall::GLOBAL_SETUP && !passed.is_empty()
        };
        let renewed: BTreeSet<&str> =
            self.observations.iter().map(|each| &*each.test).filter(has_passed).collect();
        // A trace does not name its test's project.
        let traced: BTreeSet<&str> =
            renewed.iter().filter_map(|own| Some(own.split_once("] ")?.1)).collect();
        // A config may leave projects or files out, depending on where it runs.
        let is_deleted = |test: &str| {
            let Some((head, _)) = test.split_once(" › ") else { return false };
            let after_project = head.split_once("] ").filter(|_| head.starts_with('['));
            let file = after_project.map_or(head, |(_, file)| file);
            let has_run = || listed.iter().any(|other| other.starts_with(&format!("{head} › ")));
            is_complete && !listed.contains(test) && (!root.join(file).exists() || has_run())
        };
        let replaced = |it: &str| renewed.contains(it) || traced.contains(it) || is_deleted(it);
        let fresh = self.observations.iter().filter(|each| renewed.contains(&*each.test)).cloned();
        let saved = update_baseline(root, replaced, fresh.collect())?;
        Ok(RecordReport { passed: names(TestStatus::Passed).count(), failed, blocked, ..saved })
    }
}
