//! Splits labels and identifiers into words and compares them. The word lists cover user interfaces
//! in general, not any one app.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use crate::text::{self, pattern, volatile};

/// Each word of each element on a page is looked up in these.
type WordList = LazyLock<HashSet<&'static str>>;

macro_rules! word_list {
    ($words:literal) => {
        LazyLock::new(|| $words.split_ascii_whitespace().collect())
    };
}

/// Words that do not change a label's meaning.
static FILLERS: WordList = word_list!("a an the your my please enter here now");

/// Words in an identifier that say what kind of element it is, but never which one.
static NOISE: WordList = word_list!(
    "btn button link anchor input field fld txt textbox box wrapper wrap container \
    inner outer el elem element id js testid qa e cy data css sc ui mui root control ctrl form \
    default action cta xs sm md lg xl clearfix styled component v to of for as is has"
);

/// Layout words. They distinguish a list from its items, but occur on any page.
static LAYOUT: WordList = word_list!(
    "row col column cell item list table grid flex header footer body head page main \
    card content top bottom bar panel section block area group layout app view label text icon nav \
    module widget"
);

/// Words so common that they only identify an element together with a scope.
static COMMON: WordList = word_list!(
    "edit delete save cancel close open add new create update submit confirm ok yes no \
    next previous back continue apply view detail more name title price total amount value count \
    quantity date status message description email phone address city zip postcode street search \
    select toggle error success postal code first last country number line change 編集 削除 保存 追加 \
    送信 閉じる 次へ 戻る キャンセル"
);

static STATES: WordList = word_list!(
    "success danger error fail failed failure warning invalid valid active inactive selected \
    checked unchecked disabled enabled open opened closed expanded collapsed completed complete done \
    locked unlocked current hidden shown loading loaded empty pending approved rejected paid unpaid \
    read unread online offline"
);

/// An element that gains one of these is an error or placeholder shown instead of the real one.
static FAILURE_STATES: WordList =
    word_list!("error fail failed failure invalid empty loading skeleton placeholder denied");

const SYNONYMS: [(&str, &str); 14] = [
    ("signin", "log in|log on|login|logon|sign in"),
    ("signout", "log out|log off|logout|logoff|sign out"),
    ("signup", "sign up|register|create account|create an account"),
    ("checkout", "check out"),
    ("email", "e mail address|email address|e mail"),
    ("username", "user name"),
    ("password", "pwd|passwd|pw"),
    ("delete", "remove|del"),
    ("cart", "basket|bag"),
    ("confirm", "confirmation|again|repeat|retype|re type|re enter"),
    ("quantity", "qty"),
    ("message", "msg"),
    ("previous", "prev"),
    ("phone", "telephone|phone number|tel"),
];

const OPPOSITES: [(&str, &str); 15] = [
    ("signin", "signout"),
    ("signin", "signup"),
    ("add", "delete"),
    ("enable", "disable"),
    ("show", "hide"),
    ("open", "close"),
    ("start", "stop"),
    ("play", "pause"),
    ("next", "previous"),
    ("accept", "decline"),
    ("accept", "reject"),
    ("approve", "reject"),
    ("import", "export"),
    ("upload", "download"),
    ("yes", "no"),
];

static SYNONYM_FIRST_WORDS: WordList = LazyLock::new(|| {
    let others = SYNONYMS.iter().flat_map(|(_, others)| others.split('|'));
    others.filter_map(|other| other.split(' ').next()).collect()
});

/// The words of a text or an identifier, in order, without filler words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words(Vec<String>);

impl Words {
    /// The words of a text that users see.
    pub fn from_text(wording: &str) -> Self {
        if wording.is_empty() {
            return Self::default();
        }
        let token = pattern!(r"\p{Lu}+\p{Ll}*|[\p{Ll}\p{M}]+|\p{N}+|[\p{Lo}\p{Lm}\p{M}]+|[+−↑↓]$");
        let tokens: Vec<String> =
            token.find_iter(wording).map(|each| each.as_str().to_lowercase()).collect();
        let mut joined = format!(" {} ", tokens.join(" "));
        let may_have_one = tokens.iter().any(|token| SYNONYM_FIRST_WORDS.contains(token.as_str()));
        for (word, others) in SYNONYMS.iter().filter(|_| may_have_one) {
            for other in others.split('|') {
                if joined.contains(other) {
                    joined = joined.replace(&format!(" {other} "), &format!(" {word} "));
                }
            }
        }
        Self(
            joined
                .split_whitespace()
                .filter(|word| !FILLERS.contains(word))
                .map(singular)
                .collect(),
        )
    }

    /// An id, a class or a variable's name, without its hashes and utility classes.
    pub fn from_identifier(name: &str) -> Self {
        let utility = pattern!(
            r"(?x) ^\w+: | ^-?([mp][xytblrse]?|[wh]|gap|z|space-[xy]|col(-\w\w)?)-(\d|auto|full|px)
            | ^( text-(\w?xl|xs|sm|base|lg|center|left|right) | font-(bold|medium|semibold|normal)
               | (rounded|shadow|justify|d)(-.*)? | flex-(col|row|wrap|\d) | items-(center|start|end)
               | ((btn|button|pull|float|align|is)[-_]+)?(outline-)?
                 (primary|secondary|tertiary|small|medium|large|left|right|outlined?|ghost|plain) )$"
        );
        let is_hash = |part: &&str| {
            part.len() >= 5
                && !part.bytes().all(|b| b.is_ascii_digit())
                && volatile::looks_generated(part)
        };
        let classes = name.split_whitespace().filter(|each| !utility.is_match(each));
        // Icon font prefixes are interchangeable, and `test-send` is the test hook for "Send".
        let font = pattern!("^(icon|fa|bi|mdi|glyphicon|(data-)?test)[-_]");
        let classes =
            classes.map(|each| font.find(each).map_or(each, |prefix| &each[prefix.end()..]));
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
        self.iter().filter(|word| STATES.contains(word))
    }

    pub fn failure_states(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|word| FAILURE_STATES.contains(word))
    }

    /// Whether the words and their order are the same, however joined: `searchbar` and
    /// `search-bar`.
    pub fn matches_identifier(&self, other: &Words) -> bool {
        let run = |words: &Words| words.iter().map(strip_control_suffix).collect::<String>();
        let (own, other) = (self.without_noise(), other.without_noise());
        own.is_significant() && (own.0.concat() == other.0.concat() || run(&own) == run(&other))
    }

    /// Whether the words are the same. Only two words may be swapped: "USD to EUR" is not "EUR to
    /// USD".
    pub fn matches_text(&self, other: &Words) -> bool {
        !self.is_empty()
            && (self.0.concat() == other.0.concat()
                || self.0.len() == 2 && self.to_set() == other.to_set())
    }

    pub fn to_set(&self) -> BTreeSet<&str> {
        self.iter().collect()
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
                match chars.len() > 2 && chars[0] >= '\u{2e80}' {
                    true => chars.windows(2).map(String::from_iter).collect(),
                    false => vec![word.to_owned()],
                }
            };
            words.iter().flat_map(cut).collect()
        };
        if self.matches_text(other) { 1.0 } else { dice_coefficient(&units(self), &units(other)) }
    }

    /// Whether it has all of `other` and more, which narrows the meaning: "Pay all" extends "Pay".
    pub fn extends(&self, other: &Words) -> bool {
        let is_run_on = !other.0.concat().is_ascii() && self.0.concat().contains(&other.0.concat());
        !other.is_empty()
            && !self.matches_text(other)
            && (is_run_on || other.iter().all(|word| self.contains(word)))
    }

    pub fn is_opposite_of(&self, other: &Words) -> bool {
        let is_negation = |a: &str, b: &str| {
            OPPOSITES.iter().any(|(one, other)| {
                a.starts_with(one) && b.starts_with(other) && a.len() <= one.len() + 2
            }) || ["un", "dis", "de", "in"]
                .iter()
                .any(|not| a.len() > 3 && b.strip_prefix(not) == Some(a))
        };
        let mut lost = self.iter().filter(|word| !other.contains(word));
        lost.any(|a| {
            other.iter().any(|b| !self.contains(b) && (is_negation(a, b) || is_negation(b, a)))
        })
    }

    /// The kind of irreversible action, if any, that a control with these words performs.
    pub fn risk(&self) -> Option<&'static str> {
        let text = self.0.join(" ");
        let destroys = pattern!(
            r"\b(delete|destroy|erase|discard|trash|purge|wipe|revoke|deactivate|terminate|unsubscribe|clear all|(close|cancel) (account|order|subscription))\b|削除|退会|解約"
        );
        let pays = pattern!(
            r"\b(pay|buy|checkout|purchase|charge|donate|(place|confirm|complete|submit) order|confirm payment)\b|^order$|(購入|支払[いう]?|注文)(する|を確定|$)"
        );
        destroys
            .is_match(&text)
            .then_some("destructive")
            .or(pays.is_match(&text).then_some("paying"))
    }
}

impl FromIterator<Words> for Words {
    fn from_iter<I: IntoIterator<Item = Words>>(all: I) -> Self {
        Self(all.into_iter().flat_map(|words| words.0).collect())
    }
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

/// Strips an element kind from the end of a word: `deletelink` becomes `delete`.
fn strip_control_suffix(word: &str) -> &str {
    let kinds = ["link", "button", "btn", "box", "field", "input", "bar"];
    kinds
        .iter()
        .find_map(|kind| word.strip_suffix(kind).filter(|rest| rest.len() > 3))
        .unwrap_or(word)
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
    fn opposites_and_hazards_are_known() {
        assert!(Words::from_text("Follow Ada").is_opposite_of(&Words::from_text("Unfollow Ada")));
        assert!(Words::from_text("Log out").is_opposite_of(&Words::from_text("Sign in")));
        assert_eq!(Words::from_text("Remove card").risk(), Some("destructive"));
        assert_eq!(Words::from_text("Order history").risk(), None);
    }
}
