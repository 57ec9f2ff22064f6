//! Compares the wording of two labels as a user would read them.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::digests::is_digest;
use super::fingerprint::ElementFeatures;
use super::intent::ElementFamily;
use super::words::dice_coefficient;
use crate::text::lexicon::{BROKEN_LABEL, EQUIVALENT_LABEL, UNIT};
use crate::text::{self, pattern};

/// In order of distance from the old wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wording {
    Same,
    /// A known equivalent, as "Log in" is of "Sign in".
    Equivalent,
    Changed,
    /// It is wrong even if the control does what it did. Says how.
    Altered(&'static str),
}

impl Wording {
    pub fn is_kept(self) -> bool {
        self <= Self::Equivalent
    }
}

/// The label without what is not wording: case, spacing, the accents of Latin letters, a shortcut
/// hint, and a trailing `:`, `*`, `…` or separator.
pub fn normalize(label: &str) -> String {
    let mut plain = String::new();
    for c in text::readable(label).nfkd().flat_map(char::to_lowercase) {
        if !is_combining_mark(c) || !plain.ends_with(|base: char| base.is_ascii_alphabetic()) {
            plain.push(if c == '’' { '\'' } else { c });
        }
    }
    if plain.contains(|c: char| !c.is_alphanumeric() && c != ' ') {
        let hint = pattern!(
            r"[(\[]?(((ctrl|cmd|alt|shift|meta|strg) ?\+ ?|[⌘⌥⇧⌃] ?\+? ?)+\S{1,6}|\(&\w\))$"
        );
        let is_mark = |c| matches!(c, ':' | '*' | '.' | '·' | '•' | '|' | ' ');
        let bare = hint.replace(plain.trim_end_matches(is_mark), "");
        let bare = bare.trim_end_matches(is_mark).trim_start_matches('*');
        if bare.contains(char::is_alphanumeric) {
            plain = pattern!(r"(\p{L})-(\p{L})").replace_all(bare, "$1$2").into_owned();
        }
    }
    plain.replace(' ', "")
}

pub fn is_same(old: &str, new: &str) -> bool {
    old == new || normalize(old) == normalize(new)
}

pub fn compare(old: &str, new: &str) -> Wording {
    let (was, is) = (normalize(old), normalize(new));
    if was == is {
        Wording::Same
    } else if is_digest(old) {
        Wording::Altered("the recorded text is no longer on the page")
    } else if equivalence_group(&was).is_some_and(|group| equivalence_group(&is) == Some(group)) {
        Wording::Equivalent
    } else if is_broken(new) && !is_broken(old) {
        Wording::Altered("the label is broken")
    } else if quantities(old) != quantities(new) || has_other_note(old, new) {
        Wording::Altered("a number, a sign or a unit has changed")
    } else if is_reordered(old, new) {
        Wording::Altered("the words have changed places")
    } else {
        Wording::Changed
    }
}

/// Whether it is one of the labels that many apps have, such as "Sign in".
pub fn is_common_label(label: &str) -> bool {
    equivalence_group(&normalize(label)).is_some()
}

/// Without a sort arrow or a bullet at its end.
pub fn without_trailing_symbols(label: &str) -> &str {
    label.trim_end_matches(|c: char| !c.is_alphanumeric() && !c.is_ascii())
}

fn equivalence_group(normalized: &str) -> Option<usize> {
    static GROUPS: LazyLock<HashMap<String, usize>> = LazyLock::new(|| {
        let groups = EQUIVALENT_LABEL.groups().iter().enumerate();
        groups.flat_map(|(index, all)| all.iter().map(move |it| (normalize(it), index))).collect()
    });
    GROUPS.get(normalized).copied()
}

/// Empty, a raw translation key, an unfilled template, or a value that a script failed to supply.
fn is_broken(label: &str) -> bool {
    let key = pattern!(r"^[A-Za-z][\w-]*([._][A-Za-z][\w-]*)+$");
    let template = pattern!(r"\{\{|[$%#]\{|\{\w*\}|%(\(\w+\))?[sd]\b|&#?\w+;|</?\w+>|\x{fffd}");
    label.trim().is_empty()
        || key.is_match(label)
        || template.is_match(label)
        || pattern!(&BROKEN_LABEL.whole_words()).is_match(label)
}

/// The numbers with their signs, and the currencies and units, in order.
fn quantities(label: &str) -> Vec<String> {
    let quantity = pattern!(&format!(
        r"(?i)[-+−±]?\d+([.,]\d+)*|[\p{{Sc}}%‰°<>≤≥]|\b[#+]+\B|{}",
        UNIT.whole_words()
    ));
    let label = label.trim_matches(['<', '>']);
    quantity.find_iter(label).map(|found| found.as_str().to_lowercase()).collect()
}

/// A note in brackets is where a unit stands, in any language.
fn has_other_note(old: &str, new: &str) -> bool {
    let note = |label| pattern!(r"[(\[（][^)\]）]+").find(label).map(|found| found.as_str());
    note(old).zip(note(new)).is_some_and(|(old, new)| !is_same(old, new))
}

fn is_reordered(old: &str, new: &str) -> bool {
    let words = |label: &str| label.split(' ').map(normalize).collect::<BTreeSet<_>>();
    words(old) == words(new)
}

/// From 0 to 1, by pairs of characters, which needs no knowledge of the language.
pub fn similarity(old: &str, new: &str) -> f64 {
    let pairs = |label: &str| -> BTreeSet<(char, char)> {
        let chars: Vec<char> = label.to_lowercase().chars().collect();
        let alone = chars.iter().filter(|c| text::is_cjk(**c)).map(|c| (*c, '\0'));
        chars.windows(2).map(|pair| (pair[0], pair[1])).chain(alone).collect()
    };
    if old.is_empty() || is_digest(old) {
        0.0
    } else {
        dice_coefficient(&pairs(old), &pairs(new)).max(f64::from(old == new))
    }
}

/// Whether one label is the start of the other, in whole words, as when a hint is added or dropped.
pub fn is_extended(old: &str, new: &str) -> bool {
    let (old, new) = (old.to_lowercase(), new.to_lowercase());
    let starts = |long: &str, short: &str| {
        !short.is_empty() && long.strip_prefix(short).is_some_and(|rest| rest.starts_with(' '))
    };
    starts(&old, &new) || starts(&new, &old)
}

impl ElementFeatures {
    /// The texts that are its own. A column's header says only where a cell is.
    pub fn wordings(&self) -> impl Iterator<Item = &str> {
        let is_field = matches!(self.family(), ElementFamily::Field | ElementFamily::Checkable);
        let label = if is_field { &*self.label } else { "" };
        // A symbol is an icon, which a name explains.
        let has_name = !self.name.is_empty() || !self.hint.is_empty();
        let is_icon = has_name && !self.text.contains(char::is_alphanumeric);
        let text = if is_icon { "" } else { &*self.text };
        [text, label, &self.name, &self.hint].into_iter().filter(|each| !each.is_empty())
    }

    /// How its wording differs from that of `old`. What is displayed counts first, and an
    /// accessible name may come or go beside it.
    pub fn wording_since(&self, old: &Self) -> Wording {
        let (Some(was), Some(is)) = (old.wordings().next(), self.wordings().next()) else {
            return match (old.wordings().next(), self.wordings().next()) {
                (None, None) => Wording::Same,
                (None, _) => Wording::Changed,
                _ => compare(old.title(), ""),
            };
        };
        let is_displayed =
            |features: &Self, text: &str| features.text == text || features.label == text;
        let mut change = compare(was, is);
        if !is_displayed(old, was) || !is_displayed(self, is) {
            let pairs =
                self.wordings().map(|new| (was, new)).chain(old.wordings().map(|old| (old, is)));
            let kept = pairs.map(|(old, new)| compare(old, new)).filter(|each| each.is_kept());
            change = kept.min().unwrap_or(change);
        }
        // "Edit" may be named "Edit Ada" for those who cannot see its row.
        if !old.name.is_empty() && !self.name.is_empty() && old.text == was && self.text == is {
            change = change.max(compare(&old.name, &self.name));
        }
        if !old.prices.is_empty() && old.prices != self.prices {
            change = Wording::Altered("a number, a sign or a unit has changed");
        }
        change
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn decoration_is_not_wording() {
        for (old, new) in [
            ("Pick up", "PICKUP"),
            ("Prénom :", "Prenom *"),
            ("E-mail", "* Email:"),
            ("Print", "Print… (Ctrl+P)"),
            ("Find", "Find ⌘K"),
            ("Imprint |", "Imprint"),
            ("ＩＤ：", "id"),
        ] {
            assert_eq!(compare(old, new), Wording::Same, "{old} and {new}");
        }
    }

    #[test]
    fn only_whole_labels_have_equivalents() {
        assert_eq!(compare("Sign out", "Logout"), Wording::Equivalent);
        assert_eq!(compare("Se connecter", "Connexion"), Wording::Equivalent);
        assert_eq!(compare("Sign out everywhere", "Log out everywhere"), Wording::Changed);
    }

    #[test]
    fn marks_of_other_scripts_and_endings_are_wording() {
        for (old, new) in
            [("バス", "パス"), ("мой", "мои"), ("Delete tag", "Delete tags"), ("Next", "Next >")]
        {
            assert_eq!(compare(old, new), Wording::Changed, "{old} and {new}");
        }
    }

    #[test]
    fn some_changes_are_wrong_whatever_the_control_does() {
        for (old, new) in [
            ("Extend by 7 days", "Extend by 70 days"),
            ("Extend by 7 days", "Extend by 7 months"),
            ("Give 5 €", "Give 5 £"),
            ("Shift +1", "Shift -1"),
            ("Dauer (Stunden)", "Dauer (Tage)"),
            ("F#", "F"),
            ("Oslo to Bergen", "Bergen to Oslo"),
            ("Rename", ""),
            ("Rename", "files.menu.rename"),
            ("Rename", "RENAME_FILE"),
            ("Call Bo", "Call undefined"),
            ("Call Bo", "Call %{name}"),
        ] {
            assert!(matches!(compare(old, new), Wording::Altered(_)), "{old} and {new}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn another_number_is_never_the_same_wording(
            before in "[a-zé ]{0,6}", old in 0..500u32, more in 1..500u32, after in "[a-z :*]{0,6}"
        ) {
            let label = |number: u32| format!("{before}{number}{after}");
            prop_assert!(matches!(compare(&label(old), &label(old + more)), Wording::Altered(_)));
        }
    }
}
