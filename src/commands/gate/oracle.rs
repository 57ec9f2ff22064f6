//! Runs the user's oracle command, and evaluates the evidence that it writes.

use serde::Deserialize;
use tenure_core::text::{excerpt, quoted};

use super::config::{self, GateConfig, OracleCommand};
use super::{GateResult, GateStatus};
use crate::sys::error::Result;
use crate::sys::process::{self, OutputLog, ProcessOutcome};
use crate::sys::temp::TempFolder;
use crate::sys::ui::Ui;

#[derive(Deserialize)]
pub struct OracleCheck {
    pub id: String,
    pub status: CheckStatus,
    pub observed: bool,
    pub evidence: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Passed,
    Failed,
}

/// How the oracle command ended. Its output goes to a file, so it is never truncated or blocking.
#[derive(Default)]
pub struct OracleExecution {
    pub command: Vec<String>,
    pub code: Option<i32>,
    pub signal: Option<String>,
    pub timed_out: bool,
    pub launch_error: Option<String>,
    pub forced_settlement: bool,
    pub output_truncated: bool,
}

pub async fn run(
    oracle: &OracleCommand,
    config: &GateConfig,
    outcome: &mut GateResult,
    ui: &dyn Ui,
) -> Result<()> {
    let folder = TempFolder::new()?;
    let file = folder.join("evidence.json");
    let mut command = process::command_from_args(&oracle.argv);
    command.current_dir(&oracle.folder).envs(config.env_vars()).env("QA_ORACLE_EVIDENCE", &file);
    let _log = OutputLog::attach(&mut command)?;
    ui.progress("Running the oracle");
    let mut execution =
        OracleExecution { command: oracle.argv.clone(), ..OracleExecution::default() };
    let problem = match process::run_with_timeout(&mut command, oracle.timeout).await {
        ProcessOutcome::Exited(status) => {
            (execution.code, execution.signal) = (status.code(), process::signal_name(status));
            status.code().is_none().then(|| format!("the oracle was ended by a signal ({status})"))
        }
        ProcessOutcome::TimedOut => {
            (execution.timed_out, execution.signal) = (true, Some("SIGKILL".to_owned()));
            Some(format!("the oracle did not end within {} ms", oracle.timeout.as_millis()))
        }
        ProcessOutcome::NotStarted(error) => Some(format!(
            "the oracle did not start: {}",
            execution.launch_error.insert(error.to_string())
        )),
    };
    let code = execution.code.unwrap_or_default();
    outcome.execution = Some(execution);
    match problem.map_or_else(|| read_evidence(&file, config), Err) {
        Ok(checks) => evaluate_checks(checks, &oracle.required_checks, code, outcome),
        Err(reason) => outcome.set_verdict(GateStatus::Blocked, "no evidence", vec![reason]),
    }
    Ok(())
}

fn read_evidence(
    file: &std::path::Path,
    config: &GateConfig,
) -> std::result::Result<Vec<OracleCheck>, String> {
    file.is_file().then_some(()).ok_or("the oracle wrote no evidence to QA_ORACLE_EVIDENCE")?;
    let document =
        config::read_json(file).map_err(|_| "the oracle's evidence is not valid JSON")?;
    config
        .matches_run(&document)
        .then_some(())
        .ok_or("the oracle's evidence lacks this run's schemaVersion, runId, target and buildId")?;
    let is_object = document["checks"].as_array().is_some_and(|all| {
        all.iter().all(|check| check.is_object() && check["status"].is_string())
    });
    let checks = Vec::<OracleCheck>::deserialize(&document["checks"]).ok().filter(|_| is_object);
    let is_sound = |checks: &Vec<OracleCheck>| {
        config::are_valid_check_ids(checks.iter().map(|check| &check.id))
            && checks.iter().all(|check| !check.evidence.trim().is_empty())
    };
    Ok(checks.filter(is_sound).ok_or("the oracle's evidence needs 1 to 200 checks, each with a unique id, a status, observed and evidence")?)
}

pub fn evaluate_checks(
    checks: Vec<OracleCheck>,
    required: &[String],
    code: i32,
    outcome: &mut GateResult,
) {
    let absent = required
        .iter()
        .filter(|id| checks.iter().all(|check| check.id != **id))
        .map(|id| format!("the required check {} is absent", quoted(id)));
    let unobserved = checks
        .iter()
        .filter(|check| !check.observed)
        .map(|check| format!("the check {} was not observed", quoted(&check.id)));
    let blocking: Vec<String> = absent.chain(unobserved).collect();
    let failed = checks.iter().filter(|check| check.status == CheckStatus::Failed);
    let failed = failed.map(|check| {
        format!("the check {} failed: {}", quoted(&check.id), excerpt(&check.evidence, 300))
    });
    let failing: Vec<String> =
        failed.chain((code != 0).then(|| format!("the oracle exited with {code}"))).collect();
    match () {
        () if !blocking.is_empty() => {
            outcome.set_verdict(GateStatus::Blocked, "no evidence", blocking)
        }
        () if !failing.is_empty() => {
            outcome.set_verdict(GateStatus::Failed, "check failed", failing)
        }
        () => outcome.set_verdict(GateStatus::Passed, "", Vec::new()),
    }
    outcome.checks = checks;
}
