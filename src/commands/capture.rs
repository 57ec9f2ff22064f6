//! `tenure capture`: records what an agent or a person does in a browser, judges the last page, and
//! adds the run to the history.

use std::path::Path;
use std::pin::pin;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tenure_core::flow::{Action, ElementAction, Flow, FlowSource, Op, RunMetadata, Step};
use tenure_core::history::failed_check;
use tenure_core::oracle::OracleFlags;
use tenure_core::secrets::{is_placeholder_name, to_placeholder};
use tenure_core::timeouts;

use crate::commands::graduate::FlowName;
use crate::formats::recording;
use crate::runtime::cdp::{Watched, Watcher};
use crate::runtime::environment::{Environment, EnvironmentOptions, LaunchedBrowser, Project};
use crate::store::history::{AddedRun, History, NewRun, RunVerdict, VerdictSource};
use crate::sys::error::{Error, Result};
use crate::sys::passthrough::{Passthrough, exit_code};
use crate::sys::signals::wait_for_signal;
use crate::sys::ui::Ui;
use crate::sys::{process, secrets};

const ADDRESS_VARIABLE: &str = "TENURE_CDP_URL";
const ADDRESS_MARK: &str = "{cdp}";
const DEFAULT_NAME: &str = "captured";

pub struct CaptureOptions {
    pub name: Option<String>,
    /// Empty if a person drives the browser.
    pub command: Vec<String>,
    pub oracle: OracleFlags,
    pub goal: Option<String>,
    pub model: Option<String>,
    pub start_url: Option<String>,
    pub is_headed: bool,
    /// Standard output is needed for the result, so the command gets standard error in its place.
    pub keeps_stdout: bool,
}

pub struct CaptureReport {
    pub added: AddedRun,
    /// The command's, or 0 for a person.
    pub exit_code: u8,
    /// The variables that the stored steps read, and that are not set.
    pub unset_variables: Vec<String>,
}

pub async fn capture(
    options: &CaptureOptions,
    folder: &Path,
    history: &History,
    ui: &dyn Ui,
) -> Result<CaptureReport> {
    let flow_name = FlowName::choose(options.name.as_deref(), Some(DEFAULT_NAME))?.stem;
    let is_for_person = options.command.is_empty();
    let mut signal = pin!(wait_for_signal());
    let (env, mut launched) = tokio::select! {
        opened = open_browser(folder, options.is_headed || is_for_person) => opened?,
        _ = &mut signal => return Err(Error::Interrupted),
    };
    let context = &env.selected[0].options;
    let mut watcher =
        Watcher::start(&mut launched.browser, &launched.engine, context, is_for_person).await?;
    let mut command =
        (!is_for_person).then(|| start_command(options, &watcher.address)).transpose()?;
    if is_for_person {
        ui.announce(
            "Do the flow in the browser. Close it, or press Ctrl-C here, when you are done",
        );
        if let Some(address) = options.start_url.as_ref().or(context.base_url.as_ref()) {
            watcher.open(address).await;
        }
    }

    let (started, timer) = (Timestamp::now(), Instant::now());
    let run = || NewRun {
        flow: flow_name.clone(),
        identity: format!("{started} {}", std::process::id()),
        time: Some(started),
        goal: options.goal.clone(),
        model: options.model.clone(),
        ..NewRun::default()
    };
    // If tenure itself is killed, this is what stays.
    let unfinished = RunVerdict::failed(
        VerdictSource::Agent,
        "did not finish",
        "it was killed, or is still running",
    );
    history.add(NewRun { verdict: Some(unfinished), ..run() })?;

    let mut was_signalled = false;
    let status = loop {
        let ended = async {
            match &mut command {
                Some(command) => command.wait().await.ok(),
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            news = watcher.next() => watcher.handle(news).await,
            status = ended => break status,
            number = &mut signal => {
                let Some(command) = &mut command else { break None };
                command.pass_on(number);
                was_signalled = true;
                signal.set(wait_for_signal());
            }
        }
        if is_for_person && watcher.is_closed() {
            break None;
        }
    };
    let seconds = timer.elapsed().as_secs_f64();
    let failure = command_failure(status, was_signalled);
    let wait = if failure.is_some() || watcher.is_closed() {
        Duration::ZERO
    } else {
        timeouts::GATE_CHECK
    };
    let watched = watcher.finish(wait, |page| failed_check(&options.oracle, page).is_none()).await;
    drop((command, launched));

    let notes = watched.notes.clone();
    let flow = to_flow(watched);
    let verdict = failure.or_else(|| {
        let problem =
            "no page was opened in tenure's browser; give the command its address with {cdp}";
        flow.steps
            .is_empty()
            .then(|| RunVerdict::failed(VerdictSource::Agent, "nothing captured", problem))
    });
    let (recording, oracle) = (Some(&flow), options.oracle.clone());
    let mut added =
        history.add(NewRun { recording, verdict, oracle, seconds: Some(seconds), ..run() })?;
    added.notes.extend(notes);
    let mut unset_variables = history.variables(&added.flow, &added.run)?;
    unset_variables.retain(|name| std::env::var_os(name).is_none());
    Ok(CaptureReport { added, exit_code: status.map_or(0, exit_code), unset_variables })
}

/// The project's browser, if it has a config.
async fn open_browser(folder: &Path, is_headed: bool) -> Result<(Environment, LaunchedBrowser)> {
    let project = Project::find(folder, None)?;
    let mut env = if project.config_file.is_some() {
        let options = EnvironmentOptions { folder: folder.to_owned(), ..Default::default() };
        Environment::for_project(project, options).await?
    } else {
        Environment::for_pages(folder).await?
    };
    env.selected[0].options.launch_options.is_headed = is_headed;
    let launched = env.launch_browser().await?;
    Ok((env, launched))
}

fn start_command(options: &CaptureOptions, address: &str) -> Result<Passthrough> {
    let words =
        Vec::from_iter(options.command.iter().map(|word| word.replace(ADDRESS_MARK, address)));
    let mut command = process::command_from_args(&words);
    command.env(ADDRESS_VARIABLE, address);
    if options.keeps_stdout {
        command.stdout(std::io::stderr());
    }
    Passthrough::spawn(&mut command)
        .map_err(|error| Error::Usage(format!("{} did not start: {error}", options.command[0])))
}

fn command_failure(status: Option<ExitStatus>, was_signalled: bool) -> Option<RunVerdict> {
    let detail = match status.filter(|status| !status.success()) {
        Some(status) => format!("the command ended with {status}"),
        None => was_signalled.then(|| "the command was interrupted".to_owned())?,
    };
    Some(RunVerdict::failed(VerdictSource::Agent, "command failed", detail))
}

fn to_flow(Watched { mut steps, writes, last_page, .. }: Watched) -> Flow {
    steps.iter_mut().for_each(protect_secret);
    Flow {
        source: FlowSource { format: "capture", calls: steps.len(), ..FlowSource::default() },
        metadata: RunMetadata { page: last_page, writes, ..RunMetadata::default() },
        placeholders: recording::placeholders(&steps),
        steps,
        ..Flow::default()
    }
}

/// A secret that the command got from a variable is stored as that variable, which its test then reads.
fn protect_secret(step: &mut Step) {
    let Op::Act(Action::On(target, ElementAction::Fill(typed))) = &mut step.op else { return };
    let holds_it = |(name, value): &(String, String)| value == typed && is_placeholder_name(name);
    match secrets::environment().find(holds_it) {
        Some((name, _)) if !typed.is_empty() => *typed = to_placeholder(&name),
        // Only a field for a secret has a description.
        _ if target.description.is_some() => secrets::remember_password(typed),
        _ => {}
    }
}
