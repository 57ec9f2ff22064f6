//! Reads the JSON that the Chrome DevTools Recorder exports.

use std::path::Path;

use serde_json::Value;
use tenure_core::flow::{
    Action, Check, Click, ElementAction, FinalPage, Op, RecordedSelectors, RunMetadata, State,
    Target,
};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::text::{self, js, pattern};

use super::{array_items, non_blank_string, unreadable_step_error};
use crate::formats::recording::{Recording, ToolCall};
use crate::sys::error::Result;

const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];

pub fn read(path: &Path, document: &Value) -> Result<Recording> {
    let (steps, mut held, mut calls) = (array_items(&document["steps"]), Vec::new(), Vec::new());
    for (index, step) in steps.iter().enumerate() {
        let kind = step["type"].as_str().unwrap_or_default();
        if step["target"].as_str().is_some_and(|target| target != "main") {
            return Err(unreadable_step_error(
                path,
                index + 1,
                "is in another tab, which is not supported in this format",
            ));
        }
        let problem = || {
            unreadable_step_error(
                path,
                index + 1,
                &format!("({}) is not supported, or is incomplete", text::excerpt(kind, 40)),
            )
        };
        let mut call = parse_call(kind, step, &mut held).ok_or_else(problem)?;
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
    let page = FinalPage {
        url: last.and_then(|step| non_blank_string(&step["assertedEvents"][0]["url"])),
        text: None,
    };
    let title = non_blank_string(&document["title"])
        .filter(|title| !pattern!(r"^Recording \d").is_match(title));
    Ok(Recording {
        name: title,
        facts: RunMetadata { page, ..RunMetadata::default() },
        ..calls.into()
    })
}

/// `held` are the modifier keys that are down.
fn parse_call(kind: &str, step: &Value, held: &mut Vec<String>) -> Option<ToolCall> {
    let on = |gesture| Some(vec![Action::On(parse_target(step)?, gesture)]);
    let actions = match kind {
        "navigate" => vec![Action::Goto(non_blank_string(&step["url"])?)],
        "setViewport" => vec![Action::Resize {
            width: step["width"].as_u64()? as u32,
            height: step["height"].as_u64()? as u32,
        }],
        "click" | "doubleClick" => {
            let button = [("secondary", "right"), ("auxiliary", "middle")]
                .into_iter()
                .find(|each| step["button"] == each.0);
            on(ElementAction::Click(Click {
                double: kind == "doubleClick",
                button: button.map(|each| each.1.to_owned()),
                modifiers: held.clone(),
                position: None,
            }))?
        }
        "hover" => on(ElementAction::Hover)?,
        "change" => on(ElementAction::Fill(step["value"].as_str()?.to_owned()))?,
        "keyDown" | "keyUp" => {
            let key = step["key"].as_str()?.to_owned();
            held.retain(|down| *down != key);
            held.extend((kind == "keyDown").then(|| key.clone()));
            let chord = held.join("+");
            held.retain(|down| MODIFIERS.contains(&&**down));
            Vec::from_iter(
                (kind == "keyDown" && !MODIFIERS.contains(&&*key)).then_some(Action::Press(chord)),
            )
        }
        "scroll" => return Some(ToolCall::scroll(kind, step["y"].as_i64().unwrap_or_default())),
        "waitForElement" => {
            return Some(ToolCall::explicit_ops(
                kind,
                parse_checks(step)?.into_iter().map(Op::Expect).collect(),
            ));
        }
        "waitForExpression" => {
            let code = format!(
                "await page.waitForFunction({});",
                js::string(step["expression"].as_str()?)
            );
            return Some(ToolCall::explicit_ops(kind, vec![Op::Await(Check::Code(code))]));
        }
        "close" | "emulateNetworkConditions" => Vec::new(),
        _ => return None,
    };
    Some(ToolCall::from_actions(kind, actions))
}

fn parse_target(step: &Value) -> Option<Target> {
    let mut witnesses = RecordedSelectors::default();
    for alternative in array_items(&step["selectors"]) {
        let path: Vec<&str> = alternative
            .as_str()
            .into_iter()
            .chain(array_items(alternative).iter().filter_map(Value::as_str))
            .collect();
        if let Some(aria) = path.last()?.strip_prefix("aria/") {
            let found = pattern!(r#"(?s)^(.*?)(?:\[role="(\w+)"\])?$"#).captures(aria)?;
            witnesses.name = Some(found[1].to_owned()).filter(|name| !name.is_empty());
            witnesses.role = found
                .get(2)
                .map(|role| role.as_str().to_owned())
                .filter(|role| tenure_core::dom::roles::is_control(role) || role == "heading");
            continue;
        }
        let part = |selector: &&str| match selector.split_once('/') {
            Some(("xpath", path)) => LocatorPart::Selector(format!("xpath={path}")),
            Some(("pierce", css)) => LocatorPart::Selector(css.to_owned()),
            Some(("text", text)) => Locator::text(TextMatch::Loose(text.to_owned())).0.remove(0),
            _ => LocatorPart::Selector((*selector).to_owned()),
        };
        let locator = Locator(path.iter().map(part).collect());
        if !witnesses.locators.contains(&locator) {
            witnesses.locators.push(locator);
        }
    }
    let is_known = witnesses.name.is_some() || !witnesses.locators.is_empty();
    is_known.then(|| Target { in_any_frame: step["frame"].is_array(), ..witnesses.into() })
}

/// `None` if the step has a condition that no `Check` can express, so that it is not ignored.
fn parse_checks(step: &Value) -> Option<Vec<Check<Target>>> {
    let target = parse_target(step)?;
    let by_name = || target.witnesses.as_ref()?.name_locator();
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
