//! `.tenure/known/`: for each source file, the findings of `check` that its team has accepted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{json_files, path_for_source, read, remove, write};
use crate::sys::error::Result;

const FIX_HINT: &str =
    "Restore the file from version control, or run `tenure check --accept` to write it again.";

/// Finding counts by rule, then by source code. Line numbers are omitted so that code can move.
pub type FindingCounts = BTreeMap<String, BTreeMap<String, usize>>;

#[derive(Serialize, Deserialize)]
struct KnownFindingsFile {
    source: String,
    findings: FindingCounts,
}

pub struct KnownFindings {
    root: PathBuf,
    folder: PathBuf,
}

impl KnownFindings {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), folder: root.join(".tenure/known") }
    }

    pub fn get(&self, source: &str) -> Result<Option<FindingCounts>> {
        let path = path_for_source(&self.folder, source);
        path.exists()
            .then(|| read::<KnownFindingsFile>(&path, FIX_HINT).map(|stored| stored.findings))
            .transpose()
    }

    pub fn set(&self, source: &str, findings: FindingCounts) -> Result<()> {
        let path = path_for_source(&self.folder, source);
        if findings.is_empty() {
            remove(&path)
        } else {
            write(&path, KnownFindingsFile { source: source.to_owned(), findings })
        }
    }

    /// The sources that have findings here, and have since been moved or deleted.
    pub fn orphaned_sources(&self) -> Vec<String> {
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
