//! Decides whether "Click OK" in a spec means a native dialog or one that the page draws. A native
//! dialog needs its answer before it opens, so the answer is queued during the previous step.

use tenure_core::flow::{Action, Step, StepFailure, Target};
use tenure_core::matcher::identify::MentionAction;

use super::{Replay, ReplayResult};

impl Replay<'_> {
    /// Whether a native dialog consumed the answer that was queued for this step.
    pub(super) async fn answered_native_dialog(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> ReplayResult<bool> {
        let Action::On(Target { mention: Some(mention), .. }, _) = action else {
            return Ok(false);
        };
        if !std::mem::take(&mut self.has_queued_answer) {
            return Ok(false);
        }
        self.follow_closed_tab().await?;
        self.finish_step(None).await?;
        self.page.clear_dialog_answers();
        if self.steps.last().is_none_or(|last| last.dialogs.is_empty()) {
            return Ok(false);
        }
        if self.find_mention(&*self.snapshot().await?, mention, MentionAction::Click).is_empty() {
            return Ok(true);
        }
        let problem = "it is ambiguous, since both the page and the browser's dialog fit: \
            write \"Accept the dialog\" or \"Dismiss the dialog\" for the browser's";
        Err(StepFailure::of_action(step.call, action).because(problem).into())
    }
}
