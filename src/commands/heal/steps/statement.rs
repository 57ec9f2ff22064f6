//! The statement of a locator call, and the edits that add a click before it or change its target.

use std::rc::Rc;

use tenure_core::locator::Locator;
use tenure_core::text::{js, pattern};

use crate::runtime::playwright::PlaywrightVersion;
use crate::syntax::source::{
    Expr, LocatorEdit, OutlineCall, SourceFile, SourceLocation, Span, Splice, is_query_method,
};

pub struct Statement {
    file: Rc<SourceFile>,
    /// The `await` that starts it.
    start: Span,
    /// The action, if it is called on a locator right after the `await`.
    action: Option<OutlineCall>,
    playwright: PlaywrightVersion,
}

impl Statement {
    /// `None` if no statement can be put before it.
    pub fn at(
        file: Rc<SourceFile>,
        place: &SourceLocation,
        playwright: PlaywrightVersion,
    ) -> Option<Self> {
        let before = &file.text[..file.offset(place)?];
        let statement = pattern!(r"(?m)(?:^[ \t]*|[;{] )(await)\s[^;]*\z").captures_iter(before);
        let start = statement.last()?.get(1)?.start();
        let later = pattern!(r"(?m)^[ \t]*(await)\s").captures_iter(&before[start..]).last();
        let start = start + later.and_then(|found| found.get(1)).map_or(0, |later| later.start());
        // In a body without braces or in an argument, a new statement would displace the old one.
        let is_lone = pattern!(r"(?:\b(?:if|for|while)\b[^\n;]*\)|\belse|\bdo|=>|[(\[,=])\s*\z");
        if is_lone.is_match(&pattern!(r"(?m)(^|\s)//.*$").replace_all(&before[..start], "")) {
            return None;
        }
        let start = start..start + "await".len();
        let is_on_locator = |call: &&OutlineCall| {
            file.text.get(start.end..call.start).is_some_and(|gap| gap.trim().is_empty())
                && !pattern!(r"(?i)(page|frame)$")
                    .is_match(&file.text[call.start..call.receiver_end])
        };
        let action = file.call_at(place, None).filter(is_on_locator).cloned();
        Some(Self { file, start, action, playwright })
    }

    fn edit(&self, range: Span, text: String) -> LocatorEdit {
        LocatorEdit::from_splice(Splice { file: self.file.path.clone(), range, text })
    }

    /// In the file's own quotes.
    fn string(&self, text: &str) -> String {
        let mark = self.file.preferred_quote();
        format!("{mark}{}{mark}", js::escape_for_quote(mark, text))
    }

    fn code_on(&self, receiver: &str, locator: &Locator) -> String {
        let quote = |text: &str| self.string(text);
        format!("{receiver}.{}", self.playwright.adapt_code(&locator.to_call_chain(&quote, &quote)))
    }

    pub fn code_from_page(&self, locator: &Locator) -> String {
        let code = &self.file.text[self.start.start..];
        let named = pattern!(
            r"\Aawait\s+((?:this\.)?\w*[pP]age)\s*\.\s*(?:getBy|locator|click|fill|check|select)"
        );
        let usual = if code.starts_with("await this.") { "this.page" } else { "page" };
        self.code_on(named.captures(code).as_ref().map_or(usual, |found| &found[1]), locator)
    }

    /// `locator` in place of the last part of the statement's own, whose scope keeps its variables.
    pub fn code_in_scope(&self, locator: &Locator) -> Option<String> {
        let is_one_part = |call: &&OutlineCall| {
            is_query_method(&call.name) && (call.name != "locator" || call.arguments.len() == 1)
        };
        let last = self.file.call_before(self.action.as_ref()?).filter(is_one_part)?;
        Some(self.code_on(&self.file.text[last.start..last.receiver_end], locator))
    }

    /// The code of the statement's own locator.
    pub fn own_code(&self) -> Option<&str> {
        self.action.as_ref().map(|action| &self.file.text[action.start..action.receiver_end])
    }

    /// The code of the action's argument, or of its `label`, unless that is a plain string.
    pub fn variable_argument(&self) -> Option<&str> {
        let argument: &Expr = self.action.as_ref()?.arguments.first()?;
        let value = argument.field("label").or(argument.field("value")).unwrap_or(argument);
        value.text().is_none().then(|| &self.file.text[value.span.clone()])
    }

    /// Adds a click on the locator with this code, in the file's line ends and indentation.
    pub fn click_first(&self, code: &str) -> LocatorEdit {
        let before = &self.file.text[..self.start.start];
        let margin = before.rsplit('\n').next().filter(|margin| margin.trim().is_empty());
        let line_end = if self.file.text.contains("\r\n") { "\r\n" } else { "\n" };
        let gap = margin.map_or(" ".to_owned(), |margin| format!("{line_end}{margin}"));
        self.edit(self.start.clone(), format!("await {code}.click();{gap}await"))
    }

    pub fn replace_locator(&self, code: &str) -> Option<LocatorEdit> {
        let action = self.action.as_ref()?;
        Some(self.edit(action.start..action.receiver_end, code.to_owned()))
    }

    pub fn replace_with_click(&self, code: &str) -> Option<LocatorEdit> {
        let action = self.action.as_ref()?;
        Some(self.edit(action.start..action.span.end, format!("{code}.click()")))
    }
}
