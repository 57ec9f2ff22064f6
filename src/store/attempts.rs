//! `.tenure/local/attempts/`: how many unattended runs of a chain have failed in a row today.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::StoreLock;
use super::file::StoredFile;
use crate::sys::error::{Error, Result};
use crate::sys::files;

#[derive(Serialize, Deserialize)]
struct FailureCount {
    chain: String,
    /// The date in the local time zone.
    day: String,
    failures: usize,
}

impl StoredFile for FailureCount {
    const FIX_HINT: &str = "Delete the file to reset the count.";
}

pub struct AttemptCounter {
    root: PathBuf,
    chain: String,
}

impl AttemptCounter {
    pub const MAX_PER_DAY: usize = 3;

    /// `chain` is its path in the project.
    pub fn new(root: &Path, chain: &str) -> Self {
        Self { root: root.to_owned(), chain: chain.to_owned() }
    }

    fn path(&self) -> PathBuf {
        self.root.join(format!(".tenure/local/attempts/{}.json", &files::digest(&self.chain)[..16]))
    }

    fn load_today(&self) -> Result<FailureCount> {
        let day = jiff::ZonedDateTime::now().date().to_string();
        let stored = FailureCount::read_if_exists(&self.path())?;
        let failures = stored.filter(|count| count.day == day).map_or(0, |count| count.failures);
        Ok(FailureCount { chain: self.chain.clone(), day, failures })
    }

    pub fn is_exhausted(&self) -> Result<bool> {
        Ok(self.load_today()?.failures >= Self::MAX_PER_DAY)
    }

    /// Returns whether that was the day's last attempt.
    pub fn record_failure(&self) -> Result<bool> {
        let _lock = StoreLock::acquire(&self.root)?;
        let mut count = self.load_today()?;
        count.failures += 1;
        count.write(&self.path()).map(|()| count.failures >= Self::MAX_PER_DAY)
    }

    /// Leaves a count that cannot be read, without failing the run. An unattended run names it.
    pub fn clear(&self) -> Result<()> {
        match FailureCount::remove(&self.path()) {
            Err(Error::Input { .. }) => Ok(()),
            removed => removed,
        }
    }
}
