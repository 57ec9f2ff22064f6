//! What is left for a person, and why.

use tenure_core::locator::Locator;
use tenure_core::text::pattern;

use super::healer::Healer;
use crate::runtime::playwright::Usage;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Cause {
    Gone,
    Ambiguous,
    BehindMenu,
    Expectation,
    Timing,
    NetworkOrSession,
    NotALocator,
    NoSafeEdit,
    Rejected,
    /// Between shards.
    Conflict,
}

impl Cause {
    pub fn words(self) -> &'static str {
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

    /// For a test whose locators all resolved.
    pub(super) fn of_error(error: &str) -> (Self, String) {
        let is_sign_in = pattern!(r"(?i)Received string: +.*(log-?in|sign-?in)").is_match(error)
            && !error.contains(".not.");
        let cause = match () {
            () if pattern!(r"net::ERR_|NS_ERROR_|ECONNRE|ENOTFOUND|socket hang up")
                .is_match(error)
                || is_sign_in =>
            {
                Self::NetworkOrSession
            }
            () if error.contains("strict mode violation") => Self::Ambiguous,
            () if error.contains("element(s) not found") => Self::Gone,
            () if error.contains("expect(") || error.contains("\nExpected") => Self::Expectation,
            () if error.contains("element is not visible") => Self::BehindMenu,
            () if pattern!(
                "not enabled|not editable|intercepts pointer|did not find some options"
            )
            .is_match(error) =>
            {
                Self::NotALocator
            }
            () if pattern!(r"(?i)timeout.* exceeded").is_match(error) => Self::Timing,
            () => Self::NotALocator,
        };
        (cause, crate::runtime::playwright::gist(error))
    }
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Leftover {
    /// Relative to the project.
    pub file: String,
    pub line: usize,
    pub cause: Cause,
    pub detail: String,
    pub locator: Option<String>,
    /// Where the locator is defined, if that is elsewhere.
    pub defined_at: Option<(String, usize)>,
    pub suggestion: Option<String>,
    pub tests: std::collections::BTreeSet<String>,
}

impl Leftover {
    /// One for each place and cause, in the order of the files.
    pub(super) fn merged(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut merged = std::collections::BTreeMap::new();
        for leftover in all {
            let place = (leftover.file.clone(), leftover.line, leftover.cause);
            merged.entry(place).or_insert(leftover.clone()).tests.extend(leftover.tests);
        }
        merged.into_values().collect()
    }
    pub(super) fn scrubbed(mut self, scrub: impl Fn(&str) -> String) -> Self {
        let texts =
            [&mut self.detail].into_iter().chain(&mut self.locator).chain(&mut self.suggestion);
        texts.for_each(|text| *text = scrub(text));
        Self { tests: self.tests.iter().map(|test| scrub(test)).collect(), ..self }
    }
    pub(super) fn suggesting(self, locator: Option<Locator>) -> Self {
        Self { suggestion: locator.map(|locator| locator.to_string()), ..self }
    }
}

impl Healer<'_> {
    pub fn leftover(&self, usage: &Usage, cause: Cause, detail: String) -> Leftover {
        let used = usage.stack.first().unwrap_or(&usage.made_at);
        let (file, line) = (self.witness.relative(&used.file), used.line);
        let subject = usage.locator.steps().last().map_or(0, |step| step.parts.start);
        let defined = usage
            .chain
            .definition(subject, &[])
            .map(|(source, offset)| (self.witness.relative(&source.path), source.line_of(offset)));
        Leftover {
            defined_at: defined.filter(|defined| *defined != (file.clone(), line)),
            locator: Some(usage.locator.to_string()),
            tests: [usage.test_name.clone()].into(),
            suggestion: None,
            file,
            line,
            cause,
            detail,
        }
    }
}
