//! Waits until a page has finished reacting: loaded, no requests, no timers, no changes.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use super::{Fault, Outcome, Page};

const POLL: Duration = Duration::from_millis(15);
const QUIET: Duration = Duration::from_millis(50);
const LONGEST_LOAD: Duration = Duration::from_secs(30);
/// Clocks and animations never stop, so changes and timers are waited for only so long.
const LONGEST_UNREST: Duration = Duration::from_millis(2100);
const LONGEST_BUSY: Duration = Duration::from_secs(10);

/// The page's condition at one moment.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Calm {
    quiet_for: f64,
    /// It shows a spinner or has an `aria-busy` region.
    pub busy: bool,
    pending: u32,
    /// Longer timers that the last click or key press started, and that are still to fire.
    pub delayed: u32,
    /// How many short timers the document has started so far.
    pub started: u32,
}

impl Page {
    /// Returns when no frame is loading.
    pub async fn loaded(&self) {
        let start = Instant::now();
        while self.activity().is_loading() {
            if start.elapsed() > LONGEST_LOAD {
                self.activity().give_up_loading();
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    pub async fn calm(&self) -> Outcome<Calm> {
        let page: Calm = self.ask_main("pulse", json!([])).await?;
        let timers = self.evaluate(None, "window[Symbol.for('tenure.timers')]?.()").await?;
        let timers: Calm = serde_json::from_value(timers).unwrap_or_default();
        Ok(Calm { quiet_for: page.quiet_for, busy: page.busy, ..timers })
    }

    /// Whether something is visibly under way, so that waiting longer may help.
    pub async fn is_working(&self) -> bool {
        let has_traffic = self.activity().is_loading() || self.activity().has_traffic(QUIET);
        has_traffic || self.calm().await.is_ok_and(|calm| calm.busy)
    }

    /// False if the page, once loaded, was still at work after `limit`. A spinner that was
    /// already there `before` the action is not waited for.
    pub async fn settle(&self, before: Calm, limit: Duration) -> Outcome<bool> {
        let (start, mut loaded, mut idle) = (Instant::now(), Instant::now(), Instant::now());
        loop {
            tokio::time::sleep(POLL).await;
            if self.activity().is_loading() {
                self.loaded().await;
                loaded = Instant::now();
            }
            let calm = match self.calm().await {
                _ if self.is_closed() => return Ok(true),
                Err(Fault::Stale) if start.elapsed() < LONGEST_LOAD => continue,
                calm => calm?,
            };
            let has_traffic = self.activity().is_loading() || self.activity().has_traffic(QUIET);
            if has_traffic {
                idle = Instant::now();
            }
            let is_restless = calm.pending > 0 || calm.quiet_for < QUIET.as_millis() as f64;
            let is_busy = calm.busy && !before.busy && idle.elapsed() < LONGEST_BUSY;
            if !(has_traffic
                || is_busy
                || is_restless
                    && idle.elapsed() < LONGEST_UNREST
                    && loaded.elapsed() < 2 * LONGEST_UNREST)
            {
                return Ok(true);
            }
            if loaded.elapsed() > limit || start.elapsed() > LONGEST_LOAD {
                return Ok(false);
            }
        }
    }
}
