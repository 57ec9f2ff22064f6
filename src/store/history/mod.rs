//! The runs of each flow, and whether they have earned it a script.
//!
//! Each run is one file, named by its content. So adding a run twice changes nothing, writers need
//! no lock, and two histories merge by copying one over the other.

pub mod align;
mod conceal;
mod record;
mod route;
mod stability;
mod verdict;

use std::path::{Path, PathBuf};

pub use conceal::without_secrets;
use jiff::Timestamp;
use record::Record;
pub use record::{Details, Judge, Run, Verdict};
use serde::{Deserialize, Serialize};
pub use stability::{Rule, Standing, State, day_of};
use tenure_core::flow::Flow;
use tenure_core::oracle::OracleFlags;

use crate::store;
use crate::store::Ledger;
use crate::sys::error::{Error, Result};
use crate::sys::files;

const FIX: &str = "Restore the file, or delete it to forget that run.";
const SCRIPT: &str = "script.json";

#[derive(Clone, Debug, Default)]
pub struct History {
    pub folder: PathBuf,
    /// The project's, where graduations are on record.
    pub root: PathBuf,
    pub rule: Rule,
}

/// A run that is to be added. What is `None` is taken from its recording.
#[derive(Default)]
pub struct Entry<'a> {
    pub flow: String,
    /// The same for the same run.
    pub identity: String,
    pub recording: Option<&'a Flow>,
    pub verdict: Option<Verdict>,
    /// What the last page had to show.
    pub oracle: OracleFlags,
    pub time: Option<Timestamp>,
    /// For a recording that has no time.
    pub fallback_time: Option<Timestamp>,
    pub goal: Option<String>,
    pub model: Option<String>,
    pub start_url: Option<String>,
    pub steps: Option<usize>,
    pub seconds: Option<f64>,
    pub tokens: Option<u64>,
    pub evidence: Vec<String>,
    /// Further values to keep out of the record.
    pub secrets: Vec<String>,
}

pub struct Added {
    pub flow: String,
    pub run: Run,
    pub is_new: bool,
    pub notes: Vec<String>,
}

/// How a graduated flow's test did in its proof.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Script {
    pub seconds: f64,
}

impl History {
    pub fn add(&self, entry: Entry) -> Result<Added> {
        let (mut record, notes) = Record::of(&entry);
        let path = self.file(&entry.flow, &record.run.id);
        let known: Option<Record> = path.exists().then(|| store::read(&path, FIX)).transpose()?;
        let is_new = known.is_none();
        if let Some(known) = known {
            record = record.over(known, entry.time.is_some());
        }
        store::write(&path, &record)?;
        Ok(Added { flow: entry.flow, run: record.run, is_new, notes })
    }

    fn file(&self, flow: &str, id: &str) -> PathBuf {
        self.folder
            .join(flow)
            .join(format!("{}.json", id.replace(|c: char| !c.is_ascii_alphanumeric(), "_")))
    }

    pub fn has(&self, flow: &str) -> bool {
        self.flows().iter().any(|known| known == flow)
    }

    pub fn flows(&self) -> Vec<String> {
        let folders =
            entries(&self.folder).filter(|path| path.is_dir() && run_files(path).next().is_some());
        let mut names: Vec<String> =
            folders.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    /// Oldest first, and without their steps.
    pub fn runs(&self, flow: &str) -> Result<Vec<Run>> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
            run: Run,
        }
        // The second reading is slower, and says what is wrong.
        let read = |path: PathBuf| match std::fs::read(&path)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Head>(&bytes).ok())
        {
            Some(Head { version: store::VERSION, run }) => Ok(run),
            _ => store::read::<Head>(&path, FIX).map(|head| head.run),
        };
        let mut all: Vec<Run> =
            run_files(&self.folder.join(flow)).map(read).collect::<Result<_>>()?;
        // Of two runs at one moment, the failure is taken for the later.
        all.sort_by(|a, b| {
            (a.time, b.verdict.passed, &a.id).cmp(&(b.time, a.verdict.passed, &b.id))
        });
        Ok(all)
    }

    pub fn details(&self, flow: &str, run: &Run) -> Result<Details> {
        store::read::<Record>(&self.file(flow, &run.id), FIX).map(|record| record.details)
    }

    pub fn standing(&self, flow: &str, runs: &[Run]) -> Standing {
        Standing::of(runs, &self.rule, Timestamp::now(), Ledger::knows(&self.root, flow))
    }

    pub fn script(&self, flow: &str) -> Result<Option<Script>> {
        let path = self.folder.join(flow).join(SCRIPT);
        path.exists().then(|| store::read(&path, "Delete the file.")).transpose()
    }

    pub fn note_script(&self, flow: &str, script: Script) -> Result<()> {
        if self.has(flow) {
            store::write(&self.folder.join(flow).join(SCRIPT), script)
        } else {
            Ok(())
        }
    }

    pub fn unknown(&self, flow: &str) -> Error {
        Error::Usage(format!("{} has no runs of a flow {flow}", self.folder.display()))
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn run_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).filter(|path| {
        path.file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|name| name.ends_with(".json") && !name.starts_with('.') && name != SCRIPT)
    })
}

/// The same for a recording however it was saved.
pub fn identity_of(recording: &Path) -> Result<String> {
    let bytes = || std::fs::read(recording).map_err(Error::file("read", recording));
    files::read_text(recording)
        .map(|text| files::digest(text.trim()))
        .or_else(|_| Ok(files::digest(&String::from_utf8_lossy(&bytes()?))))
}
