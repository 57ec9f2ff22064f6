//! Finds the volatile parts of a text, which change between runs: dates, generated ids and amounts.

use std::ops::Range;

use super::lexicon::{
    CURRENCY, DATE, GENERATED_PREFIX, MONTH, NUMBER_LABEL, ORDINAL_SUFFIX, WEEKDAY,
};
use super::{js, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VolatileKind {
    /// A date or a time of day.
    Date,
    /// An order number, a ticket key, a UUID.
    Identifier,
    /// A counter or a price.
    Amount,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VolatileToken {
    pub range: Range<usize>,
    pub kind: VolatileKind,
}

impl VolatileKind {
    pub fn noun(self) -> &'static str {
        match self {
            VolatileKind::Date => "a date or time",
            VolatileKind::Identifier => "a generated number",
            VolatileKind::Amount => "a count or amount",
        }
    }
}

/// A sum of money or a percentage.
pub fn price() -> &'static regex::Regex {
    pattern!(&format!(
        r"(?x) [$€£¥￥]\ ?([0-9](?:[0-9.,]*[0-9])?)
             | ([0-9](?:[0-9.,\ ]*[0-9])?)\ ?(?:[€£%]|{CURRENCY})"
    ))
}

/// The volatile parts of `text`, in order and without overlap.
pub fn tokens(text: &str) -> Vec<VolatileToken> {
    if !text.contains(|c: char| c.is_ascii_digit()) {
        return Vec::new();
    }
    let date = pattern!(&format!(
        r"(?xi)(
          [0-9]{{4}}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}} | [0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.][0-9]{{2,4}}
        | {DATE}
        | (?:\b{WEEKDAY},?\ )?
          (?: \b[0-9]{{1,2}}{ORDINAL_SUFFIX}?\ {MONTH}\b | \b{MONTH}\.?\ [0-9]{{1,2}}{ORDINAL_SUFFIX}?\b )
          (?:,?\ [0-9]{{4}}\b)?
        | \b[0-9]{{1,2}}:[0-9]{{2}}(?::[0-9]{{2}})?(?:\ ?[ap]\.?m\b\.?)?
        )"
    ));
    let identifier = pattern!(&format!(
        r"(?x) \b([0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}})\b
             | [\#№]\ ?([A-Za-z-]*[0-9][0-9A-Za-z-]*)
             | (?i:{NUMBER_LABEL})[.:]?\ ?(?:is\ )?([A-Za-z-]*[0-9][0-9A-Za-z-]*)
             | \b[A-Z]{{1,5}}-([0-9]{{3,}}[0-9A-Z-]*)
             | \b([0-9a-f]{{12,}})\b"
    ));
    let counter = pattern!(r"[(\[（]([0-9]+\+?)[)\]）]|^([0-9]+) \p{L}|\b([0-9]{4,})\b");

    let mut found: Vec<VolatileToken> = Vec::new();
    let kinds = [
        (date, VolatileKind::Date),
        (price(), VolatileKind::Amount),
        (identifier, VolatileKind::Identifier),
        (counter, VolatileKind::Amount),
    ];
    for (regex, kind) in kinds {
        for captures in regex.captures_iter(text) {
            let Some(part) = captures.iter().skip(1).flatten().next() else { continue };
            let range = part.range();
            if !found.iter().any(|t| t.range.start < range.end && range.start < t.range.end) {
                found.push(VolatileToken { range, kind });
            }
        }
    }
    found.sort_by_key(|token| token.range.start);
    found
}

/// Every run of digits, for text already known to hold a counter.
pub fn numbers(text: &str) -> Vec<VolatileToken> {
    let digits = pattern!("[0-9]+").find_iter(text);
    digits.map(|part| VolatileToken { range: part.range(), kind: VolatileKind::Amount }).collect()
}

/// The source of a regular expression for `text` with any value in the place of `tokens`.
pub fn to_regex(text: &str, tokens: &[VolatileToken]) -> String {
    splice(text, tokens, js::escape_regex, |token| {
        let value = &text[token.range.clone()];
        match token.kind {
            VolatileKind::Date => ".+",
            _ if value.chars().all(|c| c.is_ascii_digit()) => r"\d+",
            VolatileKind::Identifier => r"[\w-]+",
            VolatileKind::Amount => r"\d[\d.,\s+]*",
        }
    })
}

/// `text` with its volatile parts and other digits replaced by `0`, to compare text between runs.
pub fn mask(text: &str) -> String {
    let blanked = splice(text, &tokens(text), str::to_owned, |_| "0");
    pattern!("[0-9]+").replace_all(&blanked, "0").into_owned()
}

/// The longest stretch of `text` outside `tokens`, without the punctuation at its ends.
pub fn longest_stable_part<'a>(text: &'a str, tokens: &[VolatileToken]) -> &'a str {
    let starts = std::iter::once(0).chain(tokens.iter().map(|token| token.range.end));
    let ends = tokens.iter().map(|token| token.range.start).chain([text.len()]);
    let stretches = starts
        .zip(ends)
        .map(|(start, end)| text[start..end].trim_matches(|c: char| !c.is_alphanumeric()));
    stretches.reduce(|best, next| if next.len() > best.len() { next } else { best }).unwrap_or("")
}

fn splice(
    text: &str,
    tokens: &[VolatileToken],
    stable: impl Fn(&str) -> String,
    volatile: impl Fn(&VolatileToken) -> &'static str,
) -> String {
    let (mut out, mut position) = (String::new(), 0);
    for token in tokens {
        out += &stable(&text[position..token.range.start]);
        out += volatile(token);
        position = token.range.end;
    }
    out + &stable(&text[position..])
}

/// The day and minute, as the browser's clock and time zone have it.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct BrowserTime {
    pub month: usize,
    pub day: usize,
    /// Since midnight.
    pub minute: usize,
}

impl BrowserTime {
    /// Whether a date token is this day, or a time is about now on a 12-hour or 24-hour clock.
    pub fn matches(self, date: &str) -> bool {
        let numbers: Vec<usize> =
            numbers(date).into_iter().filter_map(|t| date[t.range].parse().ok()).collect();
        let mut names =
            MONTH.groups().iter().skip(self.month.wrapping_sub(1)).step_by(12).flatten();
        let has_month =
            numbers.contains(&self.month) || names.any(|name| date.to_lowercase().contains(name));
        match numbers[..] {
            [hour, minute, ..] if date.contains(':') => {
                (self.minute + 722 - (hour % 12 * 60 + minute % 60)) % 720 <= 5
            }
            _ => has_month && numbers.contains(&self.day),
        }
    }
}

/// How often a word changes between digits, capitals and other characters.
pub fn count_kind_changes(word: &str) -> usize {
    let kinds = Vec::from_iter(word.chars().map(|c| (c.is_ascii_digit(), c.is_ascii_uppercase())));
    kinds.windows(2).filter(|pair| pair[0] != pair[1]).count()
}

/// Whether a word of a page's text looks like a random id: letters and digits in no order.
pub fn looks_random(word: &str) -> bool {
    word.len() >= 6
        && word.chars().all(|c| c.is_ascii_alphanumeric())
        && word.contains(|c: char| c.is_ascii_digit())
        && count_kind_changes(&word.to_lowercase()) >= 2
}

/// Whether an id, class or path segment looks generated rather than handwritten.
pub fn looks_generated(name: &str) -> bool {
    let numbered = pattern!(r"[0-9]{3,}|[-_:][0-9]+($|[-_:])|^[0-9]|[:«»]|^_r_");
    let framework = pattern!(&format!("^{GENERATED_PREFIX}[-0-9]"));
    let is_hash = |part: &str| {
        let changes = count_kind_changes(part);
        let has_digit = part.contains(|c: char| c.is_ascii_digit());
        part.len() >= 5 && ((has_digit && changes >= 2) || changes * 3 > part.len() * 2)
    };
    numbered.is_match(name) || framework.is_match(name) || name.split(['-', '_']).any(is_hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn volatile_parts_become_patterns() {
        for (text, expected) in [
            ("Inbox (3)", r"Inbox \(\d+\)"),
            ("Order #1042 placed", r"Order #\d+ placed"),
            ("Ticket ABC-1042 is open", r"Ticket [\w-]+ is open"),
            ("Due Friday, 25 December 2026", "Due .+"),
            ("Saved 2026-12-25 at 09:30", "Saved .+ at .+"),
            ("Pay $1,200.50", r"Pay \$\d[\d.,\s+]*"),
            ("Since Tues, Sept. 3rd", "Since .+"),
            ("注文番号A1042は12月25日に1,200円", r"注文番号[\w-]+は.+に\d[\d.,\s+]*円"),
            ("Address line 1", "Address line 1"),
            ("Successfully deleted 1 user.", r"Successfully deleted 1 user\."),
        ] {
            assert_eq!(to_regex(text, &tokens(text)), expected);
        }
    }

    #[test]
    fn generated_names_are_told_from_chosen_ones() {
        for name in ["combo-4821", ":r7:", "«r1»", "css-1x2y3z", "btn_a8Fk2", "mui-5", "ember12"]
        {
            assert!(looks_generated(name), "{name}");
        }
        for name in ["id_username", "submitButton", "product-card", "h1", "address2", "total"] {
            assert!(!looks_generated(name), "{name}");
        }
    }

    #[test]
    fn today_is_recognised_in_several_spellings() {
        let today = BrowserTime { month: 12, day: 25, minute: 14 * 60 + 31 };
        assert!(
            today.matches("2026-12-25")
                && today.matches("Dec. 25, 2026")
                && today.matches("12月25日")
        );
        assert!(today.matches("14:30") && today.matches("2:31 pm"));
        assert!(!today.matches("2 May") && !today.matches("09:00"));
    }
}
