//! Writes CSS selectors.

use cssparser::{ToCss, Token};

use super::test_id_attributes;
use crate::text::pattern;

/// `#id`, `.class` or `[name="value"]`.
pub fn attribute(name: &str, value: &str) -> String {
    let is_plain = pattern!(r"^[A-Za-z_][\w-]*$").is_match(value);
    match name {
        "id" if is_plain => format!("#{value}"),
        "class" if is_plain => format!(".{value}"),
        _ => format!("[{}={}]", Token::Ident(name.into()).to_css_string(), string(value)),
    }
}

/// What `getByTestId` finds, for one test id attribute or a list of them.
pub fn test_id(attributes: &str, id: &str) -> String {
    let each: Vec<String> =
        test_id_attributes(attributes).map(|name| attribute(name, id)).collect();
    match &each[..] {
        [only] => only.clone(),
        _ => format!(":is({})", each.join(", ")),
    }
}

pub fn string(value: &str) -> String {
    Token::QuotedString(value.into()).to_css_string()
}
