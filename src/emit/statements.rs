//! The Playwright code for each step.

use super::Variables;
use crate::code;
use crate::flow::course::{Expectation, Located, Move, Request};
use crate::flow::url::{self, UrlMatch};
use crate::flow::{Action, Answer, Check, Choice, Click, Gesture, State};
use crate::locator::Match;
use crate::text::{self, js, volatile};

const VERBATIM: &str = "// Kept verbatim from the recording.";
const PATIENT: &str = "{ timeout: 45_000 }";

pub struct Statements<'a> {
    pub variables: &'a Variables,
    pub origin: &'a str,
}

impl Statements<'_> {
    fn quote(&self, text: &str) -> String {
        self.variables.expression(text)
    }

    fn locator(&self, target: &Located) -> String {
        target.locator.code(&|text| self.quote(text))
    }

    /// Dialog handlers and waits for a response are set up before the action that triggers them.
    pub fn action(&self, done: &Move, request: Option<&Request>) -> Vec<String> {
        let own = match &done.action {
            Action::Goto(url) => vec![format!("await page.goto({});", self.quote(url))],
            Action::Back => vec!["await page.goBack();".to_owned()],
            Action::Forward => vec!["await page.goForward();".to_owned()],
            Action::Reload => vec!["await page.reload();".to_owned()],
            Action::Resize { width, height } => {
                vec![format!("await page.setViewportSize({{ width: {width}, height: {height} }});")]
            }
            Action::Press(key) => vec![format!("await page.keyboard.press({});", js::string(key))],
            Action::Type(text) => vec![format!("await page.keyboard.type({});", self.quote(text))],
            Action::On(target, Gesture::Evaluate(function)) => {
                self.verbatim(&format!("await {}.evaluate({function});", target.locator))
            }
            Action::On(target, gesture) => {
                vec![format!("await {}.{};", self.locator(target), self.gesture(gesture))]
            }
            Action::Code(code) => self.verbatim(code),
        };
        let (expecting, awaiting) = match request {
            Some(request) => (self.expect_response(request), vec!["await answered;".to_owned()]),
            None => Default::default(),
        };
        [self.dialogs(&done.dialogs), expecting, own, awaiting].concat()
    }

    fn gesture(&self, gesture: &Gesture) -> String {
        match gesture {
            Gesture::Click(click) => format!(
                "{}({})",
                if click.double { "dblclick" } else { "click" },
                click_options(click)
            ),
            Gesture::Hover => "hover()".to_owned(),
            Gesture::Focus => "focus()".to_owned(),
            Gesture::Fill(text) if text.is_empty() => "clear()".to_owned(),
            Gesture::Fill(text) => format!("fill({})", self.quote(text)),
            Gesture::Type(text) => format!("pressSequentially({})", self.quote(text)),
            Gesture::Press(key) => format!("press({})", js::string(key)),
            Gesture::SetChecked(on) => if *on { "check()" } else { "uncheck()" }.to_owned(),
            Gesture::Select(choices) => {
                let options: Vec<String> =
                    choices.iter().map(|choice| self.choice(choice)).collect();
                match &options[..] {
                    [only] => format!("selectOption({only})"),
                    several => format!("selectOption([{}])", several.join(", ")),
                }
            }
            Gesture::Evaluate(function) => format!("evaluate({function})"),
        }
    }

    fn choice(&self, choice: &Choice) -> String {
        match choice {
            Choice::ValueOrLabel(text) => self.quote(text),
            Choice::Label(label) => format!("{{ label: {} }}", self.quote(label)),
            Choice::Value(value) => format!("{{ value: {} }}", self.quote(value)),
            Choice::Index(index) => format!("{{ index: {index} }}"),
        }
    }

    fn dialogs(&self, answers: &[Answer]) -> Vec<String> {
        let Some((first, later)) = answers.split_first() else { return Vec::new() };
        let reply = match first {
            Answer { accept: true, text } => format!(
                "dialog.accept({})",
                text.as_deref().map(|text| self.quote(text)).unwrap_or_default()
            ),
            Answer { accept: false, .. } => "dialog.dismiss()".to_owned(),
        };
        if later.is_empty() {
            return vec![format!("page.once('dialog', (dialog) => {reply});")];
        }
        let inner = self
            .dialogs(later)
            .into_iter()
            .chain([format!("return {reply};")])
            .map(|line| format!("  {line}"));
        ["page.once('dialog', (dialog) => {".to_owned()]
            .into_iter()
            .chain(inner)
            .chain(["});".to_owned()])
            .collect()
    }

    fn expect_response(&self, request: &Request) -> Vec<String> {
        let path = url::path(&request.url);
        let lasting = path
            .split_inclusive('/')
            .take_while(|segment| !volatile::looks_generated(segment.trim_end_matches('/')));
        let (path, method) =
            (self.quote(&lasting.collect::<String>()), js::string(&request.method));
        vec![
            "const answered = page.waitForResponse(".to_owned(),
            format!(
                "  (response) => response.url().includes({path}) && \
                    response.request().method() === {method},"
            ),
            ");".to_owned(),
        ]
    }

    pub fn expectation(&self, expectation: &Expectation) -> Vec<String> {
        let literal = |text: &Match| text.code(&|text| self.quote(text));
        let (subject, matcher, expected) = match &expectation.check {
            Check::Code(code) => return self.verbatim(code),
            Check::Title(title) => ("page".to_owned(), "toHaveTitle", Some(literal(title))),
            Check::Url { url, negated } => (
                "page".to_owned(),
                if *negated { "not.toHaveURL" } else { "toHaveURL" },
                Some(self.url(url)),
            ),
            Check::That(target, state) => {
                let (matcher, expected) = match state {
                    State::Visible => ("toBeVisible", None),
                    State::SomeVisible => ("not.toHaveCount", Some("0".to_owned())),
                    State::Hidden => ("toBeHidden", None),
                    State::Count(count) => ("toHaveCount", Some(count.to_string())),
                    State::Text(whole) => ("toHaveText", Some(literal(whole))),
                    State::ContainsText(part) => {
                        ("toContainText", Some(self.quote(&text::normalize(part))))
                    }
                    State::Value(value) => ("toHaveValue", Some(self.quote(value))),
                    State::Checked(on) => {
                        (if *on { "toBeChecked" } else { "not.toBeChecked" }, None)
                    }
                    State::Enabled(on) => (if *on { "toBeEnabled" } else { "toBeDisabled" }, None),
                    State::Idle => ("not.toHaveAttribute", Some("'aria-busy', 'true'".to_owned())),
                };
                let filter =
                    if *state == State::SomeVisible { ".filter({ visible: true })" } else { "" };
                (self.locator(target) + filter, matcher, expected)
            }
        };
        let arguments: Vec<String> =
            expected.into_iter().chain(expectation.slow.then(|| PATIENT.to_owned())).collect();
        vec![format!("await expect({subject}).{matcher}({});", arguments.join(", "))]
    }

    fn url(&self, url: &UrlMatch) -> String {
        match url {
            UrlMatch::Exact(address) => self.quote(address),
            UrlMatch::Path(path) => format!("(url) => url.pathname === {}", self.quote(path)),
            UrlMatch::Contains(part) => format!("/{}/", js::regex_text(part)),
            UrlMatch::Pattern(pattern) => pattern.to_string(),
        }
    }

    /// Only origins and secrets are taken out of it.
    fn verbatim(&self, source: &str) -> Vec<String> {
        let clean = code::replace_literals(source, |literal| {
            // Alone, the origin is the home page. In front of a path it is nothing.
            let is_alone = source[..literal.range.start].ends_with('(')
                && source[literal.range.end..].starts_with([')', ',']);
            let relative = match literal.value.strip_prefix(self.origin) {
                Some("") if is_alone => "/",
                rest => rest.unwrap_or(&literal.value),
            };
            let is_touched = relative != literal.value || self.variables.appear_in(relative);
            is_touched.then(|| {
                if literal.in_template {
                    self.variables.template_text(relative)
                } else {
                    self.quote(relative)
                }
            })
        });
        let clean = self.variables.scrub(&clean).replace(self.origin, "");
        let lines = if code::spans_lines(&clean) {
            vec![clean]
        } else {
            clean.lines().map(str::to_owned).collect()
        };
        [VERBATIM.to_owned()]
            .into_iter()
            .chain(lines.into_iter().filter(|line| !line.trim().is_empty()))
            .collect()
    }
}

fn click_options(click: &Click) -> String {
    let button = click.button.iter().map(|button| format!("button: {}", js::string(button)));
    let keys: Vec<String> = click.modifiers.iter().map(|key| js::string(key)).collect();
    let options: Vec<String> = button
        .chain((!keys.is_empty()).then(|| format!("modifiers: [{}]", keys.join(", "))))
        .collect();
    if options.is_empty() { String::new() } else { format!("{{ {} }}", options.join(", ")) }
}
