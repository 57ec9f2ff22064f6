//! `tenure graduate`: turns a recording into a proven spec and test.
//!
//! The stages are: read, prepare the project, replay, build the oracle, tidy, prove, write. Any
//! stage may refuse the flow, and nothing is written before the last.

mod baseline;
mod flow_name;
mod output;
mod prepare;
mod prove;
mod run_replay;
mod verbatim;
mod verdict;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use flow_name::FlowName;
pub use prepare::{OutputSettings, prepare};
pub use prove::TestDraft;
use tenure_core::flow::{DroppedStep, Flow, Note, Step};
use tenure_core::oracle::OracleFlags;
use tenure_core::page::timeouts;
use tenure_core::refusal::Refusal;
use tenure_core::secrets::Secrets;

use crate::formats::conventions::SeedTest;
use crate::formats::emit::OutputPaths;
use crate::formats::recording;
use crate::runtime::environment::{Environment, EnvironmentOptions, Project, find_upload};
use crate::runtime::playwright::RunnerArguments;
use crate::runtime::replay::ProjectData;
use crate::store::{Baseline, Manifest, RepairStore};
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};
use crate::sys::secrets::read_placeholder;
use crate::sys::ui::Ui;

/// Validated settings for one graduation.
#[derive(Clone, Debug, Default)]
pub struct GraduateOptions {
    /// Where the command was started.
    pub folder: PathBuf,
    pub name: Option<String>,
    /// An http or https URL.
    pub base_url: Option<String>,
    /// The DevTools address of a browser to use.
    pub cdp: Option<String>,
    pub reset: Option<String>,
    pub storage_state: Option<PathBuf>,
    pub templates: Option<PathBuf>,
    pub oracle: OracleFlags,
    pub accept_derived: bool,
    pub force: bool,
    pub timeout: Duration,
    pub runner: RunnerArguments,
    pub anchors: tenure_core::anchors::Anchors,
}

impl GraduateOptions {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), timeout: timeouts::DEFAULT_STEP, ..Self::default() }
    }

    fn environment(&self) -> EnvironmentOptions {
        EnvironmentOptions {
            folder: self.folder.clone(),
            base_url: self.base_url.clone(),
            cdp: self.cdp.clone(),
            reset: self.reset.clone(),
            storage_state: self.storage_state.clone(),
            runner: self.runner.clone(),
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
    /// How long its proof took.
    pub seconds: f64,
}

/// The state for turning one flow into a test. `generate` uses it for each scenario too.
pub struct FlowJob<'a> {
    pub options: &'a GraduateOptions,
    pub ui: &'a dyn Ui,
    pub flow: Flow,
    pub name: FlowName,
    pub env: &'a Environment,
    pub output: &'a OutputSettings,
    /// The output paths, and the seed test that the new test is modeled on.
    pub paths: OutputPaths,
    pub seed: Option<SeedTest>,
    pub project_data: &'a ProjectData,
    pub secrets: &'a RefCell<Secrets>,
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
    let secrets = &RefCell::<Secrets>::default();
    if let Some(ending) = &flow.final_error {
        let reason = format!("the run ends in a failure: call {}, {}", ending.call, ending.text);
        return Err(
            Refusal::new("run-failed", reason, "Graduate a run that reached its goal.").into()
        );
    }
    for key in &flow.placeholders {
        secrets.borrow_mut().add(read_placeholder(key)?);
    }
    let name = flow_name::FlowName::choose(options.name.as_deref(), flow.name.as_deref())?;
    if taken.contains(&name.stem) {
        return Err(Error::Usage(format!(
            "{} would also be named {}; graduate it alone, with --name",
            recording.display(),
            name.stem
        )));
    }
    let project = Project::find(&options.folder, options.runner.config.as_deref())?;
    let mut manifest = Manifest::open(&project.root, &name.stem, options.force)?;
    manifest.check_unedited()?;
    let (env, output) = prepare(&mut flow, &name, options, ui).await?;
    let root = &env.project.root;
    // Load the baseline now, so that a damaged one is reported before the replay.
    let baseline = Baseline::load(root)?;
    let file = files::project_relative(recording, &root.real_path().unwrap_or(root.clone()));
    let mut flow =
        verbatim::heal_verbatim_code(recording, &flow, &env, options, ui).await?.unwrap_or(flow);
    find_uploads(&mut flow, recording, options, root)?;
    let project_data = ProjectData {
        baseline,
        file,
        anchors: options.anchors.clone(),
        precedents: RepairStore::new(root).precedents()?.into(),
        members: output.conventions.page_object_members.clone(),
        model: None,
    };
    let job = FlowJob {
        project_data: &project_data,
        options,
        ui,
        flow,
        name,
        env: &env,
        output: &output,
        paths: output.paths.clone(),
        seed: output.conventions.seed.clone(),
        secrets,
    };
    let replayed = job.replay_and_judge().await?;
    job.prove_and_write(replayed, &mut manifest).await
}

pub fn find_uploads(
    flow: &mut Flow,
    recording: &Path,
    options: &GraduateOptions,
    root: &Path,
) -> Result<()> {
    let mut notes = Vec::new();
    let uploads = flow
        .steps
        .iter_mut()
        .flat_map(|Step { call, op, .. }| op.uploads().iter_mut().map(|path| (*call, path)));
    for (call, path) in uploads {
        *path = find_upload(path, call, recording, &options.folder, root)?;
        if Path::new(path).is_absolute() {
            let text =
                "the file to upload is outside the project, so the test runs only on this machine";
            notes.push(Note { call, text: text.to_owned() });
        }
    }
    flow.notes.extend(notes);
    Ok(())
}
