//! Infers from the surrounding code whether a locator is expected to match an element.

use tenure_core::text::pattern;

use super::outline::{ExprKind, OutlineCall};
use super::{ParsedModule, SourceCache, SourceLocation};
use crate::syntax::methods::allows_no_match;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchExpectation {
    /// The test fails unless it finds an element.
    Presence,
    /// An assertion that passes if it finds nothing.
    Absence,
    /// The code accepts no match as a result, as `count()` does.
    Optional,
    /// The locator is stored, returned or passed on, so its use is not visible here.
    Unknown,
}

/// `expect(subject).matcher()`, by the indices of its two calls.
#[derive(Clone, Copy, Debug)]
pub struct Assertion {
    pub expect: usize,
    pub matcher: usize,
    pub expectation: MatchExpectation,
    /// The offset at which the asserted locator ends.
    pub subject_end: usize,
}

impl SourceCache {
    /// Whether the query at `place` is asserted to find something, as in
    /// `expect(await rows.count()).toBe(2)`.
    pub fn expects_match(&self, place: &SourceLocation, method: &str) -> bool {
        let finds_something = match method {
            "count" => pattern!(
                r"^\s*\.(to(Be|Equal|StrictEqual|BeGreaterThanOrEqual)\([1-9]\d*|toBeGreaterThan\(\d+)\)$"
            ),
            "isVisible" => pattern!(r"^\s*\.(to(Be|Equal)\(true|toBeTruthy\()\)$"),
            _ => return false,
        };
        let Some(file) = self.get(&place.file) else { return false };
        let Some(query) = file.call_at(place, Some(method)) else { return false };
        let module = ParsedModule::unanalyzed(file.clone(), self);
        module.find_assertions().iter().filter(|it| it.subject_end == query.receiver_end).any(
            |it| {
                let [expect, matcher] =
                    [it.expect, it.matcher].map(|at| module.calls()[at].span.end);
                finds_something.is_match(module.code(&(expect..matcher)))
            },
        )
    }
}

impl ParsedModule<'_> {
    pub fn is_expect(&self, call: &OutlineCall) -> bool {
        call.name == "expect"
            || self.receiver_code(call) == "expect" && matches!(&*call.name, "soft" | "poll")
    }

    pub(super) fn find_assertions(&self) -> Vec<Assertion> {
        let mut all: Vec<Assertion> =
            (0..self.calls().len()).filter_map(|index| self.assertion(index)).collect();
        all.sort_by_key(|each| each.subject_end);
        all
    }

    fn assertion(&self, index: usize) -> Option<Assertion> {
        let matcher = self.calls().get(index).filter(|call| call.name.starts_with("to"))?;
        let (expect, between) =
            self.receiver_call(index).filter(|on| self.is_expect(&self.calls()[on.0]))?;
        let subject = self.calls()[expect].arguments.first()?;
        // As in `expect(await rows.count()).toBe(0)`.
        let probe = self.calls().get(expect + 1).filter(|call| {
            call.span.end == subject.span.end
                && !matches!(subject.kind, ExprKind::Locator | ExprKind::Call(_))
                && allows_no_match(&call.name)
        });
        let expected = matcher.arguments.first().map_or("", |each| self.code(&each.span));
        let asks_absence = match (probe.map(|call| &*call.name), &*matcher.name, expected) {
            (None, "toBeHidden", _) | (None, "toHaveCount", "0") => Some(true),
            (None, "toBeVisible", _) => Some(self.has_option(matcher, "visible", "false")),
            (None, "toBeAttached", _) => Some(self.has_option(matcher, "attached", "false")),
            (None, "toBeInViewport", _) => Some(false),
            (Some("count"), "toBe" | "toEqual", "0") => Some(true),
            (Some(name @ ("isVisible" | "isHidden")), matcher, expected) => {
                Some((matcher == "toBeFalsy" || expected == "false") == (name == "isVisible"))
            }
            _ => None,
        };
        let is_absence = asks_absence.is_some_and(|asks| asks != between.contains(".not"));
        let expectation =
            if is_absence { MatchExpectation::Absence } else { MatchExpectation::Presence };
        let subject_end = probe.map_or(subject.span.end, |call| call.receiver_end);
        Some(Assertion { expect, matcher: index, expectation, subject_end })
    }

    /// The assertion about the expression that ends at an offset.
    pub fn assertion_ending_at(&self, end: usize) -> Option<&Assertion> {
        let found = self.assertions.binary_search_by_key(&end, |each| each.subject_end);
        found.ok().map(|index| &self.assertions[index])
    }

    /// What a call expects of its receiver locator, or of its own selector argument.
    pub fn expectation_of(&self, call: &OutlineCall) -> MatchExpectation {
        let state = call.option("state").and_then(|state| state.text());
        let is_optional =
            allows_no_match(&call.name) || matches!(state, Some("hidden" | "detached"));
        if is_optional { MatchExpectation::Optional } else { MatchExpectation::Presence }
    }
}
