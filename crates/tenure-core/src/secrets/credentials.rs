//! Recognizes keys, tokens and card numbers by their look alone, wherever they stand.

use crate::text::lexicon::CREDENTIAL_PREFIX;
use crate::text::{pattern, volatile};

/// Without a known prefix, a shorter word is more likely an id or a name.
const MIN_RANDOM_LEN: usize = 20;
const MIN_CARD_DIGITS: usize = 13;

pub fn credentials_in(text: &str) -> Vec<&str> {
    if text.len() < MIN_CARD_DIGITS || !text.contains(|c: char| c.is_ascii_digit()) {
        return Vec::new();
    }
    let word = pattern!(r"(?-u)eyJ[\w-]+\.[\w-]+\.[\w-]+|[A-Za-z0-9][\w-]{15,}");
    let card = pattern!(r"(?-u)\b[2-6]\d{3}([ -]?\d){9,15}\b");
    let words = word.find_iter(text).map(|found| found.as_str()).filter(|word| is_token(word));
    let cards = card.find_iter(text).map(|found| found.as_str());
    words.chain(cards.filter(|number| has_card_checksum(number))).collect()
}

fn is_token(word: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| word.as_bytes().iter().any(kind);
    if pattern!(&format!("^({CREDENTIAL_PREFIX}|eyJ)")).is_match(word) {
        return has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase);
    }
    // In random text the kind of character changes at three places in five. In names it is rarer.
    let separators = word.matches(['-', '_']).count();
    word.len() >= MIN_RANDOM_LEN
        && [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase].into_iter().all(has)
        && separators <= word.len() / 10
        && volatile::count_kind_changes(word) * 5 >= word.len() * 2
}

/// The Luhn check.
fn has_card_checksum(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10));
    let weighted = digits.enumerate().map(|(place, digit)| digit << (place % 2));
    weighted.map(|value| value / 10 + value % 10).sum::<u32>() % 10 == 0
}

#[test]
fn tokens_and_cards_are_found_and_names_and_ids_are_not() {
    for secret in [
        "pat_R4vT8nWq2LxY6bJm0KcZ",
        "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhZGEifQ.c2lnbmVk",
        "sk-made0upmade0upmade0up",
        "4111 1111 1111 1111",
    ] {
        assert_eq!(credentials_in(&format!("Yours is {secret}, keep it")), [secret]);
    }
    for plain in [
        "ResolveOAuth2TokenHandlerFactory",
        "My-Post-2026-Q3-Report-Final",
        "0b9f1c2e-7a44-4d0e-9c1b-5f6e7d8c9a0b",
        "Launch notes 1798539612000",
        "4111 1111 1111 1112",
    ] {
        assert_eq!(credentials_in(plain), [""; 0], "{plain}");
    }
}
