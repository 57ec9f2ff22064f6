//! Parses the JavaScript snippets in recordings. swc's types stay inside this module.

mod ast;
mod effects;
mod eval;
mod literals;
mod lower;
mod statements;
mod string_layout;

pub use ast::SyntaxError;
pub use effects::CodeEffects;
pub use literals::{
    CodeLiteral, has_multiline_literal, literals, replace_literals, uppercase_env_variables,
};
pub use statements::{LoweredStep, lower_code};
pub use string_layout::StringLayout;
use tenure_core::locator::Locator;

/// `getByRole('link', { name: 'Add' })`, with or without `page.` in front.
pub fn parse_locator(source: &str) -> Option<Locator> {
    let source = source.trim();
    let source = format!("page.{}", source.strip_prefix("page.").unwrap_or(source));
    let expression = ast::parse_expression(&source).ok()?;
    eval::EvalScope::new("page").locator(&expression)
}

/// What a function or expression does when it runs in the page.
pub fn page_script_effects(source: &str) -> Result<CodeEffects, SyntaxError> {
    Ok(CodeEffects::analyze(&*ast::parse_expression(source)?))
}

pub fn is_function(source: &str) -> bool {
    ast::parse_expression(source).is_ok_and(|expression| ast::function(&expression).is_some())
}

/// A page script as the argument of `evaluate`: MCP also takes a bare expression.
pub fn page_function(source: &str) -> String {
    let source = source.trim().trim_end_matches(';');
    if is_function(source) { source.to_owned() } else { format!("() => ({source})") }
}

#[cfg(test)]
mod tests;
