//! A parsed file for static analysis: its calls, locators, assertions and tests.

use std::path::PathBuf;
use std::rc::Rc;

use tenure_core::text::pattern;

use super::outline::{Expr, ExprKind, OutlineCall, OutlineFunction};
use super::trace::{TracedExpr, Tracer};
use super::{Assertion, LocatorSite, SourceCache, SourceFile, Span, StaticText};

pub struct ParsedModule<'a> {
    pub file: Rc<SourceFile>,
    /// In source order.
    pub sites: Vec<LocatorSite>,
    /// Sorted by where their subject ends.
    pub assertions: Vec<Assertion>,
    pub(super) sources: &'a SourceCache,
}

pub struct TestDeclaration<'a> {
    pub call: &'a OutlineCall,
    pub title: &'a Expr,
    pub body: &'a Expr,
    /// It is marked `skip` or `fixme`.
    pub is_skipped: bool,
    /// The calls in its body.
    pub calls: &'a [OutlineCall],
}

impl<'a> ParsedModule<'a> {
    pub(super) fn new(file: Rc<SourceFile>, sources: &'a SourceCache) -> Self {
        let mut module = Self::unanalyzed(file, sources);
        module.assertions = module.find_assertions();
        module.sites = module.find_sites();
        module
    }

    /// A module whose sites and assertions are not listed.
    pub(super) fn unanalyzed(file: Rc<SourceFile>, sources: &'a SourceCache) -> Self {
        Self { file, sites: Vec::new(), assertions: Vec::new(), sources }
    }

    pub fn calls(&self) -> &[OutlineCall] {
        &self.file.outline.calls
    }

    /// The calls that start within a span.
    pub fn calls_in(&self, span: &Span) -> &[OutlineCall] {
        let calls = self.calls();
        let first = calls.partition_point(|call| call.start < span.start);
        &calls[first..first + calls[first..].partition_point(|call| call.start < span.end)]
    }

    /// Whether this call is a statement of its own, so that nothing uses its result.
    pub fn is_statement(&self, call: &Span) -> bool {
        self.file
            .outline
            .statements
            .binary_search_by_key(&call.start, |it| it.start)
            .is_ok_and(|index| self.file.outline.statements[index] == *call)
    }

    /// Whether every value that it may have is a locator.
    pub fn is_surely_locator(&self, expr: &Expr) -> bool {
        let values = self.possible_values(expr);
        let is_query = |value: &TracedExpr| {
            value.expr.is_locator()
                && pattern!(r"\.(locator|getBy\w+)\(").is_match(value.file.code(&value.expr.span))
        };
        !values.is_empty()
            && values.iter().all(is_query)
            && !self.code(&expr.span).contains("await ")
    }

    pub fn functions(&self) -> &[OutlineFunction] {
        &self.file.outline.functions
    }

    /// Each string literal that is assigned to a name: the name, and its span with the quotes.
    pub fn named_strings(&self) -> impl Iterator<Item = (&str, &Span)> {
        let all = self.file.outline.named_strings.iter();
        all.map(|(name, string)| (self.code(name).trim_matches(['\'', '"']), string))
    }

    /// The files of the project that it imports.
    pub fn imports(&self) -> impl Iterator<Item = PathBuf> {
        self.sources.imports_of(&self.file)
    }

    /// The exported name behind an import alias, or else `name` itself.
    pub fn original_name<'n>(&'n self, name: &'n str, at: usize) -> &'n str {
        match self.file.outline.variable(name, at).map(|binding| &binding.value.kind) {
            Some(ExprKind::Member(_, Some(key))) if key != "default" => key,
            _ => name,
        }
    }

    pub fn code(&self, span: &Span) -> &str {
        self.file.code(span)
    }

    /// The code before a call's dot. Empty for a plain function.
    pub fn receiver_code(&self, call: &OutlineCall) -> &str {
        self.code(&(call.start..call.receiver_end))
    }

    /// The index of the call that is this call's receiver, and the code between, such as `.not`.
    pub fn receiver_call(&self, index: usize) -> Option<(usize, &str)> {
        let (call, next) = (self.calls().get(index)?, self.calls().get(index + 1)?);
        (next.start == call.start && next.span.end <= call.receiver_end).then(|| {
            (index + 1, self.code(&(next.span.end..call.receiver_end)).trim_matches(['!', ' ']))
        })
    }

    /// Like `has_option`, but also follows an options object that is a constant.
    pub fn has_resolved_option(&self, call: &OutlineCall, key: &str, code: &str) -> bool {
        let has_it = |traced: &TracedExpr| {
            traced.expr.field(key).is_some_and(|value| traced.file.code(&value.span) == code)
        };
        match call.arguments.last() {
            Some(last @ Expr { kind: ExprKind::Name(_) | ExprKind::Member(..), .. }) => {
                self.possible_values(last).iter().any(has_it)
            }
            _ => self.has_option(call, key, code),
        }
    }

    pub fn has_option(&self, call: &OutlineCall, key: &str, code: &str) -> bool {
        call.option(key).is_some_and(|value| self.code(&value.span) == code)
    }

    /// Whether a run may skip the code at an offset, or ignore its failure.
    pub fn is_conditional(&self, offset: usize) -> bool {
        let outline = &self.file.outline;
        outline.branches.iter().chain(&outline.caught).any(|span| span.contains(&offset))
    }

    /// The span of the locator that initializes a variable of this file.
    pub fn local_locator(&self, expr: &Expr) -> Option<&Span> {
        let value = &self.file.outline.binding_of(expr)?.value;
        value.is_locator().then_some(&value.span)
    }

    /// The class that a variable was made from, or else the last name of the expression.
    pub fn class_of<'e>(&'e self, expr: &'e Expr) -> &'e str {
        let value = self.file.outline.binding_of(expr).map(|binding| &binding.value);
        let made = value.filter(|value| self.code(&value.span).starts_with("new "));
        made.unwrap_or(expr).name().unwrap_or_default()
    }

    /// Whether a site is the value of the variable of this name.
    pub fn is_local(&self, name: &str, site: &LocatorSite) -> bool {
        let binding = self.file.outline.variable(name, site.span.start);
        binding.is_some_and(|binding| binding.value.span == site.span)
    }

    /// The possible values of an expression, following constants and imports.
    pub(super) fn possible_values(&self, expr: &Expr) -> Vec<TracedExpr> {
        Tracer::new(self.sources).possible_values(&TracedExpr::new(&self.file, expr))
    }

    /// The spans, with quotes, of this file's string literals that an expression may evaluate to.
    pub fn resolved_string_spans(&self, expr: &Expr) -> Vec<Span> {
        let mut spans = Vec::new();
        for traced in self.possible_values(expr) {
            if let ExprKind::Text { inner, .. } = traced.expr.kind
                && Rc::ptr_eq(&traced.file, &self.file)
            {
                spans.push(inner.start - 1..inner.end + 1);
            }
        }
        spans
    }

    /// The texts that an expression may have. Never empty.
    pub fn static_texts(&self, expr: &Expr) -> Vec<StaticText> {
        match &expr.kind {
            ExprKind::Text { text, .. } => vec![StaticText::inline(text)],
            _ => Tracer::new(self.sources).static_texts(&TracedExpr::new(&self.file, expr), 0),
        }
    }

    pub fn tests(&self) -> impl Iterator<Item = TestDeclaration<'_>> {
        self.calls().iter().filter_map(|call| {
            let ([title, body] | [title, _, body]) = &call.arguments[..] else { return None };
            let is_test = |name: &str| {
                matches!(name, "test" | "it") || name.ends_with("Test") && self.is_imported(name)
            };
            let is_declared = match (self.receiver_code(call), &*call.name) {
                ("", name) => is_test(name),
                (owner, "only" | "skip" | "fixme" | "fail") => is_test(owner),
                _ => false,
            };
            use ExprKind::{Concat, Member, Name, Text};
            let is_titled = matches!(title.kind, Text { .. } | Concat(_) | Name(_) | Member(..));
            let is_function = matches!(body.kind, ExprKind::OneOf(_));
            (is_declared && is_titled && is_function).then(|| TestDeclaration {
                is_skipped: matches!(&*call.name, "skip" | "fixme"),
                calls: self.calls_in(&body.span),
                call,
                title,
                body,
            })
        })
    }

    /// Whether a name comes from an import, or from extending a `test`.
    fn is_imported(&self, name: &str) -> bool {
        self.file.outline.variable(name, 0).is_some_and(|binding| {
            matches!(binding.value.kind, ExprKind::Member(..))
                || self.code(&binding.value.span).contains(".extend")
        })
    }
}
