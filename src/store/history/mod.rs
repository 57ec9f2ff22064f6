//! Stores the runs of each flow, and decides whether a flow is stable enough to graduate.
//!
//! Each run is one file, named by its content. So adding a run twice changes nothing, writers need
//! no lock, and two histories merge by copying one over the other.

pub mod align;
mod record;
mod redact;
mod route;
mod stability;
mod verdict;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use record::RunRecord;
pub use record::{RunDetails, RunSummary, RunVerdict, VerdictSource};
pub use redact::redact_chain;
use serde::{Deserialize, Serialize};
pub use stability::{Stability, StabilityRule, StabilityState, utc_day};
use tenure_core::flow::Flow;
use tenure_core::oracle::OracleFlags;

use crate::store;
use crate::store::Manifest;
use crate::sys::error::{Error, Result};
use crate::sys::files;

const FIX_HINT: &str = "Restore the file, or delete it to forget that run.";
const TEST_TIMING_FILE: &str = "script.json";

#[derive(Clone, Debug, Default)]
pub struct History {
    pub folder: PathBuf,
    /// The project's root, where graduations are recorded.
    pub root: PathBuf,
    pub rule: StabilityRule,
}

/// A run to add. Fields that are `None` are taken from its recording.
#[derive(Default)]
pub struct NewRun<'a> {
    pub flow: String,
    /// Identifies the run, so that adding it twice stores it once.
    pub identity: String,
    pub recording: Option<&'a Flow>,
    pub verdict: Option<RunVerdict>,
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
    /// Extra values to redact.
    pub secrets: Vec<String>,
}

pub struct AddedRun {
    pub flow: String,
    pub run: RunSummary,
    pub is_new: bool,
    pub notes: Vec<String>,
}

/// How long a graduated flow's test took in its proof.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TestTiming {
    pub seconds: f64,
}

impl History {
    pub fn add(&self, entry: NewRun) -> Result<AddedRun> {
        let (mut record, notes) = RunRecord::from_new_run(&entry);
        let path = self.run_path(&entry.flow, &record.run.id);
        let known: Option<RunRecord> =
            path.exists().then(|| store::read(&path, FIX_HINT)).transpose()?;
        let is_new = known.is_none();
        if let Some(known) = known {
            record = record.merge_with_stored(known, entry.time.is_some());
        }
        store::write(&path, &record)?;
        Ok(AddedRun { flow: entry.flow, run: record.run, is_new, notes })
    }

    fn run_path(&self, flow: &str, id: &str) -> PathBuf {
        self.folder
            .join(flow)
            .join(format!("{}.json", id.replace(|c: char| !c.is_ascii_alphanumeric(), "_")))
    }

    pub fn has_flow(&self, flow: &str) -> bool {
        self.flows().iter().any(|known| known == flow)
    }

    pub fn flows(&self) -> Vec<String> {
        let folders = list_folder(&self.folder)
            .filter(|path| path.is_dir() && run_files(path).next().is_some());
        let mut names: Vec<String> =
            folders.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    /// Oldest first, and without their steps.
    pub fn runs(&self, flow: &str) -> Result<Vec<RunSummary>> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
            run: RunSummary,
        }
        // If the fast read fails, `store::read` is slower but says what is wrong.
        let read = |path: PathBuf| match std::fs::read(&path)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Head>(&bytes).ok())
        {
            Some(Head { version: store::VERSION, run }) => Ok(run),
            _ => store::read::<Head>(&path, FIX_HINT).map(|head| head.run),
        };
        let mut all: Vec<RunSummary> =
            run_files(&self.folder.join(flow)).map(read).collect::<Result<_>>()?;
        // Of two runs with the same time, the failed one sorts last.
        all.sort_by(|a, b| {
            (a.time, b.verdict.passed, &a.id).cmp(&(b.time, a.verdict.passed, &b.id))
        });
        Ok(all)
    }

    pub fn details(&self, flow: &str, run: &RunSummary) -> Result<RunDetails> {
        store::read::<RunRecord>(&self.run_path(flow, &run.id), FIX_HINT)
            .map(|record| record.details)
    }

    pub fn stability(&self, flow: &str, runs: &[RunSummary]) -> Stability {
        Stability::evaluate(runs, &self.rule, Timestamp::now(), Manifest::exists(&self.root, flow))
    }

    pub fn test_timing(&self, flow: &str) -> Result<Option<TestTiming>> {
        let path = self.folder.join(flow).join(TEST_TIMING_FILE);
        path.exists().then(|| store::read(&path, "Delete the file.")).transpose()
    }

    pub fn save_test_timing(&self, flow: &str, script: TestTiming) -> Result<()> {
        if self.has_flow(flow) {
            store::write(&self.folder.join(flow).join(TEST_TIMING_FILE), script)
        } else {
            Ok(())
        }
    }

    pub fn unknown_flow_error(&self, flow: &str) -> Error {
        Error::Usage(format!("{} has no runs of the flow {flow}", self.folder.display()))
    }
}

fn list_folder(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn run_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    list_folder(folder).filter(|path| {
        path.file_name().and_then(|name| name.to_str()).is_some_and(|name| {
            name.ends_with(".json") && !name.starts_with('.') && name != TEST_TIMING_FILE
        })
    })
}

/// A digest of a recording's content that does not depend on how the file was saved.
pub fn recording_digest(recording: &Path) -> Result<String> {
    let bytes = || std::fs::read(recording).map_err(Error::file("read", recording));
    files::read_text(recording)
        .map(|text| files::digest(text.trim()))
        .or_else(|_| Ok(files::digest(&String::from_utf8_lossy(&bytes()?))))
}
