//! Writes CSS selectors.

use crate::text::pattern;

/// `#id`, `.class` or `[name="value"]`.
pub fn attribute(name: &str, value: &str) -> String {
    match name {
        "id" if pattern!(r"^[A-Za-z_][\w-]*$").is_match(value) => format!("#{value}"),
        "class" if pattern!(r"^[A-Za-z_][\w-]*$").is_match(value) => format!(".{value}"),
        _ => format!("[{name}={}]", string(value)),
    }
}

pub fn string(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\a "))
}
