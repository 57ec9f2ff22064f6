//! `.tenure/local/heals/`: a log of every proposed repair, for the dashboard.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{PendingRepair, json_files, local_folder, read, write};
use crate::sys::error::Result;

#[derive(Serialize, Deserialize)]
pub struct HealLogEntry {
    pub time: jiff::Timestamp,
    pub repair: PendingRepair,
    /// The page where the locator broke, and the page once the repaired step had run.
    pub pictures: [Option<Screenshot>; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Screenshot {
    /// In base 64.
    pub jpeg: String,
    /// The element's left, top, width and height, as percentages of the screenshot.
    pub mark: Option<[f64; 4]>,
}

pub struct HealLog<'a>(pub &'a Path);

impl HealLog<'_> {
    fn folder(&self) -> PathBuf {
        self.0.join(".tenure/local/heals")
    }

    pub fn add(&self, heal: &HealLogEntry) -> Result<()> {
        local_folder(self.0)?;
        write(&self.folder().join(format!("{}.json", heal.repair.id)), heal)
    }

    /// Newest first.
    pub fn all(&self) -> Result<Vec<HealLogEntry>> {
        let mut all: Vec<HealLogEntry> = json_files(&self.folder())
            .iter()
            .map(|path| read(path, "Delete the file."))
            .collect::<Result<_>>()?;
        all.sort_by_key(|heal| std::cmp::Reverse(heal.time));
        Ok(all)
    }
}
