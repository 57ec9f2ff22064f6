//! Runs the team's oracle, and weighs the evidence that it leaves.

use serde::{Deserialize, Serialize};
use tenure_core::text::{excerpt, quoted};

use super::config::{self, Command, Config};
use super::{Outcome, Status};
use crate::sys::error::{Error, Result};
use crate::sys::process::{self, Ending, Log};
use crate::sys::ui::Audience;

#[derive(Serialize, Deserialize)]
pub struct Check {
    pub id: String,
    pub status: CheckStatus,
    pub observed: bool,
    pub evidence: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Passed,
    Failed,
}

/// Its output goes to a file, so it is never cut short and never holds the gate up.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Execution {
    pub command: Vec<String>,
    code: Option<i32>,
    signal: Option<String>,
    timed_out: bool,
    launch_error: Option<String>,
    forced_settlement: bool,
    output_truncated: bool,
}

pub async fn run(
    oracle: &Command,
    config: &Config,
    outcome: &mut Outcome,
    audience: &dyn Audience,
) -> Result<()> {
    let folder = tempfile::tempdir().map_err(Error::file("write in", &std::env::temp_dir()))?;
    let file = folder.path().join("evidence.json");
    let mut command = process::program(&oracle.words);
    command.current_dir(&oracle.folder).envs(config.variables()).env("QA_ORACLE_EVIDENCE", &file);
    let _log = Log::attach(&mut command)?;
    audience.progress("Running the oracle");
    let mut execution = Execution { command: oracle.words.clone(), ..Execution::default() };
    let problem = match process::run_within(&mut command, oracle.timeout).await {
        Ending::Exited(status) => {
            (execution.code, execution.signal) = (status.code(), process::signal_name(status));
            status.code().is_none().then(|| format!("the oracle was ended by a signal ({status})"))
        }
        Ending::TimedOut => {
            (execution.timed_out, execution.signal) = (true, Some("SIGKILL".to_owned()));
            Some(format!("the oracle did not end within {} ms", oracle.timeout.as_millis()))
        }
        Ending::NotStarted(error) => Some(format!(
            "the oracle did not start: {}",
            execution.launch_error.insert(error.to_string())
        )),
    };
    let code = execution.code.unwrap_or_default();
    outcome.execution = Some(execution);
    match problem.map_or_else(|| evidence(&file, config), Err) {
        Ok(checks) => weigh(checks, &oracle.required, code, outcome),
        Err(reason) => outcome.end(Status::Blocked, "no evidence", vec![reason]),
    }
    Ok(())
}

fn evidence(file: &std::path::Path, config: &Config) -> std::result::Result<Vec<Check>, String> {
    file.is_file().then_some(()).ok_or("the oracle wrote no evidence to QA_ORACLE_EVIDENCE")?;
    let document =
        config::read_json(file).map_err(|_| "the oracle's evidence is not valid JSON")?;
    config
        .binds(&document)
        .then_some(())
        .ok_or("the oracle's evidence lacks this run's schemaVersion, runId, target and buildId")?;
    let is_object = document["checks"].as_array().is_some_and(|all| {
        all.iter().all(|check| check.is_object() && check["status"].is_string())
    });
    let checks = Vec::<Check>::deserialize(&document["checks"]).ok().filter(|_| is_object);
    let is_sound = |checks: &Vec<Check>| {
        config::are_distinct(checks.iter().map(|check| &check.id))
            && checks.iter().all(|check| !check.evidence.trim().is_empty())
    };
    Ok(checks.filter(is_sound).ok_or("the oracle's evidence needs 1 to 200 checks, each with an id of its own, a status, observed and evidence")?)
}

pub fn weigh(checks: Vec<Check>, required: &[String], code: i32, outcome: &mut Outcome) {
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
        () if !blocking.is_empty() => outcome.end(Status::Blocked, "no evidence", blocking),
        () if !failing.is_empty() => outcome.end(Status::Failed, "check failed", failing),
        () => outcome.end(Status::Passed, "", Vec::new()),
    }
    outcome.checks = checks;
}
