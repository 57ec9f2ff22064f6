//! Refuses a flow whose own write failed, whatever its page says.

use super::Oracle;
use super::derive::shown_failure_signs;
use crate::dom::changes;
use crate::flow::executed::{ExecutedStep, Expectation, ExpectationSource, StepRequest};
use crate::flow::responses::{is_same_request, submitted_write};
use crate::flow::url;
use crate::refusal::Refusal;

const ADVICE: &str = "Fix the app: a test of this flow would pass while nothing is saved. If the \
    rejection is the point of the flow, expect its message.";

/// A write may be rejected if the flow checks the rejection, or sends it again and succeeds.
pub fn ensure_writes_succeeded(steps: &[ExecutedStep], oracle: &Oracle) -> Result<(), Refusal> {
    let has_failed = |write: &StepRequest| write.is_lost || write.status >= Some(400);
    for (index, step) in steps.iter().enumerate() {
        let Some(write) = submitted_write(steps, index).filter(|it| has_failed(it)) else {
            continue;
        };
        let mut later = (index + 1..steps.len()).filter_map(|later| submitted_write(steps, later));
        if later.any(|again| is_same_request(write, again) && !has_failed(again))
            || matches!(write.status, Some(..500)) && expects_rejection(steps, index, oracle)
        {
            continue;
        }
        let outcome = write.status.map_or("got no answer".into(), |it| format!("answered {it}"));
        let reason = format!(
            "the flow's own write failed: {} {} {outcome}",
            write.method,
            url::path(&write.url)
        );
        let refusal =
            Refusal { line: Some(step.call), ..Refusal::new("write-failed", reason, ADVICE) };
        return Err(refusal
            .with_details([format!("Step: {}", step.summary())])
            .with_details(shown_failure_signs(&steps[..=index])));
    }
    Ok(())
}

fn expects_rejection(steps: &[ExecutedStep], index: usize, oracle: &Oracle) -> bool {
    let is_given =
        |each: &&Expectation| each.is_recorded() || each.basis == ExpectationSource::Flag;
    let later = steps[index..].iter().flat_map(|step| &step.expectations);
    let checks = Vec::from_iter(later.chain(&oracle.success).filter(is_given));
    let texts = Vec::from_iter(checks.iter().filter_map(|each| each.check.expected_text()));
    if texts.is_empty() {
        return !checks.is_empty() && !shown_failure_signs(&steps[..=index]).is_empty();
    }
    let effect = &steps[index].effect;
    let mut messages = changes::new_messages(&effect.before, &effect.after).into_iter();
    messages.any(|message| texts.iter().any(|text| text.is_match(&message.text)))
}
