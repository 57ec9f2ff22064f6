//! Stores pending repairs in `.tenure/local/pending/`, and decided ones in `.tenure/accepted/` and
//! `.tenure/rejected/`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenure_core::matcher::Precedent;

use super::{json_files, local_folder, read, remove, write};
use crate::sys::error::Result;
use crate::sys::files;

/// A repair, with everything needed to show it and to apply it later.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PendingRepair {
    /// The same for the same locator and the same element.
    pub id: String,
    /// Relative to the project, like every path here.
    pub file: String,
    pub line: usize,
    pub old: String,
    pub new: String,
    pub element: String,
    pub reason: String,
    pub confidence: f64,
    pub runner_up: Option<(String, f64)>,
    /// The tests that need it.
    pub tests: std::collections::BTreeSet<String>,
    /// Why it is not proven, if it is not.
    pub doubt: Option<String>,
    pub edits: Vec<StoredEdit>,
    /// For the baseline: a test, and its locator before and after.
    pub renames: Vec<[String; 3]>,
    #[serde(default)]
    pub is_of_chain: bool,
    #[serde(default)]
    pub precedent: Option<Precedent>,
    /// Why it needs review even though it is proven.
    #[serde(default)]
    pub held: Option<String>,
}

impl PendingRepair {
    /// Whether it edits a suite's code, not a chain or a spec.
    pub fn is_suite_repair(&self) -> bool {
        !self.is_of_chain && !self.file.ends_with(".md")
    }

    pub fn is_auto_writable(&self) -> bool {
        self.doubt.is_none() && self.held.is_none()
    }
}

/// One edit of a stored repair. It omits the surrounding text, which may contain a password.
#[derive(Clone, Debug, Serialize, Deserialize, PartialEq, Eq)]
pub struct StoredEdit {
    pub file: String,
    pub line: usize,
    /// In bytes from the start of the line, not counting its indentation.
    pub column: usize,
    /// A digest of the line's code before the edit, to find it again after it has moved.
    pub anchor: String,
    /// The byte after it, such as a string's closing quote.
    pub next: Option<u8>,
    pub old: String,
    pub new: String,
    /// It rewords a step's title or a spec, and not the locator.
    pub is_prose: bool,
    /// The file had the same code elsewhere, so the edit must not be relocated by searching.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_twin: bool,
}

#[derive(Serialize, Deserialize)]
struct RejectedRepair {
    id: String,
    file: String,
    old: String,
    new: String,
    element: String,
}

pub struct RepairStore {
    root: PathBuf,
}

impl RepairStore {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    fn pending_folder(&self) -> PathBuf {
        self.root.join(".tenure/local/pending")
    }

    pub fn pending(&self) -> Result<Vec<PendingRepair>> {
        let each = |path: &PathBuf| read(path, "Delete the file and run `tenure heal` again.");
        let mut all: Vec<PendingRepair> =
            json_files(&self.pending_folder()).iter().map(each).collect::<Result<_>>()?;
        all.sort_by(|a, b| (&a.file, a.line, &a.id).cmp(&(&b.file, b.line, &b.id)));
        Ok(all)
    }

    pub fn find_pending(&self, id: &str) -> Option<PendingRepair> {
        read(&self.pending_folder().join(file_name(id)), "").ok()
    }

    pub fn save_pending(&self, repair: &PendingRepair) -> Result<()> {
        local_folder(&self.root)?;
        write(&self.pending_folder().join(file_name(&repair.id)), repair)
    }

    pub fn remove_pending(&self, id: &str) -> Result<()> {
        remove(&self.pending_folder().join(file_name(id)))
    }

    /// Removes the matching pending repairs. A damaged file is tested as an empty repair.
    pub fn remove_pending_if(&self, is_released: &dyn Fn(&PendingRepair) -> bool) -> Result<()> {
        let files = json_files(&self.pending_folder());
        files
            .iter()
            .filter(|path| is_released(&read(path, "").unwrap_or_default()))
            .try_for_each(|path| remove(path))
    }

    /// Saves the repair's precedent and removes it from pending. Equal precedents share one file.
    pub fn accept(&self, repair: &PendingRepair) -> Result<()> {
        if let Some(precedent) = repair
            .precedent
            .as_ref()
            .filter(|each| !each.title.is_empty() || !each.identifiers.is_empty())
        {
            let id = files::digest(&serde_json::to_string(precedent).unwrap_or_default());
            write(&self.root.join(".tenure/accepted").join(file_name(&id[..8])), precedent)?;
        }
        self.remove_pending(&repair.id)
    }

    pub fn reject(&self, repair: &PendingRepair) -> Result<()> {
        let PendingRepair { id, file, old, new, element, .. } = repair.clone();
        write(&self.rejection_path(&repair.id), RejectedRepair { id, file, old, new, element })?;
        self.remove_pending(&repair.id)
    }

    /// The file that records a rejection. Deleting it lets the repair be offered again.
    pub fn rejection_path(&self, id: &str) -> PathBuf {
        self.root.join(".tenure/rejected").join(file_name(id))
    }

    pub fn precedents(&self) -> Result<Vec<Precedent>> {
        let each = |path: &PathBuf| {
            read(path, "Restore the file from version control, or delete it to forget that repair.")
        };
        json_files(&self.root.join(".tenure/accepted")).iter().map(each).collect()
    }

    /// The ids of the rejected repairs.
    pub fn rejected_ids(&self) -> Result<Vec<String>> {
        let each = |path: &PathBuf| {
            read(
                path,
                "Restore the file from version control, or delete it to forget the rejection.",
            )
        };
        json_files(&self.root.join(".tenure/rejected"))
            .iter()
            .map(|path| {
                each(path).map(|each: RejectedRepair| each.id.trim_end_matches('x').to_owned())
            })
            .collect()
    }
}

fn file_name(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric(), "_") + ".json"
}
