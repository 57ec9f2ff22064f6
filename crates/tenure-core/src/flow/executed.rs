//! The executed steps of a replay, with their located elements, checks and observed effects.

use std::sync::Arc;

use super::responses::ResponseMatch;
use super::{Action, Check, DialogAnswer, State};
use crate::dom::{NodeId, Snapshot};
use crate::locator::{Locator, TextMatch};

/// A locator that was seen to resolve, and what the element was.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LocatedElement {
    pub locator: Locator,
    pub role: Option<String>,
    /// A description of the element, for when the locator would mean nothing to a reader.
    pub description: Option<String>,
    /// The index of a page object's member that was seen to find the same element.
    pub member: Option<usize>,
    /// What it shows is its value, and not its text.
    pub has_value: bool,
}

impl From<Locator> for LocatedElement {
    fn from(locator: Locator) -> Self {
        Self { locator, ..Self::default() }
    }
}

impl LocatedElement {
    pub fn describe(&self) -> String {
        self.description.clone().unwrap_or_else(|| self.locator.describe(self.role.as_deref()))
    }
}

impl Check<LocatedElement> {
    /// The text that it expects to see.
    pub fn expected_text(&self) -> Option<TextMatch> {
        match self {
            Check::That(_, State::ContainsText(part)) => Some(TextMatch::Loose(part.clone())),
            Check::That(_, State::Text(whole)) => Some(whole.clone()),
            Check::That(located, State::Visible | State::SomeVisible) => {
                located.locator.subject()?.text().cloned()
            }
            _ => None,
        }
    }
}

/// The texts that a flow typed. When a page echoes them, they are not the page's own messages.
pub fn typed_texts(steps: &[ExecutedStep]) -> Vec<&str> {
    let typed = steps.iter().filter_map(|done| done.action.typed_text());
    typed.filter(|text| text.chars().count() > 3).collect()
}

/// One action, with the checks and waits that follow it.
#[derive(Clone, Debug)]
pub struct ExecutedStep {
    pub call: usize,
    pub action: Action<LocatedElement>,
    pub dialogs: Vec<DialogAnswer>,
    /// The files given to the file chooser that this step opens.
    pub chosen_files: Option<Vec<String>>,
    /// The request by which this step saves something.
    pub write: Option<ResponseMatch>,
    /// A response that the test must get before it goes on.
    pub awaited_response: Option<ResponseMatch>,
    /// The test fails unless the step's dialog opens.
    pub awaits_dialog: bool,
    pub expectations: Vec<Expectation>,
    pub reserve: ReserveWaits,
    pub notes: Vec<String>,
    pub effect: StepEffect,
}

/// Waits that a test gets only if its proof shows that it needs them.
#[derive(Clone, Debug, Default)]
pub struct ReserveWaits {
    pub response: Option<ResponseMatch>,
    /// What the step changed on the page, the most telling first.
    pub checks: Vec<Expectation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    pub check: Check<LocatedElement>,
    pub basis: ExpectationSource,
    /// It takes longer than Playwright waits by default.
    pub slow: bool,
    /// The timeout that its spec sets.
    pub spec_timeout: Option<std::time::Duration>,
    /// The line of the spec that asks for it.
    pub line: Option<usize>,
    pub already_held: AlreadyHeld,
}

/// When a check was already true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AlreadyHeld {
    pub at_start: bool,
    pub before_action: bool,
}

/// Where an expectation came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpectationSource {
    /// The recording, as a check.
    RecordedCheck,
    /// The recording, as a wait.
    RecordedWait,
    Flag,
    /// Proposed from what the last steps changed.
    Derived,
    /// Added so that the test waits where the agent slept or was simply slow.
    Inferred,
    /// Added because the page shows what the flow saved or changed.
    Saved,
    /// A forbidden state that every test gets.
    Standard,
}

impl Expectation {
    pub fn new(check: Check<LocatedElement>, basis: ExpectationSource) -> Self {
        Self {
            check,
            basis,
            slow: false,
            spec_timeout: None,
            line: None,
            already_held: AlreadyHeld::default(),
        }
    }

    /// `None` if Playwright's default timeout is enough.
    pub fn timeout(&self) -> Option<std::time::Duration> {
        let named = if let Check::Code(code) = &self.check {
            super::named_wait::timeout(code)
        } else {
            None
        };
        named.or(self.spec_timeout).or(self.slow.then_some(crate::timeouts::SLOW_CHECK))
    }

    pub fn is_recorded(&self) -> bool {
        matches!(self.basis, ExpectationSource::RecordedCheck | ExpectationSource::RecordedWait)
    }
}

#[derive(Clone, Debug, Default)]
pub struct StepEffect {
    pub before: Arc<Snapshot>,
    pub after: Arc<Snapshot>,
    /// Requests to the app that may have changed its data.
    pub writes: Vec<StepRequest>,
    /// The data and scripts that the page loaded from the app, in the order in which they came.
    pub reads: Vec<StepRequest>,
    /// The element that was acted on, in `before`.
    pub element: Option<NodeId>,
    /// The browser loaded a new document.
    pub loaded_page: bool,
    /// The recording slept after the action.
    pub slept: bool,
    /// From the action until the page had settled.
    pub duration: std::time::Duration,
    /// A cookie was set, web storage changed, or the server redirected as it does after acting.
    pub changed_state: bool,
    /// The worst status among the page and the writes.
    pub status: u16,
    pub typed_password: bool,
    /// The name of the file that it downloaded.
    pub download: Option<String>,
}

impl StepEffect {
    /// The effect of a step on `before`, until the page's reaction is known.
    pub fn pending(before: Arc<Snapshot>) -> Self {
        Self { after: Arc::clone(&before), before, ..Self::default() }
    }

    pub fn is_read_only(&self) -> bool {
        self.writes.is_empty() && !self.changed_state
    }

    pub fn navigated(&self) -> bool {
        self.before.url != self.after.url
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepRequest {
    pub method: String,
    pub url: String,
    /// Kept only for writes.
    pub body: String,
    /// `None` if it failed, was cancelled or is still under way.
    pub status: Option<u16>,
    /// It failed on the network.
    pub is_lost: bool,
    /// Sent by a script rather than by loading a page.
    pub in_background: bool,
    /// Sent by the page that the action led to.
    pub after_navigation: bool,
}

impl ExecutedStep {
    pub fn new(call: usize, action: Action<LocatedElement>, effect: StepEffect) -> Self {
        Self {
            call,
            action,
            dialogs: Vec::new(),
            chosen_files: None,
            write: None,
            awaited_response: None,
            awaits_dialog: false,
            reserve: ReserveWaits::default(),
            expectations: Vec::new(),
            notes: Vec::new(),
            effect,
        }
    }

    /// The same step, at `index`, in an earlier replay.
    pub fn counterpart<'a>(&self, index: usize, earlier: &'a [Self]) -> Option<&'a Self> {
        earlier.get(index).filter(|other| other.call == self.call)
    }

    /// What a user would call the element that it acted on.
    pub fn element_label(&self) -> String {
        let page = &self.effect.before;
        self.effect.element.map(|id| page.label(id)).unwrap_or_default()
    }

    pub fn summary(&self) -> String {
        self.action.summary(LocatedElement::describe)
    }

    pub fn has_recorded_check(&self) -> bool {
        self.expectations
            .iter()
            .any(|expectation| expectation.basis == ExpectationSource::RecordedCheck)
    }
}
