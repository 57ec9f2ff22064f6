//! Converts a trace's calls back to Playwright code, which is then parsed like any recorded code.

use serde_json::Value;
use tenure_core::flow::{Action, DialogAnswer, Op, TabAction};
use tenure_core::locator::{JsRegex, Locator};
use tenure_core::text::{self, js, pattern};

use super::{Trace, TracedCall};
use crate::formats::recording::readers::values::items;
use crate::formats::recording::readers::{RecordingFile, ToolCall};
use crate::syntax::snippet;
use crate::sys::error::Result;

pub fn read(file: &RecordingFile, trace: &Trace) -> Result<Vec<ToolCall>> {
    let base = trace.context_option("baseURL").and_then(|base| url::Url::parse(&base).ok());
    let pages = trace.events.snapshots.pages_by_call();
    let mut tabs = Vec::new();
    let mut current = 0;
    let mut all = Vec::new();
    for traced in trace.calls() {
        if let Some(page) = pages.get(traced.id) {
            let known = tabs.iter().position(|tab| tab == page);
            tabs.extend(known.is_none().then_some(*page));
            let index = known.unwrap_or(tabs.len() - 1);
            let is_opened = known.is_none() && traced.method == "goto";
            if index != current {
                let tab = if is_opened { TabAction::New } else { TabAction::Select(index) };
                all.push(ToolCall::from_actions("tab", vec![Action::Tab(tab)]));
            }
            current = index;
        }
        let Some(mut call) = to_tool_call(&traced, base.as_ref()) else {
            let [class, method] = [traced.class, traced.method].map(|name| text::excerpt(name, 40));
            let problem = format!("({class}.{method}) is not supported");
            return Err(file.unreadable_step(all.len() + 1, &problem));
        };
        call.reply.error = traced.error;
        all.push(call);
    }
    Ok(all)
}

fn to_tool_call(traced: &TracedCall, base: Option<&url::Url>) -> Option<ToolCall> {
    let TracedCall { class, method, ref params, .. } = *traced;
    let given = |key: &str| params.get(key).map(Value::to_string);
    let read_only = pattern!(
        r"^(is[A-Z]|query|inner|get|text|title|content|inputValue|screenshot|aria|newPage|close|bringToFront|scrollInto|highlight|resolve|boundingBox|setDefault|cookies|storageState|expectScreenshot|updateSubscription)"
    );
    let statement = match (class, method) {
        ("Dialog", _) => {
            let answer = DialogAnswer {
                accept: method == "accept",
                text: params["promptText"].as_str().map(str::to_owned),
            };
            return Some(ToolCall::explicit_ops(method, vec![Op::Answer(answer)]));
        }
        ("APIRequestContext", "fetch") => return Some(ToolCall::outside_browser("request")),
        ("Route", "continue") => return Some(ToolCall::explicit_ops(method, Vec::new())),
        ("Route" | "WebSocketRoute", _) => {
            return Some(ToolCall::refused("route", "answers requests in place of the app"));
        }
        (_, "evalOnSelector" | "evalOnSelectorAll")
        | ("JSHandle" | "ElementHandle", "evaluateExpression") => {
            let function = snippet::page_function(params["expression"].as_str()?);
            let acts = snippet::page_script_effects(&function).ok()?.acts;
            return (!acts).then(|| ToolCall::explicit_ops(method, Vec::new()));
        }
        (_, "expect") if params["expression"] == "to.match.aria" => {
            return Some(ToolCall::refused("toMatchAriaSnapshot", "has no sentence in a spec"));
        }
        (_, "evaluateExpression") if params["arg"]["value"]["v"] == "undefined" => {
            return Some(ToolCall::evaluate(method, params["expression"].as_str()?));
        }
        (_, "mouseWheel") => {
            return Some(ToolCall::scroll(method, params["deltaY"].as_f64()? as i64));
        }
        (_, "goto") => {
            let url = params["url"].as_str()?;
            let absolute = base.and_then(|base| base.join(url).ok());
            format!("page.goto({})", js::string(absolute.as_ref().map_or(url, url::Url::as_str)))
        }
        (_, "goBack" | "goForward" | "reload") => format!("page.{method}()"),
        (_, "__waitInfo__" | "waitForEventInfo" | "waitForFunction") => {
            "page.waitForLoadState()".to_owned()
        }
        (_, "waitForTimeout") => {
            format!("page.waitForTimeout({})", given("waitTimeout").or(given("timeout"))?)
        }
        (_, "setViewportSize") => format!("page.setViewportSize({})", given("viewportSize")?),
        (_, "keyboardPress") => format!("page.keyboard.press({})", given("key")?),
        (_, "keyboardType" | "keyboardInsertText") => {
            format!("page.keyboard.type({})", given("text")?)
        }
        (_, "mouseClick") => format!("page.mouse.click({}, {})", given("x")?, given("y")?),
        (_, "dragAndDrop") => {
            let source = parse_selector(&params["source"])?;
            format!("{source}.dragTo({})", parse_selector(&params["target"])?)
        }
        (_, "expect") => assertion_code(params)?,
        _ if read_only.is_match(method)
            || !matches!(
                class,
                "Frame" | "Page" | "ElementHandle" | "BrowserContext" | "CDPSession"
            ) =>
        {
            return Some(ToolCall::explicit_ops(method, Vec::new()));
        }
        _ => action_code(method, params)?,
    };
    Some(ToolCall::run_code(method, &format!("await {statement};")))
}

fn parse_selector(selector: &Value) -> Option<Locator> {
    Locator::from_selector(selector.as_str()?)
}

fn action_code(method: &str, params: &Value) -> Option<String> {
    let options = |keys: &[&str]| {
        Value::from_iter(keys.iter().filter_map(|key| Some((*key, params.get(*key)?.clone()))))
            .to_string()
    };
    let choice = |option: &Value| option.get("valueOrLabel").unwrap_or(option).clone();
    let (name, argument) = match method {
        "click" | "dblclick" => {
            (method, options(&["button", "modifiers", "clickCount", "position"]))
        }
        "hover" | "focus" | "check" | "uncheck" | "tap" | "blur" => (method, String::new()),
        "fill" => (method, params.get("value")?.to_string()),
        "type" => ("pressSequentially", params.get("text")?.to_string()),
        "press" => (method, params.get("key")?.to_string()),
        "selectOption" => {
            (method, Value::from_iter(items(&params["options"]).iter().map(choice)).to_string())
        }
        "setInputFiles" => (method, params.get("localPaths")?.to_string()),
        "waitForSelector" => ("waitFor", options(&["state"])),
        _ => return None,
    };
    let locator = parse_selector(&params["selector"])?;
    Some(match &locator.0[..] {
        [tenure_core::locator::LocatorPart::Selector(selector)]
            if params["strict"] != true && name == method =>
        {
            format!("page.{name}({}, {argument})", js::string(selector))
        }
        _ => format!("{locator}.{name}({argument})"),
    })
}

fn assertion_code(params: &Value) -> Option<String> {
    let to_code = |text: &Value| match text["regexSource"].as_str() {
        Some(source) => {
            let flags = text["regexFlags"].as_str().unwrap_or_default();
            Some(JsRegex { source: source.into(), flags: flags.into() }.to_string())
        }
        None => Some(js::string(text["string"].as_str()?)),
    };
    let expression = params["expression"].as_str()?;
    let first = &params["expectedText"][0];
    let mut arguments: Vec<String> =
        items(&params["expectedText"]).iter().map(to_code).collect::<Option<_>>()?;
    if expression.ends_with(".array") {
        arguments = vec![format!("[{}]", arguments.join(", "))];
    }
    let matcher = match expression.trim_end_matches(".array") {
        "to.have.text" if first["matchSubstring"] == true => "toContainText".to_owned(),
        "to.have.url" => "toHaveURL".to_owned(),
        "to.have.css" => "toHaveCSS".to_owned(),
        "to.have.attribute.value" => "toHaveAttribute".to_owned(),
        "to.be.readonly" | "to.be.unchecked" | "to.be.detached" | "to.have.property"
        | "to.have.values" => return None,
        dotted => {
            format!("to{}", dotted.split('.').skip(1).map(text::capitalize).collect::<String>())
        }
    };
    pattern!("^[a-zA-Z]+$").is_match(&matcher).then_some(())?;
    arguments.splice(0..0, params["expressionArg"].as_str().map(js::string));
    arguments.extend(params["expectedNumber"].as_u64().map(|count| count.to_string()));
    arguments.extend((first["ignoreCase"] == true).then(|| "{ ignoreCase: true }".to_owned()));
    let is_unchecked = expression == "to.be.checked"
        && params["expectedValue"].to_string().contains(r#""k":"checked","v":{"b":false}"#);
    let not = if (params["isNot"] == true) != is_unchecked { ".not" } else { "" };
    let subject = match expression {
        "to.have.url" | "to.have.title" => "page".to_owned(),
        _ => parse_selector(&params["selector"])?.to_string(),
    };
    Some(format!("expect({subject}){not}.{matcher}({})", arguments.join(", ")))
}
