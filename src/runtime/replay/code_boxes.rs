//! Joins the characters of a one-time code, each typed into a box of its own, into one secret.

use tenure_core::flow::executed::{ExecutedStep, StepEffect};
use tenure_core::flow::{Action, ElementAction};
use tenure_core::secrets;

use super::Replay;

const MIN_CODE_LEN: usize = 4;
const VARIABLE: &str = "ONE_TIME_CODE";

impl Replay<'_> {
    /// Replaces each run of such steps with one that fills the boxes from a variable.
    pub fn join_code_boxes(&self, steps: Vec<ExecutedStep>) -> Vec<ExecutedStep> {
        let is_box = |step: &ExecutedStep| self.boxed_character(step).is_some();
        let runs = steps.chunk_by(|one, next| {
            is_box(one) && is_box(next) && one.action.targets() != next.action.targets()
        });
        runs.flat_map(|run| self.join(run).map_or(run.to_vec(), |step| vec![step])).collect()
    }

    /// What a step typed, if that is one character and its field is for a code.
    fn boxed_character(&self, step: &ExecutedStep) -> Option<String> {
        let typed = self.reveal_secrets(step.action.typed_text()?);
        let (page, id) = (&step.effect.before, step.effect.element?);
        let is_box = page[id].attribute("maxlength") == Some("1")
            || typed != step.action.typed_text()?
            || page
                .self_and_ancestors(id)
                .take(4)
                .any(|it| secrets::is_code_box_label(&page[it].name));
        (is_box && typed.chars().count() == 1).then_some(typed)
    }

    fn join(&self, run: &[ExecutedStep]) -> Option<ExecutedStep> {
        let [first, .., last] = run else { return None };
        let code: String = run.iter().filter_map(|step| self.boxed_character(step)).collect();
        if run.len() < MIN_CODE_LEN {
            return None;
        }
        let key =
            secrets::placeholders(&self.register_secret(&code, Some(VARIABLE.into()))).next()?;
        let statement = |(index, step): (usize, &ExecutedStep)| {
            let Action::On(field, gesture) = &step.action else { return None };
            let method = if matches!(gesture, ElementAction::Fill(_)) {
                "fill"
            } else {
                "pressSequentially"
            };
            Some(format!("await {}.{method}(process.env.{key}[{index}]);", field.locator))
        };
        let statements: Vec<String> =
            run.iter().enumerate().map(statement).collect::<Option<_>>()?;
        let effect = StepEffect {
            before: first.effect.before.clone(),
            element: None,
            ..last.effect.clone()
        };
        Some(ExecutedStep { action: Action::Code(statements.join("\n")), effect, ..last.clone() })
    }
}
