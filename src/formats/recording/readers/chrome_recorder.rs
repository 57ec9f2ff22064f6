//! Reads the JSON that the Chrome DevTools Recorder exports.

use serde_json::Value;
use tenure_core::dom::roles;
use tenure_core::flow::{
    Action, Check, Click, ElementAction, FinalPage, Op, RecordedSelectors, RunMetadata, State,
    Target,
};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::text::{self, js, pattern};

use super::values::{items, non_blank};
use super::{Recording, RecordingFile, ToolCall};
use crate::sys::error::Result;

const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];

pub fn detect(file: &RecordingFile) -> bool {
    file.has_keys(&["title", "steps"])
        && pattern!(r#""type"\s*:\s*"(navigate|click|change|setViewport)""#).is_match(&file.text)
        && !file.text.contains("\"browser_")
}

pub fn read(file: &RecordingFile) -> Result<Recording> {
    let document = file.json()?;
    let steps = items(&document["steps"]);
    let mut held = Vec::new();
    let mut calls = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let kind = step["type"].as_str().unwrap_or_default();
        if step["target"].as_str().is_some_and(|target| target != "main") {
            let problem = "is in another tab, which is not supported in this format";
            return Err(file.unreadable_step(index + 1, problem));
        }
        let mut call = parse_call(kind, step, &mut held)
            .ok_or_else(|| file.unsupported_step(index + 1, kind, ", or is incomplete"))?;
        let next =
            steps[index + 1..].iter().find(|next| next["type"] != "keyUp").unwrap_or(&Value::Null);
        let is_option = pattern!(r#"/option(\[\d+\])?"]"#).is_match(&step["selectors"].to_string());
        call.redundant_reason = match kind {
            "setViewport" => Some("the project's config sizes the window"),
            "click" if next["type"] == "change" && next["selectors"] == step["selectors"] => {
                Some("only focused the field")
            }
            "keyDown" if step["key"] == "Tab" && next["selectors"].is_array() => {
                Some("only moved the focus")
            }
            _ => call.redundant_reason,
        };
        // Choosing an option is recorded as a change of its list, and again as a click.
        if kind == "click" && is_option {
            call.explicit_ops = Some(Vec::new());
        }
        calls.push(call);
    }
    let last = steps.iter().rfind(|step| {
        !matches!(step["type"].as_str(), Some("keyUp" | "scroll" | "waitForElement"))
    });
    let url = last.and_then(|step| non_blank(&step["assertedEvents"][0]["url"]));
    let metadata = RunMetadata { page: FinalPage { url, text: None }, ..RunMetadata::default() };
    let name = non_blank(&document["title"]).filter(|it| !pattern!(r"^Recording \d").is_match(it));
    Ok(Recording { name, metadata, ..calls.into() })
}

/// `held` are the modifier keys that are down.
fn parse_call(kind: &str, step: &Value, held: &mut Vec<String>) -> Option<ToolCall> {
    let on = |element_action| Some(vec![Action::On(parse_target(step)?, element_action)]);
    let actions = match kind {
        "navigate" => vec![Action::Goto(non_blank(&step["url"])?)],
        "setViewport" => vec![Action::Resize {
            width: step["width"].as_u64()? as u32,
            height: step["height"].as_u64()? as u32,
        }],
        "click" | "doubleClick" => on(ElementAction::Click(Click {
            double: kind == "doubleClick",
            button: match step["button"].as_str() {
                Some("secondary") => Some("right".to_owned()),
                Some("auxiliary") => Some("middle".to_owned()),
                _ => None,
            },
            modifiers: held.clone(),
            position: None,
        }))?,
        "hover" => on(ElementAction::Hover)?,
        "change" => on(ElementAction::Fill(step["value"].as_str()?.to_owned()))?,
        "keyDown" | "keyUp" => {
            let key = step["key"].as_str()?.to_owned();
            held.retain(|down| *down != key);
            held.extend((kind == "keyDown").then(|| key.clone()));
            let chord = held.join("+");
            held.retain(|down| MODIFIERS.contains(&&**down));
            let is_press = kind == "keyDown" && !MODIFIERS.contains(&&*key);
            if is_press { vec![Action::Press(chord)] } else { Vec::new() }
        }
        "scroll" => return Some(ToolCall::scroll(kind, step["y"].as_i64().unwrap_or_default())),
        "waitForElement" => {
            let checks = parse_checks(step)?.into_iter().map(Op::Expect);
            return Some(ToolCall::explicit_ops(kind, checks.collect()));
        }
        "waitForExpression" => {
            let expression = js::string(step["expression"].as_str()?);
            let code = format!("await page.waitForFunction({expression});");
            return Some(ToolCall::explicit_ops(kind, vec![Op::Await(Check::Code(code))]));
        }
        "close" | "emulateNetworkConditions" => Vec::new(),
        _ => return None,
    };
    Some(ToolCall::from_actions(kind, actions))
}

fn parse_target(step: &Value) -> Option<Target> {
    let offset = step["offsetX"].as_f64().zip(step["offsetY"].as_f64());
    let offset = offset.map(|(x, y)| (x.round(), y.round()));
    let mut recorded = RecordedSelectors { offset, ..RecordedSelectors::default() };
    for alternative in items(&step["selectors"]) {
        let nested = items(alternative).iter().filter_map(Value::as_str);
        let path: Vec<&str> = alternative.as_str().into_iter().chain(nested).collect();
        if let Some(aria) = path.last()?.strip_prefix("aria/") {
            let found = pattern!(r#"(?s)^(.*?)(?:\[role="(\w+)"\])?$"#).captures(aria)?;
            recorded.name = Some(found[1].to_owned()).filter(|name| !name.is_empty());
            let role = found.get(2).map(|role| role.as_str().to_owned());
            recorded.role = role.filter(|role| roles::is_control(role) || role == "heading");
            continue;
        }
        let part = |selector: &&str| match selector.split_once('/') {
            Some(("xpath", path)) => LocatorPart::Selector(format!("xpath={path}")),
            Some(("pierce", css)) => LocatorPart::Selector(css.to_owned()),
            Some(("text", text)) => Locator::text(TextMatch::Loose(text.to_owned())).0.remove(0),
            _ => LocatorPart::Selector((*selector).to_owned()),
        };
        let locator = Locator(path.iter().map(part).collect());
        if !recorded.locators.contains(&locator) {
            recorded.locators.push(locator);
        }
    }
    let is_known = recorded.name.is_some() || !recorded.locators.is_empty();
    is_known.then(|| Target { in_any_frame: step["frame"].is_array(), ..recorded.into() })
}

/// `None` if the step has a condition that no `Check` can express, so that it is not ignored.
fn parse_checks(step: &Value) -> Option<Vec<Check<Target>>> {
    let target = parse_target(step)?;
    let by_name = || target.selectors.as_ref()?.name_locator();
    let target = Target {
        in_any_frame: target.in_any_frame,
        ..target.locator.clone().or_else(by_name)?.into()
    };
    let mut states =
        vec![match (step["operator"].as_str().unwrap_or(">="), step["count"].as_u64()) {
            _ if step["visible"] == false => State::Hidden,
            (">=", None | Some(1)) => State::SomeVisible,
            ("==", count) => State::Count(count.unwrap_or(1) as usize),
            ("<=", Some(0)) => State::Count(0),
            _ => return None,
        }];
    for (name, value) in step["properties"].as_object().into_iter().flatten() {
        states.push(match &**name {
            "textContent" | "innerText" => {
                State::Text(TextMatch::Exact(text::normalize(value.as_str()?)))
            }
            "value" => State::Value(value.as_str()?.to_owned()),
            "checked" => State::Checked(value.as_bool()?),
            "disabled" => State::Enabled(!value.as_bool()?),
            _ => return None,
        });
    }
    let has_attributes = step["attributes"].as_object().is_some_and(|all| !all.is_empty());
    (!has_attributes)
        .then(|| states.into_iter().map(|state| Check::That(target.clone(), state)).collect())
}
