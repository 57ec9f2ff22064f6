//! Checks that a modernized locator means the same as the old one. Matching the same elements today
//! is not enough: the test must still fail on every page where it failed before.

use std::ops::Range;

use tenure_core::dom::roles;
use tenure_core::locator::structure::{Combinator, Constraint, LocatorStep};
use tenure_core::locator::{GetBy, Locator, LocatorPart, TextMatch};
use tenure_core::matcher::{ActionKind, LocatorIntent};
use tenure_core::text;

use crate::runtime::playwright::LocatorCall;

/// A segment of a locator, before and after modernizing.
pub struct LocatorRewrite<'a> {
    pub old: &'a Locator,
    pub new: &'a Locator,
    pub call: &'a LocatorCall,
    /// The call targets these elements themselves, not a descendant or a subset.
    pub is_subject: bool,
    /// The text of the first of them.
    pub text: &'a str,
}

fn text_matches(steps: &[LocatorStep]) -> Vec<&TextMatch> {
    let each = steps.iter().flat_map(LocatorStep::constraints).filter_map(|asks| match asks {
        Constraint::Wording(text) | Constraint::Content(Some(text)) => Some(text),
        _ => None,
    });
    each.collect()
}

fn covers(whole: &TextMatch, part: &TextMatch) -> bool {
    let is_as_strict = matches!(whole, TextMatch::Exact(_)) || matches!(part, TextMatch::Loose(_));
    whole == part
        || is_as_strict
            && whole
                .literal()
                .zip(part.literal())
                .is_some_and(|(whole, part)| text::contains_loosely(whole, part))
}

/// Why this selector cannot be replaced by any other locator.
pub fn reason_to_keep(old: &Locator) -> Option<&'static str> {
    let steps = old.steps();
    let spelled = |step: &LocatorStep, span: &Range<usize>| match &old.0[step.parts.start] {
        LocatorPart::Selector(selector) => selector[span.clone()].trim().to_owned(),
        _ => String::new(),
    };
    let lists = |step: &LocatorStep| {
        step.combinator == Combinator::Other && spelled(step, &step.combinator_span).contains(',')
    };
    let is_conditional = |step: &LocatorStep| {
        spelled(step, &step.span) != ".."
            && step
                .constraints()
                .any(|asks| matches!(asks, Constraint::Condition | Constraint::Content(None)))
    };
    match () {
        () if !LocatorIntent::required_states(&steps).is_empty()
            || steps.iter().any(is_conditional) =>
        {
            Some("it asks for a state or a condition that a role locator would lose")
        }
        () if steps.iter().any(lists) => {
            Some("it is a selector list, and a run verifies only one of its alternatives")
        }
        () => None,
    }
}

impl LocatorRewrite<'_> {
    pub fn keeps_meaning(&self) -> bool {
        let (old, new) = (self.old.steps(), self.new.steps());
        !old.is_empty()
            && reason_to_keep(self.old).is_none()
            && self.is_specific(&new)
            && self.keeps_texts(&old, &new)
            && self.keeps_position(&old, &new)
            && self.keeps_assertion(&old, &new)
    }

    fn role<'s>(&self, new: &'s [LocatorStep]) -> &'s str {
        let role = new.last().and_then(|step| {
            step.constraints()
                .find_map(|asks| if let Constraint::Role(role) = asks { Some(role) } else { None })
        });
        role.map_or("", String::as_str)
    }

    fn is_control(&self, new: &[LocatorStep]) -> bool {
        roles::is_control(self.role(new))
            || matches!(
                self.new.subject(),
                Some(LocatorPart::By(GetBy::Label | GetBy::Placeholder, _))
            )
    }

    fn is_action(&self) -> bool {
        matches!(
            self.call.action_kind,
            Some(
                ActionKind::Click
                    | ActionKind::Fill
                    | ActionKind::Select
                    | ActionKind::Check
                    | ActionKind::Upload
            )
        )
    }

    /// A bare role would match the next element of its kind that the page gets.
    fn is_specific(&self, new: &[LocatorStep]) -> bool {
        let Some(last) = new.last() else { return false };
        let role = self.role(new);
        match self.new.subject() {
            Some(LocatorPart::By(GetBy::Text, _)) => {
                self.is_subject
                    && (self.is_action()
                        || self
                            .call
                            .action_kind
                            .is_none_or(|action_kind| action_kind == ActionKind::Presence))
            }
            _ if last.is_named() => true,
            // Counting or iterating is meant to match every element of the role.
            _ if self.call.is_list
                || self.call.action_kind.is_none() && !self.call.is_assertion =>
            {
                role != "paragraph"
            }
            // "An alert is visible" is weaker than "the alert with this id is visible".
            _ if self.is_subject && self.call.action_kind == Some(ActionKind::Presence) => false,
            _ => {
                roles::is_region(role)
                    || roles::is_item(role)
                    || role == "heading"
                    || new.len() > 1 && role != "paragraph"
            }
        }
    }

    /// A text that picks a row must stay, and so must one that is asserted.
    fn keeps_texts(&self, old: &[LocatorStep], new: &[LocatorStep]) -> bool {
        let binding = if self.is_subject && self.is_action() { &old[..old.len() - 1] } else { old };
        let loosened = |text: &TextMatch| {
            text.literal()
                .filter(|_| self.is_action() || self.is_control(new))
                .map_or(text.clone(), |text| TextMatch::Loose(text.into()))
        };
        text_matches(binding)
            .into_iter()
            .all(|text| text_matches(new).into_iter().any(|own| covers(own, &loosened(text))))
    }

    /// An assertion on the first row checks the order of the rows.
    fn keeps_position(&self, old: &[LocatorStep], new: &[LocatorStep]) -> bool {
        let is_placed =
            old.iter().flat_map(LocatorStep::constraints).any(|asks| *asks == Constraint::Position);
        let is_one_of_a_kind = new.len() == 1
            && !roles::is_item(self.role(new))
            && (text_matches(new).is_empty() || self.is_control(new) && self.role(new) != "link");
        !is_placed || is_one_of_a_kind || self.is_action() && !text_matches(new).is_empty()
    }

    fn keeps_assertion(&self, old: &[LocatorStep], new: &[LocatorStep]) -> bool {
        let is_added =
            |text: &&TextMatch| !text_matches(old).into_iter().any(|own| covers(own, text));
        let added: Vec<&TextMatch> =
            text_matches(&new[new.len() - 1..]).into_iter().filter(is_added).collect();
        let is_named_for_good = self.is_control(new)
            || roles::is_region(self.role(new)) && !matches!(self.role(new), "alert" | "status");
        match self.call.action_kind {
            // "This message is absent" is weaker than "there is no message".
            None => added.is_empty() || is_named_for_good,
            Some(ActionKind::Text) if self.is_subject => {
                !added.iter().any(|text| text.is_match(self.text))
            }
            _ => !self.call.is_list || added.is_empty() || !self.is_subject,
        }
    }
}
