//! Intercepts each locator call before Playwright runs it, and swaps in a repair if it is broken.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tenure_core::flow::url;
use tenure_core::locator::Locator;
use tenure_core::matcher::Precedent;
use tenure_core::page::timeouts;
use tenure_core::text::volatile;

use super::assist::Assistance;
use super::diagnose::Diagnosis;
use super::modernize::{Modernizations, is_css_or_xpath};
use super::state::{BlockedCall, HealState, call_key};
use super::wait::{BreakLikelihood, WaitOutcome, wait_for_locator};
use super::{Unresolved, UnresolvedCause};
use crate::runtime::playwright::{
    LocatorCall, PageError, ResumeOptions, RunContext, WorkerConnection,
};
use crate::store::{Baseline, RepairStore};
use crate::sys::error::Result;

/// Each attempt may repair one frame of a locator, or find that the page has changed meanwhile.
const MAX_ATTEMPTS: usize = 6;

/// With this many repairs in one run, the app is assumed to have been redesigned.
const REDESIGN_THRESHOLD: usize = 5;

pub struct Healer<'a> {
    pub context: &'a RunContext,
    pub baseline: &'a Baseline,
    /// The ids of the repairs that the user has rejected.
    pub rejected: Vec<String>,
    pub precedents: Rc<[Precedent]>,
    pub state: RefCell<HealState>,
    /// After the first confirmed break, wait only one second on an idle page.
    pub shortens_waits: bool,
    /// A broken selector becomes a role locator, even where a smaller edit would do.
    pub prefers_roles: bool,
    /// Working selectors become role locators too.
    pub modernizes: bool,
    pub modernizations: RefCell<Modernizations>,
    pub assistance: Rc<Assistance>,
    pub case_folder: Option<std::path::PathBuf>,
    /// For each call, the repair that opened a menu for it. It is kept only if the call passes.
    pub pending_openers:
        RefCell<std::collections::BTreeMap<(String, String), super::state::Repair>>,
    /// The test id of each action that is currently paused.
    paused_tests: RefCell<Vec<String>>,
}

/// Identifies a break by its locator and its page's path.
type BreakKey = (String, String);

fn break_key(call: &LocatorCall, locator: &Locator, page: &str) -> BreakKey {
    (call.baseline_key(locator), volatile::mask(&url::path(page)))
}

/// The result of resolving a call's locator.
enum CallResolution {
    /// This locator works.
    Resolved(Locator),
    /// It works, but only after a wait that the test does not make.
    Late(Locator),
    /// This locator finds the element, but no source edit can produce it.
    Workaround(Locator, Unresolved),
    /// No element was found. If the call then fails, the break is confirmed.
    NotFound(Unresolved, BreakKey),
    /// The element may still appear. If the test fails, it is run again.
    Undecided(Option<BreakKey>),
    Unobserved,
}

/// How to resume a paused call.
pub struct CallDecision {
    resolution: CallResolution,
    /// The locator to resume with.
    pub locator: Locator,
    pub resume: ResumeOptions,
    pub waited: Duration,
}

impl CallDecision {
    /// Treats a late element as on time if it appeared within the call's own timeout, `limit`.
    pub fn accept_if_in_time(&mut self, limit: Option<Duration>) {
        if let CallResolution::Late(locator) = &self.resolution
            && limit.is_none_or(|limit| self.waited <= limit)
        {
            self.resolution = CallResolution::Resolved(locator.clone());
        }
    }
    pub fn has_element(&self) -> bool {
        matches!(
            self.resolution,
            CallResolution::Resolved(_) | CallResolution::Late(_) | CallResolution::Workaround(..)
        )
    }
}

impl<'a> Healer<'a> {
    pub fn new(context: &'a RunContext, baseline: &'a Baseline) -> Result<Self> {
        let store = RepairStore::new(context.root());
        let (rejected, precedents) = (store.rejected_ids()?, store.precedents()?.into());
        Ok(Self {
            context,
            baseline,
            rejected,
            precedents,
            state: RefCell::default(),
            shortens_waits: false,
            prefers_roles: false,
            modernizes: false,
            modernizations: RefCell::default(),
            assistance: Rc::default(),
            case_folder: None,
            pending_openers: RefCell::default(),
            paused_tests: RefCell::default(),
        })
    }

    pub fn with_mode(self, mode: &super::HealMode) -> Self {
        Self {
            modernizes: mode.modernizes,
            prefers_roles: mode.modernizes,
            assistance: mode.assistance.clone(),
            case_folder: mode.case_folder.clone(),
            ..self
        }
    }

    /// The call's locator with the repairs known so far applied.
    pub fn repaired_locator(&self, call: &LocatorCall) -> Locator {
        call.chain.locator(&self.state.borrow().changes(None)).unwrap_or(call.locator.clone())
    }

    pub async fn handle_call(&self, mut worker: WorkerConnection) {
        let Some(call) = self.context.parse_call(&worker) else { return };
        let mut decision = self.decide_call(&mut worker, &call).await;
        self.context.protect_password(&mut worker, &call, &decision.locator).await;
        if self.modernizes {
            decision.resume.extra_time +=
                self.modernize_before_call(&mut worker, &call, &is_css_or_xpath).await;
        }
        let has_passed = worker.resume(decision.resume.clone()).await;
        if self.modernizes {
            self.modernize_after_call(&mut worker, &call, &is_css_or_xpath).await;
        }
        self.take_after_screenshot(&mut worker, &call).await;
        self.record_outcome(call, decision, has_passed);
    }

    /// Waits for the call's element, and repairs its locator if that is broken.
    pub async fn decide_call(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> CallDecision {
        self.state.borrow_mut().calls.entry(call_key(call)).or_insert_with(|| call.clone());
        let (began, mut clock) = (Instant::now(), Instant::now());
        let is_action = !call.only_waits();
        self.paused_tests.borrow_mut().extend(is_action.then(|| call.test.clone()));
        let resolution = match call.action_kind {
            Some(_) => self.resolve_call(worker, call, &mut clock).await,
            None => {
                self.validate_probe(worker, call).await;
                CallResolution::Unobserved
            }
        };
        let own =
            self.paused_tests.borrow().iter().position(|test| is_action && *test == call.test);
        if let Some(own) = own {
            self.paused_tests.borrow_mut().remove(own);
        }
        let locator = match &resolution {
            CallResolution::Resolved(locator)
            | CallResolution::Late(locator)
            | CallResolution::Workaround(locator, _) => locator.clone(),
            // Leave an absence check as written. The proof shows whether it holds once repaired.
            _ if call.is_assertion && call.action_kind.is_none() => call.locator.clone(),
            _ => self.repaired_locator(call),
        };

        let (waited, is_swapped) = (clock.elapsed(), locator != call.locator);
        let remaining = call.timeout.map(|timeout| timeout.saturating_sub(waited));
        let (timeout, extra_time) = match &resolution {
            CallResolution::NotFound(_, found)
                if self.state.borrow().confirmed_breaks.contains(found) && !call.is_retried =>
            {
                (Some(Duration::ZERO), waited)
            }
            // Give it the rest of its timeout, in case the element is only slow.
            CallResolution::NotFound(..) | CallResolution::Undecided(_) => {
                (remaining, Duration::ZERO)
            }
            CallResolution::Resolved(_)
                if !is_swapped && !self.pending_openers.borrow().contains_key(&call_key(call)) =>
            {
                (
                    remaining
                        .filter(|_| waited > timeouts::MIN_CALL_TIMEOUT)
                        .map(|left| left.max(timeouts::MIN_CALL_TIMEOUT)),
                    clock - began,
                )
            }
            _ => (None, began.elapsed()),
        };
        let resume =
            ResumeOptions { swap: is_swapped.then(|| locator.clone()), timeout, extra_time };
        CallDecision { resolution, locator, resume, waited }
    }

    /// Records how the call ended.
    pub fn record_outcome(
        &self,
        call: LocatorCall,
        CallDecision { resolution, waited, .. }: CallDecision,
        has_passed: bool,
    ) {
        self.finish_opener(&call, has_passed);
        let mut state = self.state.borrow_mut();
        let is_same = |blocked: &BlockedCall| call_key(&blocked.call) == call_key(&call);
        state.blocked_calls.retain(|blocked| !is_same(blocked) || blocked.was_bypassed);
        let (unresolved, was_bypassed) = match resolution {
            CallResolution::NotFound(unresolved, found) if !has_passed => {
                state.confirmed_breaks.extend((!call.is_retried).then_some(found));
                (unresolved, false)
            }
            CallResolution::Undecided(found) if !has_passed => {
                state.confirmed_breaks.extend(found);
                state.disturbed_tests.insert(call.test);
                return;
            }
            CallResolution::Workaround(_, unresolved) => (unresolved, true),
            CallResolution::Late(_) => {
                let detail = format!(
                    "it resolved only after {:.1} s, which the test does not wait for",
                    waited.as_secs_f64()
                );
                (self.unresolved(&call, UnresolvedCause::Timing, detail), true)
            }
            _ => return,
        };
        state.blocked_calls.push(BlockedCall { call, unresolved, was_bypassed });
    }

    /// Code in `toPass` or `poll` may match nothing at first, so it gets a grace period.
    async fn is_in_retry_grace(&self, worker: &mut WorkerConnection, call: &LocatorCall) -> bool {
        if !call.is_retried || self.state.borrow().rerun_tests.contains(&call.test) {
            return false;
        }
        let counts = worker.count(&self.locator_variants(call)).await.unwrap_or_default();
        !counts.iter().any(|count| call.accepts_count(*count))
            && self
                .state
                .borrow_mut()
                .first_missed
                .entry(call_key(call))
                .or_insert_with(Instant::now)
                .elapsed()
                < timeouts::RETRY_GRACE
    }

    /// Waits for the original locator on a page where it is not yet known to be broken, since its
    /// element may just be slow. Returns whether it waited. Assertions do not wait, because the
    /// message that they check may soon disappear.
    async fn wait_for_original(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locators: &[Locator],
        counts: &[usize],
    ) -> bool {
        let is_missing =
            locators.iter().zip(counts).any(|(each, count)| *each == call.locator && *count == 0);
        if !is_missing || call.only_waits() {
            return false;
        }
        let Ok(activity) = worker.activity().await else { return false };
        let found = break_key(call, &call.locator, &activity.url);
        if self.state.borrow().confirmed_breaks.contains(&found) {
            return false;
        }
        let original = std::slice::from_ref(&call.locator);
        if let WaitOutcome::Settled { .. } = wait_for_locator(
            worker,
            call,
            original,
            &mut Instant::now(),
            |_| BreakLikelihood::Confirmed,
            || false,
        )
        .await
        {
            self.state.borrow_mut().confirmed_breaks.insert(found);
        }
        true
    }

    /// After several repairs, waiting the full timeout for each further break would take longer
    /// than the tests. Calls with a long explicit timeout are exempt: their element is known to be
    /// slow.
    fn is_redesign(&self, call: &LocatorCall) -> bool {
        let is_slow = call.has_explicit_timeout
            && call.timeout.is_none_or(|timeout| timeout > timeouts::RETRY_GRACE);
        self.state.borrow().repairs.len() >= REDESIGN_THRESHOLD && !is_slow
    }

    fn expects_breaks(&self, call: &LocatorCall) -> bool {
        self.shortens_waits && !self.state.borrow().confirmed_breaks.is_empty()
            || self.is_redesign(call)
    }

    async fn resolve_call(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        clock: &mut Instant,
    ) -> CallResolution {
        if self.is_in_retry_grace(worker, call).await {
            return CallResolution::Undecided(None);
        }
        for attempt in 0..MAX_ATTEMPTS {
            let locators = self.locator_variants(call);
            let place = |page: &str| break_key(call, &locators[0], page);
            let is_known = |page: &str| {
                attempt > 0 || self.state.borrow().confirmed_breaks.contains(&place(page))
            };
            let prior = |page: &str| match is_known(page) {
                true => BreakLikelihood::Confirmed,
                false if self.expects_breaks(call) => BreakLikelihood::Likely,
                false => BreakLikelihood::Unknown,
            };
            let is_behind = || call.only_waits() && self.paused_tests.borrow().contains(&call.test);
            let mut started = Instant::now();
            let waited =
                wait_for_locator(worker, call, &locators, &mut started, prior, is_behind).await;
            *clock = if attempt == 0 { started } else { *clock };
            let is_overdue = call.timeout.is_some_and(|limit| clock.elapsed() > limit);
            let (counts, activity, is_loading) = match waited {
                WaitOutcome::Closed => break,
                WaitOutcome::Settled { counts, activity, is_loading } => {
                    self.state.borrow_mut().confirm_time += started.elapsed();
                    (counts, activity, is_loading)
                }
                WaitOutcome::Resolved { counts, was_doubled } => {
                    if self.wait_for_original(worker, call, &locators, &counts).await {
                        continue;
                    }
                    let is_late = attempt == 0 && !call.is_retried && (is_overdue || was_doubled);
                    match self.validate_repairs(worker, call, &locators, &counts).await {
                        Ok(Some(locator)) if is_late => return CallResolution::Late(locator),
                        Ok(Some(locator)) => return CallResolution::Resolved(locator),
                        Err(PageError::Closed) => break,
                        Ok(None) | Err(PageError::Transient) => continue,
                    }
                }
            };
            // Another worker may have repaired it meanwhile.
            if self.locator_variants(call) != locators {
                continue;
            }
            let found = place(&activity.url);
            if is_loading && !is_overdue && !is_known(&activity.url) && counts[0] == 0 {
                return CallResolution::Undecided(Some(found));
            }
            self.mark_validated(call);
            worker.last_error = None;
            match self.diagnose(worker, call, &locators[0], counts[0]).await {
                Ok(Diagnosis::Repaired) => {
                    let mut state = self.state.borrow_mut();
                    state.confirmed_breaks.insert(found);
                    state.disturbed_tests.extend(call.is_retried.then(|| call.test.clone()));
                }
                Ok(Diagnosis::Unwritable(locator, unresolved)) => {
                    self.state.borrow_mut().confirmed_breaks.insert(found);
                    return CallResolution::Workaround(locator, unresolved);
                }
                Ok(Diagnosis::Declined(unresolved)) => {
                    // Otherwise it would wait out the test's whole timeout for nothing.
                    if self.is_redesign(call) && activity.is_idle() && !call.is_retried {
                        self.state.borrow_mut().confirmed_breaks.insert(found.clone());
                    }
                    return CallResolution::NotFound(
                        self.refine_cause(unresolved, call, is_loading, worker).await,
                        found,
                    );
                }
                Err(PageError::Transient) => {
                    // An error that lasts to the final attempt is no passing navigation.
                    if let Some(error) = &worker.last_error
                        && attempt + 1 == MAX_ATTEMPTS
                    {
                        let detail = format!("tenure could not read the page: {error}");
                        let cause = UnresolvedCause::NotALocator;
                        return CallResolution::NotFound(
                            self.unresolved(call, cause, detail),
                            found,
                        );
                    }
                }
                Err(PageError::Closed) => break,
            }
        }
        CallResolution::Unobserved
    }

    /// The locator with the known repairs, with each alternative choice of a repair, and as
    /// written.
    pub fn locator_variants(&self, call: &LocatorCall) -> Vec<Locator> {
        let state = self.state.borrow();
        let mut all = vec![self.repaired_locator(call)];
        for (index, repair) in state.active_repairs().filter(|(_, repair)| repair.affects(call)) {
            let choices = repair.choices.iter().skip(1).map(Vec::as_slice).chain([&[][..]]);
            all.extend(
                choices.filter_map(|changes| {
                    call.chain.locator(&state.changes(Some((index, changes))))
                }),
            );
            all.push(call.locator.clone());
        }
        let mut seen = Vec::new();
        all.retain(|locator| {
            !seen.contains(locator) && {
                seen.push(locator.clone());
                true
            }
        });
        all
    }

    /// Marks this call's repairs as validated. No choice matches here, so there is nothing to
    /// check.
    fn mark_validated(&self, call: &LocatorCall) {
        for repair in
            self.state.borrow_mut().repairs.iter_mut().filter(|repair| repair.affects(call))
        {
            repair.validated.insert(call_key(call));
            repair.needed_by.insert(call.test.clone());
        }
    }
}
