//! Samples a page's activity, and waits until it has settled.

use std::time::{Duration, Instant};

use tenure_core::page::activity::PageActivity;
use tenure_core::page::settle::{SettleState, SettleWait};
use tenure_core::timeouts::{self, WaitLimits};

use super::{BrowserError, BrowserResult, Page};

pub(super) const ACTIVITY_SCRIPT: &str = include_str!("../../../js/page/activity.js");

impl Page {
    /// Returns when no frame is loading.
    pub async fn wait_for_load(&self) {
        let start = Instant::now();
        while self.tracker().is_loading() {
            if start.elapsed() > timeouts::PAGE_LOAD {
                self.tracker().give_up_loading();
            }
            tokio::time::sleep(timeouts::LOCAL_POLL).await;
        }
    }

    pub async fn sample_activity(&self) -> BrowserResult<PageActivity> {
        let sample = "window[Symbol.for('tenure.activity')]?.()";
        let mut document = self.evaluate(None, sample).await?;
        // A popup's first document is older than the script.
        if document.is_null() {
            document = self.evaluate(None, &format!("{ACTIVITY_SCRIPT}{sample}")).await?;
        }
        let document = serde_json::from_value(document)
            .map_err(|error| BrowserError::Rejected(format!("the page's activity: {error}")))?;
        Ok(self.tracker().activity(vec![document]))
    }

    /// Whether the page is loading, has requests in flight or shows a spinner, so waiting may help.
    pub async fn is_busy(&self) -> bool {
        let limits = WaitLimits::after_action(Duration::ZERO);
        // A navigating page would not answer.
        let has_traffic = self.tracker().activity(Vec::new()).is_loading(&limits);
        has_traffic || self.sample_activity().await.is_ok_and(|sample| sample.is_loading(&limits))
    }

    /// Returns false if the page is still busy `limit` after it loaded. A spinner that was
    /// already there `before` the action is not waited for.
    pub async fn wait_until_settled(
        &self,
        before: PageActivity,
        limit: Duration,
    ) -> BrowserResult<bool> {
        let mut limits = WaitLimits::after_action(limit.min(timeouts::PAGE_LOAD));
        if before.shows_spinner() {
            limits.spinner = Duration::ZERO;
        }
        let start = Instant::now();
        let mut loaded = start;
        let mut wait = SettleWait::default();
        loop {
            if self.tracker().is_loading() {
                self.wait_for_load().await;
                loaded = Instant::now();
                wait = SettleWait::default();
            }
            let is_overdue = start.elapsed() > timeouts::PAGE_LOAD;
            let verdict = match self.sample_activity().await {
                _ if self.is_closed() => SettleState::Settled,
                Err(BrowserError::Stale) if !is_overdue => SettleState::Wait(timeouts::POLL),
                sample => wait.update(loaded.elapsed(), &sample?, &limits),
            };
            match verdict {
                SettleState::Wait(pause) if !is_overdue => tokio::time::sleep(pause).await,
                verdict => return Ok(verdict == SettleState::Settled),
            }
        }
    }
}
