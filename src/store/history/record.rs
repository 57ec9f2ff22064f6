//! The stored format of one run.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenure_core::flow::{
    Action, Certainty, Flow, Op, RecordedSelectors, RunMetadata, Step, Target,
};
use tenure_core::oracle::OracleFlags;
use tenure_core::text;

use super::redact::RunRedactor;
use super::{NewRun, route, verdict};
use crate::sys::files;

const MAX_TEXT_LENGTH: usize = 4_000;

#[derive(Serialize, Deserialize)]
pub struct RunRecord {
    pub run: RunSummary,
    pub details: RunDetails,
}

/// The part of a stored run that `status` needs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: String,
    pub time: Timestamp,
    pub verdict: RunVerdict,
    pub model: Option<String>,
    pub steps: Option<usize>,
    pub seconds: Option<f64>,
    pub tokens: Option<u64>,
    /// The digests of the key steps, separated by spaces. Empty if the run has no recorded steps.
    #[serde(default)]
    pub route: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunVerdict {
    pub passed: bool,
    pub by: VerdictSource,
    /// A short cause that failures are grouped by. `detail` is the full reason.
    pub cause: Option<String>,
    pub detail: Option<String>,
}

/// Where a verdict comes from, ordered from the least trusted to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VerdictSource {
    #[default]
    Agent,
    Checks,
    Expectations,
    Replay,
    Gate,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunDetails {
    pub flow: String,
    pub format: Option<String>,
    pub goal: Option<String>,
    pub start_url: Option<String>,
    pub final_url: Option<String>,
    /// The text of the last page.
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
    doubt: Option<StepUncertainty>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StepUncertainty {
    Threw,
    Spare,
}

impl RunVerdict {
    pub fn passed(by: VerdictSource) -> Self {
        Self { passed: true, by, ..Self::default() }
    }

    pub fn failed(by: VerdictSource, cause: &str, detail: impl Into<String>) -> Self {
        Self { passed: false, by, cause: Some(cause.to_owned()), detail: Some(detail.into()) }
    }

    pub fn is_verified(&self) -> bool {
        self.by != VerdictSource::Agent
    }
}

impl VerdictSource {
    pub fn description(self) -> &'static str {
        match self {
            Self::Agent => "the agent's word",
            Self::Checks => "the run's own checks",
            Self::Expectations => "its last page",
            Self::Replay => "a replay",
            Self::Gate => "the gate",
        }
    }
}

impl RunRecord {
    /// Also returns notes on what could not be judged.
    pub fn from_new_run(entry: &NewRun) -> (Self, Vec<String>) {
        let (none, mut notes) = (Flow::default(), Vec::new());
        let flow = entry.recording.unwrap_or(&none);
        let RunMetadata { goal, model, started, seconds, tokens, page, .. } = flow.metadata.clone();
        let mut steps: Vec<Step> = flow.steps.iter().map(without_snapshots).collect();
        let redactor = RunRedactor::from_steps(&mut steps, &entry.secrets);
        let prose = |text: Option<String>| {
            text.map(|text| text::excerpt(&redactor.redact_text(&text), MAX_TEXT_LENGTH))
        };
        let verdict = entry
            .verdict
            .clone()
            .unwrap_or_else(|| verdict::judge_recording(flow, &entry.oracle, &mut notes));
        let opened = steps.iter().find_map(|step| {
            if let Op::Act(Action::Goto(url)) = &step.op { Some(url.clone()) } else { None }
        });
        let run = RunSummary {
            id: files::digest(&entry.identity)[..16].to_owned(),
            time: entry.time.or(started).or(entry.fallback_time).unwrap_or_else(Timestamp::now),
            verdict: RunVerdict { detail: prose(verdict.detail.clone()), ..verdict },
            model: entry.model.clone().or(model),
            steps: entry.steps.or(entry.recording.map(|flow| flow.source.calls)),
            seconds: entry
                .seconds
                .or(seconds)
                .filter(|time| time.is_finite() && *time >= 0.0)
                .map(|time| (time * 10.0).round() / 10.0),
            tokens: entry.tokens.or(tokens),
            route: Vec::from_iter(route::key_steps(&steps).into_iter().map(|stop| stop.digest))
                .join(" "),
        };
        let stored = |step: Step| StoredStep {
            doubt: match step.certainty {
                Certainty::Done => None,
                Certainty::MayHaveActed => Some(StepUncertainty::Threw),
                Certainty::LikelyRedundant(_) => Some(StepUncertainty::Spare),
            },
            op: step.op,
        };
        let details = RunDetails {
            flow: entry.flow.clone(),
            format: entry.recording.map(|flow| flow.source.format.to_owned()),
            goal: prose(entry.goal.clone().or(goal)),
            start_url: prose(entry.start_url.clone().or(opened)),
            final_url: prose(page.url),
            outline: prose(page.text),
            evidence: entry.evidence.iter().map(|path| redactor.redact_text(path)).collect(),
            oracle: redactor.with_placeholders(&entry.oracle).unwrap_or_default(),
            storage_state: flow.storage_state.clone(),
            steps: steps.into_iter().map(stored).collect(),
        };
        (Self { run, details }, notes)
    }

    /// When a run is added again, keeps stored values that are now missing, and the stored verdict
    /// if its source is more trusted.
    pub fn merge_with_stored(mut self, known: Self, is_time_given: bool) -> Self {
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

impl RunDetails {
    pub fn steps(&self) -> Vec<Step> {
        let step = |(stored, call): (&StoredStep, usize)| Step {
            certainty: match stored.doubt {
                None => Certainty::Done,
                Some(StepUncertainty::Threw) => Certainty::MayHaveActed,
                Some(StepUncertainty::Spare) => {
                    Certainty::LikelyRedundant("was probably not needed")
                }
            },
            op: stored.op.clone(),
            snapshot_before: None,
            call,
        };
        self.steps.iter().zip(1..).map(step).collect()
    }
}

/// Replaces snapshots, which are large and hold whole pages, with the element's role and name.
fn without_snapshots(step: &Step) -> Step {
    let mut op = step.op.clone();
    for target in op.targets_mut() {
        let Some(seen) = target.sighting.take() else { continue };
        let (name, role) = (seen.snapshot.label(seen.node), &seen.snapshot[seen.node].role);
        let witnesses = RecordedSelectors {
            locators: Vec::from_iter(target.locator.clone()),
            name: Some(name).filter(|name| !name.is_empty() && name.len() < 200),
            role: Some(role.clone()).filter(|role| !role.is_empty()),
        };
        *target = Target {
            locator: target.locator.clone().or(witnesses.name_locator()),
            witnesses: Some(witnesses.into()),
            ..target.clone()
        };
    }
    Step { op, snapshot_before: None, ..step.clone() }
}
