//! Reads Stagehand 3's agent cache, agent result and history. They identify an element by its
//! position in the markup and by the model's description.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tenure_core::flow::{
    Action, Click, ElementAction, FinalPage, Op, OptionChoice, RecordedSelectors, RunMetadata,
    Target,
};
use tenure_core::locator::LocatorPart;
use tenure_core::secrets;
use tenure_core::text::{self, pattern};

use super::{RecordingFormat, array_items, non_blank_string, unreadable_step_error};
use crate::formats::recording::{Recording, ToolCall};
use crate::sys::error::{Error, Result};

const USE_AGENT_CACHE_HINT: &str =
    "Pass the agent's cache file, cache/agent-*.json, or its result.";

pub fn read(path: &Path, format: RecordingFormat, document: &Value) -> Result<Recording> {
    let lacks = |problem: &str| Err(Error::input(path, None, problem, USE_AGENT_CACHE_HINT));
    let result =
        if format == RecordingFormat::StagehandAgent { &document["result"] } else { document };
    let (steps, start) = match format {
        RecordingFormat::StagehandAgent if document["version"].as_u64() > Some(1) => {
            return Err(Error::unsupported_format(path, &document["version"]));
        }
        RecordingFormat::StagehandAgent => (&document["steps"], &document["startUrl"]),
        RecordingFormat::StagehandResult => {
            (&document["actions"], &document["actions"][0]["pageUrl"])
        }
        RecordingFormat::StagehandHistory
            if array_items(document).iter().any(|entry| entry["method"] == "navigate") =>
        {
            (document, &Value::Null)
        }
        RecordingFormat::StagehandHistory => {
            return lacks(
                "this Stagehand history has no start URL, and no navigations or key presses",
            );
        }
        _ => {
            return lacks(
                "Stagehand's act cache has one action in each file, with no order and no start URL",
            );
        }
    };
    let mut calls = Vec::from_iter(
        non_blank_string(start).map(|url| ToolCall::from_actions("start", vec![Action::Goto(url)])),
    );
    for (step, number) in array_items(steps).iter().zip(1..) {
        let kind = step["type"].as_str().or(step["method"].as_str()).unwrap_or_default();
        let problem = || {
            unreadable_step_error(
                path,
                number,
                &format!("({}) is not supported", text::excerpt(kind, 40)),
            )
        };
        calls.push(parse_call(kind, step).ok_or_else(problem)?);
    }
    let failure = (result["success"] == false).then(|| {
        format!(
            "the agent gave up: {}",
            text::excerpt(result["message"].as_str().unwrap_or_default(), 160)
        )
    });
    Ok(Recording { failure, facts: extract_metadata(document, result), ..calls.into() })
}

fn parse_call(kind: &str, step: &Value) -> Option<ToolCall> {
    let given = |key: &str| {
        [step, &step["playwrightArguments"], &step["parameters"]]
            .into_iter()
            .find_map(|holder| non_blank_string(&holder[key]))
    };
    let actions = match kind {
        "act" | "fillForm" => {
            let single =
                Some(&step["playwrightArguments"]).filter(|action| action["selector"].is_string());
            let all = array_items(&step["actions"])
                .iter()
                .chain(array_items(&step["result"]["actions"]))
                .chain(single);
            let acting = all.filter(|action| {
                !pattern!("^scroll|Chunk$").is_match(action["method"].as_str().unwrap_or_default())
            });
            let mut call =
                ToolCall::from_actions(kind, acting.map(parse_action).collect::<Option<_>>()?);
            let has_failed = step["result"]["success"] == false
                || step["message"].as_str().is_some_and(|said| said.starts_with("Failed"));
            call.reply.error = has_failed.then(|| "it does not match any element".to_owned());
            return Some(call);
        }
        "goto" | "navigate" => vec![Action::Goto(given("url")?)],
        "navback" => vec![Action::Back],
        "keys" => {
            let sent = mark_variables(&given("keys").or(given("text")).or(given("value"))?);
            let times = step["times"]
                .as_u64()
                .or(step["playwrightArguments"]["times"].as_u64())
                .unwrap_or(1)
                .min(100);
            vec![
                if given("method")? == "type" { Action::Type(sent) } else { Action::Press(sent) };
                times as usize
            ]
        }
        "wait" => {
            return Some(ToolCall::explicit_ops(
                kind,
                vec![Op::Sleep(Duration::from_millis(step["timeMs"].as_u64()?))],
            ));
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
    let gesture = match action["method"].as_str()? {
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
    let witnesses = RecordedSelectors {
        locators: vec![LocatorPart::Selector(non_blank_string(&action["selector"])?).into()],
        ..RecordedSelectors::default()
    };
    Some(Action::On(
        Target { description: non_blank_string(&action["description"]), ..witnesses.into() },
        gesture,
    ))
}

fn extract_metadata(document: &Value, result: &Value) -> RunMetadata {
    let actions = array_items(&result["actions"]);
    let times = || actions.iter().filter_map(|action| action["timestamp"].as_i64());
    let written = [document, &document[0]]
        .into_iter()
        .find_map(|holder| holder["timestamp"].as_str()?.parse().ok());
    let signature: Value =
        serde_json::from_str(document["configSignature"].as_str().unwrap_or_default())
            .unwrap_or_default();
    let tokens = ["input_tokens", "output_tokens"]
        .iter()
        .filter_map(|key| result["usage"][*key].as_u64())
        .fold(0, u64::saturating_add);
    RunMetadata {
        goal: non_blank_string(&document["instruction"])
            .or(non_blank_string(&result["messages"][0]["content"])),
        model: non_blank_string(&signature["agent"]["model"])
            .or(non_blank_string(&signature["v3Model"])),
        // Replaying from the cache updates its timestamp but keeps the old result.
        started: written.or(times().next().and_then(|time| Timestamp::from_millisecond(time).ok())),
        seconds: times()
            .next()
            .zip(times().next_back())
            .map(|(first, last)| last.saturating_sub(first) as f64 / 1000.0),
        tokens: Some(tokens).filter(|tokens| *tokens > 0),
        claims_success: result["success"].as_bool(),
        page: FinalPage {
            url: actions
                .last()
                .filter(|last| last["type"] == "done")
                .and_then(|last| non_blank_string(&last["pageUrl"])),
            text: None,
        },
    }
}
