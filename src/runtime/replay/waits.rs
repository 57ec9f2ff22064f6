//! Gives the test the waits that the agent did not need.
//!
//! An agent thinks for seconds between steps, and a test does not. So wherever the page went on
//! changing after a move, the test waits for the change itself, never for time to pass.

use std::time::Duration;

use tenure_core::dom::changes::{self, Kind, Message};
use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::flow::course::{Basis, Effect, Expectation, Located, Move, Request};
use tenure_core::flow::url::UrlMatch;
use tenure_core::flow::{Action, Check, Gesture};
use tenure_core::text::volatile;

use super::Replay;
use super::watch::Open;
use crate::runtime::cdp::Outcome;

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
        // A recorded check is a wait too, if it retries and did not hold already.
        let is_wait = |each: &Expectation| {
            !each.held.before_its_action
                && !each.check.is_absence()
                && !matches!(each.check, Check::Code(_))
        };
        let is_waited = last.expectations.iter().chain(&self.flagged).any(is_wait);
        let late = self.late_change(open, last, seen).await?;
        let is_needed = is_deferred && late.is_none() && !is_waited;
        let prompt =
            if is_needed { self.any_change(last, open.slept.is_some(), seen).await? } else { None };

        let (arrival, request) = (self.arrival(last), self.own_request(last));
        let slow = open.age() > SLOW;
        let wait = |check| Expectation { slow, ..Expectation::new(check, Basis::Inferred) };
        self.spare_wait = prompt.clone().filter(|_| open.slept.is_none());
        if let Some(last) = self.moves.last_mut() {
            let checks = &mut last.expectations;
            // Verbatim checks may look only once, so they come after every wait.
            let place = checks
                .iter()
                .position(|each| matches!(each.check, Check::Code(_)))
                .unwrap_or(checks.len());
            checks.splice(place..place, arrival.into_iter().chain(late).chain(prompt).map(wait));
            last.awaited_request = request;
        }
        Ok(())
    }

    /// Playwright waits for the next element by itself. If the last move brought that element, a
    /// wait on some other text would only make the test brittle.
    pub(super) fn drop_spare_wait(&mut self, page: &Snapshot, next: Option<NodeId>) {
        let (Some(spare), Some(next), Some(last)) =
            (self.spare_wait.take(), next, self.moves.last_mut())
        else {
            return;
        };
        if !last.effect.before.has_like(page, next) {
            last.expectations.retain(|each| each.basis != Basis::Inferred || each.check != spare);
        }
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
        last: &Move,
        seen: Option<&Snapshot>,
    ) -> Outcome<Option<Check<Located>>> {
        let Effect { before, after, .. } = &last.effect;
        let late = news(&open.early, after, seen);
        let checks = || last.expectations.iter().chain(&self.flagged);
        let is_checked = |message: &Message| {
            checks().filter_map(|each| each.check.sought()).any(|text| text.is_match(&message.text))
        };
        if late.iter().any(is_checked) {
            return Ok(None);
        }
        if let Some(check) = self.first_lasting(after, &late, &[before, &open.early]).await? {
            return Ok(Some(check));
        }
        // What went away late: a spinner's text, or the rows that a filter took out.
        let mut gone = changes::appeared(after, &open.early);
        let old = changes::appeared(after, before);
        gone.retain(|message| {
            let is_data =
                message.kind == Kind::Content && old.iter().any(|other| other.text == message.text);
            is_data || changes::reads_as_progress(&message.text)
        });
        gone.sort_by_key(|message| !changes::reads_as_progress(&message.text));
        let check = self.first_gone(&gone).await?.or(open.busy.clone());
        Ok(check.filter(|check| checks().all(|each| each.check != *check)))
    }

    async fn any_change(
        &self,
        last: &Move,
        has_slept: bool,
        seen: Option<&Snapshot>,
    ) -> Outcome<Option<Check<Located>>> {
        let Effect { before, after, .. } = &last.effect;
        if let Some(check) =
            self.first_lasting(after, &news(before, after, seen), &[before]).await?
        {
            return Ok(Some(check));
        }
        // What goes after typing was filtered out. What goes after a click is mostly its menu.
        if !has_slept
            && matches!(
                last.action,
                Action::On(_, Gesture::Click(_) | Gesture::SetChecked(_) | Gesture::Hover)
            )
        {
            return Ok(None);
        }
        let mut gone = changes::appeared(after, before);
        gone.retain(|message| !matches!(message.kind, Kind::Control | Kind::Announcement));
        self.first_gone(&gone).await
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
