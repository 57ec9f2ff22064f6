//! Runs the agent's command, reads its result, and checks it against the budgets.

use serde_json::Value;
use tenure_core::flow::Flow;

use super::GateOptions;
use super::config::{self, GateConfig};
use crate::sys::error::Result;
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
    pub fn from_result(result: &Value, recording: Option<&Flow>) -> Self {
        let (facts, usage) = (recording.map(|flow| &flow.metadata), &result["usage"]);
        let first = |values: [&Value; 3]| values.into_iter().find_map(Value::as_u64);
        let summed =
            first([&usage["input_tokens"], &usage["inputTokens"], &usage["prompt_tokens"]]).map(
                |input| {
                    input.saturating_add(
                        first([
                            &usage["output_tokens"],
                            &usage["outputTokens"],
                            &usage["completion_tokens"],
                        ])
                        .unwrap_or_default(),
                    )
                },
            );
        let told =
            first([&result["tokens"], &usage["total_tokens"], &usage["totalTokens"]]).or(summed);
        Self {
            model: facts
                .and_then(|facts| facts.model.clone())
                .or(config::non_blank_string(&result["model"])),
            steps: config::positive_integer(&result["steps"], u64::MAX).map(|steps| steps as usize),
            tokens: facts.and_then(|facts| facts.tokens).max(told),
        }
    }
}

/// Runs the agent once, with no retry. Returns its result, or why there is none.
pub async fn run(
    options: &GateOptions,
    config: &GateConfig,
    ui: &dyn Ui,
) -> Result<std::result::Result<Value, String>> {
    files::remove(&options.agent_result)?;
    ui.announce(&format!(
        "Running the agent on {}, for at most {} s",
        config.target,
        options.time_budget.as_secs_f64()
    ));
    let mut command = process::command_from_args(&options.agent);
    command
        .envs(config.env_vars())
        .env("QA_AGENT_RESULT", &options.agent_result)
        .env("QA_MAX_STEPS", config.max_steps.to_string());
    command
        .envs(config.goal.iter().map(|goal| ("QA_GOAL", &goal.path)))
        .envs(config.model.iter().map(|model| ("QA_MODEL", model)));
    // Standard output is for the verdict.
    command.stdout(std::io::stderr());
    Ok(match process::run_with_timeout(&mut command, options.time_budget).await {
        ProcessOutcome::Exited(status) if status.success() => {
            config::read_json(&options.agent_result)
                .map_err(|error| format!("the agent left no usable result: {error}"))
        }
        ProcessOutcome::Exited(status) => Err(format!("the agent's command failed ({status})")),
        ProcessOutcome::TimedOut => Err(format!(
            "the agent ran over its time budget of {} s",
            options.time_budget.as_secs_f64()
        )),
        ProcessOutcome::NotStarted(error) => {
            Err(format!("the agent's command did not start: {error}"))
        }
    })
}

/// A cause and a reason, if the result is rejected before the oracle runs. `passed` is ignored.
pub fn rejection_reason(
    result: &Value,
    call: &AgentUsage,
    config: &GateConfig,
) -> Option<(&'static str, String)> {
    let over_tokens = call.tokens.zip(config.max_tokens).filter(|(used, most)| used > most);
    Some(match (call.steps, over_tokens) {
        _ if !config.matches_run(result) => (
            "agent failed",
            "the agent's result lacks this run's schemaVersion, runId, target and buildId"
                .to_owned(),
        ),
        _ if result["completed"] != true => {
            ("agent failed", "the agent did not complete its run".to_owned())
        }
        (None, _) => ("agent failed", "the agent's result has no count of steps".to_owned()),
        (Some(steps), _) if steps as u64 > config.max_steps => (
            "over budget",
            format!("the agent took {steps} steps, and its budget is {}", config.max_steps),
        ),
        (_, Some((used, most))) => {
            ("over budget", format!("the agent used {used} tokens, and its budget is {most}"))
        }
        _ => return None,
    })
}
