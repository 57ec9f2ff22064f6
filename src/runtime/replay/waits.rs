//! Infers the waits that the test needs and the agent did not.
//!
//! An agent thinks for seconds between steps, and a test does not. So wherever the page kept
//! changing after a step, the test waits for the change itself, never for a fixed time.

use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::flow::executed::{ExecutedStep, Expectation, LocatedElement, StepEffect};
use tenure_core::flow::{Check, waits};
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
        let late = self.late_change_check(step, last, seen).await?;
        let mut immediate = None;
        if is_deferred && late.is_none() && !is_waited {
            let StepEffect { before, after, .. } = &last.effect;
            immediate = self
                .first_stable_check(after, &waits::appeared(before, after, seen), &[before])
                .await?;
            if immediate.is_none() {
                let gone = waits::filtered_out(last, step.slept.is_some());
                immediate = self.first_absence_check(&gone).await?;
            }
        }
        self.redundant_wait = immediate.clone().filter(|_| step.slept.is_none());
        let navigation = waits::navigation_check(last, &self.secrets());
        let checks = navigation.into_iter().chain(late).chain(immediate);
        waits::add_to_last_step(&mut self.steps, checks, step.elapsed() > timeouts::SLOW_THRESHOLD);
        Ok(())
    }

    /// Playwright waits for the next element by itself. If the last step made that element appear,
    /// a wait on some other text would only make the test brittle.
    pub(super) fn drop_redundant_wait(&mut self, page: &Snapshot, next: Option<NodeId>) {
        if let (Some(wait), Some(next)) = (self.redundant_wait.take(), next)
            && let Some(last) = self.steps.last_mut()
            && !last.effect.before.has_equivalent(page, next)
        {
            last.expectations.retain(|each| !waits::is_inferred(each, &wait));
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
