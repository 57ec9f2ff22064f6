//! Runs the user's oracle command, and evaluates the evidence that it writes.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tenure_core::text::{excerpt, quoted};

use super::config::{self, GateConfig, OracleCommand};
use super::{GateResult, GateStatus};
use crate::sys::error::Error;
use crate::sys::process::{self, OutputLog, ProcessOutcome};
use crate::sys::temp::TempFolder;
use crate::sys::ui::Ui;

#[derive(Deserialize, Serialize)]
pub struct OracleCheck {
    pub id: String,
    pub status: CheckStatus,
    pub observed: bool,
    pub evidence: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Passed,
    Failed,
}

/// How the oracle command ended. Its output goes to a file, so it is never truncated or blocking.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OracleExecution {
    command: Vec<String>,
    code: Option<i32>,
    signal: Option<String>,
    timed_out: bool,
    launch_error: Option<String>,
    forced_settlement: bool,
    output_truncated: bool,
}

pub async fn run(
    oracle: &OracleCommand,
    config: &GateConfig,
    outcome: &mut GateResult,
    ui: &dyn Ui,
) -> Result<(), Error> {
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
        Ok(checks) => outcome.evaluate(checks, &oracle.required_checks, code),
        Err(reason) => outcome.block("no evidence", vec![reason]),
    }
    Ok(())
}

fn read_evidence(file: &Path, config: &GateConfig) -> Result<Vec<OracleCheck>, String> {
    if !file.is_file() {
        return Err("the oracle wrote no evidence to QA_ORACLE_EVIDENCE".into());
    }
    let json = config::read_json(file).map_err(|_| "the oracle's evidence is not valid JSON")?;
    if !config.matches_run(&json) {
        return Err(
            "the oracle's evidence lacks this run's schemaVersion, runId, target and buildId"
                .into(),
        );
    }
    let checks = Vec::<OracleCheck>::deserialize(&json["checks"]).unwrap_or_default();
    // Serde would also take an array for a check, and an object for its status.
    let is_valid = (0..checks.len()).all(|index| json["checks"][index]["status"].is_string())
        && config::are_valid_check_ids(checks.iter().map(|check| &check.id))
        && checks.iter().all(|check| !check.evidence.trim().is_empty());
    Ok(is_valid.then_some(checks).ok_or("the oracle's evidence needs 1 to 200 checks, each with a unique id, a status, observed and evidence")?)
}

impl GateResult {
    pub(super) fn evaluate(&mut self, checks: Vec<OracleCheck>, required: &[String], code: i32) {
        let mut missing = Vec::new();
        let mut failures = Vec::new();
        for id in required.iter().filter(|id| checks.iter().all(|check| check.id != **id)) {
            missing.push(format!("the required check {} is absent", quoted(id)));
        }
        for OracleCheck { id, status, observed, evidence } in &checks {
            if !observed {
                missing.push(format!("the check {} was not observed", quoted(id)));
            } else if *status == CheckStatus::Failed {
                failures.push(format!(
                    "the check {} failed: {}",
                    quoted(id),
                    excerpt(evidence, 300)
                ));
            }
        }
        failures.extend((code != 0).then(|| format!("the oracle exited with {code}")));
        self.checks = checks;
        if !missing.is_empty() {
            return self.block("no evidence", missing);
        }
        self.passed = failures.is_empty();
        self.status = if self.passed { GateStatus::Passed } else { GateStatus::Failed };
        self.cause = if self.passed { "" } else { "check failed" };
        self.reasons = failures;
    }
}
