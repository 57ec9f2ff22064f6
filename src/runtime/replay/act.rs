//! Waits for a recorded action's element, acts on it once, and opens a move for it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenure_core::flow::course::{Effect, Move};
use tenure_core::flow::{Action, Answer, Certainty, Check, Op, Step, Target};

use super::perform::Done;
use super::resolve::sought_role;
use super::{Replay, Stop, Stumble};
use crate::runtime::cdp::Fault;
use crate::sys::error::Error;

const RETRY: Duration = Duration::from_millis(100);
/// How long a step waits for a page that is visibly at work.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// What comes after an action.
#[derive(Clone, Copy)]
pub(super) struct Upcoming<'a> {
    pub steps: &'a [Step],
    pub flagged: &'a [Check<Target>],
}

impl<'a> Upcoming<'a> {
    /// The checks, waits and answers before the next action.
    pub fn following(self) -> impl Iterator<Item = &'a Op> {
        let steps = self.steps.iter().filter(|step| !matches!(step.certainty, Certainty::Spare(_)));
        steps.map(|step| &step.op).take_while(|op| !matches!(op, Op::Act(_)))
    }

    /// The next action as an answer to the browser's dialog, if it can be one, and what follows it.
    pub fn reply(self) -> Option<(Answer, Self)> {
        let next =
            self.steps.iter().position(|step| matches!(step.op, Op::Act(_) | Op::Answer(_)))?;
        let Op::Act(action) = &self.steps[next].op else { return None };
        Some((super::dialogs::reply(action)?, Self { steps: &self.steps[next + 1..], ..self }))
    }
}

impl Replay<'_> {
    /// False if the step's call had thrown and its element is not there, so it never acted.
    pub(super) async fn act(
        &mut self,
        step: &Step,
        action: &Action<Target>,
        upcoming: Upcoming<'_>,
    ) -> Result<bool, Stop> {
        self.follow_closed_tab().await?;
        self.close_move(step.seen_before.as_deref()).await?;
        self.supply_omitted_search(step, action).await?;
        if self.return_from_abroad(step, action).await? {
            return Ok(true);
        }
        let answers: Vec<&Answer> = upcoming
            .following()
            .filter_map(|op| if let Op::Answer(answer) = op { Some(answer) } else { None })
            .collect();
        let reply = upcoming.reply().map(|(answer, _)| answer);
        self.holds_a_reply = reply.is_some();
        let mut unplanned: Vec<&Answer> = answers.iter().copied().chain(&reply).collect();
        let (started, mut healed) = (Instant::now(), None::<(Action<Target>, Vec<String>)>);
        let mut may_heal = step.certainty == Certainty::Done && !self.stage.flow.source.is_spec();
        loop {
            let (action, told) = healed.clone().unwrap_or((action.clone(), Vec::new()));
            let action = &action;
            self.follow_closed_tab().await?;
            let attempt = async {
                self.dismiss_optional().await?;
                let before = self.look().await?;
                let gesture =
                    if let Action::On(_, gesture) = action { Some(gesture) } else { None };
                let mut elements = Vec::new();
                for target in action.targets() {
                    let id = self.resolve(target, &before, gesture).await?;
                    self.check_anchors(step.call, &before, id)?;
                    elements.push(id);
                }
                self.preview(step.call, action, &before, upcoming).await?;
                unplanned.drain(..).for_each(|answer| self.plan_answer(answer, true));
                let open = self.open_move(answers.len()).await?;
                let done = self.perform(action, &before, &elements).await?;
                Ok((before, elements.first().copied(), open, done))
            };
            let problem = match attempt.await {
                Ok((before, element, open, done)) => {
                    self.drop_spare_wait(&before, element);
                    let effect = Effect {
                        after: Arc::clone(&before),
                        before,
                        typed_password: done.typed_password,
                        ..Effect::default()
                    };
                    let Done { action, notes, .. } = done;
                    self.moves.push(Move {
                        notes: [told, notes].concat(),
                        ..Move::new(step.call, action, effect)
                    });
                    self.watch(open).await?;
                    return Ok(true);
                }
                Err(Fault::Fatal(error)) => return Err(error.into()),
                Err(Fault::Obstacle(_) | Fault::Rejected(_))
                    if step.certainty != Certainty::Done =>
                {
                    return Ok(false);
                }
                Err(Fault::Rejected(problem)) => problem,
                Err(Fault::Obstacle(_)) if may_heal && self.is_confirmed_missing(started).await => {
                    (healed, may_heal) = (self.healed_action(step.call, action).await, false);
                    continue;
                }
                Err(_) if self.may_wait(started).await => continue,
                Err(Fault::Obstacle(problem)) => problem,
                Err(Fault::Stale) => "the page kept changing".to_owned(),
            };
            if problem.starts_with("net::") && self.moves.is_empty() {
                return Err(Error::Unreachable {
                    origin: self.stage.origin.to_owned(),
                    cause: problem,
                }
                .into());
            }
            let role = action.targets().first().and_then(|target| sought_role(target));
            return Err(Stumble {
                call: Some(step.call),
                step: action.summary(Target::phrase),
                problem,
                role,
                ..Stumble::default()
            }
            .into());
        }
    }

    /// Pauses before another try, unless time is up.
    pub(super) async fn may_wait(&self, started: Instant) -> bool {
        tokio::time::sleep(RETRY).await;
        started.elapsed() < self.stage.timeout
            || (started.elapsed() < LONGEST_WAIT && self.page.is_working().await)
    }

    pub(super) fn plan_answer(&self, answer: &Answer, once: bool) {
        let text = answer.text.as_ref().map(|text| self.reveal(text));
        self.page.plan_answer(Answer { text, ..*answer }, once);
    }

    pub(super) fn reveal(&self, text: &str) -> String {
        self.stage.secrets.borrow().reveal(text)
    }
}
