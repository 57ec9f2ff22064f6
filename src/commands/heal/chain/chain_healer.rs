//! Intercepts each operation of a chain before Playwright runs it, and heals what would fail.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use tenure_core::dom::roles;
use tenure_core::locator::{GetBy, Locator, LocatorPart};
use tenure_core::matcher::ActionKind;
use tenure_core::page::failure::FailureClass;
use tenure_core::timeouts;

use super::StepEdit;
use crate::commands::heal::Cause;
use crate::commands::heal::diagnose::Diagnosis;
use crate::commands::heal::healer::Healer;
use crate::commands::heal::modernize::is_css_or_xpath;
use crate::commands::heal::state::BlockedCall;
use crate::runtime::chain::{ActionVeto, ChainRun, Interceptor, LoadedChain};
use crate::runtime::playwright::{LocatorCall, ResumeOptions, WorkerConnection};
use crate::syntax::snippet;
use crate::syntax::source::SourceLocation;

pub struct ChainHealer<'a> {
    pub healer: &'a Healer<'a>,
    pub loaded: &'a LoadedChain<'a>,
    /// The code snippets whose selectors are to be modernized.
    pub verbatim: &'a [&'a str],
    pub step_edits: RefCell<Vec<StepEdit>>,
    /// The call stack of the sleep that has just ended.
    pub last_sleep: RefCell<Option<Vec<SourceLocation>>>,
}

impl Interceptor for ChainHealer<'_> {
    async fn intercept(
        &self,
        run: &ChainRun<'_>,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> bool {
        if worker.method() == "sleep" {
            self.last_sleep.replace(Some(call.stack.clone()));
            return run.proceed(worker, call, ResumeOptions::default()).await;
        }
        let limit = self.loaded.options.timeout;
        // Ignore a short timeout, to measure how long the page really takes.
        let may_lift = call.has_explicit_timeout && !call.is_failure_caught && !call.is_retried;
        let short = call.timeout.filter(|given| may_lift && *given < limit);
        let mut taken = self.wait_out_race(run, worker, call, short).await.unwrap_or_default();
        let lifted = short.map(|_| limit);
        let is_healable = !call.locator.0.is_empty()
            && call.alias.is_none()
            && self.loaded.script.names_element(&call.created_at);
        let has_passed = if is_healable {
            self.heal_call(run, worker, call, lifted, &mut taken).await
        } else if let Some(veto) = run.find_veto(worker, call, &call.locator).await {
            run.stop(worker, veto.reason(), Some(FailureClass::Dom)).await
        } else {
            let resume = ResumeOptions { timeout: lifted, ..ResumeOptions::default() };
            let has_passed = timed(&mut taken, run.proceed(worker, call, resume)).await;
            self.healer.await_trial(worker, call).await;
            has_passed
        };
        if let Err(reason) = self.healer.check_trials(&call.test) {
            return run.stop(worker, &reason, Some(FailureClass::Dom)).await;
        }
        if has_passed && short.is_some_and(|short| taken > short) {
            self.remove_timeout(worker, call, taken);
        }
        has_passed
    }

    async fn on_unmatched_description(
        &self,
        run: &ChainRun<'_>,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> Option<Locator> {
        self.heal_description(run, worker, call).await
    }
}

async fn timed(taken: &mut Duration, work: impl Future<Output = bool>) -> bool {
    let started = Instant::now();
    let outcome = work.await;
    *taken += started.elapsed();
    outcome
}

impl<'a> ChainHealer<'a> {
    pub fn new(healer: &'a Healer<'a>, loaded: &'a LoadedChain<'a>) -> Self {
        Self {
            healer,
            loaded,
            verbatim: &[],
            step_edits: RefCell::default(),
            last_sleep: RefCell::default(),
        }
    }

    /// Adds the edit once, even if a loop reaches it again. Returns false if the user rejected it.
    pub fn add_step_edit(&self, edit: StepEdit) -> bool {
        let is_rejected = self.healer.rejected.contains(&edit.id(&self.loaded.file));
        let mut all = self.step_edits.borrow_mut();
        if !is_rejected && !all.iter().any(|known| known.splice.overlaps(&edit.splice)) {
            all.push(edit);
        }
        !is_rejected
    }

    pub fn block(&self, call: &LocatorCall, cause: Cause, detail: String, was_bypassed: bool) {
        let unresolved = self.healer.unresolved(call, cause, detail);
        let blocked = BlockedCall { call: call.clone(), unresolved, was_bypassed };
        self.healer.state_mut().blocked_calls.push(blocked);
    }

    /// Adds to `taken` the time that the call would have needed without any repair.
    async fn heal_call(
        &self,
        run: &ChainRun<'_>,
        worker: &mut WorkerConnection,
        given: &LocatorCall,
        lifted: Option<Duration>,
        taken: &mut Duration,
    ) -> bool {
        let (healer, limit) = (self.healer, lifted.or(given.timeout));
        let keeps_timeout = given.has_explicit_timeout && lifted.is_none() || given.is_retried;
        let mut call = given.clone();
        if !keeps_timeout {
            call.timeout = limit.map(|limit| limit.min(timeouts::CHAIN_ELEMENT_WAIT));
            call.has_explicit_timeout = false;
        }
        if self.only_waits_for_control(worker, &call) {
            call.action_kind = Some(ActionKind::State);
        }
        let confirming = || healer.state().confirm_time;
        let before = confirming();
        let mut decision = healer.decide_call(worker, &call).await;
        if confirming() == before && decision.resume.swap.is_none() {
            *taken += decision.waited;
        }
        if let Some(veto) = run.find_veto(worker, &call, &decision.locator).await {
            let diagnosis = match veto {
                ActionVeto::WrongElement(_) => {
                    self.diagnose_wrong_match(worker, &call, &decision.locator).await
                }
                ActionVeto::Avoided(_) => None,
            };
            if !matches!(diagnosis, Some(Diagnosis::Repaired)) {
                let cause = match (&veto, diagnosis) {
                    (_, Some(Diagnosis::Declined(it))) if it.cause == Cause::Suggested => it.cause,
                    (ActionVeto::WrongElement(_), _) => Cause::DifferentElement,
                    _ => Cause::Gone,
                };
                self.block(&call, cause, veto.reason().to_owned(), false);
                return run.stop(worker, veto.reason(), Some(FailureClass::Dom)).await;
            }
            decision = healer.decide_call(worker, &call).await;
        }
        let modernizes = healer.modernizes || !self.verbatim.is_empty();
        let is_wanted = |selector: &str| {
            let mut literals = self.verbatim.iter().flat_map(|code| snippet::literals(code));
            literals.any(|literal| literal.value == selector)
                || healer.modernizes && is_css_or_xpath(selector)
        };
        if modernizes {
            healer.modernize_before_call(worker, &call, &is_wanted).await;
        }
        if let Err(reason) = healer.admit(worker, &call, &mut decision).await {
            return run.stop(worker, &reason, Some(FailureClass::Dom)).await;
        }
        let mut resume = decision.resume.clone();
        if decision.has_element() {
            resume.timeout = lifted;
            // Only the wait to confirm a break was shortened. The call keeps its own timeout.
            decision.accept_if_in_time(limit);
        }
        let has_passed = timed(taken, run.proceed(worker, &call, resume)).await;
        healer.await_trial(worker, &call).await;
        if modernizes {
            healer.modernize_after_call(worker, &call, &is_wanted).await;
        }
        healer.take_after_screenshot(worker, &call).await;
        healer.record_outcome(call, decision, has_passed);
        has_passed
    }

    /// For a locator that finds the wrong element.
    async fn diagnose_wrong_match(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locator: &Locator,
    ) -> Option<Diagnosis> {
        let count = worker.count(std::slice::from_ref(locator)).await.map_or(1, |it| it[0].max(1));
        self.healer.diagnose(worker, call, locator, count).await.ok()
    }

    /// A `waitFor` on a control before a later action is not an assertion on the control's text.
    fn only_waits_for_control(&self, worker: &WorkerConnection, call: &LocatorCall) -> bool {
        let is_control = match call.locator.subject() {
            Some(LocatorPart::Role { role, .. }) => {
                roles::is_control(role) && !roles::is_item(role)
            }
            Some(LocatorPart::By(by, _)) => matches!(by, GetBy::Label | GetBy::Placeholder),
            _ => false,
        };
        let goes_on = call.stack.first().is_some_and(|place| self.loaded.script.acts_after(place));
        worker.method() == "waitFor" && call.action_kind.is_some() && is_control && goes_on
    }
}
