//! Infers the waits that the test needs and the agent did not.
//!
//! An agent thinks for seconds between steps, and a test does not. Playwright's actions wait for
//! their elements, so most steps need nothing more than a wait for their URL or their response. A
//! wait for some text ties the test to that text, so it is kept in reserve unless nothing else
//! shows that the page is ready.

use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::flow::executed::ExpectationSource::Inferred;
use tenure_core::flow::executed::{ExecutedStep, Expectation, LocatedElement, StepEffect};
use tenure_core::flow::{Action, Check, ElementAction, State, Target, waits};
use tenure_core::oracle::saved;
use tenure_core::timeouts;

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
        let Some(last) = self.steps.last() else { return Ok(()) };
        // A recorded check is a wait too, if it retries and did not hold already.
        let is_wait = |each: &Expectation| {
            !each.already_held.before_action
                && !each.check.is_absence()
                && !matches!(each.check, Check::Code(_))
        };
        let is_waited = last.expectations.iter().chain(&self.flag_expectations).any(is_wait);
        let mut reserve = Vec::new();
        if step.is_last_interaction {
            reserve.extend(self.acted_element_check(last).await?);
        }
        let mut late = self.late_change_check(step, last, seen).await?;
        if late.is_none() && (is_deferred && !is_waited || step.is_last_interaction) {
            reserve.extend(self.change_check(last, step.is_last_interaction, seen).await?);
        }
        // A change that no request brought came on a timer, or the machine was busy.
        let earlier = self.earlier_step();
        let is_on_timer = last.effect.reads.is_empty()
            && last.effect.writes.is_empty()
            && !last.effect.loaded_page
            && earlier.is_none_or(|it| it.expectations.iter().any(waits::is_text_wait));
        if is_waited || !(is_on_timer || step.slept.is_some()) {
            reserve.extend(late.take());
        }
        let navigation =
            waits::navigation_check(last, earlier, self.context.origin, &self.secrets());
        let slow = step.elapsed() > timeouts::SLOW_THRESHOLD;
        let to_wait = |check| Expectation { slow, ..Expectation::new(check, Inferred) };
        if let Some(last) = self.steps.last_mut() {
            last.add_waits(navigation.into_iter().chain(late).map(to_wait));
            last.reserve.checks = reserve.into_iter().map(to_wait).collect();
        }
        Ok(())
    }

    /// Playwright waits for the next element by itself, so if that came late too, it is the wait.
    pub(super) fn drop_redundant_wait(&mut self, page: &Snapshot, next: Option<NodeId>) {
        if let (Some(last), Some(next)) = (self.steps.last_mut(), next)
            && !self.first_snapshot.has_equivalent(page, next)
        {
            last.put_waits_in_reserve();
        }
    }

    /// A check that the step's own element has its new value, or is gone.
    async fn acted_element_check(
        &self,
        step: &ExecutedStep,
    ) -> BrowserResult<Option<Check<LocatedElement>>> {
        let check = match &step.action {
            Action::On(element, ElementAction::Click(_)) => {
                Some(Check::That(element.clone(), State::Hidden))
            }
            _ => saved::field_check(step),
        };
        let Some(check) = check else { return Ok(None) };
        let holds = self.holds(&check.map(|it| Target::from(it.locator.clone()))).await?;
        Ok(holds.then_some(check))
    }

    /// A check for text that the step brought or, failing that, took away.
    async fn change_check(
        &self,
        step: &ExecutedStep,
        counts_any_loss: bool,
        seen: Option<&Snapshot>,
    ) -> BrowserResult<Option<Check<LocatedElement>>> {
        let StepEffect { before, after, slept, .. } = &step.effect;
        let appeared = waits::appeared(before, after, seen);
        match self.first_stable_check(after, &appeared, &[before]).await? {
            None => {
                self.first_absence_check(&waits::filtered_out(step, *slept || counts_any_loss))
                    .await
            }
            check => Ok(check),
        }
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
        let first = &step.first_snapshot;
        let late = waits::appeared(first, after, seen);
        let checks = || last.expectations.iter().chain(&self.flag_expectations);
        let expected: Vec<_> = checks().filter_map(|each| each.check.expected_text()).collect();
        if late.iter().any(|message| expected.iter().any(|text| text.is_match(&message.text))) {
            return Ok(None);
        }
        if let Some(check) = self.first_stable_check(after, &late, &[before, first]).await? {
            return Ok(Some(check));
        }
        let gone = waits::disappeared_late(before, first, after);
        let check = self.first_absence_check(&gone).await?.or(step.idle_check.clone());
        Ok(check.filter(|check| checks().all(|each| each.check != *check)))
    }
}
