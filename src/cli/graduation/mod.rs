//! `tenure graduate`.

mod json;
mod report;

use std::path::{Path, PathBuf};

use super::arguments::GraduateArguments;
use super::console::Console;
use super::output::Output;
use super::settings;
use crate::error::{Error, Result};
use crate::graduate::{Graduated, graduate};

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
    let mut taken = Vec::new();
    for recording in &command.recordings {
        let result = graduate(recording, &options, &taken, console).await;
        taken.extend(result.as_ref().map(|graduated| graduated.name.clone()));
        outcomes.push(Outcome { recording: Some(recording.clone()), result });
    }
    Ok(())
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
        is_printed: false,
    }
}
