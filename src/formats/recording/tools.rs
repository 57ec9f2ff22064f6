//! What each of Playwright MCP's tools means. The arguments hold the intent; the code that the
//! server emitted is only a second witness for the element.

use std::time::Duration;

use serde_json::{Map, Value};
use tenure_core::flow::{Action, Answer, Check, Choice, Click, Gesture, Op, State, Tab, Target};
use tenure_core::locator::{Locator, Match, Part};
use tenure_core::secrets;
use tenure_core::text::pattern;

use super::Call;
use super::sightings::Sightings;
use crate::syntax::snippet::{self, Lowered};

pub enum Meaning {
    Steps(Vec<Lowered>),
    Look,
    /// The call loaded stored sign-in state from this file.
    SignedIn(String),
}

/// Why a call cannot be read, and what to do about it.
pub struct Unreadable(pub String, pub &'static str);

/// The names under which a call's arguments give one element, in order of precedence.
pub struct Keys {
    pub element: [&'static str; 3],
    pub description: &'static [&'static str],
}

pub const TARGET: Keys =
    Keys { element: ["selector", "target", "ref"], description: &["element", "name"] };
pub const DRAGGED: Keys =
    Keys { element: ["startSelector", "startTarget", "startRef"], description: &["startElement"] };
pub const DROPPED_ON: Keys =
    Keys { element: ["endSelector", "endTarget", "endRef"], description: &["endElement"] };

const REPAIR: &str = "Repair that call; docs/recordings.md lists each tool's arguments.";

pub fn meaning(call: &Call, sightings: &Sightings) -> Result<Meaning, Unreadable> {
    match &call.given {
        Some(ops) if ops.is_empty() => return Ok(Meaning::Look),
        Some(ops) => return Ok(Meaning::Steps(ops.iter().cloned().map(Lowered::Op).collect())),
        None => {}
    }
    let arguments = Arguments(&call.arguments);
    let emitted = Emitted::of(call);
    let target = || arguments.target(sightings, emitted.locator(0));
    let act = |gesture| Ok(vec![Op::Act(Action::On(target()?, gesture))]);
    let anywhere = |part: Part| Target { in_any_frame: true, ..Locator::from(part).into() };
    let ops = match call.tool.as_str() {
        "navigate" => vec![Op::Act(Action::Goto(emitted.url().unwrap_or(arguments.text("url")?)))],
        "navigate_back" => vec![Op::Act(Action::Back)],
        "navigate_forward" => vec![Op::Act(Action::Forward)],
        "reload" => vec![Op::Act(Action::Reload)],
        "resize" => {
            let side = |name| {
                arguments.number(name).map(|pixels| pixels as u32).ok_or_else(|| missing(name))
            };
            vec![Op::Act(Action::Resize { width: side("width")?, height: side("height")? })]
        }
        "click" => act(Gesture::Click(arguments.click()))?,
        "hover" => act(Gesture::Hover)?,
        "mouse_click_xy" => {
            let at = |name| arguments.number(name).ok_or_else(|| missing(name));
            vec![Op::Act(Action::ClickAt((at("x")?, at("y")?), arguments.click()))]
        }
        "drag" => {
            let (from, to) = match emitted.0.first() {
                Some(Op::Act(Action::Drag(from, to))) => (from.locator.clone(), to.locator.clone()),
                _ => (None, None),
            };
            let end = |keys, emitted| arguments.target_under(keys, sightings, emitted);
            vec![Op::Act(Action::Drag(end(&DRAGGED, from)?, end(&DROPPED_ON, to)?))]
        }
        "file_upload" => vec![Op::Choose(arguments.list("paths").unwrap_or_default())],
        "check" | "uncheck" => act(Gesture::SetChecked(call.tool == "check"))?,
        "select_option" => act(Gesture::Select(
            arguments.list("values")?.into_iter().map(Choice::ValueOrLabel).collect(),
        ))?,
        "type" => {
            let text = emitted.secret(0).unwrap_or(arguments.text("text")?);
            let typed = act(if arguments.flag("slowly") {
                Gesture::Type(text)
            } else {
                Gesture::Fill(text)
            })?;
            let submit = arguments
                .flag("submit")
                .then(|| act(Gesture::Press("Enter".into())))
                .transpose()?;
            [typed, submit.unwrap_or_default()].concat()
        }
        "press_sequentially" => {
            let submit = arguments.flag("submit").then(|| Action::Press("Enter".into()));
            [Action::Type(arguments.text("text")?)].into_iter().chain(submit).map(Op::Act).collect()
        }
        "press_key" => vec![Op::Act(Action::Press(arguments.text("key")?))],
        "fill_form" => fill_form(&arguments, &emitted, sightings)?,
        "handle_dialog" => {
            vec![Op::Answer(Answer {
                accept: arguments.flag("accept"),
                text: arguments.text("promptText").ok(),
            })]
        }
        "wait_for" => wait_for(&arguments, &emitted)?,
        "verify_text_visible" => {
            let text = Part::By(
                tenure_core::locator::Attribute::Text,
                Match::Loose(arguments.text("text")?),
            );
            vec![Op::Expect(Check::That(anywhere(text), State::SomeVisible))]
        }
        "verify_element_visible" => {
            let name = Match::Loose(arguments.text("accessibleName")?);
            vec![Op::Expect(Check::That(
                anywhere(Part::role(&arguments.text("role")?, Some(name))),
                State::SomeVisible,
            ))]
        }
        "verify_value" => {
            let state = if arguments.is_tickable() {
                State::Checked(arguments.flag("value"))
            } else {
                State::Value(arguments.text("value")?)
            };
            vec![Op::Expect(Check::That(target()?, state))]
        }
        "verify_list_visible" => {
            let list = arguments.target(sightings, None)?;
            let holds = |item| Op::Expect(Check::That(list.clone(), State::ContainsText(item)));
            arguments.list("items")?.into_iter().map(holds).collect()
        }
        "evaluate" => return evaluate(&arguments, target().ok()),
        "run_code" | "run_code_unsafe" => {
            return lower(
                &arguments
                    .text("code")
                    .or_else(|problem| call.reply.code.clone().ok_or(problem))?,
            );
        }
        "set_storage_state" => return Ok(Meaning::SignedIn(arguments.text("filename")?)),
        "tabs" if arguments.text("action").is_ok_and(|action| action == "list") => {
            return Ok(Meaning::Look);
        }
        "tab_list" => return Ok(Meaning::Look),
        "tabs" => tabs(&arguments.text("action")?, &arguments)?,
        "tab_new" | "tab_select" | "tab_close" => tabs(&call.tool["tab_".len()..], &arguments)?,
        "mouse_wheel" => {
            let delta = |name| arguments.number(name).unwrap_or_default();
            let code = format!("await page.mouse.wheel({}, {});", delta("deltaX"), delta("deltaY"));
            return Ok(Meaning::Steps(vec![Lowered::Scroll(code)]));
        }
        tool if only_looks(tool) => return Ok(Meaning::Look),
        tool if tool.starts_with("mouse_") => {
            let fix = "Point at elements instead: the only coordinates allowed are those of a click inside a canvas.";
            return Err(Unreadable("is not supported".to_owned(), fix));
        }
        _ => {
            return lower(
                call.reply
                    .code
                    .as_deref()
                    .ok_or(Unreadable("is not a known tool".to_owned(), REPAIR))?,
            );
        }
    };
    Ok(Meaning::Steps(ops.into_iter().map(Lowered::Op).collect()))
}

fn tabs(action: &str, arguments: &Arguments) -> Result<Vec<Op>, Unreadable> {
    let index = arguments.number("index").map(|index| index as usize);
    let tab = match action {
        "new" => Tab::New,
        "select" => Tab::Select(index.ok_or_else(|| missing("index"))?),
        "close" => Tab::Close(index),
        _ => return Err(Unreadable("has an action that is not known".to_owned(), REPAIR)),
    };
    let address = arguments.text("url").ok().filter(|_| tab == Tab::New);
    Ok([Action::Tab(tab)].into_iter().chain(address.map(Action::Goto)).map(Op::Act).collect())
}

fn only_looks(tool: &str) -> bool {
    let tools = pattern!(
        r"(?x)^(snapshot | find | generate_locator | take_screenshot | pdf_save | close | install | get_config
        | storage_state | annotate | (hide_)?highlight | console_\w+ | network_(requests?|clear) | video_\w+
        | (start|stop)_(tracing|video|recording) | \w+_(list|get))$"
    );
    tools.is_match(tool)
}

fn lower(source: &str) -> Result<Meaning, Unreadable> {
    let steps =
        snippet::lower_code(source).map_err(|error| Unreadable(format!("has {error}"), REPAIR))?;
    Ok(if steps.is_empty() { Meaning::Look } else { Meaning::Steps(steps) })
}

fn evaluate(arguments: &Arguments, target: Option<Target>) -> Result<Meaning, Unreadable> {
    let function = snippet::page_function(&arguments.text("function")?);
    let effects = snippet::page_script_effects(&function)
        .map_err(|error| Unreadable(format!("has {error}"), REPAIR))?;
    match target {
        _ if effects.only_looks() => Ok(Meaning::Look),
        Some(_) if !effects.acts && !effects.asserts => Ok(Meaning::Look),
        Some(target) => Ok(Meaning::Steps(vec![Lowered::Op(Op::Act(Action::On(
            target,
            Gesture::Evaluate(function),
        )))])),
        None => lower(&format!("await page.evaluate({function});")),
    }
}

fn fill_form(
    arguments: &Arguments,
    emitted: &Emitted,
    sightings: &Sightings,
) -> Result<Vec<Op>, Unreadable> {
    let fields =
        arguments.0.get("fields").and_then(Value::as_array).ok_or_else(|| missing("fields"))?;
    let fill = |(index, field): (usize, &Value)| {
        let field = Arguments(field.as_object().ok_or_else(|| missing("fields"))?);
        let value = emitted.secret(index).unwrap_or(field.text("value")?);
        let gesture = match field.text("type").ok().as_deref() {
            _ if field.is_tickable() => Gesture::SetChecked(value == "true"),
            Some("combobox") => Gesture::Select(vec![Choice::ValueOrLabel(value)]),
            _ => Gesture::Fill(value),
        };
        Ok(Op::Act(Action::On(field.target(sightings, emitted.locator(index))?, gesture)))
    };
    fields.iter().enumerate().map(fill).collect()
}

/// With a text, newer servers take `time` as a timeout, and of `text` and `textGone` whichever
/// comes first. Their code says which it was.
fn wait_for(arguments: &Arguments, emitted: &Emitted) -> Result<Vec<Op>, Unreadable> {
    let waited_for = |state: &State| {
        let absence =
            |op: &Op| if let Op::Await(check) = op { Some(check.is_absence()) } else { None };
        let mut waits = emitted.0.iter().filter_map(absence).peekable();
        waits.peek().is_none() || waits.any(|absent| absent == state.is_absence())
    };
    let states = [("textGone", State::Hidden), ("text", State::SomeVisible)];
    let waits =
        states.into_iter().filter(|(_, state)| waited_for(state)).filter_map(|(key, state)| {
            let text = Locator::text(Match::Loose(
                arguments.text(key).ok().filter(|text| !text.is_empty())?,
            ));
            Some(Op::Await(Check::That(text.into(), state)))
        });
    let is_timeout =
        !emitted.0.is_empty() && !emitted.0.iter().any(|op| matches!(op, Op::Sleep(_)));
    let sleep = arguments
        .number("time")
        .filter(|_| !is_timeout)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let mut ops: Vec<Op> = waits.collect();
    // A chain does not say which it was, and waiting for the text serves both.
    if ops.is_empty() || !emitted.0.is_empty() {
        ops.splice(0..0, sleep.map(Op::Sleep));
    }
    if ops.is_empty() { Err(missing("text, textGone or time")) } else { Ok(ops) }
}

fn missing(name: &str) -> Unreadable {
    Unreadable(format!("lacks its argument \"{name}\""), REPAIR)
}

struct Arguments<'a>(&'a Map<String, Value>);

impl Arguments<'_> {
    fn text(&self, name: &str) -> Result<String, Unreadable> {
        self.0.get(name).and_then(scalar).ok_or_else(|| missing(name))
    }

    fn flag(&self, name: &str) -> bool {
        self.text(name).is_ok_and(|value| value == "true")
    }

    fn number(&self, name: &str) -> Option<f64> {
        self.text(name).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    fn list(&self, name: &str) -> Result<Vec<String>, Unreadable> {
        match self.0.get(name) {
            Some(Value::Array(items)) => Ok(items.iter().filter_map(scalar).collect()),
            _ => Ok(vec![self.text(name)?]),
        }
    }

    fn is_tickable(&self) -> bool {
        self.text("type").is_ok_and(|kind| kind == "checkbox" || kind == "radio")
    }

    fn click(&self) -> Click {
        Click {
            double: self.flag("doubleClick") || self.number("clickCount") == Some(2.0),
            position: None,
            button: self.text("button").ok().filter(|button| button != "left"),
            modifiers: self.list("modifiers").unwrap_or_default(),
        }
    }

    fn target(
        &self,
        sightings: &Sightings,
        emitted: Option<Locator>,
    ) -> Result<Target, Unreadable> {
        self.target_under(&TARGET, sightings, emitted)
    }

    /// An element is given as a ref, a locator expression or a selector.
    fn target_under(
        &self,
        keys: &Keys,
        sightings: &Sightings,
        emitted: Option<Locator>,
    ) -> Result<Target, Unreadable> {
        let description = keys.description.iter().find_map(|key| self.text(key).ok());
        let given =
            keys.element.iter().find_map(|key| self.text(key).ok().filter(|v| !v.is_empty()));
        let given = given
            .or(description.as_ref().map(|_| "e0".to_owned()))
            .ok_or_else(|| missing(keys.element[1]))?;
        if let Some(reference) =
            pattern!(r"^(?:aria-ref=|\[?ref=)?((?:f\d+)?e\d+)\]?$").captures(&given)
        {
            return Ok(Target {
                sighting: sightings.find(&reference[1]),
                locator: emitted,
                description,
                ..Target::default()
            });
        }
        let is_xpath = given.starts_with('/') && !given.starts_with("//");
        let selector =
            Part::Selector(if is_xpath { format!("xpath={given}") } else { given.clone() });
        let locator = snippet::parse_locator(&given).filter(|locator| !locator.0.is_empty());
        Ok(Target { description, ..locator.unwrap_or_else(|| selector.into()).into() })
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The code in a call's reply, lowered.
struct Emitted(Vec<Op>);

impl Emitted {
    fn of(call: &Call) -> Self {
        let lowered =
            call.reply.code.as_deref().and_then(|source| snippet::lower_code(source).ok());
        let op = |step| if let Lowered::Op(op) = step { Some(op) } else { None };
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
            Op::Act(Action::On(_, Gesture::Fill(text) | Gesture::Type(text))) => {
                secrets::placeholders(text).next().map(|_| text.clone())
            }
            _ => None,
        }
    }

    /// The server completes a URL that has no scheme.
    fn url(&self) -> Option<String> {
        if let Op::Act(Action::Goto(url)) = self.0.first()? { Some(url.clone()) } else { None }
    }
}
