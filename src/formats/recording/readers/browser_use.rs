//! Reads the history that browser-use saves with `save_history`.

use std::time::Duration;

use serde_json::Value;
use tenure_core::flow::{
    Action, Click, DialogAnswer, ElementAction, FinalPage, Op, OptionChoice, RecordedSelectors,
    RunMetadata, TabAction, Target,
};
use tenure_core::locator::{Locator, LocatorPart, css};
use tenure_core::text::{self, pattern, volatile};

use super::values::{from_epoch_ms, items, non_blank, total_tokens};
use super::{Recording, RecordingFile, ToolCall};
use crate::sys::error::Result;

const IDENTIFYING_ATTRIBUTES: [&str; 9] =
    ["data-testid", "id", "name", "href", "aria-label", "placeholder", "title", "type", "role"];

pub fn detect(file: &RecordingFile) -> bool {
    file.has_keys(&["history", "model_output"])
}

pub fn read(file: &RecordingFile) -> Result<Recording> {
    let document = file.json()?;
    let history = items(&document["history"]);
    let mut calls = Vec::new();
    for (item, number) in history.iter().zip(1..) {
        let elements = items(&item["state"]["interacted_element"]);
        // An action without a result never ran.
        let ran = items(&item["model_output"]["action"]).iter().zip(items(&item["result"]));
        for (index, (action, result)) in ran.enumerate() {
            let mut fields = action.as_object().into_iter().flatten();
            let Some((name, arguments)) = fields.find(|field| !field.1.is_null()) else { continue };
            let message = result["extracted_content"].as_str().unwrap_or_default();
            let missing = pattern!(r"^Element (with )?index \d+ (not available|does not exist)");
            let is_missing = missing.is_match(message);
            let element = elements.get(index).filter(|element| element.is_object());
            let mut call = match parse_call(name, arguments, element) {
                Some(call) if !is_missing => call,
                None if !is_missing && result["error"].is_null() => {
                    return Err(file.unsupported_step(number, name, ", or has no element"));
                }
                _ => ToolCall::explicit_ops(name, Vec::new()),
            };
            call.reply.error =
                non_blank(&result["error"]).or(is_missing.then(|| message.to_owned()));
            // This is the URL before the step, which is the start page of a run with no navigation.
            call.reply.url = non_blank(&item["state"]["url"]);
            calls.push(call);
        }
    }
    // browser-use accepts every dialog automatically and does not record them.
    let accepting = Op::Prepare { answer: DialogAnswer { accept: true, text: None }, once: false };
    let mut ops = calls.iter_mut().filter_map(|call| call.explicit_ops.as_mut());
    if let Some(first) = ops.find(|ops| !ops.is_empty()) {
        first.push(accepting);
    }
    let failure = history.last().and_then(|item| failure_reason(items(&item["result"]).last()?));
    Ok(Recording { failure, metadata: extract_metadata(history), ..calls.into() })
}

fn failure_reason(result: &Value) -> Option<String> {
    let excerpt = |value: &Value| text::excerpt(value.as_str().unwrap_or("no reason given"), 160);
    if result["judgement"]["verdict"] == false {
        Some(format!("its judge rejected it: {}", excerpt(&result["judgement"]["failure_reason"])))
    } else if result["is_done"] == true && result["success"] == false {
        Some(format!("the agent gave up: {}", excerpt(&result["extracted_content"])))
    } else {
        result["error"].is_string().then(|| excerpt(&result["error"]))
    }
}

fn parse_call(name: &str, arguments: &Value, element: Option<&Value>) -> Option<ToolCall> {
    let text = |key: &str| arguments[key].as_str().map(str::to_owned);
    let on = |element_action| Some(vec![Action::On(parse_target(element?), element_action)]);
    let actions = match name {
        "navigate" | "go_to_url" | "open_tab" => {
            let is_new = name == "open_tab" || arguments["new_tab"] == true;
            let goto = Action::Goto(text("url")?);
            if is_new { vec![Action::Tab(TabAction::New), goto] } else { vec![goto] }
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
            let pixels = if arguments["down"] == false { -1000 } else { 1000 };
            return Some(ToolCall::scroll(name, pixels));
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
    let to_playwright = |chord: &str| {
        let each = chord.split('+').map(|part| match &*part.to_lowercase() {
            "ctrl" => "Control".to_owned(),
            "cmd" => "Meta".to_owned(),
            _ if part.len() > 1 => text::capitalize(part),
            _ => part.to_owned(),
        });
        each.collect::<Vec<_>>().join("+")
    };
    if !sent.split(' ').all(|word| key.is_match(word)) {
        return vec![Action::Type(sent.to_owned())];
    }
    sent.split(' ').map(|chord| Action::Press(to_playwright(chord))).collect()
}

fn parse_target(element: &Value) -> Target {
    let either = |keys: [&str; 2]| keys.iter().find_map(|key| non_blank(&element[*key]));
    let tag = either(["node_name", "tag_name"]).unwrap_or("*".to_owned()).to_lowercase();
    let mut combined = tag.clone();
    let mut selectors = Vec::new();
    for name in IDENTIFYING_ATTRIBUTES {
        let value = element["attributes"][name].as_str().unwrap_or_default();
        if value.is_empty() || name == "id" && volatile::looks_generated(value) {
            continue;
        }
        let attribute = css::attribute(name, value);
        combined += &attribute;
        if !matches!(name, "type" | "role") {
            selectors.push(format!("{tag}{attribute}"));
        }
    }
    if !selectors.is_empty() || combined[tag.len()..].contains("password") {
        selectors.insert(0, combined);
    }
    if let Some(path) = either(["x_path", "xpath"]) {
        selectors.push(format!("xpath=/{}", path.trim_start_matches('/')));
    }
    selectors.dedup();
    let locators: Vec<Locator> =
        selectors.into_iter().map(|selector| LocatorPart::Selector(selector).into()).collect();
    let role = match &*tag {
        "a" => Some("link"),
        "button" => Some("button"),
        _ => None,
    };
    let role = non_blank(&element["attributes"]["role"]).or(role.map(str::to_owned));
    RecordedSelectors { locators, name: non_blank(&element["ax_name"]), role, offset: None }.into()
}

fn extract_metadata(history: &[Value]) -> RunMetadata {
    let last = history.last().unwrap_or(&Value::Null);
    let within = |item: &Value, tag: &str| {
        let (_, rest) = item["state_message"].as_str()?.split_once(&format!("<{tag}>"))?;
        Some(rest.rsplit_once(&format!("</{tag}>"))?.0.trim().to_owned())
    };
    let time =
        |key: &'static str| history.iter().filter_map(move |item| item["metadata"][key].as_f64());
    let start = time("step_start_time").next();
    let end = time("step_end_time").next_back();
    // The recorded page is the final one only if the last step did nothing but finish.
    let only_finished =
        matches!(items(&last["model_output"]["action"]), [only] if only["done"].is_object());
    let text = within(last, "browser_state").and_then(|state| {
        let (_, page) =
            state.split_once("[Start of page]").or(state.split_once("Interactive elements"))?;
        let markup =
            pattern!(r"(?m)^\s*(\|\w+(\(\w+\))?\|)*\*?(\[\d+\])?<[a-z].*/>|\[End of page\]");
        Some(text::normalize(&markup.replace_all(page, "")))
    });
    let page = FinalPage {
        url: non_blank(&last["state"]["url"]),
        text: text.filter(|text| !text.is_empty() && !text.ends_with("empty page")),
    };
    RunMetadata {
        goal: history.iter().find_map(|item| within(item, "user_request")),
        started: start.and_then(|seconds| from_epoch_ms(seconds * 1000.0)),
        seconds: start.zip(end).map(|(start, end)| end - start),
        tokens: total_tokens(history.iter().map(|item| &item["metadata"]["input_tokens"])),
        claims_success: items(&last["result"])
            .last()
            .and_then(|result| result["success"].as_bool()),
        page: if only_finished { page } else { FinalPage::default() },
        ..RunMetadata::default()
    }
}
