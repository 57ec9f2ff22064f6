//! File uploads and downloads during a replay.

use std::path::PathBuf;
use std::time::Instant;

use tenure_core::flow::StepFailure;

use super::{Replay, ReplayError, ReplayResult};
use crate::runtime::cdp::BrowserError::{NotReady, Rejected};

impl Replay<'_> {
    /// A flow's paths are relative to the project.
    pub(super) fn resolve_paths(&self, paths: &[String]) -> Vec<PathBuf> {
        paths.iter().map(|path| self.context.runner.root.join(path)).collect()
    }

    /// Choosing files is part of the step that opened the file chooser.
    pub(super) async fn choose_files(&mut self, call: usize, paths: &[String]) -> ReplayResult<()> {
        let started = Instant::now();
        loop {
            match self.page.choose_files(&self.resolve_paths(paths)).await {
                Ok(()) => break,
                Err(NotReady(_)) if self.wait_to_retry(started).await => {}
                Err(error @ (NotReady(_) | Rejected(_))) => {
                    let step = StepFailure::new(call, "Choose the files to upload");
                    return Err(ReplayError::at(step, error));
                }
                Err(error) => return Err(error.into()),
            }
        }
        if let (Some(last), Some(pending)) = (self.steps.last_mut(), self.pending_step.take()) {
            last.chosen_files = Some(paths.to_vec());
            self.observe_step(pending).await?;
        }
        Ok(())
    }
}
