//! A parsed file for static analysis: its calls, locators, assertions and tests.

use std::path::PathBuf;
use std::rc::Rc;

use super::outline::{Expr, ExprKind, OutlineCall, OutlineFunction, Span};
use super::trace::{TracedExpr, Tracer};
use super::{Assertion, LocatorSite, SourceCache, SourceFile, StaticText};

pub struct ParsedModule<'a> {
    pub file: Rc<SourceFile>,
    /// In source order.
    pub sites: Vec<LocatorSite>,
    /// Sorted by where their subject ends.
    pub assertions: Vec<Assertion>,
    sources: &'a SourceCache,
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
        let mut module = Self { file, sites: Vec::new(), assertions: Vec::new(), sources };
        module.assertions = module.find_assertions();
        module.sites = module.find_sites();
        module
    }

    /// A module for another file that shares this source cache. It has no sites or assertions.
    pub(super) fn for_file(&self, file: &Rc<SourceFile>) -> Self {
        Self {
            file: file.clone(),
            sites: Vec::new(),
            assertions: Vec::new(),
            sources: self.sources,
        }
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
        let specifiers = self.file.outline.imports.iter();
        specifiers.filter_map(|specifier| self.sources.resolve(&self.file.path, specifier))
    }

    /// The exported name behind an import alias, or else `name` itself.
    pub fn original_name<'n>(&'n self, name: &'n str, at: usize) -> &'n str {
        match self.file.outline.variable(name, at).map(|binding| &binding.value.kind) {
            Some(ExprKind::Member(_, Some(key))) if key != "default" => key,
            _ => name,
        }
    }

    pub fn code(&self, span: &Span) -> &str {
        self.file.text.get(span.clone()).unwrap_or_default()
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

    /// The value of a key in a call's inline options object.
    pub fn option<'c>(&self, call: &'c OutlineCall, key: &str) -> Option<&'c Expr> {
        let ExprKind::Object(fields) = &call.arguments.last()?.kind else { return None };
        fields.iter().rfind(|field| field.0 == key).map(|field| &field.1)
    }

    /// Like `has_option`, but also follows an options object that is a constant.
    pub fn has_resolved_option(&self, call: &OutlineCall, key: &str, code: &str) -> bool {
        let named = call
            .arguments
            .last()
            .filter(|last| matches!(last.kind, ExprKind::Name(_) | ExprKind::Member(..)));
        let has_it = |traced: &TracedExpr| match &traced.expr.kind {
            ExprKind::Object(fields) => fields.iter().any(|(name, value)| {
                name == key && traced.file.text.get(value.span.clone()) == Some(code)
            }),
            _ => false,
        };
        self.has_option(call, key, code)
            || named.is_some_and(|named| self.possible_values(named).iter().any(has_it))
    }

    pub fn has_option(&self, call: &OutlineCall, key: &str, code: &str) -> bool {
        self.option(call, key).is_some_and(|value| self.code(&value.span) == code)
    }

    /// Whether a run may skip the code at an offset, or ignore its failure.
    pub fn is_conditional(&self, offset: usize) -> bool {
        let outline = &self.file.outline;
        outline.branches.iter().chain(&outline.caught).any(|span| span.contains(&offset))
    }

    /// The span of the locator that initializes a variable of this file.
    pub fn local_locator(&self, expr: &Expr) -> Option<&Span> {
        let ExprKind::Name(name) = &expr.kind else { return None };
        let value = &self.file.outline.variable(name, expr.span.start)?.value;
        matches!(value.kind, ExprKind::Locator).then_some(&value.span)
    }

    /// The class that a variable was made from, or else the last name of the expression.
    pub fn class_of<'e>(&'e self, expr: &'e Expr) -> &'e str {
        let declared = match &expr.kind {
            ExprKind::Name(name) => self.file.outline.variable(name, expr.span.start),
            _ => None,
        };
        let made = declared
            .map(|binding| &binding.value)
            .filter(|value| self.code(&value.span).starts_with("new "));
        made.unwrap_or(expr).name().unwrap_or_default()
    }

    /// Whether a site is the value of the variable of this name.
    pub fn is_local(&self, name: &str, site: &LocatorSite) -> bool {
        self.file
            .outline
            .variable(name, site.span.start)
            .is_some_and(|binding| binding.value.span == site.span)
    }

    pub(super) fn trace_start(&self, expr: &Expr) -> TracedExpr {
        TracedExpr { file: self.file.clone(), expr: expr.clone(), names: Vec::new() }
    }

    /// The possible values of an expression, following constants and imports.
    pub(super) fn possible_values(&self, expr: &Expr) -> Vec<TracedExpr> {
        Tracer::new(self.sources).possible_values(&self.trace_start(expr))
    }

    /// The spans, with quotes, of this file's string literals that an expression may evaluate to.
    pub fn resolved_string_spans(&self, expr: &Expr) -> Vec<Span> {
        let own = self
            .possible_values(expr)
            .into_iter()
            .filter(|traced| Rc::ptr_eq(&traced.file, &self.file));
        let inner = own.filter_map(|traced| {
            if let ExprKind::Text { inner, .. } = traced.expr.kind { Some(inner) } else { None }
        });
        inner.map(|span| span.start - 1..span.end + 1).collect()
    }

    /// The texts that an expression may have. Never empty.
    pub fn static_texts(&self, expr: &Expr) -> Vec<StaticText> {
        match &expr.kind {
            ExprKind::Text { text, .. } => vec![StaticText::inline(text)],
            _ => Tracer::new(self.sources).static_texts(&self.trace_start(expr), 0),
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
            let is_titled = matches!(
                title.kind,
                ExprKind::Text { .. }
                    | ExprKind::Concat(_)
                    | ExprKind::Name(_)
                    | ExprKind::Member(..)
            );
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

impl Expr {
    /// The value, if the expression is a string literal.
    pub fn text(&self) -> Option<&str> {
        if let ExprKind::Text { text, .. } = &self.kind { Some(text) } else { None }
    }

    /// Whether it ends in a call that makes or narrows a locator.
    pub fn is_locator(&self) -> bool {
        matches!(self.kind, ExprKind::Locator)
    }

    /// The last name of a variable, a property or a call of one: `save` in `this.form.save()`.
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Name(name) | ExprKind::Member(_, Some(name)) => Some(name),
            ExprKind::Call(callee) => callee.name(),
            _ => None,
        }
    }
}
