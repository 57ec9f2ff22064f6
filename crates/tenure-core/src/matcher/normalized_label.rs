//! Reduces a label or an identifier to canonical terms, so that different wordings can be compared.

use rust_stemmers::{Algorithm, Stemmer};

use super::thesaurus::{self, MAX_PHRASE_LENGTH, WordClass};
use super::words::Words;
use crate::text::is_cjk;
use crate::text::lexicon::PREPOSITION;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    pub word: String,
    /// `None` for a word that the thesaurus lacks.
    pub class: Option<WordClass>,
}

#[derive(Clone, Debug, Default)]
pub struct NormalizedLabel {
    pub terms: Vec<Term>,
    /// Whether word order matters: "USD to EUR" is not "EUR to USD".
    is_directed: bool,
    /// Whether it asks for input, as a placeholder does.
    pub is_prompt: bool,
}

impl NormalizedLabel {
    /// Prompts and word endings are dropped from a field's label. A button's label keeps them:
    /// "Following" undoes "Follow".
    pub fn new(words: &Words, is_of_field: bool) -> Self {
        let words: Vec<&str> = words.iter().collect();
        let mut label = Self::default();
        let mut at = 0;
        while let Some(word) = words.get(at).copied() {
            let phrase = (2..=MAX_PHRASE_LENGTH.min(words.len() - at)).rev().find_map(|length| {
                Some((length, thesaurus::lookup(&words[at..at + length].join(" "))?))
            });
            let (is_first, is_last) = (at == 0, at + 1 == words.len());
            match (phrase, word) {
                (Some((_, meaning)), _) => label.terms.push(meaning.into()),
                // At either end they are part of the meaning: "Date to", "Turn on".
                _ if PREPOSITION.contains(word) && !is_first && !is_last => {
                    label.is_directed |= word == "to";
                }
                (_, "no") if is_last && !is_first => label.terms.push(lookup_term("number")),
                _ if word.starts_with(is_cjk) => label.terms.extend(segment_cjk(word)),
                _ => label.terms.push(lookup_term(word)),
            }
            at += phrase.map_or(1, |(length, _)| length);
        }
        label.is_directed |= label.has_term("from");
        label.is_prompt = label.terms.iter().any(|term| term.class == Some(WordClass::Prompt));
        label.terms.retain(|term| term.class != Some(WordClass::Filler));
        if is_of_field { label.normalize_for_field() } else { label.normalize_for_button() }
    }

    fn normalize_for_field(mut self) -> Self {
        let searches = self.has_term("search");
        self.terms.retain(|term| {
            let is_any_search = searches && matches!(&*term.word, "product" | "keyword");
            let is_prompt = term.class == Some(WordClass::Prompt) || term.word == "add";
            !is_prompt && !is_any_search
        });
        for term in self.terms.iter_mut().filter(|term| term.class.is_none()) {
            // The stemmer leaves "assignee" an e that "assigned" lacks.
            let stem = Stemmer::create(Algorithm::English).stem(&term.word).into_owned();
            term.word =
                stem.strip_suffix('e').filter(|rest| rest.len() > 4).unwrap_or(&stem).to_owned();
        }
        self
    }

    /// "View details" is "Details".
    fn normalize_for_button(mut self) -> Self {
        if self.has_term("detail") {
            self.terms.retain(|term| term.word != "view");
        }
        self
    }

    pub fn has_term(&self, word: &str) -> bool {
        self.terms.iter().any(|term| term.word == word)
    }

    /// The terms that `other` lacks.
    pub fn difference(&self, other: &NormalizedLabel) -> Vec<&Term> {
        self.terms.iter().filter(|term| !other.terms.contains(term)).collect()
    }

    pub fn overlaps(&self, other: &NormalizedLabel) -> bool {
        self.difference(other).len() < self.terms.len()
    }

    pub fn is_subset_of(&self, other: &NormalizedLabel) -> bool {
        !self.terms.is_empty() && self.difference(other).is_empty()
    }

    pub fn is_reverse_of(&self, other: &NormalizedLabel) -> bool {
        let shared = |a: &NormalizedLabel, b: &NormalizedLabel| -> Vec<Term> {
            a.terms.iter().filter(|term| b.terms.contains(term)).cloned().collect()
        };
        self.is_directed && other.is_directed && shared(self, other) != shared(other, self)
    }

    /// Whether it adds a word such as "test" or "all" to `other`, which changes the meaning.
    pub fn adds_qualifier_to(&self, other: &NormalizedLabel) -> bool {
        self.difference(other).iter().any(|term| term.class == Some(WordClass::Qualifier))
    }
}

impl From<(&str, WordClass)> for Term {
    fn from((word, class): (&str, WordClass)) -> Self {
        Self { word: word.to_owned(), class: Some(class) }
    }
}

fn lookup_term(word: &str) -> Term {
    thesaurus::lookup(word).map_or(Term { word: word.to_owned(), class: None }, Term::from)
}

/// Splits text that has no spaces at the longest phrases in the thesaurus.
fn segment_cjk(text: &str) -> Vec<Term> {
    let chars: Vec<char> = text.chars().collect();
    let (mut terms, mut at): (Vec<Term>, _) = (Vec::new(), 0);
    while at < chars.len() {
        let known = (1..=MAX_PHRASE_LENGTH.min(chars.len() - at)).rev().find_map(|length| {
            Some((length, thesaurus::lookup(&String::from_iter(&chars[at..at + length]))?))
        });
        match (known, terms.last_mut()) {
            (Some((_, meaning)), _) => terms.push(meaning.into()),
            (None, Some(Term { word, class: None })) => word.push(chars[at]),
            (None, _) => terms.push(Term { word: chars[at].to_string(), class: None }),
        }
        at += known.map_or(1, |(length, _)| length);
    }
    terms
}
