//! What a flow's past runs show: whether each passed, whether the flow is stable, and which steps
//! they have in common.

mod align;
mod generalize;
pub mod route;
mod stability;
mod verdict;

pub use align::SelectedRuns;
use jiff::Timestamp;
pub use stability::{Stability, StabilityRule, StabilityState};
pub use verdict::{RunVerdict, VerdictSource, failed_check, judge_recording};

/// A run without its steps.
#[derive(Clone, Debug, Default)]
pub struct RunSummary {
    pub id: String,
    pub time: Timestamp,
    pub verdict: RunVerdict,
    pub model: Option<String>,
    pub steps: Option<usize>,
    pub seconds: Option<f64>,
    pub tokens: Option<u64>,
    /// The digests of the key steps, separated by spaces. Empty if the run has no recorded steps.
    pub route: String,
    /// Why its failure was not the flow's.
    pub excuse: Option<String>,
}

impl RunSummary {
    /// Whether it ends a streak.
    pub fn counts_as_failed(&self) -> bool {
        !self.verdict.passed && self.excuse.is_none()
    }

    pub fn day(&self) -> i64 {
        utc_day(self.time)
    }

    pub fn date(&self) -> String {
        self.time.strftime("%Y-%m-%d").to_string()
    }

    /// The share of the shorter run's steps that the other has too.
    pub fn agreement_with(&self, other: &Self) -> f64 {
        let (own, other) = (self.step_digests(), other.step_digests());
        route::matching_indices(&own, &other).len() as f64
            / own.len().min(other.len()).max(1) as f64
    }

    fn step_digests(&self) -> Vec<&str> {
        self.route.split_whitespace().collect()
    }
}

/// Days count in UTC, so that every machine agrees.
fn utc_day(time: Timestamp) -> i64 {
    time.as_second().div_euclid(86_400)
}
