//! Gives a new test the baseline that `tenure record` would.

use tenure_core::locator::Locator;
use tenure_core::matcher::Sighting;

use super::Job;
use crate::runtime::playwright::test_name;
use crate::store::{Baseline, Lock, Observation};
use crate::sys::error::Result;

impl Job<'_> {
    /// `source` is the test's before it was styled. It has only some of the locators that the replay chose.
    pub fn store_baseline(
        &self,
        titles: [&str; 2],
        sightings: &[(Locator, Sighting)],
        source: &str,
    ) -> Result<()> {
        let (root, file) = (&self.venue.project.root, &self.paths.test);
        let test = test_name(&self.venue.selected[0].name, file, &titles.map(str::to_owned));
        let observations = sightings.iter().map(|(locator, sighting)| Observation {
            file: file.clone(),
            locator: locator.to_string(),
            test: test.clone(),
            sighting: sighting.clone(),
        });
        let used = observations.filter(|each| source.contains(&each.locator));
        let fresh =
            used.map(|each| each.scrubbed(|text| self.secrets.borrow().scrub(text))).collect();
        let _lock = Lock::take(root)?;
        let mut baseline = Baseline::load(root)?;
        baseline.renew(|other| other == test, fresh);
        baseline.save().map(drop)
    }
}
