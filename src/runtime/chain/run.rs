//! One run of a chain. With any interceptor, the run stays on its origin, redacts passwords, and
//! stops as soon as a submit fails.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tenure_core::flow::url;
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::matcher::ActionKind;
use tenure_core::page::failure::FailureClass;
use tenure_core::page::requests::RequestLog;
use tenure_core::page::timeouts;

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

pub struct ChainRun<'a> {
    pub loaded: &'a LoadedChain<'a>,
    step: Cell<usize>,
    pub(super) request_log: RefCell<RequestLog>,
    pub(super) halt: RefCell<Option<StopReason>>,
    /// The last operation, if it failed.
    pub(super) failed_call: RefCell<Option<LocatorCall>>,
    /// A check has passed since the last action.
    is_checked: Cell<bool>,
    /// A password has been typed and not yet sent.
    pub(super) is_signing_in: Cell<bool>,
    pub(super) crop_count: Cell<usize>,
    notes: RefCell<BTreeSet<(usize, String)>>,
    outcome: RefCell<Option<Result<ChainRunResult>>>,
}

impl<'a> ChainRun<'a> {
    pub(super) fn new(loaded: &'a LoadedChain<'a>) -> Self {
        Self {
            loaded,
            step: Cell::default(),
            request_log: RefCell::default(),
            halt: RefCell::default(),
            failed_call: RefCell::default(),
            is_checked: Cell::default(),
            is_signing_in: Cell::default(),
            crop_count: Cell::default(),
            notes: RefCell::default(),
            outcome: RefCell::default(),
        }
    }

    /// `None` if the player process exited before it reported the end of the chain.
    pub(super) fn outcome(self) -> Option<Result<ChainRunResult>> {
        self.outcome.into_inner()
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
            _ if self.stop_if_halted(worker).await => {}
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
                self.is_checked.set(
                    self.is_checked.get()
                        || has_passed && call.only_waits() && worker.method() != "sleep",
                );
                self.failed_call.replace((!has_passed && !call.is_failure_caught).then_some(call));
            }
        }
    }

    async fn check_allowed(&self, worker: &mut WorkerConnection, call: &LocatorCall) -> bool {
        let is_whole_page = matches!(call.locator.subject(), Some(LocatorPart::Selector(css)) if matches!(&**css, "body" | "html"));
        if call.has_position && is_whole_page {
            return self
                .stop(
                    worker,
                    "a click by coordinates is allowed only inside a canvas",
                    Some(FailureClass::Dom),
                )
                .await;
        }
        if call.has_position || worker.method() == "clickAt" {
            self.add_note(
                "it clicks by coordinates, so tenure cannot verify that it still hits the same element",
            );
        }
        let address = match worker.method() {
            "goto" => worker.values().first().cloned(),
            "goBack" | "goForward" | "sleep" | "waitForURL" | "waitForLoadState" => None,
            _ => Some(worker.page_url().to_owned()),
        };
        match address
            .and_then(|address| url::origin(&address))
            .filter(|other| !url::same_app(other, self.loaded.origin()))
        {
            Some(other) => {
                let reason = format!(
                    "the chain reached {other}, but a replay acts only on {}",
                    self.loaded.origin()
                );
                self.stop(worker, &reason, Some(FailureClass::Network)).await
            }
            None => true,
        }
    }

    /// Runs or retries an operation, and returns whether it succeeded.
    pub async fn proceed(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        resume: ResumeOptions,
    ) -> bool {
        if self.stop_if_halted(worker).await {
            return false;
        }
        let method = worker.method().to_owned();
        let field = resume.swap.clone().unwrap_or(call.locator.clone());
        let field = if field.0.is_empty() {
            LocatorPart::Selector(":focus".to_owned()).into()
        } else {
            field
        };
        let is_typing = worker.action_kind() == Some(ActionKind::Fill);
        if is_typing && self.loaded.context.protect_password(worker, call, &field).await {
            self.is_signing_in.set(true);
        }
        let navigates = matches!(&*method, "goto" | "goBack" | "goForward");
        let submits = matches!(&*method, "press" | "clickAt" | "reload" | "evaluate")
            || matches!(
                worker.action_kind(),
                Some(
                    ActionKind::Click | ActionKind::Check | ActionKind::Select | ActionKind::Upload
                )
            );
        if navigates || submits || is_typing {
            let mut log = self.request_log.borrow_mut();
            log.stop_waiting();
            log.begin_action(submits.then_some(self.step()));
            self.is_checked.set(false);
        }
        let has_passed = worker.resume(resume).await;
        self.is_signing_in.set(self.is_signing_in.get() && !(has_passed && (navigates || submits)));
        has_passed
    }

    /// Stops the run at this operation. Always returns false, since the operation did not succeed.
    pub async fn stop(
        &self,
        worker: &mut WorkerConnection,
        reason: &str,
        class: Option<FailureClass>,
    ) -> bool {
        let halt =
            StopReason { reason: reason.to_owned(), class, step: self.step(), is_submit: false };
        self.halt.borrow_mut().get_or_insert(halt);
        worker.abort(reason).await;
        false
    }

    fn halt_on_failed_submit(&self) {
        let failed = self.request_log.borrow().failed_submit().cloned();
        if let Some(submit) = failed {
            let reason = format!("{}, and a submit is never repeated", submit.request.describe());
            let halt = StopReason {
                reason,
                class: Some(FailureClass::Network),
                step: submit.action.unwrap_or_default(),
                is_submit: true,
            };
            self.halt.borrow_mut().get_or_insert(halt);
        }
    }

    /// Aborts the operation if the run is halted. Chain code may have caught an earlier abort.
    pub(super) async fn stop_if_halted(&self, worker: &mut WorkerConnection) -> bool {
        self.refresh_requests(worker).await;
        self.halt_on_failed_submit();
        let Some(halt) = self.halt.borrow().clone() else { return false };
        worker.abort(&halt.reason).await;
        true
    }

    /// Waits for the last step's requests. Reads are not awaited if the next step has its own wait.
    async fn between_steps(&self, worker: &mut WorkerConnection) {
        let steps = &self.loaded.script.steps;
        let (last, next) = (steps.get(self.step().wrapping_sub(1)), steps.get(self.step()));
        if last.is_some_and(|last| last.has_action) {
            let delay = match next {
                None => timeouts::LAST_STEP_DELAY,
                Some(next) if next.starts_with_keyboard && !next.has_own_wait => {
                    timeouts::KEYBOARD_STEP_DELAY
                }
                Some(_) => timeouts::STEP_DELAY,
            };
            self.wait_for_requests(worker, delay, next.is_none_or(|next| !next.has_own_wait)).await;
        }
        if self.stop_if_halted(worker).await {
            return;
        }
        let Some(next) = next else { return self.check_final_requests(worker).await };
        self.step.set(next.number);
        self.loaded.ui.progress(&format!("Step {} of {}", next.number, steps.len()));
    }

    /// Fails a chain whose last submit or page load failed, unless a check passed after it.
    async fn check_final_requests(&self, worker: &mut WorkerConnection) {
        let halt = {
            let request_log = self.request_log.borrow();
            let rejected = request_log.rejected_submit();
            rejected.or(request_log.unavailable_page()).filter(|_| !self.is_checked.get()).map(
                |failed| StopReason {
                    reason: format!(
                        "{}, and no check after it expects that",
                        failed.request.describe()
                    ),
                    class: Some(FailureClass::Network),
                    step: failed.action.unwrap_or(self.step()),
                    is_submit: rejected.is_some(),
                },
            )
        };
        self.halt.replace(halt);
        self.stop_if_halted(worker).await;
    }

    async fn finish(&self, worker: &mut WorkerConnection) {
        self.refresh_requests(worker).await;
        let failure = match worker.values().first().cloned() {
            Some(error) => {
                self.halt_on_failed_submit();
                self.build_failure(worker, &error).await.map(Some)
            }
            None => Ok(None),
        };
        let notes = self
            .notes
            .take()
            .into_iter()
            .map(|(step, text)| format!("Step {step}: {text}"))
            .collect();
        let has_submitted = self.request_log.borrow().has_submitted();
        self.outcome.replace(Some(failure.map(|failure| ChainRunResult {
            failure,
            notes,
            has_submitted,
        })));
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
            self.refresh_requests(worker).await;
            let is_hopeless = {
                let request_log = self.request_log.borrow();
                request_log.failed_submit().or(request_log.unavailable_page()).is_some()
            };
            if is_hopeless || started.elapsed() >= limit {
                return false;
            }
            tokio::time::sleep(timeouts::poll_interval(started.elapsed())).await;
        }
    }
}
