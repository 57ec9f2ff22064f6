//! Builds a module's outline from swc's syntax tree.

use std::rc::Rc;

use expression::{lower, member_name, unknown};
use swc_ecma_ast as ast;
use swc_ecma_visit::VisitWith;

use super::outline::{
    Binding, Expr, ExprKind, NameReference, Outline, OutlineCall, OutlineFunction, ReferenceRole,
};
use crate::syntax::ast::{key_of, strip_types};
use crate::syntax::methods::{makes_locator, takes_selector};
use crate::syntax::parser::{Language, Span, span};

mod expression;
mod visit;

/// What an outline is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ParseMode {
    /// Also records every string and name reference, to decide whether an edit is safe.
    #[default]
    Editing,
    ReadOnly,
}

pub fn build_outline(
    program: &ast::Program,
    text: &str,
    language: Language,
    mode: ParseMode,
) -> Outline {
    let mut builder = OutlineBuilder { text, mode, scope: 0..text.len(), ..Default::default() };
    builder.outline.calls.reserve(memchr::memchr_iter(b'(', text.as_bytes()).count());
    program.visit_with(&mut builder);
    let mut outline = builder.outline;
    if let (Language::Json, ast::Program::Script(script)) = (language, program)
        && let [ast::Stmt::Expr(value)] = &script.body[..]
    {
        outline.exports.push(("*".into(), lower(&value.expr, text)));
    }
    // If a scope declares a name twice, lookups find the first declaration.
    outline.variables.reverse();
    outline.variables.sort_by(|a, b| {
        (&a.name, a.scope.start, b.scope.end).cmp(&(&b.name, b.scope.start, a.scope.end))
    });
    outline
}

#[derive(Default)]
struct OutlineBuilder<'a> {
    text: &'a str,
    mode: ParseMode,
    outline: Outline,
    scope: Span,
    class: Span,
    class_name: Rc<str>,
    enclosing_name: Rc<str>,
    role: ReferenceRole,
    /// Where the receiver of the call being read ends.
    continued_end: usize,
}

impl OutlineBuilder<'_> {
    fn lower(&self, expression: &ast::Expr) -> Expr {
        lower(expression, self.text)
    }

    fn bind(&mut self, name: &str, value: Expr) {
        let scope = self.scope.clone();
        self.outline.variables.push(Binding { name: name.to_owned(), scope, value });
    }

    fn add_field(&mut self, name: String, value: Expr) {
        self.outline.fields.push(Binding { name, scope: self.class.clone(), value });
    }

    fn bind_pattern(&mut self, pattern: &ast::Pat, value: Expr) {
        let member = |key: Option<String>| match value.kind {
            ExprKind::Parameter => value.clone(),
            _ => {
                Expr { span: value.span.clone(), kind: ExprKind::Member(value.clone().into(), key) }
            }
        };
        match pattern {
            ast::Pat::Ident(name) => self.bind(&name.id.sym, value),
            ast::Pat::Assign(default) => {
                let kind = ExprKind::OneOf(vec![value, self.lower(&default.right)]);
                self.bind_pattern(&default.left, Expr { span: span(default), kind });
            }
            ast::Pat::Object(object) => object.props.iter().for_each(|property| match property {
                ast::ObjectPatProp::KeyValue(pair) => {
                    self.bind_pattern(&pair.value, member(key_of(&pair.key)));
                }
                ast::ObjectPatProp::Assign(short) => {
                    self.bind(&short.key.sym, member(Some(short.key.sym.to_string())));
                }
                ast::ObjectPatProp::Rest(_) => {}
            }),
            ast::Pat::Array(array) => {
                for element in array.elems.iter().flatten() {
                    self.bind_pattern(element, unknown(element));
                }
            }
            _ => {}
        }
    }

    fn bind_parameter(&mut self, pattern: &ast::Pat) {
        self.bind_pattern(pattern, Expr { span: span(pattern), kind: ExprKind::Parameter });
    }

    fn with_scope(&mut self, scope: Span, read: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, scope);
        read(self);
        self.scope = outer;
    }

    fn visit_under_name(&mut self, name: Option<&str>, node: &impl VisitWith<Self>) {
        let outer =
            std::mem::replace(&mut self.enclosing_name, name.map(Rc::from).unwrap_or_default());
        node.visit_children_with(self);
        self.enclosing_name = outer;
    }

    fn add_reference(&mut self, name: &str, offset: usize) {
        if self.mode == ParseMode::Editing {
            let reference = NameReference { name: name.to_owned(), offset, role: self.role };
            self.outline.references.push(reference);
        }
    }

    fn add_function(&mut self, span: Span) {
        if !self.enclosing_name.is_empty() {
            self.outline.functions.push(OutlineFunction {
                name: self.enclosing_name.clone(),
                class: self.class_name.clone(),
                span,
            });
        }
    }

    fn add_named_string(&mut self, name: Span, value: Option<&ast::Expr>) {
        if let Some(ast::Expr::Lit(ast::Lit::Str(string))) = value.map(strip_types) {
            self.outline.named_strings.push((name, span(string)));
        }
    }

    fn add_call(&mut self, whole: Span, callee: &ast::Expr, arguments: &[ast::ExprOrSpread]) {
        let (receiver, name, at) = match member_name(callee) {
            Some((receiver, name, at)) => (Some(receiver), name, at),
            None => (None, self.text.get(span(callee)).unwrap_or_default(), whole.start),
        };
        let owner = receiver.and_then(|receiver| self.text.get(span(receiver))).unwrap_or_default();
        match (owner, name) {
            (_, "catch") => self.outline.caught.extend(receiver.map(span)),
            (_, "then") if arguments.len() == 2 => self.outline.caught.extend(receiver.map(span)),
            _ if owner.ends_with(".rejects") => self.outline.caught.push(whole.clone()),
            ("Promise", "race" | "any" | "allSettled") => self.outline.caught.push(whole.clone()),
            (_, "toPass" | "poll") => self.outline.retried.push(whole.clone()),
            ("", "test" | "it" | "setup") => self.outline.tests.push(whole.clone()),
            _ => {}
        }
        let lowered: Vec<Expr> = arguments.iter().map(|each| self.lower(&each.expr)).collect();
        if let ("require", [Expr { kind: ExprKind::Text { text, .. }, .. }]) = (name, &*lowered) {
            self.outline.imports.push(text.clone());
        }
        self.outline.calls.push(OutlineCall {
            name: name.to_owned(),
            span: at..whole.end,
            start: whole.start,
            receiver: receiver
                .filter(|_| !matches!(owner, "page" | "this.page") && !owner.starts_with("expect("))
                .map(|each| self.lower(each))
                .unwrap_or_default(),
            receiver_end: receiver.map_or(at, |receiver| span(receiver).end),
            arguments: lowered,
            is_continued: self.continued_end == whole.end,
            enclosing_name: self.enclosing_name.clone(),
        });
        self.continued_end = receiver.map_or(0, |receiver| span(receiver).end);
        callee.visit_with(self);
        let is_typing = matches!(name, "fill" | "type" | "pressSequentially" | "selectOption");
        let is_matcher =
            name.strip_prefix("to").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        for (index, argument) in arguments.iter().enumerate() {
            let is_selector =
                takes_selector(name) && index == 0 && (!is_typing || arguments.len() > 1)
                    || name == "dragAndDrop" && index == 1;
            let outer = self.role;
            if makes_locator(name) || is_selector {
                self.role = ReferenceRole::Locating;
            } else if is_matcher || is_typing || name == "waitForURL" {
                self.role = ReferenceRole::Data;
            }
            argument.visit_with(self);
            self.role = outer;
        }
    }

    fn add_import(&mut self, specifier: &ast::Str, key: Option<&str>) -> Expr {
        let name = specifier.value.as_str().unwrap_or_default().to_owned();
        self.outline.imports.push(name.clone());
        let module = Expr { span: span(specifier), kind: ExprKind::Module(name) };
        let member = |key: &str| ExprKind::Member(module.clone().into(), Some(key.to_owned()));
        Expr { span: span(specifier), kind: key.map_or(module.kind.clone(), member) }
    }
}
