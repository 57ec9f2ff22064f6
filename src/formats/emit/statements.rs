//! Writes the Playwright statements for each step.

use std::cell::RefCell;

use tenure_core::flow::calls::CallFormatter;
use tenure_core::flow::executed::{ExecutedStep, Expectation, LocatedElement, WriteRequest};
use tenure_core::flow::url::{self, UrlMatch};
use tenure_core::flow::{Action, Check, DialogAnswer, ElementAction, State, named_wait};
use tenure_core::locator::TextMatch;
use tenure_core::text::{js, volatile};

use super::TestVariables;
use crate::formats::conventions::{PageObjectClass, PageObjectMember};
use crate::syntax::snippet;

const VERBATIM_COMMENT: &str = "// Kept verbatim from the recording.";
pub struct StatementWriter<'a> {
    variables: &'a TestVariables,
    origin: &'a str,
    members: &'a [PageObjectMember],
    /// The indices of the members used so far, in order.
    used: RefCell<Vec<usize>>,
}

impl<'a> StatementWriter<'a> {
    pub fn new(
        variables: &'a TestVariables,
        origin: &'a str,
        members: &'a [PageObjectMember],
    ) -> Self {
        Self { variables, origin, members, used: RefCell::default() }
    }

    /// The page objects that the statements so far need.
    pub fn used_classes(&self) -> Vec<&'a PageObjectClass> {
        let mut classes: Vec<&PageObjectClass> = Vec::new();
        for class in self.used.borrow().iter().map(|index| &*self.members[*index].class) {
            classes.extend((!classes.contains(&class)).then_some(class));
        }
        classes
    }

    fn quote(&self, text: &str) -> String {
        self.variables.expression(text)
    }

    fn locator(&self, target: &LocatedElement) -> String {
        let same = || self.members.iter().position(|member| member.locator == target.locator);
        // Two classes of one name cannot both be imported.
        let is_usable = |index: &usize| {
            let own = self.members.get(*index).map(|member| &*member.class);
            own.is_some_and(|own| {
                self.used_classes().iter().all(|other| other.name != own.name || *other == own)
            })
        };
        let Some(index) = target.member.or_else(same).filter(is_usable) else {
            return target.locator.to_code(&|text| self.quote(text));
        };
        self.used.borrow_mut().push(index);
        format!("{}.{}", self.members[index].class.instance_name(), self.members[index].accessor)
    }

    pub fn plain_action(&self, action: &Action<LocatedElement>) -> Vec<String> {
        CallFormatter { quote: &|text| self.quote(text) }
            .format_action(action, &|target| self.locator(target))
    }

    /// The action, preceded by the listeners for what it triggers: dialogs, a response or files.
    pub fn action(
        &self,
        done: &ExecutedStep,
        request: Option<&WriteRequest>,
        downloads: bool,
    ) -> Vec<String> {
        let calls = CallFormatter { quote: &|text| self.quote(text) };
        let mut own = match &done.action {
            Action::On(target, ElementAction::Evaluate(function)) => {
                self.verbatim(&format!("await {}.evaluate({function});", target.locator))
            }
            Action::Code(code) => self.verbatim(code),
            other => self.plain_action(other),
        };
        if let Some(paths) = &done.chosen_files {
            own.insert(0, "const chooser = page.waitForEvent('filechooser');".to_owned());
            own.push(format!("await (await chooser).setFiles({});", calls.format_files(paths)));
        }
        if downloads {
            own.insert(0, "const download = page.waitForEvent('download');".to_owned());
        }
        let (expecting, awaiting) = match request {
            Some(request) => (self.wait_for_response(request), vec!["await answered;".to_owned()]),
            None => Default::default(),
        };
        [self.dialog_handlers(&done.dialogs), expecting, own, awaiting].concat()
    }

    pub fn locator_handler(&self, control: &LocatedElement) -> String {
        format!(
            "await page.addLocatorHandler({}, (control) => control.click());",
            self.locator(control)
        )
    }

    fn dialog_handlers(&self, answers: &[DialogAnswer]) -> Vec<String> {
        let Some((first, later)) = answers.split_first() else { return Vec::new() };
        let reply = match first {
            DialogAnswer { accept: true, text } => format!(
                "dialog.accept({})",
                text.as_deref().map(|text| self.quote(text)).unwrap_or_default()
            ),
            DialogAnswer { accept: false, .. } => "dialog.dismiss()".to_owned(),
        };
        if later.is_empty() {
            return vec![format!("page.once('dialog', (dialog) => {reply});")];
        }
        let inner = self
            .dialog_handlers(later)
            .into_iter()
            .chain([format!("return {reply};")])
            .map(|line| format!("  {line}"));
        ["page.once('dialog', (dialog) => {".to_owned()]
            .into_iter()
            .chain(inner)
            .chain(["});".to_owned()])
            .collect()
    }

    fn wait_for_response(&self, request: &WriteRequest) -> Vec<String> {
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
        let literal = |text: &TextMatch| text.to_code(&|text| self.quote(text));
        let (subject, matcher, expected) = match &expectation.check {
            Check::Code(code) => return self.verbatim(code),
            Check::Download(name) => {
                let matcher =
                    if matches!(name, TextMatch::Pattern(_)) { "toMatch" } else { "toBe" };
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
                let (matcher, expected) =
                    CallFormatter { quote: &|text| self.quote(text) }.matcher(state);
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
            UrlMatch::Contains(part) => format!("/{}/", js::escape_regex(part)),
            UrlMatch::Pattern(pattern) => pattern.to_string(),
        }
    }

    /// Removes the origin and secrets from recorded code, and changes nothing else.
    pub fn sanitize(&self, source: &str) -> String {
        let clean = snippet::replace_literals(source, |literal| {
            // The origin on its own becomes "/". Before a path, it is simply removed.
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
        self.variables.redact(&clean).replace(self.origin, "")
    }

    fn verbatim(&self, source: &str) -> Vec<String> {
        let clean = self.sanitize(source);
        let lines = if snippet::has_multiline_literal(&clean) {
            vec![clean]
        } else {
            clean.lines().map(str::to_owned).collect()
        };
        named_wait::name(source)
            .is_none()
            .then(|| VERBATIM_COMMENT.to_owned())
            .into_iter()
            .chain(lines.into_iter().filter(|line| !line.trim().is_empty()))
            .collect()
    }
}
