//! `.tenure/local/attempts/`: how many unattended runs of a chain have failed in a row today.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{StoreLock, read, remove, write};
use crate::sys::error::Result;
use crate::sys::files;

#[derive(Default, Serialize, Deserialize)]
struct FailureCount {
    chain: String,
    /// The date in the local time zone.
    day: String,
    failures: usize,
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
        let stored: FailureCount = if self.path().exists() {
            read(&self.path(), "Delete the file to reset the count.")?
        } else {
            FailureCount::default()
        };
        Ok(FailureCount {
            failures: if stored.day == day { stored.failures } else { 0 },
            chain: self.chain.clone(),
            day,
        })
    }

    pub fn is_exhausted(&self) -> Result<bool> {
        Ok(self.load_today()?.failures >= Self::MAX_PER_DAY)
    }

    /// Returns whether that was the day's last attempt.
    pub fn record_failure(&self) -> Result<bool> {
        let _lock = StoreLock::acquire(&self.root)?;
        let mut count = self.load_today()?;
        count.failures += 1;
        write(&self.path(), &count).map(|()| count.failures >= Self::MAX_PER_DAY)
    }

    pub fn clear(&self) -> Result<()> {
        remove(&self.path())
    }
}
