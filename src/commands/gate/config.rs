//! Reads and validates the gate's config. An invalid one ends the command with no verdict.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tenure_core::flow::url::{origin, relative};
use tenure_core::timeouts;
use url::Url;

use super::browser::BrowserOracle;
use super::goal::Goal;
use crate::sys::error::{Error, Result};
use crate::sys::files;

const FIX_HINT: &str = "Fix the file; docs/gate.md describes it.";
const MAX_CHECKS: usize = 200;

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

/// An integer from 1 to `max`. As in JavaScript, 3.0 counts as an integer.
pub fn positive_integer(value: &Value, max: u64) -> Option<u64> {
    let number = value.as_f64()?;
    (number.fract() == 0.0 && (1.0..=max as f64).contains(&number)).then_some(number as u64)
}

pub fn non_blank_string(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

pub fn are_valid_check_ids<'a>(ids: impl ExactSizeIterator<Item = &'a String>) -> bool {
    let count = ids.len();
    let distinct: BTreeSet<_> = ids.filter(|id| !id.trim().is_empty()).collect();
    (1..=MAX_CHECKS).contains(&count) && distinct.len() == count
}

fn is_web_url(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| {
        let has_credentials = !url.username().is_empty() || url.password().is_some();
        matches!(url.scheme(), "http" | "https") && !has_credentials
    })
}

/// Reads values by their dotted keys, which errors name.
struct ConfigFile<'a> {
    path: &'a Path,
    json: Value,
}

impl ConfigFile<'_> {
    fn get(&self, key: &str) -> &Value {
        key.split('.').fold(&self.json, |value, name| &value[name])
    }

    fn require<T>(&self, value: Option<T>, key: &str, expected: &str) -> Result<T> {
        let problem = format!("{key} must be {expected}");
        value.ok_or(Error::input(self.path, None, problem, FIX_HINT))
    }

    fn string(&self, key: &str) -> Result<String> {
        self.require(non_blank_string(self.get(key)), key, "a non-blank string")
    }

    fn integer(&self, key: &str, max: u64) -> Result<u64> {
        let range = if max == u64::MAX { "above 0" } else { &format!("from 1 to {max}") };
        self.require(positive_integer(self.get(key), max), key, &format!("a whole number {range}"))
    }

    fn oracle(&self, folder: &Path, goal: Option<&Goal>) -> Result<GateOracle> {
        let json = self.get("oracle");
        let oracle = match (json.get("browser"), goal) {
            (Some(browser), _) if json.get("command").is_none() => {
                BrowserOracle::deserialize(browser).or_else(|error| {
                    self.require(None, "oracle.browser", &format!("valid: {error}"))
                })?
            }
            (_, Some(goal)) if json.is_null() => goal.to_oracle(),
            _ => return self.oracle_command(folder).map(GateOracle::Command),
        };
        let expected = "given a text, role or URL to expect, in oracle.browser.expect or in quotes under SUCCESS";
        let oracle = oracle.is_specific().then_some(GateOracle::Browser(oracle));
        self.require(oracle, "the browser oracle", expected)
    }

    fn oracle_command(&self, folder: &Path) -> Result<OracleCommand> {
        let list = |key| Vec::<String>::deserialize(self.get(key)).ok();
        let mut argv = vec![self.string("oracle.command")?];
        let cwd = self.get("oracle").get("cwd").map(|_| self.string("oracle.cwd")).transpose()?;
        argv.extend(self.require(list("oracle.args"), "oracle.args", "a list of strings")?);
        let longest = timeouts::MAX_GATE_ORACLE.as_millis() as u64;
        let timeout = Duration::from_millis(self.integer("oracle.timeoutMs", longest)?);
        let ids = list("oracle.requiredChecks").filter(|ids| are_valid_check_ids(ids.iter()));
        let required_checks =
            self.require(ids, "oracle.requiredChecks", "1 to 200 distinct strings")?;
        let folder = folder.join(cwd.unwrap_or_default());
        Ok(OracleCommand { argv, folder, timeout, required_checks })
    }
}

impl GateConfig {
    pub fn read(path: &Path, goal: Option<&Path>) -> Result<Self> {
        let file = ConfigFile { path, json: read_json(path)? };
        let folder = std::path::absolute(path).unwrap_or_default().with_file_name("");
        file.require(positive_integer(file.get("schemaVersion"), 1), "schemaVersion", "1")?;
        let target = Some(file.string("target")?).filter(|target| is_web_url(target));
        let goal_file = file.string("goalFile").ok().map(|name| folder.join(name));
        let goal = goal.or(goal_file.as_deref()).map(Goal::read).transpose()?;
        let max_tokens = file.json.get("maxTokens").map(|_| file.integer("maxTokens", u64::MAX));
        Ok(Self {
            oracle: file.oracle(&folder, goal.as_ref())?,
            run_id: file.string("runId")?,
            target: file.require(target, "target", "an http or https URL without credentials")?,
            build_id: file.string("buildId")?,
            max_steps: file.integer("maxSteps", 1000)?,
            max_tokens: max_tokens.transpose()?,
            model: file.string("model").ok(),
            flow: file.string("flow").ok(),
            folder,
            goal,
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
        match Url::parse(&self.target).and_then(|target| target.join(&relative(address))) {
            Ok(url) if origin(url.as_str()) == origin(&self.target) => url.into(),
            _ => self.target.clone(),
        }
    }

    pub fn start_url(&self) -> String {
        let start = self.goal.as_ref().and_then(|goal| goal.start.as_ref());
        start.map_or(self.target.clone(), |start| self.resolve_url(start))
    }
}
