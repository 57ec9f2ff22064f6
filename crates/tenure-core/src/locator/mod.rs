//! The one model of a Playwright locator, and its three spellings: selector, code and prose.

pub mod anatomy;
pub mod call;
mod code;
pub mod css;
pub mod mention;
mod parse;
mod phrase;
mod selector;
pub mod validity;

use crate::text;

/// A chain of calls that starts at `page`.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Locator(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Part {
    Role {
        role: String,
        name: Option<Match>,
        options: Vec<RoleOption>,
    },
    By(Attribute, Match),
    TestId(Match),
    /// The argument of `locator()`: CSS, XPath or another of Playwright's engines.
    Selector(String),
    HasText {
        text: Match,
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

/// Other parts in the place of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    pub part: usize,
    /// The place in the locator that the part holds, as `filter({ has })` does.
    pub inner: Option<usize>,
    pub parts: Vec<Part>,
}

impl Revision {
    pub fn new(part: usize, parts: impl Into<Locator>) -> Self {
        Self { part, inner: None, parts: parts.into().0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum RoleOption {
    /// `checked`, `disabled`, `expanded`, `includeHidden`, `pressed` or `selected`.
    State(String, bool),
    Level(u32),
    Description(Match),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Attribute {
    Label,
    Placeholder,
    Text,
    AltText,
    Title,
}

/// How a text is compared.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Match {
    /// A substring, whatever the case.
    Loose(String),
    Exact(String),
    Pattern(Pattern),
}

/// A JavaScript regular expression.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Pattern {
    pub source: String,
    pub flags: String,
}

impl Pattern {
    /// What a sentence's `…` stands for, until a page shows what sort of value goes there.
    pub const GAP: &str = "(?:.+)";
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), flags: String::new() }
    }

    /// `None` for syntax that only JavaScript has, such as look-around.
    pub fn compile(&self) -> Option<regex::Regex> {
        let mut builder = regex::RegexBuilder::new(&self.source);
        builder.case_insensitive(self.flags.contains('i'));
        builder.multi_line(self.flags.contains('m')).dot_matches_new_line(self.flags.contains('s'));
        builder.build().ok()
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.compile().is_some_and(|regex| regex.is_match(text))
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "/{}/{}", self.source, self.flags)
    }
}

impl Match {
    pub fn literal(&self) -> Option<&str> {
        match self {
            Match::Loose(text) | Match::Exact(text) => Some(text),
            Match::Pattern(_) => None,
        }
    }

    pub fn is_match(&self, found: &str) -> bool {
        match self {
            Match::Loose(part) => text::contains_loosely(found, part),
            Match::Exact(whole) => text::normalize(found) == text::normalize(whole),
            Match::Pattern(pattern) => pattern.is_match(found),
        }
    }
}

impl Part {
    pub fn role(role: &str, name: Option<Match>) -> Self {
        Part::Role { role: role.to_owned(), name, options: Vec::new() }
    }

    pub fn has_text(text: Match) -> Self {
        Part::HasText { text, negated: false }
    }

    /// The text that this part seeks, if it seeks any.
    pub fn text(&self) -> Option<&Match> {
        match self {
            Part::Role { name, .. } => name.as_ref(),
            Part::By(_, text) | Part::HasText { text, negated: false } => Some(text),
            _ => None,
        }
    }

    /// The locator that it holds.
    pub fn inner(&self) -> Option<&Locator> {
        match self {
            Part::Has { inner, negated: false } | Part::And(inner) | Part::Or(inner) => Some(inner),
            _ => None,
        }
    }

    pub fn map_matches(&self, change: &dyn Fn(&Match) -> Match) -> Self {
        let mut part = self.clone();
        if let Part::Role { name: Some(text), .. }
        | Part::By(_, text)
        | Part::TestId(text)
        | Part::HasText { text, .. } = &mut part
        {
            *text = change(text);
        }
        part
    }

    /// Changes its selector or the text that it seeks. A pattern stays.
    pub fn map_texts(&self, change: &dyn Fn(&str) -> String) -> Self {
        if let Part::Selector(selector) = self {
            return Part::Selector(change(selector));
        }
        self.map_matches(&|each| match each {
            Match::Loose(text) => Match::Loose(change(text)),
            Match::Exact(text) => Match::Exact(change(text)),
            Match::Pattern(_) => each.clone(),
        })
    }

    /// Whether it narrows the elements found so far instead of searching inside them.
    pub fn is_filter(&self) -> bool {
        !matches!(self, Part::Role { .. } | Part::By(..) | Part::TestId(_) | Part::Selector(_))
    }
}

impl From<Part> for Locator {
    fn from(part: Part) -> Self {
        Self(vec![part])
    }
}

impl Locator {
    pub fn text(text: Match) -> Self {
        Part::By(Attribute::Text, text).into()
    }

    pub fn with(mut self, part: Part) -> Self {
        self.0.push(part);
        self
    }

    /// `inner`, sought inside what this locator finds.
    pub fn join(&self, inner: &Locator) -> Self {
        Self([self.0.as_slice(), inner.0.as_slice()].concat())
    }

    /// Its first parts.
    pub fn prefix(&self, length: usize) -> Self {
        Self(self.0[..length].to_vec())
    }

    /// `revisions` all refer to this locator as it is.
    pub fn revised(&self, revisions: &[Revision]) -> Self {
        let parts = self.0.iter().enumerate().flat_map(|(index, part)| {
            let Some(revision) = revisions.iter().find(|each| each.part == index) else {
                return vec![part.clone()];
            };
            let mut part = part.clone();
            match (&mut part, revision.inner) {
                (Part::Has { inner, .. } | Part::And(inner) | Part::Or(inner), Some(at)) => {
                    *inner = inner.revised(&[Revision::new(at, Self(revision.parts.clone()))]);
                    vec![part]
                }
                _ => revision.parts.clone(),
            }
        });
        Self(parts.collect())
    }

    /// The part that names the element itself, as opposed to its scope or a filter.
    pub fn subject(&self) -> Option<&Part> {
        self.0.iter().rfind(|part| !part.is_filter())
    }

    /// The locators of the enclosing iframes, outermost first, then that of the element.
    pub fn by_frame(&self) -> Vec<Locator> {
        self.0.split(|part| *part == Part::ContentFrame).map(|run| Self(run.to_vec())).collect()
    }

    pub fn uses_selector(&self) -> bool {
        self.any(&|part| matches!(part, Part::Selector(_)))
    }

    pub fn uses_position(&self) -> bool {
        self.any(&|part| matches!(part, Part::Nth(_)))
    }

    pub fn any(&self, test: &dyn Fn(&Part) -> bool) -> bool {
        self.0.iter().any(|part| match part {
            Part::Has { inner, .. } | Part::And(inner) | Part::Or(inner) => inner.any(test),
            part => test(part),
        })
    }
}
