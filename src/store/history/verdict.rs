//! Judges a recorded run without a browser, by the best evidence that it holds.

use tenure_core::flow::{Certainty, Check, FinalPage, Flow, Op, State, Step, Target};
use tenure_core::oracle::OracleFlags;

use super::{Judge, Verdict};

pub fn of(flow: &Flow, oracle: &OracleFlags, notes: &mut Vec<String>) -> Verdict {
    let last_act = flow.steps.iter().rposition(|step| {
        matches!(step.op, Op::Act(_)) && !matches!(step.certainty, Certainty::Spare(_))
    });
    // That something is absent also holds on a blank page.
    let is_telling = |step: &Step| matches!(&step.op, Op::Expect(check) | Op::Await(check) if !check.is_absence() && !matches!((&step.op, check), (Op::Await(_), Check::Code(_))));
    let is_checked = last_act.is_some_and(|last| flow.steps[last..].iter().any(is_telling));
    let last_call = last_act.map_or(0, |last| flow.steps[last].call);
    let failed_check = flow.failed_last_check.filter(|call| *call >= last_call);

    let checks = oracle.checks();
    let outcomes: Vec<Option<bool>> =
        checks.iter().map(|check| holds(check, &flow.facts.page)).collect();
    if let Some(index) = outcomes.iter().position(|outcome| *outcome == Some(false)) {
        let sentence = checks[index].sentence(Target::phrase);
        return Verdict::failed(
            Judge::Expectations,
            "expectation not met",
            format!("This does not hold on the last page: {sentence}"),
        );
    }
    if let Some(ending) = &flow.failed_ending {
        let (by, cause) = if failed_check.is_some() {
            (Judge::Checks, "check failed")
        } else {
            (Judge::Agent, "run failed")
        };
        return Verdict::failed(by, cause, &ending.text);
    }
    if outcomes.contains(&None) {
        notes.push(
            "the recording does not show enough of its last page to judge --expect and --forbid"
                .to_owned(),
        );
    } else if checks.iter().any(|check| !check.is_absence()) {
        return Verdict::passed(Judge::Expectations);
    }
    match failed_check {
        Some(call) => Verdict::failed(
            Judge::Checks,
            "check failed",
            format!("its last check, call {call}, failed"),
        ),
        None if flow.facts.claims_success == Some(false) => {
            Verdict::failed(Judge::Agent, "run failed", "the agent says that it failed")
        }
        None if is_checked && !outcomes.contains(&None) => Verdict::passed(Judge::Checks),
        None => Verdict::passed(Judge::Agent),
    }
}

/// `None` if that much of the page is not known.
fn holds(check: &Check<Target>, page: &FinalPage) -> Option<bool> {
    match check {
        Check::Url { url, negated } => Some(url.is_match(page.url.as_ref()?) != *negated),
        Check::That(target, state) => {
            // A recording breaks a sentence wherever its markup does.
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
