//! `.tenure/known/`: for each source file, the findings of `check` that its team has accepted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file::{StoredFile, json_files};
use super::path_for_source;
use crate::sys::error::Result;
use crate::sys::files;

/// Finding counts by rule, then by source code. Line numbers are omitted so that code can move.
pub type FindingCounts = BTreeMap<String, BTreeMap<String, usize>>;

#[derive(Serialize, Deserialize)]
struct KnownFindingsFile {
    source: String,
    findings: FindingCounts,
}

impl StoredFile for KnownFindingsFile {
    const FIX_HINT: &str =
        "Restore the file from version control, or delete it and run `tenure check --accept`.";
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
        Ok(KnownFindingsFile::read_if_exists(&path)?.map(|file| file.findings))
    }

    pub fn set(&self, source: &str, findings: FindingCounts) -> Result<()> {
        let path = path_for_source(&self.folder, source);
        if findings.is_empty() {
            KnownFindingsFile::remove(&path)
        } else {
            KnownFindingsFile { source: source.to_owned(), findings }.write(&path)
        }
    }

    /// The sources that have findings here, and have since been moved or deleted.
    pub fn orphaned_sources(&self) -> Vec<String> {
        let source = |path: &PathBuf| files::relative(&path.with_extension(""), &self.folder);
        let exists = |source: &str| self.root.join(source).exists();
        let mut sources: Vec<String> = json_files(&self.folder).iter().map(source).collect();
        sources.retain(|source| !exists(source) && !exists(&source.replace("__/", "../")));
        sources
    }
}
