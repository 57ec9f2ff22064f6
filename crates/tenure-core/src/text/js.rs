//! Formats text as JavaScript literals, escaped so that it can never be read as code.

use super::is_invisible;

/// A single-quoted string.
pub fn string(text: &str) -> String {
    format!("'{}'", escape(text, |c| c == '\''))
}

/// Escapes text for use between two `quote` characters.
pub fn escape_for_quote(quote: char, text: &str) -> String {
    if quote == '`' { escape_template(text) } else { escape(text, |c| c == quote) }
}

/// Escapes text for use in a template literal.
pub fn escape_template(text: &str) -> String {
    escape(text, |c| c == '`').replace("${", "\\${")
}

/// The source of a regular expression that matches exactly this text.
pub fn escape_regex(text: &str) -> String {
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

/// Escapes every non-ASCII character, as some JSON writers do.
pub fn escape_non_ascii(text: &str) -> String {
    let encode = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(encode).collect()
}

/// `45_000`
pub fn number(value: u64) -> String {
    if value < 10_000 { value.to_string() } else { format!("{}_{:03}", value / 1000, value % 1000) }
}

/// Whether a variable or a function of a test cannot have this name.
pub fn is_reserved(name: &str) -> bool {
    const WORDS: &str = "await break case catch class const continue debugger default delete do else enum export \
        extends false finally for function if import in instanceof let new null return static super switch this \
        throw true try typeof var void while with yield public private package interface \
        page test expect unset url response dialog answered asked chooser download";
    WORDS.split(' ').any(|word| word == name)
}
