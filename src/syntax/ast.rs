//! Helpers for matching swc's syntax tree.

use swc_ecma_ast::{
    ArrowFunctionBody, Callee, Expr, ExprOrSpread, MemberProp, Pat, PropName, Stmt,
};

/// Without parentheses and type assertions.
pub fn strip_types(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => strip_types(&inner.expr),
        Expr::TsAs(inner) => strip_types(&inner.expr),
        Expr::TsConstAssertion(inner) => strip_types(&inner.expr),
        Expr::TsSatisfies(inner) => strip_types(&inner.expr),
        Expr::TsNonNull(inner) => strip_types(&inner.expr),
        Expr::TsTypeAssertion(inner) => strip_types(&inner.expr),
        other => other,
    }
}

pub fn key_of(key: &PropName) -> Option<String> {
    match key {
        PropName::Ident(name) => Some(name.sym.to_string()),
        PropName::Str(text) => text.value.as_str().map(str::to_owned),
        _ => None,
    }
}

/// Like [`strip_types`], and also without `await`.
pub fn strip_wrappers(expression: &Expr) -> &Expr {
    match strip_types(expression) {
        Expr::Await(inner) => strip_wrappers(&inner.arg),
        other => other,
    }
}

/// `receiver.name(arguments)`
pub struct MethodCall<'a> {
    pub receiver: &'a Expr,
    pub name: &'a str,
    pub arguments: &'a [ExprOrSpread],
}

pub fn method_call(expression: &Expr) -> Option<MethodCall<'_>> {
    let (callee, arguments) = call(expression)?;
    let (receiver, name) = member(callee)?;
    Some(MethodCall { receiver, name, arguments })
}

pub fn call(expression: &Expr) -> Option<(&Expr, &[ExprOrSpread])> {
    let Expr::Call(call) = strip_wrappers(expression) else { return None };
    let Callee::Expr(callee) = &call.callee else { return None };
    Some((strip_wrappers(callee), &call.args))
}

/// `object.name`
pub fn member(expression: &Expr) -> Option<(&Expr, &str)> {
    let Expr::Member(member) = strip_wrappers(expression) else { return None };
    let MemberProp::Ident(name) = &member.prop else { return None };
    Some((strip_wrappers(&member.obj), &name.sym))
}

pub fn is_name(expression: &Expr, name: &str) -> bool {
    matches!(strip_wrappers(expression), Expr::Ident(ident) if ident.sym == name)
}

pub struct FunctionParts<'a> {
    /// The first parameter, if it is a plain name.
    pub parameter: Option<&'a str>,
    pub body: Body<'a>,
}

pub enum Body<'a> {
    Statements(&'a [Stmt]),
    Expression(&'a Expr),
}

pub fn function(expression: &Expr) -> Option<FunctionParts<'_>> {
    let (first, body) = match strip_wrappers(expression) {
        Expr::Arrow(arrow) => match &*arrow.body {
            ArrowFunctionBody::FunctionBody(body) => {
                (arrow.params.first(), Body::Statements(&body.stmts))
            }
            ArrowFunctionBody::Expr(body) => (arrow.params.first(), Body::Expression(body)),
        },
        Expr::Fn(declared) => {
            let first = declared.function.params.first().map(|parameter| &parameter.pat);
            (first, Body::Statements(&declared.function.body.as_ref()?.stmts))
        }
        _ => return None,
    };
    Some(FunctionParts { parameter: first.and_then(bound_name), body })
}

pub fn bound_name(pattern: &Pat) -> Option<&str> {
    pattern.as_ident().map(|name| &*name.id.sym)
}

impl<'a> FunctionParts<'a> {
    /// The body, if it is a single expression, in braces or not.
    pub fn sole_expression(&self) -> Option<&'a Expr> {
        match self.body {
            Body::Expression(expression) => Some(expression),
            Body::Statements([Stmt::Expr(statement)]) => Some(&statement.expr),
            Body::Statements([Stmt::Return(statement)]) => statement.arg.as_deref(),
            Body::Statements(_) => None,
        }
    }
}
