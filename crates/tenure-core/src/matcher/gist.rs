//! What a name or a wording means, apart from how it is put.

use rust_stemmers::{Algorithm, Stemmer};

use super::thesaurus::{self, Class, LONGEST};
use super::vocabulary::Words;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    pub word: String,
    /// `None` for a word that the thesaurus lacks.
    pub class: Option<Class>,
}

#[derive(Clone, Debug, Default)]
pub struct Gist {
    pub terms: Vec<Term>,
    /// "USD to EUR" is not "EUR to USD".
    is_directed: bool,
    /// It asks for input, as a placeholder does.
    pub is_prompt: bool,
}

impl Gist {
    /// A field's label means the same with or without a prompt or an ending. A button's does not:
    /// "Following" undoes "Follow".
    pub fn of(words: &Words, is_of_field: bool) -> Self {
        let words: Vec<&str> = words.iter().collect();
        let mut gist = Self::default();
        let mut at = 0;
        while let Some(word) = words.get(at).copied() {
            let phrase = (2..=LONGEST.min(words.len() - at)).rev().find_map(|length| {
                Some((length, thesaurus::meaning(&words[at..at + length].join(" "))?))
            });
            let (is_first, is_last) = (at == 0, at + 1 == words.len());
            match (phrase, word) {
                (Some((_, meaning)), _) => gist.terms.push(meaning.into()),
                // At either end they are part of the meaning: "Date to", "Turn on".
                (_, "to" | "in" | "into" | "on" | "at" | "by") if !is_first && !is_last => {
                    gist.is_directed |= word == "to";
                }
                (_, "no") if is_last && !is_first => gist.terms.push(term("number")),
                _ if word.starts_with(|c| c >= '\u{2e80}') => gist.terms.extend(segments(word)),
                _ => gist.terms.push(term(word)),
            }
            at += phrase.map_or(1, |(length, _)| length);
        }
        gist.is_directed |= gist.has("from");
        gist.is_prompt = gist.terms.iter().any(|term| term.class == Some(Class::Prompt));
        gist.terms.retain(|term| term.class != Some(Class::Empty));
        if is_of_field { gist.of_field() } else { gist.of_button() }
    }

    fn of_field(mut self) -> Self {
        let searches = self.has("search");
        self.terms.retain(|term| {
            let is_any_search = searches && matches!(&*term.word, "product" | "keyword");
            let is_prompt = term.class == Some(Class::Prompt) || term.word == "add";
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
    fn of_button(mut self) -> Self {
        if self.has("detail") {
            self.terms.retain(|term| term.word != "view");
        }
        self
    }

    pub fn has(&self, word: &str) -> bool {
        self.terms.iter().any(|term| term.word == word)
    }

    /// The terms that `other` lacks.
    pub fn without(&self, other: &Gist) -> Vec<&Term> {
        self.terms.iter().filter(|term| !other.terms.contains(term)).collect()
    }

    pub fn overlaps(&self, other: &Gist) -> bool {
        self.without(other).len() < self.terms.len()
    }

    pub fn is_within(&self, other: &Gist) -> bool {
        !self.terms.is_empty() && self.without(other).is_empty()
    }

    pub fn is_turned_round(&self, other: &Gist) -> bool {
        let shared = |a: &Gist, b: &Gist| -> Vec<Term> {
            a.terms.iter().filter(|term| b.terms.contains(term)).cloned().collect()
        };
        self.is_directed && other.is_directed && shared(self, other) != shared(other, self)
    }

    /// Whether it is `other` made into something else by a word such as "test" or "all".
    pub fn qualifies(&self, other: &Gist) -> bool {
        self.without(other).iter().any(|term| term.class == Some(Class::Qualifier))
    }
}

impl From<(&str, Class)> for Term {
    fn from((word, class): (&str, Class)) -> Self {
        Self { word: word.to_owned(), class: Some(class) }
    }
}

fn term(word: &str) -> Term {
    thesaurus::meaning(word).map_or(Term { word: word.to_owned(), class: None }, Term::from)
}

/// Text without spaces, cut at the longest spellings that are known.
fn segments(text: &str) -> Vec<Term> {
    let chars: Vec<char> = text.chars().collect();
    let (mut terms, mut at): (Vec<Term>, _) = (Vec::new(), 0);
    while at < chars.len() {
        let known = (1..=LONGEST.min(chars.len() - at)).rev().find_map(|length| {
            Some((length, thesaurus::meaning(&String::from_iter(&chars[at..at + length]))?))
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
