//! Failures that were not healed, and their causes.

use tenure_core::locator::Locator;
use tenure_core::page::failure::{FailureEvidence, FailureKind};

use super::healer::Healer;
use crate::runtime::playwright::LocatorCall;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnresolvedCause {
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

impl UnresolvedCause {
    pub fn label(self) -> &'static str {
        match self {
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

    /// Classifies and summarizes the error of a failed test whose locators all resolved.
    pub(super) fn classify_error(error: &str) -> (Self, String) {
        let (kind, _) = FailureEvidence { error, ..FailureEvidence::default() }.classify();
        (kind.into(), crate::runtime::playwright::summarize_error(error))
    }
}

impl From<FailureKind> for UnresolvedCause {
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
    pub cause: UnresolvedCause,
    pub detail: String,
    pub locator: Option<String>,
    /// Where the locator is defined, if that is elsewhere.
    pub defined_at: Option<(String, usize)>,
    pub suggestion: Option<String>,
    pub tests: std::collections::BTreeSet<String>,
}

impl Unresolved {
    /// Keeps one entry for each location and cause, sorted by file and line.
    pub(super) fn merge(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut merged = std::collections::BTreeMap::new();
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
    pub fn unresolved(
        &self,
        call: &LocatorCall,
        cause: UnresolvedCause,
        detail: String,
    ) -> Unresolved {
        let used = call.stack.first().unwrap_or(&call.created_at);
        let (file, line) = (self.context.relative(&used.file), used.line);
        let subject = call.locator.steps().last().map_or(0, |step| step.parts.start);
        let defined = call
            .chain
            .definition(subject, &[])
            .map(|(source, offset)| (self.context.relative(&source.path), source.line_of(offset)));
        Unresolved {
            defined_at: defined.filter(|defined| *defined != (file.clone(), line)),
            locator: Some(call.locator.to_string()),
            tests: [call.test_name.clone()].into(),
            suggestion: None,
            file,
            line,
            cause,
            detail,
        }
    }
}
