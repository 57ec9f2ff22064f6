//! `tenure graduate`.

mod json;
mod report;

use std::path::{Path, PathBuf};

use super::arguments::GraduateArguments;
use super::console::Console;
use super::output::Output;
use super::settings;
use crate::commands::graduate::{Graduated, Options, graduate, graduate_flow};
use crate::store::history::{History, Script, State, align};
use crate::sys::error::{Error, Result};

/// How one recording fared. `recording` is `None` if the command failed before it got to any.
pub struct Outcome {
    pub recording: Option<PathBuf>,
    pub result: Result<Graduated>,
}

/// One bad recording does not stop the others.
pub async fn run(
    command: &GraduateArguments,
    folder: &Path,
    console: &Console,
    outcomes: &mut Vec<Outcome>,
) -> Result<()> {
    let options = settings::for_graduate(command, folder)?;
    let history = settings::for_flows_history(&command.history, &command.flow, folder)?;
    let (mut taken, mut subjects) = (Vec::new(), command.recordings.clone());
    for flow in history.flows().into_iter().filter(|_| command.recordings.is_empty()) {
        // A flow whose runs cannot be read is taken along, to say so.
        let is_due = history
            .runs(&flow)
            .map_or(true, |runs| history.standing(&flow, &runs).state == State::Ready);
        subjects.extend(is_due.then(|| flow.into()));
    }
    for recording in &subjects {
        // A bare name means the flow, and `./NAME` the file or folder of that name.
        let flow = recording.to_str().filter(|name| {
            history.has(name) && (command.recordings.is_empty() || !recording.is_file())
        });
        let result = match flow {
            Some(flow) => {
                of_history(&history, flow, command.unripe, &options, &taken, console).await
            }
            None => graduate(recording, &options, &taken, console).await,
        };
        if let Ok(graduated) = &result {
            history.note_script(
                &graduated.name,
                Script { seconds: (graduated.seconds * 10.0).round() / 10.0 },
            )?;
        }
        taken.extend(result.as_ref().map(|graduated| graduated.name.clone()));
        outcomes.push(Outcome { recording: Some(recording.clone()), result });
    }
    Ok(())
}

async fn of_history(
    history: &History,
    name: &str,
    takes_unripe: bool,
    options: &Options,
    taken: &[String],
    console: &Console,
) -> Result<Graduated> {
    let (flow, oracle) = align::flow(history, name, takes_unripe)?;
    let options = Options {
        oracle: if options.oracle.is_empty() { oracle } else { options.oracle.clone() },
        ..options.clone()
    };
    graduate_flow(flow, &history.folder.join(name), &options, taken, console).await
}

pub fn output(outcomes: &[Outcome], folder: &Path) -> Output {
    let (text, errors) = report::text(outcomes, folder);
    let codes =
        outcomes.iter().filter_map(|outcome| outcome.result.as_ref().err()).map(Error::exit_code);
    Output {
        text,
        errors,
        json: json::document(outcomes, folder),
        code: codes.max().unwrap_or(0),
        ..Output::default()
    }
}
