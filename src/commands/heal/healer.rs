//! Intercepts each locator call before Playwright runs it, and swaps in a repair if it is broken.

use std::cell::{Ref, RefCell, RefMut};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tenure_core::flow::url;
use tenure_core::locator::Locator;
use tenure_core::locator_gen::distinct;
use tenure_core::matcher::Precedent;
use tenure_core::text::volatile;
use tenure_core::timeouts;

use super::assist::{Assistance, Person};
use super::diagnose::Diagnosis;
use super::modernize::{Modernizations, is_css_or_xpath};
use super::optional_calls::{RepairedAbsence, require_element};
use super::state::{BlockedCall, BreakKey, CallKey, HealState, Repair, call_key};
use super::steps::Steps;
use super::wait::{BreakLikelihood, SettledPage, WaitOutcome, wait_for_locator};
use super::{Cause, PageResult, Unresolved};
use crate::runtime::playwright::{
    LocatorCall, PageError, ResumeOptions, RunContext, WorkerConnection,
};
use crate::store::{Baseline, Rejections, RepairStore};
use crate::sys::error::Result;

/// Each attempt may repair one frame of a locator, or find that the page has changed meanwhile.
const MAX_ATTEMPTS: usize = 6;

/// With this many repairs in one run, the app is assumed to have been redesigned.
const REDESIGN_THRESHOLD: usize = 5;

pub struct Healer<'a> {
    pub context: &'a RunContext,
    pub baseline: &'a Baseline,
    pub rejected: Rejections,
    pub precedents: Rc<[Precedent]>,
    pub state: RefCell<HealState>,
    /// After a chain's first confirmed break, it waits only one second on an idle page. A chain's
    /// run also checks its working locators itself.
    pub is_for_chain: bool,
    /// A broken selector becomes a role locator, even where a smaller edit would do.
    pub prefers_roles: bool,
    /// Working selectors become role locators too.
    pub modernizes: bool,
    pub modernizations: RefCell<Modernizations>,
    pub assistance: Rc<Assistance>,
    pub person: Option<Person<'a>>,
    pub case_folder: Option<PathBuf>,
    /// For each call, the repair that opened a menu for it. It is kept only if the call passes.
    pub pending_openers: RefCell<BTreeMap<CallKey, Repair>>,
    /// The test id of each action that is currently paused.
    paused_tests: RefCell<Vec<String>>,
}

fn break_key(call: &LocatorCall, locator: &Locator, page: &str) -> BreakKey {
    (call.baseline_key(locator), volatile::mask(&url::path(page)))
}

/// The result of resolving a call's locator.
enum Resolution {
    /// This locator works.
    Resolved(Locator),
    /// The call selects this option, which must now be clicked.
    Option(Locator),
    /// It works, but only after a wait that the test does not make.
    Late(Locator),
    /// This locator finds the element, but no source edit can produce it.
    Workaround(Locator, Unresolved),
    /// No element was found. If the call then fails, the break is confirmed.
    NotFound(Unresolved, BreakKey),
    /// Steps were tried in vain, and the call must not run.
    Stopped(Unresolved),
    /// The element may still appear. If the test fails, it is run again.
    Undecided(Option<BreakKey>),
    Unobserved,
}

impl From<Steps> for Resolution {
    fn from(steps: Steps) -> Self {
        match steps {
            Steps::LeadTo(locator) => Self::Resolved(locator),
            Steps::LeadToOption(locator) => Self::Option(locator),
            Steps::Declined(unresolved) => Self::Stopped(unresolved),
        }
    }
}

impl Resolution {
    fn locator(&self) -> Option<&Locator> {
        match self {
            Self::Resolved(found)
            | Self::Option(found)
            | Self::Late(found)
            | Self::Workaround(found, _) => Some(found),
            _ => None,
        }
    }
}

/// How to resume a paused call.
pub struct CallDecision {
    resolution: Resolution,
    /// The locator to resume with.
    pub locator: Locator,
    pub resume: ResumeOptions,
    pub waited: Duration,
    absence: Option<RepairedAbsence>,
}

impl CallDecision {
    /// Treats a late element as on time if it appeared within the call's own timeout, `limit`.
    pub fn accept_if_in_time(&mut self, limit: Option<Duration>) {
        if let Resolution::Late(locator) = &self.resolution
            && limit.is_none_or(|limit| self.waited <= limit)
        {
            self.resolution = Resolution::Resolved(locator.clone());
        }
    }

    pub fn has_element(&self) -> bool {
        self.resolution.locator().is_some()
    }
}

impl<'a> Healer<'a> {
    pub fn new(context: &'a RunContext, baseline: &'a Baseline) -> Result<Self> {
        let store = RepairStore::new(context.root());
        Ok(Self {
            context,
            baseline,
            rejected: store.rejections()?,
            precedents: store.precedents()?.into(),
            state: RefCell::default(),
            is_for_chain: false,
            prefers_roles: false,
            modernizes: false,
            modernizations: RefCell::default(),
            assistance: Rc::default(),
            person: None,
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

    pub fn state(&self) -> Ref<'_, HealState> {
        self.state.borrow()
    }

    pub fn state_mut(&self) -> RefMut<'_, HealState> {
        self.state.borrow_mut()
    }

    /// The call's locator with the repairs known so far applied.
    pub fn repaired_locator(&self, call: &LocatorCall) -> Locator {
        call.chain.locator(&self.state().changes()).unwrap_or(call.locator.clone())
    }

    pub async fn handle_call(&self, mut worker: WorkerConnection) {
        let Some(call) = self.context.parse_call(&worker) else { return };
        let call = require_element(&mut worker, call).await;
        let mut decision = self.decide_call(&mut worker, &call).await;
        self.context.protect_password(&mut worker, &call, &decision.locator).await;
        if self.modernizes {
            decision.resume.extra_time +=
                self.modernize_before_call(&mut worker, &call, &is_css_or_xpath).await;
        }
        if let Err(reason) = self.admit(&mut worker, &call, &mut decision).await {
            return worker.abort(&reason).await;
        }
        let has_passed = worker.resume(decision.resume.clone()).await;
        // A query returns whether or not its element is there.
        let has_passed = has_passed && (!call.is_query() || decision.has_element());
        if let Some(absence) = decision.absence.take() {
            self.review_absence(&mut worker, &call, absence).await;
        }
        self.await_trial(&mut worker, &call).await;
        if self.modernizes {
            self.modernize_after_call(&mut worker, &call, &is_css_or_xpath).await;
        }
        self.take_after_screenshot(&mut worker, &call).await;
        let test = call.test.clone();
        self.record_outcome(call, decision, has_passed);
        if let Err(reason) = self.check_trials(&test) {
            worker.abort(&reason).await;
        }
    }

    /// The last check before a call runs. The error says why it must not.
    pub async fn admit(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        decision: &mut CallDecision,
    ) -> std::result::Result<(), String> {
        // An element that added steps have led to is not expected to be as it was recorded.
        let is_replaced = self.pending_openers.borrow().contains_key(&call_key(call))
            && self.repaired_locator(call) != decision.locator;
        // After a step that was aborted, the page is in a state that the test never reaches.
        if let Resolution::Stopped(unresolved) = &decision.resolution {
            let reason = unresolved.detail.clone();
            let unresolved = unresolved.clone();
            let blocked = BlockedCall { call: call.clone(), unresolved, was_bypassed: false };
            self.state_mut().blocked_calls.push(blocked);
            return Err(reason);
        }
        if !decision.has_element() || is_replaced {
            return self.check_trials(&call.test);
        }
        let started = Instant::now();
        let result = self.before_action(worker, call, &decision.locator).await;
        decision.resume.extra_time += started.elapsed();
        result
    }

    /// Waits for the call's element, and repairs its locator if that is broken.
    pub async fn decide_call(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
    ) -> CallDecision {
        self.state_mut().calls.entry(call_key(call)).or_insert_with(|| call.clone());
        let (began, mut clock) = (Instant::now(), Instant::now());
        let is_action = !call.only_waits();
        self.paused_tests.borrow_mut().extend(is_action.then(|| call.test.clone()));
        let is_absence = call.is_assertion && call.action_kind.is_none();
        let absence =
            (is_absence && !self.is_for_chain).then(|| self.repair_absence(call)).flatten();
        let mut resolution = Resolution::Unobserved;
        if call.action_kind.is_some() {
            resolution = self.resolve_call(worker, call, &mut clock).await;
        } else if absence.is_none() {
            self.validate_probe(worker, call).await;
        }
        if let Resolution::Resolved(locator) = &resolution
            && let Some(steps) = self.clear_obstacle(worker, call, locator).await
        {
            resolution = steps.into();
        }
        let mut paused = self.paused_tests.borrow_mut();
        if let Some(own) = paused.iter().position(|test| is_action && *test == call.test) {
            paused.remove(own);
        }
        let locator = match resolution.locator() {
            Some(locator) => locator.clone(),
            // Leave an absence check as written. The proof shows whether it holds once repaired.
            None if is_absence && absence.is_none() => call.locator.clone(),
            None => self.repaired_locator(call),
        };

        let waited = clock.elapsed();
        let swap = (locator != call.locator).then(|| locator.clone());
        let remaining = call.timeout.map(|timeout| timeout.saturating_sub(waited));
        let has_opener = self.pending_openers.borrow().contains_key(&call_key(call));
        let (timeout, extra_time) = match &resolution {
            Resolution::NotFound(_, key) if self.is_confirmed(key) && !call.is_retried => {
                (Some(Duration::ZERO), waited)
            }
            // The page may yet change, but a call with no timeout of its own would take the test's.
            Resolution::NotFound(..) if remaining.is_none() && !self.is_for_chain => {
                (Some(timeouts::BUSY_PAGE.saturating_sub(waited)), Duration::ZERO)
            }
            // Give it the rest of its timeout, in case the element is only slow.
            Resolution::NotFound(..) | Resolution::Undecided(_) => (remaining, Duration::ZERO),
            Resolution::Resolved(_) if swap.is_none() && !has_opener => {
                let left = remaining.filter(|_| waited > timeouts::MIN_CALL_TIMEOUT);
                (left.map(|left| left.max(timeouts::MIN_CALL_TIMEOUT)), clock - began)
            }
            _ => (None, began.elapsed()),
        };
        let only_clicks = matches!(resolution, Resolution::Option(_));
        let resume = ResumeOptions { swap, timeout, extra_time, only_clicks };
        CallDecision { resolution, locator, resume, waited, absence }
    }

    pub fn is_recorded(&self, call: &LocatorCall) -> bool {
        self.baseline.for_locator(&call.baseline_key(&call.locator)).next().is_some()
    }

    fn is_confirmed(&self, key: &BreakKey) -> bool {
        self.state().confirmed_breaks.contains(key)
    }

    fn confirm(&self, key: BreakKey) {
        self.state_mut().confirmed_breaks.insert(key);
    }

    /// Records how the call ended.
    pub fn record_outcome(&self, call: LocatorCall, decision: CallDecision, has_passed: bool) {
        self.finish_opener(&call, has_passed);
        let mut state = self.state_mut();
        let is_same = |blocked: &BlockedCall| call_key(&blocked.call) == call_key(&call);
        state.blocked_calls.retain(|blocked| !is_same(blocked) || blocked.was_bypassed);
        let (unresolved, was_bypassed) = match decision.resolution {
            Resolution::NotFound(unresolved, found) if !has_passed => {
                state.confirmed_breaks.extend((!call.is_retried).then_some(found));
                (unresolved, false)
            }
            Resolution::Undecided(found) if !has_passed => {
                state.confirmed_breaks.extend(found);
                state.disturbed_tests.insert(call.test);
                return;
            }
            Resolution::Workaround(_, unresolved) => (unresolved, true),
            Resolution::Late(_) => {
                let seconds = decision.waited.as_secs_f64();
                let detail = format!(
                    "it resolved only after {seconds:.1} s, which the test does not wait for"
                );
                (self.unresolved(&call, Cause::Timing, detail), true)
            }
            _ => return,
        };
        state.blocked_calls.push(BlockedCall { call: call.clone(), unresolved, was_bypassed });
        drop(state);
        self.demote_contradicted(&call);
    }

    /// Code in `toPass` or `poll` may match nothing at first, so it gets a grace period.
    async fn is_in_retry_grace(&self, worker: &mut WorkerConnection, call: &LocatorCall) -> bool {
        if !call.is_retried || self.state().rerun_tests.contains(&call.test) {
            return false;
        }
        let counts = worker.count(&self.locator_variants(call)).await.unwrap_or_default();
        if counts.iter().any(|count| call.accepts_count(*count)) {
            return false;
        }
        let mut state = self.state_mut();
        let since = state.first_missed.entry(call_key(call)).or_insert_with(Instant::now);
        since.elapsed() < timeouts::RETRY_GRACE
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
        let key = break_key(call, &call.locator, &activity.url);
        if self.is_confirmed(&key) {
            return false;
        }
        let original = std::slice::from_ref(&call.locator);
        let prior = |_: &str| BreakLikelihood::Confirmed;
        let outcome =
            wait_for_locator(worker, call, original, &mut Instant::now(), prior, || false).await;
        if matches!(outcome, WaitOutcome::Settled(_)) {
            self.confirm(key);
        }
        true
    }

    /// After several repairs, waiting the full timeout for each further break would take longer
    /// than the tests. Calls with a long explicit timeout are exempt: their element is known to be
    /// slow.
    fn is_redesign(&self, call: &LocatorCall) -> bool {
        let is_slow = call.has_explicit_timeout
            && call.timeout.is_none_or(|timeout| timeout > timeouts::RETRY_GRACE);
        self.state().repairs.len() >= REDESIGN_THRESHOLD && !is_slow
    }

    fn expects_breaks(&self, call: &LocatorCall) -> bool {
        self.is_for_chain && !self.state().confirmed_breaks.is_empty() || self.is_redesign(call)
    }

    async fn resolve_call(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        clock: &mut Instant,
    ) -> Resolution {
        if self.is_in_retry_grace(worker, call).await {
            return Resolution::Undecided(None);
        }
        let mut has_waited_for_best = false;
        for attempt in 0..MAX_ATTEMPTS {
            let locators = self.locator_variants(call);
            let place = |page: &str| break_key(call, &locators[0], page);
            let is_known = |page: &str| attempt > 0 || self.is_confirmed(&place(page));
            let prior = |page: &str| match is_known(page) {
                true => BreakLikelihood::Confirmed,
                false if self.expects_breaks(call) => BreakLikelihood::Likely,
                false if !self.is_recorded(call) => BreakLikelihood::Unrecorded,
                false => BreakLikelihood::Unknown,
            };
            let is_behind = || call.only_waits() && self.paused_tests.borrow().contains(&call.test);
            let mut started = Instant::now();
            let waited =
                wait_for_locator(worker, call, &locators, &mut started, prior, is_behind).await;
            *clock = if attempt == 0 { started } else { *clock };
            let is_overdue = call.timeout.is_some_and(|limit| clock.elapsed() > limit);
            let page = match waited {
                WaitOutcome::Closed => break,
                WaitOutcome::Settled(page) => page,
                WaitOutcome::Resolved { counts, was_doubled } => {
                    if self.wait_for_original(worker, call, &locators, &counts).await {
                        continue;
                    }
                    // A worse choice may find something else before the element itself has come.
                    let is_only_by_others = locators.iter().zip(&counts).all(|(each, count)| {
                        !call.accepts_count(*count)
                            || ![&locators[0], &call.locator].contains(&each)
                    });
                    if is_only_by_others && !has_waited_for_best {
                        has_waited_for_best = true;
                        let (best, clock) = (&locators[..1], &mut Instant::now());
                        wait_for_locator(
                            worker,
                            call,
                            best,
                            clock,
                            |_| BreakLikelihood::Likely,
                            || false,
                        )
                        .await;
                        continue;
                    }
                    let is_late = attempt == 0 && !call.is_retried && (is_overdue || was_doubled);
                    match self.validate_repairs(worker, call, &locators, &counts).await {
                        Ok(Some(locator)) if is_late => return Resolution::Late(locator),
                        Ok(Some(locator)) => return Resolution::Resolved(locator),
                        Err(PageError::Closed) => break,
                        Ok(None) | Err(PageError::Transient) => continue,
                    }
                }
            };
            self.state_mut().confirm_time += started.elapsed();
            // Another worker may have repaired it meanwhile.
            if self.locator_variants(call) != locators {
                continue;
            }
            let key = place(&page.activity.url);
            if page.is_loading && !is_overdue && !is_known(&page.activity.url) && page.count == 0 {
                return Resolution::Undecided(Some(key));
            }
            match self.resolve_break(worker, call, &locators[0], &page, key.clone()).await {
                Ok(Some(resolution)) => return resolution,
                // An error that lasts to the final attempt is no passing navigation.
                Err(PageError::Transient) if attempt + 1 == MAX_ATTEMPTS => {
                    let Some(error) = &worker.last_error else { break };
                    let detail = format!("tenure could not read the page: {error}");
                    let unresolved = self.unresolved(call, Cause::NotALocator, detail);
                    return Resolution::NotFound(unresolved, key);
                }
                Ok(None) | Err(PageError::Transient) => {}
                Err(PageError::Closed) => break,
            }
        }
        Resolution::Unobserved
    }

    /// `None` if the locator was repaired, and is to be tried again.
    async fn resolve_break(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        locator: &Locator,
        page: &SettledPage,
        key: BreakKey,
    ) -> PageResult<Option<Resolution>> {
        // No choice of a repair matches here, so there is nothing to validate.
        for repair in self.state_mut().affecting(call) {
            repair.validated.insert(call_key(call));
            repair.needed_by.insert(call.test.clone());
        }
        worker.last_error = None;
        Ok(match self.diagnose(worker, call, locator, page.count).await? {
            Diagnosis::Repaired => {
                self.confirm(key);
                self.state_mut().disturbed_tests.extend(call.is_retried.then(|| call.test.clone()));
                None
            }
            Diagnosis::Steps(steps) => Some(steps.into()),
            // Another worker has repaired it meanwhile.
            _ if self.repaired_locator(call) != *locator => None,
            Diagnosis::Unwritable(locator, unresolved) => {
                self.confirm(key);
                self.find_contradictions(worker, call, &unresolved).await;
                Some(Resolution::Workaround(locator, unresolved))
            }
            Diagnosis::Declined(unresolved) => {
                // Otherwise it would wait out the test's whole timeout for nothing.
                let is_final =
                    page.activity.is_idle() && (!self.is_for_chain || self.is_redesign(call));
                if (is_final || self.person.is_some()) && !call.is_retried {
                    self.confirm(key.clone());
                }
                let refined = self.refine_cause(unresolved, call, page.is_loading, worker).await;
                self.find_contradictions(worker, call, &refined).await;
                Some(Resolution::NotFound(refined, key))
            }
        })
    }

    /// The locator with the known repairs, with each alternative choice of a repair, and as
    /// written.
    pub fn locator_variants(&self, call: &LocatorCall) -> Vec<Locator> {
        let state = self.state();
        let mut all = vec![self.repaired_locator(call)];
        for (index, repair) in state.active_repairs().filter(|(_, repair)| repair.affects(call)) {
            let choices = repair.choices.iter().skip(1).map(Vec::as_slice).chain([&[][..]]);
            all.extend(choices.filter_map(|choice| state.locator_with(call, index, choice)));
            all.push(call.locator.clone());
        }
        distinct(all)
    }
}
