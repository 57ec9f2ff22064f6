//! Turns a page's text into matches that also hold on the next run. What the flow `typed` is the
//! same on every run, however generated it looks.

use super::{Check, State, Target};
use crate::dom::calendar;
use crate::locator::{JsRegex, LocatorPart, TextMatch};
use crate::secrets::{Secrets, credentials_in};
use crate::text::volatile::{self, VolatileKind, VolatileToken};
use crate::text::{self, js, pattern};

const MAX_QUOTE_LEN: usize = 80;

/// A value from a recorded check that the generalized check replaces with a wildcard.
pub type WildcardedValue = (VolatileKind, String);

/// A match for `message`, with a wildcard for each token that `varies`. `None` if the message has
/// a secret, a URL or no stable words.
pub fn text_match(
    message: &str,
    typed: &[String],
    secrets: &Secrets,
    varies: impl Fn(&VolatileToken) -> bool,
) -> Option<TextMatch> {
    let readable = text::readable(message);
    let quote = text::truncate(&readable, MAX_QUOTE_LEN);
    let mut tokens = untyped_tokens(quote, typed);
    tokens.retain(varies);
    let has_secret = secrets.appear_in(&readable) || !credentials_in(&readable).is_empty();
    if !has_stable_words(quote, &tokens) || has_secret || readable.contains("://") {
        return None;
    }
    Some(if tokens.is_empty() { TextMatch::Loose(quote.into()) } else { wildcards(quote, &tokens) })
}

/// Replaces a recorded check's generated numbers and dates with wildcards, and returns those
/// values too. Amounts are kept: a wrong total is the kind of bug that a test should catch.
pub fn generalize(
    check: &Check<Target>,
    typed: &[String],
) -> Option<(Check<Target>, Vec<WildcardedValue>)> {
    let sought = expected_text(check)?;
    let mut tokens = untyped_tokens(sought, typed);
    tokens.retain(|token| token.kind != VolatileKind::Amount);
    if tokens.is_empty() || !has_stable_words(sought, &tokens) {
        return None;
    }
    let loose = with_pattern(check, wildcards(sought, &tokens))?;
    let values = tokens.into_iter().map(|token| (token.kind, sought[token.range].to_owned()));
    Some((loose, values.collect()))
}

/// Replaces each word of a recorded check that may be random, such as a file's suffix, with a
/// wildcard of its length. Returns those words too.
pub fn generalize_random_words(
    check: &Check<Target>,
    typed: &[String],
) -> Option<(Check<Target>, Vec<WildcardedValue>)> {
    let sought = expected_text(check)?;
    let words = pattern!("[A-Za-z0-9]{6,}").find_iter(sought).filter(|word| {
        let word = word.as_str();
        text::has_letters(word)
            && word.contains(|c: char| c.is_ascii_digit())
            && !typed.iter().any(|typed| typed.contains(word))
    });
    let as_token =
        |word: regex::Match| VolatileToken { range: word.range(), kind: VolatileKind::Identifier };
    let tokens: Vec<VolatileToken> = words.map(as_token).collect();
    if tokens.is_empty() || !has_stable_words(sought, &tokens) {
        return None;
    }
    let values =
        Vec::from_iter(tokens.into_iter().map(|it| (it.kind, sought[it.range].to_owned())));
    let open = |source: String, (_, word): &WildcardedValue| {
        source.replacen(word, &format!(r"\w{{{}}}", word.len()), 1)
    };
    let source = values.iter().fold(js::escape_regex(sought).replace(' ', r"\s+"), open);
    Some((with_pattern(check, TextMatch::Pattern(JsRegex::new(source)))?, values))
}

/// If a recorded check expects one of the `days` that the flow picked in a calendar, the same check
/// for that day of any month.
pub fn in_any_month(check: &Check<Target>, days: &[u32]) -> Option<Check<Target>> {
    let sought = expected_text(check)?;
    calendar::day_in(sought).filter(|day| days.contains(day))?;
    with_pattern(check, calendar::same_day_in_text(sought)?)
}

fn with_pattern(check: &Check<Target>, pattern: TextMatch) -> Option<Check<Target>> {
    let Check::That(mut target, mut state) = check.clone() else { return None };
    if state.is_text() {
        state = State::Text(pattern);
    } else {
        match target.locator.as_mut()?.0.last_mut()? {
            LocatorPart::Role { name: Some(text), .. } | LocatorPart::By(_, text) => {
                *text = pattern
            }
            _ => return None,
        }
    }
    Some(Check::That(target, state))
}

/// A note for a check that expects a number or date from the app's data.
pub fn data_dependency_note(check: &Check<Target>, typed: &[String]) -> Option<String> {
    let sought = expected_text(check)?;
    let noun = untyped_tokens(sought, typed).first()?.kind.noun();
    let quoted = text::quoted(sought);
    Some(format!("the expected {quoted} holds {noun}, so the test depends on the same data"))
}

/// A match for a downloaded file's name, with wildcards for dates and serial numbers.
pub fn file_name_match(name: &str) -> TextMatch {
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let to_regex = |piece: regex::Match| {
        let word = piece.as_str();
        let varies = word.contains(|c: char| c.is_ascii_digit()) && volatile::looks_generated(word);
        if varies { r"\w+".to_owned() } else { js::escape_regex(word) }
    };
    let source: String =
        pattern!(r"[A-Za-z0-9]+|[^A-Za-z0-9]+").find_iter(stem).map(to_regex).collect();
    if source == js::escape_regex(stem) {
        return TextMatch::Exact(name.to_owned());
    }
    TextMatch::Pattern(JsRegex::new(format!("^{source}{}$", js::escape_regex(extension))))
}

fn untyped_tokens(shown: &str, typed: &[String]) -> Vec<VolatileToken> {
    let was_typed = |value: &str| typed.iter().any(|typed| text::contains_word(typed, value));
    let mut tokens = volatile::tokens(shown);
    tokens.retain(|token| !was_typed(&shown[token.range.clone()]));
    tokens
}

fn has_stable_words(shown: &str, tokens: &[VolatileToken]) -> bool {
    text::has_letters(volatile::longest_stable_part(shown, tokens))
}

/// The text that a check looks for.
fn expected_text(check: &Check<Target>) -> Option<&str> {
    match check {
        Check::That(_, State::Text(whole)) => whole.literal(),
        Check::That(_, State::ContainsText(part)) => Some(part),
        Check::That(target, State::Visible | State::SomeVisible) => {
            target.locator.as_ref()?.0.last()?.text()?.literal()
        }
        _ => None,
    }
}

/// Patterns match the page's raw white space, which may be a line break.
fn wildcards(text: &str, tokens: &[VolatileToken]) -> TextMatch {
    TextMatch::Pattern(JsRegex::new(volatile::to_regex(text, tokens).replace(' ', "\\s+")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generated_number_is_a_wildcard_unless_the_flow_typed_it() {
        let takes_another = |typed: &[String]| {
            let wording = text_match("Order 48213 placed", typed, &Secrets::default(), |_| true);
            wording.unwrap().is_match("Order 51877 placed")
        };
        assert!(takes_another(&[]));
        assert!(!takes_another(&["48213".to_owned()]));
        assert_eq!(file_name_match("report.csv"), TextMatch::Exact("report.csv".to_owned()));
        assert!(file_name_match("report-20240131.csv").is_match("report-20250607.csv"));
    }
}
