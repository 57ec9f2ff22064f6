//! Runs a spec's step with the values that are known only now: dates, and texts from the page. The
//! executed step gets their placeholders back, so that its test reads them too.

use tenure_core::flow::rewrite::Rewrite;
use tenure_core::flow::{Op, ParameterSource, Step, Target, UpcomingSteps};
use tenure_core::secrets::to_placeholder;
use tenure_core::unique::replace_value;

use super::{Replay, ReplayError, ReplayResult};

impl Replay<'_> {
    pub(super) async fn run_spec_step(
        &mut self,
        step: &Step,
        upcoming: UpcomingSteps<'_>,
    ) -> ReplayResult<()> {
        let dates = self
            .context
            .flow
            .parameters
            .iter()
            .filter(|it| matches!(it.source, ParameterSource::Date(_)));
        let known = dates.map(|it| (&it.name, &it.value)).chain(&self.remembered);
        let mut values =
            Vec::from_iter(known.map(|(name, value)| (to_placeholder(name), value.clone())));
        let texts = step.op.texts().concat();
        values.retain(|(placeholder, _)| texts.contains(placeholder));
        let reveal = |text: &str| {
            values.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
        };
        let hide = |text: &str| {
            values.iter().fold(text.to_owned(), |text, (to, from)| replace_value(&text, from, to))
        };
        let mut step = step.clone();
        step.rewrite(&reveal);

        let done_before = self.steps.len();
        match &step.op {
            Op::Act(action) => {
                self.context.ui.progress(&action.summary(Target::describe));
                self.run_spec_action(&step, action, upcoming).await?;
                self.steps[done_before..].iter_mut().for_each(|done| done.action.rewrite(&hide));
            }
            Op::Expect(check) | Op::Await(check) => {
                if let Err(error) = self.run_spec_check(step.call, check, true).await {
                    self.try_later_checks(&error, upcoming).await;
                    return Err(error);
                }
                self.steps
                    .last_mut()
                    .and_then(|last| last.expectations.last_mut())
                    .into_iter()
                    .for_each(|it| it.rewrite(&hide));
            }
            _ => {}
        }
        self.add_notes(self.loose_readings.take());
        Ok(())
    }

    /// Finds which of the checks before the next action fail too. That action is never done.
    async fn try_later_checks(&mut self, first: &ReplayError, upcoming: UpcomingSteps<'_>) {
        let checks = upcoming.steps.iter().map_while(|step| Some((step.call, step.op.check()?)));
        for (line, check) in checks.filter(|_| matches!(first, ReplayError::StepFailed(_))) {
            if let Err(ReplayError::StepFailed(failure)) =
                self.run_spec_check(line, check, false).await
            {
                self.later_failures.push(*failure);
            }
        }
    }
}
