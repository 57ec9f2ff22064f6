//! The faults that a test must be seen to fail under, and how to strengthen one that does not.

use std::time::Duration;

use super::derive::shown_failure_signs;
use crate::flow::Action;
use crate::flow::executed::{ExecutedStep, Expectation, ExpectationSource};
use crate::flow::responses::ResponseMatch;
use crate::timeouts;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The flow's last write is answered with a 500, and does not reach the server.
    FailedWrite,
    /// The flow's last action is left out.
    NoLastAction,
}

impl Fault {
    pub const ALL: [Self; 2] = [Self::FailedWrite, Self::NoLastAction];

    /// The index of the step that it strikes. `None` if the flow has no such step.
    pub fn step(self, steps: &[ExecutedStep]) -> Option<usize> {
        let last = |test: fn(&ExecutedStep) -> bool| steps.iter().rposition(test);
        match self {
            Self::FailedWrite => {
                last(|step| step.write.is_some() && step.action.typed_text().is_none())
                    .or(last(|step| step.write.is_some()))
            }
            // A reload or a tab change at the end only looks at what the flow did.
            Self::NoLastAction => {
                last(|step| step.action.is_interaction() && !matches!(step.action, Action::Tab(_)))
                    .or(last(|step| step.action.is_navigation()))
            }
        }
    }

    /// The end of a sentence that starts with "The test fails when".
    pub fn describe(
        self,
        steps: &[ExecutedStep],
        sentence: fn(&ExecutedStep) -> String,
    ) -> Option<String> {
        let step = &steps[self.step(steps)?];
        Some(match self {
            Self::FailedWrite => {
                format!("the server answers {} with a 500", step.write.as_ref()?.describe())
            }
            Self::NoLastAction => format!("its last action does nothing ({})", sentence(step)),
        })
    }

    /// Adds a check that should fail under this fault. Returns false if there is none left to add.
    pub fn strengthen(self, steps: &mut [ExecutedStep]) -> bool {
        let Some(index) = self.step(steps) else { return false };
        // A rejection that the page does not even show must not become the expected outcome.
        let is_expected = |write: &ResponseMatch| {
            write.status < 400 || !shown_failure_signs(&steps[..=index]).is_empty()
        };
        let write = steps[index].write.clone().filter(is_expected);
        let write = write.map(|write| ResponseMatch { asserts_status: true, ..write });
        let step = &mut steps[index];
        if write.is_some() && step.awaited_response != write {
            step.awaited_response = write;
        } else if self == Self::FailedWrite {
            return false;
        } else if !step.dialogs.is_empty() && !step.awaits_dialog {
            step.awaits_dialog = true;
        } else if !step.reserve.checks.is_empty() {
            // It is no longer a mere wait, which another check could make needless.
            let check =
                Expectation { basis: ExpectationSource::Saved, ..step.reserve.checks.remove(0) };
            step.expectations.insert(0, check);
        } else if step.awaited_response.is_none() && step.reserve.response.is_some() {
            step.awaited_response = step.reserve.response.take();
        } else {
            return false;
        }
        true
    }
}

/// How long a test may wait in these steps before it counts as failed. It is well above what the
/// replay took, so that a check fails because of the fault, and not for lack of time.
pub fn patience(steps: &[ExecutedStep]) -> Duration {
    let longest = steps.iter().map(|step| step.effect.duration).max().unwrap_or_default();
    timeouts::FAULT_MARGIN + 2 * longest
}
