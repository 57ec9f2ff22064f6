//! "Click OK" may answer the browser's own dialog or one that the page draws. The browser's needs
//! its answer before it opens, so one is held ready during the step before.

use tenure_core::flow::{Action, Answer, Gesture, Step, Target};
use tenure_core::locator::mention::{Link, Name};
use tenure_core::matcher::identify::Use;
use tenure_core::text::pattern;

use super::said::stumble;
use super::{Replay, Stop};

/// What a spec's action would answer, if it is meant for the browser's dialog.
pub(super) fn reply(action: &Action<Target>) -> Option<Answer> {
    let Action::On(Target { mention: Some(mention), .. }, gesture) = action else { return None };
    let (scope, button) = match (gesture, mention.links.split_last()?) {
        (Gesture::Click(_), (Link { name: Some(Name::Shown(name)), .. }, scope)) => {
            (scope, name.literal()?)
        }
        (Gesture::Select(choices), _) if choices.len() == 1 => {
            (&mention.links[..], choices[0].text()?)
        }
        _ => return None,
    };
    let is_native = pattern!("(?i)^(ok|cancel|キャンセル)$").is_match(button);
    (is_native && scope.iter().all(|link| link.is_bare("dialog")))
        .then(|| Answer { accept: button.eq_ignore_ascii_case("ok"), text: None })
}

impl Replay<'_> {
    /// Whether the browser's dialog took the answer that was held ready for this step.
    pub(super) async fn has_replied(
        &mut self,
        step: &Step,
        action: &Action<Target>,
    ) -> Result<bool, Stop> {
        let Action::On(Target { mention: Some(mention), .. }, _) = action else { return Ok(false) };
        if !std::mem::take(&mut self.holds_a_reply) {
            return Ok(false);
        }
        self.follow_closed_tab().await?;
        self.close_move(None).await?;
        self.page.withdraw_answers();
        if self.moves.last().is_none_or(|last| last.dialogs.is_empty()) {
            return Ok(false);
        }
        if self.seek(&*self.look().await?, mention, Use::Point).is_empty() {
            return Ok(true);
        }
        let problem = "it is ambiguous, since both the page and the browser's dialog fit: \
            write \"Accept the dialog\" or \"Dismiss the dialog\" for the browser's";
        Err(stumble(step, action, problem.to_owned()))
    }
}
