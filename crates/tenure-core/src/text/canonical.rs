//! Splits a label into words that can be compared with those of another.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::lexicon::{FILLER, SPELLING};
use super::pattern;

/// The words in order: in lower case, singular, in one spelling, and without filler words.
pub fn words(text: &str) -> Vec<String> {
    if text.is_empty() {
        return Vec::new();
    }
    let token = pattern!(r"\p{Lu}+\p{Ll}*|[\p{Ll}\p{M}]+|\p{N}+|[\p{Lo}\p{Lm}\p{M}]+|[+−↑↓]$");
    let tokens: Vec<String> =
        token.find_iter(text).map(|each| each.as_str().to_lowercase()).collect();
    let mut joined = format!(" {} ", tokens.join(" "));
    if tokens.iter().any(|token| starts_a_spelling(token)) {
        for group in SPELLING.groups() {
            for other in &group[1..] {
                if joined.contains(other) {
                    joined = joined.replace(&format!(" {other} "), &format!(" {} ", group[0]));
                }
            }
        }
    }
    joined.split_whitespace().filter(|word| !FILLER.contains(word)).map(singular).collect()
}

/// A shortcut, since every text on a page is split and few have another spelling.
fn starts_a_spelling(word: &str) -> bool {
    static FIRST_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let others = SPELLING.groups().iter().flat_map(|group| &group[1..]);
        others.filter_map(|other| other.split(' ').next()).collect()
    });
    FIRST_WORDS.contains(word)
}

fn singular(word: &str) -> String {
    let is_plural = word.len() > 3
        && word.ends_with('s')
        && !["ss", "us", "is"].iter().any(|end| word.ends_with(end));
    match word.strip_suffix("ies") {
        Some(root) if word.len() > 5 => format!("{root}y"),
        _ if is_plural => word[..word.len() - 1].to_owned(),
        _ => word.to_owned(),
    }
}
