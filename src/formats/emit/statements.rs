//! The Playwright code for each step.

use std::cell::RefCell;

use tenure_core::flow::calls::Calls;
use tenure_core::flow::course::{Expectation, Located, Move, Request};
use tenure_core::flow::url::{self, UrlMatch};
use tenure_core::flow::{Action, Answer, Check, Gesture, State, named_wait};
use tenure_core::locator::Match;
use tenure_core::text::{js, volatile};

use super::Variables;
use crate::formats::conventions::{Class, Member};
use crate::syntax::snippet;

const VERBATIM: &str = "// Kept verbatim from the recording.";
pub struct Statements<'a> {
    variables: &'a Variables,
    origin: &'a str,
    members: &'a [Member],
    /// The indices of those that were used, in order.
    used: RefCell<Vec<usize>>,
}

impl<'a> Statements<'a> {
    pub fn new(variables: &'a Variables, origin: &'a str, members: &'a [Member]) -> Self {
        Self { variables, origin, members, used: RefCell::default() }
    }

    /// The page objects that the statements so far need.
    pub fn classes(&self) -> Vec<&'a Class> {
        let mut classes: Vec<&Class> = Vec::new();
        for class in self.used.borrow().iter().map(|index| &*self.members[*index].class) {
            classes.extend((!classes.contains(&class)).then_some(class));
        }
        classes
    }

    fn quote(&self, text: &str) -> String {
        self.variables.expression(text)
    }

    fn locator(&self, target: &Located) -> String {
        let same = || self.members.iter().position(|member| member.locator == target.locator);
        // Two classes of one name cannot both be imported.
        let is_usable = |index: &usize| {
            let own = self.members.get(*index).map(|member| &*member.class);
            own.is_some_and(|own| {
                self.classes().iter().all(|other| other.name != own.name || *other == own)
            })
        };
        let Some(index) = target.member.or_else(same).filter(is_usable) else {
            return target.locator.code(&|text| self.quote(text));
        };
        self.used.borrow_mut().push(index);
        format!("{}.{}", self.members[index].class.instance(), self.members[index].access)
    }

    pub fn plain_action(&self, action: &Action<Located>) -> Vec<String> {
        Calls { quote: &|text| self.quote(text) }.action(action, &|target| self.locator(target))
    }

    /// What the action triggers is awaited from before it: dialogs, a response, files.
    pub fn action(&self, done: &Move, request: Option<&Request>, downloads: bool) -> Vec<String> {
        let calls = Calls { quote: &|text| self.quote(text) };
        let mut own = match &done.action {
            Action::On(target, Gesture::Evaluate(function)) => {
                self.verbatim(&format!("await {}.evaluate({function});", target.locator))
            }
            Action::Code(code) => self.verbatim(code),
            other => self.plain_action(other),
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
        let arguments: Vec<String> = expected
            .into_iter()
            .chain(expectation.timeout().map(|timeout| {
                format!("{{ timeout: {} }}", js::number(timeout.as_millis() as u64))
            }))
            .collect();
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
    pub fn cleaned(&self, source: &str) -> String {
        let clean = snippet::replace_literals(source, |literal| {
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
        self.variables.scrub(&clean).replace(self.origin, "")
    }

    fn verbatim(&self, source: &str) -> Vec<String> {
        let clean = self.cleaned(source);
        let lines = if snippet::spans_lines(&clean) {
            vec![clean]
        } else {
            clean.lines().map(str::to_owned).collect()
        };
        named_wait::name(source)
            .is_none()
            .then(|| VERBATIM.to_owned())
            .into_iter()
            .chain(lines.into_iter().filter(|line| !line.trim().is_empty()))
            .collect()
    }
}
