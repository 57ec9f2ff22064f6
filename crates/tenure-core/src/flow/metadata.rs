//! A recording's metadata about its run: goal, model, timing, tokens and final page.

#[derive(Clone, Debug, Default)]
pub struct RunMetadata {
    pub goal: Option<String>,
    pub model: Option<String>,
    pub started: Option<jiff::Timestamp>,
    pub seconds: Option<f64>,
    pub tokens: Option<u64>,
    /// Whether the agent itself reported success.
    pub claims_success: Option<bool>,
    pub page: FinalPage,
    /// Only a captured run has these.
    pub writes: Vec<StepWrite>,
}

/// A request to the app that is not a read.
#[derive(Clone, Debug)]
pub struct StepWrite {
    /// The step that came last before it, counted from 1.
    pub step: usize,
    /// `POST /api/notes`
    pub request: String,
    pub status: Option<u16>,
}

/// What the recording shows of the page after the last action.
#[derive(Clone, Debug, Default)]
pub struct FinalPage {
    pub url: Option<String>,
    pub text: Option<String>,
}
