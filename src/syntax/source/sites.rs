//! Finds every place in a module where a locator is built, and what each one searches for.

use std::ops::Range;

use tenure_core::locator::call::{ArgValue, apply_call};
use tenure_core::locator::{JsRegex, Locator, LocatorPart};
use tenure_core::text::js;

use super::outline::{Expr, ExprKind, OutlineCall};
use super::{MatchExpectation, ParsedModule, Span, StaticText};
use crate::syntax::methods::{
    is_narrowing_method, is_query_method, locating_method, takes_selector,
};

/// A chain of locator calls, or one call of a page that takes a selector.
#[derive(Debug)]
pub struct LocatorSite {
    pub span: Span,
    /// Indices of the module's calls. The last call of the chain comes first.
    pub call_range: Range<usize>,
    /// In the order of the chain.
    pub queries: Vec<LocatorQuery>,
    pub expectation: MatchExpectation,
}

/// One value that a call searches by.
#[derive(Clone, Debug)]
pub struct LocatorQuery {
    pub kind: QueryKind,
    /// The index of the call.
    pub call: usize,
    /// The span of the argument.
    pub span: Span,
    pub value: StaticText,
    /// Set for a regular expression literal, whose code is then the value.
    pub pattern: Option<JsRegex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueryKind {
    Selector,
    Role,
    /// A name, a label or any other text that people read.
    Text,
    TestId,
}

impl ParsedModule<'_> {
    pub(super) fn find_sites(&self) -> Vec<LocatorSite> {
        let mut sites = Vec::new();
        let mut index = 0;
        while index < self.calls().len() {
            let site = self.site_at(index);
            index = site.as_ref().map_or(index + 1, |site| site.call_range.end);
            sites.extend(site);
        }
        sites.sort_by_key(|site| (site.span.start, site.span.end));
        sites
    }

    /// The site whose last call has this index.
    fn site_at(&self, index: usize) -> Option<LocatorSite> {
        let (calls, last) = (self.calls(), &self.calls()[index]);
        let is_shorthand = self.is_shorthand(last);
        if !is_shorthand && !self.is_chain_call(last) {
            return None;
        }
        let mut end = index + 1;
        while !is_shorthand
            && self
                .receiver_call(end - 1)
                .is_some_and(|(on, between)| between.is_empty() && self.is_chain_call(&calls[on]))
        {
            end += 1;
        }
        // Arrays, queries and matchers have such methods too.
        let is_distinctive = |call: &OutlineCall| match &*call.name {
            "and" | "or" => call.arguments[0].is_locator(),
            "visible" | "describe" => false,
            "first" | "last" => !self.receiver_code(call).contains(".where"),
            _ => true,
        };
        if !calls[index..end].iter().any(is_distinctive) {
            return None;
        }
        let user =
            index.checked_sub(1).filter(|user| self.receiver_call(*user) == Some((index, "")));
        let expectation = match (self.assertion_ending_at(last.span.end), user) {
            (Some(assertion), _) => assertion.expectation,
            _ if is_shorthand => self.expectation_of(last),
            (_, Some(user)) => self.expectation_of(&calls[user]),
            _ => MatchExpectation::Unknown,
        };
        let mut queries = Vec::new();
        (index..end).rev().for_each(|call| self.add_queries(call, &mut queries));
        let span = last.start..last.span.end;
        Some(LocatorSite { span, call_range: index..end, queries, expectation })
    }

    fn is_chain_call(&self, call: &OutlineCall) -> bool {
        let has_receiver = call.receiver_end > call.start;
        match (&*call.name, &call.arguments[..]) {
            // Testing Library has the same names.
            (name, [_, ..]) if is_query_method(name) => {
                has_receiver && !matches!(self.receiver_code(call), "screen" | "cy")
            }
            ("filter", [_]) => ["hasText", "hasNotText", "has", "hasNot", "visible"]
                .iter()
                .any(|key| call.option(key).is_some()),
            ("first" | "last" | "contentFrame" | "visible", [])
            | ("nth" | "and" | "or" | "describe", [_]) => has_receiver,
            _ => false,
        }
    }

    /// Whether this is a page call such as `page.click('#save')`. Locators and page objects have
    /// methods of the same names, which do not count.
    pub fn is_shorthand(&self, call: &OutlineCall) -> bool {
        let Some(first) = call.arguments.first().filter(|_| takes_selector(&call.name)) else {
            return false;
        };
        let values = match &*call.name {
            "fill" | "type" | "press" | "selectOption" | "setInputFiles" | "setChecked"
            | "dispatchEvent" | "getAttribute" => 1,
            _ => 0,
        };
        let owner = self.receiver_code(call).trim_end_matches(['(', ')', '!', '?']);
        let owner = owner.rsplit(['.', ' ', '#']).next().unwrap_or_default();
        let stem = owner.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase();
        let is_page =
            ["page", "frame", "popup", "tab", "window"].iter().any(|word| stem.ends_with(word));
        let is_page_only = call.name.starts_with('$') || call.name == "waitForSelector";
        // `otherPage.fill('#user', 'ada')` has a selector; `loginPage.fill('ada', 'x')` has not.
        let is_selector = || {
            matches!(&*stem, "page" | "_page" | "frame" | "popup")
                || self.static_texts(first).iter().any(|each| {
                    each.text.starts_with(['#', '.', '['])
                        || each.text.starts_with("//")
                        || each.text.contains(['=', '[', '>', '"'])
                })
        };
        let is_options =
            |argument: &Expr| matches!(argument.kind, ExprKind::Object(_) | ExprKind::Locator);
        call.arguments.len() > values
            && !is_options(first)
            && !owner.is_empty()
            && (is_page_only && owner != "browser" || is_page && is_selector())
    }

    fn add_queries(&self, index: usize, all: &mut Vec<LocatorQuery>) {
        let call = &self.calls()[index];
        let mut add = |kind: QueryKind, argument: Option<&Expr>| {
            let Some(argument) = argument.filter(|each| !each.is_locator()) else { return };
            let query = |value, pattern| LocatorQuery {
                kind,
                call: index,
                span: argument.span.clone(),
                value,
                pattern,
            };
            if let ExprKind::Constant(value) = &argument.kind
                && let ArgValue::Pattern(pattern) = &**value
            {
                all.push(query(
                    StaticText::inline(self.code(&argument.span)),
                    Some(pattern.clone()),
                ));
            } else {
                all.extend(self.static_texts(argument).into_iter().map(|text| query(text, None)));
            }
        };
        match &*call.name {
            "getByRole" => add(QueryKind::Role, call.arguments.first()),
            "getByTestId" => add(QueryKind::TestId, call.arguments.first()),
            name if name.starts_with("getBy") => add(QueryKind::Text, call.arguments.first()),
            name if is_narrowing_method(name) => {}
            _ => add(QueryKind::Selector, call.arguments.first()),
        }
        match &*call.name {
            "getByRole" => add(QueryKind::Text, call.option("name")),
            "filter" | "locator" => add(QueryKind::Text, call.option("hasText")),
            "dragAndDrop" => add(QueryKind::Selector, call.arguments.get(1)),
            _ => {}
        }
    }

    /// A site's calls, in source order.
    pub fn site_calls(&self, site: &LocatorSite) -> impl DoubleEndedIterator<Item = &OutlineCall> {
        self.calls()[site.call_range.clone()].iter().rev()
    }

    /// The receiver of a site's first call.
    pub fn site_receiver(&self, site: &LocatorSite) -> &Expr {
        &self.calls()[site.call_range.end - 1].receiver
    }

    /// The locators that a variable, a field or a function call may evaluate to.
    pub fn resolve_locators(&self, expr: &Expr) -> Vec<(ParsedModule<'_>, LocatorSite)> {
        let mut all = Vec::new();
        for traced in self.possible_values(expr).into_iter().filter(|each| each.expr.is_locator()) {
            let module = ParsedModule::unanalyzed(traced.file, self.sources);
            let first = module.calls().partition_point(|call| call.start < traced.expr.span.start);
            if first < module.calls().len()
                && let Some(site) = module.site_at(first)
            {
                all.push((module, site));
            }
        }
        all
    }

    /// A site's calls as a baseline formats them, if all their arguments are known statically.
    pub fn resolved_code(&self, site: &LocatorSite) -> Option<String> {
        let mut locator = Locator::default();
        for call in self.site_calls(site) {
            locator = locator.join(&self.locator_parts(call)?);
        }
        Some(locator.to_call_chain(&js::string, &js::string))
    }

    /// The parts that one call adds to a locator, if all its arguments are known statically.
    pub fn locator_parts(&self, call: &OutlineCall) -> Option<Locator> {
        let arguments = call.arguments.iter().take(if takes_selector(&call.name) { 1 } else { 2 });
        let values: Vec<ArgValue> =
            arguments.map(|each| self.static_value(each)).collect::<Option<_>>()?;
        let made =
            apply_call(LocatorPart::Visible(true).into(), locating_method(&call.name), &values)?;
        Some(Locator(made.0[1..].to_vec()))
    }

    fn static_value(&self, expr: &Expr) -> Option<ArgValue> {
        match &expr.kind {
            ExprKind::Constant(value) => Some(ArgValue::clone(value)),
            ExprKind::Object(fields) => fields
                .iter()
                .map(|(key, value)| Some((key.clone(), self.static_value(value)?)))
                .collect::<Option<_>>()
                .map(ArgValue::Object),
            _ => Some(ArgValue::Text(self.static_texts(expr)[0].as_constant()?.to_owned())),
        }
    }
}
