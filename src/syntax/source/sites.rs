//! Finds every place in a module where a locator is built, and what each one searches for.

use std::ops::Range;

use tenure_core::locator::call::{ArgValue, apply_call};
use tenure_core::locator::{JsRegex, Locator, LocatorPart};

use super::outline::{
    Expr, ExprKind, OutlineCall, Span, is_narrowing_method, is_query_method, takes_selector,
};
use super::{MatchExpectation, ParsedModule, StaticText};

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
    /// The value is a regular expression literal, with its slashes and flags.
    pub is_pattern: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueryKind {
    Selector,
    Role,
    /// A name, a label or any other text that people read.
    Text,
    TestId,
}

impl LocatorQuery {
    pub fn pattern(&self) -> Option<JsRegex> {
        parse_regex_literal(&self.value.text).filter(|_| self.is_pattern)
    }
}

fn parse_regex_literal(code: &str) -> Option<JsRegex> {
    let (source, flags) = code.strip_prefix('/')?.rsplit_once('/')?;
    Some(JsRegex { source: source.into(), flags: flags.into() })
}

impl ParsedModule<'_> {
    pub(super) fn find_sites(&self) -> Vec<LocatorSite> {
        let (mut sites, mut index) = (Vec::new(), 0);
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
        let mut end = index + usize::from(is_shorthand || self.is_chain_call(last));
        (end > index).then_some(())?;
        while !is_shorthand
            && self
                .receiver_call(end - 1)
                .is_some_and(|(on, between)| between.is_empty() && self.is_chain_call(&calls[on]))
        {
            end += 1;
        }
        let links = &calls[index..end];
        // Arrays, queries and matchers have such methods too.
        let is_telling = |call: &OutlineCall| match &*call.name {
            "and" | "or" => matches!(call.arguments[0].kind, ExprKind::Locator),
            "visible" | "describe" => false,
            "first" | "last" => !self.receiver_code(call).contains(".where"),
            _ => true,
        };
        links.iter().any(is_telling).then_some(())?;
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
        Some(LocatorSite {
            span: last.start..last.span.end,
            call_range: index..end,
            queries,
            expectation,
        })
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
                .any(|key| self.option(call, key).is_some()),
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
        let is_only_a_pages = call.name.starts_with('$') || call.name == "waitForSelector";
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
            && (is_only_a_pages && owner != "browser" || is_page && is_selector())
    }

    fn add_queries(&self, index: usize, all: &mut Vec<LocatorQuery>) {
        let call = &self.calls()[index];
        let first = call.arguments.first();
        let sought = match &*call.name {
            "getByRole" => [(QueryKind::Role, first), (QueryKind::Text, self.option(call, "name"))],
            "getByTestId" => [(QueryKind::TestId, first), (QueryKind::Text, None)],
            "filter" => [(QueryKind::Text, self.option(call, "hasText")), (QueryKind::Text, None)],
            "locator" => {
                [(QueryKind::Selector, first), (QueryKind::Text, self.option(call, "hasText"))]
            }
            "dragAndDrop" => {
                [(QueryKind::Selector, first), (QueryKind::Selector, call.arguments.get(1))]
            }
            name if name.starts_with("getBy") => {
                [(QueryKind::Text, first), (QueryKind::Text, None)]
            }
            name if is_narrowing_method(name) => return,
            _ => [(QueryKind::Selector, first), (QueryKind::Text, None)],
        };
        for (kind, argument) in sought {
            let Some(argument) = argument.filter(|each| !matches!(each.kind, ExprKind::Locator))
            else {
                continue;
            };
            let code = self.code(&argument.span);
            let is_pattern = code.starts_with('/');
            let spellings = if is_pattern {
                vec![StaticText::inline(code)]
            } else {
                self.static_texts(argument)
            };
            let query = |value| LocatorQuery {
                kind,
                call: index,
                span: argument.span.clone(),
                value,
                is_pattern,
            };
            all.extend(spellings.into_iter().map(query));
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
        let made = self
            .possible_values(expr)
            .into_iter()
            .filter(|traced| matches!(traced.expr.kind, ExprKind::Locator));
        let each = made.filter_map(|traced| {
            let module = self.for_file(&traced.file);
            let first = module.calls().partition_point(|call| call.start < traced.expr.span.start);
            let site = (first < module.calls().len()).then(|| module.site_at(first))??;
            Some((module, site))
        });
        each.collect()
    }

    /// The parts that one call adds to a locator, if all its arguments are known statically.
    pub fn locator_parts(&self, call: &OutlineCall) -> Option<Locator> {
        let is_shorthand = takes_selector(&call.name);
        let arguments = call.arguments.iter().take(if is_shorthand { 1 } else { 2 });
        let values: Vec<ArgValue> =
            arguments.map(|each| self.static_value(each)).collect::<Option<_>>()?;
        let method = if is_shorthand { "locator" } else { &call.name };
        let made = apply_call(LocatorPart::Visible(true).into(), method, &values)?;
        Some(Locator(made.0[1..].to_vec()))
    }

    fn static_value(&self, expr: &Expr) -> Option<ArgValue> {
        let code = self.code(&expr.span);
        if let ExprKind::Object(fields) = &expr.kind {
            let each =
                fields.iter().map(|(key, value)| Some((key.clone(), self.static_value(value)?)));
            return each.collect::<Option<_>>().map(ArgValue::Object);
        }
        if let Some(pattern) = parse_regex_literal(code) {
            return Some(ArgValue::Pattern(pattern));
        }
        let text = || Some(ArgValue::Text(self.static_texts(expr)[0].as_constant()?.to_owned()));
        let number = || code.parse::<i32>().ok().map(|number| ArgValue::Number(number.into()));
        code.parse().ok().map(ArgValue::Bool).or_else(number).or_else(text)
    }
}
