//! Waits until a locator works, or the page has settled without it.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tenure_core::locator::Locator;

use crate::runtime::playwright::{LocatorCall, PageActivity, PageError, WorkerConnection};

/// On an idle page, the wait is the call's own timeout, clamped to these bounds.
const MIN_WAIT: Duration = Duration::from_secs(1);
const MAX_WAIT: Duration = Duration::from_secs(5);
/// How long the DOM must be unchanged. A confirmed break waits only this long.
const DOM_QUIET_TIME: Duration = Duration::from_millis(400);
/// For pages that poll or animate, and so never settle.
const BUSY_PAGE_LIMIT: Duration = Duration::from_secs(15);

/// Two matches for longer than this would have failed a plain run.
const AMBIGUITY_GRACE: Duration = Duration::from_millis(150);

/// How likely the locator is to be broken, before waiting for it.
#[derive(PartialEq, Eq)]
pub enum BreakLikelihood {
    Unknown,
    /// Other breaks have been confirmed in the same run.
    Likely,
    /// This break has been confirmed on this page.
    Confirmed,
}

pub enum WaitOutcome {
    /// One of the locators works. `was_doubled` if it first matched several elements.
    Resolved {
        counts: Vec<usize>,
        was_doubled: bool,
    },
    Settled {
        counts: Vec<usize>,
        activity: PageActivity,
        is_still: bool,
    },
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
    let (mut doubled_since, mut was_doubled) = (None, false);
    // An explicit long timeout means that the element is slow.
    let asked = call.timeout.unwrap_or(MAX_WAIT).max(MIN_WAIT);
    let full = if call.has_explicit_timeout { asked } else { asked.min(MAX_WAIT) };
    let (mut last_change, mut changes) = (*started, Vec::new());
    let mut awaited: BTreeSet<(usize, i64)> = BTreeSet::new();
    loop {
        let counts = match worker.count(locators).await {
            Ok(counts) if counts.iter().any(|count| call.accepts_count(*count)) => {
                return WaitOutcome::Resolved { counts, was_doubled };
            }
            Ok(counts) => Some(counts),
            Err(PageError::Transient) if started.elapsed() < full => None,
            Err(_) => return WaitOutcome::Closed,
        };
        let Ok(activity) = worker.activity().await else { return WaitOutcome::Closed };
        let now: Vec<u64> = activity.frames.iter().map(|frame| frame.changes).collect();
        if !changes.is_empty() && now != changes {
            last_change = Instant::now();
        }
        changes = now;
        // Playwright does not wait for a second match to go away.
        let is_ambiguous = counts.as_ref().is_some_and(|counts| counts[0] > 1);
        doubled_since = is_ambiguous.then(|| doubled_since.unwrap_or_else(Instant::now));
        was_doubled |= doubled_since.is_some_and(|since| since.elapsed() > AMBIGUITY_GRACE);
        if is_behind() {
            *started = Instant::now();
        }
        let prior = prior(&activity.url);
        let is_brief = is_ambiguous || prior == BreakLikelihood::Confirmed;
        let floor = match prior {
            _ if is_brief => DOM_QUIET_TIME,
            BreakLikelihood::Likely if activity.is_predictable() => MIN_WAIT,
            _ => full,
        };
        let timers = activity
            .frames
            .iter()
            .enumerate()
            .flat_map(|(index, frame)| frame.timers.iter().map(move |id| (index, *id)));
        let timers: BTreeSet<_> = timers.collect();
        // Timers set after the minimum wait are background polling, and are ignored.
        awaited =
            if started.elapsed() < floor && !is_ambiguous { timers } else { &awaited & &timers };
        let is_loading = activity.is_loading();
        let is_quiet =
            last_change.elapsed() >= DOM_QUIET_TIME || started.elapsed() > floor + MAX_WAIT / 2;
        let is_still = !is_loading && awaited.is_empty() && is_quiet;
        let limit = match (is_ambiguous, is_brief) {
            (true, _) => MIN_WAIT * 2,
            (_, true) => full.min(MAX_WAIT),
            _ => full.max(BUSY_PAGE_LIMIT),
        };
        match counts {
            Some(counts)
                if started.elapsed() >= floor && is_still || started.elapsed() >= limit =>
            {
                return WaitOutcome::Settled {
                    counts,
                    is_still: is_still || !is_loading,
                    activity,
                };
            }
            _ => {
                tokio::time::sleep(
                    (started.elapsed() / 8)
                        .clamp(Duration::from_millis(15), Duration::from_millis(150)),
                )
                .await
            }
        }
    }
}
