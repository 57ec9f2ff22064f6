//! Records digests of generated files, so that a file edited by hand is not overwritten.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenure_core::refusal::Refusal;

use crate::store;
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, digest};

/// `.tenure/graduated/NAME.json`
#[derive(Debug, Default, Serialize, Deserialize)]
struct ManifestData {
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
    record: ManifestData,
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
        let fix = "Restore the file from version control, or pass --force to recreate it.";
        let record = match path.exists().then(|| store::read(&path, fix)) {
            None => ManifestData::default(),
            Some(Err(Error::Input { line: Some(_), .. })) if force => ManifestData::default(),
            Some(read) => read?,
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
        Err(Refusal::new(
            "edited",
            format!("{file} {how}"),
            "Pass --force to overwrite it, or --name to write under another name.",
        )
        .into())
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
        self.record
            .spec
            .as_ref()
            .or(self.record.files.keys().find(|file| file.ends_with(".md")))
            .map(String::as_str)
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
        let is_same_spec = self
            .record
            .meanings
            .get(test)
            .map_or(self.spec().is_some_and(is_as_recorded), |old| old == meaning);
        match () {
            () if !self.root.join(test).exists() => SyncStatus::Missing,
            () if !self.record.files.contains_key(test) => SyncStatus::Unknown,
            () if !is_as_recorded(test) => SyncStatus::TestEdited,
            () if !is_same_spec => SyncStatus::SpecEdited,
            () => SyncStatus::InSync,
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
            let meanings = meaning
                .filter(|_| manifest.spec() == Some(file))
                .map(|meaning| [meaning(old), meaning(new)]);
            let ManifestData { files, meanings: recorded, .. } = &mut manifest.record;
            let own = files.get_mut(file).map(|recorded| (recorded, [digest(old), digest(new)]));
            let of_tests =
                recorded.values_mut().filter_map(|recorded| Some((recorded, meanings.clone()?)));
            let changed =
                own.into_iter().chain(of_tests).filter(|(recorded, [old, _])| *recorded == old);
            if changed.map(|(recorded, [_, new])| *recorded = new).count() > 0 {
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
            self.record
                .meanings
                .extend((*file != spec).then(|| ((*file).to_owned(), meaning.to_owned())));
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

    fn save(&self) -> Result<()> {
        store::write(&self.path, &self.record)
    }
}
