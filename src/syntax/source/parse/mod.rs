//! Parses a module with swc and builds its outline. swc's types stay inside this module.

use std::rc::Rc;

use expression::{key_of, lower, member_name, unknown};
use swc_common::{BytePos, Spanned};
use swc_ecma_ast as ast;
use swc_ecma_parser::error::SyntaxError;
use swc_ecma_parser::{EsSyntax, Parser, StringInput, Syntax, TsSyntax};
use swc_ecma_visit::VisitWith;

use super::outline::{
    Binding, Expr, ExprKind, NameReference, Outline, OutlineCall, OutlineFunction, ReferenceRole,
    Span, makes_locator, takes_selector,
};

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

/// The error is the offset at which the parser gave up.
pub fn parse_outline(text: &str, extension: &str, mode: ParseMode) -> Result<Outline, usize> {
    let syntax = match extension {
        "ts" | "mts" | "cts" | "tsx" => Syntax::Typescript(TsSyntax {
            tsx: extension == "tsx",
            decorators: true,
            ..TsSyntax::default()
        }),
        _ => Syntax::Es(EsSyntax {
            jsx: true,
            decorators: true,
            import_attributes: true,
            explicit_resource_management: true,
            ..EsSyntax::default()
        }),
    };
    let input = StringInput::new(text, BytePos(1), BytePos(1 + text.len() as u32));
    let mut parser = Parser::new(syntax, input, None);
    let mut builder =
        OutlineBuilder { text, mode, scope: 0..text.len(), ..OutlineBuilder::default() };
    builder.outline.calls.reserve(memchr::memchr_iter(b'(', text.as_bytes()).count());
    let place = |error: swc_ecma_parser::error::Error| span(&error).start;
    if extension == "json" {
        let value = parser.parse_expr().map_err(place)?;
        value.visit_with(&mut builder);
        builder.outline.exports.push(("*".into(), lower(&value, text)));
    } else {
        parser.parse_program().map_err(place)?.visit_with(&mut builder);
    }
    let mut outline = builder.outline;
    // Other errors that swc recovers from concern strict mode or types, so the code may still run.
    outline.recovered_error = parser
        .take_errors()
        .into_iter()
        .find(|error| {
            use SyntaxError::{
                Expected, TS1005, TS1109, Unexpected, UnterminatedStrLit, UnterminatedTpl,
            };
            matches!(
                error.kind(),
                Expected(..)
                    | Unexpected { .. }
                    | TS1005
                    | TS1109
                    | UnterminatedStrLit
                    | UnterminatedTpl
            )
        })
        .map(place);
    // If a scope declares a name twice, lookups find the first declaration.
    outline.variables.reverse();
    outline.variables.sort_by(|a, b| {
        (&a.name, a.scope.start, b.scope.end).cmp(&(&b.name, b.scope.start, a.scope.end))
    });
    Ok(outline)
}

fn span(node: &impl Spanned) -> Span {
    let offset = |position: BytePos| (position.0 as usize).saturating_sub(1);
    offset(node.span().lo)..offset(node.span().hi)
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
                array
                    .elems
                    .iter()
                    .flatten()
                    .for_each(|each| self.bind_pattern(each, unknown(each)));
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

    fn visit_under_name(&mut self, holder: Option<&str>, node: &impl VisitWith<Self>) {
        let outer =
            std::mem::replace(&mut self.enclosing_name, holder.map(Rc::from).unwrap_or_default());
        node.visit_children_with(self);
        self.enclosing_name = outer;
    }

    fn add_reference(&mut self, name: &str, offset: usize) {
        if self.mode == ParseMode::Editing {
            self.outline.references.push(NameReference {
                name: name.to_owned(),
                offset,
                role: self.role,
            });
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
        if let Some(ast::Expr::Lit(ast::Lit::Str(string))) = value.map(expression::strip_wrappers) {
            self.outline.named_strings.push((name, span(string)));
        }
    }

    fn add_branch(&mut self, node: &(impl Spanned + VisitWith<Self>)) {
        self.outline.branches.push(span(node));
        node.visit_children_with(self);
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
                takes_selector(name) && index == 0 && (!is_typing || arguments.len() > 1);
            let action_kind = match () {
                () if makes_locator(name) || is_selector => ReferenceRole::Locating,
                () if is_matcher || is_typing || name == "waitForURL" => ReferenceRole::Data,
                () => self.role,
            };
            let outer = std::mem::replace(&mut self.role, action_kind);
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
