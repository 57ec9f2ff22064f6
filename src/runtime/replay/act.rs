//! Waits for a recorded action's element, acts on it once, and records the executed step.

use std::sync::Arc;
use std::time::Instant;

use tenure_core::flow::executed::{ExecutedStep, StepEffect};
use tenure_core::flow::{Action, Certainty, Check, DialogAnswer, Op, Step, Target};
use tenure_core::page::timeouts;

use super::perform::PerformedAction;
use super::resolve::expected_role;
use super::{Replay, ReplayError, StepFailure};
use crate::runtime::cdp::BrowserError;
use crate::sys::error::Error;

/// What comes after an action.
#[derive(Clone, Copy)]
pub(super) struct UpcomingSteps<'a> {
    pub steps: &'a [Step],
    pub flag_checks: &'a [Check<Target>],
}

impl<'a> UpcomingSteps<'a> {
    /// The checks, waits and answers before the next action.
    pub fn ops_before_next_action(self) -> impl Iterator<Item = &'a Op> {
        let steps = self
            .steps
            .iter()
            .filter(|step| !matches!(step.certainty, Certainty::LikelyRedundant(_)));
        steps.map(|step| &step.op).take_while(|op| !matches!(op, Op::Act(_)))
    }

    /// The next action as an answer to the browser's dialog, if it can be one, and what follows it.
    pub fn next_dialog_answer(self) -> Option<(DialogAnswer, Self)> {
        let next =
            self.steps.iter().position(|step| matches!(step.op, Op::Act(_) | Op::Answer(_)))?;
        let Op::Act(action) = &self.steps[next].op else { return None };
        Some((
            super::dialogs::dialog_answer(action)?,
            Self { steps: &self.steps[next + 1..], ..self },
        ))
    }
}

impl Replay<'_> {
    /// Returns false if the recorded call threw and its element is absent, so that it never acted.
    pub(super) async fn act(
        &mut self,
        step: &Step,
        action: &Action<Target>,
        upcoming: UpcomingSteps<'_>,
    ) -> Result<bool, ReplayError> {
        self.follow_closed_tab().await?;
        self.finish_step(step.snapshot_before.as_deref()).await?;
        self.submit_omitted_search(step, action).await?;
        if self.return_from_other_origin(step, action).await? {
            return Ok(true);
        }
        let answers: Vec<&DialogAnswer> = upcoming
            .ops_before_next_action()
            .filter_map(|op| if let Op::Answer(answer) = op { Some(answer) } else { None })
            .collect();
        let reply = upcoming.next_dialog_answer().map(|(answer, _)| answer);
        self.has_queued_answer = reply.is_some();
        let mut unplanned: Vec<&DialogAnswer> = answers.iter().copied().chain(&reply).collect();
        let (started, mut healed) = (Instant::now(), None::<(Action<Target>, Vec<String>)>);
        let mut may_heal = step.certainty == Certainty::Done && !self.context.flow.source.is_spec();
        loop {
            let (action, heal_notes) = healed.clone().unwrap_or((action.clone(), Vec::new()));
            let action = &action;
            self.follow_closed_tab().await?;
            let attempt = async {
                self.dismiss_optional().await?;
                let before = self.snapshot().await?;
                let element_action = if let Action::On(_, element_action) = action {
                    Some(element_action)
                } else {
                    None
                };
                let mut elements = Vec::new();
                for target in action.targets() {
                    let id = self.resolve(target, &before, element_action).await?;
                    self.check_anchors(step.call, &before, id)?;
                    elements.push(id);
                }
                self.run_prechecks(step.call, action, &before, upcoming).await?;
                unplanned.drain(..).for_each(|answer| self.queue_dialog_answer(answer, true));
                let pending_step = self.begin_step(answers.len()).await?;
                let done = self.perform(action, &before, &elements).await?;
                Ok((before, elements.first().copied(), pending_step, done))
            };
            let problem = match attempt.await {
                Ok((before, element, pending_step, done)) => {
                    self.drop_redundant_wait(&before, element);
                    let effect = StepEffect {
                        after: Arc::clone(&before),
                        before,
                        typed_password: done.typed_password,
                        ..StepEffect::default()
                    };
                    let PerformedAction { action, notes, .. } = done;
                    self.executed_steps.push(ExecutedStep {
                        notes: [heal_notes, notes].concat(),
                        ..ExecutedStep::new(step.call, action, effect)
                    });
                    self.observe_step(pending_step).await?;
                    return Ok(true);
                }
                Err(BrowserError::Fatal(error)) => return Err(error.into()),
                Err(BrowserError::NotReady(_) | BrowserError::Rejected(_))
                    if step.certainty != Certainty::Done =>
                {
                    return Ok(false);
                }
                Err(BrowserError::Rejected(problem)) => problem,
                Err(BrowserError::NotReady(_))
                    if may_heal && self.is_confirmed_missing(started).await =>
                {
                    (healed, may_heal) = (self.heal_action(step.call, action).await, false);
                    continue;
                }
                Err(_) if self.wait_to_retry(started).await => continue,
                Err(BrowserError::NotReady(problem)) => problem,
                Err(BrowserError::Stale) => "the page kept changing".to_owned(),
            };
            if problem.starts_with("net::") && self.executed_steps.is_empty() {
                return Err(Error::Unreachable {
                    origin: self.context.origin.to_owned(),
                    cause: problem,
                }
                .into());
            }
            let role = action.targets().first().and_then(|target| expected_role(target));
            return Err(StepFailure {
                call: Some(step.call),
                step: action.summary(Target::describe),
                problem,
                role,
                ..StepFailure::default()
            }
            .into());
        }
    }

    /// Pauses before another try, unless time is up.
    pub(super) async fn wait_to_retry(&self, started: Instant) -> bool {
        tokio::time::sleep(timeouts::SNAPSHOT_POLL).await;
        started.elapsed() < self.context.timeout
            || (started.elapsed() < timeouts::BUSY_STEP && self.page.is_busy().await)
    }

    pub(super) fn queue_dialog_answer(&self, answer: &DialogAnswer, once: bool) {
        let text = answer.text.as_ref().map(|text| self.reveal_secrets(text));
        self.page.queue_dialog_answer(DialogAnswer { text, ..*answer }, once);
    }

    pub(super) fn reveal_secrets(&self, text: &str) -> String {
        self.context.secrets.borrow().reveal(text)
    }
}
