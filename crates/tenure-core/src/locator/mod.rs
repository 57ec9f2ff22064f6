//! The model of a Playwright locator, and its three formats: selector, code and prose.

pub mod call;
mod code;
pub mod css;
mod describe;
mod js_regex;
mod parse;
mod reader;
mod selector;
pub mod structure;
pub mod validate;

pub use js_regex::JsRegex;

use crate::text;

/// A chain of calls that starts at `page`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Locator(pub Vec<LocatorPart>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LocatorPart {
    Role {
        role: String,
        name: Option<TextMatch>,
        options: Vec<RoleOption>,
    },
    By(GetBy, TextMatch),
    TestId(TextMatch),
    /// The argument of `locator()`: CSS, XPath or another of Playwright's engines.
    Selector(String),
    HasText {
        text: TextMatch,
        negated: bool,
    },
    Has {
        inner: Locator,
        negated: bool,
    },
    Visible(bool),
    And(Locator),
    Or(Locator),
    /// From 0; -1 is the last.
    Nth(i64),
    /// Enters the iframe found so far.
    ContentFrame,
}

/// Replaces one part of a locator with other parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocatorRevision {
    pub part: usize,
    /// An index into the part's nested locator, as in `filter({ has })`, to replace that instead.
    pub inner: Option<usize>,
    pub parts: Vec<LocatorPart>,
}

impl LocatorRevision {
    pub fn new(part: usize, parts: impl Into<Locator>) -> Self {
        Self { part, inner: None, parts: parts.into().0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RoleOption {
    /// `checked`, `disabled`, `expanded`, `includeHidden`, `pressed` or `selected`.
    State(String, bool),
    Level(u32),
    Description(TextMatch),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GetBy {
    Label,
    Placeholder,
    Text,
    AltText,
    Title,
}

/// How a text is compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TextMatch {
    /// A substring, whatever the case.
    Loose(String),
    Exact(String),
    Pattern(JsRegex),
}

/// The names in Playwright's `testIdAttribute`, which may be a comma-separated list.
pub fn test_id_attributes(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim)
}

impl TextMatch {
    pub fn literal(&self) -> Option<&str> {
        match self {
            TextMatch::Loose(text) | TextMatch::Exact(text) => Some(text),
            TextMatch::Pattern(_) => None,
        }
    }

    pub fn is_match(&self, found: &str) -> bool {
        match self {
            TextMatch::Loose(part) => text::contains_loosely(found, part),
            TextMatch::Exact(whole) => text::normalize(found) == text::normalize(whole),
            TextMatch::Pattern(pattern) => pattern.is_match(found),
        }
    }
}

impl LocatorPart {
    pub fn role(role: &str, name: Option<TextMatch>) -> Self {
        LocatorPart::Role { role: role.to_owned(), name, options: Vec::new() }
    }

    pub fn has_text(text: TextMatch) -> Self {
        LocatorPart::HasText { text, negated: false }
    }

    /// The text that this part matches, if any.
    pub fn text(&self) -> Option<&TextMatch> {
        match self {
            LocatorPart::Role { name, .. } => name.as_ref(),
            LocatorPart::By(_, text) | LocatorPart::HasText { text, negated: false } => Some(text),
            _ => None,
        }
    }

    /// The nested locator, if any.
    pub fn inner(&self) -> Option<&Locator> {
        match self {
            LocatorPart::Has { inner, negated: false }
            | LocatorPart::And(inner)
            | LocatorPart::Or(inner) => Some(inner),
            _ => None,
        }
    }

    pub fn map_matches(&self, change: &dyn Fn(&TextMatch) -> TextMatch) -> Self {
        let mut part = self.clone();
        if let LocatorPart::Role { name: Some(text), .. }
        | LocatorPart::By(_, text)
        | LocatorPart::TestId(text)
        | LocatorPart::HasText { text, .. } = &mut part
        {
            *text = change(text);
        }
        part
    }

    /// Maps its selector or its literal text. A regex is left unchanged.
    pub fn map_texts(&self, change: &dyn Fn(&str) -> String) -> Self {
        if let LocatorPart::Selector(selector) = self {
            return LocatorPart::Selector(change(selector));
        }
        self.map_matches(&|each| match each {
            TextMatch::Loose(text) => TextMatch::Loose(change(text)),
            TextMatch::Exact(text) => TextMatch::Exact(change(text)),
            TextMatch::Pattern(_) => each.clone(),
        })
    }

    /// Whether it narrows the elements found so far instead of searching inside them.
    pub fn is_filter(&self) -> bool {
        !matches!(
            self,
            LocatorPart::Role { .. }
                | LocatorPart::By(..)
                | LocatorPart::TestId(_)
                | LocatorPart::Selector(_)
        )
    }
}

impl From<LocatorPart> for Locator {
    fn from(part: LocatorPart) -> Self {
        Self(vec![part])
    }
}

impl Locator {
    pub fn text(text: TextMatch) -> Self {
        LocatorPart::By(GetBy::Text, text).into()
    }

    pub fn with(mut self, part: LocatorPart) -> Self {
        self.0.push(part);
        self
    }

    /// `inner`, scoped to what this locator matches.
    pub fn join(&self, inner: &Locator) -> Self {
        Self([self.0.as_slice(), inner.0.as_slice()].concat())
    }

    /// The locator made of its first `length` parts.
    pub fn prefix(&self, length: usize) -> Self {
        Self(self.0[..length].to_vec())
    }

    /// Applies `revisions`, whose indexes all refer to the unrevised locator.
    pub fn revised(&self, revisions: &[LocatorRevision]) -> Self {
        let parts = self.0.iter().enumerate().flat_map(|(index, part)| {
            let Some(revision) = revisions.iter().find(|each| each.part == index) else {
                return vec![part.clone()];
            };
            let mut part = part.clone();
            match (&mut part, revision.inner) {
                (
                    LocatorPart::Has { inner, .. }
                    | LocatorPart::And(inner)
                    | LocatorPart::Or(inner),
                    Some(at),
                ) => {
                    *inner =
                        inner.revised(&[LocatorRevision::new(at, Self(revision.parts.clone()))]);
                    vec![part]
                }
                _ => revision.parts.clone(),
            }
        });
        Self(parts.collect())
    }

    /// The part that names the element itself, as opposed to its scope or a filter.
    pub fn subject(&self) -> Option<&LocatorPart> {
        self.0.iter().rfind(|part| !part.is_filter())
    }

    /// The same locator, with a selector such as `article >> nth=0 >> a` split into its parts.
    pub fn split_selectors(&self) -> Self {
        let split = |part: &LocatorPart| match part {
            LocatorPart::Selector(selector) => {
                Self::from_selector(selector).map_or(vec![part.clone()], |parts| parts.0)
            }
            _ => vec![part.clone()],
        };
        Self(self.0.iter().flat_map(split).collect())
    }

    /// The locators of the enclosing iframes, outermost first, then that of the element.
    pub fn split_by_frame(&self) -> Vec<Locator> {
        self.0
            .split(|part| *part == LocatorPart::ContentFrame)
            .map(|run| Self(run.to_vec()))
            .collect()
    }

    pub fn uses_selector(&self) -> bool {
        self.any(&|part| matches!(part, LocatorPart::Selector(_)))
    }

    pub fn uses_position(&self) -> bool {
        self.any(&|part| matches!(part, LocatorPart::Nth(_)))
    }

    pub fn any(&self, test: &dyn Fn(&LocatorPart) -> bool) -> bool {
        self.0.iter().any(|part| match part {
            LocatorPart::Has { inner, .. } | LocatorPart::And(inner) | LocatorPart::Or(inner) => {
                inner.any(test)
            }
            part => test(part),
        })
    }
}
