//! The first stage of reading a sentence: splits it into words, and marks each phrase that the
//! lexicon knows with its token. "Tap", "clicks" and "click on" are all `CLICK`.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use super::quotes::is_quote;
use crate::text::lexicon;

const FILES: [&str; 2] = [
    include_str!("../../lexicon/sentences-en.txt"),
    include_str!("../../lexicon/sentences-ja.txt"),
];

/// Each token, with the groups of phrases that stand for it.
static LISTS: LazyLock<HashMap<&str, Vec<Vec<&str>>>> = LazyLock::new(|| {
    let lines = FILES.iter().flat_map(|file| file.lines());
    let names = lines
        .filter(|line| !line.starts_with([' ', '#']))
        .filter_map(|line| line.strip_suffix(':'));
    names
        .map(|name| (name, FILES.iter().flat_map(|file| lexicon::parse(file, name)).collect()))
        .collect()
});

struct Phrase {
    token: &'static str,
    words: Vec<String>,
}

/// By their first word, the longest first.
static PHRASES: LazyLock<HashMap<String, Vec<Phrase>>> = LazyLock::new(|| {
    let mut all: HashMap<String, Vec<Phrase>> = HashMap::new();
    for (token, groups) in &*LISTS {
        for entry in groups.iter().flatten() {
            let endings: &[&str] = if entry.contains('*') { &["", "s", "es"] } else { &[""] };
            for ending in endings {
                let words = lower_words(&entry.replace('*', ending));
                all.entry(words[0].clone()).or_default().push(Phrase { token, words });
            }
        }
    }
    all.values_mut().for_each(|each| each.sort_by_key(|phrase| usize::MAX - phrase.words.len()));
    all
});

pub fn groups(token: &str) -> &'static [Vec<&'static str>] {
    LISTS.get(token).map_or(&[], Vec::as_slice)
}

/// The index of the token's group that has this phrase.
pub fn group_of(token: &str, phrase: &str) -> Option<usize> {
    groups(token)
        .iter()
        .position(|group| group.iter().any(|each| each.eq_ignore_ascii_case(phrase)))
}

pub fn is_japanese(text: &str) -> bool {
    text.contains(|c| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}'))
}

/// Japanese has no spaces, so each of its characters is a word. So is each quote, and the
/// punctuation around a word.
fn split(text: &str) -> Vec<Range<usize>> {
    let stands_alone =
        |c: char| is_quote(c) || matches!(c, '\u{3001}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    let mut all = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let run = &rest
            [..rest.find(|c: char| c.is_whitespace() || stands_alone(c)).unwrap_or(rest.len())];
        let word = run.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
        let length = if word.is_empty() || first == '(' { first.len_utf8() } else { word.len() };
        all.extend((!first.is_whitespace()).then_some(at..at + length));
        at += length;
    }
    all
}

pub fn lower_words(text: &str) -> Vec<String> {
    split(text).into_iter().map(|range| text[range].to_lowercase().replace('’', "'")).collect()
}

pub struct Words<'a> {
    pub text: &'a str,
    pub lower: Vec<String>,
    ranges: Vec<Range<usize>>,
    /// For each word, the tokens that start there, each with the index after its last word.
    tokens: Vec<Vec<(&'static str, usize)>>,
}

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        let lower = lower_words(text);
        let tokens_at = |at: usize| {
            let phrases = PHRASES.get(&lower[at]).into_iter().flatten();
            let found = phrases.filter(|phrase| lower[at..].starts_with(&phrase.words));
            found.map(|phrase| (phrase.token, at + phrase.words.len())).collect()
        };
        let tokens = (0..lower.len()).map(tokens_at).collect();
        Self { text, ranges: split(text), lower, tokens }
    }

    pub fn len(&self) -> usize {
        self.lower.len()
    }

    /// Where the word starts in the text.
    pub fn offset(&self, at: usize) -> usize {
        self.ranges.get(at).map_or(self.text.len(), |range| range.start)
    }

    pub fn slice(&self, words: Range<usize>) -> &'a str {
        self.text[self.offset(words.start)..self.offset(words.end)].trim_end()
    }

    /// Where the token ends if it starts at `at`, the longest reading first.
    pub fn ends<'s>(&'s self, token: &'s str, at: usize) -> impl Iterator<Item = usize> + 's {
        self.tokens.get(at).into_iter().flatten().filter(move |it| it.0 == token).map(|it| it.1)
    }

    pub fn starts_with(&self, token: &str) -> bool {
        self.ends(token, 0).next().is_some()
    }

    pub fn contains(&self, token: &str) -> bool {
        self.tokens.iter().flatten().any(|it| it.0 == token)
    }

    pub fn has_word(&self, words: &[&str]) -> bool {
        self.lower.iter().any(|word| words.contains(&&**word))
    }
}

/// Whether all of `text` is one token.
pub fn is(token: &str, text: &str) -> bool {
    let words = Words::new(text);
    words.ends(token, 0).any(|end| end == words.len())
}
