//! `tenure gate`: judges an agent's run by evidence that the agent did not write.

mod agent;
mod browser;
mod config;
mod goal;
mod oracle;
mod report;
mod warnings;

use std::path::{Path, PathBuf};
use std::time::Duration;

use config::{GateConfig, GateOracle};
use jiff::Timestamp;
use oracle::{OracleCheck, OracleExecution};
use serde_json::Value;
use tenure_core::flow::Flow;

use crate::commands::graduate::FlowName;
use crate::formats::recording;
use crate::store::history::{History, NewRun, RunVerdict, VerdictSource};
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};
use crate::sys::secrets;
use crate::sys::ui::Ui;

pub struct GateOptions {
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GateStatus {
    Passed,
    Failed,
    /// There is not enough evidence to decide.
    #[default]
    Blocked,
}

#[derive(Default)]
pub struct GateResult {
    pub run_id: String,
    target: String,
    build_id: String,
    pub passed: bool,
    pub status: GateStatus,
    pub reasons: Vec<String>,
    checks: Vec<OracleCheck>,
    started_at: String,
    finished_at: String,
    execution: Option<OracleExecution>,
    pub warnings: Vec<String>,
    /// The model that actually served the run, if the run reports it.
    model: Option<String>,
    /// A short cause of failure, for the history.
    cause: &'static str,
}

impl GateResult {
    fn set_verdict(&mut self, status: GateStatus, cause: &'static str, reasons: Vec<String>) {
        (self.status, self.cause, self.reasons, self.passed) =
            (status, cause, reasons, status == GateStatus::Passed);
    }
}

fn format_timestamp(time: Timestamp) -> String {
    format!("{time:.3}")
}

pub async fn gate(options: &GateOptions, ui: &dyn Ui) -> Result<GateResult> {
    clear_output(options)?;
    let config = GateConfig::read(&options.config, options.goal.as_deref())?;
    let stem = |path: &Path| Some(path.file_name()?.to_str()?.split('.').next()?.to_owned());
    let suggested = config
        .flow
        .clone()
        .or_else(|| stem(config.goal.as_ref().map_or(&options.config, |goal| &goal.path)));
    let flow = FlowName::choose(
        options.name.as_deref(),
        suggested.as_deref().filter(|name| !name.is_empty()).or(Some("agent-run")),
    )?
    .stem;
    let (started, starts_agent) = (Timestamp::now(), !options.agent.is_empty());
    let mut outcome = GateResult {
        run_id: config.run_id.clone(),
        target: config.target.clone(),
        build_id: config.build_id.clone(),
        started_at: format_timestamp(started),
        warnings: warnings::config_warnings(&config),
        ..GateResult::default()
    };
    let given = (!starts_agent).then(|| config::read_json(&options.agent_result)).transpose()?;
    outcome.warnings.extend(browser::warn_if_already_passing(&config, starts_agent).await);

    let (result, seconds) = match given {
        Some(result) => (Ok(result), None),
        None => {
            let began = std::time::Instant::now();
            (agent::run(options, &config, ui).await?, Some(began.elapsed().as_secs_f64()))
        }
    };
    let recording = options
        .recording
        .as_deref()
        .map(|path| Ok::<_, Error>((recording::read(path)?, recording::find_recordings(path, 3))));
    let recording = recording.transpose().unwrap_or_else(|error| {
        outcome.warnings.push(format!("the run's steps are not stored: {error}"));
        None
    });
    let call = agent::AgentUsage::from_result(
        result.as_ref().unwrap_or(&Value::Null),
        recording.as_ref().map(|each| &each.0),
    );
    outcome.warnings.extend(warnings::usage_warnings(&config, &call));
    outcome.model = call.model.clone();
    match result.map_or_else(
        |reason| Some(("agent failed", reason)),
        |result| agent::rejection_reason(&result, &call, &config),
    ) {
        Some((cause, reason)) => outcome.set_verdict(GateStatus::Blocked, cause, vec![reason]),
        None => match &config.oracle {
            GateOracle::Command(command) => oracle::run(command, &config, &mut outcome, ui).await?,
            GateOracle::Browser(own) => browser::run(own, &config, &mut outcome).await,
        },
    }
    outcome.finished_at = format_timestamp(Timestamp::now());

    secrets::remember_variables(secrets::environment());
    let entry = NewRun {
        flow,
        seconds,
        fallback_time: Some(started),
        ..history_entry(options, &config, &outcome, call, recording.as_ref())
    };
    if let Err(error) = options.history.add(entry) {
        outcome.warnings.push(format!("the run is not in the history: {error}"));
    }
    crate::store::write_json(&options.output, &outcome.to_json(), &[])?;
    Ok(outcome)
}

/// Removes an earlier run's result, so that it is not mistaken for this one's after an early exit.
fn clear_output(options: &GateOptions) -> Result<()> {
    let real = |path: &Path| path.real_path().or_else(|_| std::path::absolute(path)).ok();
    let inputs = [&options.config, &options.agent_result]
        .into_iter()
        .chain(&options.goal)
        .chain(&options.recording);
    if inputs.into_iter().any(|input| real(input) == real(&options.output)) {
        return Err(Error::Usage("--output names one of the inputs".to_owned()));
    }
    files::remove(&options.output)
}

fn history_entry<'a>(
    options: &GateOptions,
    config: &GateConfig,
    outcome: &GateResult,
    call: agent::AgentUsage,
    recording: Option<&'a (Flow, Vec<PathBuf>)>,
) -> NewRun<'a> {
    // Judging one run again adds no run, and a pass does not replace its failure.
    let own_run = if options.agent.is_empty() { "" } else { &outcome.started_at };
    let binding = format!(
        "{}\n{}\n{}\n{}\n{own_run}",
        config.run_id, config.target, config.build_id, outcome.passed
    );
    let is_timed = recording.filter(|(flow, _)| flow.metadata.started.is_some() && outcome.passed);
    let paths = [&options.output].into_iter().chain(&options.recording);
    NewRun {
        identity: is_timed
            .and_then(|(_, files)| files::digest_file(files.first()?).ok())
            .unwrap_or(binding),
        recording: recording.map(|each| &each.0),
        verdict: Some(if outcome.passed {
            RunVerdict::passed(VerdictSource::Gate)
        } else {
            RunVerdict::failed(VerdictSource::Gate, outcome.cause, outcome.reasons.join("; "))
        }),
        goal: config.goal.as_ref().map(|goal| goal.goal.clone()),
        start_url: Some(config.start_url()),
        model: call.model,
        steps: call.steps,
        tokens: call.tokens,
        evidence: paths.map(|path| files::project_relative(path, &options.history.root)).collect(),
        ..NewRun::default()
    }
}
