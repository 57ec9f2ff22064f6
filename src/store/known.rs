//! `.tenure/known/`: for each source file, the findings of `check` that its team has accepted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{file_about, json_files, read, remove, write};
use crate::sys::error::Result;

const FIX: &str =
    "Restore the file from version control, or run `tenure check --accept` to write it again.";

/// By rule and then by code, how many there are. No line is kept, so that code may move.
pub type Tally = BTreeMap<String, BTreeMap<String, usize>>;

#[derive(Serialize, Deserialize)]
struct Stored {
    source: String,
    findings: Tally,
}

pub struct Known {
    root: PathBuf,
    folder: PathBuf,
}

impl Known {
    pub fn of(root: &Path) -> Self {
        Self { root: root.to_owned(), folder: root.join(".tenure/known") }
    }

    pub fn get(&self, source: &str) -> Result<Option<Tally>> {
        let path = file_about(&self.folder, source);
        path.exists().then(|| read::<Stored>(&path, FIX).map(|stored| stored.findings)).transpose()
    }

    pub fn set(&self, source: &str, findings: Tally) -> Result<()> {
        let path = file_about(&self.folder, source);
        if findings.is_empty() {
            remove(&path)
        } else {
            write(&path, Stored { source: source.to_owned(), findings })
        }
    }

    /// The sources that have findings here, and have since been moved or deleted.
    pub fn orphans(&self) -> Vec<String> {
        let sources = json_files(&self.folder)
            .into_iter()
            .map(|path| crate::sys::files::relative(&path.with_extension(""), &self.folder));
        sources
            .filter(|source| {
                !self.root.join(source.replace("__/", "../")).exists()
                    && !self.root.join(source).exists()
            })
            .collect()
    }
}
