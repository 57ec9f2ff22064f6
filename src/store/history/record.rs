//! Turns a new run into what is stored of it.

use jiff::Timestamp;
use tenure_core::flow::{
    Action, Flow, Op, RecordedSelectors, RunMetadata, Step, StepWrite, Target,
};
use tenure_core::history::{RunSummary, RunVerdict, judge_recording, route};
use tenure_core::oracle::OracleFlags;
use tenure_core::text;

use super::redact::RunRedactor;
use super::stored::{RunDetails, RunFile, StoredWrite};
use crate::sys::files;

const MAX_TEXT_LENGTH: usize = 4_000;

/// A run to add. Fields that are `None` are taken from its recording.
#[derive(Default)]
pub struct NewRun<'a> {
    pub flow: String,
    /// Identifies the run, so that adding it twice stores it once.
    pub identity: String,
    pub recording: Option<&'a Flow>,
    pub verdict: Option<RunVerdict>,
    /// What the last page had to show.
    pub oracle: OracleFlags,
    pub time: Option<Timestamp>,
    /// For a recording that has no time.
    pub fallback_time: Option<Timestamp>,
    pub goal: Option<String>,
    pub model: Option<String>,
    pub start_url: Option<String>,
    pub steps: Option<usize>,
    pub seconds: Option<f64>,
    pub tokens: Option<u64>,
    pub evidence: Vec<String>,
}

impl NewRun<'_> {
    /// Also returns notes on what could not be judged.
    pub(super) fn to_file(&self) -> (RunFile, Vec<String>) {
        let no_recording = Flow::default();
        let flow = self.recording.unwrap_or(&no_recording);
        let RunMetadata { goal, model, started, seconds, tokens, page, writes, .. } =
            flow.metadata.clone();
        let mut steps: Vec<Step> = flow.steps.iter().map(without_snapshots).collect();
        let redactor = RunRedactor::from_steps(&mut steps);
        let prose = |text: Option<String>| {
            text.map(|text| text::excerpt(&redactor.redact_text(&text), MAX_TEXT_LENGTH))
        };
        let mut notes = Vec::new();
        let verdict =
            self.verdict.clone().unwrap_or_else(|| judge_recording(flow, &self.oracle, &mut notes));
        let opened = steps.iter().find_map(|step| {
            if let Op::Act(Action::Goto(url)) = &step.op { Some(url.clone()) } else { None }
        });
        let seconds = self.seconds.or(seconds).filter(|time| time.is_finite() && *time >= 0.0);
        let digest = |step: route::KeyStep| files::digest(&step.key)[..6].to_owned();
        let run = RunSummary {
            id: files::digest(&self.identity)[..16].to_owned(),
            time: self.time.or(started).or(self.fallback_time).unwrap_or_else(Timestamp::now),
            verdict: RunVerdict { detail: prose(verdict.detail.clone()), ..verdict },
            model: self.model.clone().or(model),
            steps: self.steps.or(self.recording.map(|flow| flow.source.calls)),
            seconds: seconds.map(|time| (time * 10.0).round() / 10.0),
            tokens: self.tokens.or(tokens),
            route: Vec::from_iter(route::key_steps(&steps).into_iter().map(digest)).join(" "),
            excuse: None,
        };
        let write = |StepWrite { step, request, status }| StoredWrite {
            step,
            request: redactor.redact_text(&request),
            status,
        };
        let details = RunDetails {
            flow: self.flow.clone(),
            format: self.recording.map(|flow| flow.source.format.to_owned()),
            goal: prose(self.goal.clone().or(goal)),
            start_url: prose(self.start_url.clone().or(opened)),
            final_url: prose(page.url),
            outline: prose(page.text),
            evidence: self.evidence.iter().map(|path| redactor.redact_text(path)).collect(),
            oracle: redactor.with_placeholders(&self.oracle).unwrap_or_default(),
            storage_state: flow.storage_state.clone(),
            steps: steps.into_iter().map(Into::into).collect(),
            writes: writes.into_iter().map(write).collect(),
        };
        (RunFile { run, details }, notes)
    }

    /// When a run is added again, keeps stored values that are now missing, and the stored verdict
    /// if its source is more trusted.
    pub(super) fn keep_known(&self, RunFile { run, details }: &mut RunFile, known: RunFile) {
        if known.run.verdict.by > run.verdict.by {
            run.verdict = known.run.verdict;
            details.oracle = known.details.oracle;
        }
        run.time = self.time.unwrap_or(known.run.time);
        run.model = run.model.take().or(known.run.model);
        run.seconds = run.seconds.or(known.run.seconds);
        run.tokens = run.tokens.or(known.run.tokens);
        details.goal = details.goal.take().or(known.details.goal);
    }
}

/// Replaces snapshots, which are large and hold whole pages, with the element's role and name.
fn without_snapshots(step: &Step) -> Step {
    let mut op = step.op.clone();
    for target in op.targets_mut() {
        let Some(seen) = target.recorded_element.take() else { continue };
        let (name, role) = (seen.snapshot.label(seen.node), &seen.snapshot[seen.node].role);
        let selectors = RecordedSelectors {
            offset: None,
            locators: Vec::from_iter(target.locator.clone()),
            name: Some(name).filter(|name| !name.is_empty() && name.len() < 200),
            role: Some(role.clone()).filter(|role| !role.is_empty()),
        };
        *target = Target {
            locator: target.locator.clone().or(selectors.name_locator()),
            selectors: Some(selectors.into()),
            ..target.clone()
        };
    }
    Step { op, snapshot_before: None, ..step.clone() }
}
