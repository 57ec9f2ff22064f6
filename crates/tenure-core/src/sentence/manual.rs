//! Tells people what the grammar reads: as tables for the manual, and as the sentence nearest to theirs.

use std::collections::BTreeSet;

use super::element::SHAPES;
use super::grammar::{ACTIONS, CHECKS, JAPANESE_ACTIONS, JAPANESE_CHECKS, PHRASES, Rule};
use super::quotes::{Quotes, is_quote};
use super::words::{self, Words};
use super::{SentenceContext, parse};

fn rows<M>(rules: &[Rule<M>]) -> Vec<[&'static str; 2]> {
    rules.iter().map(|(_, form, example)| [*example, *form]).collect()
}

/// Every form with its example, and the words of each token, as Markdown.
pub fn tables() -> String {
    let cell = |text: &str| text.replace('|', r"\|");
    let mut out = String::new();
    let mut tokens = BTreeSet::from(["NOUN"]);
    let phrases = Vec::from_iter(PHRASES.iter().map(|(name, form)| [*name, *form]));
    for (title, first, all) in [
        ("Actions", "Example", rows(ACTIONS)),
        ("Checks", "Example", rows(CHECKS)),
        ("Elements", "Example", rows(SHAPES)),
        ("Actions in Japanese", "Example", rows(JAPANESE_ACTIONS)),
        ("Checks in Japanese", "Example", rows(JAPANESE_CHECKS)),
        ("Phrases", "Phrase", phrases),
    ] {
        out += &format!("### {title}\n\n| {first} | Form |\n|---|---|\n");
        for [example, form] in all {
            let shown = form.replace(r"\(", "\"(\"").replace(r"\)", "\")\"");
            out += &format!("| {} | `{}` |\n", cell(example).replace('*', r"\*"), cell(&shown));
            tokens.extend(
                form.split(|c: char| !c.is_ascii_uppercase() && c != '_')
                    .filter(|it| !words::groups(it).is_empty()),
            );
        }
        out.push('\n');
    }
    out += "### Tokens\n\n| Token | Words |\n|---|---|\n";
    for token in tokens {
        let skip = usize::from(token == "NOUN");
        let entries = words::groups(token)
            .iter()
            .flat_map(|group| &group[skip..])
            .map(|it| it.replace('*', ""));
        out += &format!("| `{token}` | {} |\n", Vec::from_iter(entries).join(", "));
    }
    out
}

/// A sentence that can be read: the most of this one's own, or else the example that is most like it,
/// with its quotes.
pub fn nearest(text: &str, is_expectation: bool) -> String {
    let context = SentenceContext::standalone();
    let Some(own) = Quotes::extract(text, &[], context.values) else {
        return ACTIONS[0].2.to_owned();
    };
    let words = Words::new(&own.skeleton);
    let says_something = |sentence: &String| {
        parse(sentence, is_expectation, &context).is_some_and(|it| !it.clauses.is_empty())
    };
    let ends = (2..words.len().min(40)).rev().filter(|end| {
        words.lower[end - 1].starts_with(is_quote)
            || matches!(&*words.lower[*end], "," | "." | "(" | ";" | "and" | "with" | "or")
    });
    if let Some(start) = ends.map(|end| own.restore(words.slice(0..end))).find(says_something) {
        return start;
    }
    let (actions, checks) = if words::is_japanese(&own.skeleton) {
        (JAPANESE_ACTIONS, JAPANESE_CHECKS)
    } else {
        (ACTIONS, CHECKS)
    };
    let is_check = is_expectation || words.starts_with("VERIFY") || words.contains("FINITE");
    let all = if is_check { rows(checks) } else { rows(actions) };
    let likeness = |[example, form]: &&[&str; 2]| {
        let tokens = form
            .split(|c: char| !c.is_ascii_uppercase() && c != '_')
            .filter(|it| !matches!(*it, "ARTICLE" | "VERIFY" | "IN" | "BE"));
        let tokens = BTreeSet::from_iter(
            tokens.filter(|token| words.contains(token) && Words::new(example).contains(token)),
        );
        let shared = words::lower_words(example)
            .iter()
            .filter(|word| word.len() > 3 && words.lower.contains(word))
            .count();
        let is_usual = example.contains("should see") || example.starts_with("Click the");
        4 * tokens.len() + 2 * shared + usize::from(is_usual)
    };
    let example = all.iter().rev().max_by_key(likeness).map_or("", |rule| rule[0]);
    let mut quotes = own.skeleton.matches(is_quote).map(|quote| own.restore(quote));
    let with_own = |found: &regex::Captures| quotes.next().unwrap_or(found[0].to_owned());
    crate::text::pattern!(r#""[^"]*"|「[^」]*」"#).replace_all(example, with_own).into_owned()
}
