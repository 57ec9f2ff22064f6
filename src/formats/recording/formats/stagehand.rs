//! Stagehand 3's agent cache, agent result and history. They know an element by its place in the
//! markup and the model's words for it.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tenure_core::flow::{Action, Choice, Click, Facts, FinalPage, Gesture, Op, Target, Witnesses};
use tenure_core::locator::Part;
use tenure_core::secrets;
use tenure_core::text::{self, pattern};

use super::{Format, items, text_of, unreadable};
use crate::formats::recording::{Call, Recording};
use crate::sys::error::{Error, Result};

const USE_THE_AGENTS: &str = "Pass the agent's cache file, cache/agent-*.json, or its result.";

pub fn read(path: &Path, format: Format, document: &Value) -> Result<Recording> {
    let lacks = |problem: &str| Err(Error::input(path, None, problem, USE_THE_AGENTS));
    let result = if format == Format::StagehandAgent { &document["result"] } else { document };
    let (steps, start) = match format {
        Format::StagehandAgent if document["version"].as_u64() > Some(1) => {
            return Err(Error::newer(path, &document["version"]));
        }
        Format::StagehandAgent => (&document["steps"], &document["startUrl"]),
        Format::StagehandResult => (&document["actions"], &document["actions"][0]["pageUrl"]),
        Format::StagehandHistory
            if items(document).iter().any(|entry| entry["method"] == "navigate") =>
        {
            (document, &Value::Null)
        }
        Format::StagehandHistory => {
            return lacks(
                "this Stagehand history has no start URL, and no navigations or key presses",
            );
        }
        _ => {
            return lacks(
                "Stagehand's act cache has one action in each file, with no order and no start",
            );
        }
    };
    let mut calls =
        Vec::from_iter(text_of(start).map(|url| Call::acting("start", vec![Action::Goto(url)])));
    for (step, number) in items(steps).iter().zip(1..) {
        let kind = step["type"].as_str().or(step["method"].as_str()).unwrap_or_default();
        let problem =
            || unreadable(path, number, &format!("({}) is not supported", text::excerpt(kind, 40)));
        calls.push(call(kind, step).ok_or_else(problem)?);
    }
    let failure = (result["success"] == false).then(|| {
        format!(
            "the agent gave up: {}",
            text::excerpt(result["message"].as_str().unwrap_or_default(), 160)
        )
    });
    Ok(Recording { failure, facts: facts(document, result), ..calls.into() })
}

fn call(kind: &str, step: &Value) -> Option<Call> {
    let given = |key: &str| {
        [step, &step["playwrightArguments"], &step["parameters"]]
            .into_iter()
            .find_map(|holder| text_of(&holder[key]))
    };
    let actions = match kind {
        "act" | "fillForm" => {
            let single =
                Some(&step["playwrightArguments"]).filter(|action| action["selector"].is_string());
            let all = items(&step["actions"])
                .iter()
                .chain(items(&step["result"]["actions"]))
                .chain(single);
            let acting = all.filter(|action| {
                !pattern!("^scroll|Chunk$").is_match(action["method"].as_str().unwrap_or_default())
            });
            let mut call = Call::acting(kind, acting.map(action).collect::<Option<_>>()?);
            let has_failed = step["result"]["success"] == false
                || step["message"].as_str().is_some_and(|said| said.starts_with("Failed"));
            call.reply.error = has_failed.then(|| "it does not match any element".to_owned());
            return Some(call);
        }
        "goto" | "navigate" => vec![Action::Goto(given("url")?)],
        "navback" => vec![Action::Back],
        "keys" => {
            let sent = with_variables(&given("keys").or(given("text")).or(given("value"))?);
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
            return Some(Call::given(
                kind,
                vec![Op::Sleep(Duration::from_millis(step["timeMs"].as_u64()?))],
            ));
        }
        "scroll" => return Some(Call::scroll(kind, step["deltaY"].as_i64().unwrap_or(1000))),
        "observe" | "extract" | "ariaTree" | "screenshot" | "think" | "done" | "close"
        | "agent" => Vec::new(),
        _ => return None,
    };
    Some(Call::acting(kind, actions))
}

fn with_variables(text: &str) -> String {
    pattern!(r"%([A-Za-z_]\w*)%")
        .replace_all(text, |found: &regex::Captures| secrets::mark(&found[1]))
        .into_owned()
}

fn action(action: &Value) -> Option<Action<Target>> {
    let argument = || action["arguments"][0].as_str().map(with_variables);
    let gesture = match action["method"].as_str()? {
        "click" => Gesture::Click(Click::default()),
        "doubleClick" => Gesture::Click(Click { double: true, ..Click::default() }),
        "hover" => Gesture::Hover,
        "fill" => Gesture::Fill(argument()?),
        "type" => Gesture::Type(argument()?),
        "press" => Gesture::Press(argument()?),
        "selectOption" | "selectOptionFromDropdown" => {
            Gesture::Select(vec![Choice::ValueOrLabel(argument()?)])
        }
        _ => return None,
    };
    let witnesses = Witnesses {
        locators: vec![Part::Selector(text_of(&action["selector"])?).into()],
        ..Witnesses::default()
    };
    Some(Action::On(
        Target { description: text_of(&action["description"]), ..witnesses.into() },
        gesture,
    ))
}

fn facts(document: &Value, result: &Value) -> Facts {
    let actions = items(&result["actions"]);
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
    Facts {
        goal: text_of(&document["instruction"]).or(text_of(&result["messages"][0]["content"])),
        model: text_of(&signature["agent"]["model"]).or(text_of(&signature["v3Model"])),
        // A replay from the cache renews its time and keeps the old result.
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
                .and_then(|last| text_of(&last["pageUrl"])),
            text: None,
        },
    }
}
