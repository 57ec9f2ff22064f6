//! Spells text as JavaScript literals. Whatever the text holds, it stays text.

use super::is_invisible;

/// A single-quoted string.
pub fn string(text: &str) -> String {
    format!("'{}'", escape(text, |c| c == '\''))
}

/// What stands between two of these quotes.
pub fn between(quote: char, text: &str) -> String {
    if quote == '`' { template_text(text) } else { escape(text, |c| c == quote) }
}

/// A stretch of a template literal.
pub fn template_text(text: &str) -> String {
    escape(text, |c| c == '`').replace("${", "\\${")
}

/// The source of a regular expression that matches exactly this text.
pub fn regex_text(text: &str) -> String {
    escape(text, |c| "^$.*+?()[]{}|/".contains(c))
}

fn escape(text: &str, is_special: impl Fn(char) -> bool) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            c if c == '\\' || is_special(c) => out.extend(['\\', c]),
            c if is_invisible(c) => {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    out.push_str(&format!("\\u{unit:04x}"));
                }
            }
            c => out.push(c),
        }
    }
    out
}

/// With an escape for every character beyond ASCII, as some JSON writers have it.
pub fn ascii(text: &str) -> String {
    let spell = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(spell).collect()
}

/// `45_000`
pub fn number(value: u64) -> String {
    if value < 10_000 { value.to_string() } else { format!("{}_{:03}", value / 1000, value % 1000) }
}
