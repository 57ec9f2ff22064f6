//! Splits labels and identifiers into words and compares them.

use std::collections::BTreeSet;

use crate::text::lexicon::{
    COMMON, CONTROL_SUFFIX, FAILURE_STATE, LAYOUT, NAME_PREFIX, NOISE, STATE, UTILITY_CLASS,
};
use crate::text::risk::Risk;
use crate::text::{self, canonical, pattern, volatile};

/// The words of a text or an identifier, in order, without filler words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words(Vec<String>);

impl Words {
    /// The words of a text that users see.
    pub fn from_text(wording: &str) -> Self {
        Self(canonical::words(wording))
    }

    /// An id, a class or a variable's name, without its hashes and utility classes.
    pub fn from_identifier(name: &str) -> Self {
        let utility = pattern!(&format!("^{UTILITY_CLASS}"));
        let is_hash = |part: &&str| {
            part.len() >= 5
                && !part.bytes().all(|b| b.is_ascii_digit())
                && volatile::looks_generated(part)
        };
        let classes = name.split_whitespace().filter(|each| !utility.is_match(each));
        let prefix = pattern!(&format!("^{NAME_PREFIX}[-_]"));
        let classes =
            classes.map(|each| prefix.find(each).map_or(each, |found| &each[found.end()..]));
        let parts: Vec<&str> = classes
            .flat_map(|each| each.split(['-', '_', ':', '/', '.', '=', '?', '&']))
            .filter(|part| !is_hash(part))
            .collect();
        Self::from_text(&parts.join(" ")).without_noise()
    }

    fn without_noise(&self) -> Self {
        Self(self.0.iter().filter(|word| !NOISE.contains(word.as_str())).cloned().collect())
    }

    /// Every way to split the words into a non-empty prefix and suffix.
    pub fn splits(&self) -> impl Iterator<Item = (Words, Words)> {
        (1..self.0.len()).map(|at| (Self(self.0[..at].to_vec()), Self(self.0[at..].to_vec())))
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The words that could distinguish one element from another.
    pub fn significant(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|word| !LAYOUT.contains(word) && !NOISE.contains(word))
    }

    pub fn has_number(&self) -> bool {
        self.iter().any(|word| !text::has_letters(word))
    }

    /// Whether any word, other than a number, is significant.
    pub fn is_significant(&self) -> bool {
        self.significant().any(text::has_letters)
    }

    /// Whether the words would identify an element even without a scope.
    pub fn is_specific(&self) -> bool {
        let mut letters = self.significant().filter(|word| text::has_letters(word));
        letters.any(|word| !COMMON.contains(word))
    }

    /// Whether they are ordinary UI words, rather than a library's prefix.
    pub fn is_common(&self) -> bool {
        self.iter().any(|word| word.len() > 3 || COMMON.contains(word) || LAYOUT.contains(word))
    }

    pub fn states(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|word| STATE.contains(word))
    }

    pub fn failure_states(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|word| FAILURE_STATE.contains(word))
    }

    /// Whether the words and their order are the same, however joined: `searchbar` and
    /// `search-bar`.
    pub fn matches_identifier(&self, other: &Words) -> bool {
        let run = |words: &Words| words.iter().map(strip_control_suffix).collect::<String>();
        let (own, other) = (self.without_noise(), other.without_noise());
        own.is_significant() && (own.0.concat() == other.0.concat() || run(&own) == run(&other))
    }

    pub fn contains(&self, word: &str) -> bool {
        self.iter()
            .any(|own| own == word || strip_control_suffix(own) == strip_control_suffix(word))
    }

    pub fn overlaps(&self, other: &Words) -> bool {
        self.significant().any(|word| text::has_letters(word) && other.contains(word))
            || !self.0.concat().is_ascii() && self.similarity(other) >= 0.25
    }

    /// From 0 to 1. Scripts without spaces are compared by pairs of characters.
    pub fn similarity(&self, other: &Words) -> f64 {
        let units = |words: &Words| -> BTreeSet<String> {
            let cut = |word: &str| {
                let chars: Vec<char> = word.chars().collect();
                if chars.len() > 2 && text::is_cjk(chars[0]) {
                    chars.windows(2).map(String::from_iter).collect()
                } else {
                    vec![word.to_owned()]
                }
            };
            words.iter().flat_map(cut).collect()
        };
        dice_coefficient(&units(self), &units(other))
    }

    /// The kind of irreversible action, if any, that a control with these words performs.
    pub fn risk(&self) -> Option<&'static str> {
        Risk::of_words(&self.0).irreversible()
    }
}

impl FromIterator<Words> for Words {
    fn from_iter<I: IntoIterator<Item = Words>>(all: I) -> Self {
        Self(all.into_iter().flat_map(|words| words.0).collect())
    }
}

/// Strips an element kind from the end of a word: `deletelink` becomes `delete`.
fn strip_control_suffix(word: &str) -> &str {
    let mut kinds = CONTROL_SUFFIX.groups().iter().flatten();
    kinds.find_map(|kind| word.strip_suffix(kind).filter(|rest| rest.len() > 3)).unwrap_or(word)
}

pub fn dice_coefficient<T: Ord>(left: &BTreeSet<T>, right: &BTreeSet<T>) -> f64 {
    let total = left.len() + right.len();
    if total == 0 { 0.0 } else { 2.0 * left.intersection(right).count() as f64 / total as f64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_the_same_apart_from_case_separators_kinds_and_hashes() {
        for (old, new) in [
            ("save-draft-btn", "saveDraft"),
            ("Cart_total__3xY7z", "cart-total"),
            ("logout", "sign_out_link"),
            ("searchbar", "search"),
        ] {
            assert!(
                Words::from_identifier(old).matches_identifier(&Words::from_identifier(new)),
                "{old} and {new}"
            );
        }
    }

    #[test]
    fn another_word_or_order_makes_another_name() {
        for (old, new) in
            [("pay", "payAll"), ("email", "backup_email"), ("add_tag", "tag_add"), ("btn", "btn")]
        {
            assert!(
                !Words::from_identifier(old).matches_identifier(&Words::from_identifier(new)),
                "{old} and {new}"
            );
        }
    }

    #[test]
    fn risks_are_known() {
        assert_eq!(Words::from_text("Remove card").risk(), Some("destructive"));
        assert_eq!(Words::from_text("Order history").risk(), None);
    }
}
