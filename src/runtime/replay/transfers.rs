//! Files that go to the page, and files that come from it.

use std::path::PathBuf;
use std::time::Instant;

use tenure_core::flow::Check;
use tenure_core::flow::course::{Basis, Expectation};
use tenure_core::locator::{Match, Pattern};
use tenure_core::text::{js, pattern, volatile};

use super::{Replay, Stop, Stumble};
use crate::runtime::cdp::Fault;

impl Replay<'_> {
    /// A flow's paths are relative to the project.
    pub(super) fn files(&self, paths: &[String]) -> Vec<PathBuf> {
        paths.iter().map(|path| self.stage.runner.root.join(path)).collect()
    }

    /// Choosing is a part of the move that opened the chooser.
    pub(super) async fn choose_files(&mut self, call: usize, paths: &[String]) -> Result<(), Stop> {
        let started = Instant::now();
        loop {
            match self.page.choose_files(&self.files(paths)).await {
                Ok(()) => break,
                Err(Fault::Obstacle(_)) if self.may_wait(started).await => {}
                Err(Fault::Obstacle(problem) | Fault::Rejected(problem)) => {
                    let step = "Choose the files to upload".to_owned();
                    return Err(
                        Stumble { call: Some(call), step, problem, ..Stumble::default() }.into()
                    );
                }
                Err(fault) => return Err(fault.into()),
            }
        }
        if let (Some(last), Some(open)) = (self.moves.last_mut(), self.open.take()) {
            last.chosen_files = Some(paths.to_vec());
            self.watch(open).await?;
        }
        Ok(())
    }
}

/// That a file of this name is downloaded, whatever date or serial number it has.
pub(super) fn downloaded(name: &str) -> Expectation {
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let spell = |piece: regex::Match| match piece.as_str() {
        word if word.contains(|c: char| c.is_ascii_digit()) && volatile::looks_generated(word) => {
            r"\w+".to_owned()
        }
        other => js::regex_text(other),
    };
    let open: String = pattern!(r"[A-Za-z0-9]+|[^A-Za-z0-9]+").find_iter(stem).map(spell).collect();
    let name = match open == js::regex_text(stem) {
        true => Match::Exact(name.to_owned()),
        false => Match::Pattern(Pattern::new(format!("^{open}{}$", js::regex_text(extension)))),
    };
    Expectation::new(Check::Download(name), Basis::Run)
}
