//! The notation of the grammar's forms, and the matching of words against one.
//!
//! `CLICK` is a token of the lexicon, `<element>` a slot, `{is}` one of the [`PHRASES`], `[a]` is
//! optional, and `(a | b)` is either. Anything else stands for itself.

use std::cell::Cell;
use std::ops::Range;

use super::grammar::PHRASES;
use super::quotes::is_quote;
use super::words::{self, Words};

/// No clause that a person writes is longer.
const MAX_WORDS: usize = 120;
/// Forms nest, so a paragraph of prose has very many ways to match. Most readable lines take a hundredth of this.
const MAX_STEPS: usize = 2_000_000;

thread_local! {
    static STEPS_LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// `None` if `read` takes too many steps, since it may then have missed the right reading.
pub fn within_step_limit<T>(read: impl FnOnce() -> Option<T>) -> Option<T> {
    STEPS_LEFT.set(MAX_STEPS);
    let result = read();
    if STEPS_LEFT.replace(usize::MAX) > 0 { result } else { None }
}

enum Item {
    Words(Vec<String>),
    Token(&'static str),
    Slot(&'static str),
    Either(Vec<Vec<Item>>),
}

pub struct Form(Vec<Item>);

/// A form that is compiled once.
macro_rules! form {
    ($source:expr) => {{
        static FORM: std::sync::LazyLock<$crate::sentence::form::Form> =
            std::sync::LazyLock::new(|| $crate::sentence::form::Form::new($source));
        &*FORM
    }};
}
pub(super) use form;

/// The slots and tokens of one way to match a form.
pub struct Parts<'a> {
    pub words: &'a Words<'a>,
    slots: Vec<(&'static str, Range<usize>)>,
    tokens: Vec<(&'static str, Range<usize>)>,
}

impl<'a> Parts<'a> {
    pub fn all<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'a str> + 's {
        let named = self.slots.iter().chain(&self.tokens).filter(move |part| part.0 == name);
        named.map(|part| self.words.slice(part.1.clone()))
    }

    /// The words of a slot or a token.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.all(name).next()
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The beginnings of the clause that a later one may leave out, the shortest first: the words
    /// before each slot, and a subject.
    pub fn beginnings(&self) -> Vec<String> {
        let ends =
            self.slots.iter().map(|(_, slot)| if slot.start == 0 { slot.end } else { slot.start });
        ends.map(|end| self.words.slice(0..end).to_owned()).collect()
    }
}

impl Form {
    pub fn new(source: &'static str) -> Self {
        Self(vec![parse_either(&mut symbols(source).into_iter())])
    }

    /// Offers `meaning` each way to match all the words, with the shortest slots first.
    pub fn read<'a, T>(
        &self,
        words: &'a Words<'a>,
        mut meaning: impl FnMut(&Parts<'a>) -> Option<T>,
    ) -> Option<T> {
        let mut result = None;
        let mut parts = Parts { words, slots: Vec::new(), tokens: Vec::new() };
        if words.len() <= MAX_WORDS {
            walk(&self.0, 0, &mut parts, &mut |at, parts| {
                result = if at == words.len() { meaning(parts) } else { None };
                result.is_some()
            });
        }
        result
    }

    /// The text of `slot` in the first match.
    pub fn extract(&self, text: &str, slot: &str) -> Option<String> {
        self.read(&Words::new(text), |parts| parts.get(slot).map(str::to_owned))
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.read(&Words::new(text), |_| Some(())).is_some()
    }
}

fn symbols(source: &'static str) -> Vec<&'static str> {
    let is_sign = |c| matches!(c, '(' | ')' | '[' | ']' | '|');
    let mut all = Vec::new();
    for word in source.split_whitespace() {
        // A parenthesis of the sentence itself is written `\(`.
        if let Some(escaped) = word.strip_prefix('\\') {
            all.push(if escaped == "(" { "\\(" } else { "\\)" });
            continue;
        }
        for piece in word.split_inclusive(is_sign) {
            let (text, sign) = piece.split_at(piece.len() - usize::from(piece.ends_with(is_sign)));
            all.extend([text, sign].into_iter().filter(|it| !it.is_empty()));
        }
    }
    all
}

/// Reads up to the closing bracket.
fn parse_either(symbols: &mut impl Iterator<Item = &'static str>) -> Item {
    let mut all = vec![Vec::new()];
    while let Some(symbol) = symbols.next() {
        let item = match symbol {
            ")" => break,
            "]" | "|" => {
                all.push(Vec::new());
                if symbol == "]" { break } else { continue }
            }
            "(" | "[" => parse_either(symbols),
            _ if let Some((_, source)) = PHRASES.iter().find(|phrase| phrase.0 == symbol) => {
                Item::Either(vec![Form::new(source).0])
            }
            _ if symbol.starts_with('<') => Item::Slot(symbol.trim_matches(['<', '>'])),
            _ if !words::groups(symbol).is_empty() => Item::Token(symbol),
            _ => Item::Words(words::lower_words(symbol.trim_start_matches('\\'))),
        };
        let last = all.len() - 1;
        all[last].push(item);
    }
    Item::Either(all)
}

type Next<'n, 'a> = &'n mut dyn FnMut(usize, &mut Parts<'a>) -> bool;

/// Calls `next` with each place where the items can end, until it returns true.
fn walk<'a>(items: &[Item], at: usize, parts: &mut Parts<'a>, next: Next<'_, 'a>) -> bool {
    let Some(left) = STEPS_LEFT.get().checked_sub(1) else { return false };
    STEPS_LEFT.set(left);
    let Some((first, rest)) = items.split_first() else { return next(at, parts) };
    let words = parts.words;
    match first {
        Item::Words(own) => {
            words.lower[at..].starts_with(own) && walk(rest, at + own.len(), parts, next)
        }
        Item::Either(all) => all
            .iter()
            .any(|each| walk(each, at, parts, &mut |at, parts| walk(rest, at, parts, next))),
        Item::Token(token) => words.ends(token, at).any(|end| {
            parts.tokens.push((token, at..end));
            walk(rest, end, parts, next) || parts.tokens.pop().is_none()
        }),
        Item::Slot(name) => {
            (at + 1..=words.len()).filter(|end| fits(name, words, at..*end)).any(|end| {
                parts.slots.push((name, at..end));
                walk(rest, end, parts, next) || parts.slots.pop().is_none()
            })
        }
    }
}

fn fits(slot: &str, words: &Words, range: Range<usize>) -> bool {
    let (own, text) = (&words.lower[range.clone()], words.slice(range.clone()));
    let is_one_quote = || own.len() == 1 && text.starts_with(is_quote);
    match slot {
        "text" => is_one_quote(),
        "texts" => {
            let is_part = |word: &String| {
                word.starts_with(is_quote) || matches!(&**word, "," | "and" | "と" | "、")
            };
            text.starts_with(is_quote) && text.ends_with(is_quote) && own.iter().all(is_part)
        }
        "number" => {
            own.len() == 1
                && text.starts_with(|c: char| c.is_ascii_digit())
                && text.parse::<f64>().is_ok()
                || words.ends("NUMBER", range.start).any(|end| end == range.end)
        }
        "url" => {
            is_one_quote()
                || own.len() == 1 && text.ends_with(".html")
                || ["http://", "https://", "/", "localhost"]
                    .iter()
                    .any(|start| text.starts_with(start))
                    && text.chars().all(|c| c.is_ascii_graphic())
        }
        "word" | "key" => !text.contains(' ') && (is_one_quote() || !text.contains(is_quote)),
        _ => !text.starts_with([',', ':', '、']) && !text.ends_with([',', ':', '、']),
    }
}
