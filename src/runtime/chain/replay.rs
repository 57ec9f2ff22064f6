//! `tenure replay`: runs a chain, and retries only operations that cannot have changed any data.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::json;
use tenure_core::matcher::ActionKind;
use tenure_core::page::failure::FailureClass;
use tenure_core::refusal::Refusal;
use tenure_core::text::risk::Risk;
use tenure_core::timeouts;

use super::{ChainFailure, ChainOptions, ChainRun, ChainRunResult, Interceptor, LoadedChain};
use crate::runtime::environment::Project;
use crate::runtime::playwright::{LocatorCall, ResumeOptions, WorkerConnection};
use crate::store::AttemptCounter;
use crate::sys::error::{Error, Result};
use crate::sys::files::RealPath;
use crate::sys::ui::Ui;
use crate::sys::{files, process};

#[derive(Debug)]
pub struct ChainReplayReport {
    pub origin: String,
    pub steps: usize,
    pub duration: Duration,
    pub run_result: ChainRunResult,
    /// The flow to store in the history. It still contains typed passwords.
    pub flow: tenure_core::flow::Flow,
}

pub async fn replay(path: &Path, options: &ChainOptions, ui: &dyn Ui) -> Result<ChainReplayReport> {
    let run = async || {
        let loaded = LoadedChain::open(path, options, ui).await?;
        ui.announce(&format!(
            "Replaying {} on {}",
            loaded.file,
            loaded.env.origins().join(" and ")
        ));
        let started = Instant::now();
        let run_result = loaded.run(&RetryInterceptor).await?;
        Ok(ChainReplayReport {
            origin: loaded.origin().to_owned(),
            steps: loaded.script.steps.len(),
            duration: started.elapsed(),
            flow: loaded.flow.clone(),
            run_result,
        })
    };
    run_attempt(path, options, ui, run, |replayed| &mut replayed.run_result).await
}

/// Wraps one run of a chain: counts unattended failures and runs the `--on-failure` command.
pub async fn run_attempt<T>(
    path: &Path,
    options: &ChainOptions,
    ui: &dyn Ui,
    run: impl AsyncFnOnce() -> Result<T>,
    run_result: impl Fn(&mut T) -> &mut ChainRunResult,
) -> Result<T> {
    let root =
        Project::find(&options.environment.folder, options.environment.runner.config.as_deref())?
            .root;
    let root = root.real_path().unwrap_or(root);
    let attempts = AttemptCounter::new(&root, &files::project_relative(path, &root));
    let max = AttemptCounter::MAX_PER_DAY;
    if options.is_unattended && attempts.is_exhausted()? {
        let reason =
            format!("{max} runs in a row have failed, so there are no more attempts at it today");
        let fix =
            "Heal the chain, or run it once without --unattended: a passing run resets the count.";
        return Err(Refusal::new("attempts-ended", reason, fix).into());
    }
    let mut outcome = run().await;
    let ending = format!(
        "That is {max} failed runs in a row, so there are no more unattended attempts today"
    );
    match outcome.as_mut().map(&run_result) {
        Ok(ChainRunResult { failure: None, .. }) => attempts.clear()?,
        Ok(ChainRunResult { failure: Some(failure), notes, .. }) => {
            if options.is_unattended && attempts.record_failure()? {
                notes.push(ending);
            }
            notes.extend(run_failure_command(failure, options, ui).await?);
        }
        Err(Error::Unreachable { .. }) if options.is_unattended && attempts.record_failure()? => {
            ui.announce(&ending)
        }
        Err(_) => {}
    }
    outcome
}

/// Returns a note if the command failed. Its output is left out, since it may contain secrets.
async fn run_failure_command(
    failure: &ChainFailure,
    options: &ChainOptions,
    ui: &dyn Ui,
) -> Result<Option<String>> {
    let Some(script) = &options.on_failure else { return Ok(None) };
    ui.announce("Running the --on-failure command");
    let evidence = failure.evidence.first().and_then(|file| file.parent()).unwrap_or(Path::new(""));
    let variables = [
        ("TENURE_CHAIN", failure.file.clone()),
        ("TENURE_STEP", failure.step.to_string()),
        ("TENURE_CLASS", failure.class.label().to_owned()),
        ("TENURE_SUBMIT_FAILED", u8::from(failure.is_submit).to_string()),
        ("TENURE_EVIDENCE", evidence.display().to_string()),
    ];
    let output = process::run_shell(script, &options.environment.folder, &variables).await?;
    let last_line = output.as_ref().map(|output| output.lines().last().unwrap_or_default().trim());
    Ok(last_line.map(|line| format!("The --on-failure command failed {line}")))
}

struct RetryInterceptor;

impl Interceptor for RetryInterceptor {
    async fn intercept(
        &self,
        run: &ChainRun<'_>,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> bool {
        let method = worker.method().to_owned();
        let is_harmless = matches!(&*method, "goto" | "fill" | "clear" | "hover" | "focus")
            || method.starts_with("waitFor")
            || call.is_assertion
            || worker.action_kind() == Some(ActionKind::Text);
        // Do not retry if the chain's code catches or retries the failure, or if it may submit.
        let may_submit = !is_harmless && Risk::of(&call.words()) >= Risk::MayWrite;
        let may_retry = !(call.is_failure_caught || call.is_retried || may_submit);
        let pauses = if may_retry { &run.loaded.options.retry_after[..] } else { &[] };
        let needs_element = !call.locator.0.is_empty() && !call.only_waits() && !call.is_retried;
        let mut limit = call.timeout.unwrap_or(run.loaded.options.timeout);
        for tries in 0..=pauses.len() {
            let is_last = tries == pauses.len();
            if !needs_element || run.wait_for_element(worker, &call.locator, limit).await {
                if let Some(veto) = run.find_veto(worker, call, &call.locator).await {
                    return run.stop(worker, veto.reason(), Some(FailureClass::Dom)).await;
                }
                let is_rechecking = tries > 0 && call.only_waits() && method != "goto";
                let timeout = is_rechecking.then_some(timeouts::STEP_RETRY);
                let resume = ResumeOptions { timeout, ..ResumeOptions::default() };
                let has_passed = run.proceed(worker, call, resume).await;
                let unavailable =
                    if method == "goto" { run.unavailable_page(worker).await } else { None };
                if has_passed && unavailable.is_none() {
                    if tries > 0 {
                        run.add_note(format!("it passed only on try {}", tries + 1));
                    }
                    return true;
                }
                if let Some(page) = unavailable.filter(|_| is_last && has_passed && may_retry) {
                    return run.stop(worker, &page.describe(), Some(FailureClass::Network)).await;
                }
                if is_last || !is_harmless {
                    return has_passed;
                }
            }
            if run.abort_if_stopped(worker).await {
                return false;
            }
            let Some(pause) = pauses.get(tries) else { break };
            run.prepare_retry(worker, *pause).await;
            limit = timeouts::STEP_RETRY;
        }
        run.stop(worker, "no such element is on the page", None).await
    }
}

impl ChainRun<'_> {
    async fn prepare_retry(&self, worker: &mut WorkerConnection, pause: Duration) {
        let (step, seconds) = (self.step(), pause.as_secs_f64());
        self.loaded.ui.announce(&format!("Step {step} failed; trying it again in {seconds} s"));
        tokio::time::sleep(pause).await;
        // If a link led to an unavailable page, request that page again.
        let Some(page) = self.unavailable_page(worker).await else { return };
        if worker.method() != "goto" && self.request_log.borrow().writes().is_empty() {
            let _ = worker.request::<bool>(json!({ "type": "goto", "url": page.url })).await;
        }
    }
}
