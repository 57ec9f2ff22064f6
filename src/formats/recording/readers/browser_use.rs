//! Reads the history that browser-use saves with `save_history`.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use tenure_core::flow::{
    Action, Click, DialogAnswer, ElementAction, FinalPage, Op, OptionChoice, RecordedSelectors,
    RunMetadata, TabAction, Target,
};
use tenure_core::locator::{Locator, LocatorPart, css};
use tenure_core::text::{self, pattern, volatile};

use super::{array_items, non_blank_string, unreadable_step_error};
use crate::formats::recording::{Recording, ToolCall};
use crate::sys::error::Result;

const IDENTIFYING_ATTRIBUTES: [&str; 9] =
    ["data-testid", "id", "name", "href", "aria-label", "placeholder", "title", "type", "role"];

pub fn read(path: &Path, document: &Value) -> Result<Recording> {
    let history = array_items(&document["history"]);
    let (mut calls, mut failure) = (Vec::new(), None);
    for (item, number) in history.iter().zip(1..) {
        let elements = array_items(&item["state"]["interacted_element"]);
        // An action without a result never ran.
        for (index, (action, result)) in array_items(&item["model_output"]["action"])
            .iter()
            .zip(array_items(&item["result"]))
            .enumerate()
        {
            let Some((name, arguments)) =
                action.as_object().and_then(|action| action.iter().find(|each| !each.1.is_null()))
            else {
                continue;
            };
            let said = result["extracted_content"].as_str().unwrap_or_default();
            let is_missing = pattern!(r"^Element (with )?index \d+ (not available|does not exist)")
                .is_match(said);
            let element = elements.get(index).filter(|element| element.is_object());
            let mut call = match parse_call(name, arguments, element) {
                Some(call) if !is_missing => call,
                None if !is_missing && result["error"].is_null() => {
                    return Err(unreadable_step_error(
                        path,
                        number,
                        &format!(
                            "({}) is not supported, or has no element",
                            text::excerpt(name, 40)
                        ),
                    ));
                }
                _ => ToolCall::explicit_ops(name, Vec::new()),
            };
            call.reply.error =
                non_blank_string(&result["error"]).or(is_missing.then(|| said.to_owned()));
            // This is the URL before the step, which is the start page of a run with no navigation.
            call.reply.url = non_blank_string(&item["state"]["url"]);
            calls.push(call);
        }
        failure = array_items(&item["result"]).last().and_then(failure_reason);
    }
    // browser-use accepts every dialog automatically and does not record them.
    let accepting = Op::Prepare { answer: DialogAnswer { accept: true, text: None }, once: false };
    if let Some(given) = calls.iter_mut().find_map(|call| {
        call.explicit_ops.as_mut().filter(|ops| !ops.is_empty() && call.redundant_reason.is_none())
    }) {
        given.push(accepting);
    }
    Ok(Recording { failure, facts: extract_metadata(history), ..calls.into() })
}

fn failure_reason(result: &Value) -> Option<String> {
    let said = |value: &Value| text::excerpt(value.as_str().unwrap_or("no reason given"), 160);
    match () {
        () if result["judgement"]["verdict"] == false => {
            Some(format!("its judge rejected it: {}", said(&result["judgement"]["failure_reason"])))
        }
        () if result["is_done"] == true && result["success"] == false => {
            Some(format!("the agent gave up: {}", said(&result["extracted_content"])))
        }
        () => result["error"].is_string().then(|| said(&result["error"])),
    }
}

fn parse_call(name: &str, arguments: &Value, element: Option<&Value>) -> Option<ToolCall> {
    let text = |key: &str| arguments[key].as_str().map(str::to_owned);
    let on = |gesture| Some(vec![Action::On(parse_target(element?), gesture)]);
    let actions = match name {
        "navigate" | "go_to_url" | "open_tab" => {
            let is_new = name == "open_tab" || arguments["new_tab"] == true;
            is_new
                .then_some(Action::Tab(TabAction::New))
                .into_iter()
                .chain([Action::Goto(text("url")?)])
                .collect()
        }
        "click" | "click_element" | "click_element_by_index" => {
            match arguments["coordinate_x"].as_f64().zip(arguments["coordinate_y"].as_f64()) {
                Some(point) if element.is_none() => vec![Action::ClickAt(point, Click::default())],
                _ => on(ElementAction::Click(Click::default()))?,
            }
        }
        "input" | "input_text" if arguments["clear"] == false => {
            on(ElementAction::Type(text("text")?))?
        }
        "input" | "input_text" => on(ElementAction::Fill(text("text")?))?,
        "select_dropdown" | "select_dropdown_option" => {
            on(ElementAction::Select(vec![OptionChoice::ValueOrLabel(text("text")?)]))?
        }
        "upload_file" => on(ElementAction::Upload(vec![text("path")?]))?,
        "send_keys" => parse_keys(&text("keys")?),
        "go_back" => vec![Action::Back],
        "switch_tab" if arguments["page_id"].is_u64() => {
            vec![Action::Tab(TabAction::Select(arguments["page_id"].as_u64()? as usize))]
        }
        "wait" => {
            let time =
                Duration::try_from_secs_f64(arguments["seconds"].as_f64().unwrap_or(3.0)).ok()?;
            return Some(ToolCall::explicit_ops(name, vec![Op::Sleep(time)]));
        }
        "evaluate" | "execute_js" => return Some(ToolCall::evaluate(name, &text("code")?)),
        _ if name.starts_with("scroll") => {
            return Some(ToolCall::scroll(
                name,
                if arguments["down"] == false { -1000 } else { 1000 },
            ));
        }
        "switch" | "switch_tab" | "close" | "close_tab" | "search" | "search_google"
        | "drag_drop" => return None,
        // A custom tool that is given no element is assumed not to change the page.
        _ if name.contains("dropdown_options") || element.is_none() => Vec::new(),
        _ => return None,
    };
    Some(ToolCall::from_actions(name, actions))
}

/// Parses a key combination or a list of named keys. Anything else is text to type.
fn parse_keys(sent: &str) -> Vec<Action<Target>> {
    let key = pattern!(
        r"(?i)^((control|ctrl|alt|shift|meta|cmd)\+)+\w+$|^(enter|tab|escape|backspace|delete|space|home|end|page(up|down)|arrow(up|down|left|right)|f\d+)$"
    );
    let spelled = |chord: &str| {
        let each = chord.split('+').map(|part| match &*part.to_lowercase() {
            "ctrl" => "Control".to_owned(),
            "cmd" => "Meta".to_owned(),
            _ if part.len() > 1 => text::capitalize(part),
            _ => part.to_owned(),
        });
        each.collect::<Vec<_>>().join("+")
    };
    match sent.split(' ').all(|word| key.is_match(word)) {
        true => sent.split(' ').map(|chord| Action::Press(spelled(chord))).collect(),
        false => vec![Action::Type(sent.to_owned())],
    }
}

fn parse_target(element: &Value) -> Target {
    let either = |keys: [&str; 2]| keys.iter().find_map(|key| non_blank_string(&element[*key]));
    let tag = either(["node_name", "tag_name"]).unwrap_or("*".to_owned()).to_lowercase();
    let lasting = |name: &'static str| {
        let value = element["attributes"][name].as_str().filter(|value| !value.is_empty());
        Some((
            name,
            css::attribute(
                name,
                value.filter(|value| name != "id" || !volatile::looks_generated(value))?,
            ),
        ))
    };
    let marks: Vec<(&str, String)> =
        IDENTIFYING_ATTRIBUTES.into_iter().filter_map(lasting).collect();
    let all: String = marks.iter().map(|mark| &*mark.1).collect();
    let alone = marks
        .iter()
        .filter(|mark| !matches!(mark.0, "type" | "role"))
        .map(|mark| format!("{tag}{}", mark.1));
    let is_told = alone.clone().next().is_some() || all.contains("password");
    let path =
        either(["x_path", "xpath"]).map(|path| format!("xpath=/{}", path.trim_start_matches('/')));
    let mut selectors: Vec<String> =
        is_told.then(|| format!("{tag}{all}")).into_iter().chain(alone).chain(path).collect();
    selectors.dedup();
    let locators: Vec<Locator> =
        selectors.into_iter().map(|selector| LocatorPart::Selector(selector).into()).collect();
    let role = match &*tag {
        "a" => Some("link"),
        "button" => Some("button"),
        _ => None,
    };
    let role = non_blank_string(&element["attributes"]["role"]).or(role.map(str::to_owned));
    RecordedSelectors { locators, name: non_blank_string(&element["ax_name"]), role }.into()
}

fn extract_metadata(history: &[Value]) -> RunMetadata {
    let last = history.last().unwrap_or(&Value::Null);
    let within = |item: &Value, tag: &str| {
        let (_, rest) = item["state_message"].as_str()?.split_once(&format!("<{tag}>"))?;
        Some(rest.rsplit_once(&format!("</{tag}>"))?.0.trim().to_owned())
    };
    let time =
        |key: &'static str| history.iter().filter_map(move |item| item["metadata"][key].as_f64());
    let (start, end) = (time("step_start_time").next(), time("step_end_time").next_back());
    // The recorded page is the final one only if the last step did nothing but finish.
    let is_last_look =
        matches!(array_items(&last["model_output"]["action"]), [only] if only["done"].is_object());
    let text = within(last, "browser_state").and_then(|state| {
        let (_, page) =
            state.split_once("[Start of page]").or(state.split_once("Interactive elements"))?;
        Some(text::normalize(
            &pattern!(r"(?m)^\s*(\|\w+(\(\w+\))?\|)*\*?(\[\d+\])?<[a-z].*/>|\[End of page\]")
                .replace_all(page, ""),
        ))
    });
    let page = FinalPage {
        url: non_blank_string(&last["state"]["url"]),
        text: text.filter(|text| !text.is_empty() && !text.ends_with("empty page")),
    };
    let tokens: u64 = history
        .iter()
        .filter_map(|item| item["metadata"]["input_tokens"].as_u64())
        .fold(0, u64::saturating_add);
    RunMetadata {
        goal: history.iter().find_map(|item| within(item, "user_request")),
        started: start
            .and_then(|seconds| jiff::Timestamp::from_millisecond((seconds * 1000.0) as i64).ok()),
        seconds: start.zip(end).map(|(start, end)| end - start),
        tokens: Some(tokens).filter(|tokens| *tokens > 0),
        claims_success: array_items(&last["result"])
            .last()
            .and_then(|result| result["success"].as_bool()),
        page: if is_last_look { page } else { FinalPage::default() },
        ..RunMetadata::default()
    }
}
