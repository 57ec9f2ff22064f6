//! The Playwright code for each step.

use super::Variables;
use super::calls::Calls;
use crate::code;
use crate::flow::course::{Expectation, Located, Move, Request};
use crate::flow::url::{self, UrlMatch};
use crate::flow::{Action, Answer, Check, Gesture, State};
use crate::locator::Match;
use crate::text::{js, volatile};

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

    /// What the action triggers is awaited from before it: dialogs, a response, files.
    pub fn action(&self, done: &Move, request: Option<&Request>, downloads: bool) -> Vec<String> {
        let calls = Calls { quote: &|text| self.quote(text) };
        let mut own = match &done.action {
            Action::On(target, Gesture::Evaluate(function)) => {
                self.verbatim(&format!("await {}.evaluate({function});", target.locator))
            }
            Action::Code(code) => self.verbatim(code),
            other => calls.action(other, &|target| self.locator(target)),
        };
        if let Some(paths) = &done.chosen_files {
            own.insert(0, "const chooser = page.waitForEvent('filechooser');".to_owned());
            own.push(format!("await (await chooser).setFiles({});", calls.files(paths)));
        }
        if downloads {
            own.insert(0, "const download = page.waitForEvent('download');".to_owned());
        }
        let (expecting, awaiting) = match request {
            Some(request) => (self.expect_response(request), vec!["await answered;".to_owned()]),
            None => Default::default(),
        };
        [self.dialogs(&done.dialogs), expecting, own, awaiting].concat()
    }

    pub fn handler(&self, control: &Located) -> String {
        format!(
            "await page.addLocatorHandler({}, (control) => control.click());",
            self.locator(control)
        )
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
            Check::Download(name) => {
                let matcher = if matches!(name, Match::Pattern(_)) { "toMatch" } else { "toBe" };
                return vec![format!(
                    "expect((await download).suggestedFilename()).{matcher}({});",
                    literal(name)
                )];
            }
            Check::Title(title) => ("page".to_owned(), "toHaveTitle", Some(literal(title))),
            Check::Url { url, negated } => (
                "page".to_owned(),
                if *negated { "not.toHaveURL" } else { "toHaveURL" },
                Some(self.url(url)),
            ),
            Check::That(target, state) => {
                let (matcher, expected) = Calls { quote: &|text| self.quote(text) }.matcher(state);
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
