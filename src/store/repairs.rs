//! Repairs that wait for a person, in `.tenure/local/pending/`, and those that were decided on, in
//! `.tenure/accepted/` and `.tenure/rejected/`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenure_core::matcher::Precedent;

use super::{json_files, local_folder, read, remove, write};
use crate::sys::error::Result;
use crate::sys::files;

/// A repair, with all that it takes to show it and to make it later.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pending {
    /// The same for the same locator and the same element.
    pub id: String,
    /// Relative to the project, as every path here.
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
    pub edits: Vec<Edit>,
    /// For the baseline: a test, and its locator before and after.
    pub renames: Vec<[String; 3]>,
    #[serde(default)]
    pub is_of_chain: bool,
    #[serde(default)]
    pub precedent: Option<Precedent>,
    /// Why only a person may write it, even though it is proven.
    #[serde(default)]
    pub held: Option<String>,
}

impl Pending {
    /// And not of a chain or a spec.
    pub fn is_of_suite(&self) -> bool {
        !self.is_of_chain && !self.file.ends_with(".md")
    }

    pub fn needs_no_review(&self) -> bool {
        self.doubt.is_none() && self.held.is_none()
    }
}

/// It holds none of the text around it, which may be a password.
#[derive(Clone, Debug, Serialize, Deserialize, PartialEq, Eq)]
pub struct Edit {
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
    /// The file had the same code elsewhere, which it must not be taken for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_twin: bool,
}

#[derive(Serialize, Deserialize)]
struct Rejection {
    id: String,
    file: String,
    old: String,
    new: String,
    element: String,
}

pub struct Repairs {
    root: PathBuf,
}

impl Repairs {
    pub fn of(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    fn pending_folder(&self) -> PathBuf {
        self.root.join(".tenure/local/pending")
    }

    pub fn pending(&self) -> Result<Vec<Pending>> {
        let each = |path: &PathBuf| read(path, "Delete the file and run `tenure heal` again.");
        let mut all: Vec<Pending> =
            json_files(&self.pending_folder()).iter().map(each).collect::<Result<_>>()?;
        all.sort_by(|a, b| (&a.file, a.line, &a.id).cmp(&(&b.file, b.line, &b.id)));
        Ok(all)
    }

    pub fn pending_by(&self, id: &str) -> Option<Pending> {
        read(&self.pending_folder().join(name(id)), "").ok()
    }

    pub fn hold(&self, repair: &Pending) -> Result<()> {
        local_folder(&self.root)?;
        write(&self.pending_folder().join(name(&repair.id)), repair)
    }

    pub fn release(&self, id: &str) -> Result<()> {
        remove(&self.pending_folder().join(name(id)))
    }

    /// A damaged file goes too.
    pub fn release_each(&self, is_released: &dyn Fn(&Pending) -> bool) -> Result<()> {
        let files = json_files(&self.pending_folder());
        files
            .iter()
            .filter(|path| is_released(&read(path, "").unwrap_or_default()))
            .try_for_each(|path| remove(path))
    }

    /// The same rename, wherever it was accepted, is one file.
    pub fn accept(&self, repair: &Pending) -> Result<()> {
        if let Some(precedent) = repair
            .precedent
            .as_ref()
            .filter(|each| !each.title.is_empty() || !each.identifiers.is_empty())
        {
            let id = files::digest(&serde_json::to_string(precedent).unwrap_or_default());
            write(&self.root.join(".tenure/accepted").join(name(&id[..8])), precedent)?;
        }
        self.release(&repair.id)
    }

    pub fn reject(&self, repair: &Pending) -> Result<()> {
        let Pending { id, file, old, new, element, .. } = repair.clone();
        write(&self.rejection(&repair.id), Rejection { id, file, old, new, element })?;
        self.release(&repair.id)
    }

    /// The file that remembers a rejection. Deleting it forgets.
    pub fn rejection(&self, id: &str) -> PathBuf {
        self.root.join(".tenure/rejected").join(name(id))
    }

    pub fn precedents(&self) -> Result<Vec<Precedent>> {
        let each = |path: &PathBuf| {
            read(path, "Restore the file from version control, or delete it to forget that repair.")
        };
        json_files(&self.root.join(".tenure/accepted")).iter().map(each).collect()
    }

    /// The ids of the rejected repairs.
    pub fn rejected(&self) -> Result<Vec<String>> {
        let each = |path: &PathBuf| {
            read(
                path,
                "Restore the file from version control, or delete it to forget the rejection.",
            )
        };
        json_files(&self.root.join(".tenure/rejected"))
            .iter()
            .map(|path| each(path).map(|each: Rejection| each.id.trim_end_matches('x').to_owned()))
            .collect()
    }
}

fn name(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric(), "_") + ".json"
}
