//! `tenure generate`: turns a Markdown spec into proven tests. It never modifies the spec.
//!
//! Each scenario is replayed as written, and each test file is proven and written separately, so
//! an unclear scenario blocks only its own file.

mod drift;
mod layout;
mod lint;
mod rewordings;
mod scenario;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use drift::{SpecDrift, check_drift};
pub use lint::{LineReading, lint};
use scenario::ReplayedScenario;
use tenure_core::flow::executed::{Expectation, ExpectationSource};
use tenure_core::flow::{Action, Parameter, ParameterSource};
use tenure_core::refusal::Refusal;
use tenure_core::secrets::Secrets;
use tenure_core::text::pattern;

use crate::commands::graduate::{
    FlowName, GraduateOptions, Prepared, TestDraft, untyped_value_error,
};
use crate::formats::emit::TestVariables;
use crate::formats::spec::{NamedWaits, Scenario, Spec, waits};
use crate::runtime::environment::Project;
use crate::runtime::llm::Model;
use crate::store::{Manifest, PendingRepair, SyncStatus};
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
    /// The faults that its tests were seen to fail under, and how many times they passed.
    pub catches: Vec<String>,
    pub passes: usize,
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
        let root = Project::find(
            &options.environment.folder,
            options.environment.runner.config.as_deref(),
        )?
        .root;
        let spec = Spec::parse(path, &files::read_text(path)?)?;
        let file =
            files::project_relative(path, &root.real_path().map_err(Error::file("read", &root))?);
        let within = file.strip_prefix("specs/").or(file.rsplit('/').next()).unwrap_or_default();
        let stem = pattern!(r"(?i)\.(md|markdown)$").replace(within, "").replace('/', "--");
        let name = FlowName::choose(None, Some(&stem))?;
        Ok(Self { path: path.to_owned(), waits: waits::load_near(path)?, root, file, name, spec })
    }

    /// Manifests are keyed by spec name, so this fails if a spec in another folder has that name.
    fn open_manifest(&self, force: bool) -> Result<Manifest> {
        let manifest = Manifest::open(&self.root, &self.name.stem, force)?;
        let real = |spec: &str| self.root.join(spec).real_path().ok();
        let own = self.path.real_path().ok();
        let is_another = |spec: &&str| real(spec).zip(own).is_some_and(|(other, own)| other != own);
        if let Some(other) = manifest.spec().filter(is_another) {
            let problem =
                format!("{other} has the same name, so they would overwrite each other's test");
            return Err(Error::input(&self.path, None, problem, "Rename one of them."));
        }
        Ok(manifest)
    }

    /// Fails unless some scenario types each of the values of `--unique`.
    fn ensure_typed(&self, values: &[String], secrets: &RefCell<Secrets>) -> Result<()> {
        let types = |scenario: &Scenario, value: &String| {
            let steps = self.spec.plan(scenario, &self.waits, &secrets.borrow()).flow.steps;
            steps.iter().any(|step| step.op.action().and_then(Action::typed_text) == Some(value))
        };
        let untyped =
            values.iter().find(|value| !self.spec.scenarios.iter().any(|it| types(it, value)));
        untyped.map_or(Ok(()), |value| Err(untyped_value_error(value)))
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
    let source = SpecSource::read(path, options)?;
    let secrets = &RefCell::default();
    let first = source.spec.scenarios.first().ok_or_else(|| source.no_scenario_error())?;
    let mut manifest = source.open_manifest(options.force)?;
    source.ensure_typed(&options.unique, secrets)?;
    let mut flow = source.plan(first, secrets)?.flow;
    flow.storage_state = flow.storage_state.map(|path| source.root.join(path));
    let file = source.file.clone();
    let mut prepared = Prepared::new(&mut flow, &source.name, file, options, ui).await?;
    prepared.project_data.model = model;
    let env = &prepared.env;
    let files = source.group_by_test_file(&env.selected[0].test_dir, &prepared.paths.test)?;

    let browser = source.job(&prepared, first, "", secrets).launch_browser().await?;
    let mut drafts = Vec::new();
    for (file, mut scenarios) in files {
        let titles = scenarios.iter().map(|scenario| source.titles(scenario)[1].to_owned());
        let mut test = GeneratedTest { scenarios: titles.collect(), file, ..Default::default() };
        if !options.force && manifest.sync_status(&test.file, "") == SyncStatus::TestEdited {
            let reason = format!("{} was edited after it was generated", test.file);
            let next_step = "Put that change in the spec, then pass --force to overwrite the test.";
            test.problems.push(Refusal::new("edited", reason, next_step));
            scenarios.clear();
        }
        let mut replays = Vec::new();
        for scenario in scenarios {
            let job = source.job(&prepared, scenario, &test.file, secrets);
            match source.replay_scenario(job, scenario, &browser).await? {
                Ok(replayed) => replays.push(replayed),
                Err(problems) => test.problems.extend(problems),
            }
        }
        drafts.push((test, replays));
    }
    drop(browser);

    // One set for the whole spec, so that two passwords never share a variable.
    let replays = drafts.iter().flat_map(|(_, replays)| replays);
    let mut parameters: Vec<Parameter> = Vec::new();
    for mut parameter in replays.flat_map(|each| each.job.flow.parameters.clone()) {
        if parameter.source != ParameterSource::Typed {
            parameters.extend((!parameters.contains(&parameter)).then_some(parameter));
        } else if parameters.iter().all(|known| known.value != parameter.value) {
            if parameters.iter().any(|known| known.name == parameter.name) {
                parameter.name += &format!("_{}", parameters.len() + 1);
            }
            parameters.push(parameter);
        }
    }
    let variables = TestVariables::new(&secrets.borrow(), &parameters);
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
    /// Proves and writes one test file. A graduated spec already has the waits and checks that
    /// it needs, so it is first tried without added ones.
    async fn prove_and_write(
        &self,
        test: &mut GeneratedTest,
        replays: &[ReplayedScenario<'_>],
        variables: &TestVariables,
        manifest: &mut Manifest,
    ) -> Result<()> {
        let job = &replays[0].job;
        let whole = job.whole_attempt(replays.iter().map(|each| &each.flow));
        let (mut first, mut fallbacks) = (whole.clone(), Vec::new());
        if self.spec.is_graduated() {
            let is_added = |each: &Expectation| {
                matches!(each.basis, ExpectationSource::Inferred | ExpectationSource::Saved)
            };
            for done in first.tests.iter_mut().flat_map(|test| &mut test.steps) {
                done.expectations.retain(|each| !is_added(each));
            }
            fallbacks
                .push((whole, "The test does not pass; proving it with a wait after each step"));
        }
        let draft = TestDraft {
            scripts: replays.iter().map(ReplayedScenario::script).collect(),
            notes: &|_| Vec::new(),
            sent_writes: replays.iter().any(|each| each.flow.sent_writes),
            failed_when_repeated: replays.iter().any(|each| each.flow.failed_when_repeated),
            first,
            fallbacks,
            variables,
        };
        let proven = job.prove(&draft, manifest).await?.map_err(|failed| failed.refusal)?;
        let catches = proven.attempt.tests.iter().flat_map(|test| test.catches(job.options.faults));
        test.catches = catches.map(|each| variables.to_prose(&each)).collect();
        test.passes = proven.passes;
        test.variables = proven.rendered.variables.iter().map(|each| each.0.clone()).collect();
        test.notes =
            replays.iter().flat_map(|each| each.notes(variables)).chain(proven.notes).collect();
        test.proposals = self.propose_rewordings(replays, variables)?;
        if !test.proposals.is_empty() {
            return Ok(());
        }
        test.is_unchanged = files::read_text(&self.root.join(&test.file))
            .is_ok_and(|old| files::digest(&old) == files::digest(&proven.test));
        let meaning = self.spec.semantic_digest(&self.waits);
        manifest.write(&[(&test.file, &proven.test)], &self.file, &meaning)?;
        replays.iter().try_for_each(|ReplayedScenario { job, titles, flow, .. }| {
            job.env.project.clear_evidence(&job.name.stem);
            job.store_baseline(*titles, &flow.baseline_entries, &proven.rendered.test)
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
        let is_orphan = |old: &String| is_done && tests.iter().all(|test| test.file != *old);
        for orphan in manifest.tests().into_iter().filter(is_orphan) {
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
