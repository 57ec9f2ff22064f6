//! A parsed file as those see it who read it without running it: its calls, locators and tests.

use std::path::PathBuf;
use std::rc::Rc;

use super::outline::{Call, Expr, Function, Kind, Span};
use super::trace::{Found, Tracer};
use super::{Assertion, Site, SourceFile, Sources, Spelling};

pub struct Module<'a> {
    pub file: Rc<SourceFile>,
    /// In the order of the text.
    pub sites: Vec<Site>,
    /// By where their subject ends.
    pub assertions: Vec<Assertion>,
    sources: &'a Sources,
}

pub struct Test<'a> {
    pub call: &'a Call,
    pub title: &'a Expr,
    pub body: &'a Expr,
    /// It is marked `skip` or `fixme`.
    pub is_skipped: bool,
    /// Those in its body.
    pub calls: &'a [Call],
}

impl<'a> Module<'a> {
    pub(super) fn new(file: Rc<SourceFile>, sources: &'a Sources) -> Self {
        let mut module = Self { file, sites: Vec::new(), assertions: Vec::new(), sources };
        module.assertions = module.find_assertions();
        module.sites = module.find_sites();
        module
    }

    /// Another file, through the same sources.
    pub(super) fn beside(&self, file: &Rc<SourceFile>) -> Self {
        Self {
            file: file.clone(),
            sites: Vec::new(),
            assertions: Vec::new(),
            sources: self.sources,
        }
    }

    pub fn calls(&self) -> &[Call] {
        &self.file.outline.calls
    }

    /// Those that start within a stretch of the file.
    pub fn calls_in(&self, span: &Span) -> &[Call] {
        let calls = self.calls();
        let first = calls.partition_point(|call| call.start < span.start);
        &calls[first..first + calls[first..].partition_point(|call| call.start < span.end)]
    }

    pub fn functions(&self) -> &[Function] {
        &self.file.outline.functions
    }

    /// Each plain string that is given a name: the name, and where the string is with its quotes.
    pub fn named_strings(&self) -> impl Iterator<Item = (&str, &Span)> {
        let all = self.file.outline.named_strings.iter();
        all.map(|(name, string)| (self.code(name).trim_matches(['\'', '"']), string))
    }

    /// The files of the project that it imports.
    pub fn imports(&self) -> impl Iterator<Item = PathBuf> {
        let specifiers = self.file.outline.imports.iter();
        specifiers.filter_map(|specifier| self.sources.resolve(&self.file.path, specifier))
    }

    /// What an import that is used under another name is called where it is defined.
    pub fn original_name<'n>(&'n self, name: &'n str, at: usize) -> &'n str {
        match self.file.outline.variable(name, at).map(|binding| &binding.value.kind) {
            Some(Kind::Member(_, Some(key))) if key != "default" => key,
            _ => name,
        }
    }

    pub fn code(&self, span: &Span) -> &str {
        self.file.text.get(span.clone()).unwrap_or_default()
    }

    /// The code before a call's dot. Empty for a plain function.
    pub fn owner(&self, call: &Call) -> &str {
        self.code(&(call.start..call.receiver_end))
    }

    /// The index of the call that this one is made on, and the code between them, such as `.not`.
    pub fn made_on(&self, index: usize) -> Option<(usize, &str)> {
        let (call, next) = (self.calls().get(index)?, self.calls().get(index + 1)?);
        (next.start == call.start && next.span.end <= call.receiver_end).then(|| {
            (index + 1, self.code(&(next.span.end..call.receiver_end)).trim_matches(['!', ' ']))
        })
    }

    /// The value of a key in the options that a call spells out.
    pub fn option<'c>(&self, call: &'c Call, key: &str) -> Option<&'c Expr> {
        let Kind::Object(fields) = &call.arguments.last()?.kind else { return None };
        fields.iter().rfind(|field| field.0 == key).map(|field| &field.1)
    }

    /// As `has_option`, also where the options are a constant.
    pub fn is_given(&self, call: &Call, key: &str, code: &str) -> bool {
        let named = call
            .arguments
            .last()
            .filter(|last| matches!(last.kind, Kind::Name(_) | Kind::Member(..)));
        let has_it = |found: &Found| match &found.expr.kind {
            Kind::Object(fields) => fields.iter().any(|(name, value)| {
                name == key && found.file.text.get(value.span.clone()) == Some(code)
            }),
            _ => false,
        };
        self.has_option(call, key, code)
            || named.is_some_and(|named| self.values(named).iter().any(has_it))
    }

    pub fn has_option(&self, call: &Call, key: &str, code: &str) -> bool {
        self.option(call, key).is_some_and(|value| self.code(&value.span) == code)
    }

    /// Whether the code at an offset may be passed over in a run.
    pub fn is_conditional(&self, offset: usize) -> bool {
        let outline = &self.file.outline;
        outline.branches.iter().chain(&outline.tolerant).any(|span| span.contains(&offset))
    }

    /// Where the locator is made that a variable of this file was declared with.
    pub fn local_locator(&self, expr: &Expr) -> Option<&Span> {
        let Kind::Name(name) = &expr.kind else { return None };
        let value = &self.file.outline.variable(name, expr.span.start)?.value;
        matches!(value.kind, Kind::Locator).then_some(&value.span)
    }

    /// The class that a variable was made from, or else the last name of the expression.
    pub fn class_of<'e>(&'e self, expr: &'e Expr) -> &'e str {
        let declared = match &expr.kind {
            Kind::Name(name) => self.file.outline.variable(name, expr.span.start),
            _ => None,
        };
        let made = declared
            .map(|binding| &binding.value)
            .filter(|value| self.code(&value.span).starts_with("new "));
        made.unwrap_or(expr).name().unwrap_or_default()
    }

    /// Whether a site is the value of the variable of this name.
    pub fn is_local(&self, name: &str, site: &Site) -> bool {
        self.file
            .outline
            .variable(name, site.span.start)
            .is_some_and(|binding| binding.value.span == site.span)
    }

    pub(super) fn found(&self, expr: &Expr) -> Found {
        Found { file: self.file.clone(), expr: expr.clone(), names: Vec::new() }
    }

    /// What an expression may stand for, with constants and imports followed.
    pub(super) fn values(&self, expr: &Expr) -> Vec<Found> {
        Tracer::new(self.sources).values(&self.found(expr))
    }

    /// The plain strings of this file that an expression may stand for, with their quotes.
    pub fn strings_behind(&self, expr: &Expr) -> Vec<Span> {
        let own = self.values(expr).into_iter().filter(|found| Rc::ptr_eq(&found.file, &self.file));
        let inner = own.filter_map(|found| {
            if let Kind::Text { inner, .. } = found.expr.kind { Some(inner) } else { None }
        });
        inner.map(|span| span.start - 1..span.end + 1).collect()
    }

    /// The texts that an expression may have. Never empty.
    pub fn spellings(&self, expr: &Expr) -> Vec<Spelling> {
        match &expr.kind {
            Kind::Text { text, .. } => vec![Spelling::inline(text)],
            _ => Tracer::new(self.sources).spellings(&self.found(expr), 0),
        }
    }

    pub fn tests(&self) -> impl Iterator<Item = Test<'_>> {
        self.calls().iter().filter_map(|call| {
            let ([title, body] | [title, _, body]) = &call.arguments[..] else { return None };
            let is_test = |name: &str| {
                matches!(name, "test" | "it") || name.ends_with("Test") && self.is_imported(name)
            };
            let is_declared = match (self.owner(call), &*call.name) {
                ("", name) => is_test(name),
                (owner, "only" | "skip" | "fixme" | "fail") => is_test(owner),
                _ => false,
            };
            let is_titled = matches!(
                title.kind,
                Kind::Text { .. } | Kind::Join(_) | Kind::Name(_) | Kind::Member(..)
            );
            let is_function = matches!(body.kind, Kind::Either(_));
            (is_declared && is_titled && is_function).then(|| Test {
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
            matches!(binding.value.kind, Kind::Member(..))
                || self.code(&binding.value.span).contains(".extend")
        })
    }
}

impl Expr {
    /// The text of a string that stands right here.
    pub fn text(&self) -> Option<&str> {
        if let Kind::Text { text, .. } = &self.kind { Some(text) } else { None }
    }

    /// Whether it ends in a call that makes or narrows a locator.
    pub fn is_locator(&self) -> bool {
        matches!(self.kind, Kind::Locator)
    }

    /// The last name of a variable, a property or a call of one: `save` in `this.form.save()`.
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Name(name) | Kind::Member(_, Some(name)) => Some(name),
            Kind::Call(callee) => callee.name(),
            _ => None,
        }
    }
}
