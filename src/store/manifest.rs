//! Records digests of generated files, so that a file edited by hand is not overwritten.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenure_core::refusal::Refusal;

use super::file::{self, StoredFile};
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, digest};

/// `.tenure/graduated/NAME.json`
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct ManifestFile {
    /// The SHA-256 of each file's text, with LF line ends, by its path in the project.
    #[serde(default)]
    files: BTreeMap<String, String>,
    /// The spec that the tests were generated from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spec: Option<String>,
    /// For each test, a digest of the spec's meaning when the test was generated.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    meanings: BTreeMap<String, String>,
}

impl StoredFile for ManifestFile {
    const FIX_HINT: &str = "Restore the file from version control, or pass --force to recreate it.";
}

/// Whether a test is in sync with its spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncStatus {
    InSync,
    Missing,
    Unknown,
    TestEdited,
    SpecEdited,
    /// Its spec is gone.
    Orphaned,
}

pub struct Manifest {
    root: PathBuf,
    path: PathBuf,
    record: ManifestFile,
    force: bool,
}

impl Manifest {
    fn path(root: &Path, name: &str) -> PathBuf {
        root.join(".tenure/graduated").join(format!("{name}.json"))
    }

    pub fn exists(root: &Path, name: &str) -> bool {
        Self::path(root, name).exists()
    }

    pub fn open(root: &Path, name: &str, force: bool) -> Result<Self> {
        let path = Self::path(root, name);
        let record = match ManifestFile::read_if_exists(&path) {
            Err(Error::Input { line: Some(_), .. }) if force => ManifestFile::default(),
            read => read?.unwrap_or_default(),
        };
        Ok(Self { root: root.to_owned(), path, record, force })
    }

    /// Refuses if any recorded file has been edited. Called before any replay.
    pub fn check_unedited(&self) -> Result<()> {
        self.record.files.keys().try_for_each(|file| self.check_overwritable(file, None))
    }

    /// Refuses unless `file` is absent, is unchanged since it was generated, or equals `text`.
    pub fn check_overwritable(&self, file: &str, text: Option<&str>) -> Result<()> {
        let path = self.root.join(file);
        if self.force || !path.exists() {
            return Ok(());
        }
        let present = files::read_text(&path).map(|present| digest(&present)).ok();
        let recorded = self.record.files.get(file);
        if present.is_some() && (present.as_ref() == recorded || present == text.map(digest)) {
            return Ok(());
        }
        let how = if recorded.is_some() {
            "was edited after it was generated"
        } else {
            "exists, and tenure has no record of writing it"
        };
        let next = "Pass --force to overwrite it, or --name to write under another name.";
        Err(Refusal::new("edited", format!("{file} {how}"), next).into())
    }

    /// The names of all manifests in the project.
    pub fn names(root: &Path) -> Vec<String> {
        let records =
            std::fs::read_dir(root.join(".tenure/graduated")).into_iter().flatten().flatten();
        let mut names: Vec<String> = records
            .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned()))
            .collect();
        names.sort();
        names
    }

    pub fn spec(&self) -> Option<&str> {
        let markdown = self.record.files.keys().find(|file| file.ends_with(".md"));
        self.record.spec.as_ref().or(markdown).map(String::as_str)
    }

    pub fn tests(&self) -> Vec<String> {
        self.record.files.keys().filter(|file| !file.ends_with(".md")).cloned().collect()
    }

    /// `meaning` is the digest of the spec's current meaning.
    pub fn sync_status(&self, test: &str, meaning: &str) -> SyncStatus {
        let is_as_recorded = |file: &str| {
            let present = files::read_text(&self.root.join(file)).ok().map(|text| digest(&text));
            present.is_some() && present.as_ref() == self.record.files.get(file)
        };
        // An older manifest has only the digest of its spec's text.
        let is_same_spec = match self.record.meanings.get(test) {
            Some(old) => old == meaning,
            None => self.spec().is_some_and(is_as_recorded),
        };
        if !self.root.join(test).exists() {
            SyncStatus::Missing
        } else if !self.record.files.contains_key(test) {
            SyncStatus::Unknown
        } else if !is_as_recorded(test) {
            SyncStatus::TestEdited
        } else if !is_same_spec {
            SyncStatus::SpecEdited
        } else {
            SyncStatus::InSync
        }
    }

    /// Updates a repaired file's digest from `old` to `new`, so that it does not count as edited.
    /// `meaning` digests a spec's text, and is given if a spec and its test were repaired together.
    pub fn record_repair(
        root: &Path,
        file: &str,
        [old, new]: [&str; 2],
        meaning: Option<&dyn Fn(&str) -> String>,
    ) -> Result<()> {
        for name in Self::names(root) {
            let Ok(mut manifest) = Self::open(root, &name, false) else { continue };
            let before = manifest.record.clone();
            if let Some(recorded) = manifest.record.files.get_mut(file)
                && *recorded == digest(old)
            {
                *recorded = digest(new);
            }
            if let Some(meaning) = meaning
                && manifest.spec() == Some(file)
            {
                let old = meaning(old);
                for recorded in manifest.record.meanings.values_mut().filter(|each| **each == old) {
                    *recorded = meaning(new);
                }
            }
            if manifest.record != before {
                manifest.save()?;
            }
        }
        Ok(())
    }

    /// Writes each file atomically, then the manifest. `spec` is what they were generated from.
    pub fn write(&mut self, outputs: &[(&str, &str)], spec: &str, meaning: &str) -> Result<()> {
        outputs.iter().try_for_each(|(file, text)| self.check_overwritable(file, Some(text)))?;
        for (file, text) in outputs {
            files::write(&self.root.join(file), text)?;
            self.record.files.insert((*file).to_owned(), digest(text));
            if *file != spec {
                self.record.meanings.insert((*file).to_owned(), meaning.to_owned());
            }
        }
        self.record.spec = Some(spec.to_owned());
        self.save()
    }

    /// Removes a test from the manifest without deleting its file.
    pub fn forget(&mut self, test: &str) -> Result<()> {
        self.record.files.remove(test);
        self.record.meanings.remove(test);
        self.save()
    }

    /// `open` has read the file, or was told to recreate it.
    fn save(&self) -> Result<()> {
        file::overwrite(&self.path, ManifestFile::VERSION, &self.record, &[])
    }
}
