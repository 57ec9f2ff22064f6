//! A flow as it was recorded, whatever the format, and as it went when replayed.

mod action;
pub mod calls;
mod check;
pub mod course;
mod facts;
pub mod named_wait;
mod origin;
mod readings;
pub mod tidy;
mod uploads;
pub mod url;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use action::{Action, Answer, Choice, Click, Gesture, Point, Tab};
pub use check::{Check, State};
pub use facts::{Facts, FinalPage};
use serde::{Deserialize, Serialize};

use crate::dom::{NodeId, Snapshot};
use crate::locator::mention::Mention;
use crate::locator::{Locator, Match, Part};
use crate::text;

#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub name: Option<String>,
    pub source: Source,
    pub facts: Facts,
    pub steps: Vec<Step>,
    /// Controls to click whenever they appear, such as a cookie banner's.
    pub optional: Vec<Target>,
    pub parameters: Vec<Parameter>,
    /// Calls that were set aside without a replay.
    pub dropped: Vec<Dropped>,
    pub notes: Vec<Note>,
    pub storage_state: Option<PathBuf>,
    /// For each call, if the format has them.
    pub anchors: Vec<crate::anchors::Anchors>,
    /// The environment variables that the recording itself names.
    pub placeholders: Vec<String>,
    /// The call that the run ended on, if it failed, and its error.
    pub failed_ending: Option<Note>,
    /// The call of the run's last check, if that failed and the agent went on.
    pub failed_last_check: Option<usize>,
    /// By call, how long a spec gives a check.
    pub patience: std::collections::BTreeMap<usize, Duration>,
}

#[derive(Clone, Debug, Default)]
pub struct Source {
    pub file_name: String,
    /// "a chain", "a Playwright MCP session".
    pub format: &'static str,
    pub calls: usize,
    /// The format leaves out calls that threw.
    pub omits_errors: bool,
    /// For a flow that was aligned from several runs, the sentences that say so.
    pub history: Option<String>,
}

impl Source {
    pub const SPEC: &str = "spec";

    /// A spec means what it says: nothing in it is healed, loosened or dropped.
    pub fn is_spec(&self) -> bool {
        self.format == Self::SPEC
    }
}

/// A typed value that differed between runs.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Of its environment variable.
    pub name: String,
    /// The one that the steps have.
    pub value: String,
    /// If each run made up its own, the number in it that did the trick.
    pub serial: Option<std::ops::Range<usize>>,
}

#[derive(Clone, Debug)]
pub struct Step {
    /// The tool call it came from, counted from 1.
    pub call: usize,
    pub op: Op,
    pub certainty: Certainty,
    /// What the agent saw when it made the call, if it had looked since the step before.
    pub seen_before: Option<Arc<Snapshot>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Done,
    /// The call threw, perhaps after acting. It is tried, and skipped if its element is absent.
    MayHaveActed,
    /// Probably not needed, for the reason given. It is put back if the replay fails without it.
    Spare(&'static str),
}

/// The history stores steps as these types serialize.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Op {
    Act(Action<Target>),
    Expect(Check<Target>),
    /// A wait. At the end of a flow it may serve as a check.
    Await(Check<Target>),
    Sleep(Duration),
    /// Answers the dialog that the action before it opened.
    Answer(Answer),
    /// Gives these files to the file chooser that the action before it opened.
    Choose(Vec<String>),
    /// Answers the next dialog, or with `once` off every later one.
    Prepare {
        answer: Answer,
        once: bool,
    },
    /// A spec's sentence that fits no form, and the values in it.
    Unclear {
        sentence: String,
        values: Vec<String>,
        is_check: bool,
    },
}

impl Op {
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Target {
    #[serde(skip)]
    pub sighting: Option<Sighting>,
    /// A spec's words for it. They count if `locator` does not find it.
    #[serde(skip)]
    pub mention: Option<Arc<Mention>>,
    pub witnesses: Option<Box<Witnesses>>,
    pub locator: Option<Locator>,
    pub description: Option<String>,
    /// Of several matches the first was used, as `page.click(selector)` does.
    pub takes_first: bool,
    /// The match may be in any frame, as with MCP's own checks.
    pub in_any_frame: bool,
}

/// What a format without snapshots keeps of an element. No one of them is trusted alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Witnesses {
    /// The most lasting first.
    pub locators: Vec<Locator>,
    /// Its accessible name.
    pub name: Option<String>,
    pub role: Option<String>,
}

impl Witnesses {
    pub fn by_name(&self) -> Option<Locator> {
        let name = self.name.clone()?;
        Some(match &self.role {
            Some(role) => Part::role(role, Some(Match::Loose(name))).into(),
            None => Locator::text(Match::Loose(name)),
        })
    }
}

impl From<Witnesses> for Target {
    fn from(witnesses: Witnesses) -> Self {
        Self {
            locator: witnesses.locators.first().cloned(),
            witnesses: Some(witnesses.into()),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub snapshot: Arc<Snapshot>,
    pub node: NodeId,
}

impl From<Locator> for Target {
    fn from(locator: Locator) -> Self {
        Self { locator: Some(locator), ..Self::default() }
    }
}

impl From<Mention> for Target {
    fn from(mention: Mention) -> Self {
        // Only the page's own engine can read a selector.
        let locator = mention.uses_selector().then(|| mention.locator());
        Self { locator, mention: Some(mention.into()), ..Self::default() }
    }
}

impl Target {
    /// Its locator, or the nearest to its words.
    pub fn literal(&self) -> Locator {
        self.locator.clone().or(self.mention.as_deref().map(Mention::locator)).unwrap_or_default()
    }

    pub fn phrase(&self) -> String {
        if let Some(mention) = &self.mention {
            return mention.words.clone();
        }
        let told = self
            .witnesses
            .as_ref()
            .and_then(|witnesses| witnesses.name.as_ref().or(self.description.as_ref()));
        if let Some(name) = told {
            return text::quoted(&text::excerpt(name, 80));
        }
        match (&self.sighting, &self.locator, &self.description) {
            (Some(Sighting { snapshot, node }), ..) => {
                let role = Some(&*snapshot[*node].role).filter(|role| !role.is_empty());
                let label = text::excerpt(&snapshot.label(*node), 80);
                let name = if label.is_empty() { "unnamed".into() } else { text::quoted(&label) };
                format!("the {name} {}", role.unwrap_or("element"))
            }
            (_, Some(locator), _) => locator.phrase(None),
            (_, _, Some(description)) => text::quoted(description),
            _ => "an element known only by its ref".to_owned(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dropped {
    pub call: usize,
    /// Never holds a typed value.
    pub what: String,
    pub why: &'static str,
}

impl Dropped {
    pub const LOOKED: &str = "only looked";
}

/// Something a person should know about a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub call: usize,
    pub text: String,
}

impl Note {
    /// How every note on a repair begins.
    pub const HEALED: &str = "healed: ";

    pub fn healed(call: usize, old: &str, element: &str, reason: &str) -> Self {
        Self {
            call,
            text: format!(
                "{}{old} no longer works; {element} takes its place, since {reason}",
                Self::HEALED
            ),
        }
    }
}
