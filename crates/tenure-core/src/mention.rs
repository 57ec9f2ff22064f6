//! An element as a sentence names it: `the "Delete" button in the row with "Milk"`.
//!
//! Unlike a locator, it may leave the kind of element open, and is resolved only on a live page.

use crate::dom::roles;
use crate::locator::{GetBy, Locator, LocatorPart, TextMatch};

#[derive(Clone, Debug, PartialEq)]
pub struct ElementMention {
    /// Outermost first. Never empty.
    pub segments: Vec<MentionSegment>,
    /// The original words. Without quotes, they may all be one name: "Add row".
    pub words: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MentionSegment {
    pub kind: MentionKind,
    pub name: Option<MentionName>,
    /// `LocatorPart::HasText` and `LocatorPart::Has`.
    pub filters: Vec<LocatorPart>,
    /// From 0; -1 is the last.
    pub position: Option<i64>,
    /// Its words, if they describe it and need not be its name: "the results table".
    pub description: Vec<String>,
    /// Without quotes, its name and its noun may together be the name: "New record".
    pub whole_name: Option<String>,
    /// What it is the scope of is near it, and not in it.
    pub is_landmark: bool,
    /// Its name has no quotes, so its absence counts only if a page has shown that name.
    pub must_have_been_seen: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum MentionKind {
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
    /// A control that is known by its picture.
    Icon,
    /// The control that closes what it is in.
    Close,
    /// A row or an item of the page's list, whatever its markup.
    Record,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MentionName {
    /// Any text that a user would read as the element's name.
    Visible(TextMatch),
    By(GetBy, TextMatch),
    TestId(TextMatch),
    Selector(String),
}

impl ElementMention {
    pub fn new(kind: MentionKind, name: Option<&str>) -> Self {
        let shown = name.map(|name| MentionName::Visible(TextMatch::Loose(name.to_owned())));
        let words = match (name, &kind) {
            (Some(name), _) => crate::text::quoted(name),
            (_, MentionKind::Account) => "the field for the user".to_owned(),
            (_, MentionKind::Search) => "the search field".to_owned(),
            (_, MentionKind::Record) => "the rows".to_owned(),
            _ => "the form's submit button".to_owned(),
        };
        Self {
            segments: vec![MentionSegment { kind, name: shown, ..MentionSegment::default() }],
            words,
        }
    }

    pub fn subject(&self) -> &MentionSegment {
        &self.segments[self.segments.len() - 1]
    }

    /// How the words were understood, in words that leave nothing open.
    pub fn explain(&self) -> String {
        let scope = |it: &MentionSegment| {
            format!(" {} {}", if it.is_landmark { "near" } else { "in" }, it.explain())
        };
        self.subject().explain()
            + &self.segments.iter().rev().skip(1).map(scope).collect::<String>()
    }

    /// The mention of the subject's container, if there is one.
    pub fn scope(&self) -> Option<Self> {
        let segments = self.segments.split_last().map(|(_, outer)| outer.to_vec())?;
        (!segments.is_empty()).then(|| Self { segments, words: String::new() })
    }

    /// Whether [`Self::to_locator`] is an exact translation.
    pub fn is_literal(&self) -> bool {
        self.segments.iter().all(|segment| {
            matches!(segment.kind, MentionKind::Role(_) | MentionKind::Text | MentionKind::Frame)
                || !matches!(segment.name, None | Some(MentionName::Visible(_)))
        })
    }

    pub fn uses_selector(&self) -> bool {
        self.segments.iter().any(|segment| matches!(segment.name, Some(MentionName::Selector(_))))
    }

    /// The closest equivalent locator, for an element that may not be on the page.
    pub fn to_locator(&self) -> Locator {
        Locator(self.segments.iter().flat_map(MentionSegment::to_parts).collect())
    }
}

impl MentionSegment {
    /// Whether it gives only the role, as in "the dialog".
    pub fn is_only_role(&self, role: &str) -> bool {
        self.role() == Some(role) && self.is_unnamed()
    }

    pub fn is_unnamed(&self) -> bool {
        self.name.is_none() && self.filters.is_empty() && self.position.is_none()
    }

    pub fn role(&self) -> Option<&str> {
        if let MentionKind::Role(role) = &self.kind { Some(role) } else { None }
    }

    pub fn is_item(&self) -> bool {
        self.role().is_some_and(|role| roles::is_item(role) && role != "option")
    }

    /// A part of the page that holds other things.
    pub fn is_place(&self) -> bool {
        self.is_item() || self.role().is_some_and(roles::is_region)
    }

    /// Only described, and by nothing that picks one of several.
    pub fn is_loose(&self) -> bool {
        !self.description.is_empty() && self.filters.is_empty() && self.position.is_none()
    }

    fn explain(&self) -> String {
        if let Some(whole) = self.whole_name.as_ref().filter(|it| {
            self.name.is_some()
                && it.starts_with(char::is_uppercase)
                && !self.role().is_some_and(roles::is_control)
        }) {
            return format!(
                "{} or {}",
                crate::text::quoted(whole),
                Self { whole_name: None, ..self.clone() }.explain()
            );
        }
        let noun = match &self.kind {
            MentionKind::Role(role) => role.clone(),
            MentionKind::Any => "element".to_owned(),
            MentionKind::Record => "rows".to_owned(),
            kind @ (MentionKind::Account | MentionKind::Search) => {
                format!("{kind:?} field").to_lowercase()
            }
            kind @ (MentionKind::Submit | MentionKind::Close) => {
                format!("{kind:?} button").to_lowercase()
            }
            kind => format!("{kind:?}").to_lowercase(),
        };
        let name = match &self.name {
            Some(
                MentionName::Visible(text) | MentionName::By(_, text) | MentionName::TestId(text),
            ) => text.describe() + " ",
            Some(MentionName::Selector(selector)) => format!("{selector} "),
            None => String::new(),
        };
        let position = self.position.map(|index| {
            if index < 0 { " (the last)".to_owned() } else { format!(" (number {})", index + 1) }
        });
        let filter = |part: &LocatorPart| {
            let is_negated = matches!(
                part,
                LocatorPart::HasText { negated: true, .. } | LocatorPart::Has { negated: true, .. }
            );
            let text = part.text().or_else(|| part.inner()?.subject()?.text())?;
            Some(format!(" {} {}", if is_negated { "without" } else { "with" }, text.describe()))
        };
        format!(
            "the {name}{noun}{}{}",
            self.filters.iter().filter_map(filter).collect::<String>(),
            position.unwrap_or_default()
        )
    }

    fn to_parts(&self) -> Vec<LocatorPart> {
        let role = |role| LocatorPart::role(role, None);
        let mut parts = match (&self.kind, self.name.clone()) {
            (_, Some(MentionName::By(attribute, text))) => vec![LocatorPart::By(attribute, text)],
            (_, Some(MentionName::TestId(id))) => vec![LocatorPart::TestId(id)],
            (_, Some(MentionName::Selector(selector))) => vec![LocatorPart::Selector(selector)],
            (MentionKind::Role(role), Some(MentionName::Visible(name))) => {
                vec![LocatorPart::role(role, Some(name))]
            }
            (MentionKind::Field, Some(MentionName::Visible(name))) => vec![
                LocatorPart::By(GetBy::Label, name.clone()),
                LocatorPart::Or(LocatorPart::By(GetBy::Placeholder, name).into()),
            ],
            (MentionKind::Frame, Some(MentionName::Visible(name))) => {
                vec![LocatorPart::By(GetBy::Title, name)]
            }
            (_, Some(MentionName::Visible(name))) => vec![LocatorPart::By(GetBy::Text, name)],
            (MentionKind::Role(name), None) => vec![role(name)],
            (MentionKind::Frame, None) => vec![LocatorPart::Selector("iframe".to_owned())],
            (MentionKind::Message, None) => {
                vec![role("alert"), LocatorPart::Or(role("status").into())]
            }
            (MentionKind::Field | MentionKind::Account, None) => vec![role("textbox")],
            (MentionKind::Search, None) => vec![role("searchbox")],
            (MentionKind::Choice, None) => vec![role("option")],
            (MentionKind::Submit, None) => vec![LocatorPart::Selector("[type=submit]".to_owned())],
            (MentionKind::Icon | MentionKind::Close, None) => vec![role("button")],
            (MentionKind::Record, None) => vec![role("row")],
            (MentionKind::Any | MentionKind::Text, None) => {
                vec![LocatorPart::Selector("*".to_owned())]
            }
        };
        parts.extend(self.filters.iter().cloned().chain(self.position.map(LocatorPart::Nth)));
        parts.extend((self.kind == MentionKind::Frame).then_some(LocatorPart::ContentFrame));
        parts
    }
}
