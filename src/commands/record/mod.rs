//! `tenure record`: stores which element each locator of a passing test or chain matches.

mod recorded_run;
mod trace;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use recorded_run::RecordedRun;
use tenure_core::matcher::BaselineEntry;
use tenure_core::page::failure::FailureClass;
use tenure_core::page::timeouts;
pub use trace::record_traces;

use crate::runtime::chain::{self, ChainRun, ChainRunResult, Interceptor, LoadedChain};
use crate::runtime::playwright::{
    LocatorCall, PageError, RawSnapshot, ResumeOptions, RunContext, RunPlan, SuiteOptions,
    TestStatus, WorkerConnection,
};
use crate::runtime::suite::Suite;
use crate::store::{Baseline, LocatorObservation, StoreLock};
use crate::sys::error::{Error, Result};
use crate::sys::secrets;
use crate::sys::ui::Ui;

/// Limits how often a locator in a loop is recorded, since later calls add nothing new.
const MAX_ENTRIES_PER_LOCATOR: usize = 4;

#[derive(Debug, Default)]
pub struct RecordReport {
    pub passed: usize,
    /// The names of the tests that failed, and of those that a failure kept from running.
    pub failed: Vec<String>,
    pub blocked: Vec<String>,
    /// The number of locators in the whole baseline.
    pub locators: usize,
    pub changed_files: Vec<PathBuf>,
    /// For `merge`, if this was a shard.
    pub shard_file: Option<PathBuf>,
}

struct BaselineRecorder<'a> {
    context: &'a RunContext,
    max_entries: usize,
    /// The number of calls, by test and locator.
    call_counts: RefCell<BTreeMap<(String, String), usize>>,
    observations: RefCell<Vec<LocatorObservation>>,
}

pub async fn record(options: &SuiteOptions, ui: &dyn Ui) -> Result<RecordReport> {
    let suite = &Suite::open(options, ui).await?;
    let context = &RunContext::new(suite.root(), &options.environment, &options.anchors);
    // Report a damaged baseline before the run, not after it.
    Baseline::load(suite.root())?;
    suite
        .ui
        .announce(&format!("Recording the suite with Playwright {}", suite.installation.version));
    let recorder = BaselineRecorder::new(context, MAX_ENTRIES_PER_LOCATOR);
    let results = suite
        .run_observed(&RunPlan::default(), context, async |worker| {
            recorder.handle_call(worker).await
        })
        .await?;
    if !results.is_empty_shard(suite.options) {
        results.ensure_tests_ran()?;
    }
    let observations = recorder.observations.take();
    if observations.is_empty()
        && !recorder.call_counts.borrow().is_empty()
        && results.count(TestStatus::Failed) == 0
    {
        return Err(Error::Playwright(format!(
            "the pages could not be read under Playwright {}",
            suite.installation.version
        )));
    }

    let take = RecordedRun {
        tests: results
            .tests
            .iter()
            .map(|test| (secrets::redact(&test.name), test.status))
            .collect(),
        observations,
        // `test.only` makes any run partial.
        is_unfiltered: suite.options.is_unfiltered()
            && results.errors.is_empty()
            && !context.sources.contains_text(".only("),
    };
    let shard_file = suite
        .options
        .shard
        .map(|shard| shard.save_result(suite.root(), "record", &take))
        .transpose()?;
    let take = RecordedRun { is_unfiltered: take.is_unfiltered && shard_file.is_none(), ..take };
    Ok(RecordReport { shard_file, ..take.save_to_baseline(suite.root())? })
}

/// Stores the baseline of a chain, if it passes.
pub async fn record_chain(
    path: &Path,
    options: &chain::ChainOptions,
    ui: &dyn Ui,
) -> Result<(RecordReport, ChainRunResult)> {
    let loaded = LoadedChain::open(path, options, ui).await?;
    ui.announce(&format!("Recording {} on {}", loaded.file, loaded.origin()));
    // One step may go through a whole wizard with the same "Next".
    let recorder = BaselineRecorder::new(&loaded.context, 10 * MAX_ENTRIES_PER_LOCATOR);
    let run_result = loaded.run(&recorder).await?;
    let _lock = StoreLock::acquire(loaded.root())?;
    let mut baseline = Baseline::load(loaded.root())?;
    let is_green = run_result.failure.is_none();
    if is_green {
        let fresh = recorder.observations.take();
        baseline.replace_tests(
            |step| step.starts_with(&format!("{} › ", secrets::redact(&loaded.file))),
            fresh,
        );
    }
    let failed = (!is_green).then(|| loaded.file.clone()).into_iter().collect();
    let recorded = RecordReport {
        passed: usize::from(is_green),
        failed,
        locators: baseline.locator_count(),
        changed_files: baseline.save()?,
        ..RecordReport::default()
    };
    Ok((recorded, run_result))
}

impl Interceptor for BaselineRecorder<'_> {
    async fn intercept(
        &self,
        chain_run: &ChainRun<'_>,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> bool {
        if call.locator.0.is_empty() || !chain_run.loaded.script.names_element(&call.created_at) {
            return chain_run.proceed(worker, call, ResumeOptions::default()).await;
        }
        let proceed = async |worker: &mut WorkerConnection, resume| match chain_run
            .check_avoid_anchors(worker, call)
            .await
        {
            Some(reason) => chain_run.stop(worker, &reason, Some(FailureClass::Dom)).await,
            None => chain_run.proceed(worker, call, resume).await,
        };
        let (has_passed, raw_snapshot) = self.run_and_snapshot(worker, call, proceed).await;
        self.add_observation(call, raw_snapshot);
        has_passed
    }

    fn tracks_timers(&self) -> bool {
        false
    }
}

impl<'a> BaselineRecorder<'a> {
    fn new(context: &'a RunContext, max_entries: usize) -> Self {
        Self {
            context,
            max_entries,
            call_counts: RefCell::default(),
            observations: RefCell::default(),
        }
    }

    async fn handle_call(&self, mut worker: WorkerConnection) {
        let Some(call) = self.context.parse_call(&worker) else { return };
        let proceed = async |worker: &mut WorkerConnection, resume| {
            self.context.protect_password(worker, &call, &call.locator).await;
            worker.resume(resume).await
        };
        let (_, raw_snapshot) = self.run_and_snapshot(&mut worker, &call, proceed).await;
        drop(worker);
        self.add_observation(&call, raw_snapshot);
    }

    /// Runs the call. Returns whether it passed, and if so a snapshot of its page.
    async fn run_and_snapshot(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        proceed: impl AsyncFnOnce(&mut WorkerConnection, ResumeOptions) -> bool,
    ) -> (bool, Option<RawSnapshot>) {
        let key = call.baseline_key(&call.locator);
        let is_wanted = call.action_kind.is_some() && {
            let mut uses = self.call_counts.borrow_mut();
            let count = uses.entry((call.test_name.clone(), key)).or_default();
            *count += 1;
            *count <= self.max_entries
        };
        // Snapshot before an action, which may remove its element, but after an assertion, whose
        // element is right only once it passes.
        let started = Instant::now();
        let mut raw_snapshot = None;
        while is_wanted
            && !call.is_assertion
            && raw_snapshot.is_none()
            && call.timeout.is_none_or(|limit| started.elapsed() < limit)
        {
            match worker.raw_snapshot(&call.locator).await {
                Ok(Some(seen)) => raw_snapshot = Some(seen),
                Err(PageError::Closed) => return (false, None),
                // The project's custom selector engine can match elements that the probe cannot.
                Err(_)
                    if worker
                        .count(std::slice::from_ref(&call.locator))
                        .await
                        .is_ok_and(|counts| counts[0] > 0) =>
                {
                    break;
                }
                Err(_) if started.elapsed() > timeouts::RECORDED_ELEMENT => break,
                _ => tokio::time::sleep(timeouts::poll_interval(started.elapsed())).await,
            }
        }
        let timeout = call
            .timeout
            .filter(|limit| started.elapsed() >= *limit && raw_snapshot.is_none())
            .map(|_| Duration::ZERO);
        let has_passed =
            proceed(worker, ResumeOptions { timeout, ..ResumeOptions::default() }).await;
        if is_wanted && call.is_assertion && has_passed {
            raw_snapshot = worker.raw_snapshot(&call.locator).await.ok().flatten();
        }
        (has_passed, raw_snapshot.filter(|_| has_passed))
    }

    fn add_observation(&self, call: &LocatorCall, raw_snapshot: Option<RawSnapshot>) {
        let Some(snapshot) = raw_snapshot.and_then(RawSnapshot::parse) else {
            return;
        };
        let fingerprinter = call.fingerprinter(&snapshot.page);
        let Some(baseline_entry) =
            BaselineEntry::capture(&fingerprinter, call.used_elements(&snapshot.found))
        else {
            return;
        };
        let file = self.context.relative(&call.created_at.file);
        self.observations.borrow_mut().push(LocatorObservation {
            file,
            locator: call.baseline_key(&call.locator),
            test: call.test_name.clone(),
            baseline_entry,
        });
    }
}
