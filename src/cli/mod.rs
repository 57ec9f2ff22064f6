//! The command line: arguments in, a report and an exit code out.

mod arguments;
mod chains;
mod check;
mod console;
mod demo;
mod doctor;
mod generation;
mod graduation;
mod history;
mod init;
mod mcp;
mod model;
mod output;
mod settings;
mod suite;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::rc::Rc;

use arguments::{Arguments, Command, Format, GraduateArguments, HealArguments, RecordArguments};
use clap::{CommandFactory, Parser};
use console::Console;
use graduation::Outcome;
use output::Output;

use crate::commands::heal::{Advice, Mode};
use crate::syntax::source::STACK_BYTES;
use crate::sys::error::{Error, Result};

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
        runtime.map(|runtime| {
            let code = runtime.block_on(execute(arguments));
            // A read of standard input cannot be cancelled.
            runtime.shutdown_background();
            code
        })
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
    let output = respond(&arguments, &folder, &Console::new()).await;
    let results = match arguments.format {
        _ if output.is_printed => String::new(),
        Format::Json => output.document(),
        Format::Markdown if !output.markdown.is_empty() => {
            output::join(&[vec![output.markdown.trim().to_owned()]])
        }
        Format::Markdown | Format::Text | Format::Sarif | Format::Github => output.text,
    };
    // A closed pipe ends the output quietly.
    let _ = std::io::stdout().write_all(results.as_bytes());
    let _ = std::io::stderr().write_all(output.errors.as_bytes());
    output.code
}

async fn respond(arguments: &Arguments, folder: &Path, console: &Console) -> Output {
    let is_text = matches!(arguments.format, Format::Text);
    let output = match &arguments.command {
        command
            if arguments.format == Format::Markdown
                && !matches!(command, Command::Heal(_) | Command::Merge(_)) =>
        {
            Err(Error::Usage(
                "only `tenure heal` and `tenure merge` have the format markdown".to_owned(),
            ))
        }
        Command::Check(flags) => check::run(flags, arguments.format, folder, console).await,
        _ if matches!(arguments.format, Format::Sarif | Format::Github) => {
            Err(Error::Usage("only `tenure check` has the formats sarif and github".to_owned()))
        }
        Command::Locators(flags) => check::locators(flags, is_text, folder),
        Command::Ingest(flags) => history::ingest(flags, folder),
        Command::Status(flags) => history::status(flags, folder),
        Command::Gate(flags) => interruptible(history::gate(flags, folder, console)).await,
        Command::Report(flags) => history::report(flags, folder),
        Command::Init(flags) => init::run(flags, folder),
        Command::Graduate(command) => Ok(graduate(command, folder, console).await),
        Command::Generate(flags) => interruptible(generation::run(flags, folder, console)).await,
        Command::Mcp(flags) => interruptible(mcp::serve(flags, folder, console)).await,
        Command::Demo(command) => Ok(demo::run(command, folder, console, is_text).await),
        Command::Replay(flags) => interruptible(chains::replay(flags, folder, console)).await,
        Command::Record(flags) => interruptible(record(flags, folder, console)).await,
        Command::Heal(flags) => interruptible(heal(flags, folder, console)).await,
        Command::Merge(flags) => interruptible(suite::merge(flags, folder, console)).await,
        Command::Doctor(flags) => interruptible(doctor::run(flags, folder)).await,
        Command::Completions { shell } => Ok(completions(*shell)),
        Command::Review(flags) => suite::review(flags, folder, console, is_text),
    };
    output.unwrap_or_else(|error| Output::of_error(&error))
}

fn completions(shell: clap_complete::Shell) -> Output {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "tenure", &mut script);
    let text = String::from_utf8_lossy(&script).into_owned();
    Output { json: serde_json::json!({ "script": text }), text, ..Output::default() }
}

async fn graduate(command: &GraduateArguments, folder: &Path, console: &Console) -> Output {
    let mut outcomes = Vec::new();
    let ended = interruptible(graduation::run(command, folder, console, &mut outcomes)).await;
    outcomes.extend(ended.err().map(|error| Outcome { recording: None, result: Err(error) }));
    let output = graduation::output(&outcomes, folder);
    let idle = "No flow is ready to graduate; `tenure status` says why. To graduate one recording, name it.\n";
    if outcomes.is_empty() { Output { text: idle.to_owned(), ..output } } else { output }
}

async fn record(
    RecordArguments { from_trace, suite: flags }: &RecordArguments,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    if !from_trace.is_empty() {
        let options = settings::for_run(&flags.flow.playwright, &None, folder)?;
        return Ok(suite::recorded(
            &crate::commands::record::record_traces(from_trace, &options, console).await?,
            "test",
            folder,
        ));
    }
    if let Some(paths) = chains::among(&flags.filters)? {
        return chains::record(&paths, &flags.flow, folder, console).await;
    }
    let options = settings::for_suite(flags, &Default::default(), folder, console)?;
    Ok(suite::recorded(&crate::commands::record::record(&options, console).await?, "test", folder))
}

async fn heal(flags: &HealArguments, folder: &Path, console: &Console) -> Result<Output> {
    let model = settings::for_model(&flags.model, &flags.suite.flow, folder)?;
    let advice = Advice { model: model.clone(), ..Advice::default() };
    let output = heal_with(flags, advice.into(), folder, console).await?;
    Ok(model::with_usage(output, model.as_deref()))
}

async fn heal_with(
    flags: &HealArguments,
    advice: Rc<Advice>,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    let mode = Mode { writes: flags.write, modernizes: flags.modernize, advice };
    if let Some(paths) = chains::among(&flags.suite.filters)? {
        return chains::heal(&paths, flags, &mode, folder, console).await;
    }
    let options = settings::for_suite(&flags.suite, &flags.chain, folder, console)?;
    Ok(suite::healed(&crate::commands::heal::heal(&options, mode, console).await?, folder))
}

/// Dropping the work ends its processes and removes its temporary files.
async fn interruptible<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        ended = work => ended,
        () = interrupted() => Err(Error::Interrupted),
    }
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
    #[cfg(windows)]
    {
        use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
        if let (Ok(mut interrupt), Ok(mut quit), Ok(mut close)) =
            (ctrl_c(), ctrl_break(), ctrl_close())
        {
            tokio::select! { _ = interrupt.recv() => {}, _ = quit.recv() => {}, _ = close.recv() => {} }
            return;
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}
