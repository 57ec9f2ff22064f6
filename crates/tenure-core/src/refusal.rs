//! Why a flow did not earn a test, and what to do about it.

use std::path::PathBuf;

/// The command ran, but refused to turn the flow into a test. Exit code 1.
#[derive(Clone, Debug, Default)]
pub struct Refusal {
    /// A stable identifier for scripts.
    pub kind: &'static str,
    pub reason: String,
    /// The spec line that it refers to.
    pub line: Option<usize>,
    pub details: Vec<String>,
    pub next_step: String,
    pub evidence: Box<[PathBuf]>,
}

impl Refusal {
    pub fn new(
        kind: &'static str,
        reason: impl Into<String>,
        next_step: impl Into<String>,
    ) -> Self {
        Self { kind, reason: reason.into(), next_step: next_step.into(), ..Self::default() }
    }

    pub fn with_details(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }
}
