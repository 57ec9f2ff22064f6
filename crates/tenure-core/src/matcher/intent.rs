//! What a test wants from a locator, as far as its own code tells.

use std::rc::Rc;

use super::Precedent;
use super::likeness::Text;
use super::portrait::is_field;
use super::vocabulary::Words;
use crate::anchors::Anchors;
use crate::dom::{Node, roles};
use crate::locator::anatomy::{Step, Trait};
use crate::locator::{Locator, Match, Part};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Click, tap, hover, drag.
    Point,
    Type,
    Select,
    Tick,
    Upload,
    /// Its text is asserted or read.
    Text,
    /// That it is there is what is asserted.
    Presence,
    /// Its value or state is asserted or read, or it gets the focus or a key.
    State,
    /// A frame to look inside.
    Frame,
}

impl Purpose {
    pub fn is_assertion(self) -> bool {
        matches!(self, Self::Text | Self::Presence)
    }

    pub fn text(self) -> Text {
        if self == Self::Text { Text::IsAsserted } else { Text::Counts }
    }

    /// Whether it can be done to this element at all.
    pub fn fits(self, node: &Node) -> bool {
        match self {
            Self::Type => {
                is_field(node)
                    && node.tag != "select"
                    && node.role != "listbox"
                    && !roles::is_tickable(&node.role)
            }
            Self::Select => node.tag == "select",
            Self::Tick => roles::is_tickable(&node.role) || node.role.starts_with("menuitem"),
            Self::Upload => node.attribute("type") == Some("file"),
            Self::Frame => node.role == "iframe",
            _ => true,
        }
    }
}

/// Elements that can stand in for each other when a page is rebuilt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Pressable,
    Field,
    Tickable,
    Heading,
    Other,
}

impl Family {
    pub fn of(role: &str, tag: &str) -> Self {
        match (role, tag) {
            ("heading", _) | (_, "h1" | "h2" | "h3" | "h4" | "h5" | "h6") => Self::Heading,
            _ if roles::is_tickable(role) => Self::Tickable,
            _ if roles::is_pressable(role) => Self::Pressable,
            _ if roles::takes_input(role) => Self::Field,
            (_, "a" | "button" | "summary") => Self::Pressable,
            (_, "input" | "textarea" | "select") => Self::Field,
            _ => Self::Other,
        }
    }

    pub fn of_node(node: &Node) -> Self {
        if node.attribute("contenteditable").is_some() {
            Self::Field
        } else {
            Self::of(&node.role, &node.tag)
        }
    }
}

pub struct Intent {
    pub purpose: Purpose,
    /// A list is wanted, not one element.
    pub is_list: bool,
    /// Several matches are an error. `page.click('css')` takes the first.
    pub is_strict: bool,
    /// It ends in `.first()`, after a name or a mark.
    pub takes_first: bool,
    pub steps: Vec<Step>,
    /// The variables, fields and functions that hold the last step.
    pub names: Vec<String>,
    pub test_title: String,
    /// What is typed or selected.
    pub values: Vec<String>,
    pub anchors: Anchors,
    /// The code of the last step, or of the whole locator if that step names nothing.
    pub sought: String,
    pub precedents: Rc<[Precedent]>,
}

/// The words that a trait asks for.
pub fn trait_words(asks: &Trait) -> Words {
    match asks {
        Trait::Mark { attribute, value } if matches!(&**attribute, "href" | "action" | "src") => {
            Words::of_name(value.trim_end_matches('/').rsplit('/').next().unwrap_or_default())
        }
        Trait::Mark { attribute, value }
            if attribute == "type" && matches!(&**value, "text" | "button") =>
        {
            Words::default()
        }
        Trait::Mark { attribute, value } if value.is_empty() => Words::of_name(attribute),
        Trait::Mark { value, .. } => Words::of_name(value),
        Trait::Wording(text) | Trait::Content(Some(text)) => wording_words(text),
        _ => Words::default(),
    }
}

pub fn wording_words(text: &Match) -> Words {
    match text {
        Match::Pattern(pattern) => Words::of(
            &crate::text::pattern!(r"\\[a-zA-Z]|\[[^\]]*\]|\{[\d,]*\}")
                .replace_all(&pattern.source, " "),
        ),
        _ => Words::of(text.literal().unwrap_or_default()),
    }
}

impl Intent {
    /// For one element, by a locator within one frame, with nothing else known.
    pub fn new(local: &Locator, purpose: Purpose) -> Self {
        let mut steps = local.steps();
        let takes_first = !purpose.is_assertion()
            && local.0.last() == Some(&Part::Nth(0))
            && steps.last().is_some_and(|last| last.parts.len() == 2 && last.is_named());
        // After a name, `.first()` only silences a second match, and says nothing of the element.
        if let Some(last) = steps.last_mut().filter(|last| takes_first && last.wording().is_some())
        {
            last.atoms.pop_if(|atom| atom.asks == Trait::Position);
            last.parts.end -= 1;
        }
        let sought = steps.last().filter(|last| last.is_named()).map(|last| {
            match &local.0[last.parts.start] {
                Part::Selector(selector) => {
                    Locator::from(Part::Selector(selector[last.span.clone()].to_owned()))
                }
                part => part.clone().into(),
            }
        });
        Self {
            purpose,
            steps,
            is_list: false,
            is_strict: true,
            takes_first,
            names: Vec::new(),
            test_title: String::new(),
            values: Vec::new(),
            anchors: Anchors::default(),
            sought: sought.as_ref().unwrap_or(local).to_string(),
            precedents: Rc::default(),
        }
    }
    pub fn subject(&self) -> &Step {
        &self.steps[self.steps.len() - 1]
    }

    /// The text sought is then the claim itself, and no repair may change it.
    pub fn asserts_its_wording(&self) -> bool {
        self.purpose.is_assertion() && self.subject().wording().is_some()
    }

    /// The subject asks for a state, a content or a position, which no name would stand for.
    pub fn is_qualified(&self) -> bool {
        self.subject()
            .traits()
            .any(|asks| matches!(asks, Trait::Condition | Trait::Position | Trait::Content(None)))
    }

    /// All that qualifies it is its `.first()`.
    pub fn only_takes_first(&self) -> bool {
        let is_qualifier = |asks: &&Trait| {
            matches!(asks, Trait::Condition | Trait::Position | Trait::Content(None))
        };
        self.takes_first && self.subject().traits().filter(is_qualifier).count() <= 1
    }

    /// The kind of element that the last step asks for, if it says.
    pub fn family(&self) -> Option<Family> {
        let kind = self.subject().traits().find_map(|asks| match asks {
            Trait::Mark { attribute, value } if attribute == "type" => Some(value.as_str()),
            _ => None,
        });
        let family = self.subject().traits().filter_map(|asks| match (asks, kind) {
            (Trait::Tag(_), Some("submit" | "button" | "reset" | "image")) => {
                Some(Family::Pressable)
            }
            (Trait::Tag(_), Some("checkbox" | "radio")) => Some(Family::Tickable),
            (Trait::Tag(tag), None) if tag == "input" => None,
            (Trait::Tag(tag), _) => Some(Family::of("", tag)),
            (Trait::Role(role), _) => Some(Family::of(role, "")),
            _ => None,
        });
        family.last()
    }

    /// The role that the last step asks for.
    pub fn role(&self) -> Option<&str> {
        self.subject()
            .traits()
            .find_map(|asks| if let Trait::Role(role) = asks { Some(&**role) } else { None })
    }

    pub fn subject_words(&self) -> Words {
        self.subject().traits().map(trait_words).collect()
    }

    /// The states that some steps ask for, as `.active` does. An id is a name, and `btn-success` a colour.
    pub fn states(steps: &[Step]) -> Vec<String> {
        let is_state = |asks: &&Trait| {
            matches!(asks, Trait::Mark { attribute, value }
                if (attribute == "class" || attribute.starts_with("data-")) && attribute != "data-testid" && !value.starts_with("btn"))
        };
        let words: Words =
            steps.iter().flat_map(Step::traits).filter(is_state).map(trait_words).collect();
        words.states().map(str::to_owned).collect()
    }

    pub fn states_are_kept_by(&self, steps: &[Step]) -> bool {
        let new: Words = steps.iter().flat_map(Step::traits).map(trait_words).collect();
        Self::states(&self.steps).iter().all(|state| new.contains(state))
    }

    /// An assertion must go on seeking the text and the states that it sought, and must not start
    /// to find its element by the `text` that it checks.
    pub fn claim_is_kept_by(&self, steps: &[Step], text: &str) -> bool {
        let new = steps.last().and_then(Step::wording);
        match self.subject().wording() {
            _ if !self.purpose.is_assertion() => true,
            _ if !self.states_are_kept_by(steps) => false,
            Some(old @ Match::Pattern(_)) => new == Some(old),
            Some(old) => new.is_some_and(|new| {
                new.literal() == old.literal() && (new == old || matches!(new, Match::Exact(_)))
            }),
            None => self.purpose != Purpose::Text || new.is_none_or(|new| !new.is_match(text)),
        }
    }

    pub fn name_words(&self) -> Words {
        self.names.iter().map(|name| Words::of_name(name)).collect()
    }
}
