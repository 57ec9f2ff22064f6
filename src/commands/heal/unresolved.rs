//! Failures that were not healed, and their causes.

use std::collections::{BTreeMap, BTreeSet};

use tenure_core::locator::Locator;
use tenure_core::page::failure::{FailureEvidence, FailureKind};

use super::healer::Healer;
use crate::runtime::playwright::LocatorCall;

/// Why a failure was not healed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// There is a suggestion, which the report lists in its place.
    Suggested,
    /// The locator still finds an element, but not the recorded one.
    DifferentElement,
    Gone,
    Ambiguous,
    BehindMenu,
    Expectation,
    Timing,
    NetworkOrSession,
    NotALocator,
    NoSafeEdit,
    Rejected,
    /// Two shards repaired the same code differently.
    Conflict,
}

impl Cause {
    pub fn label(self) -> &'static str {
        match self {
            Self::Suggested => "suggested",
            Self::DifferentElement => "different element",
            Self::Gone => "element gone",
            Self::Ambiguous => "ambiguous",
            Self::BehindMenu => "probably behind a closed menu",
            Self::Expectation => "changed expectation",
            Self::Timing => "timing",
            Self::NetworkOrSession => "network or session",
            Self::NotALocator => "not a locator failure",
            Self::NoSafeEdit => "no safe edit",
            Self::Rejected => "repair rejected",
            Self::Conflict => "shards conflict",
        }
    }

    /// Classifies the error of a failed test whose locators all resolved.
    pub(super) fn of_error(error: &str) -> Self {
        FailureEvidence { error, ..FailureEvidence::default() }.classify().0.into()
    }

    /// Whether the page was slow or did not load, so that the locator may be right.
    pub(super) fn is_page_problem(self) -> bool {
        matches!(self, Self::Timing | Self::NetworkOrSession)
    }
}

impl From<FailureKind> for Cause {
    fn from(kind: FailureKind) -> Self {
        match kind {
            FailureKind::Network | FailureKind::SignedOut => Self::NetworkOrSession,
            FailureKind::StillLoading | FailureKind::TimedOut => Self::Timing,
            FailureKind::Ambiguous => Self::Ambiguous,
            FailureKind::Missing => Self::Gone,
            FailureKind::Hidden => Self::BehindMenu,
            FailureKind::ChangedExpectation => Self::Expectation,
            FailureKind::Other => Self::NotALocator,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Unresolved {
    /// Relative to the project.
    pub file: String,
    pub line: usize,
    pub cause: Cause,
    pub detail: String,
    pub locator: Option<String>,
    /// Where the locator is defined, if that is elsewhere.
    pub defined_at: Option<(String, usize)>,
    pub suggestion: Option<String>,
    pub tests: BTreeSet<String>,
}

impl Unresolved {
    pub(super) fn new((file, line): (String, usize), cause: Cause, detail: String) -> Self {
        let tests = BTreeSet::new();
        Self { file, line, cause, detail, locator: None, defined_at: None, suggestion: None, tests }
    }

    /// Keeps one entry for each location and cause, sorted by file and line.
    pub(super) fn merge(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut merged = BTreeMap::new();
        for unresolved in all {
            let place = (unresolved.file.clone(), unresolved.line, unresolved.cause);
            merged.entry(place).or_insert(unresolved.clone()).tests.extend(unresolved.tests);
        }
        merged.into_values().collect()
    }

    pub(super) fn with_suggestion(self, locator: Option<Locator>) -> Self {
        Self { suggestion: locator.map(|locator| locator.to_string()), ..self }
    }
}

impl Healer<'_> {
    pub fn unresolved(&self, call: &LocatorCall, cause: Cause, detail: String) -> Unresolved {
        let used = call.stack.first().unwrap_or(&call.created_at);
        let place = (self.context.relative(&used.file), used.line);
        let subject = call.locator.steps().last().map_or(0, |step| step.parts.start);
        let defined = call.chain.definition(subject, &[]);
        let defined =
            defined.map(|(file, at)| (self.context.relative(&file.path), file.line_of(at)));
        Unresolved {
            defined_at: defined.filter(|defined| *defined != place),
            locator: Some(call.locator.to_string()),
            tests: [call.test_name.clone()].into(),
            ..Unresolved::new(place, cause, detail)
        }
    }
}
