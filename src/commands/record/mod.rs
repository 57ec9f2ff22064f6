//! `tenure record`: stores which element each locator of a passing test or chain matches.

mod effects;
mod recorded_run;
mod trace;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use effects::StepLog;
pub use recorded_run::RecordedRun;
use tenure_core::matcher::BaselineEntry;
use tenure_core::page::failure::FailureClass;
use tenure_core::timeouts;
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
    steps: RefCell<StepLog>,
}

pub async fn record(options: &SuiteOptions, ui: &dyn Ui) -> Result<RecordReport> {
    let suite = &Suite::open(options, ui).await?;
    let context = &RunContext::new(suite.root(), &options.environment, &options.anchors);
    // Report a damaged baseline before the run, not after it.
    Baseline::load(suite.root())?;
    let version = &suite.installation.version;
    ui.announce(&format!("Recording the suite with Playwright {version}"));
    let recorder = BaselineRecorder::new(context, MAX_ENTRIES_PER_LOCATOR);
    let observe = async |worker| recorder.handle_call(worker).await;
    let results = suite.run_observed(&RunPlan::default(), context, observe).await?;
    if !results.is_empty_shard(suite.options) {
        results.ensure_tests_ran()?;
    }
    let observations = recorder.finish();
    let has_calls = !recorder.call_counts.borrow().is_empty();
    if observations.is_empty() && has_calls && results.count(TestStatus::Failed) == 0 {
        let problem = format!("the pages could not be read under Playwright {version}");
        return Err(Error::Playwright(problem));
    }

    let mut run = RecordedRun {
        tests: results.tests.iter().map(|it| (secrets::redact(&it.name), it.status)).collect(),
        observations,
        // `test.only` makes any run partial.
        is_unfiltered: options.is_unfiltered()
            && results.errors.is_empty()
            && !context.sources.contains_text(".only("),
    };
    let saved = options.shard.map(|shard| shard.save_result(suite.root(), "record", &run));
    let shard_file = saved.transpose()?;
    run.is_unfiltered &= shard_file.is_none();
    Ok(RecordReport { shard_file, ..run.save_to_baseline(suite.root())? })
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
    let result = loaded.run(&recorder).await?;
    let has_passed = result.failure.is_none();
    let fresh = if has_passed { recorder.finish() } else { Vec::new() };
    let prefix = format!("{} › ", secrets::redact(&loaded.file));
    let report = RecordReport {
        passed: usize::from(has_passed),
        failed: Vec::from_iter((!has_passed).then(|| loaded.file.clone())),
        ..update_baseline(loaded.root(), |step| has_passed && step.starts_with(&prefix), fresh)?
    };
    Ok((report, result))
}

/// Stores `fresh` in place of the entries of the tests that are `replaced`.
fn update_baseline(
    root: &Path,
    replaced: impl Fn(&str) -> bool,
    fresh: Vec<LocatorObservation>,
) -> Result<RecordReport> {
    let _lock = StoreLock::acquire(root)?;
    let mut baseline = Baseline::load(root)?;
    baseline.replace_tests(replaced, fresh);
    let locators = baseline.locator_count();
    Ok(RecordReport { locators, changed_files: baseline.save()?, ..RecordReport::default() })
}

impl Interceptor for BaselineRecorder<'_> {
    async fn intercept(
        &self,
        run: &ChainRun<'_>,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> bool {
        if call.locator.0.is_empty() || !run.loaded.script.names_element(&call.created_at) {
            return run.proceed(worker, call, ResumeOptions::default()).await;
        }
        let proceed = async |worker: &mut WorkerConnection, resume| match run
            .check_avoid_anchors(worker, call)
            .await
        {
            Some(reason) => run.stop(worker, &reason, Some(FailureClass::Dom)).await,
            None => run.proceed(worker, call, resume).await,
        };
        let (has_passed, raw) = self.run_and_snapshot(worker, call, proceed).await;
        self.add_observation(call, raw);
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
            steps: RefCell::default(),
        }
    }

    /// The observations, each with its step's effect.
    fn finish(&self) -> Vec<LocatorObservation> {
        let mut all = self.observations.take();
        for (index, effect) in self.steps.take().effects(&self.context.traffic) {
            all[index].baseline_entry.effect = Some(effect);
        }
        all
    }

    async fn handle_call(&self, mut worker: WorkerConnection) {
        let Some(call) = self.context.parse_call(&worker) else { return };
        let proceed = async |worker: &mut WorkerConnection, resume| {
            self.context.protect_password(worker, &call, &call.locator).await;
            worker.resume(resume).await
        };
        let (_, raw) = self.run_and_snapshot(&mut worker, &call, proceed).await;
        drop(worker);
        self.add_observation(&call, raw);
    }

    /// Runs the call. Returns whether it passed, and if so a snapshot of its page.
    async fn run_and_snapshot(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        proceed: impl AsyncFnOnce(&mut WorkerConnection, ResumeOptions) -> bool,
    ) -> (bool, Option<RawSnapshot>) {
        let key = call.baseline_key(&call.locator);
        let is_wanted = (call.action_kind.is_some() || call.is_query()) && {
            let mut uses = self.call_counts.borrow_mut();
            let count = uses.entry((call.test_name.clone(), key)).or_default();
            *count += 1;
            *count <= self.max_entries
        };
        // Snapshot before an action, which may remove its element, but after an assertion, whose
        // element is right only once it passes.
        let started = Instant::now();
        let mut raw = None;
        let is_overdue = || call.timeout.is_some_and(|limit| started.elapsed() >= limit);
        let locator = std::slice::from_ref(&call.locator);
        while is_wanted && !call.is_assertion && raw.is_none() && !is_overdue() {
            match worker.raw_snapshot(&call.locator).await {
                Ok(Some(seen)) => raw = Some(seen),
                Err(PageError::Closed) => return (false, None),
                _ if call.is_query() => break,
                // The project's custom selector engine can match elements that the probe cannot.
                Err(_) if worker.count(locator).await.is_ok_and(|counts| counts[0] > 0) => break,
                Err(_) if started.elapsed() > timeouts::RECORDED_ELEMENT => break,
                _ => tokio::time::sleep(timeouts::poll_interval(started.elapsed())).await,
            }
        }
        let timeout = (is_overdue() && raw.is_none()).then_some(Duration::ZERO);
        let has_passed = proceed(worker, ResumeOptions { timeout, ..Default::default() }).await;
        if is_wanted && call.is_assertion && has_passed {
            raw = worker.raw_snapshot(&call.locator).await.ok().flatten();
        }
        (has_passed, raw.filter(|_| has_passed))
    }

    fn add_observation(&self, call: &LocatorCall, raw: Option<RawSnapshot>) {
        let Some(snapshot) = raw.and_then(RawSnapshot::parse) else { return };
        let fingerprinter = call.fingerprinter(&snapshot.page);
        let entry = BaselineEntry::capture(&fingerprinter, call.used_elements(&snapshot.found));
        let Some(baseline_entry) = entry else { return };
        let index = self.observations.borrow().len();
        let values = self.context.test_values(call);
        if !call.is_query() {
            self.steps.borrow_mut().add(call, values, &snapshot, index);
        }
        self.observations.borrow_mut().push(LocatorObservation {
            file: self.context.relative(&call.created_at.file),
            locator: call.baseline_key(&call.locator),
            test: call.test_name.clone(),
            baseline_entry,
        });
    }
}
