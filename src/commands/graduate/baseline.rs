//! Stores the baseline for a new test, as `tenure record` would.

use tenure_core::locator::Locator;
use tenure_core::matcher::BaselineEntry;

use super::FlowJob;
use crate::runtime::playwright::test_name;
use crate::store::{Baseline, LocatorObservation, StoreLock};
use crate::sys::error::Result;

impl FlowJob<'_> {
    /// `source` is the test's code before styling. Only the locators that appear in it are stored.
    pub fn store_baseline(
        &self,
        titles: [&str; 2],
        entries: &[(Locator, BaselineEntry)],
        source: &str,
    ) -> Result<()> {
        let (root, file) = (self.root(), &self.paths.test);
        let test = test_name(&self.env.selected[0].name, file, &titles.map(str::to_owned));
        let used = entries.iter().filter(|(locator, _)| source.contains(&locator.to_string()));
        let observations = used.map(|(locator, entry)| LocatorObservation {
            file: file.clone(),
            locator: locator.to_string(),
            test: test.clone(),
            baseline_entry: entry.clone(),
        });
        let _lock = StoreLock::acquire(root)?;
        let mut baseline = Baseline::load(root)?;
        baseline.replace_tests(|other| other == test, observations.collect());
        baseline.save().map(drop)
    }
}
