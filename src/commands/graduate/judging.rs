//! Gives a replayed flow its oracle, or refuses it.

use tenure_core::flow::course::{Expectation, Located, Move};
use tenure_core::flow::{Dropped, tidy};
use tenure_core::locator::Locator;
use tenure_core::matcher::Sighting;
use tenure_core::oracle::{self, Oracle, OracleFlags};
use tenure_core::refusal::Refusal;

use super::Job;
use super::replaying::{Finished, RESET_ADVICE};
use crate::formats::emit::Start;
use crate::runtime::replay::{Plan, Stage, propose_oracle};
use crate::sys::error::Result;

const GIVE_AN_ORACLE: &str = "Say what success is with --expect-text or --expect-url.";

/// A flow that was replayed and judged, with the agent's mess still in it.
pub struct Course {
    pub moves: Vec<Move>,
    pub oracle: Oracle,
    pub dropped: Vec<Dropped>,
    pub start: Start,
    pub wrote: bool,
    /// Each with whether it appeared in the replay.
    pub optional: Vec<(Located, bool)>,
    pub sightings: Vec<(Locator, Sighting)>,
}

impl Job<'_> {
    pub(super) async fn replay_and_judge(&self) -> Result<Course> {
        let (browser, engine) = self.launch().await?;
        let stage = self.stage(&browser, &engine);
        let mut finished = self.first_replay(&stage, Plan::default()).await?;
        let mut course = match self.judge(&finished) {
            Ok(course) => course,
            Err(refusal) => {
                return Err(self.with_evidence(refusal, &finished.replay).await?.into());
            }
        };
        if course.oracle.success.is_empty() {
            (finished, course.oracle.success) = self.derive(&stage, finished).await?;
        }
        match oracle::standard_forbidden(&course.moves, &course.oracle) {
            Ok(standard) => {
                course
                    .oracle
                    .forbidden
                    .retain(|flag| standard.iter().all(|each| each.check != flag.check));
                course.oracle.forbidden.extend(standard);
            }
            Err(refusal) => {
                return Err(self.with_evidence(refusal, &finished.replay).await?.into());
            }
        }
        finished.end().await;
        Ok(course)
    }

    fn judge(&self, finished: &Finished) -> std::result::Result<Course, Refusal> {
        let replay = &finished.replay;
        let (mut moves, mut flagged) = (replay.moves.clone(), replay.flagged.clone());
        let mut dropped = [self.flow.dropped.clone(), replay.dropped.clone()].concat();
        if self.options.oracle.is_empty() {
            let looks = moves.split_off(moves.len() - tidy::trailing_looks(&moves));
            dropped.extend(
                looks.iter().map(|look| look.dropped("looked around after the last check")),
            );
        }
        if let Some(last) = moves.last() {
            let start = replay.start.as_ref().map(|page| page.url.as_str());
            OracleFlags::sharpen(
                &mut flagged,
                start,
                &last.effect.before.url,
                &last.effect.after.url,
            );
        }
        let oracle = Oracle::gather(&mut moves, flagged)?;
        if let Some(call) = self.flow.failed_last_check
            && moves.iter().all(|done| done.call < call || done.effect.writes.is_empty())
            && oracle.success.is_empty()
        {
            let reason = format!(
                "the run's last check, call {call}, failed, and the agent changed nothing after it"
            );
            return Err(Refusal::new(
                "run-failed",
                reason,
                "Graduate a run that reached its goal.",
            ));
        }
        let signs = oracle::failure_signs(&moves);
        if (oracle.success.is_empty() || oracle.ignores_last_move()) && !signs.is_empty() {
            let next_step = "Graduate a run that reached its goal. If the error is the point of the flow, \
                name it with --expect-text.";
            return Err(Refusal::new(
                "run-failed",
                "the flow's last step fails, and no check expects that",
                next_step,
            )
            .with_details(signs));
        }

        Ok(Course {
            moves,
            oracle,
            dropped,
            start: self.start(finished.plan),
            wrote: replay.wrote(),
            optional: replay.optional(),
            sightings: replay.sightings.take(),
        })
    }

    /// Replays once more, to tell what lasts from what differs between runs.
    async fn derive<'a>(
        &self,
        stage: &'a Stage<'a>,
        first: Finished<'a>,
    ) -> Result<(Finished<'a>, Vec<Expectation>)> {
        let (plan, moves) = (first.plan, first.replay.moves.clone());
        let nothing = || {
            Refusal::new(
                "no-oracle",
                "the run has no check of its own, and its last steps changed nothing on the \
                    page that could serve as one",
                GIVE_AN_ORACLE,
            )
        };
        let unconfirmed = propose_oracle(&first.replay, &moves).await?;
        if unconfirmed.is_empty() {
            return Err(self.with_evidence(nothing(), &first.replay).await?.into());
        }
        first.end().await;

        self.audience.announce(
            "The run has no check of its own; replaying again to see what stays the same",
        );
        let second = match self.replay(stage, plan, true).await? {
            Ok(second) => second,
            Err((refusal, _)) => {
                return Err(self.second_replay_failed(refusal, &unconfirmed).into());
            }
        };
        let signs = oracle::failure_signs(&second.replay.moves);
        let proposed = propose_oracle(&second.replay, &moves).await?;
        if proposed.is_empty() || !signs.is_empty() {
            let refusal =
                Refusal { reason: "it ended differently from the first".to_owned(), ..nothing() }
                    .with_details(signs);
            return Err(self
                .second_replay_failed(
                    self.with_evidence(refusal, &second.replay).await?,
                    &unconfirmed,
                )
                .into());
        }
        let sentences: Vec<String> =
            proposed.iter().map(|check| self.secrets.borrow().scrub(&check.sentence())).collect();
        let question =
            format!("Does this mean that the flow succeeded?\n  {}\n", sentences.join("\n  "));
        if self.options.accept_derived || self.audience.confirm(&question) {
            return Ok((second, proposed));
        }
        let next_step = "If that is what success means, pass --accept-derived. Otherwise say it with \
            --expect-text or --expect-url.";
        let refusal = Refusal::new(
            "oracle-unconfirmed",
            "the run has no check of its own; this oracle is proposed from what its last steps changed",
            next_step,
        );
        Err(refusal.with_details(sentences).into())
    }

    fn second_replay_failed(&self, refusal: Refusal, unconfirmed: &[Expectation]) -> Refusal {
        let seen = unconfirmed
            .iter()
            .map(|check| format!("Seen on the first replay only: {}", check.sentence()));
        let (kind, advice) = match self.options.reset {
            None => ("needs-reset", RESET_ADVICE),
            Some(_) => (refusal.kind, "Check that --reset restores all of the app's data."),
        };
        let next_step = format!(
            "{advice} Then pass --accept-derived, or say what success is with \
                --expect-text or --expect-url."
        );
        let reason = format!(
            "the run has no check of its own, and the second replay, needed to propose an \
                oracle, failed: {}",
            refusal.reason
        );
        Refusal { kind, reason, next_step, ..refusal }.with_details(seen)
    }
}
