//! `tenure generate`: a Markdown spec in, proven tests out. The spec itself is never written.
//!
//! Each scenario is replayed as it reads, and each test file is proven and written on its own, so
//! one unclear scenario holds back only the file that it belongs to.

mod drift;
mod layout;
mod proposals;
mod rehearse;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use drift::{Drift, drift};
use rehearse::Rehearsal;
use tenure_core::flow::Flow;
use tenure_core::refusal::Refusal;
use tenure_core::secrets::Secrets;

use crate::commands::graduate::{Draft, Job, Name, Options, Venue};
use crate::formats::conventions::Seed;
use crate::formats::emit::{Paths, Variables};
use crate::formats::spec::{Scenario, Spec, Waits, waits};
use crate::runtime::llm::Model;
use crate::runtime::project::Project;
use crate::runtime::replay::Lore;
use crate::store::{Baseline, Ledger, Pending, Standing};
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};
use crate::sys::ui::Audience;

/// What became of one spec.
#[derive(Debug, Default)]
pub struct Generated {
    pub root: PathBuf,
    pub tests: Vec<Test>,
    /// Tests whose scenarios the spec no longer has.
    pub removed: Vec<String>,
    pub origin: String,
    pub playwright: String,
    pub proven_projects: Vec<String>,
    pub unproven_projects: Vec<String>,
    pub set_up: Vec<&'static str>,
}

#[derive(Debug, Default)]
pub struct Test {
    /// From the project's root.
    pub file: String,
    pub scenarios: Vec<String>,
    /// With any, the file was not written.
    pub problems: Vec<Refusal>,
    /// A model's readings of sentences. With any, the file waits for their review.
    pub proposals: Vec<Pending>,
    pub is_unchanged: bool,
    pub variables: Vec<String>,
    pub notes: Vec<String>,
}

/// A spec, and where it is in its project.
struct Source {
    path: PathBuf,
    root: PathBuf,
    /// From the root.
    file: String,
    name: Name,
    spec: Spec,
    waits: Waits,
}

impl Source {
    fn read(path: &Path, options: &Options) -> Result<Self> {
        let root = Project::find(&options.folder, options.runner.config.as_deref())?.root;
        let spec = Spec::parse(path, &files::read_text(path)?)?;
        let file = files::in_project(path, &root.real().map_err(Error::file("read", &root))?);
        let within = file.strip_prefix("specs/").or(file.rsplit('/').next()).unwrap_or_default();
        let stem = tenure_core::text::pattern!(r"(?i)\.(md|markdown)$")
            .replace(within, "")
            .replace('/', "--");
        let name = Name::choose(None, Some(&stem))?;
        Ok(Self { path: path.to_owned(), waits: waits::load_near(path)?, root, file, name, spec })
    }

    /// A record goes by its spec's name, which a spec in another folder may have too.
    fn ledger(&self, force: bool) -> Result<Ledger> {
        let ledger = Ledger::open(&self.root, &self.name.stem, force)?;
        let is_another = |spec: &&str| {
            self.root
                .join(spec)
                .real()
                .is_ok_and(|other| self.path.real().is_ok_and(|own| own != other))
        };
        if let Some(other) = ledger.spec().filter(is_another) {
            let problem =
                format!("{other} has the same name, so they would overwrite each other's test");
            return Err(Error::input(&self.path, None, problem, "Rename one of them."));
        }
        Ok(ledger)
    }

    fn no_scenario(&self) -> Error {
        let fix =
            "Write the steps as a numbered list under a heading; docs/specs.md has an example.";
        Error::input(&self.path, None, "the spec has no scenario", fix)
    }
}

/// The Markdown files in a folder that have scenarios, or may have.
pub fn specs_in(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let is_spec = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.ends_with(".md") && !name.starts_with("readme.") && may_have_scenarios(path)
    };
    entries.map(walkdir::DirEntry::into_path).filter(is_spec).collect()
}

/// True of one that cannot be read, so that its error is heard.
fn may_have_scenarios(path: &Path) -> bool {
    let spec = files::read_text(path).and_then(|text| Spec::parse(path, &text));
    spec.map_or(true, |spec| !spec.scenarios.is_empty())
}

pub async fn generate(
    path: &Path,
    options: &Options,
    model: Option<Rc<Model>>,
    audience: &dyn Audience,
) -> Result<Generated> {
    let secrets = RefCell::<Secrets>::default();
    let generated = run(&Source::read(path, options)?, options, model, audience, &secrets).await;
    let scrub = |text: &str| secrets.borrow().scrub(text);
    let mut generated = generated.map_err(|error| error.scrubbed(scrub))?;
    generated
        .tests
        .iter_mut()
        .flat_map(|test| &mut test.problems)
        .for_each(|problem| problem.scrub(scrub));
    Ok(generated)
}

async fn run(
    source: &Source,
    options: &Options,
    model: Option<Rc<Model>>,
    audience: &dyn Audience,
    secrets: &RefCell<Secrets>,
) -> Result<Generated> {
    let first = source.spec.scenarios.first().ok_or_else(|| source.no_scenario())?;
    let mut ledger = source.ledger(options.force)?;
    let mut flow: Flow = source.plan(first, secrets)?.flow;
    flow.storage_state = flow.storage_state.map(|path| source.root.join(path));
    let venue = Venue::prepare(&mut flow, &source.name, options, audience).await?;
    let files = source.layout(&venue)?;
    let lore = Lore {
        baseline: Baseline::load(&source.root)?,
        file: source.file.clone(),
        anchors: options.anchors.clone(),
        precedents: Rc::default(),
        members: venue.fit.members.clone(),
        model,
    };
    let job = |file: &str, scenario: &Scenario| {
        let named = scenario.seed.as_ref().map(|seed| source.root.join(&seed.0));
        let seed = named
            .filter(|path| files::is_inside(path, &source.root))
            .and_then(|path| Seed::read(&path))
            .or(venue.fit.seed.clone());
        let seed_path = seed
            .as_ref()
            .map_or(venue.paths.seed.clone(), |seed| files::relative(&seed.path, &source.root));
        let paths = Paths {
            spec: source.file.clone(),
            test: file.to_owned(),
            seed: seed_path,
            has_seed: seed.is_some(),
        };
        Job {
            flow: Flow::default(),
            name: source.name_of(scenario),
            venue: &venue,
            lore: &lore,
            options,
            audience,
            paths,
            seed,
            secrets,
        }
    };

    let (browser, engine) = job("", first).launch().await?;
    let mut drafts = Vec::new();
    for (file, scenarios) in files {
        let titles = scenarios.iter().map(|scenario| source.titles(scenario)[1].to_owned());
        let (mut test, mut rehearsals) =
            (Test { scenarios: titles.collect(), file, ..Test::default() }, Vec::new());
        if !options.force && ledger.standing(&test.file, "") == Standing::TestEdited {
            let next_step = "Put that change in the spec, then pass --force to overwrite the test.";
            test.problems.push(Refusal::new(
                "edited",
                format!("{} was edited after it was generated", test.file),
                next_step,
            ));
        }
        for scenario in scenarios
            .into_iter()
            .filter(|_| ledger.standing(&test.file, "") != Standing::TestEdited || options.force)
        {
            match source.rehearse(job(&test.file, scenario), scenario, &browser, &engine).await? {
                Ok(rehearsal) => rehearsals.push(rehearsal),
                Err(problems) => test.problems.extend(problems),
            }
        }
        drafts.push((test, rehearsals));
    }
    drop(browser);

    // One set for the whole spec, so that two passwords never share a variable.
    let variables = Variables::new(&secrets.borrow(), &flow.parameters);
    let mut tests = Vec::new();
    for (mut test, rehearsals) in drafts {
        if test.problems.is_empty() {
            match source.deliver(&mut test, &rehearsals, &variables, &mut ledger).await {
                Err(Error::Refused(refusal)) => test.problems.push(*refusal),
                other => other?,
            }
        }
        tests.push(test);
    }
    Ok(Generated {
        root: source.root.clone(),
        removed: source.remove_orphans(&tests, &mut ledger)?,
        origin: venue.origin.clone(),
        playwright: venue.runner.installation.version.clone(),
        proven_projects: venue.proven_projects(),
        unproven_projects: venue.config.unproven(&venue.selected),
        set_up: venue.set_up.clone(),
        tests,
    })
}

impl Source {
    /// A graduated spec already has the waits that its test needs, so it is tried without more.
    async fn deliver(
        &self,
        test: &mut Test,
        rehearsals: &[Rehearsal<'_>],
        variables: &Variables,
        ledger: &mut Ledger,
    ) -> Result<()> {
        let with_waits: Vec<_> = rehearsals.iter().map(|each| each.moves.clone()).collect();
        let as_said: Vec<_> = rehearsals.iter().map(Rehearsal::without_added_waits).collect();
        let count = |all: &[Vec<tenure_core::flow::course::Move>]| {
            all.iter().flatten().map(|done| done.expectations.len()).sum::<usize>()
        };
        let is_tried_as_said = self.spec.is_graduated() && count(&as_said) != count(&with_waits);
        let (moves, fallback) = match is_tried_as_said {
            true => (
                as_said,
                Some((
                    with_waits,
                    "The test does not pass; proving it with a wait after each step",
                )),
            ),
            false => (with_waits, None),
        };
        let draft = Draft {
            scripts: rehearsals.iter().map(Rehearsal::script).collect(),
            notes: &|_| Vec::new(),
            wrote: rehearsals.iter().any(|each| each.wrote),
            moves,
            fallback,
            variables,
        };
        let proven = rehearsals[0].job.prove(draft, ledger).await?;
        test.variables = proven.rendered.variables.iter().map(|each| each.0.clone()).collect();
        test.notes =
            rehearsals.iter().flat_map(|each| each.notes(variables)).chain(proven.notes).collect();
        test.proposals = self.propose(rehearsals, variables)?;
        if !test.proposals.is_empty() {
            return Ok(());
        }
        test.is_unchanged = files::read_text(&self.root.join(&test.file))
            .is_ok_and(|old| files::digest(&old) == files::digest(&proven.test));
        ledger.write(&[(&test.file, &proven.test)], &self.file, &self.spec.meaning(&self.waits))?;
        rehearsals.iter().try_for_each(|Rehearsal { job, titles, sightings, .. }| {
            job.venue.project.clear_evidence(&job.name.stem);
            job.store_baseline(*titles, sightings, &proven.rendered.test)
        })
    }

    /// Only once all else is written, since a test may just have moved. An edited one is left to its editor.
    fn remove_orphans(&self, tests: &[Test], ledger: &mut Ledger) -> Result<Vec<String>> {
        let is_done =
            tests.iter().all(|test| test.problems.is_empty() && test.proposals.is_empty());
        let mut removed = Vec::new();
        for orphan in ledger
            .tests()
            .into_iter()
            .filter(|old| is_done && tests.iter().all(|test| test.file != *old))
        {
            let path = self.root.join(&orphan);
            if ledger.standing(&orphan, "") == Standing::SpecEdited
                && files::is_inside(&path, &self.root)
            {
                files::remove(&path)?;
                removed.push(orphan.clone());
            }
            ledger.forget(&orphan)?;
        }
        Ok(removed)
    }
}
