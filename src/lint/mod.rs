//! The rules of `tenure check`. They read parsed modules, and touch no file and no browser.

mod evidence;
mod helpers;
mod mask;
mod reading;
pub mod rules;
mod suppression;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use evidence::{Evidence, Excuse};
pub use mask::Mask;
pub use reading::{Reading, Sought};
pub use rules::Rule;
use serde::Deserialize;
use suppression::Suppressions;

use crate::syntax::source::{SourceFile, Span, Splice};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Off,
    #[serde(alias = "warn")]
    Warning,
    Error,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// What a project has set, by rule.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Severities(BTreeMap<rules::Name, Severity>);

impl Severities {
    pub fn of(&self, rule: &Rule) -> Severity {
        self.0.get(&rules::Name(rule.name)).copied().unwrap_or(rule.severity)
    }
}

/// What a rule says about a stretch of a file.
#[derive(Debug)]
pub struct Remark {
    pub span: Span,
    pub message: String,
    pub details: Option<Box<Details>>,
}

/// What few findings have.
#[derive(Debug, Default)]
pub struct Details {
    /// It stands only if the rest of the suite does not give this.
    pub excuse: Option<Excuse>,
    /// An edit that keeps the meaning.
    pub fix: Option<Box<Fix>>,
    /// Other places that it is about.
    pub related: Vec<Related>,
    /// What the app has now, in the place of what it asks for.
    pub new_value: Option<String>,
    /// Code that was seen to work in its place. Of several, a person must choose.
    pub suggestions: Vec<String>,
}

#[derive(Debug)]
pub struct Fix {
    pub splice: Splice,
    /// The code that it replaces.
    pub old: String,
    /// The call before and after, as a baseline spells it.
    pub calls: [String; 2],
}

#[derive(Debug)]
pub struct Related {
    pub file: std::path::PathBuf,
    pub line: usize,
    pub message: String,
}

/// A remark with its place and its code, which outlives the parsed file. It holds no password.
#[derive(Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// As the user is shown it.
    pub file: Arc<str>,
    /// Line and column from 1. The end is after the last character.
    pub start: (u32, u32),
    pub end: (u32, u32),
    pub message: Box<str>,
    /// Its first line, and the stretch of that which is meant.
    pub snippet: Box<str>,
    pub marked: std::ops::Range<u32>,
    pub details: Option<Box<Details>>,
}

impl Remark {
    pub fn new(span: &Span, message: impl Into<String>) -> Self {
        Self { span: span.clone(), message: message.into(), details: None }
    }

    pub fn with(self, details: Details) -> Self {
        Self { details: Some(details.into()), ..self }
    }

    fn unless(self, excuse: Excuse) -> Self {
        self.with(Details { excuse: Some(excuse), ..Details::default() })
    }
}

impl Finding {
    pub fn related(&self) -> &[Related] {
        self.details.as_ref().map_or(&[], |details| &details.related)
    }
    pub fn suggestions(&self) -> &[String] {
        self.details.as_ref().map_or(&[], |details| &details.suggestions)
    }

    pub fn fix(&self) -> Option<&Fix> {
        self.details.as_ref()?.fix.as_deref()
    }

    pub fn code(&self) -> &str {
        &self.snippet[self.marked.start as usize..self.marked.end as usize]
    }
}

/// Turns one file's remarks into findings, but for those that it or its project silences.
pub struct Registrar<'a> {
    file: &'a SourceFile,
    shown: Arc<str>,
    mask: Mask<'a>,
    severities: &'a Severities,
    suppressions: Suppressions<'a>,
}

impl<'a> Registrar<'a> {
    pub fn new(mask: Mask<'a>, shown: &str, severities: &'a Severities) -> Self {
        let file = mask.file;
        Self { file, shown: shown.into(), mask, severities, suppressions: Suppressions::of(file) }
    }

    pub fn finding(&self, rule: &'static Rule, remark: Remark) -> Option<Finding> {
        let Remark { span, message, mut details } = remark;
        let place = |offset| (self.file.line_of(offset) as u32, self.file.column_of(offset) as u32);
        let (start, severity) = (place(span.start), self.severities.of(rule));
        if severity == Severity::Off || self.suppressions.cover(rule, start.0 as usize) {
            return None;
        }
        let (snippet, marked) = self.mask.snippet(&span);
        for related in details.iter_mut().flat_map(|details| &mut details.related) {
            related.message = self.mask.text(&related.message);
        }
        Some(Finding {
            file: self.shown.clone(),
            end: place(span.end),
            message: self.mask.text(&message).into(),
            snippet: snippet.into(),
            marked: marked.start as u32..marked.end as u32,
            rule,
            severity,
            start,
            details,
        })
    }

    /// Runs every rule that needs only the source.
    pub fn findings(&self, reading: &Reading) -> Vec<Finding> {
        let mut all = Vec::new();
        for rule in rules::ALL.into_iter().filter(|rule| self.severities.of(rule) != Severity::Off)
        {
            let remarks = rule.check.map(|check| check(reading)).unwrap_or_default();
            all.extend(remarks.into_iter().filter_map(|remark| self.finding(rule, remark)));
        }
        all
    }
}

#[cfg(test)]
mod tests;
