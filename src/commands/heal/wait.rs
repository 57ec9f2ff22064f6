//! Waits until a locator works, or the page has settled without it.

use std::time::{Duration, Instant};

use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::matcher::Relaxation;
use tenure_core::page::activity::PageActivity;
use tenure_core::page::settle::{SettleState, SettleWait};
use tenure_core::timeouts::{self, WaitLimits};

use crate::runtime::playwright::{LocatorCall, PageError, WorkerConnection};

/// How likely the locator is to be broken, before waiting for it.
#[derive(PartialEq, Eq)]
pub enum BreakLikelihood {
    /// There is no baseline to tell a late element from a lookalike that is there already.
    Unrecorded,
    Unknown,
    /// Other breaks have been confirmed in the same run.
    Likely,
    /// This break has been confirmed on this page.
    Confirmed,
}

/// A page that has settled without the element.
pub struct SettledPage {
    /// The number of matches of the first locator.
    pub count: usize,
    pub activity: PageActivity,
    pub is_loading: bool,
}

pub enum WaitOutcome {
    /// One of the locators works. `was_doubled` if it first matched several elements.
    Resolved {
        counts: Vec<usize>,
        was_doubled: bool,
    },
    Settled(SettledPage),
    Closed,
}

/// `prior` is called with the page's URL. `started` is reset for as long as `is_behind` says that
/// the call is waiting on an action that tenure has paused.
pub async fn wait_for_locator(
    worker: &mut WorkerConnection,
    call: &LocatorCall,
    locators: &[Locator],
    started: &mut Instant,
    prior: impl Fn(&str) -> BreakLikelihood,
    is_behind: impl Fn() -> bool,
) -> WaitOutcome {
    let mut wait = SettleWait::default();
    let mut doubled_since = None;
    let mut was_doubled = false;
    let mut last_sample = None;
    loop {
        let counts = match count_usable(worker, call, locators).await {
            Ok(counts) if counts.iter().any(|count| call.accepts_count(*count)) => {
                return WaitOutcome::Resolved { counts, was_doubled };
            }
            Ok(counts) => Some(counts),
            Err(PageError::Transient) if started.elapsed() < full_wait(call) => None,
            Err(_) => return WaitOutcome::Closed,
        };
        let is_ambiguous = counts.as_ref().is_some_and(|counts| counts[0] > 1);
        doubled_since = is_ambiguous.then(|| doubled_since.unwrap_or_else(Instant::now));
        was_doubled |=
            doubled_since.is_some_and(|since| since.elapsed() > timeouts::AMBIGUITY_GRACE);
        // The counts must be newer than the sample, or the element could have come between them.
        if let (Some((activity, is_loading)), Some(counts)) = (last_sample.take(), counts) {
            return WaitOutcome::Settled(SettledPage { count: counts[0], activity, is_loading });
        }

        let Ok(activity) = worker.activity().await else { return WaitOutcome::Closed };
        if is_behind() {
            *started = Instant::now();
            wait = SettleWait::default();
        }
        let limits = wait_limits(call, is_ambiguous, prior(&activity.url), &activity);
        match wait.update(started.elapsed(), &activity, &limits) {
            SettleState::Wait(pause) => tokio::time::sleep(pause).await,
            SettleState::Settled | SettleState::TimedOut => {
                let is_loading = activity.is_loading(&limits);
                last_sample = Some((activity, is_loading));
            }
        }
    }
}

/// Each locator's matches. A `.first()` that takes a hidden copy of a visible element has none.
async fn count_usable(
    worker: &mut WorkerConnection,
    call: &LocatorCall,
    locators: &[Locator],
) -> Result<Vec<usize>, PageError> {
    let mut counts = worker.count(locators).await?;
    for (locator, count) in locators.iter().zip(&mut counts) {
        let visible_only = Relaxation::visible_only(locator).filter(|_| call.needs_visible_element);
        if let Some(Relaxation { revisions, .. }) = visible_only.filter(|_| *count > 0) {
            let both =
                [locator.clone().with(LocatorPart::Visible(true)), locator.revised(&revisions)];
            *count = if worker.count(&both).await? == [0, 1] { 0 } else { *count };
        }
    }
    Ok(counts)
}

/// The wait on an idle page. An explicit long timeout means that the element is slow.
fn full_wait(call: &LocatorCall) -> Duration {
    let timeout =
        call.timeout.unwrap_or(timeouts::MAX_ELEMENT_WAIT).max(timeouts::MIN_ELEMENT_WAIT);
    if call.has_explicit_timeout { timeout } else { timeout.min(timeouts::MAX_ELEMENT_WAIT) }
}

fn wait_limits(
    call: &LocatorCall,
    is_ambiguous: bool,
    prior: BreakLikelihood,
    activity: &PageActivity,
) -> WaitLimits {
    if is_ambiguous {
        let limits = WaitLimits::for_element(timeouts::HEAL_QUIET, timeouts::AMBIGUOUS_WAIT);
        return WaitLimits { new_timers: Duration::ZERO, polling_timers: Duration::ZERO, ..limits };
    }
    let full = full_wait(call);
    let longest = full.max(timeouts::BUSY_PAGE);
    match prior {
        BreakLikelihood::Confirmed => {
            WaitLimits::for_element(timeouts::HEAL_QUIET, full.min(timeouts::MAX_ELEMENT_WAIT))
        }
        BreakLikelihood::Likely if activity.is_predictable() => {
            WaitLimits::for_element(timeouts::MIN_ELEMENT_WAIT, longest)
        }
        // Nothing shows that a socket is about to bring something.
        BreakLikelihood::Unrecorded if activity.has_open_socket() && !call.only_waits() => {
            WaitLimits::for_element(call.timeout.unwrap_or(longest).clamp(full, longest), longest)
        }
        _ => WaitLimits::for_element(full, longest),
    }
}
