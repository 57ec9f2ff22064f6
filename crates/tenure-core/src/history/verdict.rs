//! A run's verdict, and how a recording is judged without a browser, by the best evidence in it.

use crate::flow::{Certainty, Check, FinalPage, Flow, Op, State, Step, StepWrite, Target};
use crate::oracle::OracleFlags;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunVerdict {
    pub passed: bool,
    pub by: VerdictSource,
    /// A short cause that failures are grouped by. `detail` is the full reason.
    pub cause: Option<String>,
    pub detail: Option<String>,
}

/// Where a verdict comes from, ordered from the least trusted to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum VerdictSource {
    #[default]
    Agent,
    Checks,
    Expectations,
    Replay,
    Gate,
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

pub fn judge_recording(flow: &Flow, oracle: &OracleFlags, notes: &mut Vec<String>) -> RunVerdict {
    let last_act = flow.steps.iter().rposition(|step| {
        matches!(step.op, Op::Act(_)) && !matches!(step.certainty, Certainty::LikelyRedundant(_))
    });
    // An absence check proves nothing, since it also holds on a blank page.
    let is_evidence = |step: &Step| match &step.op {
        Op::Await(Check::Code(_)) => false,
        Op::Expect(check) | Op::Await(check) => !check.is_absence(),
        _ => false,
    };
    let is_checked = last_act.is_some_and(|last| flow.steps[last..].iter().any(is_evidence));
    let last_call = last_act.map_or(0, |last| flow.steps[last].call);
    let failed_check = flow.failed_last_check.filter(|call| *call >= last_call);

    let checks = oracle.checks();
    let outcomes: Vec<Option<bool>> =
        checks.iter().map(|check| evaluate_check(check, &flow.metadata.page)).collect();
    if let Some(sentence) = self::failed_check(oracle, &flow.metadata.page) {
        return RunVerdict::failed(
            VerdictSource::Expectations,
            "expectation not met",
            format!("This does not hold on the last page: {sentence}"),
        );
    }
    if let Some(StepWrite { request, status: Some(status @ 500..), .. }) =
        flow.metadata.writes.last()
    {
        let detail = format!("its last write, {request}, was answered with {status}");
        return RunVerdict::failed(VerdictSource::Expectations, "write failed", detail);
    }
    if let Some(ending) = &flow.final_error {
        let (by, cause) = if failed_check.is_some() {
            (VerdictSource::Checks, "check failed")
        } else {
            (VerdictSource::Agent, "run failed")
        };
        return RunVerdict::failed(by, cause, &ending.text);
    }
    if outcomes.contains(&None) {
        notes.push(
            "the recording does not show enough of its last page to judge --expect and --forbid"
                .to_owned(),
        );
    } else if checks.iter().any(|check| !check.is_absence()) {
        return RunVerdict::passed(VerdictSource::Expectations);
    }
    match failed_check {
        Some(call) => RunVerdict::failed(
            VerdictSource::Checks,
            "check failed",
            format!("its last check, call {call}, failed"),
        ),
        None if flow.metadata.claims_success == Some(false) => {
            RunVerdict::failed(VerdictSource::Agent, "run failed", "the agent says that it failed")
        }
        None if is_checked && !outcomes.contains(&None) => {
            RunVerdict::passed(VerdictSource::Checks)
        }
        None => RunVerdict::passed(VerdictSource::Agent),
    }
}

/// The first of the oracle's checks that is seen not to hold on the page, as a sentence.
pub fn failed_check(oracle: &OracleFlags, page: &FinalPage) -> Option<String> {
    let failed =
        oracle.checks().into_iter().find(|check| evaluate_check(check, page) == Some(false));
    failed.map(|check| check.sentence(Target::describe))
}

/// `None` if the recording does not show enough of the page to decide.
fn evaluate_check(check: &Check<Target>, page: &FinalPage) -> Option<bool> {
    match check {
        Check::Url { url, negated } => Some(url.is_match(page.url.as_ref()?) != *negated),
        Check::That(target, state) => {
            // Ignore whitespace: a recording splits a sentence wherever its markup does.
            let squeezed = |text: &str| text.to_lowercase().split_whitespace().collect::<String>();
            let expected = target.locator.as_ref()?.subject()?.text()?.literal()?;
            Some(
                squeezed(page.text.as_ref()?).contains(&squeezed(expected))
                    != (*state == State::Hidden),
            )
        }
        _ => None,
    }
}
