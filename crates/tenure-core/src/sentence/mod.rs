//! Reads one sentence of a spec, in two stages: [`words`] turns its words into the lexicon's tokens,
//! and [`grammar`] has the forms that they may take. A sentence that fits none is unclear.

mod actions;
mod checks;
mod clauses;
mod element;
mod form;
mod grammar;
mod lists;
pub mod manual;
mod presence;
mod quotes;
#[cfg(test)]
mod tests;
mod values;
mod words;

use std::sync::LazyLock;
use std::time::Duration;

use jiff::civil::Date;
use quotes::{Quotes, is_quote};
pub use values::Generated;
use values::Reader;
use words::Words;
pub(crate) use words::groups as word_groups;

use crate::flow::named_wait::NamedWaits;
use crate::flow::{Op, Target};
use crate::secrets::{self, Secrets};
use crate::text::pattern;

#[derive(Clone, Debug, PartialEq)]
pub enum Clause {
    Op(Op),
    /// A control to click whenever it appears.
    Optional(Target),
    /// The spec lists its own forbidden states.
    Forbidden,
    NoErrorAlert,
}

impl Clause {
    fn targets_mut(&mut self) -> Vec<&mut Target> {
        match self {
            Self::Op(op) => op.targets_mut(),
            Self::Optional(target) => vec![target],
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Sentence {
    pub clauses: Vec<Clause>,
    /// How long its checks may take.
    pub timeout: Option<Duration>,
    /// The environment variables that it names.
    pub variables: Vec<String>,
    pub generated: Vec<Generated>,
}

/// What the surrounding spec contributes to parsing a sentence.
#[derive(Clone, Copy)]
pub struct SentenceContext<'a> {
    /// The spec was written by tenure, so "Type" means key by key.
    pub is_graduated: bool,
    /// The variables that the spec's overview declares.
    pub variables: &'a [String],
    pub values: &'a Secrets,
    pub waits: &'a NamedWaits,
    /// The code block under the sentence.
    pub code: Option<&'a str>,
    pub today: Date,
    /// What the scenario has typed so far, and the words that it has used as names.
    pub typed: &'a [String],
    /// The fields that it has filled in, each with its value.
    pub fields: &'a [(String, &'a str)],
    /// The name or title of what it last made.
    pub record_name: Option<&'a str>,
    /// The variables that it has remembered from the page.
    pub remembered: &'a [String],
}

impl SentenceContext<'_> {
    /// The context for a sentence outside any spec.
    pub fn standalone() -> SentenceContext<'static> {
        static NOTHING: LazyLock<(Secrets, NamedWaits)> = LazyLock::new(Default::default);
        SentenceContext {
            is_graduated: false,
            variables: &[],
            values: &NOTHING.0,
            waits: &NOTHING.1,
            code: None,
            today: Date::default(),
            typed: &[],
            fields: &[],
            record_name: None,
            remembered: &[],
        }
    }
}

/// The values that an unclear sentence may type or select, and the variables that it names.
pub fn extract_values(text: &str, dialect: &SentenceContext) -> (Vec<String>, Vec<String>) {
    let Some(quotes) = Quotes::extract(text, dialect.variables, dialect.values) else {
        return Default::default();
    };
    let bare = pattern!(r"(?i)\bas ([\w.@-]+\w)|([\w.-]*[\d@][\w.@-]*\w|\d)")
        .captures_iter(&quotes.skeleton);
    let bare = bare.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()));
    let values =
        quotes.skeleton.matches(is_quote).chain(bare).filter_map(|part| quotes.input_text(part));
    (values.collect(), quotes.variables())
}

/// If `is_expectation`, the sentence is listed as an expectation and must not be an action.
pub fn parse(text: &str, is_expectation: bool, context: &SentenceContext) -> Option<Sentence> {
    // Bold marks a name in `Click **Save**`, but is only emphasis in `**Click** "Save"`.
    let unstressed = pattern!(r"\*\*|(^|\s)[*_]+(\S[^*_]*)[*_]+").replace_all(text, "$1$2");
    let read = |text: &str| {
        let mut quotes = Quotes::extract(text, context.variables, context.values)?;
        mark_remembered(&mut quotes, context.remembered);
        let (skeleton, timeout) = split_timeout(&without_remarks(&quotes.skeleton));
        let reader = Reader { quotes: &quotes, context, generated: Default::default() };
        let clauses = form::within_step_limit(|| reader.read_sentence(&skeleton, is_expectation))?;
        let mut generated = reader.generated.into_inner();
        generated.retain(|each| is_used(each, &clauses));
        generated.dedup();
        Some(Sentence { clauses, timeout, variables: quotes.variables(), generated })
    };
    read(text).or_else(|| (unstressed != text).then(|| read(&unstressed))?)
}

fn is_used(generated: &Generated, clauses: &[Clause]) -> bool {
    let mut texts = clauses
        .iter()
        .flat_map(|clause| if let Clause::Op(op) = clause { op.texts() } else { Vec::new() });
    match generated {
        Generated::Unique(value) => texts.any(|text| text == value.text),
        Generated::Parameter(it) => {
            it.value.is_empty()
                || texts.any(|text| text.contains(&secrets::to_placeholder(&it.name)))
        }
    }
}

/// Turns "the remembered total" into that variable.
fn mark_remembered(quotes: &mut Quotes, names: &[String]) {
    for name in names {
        let qualifiers = word_groups("REMEMBERED").concat().join("|");
        let own = format!("{}|value|text|number|one", name.replace('_', " "));
        let phrase = regex::Regex::new(&format!(
            r"(?i)\bthe (?:{qualifiers}) (?:{})\b",
            if names.len() == 1 { own } else { name.replace('_', " ") }
        ));
        phrase.iter().for_each(|phrase| quotes.mark(phrase, secrets::to_placeholder(name)));
    }
}

/// Leaves out the full stop, and remarks such as "(this opens the form)".
fn without_remarks(skeleton: &str) -> String {
    let remark = pattern!(r"\.? \(([^()\d\x{F0000}-\x{F00FF}]+)\)");
    let text = remark.replace_all(skeleton, |found: &regex::Captures| {
        let words = Words::new(&found[1]);
        let is_prose = words.starts_with("REMARK")
            || words::is("SOMEWHERE", &found[1])
            || words.len() > 4 && !words.contains("FOR_EXAMPLE") && !words.has_word(&["if"]);
        let is_remark = is_prose && !clauses::has_step_or_check(&found[1]);
        if is_remark { String::new() } else { found[0].to_owned() }
    });
    text.trim_end_matches(['.', '。', '!', ':', ' ']).to_owned()
}

fn split_timeout(text: &str) -> (String, Option<Duration>) {
    let limit = pattern!(r"(?i),? within (\d{1,3}) ?s(?:ec(?:ond)?s?)?$|(\d{1,3})秒以内に、?");
    let seconds =
        limit.captures(text).and_then(|found| found.get(1).or(found.get(2))?.as_str().parse().ok());
    (
        limit.replace(text, "").into_owned(),
        seconds.filter(|seconds| *seconds > 0).map(Duration::from_secs),
    )
}

#[cfg(test)]
pub fn parse_mention(words: &str) -> Option<crate::mention::ElementMention> {
    let quotes = Quotes::extract(words, &[], &Secrets::default())?;
    Reader {
        quotes: &quotes,
        context: &SentenceContext::standalone(),
        generated: Default::default(),
    }
    .mention(&quotes.skeleton)
}
