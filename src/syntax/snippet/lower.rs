//! Converts one Playwright call to flow steps. `None` means that the call stays verbatim code.

use std::time::Duration;

use swc_ecma_ast::Expr;
use tenure_core::flow::url::UrlMatch;
use tenure_core::flow::{
    Action, Check, Click, DialogAnswer, ElementAction, Op, OptionChoice, State, Target,
};
use tenure_core::locator::call::{ArgValue, options};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};

use crate::syntax::ast::{self, MethodCall, strip_wrappers};
use crate::syntax::eval::EvalScope;

/// Options that change how long Playwright waits, not what it does.
const TIMING_OPTIONS: [&str; 4] = ["timeout", "delay", "noWaitAfter", "waitUntil"];

/// A wait for the network becomes a zero sleep, and later a wait for what changed on the page.
const SETTLE: Op = Op::Sleep(Duration::ZERO);

pub fn lower(expression: &Expr, scope: &EvalScope) -> Option<Vec<Op>> {
    if let Some(duration) = promised_sleep(expression, scope) {
        return Some(vec![Op::Sleep(duration)]);
    }
    let call = ast::method_call(expression)?;
    if ast::is_name(call.receiver, "Promise") && call.name == "all" {
        return lower_promise_all(&call, scope);
    }
    let op = lower_assertion(&call, scope)
        .map(Op::Expect)
        .or_else(|| lower_keyboard_or_mouse(&call, scope))
        .or_else(|| {
            let receiver = scope.locator(call.receiver)?;
            if receiver.0.is_empty() {
                return lower_page_call(&call, scope);
            }
            lower_element_call(receiver.into(), call.name, &scope.arguments(call.arguments)?)
        });
    Some(vec![op?])
}

/// `Promise.all([page.waitForURL(…), button.click()])` is the action, then the wait.
fn lower_promise_all(call: &MethodCall, scope: &EvalScope) -> Option<Vec<Op>> {
    let items = strip_wrappers(&call.arguments.first()?.expr).as_array()?.elems.iter();
    let lowered =
        items.map(|item| lower(&item.as_ref()?.expr, scope)).collect::<Option<Vec<_>>>()?;
    let mut ops = lowered.concat();
    ops.sort_by_key(|op| !matches!(op, Op::Act(_)));
    Some(ops)
}

/// `new Promise(done => setTimeout(done, 2000))`
fn promised_sleep(expression: &Expr, scope: &EvalScope) -> Option<Duration> {
    let promise =
        strip_wrappers(expression).as_new().filter(|new| ast::is_name(&new.callee, "Promise"))?;
    let executor = ast::function(&promise.args.as_ref()?.first()?.expr)?;
    let (callee, [done, delay]) = ast::call(executor.sole_expression()?)? else { return None };
    let only_resolves =
        ast::is_name(callee, "setTimeout") && ast::is_name(&done.expr, executor.parameter?);
    milliseconds(&scope.eval(&delay.expr)?).filter(|_| only_resolves)
}

fn milliseconds(value: &ArgValue) -> Option<Duration> {
    let ArgValue::Number(milliseconds) = value else { return None };
    Duration::try_from_secs_f64(milliseconds / 1000.0).ok()
}

fn require_only_timing(argument: Option<&ArgValue>) -> Option<()> {
    options(argument)?.iter().all(|(key, _)| TIMING_OPTIONS.contains(&key.as_str())).then_some(())
}

/// `page.keyboard` and `page.mouse`.
fn lower_keyboard_or_mouse(call: &MethodCall, scope: &EvalScope) -> Option<Op> {
    let (page, device) = ast::member(call.receiver)?;
    scope.locator(page).filter(|page| page.0.is_empty())?;
    Some(Op::Act(match (device, call.name, &scope.arguments(call.arguments)?[..]) {
        ("keyboard", "press", [ArgValue::Text(key), ..]) => Action::Press(key.clone()),
        ("keyboard", "type", [ArgValue::Text(text), ..]) => Action::Type(text.clone()),
        ("mouse", "click" | "dblclick", [ArgValue::Number(x), ArgValue::Number(y), rest @ ..]) => {
            Action::ClickAt((*x, *y), parse_click(call.name, rest.first())?)
        }
        _ => return None,
    }))
}

fn first_match(selector: &str) -> Target {
    Target { takes_first: true, ..Locator::from(LocatorPart::Selector(selector.to_owned())).into() }
}

fn field<'a>(object: &'a ArgValue, name: &str) -> Option<&'a ArgValue> {
    options(Some(object))?.iter().find(|(key, _)| key == name).map(|(_, value)| value)
}

fn number_field(object: &ArgValue, name: &str) -> Option<f64> {
    if let ArgValue::Number(number) = field(object, name)? { Some(*number) } else { None }
}

fn texts(values: &[ArgValue]) -> Option<Vec<String>> {
    values.iter().map(|value| value.as_text().map(str::to_owned)).collect()
}

fn lower_page_call(call: &MethodCall, scope: &EvalScope) -> Option<Op> {
    match call.name {
        "on" | "once" => return lower_dialog_handler(call, scope),
        "waitForLoadState" | "waitForNavigation" | "waitForResponse" => return Some(SETTLE),
        _ => {}
    }
    let arguments = scope.arguments(call.arguments)?;
    Some(match (call.name, &arguments[..]) {
        ("goto", [ArgValue::Text(url), rest @ ..]) => {
            require_only_timing(rest.first())?;
            Op::Act(Action::Goto(url.clone()))
        }
        ("goBack", _) => Op::Act(Action::Back),
        ("goForward", _) => Op::Act(Action::Forward),
        ("reload", _) => Op::Act(Action::Reload),
        ("waitForTimeout", [delay]) => Op::Sleep(milliseconds(delay)?),
        ("waitForURL", [url, ..]) => {
            Op::Await(Check::Url { url: url_match(url, true)?, negated: false })
        }
        ("setViewportSize", [size]) => Op::Act(Action::Resize {
            width: number_field(size, "width")? as u32,
            height: number_field(size, "height")? as u32,
        }),
        ("dragAndDrop", [ArgValue::Text(from), ArgValue::Text(to), rest @ ..]) => {
            require_only_timing(rest.first())?;
            Op::Act(Action::Drag(first_match(from), first_match(to)))
        }
        (method, [ArgValue::Text(selector), rest @ ..]) => lower_element_call(
            first_match(selector),
            if method == "waitForSelector" { "waitFor" } else { method },
            rest,
        )?,
        _ => return None,
    })
}

/// `page.once('dialog', dialog => dialog.accept())`
fn lower_dialog_handler(call: &MethodCall, scope: &EvalScope) -> Option<Op> {
    let [event, handler] = call.arguments else { return None };
    scope.eval(&event.expr).filter(|event| event.as_text() == Some("dialog"))?;
    let handler = ast::function(&handler.expr)?;
    let mut reply = ast::method_call(handler.sole_expression()?)?;
    if reply.name == "catch" {
        reply = ast::method_call(reply.receiver)?;
    }
    let is_reply = ast::is_name(reply.receiver, handler.parameter?)
        && matches!(reply.name, "accept" | "dismiss");
    let text =
        scope.arguments(reply.arguments)?.first().and_then(ArgValue::as_text).map(str::to_owned);
    let answer = DialogAnswer { accept: reply.name == "accept", text };
    is_reply.then_some(Op::Prepare { answer, once: call.name == "once" })
}

fn lower_element_call(target: Target, method: &str, arguments: &[ArgValue]) -> Option<Op> {
    let (action, rest) = match (method, arguments) {
        ("click" | "dblclick", rest) => {
            (ElementAction::Click(parse_click(method, rest.first())?), &[][..])
        }
        ("hover", rest) => (ElementAction::Hover, rest),
        ("focus", rest) => (ElementAction::Focus, rest),
        ("clear", rest) => (ElementAction::Fill(String::new()), rest),
        ("check" | "uncheck", rest) => (ElementAction::SetChecked(method == "check"), rest),
        ("setChecked", [ArgValue::Bool(on), rest @ ..]) => (ElementAction::SetChecked(*on), rest),
        ("fill", [ArgValue::Text(text), rest @ ..]) => (ElementAction::Fill(text.clone()), rest),
        ("type" | "pressSequentially", [ArgValue::Text(text), rest @ ..]) => {
            (ElementAction::Type(text.clone()), rest)
        }
        ("press", [ArgValue::Text(key), rest @ ..]) => (ElementAction::Press(key.clone()), rest),
        ("selectOption", [ArgValue::List(items), rest @ ..]) => {
            (ElementAction::Select(items.iter().map(parse_choice).collect::<Option<_>>()?), rest)
        }
        ("selectOption", [item, rest @ ..]) => {
            (ElementAction::Select(vec![parse_choice(item)?]), rest)
        }
        ("setInputFiles", [ArgValue::Text(path), rest @ ..]) => {
            (ElementAction::Upload(vec![path.clone()]), rest)
        }
        ("setInputFiles", [ArgValue::List(paths), rest @ ..]) => {
            (ElementAction::Upload(texts(paths)?), rest)
        }
        ("drop", [ArgValue::Object(payload), rest @ ..]) => {
            let paths = match &payload[..] {
                [(key, ArgValue::List(paths))] if key == "files" => texts(paths)?,
                [(key, ArgValue::Text(path))] if key == "files" => vec![path.clone()],
                _ => return None,
            };
            (ElementAction::DropFiles(paths), rest)
        }
        ("dragTo", [ArgValue::Locator(onto), rest @ ..]) => {
            require_only_timing(rest.first())?;
            return Some(Op::Act(Action::Drag(target, onto.clone().into())));
        }
        ("waitFor", rest) => return lower_wait_for(target, options(rest.first())?),
        _ => return None,
    };
    require_only_timing(rest.first())?;
    Some(Op::Act(Action::On(target, action)))
}

fn lower_wait_for(target: Target, options: &[(String, ArgValue)]) -> Option<Op> {
    let state = options.iter().find(|(key, _)| key == "state").map(|(_, state)| state.as_text());
    match state.unwrap_or(Some("visible"))? {
        "visible" => Some(Op::Await(Check::That(target, State::Visible))),
        "hidden" | "detached" => Some(Op::Await(Check::That(target, State::Hidden))),
        _ => None,
    }
}

fn parse_click(method: &str, argument: Option<&ArgValue>) -> Option<Click> {
    let mut click = Click { double: method == "dblclick", ..Click::default() };
    for (key, value) in options(argument)? {
        match (key.as_str(), value) {
            ("button", ArgValue::Text(button)) => {
                click.button = (button != "left").then(|| button.clone())
            }
            ("clickCount", ArgValue::Number(count @ (1.0 | 2.0))) => click.double = *count > 1.0,
            ("modifiers", ArgValue::List(keys)) => click.modifiers = texts(keys)?,
            ("position", position) => {
                click.position = Some((number_field(position, "x")?, number_field(position, "y")?))
            }
            (key, _) if TIMING_OPTIONS.contains(&key) => {}
            _ => return None,
        }
    }
    Some(click)
}

fn parse_choice(value: &ArgValue) -> Option<OptionChoice> {
    let ArgValue::Object(fields) = value else {
        return Some(OptionChoice::ValueOrLabel(value.as_text()?.to_owned()));
    };
    let [(key, value)] = &fields[..] else { return None };
    match (key.as_str(), value) {
        ("label", ArgValue::Text(label)) => Some(OptionChoice::Label(label.clone())),
        ("value", ArgValue::Text(value)) => Some(OptionChoice::Value(value.clone())),
        ("index", ArgValue::Number(index)) => Some(OptionChoice::Index(*index as u32)),
        _ => None,
    }
}

fn url_match(value: &ArgValue, is_glob: bool) -> Option<UrlMatch> {
    match value {
        ArgValue::Text(glob) if is_glob => UrlMatch::from_glob(glob),
        ArgValue::Text(url) => Some(UrlMatch::Exact(tenure_core::flow::url::relative(url))),
        ArgValue::Pattern(pattern) => {
            let origin = tenure_core::text::pattern!(
                r"^\^?(https?\??:\\/\\/|localhost:|127\\?\.0\\?\.0\\?\.1:)[^/]*?(\\/|$)"
            );
            let source = origin.replace(&pattern.source, r"\/").into_owned();
            let pattern = tenure_core::locator::JsRegex { source, ..pattern.clone() };
            pattern.compile().map(|_| UrlMatch::Pattern(pattern))
        }
        _ => None,
    }
}

/// `expect(subject).matcher(…)` and `expect(subject).not.matcher(…)`
fn lower_assertion(call: &MethodCall, scope: &EvalScope) -> Option<Check<Target>> {
    let negation = ast::member(call.receiver).filter(|(_, name)| *name == "not");
    let (callee, subject) = ast::call(negation.map_or(call.receiver, |(inner, _)| inner))?;
    let subject =
        scope.locator(&subject.first().filter(|_| ast::is_name(callee, "expect"))?.expr)?;
    let (negated, arguments) = (negation.is_some(), scope.arguments(call.arguments)?);
    let (expected, rest) = match &arguments[..] {
        [] | [ArgValue::Object(_)] => (None, arguments.first()),
        [expected, rest @ ..] => (Some(expected), rest.first()),
    };
    require_only_timing(rest)?;
    let whole = |value: &ArgValue| {
        value
            .to_match(true)
            .filter(|text| !matches!(text, TextMatch::Pattern(p) if p.compile().is_none()))
    };
    let state = match (call.name, expected) {
        ("toHaveURL", Some(url)) => {
            return Some(Check::Url { url: url_match(url, false)?, negated });
        }
        ("toBeVisible", None) if negated => State::Hidden,
        ("toBeChecked", None) => State::Checked(!negated),
        ("toBeEnabled" | "toBeDisabled", None) => {
            State::Enabled((call.name == "toBeEnabled") != negated)
        }
        _ if negated => return None,
        ("toHaveTitle", Some(title)) => return Some(Check::Title(whole(title)?)),
        ("toBeVisible", None) => State::Visible,
        ("toBeHidden", None) => State::Hidden,
        ("toHaveCount", Some(ArgValue::Number(count))) => State::Count(*count as usize),
        ("toContainText", Some(ArgValue::Text(part))) => State::ContainsText(part.clone()),
        ("toHaveText" | "toContainText", Some(text)) => State::Text(whole(text)?),
        ("toHaveValue", Some(ArgValue::Text(value))) => State::Value(value.clone()),
        _ => return None,
    };
    (!subject.0.is_empty()).then(|| Check::That(subject.into(), state))
}
