//! `.tenure/local/heals/`: a log of every proposed repair, for the dashboard.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file::StoredFile;
use super::v1::{Stored, V1, stored_as};
use super::{PendingRepair, file_name, local_folder};
use crate::sys::error::Result;

pub struct HealLogEntry {
    pub time: jiff::Timestamp,
    pub repair: PendingRepair,
    /// The page where the locator broke, and the page once the repaired step had run.
    pub screenshots: [Option<Screenshot>; 2],
}

/// As the worker sends it.
#[derive(Clone, Debug, Deserialize)]
pub struct Screenshot {
    /// In base 64.
    pub jpeg: String,
    /// The element's left, top, width and height, as percentages of the screenshot.
    pub mark: Option<[f64; 4]>,
}

#[derive(Serialize, Deserialize)]
struct HealLogFile {
    time: jiff::Timestamp,
    #[serde(with = "V1")]
    repair: PendingRepair,
    pictures: [Option<Stored<Screenshot>>; 2],
}

impl StoredFile for HealLogFile {
    const FIX_HINT: &str = "Delete the file.";
}

stored_as!(Screenshot => ScreenshotV1);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Screenshot")]
struct ScreenshotV1 {
    jpeg: String,
    mark: Option<[f64; 4]>,
}

pub struct HealLog<'a>(pub &'a Path);

impl HealLog<'_> {
    fn folder(&self) -> PathBuf {
        self.0.join(".tenure/local/heals")
    }

    pub fn add(&self, HealLogEntry { time, repair, screenshots }: HealLogEntry) -> Result<()> {
        local_folder(self.0)?;
        let path = self.folder().join(file_name(&repair.id));
        HealLogFile { time, repair, pictures: screenshots.map(|each| each.map(Stored)) }
            .write(&path)
    }

    /// Newest first.
    pub fn all(&self) -> Result<Vec<HealLogEntry>> {
        let mut all = Vec::new();
        for HealLogFile { time, repair, pictures } in HealLogFile::read_all(&self.folder())? {
            let screenshots = pictures.map(|each| each.map(|picture| picture.0));
            all.push(HealLogEntry { time, repair, screenshots });
        }
        all.sort_by_key(|heal| std::cmp::Reverse(heal.time));
        Ok(all)
    }
}

#[cfg(test)]
#[test]
fn released_heals_keep_their_bytes() {
    super::tests::assert_round_trips::<HealLogFile>("heals", &[]);
}
