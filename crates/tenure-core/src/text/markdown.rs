//! Escapes text so that it is not read as Markdown or HTML.

use super::is_invisible;

/// Escapes text for use in the middle of a line.
pub fn escape_inline(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let is_word = |index: usize| chars.get(index).is_some_and(|c| c.is_alphanumeric());
    let mut out = String::with_capacity(text.len());
    for (index, &c) in chars.iter().enumerate() {
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '~' => true,
            '_' => !(index > 0 && is_word(index - 1) && is_word(index + 1)),
            '&' => starts_entity(&chars[index + 1..]),
            _ => false,
        };
        if is_markup {
            out.push('\\');
        }
        out.push(if is_invisible(c) { ' ' } else { c });
    }
    out
}

fn starts_entity(rest: &[char]) -> bool {
    rest.iter().find(|c| !c.is_ascii_alphanumeric() && **c != '#') == Some(&';')
}

/// The reverse of [`escape_inline`]. Other backslashes stay, because patterns and paths need them.
pub fn unescape(text: &str) -> String {
    super::pattern!(r"\\([\\`*\[\]<~_&#])").replace_all(text, "$1").into_owned()
}

/// An indented code block, with a fence longer than any run of backticks in the code.
pub fn code_block(code: &str, language: &str, indent: usize) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, margin) = ("`".repeat(longest.max(2) + 1), " ".repeat(indent));
    let lines = [format!("{fence}{language}")]
        .into_iter()
        .chain(code.split('\n').map(str::to_owned))
        .chain([fence]);
    lines.map(|line| format!("\n{margin}{line}")).collect()
}
