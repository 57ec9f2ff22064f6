//! Keeps text from being read as Markdown or HTML.

use super::is_invisible;

/// Text for the middle of a line.
pub fn inline(text: &str) -> String {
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
