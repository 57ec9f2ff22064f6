//! Builds the oracle of a replayed flow, or refuses the flow if its success cannot be established.

use tenure_core::flow::executed::{Expectation, StepEffect};
use tenure_core::flow::prune;
use tenure_core::oracle::{self, Oracle, OracleFlags};
use tenure_core::refusal::Refusal;

use super::FlowJob;
use super::run_replay::{FailedReplay, ReplayOutcome, ReplayedFlow};
use crate::runtime::replay::{Replay, ReplayMemory, propose_oracle};
use crate::sys::error::Result;

pub const RUN_FAILED_ADVICE: &str = "Graduate a run that reached its goal.";
const NO_ORACLE_ADVICE: &str = "Say what success is with --expect-text or --expect-url.";

type Verdict = std::result::Result<(), Refusal>;

/// What a spec says of its forbidden states.
pub struct SpecChecks {
    /// The lines that require no error alert.
    pub no_error_alert: Vec<usize>,
    pub has_forbidden_step: bool,
}

impl FlowJob<'_> {
    /// `replay` is still on its last page.
    pub(super) async fn judge(
        &self,
        replayed: &mut ReplayedFlow,
        replay: &Replay<'_>,
        earlier: Option<&ReplayMemory>,
    ) -> Result<Verdict> {
        if let Some(SpecChecks { no_error_alert, has_forbidden_step }) = &self.spec_checks {
            let oracle = Oracle::for_spec(&mut replayed.steps, no_error_alert, *has_forbidden_step);
            return Ok(oracle.and_then(|oracle| {
                replayed.oracle = oracle;
                oracle::ensure_writes_succeeded(&replayed.steps, &replayed.oracle)
            }));
        }
        if let Err(refusal) = self.take_given_checks(replayed, replay) {
            return Ok(Err(refusal));
        }
        if replayed.oracle.success.is_empty() {
            // Only what both replays showed is proposed.
            let other = earlier.map_or(&replay.steps, |earlier| &earlier.steps);
            replayed.oracle.success = propose_oracle(replay, other).await?;
            if replayed.oracle.success.is_empty() {
                let reason = match earlier {
                    Some(_) => "it ended differently from the first",
                    None => {
                        "the run has no check of its own, and its last steps changed nothing on \
                        the page that could serve as one"
                    }
                };
                return Ok(Err(Refusal::new("no-oracle", reason, NO_ORACLE_ADVICE)));
            }
        }
        Ok(complete_oracle(replayed))
    }

    /// Makes the oracle from the flags and the flow's own checks, unless the run failed.
    fn take_given_checks(&self, replayed: &mut ReplayedFlow, replay: &Replay) -> Verdict {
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

    /// A proposed oracle needs a person's consent.
    pub(super) fn confirm_derived_oracle(&self, replayed: ReplayedFlow) -> ReplayOutcome {
        let sentences = Vec::from_iter(replayed.oracle.success.iter().map(Expectation::sentence));
        let question =
            format!("Does this mean that the flow succeeded?\n  {}\n", sentences.join("\n  "));
        if !replayed.oracle.is_derived()
            || self.options.accept_derived
            || self.ui.confirm(&question)
        {
            return Ok(replayed);
        }
        let next_step = "If that is what success means, pass --accept-derived. Otherwise say it with \
            --expect-text or --expect-url.";
        let reason = "the run has no check of its own; this oracle is proposed from what its last \
            steps changed";
        let refusal = Refusal::new("oracle-unconfirmed", reason, next_step).with_details(sentences);
        Err(Box::new(FailedReplay { refusal, replayed, position: None }))
    }
}

/// Adds the standard forbidden states, and the checks of what the last step saved.
fn complete_oracle(ReplayedFlow { steps, oracle, .. }: &mut ReplayedFlow) -> Verdict {
    let standard = oracle::standard_forbidden(steps, oracle)?;
    oracle::ensure_writes_succeeded(steps, oracle)?;
    oracle.forbidden.retain(|flag| standard.iter().all(|each| each.check != flag.check));
    oracle.forbidden.extend(standard);
    oracle.adopt_saved_checks(steps);
    Ok(())
}
