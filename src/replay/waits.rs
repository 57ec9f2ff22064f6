//! Watches the page react to a move, and gives the test the waits that the agent did not need.
//!
//! An agent thinks for seconds between steps, and a test does not. So wherever the page went on
//! changing after a move, the test waits for the change itself, never for time to pass.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Replay, Stop, Stumble};
use crate::browser::{Calm, Outcome};
use crate::flow::course::{Basis, Expectation, Located};
use crate::flow::url::UrlMatch;
use crate::flow::{Action, Check, Dropped, Gesture, State};
use crate::locator::{Locator, Part};
use crate::snapshot::Snapshot;
use crate::snapshot::changes::{self, Kind, Message};
use crate::text::volatile;

/// What the page shows by now counts as immediate. Not a round number, since apps' delays are.
const FIRST_LOOK: Duration = Duration::from_millis(650);
const LONGEST_SLEEP: Duration = Duration::from_secs(30);
/// Playwright's assertions wait 5 s, which leaves little room above this.
pub(super) const SLOW: Duration = Duration::from_millis(3400);

pub(super) struct Open {
    calm: Calm,
    traces: Vec<String>,
    dialogs: usize,
    pub began: Instant,
    early: Arc<Snapshot>,
    /// A region or spinner that was busy at the first look.
    busy: Option<Check<Located>>,
    is_settled: bool,
    slept: Option<Duration>,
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
            (self.stage.progress)("Wait as the agent did");
            tokio::time::sleep(duration).await;
        }
        Ok(())
    }

    /// Lets the last move finish. `seen` is the page as the agent saw it next.
    pub(super) async fn close_move(&mut self, seen: Option<&Snapshot>) -> Result<(), Stop> {
        let Some(open) = self.open.take() else { return Ok(()) };
        let started = Instant::now();
        while self.page.observed().dialogs.len() < open.dialogs && self.may_wait(started).await {}
        let has_waited = open.slept.is_some()
            || open.dialogs > 0
            || self.moves.last().is_some_and(|last| !last.expectations.is_empty());
        let after = if open.is_settled && !has_waited {
            Arc::clone(&open.early)
        } else {
            self.page.settle(open.calm, LONGEST_SLEEP).await?;
            self.look().await?
        };
        let observed = self.page.observed();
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
        (last.effect.after, last.effect.left_traces) = (after, left_traces);
        (last.effect.writes, last.effect.status) = (observed.writes, observed.status);
        let lingered = observed.fetched || has_timers || open.slept.is_some() || !open.is_settled;
        self.infer_waits(&open, lingered, seen).await?;
        Ok(())
    }

    async fn infer_waits(
        &mut self,
        open: &Open,
        lingered: bool,
        seen: Option<&Snapshot>,
    ) -> Outcome<()> {
        let Some(last) = self.moves.last() else { return Ok(()) };
        let (before, after) = (&last.effect.before, &last.effect.after);
        let secrets = self.stage.secrets.borrow().clone();
        let has_url_check = last
            .expectations
            .iter()
            .any(|expectation| matches!(expectation.check, Check::Url { .. }));
        let arrival = UrlMatch::arrival(&before.url, &after.url, |part| secrets.appear_in(part))
            .filter(|_| !has_url_check && !matches!(last.action, Action::Goto(_)));
        let is_plain_load = last.effect.moved() && open.slept.is_none() && open.is_settled;
        let is_unwaited =
            last.expectations.iter().all(|expectation| expectation.check.is_absence());
        let change = if lingered && is_unwaited && !is_plain_load {
            self.change(open, before, after, seen).await?
        } else {
            None
        };

        let submits = matches!(
            &last.action,
            Action::Press(_)
                | Action::On(
                    _,
                    Gesture::Click(_)
                        | Gesture::Press(_)
                        | Gesture::Select(_)
                        | Gesture::SetChecked(_)
                )
        );
        let is_routine = |request: &&crate::flow::course::Request| {
            self.moves
                .iter()
                .any(|other| other.action.is_navigation() && other.effect.writes.contains(request))
        };
        let request =
            last.effect.writes.iter().find(|request| request.in_background && !is_routine(request));
        let request = request.filter(|_| submits && !last.effect.moved()).cloned();

        let slow = open.slept.map_or_else(|| open.began.elapsed(), |slept| slept) > SLOW;
        let waits = arrival.map(|url| Check::Url { url, negated: false }).into_iter().chain(change);
        if let Some(last) = self.moves.last_mut() {
            last.awaited_request = request;
            last.expectations.extend(
                waits.map(|check| Expectation { slow, ..Expectation::new(check, Basis::Inferred) }),
            );
        }
        Ok(())
    }

    /// The best sign that the page is done: text that came late, a spinner that went, any change.
    async fn change(
        &self,
        open: &Open,
        before: &Snapshot,
        after: &Snapshot,
        seen: Option<&Snapshot>,
    ) -> Outcome<Option<Check<Located>>> {
        let wording = |page: &Snapshot| volatile::masked(&page.text(0)).replace(' ', "");
        let recorded = seen.filter(|seen| !seen.nodes.is_empty()).map(|seen| {
            seen.nodes
                .iter()
                .map(|node| volatile::masked(&node.name).replace(' ', ""))
                .collect::<String>()
        });
        let was_recorded = |message: &Message| {
            recorded
                .as_ref()
                .is_none_or(|text| text.contains(&volatile::masked(&message.text).replace(' ', "")))
        };
        let mut fresh = changes::appeared(before, after);
        fresh.retain(|message| message.kind < Kind::Progress);
        let shown_early =
            if open.early.nodes.is_empty() { String::new() } else { wording(&open.early) };
        let is_late = |message: &Message| {
            !shown_early.contains(&volatile::masked(&message.text).replace(' ', ""))
        };
        fresh.sort_by_key(|message| !was_recorded(message));
        let (late, prompt): (Vec<Message>, Vec<Message>) = fresh.into_iter().partition(is_late);
        if let Some(check) = self.first_lasting(after, &late, &[before, &open.early]).await? {
            return Ok(Some(check));
        }
        let mut gone = changes::appeared(after, &open.early);
        gone.retain(|message| changes::reads_as_progress(&message.text));
        if let Some(check) = self.first_gone(&gone).await?.or(open.busy.clone()) {
            return Ok(Some(check));
        }
        match self.first_lasting(after, &prompt, &[before]).await? {
            None => self.first_gone(&changes::appeared(after, before)).await,
            found => Ok(found),
        }
    }
}
