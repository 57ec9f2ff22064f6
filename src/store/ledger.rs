//! Remembers what was generated, so that a file a person has edited since is not overwritten.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenure_core::refusal::Refusal;

use crate::store;
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, digest};

/// `.tenure/graduated/NAME.json`
#[derive(Debug, Default, Serialize, Deserialize)]
struct Record {
    /// The SHA-256 of each file's text, with LF line ends, by its path in the project.
    #[serde(default)]
    files: BTreeMap<String, String>,
    /// The spec that the tests among them were made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spec: Option<String>,
    /// By test, a digest of what that spec said when it was made.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    meanings: BTreeMap<String, String>,
}

/// How a test stands to its spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    InStep,
    Missing,
    Unknown,
    TestEdited,
    SpecEdited,
    /// Its spec is gone.
    Orphaned,
}

pub struct Ledger {
    root: PathBuf,
    path: PathBuf,
    record: Record,
    force: bool,
}

impl Ledger {
    fn path(root: &Path, name: &str) -> PathBuf {
        root.join(".tenure/graduated").join(format!("{name}.json"))
    }

    pub fn knows(root: &Path, name: &str) -> bool {
        Self::path(root, name).exists()
    }

    pub fn open(root: &Path, name: &str, force: bool) -> Result<Self> {
        let path = Self::path(root, name);
        let fix = "Restore the file from version control, or pass --force to write it anew.";
        let record = match path.exists().then(|| store::read(&path, fix)) {
            None => Record::default(),
            Some(Err(Error::Input { line: Some(_), .. })) if force => Record::default(),
            Some(read) => read?,
        };
        Ok(Self { root: root.to_owned(), path, record, force })
    }

    /// Before any replay: refuses if a file on record has been edited.
    pub fn check_unedited(&self) -> Result<()> {
        self.record.files.keys().try_for_each(|file| self.check(file, None))
    }

    /// Refuses unless `file` is absent, is as it was generated, or already reads as `text`.
    pub fn check(&self, file: &str, text: Option<&str>) -> Result<()> {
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
            "Pass --force to overwrite it, or --name to write beside it.",
        )
        .into())
    }

    /// The names of all that are on record.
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

    /// `meaning` is that of the spec as it is now.
    pub fn standing(&self, test: &str, meaning: &str) -> Standing {
        let is_as_recorded = |file: &str| {
            let present = files::read_text(&self.root.join(file)).ok().map(|text| digest(&text));
            present.is_some() && present.as_ref() == self.record.files.get(file)
        };
        // An older record knows only the bytes of its spec.
        let is_same_spec = self
            .record
            .meanings
            .get(test)
            .map_or(self.spec().is_some_and(is_as_recorded), |old| old == meaning);
        match () {
            () if !self.root.join(test).exists() => Standing::Missing,
            () if !self.record.files.contains_key(test) => Standing::Unknown,
            () if !is_as_recorded(test) => Standing::TestEdited,
            () if !is_same_spec => Standing::SpecEdited,
            () => Standing::InStep,
        }
    }

    /// A repair is no edit by hand: a generated file that reads as `old` stays on record as `new`.
    /// `meaning` gives that of a spec's text, if the spec and its test were repaired together.
    pub fn follow_repair(
        root: &Path,
        file: &str,
        [old, new]: [&str; 2],
        meaning: Option<&dyn Fn(&str) -> String>,
    ) -> Result<()> {
        for name in Self::names(root) {
            let Ok(mut ledger) = Self::open(root, &name, false) else { continue };
            let meanings = meaning
                .filter(|_| ledger.spec() == Some(file))
                .map(|meaning| [meaning(old), meaning(new)]);
            let Record { files, meanings: recorded, .. } = &mut ledger.record;
            let own = files.get_mut(file).map(|recorded| (recorded, [digest(old), digest(new)]));
            let of_tests =
                recorded.values_mut().filter_map(|recorded| Some((recorded, meanings.clone()?)));
            let changed =
                own.into_iter().chain(of_tests).filter(|(recorded, [old, _])| *recorded == old);
            if changed.map(|(recorded, [_, new])| *recorded = new).count() > 0 {
                ledger.save()?;
            }
        }
        Ok(())
    }

    /// Writes the files, each atomically, and then the record. They were made from `spec`.
    pub fn write(&mut self, outputs: &[(&str, &str)], spec: &str, meaning: &str) -> Result<()> {
        outputs.iter().try_for_each(|(file, text)| self.check(file, Some(text)))?;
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

    /// Takes a test off the record, and leaves its file.
    pub fn forget(&mut self, test: &str) -> Result<()> {
        self.record.files.remove(test);
        self.record.meanings.remove(test);
        self.save()
    }

    fn save(&self) -> Result<()> {
        store::write(&self.path, &self.record)
    }
}
