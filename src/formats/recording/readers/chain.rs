//! Reads a chain: a flow stored as JSON steps, described by `schemas/chain.schema.json`.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use tenure_core::anchors::Anchors;
use tenure_core::flow::{Check, Op};
use tenure_core::secrets;
use tenure_core::text::pattern;

use crate::formats::recording::{ToolCall, unknown_format_error};
use crate::formats::spec::waits;
use crate::sys::error::{Error, Result};
use crate::sys::files;

const VERSION: u64 = 1;
const STEP_FORMAT_HINT: &str = "Write each step as {\"tool\": \"browser_…\", \"arguments\": {…}}.";

const ANCHORS_FORMAT_HINT: &str =
    "Write them as {\"prefer\": [\"text\"], \"avoid\": [\"text\"]}, with no empty text.";

pub struct ParsedChain {
    pub name: Option<String>,
    pub calls: Vec<ToolCall>,
    /// One entry per call.
    pub anchors: Vec<Anchors>,
}

pub fn read(path: &Path, text: &str) -> Result<ParsedChain> {
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let bad_json = |error: serde_json::Error| {
        Error::input(
            path,
            Some(error.line()),
            files::describe_json_error(&error),
            "Repair the JSON, or use the whole file.",
        )
    };
    let document = documents.next().transpose().map_err(bad_json)?.unwrap_or_default();
    let steps = document.get("steps").unwrap_or(&document).as_array();
    let is_chain = |steps: &&Vec<Value>| {
        steps.is_empty() || steps.iter().any(|step| tool_name(step).is_some())
    };
    let steps = steps.filter(is_chain).ok_or_else(|| unknown_format_error(path))?;
    serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(bad_json)?;
    if document["version"].as_u64().is_some_and(|version| version > VERSION) {
        return Err(Error::unsupported_format(path, &document["version"]));
    }
    let shared = parse_anchors(&document).ok_or_else(|| {
        Error::input(path, None, "the chain's anchors cannot be read", ANCHORS_FORMAT_HINT)
    })?;
    let mut all_anchors = Vec::new();
    let calls = steps.iter().enumerate().map(|(index, step)| {
        let problem = |what: &str| {
            Error::input(path, None, format!("step {} {what}", index + 1), STEP_FORMAT_HINT)
        };
        let tool = tool_name(step).ok_or_else(|| problem("has no \"tool\""))?;
        let own = parse_anchors(step).ok_or_else(|| {
            Error::input(
                path,
                None,
                format!("step {} has anchors that cannot be read", index + 1),
                ANCHORS_FORMAT_HINT,
            )
        })?;
        all_anchors.push(shared.merged_with(&Anchors { meant: own.prefer.clone(), ..own }));
        let mut arguments =
            parse_arguments(step).ok_or_else(|| problem("has arguments that are not an object"))?;
        mark_placeholders(&mut arguments);
        let mut call = ToolCall::new(tool, arguments, None);
        if let Some(name) = call.arguments.get("name").filter(|_| call.tool == "wait_for") {
            let unknown = || {
                let problem = format!(
                    "step {} waits for {name}, which specs/waits.yaml does not have",
                    index + 1
                );
                Error::input(path, None, problem, "Define it there, or correct its name.")
            };
            let code = waits::load_near(path)?
                .code(name.as_str().unwrap_or_default())
                .ok_or_else(unknown)?;
            call.explicit_ops = Some(vec![Op::Await(Check::Code(code))]);
        }
        Ok(call)
    });
    let name = document["name"].as_str().filter(|name| !name.trim().is_empty()).map(str::to_owned);
    Ok(ParsedChain { name, calls: calls.collect::<Result<_>>()?, anchors: all_anchors })
}

fn parse_anchors(holder: &Value) -> Option<Anchors> {
    let given = holder.get("anchors").map_or(Ok(Anchors::default()), Anchors::deserialize);
    given.ok().filter(|anchors| !anchors.has_empty_text())
}

fn tool_name(step: &Value) -> Option<&str> {
    step["tool"].as_str().or(step["name"].as_str().filter(|name| name.contains("browser_")))
}

fn parse_arguments(step: &Value) -> Option<Map<String, Value>> {
    match ["arguments", "args", "input", "params"].iter().find_map(|key| step.get(key)) {
        None | Some(Value::Null) => Some(Map::new()),
        Some(Value::String(json)) => serde_json::from_str(json).ok(),
        Some(other) => other.as_object().cloned(),
    }
}

/// `${NAME}`, `{{NAME}}` and `%NAME%` count as placeholders only when they are the whole value
/// and the name looks like a secret's, since a flow may type such text on purpose.
fn mark_placeholders(arguments: &mut Map<String, Value>) {
    let placeholder = pattern!(r"^(?:\$\{(\w+)\}|\{\{ ?(\w+) ?\}\}|%(\w+)%)$");
    let is_secret = |name: &&str| pattern!("(?i)pass|pwd|secret|token|key").is_match(name);
    for (key, value) in arguments {
        match (key.as_str(), &mut *value) {
            ("fields", Value::Array(fields)) => {
                fields.iter_mut().filter_map(Value::as_object_mut).for_each(mark_placeholders);
            }
            ("text" | "value", Value::String(text)) => {
                let name = placeholder
                    .captures(text)
                    .and_then(|found| found.iter().skip(1).flatten().next());
                if let Some(name) = name.map(|name| name.as_str()).filter(is_secret) {
                    *text = secrets::to_placeholder(name);
                }
            }
            _ => {}
        }
    }
}
