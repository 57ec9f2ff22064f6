//! The gate's config. What is wrong with it ends the command before anything is judged.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::browser::BrowserOracle;
use super::goal::Goal;
use crate::sys::error::{Error, Result};
use crate::sys::files;

const FIX: &str = "Repair that; docs/gate.md describes the file.";
pub const MOST_CHECKS: usize = 200;

pub struct Config {
    /// Its paths are relative to this.
    pub folder: PathBuf,
    pub run_id: String,
    pub target: String,
    pub build_id: String,
    pub max_steps: u64,
    pub max_tokens: Option<u64>,
    pub model: Option<String>,
    pub flow: Option<String>,
    pub goal: Option<Goal>,
    pub oracle: Oracle,
}

pub enum Oracle {
    Command(Command),
    Browser(BrowserOracle),
}

pub struct Command {
    /// The program, then its arguments.
    pub words: Vec<String>,
    pub folder: PathBuf,
    pub timeout: Duration,
    pub required: Vec<String>,
}

pub fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_str(&files::read_text(path)?)
        .map_err(|error| Error::input(path, Some(error.line()), files::json_problem(&error), FIX))
}

/// As in JavaScript, where 3.0 is one.
pub fn whole_number(value: &Value, most: u64) -> Option<u64> {
    value
        .as_f64()
        .filter(|number| number.fract() == 0.0 && (1.0..=most as f64).contains(number))
        .map(|number| number as u64)
}

pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

pub fn are_distinct<'a>(ids: impl ExactSizeIterator<Item = &'a String>) -> bool {
    let count = ids.len();
    (1..=MOST_CHECKS).contains(&count)
        && ids.filter(|id| !id.trim().is_empty()).collect::<std::collections::BTreeSet<_>>().len()
            == count
}

impl Config {
    pub fn read(path: &Path, goal: Option<&Path>) -> Result<Self> {
        let (config, folder) =
            (read_json(path)?, std::path::absolute(path).unwrap_or_default().with_file_name(""));
        let must =
            |key: &str, be: &str| Error::input(path, None, format!("{key} must be {be}"), FIX);
        let bound =
            |key: &str| text(&config[key]).ok_or_else(|| must(key, "a text that is not blank"));
        whole_number(&config["schemaVersion"], 1).ok_or_else(|| must("schemaVersion", "1"))?;
        let is_web = |url: url::Url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().is_none()
        };
        let target =
            Some(bound("target")?).filter(|target| url::Url::parse(target).is_ok_and(is_web));
        let max_tokens = config.get("maxTokens").map(|most| {
            whole_number(most, u64::MAX).ok_or_else(|| must("maxTokens", "a whole number above 0"))
        });
        let goal = goal
            .map(Path::to_owned)
            .or(text(&config["goalFile"]).map(|file| folder.join(file)))
            .map(|file| Goal::read(&file))
            .transpose()?;

        let given = &config["oracle"];
        let oracle = match (&goal, given.get("browser").filter(|_| given.get("command").is_none()))
        {
            (_, Some(own)) => Oracle::Browser(
                BrowserOracle::deserialize(own)
                    .map_err(|error| must("oracle.browser", &format!("valid: {error}")))?,
            ),
            (Some(goal), _) if given.is_null() => Oracle::Browser(goal.oracle()),
            _ => {
                let list = |key: &str| Vec::<String>::deserialize(&given[key]).ok();
                let program = text(&given["command"])
                    .ok_or_else(|| must("oracle.command", "a text that is not blank"))?;
                let cwd = given
                    .get("cwd")
                    .map(|cwd| {
                        text(cwd).ok_or_else(|| must("oracle.cwd", "a text that is not blank"))
                    })
                    .transpose()?;
                Oracle::Command(Command {
                    words: [
                        vec![program],
                        list("args").ok_or_else(|| must("oracle.args", "a list of texts"))?,
                    ]
                    .concat(),
                    folder: folder.join(cwd.unwrap_or_default()),
                    timeout: Duration::from_millis(
                        whole_number(&given["timeoutMs"], 600_000).ok_or_else(|| {
                            must("oracle.timeoutMs", "a whole number from 1 to 600000")
                        })?,
                    ),
                    required: list("requiredChecks")
                        .filter(|ids| are_distinct(ids.iter()))
                        .ok_or_else(|| must("oracle.requiredChecks", "1 to 200 different texts"))?,
                })
            }
        };
        if matches!(&oracle, Oracle::Browser(own) if !own.is_specific()) {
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
            max_steps: whole_number(&config["maxSteps"], 1000)
                .ok_or_else(|| must("maxSteps", "a whole number from 1 to 1000"))?,
            max_tokens: max_tokens.transpose()?,
            model: text(&config["model"]),
            flow: text(&config["flow"]),
            folder,
            goal,
            oracle,
        })
    }

    pub fn binds(&self, document: &Value) -> bool {
        whole_number(&document["schemaVersion"], 1).is_some()
            && document["runId"] == self.run_id
            && document["target"] == self.target
            && document["buildId"] == self.build_id
    }

    pub fn variables(&self) -> [(&'static str, &str); 3] {
        [("QA_RUN_ID", &self.run_id), ("QA_TARGET", &self.target), ("QA_BUILD_ID", &self.build_id)]
    }

    /// Always on the target's origin, whatever origin the address has.
    pub fn on_target(&self, address: &str) -> String {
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

    pub fn start(&self) -> String {
        self.goal
            .as_ref()
            .and_then(|goal| goal.start.as_ref())
            .map_or(self.target.clone(), |start| self.on_target(start))
    }
}
