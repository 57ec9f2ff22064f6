//! Waits until a locator works, or the page has settled without it.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tenure_core::locator::Locator;

use crate::runtime::playwright::{Fault, Line, Pulse, Usage};

/// A still page is watched for as long as the use itself would wait, within these bounds.
const LEAST: Duration = Duration::from_secs(1);
const MOST: Duration = Duration::from_secs(5);
/// The DOM must have been still for this long, which is all that a known break is given.
const STILL: Duration = Duration::from_millis(400);
/// For pages that poll or animate, and so never settle.
const LIMIT: Duration = Duration::from_secs(15);

/// Two matches for longer than this would have failed a plain run.
const BRIEF: Duration = Duration::from_millis(150);

/// What is known of a break before it is waited for.
#[derive(PartialEq, Eq)]
pub enum Prior {
    None,
    /// Others have been confirmed in the same run.
    Likely,
    /// On this page.
    Confirmed,
}

pub enum Waited {
    /// One of the locators works. `was_doubled` if it first found too much.
    Works {
        counts: Vec<usize>,
        was_doubled: bool,
    },
    Settled {
        counts: Vec<usize>,
        pulse: Pulse,
        is_still: bool,
    },
    Closed,
}

/// `prior` is given the page's address. `started` moves on for
/// as long as the use `is_behind` an action that tenure holds.
pub async fn wait(
    line: &mut Line,
    usage: &Usage,
    locators: &[Locator],
    started: &mut Instant,
    prior: impl Fn(&str) -> Prior,
    is_behind: impl Fn() -> bool,
) -> Waited {
    let (mut doubled_since, mut was_doubled) = (None, false);
    // A long timeout that somebody chose says that the element is slow.
    let asked = usage.timeout.unwrap_or(MOST).max(LEAST);
    let full = if usage.is_timeout_given { asked } else { asked.min(MOST) };
    let (mut last_change, mut changes) = (*started, Vec::new());
    let mut awaited: BTreeSet<(usize, i64)> = BTreeSet::new();
    loop {
        let counts = match line.count(locators).await {
            Ok(counts) if counts.iter().any(|count| usage.works_with(*count)) => {
                return Waited::Works { counts, was_doubled };
            }
            Ok(counts) => Some(counts),
            Err(Fault::Passing) if started.elapsed() < full => None,
            Err(_) => return Waited::Closed,
        };
        let Ok(pulse) = line.pulse().await else { return Waited::Closed };
        let now: Vec<u64> = pulse.frames.iter().map(|frame| frame.changes).collect();
        if !changes.is_empty() && now != changes {
            last_change = Instant::now();
        }
        changes = now;
        // Playwright does not wait for a second match to go away.
        let is_ambiguous = counts.as_ref().is_some_and(|counts| counts[0] > 1);
        doubled_since = is_ambiguous.then(|| doubled_since.unwrap_or_else(Instant::now));
        was_doubled |= doubled_since.is_some_and(|since| since.elapsed() > BRIEF);
        if is_behind() {
            *started = Instant::now();
        }
        let prior = prior(&pulse.url);
        let is_brief = is_ambiguous || prior == Prior::Confirmed;
        let floor = match prior {
            _ if is_brief => STILL,
            Prior::Likely if pulse.is_foreseeable() => LEAST,
            _ => full,
        };
        let timers = pulse
            .frames
            .iter()
            .enumerate()
            .flat_map(|(index, frame)| frame.timers.iter().map(move |id| (index, *id)));
        let timers: BTreeSet<_> = timers.collect();
        // A timer that is set later than this is the page's own heartbeat.
        awaited =
            if started.elapsed() < floor && !is_ambiguous { timers } else { &awaited & &timers };
        let is_loading = pulse.is_loading();
        let is_quiet = last_change.elapsed() >= STILL || started.elapsed() > floor + MOST / 2;
        let is_still = !is_loading && awaited.is_empty() && is_quiet;
        let limit = match (is_ambiguous, is_brief) {
            (true, _) => LEAST * 2,
            (_, true) => full.min(MOST),
            _ => full.max(LIMIT),
        };
        match counts {
            Some(counts)
                if started.elapsed() >= floor && is_still || started.elapsed() >= limit =>
            {
                return Waited::Settled { counts, is_still: is_still || !is_loading, pulse };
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
