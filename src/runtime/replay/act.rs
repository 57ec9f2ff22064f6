//! Waits for a recorded action's element, acts on it once, and records the executed step.

use std::sync::Arc;
use std::time::Instant;

use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::flow::executed::{ExecutedStep, StepEffect};
use tenure_core::flow::{
    Action, Certainty, DialogAnswer, Step, StepFailure, Target, UpcomingSteps,
};
use tenure_core::timeouts;

use super::perform::PerformedAction;
use super::{Replay, ReplayError, ReplayResult};
use crate::runtime::cdp::BrowserError::{NotReady, Rejected, Stale};
use crate::runtime::cdp::BrowserResult;
use crate::sys::error::Error;

impl Replay<'_> {
    /// Returns false if the recorded call threw and its element is absent, so that it never acted.
    pub(super) async fn act(
        &mut self,
        step: &Step,
        action: &Action<Target>,
        upcoming: UpcomingSteps<'_>,
    ) -> ReplayResult<bool> {
        self.follow_closed_tab().await?;
        self.finish_step(step.snapshot_before.as_deref()).await?;
        self.submit_omitted_search(step, action).await?;
        if self.return_from_other_origin(step, action).await? {
            return Ok(true);
        }
        let mut answers = upcoming.own_answers();
        let expected_dialogs = answers.len();
        answers.extend(upcoming.next_dialog_answer().map(|(answer, _)| answer));
        self.has_queued_answer = answers.len() > expected_dialogs;
        let mut action = self.as_in_first_replay(step.call, action);
        let mut heal_notes = Vec::new();
        let mut may_heal = step.certainty == Certainty::Done && !self.is_spec();
        let started = Instant::now();
        let error = loop {
            self.follow_closed_tab().await?;
            let attempt = async {
                let (before, elements) = self.find_targets(step.call, &action).await?;
                self.run_prechecks(step.call, &action, &before, upcoming).await?;
                answers.drain(..).for_each(|answer| self.queue_dialog_answer(&answer, true));
                let mut pending = self.begin_step(expected_dialogs).await?;
                pending.is_last_interaction =
                    action.is_interaction() && !upcoming.actions().any(Action::is_interaction);
                let done = self.perform(&action, &before, &elements).await?;
                let element = elements.first().copied();
                self.drop_redundant_wait(&before, element);
                Ok((StepEffect { element, ..StepEffect::pending(before) }, pending, done))
            };
            match attempt.await {
                Ok((effect, pending, PerformedAction { action, notes, typed_password })) => {
                    let effect = StepEffect { typed_password, ..effect };
                    let done = ExecutedStep::new(step.call, action, effect);
                    self.steps.push(ExecutedStep { notes: [heal_notes, notes].concat(), ..done });
                    self.observe_step(pending).await?;
                    return Ok(true);
                }
                Err(NotReady(_) | Rejected(_)) if step.certainty != Certainty::Done => {
                    return Ok(false);
                }
                Err(NotReady(_)) if may_heal && self.is_confirmed_missing(started).await => {
                    if self.hover_to_reveal(step, &action).await? {
                        return Box::pin(self.act(step, &action, upcoming)).await;
                    }
                    may_heal = false;
                    if let Some(healed) = self.heal_action(step.call, &action).await {
                        (action, heal_notes) = healed;
                    }
                }
                Err(NotReady(_) | Stale) if self.wait_to_retry(started).await => {}
                Err(error) => break error,
            }
        };
        match error {
            NotReady(cause) | Rejected(cause)
                if cause.starts_with("net::") && self.steps.is_empty() =>
            {
                Err(Error::Unreachable { origin: self.context.origin.to_owned(), cause }.into())
            }
            error => {
                let mut failure = StepFailure::of_action(step.call, &action);
                failure.role = action.targets().first().and_then(|target| target.expected_role());
                Err(ReplayError::at(failure, error))
            }
        }
    }

    async fn find_targets(
        &mut self,
        call: usize,
        action: &Action<Target>,
    ) -> BrowserResult<(Arc<Snapshot>, Vec<NodeId>)> {
        self.dismiss_optional().await?;
        let page = self.snapshot().await?;
        let gesture = if let Action::On(_, gesture) = action { Some(gesture) } else { None };
        let mut elements = Vec::new();
        for target in action.targets() {
            let id = self.resolve(target, &page, gesture).await?;
            self.check_anchors(call, &page, id)?;
            elements.push(id);
        }
        Ok((page, elements))
    }

    /// Pauses before another try, unless time is up and the last try was on an idle page.
    pub(super) async fn wait_to_retry(&self, started: Instant) -> bool {
        tokio::time::sleep(timeouts::SNAPSHOT_POLL).await;
        let is_busy = started.elapsed() < timeouts::BUSY_STEP && self.page.is_busy().await;
        self.was_busy.replace(is_busy) || is_busy || started.elapsed() < self.context.timeout
    }

    pub(super) fn queue_dialog_answer(&self, answer: &DialogAnswer, once: bool) {
        let text = answer.text.as_ref().map(|text| self.reveal_secrets(text));
        self.page.queue_dialog_answer(DialogAnswer { text, ..*answer }, once);
    }

    pub(super) fn reveal_secrets(&self, text: &str) -> String {
        self.secrets().reveal(text)
    }
}
