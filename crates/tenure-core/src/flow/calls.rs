//! Formats the Playwright call for each action and state. The caller formats the element.

use super::Condition;
use crate::flow::{Action, Click, ElementAction, OptionChoice, State, TabAction};
use crate::text::{self, js};

pub struct CallFormatter<'a> {
    /// Turns text into a JavaScript expression.
    pub quote: &'a dyn Fn(&str) -> String,
}

impl CallFormatter<'_> {
    /// The action's statements. Tab changes reassign `page`, so later steps need no special code.
    pub fn format_action<T>(
        &self,
        action: &Action<T>,
        element: &dyn Fn(&T) -> String,
    ) -> Vec<String> {
        let call = match action {
            Action::Goto(url) => format!("page.goto({})", (self.quote)(url)),
            Action::Back => "page.goBack()".to_owned(),
            Action::Forward => "page.goForward()".to_owned(),
            Action::Reload => "page.reload()".to_owned(),
            Action::Resize { width, height } => {
                format!("page.setViewportSize({{ width: {width}, height: {height} }})")
            }
            Action::Press(key) => format!("page.keyboard.press({})", js::string(key)),
            Action::Type(text) => format!("page.keyboard.type({})", (self.quote)(text)),
            Action::On(target, gesture) => {
                format!("{}.{}", element(target), self.format_gesture(gesture))
            }
            Action::Drag(from, to) => format!("{}.dragTo({})", element(from), element(to)),
            Action::ClickAt((x, y), how) => {
                format!("page.mouse.{}", format_click(how, Some(format!("{x}, {y}"))))
            }
            Action::Tab(change) => return format_tab_change(*change),
            Action::Code(code) => return vec![code.clone()],
        };
        vec![format!("await {call};")]
    }

    fn format_gesture(&self, gesture: &ElementAction) -> String {
        match gesture {
            ElementAction::Click(how) => format_click(how, None),
            ElementAction::Hover => "hover()".to_owned(),
            ElementAction::Focus => "focus()".to_owned(),
            ElementAction::Fill(text) if text.is_empty() => "clear()".to_owned(),
            ElementAction::Fill(text) => format!("fill({})", (self.quote)(text)),
            ElementAction::Type(text) => format!("pressSequentially({})", (self.quote)(text)),
            ElementAction::Press(key) => format!("press({})", js::string(key)),
            ElementAction::SetChecked(on) => if *on { "check()" } else { "uncheck()" }.to_owned(),
            ElementAction::Upload(paths) => format!("setInputFiles({})", self.format_files(paths)),
            ElementAction::DropFiles(paths) => {
                format!("drop({{ files: {} }})", self.format_files(paths))
            }
            ElementAction::Select(choices) => {
                format!(
                    "selectOption({})",
                    one_or_list(choices.iter().map(|each| self.format_choice(each)))
                )
            }
            ElementAction::Evaluate(function) => format!("evaluate({function})"),
        }
    }

    pub fn format_files(&self, paths: &[String]) -> String {
        one_or_list(paths.iter().map(|path| (self.quote)(path)))
    }

    fn format_choice(&self, choice: &OptionChoice) -> String {
        match choice {
            OptionChoice::ValueOrLabel(text) => (self.quote)(text),
            OptionChoice::Label(label) => format!("{{ label: {} }}", (self.quote)(label)),
            OptionChoice::Value(value) => format!("{{ value: {} }}", (self.quote)(value)),
            OptionChoice::Index(index) => format!("{{ index: {index} }}"),
        }
    }

    /// The matcher of `expect`, and its expected value if it takes one.
    pub fn matcher(&self, state: &State) -> (&'static str, Option<String>) {
        match state {
            State::Visible => ("toBeVisible", None),
            State::SomeVisible => ("not.toHaveCount", Some("0".to_owned())),
            State::Hidden => ("toBeHidden", None),
            State::Count(count) => ("toHaveCount", Some(count.to_string())),
            State::Text(whole) => ("toHaveText", Some(whole.to_code(self.quote))),
            State::ContainsText(part) => {
                ("toContainText", Some((self.quote)(&text::normalize(part))))
            }
            State::Value(value) => ("toHaveValue", Some((self.quote)(value))),
            State::Checked(on) => (if *on { "toBeChecked" } else { "not.toBeChecked" }, None),
            State::Enabled(on) => (if *on { "toBeEnabled" } else { "toBeDisabled" }, None),
            State::Idle => ("not.toHaveAttribute", Some("'aria-busy', 'true'".to_owned())),
            State::Is(Condition::Focused) => ("toBeFocused", None),
            State::Is(Condition::Filled) => ("not.toHaveValue", Some("''".to_owned())),
            // `narrowing` says the rest.
            State::Is(_) => ("toBeVisible", None),
            State::AtLeast(_) => ("toBeAttached", None),
            State::AtMost(_) => ("toHaveCount", Some("0".to_owned())),
            State::Only(texts) => ("toHaveCount", Some(texts.len().to_string())),
            State::InOrder(texts) => (
                "toContainText",
                Some(format!(
                    "[{}]",
                    Vec::from_iter(texts.iter().map(|it| (self.quote)(it))).join(", ")
                )),
            ),
            State::Number { comparison, operand, offset } => {
                let own = if operand.parse::<f64>().is_ok() {
                    operand.clone()
                } else {
                    format!("numberIn({})", (self.quote)(operand))
                };
                let offset = if *offset == 0.0 {
                    String::new()
                } else {
                    format!(" {} {}", if *offset < 0.0 { '-' } else { '+' }, offset.abs())
                };
                (comparison.names().1, Some(own + &offset))
            }
            State::Remember(_) => ("not.toBeEmpty", None),
        }
    }
}

fn one_or_list(items: impl Iterator<Item = String>) -> String {
    match &items.collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        several => format!("[{}]", several.join(", ")),
    }
}

fn format_click(click: &Click, point: Option<String>) -> String {
    let button = click.button.iter().map(|button| format!("button: {}", js::string(button)));
    let keys: Vec<String> = click.modifiers.iter().map(|key| js::string(key)).collect();
    let options: Vec<String> = button
        .chain((!keys.is_empty()).then(|| format!("modifiers: [{}]", keys.join(", "))))
        .chain(click.position.map(|(x, y)| format!("position: {{ x: {x}, y: {y} }}")))
        .collect();
    let options = (!options.is_empty()).then(|| format!("{{ {} }}", options.join(", ")));
    let arguments: Vec<String> = point.into_iter().chain(options).collect();
    format!("{}({})", if click.double { "dblclick" } else { "click" }, arguments.join(", "))
}

fn format_tab_change(change: TabAction) -> Vec<String> {
    const TABS: &str = "page.context().pages()";
    let switch =
        |index: &str| [format!("page = {TABS}[{index}];"), "await page.bringToFront();".to_owned()];
    let opened =
        |index: usize| format!("await expect.poll(() => {TABS}.length).toBeGreaterThan({index});");
    match change {
        TabAction::New => vec!["page = await page.context().newPage();".to_owned()],
        TabAction::Select(0) => switch("0").to_vec(),
        TabAction::Select(index) => [&[opened(index)][..], &switch(&index.to_string())].concat(),
        TabAction::Return(index) => {
            let closed = "await expect.poll(() => page.isClosed()).toBe(true);".to_owned();
            [&[closed][..], &switch(&index.to_string())].concat()
        }
        TabAction::Close(Some(index)) => {
            vec![opened(index), format!("await {TABS}[{index}].close();")]
        }
        TabAction::Close(None) => {
            let closing =
                [format!("const place = {TABS}.indexOf(page);"), "await page.close();".to_owned()];
            [closing, switch(&format!("Math.min(place, {TABS}.length - 1)"))].concat()
        }
    }
}

impl State {
    /// The calls that follow the locator in an assertion of this state.
    pub fn narrowing(&self) -> String {
        match self {
            Self::SomeVisible => ".filter({ visible: true })".to_owned(),
            Self::AtLeast(count) => format!(".nth({})", count.saturating_sub(1)),
            Self::AtMost(count) => format!(".nth({count})"),
            Self::Is(condition) if *condition != Condition::Focused => condition
                .selector()
                .map(|css| format!(".and(page.locator('{css}'))"))
                .unwrap_or_default(),
            _ => String::new(),
        }
    }
}
