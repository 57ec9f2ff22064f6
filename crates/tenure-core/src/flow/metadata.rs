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
}

/// What the recording shows of the page after the last action.
#[derive(Clone, Debug, Default)]
pub struct FinalPage {
    pub url: Option<String>,
    pub text: Option<String>,
}
