//! Remembers what was generated, so that a file a person has edited since is not overwritten.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Refusal, Result};
use crate::files::{self, digest};

const VERSION: u32 = 1;

/// `.tenure/graduated/NAME.json`
#[derive(Debug, Default, Serialize, Deserialize)]
struct Record {
    version: u32,
    /// The SHA-256 of each file's text, with LF line ends, by its path in the project.
    #[serde(default)]
    files: BTreeMap<String, String>,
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
        let record = match path.exists().then(|| files::read_text(&path)).transpose()? {
            None => Record::default(),
            Some(text) => match serde_json::from_str::<Record>(&text) {
                Ok(record) if record.version > VERSION => {
                    return Err(Error::newer(&path, record.version));
                }
                Ok(record) => record,
                Err(_) if force => Record::default(),
                Err(error) => {
                    let fix =
                        "Restore the file from version control, or pass --force to write it anew.";
                    return Err(Error::input(
                        &path,
                        Some(error.line()),
                        files::json_problem(&error),
                        fix,
                    ));
                }
            },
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

    /// A repair is no edit by hand: a generated file that reads as `old` stays on record as `new`.
    pub fn follow_repair(root: &Path, file: &str, old: &str, new: &str) -> Result<()> {
        let records =
            std::fs::read_dir(root.join(".tenure/graduated")).into_iter().flatten().flatten();
        for name in records.filter_map(|entry| Some(entry.path().file_stem()?.to_str()?.to_owned()))
        {
            let Ok(mut ledger) = Self::open(root, &name, false) else { continue };
            if let Some(recorded) =
                ledger.record.files.get_mut(file).filter(|recorded| **recorded == digest(old))
            {
                *recorded = digest(new);
                files::write(
                    &ledger.path,
                    serde_json::to_string_pretty(&ledger.record).unwrap_or_default() + "\n",
                )?;
            }
        }
        Ok(())
    }

    /// Writes the files, each atomically, and then the record.
    pub fn write(&self, outputs: &[(&str, &str)]) -> Result<()> {
        outputs.iter().try_for_each(|(file, text)| self.check(file, Some(text)))?;
        outputs.iter().try_for_each(|(file, text)| files::write(&self.root.join(file), text))?;
        let files = outputs.iter().map(|(file, text)| ((*file).to_owned(), digest(text))).collect();
        let record =
            serde_json::to_string_pretty(&Record { version: VERSION, files }).unwrap_or_default();
        files::write(&self.path, record + "\n")
    }
}
