//! What the code asks of a locator, as far as the place where it is made tells.

use super::Module;
use super::outline::{Call, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// The test fails unless it finds an element.
    Presence,
    /// An assertion that passes if it finds nothing.
    Absence,
    /// Finding nothing is an answer.
    Probe,
    /// It is kept in a variable, returned or passed on.
    Unknown,
}

/// `expect(subject).matcher()`, by the indices of its two calls.
#[derive(Clone, Copy, Debug)]
pub struct Assertion {
    pub expect: usize,
    pub matcher: usize,
    pub demand: Demand,
    /// Where the locator that it is about ends.
    pub subject_end: usize,
}

impl Module<'_> {
    pub fn is_expect(&self, call: &Call) -> bool {
        call.name == "expect"
            || self.owner(call) == "expect" && matches!(&*call.name, "soft" | "poll")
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
            self.made_on(index).filter(|on| self.is_expect(&self.calls()[on.0]))?;
        let subject = self.calls()[expect].arguments.first()?;
        // As in `expect(await rows.count()).toBe(0)`.
        let probe = self.calls().get(expect + 1).filter(|call| {
            call.span.end == subject.span.end
                && !matches!(subject.kind, Kind::Locator | Kind::Call(_))
                && is_probe(&call.name)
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
        Some(Assertion {
            expect,
            matcher: index,
            demand: if is_absence { Demand::Absence } else { Demand::Presence },
            subject_end: probe.map_or(subject.span.end, |call| call.receiver_end),
        })
    }

    /// The assertion about the expression that ends at an offset.
    pub fn assertion_about(&self, end: usize) -> Option<&Assertion> {
        let found = self.assertions.binary_search_by_key(&end, |each| each.subject_end);
        found.ok().map(|index| &self.assertions[index])
    }

    /// What a call asks of the locator that it is made on, or of its own selector.
    pub fn demand_of(&self, call: &Call) -> Demand {
        let state = self.option(call, "state").and_then(|state| state.text());
        match is_probe(&call.name) || matches!(state, Some("hidden" | "detached")) {
            true => Demand::Probe,
            false => Demand::Presence,
        }
    }
}

/// It answers at once, and finding nothing is one of its answers.
pub fn is_probe(method: &str) -> bool {
    matches!(
        method,
        "isVisible"
            | "isHidden"
            | "count"
            | "all"
            | "allInnerTexts"
            | "allTextContents"
            | "elementHandles"
            | "evaluateAll"
            | "$"
            | "$$"
            | "$$eval"
    )
}
