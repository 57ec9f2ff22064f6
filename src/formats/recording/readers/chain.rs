//! Reads a chain: a flow stored as JSON steps, described by `schemas/chain.schema.json`.

use serde::Deserialize;
use serde_json::{Map, Value};
use tenure_core::anchors::Anchors;
use tenure_core::flow::{Check, Op};
use tenure_core::secrets;
use tenure_core::text::pattern;

use super::values::non_blank;
use super::{Recording, RecordingFile, ToolCall};
use crate::formats::spec::waits;
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub const FORMAT: &str = "chain";
const VERSION: u64 = 1;
const STEP_FORMAT_HINT: &str = "Write each step as {\"tool\": \"browser_…\", \"arguments\": {…}}.";

const ANCHORS_FORMAT_HINT: &str =
    "Write them as {\"prefer\": [\"text\"], \"avoid\": [\"text\"]}, with no empty text.";

pub fn detect(file: &RecordingFile) -> bool {
    file.has_keys(&["tool"]) && !file.has_keys(&["instruction"]) && !file.has_keys(&["pageUrl"])
}

/// A looser test, for JSON that no other reader detects.
pub fn resembles(file: &RecordingFile) -> bool {
    file.has_keys(&["tool"]) || file.is_json() && file.text.contains("browser_")
}

pub fn read(file: &RecordingFile) -> Result<Recording> {
    let bad_json = |error: serde_json::Error| {
        let fix = "Repair the JSON, or use the whole file.";
        Error::input(&file.path, Some(error.line()), files::describe_json_error(&error), fix)
    };
    let mut parser = serde_json::Deserializer::from_str(&file.text);
    let document = Value::deserialize(&mut parser).map_err(bad_json)?;
    let steps = document.get("steps").unwrap_or(&document).as_array();
    let steps = steps
        .filter(|steps| steps.is_empty() || steps.iter().any(|step| tool_name(step).is_some()))
        .ok_or_else(|| file.unknown_format())?;
    parser.end().map_err(bad_json)?;
    if document["version"].as_u64() > Some(VERSION) {
        return Err(Error::unsupported_format(&file.path, &document["version"]));
    }
    let shared = parse_anchors(&document)
        .ok_or_else(|| file.error("the chain's anchors cannot be read", ANCHORS_FORMAT_HINT))?;
    let mut chain = Recording { name: non_blank(&document["name"]), ..Recording::default() };
    for (step, number) in steps.iter().zip(1..) {
        let invalid = |problem: &str, fix| file.error(format!("step {number} {problem}"), fix);
        let tool = tool_name(step).ok_or_else(|| invalid("has no \"tool\"", STEP_FORMAT_HINT))?;
        let own = parse_anchors(step)
            .ok_or_else(|| invalid("has anchors that cannot be read", ANCHORS_FORMAT_HINT))?;
        chain.anchors.push(shared.merged_with(&Anchors { meant: own.prefer.clone(), ..own }));
        let mut arguments = parse_arguments(step)
            .ok_or_else(|| invalid("has arguments that are not an object", STEP_FORMAT_HINT))?;
        mark_placeholders(&mut arguments);
        let mut call = ToolCall::new(tool, &arguments.into(), None);
        if let Some(name) = call.arguments.get("name").filter(|_| call.tool == "wait_for") {
            let Some(code) = waits::load_near(&file.path)?.code(name.as_str().unwrap_or_default())
            else {
                let problem = format!("waits for {name}, which specs/waits.yaml does not have");
                return Err(invalid(&problem, "Define it there, or correct its name."));
            };
            call.explicit_ops = Some(vec![Op::Await(Check::Code(code))]);
        }
        chain.calls.push(call);
    }
    Ok(chain)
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
    let is_secret = |name: &&str| secrets::is_placeholder_name(name);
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
