//! Reads and validates the gate's config. An invalid one ends the command with no verdict.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::browser::BrowserOracle;
use super::goal::Goal;
use crate::sys::error::{Error, Result};
use crate::sys::files;

const FIX_HINT: &str = "Fix the file; docs/gate.md describes it.";
pub const MAX_CHECKS: usize = 200;

pub struct GateConfig {
    /// Paths in the config are relative to this folder.
    pub folder: PathBuf,
    pub run_id: String,
    pub target: String,
    pub build_id: String,
    pub max_steps: u64,
    pub max_tokens: Option<u64>,
    pub model: Option<String>,
    pub flow: Option<String>,
    pub goal: Option<Goal>,
    pub oracle: GateOracle,
}

pub enum GateOracle {
    Command(OracleCommand),
    Browser(BrowserOracle),
}

pub struct OracleCommand {
    /// The program, then its arguments.
    pub argv: Vec<String>,
    pub folder: PathBuf,
    pub timeout: Duration,
    pub required_checks: Vec<String>,
}

pub fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_str(&files::read_text(path)?).map_err(|error| {
        Error::input(path, Some(error.line()), files::describe_json_error(&error), FIX_HINT)
    })
}

/// An integer from 1 to `most`. As in JavaScript, 3.0 counts as an integer.
pub fn positive_integer(value: &Value, most: u64) -> Option<u64> {
    value
        .as_f64()
        .filter(|number| number.fract() == 0.0 && (1.0..=most as f64).contains(number))
        .map(|number| number as u64)
}

pub fn non_blank_string(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

pub fn are_valid_check_ids<'a>(ids: impl ExactSizeIterator<Item = &'a String>) -> bool {
    let count = ids.len();
    (1..=MAX_CHECKS).contains(&count)
        && ids.filter(|id| !id.trim().is_empty()).collect::<std::collections::BTreeSet<_>>().len()
            == count
}

impl GateConfig {
    pub fn read(path: &Path, goal: Option<&Path>) -> Result<Self> {
        let (config, folder) =
            (read_json(path)?, std::path::absolute(path).unwrap_or_default().with_file_name(""));
        let must =
            |key: &str, be: &str| Error::input(path, None, format!("{key} must be {be}"), FIX_HINT);
        let bound = |key: &str| {
            non_blank_string(&config[key]).ok_or_else(|| must(key, "a non-blank string"))
        };
        positive_integer(&config["schemaVersion"], 1).ok_or_else(|| must("schemaVersion", "1"))?;
        let is_web = |url: url::Url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().is_none()
        };
        let target =
            Some(bound("target")?).filter(|target| url::Url::parse(target).is_ok_and(is_web));
        let max_tokens = config.get("maxTokens").map(|most| {
            positive_integer(most, u64::MAX)
                .ok_or_else(|| must("maxTokens", "a whole number above 0"))
        });
        let goal = goal
            .map(Path::to_owned)
            .or(non_blank_string(&config["goalFile"]).map(|file| folder.join(file)))
            .map(|file| Goal::read(&file))
            .transpose()?;

        let given = &config["oracle"];
        let oracle = match (&goal, given.get("browser").filter(|_| given.get("command").is_none()))
        {
            (_, Some(own)) => GateOracle::Browser(
                BrowserOracle::deserialize(own)
                    .map_err(|error| must("oracle.browser", &format!("valid: {error}")))?,
            ),
            (Some(goal), _) if given.is_null() => GateOracle::Browser(goal.to_oracle()),
            _ => {
                let list = |key: &str| Vec::<String>::deserialize(&given[key]).ok();
                let program = non_blank_string(&given["command"])
                    .ok_or_else(|| must("oracle.command", "a non-blank string"))?;
                let cwd = given
                    .get("cwd")
                    .map(|cwd| {
                        non_blank_string(cwd)
                            .ok_or_else(|| must("oracle.cwd", "a non-blank string"))
                    })
                    .transpose()?;
                GateOracle::Command(OracleCommand {
                    argv: [
                        vec![program],
                        list("args").ok_or_else(|| must("oracle.args", "a list of strings"))?,
                    ]
                    .concat(),
                    folder: folder.join(cwd.unwrap_or_default()),
                    timeout: Duration::from_millis(
                        positive_integer(&given["timeoutMs"], 600_000).ok_or_else(|| {
                            must("oracle.timeoutMs", "a whole number from 1 to 600000")
                        })?,
                    ),
                    required_checks: list("requiredChecks")
                        .filter(|ids| are_valid_check_ids(ids.iter()))
                        .ok_or_else(|| {
                            must("oracle.requiredChecks", "1 to 200 distinct strings")
                        })?,
                })
            }
        };
        if matches!(&oracle, GateOracle::Browser(own) if !own.is_specific()) {
            return Err(must(
                "the browser oracle",
                "given a text, role or URL to expect, in oracle.browser.expect or in quotes under SUCCESS",
            ));
        }
        Ok(Self {
            run_id: bound("runId")?,
            target: target
                .ok_or_else(|| must("target", "an http or https URL without credentials"))?,
            build_id: bound("buildId")?,
            max_steps: positive_integer(&config["maxSteps"], 1000)
                .ok_or_else(|| must("maxSteps", "a whole number from 1 to 1000"))?,
            max_tokens: max_tokens.transpose()?,
            model: non_blank_string(&config["model"]),
            flow: non_blank_string(&config["flow"]),
            folder,
            goal,
            oracle,
        })
    }

    pub fn matches_run(&self, document: &Value) -> bool {
        positive_integer(&document["schemaVersion"], 1).is_some()
            && document["runId"] == self.run_id
            && document["target"] == self.target
            && document["buildId"] == self.build_id
    }

    pub fn env_vars(&self) -> [(&'static str, &str); 3] {
        [("QA_RUN_ID", &self.run_id), ("QA_TARGET", &self.target), ("QA_BUILD_ID", &self.build_id)]
    }

    /// Resolves `address` on the target's origin, ignoring any origin of its own.
    pub fn resolve_url(&self, address: &str) -> String {
        let relative = tenure_core::flow::url::relative(address);
        let joined = url::Url::parse(&self.target)
            .and_then(|target| target.join(&relative))
            .map(String::from);
        joined
            .ok()
            .filter(|url| {
                tenure_core::flow::url::origin(url) == tenure_core::flow::url::origin(&self.target)
            })
            .unwrap_or(self.target.clone())
    }

    pub fn start_url(&self) -> String {
        self.goal
            .as_ref()
            .and_then(|goal| goal.start.as_ref())
            .map_or(self.target.clone(), |start| self.resolve_url(start))
    }
}
