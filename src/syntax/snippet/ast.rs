//! Parses a snippet with swc and provides helpers for matching its syntax tree. Size and nesting
//! limits keep a hostile snippet from exhausting the stack.

use std::ops::Range;

use swc_common::{BytePos, Spanned};
use swc_ecma_ast::{ArrowFunctionBody, Callee, Expr, ExprOrSpread, MemberProp, Pat, Stmt};
use swc_ecma_parser::{Parser, StringInput, Syntax};

const MAX_BYTES: usize = 64 * 1024;
const MAX_NESTING: usize = 100;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SyntaxError(String);

/// Spans count from the start of `source`; see [`range`].
pub fn parse_expression(source: &str) -> Result<Box<Expr>, SyntaxError> {
    check_limits(source)?;
    let wrapped = format!("({}\n)", source.trim_end().trim_end_matches(';'));
    let input = StringInput::new(&wrapped, BytePos(1), BytePos(1 + wrapped.len() as u32));
    let mut parser = Parser::new(Syntax::Es(Default::default()), input, None);
    let parsed = parser.parse_script().and_then(|script| match parser.take_errors().pop() {
        Some(error) => Err(error),
        None => Ok(script),
    });
    // The message names no token, because a token may be a password.
    let script = parsed.map_err(|error| {
        let before = &wrapped.as_bytes()[..range(&error).start.min(wrapped.len())];
        let line = 1 + before.iter().filter(|byte| **byte == b'\n').count();
        SyntaxError(format!("a syntax error in line {line} of its code"))
    })?;
    match <[Stmt; 1]>::try_from(script.body) {
        Ok([Stmt::Expr(statement)]) => Ok(statement.expr),
        _ => Err(SyntaxError("unbalanced brackets in its code".to_owned())),
    }
}

fn check_limits(source: &str) -> Result<(), SyntaxError> {
    if source.len() > MAX_BYTES {
        return Err(SyntaxError(format!("more than {} kB of code", MAX_BYTES / 1024)));
    }
    let mut depths = source.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    if depths.any(|depth| depth > MAX_NESTING) {
        return Err(SyntaxError(format!("code nested more than {MAX_NESTING} levels deep")));
    }
    Ok(())
}

/// Where a node is in the source given to [`parse_expression`].
pub fn range(node: &impl Spanned) -> Range<usize> {
    let offset = |position: BytePos| (position.0 as usize).saturating_sub(2);
    offset(node.span().lo)..offset(node.span().hi)
}

/// Without `await` and parentheses.
pub fn strip_wrappers(expression: &Expr) -> &Expr {
    match expression {
        Expr::Await(inner) => strip_wrappers(&inner.arg),
        Expr::Paren(inner) => strip_wrappers(&inner.expr),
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
    pub body: FunctionBodyRef<'a>,
}

pub enum FunctionBodyRef<'a> {
    Statements(&'a [Stmt]),
    Expression(&'a Expr),
}

pub fn function(expression: &Expr) -> Option<FunctionParts<'_>> {
    let (first, body) = match strip_wrappers(expression) {
        Expr::Arrow(arrow) => match &*arrow.body {
            ArrowFunctionBody::FunctionBody(body) => {
                (arrow.params.first(), FunctionBodyRef::Statements(&body.stmts))
            }
            ArrowFunctionBody::Expr(body) => {
                (arrow.params.first(), FunctionBodyRef::Expression(body))
            }
        },
        Expr::Fn(declared) => {
            let first = declared.function.params.first().map(|parameter| &parameter.pat);
            (first, FunctionBodyRef::Statements(&declared.function.body.as_ref()?.stmts))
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
            FunctionBodyRef::Expression(expression) => Some(expression),
            FunctionBodyRef::Statements([Stmt::Expr(statement)]) => Some(&statement.expr),
            FunctionBodyRef::Statements([Stmt::Return(statement)]) => statement.arg.as_deref(),
            FunctionBodyRef::Statements(_) => None,
        }
    }
}
