//! Converts swc's expressions to outline expressions.

use swc_common::Spanned;
use swc_ecma_ast as ast;

use crate::syntax::ast::{key_of, strip_types};
use crate::syntax::eval::EvalScope;
use crate::syntax::methods::{is_narrowing_method, is_query_method};
use crate::syntax::parser::span;
use crate::syntax::source::outline::{Expr, ExprKind};

pub fn unknown(node: &impl Spanned) -> Expr {
    Expr { span: span(node), kind: ExprKind::Unknown }
}

fn member(expression: &ast::Expr) -> Option<&ast::MemberExpr> {
    match strip_types(expression) {
        ast::Expr::Member(member) => Some(member),
        ast::Expr::OptChain(chain) => chain.base.as_member(),
        _ => None,
    }
}

/// The object of `object.name`, the name, and where the name starts.
pub fn member_name(expression: &ast::Expr) -> Option<(&ast::Expr, &str, usize)> {
    let member = member(expression)?;
    let name = match &member.prop {
        ast::MemberProp::Ident(name) => &name.sym,
        ast::MemberProp::PrivateName(name) => &name.name,
        ast::MemberProp::Computed(key) => key.expr.as_lit()?.as_str()?.value.as_str()?,
    };
    Some((&member.obj, name, span(&member.prop).start))
}

pub fn return_values(function: &ast::Function, text: &str) -> Expr {
    let statements = function.body.as_ref().map_or(&[][..], |body| &body.stmts);
    Expr { span: span(function), kind: return_kind(statements, text) }
}

fn return_kind(statements: &[ast::Stmt], text: &str) -> ExprKind {
    let values = statements.iter().filter_map(|each| each.as_return_stmt()?.arg.as_deref());
    ExprKind::OneOf(values.map(|value| lower(value, text)).collect())
}

pub fn lower(expression: &ast::Expr, text: &str) -> Expr {
    let each = |all: &[&ast::Expr]| all.iter().map(|one| lower(one, text)).collect();
    let kind = match strip_types(expression) {
        ast::Expr::Lit(ast::Lit::Str(string)) => {
            let whole = span(string);
            let quote = text[whole.start..].chars().next().unwrap_or('\'');
            let inner = whole.start + 1..whole.end - 1;
            let Some(value) = string.value.as_str() else { return unknown(expression) };
            ExprKind::Text { text: value.to_owned(), quote, inner }
        }
        literal @ (ast::Expr::Lit(_) | ast::Expr::Unary(_)) => EvalScope::default()
            .eval(literal)
            .map_or(ExprKind::Unknown, |value| ExprKind::Constant(value.into())),
        ast::Expr::Tpl(template) => template_kind(template, text),
        ast::Expr::Bin(sum) if sum.op == ast::BinaryOp::Add => {
            ExprKind::Concat(each(&[&sum.left, &sum.right]))
        }
        ast::Expr::Bin(choice) if choice.op.may_short_circuit() => {
            ExprKind::OneOf(each(&[&choice.left, &choice.right]))
        }
        ast::Expr::Cond(choice) => ExprKind::OneOf(each(&[&choice.cons, &choice.alt])),
        ast::Expr::Ident(name) => ExprKind::Name(name.sym.to_string()),
        ast::Expr::This(_) => ExprKind::This,
        ast::Expr::Object(object) => {
            let properties = object.props.iter().filter_map(|each| property(each, text));
            ExprKind::Object(properties.collect())
        }
        ast::Expr::Arrow(arrow) => match &*arrow.body {
            ast::ArrowFunctionBody::Expr(body) => ExprKind::OneOf(each(&[body])),
            ast::ArrowFunctionBody::FunctionBody(body) => return_kind(&body.stmts, text),
        },
        ast::Expr::Fn(declared) => return_values(&declared.function, text).kind,
        ast::Expr::New(new) => ExprKind::Call(lower(&new.callee, text).into()),
        ast::Expr::Call(call) => call_kind(call, text),
        other => {
            let Some(member) = member(other) else { return unknown(expression) };
            let key = member_name(other).map(|(_, name, _)| name.to_owned());
            ExprKind::Member(lower(&member.obj, text).into(), key)
        }
    };
    Expr { span: span(expression), kind }
}

fn template_kind(template: &ast::Tpl, text: &str) -> ExprKind {
    let mut parts = Vec::new();
    for (index, quasi) in template.quasis.iter().enumerate() {
        let Some(cooked) = quasi.cooked.as_ref().and_then(|cooked| cooked.as_str()) else {
            return ExprKind::Unknown;
        };
        let kind = ExprKind::Text { text: cooked.to_owned(), quote: '`', inner: span(quasi) };
        parts.push(Expr { span: span(quasi), kind });
        parts.extend(template.exprs.get(index).map(|inserted| lower(inserted, text)));
    }
    if parts.len() == 1 { parts.remove(0).kind } else { ExprKind::Concat(parts) }
}

fn call_kind(call: &ast::CallExpr, text: &str) -> ExprKind {
    let Some(callee) = call.callee.as_expr() else { return ExprKind::Unknown };
    let first =
        || call.args.first().map_or(ExprKind::Unknown, |first| lower(&first.expr, text).kind);
    let name = member_name(callee).map_or("", |(_, name, _)| name);
    match (text.get(span(callee)).unwrap_or_default(), callee.is_member()) {
        ("Object.freeze", _) => first(),
        ("require", _) => match first() {
            ExprKind::Text { text, .. } => ExprKind::Module(text),
            _ => ExprKind::Unknown,
        },
        _ if is_query_method(name) || is_narrowing_method(name) => ExprKind::Locator,
        // A long call chain would otherwise be copied once for each of its calls.
        (_, true) if member(callee).is_some_and(|member| member.obj.is_call()) => ExprKind::Unknown,
        _ => ExprKind::Call(lower(callee, text).into()),
    }
}

/// A spread object is listed under `*`.
fn property(property: &ast::PropOrSpread, text: &str) -> Option<(String, Expr)> {
    let property = match property {
        ast::PropOrSpread::Spread(spread) => return Some(("*".into(), lower(&spread.expr, text))),
        ast::PropOrSpread::Prop(property) => property,
    };
    match &**property {
        ast::Prop::Shorthand(name) => {
            let kind = ExprKind::Name(name.sym.to_string());
            Some((name.sym.to_string(), Expr { span: span(name), kind }))
        }
        ast::Prop::KeyValue(pair) => Some((key_of(&pair.key)?, lower(&pair.value, text))),
        ast::Prop::Getter(getter) => {
            Some((key_of(&getter.key)?, return_values(&getter.function, text)))
        }
        ast::Prop::Method(method) => {
            Some((key_of(&method.key)?, return_values(&method.function, text)))
        }
        _ => None,
    }
}
