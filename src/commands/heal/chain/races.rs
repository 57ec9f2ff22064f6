//! Detects a sleep or a short timeout that ends before the page is ready.
//!
//! The next operation is held back instead of tried, because it might click the wrong element.

use std::time::{Duration, Instant};

use tenure_core::dom::changes::{self, MessageKind};
use tenure_core::locator::Locator;
use tenure_core::page::settle::{SettleState, SettleWait};
use tenure_core::text::volatile;
use tenure_core::timeouts::{self, WaitLimits};

use super::chain_healer::ChainHealer;
use crate::runtime::chain::ChainRun;
use crate::runtime::playwright::{FrameSnapshot, LocatorCall, WorkerConnection};

impl ChainHealer<'_> {
    /// Holds the operation after a sleep, or one with a `short` timeout, while the page is busy.
    /// Returns how long its element took to appear, if it was absent.
    pub async fn wait_out_race(
        &self,
        run: &ChainRun<'_>,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        short: Option<Duration>,
    ) -> Option<Duration> {
        let navigates = matches!(worker.method(), "goto" | "goBack" | "goForward" | "reload");
        let sleep = self.last_sleep.take().filter(|_| !call.is_retried && !navigates);
        if sleep.is_none() && short.is_none() {
            return None;
        }
        let locator = [self.healer.repaired_locator(call)];
        let has_locator = !call.locator.0.is_empty();
        let is_absent = call.action_kind.is_some()
            && has_locator
            && worker.count(&locator).await.is_ok_and(|counts| counts[0] == 0);
        let waits_itself = is_absent || call.is_assertion || worker.method().starts_with("waitFor");
        let may_race = if waits_itself { short.is_some() && is_absent } else { sleep.is_some() };
        if !may_race {
            return None;
        }
        let started = Instant::now();
        let before = worker.snapshot(&Locator::default()).await?;
        let picked_before = matched_labels(worker, &before, &locator[0]).await;
        let limits = wait_limits(&before);
        let mut wait = SettleWait::default();
        loop {
            let activity = run.activity(worker).await;
            match wait.update(started.elapsed(), &activity, &limits) {
                SettleState::Wait(pause) => tokio::time::sleep(pause).await,
                SettleState::Settled => break,
                SettleState::TimedOut => return None,
            }
            if is_absent && worker.count(&locator).await.is_ok_and(|counts| counts[0] > 0) {
                break;
            }
        }
        if !wait.was_busy() {
            return None;
        }
        let taken = started.elapsed();
        if !is_absent {
            tokio::time::sleep(timeouts::RENDER).await;
        }
        let after = worker.snapshot(&Locator::default()).await?;
        let is_lost = match short {
            Some(short) if is_absent => taken > short,
            // The effect of a key press can depend on anything on the page.
            _ if !has_locator || worker.method() == "press" => true,
            _ => matched_labels(worker, &after, &locator[0]).await != picked_before,
        };
        if let Some(callers) = sleep.filter(|_| is_lost) {
            self.replace_sleep(worker, call, &callers, (&before, &after), taken).await;
        }
        is_absent.then_some(taken)
    }
}

/// The labels of the elements that a locator matches.
async fn matched_labels(
    worker: &mut WorkerConnection,
    snapshot: &FrameSnapshot,
    locator: &Locator,
) -> Vec<String> {
    if locator.split_by_frame().len() > 1 || locator.0.is_empty() {
        return Vec::new();
    }
    let found = worker.query(snapshot, std::slice::from_ref(locator)).await.unwrap_or_default();
    let ids = snapshot.node_ids(&found.concat());
    ids.into_iter().map(|id| mask_dates(&snapshot.page.label(id))).collect()
}

fn mask_dates(text: &str) -> String {
    let mut tokens = volatile::tokens(text);
    tokens.retain(|token| token.kind == volatile::VolatileKind::Date);
    volatile::to_regex(text, &tokens)
}

fn wait_limits(before: &FrameSnapshot) -> WaitLimits {
    let messages = changes::messages(&before.page);
    let shows = |kind| messages.iter().any(|message| message.kind == kind);
    // A notification's timer only dismisses it, and the next step may need to see it.
    let counts_timers = shows(MessageKind::Progress) || !shows(MessageKind::Announcement);
    WaitLimits::for_last_action(if counts_timers { Duration::MAX } else { Duration::ZERO })
}
