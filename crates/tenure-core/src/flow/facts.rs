//! What a recording tells of its run, beside the steps.

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub goal: Option<String>,
    pub model: Option<String>,
    pub started: Option<jiff::Timestamp>,
    pub seconds: Option<f64>,
    pub tokens: Option<u64>,
    /// The agent's own word.
    pub claims_success: Option<bool>,
    pub page: FinalPage,
}

/// As far as it was seen after the last action.
#[derive(Clone, Debug, Default)]
pub struct FinalPage {
    pub url: Option<String>,
    pub text: Option<String>,
}
