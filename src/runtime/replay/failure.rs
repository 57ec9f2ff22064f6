//! Reports why a replay stopped: the step, what it looked for, and what the page had instead.

use std::path::{Path, PathBuf};

use tenure_core::flow::StepFailure;
use tenure_core::text;

use super::Replay;
use crate::runtime::cdp::BrowserError;
use crate::runtime::cdp::BrowserError::{NotReady, Rejected, Stale};
use crate::sys::error::Error;
use crate::sys::{files, secrets};

pub(super) type ReplayResult<T> = Result<T, ReplayError>;

#[derive(Debug)]
pub enum ReplayError {
    StepFailed(Box<StepFailure>),
    Fatal(Error),
}

impl ReplayError {
    /// The step's failure, unless the error is fatal.
    pub(super) fn at(step: StepFailure, error: BrowserError) -> Self {
        match error {
            BrowserError::Fatal(error) => error.into(),
            Stale => step.because("the page kept changing").into(),
            NotReady(why) | Rejected(why) => step.because(why).into(),
        }
    }
}

impl From<StepFailure> for ReplayError {
    fn from(failure: StepFailure) -> Self {
        Self::StepFailed(Box::new(failure))
    }
}

impl From<Error> for ReplayError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<BrowserError> for ReplayError {
    fn from(error: BrowserError) -> Self {
        Self::Fatal(error.into())
    }
}

impl Replay<'_> {
    /// A few lines on what the page had.
    pub async fn page_report(&self, failure: &StepFailure) -> Vec<String> {
        let Ok(page) = self.snapshot().await else { return Vec::new() };
        let mut lines = failure.describe_page(&page, self.is_spec(), |text| quote(text, 80));
        let suggestion = self.suggestion.take().filter(|(call, _)| Some(*call) == failure.call);
        lines.extend(suggestion.map(|(_, line)| line));
        if self.page.observed().opened_window {
            lines
                .push("The last step opened another tab, and the flow did not switch to it".into());
        }
        lines
    }

    /// Saves a screenshot and an outline of the page, with no secret in either.
    pub async fn save_failure_artifacts(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let mut kept = Vec::new();
        let redacted = self.page.redact(&secrets::values()).await;
        if let (Ok(()), Ok(picture)) = (redacted, self.page.screenshot().await) {
            kept.push(folder.join("screenshot.png"));
            files::write(&kept[0], picture)?;
        }
        if let Ok(page) = self.snapshot().await {
            secrets::write_redacted(&folder.join("snapshot.txt"), &page.outline())?;
            kept.push(folder.join("snapshot.txt"));
        }
        Ok(kept)
    }
}

/// Redacts before truncating, so that no part of a secret is left.
pub(super) fn quote(shown: &str, limit: usize) -> String {
    text::quoted(&text::excerpt(&secrets::redact(shown), limit))
}
