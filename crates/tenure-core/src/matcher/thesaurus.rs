//! Looks up common UI words in the lexicon's thesaurus. A word that is not listed has no synonyms.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::text::{canonical, lexicon};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordClass {
    /// Grammar and politeness.
    Filler,
    /// How a field asks to be filled. On a button, it is an action.
    Prompt,
    /// The type of value that a field takes. A label may include or omit it.
    ValueType,
    /// A word that makes it a different control: "Send test" is not "Send".
    Qualifier,
    Action,
    Noun,
}

/// The most words, or Japanese characters, in one phrase.
pub const MAX_PHRASE_LENGTH: usize = 10;

/// The canonical term and class of a phrase whose words are joined by spaces.
pub fn lookup(spelling: &str) -> Option<(&'static str, WordClass)> {
    static ALL: LazyLock<HashMap<String, (&str, WordClass)>> = LazyLock::new(|| {
        let tables = [
            (&lexicon::GRAMMAR, WordClass::Filler),
            (&lexicon::PROMPT, WordClass::Prompt),
            (&lexicon::VALUE_TYPE, WordClass::ValueType),
            (&lexicon::QUALIFIER, WordClass::Qualifier),
            (&lexicon::ACTION, WordClass::Action),
            (&lexicon::NOUN, WordClass::Noun),
        ];
        let mut all = HashMap::new();
        for (table, class) in tables {
            for group in table.groups() {
                for spelling in group {
                    all.entry(canonical::words(spelling).join(" ")).or_insert((group[0], class));
                }
            }
        }
        all
    });
    ALL.get(spelling).copied()
}
