//! `tenure gate`: judges an agent's run by evidence that the agent did not write.

mod agent;
mod browser;
mod config;
mod goal;
mod oracle;
mod warnings;

use std::path::{Path, PathBuf};
use std::time::Duration;

use config::{Config, Oracle};
use jiff::Timestamp;
use oracle::{Check, Execution};
use serde::Serialize;
use serde_json::Value;
use tenure_core::flow::Flow;

use crate::commands::graduate::Name;
use crate::formats::recording;
use crate::runtime::playwright::Witness;
use crate::store::history::{self, Entry, History, Judge, Verdict};
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};
use crate::sys::ui::Audience;

pub struct Options {
    pub config: PathBuf,
    pub agent_result: PathBuf,
    pub output: PathBuf,
    pub goal: Option<PathBuf>,
    pub recording: Option<PathBuf>,
    pub name: Option<String>,
    /// The agent's command, if the gate is to start it.
    pub agent: Vec<String>,
    pub time_budget: Duration,
    pub history: History,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    /// The evidence does not say.
    #[default]
    Blocked,
}

/// `gate-result.json`. Its shape is a contract, to which `warnings` and `model` are added.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    schema_version: u32,
    pub run_id: String,
    target: String,
    build_id: String,
    pub passed: bool,
    pub status: Status,
    pub reasons: Vec<String>,
    checks: Vec<Check>,
    started_at: String,
    finished_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    execution: Option<Execution>,
    pub warnings: Vec<String>,
    /// The one that was really served, as far as the run tells.
    model: Option<String>,
    /// A few words for the history.
    #[serde(skip)]
    cause: &'static str,
}

impl Outcome {
    fn end(&mut self, status: Status, cause: &'static str, reasons: Vec<String>) {
        (self.status, self.cause, self.reasons, self.passed) =
            (status, cause, reasons, status == Status::Passed);
    }
}

fn iso(time: Timestamp) -> String {
    format!("{time:.3}")
}

pub async fn gate(options: &Options, audience: &dyn Audience) -> Result<Outcome> {
    clear_output(options)?;
    let config = Config::read(&options.config, options.goal.as_deref())?;
    let stem = |path: &Path| Some(path.file_name()?.to_str()?.split('.').next()?.to_owned());
    let suggested = config
        .flow
        .clone()
        .or_else(|| stem(config.goal.as_ref().map_or(&options.config, |goal| &goal.path)));
    let flow = Name::choose(
        options.name.as_deref(),
        suggested.as_deref().filter(|name| !name.is_empty()).or(Some("agent-run")),
    )?
    .stem;
    let (started, starts_agent) = (Timestamp::now(), !options.agent.is_empty());
    let mut outcome = Outcome {
        schema_version: 1,
        run_id: config.run_id.clone(),
        target: config.target.clone(),
        build_id: config.build_id.clone(),
        started_at: iso(started),
        warnings: warnings::of_config(&config),
        ..Outcome::default()
    };
    let given = (!starts_agent).then(|| config::read_json(&options.agent_result)).transpose()?;
    outcome.warnings.extend(browser::already_holds(&config, starts_agent).await);

    let (result, seconds) = match given {
        Some(result) => (Ok(result), None),
        None => {
            let began = std::time::Instant::now();
            (agent::run(options, &config, audience).await?, Some(began.elapsed().as_secs_f64()))
        }
    };
    let recording = options
        .recording
        .as_deref()
        .map(|path| Ok::<_, Error>((recording::read(path)?, recording::recordings_in(path, 3))));
    let recording = recording.transpose().unwrap_or_else(|error| {
        outcome.warnings.push(format!("the run's steps are not kept: {error}"));
        None
    });
    let usage = agent::Usage::of(
        result.as_ref().unwrap_or(&Value::Null),
        recording.as_ref().map(|each| &each.0),
    );
    outcome.warnings.extend(warnings::of_usage(&config, &usage));
    outcome.model = usage.model.clone();
    match result.map_or_else(
        |reason| Some(("agent failed", reason)),
        |result| agent::objection(&result, &usage, &config),
    ) {
        Some((cause, reason)) => outcome.end(Status::Blocked, cause, vec![reason]),
        None => match &config.oracle {
            Oracle::Command(command) => {
                oracle::run(command, &config, &mut outcome, audience).await?
            }
            Oracle::Browser(own) => browser::run(own, &config, &mut outcome).await,
        },
    }
    outcome.finished_at = iso(Timestamp::now());

    let witness = Witness::new(&options.history.root, &[], &Default::default());
    let evidence = outcome.checks.iter_mut().map(|check| &mut check.evidence);
    let command = outcome.execution.iter_mut().flat_map(|execution| &mut execution.command);
    outcome
        .reasons
        .iter_mut()
        .chain(&mut outcome.warnings)
        .chain(evidence)
        .chain(command)
        .for_each(|text| *text = witness.scrub(text));
    let entry = Entry {
        flow,
        seconds,
        fallback_time: Some(started),
        ..entry(options, &config, &outcome, usage, recording.as_ref())
    };
    if let Err(error) = options.history.add(entry) {
        outcome.warnings.push(format!("the run is not in the history: {error}"));
    }
    files::write(
        &options.output,
        serde_json::to_string_pretty(&outcome).unwrap_or_default() + "\n",
    )?;
    Ok(outcome)
}

/// No result of an earlier run may stand for this one, even if this one ends early.
fn clear_output(options: &Options) -> Result<()> {
    let real = |path: &Path| path.real().or_else(|_| std::path::absolute(path)).ok();
    let inputs = [&options.config, &options.agent_result]
        .into_iter()
        .chain(&options.goal)
        .chain(&options.recording);
    if inputs.into_iter().any(|input| real(input) == real(&options.output)) {
        return Err(Error::Usage("--output names one of the inputs".to_owned()));
    }
    files::remove(&options.output)
}

fn entry<'a>(
    options: &Options,
    config: &Config,
    outcome: &Outcome,
    usage: agent::Usage,
    recording: Option<&'a (Flow, Vec<PathBuf>)>,
) -> Entry<'a> {
    // Judging one run again adds no run, and a pass does not replace its failure.
    let own_run = if options.agent.is_empty() { "" } else { &outcome.started_at };
    let binding = format!(
        "{}\n{}\n{}\n{}\n{own_run}",
        config.run_id, config.target, config.build_id, outcome.passed
    );
    let is_timed = recording.filter(|(flow, _)| flow.facts.started.is_some() && outcome.passed);
    let paths = [&options.output].into_iter().chain(&options.recording);
    Entry {
        identity: is_timed
            .and_then(|(_, files)| history::identity_of(files.first()?).ok())
            .unwrap_or(binding),
        recording: recording.map(|each| &each.0),
        verdict: Some(if outcome.passed {
            Verdict::passed(Judge::Gate)
        } else {
            Verdict::failed(Judge::Gate, outcome.cause, outcome.reasons.join("; "))
        }),
        goal: config.goal.as_ref().map(|goal| goal.goal.clone()),
        start_url: Some(config.start()),
        model: usage.model,
        steps: usage.steps,
        tokens: usage.tokens,
        evidence: paths.map(|path| files::in_project(path, &options.history.root)).collect(),
        ..Entry::default()
    }
}
