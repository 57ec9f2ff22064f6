//! Replays a flow and builds its oracle, or refuses the flow if its success cannot be established.

use tenure_core::flow::executed::{ExecutedStep, Expectation, LocatedElement};
use tenure_core::flow::{DroppedStep, prune};
use tenure_core::locator::Locator;
use tenure_core::matcher::BaselineEntry;
use tenure_core::oracle::{self, Oracle, OracleFlags};
use tenure_core::refusal::Refusal;

use super::FlowJob;
use super::run_replay::{FinishedReplay, RESET_ADVICE};
use crate::formats::emit::InitialStorageState;
use crate::runtime::replay::{ReplayContext, ReplayPlan, propose_oracle};
use crate::sys::error::Result;

const NO_ORACLE_ADVICE: &str = "Say what success is with --expect-text or --expect-url.";

/// A flow that was replayed and has an oracle. Its redundant steps are not yet removed.
pub struct ReplayedFlow {
    pub steps: Vec<ExecutedStep>,
    pub oracle: Oracle,
    pub dropped: Vec<DroppedStep>,
    pub start: InitialStorageState,
    pub sent_writes: bool,
    /// The optional controls, each with whether it appeared in the replay.
    pub optional: Vec<(LocatedElement, bool)>,
    pub baseline_entries: Vec<(Locator, BaselineEntry)>,
}

impl FlowJob<'_> {
    pub(super) async fn replay_and_judge(&self) -> Result<ReplayedFlow> {
        let (browser, engine) = self.launch_browser().await?;
        let context = self.replay_context(&browser, &engine);
        let mut finished = self.replay_with_fallbacks(&context, ReplayPlan::default()).await?;
        let mut replayed = match self.judge(&finished) {
            Ok(replayed) => replayed,
            Err(refusal) => {
                return Err(self.with_evidence(refusal, &finished.replay).await?.into());
            }
        };
        if replayed.oracle.success.is_empty() {
            (finished, replayed.oracle.success) = self.derive_oracle(&context, finished).await?;
        }
        match oracle::standard_forbidden(&replayed.steps, &replayed.oracle) {
            Ok(standard) => {
                replayed
                    .oracle
                    .forbidden
                    .retain(|flag| standard.iter().all(|each| each.check != flag.check));
                replayed.oracle.forbidden.extend(standard);
            }
            Err(refusal) => {
                return Err(self.with_evidence(refusal, &finished.replay).await?.into());
            }
        }
        finished.close().await;
        Ok(replayed)
    }

    fn judge(&self, finished: &FinishedReplay) -> std::result::Result<ReplayedFlow, Refusal> {
        let replay = &finished.replay;
        let (mut steps, mut flagged) =
            (replay.executed_steps.clone(), replay.flag_expectations.clone());
        let mut dropped = [self.flow.dropped.clone(), replay.dropped.clone()].concat();
        if self.options.oracle.is_empty() {
            let looks = steps.split_off(steps.len() - prune::count_trailing_browsing(&steps));
            dropped.extend(
                looks.iter().map(|look| look.to_dropped("looked around after the last check")),
            );
        }
        if let Some(last) = steps.last() {
            let start = replay.start_snapshot.as_ref().map(|page| page.url.as_str());
            OracleFlags::tighten_urls(
                &mut flagged,
                start,
                &last.effect.before.url,
                &last.effect.after.url,
            );
        }
        let oracle = Oracle::from_steps(&mut steps, flagged)?;
        if let Some(call) = self.flow.failed_last_check
            && steps.iter().all(|done| done.call < call || done.effect.writes.is_empty())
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
        let signs = oracle::failure_signs(&steps);
        if (oracle.success.is_empty() || oracle.ignores_last_step()) && !signs.is_empty() {
            let next_step = "Graduate a run that reached its goal. If the error is the point of the flow, \
                name it with --expect-text.";
            return Err(Refusal::new(
                "run-failed",
                "the flow's last step fails, and no check expects that",
                next_step,
            )
            .with_details(signs));
        }

        Ok(ReplayedFlow {
            steps,
            oracle,
            dropped,
            start: self.start_state(finished.plan),
            sent_writes: replay.sent_writes(),
            optional: replay.optional_controls(),
            baseline_entries: replay.baseline_entries.take(),
        })
    }

    /// Derives success checks from a second replay, keeping only what is stable between runs.
    async fn derive_oracle<'a>(
        &self,
        context: &'a ReplayContext<'a>,
        first: FinishedReplay<'a>,
    ) -> Result<(FinishedReplay<'a>, Vec<Expectation>)> {
        let (plan, moves) = (first.plan, first.replay.executed_steps.clone());
        let nothing = || {
            Refusal::new(
                "no-oracle",
                "the run has no check of its own, and its last steps changed nothing on the \
                    page that could serve as one",
                NO_ORACLE_ADVICE,
            )
        };
        let unconfirmed = propose_oracle(&first.replay, &moves).await?;
        if unconfirmed.is_empty() {
            return Err(self.with_evidence(nothing(), &first.replay).await?.into());
        }
        first.close().await;

        self.ui.announce(
            "The run has no check of its own; replaying again to see what stays the same",
        );
        let second = match self.replay(context, plan, true).await? {
            Ok(second) => second,
            Err((refusal, _)) => {
                return Err(self.second_replay_failed(refusal, &unconfirmed).into());
            }
        };
        let signs = oracle::failure_signs(&second.replay.executed_steps);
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
        let sentences: Vec<String> = proposed.iter().map(|check| check.sentence()).collect();
        let question =
            format!("Does this mean that the flow succeeded?\n  {}\n", sentences.join("\n  "));
        if self.options.accept_derived || self.ui.confirm(&question) {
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
