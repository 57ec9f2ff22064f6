//! Watches the page react to a move, from just before its action until it has settled.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenure_core::dom::Snapshot;
use tenure_core::dom::changes::{self, Kind};
use tenure_core::flow::course::Located;
use tenure_core::flow::{Check, Dropped, State};
use tenure_core::locator::{Locator, Part};
use tenure_core::text::volatile;

use super::{Replay, Stop, Stumble};
use crate::runtime::cdp::{Calm, Outcome};

/// What the page shows by now counts as immediate. Not a round number, since apps' delays are.
const FIRST_LOOK: Duration = Duration::from_millis(650);
const LONGEST_DELAY: Duration = Duration::from_secs(6);
const LONGEST_SLEEP: Duration = Duration::from_secs(30);

pub(super) struct Open {
    calm: Calm,
    traces: Vec<String>,
    dialogs: usize,
    began: Instant,
    pub early: Arc<Snapshot>,
    /// A region or spinner that was busy at the first look.
    pub busy: Option<Check<Located>>,
    is_settled: bool,
    pub slept: Option<Duration>,
}

impl Open {
    /// How long the page has had. A recorded sleep counts as its length, so that the same
    /// recording falls on the same side of a limit on every machine.
    pub fn age(&self) -> Duration {
        self.slept.unwrap_or_else(|| self.began.elapsed())
    }
}

impl Replay<'_> {
    /// Just before an action that should open this many dialogs.
    pub(super) async fn open_move(&self, dialogs: usize) -> Outcome<Open> {
        let (calm, traces) = (self.page.calm().await?, self.page.stored_traces().await?);
        self.page.start_observing();
        Ok(Open {
            calm,
            traces,
            dialogs,
            began: Instant::now(),
            early: Arc::default(),
            busy: None,
            is_settled: false,
            slept: None,
        })
    }

    /// Just after it. The checks that follow run before the page has fully settled, or they would
    /// miss a message that passes.
    pub(super) async fn watch(&mut self, mut open: Open) -> Outcome<()> {
        open.is_settled = self.page.settle(open.calm, FIRST_LOOK).await?;
        open.early = self.look().await?;
        let is_busy = |id: &usize| open.early[*id].attribute("aria-busy") == Some("true");
        if let Some(id) = open.early.ids().find(is_busy).filter(|_| !open.calm.busy) {
            let candidates = self.chooser(&open.early).for_text_assertion(id);
            let chosen = self.choose(&open.early, id, candidates).await.ok();
            let located = chosen
                .map(|chosen| chosen.located)
                .filter(|located| super::locate::is_plain(&located.locator));
            let anywhere = || {
                Check::That(
                    Locator::from(Part::Selector("[aria-busy=\"true\"]".into())).into(),
                    State::Count(0),
                )
            };
            open.busy =
                Some(located.map_or_else(anywhere, |located| Check::That(located, State::Idle)));
        } else if open.early.nodes.iter().any(|node| node.role == "progressbar")
            && !open.calm.busy
            && !open.is_settled
        {
            open.busy = Some(Check::That(
                Locator::from(Part::role("progressbar", None)).into(),
                State::Count(0),
            ));
        }
        self.open = Some(open);
        Ok(())
    }

    /// A save may finish on a timer that the agent outwaited just by thinking. While the action's
    /// own timer is pending, wait until the page has shown what the agent saw next, or anything.
    async fn outwait_timers(&self, seen: Option<&Snapshot>) -> Outcome<bool> {
        let Some(last) = self.moves.last() else { return Ok(false) };
        let squashed = |text: &str| volatile::masked(text).replace(' ', "");
        let (started, mut has_waited) = (Instant::now(), false);
        while self.page.calm().await.is_ok_and(|calm| calm.delayed > 0)
            && started.elapsed() < LONGEST_DELAY
        {
            let page = self.look().await?;
            let shown = squashed(&page.text(0));
            let expected = seen.iter().flat_map(|seen| &seen.nodes).filter(|node| node.is_text());
            let has_news = changes::appeared(&last.effect.before, &page)
                .iter()
                .any(|news| news.kind != Kind::Progress);
            let is_there = last.expectations.iter().chain(&self.flagged).next().is_some()
                || (has_news
                    && expected.into_iter().all(|node| shown.contains(&squashed(&node.name))));
            if is_there {
                break;
            }
            has_waited = true;
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(has_waited)
    }

    /// The sleep is kept in the replay, to see what it was for.
    pub(super) async fn sleep(&mut self, call: usize, duration: Duration) -> Outcome<()> {
        let duration = duration.min(LONGEST_SLEEP);
        if !duration.is_zero() {
            self.dropped.push(Dropped {
                call,
                what: format!("Sleep {} s", duration.as_secs_f64()),
                why: "the test waits on the page instead",
            });
        }
        if let Some(open) = &mut self.open {
            open.slept = Some(open.slept.unwrap_or_default() + duration);
            self.progress("Wait as the agent did");
            tokio::time::sleep(duration).await;
        }
        Ok(())
    }

    /// Lets the last move finish. `seen` is the page as the agent saw it next.
    pub(super) async fn close_move(&mut self, seen: Option<&Snapshot>) -> Result<(), Stop> {
        let Some(open) = self.open.take() else { return Ok(()) };
        let started = Instant::now();
        while self.page.observed().dialogs.len() < open.dialogs && self.may_wait(started).await {}
        let has_waited = self.outwait_timers(seen).await?
            || open.slept.is_some()
            || open.dialogs > 0
            || !self.flagged.is_empty()
            || self.moves.last().is_some_and(|last| !last.expectations.is_empty());
        let after = if open.is_settled && !has_waited {
            Arc::clone(&open.early)
        } else {
            self.page.settle(open.calm, LONGEST_SLEEP).await?;
            self.look().await?
        };
        let observed = self.page.observed();
        if observed.opened_window {
            self.count_tabs().await?;
        }
        let left_traces = observed.redirected
            || self.page.stored_traces().await.map_or(true, |traces| traces != open.traces);
        let has_timers = self.page.calm().await.is_ok_and(|calm| calm.started > open.calm.started);
        let Some(last) = self.moves.last_mut() else { return Ok(()) };
        let missed = (observed.dialogs.len() < open.dialogs)
            .then(|| "the dialog that the run answered did not open".to_owned());
        if let Some(problem) =
            observed.load_error.map(|error| format!("the page did not load: {error}")).or(missed)
        {
            return Err(Stumble {
                call: Some(last.call),
                step: last.summary(),
                problem,
                ..Stumble::default()
            }
            .into());
        }
        last.dialogs = observed.dialogs;
        last.expectations.extend(observed.download.as_deref().map(super::transfers::downloaded));
        last.effect.download = observed.download;
        (last.effect.after, last.effect.left_traces) = (after, left_traces);
        (last.effect.writes, last.effect.status) = (observed.writes, observed.status);
        // After a page load Playwright waits by itself for what is already there.
        let is_deferred =
            open.slept.is_some() || (!last.effect.moved() && (observed.fetched || has_timers));
        if self.page.is_closed() {
            return Ok(());
        }
        Ok(self.infer_waits(&open, is_deferred, seen).await?)
    }
}
