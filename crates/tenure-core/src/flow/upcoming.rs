//! Looks ahead from an action, at the checks and dialog answers that belong to it.

use super::{Action, Certainty, Check, DialogAnswer, ElementAction, Op, Step, Target};
use crate::mention::MentionName;
use crate::text::lexicon::NATIVE_DIALOG_BUTTON;
use crate::text::pattern;

/// What comes after an action.
#[derive(Clone, Copy, Default)]
pub struct UpcomingSteps<'a> {
    pub steps: &'a [Step],
    /// The checks from the command line, which run at the end of the flow.
    pub flag_checks: &'a [Check<Target>],
}

impl<'a> UpcomingSteps<'a> {
    pub fn actions(self) -> impl Iterator<Item = &'a Action<Target>> {
        self.steps.iter().filter_map(|step| step.op.action())
    }

    /// The checks, waits and answers before the next action.
    fn own_ops(self) -> impl Iterator<Item = &'a Op> {
        let is_needed = |step: &&Step| !matches!(step.certainty, Certainty::LikelyRedundant(_));
        self.steps
            .iter()
            .filter(is_needed)
            .map(|step| &step.op)
            .take_while(|op| op.action().is_none())
    }

    /// The checks that the action should make true.
    pub fn own_checks(self) -> Vec<Check<Target>> {
        let mut ops: Vec<&Op> = self.own_ops().collect();
        if let Some((_, rest)) = self.next_dialog_answer() {
            ops.extend(rest.own_ops());
        }
        let flags = if self.actions().next().is_none() { self.flag_checks } else { &[] };
        ops.into_iter().filter_map(Op::check).chain(flags).cloned().collect()
    }

    /// The recorded answers to the dialogs that the action opens.
    pub fn own_answers(self) -> Vec<DialogAnswer> {
        let answer =
            |op: &Op| if let Op::Answer(answer) = op { Some(answer.clone()) } else { None };
        self.own_ops().filter_map(answer).collect()
    }

    /// The next action as an answer to the browser's dialog, if it can be one, and what follows it.
    pub fn next_dialog_answer(self) -> Option<(DialogAnswer, Self)> {
        let next =
            self.steps.iter().position(|step| matches!(step.op, Op::Act(_) | Op::Answer(_)))?;
        let answer = dialog_answer(self.steps[next].op.action()?)?;
        Some((answer, Self { steps: &self.steps[next + 1..], ..self }))
    }
}

/// The answer that a spec's action would give, if it could be meant for a native dialog.
fn dialog_answer(action: &Action<Target>) -> Option<DialogAnswer> {
    let Action::On(Target { mention: Some(mention), .. }, gesture) = action else { return None };
    let (last, outer) = mention.segments.split_last()?;
    let (scope, button) = match (gesture, &last.name) {
        (ElementAction::Click(_), Some(MentionName::Visible(name))) => (outer, name.literal()?),
        (ElementAction::Select(choices), _) if choices.len() == 1 => {
            (&mention.segments[..], choices[0].text()?)
        }
        _ => return None,
    };
    let is_native = pattern!(&format!("(?i)^{NATIVE_DIALOG_BUTTON}$")).is_match(button);
    (is_native && scope.iter().all(|segment| segment.is_only_role("dialog")))
        .then(|| DialogAnswer { accept: button.eq_ignore_ascii_case("ok"), text: None })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::locator::TextMatch;

    #[test]
    fn an_action_owns_the_checks_up_to_the_next_one_and_the_last_owns_the_flags() {
        let title = |text: &str| Check::Title(TextMatch::Exact(text.to_owned()));
        let ops = [Op::Expect(title("a")), Op::Act(Action::Reload), Op::Await(title("b"))];
        let steps =
            ops.map(|op| Step { call: 1, op, certainty: Certainty::Done, snapshot_before: None });
        let flag_checks = &[title("flag")];
        let checks = |steps| UpcomingSteps { steps, flag_checks }.own_checks();
        assert_eq!(checks(&steps), [title("a")]);
        assert_eq!(checks(&steps[2..]), [title("b"), title("flag")]);
    }
}
