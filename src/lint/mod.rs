//! The rules of `tenure check`. They read parsed modules, and touch no file and no browser.

mod context;
mod helpers;
mod mask;
pub mod rules;
mod suite_facts;
mod suppression;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use context::{AnalyzedLocator, LintContext};
pub use mask::PasswordMask;
pub use rules::Rule;
use serde::Deserialize;
pub use suite_facts::{CrossFileCondition, SuiteFacts};
use suppression::Suppressions;
use tenure_core::text::{excerpt, quoted};

use crate::syntax::source::{LocatorQuery, Span, Splice};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Off,
    #[serde(alias = "warn")]
    Warning,
    Error,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// The severities that a project has configured, by rule.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Severities(BTreeMap<rules::RuleName, Severity>);

impl Severities {
    /// Whether the rule only gives advice, which the project has not asked for by name.
    pub fn is_unasked_advice(&self, rule: &Rule) -> bool {
        rules::ADVICE.iter().any(|it| it.name == rule.name)
            && !self.0.contains_key(&rules::RuleName(rule.name))
    }

    pub fn for_rule(&self, rule: &Rule) -> Severity {
        self.0.get(&rules::RuleName(rule.name)).copied().unwrap_or(rule.severity)
    }
}

/// A problem that a rule reports for a span of a file.
#[derive(Debug)]
pub struct Violation {
    pub span: Span,
    pub message: String,
    pub details: Option<Box<FindingDetails>>,
}

/// Optional data that only some findings have.
#[derive(Debug, Default)]
pub struct FindingDetails {
    /// The finding is dropped if the rest of the suite satisfies this condition.
    pub condition: Option<CrossFileCondition>,
    /// An edit that keeps the meaning.
    pub fix: Option<Box<Fix>>,
    /// Other locations that are relevant to the finding.
    pub related: Vec<RelatedLocation>,
    /// The value that the app now has instead of the one that the locator uses.
    pub new_value: Option<String>,
    /// Replacement code that was seen to work. If there are several, a person must choose.
    pub suggestions: Vec<String>,
}

#[derive(Debug)]
pub struct Fix {
    pub splice: Splice,
    /// The code that it replaces.
    pub old: String,
    /// The call before and after the fix, formatted as in a baseline.
    pub calls: [String; 2],
}

#[derive(Debug)]
pub struct RelatedLocation {
    pub file: std::path::PathBuf,
    pub line: usize,
    pub message: String,
}

/// A violation with its location and redacted code, so that it can outlive the parsed file.
#[derive(Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// The path as displayed to the user.
    pub file: Arc<str>,
    /// Line and column from 1. The end is after the last character.
    pub start: (u32, u32),
    pub end: (u32, u32),
    pub message: Box<str>,
    /// The first line of the code. `highlight` is the offending range within it.
    pub snippet: Box<str>,
    pub highlight: std::ops::Range<u32>,
    pub details: Option<Box<FindingDetails>>,
}

impl Violation {
    pub fn new(span: &Span, message: impl Into<String>) -> Self {
        Self { span: span.clone(), message: message.into(), details: None }
    }

    /// A violation at a query's argument, which also points to the argument's constant, if any.
    pub fn for_query(query: &LocatorQuery, message: impl Into<String>) -> Self {
        let mut violation = Self::new(&query.span, message);
        if let Some((file, span)) = &query.value.definition {
            violation.details_mut().related.push(RelatedLocation {
                file: file.path.clone(),
                line: file.line_of(span.start),
                message: format!(
                    "defined here as {}",
                    quoted(&excerpt(&query.value.display(), 120))
                ),
            });
        }
        violation
    }

    pub fn details_mut(&mut self) -> &mut FindingDetails {
        self.details.get_or_insert_default()
    }

    fn unless(mut self, condition: CrossFileCondition) -> Self {
        self.details_mut().condition = Some(condition);
        self
    }
}

impl Finding {
    pub fn condition(&self) -> Option<&CrossFileCondition> {
        self.details.as_ref()?.condition.as_ref()
    }

    pub fn related(&self) -> &[RelatedLocation] {
        self.details.as_ref().map_or(&[], |details| &details.related)
    }

    pub fn suggestions(&self) -> &[String] {
        self.details.as_ref().map_or(&[], |details| &details.suggestions)
    }

    pub fn fix(&self) -> Option<&Fix> {
        self.details.as_ref()?.fix.as_deref()
    }

    pub fn code(&self) -> &str {
        &self.snippet[self.highlight.start as usize..self.highlight.end as usize]
    }
}

/// Turns one file's violations into findings, except those that a comment or a setting turns off.
pub struct FileLinter<'a> {
    display_path: Arc<str>,
    mask: PasswordMask<'a>,
    severities: &'a Severities,
    suppressions: Suppressions<'a>,
}

impl<'a> FileLinter<'a> {
    pub fn new(mask: PasswordMask<'a>, display_path: &str, severities: &'a Severities) -> Self {
        let suppressions = Suppressions::parse(mask.file);
        Self { display_path: display_path.into(), mask, severities, suppressions }
    }

    pub fn to_finding(&self, rule: &'static Rule, violation: Violation) -> Option<Finding> {
        let Violation { span, message, mut details } = violation;
        let file = self.mask.file;
        let place = |offset| (file.line_of(offset) as u32, file.column_of(offset) as u32);
        let start = place(span.start);
        let severity = self.severities.for_rule(rule);
        if severity == Severity::Off || self.suppressions.suppresses(rule, start.0 as usize) {
            return None;
        }
        let (snippet, marked) = self.mask.snippet(&span);
        for related in details.iter_mut().flat_map(|details| &mut details.related) {
            related.message = self.mask.redact(&related.message);
        }
        Some(Finding {
            file: self.display_path.clone(),
            end: place(span.end),
            message: self.mask.redact(&message).into(),
            snippet: snippet.into(),
            highlight: marked.start as u32..marked.end as u32,
            rule,
            severity,
            start,
            details,
        })
    }

    /// Runs every rule that needs only the source.
    pub fn run_rules(&self, context: &LintContext) -> Vec<Finding> {
        let mut all = Vec::new();
        for rule in rules::ALL {
            if let Some(check) = rule.check
                && self.severities.for_rule(rule) != Severity::Off
            {
                all.extend(
                    check(context).into_iter().filter_map(|each| self.to_finding(rule, each)),
                );
            }
        }
        all
    }
}
