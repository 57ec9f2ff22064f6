//! Waits until a page has finished reacting: loaded, no requests, no timers, no changes.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use super::{BrowserError, BrowserResult, Page};

const POLL_INTERVAL: Duration = Duration::from_millis(15);
const QUIET_PERIOD: Duration = Duration::from_millis(50);
const LOAD_TIMEOUT: Duration = Duration::from_secs(30);
/// Clocks and animations never stop, so changes and timers are waited for only so long.
const MAX_CHANGE_WAIT: Duration = Duration::from_millis(2100);
const MAX_BUSY_WAIT: Duration = Duration::from_secs(10);

/// The page's activity at one moment.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ActivitySample {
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
    pub async fn wait_for_load(&self) {
        let start = Instant::now();
        while self.tracker().is_loading() {
            if start.elapsed() > LOAD_TIMEOUT {
                self.tracker().give_up_loading();
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    pub async fn sample_activity(&self) -> BrowserResult<ActivitySample> {
        let page: ActivitySample = self.call_main_probe("pulse", json!([])).await?;
        let timers = self.evaluate(None, "window[Symbol.for('tenure.timers')]?.()").await?;
        let timers: ActivitySample = serde_json::from_value(timers).unwrap_or_default();
        Ok(ActivitySample { quiet_for: page.quiet_for, busy: page.busy, ..timers })
    }

    /// Whether the page is loading, has requests in flight or shows a spinner, so waiting may help.
    pub async fn is_busy(&self) -> bool {
        let has_traffic = self.tracker().is_loading() || self.tracker().has_traffic(QUIET_PERIOD);
        has_traffic || self.sample_activity().await.is_ok_and(|activity| activity.busy)
    }

    /// Returns false if the page is still busy `limit` after it loaded. A spinner that was
    /// already there `before` the action is not waited for.
    pub async fn wait_until_settled(
        &self,
        before: ActivitySample,
        limit: Duration,
    ) -> BrowserResult<bool> {
        let (start, mut loaded, mut idle) = (Instant::now(), Instant::now(), Instant::now());
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            if self.tracker().is_loading() {
                self.wait_for_load().await;
                loaded = Instant::now();
            }
            let activity = match self.sample_activity().await {
                _ if self.is_closed() => return Ok(true),
                Err(BrowserError::Stale) if start.elapsed() < LOAD_TIMEOUT => continue,
                activity => activity?,
            };
            let has_traffic =
                self.tracker().is_loading() || self.tracker().has_traffic(QUIET_PERIOD);
            if has_traffic {
                idle = Instant::now();
            }
            let is_restless =
                activity.pending > 0 || activity.quiet_for < QUIET_PERIOD.as_millis() as f64;
            let is_busy = activity.busy && !before.busy && idle.elapsed() < MAX_BUSY_WAIT;
            if !(has_traffic
                || is_busy
                || is_restless
                    && idle.elapsed() < MAX_CHANGE_WAIT
                    && loaded.elapsed() < 2 * MAX_CHANGE_WAIT)
            {
                return Ok(true);
            }
            if loaded.elapsed() > limit || start.elapsed() > LOAD_TIMEOUT {
                return Ok(false);
            }
        }
    }
}
