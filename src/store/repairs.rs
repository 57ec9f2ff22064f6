//! Stores pending repairs in `.tenure/local/pending/`, and decided ones in `.tenure/accepted/` and
//! `.tenure/rejected/`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenure_core::matcher::Precedent;

use super::file::{StoredFile, json_files};
use super::v1::{Stored, V1, stored_as};
use super::{file_name, local_folder};
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// A repair, with everything needed to show it and to apply it later.
#[derive(Clone, Debug, Default)]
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
    pub tests: BTreeSet<String>,
    /// Those of them that did not pass in its proof.
    pub failing_tests: BTreeSet<String>,
    /// Why it is not proven, if it is not.
    pub doubt: Option<String>,
    pub edits: Vec<StoredEdit>,
    /// For the baseline: a test, and its locator before and after.
    pub renames: Vec<[String; 3]>,
    pub is_of_chain: bool,
    pub precedent: Option<Precedent>,
    /// Why a person must decide on it. A repair with such a reason is a suggestion, and any other
    /// is safe.
    pub held: Option<String>,
    /// Its element's wording is not the old one.
    pub is_reworded: bool,
    /// The other plausible elements, best first.
    pub alternatives: Vec<Alternative>,
    /// A JPEG of the page with the element outlined.
    pub picture: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Alternative {
    pub element: String,
    pub locator: String,
    pub score: f64,
    /// These take the place of the repair's own if it is picked. With no edit, it cannot be.
    pub edits: Vec<StoredEdit>,
    pub renames: Vec<[String; 3]>,
    pub precedent: Option<Precedent>,
}

impl PendingRepair {
    /// Whether it edits a suite's code, not a chain or a spec.
    pub fn is_suite_repair(&self) -> bool {
        !self.is_of_chain && !self.file.ends_with(".md")
    }

    /// The repair to the candidate with this number. Its own element is 1, and its alternatives
    /// follow. `None` if there is no such candidate, or no edit for it.
    pub fn with_candidate(&self, number: usize) -> Option<Self> {
        if number == 1 {
            return Some(self.clone());
        }
        let picked =
            self.alternatives.get(number.checked_sub(2)?).filter(|it| !it.edits.is_empty())?;
        let Alternative { element, locator: new, edits, renames, precedent, .. } = picked.clone();
        Some(Self { element, new, edits, renames, precedent, ..self.clone() })
    }

    pub fn count_passing_tests(&self) -> usize {
        self.tests.difference(&self.failing_tests).count()
    }

    pub fn is_auto_writable(&self) -> bool {
        self.doubt.is_none() && self.held.is_none()
    }
}

/// One edit of a stored repair. It omits the surrounding text, which may contain a password.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    pub has_twin: bool,
}

stored_as! {
    PendingRepair => PendingRepairV1,
    StoredEdit => StoredEditV1,
    Alternative => AlternativeV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PendingRepair")]
struct PendingRepairV1 {
    id: String,
    file: String,
    line: usize,
    old: String,
    new: String,
    element: String,
    reason: String,
    confidence: f64,
    runner_up: Option<(String, f64)>,
    tests: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    failing_tests: BTreeSet<String>,
    doubt: Option<String>,
    #[serde(with = "V1")]
    edits: Vec<StoredEdit>,
    renames: Vec<[String; 3]>,
    #[serde(default)]
    is_of_chain: bool,
    #[serde(default)]
    precedent: Option<Precedent>,
    #[serde(default)]
    held: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_reworded: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "V1")]
    alternatives: Vec<Alternative>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    picture: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Alternative")]
struct AlternativeV1 {
    element: String,
    locator: String,
    score: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "V1")]
    edits: Vec<StoredEdit>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    renames: Vec<[String; 3]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    precedent: Option<Precedent>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "StoredEdit")]
struct StoredEditV1 {
    file: String,
    line: usize,
    column: usize,
    anchor: String,
    next: Option<u8>,
    old: String,
    new: String,
    is_prose: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_twin: bool,
}

type PendingFile = Stored<PendingRepair>;

impl StoredFile for PendingFile {
    const FIX_HINT: &str = "Delete the file and run `tenure heal` again.";
}

impl StoredFile for Precedent {
    const FIX_HINT: &str =
        "Restore the file from version control, or delete it to forget that repair.";
}

#[derive(Serialize, Deserialize)]
struct RejectedRepair {
    id: String,
    file: String,
    old: String,
    new: String,
    element: String,
}

impl StoredFile for RejectedRepair {
    const FIX_HINT: &str =
        "Restore the file from version control, or delete it to forget the rejection.";
}

pub struct Rejections(Vec<RejectedRepair>);

impl Rejections {
    pub fn contains(&self, id: &str) -> bool {
        self.0.iter().any(|each| each.id.trim_end_matches('x') == id)
    }

    /// The id under which a repair was rejected. Its own changes with its file's name and quotes.
    pub fn find(&self, id: &str, old: &str, element: &str) -> Option<&str> {
        let is_same = |each: &&RejectedRepair| {
            each.id.trim_end_matches('x') == id || each.old == old && each.element == element
        };
        self.0.iter().find(is_same).map(|each| &*each.id)
    }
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

    fn pending_path(&self, id: &str) -> PathBuf {
        self.pending_folder().join(file_name(id))
    }

    /// Each pending repair, or why its file cannot be read.
    pub(super) fn read_pending(&self) -> impl Iterator<Item = Result<PendingRepair>> {
        json_files(&self.pending_folder()).into_iter().map(|path| Ok(PendingFile::read(&path)?.0))
    }

    pub fn pending(&self) -> Result<Vec<PendingRepair>> {
        let mut all: Vec<PendingRepair> = self.read_pending().collect::<Result<_>>()?;
        all.sort_by(|a, b| (&a.file, a.line, &a.id).cmp(&(&b.file, b.line, &b.id)));
        Ok(all)
    }

    pub fn find_pending(&self, id: &str) -> Result<Option<PendingRepair>> {
        Ok(PendingFile::read_if_exists(&self.pending_path(id))?.map(|file| file.0))
    }

    pub fn save_pending(&self, repair: &PendingRepair) -> Result<()> {
        local_folder(&self.root)?;
        Stored(repair.clone()).write(&self.pending_path(&repair.id))
    }

    /// Saves a pending repair's picture, and returns its path in the project.
    pub fn save_picture(&self, id: &str, jpeg: Vec<u8>) -> Result<String> {
        local_folder(&self.root)?;
        let path = self.pending_path(id).with_extension("jpg");
        files::write(&path, jpeg).map(|()| files::project_relative(&path, &self.root))
    }

    pub fn remove_pending(&self, id: &str) -> Result<()> {
        PendingFile::remove(&self.pending_path(id))?;
        files::remove(&self.pending_path(id).with_extension("jpg"))
    }

    /// Removes the matching pending repairs. Returns an error for each file that it could not read.
    pub fn remove_pending_if(
        &self,
        matches: &dyn Fn(&PendingRepair) -> bool,
    ) -> Result<Vec<Error>> {
        let mut unreadable = Vec::new();
        for path in json_files(&self.pending_folder()) {
            match PendingFile::read(&path) {
                Ok(Stored(repair)) if matches(&repair) => {
                    files::remove(&path)?;
                    files::remove(&path.with_extension("jpg"))?;
                }
                other => unreadable.extend(other.err()),
            }
        }
        Ok(unreadable)
    }

    /// Saves the repair's precedent and removes it from pending. Equal precedents share one file.
    pub fn accept(&self, repair: &PendingRepair) -> Result<()> {
        if let Some(precedent) = &repair.precedent
            && (!precedent.title.is_empty() || !precedent.identifiers.is_empty())
        {
            let id = files::digest(&serde_json::to_string(precedent).unwrap_or_default());
            let path = self.root.join(".tenure/accepted").join(file_name(&id[..8]));
            if !path.exists() {
                precedent.write(&path)?;
            }
        }
        self.remove_pending(&repair.id)
    }

    pub fn reject(&self, repair: &PendingRepair) -> Result<()> {
        let PendingRepair { id, file, old, new, element, .. } = repair.clone();
        RejectedRepair { id, file, old, new, element }.write(&self.rejection_path(&repair.id))?;
        self.remove_pending(&repair.id)
    }

    /// The file that records a rejection. Deleting it lets the repair be offered again.
    pub fn rejection_path(&self, id: &str) -> PathBuf {
        self.root.join(".tenure/rejected").join(file_name(id))
    }

    pub fn precedents(&self) -> Result<Vec<Precedent>> {
        Precedent::read_all(&self.root.join(".tenure/accepted"))
    }

    pub fn rejections(&self) -> Result<Rejections> {
        RejectedRepair::read_all(&self.root.join(".tenure/rejected")).map(Rejections)
    }
}
