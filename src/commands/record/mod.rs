//! `tenure record`: stores what each locator of a green test or chain points at.

mod take;
mod trace;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use take::Take;
use tenure_core::matcher::Sighting;
pub use trace::record_traces;

use crate::runtime::chain::{self, Class, Manner, Play, Played, Stage};
use crate::runtime::playwright::{
    Fault, Glimpse, Line, Options, Plan, Resume, Status, Suite, Usage, Witness,
};
use crate::store::{Baseline, Lock, Observation};
use crate::sys::error::{Error, Result};
use crate::sys::ui::Audience;

/// A locator in a loop shows nothing new after this many uses.
const MOST_SIGHTINGS: usize = 4;

#[derive(Debug, Default)]
pub struct Recorded {
    pub passed: usize,
    /// The names of the tests that failed, and of those that a failure kept from running.
    pub failed: Vec<String>,
    pub blocked: Vec<String>,
    /// In the whole baseline.
    pub locators: usize,
    pub changed_files: Vec<PathBuf>,
    /// For `merge`, if this was a shard.
    pub shard_file: Option<PathBuf>,
}

struct Recorder<'a> {
    witness: &'a Witness,
    most_sightings: usize,
    /// By test and locator.
    uses: RefCell<BTreeMap<(String, String), usize>>,
    observations: RefCell<Vec<Observation>>,
}

pub async fn record(options: &Options, audience: &dyn Audience) -> Result<Recorded> {
    let suite = Suite::open(options, audience).await?;
    let witness = Witness::new(suite.root(), &options.environment, &options.anchors);
    run(&suite, &witness).await.map_err(|error| error.scrubbed(|text| witness.scrub(text)))
}

async fn run(suite: &Suite<'_>, witness: &Witness) -> Result<Recorded> {
    // A damaged baseline is better heard of before the run than after it.
    Baseline::load(suite.root())?;
    suite
        .audience
        .announce(&format!("Recording the suite with Playwright {}", suite.installation.version));
    let recorder = Recorder::new(witness, MOST_SIGHTINGS);
    let results =
        suite.observe(&Plan::default(), witness, async |line| recorder.watch(line).await).await?;
    if !results.is_idle_shard(suite.options) {
        results.check_ran()?;
    }
    let observations = recorder.observations.take();
    if observations.is_empty()
        && !recorder.uses.borrow().is_empty()
        && results.count(Status::Failed) == 0
    {
        return Err(Error::Playwright(format!(
            "the pages could not be read under Playwright {}",
            suite.installation.version
        )));
    }

    let take = Take {
        tests: results.tests.iter().map(|test| (witness.scrub(&test.name), test.status)).collect(),
        observations: observations
            .iter()
            .map(|each| each.scrubbed(|text| witness.scrub(text)))
            .collect(),
        // `test.only` makes any run partial.
        is_unfiltered: suite.options.is_unfiltered()
            && results.errors.is_empty()
            && !witness.sources.mention(".only("),
    };
    let shard_file =
        suite.options.shard.map(|shard| shard.keep(suite.root(), "record", &take)).transpose()?;
    let take = Take { is_unfiltered: take.is_unfiltered && shard_file.is_none(), ..take };
    Ok(Recorded { shard_file, ..take.store(suite.root())? })
}

/// Stores the baseline of a chain, if it passes.
pub async fn record_chain(
    path: &Path,
    options: &chain::Options,
    audience: &dyn Audience,
) -> Result<(Recorded, Played)> {
    let stage = Stage::open(path, options, audience).await?;
    let scrub = |text: &str| stage.witness.scrub(text);
    audience.announce(&format!("Recording {} on {}", stage.file, stage.origin()));
    // One step may go through a whole wizard with the same "Next".
    let recorder = Recorder::new(&stage.witness, 10 * MOST_SIGHTINGS);
    let played = stage.play(&recorder).await.map_err(|error| error.scrubbed(scrub))?;
    let _lock = Lock::take(stage.root())?;
    let mut baseline = Baseline::load(stage.root())?;
    let is_green = played.failure.is_none();
    if is_green {
        let fresh = recorder.observations.take().iter().map(|each| each.scrubbed(scrub)).collect();
        baseline.renew(|step| step.starts_with(&format!("{} › ", scrub(&stage.file))), fresh);
    }
    let failed = (!is_green).then(|| stage.file.clone()).into_iter().collect();
    let recorded = Recorded {
        passed: usize::from(is_green),
        failed,
        locators: baseline.locators(),
        changed_files: baseline.save()?,
        ..Recorded::default()
    };
    Ok((recorded, played))
}

impl Manner for Recorder<'_> {
    async fn attend(&self, play: &Play<'_>, line: &mut Line, usage: &Usage) -> bool {
        if usage.locator.0.is_empty() || !play.stage.script.names_element(&usage.made_at) {
            return play.proceed(line, usage, Resume::default()).await;
        }
        let proceed = async |line: &mut Line, resume| match play.avoided(line, usage).await {
            Some(reason) => play.stop(line, &reason, Some(Class::Dom)).await,
            None => play.proceed(line, usage, resume).await,
        };
        let (has_passed, glimpse) = self.glimpse(line, usage, proceed).await;
        self.note(usage, glimpse);
        has_passed
    }

    fn watches_pages(&self) -> bool {
        false
    }
}

impl<'a> Recorder<'a> {
    fn new(witness: &'a Witness, most_sightings: usize) -> Self {
        Self { witness, most_sightings, uses: RefCell::default(), observations: RefCell::default() }
    }

    async fn watch(&self, mut line: Line) {
        let Some(usage) = self.witness.understand(&line) else { return };
        let proceed = async |line: &mut Line, resume| {
            self.witness.guard(line, &usage, &usage.locator).await;
            line.resume(resume).await
        };
        let (_, glimpse) = self.glimpse(&mut line, &usage, proceed).await;
        drop(line);
        self.note(&usage, glimpse);
    }

    /// Whether the use succeeded, and if so the page as it found it.
    async fn glimpse(
        &self,
        line: &mut Line,
        usage: &Usage,
        proceed: impl AsyncFnOnce(&mut Line, Resume) -> bool,
    ) -> (bool, Option<Glimpse>) {
        let key = usage.key(&usage.locator);
        let is_wanted = usage.purpose.is_some() && {
            let mut uses = self.uses.borrow_mut();
            let count = uses.entry((usage.test_name.clone(), key)).or_default();
            *count += 1;
            *count <= self.most_sightings
        };
        // An action may take its element away, and an assertion has the right one only once it holds.
        let started = Instant::now();
        let mut glimpse = None;
        while is_wanted
            && !usage.is_assertion
            && glimpse.is_none()
            && usage.timeout.is_none_or(|limit| started.elapsed() < limit)
        {
            match line.look(&usage.locator).await {
                Ok(Some(seen)) => glimpse = Some(seen),
                Err(Fault::Closed) => return (false, None),
                // A selector engine of the project's own finds what the probe cannot.
                Err(_)
                    if line
                        .count(std::slice::from_ref(&usage.locator))
                        .await
                        .is_ok_and(|counts| counts[0] > 0) =>
                {
                    break;
                }
                Err(_) if started.elapsed() > Duration::from_secs(10) => break,
                _ => {
                    tokio::time::sleep(Duration::from_millis(20).max(started.elapsed() / 10)).await
                }
            }
        }
        let timeout = usage
            .timeout
            .filter(|limit| started.elapsed() >= *limit && glimpse.is_none())
            .map(|_| Duration::ZERO);
        let has_passed = proceed(line, Resume { timeout, ..Resume::default() }).await;
        if is_wanted && usage.is_assertion && has_passed {
            glimpse = line.look(&usage.locator).await.ok().flatten();
        }
        (has_passed, glimpse.filter(|_| has_passed))
    }

    fn note(&self, usage: &Usage, glimpse: Option<Glimpse>) {
        let Some(view) = glimpse.and_then(Glimpse::view) else {
            return;
        };
        let painter = usage.painter(&view.page);
        let Some(sighting) = Sighting::take(&painter, usage.picks(&view.found)) else { return };
        let file = self.witness.relative(&usage.made_at.file);
        self.observations.borrow_mut().push(Observation {
            file,
            locator: usage.key(&usage.locator),
            test: usage.test_name.clone(),
            sighting,
        });
    }
}
