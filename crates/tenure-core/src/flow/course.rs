//! A flow as it went on the live page: every element located, every effect observed.

use std::sync::Arc;

use super::{Action, Answer, Check, Gesture, State};
use crate::dom::Snapshot;
use crate::locator::{Locator, Match};

/// A locator that was seen to resolve, and what the element was.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Located {
    pub locator: Locator,
    pub role: Option<String>,
    /// Words for the element, where the locator's own would mean nothing to a reader.
    pub wording: Option<String>,
    /// The index of a page object's member that was seen to find the same element.
    pub member: Option<usize>,
}

impl From<Locator> for Located {
    fn from(locator: Locator) -> Self {
        Self { locator, ..Self::default() }
    }
}

impl Located {
    pub fn phrase(&self) -> String {
        self.wording.clone().unwrap_or_else(|| self.locator.phrase(self.role.as_deref()))
    }
}

impl Check<Located> {
    /// The text that it expects to see.
    pub fn sought(&self) -> Option<Match> {
        match self {
            Check::That(_, State::ContainsText(part)) => Some(Match::Loose(part.clone())),
            Check::That(_, State::Text(whole)) => Some(whole.clone()),
            Check::That(located, State::Visible | State::SomeVisible) => {
                located.locator.subject()?.text().cloned()
            }
            _ => None,
        }
    }
}

/// The texts that a flow typed. A page that repeats them is not speaking for itself.
pub fn typed_texts(moves: &[Move]) -> Vec<&str> {
    let typed = moves.iter().filter_map(|done| match &done.action {
        Action::Type(text) | Action::On(_, Gesture::Fill(text) | Gesture::Type(text)) => {
            Some(text.as_str())
        }
        _ => None,
    });
    typed.filter(|text| text.chars().count() > 3).collect()
}

/// One action, with the checks and waits that follow it.
#[derive(Clone, Debug)]
pub struct Move {
    pub call: usize,
    pub action: Action<Located>,
    pub dialogs: Vec<Answer>,
    /// What the file chooser that it opens is given.
    pub chosen_files: Option<Vec<String>>,
    /// A request that the test must see answered before it goes on.
    pub awaited_request: Option<Request>,
    pub expectations: Vec<Expectation>,
    pub notes: Vec<String>,
    pub effect: Effect,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    pub check: Check<Located>,
    pub basis: Basis,
    /// It takes longer than Playwright waits by default.
    pub slow: bool,
    /// How long its spec gives it.
    pub within: Option<std::time::Duration>,
    /// The line of the spec that asks for it.
    pub line: Option<usize>,
    pub held: Held,
}

/// When a check was already true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Held {
    pub at_start: bool,
    pub before_its_action: bool,
}

/// Who asked for an expectation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The recording, as a check.
    Run,
    /// The recording, as a wait.
    Wait,
    Flag,
    /// Proposed from what the last steps changed.
    Derived,
    /// Added so that the test waits where the agent slept or was simply slow.
    Inferred,
    /// A forbidden state that every test gets.
    Standard,
}

impl Expectation {
    pub fn new(check: Check<Located>, basis: Basis) -> Self {
        Self { check, basis, slow: false, within: None, line: None, held: Held::default() }
    }

    /// `None` where Playwright's own will do.
    pub fn timeout(&self) -> Option<std::time::Duration> {
        let named = if let Check::Code(code) = &self.check {
            super::named_wait::timeout(code)
        } else {
            None
        };
        named.or(self.within).or(self.slow.then_some(std::time::Duration::from_secs(45)))
    }

    pub fn is_recorded(&self) -> bool {
        matches!(self.basis, Basis::Run | Basis::Wait)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub before: Arc<Snapshot>,
    pub after: Arc<Snapshot>,
    /// Requests to the app that may have changed its data.
    pub writes: Vec<Request>,
    /// A cookie was set, web storage changed, or the server redirected as it does after acting.
    pub left_traces: bool,
    /// The worst status among the page and the writes.
    pub status: u16,
    pub typed_password: bool,
    /// The name of the file that it downloaded.
    pub download: Option<String>,
}

impl Effect {
    pub fn is_harmless(&self) -> bool {
        self.writes.is_empty() && !self.left_traces
    }

    pub fn moved(&self) -> bool {
        self.before.url != self.after.url
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub method: String,
    pub url: String,
    /// Sent by a script rather than by loading a page.
    pub in_background: bool,
}

impl Move {
    pub fn new(call: usize, action: Action<Located>, effect: Effect) -> Self {
        Self {
            call,
            action,
            dialogs: Vec::new(),
            chosen_files: None,
            awaited_request: None,
            expectations: Vec::new(),
            notes: Vec::new(),
            effect,
        }
    }
    pub fn summary(&self) -> String {
        self.action.summary(Located::phrase)
    }

    pub fn has_run_check(&self) -> bool {
        self.expectations.iter().any(|expectation| expectation.basis == Basis::Run)
    }
}
