//! Writes the Playwright statements for each step.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use tenure_core::flow::calls::CallFormatter;
use tenure_core::flow::executed::{ExecutedStep, Expectation, LocatedElement};
use tenure_core::flow::responses::ResponseMatch;
use tenure_core::flow::url::UrlMatch;
use tenure_core::flow::{Action, Check, DialogAnswer, ElementAction, PageCheck, State, named_wait};
use tenure_core::locator::TextMatch;
use tenure_core::secrets::to_placeholder;
use tenure_core::text::js;

use super::TestVariables;
use crate::formats::conventions::{PageObjectClass, PageObjectMember};
use crate::syntax::snippet;

const VERBATIM_COMMENT: &str = "// Kept verbatim from the recording.";

pub struct StatementWriter<'a> {
    variables: &'a TestVariables,
    origin: &'a str,
    members: &'a [PageObjectMember],
    /// The page objects used so far, in order.
    used: RefCell<Vec<&'a PageObjectClass>>,
    wait_limit: Cell<Option<Duration>>,
}

impl<'a> StatementWriter<'a> {
    pub fn new(
        variables: &'a TestVariables,
        origin: &'a str,
        members: &'a [PageObjectMember],
    ) -> Self {
        Self { variables, origin, members, used: RefCell::default(), wait_limit: Cell::default() }
    }

    /// Gives this timeout to every assertion that is written from now on.
    pub fn limit_waits(&self, limit: Duration) {
        self.wait_limit.set(Some(limit));
    }

    pub fn used_classes(&self) -> Vec<&'a PageObjectClass> {
        self.used.borrow().clone()
    }

    fn quote(&self, text: &str) -> String {
        self.variables.expression(text)
    }

    fn locator(&self, target: &LocatedElement) -> String {
        let same = || self.members.iter().position(|member| member.locator == target.locator);
        let member = target.member.or_else(same).and_then(|index| self.members.get(index));
        let mut used = self.used.borrow_mut();
        // Two classes of one name cannot both be imported.
        let is_usable =
            |own: &PageObjectClass| used.iter().all(|it| it.name != own.name || *it == own);
        let Some(member) = member.filter(|member| is_usable(&member.class)) else {
            return target.locator.to_code(&|text| self.quote(text));
        };
        if !used.contains(&&*member.class) {
            used.push(&member.class);
        }
        format!("{}.{}", member.class.instance_name(), member.accessor)
    }

    pub fn plain_action(&self, action: &Action<LocatedElement>) -> Vec<String> {
        CallFormatter { quote: &|text| self.quote(text) }
            .format_action(action, &|target| self.locator(target))
    }

    /// The action, preceded by the listeners for what it triggers: dialogs, a response or files.
    pub fn action(&self, step: &ExecutedStep, downloads: bool, is_omitted: bool) -> Vec<String> {
        let calls = CallFormatter { quote: &|text| self.quote(text) };
        let mut own = match &step.action {
            Action::On(target, ElementAction::Evaluate(function)) => {
                self.verbatim(&format!("await {}.evaluate({function});", target.locator))
            }
            Action::Code(code) => self.verbatim(code),
            other => self.plain_action(other),
        };
        own.retain(|_| !is_omitted);
        if let Some(paths) = step.chosen_files.as_ref().filter(|_| !is_omitted) {
            own.insert(0, "const chooser = page.waitForEvent('filechooser');".to_owned());
            own.push(format!("await (await chooser).setFiles({});", calls.format_files(paths)));
        }
        if downloads {
            own.insert(0, "const download = page.waitForEvent('download');".to_owned());
        }
        if step.awaits_dialog {
            own.insert(0, "const asked = page.waitForEvent('dialog');".to_owned());
            own.push("await asked;".to_owned());
        }
        if let Some(response) = &step.awaited_response {
            let test = self.request_test(response, "response", "response.request()");
            let listener = [format!("(response) => {test},")];
            own.splice(0..0, block("const answered = page.waitForResponse(", &listener, ");"));
            own.push(match response.status {
                _ if !response.asserts_status => "await answered;".to_owned(),
                ..300 => "expect((await answered).ok()).toBe(true);".to_owned(),
                300..400 => "expect((await answered).status()).toBeLessThan(400);".to_owned(),
                rejection => format!("expect((await answered).status()).toBe({rejection});"),
            });
        }
        [self.dialog_handlers(&step.dialogs), own].concat()
    }

    pub fn locator_handler(&self, control: &LocatedElement) -> String {
        let locator = self.locator(control);
        format!("await page.addLocatorHandler({locator}, (control) => control.click());")
    }

    fn dialog_handlers(&self, answers: &[DialogAnswer]) -> Vec<String> {
        let Some((first, later)) = answers.split_first() else { return Vec::new() };
        let text = first.text.as_deref().filter(|_| first.accept).map(|text| self.quote(text));
        let method = if first.accept { "accept" } else { "dismiss" };
        let reply = format!("dialog.{method}({})", text.unwrap_or_default());
        if later.is_empty() {
            return vec![format!("page.once('dialog', (dialog) => {reply});")];
        }
        let mut body = self.dialog_handlers(later);
        body.push(format!("return {reply};"));
        block("page.once('dialog', (dialog) => {", &body, "});")
    }

    /// An expression that tells whether `request`, whose URL `message` has, is the one sought.
    pub fn request_test(&self, sought: &ResponseMatch, message: &str, request: &str) -> String {
        let mut tests = vec![match &sought.path {
            UrlMatch::Contains(path) => format!("{message}.url().includes({})", self.quote(path)),
            pattern => format!("{}.test({message}.url())", self.url(pattern)),
        }];
        if sought.method != "GET" {
            tests.push(format!("{request}.method() === {}", js::string(&sought.method)));
        }
        tests.extend(
            sought
                .operation
                .iter()
                .map(|name| format!("!!{request}.postData()?.includes({})", js::string(name))),
        );
        tests.join(" && ")
    }

    pub fn expectation(&self, expectation: &Expectation) -> Vec<String> {
        let literal = |text: &TextMatch| text.to_code(&|text| self.quote(text));
        let (subject, matcher, expected) = match &expectation.check {
            Check::Code(code) => return self.verbatim(code),
            Check::Download(name) => {
                let matcher =
                    if matches!(name, TextMatch::Pattern(_)) { "toMatch" } else { "toBe" };
                let name = literal(name);
                return vec![format!(
                    "expect((await download).suggestedFilename()).{matcher}({name});"
                )];
            }
            Check::Page(PageCheck::NoConsoleErrors) => {
                return vec!["expect(consoleErrors).toEqual([]);".to_owned()];
            }
            Check::Page(PageCheck::Response { method, path, status }) => {
                let method =
                    method.iter().map(|it| format!(" && it.method === {}", js::string(it)));
                let test =
                    format!("it.url.includes({}){}", self.quote(path), method.collect::<String>());
                (
                    format!("() => responses.filter((it) => {test}).pop()?.status"),
                    "toBe",
                    Some(status.to_string()),
                )
            }
            // The replay has turned these into other checks.
            Check::Page(PageCheck::Named(_) | PageCheck::Same) => return Vec::new(),
            Check::That(target, State::Remember(name)) => {
                let filled =
                    if target.has_value { "not.toHaveValue('')" } else { "not.toBeEmpty()" };
                return vec![
                    format!("await expect({}).{filled};", self.locator(target)),
                    format!(
                        "{} = ({}).trim();",
                        self.quote(&to_placeholder(name)),
                        self.shown_text(target)
                    ),
                ];
            }
            Check::Title(title) => ("page".to_owned(), "toHaveTitle", Some(literal(title))),
            Check::Url { url, negated } => {
                let matcher = if *negated { "not.toHaveURL" } else { "toHaveURL" };
                ("page".to_owned(), matcher, Some(self.url(url)))
            }
            Check::That(target, state) => {
                let (matcher, expected) =
                    CallFormatter { quote: &|text| self.quote(text) }.matcher(state);
                let subject = match state {
                    State::Number { .. } => {
                        format!("async () => numberIn({})", self.shown_text(target))
                    }
                    _ => self.locator(target) + &state.narrowing(),
                };
                (subject, matcher, expected)
            }
        };
        let mut arguments = Vec::from_iter(expected);
        let timeout = self.wait_limit.get().or(expectation.timeout());
        let options = timeout
            .map(|timeout| format!("{{ timeout: {} }}", js::number(timeout.as_millis() as u64)));
        if matches!(expectation.check, Check::Page(_) | Check::That(_, State::Number { .. })) {
            let polled = Vec::from_iter([subject].into_iter().chain(options)).join(", ");
            return vec![format!("await expect.poll({polled}).{matcher}({});", arguments.concat())];
        }
        arguments.extend(options);
        vec![format!("await expect({subject}).{matcher}({});", arguments.join(", "))]
    }

    fn shown_text(&self, target: &LocatedElement) -> String {
        format!(
            "await {}.{}()",
            self.locator(target),
            if target.has_value { "inputValue" } else { "innerText" }
        )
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
            if relative == literal.value && !self.variables.appear_in(relative) {
                None
            } else if literal.in_template {
                Some(self.variables.template_text(relative))
            } else {
                Some(self.quote(relative))
            }
        });
        self.variables.redact(&clean).replace(self.origin, "")
    }

    fn verbatim(&self, source: &str) -> Vec<String> {
        let clean = self.sanitize(source);
        let mut lines = if snippet::has_multiline_literal(&clean) {
            vec![clean]
        } else {
            clean.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect()
        };
        if named_wait::name(source).is_none() {
            lines.insert(0, VERBATIM_COMMENT.to_owned());
        }
        lines
    }
}

pub fn block(open: &str, body: &[String], close: &str) -> Vec<String> {
    let indented = body.iter().map(|line| format!("  {line}"));
    [open.to_owned()].into_iter().chain(indented).chain([close.to_owned()]).collect()
}
