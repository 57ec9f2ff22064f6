//! Tells whether a sleep or a short timeout ended before the page was ready.
//!
//! The race is never run to its end to find out, since the losing side may click the wrong thing.

use std::time::{Duration, Instant};

use tenure_core::dom::changes::{self, Kind};
use tenure_core::locator::Locator;
use tenure_core::text::volatile;

use super::mender::Mender;
use crate::runtime::chain::Play;
use crate::runtime::playwright::{Line, Usage, View};

const POLL: Duration = Duration::from_millis(60);
/// A page that works for longer than this polls or animates.
const LONGEST_WORK: Duration = Duration::from_secs(15);

impl Mender<'_> {
    /// Holds the operation after a sleep, or one with a `short` timeout, while the page is still at
    /// work. Returns how long its element took to come.
    pub async fn outlast_race(
        &self,
        play: &Play<'_>,
        line: &mut Line,
        usage: &Usage,
        short: Option<Duration>,
    ) -> Duration {
        let sleep = self.sleep.take().filter(|_| {
            !usage.is_retried
                && !matches!(line.method(), "goto" | "goBack" | "goForward" | "reload")
        });
        let (locator, has_locator) = ([self.healer.current(usage)], !usage.locator.0.is_empty());
        if sleep.is_none() && short.is_none() {
            return Duration::ZERO;
        }
        let is_absent = usage.purpose.is_some()
            && has_locator
            && line.count(&locator).await.is_ok_and(|counts| counts[0] == 0);
        let waits_itself = is_absent || usage.is_assertion || line.method().starts_with("waitFor");
        if if waits_itself { short.is_none() || !is_absent } else { sleep.is_none() } {
            return Duration::ZERO;
        }
        let started = Instant::now();
        let Some(before) = line.view(&Locator::default()).await else { return Duration::ZERO };
        let picked_before = picked(line, &before, &locator[0]).await;
        let mut has_worked = false;
        while is_at_work(play, line, &before).await {
            if started.elapsed() > LONGEST_WORK {
                return Duration::ZERO;
            }
            has_worked = true;
            tokio::time::sleep(POLL).await;
            if is_absent && line.count(&locator).await.is_ok_and(|counts| counts[0] > 0) {
                break;
            }
        }
        let taken = if has_worked { started.elapsed() } else { return Duration::ZERO };
        if !is_absent {
            // An answer has yet to be drawn.
            tokio::time::sleep(POLL * 2).await;
        }
        let Some(after) = line.view(&Locator::default()).await else { return Duration::ZERO };
        let is_lost = match short {
            Some(short) if is_absent => taken > short,
            // What a key does depends on all that the page shows.
            _ if !has_locator || line.method() == "press" => true,
            _ => picked(line, &after, &locator[0]).await != picked_before,
        };
        if let Some(callers) = sleep.filter(|_| is_lost) {
            self.replace_sleep(line, usage, &callers, (&before, &after), taken).await;
        }
        if is_absent { taken } else { Duration::ZERO }
    }
}

/// What the elements that a locator finds read.
async fn picked(line: &mut Line, view: &View, locator: &Locator) -> Vec<String> {
    if locator.by_frame().len() > 1 || locator.0.is_empty() {
        return Vec::new();
    }
    let found = line.query(view, std::slice::from_ref(locator)).await.unwrap_or_default();
    found
        .iter()
        .flat_map(|numbers| view.ids(numbers))
        .map(|id| without_clocks(&view.page.label(id)))
        .collect()
}

fn without_clocks(text: &str) -> String {
    let mut tokens = volatile::tokens(text);
    tokens.retain(|token| token.kind == volatile::Kind::Date);
    volatile::generalize(text, &tokens)
}

async fn is_at_work(play: &Play<'_>, line: &mut Line, before: &View) -> bool {
    let pulse = line.pulse().await.unwrap_or_default();
    let kinds: Vec<Kind> =
        changes::messages(&before.page).iter().map(|message| message.kind).collect();
    // The timer of a notice only takes it away, and the next step may want to see it.
    let counts_timers = kinds.contains(&Kind::Progress) || !kinds.contains(&Kind::Announcement);
    play.is_loading(line).await
        || pulse.frames.iter().any(|frame| frame.busy || counts_timers && !frame.timers.is_empty())
}
