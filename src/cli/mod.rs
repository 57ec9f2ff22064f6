//! The command line: arguments in, a report and an exit code out.

mod arguments;
mod console;
mod json;
mod report;
mod settings;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

use crate::error::{Error, Result};
use crate::graduate::{Graduated, graduate};
use arguments::{Arguments, Command, Format, GraduateArguments};
use console::Console;

/// Parsers recurse once for each level of their input, which the size limits allow to be deep.
const STACK_BYTES: usize = 512 << 20;

/// How one recording fared. `recording` is `None` if the command failed before it got to any.
struct Outcome {
    recording: Option<PathBuf>,
    result: Result<Graduated>,
}

/// Runs `tenure` with these arguments, the first being the program's name.
///
/// The exit code is 0 if nothing is left to do, 1 if there is something for a person, and 2 if
/// the command could not run.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
        }
    };
    let work = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map(|runtime| runtime.block_on(execute(arguments)))
    };
    match std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(work)
        .map(|thread| thread.join())
    {
        Ok(Ok(Ok(code))) => ExitCode::from(code),
        Ok(Ok(Err(error))) | Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: cannot start: {error}");
            ExitCode::from(2)
        }
        Ok(Err(_)) => ExitCode::from(2),
    }
}

async fn execute(arguments: Arguments) -> u8 {
    let folder = std::env::current_dir().unwrap_or_default();
    let console = Console::new();
    let mut outcomes = Vec::new();
    let work = async {
        match &arguments.command {
            Command::Graduate(command) => {
                graduate_all(command, &folder, &console, &mut outcomes).await
            }
            Command::Demo(command) => {
                let graduated = crate::demo::run(command.folder.as_deref(), &console).await?;
                outcomes.push(Outcome { recording: None, result: Ok(graduated) });
                Ok(())
            }
        }
    };
    // Dropping the work ends its processes and removes its temporary files.
    let ended = tokio::select! {
        ended = work => ended,
        () = interrupted() => Err(Error::Interrupted),
    };
    outcomes.extend(ended.err().map(|error| Outcome { recording: None, result: Err(error) }));
    drop(console);

    let (results, errors) = report::text(&outcomes, &folder);
    let results = match (arguments.format, &arguments.command) {
        (Format::Json, _) => json::document(&outcomes, &folder),
        (Format::Text, Command::Demo(_)) => results + &report::demo_epilogue(&outcomes),
        (Format::Text, _) => results,
    };
    // A closed pipe ends the output quietly.
    let _ = std::io::stdout().write_all(results.as_bytes());
    let _ = std::io::stderr().write_all(errors.as_bytes());
    outcomes
        .iter()
        .filter_map(|outcome| outcome.result.as_ref().err())
        .map(Error::exit_code)
        .max()
        .unwrap_or(0)
}

/// One bad recording does not stop the others.
async fn graduate_all(
    command: &GraduateArguments,
    folder: &Path,
    console: &Console,
    outcomes: &mut Vec<Outcome>,
) -> Result<()> {
    let options = settings::resolve(command, folder)?;
    let mut taken = Vec::new();
    for recording in &command.recordings {
        let result = graduate(recording, &options, &taken, console).await;
        taken.extend(result.as_ref().map(|graduated| graduated.name.clone()));
        outcomes.push(Outcome { recording: Some(recording.clone()), result });
    }
    Ok(())
}

async fn interrupted() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        if let [Ok(mut interrupt), Ok(mut terminate), Ok(mut hangup)] = kinds.map(signal) {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, _ = hangup.recv() => {} }
            return;
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}
