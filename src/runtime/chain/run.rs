//! One run of a chain. With any interceptor, the run stays on its origin, redacts passwords, and
//! stops as soon as a submit fails.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tenure_core::flow::url;
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::matcher::ActionKind::{Check, Click, Fill, Select, Upload};
use tenure_core::page::failure::FailureClass;
use tenure_core::page::requests::{LoggedRequest, RequestLog};
use tenure_core::timeouts;

use super::{ChainFailure, LoadedChain};
use crate::runtime::playwright::{LocatorCall, ResumeOptions, WorkerConnection};
use crate::sys::error::Result;

/// Decides how to handle each operation: a locator call, navigation, key press or end of a sleep.
pub trait Interceptor {
    /// Handles the operation, and returns whether it succeeded.
    async fn intercept(
        &self,
        chain_run: &ChainRun,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> bool;

    /// Called when a step's description matches no element. May return a locator to use instead.
    async fn on_unmatched_description(
        &self,
        _: &ChainRun<'_>,
        _: &mut WorkerConnection,
        _: &LocatorCall,
    ) -> Option<Locator> {
        None
    }

    /// Whether pages report their timers.
    fn tracks_timers(&self) -> bool {
        true
    }
}

/// Runs each operation once, with its original locator and timeout.
pub struct PassThrough;

impl Interceptor for PassThrough {
    async fn intercept(
        &self,
        chain_run: &ChainRun<'_>,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> bool {
        chain_run.proceed(worker, call, ResumeOptions::default()).await
    }

    fn tracks_timers(&self) -> bool {
        false
    }
}

#[derive(Debug, Default)]
pub struct ChainRunResult {
    pub failure: Option<ChainFailure>,
    pub notes: Vec<String>,
    /// The run sent a write, so it may have changed the app's data.
    pub has_submitted: bool,
}

/// Why tenure ended the run.
#[derive(Clone)]
pub(super) struct StopReason {
    pub reason: String,
    /// `None` means that the class is inferred from the state of the page.
    pub class: Option<FailureClass>,
    pub step: usize,
    pub is_submit: bool,
}

impl StopReason {
    fn for_request(failed: &LoggedRequest, why: &str, step: usize, is_submit: bool) -> Self {
        let reason = format!("{}, and {why}", failed.request.describe());
        let step = failed.action.unwrap_or(step);
        Self { reason, class: Some(FailureClass::Network), step, is_submit }
    }
}

pub struct ChainRun<'a> {
    pub loaded: &'a LoadedChain<'a>,
    step: Cell<usize>,
    pub(super) request_log: RefCell<RequestLog>,
    pub(super) stop_reason: RefCell<Option<StopReason>>,
    /// The last operation, if it failed.
    pub(super) failed_call: RefCell<Option<LocatorCall>>,
    /// A check has passed since the last action.
    is_checked: Cell<bool>,
    /// A password has been typed and not yet sent.
    pub(super) is_signing_in: Cell<bool>,
    pub(super) crop_count: Cell<usize>,
    notes: RefCell<BTreeSet<(usize, String)>>,
    /// `None` until the player reports the end of the chain.
    pub(super) outcome: RefCell<Option<Result<ChainRunResult>>>,
}

impl<'a> ChainRun<'a> {
    pub(super) fn new(loaded: &'a LoadedChain<'a>) -> Self {
        Self {
            loaded,
            step: Cell::default(),
            request_log: RefCell::default(),
            stop_reason: RefCell::default(),
            failed_call: RefCell::default(),
            is_checked: Cell::default(),
            is_signing_in: Cell::default(),
            crop_count: Cell::default(),
            notes: RefCell::default(),
            outcome: RefCell::default(),
        }
    }

    pub fn step(&self) -> usize {
        self.step.get()
    }

    pub fn add_note(&self, text: impl Into<String>) {
        self.notes.borrow_mut().insert((self.step(), text.into()));
    }

    pub(super) async fn handle_connection(
        &self,
        mut worker: WorkerConnection,
        interceptor: &impl Interceptor,
    ) {
        let worker = &mut worker;
        match worker.method().to_owned().as_str() {
            "step" => self.between_steps(worker).await,
            "end" => self.finish(worker).await,
            _ if self.abort_if_stopped(worker).await => {}
            "clickAt" if worker.values() != ["canvas"] => {
                let reason = "a click by coordinates is allowed only inside a canvas, and there is none at that point";
                self.stop(worker, reason, Some(FailureClass::Dom)).await;
            }
            _ => {
                let Some(call) = self.loaded.parse_call(worker, self.step()) else { return };
                let has_passed = self.check_allowed(worker, &call).await
                    && match self.resolve_described(worker, call.clone(), interceptor).await {
                        Some(call) => interceptor.intercept(self, worker, &call).await,
                        None => false,
                    };
                if has_passed && call.only_waits() && worker.method() != "sleep" {
                    self.is_checked.set(true);
                }
                self.failed_call.replace((!has_passed && !call.is_failure_caught).then_some(call));
            }
        }
    }

    async fn check_allowed(&self, worker: &mut WorkerConnection, call: &LocatorCall) -> bool {
        if let Some(LocatorPart::Selector(css)) = call.locator.subject()
            && call.has_position
            && matches!(&**css, "body" | "html")
        {
            let reason = "a click by coordinates is allowed only inside a canvas";
            return self.stop(worker, reason, Some(FailureClass::Dom)).await;
        }
        if call.has_position || worker.method() == "clickAt" {
            self.add_note(
                "it clicks by coordinates, so tenure cannot verify that it still hits the same element",
            );
        }
        let reached = match worker.method() {
            "goto" => worker.values().first().and_then(|address| url::origin(address)),
            "goBack" | "goForward" | "sleep" | "waitForURL" | "waitForLoadState" => None,
            _ => url::origin(worker.page_url()),
        };
        let origin = self.loaded.origin();
        let Some(other) = reached.filter(|other| !url::same_app(other, origin)) else {
            return true;
        };
        let reason = format!("the chain reached {other}, but a replay acts only on {origin}");
        self.stop(worker, &reason, Some(FailureClass::Network)).await
    }

    /// Runs or retries an operation, and returns whether it succeeded.
    pub async fn proceed(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        resume: ResumeOptions,
    ) -> bool {
        if self.abort_if_stopped(worker).await {
            return false;
        }
        let mut field = resume.swap.clone().unwrap_or(call.locator.clone());
        if field.0.is_empty() {
            field = LocatorPart::Selector(":focus".to_owned()).into();
        }
        let is_typing = worker.action_kind() == Some(Fill);
        if is_typing && self.loaded.context.protect_password(worker, call, &field).await {
            self.is_signing_in.set(true);
        }
        let navigates = matches!(worker.method(), "goto" | "goBack" | "goForward");
        let submits = matches!(worker.method(), "press" | "clickAt" | "reload" | "evaluate")
            || matches!(worker.action_kind(), Some(Click | Check | Select | Upload));
        if navigates || submits || is_typing {
            let mut log = self.request_log.borrow_mut();
            log.stop_waiting();
            log.begin_action(submits.then_some(self.step()));
            self.is_checked.set(false);
        }
        let has_passed = worker.resume(resume).await;
        if has_passed && (navigates || submits) {
            self.is_signing_in.set(false);
        }
        has_passed
    }

    /// Stops the run at this operation. Always returns false, since the operation did not succeed.
    pub async fn stop(
        &self,
        worker: &mut WorkerConnection,
        reason: &str,
        class: Option<FailureClass>,
    ) -> bool {
        let stop = StopReason { reason: reason.into(), class, step: self.step(), is_submit: false };
        self.stop_reason.borrow_mut().get_or_insert(stop);
        worker.abort(reason).await;
        false
    }

    fn check_submits(&self) {
        if let Some(submit) = self.request_log.borrow().failed_submit() {
            let stop = StopReason::for_request(submit, "a submit is never repeated", 0, true);
            self.stop_reason.borrow_mut().get_or_insert(stop);
        }
    }

    /// Aborts the operation if the run has stopped. Chain code may have caught an earlier abort.
    pub(super) async fn abort_if_stopped(&self, worker: &mut WorkerConnection) -> bool {
        self.refresh_requests(worker).await;
        self.check_submits();
        let Some(stop) = self.stop_reason.borrow().clone() else { return false };
        worker.abort(&stop.reason).await;
        true
    }

    /// Waits for the last step's requests. Reads are not awaited if the next step has its own wait.
    async fn between_steps(&self, worker: &mut WorkerConnection) {
        let script = &self.loaded.script;
        let next = script.step(self.step() + 1);
        if script.step(self.step()).is_some_and(|last| last.has_action) {
            let delay = match next {
                None => timeouts::LAST_STEP_DELAY,
                Some(next) if next.starts_with_keyboard && !next.has_own_wait => {
                    timeouts::KEYBOARD_STEP_DELAY
                }
                Some(_) => timeouts::STEP_DELAY,
            };
            self.wait_for_requests(worker, delay, next.is_none_or(|next| !next.has_own_wait)).await;
        }
        if self.abort_if_stopped(worker).await {
            return;
        }
        let Some(next) = next else {
            self.stop_reason.replace(self.unexpected_request_failure());
            self.abort_if_stopped(worker).await;
            return;
        };
        self.step.set(next.number);
        self.loaded.ui.progress(&format!("Step {} of {}", next.number, script.steps.len()));
    }

    /// A last submit or page load that failed, unless a check passed after it.
    fn unexpected_request_failure(&self) -> Option<StopReason> {
        let log = self.request_log.borrow();
        let rejected = log.rejected_submit();
        let failed = rejected.or(log.unavailable_page()).filter(|_| !self.is_checked.get())?;
        let why = "no check after it expects that";
        Some(StopReason::for_request(failed, why, self.step(), rejected.is_some()))
    }

    async fn finish(&self, worker: &mut WorkerConnection) {
        self.refresh_requests(worker).await;
        let mut failure = Ok(None);
        if let Some(error) = worker.values().first().cloned() {
            self.check_submits();
            failure = self.build_failure(worker, &error).await.map(Some);
        }
        let notes = self.notes.take().into_iter();
        let notes = notes.map(|(step, text)| format!("Step {step}: {text}")).collect();
        let has_submitted = self.request_log.borrow().has_submitted();
        let result = failure.map(|failure| ChainRunResult { failure, notes, has_submitted });
        self.outcome.replace(Some(result));
    }

    /// Waits up to `limit` for `locator` to match. Gives up early if a submit or page load failed.
    pub(super) async fn wait_for_element(
        &self,
        worker: &mut WorkerConnection,
        locator: &Locator,
        limit: Duration,
    ) -> bool {
        let started = Instant::now();
        loop {
            if worker.count(std::slice::from_ref(locator)).await.is_ok_and(|counts| counts[0] > 0) {
                return true;
            }
            let is_unavailable = self.unavailable_page(worker).await.is_some();
            let has_failed = is_unavailable || self.request_log.borrow().failed_submit().is_some();
            if has_failed || started.elapsed() >= limit {
                return false;
            }
            tokio::time::sleep(timeouts::poll_interval(started.elapsed())).await;
        }
    }
}
