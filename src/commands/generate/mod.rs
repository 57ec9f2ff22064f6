//! `tenure generate`: turns a Markdown spec into proven tests. It never modifies the spec.
//!
//! Each scenario is replayed as written, and each test file is proven and written separately, so
//! an unclear scenario blocks only its own file.

mod drift;
mod layout;
mod rewordings;
mod scenario;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use drift::{SpecDrift, check_drift};
use scenario::ReplayedScenario;
use tenure_core::flow::Flow;
use tenure_core::refusal::Refusal;
use tenure_core::secrets::Secrets;

use crate::commands::graduate::{FlowJob, FlowName, GraduateOptions, TestDraft, prepare};
use crate::formats::conventions::SeedTest;
use crate::formats::emit::{OutputPaths, TestVariables};
use crate::formats::spec::{NamedWaits, Scenario, Spec, waits};
use crate::runtime::environment::Project;
use crate::runtime::llm::Model;
use crate::runtime::replay::ProjectData;
use crate::store::{Baseline, Manifest, PendingRepair, SyncStatus};
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};
use crate::sys::ui::Ui;

/// The result of generating tests from one spec.
#[derive(Debug, Default)]
pub struct GenerateReport {
    pub root: PathBuf,
    pub tests: Vec<GeneratedTest>,
    /// Tests whose scenarios the spec no longer has.
    pub removed: Vec<String>,
    pub origin: String,
    pub playwright_version: String,
    pub proven_projects: Vec<String>,
    pub unproven_projects: Vec<String>,
    pub setup_files: Vec<&'static str>,
}

#[derive(Debug, Default)]
pub struct GeneratedTest {
    /// Relative to the project root.
    pub file: String,
    pub scenarios: Vec<String>,
    /// If there are any, the file was not written.
    pub problems: Vec<Refusal>,
    /// Rewordings proposed by a model. The file is not written until they are reviewed.
    pub proposals: Vec<PendingRepair>,
    pub is_unchanged: bool,
    pub variables: Vec<String>,
    pub notes: Vec<String>,
}

/// A spec, and where it is in its project.
struct SpecSource {
    path: PathBuf,
    root: PathBuf,
    /// Relative to the project root.
    file: String,
    name: FlowName,
    spec: Spec,
    waits: NamedWaits,
}

impl SpecSource {
    fn read(path: &Path, options: &GraduateOptions) -> Result<Self> {
        let root = Project::find(&options.folder, options.runner.config.as_deref())?.root;
        let spec = Spec::parse(path, &files::read_text(path)?)?;
        let file =
            files::project_relative(path, &root.real_path().map_err(Error::file("read", &root))?);
        let within = file.strip_prefix("specs/").or(file.rsplit('/').next()).unwrap_or_default();
        let stem = tenure_core::text::pattern!(r"(?i)\.(md|markdown)$")
            .replace(within, "")
            .replace('/', "--");
        let name = FlowName::choose(None, Some(&stem))?;
        Ok(Self { path: path.to_owned(), waits: waits::load_near(path)?, root, file, name, spec })
    }

    /// Manifests are keyed by spec name, so this fails if a spec in another folder has that name.
    fn open_manifest(&self, force: bool) -> Result<Manifest> {
        let manifest = Manifest::open(&self.root, &self.name.stem, force)?;
        let is_another = |spec: &&str| {
            self.root
                .join(spec)
                .real_path()
                .is_ok_and(|other| self.path.real_path().is_ok_and(|own| own != other))
        };
        if let Some(other) = manifest.spec().filter(is_another) {
            let problem =
                format!("{other} has the same name, so they would overwrite each other's test");
            return Err(Error::input(&self.path, None, problem, "Rename one of them."));
        }
        Ok(manifest)
    }

    fn no_scenario_error(&self) -> Error {
        let fix =
            "Write the steps as a numbered list under a heading; docs/specs.md has an example.";
        Error::input(&self.path, None, "the spec has no scenario", fix)
    }
}

/// The Markdown files in a folder that have scenarios, or may have.
pub fn find_specs(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let is_spec = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.ends_with(".md") && !name.starts_with("readme.") && may_have_scenarios(path)
    };
    entries.map(walkdir::DirEntry::into_path).filter(is_spec).collect()
}

/// True for an unreadable file too, so that its error gets reported.
fn may_have_scenarios(path: &Path) -> bool {
    let spec = files::read_text(path).and_then(|text| Spec::parse(path, &text));
    spec.map_or(true, |spec| !spec.scenarios.is_empty())
}

pub async fn generate(
    path: &Path,
    options: &GraduateOptions,
    model: Option<Rc<Model>>,
    ui: &dyn Ui,
) -> Result<GenerateReport> {
    run(&SpecSource::read(path, options)?, options, model, ui, &RefCell::default()).await
}

async fn run(
    source: &SpecSource,
    options: &GraduateOptions,
    model: Option<Rc<Model>>,
    ui: &dyn Ui,
    secrets: &RefCell<Secrets>,
) -> Result<GenerateReport> {
    let first = source.spec.scenarios.first().ok_or_else(|| source.no_scenario_error())?;
    let mut manifest = source.open_manifest(options.force)?;
    let mut flow: Flow = source.plan(first, secrets)?.flow;
    flow.storage_state = flow.storage_state.map(|path| source.root.join(path));
    let (env, output) = prepare(&mut flow, &source.name, options, ui).await?;
    let files = source.group_by_test_file(&env.selected[0].test_dir, &output.paths.test)?;
    let project_data = ProjectData {
        baseline: Baseline::load(&source.root)?,
        file: source.file.clone(),
        anchors: options.anchors.clone(),
        precedents: Rc::default(),
        members: output.conventions.page_object_members.clone(),
        model,
    };
    let job = |file: &str, scenario: &Scenario| {
        let named = scenario.seed.as_ref().map(|seed| source.root.join(&seed.0));
        let seed = named
            .filter(|path| files::is_inside(path, &source.root))
            .and_then(|path| SeedTest::read(&path))
            .or(output.conventions.seed.clone());
        let seed_path = seed
            .as_ref()
            .map_or(output.paths.seed.clone(), |seed| files::relative(&seed.path, &source.root));
        let paths = OutputPaths {
            spec: source.file.clone(),
            test: file.to_owned(),
            seed: seed_path,
            has_seed: seed.is_some(),
        };
        FlowJob {
            flow: Flow::default(),
            name: source.scenario_name(scenario),
            env: &env,
            output: &output,
            project_data: &project_data,
            options,
            ui,
            paths,
            seed,
            secrets,
        }
    };

    let (browser, engine) = job("", first).launch_browser().await?;
    let mut drafts = Vec::new();
    for (file, scenarios) in files {
        let titles = scenarios.iter().map(|scenario| source.titles(scenario)[1].to_owned());
        let (mut test, mut replays) = (
            GeneratedTest { scenarios: titles.collect(), file, ..GeneratedTest::default() },
            Vec::new(),
        );
        if !options.force && manifest.sync_status(&test.file, "") == SyncStatus::TestEdited {
            let next_step = "Put that change in the spec, then pass --force to overwrite the test.";
            test.problems.push(Refusal::new(
                "edited",
                format!("{} was edited after it was generated", test.file),
                next_step,
            ));
        }
        for scenario in scenarios.into_iter().filter(|_| {
            manifest.sync_status(&test.file, "") != SyncStatus::TestEdited || options.force
        }) {
            match source
                .replay_scenario(job(&test.file, scenario), scenario, &browser, &engine)
                .await?
            {
                Ok(replayed) => replays.push(replayed),
                Err(problems) => test.problems.extend(problems),
            }
        }
        drafts.push((test, replays));
    }
    drop(browser);

    // One set for the whole spec, so that two passwords never share a variable.
    let variables = TestVariables::new(&secrets.borrow(), &flow.parameters);
    let mut tests = Vec::new();
    for (mut test, replays) in drafts {
        if test.problems.is_empty() {
            match source.prove_and_write(&mut test, &replays, &variables, &mut manifest).await {
                Err(Error::Refused(refusal)) => test.problems.push(*refusal),
                other => other?,
            }
        }
        tests.push(test);
    }
    Ok(GenerateReport {
        root: source.root.clone(),
        removed: source.remove_orphans(&tests, &mut manifest)?,
        origin: env.origin.clone(),
        playwright_version: env.runner.installation.version.clone(),
        proven_projects: env.selected_names(),
        unproven_projects: env.config.unproven_projects(&env.selected),
        setup_files: env.setup_files.clone(),
        tests,
    })
}

impl SpecSource {
    /// Proves and writes one test file. A graduated spec already has the waits that it needs, so
    /// it is first tried without inferred ones.
    async fn prove_and_write(
        &self,
        test: &mut GeneratedTest,
        replays: &[ReplayedScenario<'_>],
        variables: &TestVariables,
        manifest: &mut Manifest,
    ) -> Result<()> {
        let with_waits: Vec<_> = replays.iter().map(|each| each.steps.clone()).collect();
        let as_written: Vec<_> =
            replays.iter().map(ReplayedScenario::without_added_waits).collect();
        let count = |all: &[Vec<tenure_core::flow::executed::ExecutedStep>]| {
            all.iter().flatten().map(|done| done.expectations.len()).sum::<usize>()
        };
        let is_tried_as_written =
            self.spec.is_graduated() && count(&as_written) != count(&with_waits);
        let (steps, fallback) = match is_tried_as_written {
            true => (
                as_written,
                Some((
                    with_waits,
                    "The test does not pass; proving it with a wait after each step",
                )),
            ),
            false => (with_waits, None),
        };
        let draft = TestDraft {
            scripts: replays.iter().map(ReplayedScenario::script).collect(),
            notes: &|_| Vec::new(),
            sent_writes: replays.iter().any(|each| each.sent_writes),
            steps,
            fallback,
            variables,
        };
        let proven = replays[0].job.prove(draft, manifest).await?;
        test.variables = proven.rendered.variables.iter().map(|each| each.0.clone()).collect();
        test.notes =
            replays.iter().flat_map(|each| each.notes(variables)).chain(proven.notes).collect();
        test.proposals = self.propose_rewordings(replays, variables)?;
        if !test.proposals.is_empty() {
            return Ok(());
        }
        test.is_unchanged = files::read_text(&self.root.join(&test.file))
            .is_ok_and(|old| files::digest(&old) == files::digest(&proven.test));
        manifest.write(
            &[(&test.file, &proven.test)],
            &self.file,
            &self.spec.semantic_digest(&self.waits),
        )?;
        replays.iter().try_for_each(|ReplayedScenario { job, titles, baseline_entries, .. }| {
            job.env.project.clear_evidence(&job.name.stem);
            job.store_baseline(*titles, baseline_entries, &proven.rendered.test)
        })
    }

    /// Deletes tests that the spec no longer produces, but only once all others are written, since
    /// a test may just have moved. Hand-edited tests are kept.
    fn remove_orphans(
        &self,
        tests: &[GeneratedTest],
        manifest: &mut Manifest,
    ) -> Result<Vec<String>> {
        let is_done =
            tests.iter().all(|test| test.problems.is_empty() && test.proposals.is_empty());
        let mut removed = Vec::new();
        for orphan in manifest
            .tests()
            .into_iter()
            .filter(|old| is_done && tests.iter().all(|test| test.file != *old))
        {
            let path = self.root.join(&orphan);
            if manifest.sync_status(&orphan, "") == SyncStatus::SpecEdited
                && files::is_inside(&path, &self.root)
            {
                files::remove(&path)?;
                removed.push(orphan.clone());
            }
            manifest.forget(&orphan)?;
        }
        Ok(removed)
    }
}
