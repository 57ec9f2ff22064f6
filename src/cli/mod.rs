//! The command line: parses the arguments, runs the command, and prints its report.

mod args;
mod chains;
mod check;
mod console;
mod demo;
mod doctor;
mod generate;
mod graduate;
mod heal;
mod history;
mod init;
mod mcp;
mod model;
mod output;
mod settings;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::rc::Rc;

use args::{Arguments, Command, Format, GraduateArguments, HealArguments, RecordArguments};
use clap::{CommandFactory, Parser};
use console::Console;
use graduate::GraduationOutcome;
use output::Output;

use crate::commands::heal::{Assistance, HealMode};
use crate::syntax::source::STACK_BYTES;
use crate::sys::error::{Error, Result};
use crate::sys::log;
use crate::sys::signals::wait_for_signal;

/// Runs `tenure` with these arguments, the first being the program's name.
///
/// The exit code is 0 if nothing is left to do, 1 if something needs attention, and 2 if the
/// command could not run.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => {
            let _ = error.print();
            return ExitCode::from(2);
        }
        // Help and the version. `print` adds colours for a terminal.
        Err(help) => {
            let written = help.print().and_then(|()| std::io::stdout().flush());
            return Output::default().after_printing(written).print(Format::Text).into();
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
    let output = match log::start(arguments.verbose) {
        Ok(()) => dispatch(&arguments, &folder, &Console::new()).await,
        Err(error) => Output::from_error(&error),
    };
    output.print(arguments.format)
}

async fn dispatch(arguments: &Arguments, folder: &Path, console: &Console) -> Output {
    let is_text = matches!(arguments.format, Format::Text);
    let output = match &arguments.command {
        command
            if arguments.format == Format::Markdown
                && !matches!(command, Command::Heal(_) | Command::Merge(_)) =>
        {
            Err(Error::Usage(
                "only `tenure heal` and `tenure merge` support --format markdown".to_owned(),
            ))
        }
        Command::Check(flags) => check::run(flags, arguments.format, folder, console).await,
        _ if matches!(arguments.format, Format::Sarif | Format::Github) => Err(Error::Usage(
            "only `tenure check` supports the formats sarif and github".to_owned(),
        )),
        Command::Locators(flags) => check::locators(flags, is_text, folder),
        Command::Capture(flags) => history::capture(flags, is_text, folder, console).await,
        Command::Excuse(flags) => history::excuse(flags, folder),
        Command::Ingest(flags) => history::ingest(flags, folder),
        Command::Status(flags) => history::status(flags, folder),
        Command::Gate(flags) => interruptible(history::gate(flags, folder, console)).await,
        Command::Report(flags) => history::report(flags, folder),
        Command::Init(flags) => init::run(flags, folder),
        Command::Graduate(command) => Ok(run_graduate(command, folder, console).await),
        Command::Generate(flags) => {
            interruptible(generate::run(flags, arguments.verbose, folder, console)).await
        }
        Command::Mcp(flags) => interruptible(mcp::serve(flags, folder, console)).await,
        Command::Demo(command) => Ok(demo::run(command, folder, console, is_text).await),
        Command::Replay(flags) => interruptible(chains::replay(flags, folder, console)).await,
        Command::Record(flags) => interruptible(run_record(flags, folder, console)).await,
        Command::Heal(flags) => interruptible(run_heal(flags, folder, console)).await,
        Command::Merge(flags) => interruptible(heal::merge(flags, folder, console)).await,
        Command::Doctor(flags) => interruptible(doctor::run(flags, folder)).await,
        Command::Completions { shell } => Ok(completions(*shell)),
        Command::Review(flags) => heal::review(flags, folder, console, is_text),
    };
    output.unwrap_or_else(|error| Output::from_error(&error))
}

fn completions(shell: clap_complete::Shell) -> Output {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "tenure", &mut script);
    let text = String::from_utf8_lossy(&script).into_owned();
    Output { json: serde_json::json!({ "script": text }), text, ..Output::default() }
}

async fn run_graduate(command: &GraduateArguments, folder: &Path, console: &Console) -> Output {
    let mut outcomes = Vec::new();
    let ended = interruptible(graduate::run(command, folder, console, &mut outcomes)).await;
    outcomes
        .extend(ended.err().map(|error| GraduationOutcome { recording: None, result: Err(error) }));
    let output = graduate::to_output(&outcomes, folder);
    let idle = "No flow is ready to graduate; `tenure status` says why. To graduate one recording, name it.\n";
    if outcomes.is_empty() { Output { text: idle.to_owned(), ..output } } else { output }
}

async fn run_record(
    RecordArguments { from_trace, suite: flags }: &RecordArguments,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    if !from_trace.is_empty() {
        let options = settings::for_test_run(&flags.flow.playwright, &None, folder)?;
        return Ok(heal::record_output(
            &crate::commands::record::record_traces(from_trace, &options, console).await?,
            "test",
            folder,
        ));
    }
    if let Some(paths) = chains::parse_chain_paths(&flags.filters)? {
        return chains::record(&paths, &flags.flow, folder, console).await;
    }
    let options = settings::for_suite(flags, &Default::default(), folder, console)?;
    Ok(heal::record_output(
        &crate::commands::record::record(&options, console).await?,
        "test",
        folder,
    ))
}

async fn run_heal(flags: &HealArguments, folder: &Path, console: &Console) -> Result<Output> {
    let model = settings::for_model(&flags.model, &flags.suite.flow, folder)?;
    let assistance = Assistance { model: model.clone(), ..Assistance::default() };
    let output = heal_with(flags, assistance.into(), folder, console).await?;
    Ok(model::append_usage(output, model.as_deref()))
}

async fn heal_with(
    flags: &HealArguments,
    assistance: Rc<Assistance>,
    folder: &Path,
    console: &Console,
) -> Result<Output> {
    let mode = HealMode {
        writes: flags.write,
        modernizes: flags.modernize,
        is_interactive: flags.interactive,
        assistance,
        case_folder: flags.dump_cases.as_ref().map(|cases| folder.join(cases)),
    };
    let chains = chains::parse_chain_paths(&flags.suite.filters)?;
    if flags.interactive && (chains.is_some() || !console.is_interactive()) {
        let problem = "--interactive needs a suite and a terminal; without it, decide later with `tenure review`";
        return Err(Error::Usage(problem.to_owned()));
    }
    if let Some(paths) = chains {
        return chains::heal(&paths, flags, &mode, folder, console).await;
    }
    let options = settings::for_suite(&flags.suite, &flags.chain, folder, console)?;
    Ok(heal::heal_output(&crate::commands::heal::heal(&options, mode, console).await?, folder))
}

/// Drops `work` on an interrupt, which ends its processes and removes its temporary files.
async fn interruptible<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        ended = work => ended,
        _ = wait_for_signal() => Err(Error::Interrupted),
    }
}
