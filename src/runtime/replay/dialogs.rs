//! Decides whether "Click OK" in a spec means a native dialog or one that the page draws. A native
//! dialog needs its answer before it opens, so the answer is queued during the previous step.

use tenure_core::flow::{Action, DialogAnswer, ElementAction, Step, Target};
use tenure_core::locator::mention::{MentionName, MentionSegment};
use tenure_core::matcher::identify::MentionAction;
use tenure_core::text::lexicon::NATIVE_DIALOG_BUTTON;
use tenure_core::text::pattern;

use super::spec_steps::action_failure;
use super::{Replay, ReplayError};

/// The answer that a spec's action would give, if it could be meant for a native dialog.
pub(super) fn dialog_answer(action: &Action<Target>) -> Option<DialogAnswer> {
    let Action::On(Target { mention: Some(reference), .. }, gesture) = action else { return None };
    let (scope, button) = match (gesture, reference.segments.split_last()?) {
        (
            ElementAction::Click(_),
            (MentionSegment { name: Some(MentionName::Visible(name)), .. }, scope),
        ) => (scope, name.literal()?),
        (ElementAction::Select(choices), _) if choices.len() == 1 => {
            (&reference.segments[..], choices[0].text()?)
        }
        _ => return None,
    };
    let is_native = pattern!(&format!("(?i)^{NATIVE_DIALOG_BUTTON}$")).is_match(button);
    (is_native && scope.iter().all(|segment| segment.is_only_role("dialog")))
        .then(|| DialogAnswer { accept: button.eq_ignore_ascii_case("ok"), text: None })
}

impl Replay<'_> {
    /// Whether a native dialog consumed the answer that was queued for this step.
    pub(super) async fn answered_native_dialog(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> Result<bool, ReplayError> {
        let Action::On(Target { mention: Some(reference), .. }, _) = action else {
            return Ok(false);
        };
        if !std::mem::take(&mut self.has_queued_answer) {
            return Ok(false);
        }
        self.follow_closed_tab().await?;
        self.finish_step(None).await?;
        self.page.clear_dialog_answers();
        if self.executed_steps.last().is_none_or(|last| last.dialogs.is_empty()) {
            return Ok(false);
        }
        if self.find_mention(&*self.snapshot().await?, reference, MentionAction::Click).is_empty() {
            return Ok(true);
        }
        let problem = "it is ambiguous, since both the page and the browser's dialog fit: \
            write \"Accept the dialog\" or \"Dismiss the dialog\" for the browser's";
        Err(action_failure(step, action, problem.to_owned()))
    }
}
