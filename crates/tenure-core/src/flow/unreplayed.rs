//! Turns the recorded steps that a replay did not get to into steps of a draft spec.

use super::executed::{ExecutedStep, Expectation, ExpectationSource, LocatedElement};
use super::{Action, Certainty, Op, RecordedElement, Step, Target};
use crate::locator::{Locator, LocatorPart, TextMatch};
use crate::secrets;

impl Target {
    /// The best locator that can be had without a page.
    pub fn unverified(&self) -> LocatedElement {
        let recorded = self.literal_locator();
        let by_name = match &self.recorded_element {
            Some(RecordedElement { snapshot, node }) => {
                let name =
                    Some(snapshot.label(*node)).filter(|it| !it.is_empty()).map(TextMatch::Loose);
                name.map(|name| match self.expected_role() {
                    Some(role) => LocatorPart::role(&role, Some(name)).into(),
                    None => Locator::text(name),
                })
            }
            None => self.selectors.as_ref().and_then(|selectors| selectors.name_locator()),
        };
        let described =
            || Locator::text(TextMatch::Loose(self.description.clone().unwrap_or_default()));
        let is_plain = !recorded.0.is_empty() && !recorded.uses_selector();
        match by_name {
            Some(by_name) if !is_plain => by_name,
            _ if recorded.0.is_empty() => described(),
            _ => recorded,
        }
        .into()
    }
}

/// Appends the `recorded` steps to those that were replayed.
pub fn append(steps: &mut Vec<ExecutedStep>, recorded: &[Step]) {
    for Step { call, op, .. } in recorded.iter().filter(|it| it.certainty == Certainty::Done) {
        match (op, steps.last_mut()) {
            (Op::Act(action), _) => steps.push(ExecutedStep::new(
                *call,
                action.map(Target::unverified),
                Default::default(),
            )),
            (Op::Expect(check) | Op::Await(check), Some(last)) => {
                let check = Expectation::new(
                    check.map(Target::unverified),
                    ExpectationSource::RecordedCheck,
                );
                last.expectations.push(check)
            }
            (Op::Answer(answer), Some(last)) => last.dialogs = vec![answer.clone()],
            (Op::Choose(paths), Some(last)) => last.chosen_files = Some(paths.clone()),
            _ => {}
        }
    }
}

/// The values that the `recorded` steps may type into secret fields, each with its variable. With
/// no page to show a field's type, a value counts as secret unless it reads like ordinary data.
pub fn possible_secrets(recorded: &[Step]) -> Vec<(String, String)> {
    let (mut user, mut follows_user, mut all) = (None, false, Vec::new());
    for action in recorded.iter().filter_map(|step| step.op.action()) {
        if let Action::Code(code) = action {
            let variable =
                |value: &str| (value.to_owned(), secrets::password_variable(user, value));
            all.extend(secrets::password_literals(code).map(variable));
        }
        let Some(value) = action.typed_text().filter(|it| !it.is_empty()) else { continue };
        let label = action.targets().first().map(|field| field.describe()).unwrap_or_default();
        let is_data = secrets::reads_like_data(value);
        let is_user = secrets::is_username_label(&label) && !secrets::may_be_secret_label(&label);
        if secrets::is_password_label(&label) || follows_user && !value.contains(' ') && !is_user {
            all.push((value.to_owned(), secrets::password_variable(user, value)));
        } else if secrets::may_be_secret_label(&label) || !is_data && !is_user {
            let label = action.targets().first().and_then(|field| field.name()).unwrap_or_default();
            all.push((
                value.to_owned(),
                secrets::variable_from_label(&label).unwrap_or("SECRET".into()),
            ));
        } else if is_user {
            user = Some(value);
        }
        follows_user = is_user;
    }
    all.retain(|(value, _)| secrets::placeholders(value).next().is_none());
    all
}
