//! Builds the oracle, a test's final assertions: something that must hold, and something that must
//! not.

pub mod derive;
pub mod faults;
mod flags;
mod forbidden;
pub mod saved;
mod spec;
mod writes;

pub use derive::failure_signs;
pub use flags::OracleFlags;
pub use forbidden::{no_error_alert, standard_forbidden};
pub use writes::ensure_writes_succeeded;

use crate::flow::executed::{ExecutedStep, Expectation, ExpectationSource, LocatedElement};
use crate::flow::{Check, named_wait};
use crate::refusal::Refusal;

#[derive(Clone, Debug, Default)]
pub struct Oracle {
    pub success: Vec<Expectation>,
    pub forbidden: Vec<Expectation>,
}

impl Expectation {
    pub fn sentence(&self) -> String {
        self.check.sentence(LocatedElement::describe)
    }
}

impl Oracle {
    /// Builds the oracle from the flags and the last step's checks, which are removed from that
    /// step. `success` is empty if they say nothing about the outcome.
    pub fn from_steps(
        steps: &mut [ExecutedStep],
        flagged: Vec<Expectation>,
    ) -> Result<Self, Refusal> {
        let (forbidden, expected): (Vec<_>, Vec<_>) =
            flagged.into_iter().partition(|flag| flag.check.is_absence());
        let own = steps.last_mut().map(take_final_checks).unwrap_or_default();
        let all_held =
            |checks: &[Expectation]| !checks.is_empty() && checks.iter().all(proves_nothing);
        if all_held(&expected) {
            return Err(already_held_refusal(&expected));
        }
        let mut success = own;
        if expected.is_empty() && all_held(&success) {
            if success.iter().any(|check| !check.check.is_absence()) {
                return Err(already_held_refusal(&success));
            }
            // Only checks such as "Loading is gone" are left, so they stay with the step.
            steps.last_mut().into_iter().for_each(|last| last.expectations.append(&mut success));
        }
        for flag in expected {
            success.retain(|own| own.check != flag.check);
            success.push(flag);
        }
        Ok(Self { success, forbidden })
    }

    /// Takes over the last step's checks of what was saved. They go last, since a message that the
    /// run checked may not stay for long.
    pub fn adopt_saved_checks(&mut self, steps: &mut [ExecutedStep]) {
        let is_saved = |each: &mut Expectation| each.basis == ExpectationSource::Saved;
        for check in
            steps.last_mut().into_iter().flat_map(|last| last.expectations.extract_if(.., is_saved))
        {
            if self.success.iter().all(|known| known.check != check.check) {
                self.success.push(check);
            }
        }
    }

    /// Whether the oracle would pass even if the last step did nothing.
    pub fn ignores_last_step(&self) -> bool {
        self.success.iter().all(|check| check.already_held.before_action)
    }

    /// Whether tenure proposed it, since the run has no check of its own.
    pub fn is_derived(&self) -> bool {
        self.success.iter().any(|check| check.basis == ExpectationSource::Derived)
    }

    pub fn source(&self) -> &'static str {
        let has = |basis| self.success.iter().any(|check| check.basis == basis);
        match (
            self.is_derived(),
            has(ExpectationSource::Flag),
            has(ExpectationSource::RecordedCheck) || has(ExpectationSource::RecordedWait),
        ) {
            (true, ..) => {
                "what its last steps changed on the page, as proposed by tenure and accepted"
            }
            (_, true, true) => "the run's own checks and the command line",
            (_, true, false) => "the command line",
            _ => "the run's own checks",
        }
    }
}

/// A verbatim wait stays with the step, since what it waits for is unknown.
fn take_final_checks(last: &mut ExecutedStep) -> Vec<Expectation> {
    let is_passing = |each: &Expectation| {
        each.basis == ExpectationSource::RecordedWait
            && matches!(&each.check, Check::Code(code) if named_wait::name(code).is_none())
    };
    last.expectations
        .extract_if(.., |expectation| expectation.is_recorded() && !is_passing(expectation))
        .collect()
}

/// An absence check proves something if the element was there at the start or before the last step.
pub fn proves_nothing(check: &Expectation) -> bool {
    check.already_held.at_start && (check.already_held.before_action || !check.check.is_absence())
}

fn already_held_refusal(checks: &[Expectation]) -> Refusal {
    let next_step = "Pass --expect-text or --expect-url with something that only a successful run \
        brings about.";
    Refusal::new(
        "oracle-already-held",
        "the oracle already held before the flow ran, so it proves nothing",
        next_step,
    )
    .with_details(checks.iter().map(Expectation::sentence))
}
