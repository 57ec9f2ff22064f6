//! `tenure graduate`: turns a recording into a proven spec and test.
//!
//! The stages are: read, prepare the project, replay twice, tidy, prove, write. Any stage may
//! refuse the flow, and nothing is written before the last.

mod baseline;
mod draft_spec;
mod evidence;
mod flow_name;
mod output;
mod prepare;
mod proof_runs;
mod prove;
mod remedies;
mod replay_twice;
mod run_replay;
mod share_sign_in;
mod uploads;
mod verbatim;
mod verdict;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use flow_name::FlowName;
pub use prepare::{FlowJob, Prepared};
pub use prove::TestDraft;
pub use replay_twice::untyped_value_error;
pub use run_replay::ReplayedFlow;
use tenure_core::anchors::Anchors;
use tenure_core::flow::{DroppedStep, Flow};
use tenure_core::oracle::OracleFlags;
use tenure_core::oracle::faults::Fault;
use tenure_core::refusal::Refusal;
use tenure_core::secrets::Secrets;
use tenure_core::timeouts;
pub use verdict::SpecChecks;

use crate::formats::recording;
use crate::runtime::environment::EnvironmentOptions;
use crate::runtime::environment::Project;
use crate::runtime::replay::ReplayPlan;
use crate::store::{Manifest, RepairStore};
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};
use crate::sys::secrets::read_placeholder;
use crate::sys::ui::Ui;

const DEFAULT_REPEAT: usize = 3;

/// Validated settings for one graduation.
#[derive(Clone, Debug, Default)]
pub struct GraduateOptions {
    pub environment: EnvironmentOptions,
    pub name: Option<String>,
    pub templates: Option<PathBuf>,
    pub oracle: OracleFlags,
    pub accept_derived: bool,
    /// How many times a test must pass.
    pub repeat: usize,
    /// What a test must fail under.
    pub faults: &'static [Fault],
    /// The typed values to make unique for each run.
    pub unique: Vec<String>,
    pub shares_sign_in: bool,
    pub force: bool,
    pub timeout: Duration,
    pub anchors: Anchors,
}

impl GraduateOptions {
    pub fn new(folder: &Path) -> Self {
        Self {
            environment: EnvironmentOptions { folder: folder.to_owned(), ..Default::default() },
            timeout: timeouts::DEFAULT_STEP,
            repeat: DEFAULT_REPEAT,
            faults: &Fault::ALL,
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct GraduateReport {
    pub name: String,
    pub spec: PathBuf,
    pub test: PathBuf,
    pub origin: String,
    pub steps: Vec<String>,
    pub success: Vec<String>,
    pub forbidden: Vec<String>,
    /// The faults that the test was seen to fail under.
    pub catches: Vec<String>,
    /// How many times it passed.
    pub passes: usize,
    pub variables: Vec<String>,
    pub dropped: Vec<DroppedStep>,
    pub notes: Vec<String>,
    /// The notes that report a repair.
    pub healed: Vec<String>,
    pub playwright_version: String,
    pub proven_projects: Vec<String>,
    pub unproven_projects: Vec<String>,
    /// The files written to set up a new project, if there was none.
    pub setup_files: Vec<&'static str>,
    /// The files written or edited besides the spec and the test.
    pub other_files: Vec<PathBuf>,
    /// How long one run of the test took.
    pub seconds: f64,
}

/// `taken` are the names that the same command has already written.
pub async fn graduate(
    recording: &Path,
    options: &GraduateOptions,
    taken: &[String],
    ui: &dyn Ui,
) -> Result<GraduateReport> {
    graduate_flow(recording::read(recording)?, recording, options, taken, ui).await
}

/// `recording` is the flow's source file. Files to upload are also looked for beside it.
pub async fn graduate_flow(
    mut flow: Flow,
    recording: &Path,
    options: &GraduateOptions,
    taken: &[String],
    ui: &dyn Ui,
) -> Result<GraduateReport> {
    if let Some(ending) = &flow.final_error {
        let reason = format!("the run ends in a failure: call {}, {}", ending.call, ending.text);
        return Err(Refusal::new("run-failed", reason, verdict::RUN_FAILED_ADVICE).into());
    }
    let secrets = &RefCell::<Secrets>::default();
    for key in &flow.placeholders {
        secrets.borrow_mut().add(read_placeholder(key)?);
    }
    let name = FlowName::choose(options.name.as_deref(), flow.name.as_deref())?;
    if taken.contains(&name.stem) {
        let (path, stem) = (recording.display(), name.stem);
        let problem = format!("{path} would also be named {stem}; graduate it alone, with --name");
        return Err(Error::Usage(problem));
    }
    let project =
        Project::find(&options.environment.folder, options.environment.runner.config.as_deref())?;
    let mut manifest = Manifest::open(&project.root, &name.stem, options.force)?;
    manifest.check_unedited()?;
    let root = &project.root;
    let file = files::project_relative(recording, &root.real_path().unwrap_or(root.clone()));
    let mut prepared = Prepared::new(&mut flow, &name, file, options, ui).await?;
    let healed = verbatim::heal_verbatim_code(recording, &flow, &prepared.env, options, ui).await?;
    prepared.project_data.precedents = RepairStore::new(root).precedents()?.into();
    let mut job = prepared.job(name, secrets);
    job.set_flow(healed.unwrap_or(flow), recording)?;
    if let Some(value) = options.unique.iter().find(|value| !job.make_unique_if_typed(value)) {
        return Err(untyped_value_error(value));
    }
    let browser = job.launch_browser().await?;
    let replayed = job.replay_twice(&browser, ReplayPlan::default()).await?;
    drop(browser);
    match replayed.and_then(|replayed| job.confirm_derived_oracle(replayed)) {
        Ok(replayed) => job.prove_and_write(replayed, &mut manifest).await,
        Err(failed) => Err(job.refuse_with_draft(*failed)?.into()),
    }
}
