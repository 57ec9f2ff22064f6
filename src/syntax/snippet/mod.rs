//! Parses the JavaScript snippets in recordings.

mod effects;
mod literals;
mod lower;
mod page_functions;
mod statements;

pub use effects::CodeEffects;
pub use literals::{
    CodeLiteral, StringLayout, has_multiline_literal, literals, replace_literals,
    uppercase_env_variables,
};
pub use page_functions::pass_as_arguments;
pub use statements::{LoweredStep, lower_code};
use swc_ecma_ast::{Expr, Stmt};
use tenure_core::locator::Locator;

use super::ast;
use super::eval::EvalScope;
use super::parser::{self, Language, ParseFailure, Span};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SyntaxError(String);

fn parse_expression(source: &str) -> Result<Box<Expr>, SyntaxError> {
    let wrapped = format!("({}\n)", source.trim_end().trim_end_matches(';'));
    let language = Language::Snippet;
    let problem = match parser::parse(&wrapped, language) {
        Ok((program, None)) => match <[Stmt; 1]>::try_from(program.expect_script().body) {
            Ok([Stmt::Expr(statement)]) => return Ok(statement.expr),
            _ => "unbalanced brackets in its code".to_owned(),
        },
        Ok((_, Some(failure))) | Err(failure) => match failure {
            ParseFailure::TooLarge => {
                format!("more than {} kB of code", language.max_bytes() / 1024)
            }
            ParseFailure::TooDeep => {
                format!("code nested more than {} levels deep", language.max_nesting())
            }
            ParseFailure::Syntax(at) => {
                let before = wrapped.bytes().take(at.saturating_sub(1));
                let line = 1 + before.filter(|byte| *byte == b'\n').count();
                format!("a syntax error in line {line} of its code")
            }
        },
    };
    Err(SyntaxError(problem))
}

/// Where a node is in the source given to [`parse_expression`], which adds a parenthesis.
fn range(node: &impl swc_common::Spanned) -> Span {
    let span = parser::span(node);
    span.start.saturating_sub(1)..span.end.saturating_sub(1)
}

/// `getByRole('link', { name: 'Add' })`, with or without `page.` in front.
pub fn parse_locator(source: &str) -> Option<Locator> {
    let source = source.trim();
    let source = format!("page.{}", source.strip_prefix("page.").unwrap_or(source));
    let expression = parse_expression(&source).ok()?;
    EvalScope::new("page").locator(&expression)
}

/// What a function or expression does when it runs in the page.
pub fn page_script_effects(source: &str) -> Result<CodeEffects, SyntaxError> {
    Ok(CodeEffects::analyze(&*parse_expression(source)?))
}

pub fn is_function(source: &str) -> bool {
    parse_expression(source).is_ok_and(|expression| ast::function(&expression).is_some())
}

/// A page script as the argument of `evaluate`: MCP also takes a bare expression.
pub fn page_function(source: &str) -> String {
    let source = source.trim().trim_end_matches(';');
    if is_function(source) { source.to_owned() } else { format!("() => ({source})") }
}

#[cfg(test)]
mod tests;
