//! The main job: a recording in, a proven spec and test out.
//!
//! Read, prepare the project, replay, settle the oracle, tidy, prove, write. Every stage may
//! refuse, and nothing is written before the last.

mod baseline;
mod judging;
mod naming;
mod prepare;
mod proving;
mod replaying;
mod verbatim;

pub use naming::Name;
pub use prepare::Venue;
pub use proving::Draft;

mod writing;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tenure_core::flow::{Dropped, Flow, Note, Step};
use tenure_core::oracle::OracleFlags;
use tenure_core::refusal::Refusal;
use tenure_core::secrets::Secrets;

use crate::formats::conventions::Seed;
use crate::formats::emit::Paths;
use crate::formats::recording;
use crate::runtime::project::{Project, RunnerArguments, find_upload};
use crate::runtime::replay::Lore;
use crate::store::{Baseline, Ledger, Repairs};
use crate::sys::env::read_placeholder;
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};
use crate::sys::ui::Audience;
/// Checked settings for one graduation.
#[derive(Clone, Debug, Default)]
pub struct Options {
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

impl Options {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), timeout: Duration::from_secs(10), ..Self::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graduated {
    pub name: String,
    pub spec: PathBuf,
    pub test: PathBuf,
    pub origin: String,
    pub steps: Vec<String>,
    pub success: Vec<String>,
    pub forbidden: Vec<String>,
    pub variables: Vec<String>,
    pub dropped: Vec<Dropped>,
    pub notes: Vec<String>,
    /// Those of the notes that tell of a repair.
    pub healed: Vec<String>,
    pub playwright: String,
    pub proven_projects: Vec<String>,
    pub unproven_projects: Vec<String>,
    /// The files of a project that had to be set up first.
    pub set_up: Vec<&'static str>,
    /// How long its proof took.
    pub seconds: f64,
}

/// One flow on its way to a test. `generate` takes a spec's scenarios through the same stages.
pub struct Job<'a> {
    pub options: &'a Options,
    pub audience: &'a dyn Audience,
    pub flow: Flow,
    pub name: Name,
    pub venue: &'a Venue,
    /// The test to come, and the seed test that it takes after.
    pub paths: Paths,
    pub seed: Option<Seed>,
    pub lore: &'a Lore,
    pub secrets: &'a RefCell<Secrets>,
}

/// `taken` are the names that the same command has already written.
pub async fn graduate(
    recording: &Path,
    options: &Options,
    taken: &[String],
    audience: &dyn Audience,
) -> Result<Graduated> {
    graduate_flow(recording::read(recording)?, recording, options, taken, audience).await
}

/// `recording` is where the flow came from, beside which its uploads may be.
pub async fn graduate_flow(
    flow: Flow,
    recording: &Path,
    options: &Options,
    taken: &[String],
    audience: &dyn Audience,
) -> Result<Graduated> {
    let secrets = RefCell::default();
    let graduated = run(flow, recording, options, taken, audience, &secrets).await;
    graduated.map_err(|error| error.scrubbed(|text| secrets.borrow().scrub(text)))
}

async fn run(
    mut flow: Flow,
    recording: &Path,
    options: &Options,
    taken: &[String],
    audience: &dyn Audience,
    secrets: &RefCell<Secrets>,
) -> Result<Graduated> {
    if let Some(ending) = &flow.failed_ending {
        let reason = format!("the run ends in a failure: call {}, {}", ending.call, ending.text);
        return Err(
            Refusal::new("run-failed", reason, "Graduate a run that reached its goal.").into()
        );
    }
    for key in &flow.placeholders {
        secrets.borrow_mut().add(read_placeholder(key)?);
    }
    let name = naming::Name::choose(options.name.as_deref(), flow.name.as_deref())?;
    if taken.contains(&name.stem) {
        return Err(Error::Usage(format!(
            "{} would also be named {}; graduate it alone, with --name",
            recording.display(),
            name.stem
        )));
    }
    let project = Project::find(&options.folder, options.runner.config.as_deref())?;
    let mut ledger = Ledger::open(&project.root, &name.stem, options.force)?;
    ledger.check_unedited()?;
    let venue = Venue::prepare(&mut flow, &name, options, audience).await?;
    let root = &venue.project.root;
    // A damaged baseline is better heard of before the replay than after it.
    let (baseline, file) =
        (Baseline::load(root)?, files::in_project(recording, &root.real().unwrap_or(root.clone())));
    let mut flow =
        verbatim::improve(recording, &flow, &venue, options, audience).await?.unwrap_or(flow);
    find_uploads(&mut flow, recording, options, root)?;
    let lore = Lore {
        baseline,
        file,
        anchors: options.anchors.clone(),
        precedents: Repairs::of(root).precedents()?.into(),
        members: venue.fit.members.clone(),
        model: None,
    };
    let (paths, seed) = (venue.paths.clone(), venue.fit.seed.clone());
    let job =
        Job { lore: &lore, options, audience, flow, name, venue: &venue, paths, seed, secrets };
    let course = job.replay_and_judge().await?;
    job.prove_and_write(course, &mut ledger).await
}

pub fn find_uploads(
    flow: &mut Flow,
    recording: &Path,
    options: &Options,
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
