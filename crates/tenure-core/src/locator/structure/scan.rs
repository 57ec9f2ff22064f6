//! Scans and splits selector text, skipping over strings and brackets.

use std::ops::Range;

use crate::text::pattern;

/// The characters in `span` that are outside strings and brackets, plus opening brackets.
pub fn top_level(selector: &str, span: Range<usize>) -> Vec<(usize, char)> {
    let (mut found, mut depth, mut quote, mut is_escaped) =
        (Vec::with_capacity(span.len()), 0usize, None, false);

    for (at, c) in selector[span.clone()].char_indices().map(|(at, c)| (span.start + at, c)) {
        match c {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            _ if quote.is_some() => quote = quote.filter(|open| *open != c),
            '"' | '\'' => quote = Some(c),
            ']' | ')' => depth = depth.saturating_sub(1),
            _ => {
                found.extend((depth == 0).then_some((at, c)));
                depth += usize::from(matches!(c, '[' | '('));
            }
        }
    }
    found
}

pub fn split(selector: &str, span: Range<usize>, separator: &str) -> Vec<Range<usize>> {
    if !selector[span.clone()].contains(separator) {
        return vec![span];
    }
    let (mut pieces, mut start) = (Vec::new(), span.start);
    for (at, _) in top_level(selector, span.clone()) {
        if at >= start && selector[at..span.end].starts_with(separator) {
            pieces.push(start..at);
            start = at + separator.len();
        }
    }
    pieces.push(start..span.end);
    pieces
}

pub fn trim(selector: &str, span: Range<usize>) -> Range<usize> {
    let text = &selector[span.clone()];
    let start = span.start + (text.len() - text.trim_start().len());
    start..start + text.trim().len()
}

/// A string without its quotes, or a name without its backslashes.
pub fn unquote(text: &str) -> String {
    let is_plain = |text: &&str| !text.contains(['"', '\'', '\\']);
    let trimmed = text.trim();
    let quoted =
        ['"', '\''].into_iter().find_map(|quote| trimmed.strip_prefix(quote)?.strip_suffix(quote));
    if let Some(plain) = Some(quoted.unwrap_or(trimmed)).filter(is_plain) {
        return plain.to_owned();
    }
    let string = pattern!(r#"(?s)^(?:"(.*)"|'(.*)')\s*[isIS]?$"#).captures(text.trim());
    let inner = string.as_ref().and_then(|found| found.get(1).or(found.get(2)));
    pattern!(r"\\(.)")
        .replace_all(inner.map_or(text.trim(), |inner| inner.as_str()), "$1")
        .into_owned()
}
