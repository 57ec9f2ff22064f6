//! `tenure graduate`: graduates each recording or stored flow, and collects the outcomes.

mod json;
mod report;

use std::path::{Path, PathBuf};

use tenure_core::history::StabilityState;

use super::args::GraduateArguments;
use super::console::Console;
use super::output::{Output, round_seconds};
use super::settings;
use crate::commands::graduate::{GraduateOptions, GraduateReport, graduate, graduate_flow};
use crate::store::history::{History, TestTiming};
use crate::sys::error::{Error, Result};

/// The result for one recording. `recording` is `None` if the command failed before reading any.
pub struct GraduationOutcome {
    pub recording: Option<PathBuf>,
    pub result: Result<GraduateReport>,
}

/// One bad recording does not stop the others.
pub async fn run(
    command: &GraduateArguments,
    folder: &Path,
    console: &Console,
    outcomes: &mut Vec<GraduationOutcome>,
) -> Result<()> {
    let options = settings::for_graduate(command, folder)?;
    let history = settings::for_history_with_config(&command.history, &command.flow, folder)?;
    let mut taken = Vec::new();
    let mut subjects = command.recordings.clone();
    for flow in history.flows().into_iter().filter(|_| command.recordings.is_empty()) {
        // Include a flow whose runs cannot be read, so that the error is reported.
        let is_due = history
            .runs(&flow)
            .map_or(true, |runs| history.stability(&flow, &runs).state == StabilityState::Ready);
        subjects.extend(is_due.then(|| flow.into()));
    }
    for recording in &subjects {
        // A bare name means the flow, and `./NAME` the file or folder of that name.
        let flow = recording.to_str().filter(|name| {
            history.has_flow(name) && (command.recordings.is_empty() || !recording.is_file())
        });
        let result = match flow {
            Some(flow) => {
                graduate_from_history(&history, flow, command.unripe, &options, &taken, console)
                    .await
            }
            None => graduate(recording, &options, &taken, console).await,
        };
        let mut saved = Ok(());
        if let Ok(GraduateReport { name, seconds, .. }) = &result {
            saved = history.save_test_timing(name, TestTiming { seconds: round_seconds(*seconds) });
            taken.push(name.clone());
        }
        outcomes.push(GraduationOutcome { recording: Some(recording.clone()), result });
        saved?;
    }
    Ok(())
}

async fn graduate_from_history(
    history: &History,
    name: &str,
    allow_unripe: bool,
    options: &GraduateOptions,
    taken: &[String],
    console: &Console,
) -> Result<GraduateReport> {
    let (flow, oracle) = history.build_flow(name, allow_unripe)?;
    let options = GraduateOptions {
        oracle: if options.oracle.is_empty() { oracle } else { options.oracle.clone() },
        ..options.clone()
    };
    graduate_flow(flow, &history.folder.join(name), &options, taken, console).await
}

pub fn to_output(outcomes: &[GraduationOutcome], folder: &Path) -> Output {
    let (text, errors) = report::to_text(outcomes, folder);
    let codes =
        outcomes.iter().filter_map(|outcome| outcome.result.as_ref().err()).map(Error::exit_code);
    let exit_code = codes.max().unwrap_or(0);
    Output { text, errors, json: json::to_json(outcomes, folder), exit_code, ..Output::default() }
}
