//! Text helpers: normalizing page text, splitting it into words, and formatting it for output.

pub mod canonical;
pub mod js;
pub mod lexicon;
pub mod markdown;
pub mod risk;
pub mod volatile;

use std::collections::BTreeSet;

/// Collapses white space the way Playwright does before it compares text.
pub fn normalize(text: &str) -> String {
    let visible: String = text.chars().filter(|c| !matches!(c, '\u{200b}' | '\u{ad}')).collect();
    let is_space = |c: char| c.is_whitespace() || c == '\u{feff}';
    visible.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Icon fonts draw their pictures with private-use characters.
pub fn is_icon_glyph(c: char) -> bool {
    matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..='\u{10ffff}')
}

/// Chinese, Japanese or Korean, whose words need no spaces between them.
pub fn is_cjk(c: char) -> bool {
    c >= '\u{2e80}'
}

/// Characters that a reader of source code cannot see, or that reorder or break its lines.
pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || is_icon_glyph(c)
        || (c.is_whitespace() && c != ' ')
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
}

/// The text without icon glyphs, as a person would read it out.
pub fn readable(text: &str) -> String {
    normalize(&text.replace(is_icon_glyph, " "))
}

/// Lower-case words and numbers, split even where no space separates them: `注文番号1001`.
pub fn words(text: &str) -> BTreeSet<String> {
    pattern!(r"\p{N}+|[\p{L}\p{M}]+")
        .find_iter(text)
        .map(|word| word.as_str().to_lowercase())
        .collect()
}

/// Whether `text` contains `value`, other than as part of a longer word or number.
pub fn contains_word(text: &str, value: &str) -> bool {
    let joins = |c: char| c.is_ascii_alphanumeric();
    text.match_indices(value)
        .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + value.len()..].starts_with(joins))
}

/// Playwright's loose match: a substring, whatever the case and spacing.
pub fn contains_loosely(text: &str, part: &str) -> bool {
    normalize(text).to_lowercase().contains(&normalize(part).to_lowercase())
}

pub fn has_letters(text: &str) -> bool {
    text.chars().any(char::is_alphabetic)
}

/// The start of `text`, at most `limit` characters, cut between words where there are any.
pub fn truncate(text: &str, limit: usize) -> &str {
    let Some((end, _)) = text.char_indices().nth(limit) else { return text };
    let head = &text[..end];
    head.rfind(' ').filter(|space| *space > end / 2).map_or(head, |space| &head[..space])
}

/// Like `truncate`, with an ellipsis if something was cut.
pub fn excerpt(text: &str, limit: usize) -> String {
    let head = truncate(text, limit);
    if head.len() == text.len() { head.to_owned() } else { format!("{head}…") }
}

pub fn capitalize(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().map_or_else(String::new, |first| first.to_uppercase().chain(chars).collect())
}

/// "1 step", "2 steps".
pub fn pluralize(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Text in double quotes, on one line, for a sentence.
pub fn quoted(text: &str) -> String {
    let escaped: String = text
        .chars()
        .map(|c| match c {
            '\n' => "\\n".to_owned(),
            c if is_invisible(c) => " ".to_owned(),
            c => c.to_string(),
        })
        .collect();
    format!("\"{escaped}\"")
}

/// Stored files hold what it returns, so it must never change.
pub fn hash(text: &str) -> u32 {
    text.bytes().fold(0, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Four characters to compare a text by, which are too few to be traced back to it.
pub fn checksum(text: &str) -> String {
    let sum = hash(text);
    format!("{:04x}", sum >> 16 ^ sum & 0xffff)
}

/// Removes the colour codes that Playwright leaves in error messages.
pub fn strip_ansi(text: &str) -> String {
    pattern!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(text, "").into_owned()
}

/// A regular expression from a literal or from word lists, compiled once.
#[macro_export]
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid literal"));
        &*PATTERN
    }};
}
pub use crate::pattern;

/// "15 June 2030" or "June 15, 2030" as a date field takes it.
pub fn written_date(text: &str) -> Option<String> {
    let plain = pattern!(r"(\d)(?:st|nd|rd|th)|,").replace_all(text, "$1");
    let date = ["%d %B %Y", "%B %d %Y", "%d %b %Y", "%b %d %Y"]
        .iter()
        .find_map(|format| jiff::civil::Date::strptime(format, &*plain).ok());
    date.map(|date| date.to_string())
}

/// The first number in a text, where commas group thousands.
pub fn first_number(text: &str) -> Option<f64> {
    pattern!(r"-?\d[\d,]*(\.\d+)?").find(text)?.as_str().replace(',', "").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_break_spaces_read_as_spaces() {
        assert_eq!(normalize(" 1\u{202f}200\u{a0}€\n to\u{ad}tal "), "1 200 € total");
    }

    #[test]
    fn glyphs_are_not_read_out() {
        assert_eq!(readable("\u{f0c7} Save"), "Save");
    }

    #[test]
    fn long_text_is_cut_between_words() {
        assert_eq!(truncate("Available permissions Choose", 24), "Available permissions");
        assert_eq!(truncate("とても長い名前です", 4), "とても長");
    }
}
