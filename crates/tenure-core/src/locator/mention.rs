//! An element as a sentence names it: `the "Delete" button in the row with "Milk"`.
//!
//! Unlike a locator it may leave the kind of element open, and is settled only on a page.

use super::{Attribute, Locator, Match, Part};

#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    /// Outermost first. Never empty.
    pub links: Vec<Link>,
    /// The words as they stand. Without quotes they may be one name: "Add row".
    pub words: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    pub kind: Kind,
    pub name: Option<Name>,
    /// `Part::HasText` and `Part::Has`.
    pub filters: Vec<Part>,
    /// From 0; -1 is the last.
    pub position: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Any,
    Role(String),
    Text,
    Frame,
    /// Anything that takes input.
    Field,
    /// An option, a radio button or the like.
    Choice,
    /// The field for a user's name or address.
    Account,
    Search,
    Submit,
    /// An alert or a status.
    Message,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Name {
    /// Whatever a person would read as its name.
    Shown(Match),
    By(Attribute, Match),
    TestId(Match),
    Selector(String),
}

impl Mention {
    pub fn of(kind: Kind, name: Option<&str>) -> Self {
        let shown = name.map(|name| Name::Shown(Match::Loose(name.to_owned())));
        let words = match (name, &kind) {
            (Some(name), _) => crate::text::quoted(name),
            (_, Kind::Account) => "the field for the user".to_owned(),
            (_, Kind::Search) => "the search field".to_owned(),
            _ => "the form's submit button".to_owned(),
        };
        Self { links: vec![Link { kind, name: shown, ..Link::default() }], words }
    }

    pub fn subject(&self) -> &Link {
        &self.links[self.links.len() - 1]
    }

    /// What holds the subject.
    pub fn scope(&self) -> Option<Self> {
        let links = self.links.split_last().map(|(_, outer)| outer.to_vec())?;
        (!links.is_empty()).then(|| Self { links, words: String::new() })
    }

    /// Whether [`Self::locator`] says the same, and leaves nothing open.
    pub fn is_literal(&self) -> bool {
        self.links.iter().all(|link| {
            matches!(link.kind, Kind::Role(_) | Kind::Text | Kind::Frame)
                || !matches!(link.name, None | Some(Name::Shown(_)))
        })
    }

    pub fn uses_selector(&self) -> bool {
        self.links.iter().any(|link| matches!(link.name, Some(Name::Selector(_))))
    }

    /// The nearest locator, for an element that may not be there to look at.
    pub fn locator(&self) -> Locator {
        Locator(self.links.iter().flat_map(Link::parts).collect())
    }
}

impl Link {
    /// It says the role and nothing else, as in "the dialog".
    pub fn is_bare(&self, role: &str) -> bool {
        *self == Self { kind: Kind::Role(role.to_owned()), ..Self::default() }
    }

    fn parts(&self) -> Vec<Part> {
        let role = |role| Part::role(role, None);
        let mut parts = match (&self.kind, self.name.clone()) {
            (_, Some(Name::By(attribute, text))) => vec![Part::By(attribute, text)],
            (_, Some(Name::TestId(id))) => vec![Part::TestId(id)],
            (_, Some(Name::Selector(selector))) => vec![Part::Selector(selector)],
            (Kind::Role(role), Some(Name::Shown(name))) => vec![Part::role(role, Some(name))],
            (Kind::Field, Some(Name::Shown(name))) => vec![
                Part::By(Attribute::Label, name.clone()),
                Part::Or(Part::By(Attribute::Placeholder, name).into()),
            ],
            (Kind::Frame, Some(Name::Shown(name))) => vec![Part::By(Attribute::Title, name)],
            (_, Some(Name::Shown(name))) => vec![Part::By(Attribute::Text, name)],
            (Kind::Role(name), None) => vec![role(name)],
            (Kind::Frame, None) => vec![Part::Selector("iframe".to_owned())],
            (Kind::Message, None) => vec![role("alert"), Part::Or(role("status").into())],
            (Kind::Field | Kind::Account, None) => vec![role("textbox")],
            (Kind::Search, None) => vec![role("searchbox")],
            (Kind::Choice, None) => vec![role("option")],
            (Kind::Submit, None) => vec![Part::Selector("[type=submit]".to_owned())],
            (Kind::Any | Kind::Text, None) => vec![Part::Selector("*".to_owned())],
        };
        parts.extend(self.filters.iter().cloned().chain(self.position.map(Part::Nth)));
        parts.extend((self.kind == Kind::Frame).then_some(Part::ContentFrame));
        parts
    }
}
