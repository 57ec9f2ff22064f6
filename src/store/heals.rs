//! `.tenure/local/heals/`: each repair as the dashboard shows it, whatever became of it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Pending, json_files, local_folder, read, write};
use crate::sys::error::Result;

#[derive(Serialize, Deserialize)]
pub struct Heal {
    pub time: jiff::Timestamp,
    pub repair: Pending,
    /// The page where the locator broke, and the page once the repaired step had run.
    pub pictures: [Option<Picture>; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Picture {
    /// In base 64.
    pub jpeg: String,
    /// The element's left, top, width and height, as percentages of the picture.
    pub mark: Option<[f64; 4]>,
}

pub struct Heals<'a>(pub &'a Path);

impl Heals<'_> {
    fn folder(&self) -> PathBuf {
        self.0.join(".tenure/local/heals")
    }

    pub fn add(&self, heal: &Heal) -> Result<()> {
        local_folder(self.0)?;
        write(&self.folder().join(format!("{}.json", heal.repair.id)), heal)
    }

    /// Newest first.
    pub fn all(&self) -> Result<Vec<Heal>> {
        let mut all: Vec<Heal> = json_files(&self.folder())
            .iter()
            .map(|path| read(path, "Delete the file."))
            .collect::<Result<_>>()?;
        all.sort_by_key(|heal| std::cmp::Reverse(heal.time));
        Ok(all)
    }
}
