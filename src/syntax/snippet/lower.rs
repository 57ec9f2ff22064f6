//! Lowers one Playwright call to steps. `None` keeps it verbatim.

use std::time::Duration;

use swc_ecma_ast::Expr;
use tenure_core::flow::url::UrlMatch;
use tenure_core::flow::{Action, Answer, Check, Choice, Click, Gesture, Op, Point, State, Target};
use tenure_core::locator::call::{Value, options};
use tenure_core::locator::{Locator, Match, Part};

use super::eval::Scope;
use super::syntax::{self, MethodCall, bare};

/// Options that change how long Playwright waits, not what it does.
const TIMING: [&str; 4] = ["timeout", "delay", "noWaitAfter", "waitUntil"];

/// A wait for the network to calm down becomes a wait on whatever that changed.
const SETTLE: Op = Op::Sleep(Duration::ZERO);

pub fn lower(expression: &Expr, scope: &Scope) -> Option<Vec<Op>> {
    if let Some(duration) = promised_sleep(expression, scope) {
        return Some(vec![Op::Sleep(duration)]);
    }
    let call = syntax::method_call(expression)?;
    if syntax::is_name(call.receiver, "Promise") && call.name == "all" {
        return together(&call, scope);
    }
    let op =
        assertion(&call, scope).map(Op::Expect).or_else(|| device(&call, scope)).or_else(|| {
            let receiver = scope.locator(call.receiver)?;
            if receiver.0.is_empty() {
                return on_page(&call, scope);
            }
            on_element(receiver.into(), call.name, &scope.arguments(call.arguments)?)
        });
    Some(vec![op?])
}

/// `Promise.all([page.waitForURL(…), button.click()])` is the action, then the wait.
fn together(call: &MethodCall, scope: &Scope) -> Option<Vec<Op>> {
    let items = bare(&call.arguments.first()?.expr).as_array()?.elems.iter();
    let lowered =
        items.map(|item| lower(&item.as_ref()?.expr, scope)).collect::<Option<Vec<_>>>()?;
    let mut ops = lowered.concat();
    ops.sort_by_key(|op| !matches!(op, Op::Act(_)));
    Some(ops)
}

/// `new Promise(done => setTimeout(done, 2000))`
fn promised_sleep(expression: &Expr, scope: &Scope) -> Option<Duration> {
    let promise =
        bare(expression).as_new().filter(|new| syntax::is_name(&new.callee, "Promise"))?;
    let executor = syntax::function(&promise.args.as_ref()?.first()?.expr)?;
    let (callee, [done, delay]) = syntax::call(executor.sole_expression()?)? else { return None };
    let only_resolves =
        syntax::is_name(callee, "setTimeout") && syntax::is_name(&done.expr, executor.parameter?);
    milliseconds(&scope.eval(&delay.expr)?).filter(|_| only_resolves)
}

fn milliseconds(value: &Value) -> Option<Duration> {
    let Value::Number(milliseconds) = value else { return None };
    Duration::try_from_secs_f64(milliseconds / 1000.0).ok()
}

fn only_timing(argument: Option<&Value>) -> Option<()> {
    options(argument)?.iter().all(|(key, _)| TIMING.contains(&key.as_str())).then_some(())
}

/// `page.keyboard` and `page.mouse`.
fn device(call: &MethodCall, scope: &Scope) -> Option<Op> {
    let (page, device) = syntax::member(call.receiver)?;
    scope.locator(page).filter(|page| page.0.is_empty())?;
    Some(Op::Act(match (device, call.name, &scope.arguments(call.arguments)?[..]) {
        ("keyboard", "press", [Value::Text(key), ..]) => Action::Press(key.clone()),
        ("keyboard", "type", [Value::Text(text), ..]) => Action::Type(text.clone()),
        ("mouse", "click" | "dblclick", [Value::Number(x), Value::Number(y), rest @ ..]) => {
            Action::ClickAt((*x, *y), click(call.name, rest.first())?)
        }
        _ => return None,
    }))
}

fn first_match(selector: &str) -> Target {
    Target { takes_first: true, ..Locator::from(Part::Selector(selector.to_owned())).into() }
}

fn point(value: &Value) -> Option<Point> {
    let field = |name: &str| match options(Some(value))?.iter().find(|(key, _)| key == name)? {
        (_, Value::Number(pixels)) => Some(*pixels),
        _ => None,
    };
    field("x").zip(field("y"))
}

fn on_page(call: &MethodCall, scope: &Scope) -> Option<Op> {
    match call.name {
        "on" | "once" => return dialog_handler(call, scope),
        "waitForLoadState" | "waitForNavigation" | "waitForResponse" => return Some(SETTLE),
        _ => {}
    }
    let arguments = scope.arguments(call.arguments)?;
    Some(match (call.name, &arguments[..]) {
        ("goto", [Value::Text(url), rest @ ..]) => {
            only_timing(rest.first())?;
            Op::Act(Action::Goto(url.clone()))
        }
        ("goBack", _) => Op::Act(Action::Back),
        ("goForward", _) => Op::Act(Action::Forward),
        ("reload", _) => Op::Act(Action::Reload),
        ("waitForTimeout", [delay]) => Op::Sleep(milliseconds(delay)?),
        ("waitForURL", [url, ..]) => {
            Op::Await(Check::Url { url: url_match(url, true)?, negated: false })
        }
        ("setViewportSize", [Value::Object(size)]) => {
            let side = |name: &str| match size.iter().find(|(key, _)| key == name)? {
                (_, Value::Number(pixels)) => Some(*pixels as u32),
                _ => None,
            };
            Op::Act(Action::Resize { width: side("width")?, height: side("height")? })
        }
        ("dragAndDrop", [Value::Text(from), Value::Text(to), rest @ ..]) => {
            only_timing(rest.first())?;
            Op::Act(Action::Drag(first_match(from), first_match(to)))
        }
        (method, [Value::Text(selector), rest @ ..]) => on_element(
            first_match(selector),
            if method == "waitForSelector" { "waitFor" } else { method },
            rest,
        )?,
        _ => return None,
    })
}

/// `page.once('dialog', dialog => dialog.accept())`
fn dialog_handler(call: &MethodCall, scope: &Scope) -> Option<Op> {
    let [event, handler] = call.arguments else { return None };
    scope.eval(&event.expr).filter(|event| event.text() == Some("dialog"))?;
    let handler = syntax::function(&handler.expr)?;
    let mut reply = syntax::method_call(handler.sole_expression()?)?;
    if reply.name == "catch" {
        reply = syntax::method_call(reply.receiver)?;
    }
    let is_reply = syntax::is_name(reply.receiver, handler.parameter?)
        && matches!(reply.name, "accept" | "dismiss");
    let text = scope.arguments(reply.arguments)?.first().and_then(Value::text).map(str::to_owned);
    let answer = Answer { accept: reply.name == "accept", text };
    is_reply.then_some(Op::Prepare { answer, once: call.name == "once" })
}

fn on_element(target: Target, method: &str, arguments: &[Value]) -> Option<Op> {
    let (gesture, rest) = match (method, arguments) {
        ("click" | "dblclick", rest) => (Gesture::Click(click(method, rest.first())?), &[][..]),
        ("hover", rest) => (Gesture::Hover, rest),
        ("focus", rest) => (Gesture::Focus, rest),
        ("clear", rest) => (Gesture::Fill(String::new()), rest),
        ("check" | "uncheck", rest) => (Gesture::SetChecked(method == "check"), rest),
        ("setChecked", [Value::Bool(on), rest @ ..]) => (Gesture::SetChecked(*on), rest),
        ("fill", [Value::Text(text), rest @ ..]) => (Gesture::Fill(text.clone()), rest),
        ("type" | "pressSequentially", [Value::Text(text), rest @ ..]) => {
            (Gesture::Type(text.clone()), rest)
        }
        ("press", [Value::Text(key), rest @ ..]) => (Gesture::Press(key.clone()), rest),
        ("selectOption", [Value::List(items), rest @ ..]) => {
            (Gesture::Select(items.iter().map(choice).collect::<Option<_>>()?), rest)
        }
        ("selectOption", [item, rest @ ..]) => (Gesture::Select(vec![choice(item)?]), rest),
        ("setInputFiles", [Value::Text(path), rest @ ..]) => {
            (Gesture::Upload(vec![path.clone()]), rest)
        }
        ("setInputFiles", [Value::List(paths), rest @ ..]) => {
            let paths = paths.iter().map(|path| path.text().map(str::to_owned));
            (Gesture::Upload(paths.collect::<Option<_>>()?), rest)
        }
        ("dragTo", [Value::Locator(onto), rest @ ..]) => {
            only_timing(rest.first())?;
            return Some(Op::Act(Action::Drag(target, onto.clone().into())));
        }
        ("waitFor", rest) => return wait_for(target, options(rest.first())?),
        _ => return None,
    };
    only_timing(rest.first())?;
    Some(Op::Act(Action::On(target, gesture)))
}

fn wait_for(target: Target, options: &[(String, Value)]) -> Option<Op> {
    let state = options.iter().find(|(key, _)| key == "state").map(|(_, state)| state.text());
    match state.unwrap_or(Some("visible"))? {
        "visible" => Some(Op::Await(Check::That(target, State::Visible))),
        "hidden" | "detached" => Some(Op::Await(Check::That(target, State::Hidden))),
        _ => None,
    }
}

fn click(method: &str, argument: Option<&Value>) -> Option<Click> {
    let mut click = Click { double: method == "dblclick", ..Click::default() };
    for (key, value) in options(argument)? {
        match (key.as_str(), value) {
            ("button", Value::Text(button)) => {
                click.button = (button != "left").then(|| button.clone())
            }
            ("clickCount", Value::Number(count @ (1.0 | 2.0))) => click.double = *count > 1.0,
            ("modifiers", Value::List(keys)) => {
                click.modifiers =
                    keys.iter().map(|key| key.text().map(str::to_owned)).collect::<Option<_>>()?;
            }
            ("position", position) => click.position = Some(point(position)?),
            (key, _) if TIMING.contains(&key) => {}
            _ => return None,
        }
    }
    Some(click)
}

fn choice(value: &Value) -> Option<Choice> {
    let Value::Object(fields) = value else {
        return Some(Choice::ValueOrLabel(value.text()?.to_owned()));
    };
    match &fields[..] {
        [(key, Value::Text(label))] if key == "label" => Some(Choice::Label(label.clone())),
        [(key, Value::Text(value))] if key == "value" => Some(Choice::Value(value.clone())),
        [(key, Value::Number(index))] if key == "index" => Some(Choice::Index(*index as u32)),
        _ => None,
    }
}

fn url_match(value: &Value, is_glob: bool) -> Option<UrlMatch> {
    match value {
        Value::Text(glob) if is_glob => UrlMatch::from_glob(glob),
        Value::Text(url) => Some(UrlMatch::Exact(tenure_core::flow::url::relative(url))),
        Value::Pattern(pattern) => {
            let origin = tenure_core::text::pattern!(
                r"^\^?(https?\??:\\/\\/|localhost:|127\\?\.0\\?\.0\\?\.1:)[^/]*?(\\/|$)"
            );
            let source = origin.replace(&pattern.source, r"\/").into_owned();
            let pattern = tenure_core::locator::Pattern { source, ..pattern.clone() };
            pattern.compile().map(|_| UrlMatch::Pattern(pattern))
        }
        _ => None,
    }
}

/// `expect(subject).matcher(…)` and `expect(subject).not.matcher(…)`
fn assertion(call: &MethodCall, scope: &Scope) -> Option<Check<Target>> {
    let negation = syntax::member(call.receiver).filter(|(_, name)| *name == "not");
    let (callee, subject) = syntax::call(negation.map_or(call.receiver, |(inner, _)| inner))?;
    let subject =
        scope.locator(&subject.first().filter(|_| syntax::is_name(callee, "expect"))?.expr)?;
    let (negated, arguments) = (negation.is_some(), scope.arguments(call.arguments)?);
    let (expected, rest) = match &arguments[..] {
        [] | [Value::Object(_)] => (None, arguments.first()),
        [expected, rest @ ..] => (Some(expected), rest.first()),
    };
    only_timing(rest)?;
    let whole = |value: &Value| {
        value
            .matcher(true)
            .filter(|text| !matches!(text, Match::Pattern(p) if p.compile().is_none()))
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
        ("toHaveCount", Some(Value::Number(count))) => State::Count(*count as usize),
        ("toContainText", Some(Value::Text(part))) => State::ContainsText(part.clone()),
        ("toHaveText" | "toContainText", Some(text)) => State::Text(whole(text)?),
        ("toHaveValue", Some(Value::Text(value))) => State::Value(value.clone()),
        _ => return None,
    };
    (!subject.0.is_empty()).then(|| Check::That(subject.into(), state))
}
