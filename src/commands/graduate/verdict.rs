//! Replays a flow and builds its oracle, or refuses the flow if its success cannot be established.

use tenure_core::flow::executed::{ExecutedStep, Expectation, LocatedElement, StepEffect};
use tenure_core::flow::{DroppedStep, prune};
use tenure_core::locator::Locator;
use tenure_core::matcher::BaselineEntry;
use tenure_core::oracle::{self, Oracle, OracleFlags};
use tenure_core::refusal::Refusal;

use super::FlowJob;
use super::run_replay::{FinishedReplay, RESET_ADVICE};
use crate::formats::emit::InitialStorageState;
use crate::runtime::replay::{Replay, ReplayContext, ReplayPlan, propose_oracle};
use crate::sys::error::{Error, Result};

pub const RUN_FAILED_ADVICE: &str = "Graduate a run that reached its goal.";
const NO_ORACLE_ADVICE: &str = "Say what success is with --expect-text or --expect-url.";

/// A flow that was replayed to its end. Its redundant steps are not yet removed.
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
        let mut replayed = self.replayed_flow(&finished);
        if let Err(refusal) = self.judge(&mut replayed, &finished.replay) {
            return Err(self.with_evidence(refusal, &finished.replay).await?.into());
        }
        let ReplayedFlow { steps, oracle, .. } = &mut replayed;
        if oracle.success.is_empty() {
            (finished, oracle.success) = self.derive_oracle(&context, finished).await?;
        }
        let standard = match oracle::standard_forbidden(steps, oracle) {
            Ok(standard) => standard,
            Err(refusal) => {
                return Err(self.with_evidence(refusal, &finished.replay).await?.into());
            }
        };
        oracle.forbidden.retain(|flag| standard.iter().all(|each| each.check != flag.check));
        oracle.forbidden.extend(standard);
        finished.close().await;
        Ok(replayed)
    }

    /// What a replay found, as yet without an oracle.
    pub fn replayed_flow(&self, finished: &FinishedReplay) -> ReplayedFlow {
        let replay = &finished.replay;
        ReplayedFlow {
            steps: replay.steps.clone(),
            oracle: Oracle::default(),
            dropped: [self.flow.dropped.clone(), replay.dropped.clone()].concat(),
            start: self.start_state(finished.plan),
            sent_writes: replay.sent_writes(),
            optional: replay.optional_controls(),
            baseline_entries: replay.baseline_entries.take(),
        }
    }

    /// Makes the oracle from the flags and the flow's own checks, unless the run failed.
    fn judge(
        &self,
        replayed: &mut ReplayedFlow,
        replay: &Replay,
    ) -> std::result::Result<(), Refusal> {
        let ReplayedFlow { steps, oracle, dropped, .. } = replayed;
        if self.options.oracle.is_empty() {
            let browsing = steps.split_off(steps.len() - prune::count_trailing_browsing(steps));
            let why = "looked around after the last check";
            dropped.extend(browsing.iter().map(|step| step.to_dropped(why)));
        }
        let mut flagged = replay.flag_expectations.clone();
        if let Some(StepEffect { before, after, .. }) = steps.last().map(|last| &last.effect) {
            let start = replay.start_snapshot.as_ref().map(|page| page.url.as_str());
            OracleFlags::tighten_urls(&mut flagged, start, &before.url, &after.url);
        }
        *oracle = Oracle::from_steps(steps, flagged)?;
        if let Some(call) = self.flow.failed_last_check
            && steps.iter().all(|done| done.call < call || done.effect.writes.is_empty())
            && oracle.success.is_empty()
        {
            let reason = format!(
                "the run's last check, call {call}, failed, and the agent changed nothing after it"
            );
            return Err(Refusal::new("run-failed", reason, RUN_FAILED_ADVICE));
        }
        let signs = oracle::failure_signs(steps);
        if oracle.ignores_last_step() && !signs.is_empty() {
            let reason = "the flow's last step fails, and no check expects that";
            let next_step = format!(
                "{RUN_FAILED_ADVICE} If the error is the point of the flow, name it with \
                --expect-text."
            );
            return Err(Refusal::new("run-failed", reason, next_step).with_details(signs));
        }
        Ok(())
    }

    /// Derives success checks from a second replay, keeping only what is stable between runs.
    async fn derive_oracle<'a>(
        &self,
        context: &'a ReplayContext<'a>,
        first: FinishedReplay<'a>,
    ) -> Result<(FinishedReplay<'a>, Vec<Expectation>)> {
        let (plan, steps) = (first.plan, first.replay.steps.clone());
        let no_oracle = |reason: &str| Refusal::new("no-oracle", reason, NO_ORACLE_ADVICE);
        let unconfirmed = propose_oracle(&first.replay, &steps).await?;
        if unconfirmed.is_empty() {
            let reason = "the run has no check of its own, and its last steps changed nothing on \
                the page that could serve as one";
            return Err(self.with_evidence(no_oracle(reason), &first.replay).await?.into());
        }
        first.close().await;

        self.ui.announce(
            "The run has no check of its own; replaying again to see what stays the same",
        );
        let second = match self.replay(context, plan, true).await? {
            Ok(second) => second,
            Err((refusal, _)) => return Err(self.second_replay_failed(refusal, &unconfirmed)),
        };
        let signs = oracle::failure_signs(&second.replay.steps);
        let proposed = propose_oracle(&second.replay, &steps).await?;
        if proposed.is_empty() || !signs.is_empty() {
            let refusal = no_oracle("it ended differently from the first").with_details(signs);
            let refusal = self.with_evidence(refusal, &second.replay).await?;
            return Err(self.second_replay_failed(refusal, &unconfirmed));
        }
        let sentences: Vec<String> = proposed.iter().map(|check| check.sentence()).collect();
        let question =
            format!("Does this mean that the flow succeeded?\n  {}\n", sentences.join("\n  "));
        if self.options.accept_derived || self.ui.confirm(&question) {
            return Ok((second, proposed));
        }
        let next_step = "If that is what success means, pass --accept-derived. Otherwise say it with \
            --expect-text or --expect-url.";
        let reason = "the run has no check of its own; this oracle is proposed from what its last \
            steps changed";
        Err(Refusal::new("oracle-unconfirmed", reason, next_step).with_details(sentences).into())
    }

    fn second_replay_failed(&self, refusal: Refusal, unconfirmed: &[Expectation]) -> Error {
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
        Refusal { kind, reason, next_step, ..refusal }.with_details(seen).into()
    }
}
