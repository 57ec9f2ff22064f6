//! Judges a recorded run without a browser, by the best evidence that it holds.

use tenure_core::flow::{Certainty, Check, FinalPage, Flow, Op, State, Step, Target};
use tenure_core::oracle::OracleFlags;

use super::{RunVerdict, VerdictSource};

pub fn judge_recording(flow: &Flow, oracle: &OracleFlags, notes: &mut Vec<String>) -> RunVerdict {
    let last_act = flow.steps.iter().rposition(|step| {
        matches!(step.op, Op::Act(_)) && !matches!(step.certainty, Certainty::LikelyRedundant(_))
    });
    // An absence check proves nothing, since it also holds on a blank page.
    let is_telling = |step: &Step| matches!(&step.op, Op::Expect(check) | Op::Await(check) if !check.is_absence() && !matches!((&step.op, check), (Op::Await(_), Check::Code(_))));
    let is_checked = last_act.is_some_and(|last| flow.steps[last..].iter().any(is_telling));
    let last_call = last_act.map_or(0, |last| flow.steps[last].call);
    let failed_check = flow.failed_last_check.filter(|call| *call >= last_call);

    let checks = oracle.checks();
    let outcomes: Vec<Option<bool>> =
        checks.iter().map(|check| evaluate_check(check, &flow.metadata.page)).collect();
    if let Some(index) = outcomes.iter().position(|outcome| *outcome == Some(false)) {
        let sentence = checks[index].sentence(Target::describe);
        return RunVerdict::failed(
            VerdictSource::Expectations,
            "expectation not met",
            format!("This does not hold on the last page: {sentence}"),
        );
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

/// `None` if the recording does not show enough of the page to decide.
fn evaluate_check(check: &Check<Target>, page: &FinalPage) -> Option<bool> {
    match check {
        Check::Url { url, negated } => Some(url.is_match(page.url.as_ref()?) != *negated),
        Check::That(target, state) => {
            // Ignore whitespace: a recording splits a sentence wherever its markup does.
            let squeezed = |text: &str| text.to_lowercase().split_whitespace().collect::<String>();
            let sought = target.locator.as_ref()?.subject()?.text()?.literal()?;
            Some(
                squeezed(page.text.as_ref()?).contains(&squeezed(sought))
                    != (*state == State::Hidden),
            )
        }
        _ => None,
    }
}
