//! Whether a new spelling says all that the old one said. Finding the same elements today is not
//! enough: the test must still fail on every page on which it would have.

use std::ops::Range;

use tenure_core::dom::roles;
use tenure_core::locator::anatomy::{Joint, Step, Trait};
use tenure_core::locator::{Attribute, Locator, Match, Part};
use tenure_core::matcher::{Intent, Purpose};
use tenure_core::text;

use crate::runtime::playwright::Usage;

/// A stretch of a locator, before and after.
pub struct Respelling<'a> {
    pub old: &'a Locator,
    pub new: &'a Locator,
    pub usage: &'a Usage,
    /// The use is of these very elements, and not of something inside or among them.
    pub is_subject: bool,
    /// What the first of them reads.
    pub text: &'a str,
}

fn wordings(steps: &[Step]) -> Vec<&Match> {
    let each = steps.iter().flat_map(Step::traits).filter_map(|asks| match asks {
        Trait::Wording(text) | Trait::Content(Some(text)) => Some(text),
        _ => None,
    });
    each.collect()
}

fn covers(whole: &Match, part: &Match) -> bool {
    let is_as_strict = matches!(whole, Match::Exact(_)) || matches!(part, Match::Loose(_));
    whole == part
        || is_as_strict
            && whole
                .literal()
                .zip(part.literal())
                .is_some_and(|(whole, part)| text::contains_loosely(whole, part))
}

/// Why no other spelling could stand for this selector.
pub fn obstacle(old: &Locator) -> Option<&'static str> {
    let steps = old.steps();
    let spelled = |step: &Step, span: &Range<usize>| match &old.0[step.parts.start] {
        Part::Selector(selector) => selector[span.clone()].trim().to_owned(),
        _ => String::new(),
    };
    let lists =
        |step: &Step| step.joint == Joint::Aside && spelled(step, &step.joint_span).contains(',');
    let is_conditional = |step: &Step| {
        spelled(step, &step.span) != ".."
            && step.traits().any(|asks| matches!(asks, Trait::Condition | Trait::Content(None)))
    };
    match () {
        () if !Intent::states(&steps).is_empty() || steps.iter().any(is_conditional) => {
            Some("it asks for a state or a condition, which a role would not")
        }
        () if steps.iter().any(lists) => Some("it lists alternatives, and a run shows only one"),
        () => None,
    }
}

impl Respelling<'_> {
    pub fn keeps_meaning(&self) -> bool {
        let (old, new) = (self.old.steps(), self.new.steps());
        !old.is_empty()
            && obstacle(self.old).is_none()
            && self.is_specific(&new)
            && self.keeps_wordings(&old, &new)
            && self.keeps_position(&old, &new)
            && self.keeps_claim(&old, &new)
    }

    fn role<'s>(&self, new: &'s [Step]) -> &'s str {
        let role = new.last().and_then(|step| {
            step.traits()
                .find_map(|asks| if let Trait::Role(role) = asks { Some(role) } else { None })
        });
        role.map_or("", String::as_str)
    }

    fn is_control(&self, new: &[Step]) -> bool {
        roles::is_control(self.role(new))
            || matches!(
                self.new.subject(),
                Some(Part::By(Attribute::Label | Attribute::Placeholder, _))
            )
    }

    fn acts(&self) -> bool {
        matches!(
            self.usage.purpose,
            Some(
                Purpose::Point | Purpose::Type | Purpose::Select | Purpose::Tick | Purpose::Upload
            )
        )
    }

    /// A bare role would match the next element of its kind that the page gets.
    fn is_specific(&self, new: &[Step]) -> bool {
        let Some(last) = new.last() else { return false };
        let role = self.role(new);
        match self.new.subject() {
            Some(Part::By(Attribute::Text, _)) => {
                self.is_subject
                    && (self.acts()
                        || self.usage.purpose.is_none_or(|purpose| purpose == Purpose::Presence))
            }
            _ if last.is_named() => true,
            // The set of all of a kind is what is counted or walked through.
            _ if self.usage.is_list || self.usage.purpose.is_none() && !self.usage.is_assertion => {
                role != "paragraph"
            }
            // That any alert is there does not show that the one with this id is.
            _ if self.is_subject && self.usage.purpose == Some(Purpose::Presence) => false,
            _ => {
                roles::is_region(role)
                    || roles::is_item(role)
                    || role == "heading"
                    || new.len() > 1 && role != "paragraph"
            }
        }
    }

    /// A text that picks a row must stay, and so must one that is asserted.
    fn keeps_wordings(&self, old: &[Step], new: &[Step]) -> bool {
        let binding = if self.is_subject && self.acts() { &old[..old.len() - 1] } else { old };
        let loosened = |text: &Match| {
            text.literal()
                .filter(|_| self.acts() || self.is_control(new))
                .map_or(text.clone(), |text| Match::Loose(text.into()))
        };
        wordings(binding)
            .into_iter()
            .all(|text| wordings(new).into_iter().any(|own| covers(own, &loosened(text))))
    }

    /// An assertion on the first row checks the order of the rows.
    fn keeps_position(&self, old: &[Step], new: &[Step]) -> bool {
        let is_placed = old.iter().flat_map(Step::traits).any(|asks| *asks == Trait::Position);
        let is_one_of_a_kind = new.len() == 1
            && !roles::is_item(self.role(new))
            && (wordings(new).is_empty() || self.is_control(new) && self.role(new) != "link");
        !is_placed || is_one_of_a_kind || self.acts() && !wordings(new).is_empty()
    }

    fn keeps_claim(&self, old: &[Step], new: &[Step]) -> bool {
        let is_added = |text: &&Match| !wordings(old).into_iter().any(|own| covers(own, text));
        let added: Vec<&Match> =
            wordings(&new[new.len() - 1..]).into_iter().filter(is_added).collect();
        let is_named_for_good = self.is_control(new)
            || roles::is_region(self.role(new)) && !matches!(self.role(new), "alert" | "status");
        match self.usage.purpose {
            // That one message is absent does not show that there is none.
            None => added.is_empty() || is_named_for_good,
            Some(Purpose::Text) if self.is_subject => {
                !added.iter().any(|text| text.is_match(self.text))
            }
            _ => !self.usage.is_list || added.is_empty() || !self.is_subject,
        }
    }
}
