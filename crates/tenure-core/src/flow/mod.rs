//! The format-independent model of a flow: its recorded steps, and their results when replayed.

mod action;
pub mod calls;
pub mod captured;
mod check;
pub mod executed;
mod failure;
mod interpretations;
mod metadata;
pub mod named_wait;
mod origin;
pub mod prune;
pub mod responses;
pub mod rewrite;
pub mod sign_in;
pub mod stable_text;
pub mod unreplayed;
mod upcoming;
mod uploads;
pub mod url;
pub mod waits;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use action::{Action, Click, DialogAnswer, ElementAction, OptionChoice, Point, TabAction};
pub use check::{Check, Comparison, Condition, PageCheck, State};
pub use failure::StepFailure;
pub use metadata::{FinalPage, RunMetadata, StepWrite};
pub use upcoming::UpcomingSteps;

use crate::dom::{GENERIC, NodeId, Snapshot};
use crate::locator::{Locator, LocatorPart, TextMatch};
use crate::mention::ElementMention;
use crate::text;

#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub name: Option<String>,
    pub source: FlowSource,
    pub metadata: RunMetadata,
    pub steps: Vec<Step>,
    /// Controls to click whenever they appear, such as a cookie banner's.
    pub optional: Vec<Target>,
    pub parameters: Vec<Parameter>,
    /// Calls that were dropped without being replayed.
    pub dropped: Vec<DroppedStep>,
    pub notes: Vec<Note>,
    pub storage_state: Option<PathBuf>,
    /// The origins besides the app's that the user lets it pass through.
    pub allowed_origins: Vec<String>,
    /// The anchors of each call, if the format has them.
    pub anchors: Vec<crate::anchors::Anchors>,
    /// The environment variables that the recording itself names.
    pub placeholders: Vec<String>,
    /// The call that the run ended on, if it failed, and its error.
    pub final_error: Option<Note>,
    /// The call of the run's last check, if that failed and the agent went on.
    pub failed_last_check: Option<usize>,
    /// The timeouts that a spec sets for its checks, by call number.
    pub check_timeouts: std::collections::BTreeMap<usize, Duration>,
}

#[derive(Clone, Debug, Default)]
pub struct FlowSource {
    pub file_name: String,
    /// "a chain", "a Playwright MCP session".
    pub format: &'static str,
    pub calls: usize,
    /// The format leaves out calls that threw.
    pub omits_errors: bool,
    /// For a flow that was aligned from several runs, the sentences that say so.
    pub history: Option<String>,
}

impl FlowSource {
    pub const SPEC: &str = "spec";

    /// A spec is taken literally: nothing in it is healed, generalized or dropped.
    pub fn is_spec(&self) -> bool {
        self.format == Self::SPEC
    }
}

/// A value that differs between runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameter {
    /// The name of its environment variable.
    pub name: String,
    /// The value that the steps use.
    pub value: String,
    /// If each run generated a unique value, the range of the number that made it unique.
    pub serial: Option<std::ops::Range<usize>>,
    pub source: ParameterSource,
}

/// Steps hold a typed parameter's value, and the placeholder of any other.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ParameterSource {
    #[default]
    Typed,
    /// A day counted from today, and the code that gives it.
    Date(String),
    /// A step reads it from the page.
    Page,
}

#[derive(Clone, Debug)]
pub struct Step {
    /// The tool call it came from, counted from 1.
    pub call: usize,
    pub op: Op,
    pub certainty: Certainty,
    /// The page as the agent saw it before this call, if it took a snapshot since the last step.
    pub snapshot_before: Option<Arc<Snapshot>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Done,
    /// The call threw, perhaps after acting. It is tried, and skipped if its element is absent.
    MayHaveActed,
    /// Probably not needed, for the reason given. It is put back if the replay fails without it.
    LikelyRedundant(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Act(Action<Target>),
    Expect(Check<Target>),
    /// A wait. At the end of a flow it may serve as a check.
    Await(Check<Target>),
    Sleep(Duration),
    /// Answers the dialog that the action before it opened.
    Answer(DialogAnswer),
    /// Gives these files to the file chooser that the action before it opened.
    Choose(Vec<String>),
    /// Answers the next dialog, or with `once` off every later one.
    Prepare {
        answer: DialogAnswer,
        once: bool,
    },
    /// A spec sentence that the grammar cannot parse, and the values in it.
    Unclear {
        sentence: String,
        values: Vec<String>,
        is_check: bool,
    },
}

impl Op {
    pub fn action(&self) -> Option<&Action<Target>> {
        if let Self::Act(action) = self { Some(action) } else { None }
    }

    pub fn check(&self) -> Option<&Check<Target>> {
        if let Self::Expect(check) | Self::Await(check) = self { Some(check) } else { None }
    }

    pub fn targets_mut(&mut self) -> Vec<&mut Target> {
        match self {
            Self::Act(Action::On(target, _))
            | Self::Expect(Check::That(target, _))
            | Self::Await(Check::That(target, _)) => vec![target],
            Self::Act(Action::Drag(from, to)) => vec![from, to],
            _ => Vec::new(),
        }
    }
}

/// All that a recording knows of an element.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub recorded_element: Option<RecordedElement>,
    /// How a spec refers to the element. Used if `locator` does not find it.
    pub mention: Option<Arc<ElementMention>>,
    pub selectors: Option<Box<RecordedSelectors>>,
    pub locator: Option<Locator>,
    pub description: Option<String>,
    /// Of several matches the first was used, as `page.click(selector)` does.
    pub takes_first: bool,
    /// The match may be in any frame, as with MCP's own checks.
    pub in_any_frame: bool,
}

/// What a format without snapshots records about an element. No single item is trusted alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordedSelectors {
    /// The most stable first.
    pub locators: Vec<Locator>,
    /// Its accessible name.
    pub name: Option<String>,
    pub role: Option<String>,
    /// Where in the element it was clicked. That matters only on a canvas.
    pub offset: Option<Point>,
}

impl RecordedSelectors {
    pub fn name_locator(&self) -> Option<Locator> {
        let name = self.name.clone()?;
        Some(match &self.role {
            Some(role) => LocatorPart::role(role, Some(TextMatch::Loose(name))).into(),
            None => Locator::text(TextMatch::Loose(name)),
        })
    }
}

impl From<RecordedSelectors> for Target {
    fn from(selectors: RecordedSelectors) -> Self {
        Self {
            locator: selectors.locators.first().cloned(),
            selectors: Some(selectors.into()),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct RecordedElement {
    pub snapshot: Arc<Snapshot>,
    pub node: NodeId,
}

impl From<Locator> for Target {
    fn from(locator: Locator) -> Self {
        Self { locator: Some(locator), ..Self::default() }
    }
}

impl From<ElementMention> for Target {
    fn from(mention: ElementMention) -> Self {
        // Only the page's own engine can read a selector.
        let locator = mention.uses_selector().then(|| mention.to_locator());
        Self { locator, mention: Some(mention.into()), ..Self::default() }
    }
}

impl Target {
    /// The recorded locator, or else the literal translation of the spec's words.
    pub fn literal_locator(&self) -> Locator {
        self.locator
            .clone()
            .or(self.mention.as_deref().map(ElementMention::to_locator))
            .unwrap_or_default()
    }

    /// The role that it should have, if the recording says.
    pub fn expected_role(&self) -> Option<String> {
        if let Some(RecordedElement { snapshot, node }) = &self.recorded_element {
            return Some(snapshot[*node].role.clone()).filter(|role| role != GENERIC);
        }
        let LocatorPart::Role { role, .. } = self.locator.as_ref()?.subject()? else { return None };
        Some(role.clone())
    }

    /// Its recorded name, or else the text in its locator.
    pub fn name(&self) -> Option<String> {
        let name = self.selectors.as_ref().and_then(|recorded| recorded.name.clone());
        name.or_else(|| Some(self.literal_locator().subject()?.text()?.literal()?.to_owned()))
    }

    pub fn describe(&self) -> String {
        if let Some(mention) = &self.mention {
            return mention.words.clone();
        }
        let name = self
            .selectors
            .as_ref()
            .and_then(|selectors| selectors.name.as_ref().or(self.description.as_ref()));
        if let Some(name) = name {
            return text::quoted(&text::excerpt(name, 80));
        }
        match (&self.recorded_element, &self.locator, &self.description) {
            (Some(RecordedElement { snapshot, node }), ..) => {
                let role = Some(&*snapshot[*node].role).filter(|role| !role.is_empty());
                let label = text::excerpt(&snapshot.label(*node), 80);
                let name = if label.is_empty() { "unnamed".into() } else { text::quoted(&label) };
                format!("the {name} {}", role.unwrap_or("element"))
            }
            (_, Some(locator), _) => locator.describe(None),
            (_, _, Some(description)) => text::quoted(description),
            _ => "an element known only by its ref".to_owned(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DroppedStep {
    pub call: usize,
    /// Never holds a typed value.
    pub summary: String,
    pub reason: &'static str,
}

impl DroppedStep {
    pub const READ_ONLY_REASON: &str = "only looked";
}

/// Something a person should know about a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub call: usize,
    pub text: String,
}

impl Note {
    /// How every note on a repair begins.
    pub const HEALED_PREFIX: &str = "healed: ";

    pub fn healed(call: usize, old: &str, element: &str, reason: &str) -> Self {
        Self {
            call,
            text: format!(
                "{}{old} no longer works; {element} takes its place, since {reason}",
                Self::HEALED_PREFIX
            ),
        }
    }
}
