//! Reads the JavaScript in recordings. swc's types stay inside this module.

mod effects;
mod eval;
mod layout;
mod literals;
mod lower;
mod statements;
mod syntax;

pub use effects::Effects;
pub use layout::Layout;
pub use literals::{Literal, literals, replace_literals, spans_lines, with_variables_upper_cased};
pub use statements::{Lowered, lower_code};
pub use syntax::SyntaxError;
use tenure_core::locator::Locator;

/// `getByRole('link', { name: 'Add' })`, with or without `page.` in front.
pub fn parse_locator(source: &str) -> Option<Locator> {
    let source = source.trim();
    let source = format!("page.{}", source.strip_prefix("page.").unwrap_or(source));
    let expression = syntax::parse_expression(&source).ok()?;
    eval::Scope::new("page").locator(&expression)
}

/// What a function or expression does when it runs in the page.
pub fn page_script_effects(source: &str) -> Result<Effects, SyntaxError> {
    Ok(Effects::of(&*syntax::parse_expression(source)?))
}

pub fn is_function(source: &str) -> bool {
    syntax::parse_expression(source).is_ok_and(|expression| syntax::function(&expression).is_some())
}

/// A page script as the argument of `evaluate`: MCP also takes a bare expression.
pub fn page_function(source: &str) -> String {
    let source = source.trim().trim_end_matches(';');
    if is_function(source) { source.to_owned() } else { format!("() => ({source})") }
}

#[cfg(test)]
mod tests;
