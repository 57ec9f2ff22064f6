//! Keeps passwords and other secrets out of everything that is written or printed.
//!
//! Inside a flow a secret is `<secret>KEY</secret>`, the notation that recordings use for their
//! own placeholders. It becomes its value only on the way into the browser, and an environment
//! variable on the way into a test.

mod credentials;
mod detect;

use std::ops::Range;

pub use credentials::credentials_in;
pub use detect::*;

use crate::text::pattern;

/// Shorter values occur inside ordinary words, so they are redacted only where they were typed.
const MIN_SEARCHED_LEN: usize = 4;
/// A longer word or number does not turn up inside another by chance.
const MIN_DISTINCTIVE_LEN: usize = 8;
const MIN_PREFIX_LEN: usize = 6;
/// A text this long may have been cut without an ellipsis.
const MIN_TRUNCATED_LEN: usize = 80;

#[derive(Clone, Debug, Default)]
pub struct Secrets {
    all: Vec<Secret>,
    /// For each secret, the regex that finds it in text. `None` if it is not searched for.
    patterns: Vec<Option<regex::Regex>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub key: String,
    pub value: String,
    pub origin: SecretOrigin,
    /// The page showed this text before it was typed, so hiding it elsewhere would protect
    /// nothing and garble much: a password "admin" under `/admin/`.
    pub is_public: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SecretOrigin {
    /// The recording names it; the key is the environment variable.
    Placeholder,
    /// The recording spells it out. `variable` is the name that a test should read it from.
    Literal { variable: String },
    /// Not a secret, but a test also reads it from a variable. `default` is the fallback code.
    Parameter { default: String },
}

/// A segment of text: either plain, or a secret.
#[derive(Debug)]
pub enum TextSegment<'a> {
    Plain(&'a str),
    Secret(&'a Secret),
    /// The secret, URL-encoded.
    Encoded(&'a Secret),
}

pub fn to_placeholder(key: &str) -> String {
    format!("<secret>{key}</secret>")
}

/// The environment variable that a recording's placeholder stands for.
pub fn variable_name(name: &str) -> String {
    name.trim().to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// The variables of the placeholders in `text`.
pub fn placeholders(text: &str) -> impl Iterator<Item = String> + '_ {
    placeholder_regex().captures_iter(text).map(|found| variable_name(&found[1]))
}

/// Splits `text` into plain segments (`Ok`) and placeholders' variables (`Err`). Never empty.
pub fn split_at_placeholders(text: &str) -> Vec<Result<&str, String>> {
    let mut variables = placeholders(text).map(Err);
    let pieces = placeholder_regex()
        .split(text)
        .flat_map(|plain| [Some(Ok(plain)), variables.next()])
        .flatten();
    pieces.filter(|piece| *piece != Ok("") || text.is_empty()).collect()
}

fn placeholder_regex() -> &'static regex::Regex {
    pattern!(r"<secret>([\w.-]{1,100})</secret>")
}

/// The same user gets the same variable in every flow, unless the name gives the password away.
pub fn password_variable(user: Option<&str>, password: &str) -> String {
    let name = variable_name(user.unwrap_or_default().split('@').next().unwrap_or_default());
    let is_usable = pattern!("^[A-Z][A-Z0-9]*(_[A-Z0-9]+)*$").is_match(&name) && name.len() <= 24;
    format!(
        "{}_PASSWORD",
        if is_usable && !name.contains(&variable_name(password)) { &name } else { "USER" }
    )
}

/// A variable's name from the first words of a label. `None` if it has no Latin letters.
pub fn variable_from_label(label: &str) -> Option<String> {
    let words = pattern!("[A-Za-z][A-Za-z0-9]*").find_iter(label).map(|word| word.as_str());
    Some(variable_name(&Vec::from_iter(words.take(3)).join(" "))).filter(|name| !name.is_empty())
}

impl Secrets {
    pub fn add(&mut self, secret: Secret) {
        let is_searched = !secret.is_public && secret.value.chars().count() >= MIN_SEARCHED_LEN;
        self.patterns.push(is_searched.then(|| encodings_regex(&secret.value)).flatten());
        self.all.push(secret);
    }

    /// Registers a typed password, once per distinct value, and returns its placeholder.
    pub fn add_typed(&mut self, value: &str, user: Option<&str>, is_public: bool) -> String {
        self.add_literal(value, password_variable(user, value), is_public)
    }

    /// Like [`Self::add_typed`], for any secret.
    pub fn add_literal(&mut self, value: &str, variable: String, is_public: bool) -> String {
        if let Some(known) = self.all.iter().find(|secret| secret.value == value) {
            return to_placeholder(&known.key);
        }
        let key = format!("TYPED_{}", self.all.len() + 1);
        let origin = SecretOrigin::Literal { variable };
        self.add(Secret { key: key.clone(), value: value.to_owned(), origin, is_public });
        to_placeholder(&key)
    }

    /// Gives the secret with this placeholder another variable, unless the recording named it.
    pub fn rename(&mut self, placeholder: &str, name: &str) {
        for secret in self.all.iter_mut().filter(|it| to_placeholder(&it.key) == placeholder) {
            if let SecretOrigin::Literal { variable } = &mut secret.origin {
                *variable = name.to_owned();
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Secret> {
        self.all.iter()
    }

    /// The values to look for in pages and messages.
    pub fn searchable(&self) -> impl Iterator<Item = &Secret> {
        self.all
            .iter()
            .zip(&self.patterns)
            .filter_map(|(secret, finder)| finder.as_ref().map(|_| secret))
    }

    /// `text` with each placeholder replaced by its value.
    pub fn reveal(&self, text: &str) -> String {
        let value = |found: &regex::Captures| match self.by_key(&found[1]) {
            Some(secret) => secret.value.clone(),
            None => found[0].to_owned(),
        };
        placeholder_regex().replace_all(text, value).into_owned()
    }

    pub fn appear_in(&self, text: &str) -> bool {
        self.segments(text).iter().any(|piece| !matches!(piece, TextSegment::Plain(_)))
    }

    /// Like [`Self::redact`], for text that has tenure's own words in it: a short password such as
    /// "pass" is left alone inside a longer word such as "passed".
    pub fn redact_message(&self, text: &str) -> String {
        let segments = self.segments_where(text, |range| !is_inside_word(text, range));
        let whole = segments.iter().map(|segment| match segment {
            TextSegment::Plain(plain) => plain,
            TextSegment::Secret(_) | TextSegment::Encoded(_) => "***",
        });
        self.searchable()
            .fold(whole.collect(), |text, secret| redact_truncated(text, &secret.value))
    }

    /// `text` with each secret replaced by `***`.
    pub fn redact(&self, text: &str) -> String {
        let whole = self.replace(text, |_| "***".to_owned());
        self.searchable().fold(whole, |text, secret| redact_truncated(text, &secret.value))
    }

    pub fn replace(&self, text: &str, with: impl Fn(&Secret) -> String) -> String {
        let to_text = |piece: &TextSegment| match piece {
            TextSegment::Plain(plain) => (*plain).to_owned(),
            TextSegment::Secret(secret) | TextSegment::Encoded(secret) => with(secret),
        };
        self.segments(text).iter().map(to_text).collect()
    }

    /// Splits `text` at every placeholder and every occurrence of a secret's value.
    pub fn segments<'a>(&'a self, text: &'a str) -> Vec<TextSegment<'a>> {
        self.segments_where(text, |_| true)
    }

    fn segments_where<'a>(
        &'a self,
        text: &'a str,
        counts: impl Fn(Range<usize>) -> bool,
    ) -> Vec<TextSegment<'a>> {
        let mut hits: Vec<(usize, usize, TextSegment)> = Vec::new();
        if self.all.is_empty() {
            return Vec::from_iter((!text.is_empty()).then_some(TextSegment::Plain(text)));
        }
        for found in placeholder_regex().captures_iter(text) {
            let whole = found.get_match();
            hits.extend(
                self.by_key(&found[1])
                    .map(|s| (whole.start(), whole.end(), TextSegment::Secret(s))),
            );
        }
        for (secret, finder) in self.all.iter().zip(&self.patterns) {
            let occurrences = finder.iter().flat_map(|regex| regex.find_iter(text));
            for found in occurrences.filter(|found| counts(found.range())) {
                let is_encoded =
                    found.as_str() != secret.value && found.as_str().contains(['%', '+']);
                let piece = if is_encoded {
                    TextSegment::Encoded(secret)
                } else {
                    TextSegment::Secret(secret)
                };
                hits.push((found.start(), found.end(), piece));
            }
        }
        hits.sort_by_key(|(start, end, _)| (*start, std::cmp::Reverse(*end)));
        let (mut pieces, mut position) = (Vec::new(), 0);
        for (start, end, piece) in hits {
            if start >= position {
                pieces
                    .extend((start > position).then(|| TextSegment::Plain(&text[position..start])));
                pieces.push(piece);
                position = end;
            }
        }
        pieces.extend((position < text.len()).then(|| TextSegment::Plain(&text[position..])));
        pieces
    }

    fn by_key(&self, key: &str) -> Option<&Secret> {
        self.all.iter().find(|secret| secret.key == variable_name(key))
    }
}

/// Whether `range` is a short run of letters or of digits, and only part of a longer such run.
fn is_inside_word(text: &str, range: Range<usize>) -> bool {
    let (before, after) = (&text[..range.start], &text[range.end..]);
    // The letter of an escape such as `\n` belongs to no word.
    let before = if before.chars().nth_back(1) == Some('\\') { "" } else { before };
    let continues = |is_alike: fn(char) -> bool| {
        text[range.clone()].chars().all(is_alike)
            && (before.ends_with(is_alike) || after.starts_with(is_alike))
    };
    range.len() < MIN_DISTINCTIVE_LEN
        && (continues(|c| c.is_ascii_lowercase()) || continues(|c| c.is_ascii_digit()))
}

/// Redacts the start of a secret at the end of a truncated text. Long texts are truncated before
/// their secrets are known.
fn redact_truncated(mut text: String, value: &str) -> String {
    let ellipses = text.match_indices('…').map(|found| found.0);
    let cuts: Vec<usize> =
        ellipses.chain((text.len() >= MIN_TRUNCATED_LEN).then_some(text.len())).collect();
    for cut in cuts.into_iter().rev() {
        let prefixes = (MIN_PREFIX_LEN..value.len()).rev().filter_map(|end| value.get(..end));
        let mut prefixes = prefixes.filter(|prefix| !prefix.chars().all(char::is_alphabetic));
        if let Some(prefix) =
            prefixes.find(|prefix| text.get(..cut).is_some_and(|kept| kept.ends_with(prefix)))
        {
            text.replace_range(cut - prefix.len()..cut, "***");
        }
    }
    text
}

/// Matches a value literally, or with any of its characters escaped as in URLs, code or HTML.
fn encodings_regex(value: &str) -> Option<regex::Regex> {
    let encodings = |c: char| {
        let literal = regex::escape(&c.to_string());
        if c.is_ascii_alphanumeric() {
            return literal;
        }
        let encoded: String = c.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect();
        let as_space = if c == ' ' { r"|\+|\\s\+" } else { "" };
        format!(r"(?:(?i:{encoded})|&#?\w{{2,6}};|\\?{literal}{as_space})")
    };
    regex::Regex::new(&value.chars().map(encodings).collect::<String>()).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_public_word_is_hidden_only_where_it_was_typed_as_a_password() {
        let mut secrets = Secrets::default();
        let typed = secrets.add_typed("admin", None, true);
        assert_eq!(secrets.redact(&format!("/admin/ {typed}")), "/admin/ ***");
        assert_eq!(secrets.reveal(&typed), "admin");
    }

    #[test]
    fn what_a_cut_leaves_of_a_password_is_hidden() {
        let mut secrets = Secrets::default();
        secrets.add_typed("Password-7-horses", None, false);
        assert_eq!(secrets.redact("It is Password-7-ho… Password…"), "It is ***… Password…");
    }

    #[test]
    fn a_short_password_does_not_garble_a_message() {
        let mut secrets = Secrets::default();
        for password in ["pass", "1234", "long-pass-7"] {
            secrets.add_typed(password, None, false);
        }
        assert_eq!(
            secrets
                .redact_message(r"2 passed on :41234; typed pass, 1234, a\npass and xlong-pass-7x"),
            r"2 passed on :41234; typed ***, ***, a\n*** and x***x"
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_spelling_of_a_password_survives(value in "[a-z]{2}[ -)+-~é]{2,12}", around in "[A-Z /=]{0,6}") {
            let mut secrets = Secrets::default();
            secrets.add_typed(&value, None, false);
            let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let clean = secrets.redact(&format!("{around}{value}{around}{form}"));
            prop_assert_eq!(clean, format!("{around}***{around}***"));
        }
    }
}
