//! Converts Playwright MCP tool calls to flow steps. The arguments give the intent; the code that
//! the server emitted mainly supplies a second way to identify the element.

use std::time::Duration;

use serde_json::{Map, Value};
use tenure_core::flow::{
    Action, Check, Click, DialogAnswer, ElementAction, Op, OptionChoice, State, TabAction, Target,
};
use tenure_core::locator::{GetBy, Locator, LocatorPart, TextMatch};
use tenure_core::secrets;
use tenure_core::text::pattern;

use super::readers::ToolCall;
use super::snapshot_tracker::SnapshotTracker;
use crate::syntax::snippet::{self, LoweredStep};

pub enum CallMeaning {
    Steps(Vec<LoweredStep>),
    ReadOnly,
    /// The call loaded stored sign-in state from this file.
    StorageState(String),
}

/// Why a call is invalid, and a hint for fixing it.
pub struct InvalidToolCall(pub String, pub &'static str);

/// The argument keys that can identify an element, in order of precedence.
pub struct ElementKeys {
    pub element: [&'static str; 3],
    pub description: &'static [&'static str],
}

pub const TARGET_KEYS: ElementKeys =
    ElementKeys { element: ["selector", "target", "ref"], description: &["element", "name"] };
pub const DRAG_SOURCE_KEYS: ElementKeys = ElementKeys {
    element: ["startSelector", "startTarget", "startRef"],
    description: &["startElement"],
};
pub const DROP_TARGET_KEYS: ElementKeys =
    ElementKeys { element: ["endSelector", "endTarget", "endRef"], description: &["endElement"] };

type Result<T> = std::result::Result<T, InvalidToolCall>;

pub fn interpret(call: &ToolCall, tracker: &SnapshotTracker) -> Result<CallMeaning> {
    if let Some(why) = call.refusal {
        return Err(unsupported(why));
    }
    if let Some(ops) = &call.explicit_ops {
        return Ok(steps_or_read_only(ops.iter().cloned().map(LoweredStep::Op).collect()));
    }
    let arguments = ToolArguments(&call.arguments);
    let emitted = EmittedCode::from_call(call);
    let target = || arguments.target(tracker, emitted.locator(0));
    let act = |action| Ok(vec![Op::Act(Action::On(target()?, action))]);
    let expect_visible = |part: LocatorPart| {
        let target = Target { in_any_frame: true, ..Locator::from(part).into() };
        vec![Op::Expect(Check::That(target, State::SomeVisible))]
    };
    let ops = match call.tool.as_str() {
        "navigate" => vec![Op::Act(Action::Goto(emitted.url().unwrap_or(arguments.text("url")?)))],
        "navigate_back" => vec![Op::Act(Action::Back)],
        "navigate_forward" => vec![Op::Act(Action::Forward)],
        "reload" => vec![Op::Act(Action::Reload)],
        "resize" => {
            let side = |name| arguments.number(name).map(|pixels| pixels as u32);
            vec![Op::Act(Action::Resize { width: side("width")?, height: side("height")? })]
        }
        "click" => act(ElementAction::Click(arguments.click_options()))?,
        "hover" => act(ElementAction::Hover)?,
        "mouse_click_xy" => {
            let point = (arguments.number("x")?, arguments.number("y")?);
            vec![Op::Act(Action::ClickAt(point, arguments.click_options()))]
        }
        "drag" => {
            let (from, to) = match emitted.0.first() {
                Some(Op::Act(Action::Drag(from, to))) => (from.locator.clone(), to.locator.clone()),
                _ => (None, None),
            };
            let end = |keys, emitted| arguments.target_from_keys(keys, tracker, emitted);
            vec![Op::Act(Action::Drag(end(&DRAG_SOURCE_KEYS, from)?, end(&DROP_TARGET_KEYS, to)?))]
        }
        "file_upload" => vec![Op::Choose(arguments.list("paths").unwrap_or_default())],
        "check" | "uncheck" => act(ElementAction::SetChecked(call.tool == "check"))?,
        "select_option" => act(ElementAction::Select(
            arguments.list("values")?.into_iter().map(OptionChoice::ValueOrLabel).collect(),
        ))?,
        "type" => {
            let text = emitted.secret(0).unwrap_or(arguments.text("text")?);
            let typing =
                if arguments.flag("slowly") { ElementAction::Type } else { ElementAction::Fill };
            let mut ops = act(typing(text))?;
            if arguments.flag("submit") {
                ops.extend(act(ElementAction::Press("Enter".into()))?);
            }
            ops
        }
        "press_sequentially" => {
            let submit = arguments.flag("submit").then(|| Action::Press("Enter".into()));
            [Action::Type(arguments.text("text")?)].into_iter().chain(submit).map(Op::Act).collect()
        }
        "press_key" => vec![Op::Act(Action::Press(arguments.text("key")?))],
        "fill_form" => fill_form_ops(&arguments, &emitted, tracker)?,
        "handle_dialog" => {
            let text = arguments.text("promptText").ok();
            vec![Op::Answer(DialogAnswer { accept: arguments.flag("accept"), text })]
        }
        "wait_for" => wait_for_ops(&arguments, &emitted)?,
        "verify_text_visible" => {
            expect_visible(LocatorPart::By(GetBy::Text, TextMatch::Loose(arguments.text("text")?)))
        }
        "verify_element_visible" => {
            let name = TextMatch::Loose(arguments.text("accessibleName")?);
            expect_visible(LocatorPart::role(&arguments.text("role")?, Some(name)))
        }
        "verify_value" => {
            let state = if arguments.is_checkable() {
                State::Checked(arguments.flag("value"))
            } else {
                State::Value(arguments.text("value")?)
            };
            vec![Op::Expect(Check::That(target()?, state))]
        }
        "verify_list_visible" => {
            let list = arguments.target(tracker, None)?;
            let holds = |item| Op::Expect(Check::That(list.clone(), State::ContainsText(item)));
            arguments.list("items")?.into_iter().map(holds).collect()
        }
        "evaluate" => return interpret_evaluate(&arguments, target().ok()),
        "run_code" | "run_code_unsafe" => {
            // Code from a file, which wins over `code`, is only in the reply.
            let from_file = call.reply.code.as_deref().map(|code| {
                code.strip_prefix("await (")
                    .and_then(|it| it.strip_suffix(")(page);"))
                    .unwrap_or(code)
            });
            return match (arguments.text("code"), from_file) {
                (Ok(code), _) if arguments.text("filename").is_err() => interpret_code(&code),
                (_, Some(code)) => interpret_code(code.trim().trim_end_matches(';')),
                _ => Err(missing_argument("code")),
            };
        }
        "route" | "unroute" => return Err(unsupported("answers requests in place of the app")),
        "tabs" if arguments.text("isolatedContext").is_ok() => {
            return Err(unsupported("opens a tab with cookies of its own"));
        }
        "set_storage_state" => return Ok(CallMeaning::StorageState(arguments.text("filename")?)),
        "tabs" if arguments.text("action").is_ok_and(|action| action == "list") => {
            return Ok(CallMeaning::ReadOnly);
        }
        "tabs" => tab_ops(&arguments.text("action")?, &arguments)?,
        "tab_new" | "tab_select" | "tab_close" => tab_ops(&call.tool["tab_".len()..], &arguments)?,
        "mouse_wheel" => {
            let delta = |name| arguments.number(name).unwrap_or_default();
            let code = format!("await page.mouse.wheel({}, {});", delta("deltaX"), delta("deltaY"));
            return Ok(CallMeaning::Steps(vec![LoweredStep::Scroll(code)]));
        }
        tool if is_read_only(tool) => return Ok(CallMeaning::ReadOnly),
        tool if tool.starts_with("mouse_") => {
            let fix = "Act on elements instead: coordinates are supported only for a click inside a canvas.";
            return Err(InvalidToolCall("is not supported".to_owned(), fix));
        }
        _ => {
            let code = call.reply.code.as_deref().ok_or_else(|| invalid("is not a known tool"))?;
            return interpret_code(code);
        }
    };
    Ok(CallMeaning::Steps(ops.into_iter().map(LoweredStep::Op).collect()))
}

fn tab_ops(action: &str, arguments: &ToolArguments) -> Result<Vec<Op>> {
    let index = arguments.number("index").map(|index| index as usize);
    let tab = match action {
        "new" => TabAction::New,
        "select" => TabAction::Select(index?),
        "close" => TabAction::Close(index.ok()),
        _ => return Err(invalid("has an unknown action")),
    };
    let address = arguments.text("url").ok().filter(|_| tab == TabAction::New);
    Ok([Action::Tab(tab)].into_iter().chain(address.map(Action::Goto)).map(Op::Act).collect())
}

fn is_read_only(tool: &str) -> bool {
    let tools = pattern!(
        r"(?x)^(snapshot | find | generate_locator | take_screenshot | pdf_save | close | install | get_config
        | storage_state | annotate | (hide_)?highlight | console_\w+ | network_(requests?|clear) | video_\w+
        | (start|stop)_(tracing|video|recording) | \w+_(list|get))$"
    );
    tools.is_match(tool)
}

fn interpret_code(source: &str) -> Result<CallMeaning> {
    let steps = snippet::lower_code(source).map_err(|error| invalid(format!("has {error}")))?;
    Ok(steps_or_read_only(steps))
}

fn steps_or_read_only(steps: Vec<LoweredStep>) -> CallMeaning {
    if steps.is_empty() { CallMeaning::ReadOnly } else { CallMeaning::Steps(steps) }
}

fn interpret_evaluate(arguments: &ToolArguments, target: Option<Target>) -> Result<CallMeaning> {
    let function = snippet::page_function(&arguments.text("function")?);
    let effects =
        snippet::page_script_effects(&function).map_err(|error| invalid(format!("has {error}")))?;
    match target {
        _ if effects.is_read_only() => Ok(CallMeaning::ReadOnly),
        Some(_) if !effects.acts && !effects.asserts => Ok(CallMeaning::ReadOnly),
        Some(target) => Ok(CallMeaning::Steps(vec![LoweredStep::Op(Op::Act(Action::On(
            target,
            ElementAction::Evaluate(function),
        )))])),
        None => interpret_code(&format!("await page.evaluate({function});")),
    }
}

fn fill_form_ops(
    arguments: &ToolArguments,
    emitted: &EmittedCode,
    tracker: &SnapshotTracker,
) -> Result<Vec<Op>> {
    let fields = arguments.0.get("fields").and_then(Value::as_array);
    let fields = fields.ok_or_else(|| missing_argument("fields"))?;
    let fill = |(index, field): (usize, &Value)| {
        let field = ToolArguments(field.as_object().ok_or_else(|| missing_argument("fields"))?);
        let value = emitted.secret(index).unwrap_or(field.text("value")?);
        let action = match field.text("type").ok().as_deref() {
            _ if field.is_checkable() => ElementAction::SetChecked(value == "true"),
            Some("combobox") => ElementAction::Select(vec![OptionChoice::ValueOrLabel(value)]),
            _ => ElementAction::Fill(value),
        };
        Ok(Op::Act(Action::On(field.target(tracker, emitted.locator(index))?, action)))
    };
    fields.iter().enumerate().map(fill).collect()
}

/// Given a text, newer servers treat `time` as a timeout, and wait for whichever of `text` and
/// `textGone` happens first. The emitted code shows what the server did.
fn wait_for_ops(arguments: &ToolArguments, emitted: &EmittedCode) -> Result<Vec<Op>> {
    let absence = |op: &Op| if let Op::Await(check) = op { Some(check.is_absence()) } else { None };
    let absences: Vec<bool> = emitted.0.iter().filter_map(absence).collect();
    let mut ops = Vec::new();
    for (key, state) in [("textGone", State::Hidden), ("text", State::SomeVisible)] {
        let text = arguments.text(key).unwrap_or_default();
        if !text.is_empty() && (absences.is_empty() || absences.contains(&state.is_absence())) {
            ops.push(Op::Await(Check::That(Locator::text(TextMatch::Loose(text)).into(), state)));
        }
    }
    let is_timeout =
        !emitted.0.is_empty() && !emitted.0.iter().any(|op| matches!(op, Op::Sleep(_)));
    let seconds = arguments.number("time").ok().filter(|_| !is_timeout);
    let sleep = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    // A chain has no emitted code. Waiting for the text works whether `time` is a sleep or a
    // timeout.
    if ops.is_empty() || !emitted.0.is_empty() {
        ops.splice(0..0, sleep.map(Op::Sleep));
    }
    if ops.is_empty() { Err(missing_argument("text, textGone or time")) } else { Ok(ops) }
}

pub fn unsupported(why: &str) -> InvalidToolCall {
    let fix = "Record the run again without that step, or under `tenure capture`.";
    InvalidToolCall(format!("cannot be replayed: it {why}"), fix)
}

fn missing_argument(name: &str) -> InvalidToolCall {
    invalid(format!("lacks its argument \"{name}\""))
}

fn invalid(problem: impl Into<String>) -> InvalidToolCall {
    InvalidToolCall(
        problem.into(),
        "Fix that call; docs/recordings.md lists each tool's arguments.",
    )
}

struct ToolArguments<'a>(&'a Map<String, Value>);

impl ToolArguments<'_> {
    fn text(&self, name: &str) -> Result<String> {
        self.0.get(name).and_then(scalar_to_string).ok_or_else(|| missing_argument(name))
    }

    fn flag(&self, name: &str) -> bool {
        self.text(name).is_ok_and(|value| value == "true")
    }

    fn number(&self, name: &str) -> Result<f64> {
        let number = self.text(name)?.parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| missing_argument(name))
    }

    fn list(&self, name: &str) -> Result<Vec<String>> {
        match self.0.get(name) {
            Some(Value::Array(items)) => Ok(items.iter().filter_map(scalar_to_string).collect()),
            _ => Ok(vec![self.text(name)?]),
        }
    }

    fn is_checkable(&self) -> bool {
        self.text("type").is_ok_and(|kind| kind == "checkbox" || kind == "radio")
    }

    fn click_options(&self) -> Click {
        Click {
            double: self.flag("doubleClick") || self.number("clickCount").ok() == Some(2.0),
            position: None,
            button: self.text("button").ok().filter(|button| button != "left"),
            modifiers: self.list("modifiers").unwrap_or_default(),
        }
    }

    fn target(&self, tracker: &SnapshotTracker, emitted: Option<Locator>) -> Result<Target> {
        self.target_from_keys(&TARGET_KEYS, tracker, emitted)
    }

    /// An element is given as a ref, a locator expression or a selector.
    fn target_from_keys(
        &self,
        keys: &ElementKeys,
        tracker: &SnapshotTracker,
        emitted: Option<Locator>,
    ) -> Result<Target> {
        let description = keys.description.iter().find_map(|key| self.text(key).ok());
        let given =
            keys.element.iter().find_map(|key| self.text(key).ok().filter(|v| !v.is_empty()));
        let given = given
            .or(description.as_ref().map(|_| "e0".to_owned()))
            .ok_or_else(|| missing_argument(keys.element[1]))?;
        if let Some(reference) =
            pattern!(r"^(?:aria-ref=|\[?ref=)?((?:f\d+)?e\d+)\]?$").captures(&given)
        {
            return Ok(Target {
                recorded_element: tracker.find_ref(&reference[1]),
                locator: emitted,
                description,
                ..Target::default()
            });
        }
        let is_xpath = given.starts_with('/') && !given.starts_with("//");
        let selector =
            LocatorPart::Selector(if is_xpath { format!("xpath={given}") } else { given.clone() });
        let locator = snippet::parse_locator(&given).filter(|locator| !locator.0.is_empty());
        Ok(Target { description, ..locator.unwrap_or_else(|| selector.into()).into() })
    }
}

fn scalar_to_string(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The code in a call's reply, parsed into operations.
struct EmittedCode(Vec<Op>);

impl EmittedCode {
    fn from_call(call: &ToolCall) -> Self {
        let lowered =
            call.reply.code.as_deref().and_then(|source| snippet::lower_code(source).ok());
        let op = |step| if let LoweredStep::Op(op) = step { Some(op) } else { None };
        Self(lowered.into_iter().flatten().filter_map(op).collect())
    }

    fn locator(&self, index: usize) -> Option<Locator> {
        match self.0.get(index)? {
            Op::Act(Action::On(target, _)) | Op::Expect(Check::That(target, _)) => {
                target.locator.clone()
            }
            _ => None,
        }
    }

    /// With `--secrets` the argument is the secret's name, and only the code shows that.
    fn secret(&self, index: usize) -> Option<String> {
        match self.0.get(index)? {
            Op::Act(Action::On(_, ElementAction::Fill(text) | ElementAction::Type(text))) => {
                secrets::placeholders(text).next().map(|_| text.clone())
            }
            _ => None,
        }
    }

    /// The URL as the server opened it, with a scheme added if the argument had none.
    fn url(&self) -> Option<String> {
        if let Op::Act(Action::Goto(url)) = self.0.first()? { Some(url.clone()) } else { None }
    }
}
