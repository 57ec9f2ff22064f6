//! What a test uses a locator for and what it expects to find, as far as the code shows.

use std::rc::Rc;

use super::Precedent;
use super::fingerprint::{ElementFeatures, is_field};
use super::words::Words;
use crate::anchors::Anchors;
use crate::dom::{Node, roles};
use crate::locator::structure::{Constraint, LocatorStep};
use crate::locator::{GetBy, Locator, LocatorPart, TextMatch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionKind {
    /// Click, tap, hover, drag.
    Click,
    Fill,
    Select,
    Check,
    Upload,
    /// Its text is asserted or read.
    Text,
    /// Its presence is asserted.
    Presence,
    /// Its value or state is asserted or read, or it gets the focus or a key.
    State,
    /// A frame to look inside.
    Frame,
}

impl ActionKind {
    pub fn is_assertion(self) -> bool {
        matches!(self, Self::Text | Self::Presence)
    }

    /// A styled checkbox or upload field hides the real one.
    pub fn accepts_hidden(self) -> bool {
        matches!(self, Self::Check | Self::Upload)
    }

    /// Whether this element supports the action at all.
    pub fn applies_to(self, node: &Node) -> bool {
        match self {
            Self::Fill => {
                is_field(node)
                    && node.tag != "select"
                    && node.role != "listbox"
                    && !roles::is_checkable(&node.role)
            }
            Self::Select => node.tag == "select",
            Self::Check => roles::is_checkable(&node.role) || node.role.starts_with("menuitem"),
            Self::Upload => node.attribute("type") == Some("file"),
            Self::Frame => node.role == "iframe",
            _ => true,
        }
    }
}

/// Groups of elements that can replace each other when a page is rebuilt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementFamily {
    Clickable,
    Field,
    Checkable,
    Heading,
    Other,
}

impl ElementFamily {
    pub fn from_role_and_tag(role: &str, tag: &str) -> Self {
        match (role, tag) {
            ("heading", _) | (_, "h1" | "h2" | "h3" | "h4" | "h5" | "h6") => Self::Heading,
            _ if roles::is_checkable(role) => Self::Checkable,
            _ if roles::is_clickable(role) => Self::Clickable,
            _ if roles::takes_input(role) => Self::Field,
            (_, "a" | "button" | "summary") => Self::Clickable,
            (_, "input" | "textarea" | "select") => Self::Field,
            _ => Self::Other,
        }
    }

    pub fn from_node(node: &Node) -> Self {
        if node.attribute("contenteditable").is_some() {
            Self::Field
        } else {
            Self::from_role_and_tag(&node.role, &node.tag)
        }
    }
}

pub struct LocatorIntent {
    pub action_kind: ActionKind,
    /// A list is wanted, not one element.
    pub is_list: bool,
    /// Several matches are an error. `page.click('css')` takes the first.
    pub is_strict: bool,
    /// It ends in `.first()`, after a name or an attribute.
    pub takes_first: bool,
    pub steps: Vec<LocatorStep>,
    /// The last step is by a label or a placeholder, which plain text does not have.
    pub wants_control: bool,
    /// The variables, fields and functions that hold the last step.
    pub variable_names: Vec<String>,
    pub test_title: String,
    /// What is typed or selected, or the texts that are expected.
    pub values: Vec<String>,
    pub anchors: Anchors,
    /// The code of the last step, or of the whole locator if that step names nothing.
    pub target_code: String,
    pub precedents: Rc<[Precedent]>,
}

/// The words that a constraint requires.
pub fn constraint_words(constraint: &Constraint) -> Words {
    match constraint {
        Constraint::Attribute { attribute, value }
            if matches!(&**attribute, "href" | "action" | "src") =>
        {
            Words::from_identifier(
                value.trim_end_matches('/').rsplit('/').next().unwrap_or_default(),
            )
        }
        Constraint::Attribute { attribute, value }
            if attribute == "type" && matches!(&**value, "text" | "button") =>
        {
            Words::default()
        }
        Constraint::Attribute { attribute, value } if value.is_empty() => {
            Words::from_identifier(attribute)
        }
        Constraint::Attribute { value, .. } => Words::from_identifier(value),
        Constraint::Wording(text) | Constraint::Content(Some(text)) => text_match_words(text),
        _ => Words::default(),
    }
}

/// Whether a constraint says which element is meant, and not only how it looks. Any id does.
pub fn is_identifying(constraint: &Constraint) -> bool {
    match constraint {
        Constraint::Attribute { attribute, .. } if attribute == "id" => true,
        Constraint::Content(None) => true,
        other => constraint_words(other).is_significant(),
    }
}

pub fn text_match_words(text: &TextMatch) -> Words {
    match text {
        TextMatch::Pattern(pattern) => Words::from_text(
            &crate::text::pattern!(r"\\[a-zA-Z]|\[[^\]]*\]|\{[\d,]*\}")
                .replace_all(&pattern.source, " "),
        ),
        _ => Words::from_text(text.literal().unwrap_or_default()),
    }
}

impl LocatorIntent {
    /// An intent for a single element, from a locator within one frame, with no other context.
    pub fn new(local: &Locator, action_kind: ActionKind) -> Self {
        let mut steps = local.steps();
        let takes_first = !action_kind.is_assertion()
            && local.0.last() == Some(&LocatorPart::Nth(0))
            && steps.last().is_some_and(|last| last.parts.len() == 2 && last.is_named());
        // After a name, `.first()` only suppresses a second match. It does not describe the
        // element.
        if let Some(last) = steps.last_mut().filter(|last| takes_first && last.wording().is_some())
        {
            last.atoms.pop_if(|atom| atom.constraint == Constraint::Position);
            last.parts.end -= 1;
        }
        let wanted = steps.last().filter(|last| last.is_named()).map(|last| {
            match &local.0[last.parts.start] {
                LocatorPart::Selector(selector) => {
                    Locator::from(LocatorPart::Selector(selector[last.span.clone()].to_owned()))
                }
                part => part.clone().into(),
            }
        });
        let wants_control = steps.last().is_some_and(|last| {
            matches!(
                local.0[last.parts.start],
                LocatorPart::By(GetBy::Label | GetBy::Placeholder, _)
            )
        });
        Self {
            action_kind,
            steps,
            wants_control,
            is_list: false,
            is_strict: true,
            takes_first,
            variable_names: Vec::new(),
            test_title: String::new(),
            values: Vec::new(),
            anchors: Anchors::default(),
            target_code: wanted.as_ref().unwrap_or(local).to_string(),
            precedents: Rc::default(),
        }
    }
    pub fn subject(&self) -> &LocatorStep {
        &self.steps[self.steps.len() - 1]
    }

    /// Whether the locator's text is itself what is asserted. No repair may change that text.
    pub fn asserts_own_text(&self) -> bool {
        self.action_kind.is_assertion() && self.subject().wording().is_some()
    }

    /// Whether the last step requires a state, content or position, which a name cannot replace.
    pub fn is_qualified(&self) -> bool {
        self.subject().constraints().any(|constraint| {
            matches!(
                constraint,
                Constraint::Condition | Constraint::Position | Constraint::Content(None)
            )
        })
    }

    /// The family of element that the last step requires, if any.
    pub fn family(&self) -> Option<ElementFamily> {
        let kind = self.subject().constraints().find_map(|constraint| match constraint {
            Constraint::Attribute { attribute, value } if attribute == "type" => {
                Some(value.as_str())
            }
            _ => None,
        });
        let family =
            self.subject().constraints().filter_map(|constraint| match (constraint, kind) {
                (Constraint::Tag(_), Some("submit" | "button" | "reset" | "image")) => {
                    Some(ElementFamily::Clickable)
                }
                (Constraint::Tag(_), Some("checkbox" | "radio")) => Some(ElementFamily::Checkable),
                (Constraint::Tag(tag), None) if tag == "input" => None,
                (Constraint::Tag(tag), _) => Some(ElementFamily::from_role_and_tag("", tag)),
                (Constraint::Role(role), _) => Some(ElementFamily::from_role_and_tag(role, "")),
                _ => None,
            });
        family.last()
    }

    /// The role that the last step asks for.
    pub fn role(&self) -> Option<&str> {
        self.subject().constraints().find_map(|constraint| {
            if let Constraint::Role(role) = constraint { Some(&**role) } else { None }
        })
    }

    pub fn subject_words(&self) -> Words {
        self.subject().constraints().map(constraint_words).collect()
    }

    /// The words of all steps but the last.
    pub fn scope_words(&self) -> Words {
        let scopes = self.steps[..self.steps.len() - 1].iter();
        scopes.flat_map(LocatorStep::constraints).map(constraint_words).collect()
    }

    /// As much of the element as the last step tells, to rank by where there is no baseline.
    pub(super) fn described_element(&self) -> ElementFeatures {
        let mut element = ElementFeatures::default();
        for constraint in self.subject().constraints() {
            match constraint {
                Constraint::Tag(tag) => element.tag = tag.clone(),
                Constraint::Role(role) => element.role = role.clone(),
                Constraint::Attribute { attribute, value } => {
                    let kind = if attribute.contains("test") { "testid" } else { attribute };
                    element.attributes.insert(format!("{kind}={value}"));
                }
                _ => {}
            }
        }
        if element.role.is_empty() {
            element.role = match (self.action_kind, &*element.tag) {
                (ActionKind::Fill, _) => "textbox",
                (ActionKind::Select, _) => "combobox",
                (ActionKind::Check, _) => "checkbox",
                (_, "a") => "link",
                (_, "button") => "button",
                (ActionKind::Click, "") if self.subject().wording().is_none() => "button",
                _ => "",
            }
            .to_owned();
        }
        let wording = self.subject().wording().map(|text| match text.literal() {
            Some(literal) => literal.to_owned(),
            None => text_match_words(text).iter().collect::<Vec<_>>().join(" "),
        });
        let place = if roles::takes_input(&element.role) {
            &mut element.label
        } else if self.wants_control {
            &mut element.hint
        } else {
            &mut element.text
        };
        *place = wording.unwrap_or_default();
        element
    }

    /// The states that the steps require, as `.active` does. Ids and colour classes such as
    /// `btn-success` are not states.
    pub fn required_states(steps: &[LocatorStep]) -> Vec<String> {
        let is_state = |constraint: &&Constraint| {
            matches!(constraint, Constraint::Attribute { attribute, value }
                if (attribute == "class" || attribute.starts_with("data-")) && attribute != "data-testid" && !value.starts_with("btn"))
        };
        let words: Words = steps
            .iter()
            .flat_map(LocatorStep::constraints)
            .filter(is_state)
            .map(constraint_words)
            .collect();
        words.states().map(str::to_owned).collect()
    }

    pub fn states_preserved_by(&self, steps: &[LocatorStep]) -> bool {
        let new: Words =
            steps.iter().flat_map(LocatorStep::constraints).map(constraint_words).collect();
        Self::required_states(&self.steps).iter().all(|state| new.contains(state))
    }

    /// A repaired assertion must require the same text and states as before, and must not start to
    /// locate its element by the `text` that it checks.
    pub fn assertion_preserved_by(&self, steps: &[LocatorStep], text: &str) -> bool {
        let new = steps.last().and_then(LocatorStep::wording);
        match self.subject().wording() {
            _ if !self.action_kind.is_assertion() => true,
            _ if !self.states_preserved_by(steps) => false,
            Some(old @ TextMatch::Pattern(_)) => new == Some(old),
            Some(old) => new.is_some_and(|new| {
                new.literal() == old.literal() && (new == old || matches!(new, TextMatch::Exact(_)))
            }),
            None => {
                self.action_kind != ActionKind::Text || new.is_none_or(|new| !new.is_match(text))
            }
        }
    }

    pub fn variable_words(&self) -> Words {
        self.variable_names.iter().map(|name| Words::from_identifier(name)).collect()
    }
}
