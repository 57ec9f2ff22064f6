//! Runs the agent's command, reads its result, and checks it against the budgets.

use serde_json::Value;
use tenure_core::flow::Flow;

use super::GateOptions;
use super::config::{GateConfig, non_blank_string, positive_integer, read_json};
use crate::sys::error::Error;
use crate::sys::files;
use crate::sys::process::{self, ProcessOutcome};
use crate::sys::ui::Ui;

pub struct AgentUsage {
    pub model: Option<String>,
    pub steps: Option<usize>,
    pub tokens: Option<u64>,
}

impl AgentUsage {
    /// The recording is trusted over what the agent reports.
    pub fn new(result: &Value, recording: Option<&Flow>) -> Self {
        let usage = |keys: &[&str]| keys.iter().find_map(|key| result["usage"][key].as_u64());
        let input = usage(&["input_tokens", "inputTokens", "prompt_tokens"]);
        let output = usage(&["output_tokens", "outputTokens", "completion_tokens"]);
        let sum = input.map(|input| input.saturating_add(output.unwrap_or_default()));
        let total = result["tokens"].as_u64().or(usage(&["total_tokens", "totalTokens"])).or(sum);
        let model = recording.and_then(|flow| flow.metadata.model.clone());
        Self {
            model: model.or(non_blank_string(&result["model"])),
            steps: positive_integer(&result["steps"], u64::MAX).map(|steps| steps as usize),
            tokens: recording.and_then(|flow| flow.metadata.tokens).max(total),
        }
    }

    pub fn over_budget(&self, config: &GateConfig) -> Option<String> {
        if let Some(steps) = self.steps.filter(|steps| *steps as u64 > config.max_steps) {
            let budget = config.max_steps;
            return Some(format!("the agent took {steps} steps, and its budget is {budget}"));
        }
        let (used, budget) = self.tokens.zip(config.max_tokens)?;
        (used > budget).then(|| format!("the agent used {used} tokens, and its budget is {budget}"))
    }
}

/// Runs the agent once, with no retry. Returns its result, or why there is none.
pub async fn run(
    options: &GateOptions,
    config: &GateConfig,
    ui: &dyn Ui,
) -> Result<Result<Value, String>, Error> {
    files::remove(&options.agent_result)?;
    let seconds = options.time_budget.as_secs_f64();
    ui.announce(&format!("Running the agent on {}, for at most {seconds} s", config.target));
    let mut command = process::command_from_args(&options.agent);
    command.envs(config.env_vars()).env("QA_AGENT_RESULT", &options.agent_result);
    command.env("QA_MAX_STEPS", config.max_steps.to_string());
    command.envs(config.goal.iter().map(|goal| ("QA_GOAL", &goal.path)));
    command.envs(config.model.iter().map(|model| ("QA_MODEL", model)));
    // Standard output is for the verdict.
    command.stdout(std::io::stderr());
    Ok(match process::run_with_timeout(&mut command, options.time_budget).await {
        ProcessOutcome::Exited(status) if status.success() => read_json(&options.agent_result)
            .map_err(|error| format!("the agent left no usable result: {error}")),
        ProcessOutcome::Exited(status) => Err(format!("the agent's command failed ({status})")),
        ProcessOutcome::TimedOut => {
            Err(format!("the agent ran over its time budget of {seconds} s"))
        }
        ProcessOutcome::NotStarted(error) => {
            Err(format!("the agent's command did not start: {error}"))
        }
    })
}

/// Rejects a result before the oracle runs. Its `passed` is ignored.
pub fn validate(result: &Value, usage: &AgentUsage, config: &GateConfig) -> Result<(), String> {
    if !config.matches_run(result) {
        Err("the agent's result lacks this run's schemaVersion, runId, target and buildId".into())
    } else if result["completed"] != true {
        Err("the agent did not complete its run".into())
    } else if usage.steps.is_none() {
        Err("the agent's result has no count of steps".into())
    } else {
        Ok(())
    }
}
