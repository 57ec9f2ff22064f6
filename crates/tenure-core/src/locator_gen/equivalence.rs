//! Checks that a modernized locator means the same as the old one. Matching the same elements today
//! is not enough: the test must still fail on every page where it failed before.

use std::ops::Range;

use crate::dom::roles;
use crate::locator::structure::{Combinator, Constraint, LocatorStep};
use crate::locator::{GetBy, Locator, LocatorPart, TextMatch};
use crate::matcher::ActionKind::{self, Check, Click, Fill, Presence, Select, Text, Upload};
use crate::matcher::LocatorIntent;
use crate::text;

/// What a call does with the elements that a segment of its locator matches.
#[derive(Default)]
pub struct LocatorUse<'a> {
    pub action_kind: Option<ActionKind>,
    pub is_assertion: bool,
    pub is_list: bool,
    /// The call targets these elements themselves, not a descendant or a subset.
    pub is_subject: bool,
    /// The text of the first of them.
    pub text: &'a str,
}

impl LocatorUse<'_> {
    pub fn keeps_meaning(&self, old: &Locator, new: &Locator) -> bool {
        let new_steps = new.steps();
        let Some(last) = new_steps.last() else { return false };
        let role = last.constraints().find_map(|constraint| match constraint {
            Constraint::Role(role) => Some(&**role),
            _ => None,
        });
        let role = role.unwrap_or_default();
        let is_field =
            matches!(new.subject(), Some(LocatorPart::By(GetBy::Label | GetBy::Placeholder, _)));
        let rewrite = Rewrite {
            call: self,
            old: &old.steps(),
            new: &new_steps,
            role,
            is_control: is_field || roles::is_control(role),
            is_action: matches!(self.action_kind, Some(Click | Fill | Select | Check | Upload)),
        };
        !rewrite.old.is_empty()
            && reason_to_keep(old).is_none()
            && rewrite.is_specific(new.subject())
            && rewrite.keeps_texts()
            && rewrite.keeps_position()
            && rewrite.keeps_assertion()
    }
}

/// Why this selector cannot be replaced by any other locator.
pub fn reason_to_keep(old: &Locator) -> Option<&'static str> {
    let steps = old.steps();
    let code = |step: &LocatorStep, span: &Range<usize>| match &old.0[step.parts.start] {
        LocatorPart::Selector(selector) => selector[span.clone()].trim(),
        _ => "",
    };
    let is_list = |step: &LocatorStep| {
        step.combinator == Combinator::Other && code(step, &step.combinator_span).contains(',')
    };
    let is_condition =
        |it: &Constraint| matches!(it, Constraint::Condition | Constraint::Content(None));
    let is_conditional =
        |step: &LocatorStep| code(step, &step.span) != ".." && step.constraints().any(is_condition);
    if !LocatorIntent::required_states(&steps).is_empty() || steps.iter().any(is_conditional) {
        return Some("it asks for a state or a condition that a role locator would lose");
    }
    let reason = "it is a selector list, and a run verifies only one of its alternatives";
    steps.iter().any(is_list).then_some(reason)
}

fn texts(steps: &[LocatorStep]) -> impl Iterator<Item = &TextMatch> {
    steps.iter().flat_map(LocatorStep::constraints).filter_map(|constraint| match constraint {
        Constraint::Wording(text) | Constraint::Content(Some(text)) => Some(text),
        _ => None,
    })
}

fn covers(whole: &TextMatch, part: &TextMatch) -> bool {
    let is_as_strict = matches!(whole, TextMatch::Exact(_)) || matches!(part, TextMatch::Loose(_));
    let literals = whole.literal().zip(part.literal());
    whole == part || is_as_strict && literals.is_some_and(|(a, b)| text::contains_loosely(a, b))
}

/// A segment of a locator, before and after modernizing.
struct Rewrite<'a> {
    call: &'a LocatorUse<'a>,
    old: &'a [LocatorStep],
    new: &'a [LocatorStep],
    /// The role that the new locator ends in, if any.
    role: &'a str,
    is_control: bool,
    is_action: bool,
}

impl Rewrite<'_> {
    /// A bare role would match the next element of its kind that the page gets.
    fn is_specific(&self, subject: Option<&LocatorPart>) -> bool {
        let Self { call, new, role, .. } = *self;
        let says_which = |constraint: &Constraint| {
            matches!(
                constraint,
                Constraint::Attribute { .. } | Constraint::Wording(_) | Constraint::Content(_)
            )
        };
        match subject {
            Some(LocatorPart::By(GetBy::Text, _)) => {
                call.is_subject
                    && (self.is_action || matches!(call.action_kind, None | Some(Presence)))
            }
            _ if new[new.len() - 1].constraints().any(says_which) => true,
            // Counting or iterating is meant to match every element of the role.
            _ if call.is_list || call.action_kind.is_none() && !call.is_assertion => {
                role != "paragraph"
            }
            // "An alert is visible" is weaker than "the alert with this id is visible".
            _ if call.is_subject && call.action_kind == Some(Presence) => false,
            _ if new.len() > 1 => role != "paragraph",
            _ => roles::is_region(role) || roles::is_item(role) || role == "heading",
        }
    }

    /// A text that picks a row must stay, and so must one that is asserted.
    fn keeps_texts(&self) -> bool {
        let exempt = usize::from(self.call.is_subject && self.is_action);
        let loosened = |text: &TextMatch| match text.literal() {
            Some(literal) if self.is_action || self.is_control => TextMatch::Loose(literal.into()),
            _ => text.clone(),
        };
        texts(&self.old[..self.old.len() - exempt])
            .all(|text| texts(self.new).any(|own| covers(own, &loosened(text))))
    }

    /// An assertion on the first row checks the order of the rows.
    fn keeps_position(&self) -> bool {
        let mut constraints = self.old.iter().flat_map(LocatorStep::constraints);
        let is_placed = constraints.any(|constraint| *constraint == Constraint::Position);
        let has_text = texts(self.new).next().is_some();
        let is_one_of_a_kind = self.new.len() == 1
            && !roles::is_item(self.role)
            && (!has_text || self.is_control && self.role != "link");
        !is_placed || is_one_of_a_kind || self.is_action && has_text
    }

    fn keeps_assertion(&self) -> bool {
        let Self { call, old, new, role, .. } = *self;
        let is_added = |text: &&TextMatch| !texts(old).any(|own| covers(own, text));
        let added: Vec<&TextMatch> = texts(&new[new.len() - 1..]).filter(is_added).collect();
        let has_fixed_name =
            self.is_control || roles::is_region(role) && !matches!(role, "alert" | "status");
        match call.action_kind {
            // "This message is absent" is weaker than "there is no message".
            None => added.is_empty() || has_fixed_name,
            Some(Text) if call.is_subject => !added.iter().any(|text| text.is_match(call.text)),
            _ => !call.is_list || added.is_empty() || !call.is_subject,
        }
    }
}
