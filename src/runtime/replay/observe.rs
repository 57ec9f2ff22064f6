//! Observes how the page reacts to a step, from just before its action until the page has settled.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenure_core::dom::Snapshot;
use tenure_core::dom::changes::{self, MessageKind};
use tenure_core::flow::executed::ExpectationSource::RecordedCheck;
use tenure_core::flow::executed::{Expectation, LocatedElement};
use tenure_core::flow::{Check, DroppedStep, State, StepFailure, stable_text, waits};
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::page::activity::PageActivity;
use tenure_core::timeouts;

use super::{Replay, ReplayResult};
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
    pub is_last_interaction: bool,
}

impl PendingStep {
    /// The time since the action. A recorded sleep counts as its nominal length, so that the same
    /// recording falls on the same side of a limit on every machine.
    pub fn elapsed(&self) -> Duration {
        self.slept.unwrap_or_else(|| self.started.elapsed())
    }
}

impl Replay<'_> {
    /// Call just before an action. It should open `expected_dialogs` dialogs.
    pub(super) async fn begin_step(&self, expected_dialogs: usize) -> BrowserResult<PendingStep> {
        let activity = self.page.sample_activity().await?;
        let storage_before = self.page.storage_summary().await?;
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
            is_last_interaction: false,
        })
    }

    /// Call just after an action. The checks that follow run before the page has fully settled, or
    /// they would miss a short-lived message.
    pub(super) async fn observe_step(&mut self, mut step: PendingStep) -> BrowserResult<()> {
        step.is_settled =
            self.page.wait_until_settled(step.activity.clone(), timeouts::FIRST_SNAPSHOT).await?;
        step.first_snapshot = self.snapshot().await?;
        if !step.activity.shows_spinner() {
            step.idle_check = self.idle_check(&step.first_snapshot, step.is_settled).await;
        }
        self.pending_step = Some(step);
        Ok(())
    }

    async fn idle_check(&self, page: &Snapshot, is_settled: bool) -> Option<Check<LocatedElement>> {
        let none = |part: LocatorPart| Check::That(Locator::from(part).into(), State::Count(0));
        let Some(busy) = page.ids().find(|id| page[*id].attribute("aria-busy") == Some("true"))
        else {
            let has_bar = page.nodes.iter().any(|node| node.role == "progressbar");
            return (has_bar && !is_settled).then(|| none(LocatorPart::role("progressbar", None)));
        };
        Some(match self.locate_for_text(page, busy).await {
            Ok(chosen) if chosen.is_user_facing() => Check::That(chosen.located, State::Idle),
            _ => none(LocatorPart::Selector("[aria-busy=\"true\"]".into())),
        })
    }

    /// Whether a check has passed since the last action.
    pub(super) fn is_checked(&self) -> bool {
        !self.flag_expectations.is_empty()
            || self.steps.last().is_some_and(|last| !last.expectations.is_empty())
    }

    /// A save may finish on a timer that fired while the agent was thinking. While the action's own
    /// timer is pending, waits for what the agent saw next or, if that is unknown, for any change.
    async fn wait_for_timers(&self, seen: Option<&Snapshot>) -> BrowserResult<bool> {
        let Some(last) = self.steps.last() else { return Ok(false) };
        let (started, mut has_waited) = (Instant::now(), false);
        while self.page.sample_activity().await.is_ok_and(|activity| activity.delayed > 0)
            && started.elapsed() < timeouts::DELAYED_TIMER_WAIT
        {
            let page = self.snapshot().await?;
            let shown = waits::comparable(&page.text(0));
            let mut expected =
                seen.iter().flat_map(|seen| &seen.nodes).filter(|node| node.is_text());
            let shows_all = expected.all(|node| shown.contains(&waits::comparable(&node.name)));
            let news = changes::new_messages(&last.effect.before, &page);
            let has_news = news.iter().any(|message| message.kind != MessageKind::Progress);
            if self.is_checked() || (has_news && shows_all) {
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
            self.context.ui.progress("Wait as the agent did");
            tokio::time::sleep(duration).await;
        }
        Ok(())
    }

    /// Waits for the last step to finish. `seen` is the page as the agent saw it next.
    pub(super) async fn finish_step(&mut self, seen: Option<&Snapshot>) -> ReplayResult<()> {
        let Some(step) = self.pending_step.take() else { return Ok(()) };
        let started = Instant::now();
        while self.page.observed().dialogs.len() < step.expected_dialogs
            && self.wait_to_retry(started).await
        {}
        let has_waited = self.wait_for_timers(seen).await?
            || step.slept.is_some()
            || step.expected_dialogs > 0
            || self.is_checked();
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
            || self.page.storage_summary().await.ok().as_ref() != Some(&step.storage_before);
        let activity = self.page.sample_activity().await;
        let has_timers =
            activity.is_ok_and(|now| now.debounces_set() > step.activity.debounces_set());
        let Some(last) = self.steps.last_mut() else { return Ok(()) };
        let failure = StepFailure::new(last.call, last.summary());
        if let Some(error) = observed.load_error {
            return Err(failure.because(format!("the page did not load: {error}")).into());
        }
        if observed.dialogs.len() < step.expected_dialogs {
            return Err(failure.because("the dialog that the run answered did not open").into());
        }
        if let Some(name) = &observed.download {
            let check = Check::Download(stable_text::file_name_match(name));
            last.expectations.push(Expectation::new(check, RecordedCheck));
        }
        last.dialogs = observed.dialogs;
        last.effect.download = observed.download;
        (last.effect.after, last.effect.changed_state) = (after, changed_state);
        (last.effect.writes, last.effect.status) = (observed.writes, observed.status);
        (last.effect.reads, last.effect.loaded_page) = (observed.reads, observed.loaded_page);
        (last.effect.slept, last.effect.duration) =
            (step.slept.is_some_and(|it| !it.is_zero()), step.started.elapsed());
        // After a page load Playwright waits by itself for what is already there.
        let is_deferred =
            step.slept.is_some() || (!last.effect.navigated() && (observed.fetched || has_timers));
        if self.page.is_closed() {
            return Ok(());
        }
        self.infer_waits(&step, is_deferred, seen).await?;
        self.first_snapshot = step.first_snapshot;
        Ok(self.check_saved_values().await?)
    }
}
