//! Observes how the page reacts to a step, from just before its action until the page has settled.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenure_core::dom::Snapshot;
use tenure_core::dom::changes::{self, MessageKind};
use tenure_core::flow::executed::LocatedElement;
use tenure_core::flow::{Check, DroppedStep, State};
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::page::activity::PageActivity;
use tenure_core::page::timeouts;
use tenure_core::text::volatile;

use super::{Replay, ReplayError, StepFailure};
use crate::runtime::cdp::BrowserResult;

pub(super) struct PendingStep {
    activity: PageActivity,
    storage_before: Vec<String>,
    expected_dialogs: usize,
    started: Instant,
    pub first_snapshot: Arc<Snapshot>,
    /// A check that a region or spinner that was busy in the first snapshot no longer is.
    pub idle_check: Option<Check<LocatedElement>>,
    is_settled: bool,
    pub slept: Option<Duration>,
}

impl PendingStep {
    /// The time since the action. A recorded sleep counts as its nominal length, so that the same
    /// recording falls on the same side of a limit on every machine.
    pub fn elapsed(&self) -> Duration {
        self.slept.unwrap_or_else(|| self.started.elapsed())
    }
}

impl Replay<'_> {
    /// Call just before an action. `dialogs` is how many dialogs it should open.
    pub(super) async fn begin_step(&self, expected_dialogs: usize) -> BrowserResult<PendingStep> {
        let (activity, storage_before) =
            (self.page.sample_activity().await?, self.page.storage_summary().await?);
        self.page.start_observing();
        Ok(PendingStep {
            activity,
            storage_before,
            expected_dialogs,
            started: Instant::now(),
            first_snapshot: Arc::default(),
            idle_check: None,
            is_settled: false,
            slept: None,
        })
    }

    /// Call just after an action. The checks that follow run before the page has fully settled, or
    /// they would miss a short-lived message.
    pub(super) async fn observe_step(&mut self, mut step: PendingStep) -> BrowserResult<()> {
        step.is_settled =
            self.page.wait_until_settled(step.activity.clone(), timeouts::FIRST_SNAPSHOT).await?;
        step.first_snapshot = self.snapshot().await?;
        let is_busy = |id: &usize| step.first_snapshot[*id].attribute("aria-busy") == Some("true");
        if let Some(id) =
            step.first_snapshot.ids().find(is_busy).filter(|_| !step.activity.shows_spinner())
        {
            let candidates = self.locator_generator(&step.first_snapshot).for_text_assertion(id);
            let chosen = self.choose_locator(&step.first_snapshot, id, candidates).await.ok();
            let located = chosen
                .map(|chosen| chosen.located)
                .filter(|located| super::locate::is_user_facing(&located.locator));
            let anywhere = || {
                Check::That(
                    Locator::from(LocatorPart::Selector("[aria-busy=\"true\"]".into())).into(),
                    State::Count(0),
                )
            };
            step.idle_check =
                Some(located.map_or_else(anywhere, |located| Check::That(located, State::Idle)));
        } else if step.first_snapshot.nodes.iter().any(|node| node.role == "progressbar")
            && !step.activity.shows_spinner()
            && !step.is_settled
        {
            step.idle_check = Some(Check::That(
                Locator::from(LocatorPart::role("progressbar", None)).into(),
                State::Count(0),
            ));
        }
        self.pending_step = Some(step);
        Ok(())
    }

    /// A save may finish on a timer that fired while the agent was thinking. While the action's own
    /// timer is pending, waits for what the agent saw next or, if that is unknown, for any change.
    async fn wait_for_timers(&self, seen: Option<&Snapshot>) -> BrowserResult<bool> {
        let Some(last) = self.executed_steps.last() else { return Ok(false) };
        let normalized = |text: &str| volatile::mask(text).replace(' ', "");
        let (started, mut has_waited) = (Instant::now(), false);
        while self.page.sample_activity().await.is_ok_and(|activity| activity.delayed > 0)
            && started.elapsed() < timeouts::DELAYED_TIMER_WAIT
        {
            let page = self.snapshot().await?;
            let shown = normalized(&page.text(0));
            let expected = seen.iter().flat_map(|seen| &seen.nodes).filter(|node| node.is_text());
            let has_new_message = changes::new_messages(&last.effect.before, &page)
                .iter()
                .any(|message| message.kind != MessageKind::Progress);
            let is_there = last.expectations.iter().chain(&self.flag_expectations).next().is_some()
                || (has_new_message
                    && expected.into_iter().all(|node| shown.contains(&normalized(&node.name))));
            if is_there {
                break;
            }
            has_waited = true;
            tokio::time::sleep(timeouts::SNAPSHOT_POLL).await;
        }
        Ok(has_waited)
    }

    /// The replay does sleep, to find out what the agent was waiting for.
    pub(super) async fn sleep(&mut self, call: usize, duration: Duration) -> BrowserResult<()> {
        let duration = duration.min(timeouts::BUSY_STEP);
        if !duration.is_zero() {
            self.dropped.push(DroppedStep {
                call,
                summary: format!("Sleep {} s", duration.as_secs_f64()),
                reason: "the test waits on the page instead",
            });
        }
        if let Some(step) = &mut self.pending_step {
            step.slept = Some(step.slept.unwrap_or_default() + duration);
            self.report_progress("Wait as the agent did");
            tokio::time::sleep(duration).await;
        }
        Ok(())
    }

    /// Waits for the last step to finish. `seen` is the page as the agent saw it next.
    pub(super) async fn finish_step(&mut self, seen: Option<&Snapshot>) -> Result<(), ReplayError> {
        let Some(step) = self.pending_step.take() else { return Ok(()) };
        let started = Instant::now();
        while self.page.observed().dialogs.len() < step.expected_dialogs
            && self.wait_to_retry(started).await
        {}
        let has_waited = self.wait_for_timers(seen).await?
            || step.slept.is_some()
            || step.expected_dialogs > 0
            || !self.flag_expectations.is_empty()
            || self.executed_steps.last().is_some_and(|last| !last.expectations.is_empty());
        let after = if step.is_settled && !has_waited {
            Arc::clone(&step.first_snapshot)
        } else {
            self.page.wait_until_settled(step.activity.clone(), timeouts::BUSY_STEP).await?;
            self.snapshot().await?
        };
        let observed = self.page.observed();
        if observed.opened_window {
            self.refresh_tabs().await?;
        }
        let changed_state = observed.redirected
            || self
                .page
                .storage_summary()
                .await
                .map_or(true, |storage| storage != step.storage_before);
        let has_timers = self
            .page
            .sample_activity()
            .await
            .is_ok_and(|activity| activity.debounces_set() > step.activity.debounces_set());
        let Some(last) = self.executed_steps.last_mut() else { return Ok(()) };
        let missed = (observed.dialogs.len() < step.expected_dialogs)
            .then(|| "the dialog that the run answered did not open".to_owned());
        if let Some(problem) =
            observed.load_error.map(|error| format!("the page did not load: {error}")).or(missed)
        {
            return Err(StepFailure {
                call: Some(last.call),
                step: last.summary(),
                problem,
                ..StepFailure::default()
            }
            .into());
        }
        last.dialogs = observed.dialogs;
        last.expectations
            .extend(observed.download.as_deref().map(super::file_transfers::download_expectation));
        last.effect.download = observed.download;
        (last.effect.after, last.effect.changed_state) = (after, changed_state);
        (last.effect.writes, last.effect.status) = (observed.writes, observed.status);
        // After a page load Playwright waits by itself for what is already there.
        let is_deferred =
            step.slept.is_some() || (!last.effect.navigated() && (observed.fetched || has_timers));
        if self.page.is_closed() {
            return Ok(());
        }
        Ok(self.infer_waits(&step, is_deferred, seen).await?)
    }
}
