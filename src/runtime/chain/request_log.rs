//! Keeps a chain run's request log up to date, and waits for its requests.

use std::time::{Duration, Instant};

use tenure_core::page::activity::PageActivity;
use tenure_core::page::requests::{RecentRequest, Request};
use tenure_core::page::settle::{SettleState, SettleWait};
use tenure_core::timeouts::{self, WaitLimits};

use super::ChainRun;
use crate::runtime::playwright::WorkerConnection;

impl ChainRun<'_> {
    /// Returns the requests of every tab that may still change a page.
    pub(super) async fn refresh_requests(
        &self,
        worker: &mut WorkerConnection,
    ) -> Vec<RecentRequest> {
        let from = self.request_log.borrow().first_unfinished();
        let Ok((now, updates)) = worker.fetch_requests(from, true).await else { return Vec::new() };
        let mut log = self.request_log.borrow_mut();
        log.update(from, updates, self.loaded.origin(), self.step());
        log.recent(now)
    }

    /// The page's activity, with the requests that the last action triggered.
    pub async fn activity(&self, worker: &mut WorkerConnection) -> PageActivity {
        let page = worker.page_activity().await.unwrap_or_default();
        page.with_requests(self.refresh_requests(worker).await)
    }

    /// Whether a request triggered by the last action is still pending.
    pub async fn is_loading(&self, worker: &mut WorkerConnection) -> bool {
        let limits = WaitLimits::for_last_action(Duration::ZERO);
        self.refresh_requests(worker).await.iter().any(|request| request.is_awaited(&limits))
    }

    /// Waits at least `min`, and until each submit is answered. The page itself is not sampled,
    /// because it may show a dialog that the next step answers.
    pub(super) async fn wait_for_requests(
        &self,
        worker: &mut WorkerConnection,
        min: Duration,
        awaits_reads: bool,
    ) {
        let started = Instant::now();
        let mut wait = SettleWait::default();
        loop {
            let sample = PageActivity::default().with_requests(self.refresh_requests(worker).await);
            let is_in_time = started.elapsed() < min + timeouts::READ;
            let read = if awaits_reads && is_in_time { timeouts::READ } else { Duration::ZERO };
            match wait.update(started.elapsed(), &sample, &WaitLimits::between_steps(min, read)) {
                SettleState::Wait(pause) => tokio::time::sleep(pause).await,
                SettleState::Settled | SettleState::TimedOut => return,
            }
        }
    }

    pub(super) async fn unavailable_page(&self, worker: &mut WorkerConnection) -> Option<Request> {
        self.refresh_requests(worker).await;
        self.request_log.borrow().unavailable_page().map(|page| page.request.clone())
    }
}
