//! File uploads and downloads during a replay.

use std::path::PathBuf;
use std::time::Instant;

use tenure_core::flow::Check;
use tenure_core::flow::executed::{Expectation, ExpectationSource};
use tenure_core::locator::{JsRegex, TextMatch};
use tenure_core::text::{js, pattern, volatile};

use super::{Replay, ReplayError, StepFailure};
use crate::runtime::cdp::BrowserError;

impl Replay<'_> {
    /// A flow's paths are relative to the project.
    pub(super) fn resolve_paths(&self, paths: &[String]) -> Vec<PathBuf> {
        paths.iter().map(|path| self.context.runner.root.join(path)).collect()
    }

    /// Choosing files is part of the step that opened the file chooser.
    pub(super) async fn choose_files(
        &mut self,
        call: usize,
        paths: &[String],
    ) -> Result<(), ReplayError> {
        let started = Instant::now();
        loop {
            match self.page.choose_files(&self.resolve_paths(paths)).await {
                Ok(()) => break,
                Err(BrowserError::NotReady(_)) if self.wait_to_retry(started).await => {}
                Err(BrowserError::NotReady(problem) | BrowserError::Rejected(problem)) => {
                    let step = "Choose the files to upload".to_owned();
                    return Err(StepFailure {
                        call: Some(call),
                        step,
                        problem,
                        ..StepFailure::default()
                    }
                    .into());
                }
                Err(error) => return Err(error.into()),
            }
        }
        if let (Some(last), Some(pending_step)) =
            (self.executed_steps.last_mut(), self.pending_step.take())
        {
            last.chosen_files = Some(paths.to_vec());
            self.observe_step(pending_step).await?;
        }
        Ok(())
    }
}

/// Expects a download with this file name, with wildcards for dates and serial numbers.
pub(super) fn download_expectation(name: &str) -> Expectation {
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let spell = |piece: regex::Match| match piece.as_str() {
        word if word.contains(|c: char| c.is_ascii_digit()) && volatile::looks_generated(word) => {
            r"\w+".to_owned()
        }
        other => js::escape_regex(other),
    };
    let open: String = pattern!(r"[A-Za-z0-9]+|[^A-Za-z0-9]+").find_iter(stem).map(spell).collect();
    let name = match open == js::escape_regex(stem) {
        true => TextMatch::Exact(name.to_owned()),
        false => {
            TextMatch::Pattern(JsRegex::new(format!("^{open}{}$", js::escape_regex(extension))))
        }
    };
    Expectation::new(Check::Download(name), ExpectationSource::RecordedCheck)
}
