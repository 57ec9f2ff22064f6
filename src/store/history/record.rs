//! What is stored of one run.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenure_core::flow::{Action, Certainty, Facts, Flow, Op, Step, Target, Witnesses};
use tenure_core::oracle::OracleFlags;
use tenure_core::text;

use super::conceal::Concealer;
use super::{Entry, route, verdict};
use crate::sys::files;

const LONGEST_TEXT: usize = 4_000;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub run: Run,
    pub details: Details,
}

/// All that `status` needs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub id: String,
    pub time: Timestamp,
    pub verdict: Verdict,
    pub model: Option<String>,
    pub steps: Option<usize>,
    pub seconds: Option<f64>,
    pub tokens: Option<u64>,
    /// A digest of each step that mattered. Empty if the run came without its steps.
    #[serde(default)]
    pub route: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub passed: bool,
    pub by: Judge,
    /// A few words that failures are grouped by, and the whole reason.
    pub cause: Option<String>,
    pub detail: Option<String>,
}

/// From the least trusted to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Judge {
    #[default]
    Agent,
    Checks,
    Expectations,
    Replay,
    Gate,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub flow: String,
    pub format: Option<String>,
    pub goal: Option<String>,
    pub start_url: Option<String>,
    pub final_url: Option<String>,
    /// What the last page said.
    pub outline: Option<String>,
    pub evidence: Vec<String>,
    pub oracle: OracleFlags,
    pub storage_state: Option<std::path::PathBuf>,
    steps: Vec<StoredStep>,
}

#[derive(Serialize, Deserialize)]
struct StoredStep {
    op: Op,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    doubt: Option<Doubt>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Doubt {
    Threw,
    Spare,
}

impl Verdict {
    pub fn passed(by: Judge) -> Self {
        Self { passed: true, by, ..Self::default() }
    }

    pub fn failed(by: Judge, cause: &str, detail: impl Into<String>) -> Self {
        Self { passed: false, by, cause: Some(cause.to_owned()), detail: Some(detail.into()) }
    }

    pub fn is_verified(&self) -> bool {
        self.by != Judge::Agent
    }
}

impl Judge {
    pub fn words(self) -> &'static str {
        match self {
            Self::Agent => "the agent's word",
            Self::Checks => "the run's own checks",
            Self::Expectations => "its last page",
            Self::Replay => "a replay",
            Self::Gate => "the gate",
        }
    }
}

impl Record {
    /// With notes on what could not be judged.
    pub fn of(entry: &Entry) -> (Self, Vec<String>) {
        let (none, mut notes) = (Flow::default(), Vec::new());
        let flow = entry.recording.unwrap_or(&none);
        let Facts { goal, model, started, seconds, tokens, page, .. } = flow.facts.clone();
        let mut steps: Vec<Step> = flow.steps.iter().map(without_snapshots).collect();
        let concealer = Concealer::of(&mut steps, &entry.secrets);
        let prose = |text: Option<String>| {
            text.map(|text| text::excerpt(&concealer.prose(&text), LONGEST_TEXT))
        };
        let verdict =
            entry.verdict.clone().unwrap_or_else(|| verdict::of(flow, &entry.oracle, &mut notes));
        let opened = steps.iter().find_map(|step| {
            if let Op::Act(Action::Goto(url)) = &step.op { Some(url.clone()) } else { None }
        });
        let run = Run {
            id: files::digest(&entry.identity)[..16].to_owned(),
            time: entry.time.or(started).or(entry.fallback_time).unwrap_or_else(Timestamp::now),
            verdict: Verdict { detail: prose(verdict.detail.clone()), ..verdict },
            model: entry.model.clone().or(model),
            steps: entry.steps.or(entry.recording.map(|flow| flow.source.calls)),
            seconds: entry
                .seconds
                .or(seconds)
                .filter(|time| time.is_finite() && *time >= 0.0)
                .map(|time| (time * 10.0).round() / 10.0),
            tokens: entry.tokens.or(tokens),
            route: Vec::from_iter(route::of(&steps).into_iter().map(|stop| stop.digest)).join(" "),
        };
        let stored = |step: Step| StoredStep {
            doubt: match step.certainty {
                Certainty::Done => None,
                Certainty::MayHaveActed => Some(Doubt::Threw),
                Certainty::Spare(_) => Some(Doubt::Spare),
            },
            op: step.op,
        };
        let details = Details {
            flow: entry.flow.clone(),
            format: entry.recording.map(|flow| flow.source.format.to_owned()),
            goal: prose(entry.goal.clone().or(goal)),
            start_url: prose(entry.start_url.clone().or(opened)),
            final_url: prose(page.url),
            outline: prose(page.text),
            evidence: entry.evidence.iter().map(|path| concealer.prose(path)).collect(),
            oracle: concealer.marked(&entry.oracle).unwrap_or_default(),
            storage_state: flow.storage_state.clone(),
            steps: steps.into_iter().map(stored).collect(),
        };
        (Self { run, details }, notes)
    }

    /// A run that is added again keeps what it had and now lacks, and its verdict from a better judge.
    pub fn over(mut self, known: Self, is_time_given: bool) -> Self {
        if known.run.verdict.by > self.run.verdict.by {
            (self.run.verdict, self.details.oracle) = (known.run.verdict, known.details.oracle);
        }
        self.run.time = if is_time_given { self.run.time } else { known.run.time };
        self.run.model = self.run.model.or(known.run.model);
        self.run.seconds = self.run.seconds.or(known.run.seconds);
        self.run.tokens = self.run.tokens.or(known.run.tokens);
        self.details.goal = self.details.goal.or(known.details.goal);
        self
    }
}

impl Details {
    pub fn steps(&self) -> Vec<Step> {
        let step = |(stored, call): (&StoredStep, usize)| Step {
            certainty: match stored.doubt {
                None => Certainty::Done,
                Some(Doubt::Threw) => Certainty::MayHaveActed,
                Some(Doubt::Spare) => Certainty::Spare("was probably not needed"),
            },
            op: stored.op.clone(),
            seen_before: None,
            call,
        };
        self.steps.iter().zip(1..).map(step).collect()
    }
}

/// A snapshot is large, and holds whatever the page showed. The element's role and name stand for it.
fn without_snapshots(step: &Step) -> Step {
    let mut op = step.op.clone();
    for target in op.targets_mut() {
        let Some(seen) = target.sighting.take() else { continue };
        let (name, role) = (seen.snapshot.label(seen.node), &seen.snapshot[seen.node].role);
        let witnesses = Witnesses {
            locators: Vec::from_iter(target.locator.clone()),
            name: Some(name).filter(|name| !name.is_empty() && name.len() < 200),
            role: Some(role.clone()).filter(|role| !role.is_empty()),
        };
        *target = Target {
            locator: target.locator.clone().or(witnesses.by_name()),
            witnesses: Some(witnesses.into()),
            ..target.clone()
        };
    }
    Step { op, seen_before: None, ..step.clone() }
}
