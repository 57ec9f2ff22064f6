//! Infers the waits that the test needs and the agent did not.
//!
//! An agent thinks for seconds between steps, and a test does not. So wherever the page kept
//! changing after a step, the test waits for the change itself, never for a fixed time.

use tenure_core::dom::changes::{self, MessageKind, PageMessage};
use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::flow::executed::{
    ExecutedStep, Expectation, ExpectationSource, LocatedElement, StepEffect, WriteRequest,
};
use tenure_core::flow::url::UrlMatch;
use tenure_core::flow::{Action, Check, ElementAction};
use tenure_core::page::timeouts;
use tenure_core::text::volatile;

use super::Replay;
use super::observe::PendingStep;
use crate::runtime::cdp::BrowserResult;

impl Replay<'_> {
    /// `is_deferred` says that even what the page showed at once may come late on another run.
    /// `seen` is the page as the agent saw it next.
    pub(super) async fn infer_waits(
        &mut self,
        step: &PendingStep,
        is_deferred: bool,
        seen: Option<&Snapshot>,
    ) -> BrowserResult<()> {
        let Some(last) = self.executed_steps.last() else { return Ok(()) };
        // A recorded check is a wait too, if it retries and did not hold already.
        let is_wait = |each: &Expectation| {
            !each.already_held.before_action
                && !each.check.is_absence()
                && !matches!(each.check, Check::Code(_))
        };
        let is_waited = last.expectations.iter().chain(&self.flag_expectations).any(is_wait);
        let late = self.late_change_check(step, last, seen).await?;
        let is_needed = is_deferred && late.is_none() && !is_waited;
        let immediate = if is_needed {
            self.any_change_check(last, step.slept.is_some(), seen).await?
        } else {
            None
        };

        let (navigation, request) = (self.navigation_check(last), self.triggered_request(last));
        let slow = step.elapsed() > timeouts::SLOW_THRESHOLD;
        let wait =
            |check| Expectation { slow, ..Expectation::new(check, ExpectationSource::Inferred) };
        self.redundant_wait = immediate.clone().filter(|_| step.slept.is_none());
        if let Some(last) = self.executed_steps.last_mut() {
            let checks = &mut last.expectations;
            // Verbatim checks may look only once, so they come after every wait.
            let place = checks
                .iter()
                .position(|each| matches!(each.check, Check::Code(_)))
                .unwrap_or(checks.len());
            checks.splice(
                place..place,
                navigation.into_iter().chain(late).chain(immediate).map(wait),
            );
            last.awaited_request = request;
        }
        Ok(())
    }

    /// Playwright waits for the next element by itself. If the last step made that element appear,
    /// a wait on some other text would only make the test brittle.
    pub(super) fn drop_redundant_wait(&mut self, page: &Snapshot, next: Option<NodeId>) {
        let (Some(redundant), Some(next), Some(last)) =
            (self.redundant_wait.take(), next, self.executed_steps.last_mut())
        else {
            return;
        };
        if !last.effect.before.has_equivalent(page, next) {
            last.expectations.retain(|each| {
                each.basis != ExpectationSource::Inferred || each.check != redundant
            });
        }
    }

    fn navigation_check(&self, last: &ExecutedStep) -> Option<Check<LocatedElement>> {
        let is_url = |each: &Expectation| matches!(each.check, Check::Url { .. });
        if matches!(last.action, Action::Goto(_)) || last.expectations.iter().any(is_url) {
            return None;
        }
        let is_private = |part: &str| self.context.secrets.borrow().appear_in(part);
        let url =
            UrlMatch::from_navigation(&last.effect.before.url, &last.effect.after.url, is_private)?;
        Some(Check::Url { url, negated: false })
    }

    /// The background write that a step triggered. A write that plain page loads also send is a
    /// heartbeat or analytics, and is ignored.
    fn triggered_request(&self, last: &ExecutedStep) -> Option<WriteRequest> {
        let submits = match &last.action {
            Action::On(_, action) => !matches!(
                action,
                ElementAction::Hover | ElementAction::Focus | ElementAction::Evaluate(_)
            ),
            action => matches!(action, Action::Press(_)),
        };
        let is_routine = |request: &WriteRequest| {
            self.executed_steps
                .iter()
                .any(|other| other.action.is_navigation() && other.effect.writes.contains(request))
        };
        let request =
            last.effect.writes.iter().find(|request| request.in_background && !is_routine(request));
        request.filter(|_| submits && !last.effect.navigated()).cloned()
    }

    /// A check for text that appeared after the first snapshot, or for a busy indicator that has
    /// since disappeared.
    async fn late_change_check(
        &self,
        step: &PendingStep,
        last: &ExecutedStep,
        seen: Option<&Snapshot>,
    ) -> BrowserResult<Option<Check<LocatedElement>>> {
        let StepEffect { before, after, .. } = &last.effect;
        let late = new_messages(&step.first_snapshot, after, seen);
        let checks = || last.expectations.iter().chain(&self.flag_expectations);
        let is_checked = |message: &PageMessage| {
            checks()
                .filter_map(|each| each.check.expected_text())
                .any(|text| text.is_match(&message.text))
        };
        if late.iter().any(is_checked) {
            return Ok(None);
        }
        if let Some(check) =
            self.first_stable_check(after, &late, &[before, &step.first_snapshot]).await?
        {
            return Ok(Some(check));
        }
        // What went away late: a spinner's text, or the rows that a filter took out.
        let mut gone = changes::new_messages(after, &step.first_snapshot);
        let old = changes::new_messages(after, before);
        gone.retain(|message| {
            let is_data = message.kind == MessageKind::Content
                && old.iter().any(|other| other.text == message.text);
            is_data || changes::is_progress_text(&message.text)
        });
        gone.sort_by_key(|message| !changes::is_progress_text(&message.text));
        let check = self.first_absence_check(&gone).await?.or(step.idle_check.clone());
        Ok(check.filter(|check| checks().all(|each| each.check != *check)))
    }

    async fn any_change_check(
        &self,
        last: &ExecutedStep,
        has_slept: bool,
        seen: Option<&Snapshot>,
    ) -> BrowserResult<Option<Check<LocatedElement>>> {
        let StepEffect { before, after, .. } = &last.effect;
        if let Some(check) =
            self.first_stable_check(after, &new_messages(before, after, seen), &[before]).await?
        {
            return Ok(Some(check));
        }
        // What disappears after typing was filtered out. After a click, it is usually just a menu.
        if !has_slept
            && matches!(
                last.action,
                Action::On(
                    _,
                    ElementAction::Click(_) | ElementAction::SetChecked(_) | ElementAction::Hover
                )
            )
        {
            return Ok(None);
        }
        let mut gone = changes::new_messages(after, before);
        gone.retain(|message| {
            !matches!(message.kind, MessageKind::Control | MessageKind::Announcement)
        });
        self.first_absence_check(&gone).await
    }
}

/// Messages that the agent also saw come first, since they have now appeared in two runs.
fn new_messages(earlier: &Snapshot, after: &Snapshot, seen: Option<&Snapshot>) -> Vec<PageMessage> {
    let wording = |text: &str| volatile::mask(text).replace(' ', "");
    let recorded: Option<String> =
        seen.map(|seen| seen.nodes.iter().map(|node| wording(&node.name)).collect());
    let mut fresh = changes::new_messages(earlier, after);
    fresh.retain(|message| message.kind < MessageKind::Progress);
    fresh.sort_by_cached_key(|message| {
        recorded.as_ref().is_some_and(|all| !all.contains(&wording(&message.text)))
    });
    fresh
}
