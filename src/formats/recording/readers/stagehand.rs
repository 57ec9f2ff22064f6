//! Reads Stagehand 3's agent cache, agent result and history. They identify an element by its
//! position in the markup and by the model's description.

use std::time::Duration;

use serde_json::Value;
use tenure_core::flow::{
    Action, Click, ElementAction, FinalPage, Op, OptionChoice, RecordedSelectors, RunMetadata,
    Target,
};
use tenure_core::locator::LocatorPart;
use tenure_core::secrets;
use tenure_core::text::{self, pattern};

use super::values::{from_epoch_ms, items, non_blank, total_tokens};
use super::{Recording, RecordingFile, ToolCall};
use crate::sys::error::{Error, Result};

const USE_AGENT_CACHE_HINT: &str =
    "Pass the agent's cache file, cache/agent-*.json, or its result.";

pub fn detect_agent(file: &RecordingFile) -> bool {
    file.has_keys(&["instruction", "startUrl"])
}

pub fn read_agent(file: &RecordingFile) -> Result<Recording> {
    let cache = file.json()?;
    if cache["version"].as_u64() > Some(1) {
        return Err(Error::unsupported_format(&file.path, &cache["version"]));
    }
    let calls = parse_steps(file, &cache["startUrl"], &cache["steps"])?;
    Ok(with_result(calls, &cache, &cache["result"]))
}

pub fn detect_result(file: &RecordingFile) -> bool {
    file.has_keys(&["actions", "pageUrl"])
}

pub fn read_result(file: &RecordingFile) -> Result<Recording> {
    let result = file.json()?;
    let calls = parse_steps(file, &result["actions"][0]["pageUrl"], &result["actions"])?;
    Ok(with_result(calls, &result, &result))
}

pub fn detect_history(file: &RecordingFile) -> bool {
    file.has_keys(&["method", "parameters", "timestamp"])
}

pub fn read_history(file: &RecordingFile) -> Result<Recording> {
    let history = file.json()?;
    if !items(&history).iter().any(|entry| entry["method"] == "navigate") {
        let problem = "this Stagehand history has no start URL, and no navigations or key presses";
        return Err(file.error(problem, USE_AGENT_CACHE_HINT));
    }
    Ok(with_result(parse_steps(file, &Value::Null, &history)?, &history, &history))
}

pub fn detect_act(file: &RecordingFile) -> bool {
    file.has_keys(&["instruction", "variableKeys"])
}

pub fn read_act(file: &RecordingFile) -> Result<Recording> {
    let problem =
        "Stagehand's act cache has one action in each file, with no order and no start URL";
    Err(file.error(problem, USE_AGENT_CACHE_HINT))
}

fn parse_steps(file: &RecordingFile, start_url: &Value, steps: &Value) -> Result<Vec<ToolCall>> {
    let open = |url| ToolCall::from_actions("start", vec![Action::Goto(url)]);
    let mut calls = Vec::from_iter(non_blank(start_url).map(open));
    for (step, number) in items(steps).iter().zip(1..) {
        let kind = step["type"].as_str().or(step["method"].as_str()).unwrap_or_default();
        calls.push(parse_call(kind, step).ok_or_else(|| file.unsupported_step(number, kind, ""))?);
    }
    Ok(calls)
}

fn parse_call(kind: &str, step: &Value) -> Option<ToolCall> {
    let given = |key: &str| {
        [step, &step["playwrightArguments"], &step["parameters"]]
            .into_iter()
            .find_map(|holder| non_blank(&holder[key]))
    };
    let actions = match kind {
        "act" | "fillForm" => {
            let single = Some(&step["playwrightArguments"]).filter(|it| it["selector"].is_string());
            let all = items(&step["actions"]).iter().chain(items(&step["result"]["actions"]));
            let acting = all.chain(single).filter(|action| {
                !pattern!("^scroll|Chunk$").is_match(action["method"].as_str().unwrap_or_default())
            });
            let mut call =
                ToolCall::from_actions(kind, acting.map(parse_action).collect::<Option<_>>()?);
            let has_failed = step["result"]["success"] == false
                || step["message"].as_str().is_some_and(|message| message.starts_with("Failed"));
            call.reply.error = has_failed.then(|| "it does not match any element".to_owned());
            return Some(call);
        }
        "goto" | "navigate" => vec![Action::Goto(given("url")?)],
        "navback" => vec![Action::Back],
        "keys" => {
            let sent = mark_variables(&given("keys").or(given("text")).or(given("value"))?);
            let times = step["times"].as_u64().or(step["playwrightArguments"]["times"].as_u64());
            let action = if given("method")? == "type" { Action::Type } else { Action::Press };
            vec![action(sent); times.unwrap_or(1).min(100) as usize]
        }
        "wait" => {
            let time = Duration::from_millis(step["timeMs"].as_u64()?);
            return Some(ToolCall::explicit_ops(kind, vec![Op::Sleep(time)]));
        }
        "scroll" => return Some(ToolCall::scroll(kind, step["deltaY"].as_i64().unwrap_or(1000))),
        "observe" | "extract" | "ariaTree" | "screenshot" | "think" | "done" | "close"
        | "agent" => Vec::new(),
        _ => return None,
    };
    Some(ToolCall::from_actions(kind, actions))
}

fn mark_variables(text: &str) -> String {
    pattern!(r"%([A-Za-z_]\w*)%")
        .replace_all(text, |found: &regex::Captures| secrets::to_placeholder(&found[1]))
        .into_owned()
}

fn parse_action(action: &Value) -> Option<Action<Target>> {
    let argument = || action["arguments"][0].as_str().map(mark_variables);
    let element_action = match action["method"].as_str()? {
        "click" => ElementAction::Click(Click::default()),
        "doubleClick" => ElementAction::Click(Click { double: true, ..Click::default() }),
        "hover" => ElementAction::Hover,
        "fill" => ElementAction::Fill(argument()?),
        "type" => ElementAction::Type(argument()?),
        "press" => ElementAction::Press(argument()?),
        "selectOption" | "selectOptionFromDropdown" => {
            ElementAction::Select(vec![OptionChoice::ValueOrLabel(argument()?)])
        }
        _ => return None,
    };
    let locators = vec![LocatorPart::Selector(non_blank(&action["selector"])?).into()];
    let mut target = Target::from(RecordedSelectors { locators, ..RecordedSelectors::default() });
    target.description = non_blank(&action["description"]);
    Some(Action::On(target, element_action))
}

/// Adds what the file and the agent's result in it say about the run.
fn with_result(calls: Vec<ToolCall>, document: &Value, result: &Value) -> Recording {
    let actions = items(&result["actions"]);
    let times: Vec<f64> =
        actions.iter().filter_map(|action| action["timestamp"].as_f64()).collect();
    let parse_time = |holder: &Value| holder["timestamp"].as_str()?.parse().ok();
    let written = parse_time(document).or(parse_time(&document[0]));
    let signature = document["configSignature"].as_str().unwrap_or_default();
    let config: Value = serde_json::from_str(signature).unwrap_or_default();
    let done = actions.last().filter(|last| last["type"] == "done");
    let metadata = RunMetadata {
        goal: non_blank(&document["instruction"]).or(non_blank(&result["messages"][0]["content"])),
        model: non_blank(&config["agent"]["model"]).or(non_blank(&config["v3Model"])),
        // Replaying from the cache updates its timestamp but keeps the old result.
        started: written.or(times.first().copied().and_then(from_epoch_ms)),
        seconds: times.first().zip(times.last()).map(|(first, last)| (last - first) / 1000.0),
        tokens: total_tokens([&result["usage"]["input_tokens"], &result["usage"]["output_tokens"]]),
        claims_success: result["success"].as_bool(),
        page: FinalPage { url: done.and_then(|done| non_blank(&done["pageUrl"])), text: None },
        writes: Vec::new(),
    };
    let message = text::excerpt(result["message"].as_str().unwrap_or_default(), 160);
    let failure = (result["success"] == false).then(|| format!("the agent gave up: {message}"));
    Recording { failure, metadata, ..calls.into() }
}
