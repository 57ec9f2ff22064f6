//! Replays a flow twice, so that its test holds only what both replays had. If what one run creates
//! is in the way of the next, the typed value is made unique.

use tenure_core::flow::rewrite::Rewrite;
use tenure_core::flow::{Action, Op, Step};
use tenure_core::refusal::Refusal;
use tenure_core::text;
use tenure_core::unique::{self, TypedValue};

use super::FlowJob;
use super::run_replay::{FailedReplay, ReplayOutcome, ReplayRequest, ReplayedFlow};
use crate::runtime::environment::LaunchedBrowser;
use crate::runtime::replay::ReplayPlan;
use crate::sys::error::{Error, Result};

pub const RESET_ADVICE: &str = "The first replay passed and may have left data behind. Pass \
    --reset with a command that restores the app's data, or --unique with a typed value that must \
    differ on each run.";

/// A form may complain of one field at a time, and each round leaves more data behind.
const MAX_UNIQUE_ROUNDS: usize = 3;

impl FlowJob<'_> {
    pub async fn replay_twice(
        &mut self,
        browser: &LaunchedBrowser,
        plan: ReplayPlan,
    ) -> Result<ReplayOutcome> {
        let origins = self.env.origins().join(" and ");
        self.ui.announce(&format!("Replaying {} on {origins}", self.name.stem));
        let request = ReplayRequest { browser, plan, earlier: None, keeps_evidence: true };
        let (outcome, mut clashes) = self.replay_pair(request).await?;
        let recorded = (self.flow.clone(), self.flag_checks.clone());
        for _ in 0..MAX_UNIQUE_ROUNDS {
            clashes.retain(|value| self.make_unique(value));
            if clashes.is_empty() {
                break;
            }
            let values =
                Vec::from_iter(clashes.iter().map(|value| text::quoted(&value.text))).join(" and ");
            self.ui.announce(&format!(
                "The app has {values} already; replaying with a new value for each run"
            ));
            match self.replay_pair(ReplayRequest { keeps_evidence: false, ..request }).await? {
                (Ok(replayed), left) if left.is_empty() && !replayed.failed_when_repeated => {
                    return Ok(Ok(replayed));
                }
                (_, left) => clashes = left,
            }
        }
        (self.flow, self.flag_checks) = recorded;
        Ok(outcome)
    }

    /// Also returns the typed values that earlier runs seem to have left in the way.
    async fn replay_pair(
        &self,
        request: ReplayRequest<'_>,
    ) -> Result<(ReplayOutcome, Vec<TypedValue>)> {
        let clashes = |now: &ReplayedFlow, earlier: Option<&ReplayedFlow>| match self
            .options
            .environment
            .reset
        {
            None => unique::find_clashes(
                &now.steps,
                earlier.map(|it| &*it.steps),
                &self.flow.parameters,
            ),
            Some(_) => Vec::new(),
        };
        let first = match self.replay_with_fallbacks(request).await? {
            // A model's readings are reviewed before any test is written.
            Ok(first) if !first.model_lines.is_empty() => return Ok((Ok(first), Vec::new())),
            Ok(first) => first,
            Err(failed) => {
                let clashes = clashes(&failed.replayed, None);
                return Ok((Err(failed), clashes));
            }
        };
        self.ui.announce("Replaying again, to see what stays the same");
        let is_needed = first.oracle.is_derived() || first.memory.has_random_texts();
        let keeps_evidence = request.keeps_evidence && is_needed;
        let again = ReplayRequest {
            plan: first.plan,
            earlier: Some(&first.memory),
            keeps_evidence,
            ..request
        };
        let second = self.replay(again).await?;
        let clashes =
            clashes(second.as_ref().unwrap_or_else(|failed| &failed.replayed), Some(&first));
        let outcome = match second {
            Ok(second) => Ok(second),
            Err(failed) if is_needed => {
                let refusal = self.second_replay_failed(failed.refusal, &first);
                Err(Box::new(FailedReplay { refusal, replayed: first, position: None }))
            }
            // The test may be more robust than its recording, so its proof decides.
            Err(failed) => {
                tracing::info!("the second replay failed: {}", failed.refusal.reason);
                Ok(ReplayedFlow { failed_when_repeated: true, ..first })
            }
        };
        Ok((outcome, clashes))
    }

    fn second_replay_failed(&self, refusal: Refusal, first: &ReplayedFlow) -> Refusal {
        if !first.oracle.is_derived() {
            return refusal;
        }
        let seen = first
            .oracle
            .success
            .iter()
            .map(|check| format!("Seen on the first replay only: {}", check.sentence()));
        let (kind, advice) = match self.options.environment.reset {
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

    /// Returns false if no step types the value.
    fn make_unique(&mut self, value: &TypedValue) -> bool {
        let Some(unique) = self.flow.make_unique(value) else { return false };
        self.flag_checks.rewrite(&|text| unique::replace_value(text, &value.text, &unique));
        true
    }

    /// Returns false if no step types the value.
    pub fn make_unique_if_typed(&mut self, text: &str) -> bool {
        let label = |step: &Step| match &step.op {
            Op::Act(Action::On(field, gesture)) if gesture.typed_text() == Some(text) => {
                field.name()
            }
            _ => None,
        };
        let label = self.flow.steps.iter().find_map(label).unwrap_or_default();
        self.make_unique(&TypedValue { text: text.to_owned(), label })
    }
}

pub fn untyped_value_error(text: &str) -> Error {
    Error::Usage(format!(
        "--unique takes the whole of a typed value, and no step types {}",
        text::quoted(text)
    ))
}
