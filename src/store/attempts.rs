//! `.tenure/local/attempts/`: how many unattended runs of a chain have failed in a row today.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Lock, read, remove, write};
use crate::sys::error::Result;
use crate::sys::files;

#[derive(Default, Serialize, Deserialize)]
struct Count {
    chain: String,
    /// On this machine's calendar.
    day: String,
    failures: usize,
}

pub struct Attempts {
    root: PathBuf,
    chain: String,
}

impl Attempts {
    pub const MOST: usize = 3;

    /// `chain` is its path in the project.
    pub fn of(root: &Path, chain: &str) -> Self {
        Self { root: root.to_owned(), chain: chain.to_owned() }
    }

    fn path(&self) -> PathBuf {
        self.root.join(format!(".tenure/local/attempts/{}.json", &files::digest(&self.chain)[..16]))
    }

    fn today(&self) -> Result<Count> {
        let day = jiff::ZonedDateTime::now().date().to_string();
        let stored: Count = if self.path().exists() {
            read(&self.path(), "Delete the file to start the count anew.")?
        } else {
            Count::default()
        };
        Ok(Count {
            failures: if stored.day == day { stored.failures } else { 0 },
            chain: self.chain.clone(),
            day,
        })
    }

    pub fn are_spent(&self) -> Result<bool> {
        Ok(self.today()?.failures >= Self::MOST)
    }

    /// Returns whether that was the day's last attempt.
    pub fn count_failure(&self) -> Result<bool> {
        let _lock = Lock::take(&self.root)?;
        let mut count = self.today()?;
        count.failures += 1;
        write(&self.path(), &count).map(|()| count.failures >= Self::MOST)
    }

    pub fn clear(&self) -> Result<()> {
        remove(&self.path())
    }
}
