//! `tenure gate`: judges an agent's run by evidence that the agent did not write.

mod agent;
mod browser;
mod config;
mod goal;
mod oracle;
mod warnings;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use agent::AgentUsage;
use config::{GateConfig, GateOracle};
use jiff::Timestamp;
use oracle::{OracleCheck, OracleExecution};
use serde::Serialize;
use serde_json::{Value, json};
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GateStatus {
    Passed,
    Failed,
    /// There is not enough evidence to decide.
    #[default]
    Blocked,
}

/// `gate-result.json`, which is also the gate's JSON output. Its shape is a fixed contract.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GateResult {
    schema_version: u8,
    pub run_id: String,
    target: String,
    build_id: String,
    pub passed: bool,
    pub status: GateStatus,
    pub reasons: Vec<String>,
    checks: Vec<OracleCheck>,
    started_at: String,
    finished_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    execution: Option<OracleExecution>,
    pub warnings: Vec<String>,
    /// The model that actually served the run, if the run reports it.
    model: Option<String>,
    /// A short cause of failure, for the history.
    #[serde(skip)]
    cause: &'static str,
}

impl GateResult {
    pub fn to_json(&self) -> Value {
        json!(self)
    }

    fn block(&mut self, cause: &'static str, reasons: Vec<String>) {
        self.status = GateStatus::Blocked;
        self.cause = cause;
        self.reasons = reasons;
    }
}

pub async fn gate(options: &GateOptions, ui: &dyn Ui) -> Result<GateResult> {
    clear_output(options)?;
    let config = GateConfig::read(&options.config, options.goal.as_deref())?;
    let flow = flow_name(options, &config)?;
    let started = Timestamp::now();
    let mut outcome = GateResult {
        schema_version: 1,
        run_id: config.run_id.clone(),
        target: config.target.clone(),
        build_id: config.build_id.clone(),
        started_at: format!("{started:.3}"),
        warnings: warnings::config_warnings(&config),
        ..GateResult::default()
    };
    let starts_agent = !options.agent.is_empty();
    let given = (!starts_agent).then(|| config::read_json(&options.agent_result)).transpose()?;
    outcome.warnings.extend(browser::warn_if_already_passing(&config, starts_agent).await);

    let timer = Instant::now();
    let result = match given {
        Some(result) => Ok(result),
        None => agent::run(options, &config, ui).await?,
    };
    let seconds = starts_agent.then(|| timer.elapsed().as_secs_f64());
    let recording = options.recording.as_deref().map(recording::read).transpose();
    let recording = recording.unwrap_or_else(|error| {
        outcome.warnings.push(format!("the run's steps are not stored: {error}"));
        None
    });
    let usage = AgentUsage::new(result.as_ref().unwrap_or(&Value::Null), recording.as_ref());
    outcome.warnings.extend(warnings::usage_warnings(&config, &usage));
    outcome.model = usage.model.clone();
    if let Err(reason) = result.and_then(|result| agent::validate(&result, &usage, &config)) {
        outcome.block("agent failed", vec![reason]);
    } else if let Some(reason) = usage.over_budget(&config) {
        outcome.block("over budget", vec![reason]);
    } else {
        match &config.oracle {
            GateOracle::Command(command) => oracle::run(command, &config, &mut outcome, ui).await?,
            GateOracle::Browser(oracle) => oracle.run(&config, &mut outcome).await,
        }
    }
    outcome.finished_at = format!("{:.3}", Timestamp::now());

    secrets::remember_variables(secrets::environment());
    let entry = history_entry(options, &config, &outcome, usage, recording.as_ref());
    let entry = NewRun { flow, seconds, fallback_time: Some(started), ..entry };
    if let Err(error) = options.history.add(entry) {
        outcome.warnings.push(format!("the run is not in the history: {error}"));
    }
    crate::store::write_json(&options.output, &outcome.to_json(), &[])?;
    Ok(outcome)
}

fn flow_name(options: &GateOptions, config: &GateConfig) -> Result<String> {
    let file = config.goal.as_ref().map_or(&options.config, |goal| &goal.path);
    let name = config.flow.as_deref().or_else(|| file.file_name()?.to_str()?.split('.').next());
    let name = name.filter(|name| !name.is_empty()).unwrap_or("agent-run");
    Ok(FlowName::choose(options.name.as_deref(), Some(name))?.stem)
}

/// Removes an earlier run's result, so that it is not mistaken for this one's after an early exit.
fn clear_output(options: &GateOptions) -> Result<()> {
    let real = |path: &Path| path.real_path().or_else(|_| std::path::absolute(path)).ok();
    let required = [&options.config, &options.agent_result].into_iter();
    let mut inputs = required.chain(&options.goal).chain(&options.recording);
    if inputs.any(|input| real(input) == real(&options.output)) {
        return Err(Error::Usage("--output names one of the inputs".to_owned()));
    }
    files::remove(&options.output)
}

fn history_entry<'a>(
    options: &GateOptions,
    config: &GateConfig,
    outcome: &GateResult,
    usage: AgentUsage,
    recording: Option<&'a Flow>,
) -> NewRun<'a> {
    // Judging one run again adds no run, and a pass does not replace its failure.
    let started = if options.agent.is_empty() { "" } else { &outcome.started_at };
    let GateResult { run_id, target, build_id, passed, .. } = outcome;
    let is_timed = recording.is_some_and(|flow| flow.metadata.started.is_some());
    let path = options.recording.as_ref().filter(|_| is_timed && *passed);
    let digest =
        path.and_then(|path| files::digest_file(recording::find_recordings(path, 3).first()?).ok());
    let paths = [&options.output].into_iter().chain(&options.recording);
    NewRun {
        identity: digest.unwrap_or(format!("{run_id}\n{target}\n{build_id}\n{passed}\n{started}")),
        recording,
        verdict: Some(if outcome.passed {
            RunVerdict::passed(VerdictSource::Gate)
        } else {
            RunVerdict::failed(VerdictSource::Gate, outcome.cause, outcome.reasons.join("; "))
        }),
        goal: config.goal.as_ref().map(|goal| goal.goal.clone()),
        start_url: Some(config.start_url()),
        model: usage.model,
        steps: usage.steps,
        tokens: usage.tokens,
        evidence: paths.map(|path| files::project_relative(path, &options.history.root)).collect(),
        ..NewRun::default()
    }
}
