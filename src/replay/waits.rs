//! Gives the test the waits that the agent did not need.
//!
//! An agent thinks for seconds between steps, and a test does not. So wherever the page went on
//! changing after a move, the test waits for the change itself, never for time to pass.

use std::time::Duration;

use super::Replay;
use super::watch::Open;
use crate::browser::Outcome;
use crate::flow::course::{Basis, Effect, Expectation, Located, Move, Request};
use crate::flow::url::UrlMatch;
use crate::flow::{Action, Check, Gesture};
use crate::snapshot::Snapshot;
use crate::snapshot::changes::{self, Kind, Message};
use crate::text::volatile;

/// Playwright's assertions wait 5 s, which leaves little room above this.
pub(super) const SLOW: Duration = Duration::from_millis(3400);

impl Replay<'_> {
    /// `is_deferred` says that even what the page showed at once may come late on another run.
    /// `seen` is the page as the agent saw it next.
    pub(super) async fn infer_waits(
        &mut self,
        open: &Open,
        is_deferred: bool,
        seen: Option<&Snapshot>,
    ) -> Outcome<()> {
        let Some(last) = self.moves.last() else { return Ok(()) };
        let is_unwaited = last.expectations.iter().all(|each| each.check.is_absence());
        let mut change = None;
        if is_unwaited {
            change = self.late_change(open, &last.effect, seen).await?;
        }
        if is_unwaited && is_deferred && change.is_none() {
            change = self.any_change(&last.effect, seen).await?;
        }
        let (arrival, request) = (self.arrival(last), self.own_request(last));
        let slow = open.slept.unwrap_or_else(|| open.began.elapsed()) > SLOW;
        let wait = |check| Expectation { slow, ..Expectation::new(check, Basis::Inferred) };
        if let Some(last) = self.moves.last_mut() {
            last.awaited_request = request;
            last.expectations.extend(arrival.into_iter().chain(change).map(wait));
        }
        Ok(())
    }

    fn arrival(&self, last: &Move) -> Option<Check<Located>> {
        let is_url = |each: &Expectation| matches!(each.check, Check::Url { .. });
        if matches!(last.action, Action::Goto(_)) || last.expectations.iter().any(is_url) {
            return None;
        }
        let is_private = |part: &str| self.stage.secrets.borrow().appear_in(part);
        let url = UrlMatch::arrival(&last.effect.before.url, &last.effect.after.url, is_private)?;
        Some(Check::Url { url, negated: false })
    }

    /// The write that a move set off in the background. One that mere page loads send too is a
    /// heartbeat or a statistic.
    fn own_request(&self, last: &Move) -> Option<Request> {
        let submits = match &last.action {
            Action::On(_, gesture) => {
                !matches!(gesture, Gesture::Hover | Gesture::Focus | Gesture::Evaluate(_))
            }
            action => matches!(action, Action::Press(_)),
        };
        let is_routine = |request: &Request| {
            self.moves
                .iter()
                .any(|other| other.action.is_navigation() && other.effect.writes.contains(request))
        };
        let request =
            last.effect.writes.iter().find(|request| request.in_background && !is_routine(request));
        request.filter(|_| submits && !last.effect.moved()).cloned()
    }

    /// Text that came after the first look, or a sign of work that has gone since.
    async fn late_change(
        &self,
        open: &Open,
        effect: &Effect,
        seen: Option<&Snapshot>,
    ) -> Outcome<Option<Check<Located>>> {
        let late = news(&open.early, &effect.after, seen);
        if let Some(check) =
            self.first_lasting(&effect.after, &late, &[&effect.before, &open.early]).await?
        {
            return Ok(Some(check));
        }
        let mut gone = changes::appeared(&effect.after, &open.early);
        gone.retain(|message| changes::reads_as_progress(&message.text));
        Ok(self.first_gone(&gone).await?.or(open.busy.clone()))
    }

    async fn any_change(
        &self,
        effect: &Effect,
        seen: Option<&Snapshot>,
    ) -> Outcome<Option<Check<Located>>> {
        let Effect { before, after, .. } = effect;
        match self.first_lasting(after, &news(before, after, seen), &[before]).await? {
            None => self.first_gone(&changes::appeared(after, before)).await,
            found => Ok(found),
        }
    }
}

/// What the agent saw too comes first: it has now been there on two runs.
fn news(earlier: &Snapshot, after: &Snapshot, seen: Option<&Snapshot>) -> Vec<Message> {
    let wording = |text: &str| volatile::masked(text).replace(' ', "");
    let recorded: Option<String> =
        seen.map(|seen| seen.nodes.iter().map(|node| wording(&node.name)).collect());
    let mut fresh = changes::appeared(earlier, after);
    fresh.retain(|message| message.kind < Kind::Progress);
    fresh.sort_by_cached_key(|message| {
        recorded.as_ref().is_some_and(|all| !all.contains(&wording(&message.text)))
    });
    fresh
}
