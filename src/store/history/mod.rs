//! Stores the runs of each flow. `tenure_core::history` decides what they show.
//!
//! Each run is one file, named by its content. So adding a run twice changes nothing, writers need
//! no lock, and two histories merge by copying one over the other.

mod record;
mod redact;
mod stored;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
pub use record::NewRun;
use redact::RunRedactor;
pub use redact::redact_chain;
use stored::{ExcuseFile, RunDetails, RunFile, RunHead, TimingFile};
use tenure_core::flow::{Flow, Step, url};
use tenure_core::history::{RunSummary, SelectedRuns, StabilityRule};
pub use tenure_core::history::{RunVerdict, Stability, VerdictSource};
use tenure_core::oracle::OracleFlags;

use super::file::{self, StoredFile};
use super::{Manifest, file_name};
use crate::formats::recording;
use crate::sys::error::{Error, Result};

const EXCUSES_FOLDER: &str = "excuses";
const TEST_TIMING_FILE: &str = "script.json";

#[derive(Clone, Debug, Default)]
pub struct History {
    pub folder: PathBuf,
    /// The project's root, where graduations are recorded.
    pub root: PathBuf,
    pub rule: StabilityRule,
}

pub struct AddedRun {
    pub flow: String,
    pub run: RunSummary,
    pub is_new: bool,
    pub notes: Vec<String>,
}

/// How long a graduated flow's test took in its proof.
pub struct TestTiming {
    pub seconds: f64,
}

impl History {
    pub fn add(&self, entry: NewRun) -> Result<AddedRun> {
        let (mut file, mut notes) = entry.to_file();
        discount_chain(&mut file.run, file.details.format.as_deref());
        if let Some(other) = self.other_app(&entry.flow, file.details.start_url.as_deref()) {
            notes.push(format!(
                "another run of {} started at {other}; if that is a different app, delete this run and add it with its own --name",
                entry.flow
            ));
        }
        let path = self.run_path(&entry.flow, &file.run);
        let known = RunFile::read_if_exists(&path)?;
        let is_new = known.is_none();
        if let Some(known) = known {
            entry.keep_known(&mut file, known);
        }
        file.write(&path)?;
        Ok(AddedRun { flow: entry.flow, run: file.run, is_new, notes })
    }

    /// The origin at which an earlier run of the flow started, if `start_url` has another.
    pub fn other_app(&self, flow: &str, start_url: Option<&str>) -> Option<String> {
        let own = url::origin(start_url?)?;
        let origin = |path: PathBuf| url::origin(&read_head(&path).ok()?.details.start_url?);
        run_files(&self.folder.join(flow)).find_map(origin).filter(|it| !url::same_app(it, &own))
    }

    /// Whether a run of the flow has most of the steps of `recording`. A failed one may have few.
    pub fn has_similar_run(&self, flow: &str, recording: &Flow) -> Result<bool> {
        let own = NewRun { recording: Some(recording), ..NewRun::default() }.to_file().0.run;
        Ok(self.runs(flow)?.iter().any(|run| own.agreement_with(run) >= self.rule.agreement))
    }

    fn excuse_path(&self, flow: &str, run: &RunSummary) -> PathBuf {
        self.folder.join(flow).join(EXCUSES_FOLDER).join(file_name(&run.id))
    }

    /// `None` takes the excuse back.
    pub fn set_excuse(&self, flow: &str, run: &RunSummary, why: Option<&str>) -> Result<()> {
        let path = self.excuse_path(flow, run);
        match why {
            Some(why) => ExcuseFile { why: RunRedactor::default().redact_text(why) }.write(&path),
            None => ExcuseFile::remove(&path),
        }
    }

    /// The environment variables that a run's steps read.
    pub fn variables(&self, flow: &str, run: &RunSummary) -> Result<Vec<String>> {
        let steps = self.details(flow, run)?.steps;
        let names = recording::placeholders(&Vec::from_iter(steps.iter().map(|it| it.to_step(0))));
        Ok(tenure_core::locator_gen::distinct(names))
    }

    fn run_path(&self, flow: &str, run: &RunSummary) -> PathBuf {
        self.folder.join(flow).join(file_name(&run.id))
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
        let read = |path: PathBuf| {
            let RunHead { mut run, details } = read_head(&path)?;
            discount_chain(&mut run, details.format.as_deref());
            if !run.verdict.passed {
                run.excuse =
                    ExcuseFile::read_if_exists(&self.excuse_path(flow, &run))?.map(|it| it.why);
            }
            Ok(run)
        };
        let mut all: Vec<RunSummary> =
            run_files(&self.folder.join(flow)).map(read).collect::<Result<_>>()?;
        // Of two runs with the same time, the failed one sorts last.
        all.sort_by(|a, b| {
            (a.time, b.verdict.passed, &a.id).cmp(&(b.time, a.verdict.passed, &b.id))
        });
        Ok(all)
    }

    fn details(&self, flow: &str, run: &RunSummary) -> Result<RunDetails> {
        Ok(RunFile::read(&self.run_path(flow, run))?.details)
    }

    pub fn goal(&self, flow: &str, run: &RunSummary) -> Result<Option<String>> {
        Ok(self.details(flow, run)?.goal)
    }

    /// Builds a flow from its runs. Also returns the oracle that those runs were judged by.
    pub fn build_flow(&self, name: &str, allow_unripe: bool) -> Result<(Flow, OracleFlags)> {
        let runs = self.runs(name)?;
        let selected = SelectedRuns::select(&runs, &self.rule, Timestamp::now(), allow_unripe)
            .map_err(Error::Refused)?;
        let details: Vec<RunDetails> =
            selected.runs.iter().map(|run| self.details(name, run)).collect::<Result<_>>()?;
        let steps = |run: &RunDetails| -> Vec<Step> {
            run.steps.iter().zip(1..).map(|(step, call)| step.to_step(call)).collect()
        };
        let mut flow = selected.merge(&Vec::from_iter(details.iter().map(steps)));
        flow.name = Some(name.to_owned());
        flow.placeholders = recording::placeholders(&flow.steps);
        flow.storage_state = details[selected.base].storage_state.clone();
        let oracle = details.into_iter().map(|run| run.oracle).rfind(|oracle| !oracle.is_empty());
        Ok((flow, oracle.unwrap_or_default()))
    }

    pub fn stability(&self, flow: &str, runs: &[RunSummary]) -> Stability {
        Stability::evaluate(runs, &self.rule, Timestamp::now(), Manifest::exists(&self.root, flow))
    }

    pub fn test_timing(&self, flow: &str) -> Result<Option<TestTiming>> {
        let path = self.folder.join(flow).join(TEST_TIMING_FILE);
        Ok(TimingFile::read_if_exists(&path)?.map(|file| TestTiming { seconds: file.seconds }))
    }

    pub fn save_test_timing(&self, flow: &str, timing: TestTiming) -> Result<()> {
        if !self.has_flow(flow) {
            return Ok(());
        }
        TimingFile { seconds: timing.seconds }.write(&self.folder.join(flow).join(TEST_TIMING_FILE))
    }
}

fn read_head(path: &Path) -> Result<RunHead> {
    file::read(path, RunFile::VERSION, RunFile::FIX_HINT)
}

/// A chain's checks are only written down. Unless it was replayed, nothing says that they held.
fn discount_chain(run: &mut RunSummary, format: Option<&str>) {
    if format == Some(recording::CHAIN_FORMAT) && run.verdict.by == VerdictSource::Checks {
        run.verdict.by = VerdictSource::Agent;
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
