//! Replaces each quoted text in a sentence with a placeholder character, so that the grammar
//! never matches words inside quotes.

use crate::locator::{JsRegex, TextMatch};
use crate::secrets::{self, SecretOrigin, Secrets};
use crate::text::{self, js, pattern};

/// Each quote becomes one private-use character, starting at this code point.
const FIRST_PLACEHOLDER: u32 = 0xF_0000;
const MAX_QUOTES: usize = 250;

const DELIMITERS: [(&str, &str); 11] = [
    ("\"", "\""),
    ("“", "”"),
    ("「", "」"),
    ("『", "』"),
    ("【", "】"),
    ("［", "］"),
    ("[", "]"),
    ("`", "`"),
    ("'", "'"),
    ("‘", "’"),
    ("**", "**"),
];

pub struct Quotes {
    /// The values of the variables, as far as they are known.
    values: Secrets,
    /// The sentence with a placeholder in place of each quote.
    pub skeleton: String,
    all: Vec<TextMatch>,
}

pub fn is_quote(c: char) -> bool {
    (FIRST_PLACEHOLDER..FIRST_PLACEHOLDER + 256).contains(&u32::from(c))
}

impl Quotes {
    /// `variables` are the variable names that are expanded inside quotes too.
    pub fn extract(sentence: &str, variables: &[String], values: &Secrets) -> Option<Self> {
        let mut quotes = Self { values: values.clone(), skeleton: String::new(), all: Vec::new() };
        let mut rest = sentence;
        while let Some(next) = rest.chars().next() {
            let is_in_word = quotes.skeleton.ends_with(|c: char| c.is_ascii_alphanumeric())
                || rest.starts_with('/') && quotes.skeleton.ends_with(['_', '/', '#']);
            let Some((quote, length)) =
                parse_leading_quote(rest, variables).filter(|_| !is_in_word)
            else {
                quotes.skeleton.push(if is_quote(next) { ' ' } else { to_half_width(next) });
                rest = &rest[next.len_utf8()..];
                continue;
            };
            quotes.skeleton.push(char::from_u32(FIRST_PLACEHOLDER + quotes.all.len() as u32)?);
            quotes.all.push(quote);
            rest = &rest[length..];
        }
        quotes.skeleton = text::normalize(&quotes.skeleton);
        (quotes.all.len() <= MAX_QUOTES).then_some(quotes)
    }

    /// Makes a quote with this text of each match of `phrase`.
    pub fn mark(&mut self, phrase: &regex::Regex, text: String) {
        let placeholder =
            char::from_u32(FIRST_PLACEHOLDER + self.all.len() as u32).filter(|c| is_quote(*c));
        if let Some(placeholder) = placeholder.filter(|_| phrase.is_match(&self.skeleton)) {
            self.skeleton =
                phrase.replace_all(&self.skeleton, placeholder.to_string()).into_owned();
            self.all.push(TextMatch::Loose(text));
        }
    }

    fn single_quote(&self, part: &str) -> Option<&TextMatch> {
        let mut chars = part.trim().chars();
        let only = chars.next().filter(|c| is_quote(*c) && chars.next().is_none())?;
        self.all.get((u32::from(only) - FIRST_PLACEHOLDER) as usize)
    }

    pub fn variables(&self) -> Vec<String> {
        self.all.iter().filter_map(TextMatch::literal).flat_map(secrets::placeholders).collect()
    }

    /// The text of one quote or of plain words, with variables replaced by their values.
    pub fn text(&self, part: &str) -> Option<String> {
        Some(self.values.reveal(&self.text_with_placeholders(part)?))
    }

    /// Like `text`, but for input: a secret stays a placeholder until it reaches the browser.
    pub fn input_text(&self, part: &str) -> Option<String> {
        Some(self.values.replace(
            &self.text_with_placeholders(part)?,
            |secret| match secret.origin {
                SecretOrigin::Parameter { .. } => secret.value.clone(),
                _ => secrets::to_placeholder(&secret.key),
            },
        ))
    }

    /// A test reads a secret from its variable, so a secret cannot be part of a regex literal.
    pub fn contains_secret(&self, part: &str) -> bool {
        let typed = self.input_text(part).unwrap_or_default();
        secrets::placeholders(&typed).any(|name| !secrets::is_public_name(&name))
    }

    fn text_with_placeholders(&self, part: &str) -> Option<String> {
        match self.single_quote(part) {
            Some(TextMatch::Pattern(pattern)) => Some(pattern.to_string()),
            Some(quote) => quote.literal().map(str::to_owned),
            None => Some(part.trim().to_owned()).filter(|words| !words.contains(is_quote)),
        }
    }

    pub fn texts(&self, part: &str) -> Vec<String> {
        part.matches(is_quote).filter_map(|quote| self.text(quote)).collect()
    }

    pub fn pattern(&self, part: &str) -> Option<JsRegex> {
        if let TextMatch::Pattern(pattern) = self.single_quote(part)? {
            Some(pattern.clone())
        } else {
            None
        }
    }

    /// A text to match, where `…` is a wildcard unless it ends a word, as in "Loading…".
    pub fn text_match(&self, part: &str) -> Option<TextMatch> {
        if let Some(pattern) = self.pattern(part) {
            return Some(TextMatch::Pattern(pattern));
        }
        let text = self.text(part).filter(|text| !text.trim().is_empty())?;
        if !pattern!(r"(^|\P{L})…|…\p{L}").is_match(&text) || !text::has_letters(&text) {
            return Some(TextMatch::Loose(text));
        }
        if self.contains_secret(part) {
            return None;
        }
        let pieces: Vec<String> = text.split('…').map(js::escape_regex).collect();
        Some(TextMatch::Pattern(JsRegex::new(pieces.join(JsRegex::GAP).replace(' ', r"\s+"))))
    }

    /// A part of the skeleton with its quotes put back.
    pub fn restore(&self, part: &str) -> String {
        let encode =
            |c: char| self.single_quote(&c.to_string()).map_or(c.to_string(), TextMatch::describe);
        part.chars().map(encode).collect()
    }
}

/// Converts the full-width characters that Japanese input produces to ASCII.
fn to_half_width(c: char) -> char {
    match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xFEE0).unwrap_or(c),
        _ => c,
    }
}

/// The quote that `rest` begins with, and its length.
fn parse_leading_quote(rest: &str, variables: &[String]) -> Option<(TextMatch, usize)> {
    let whole = |found: &regex::Captures| found.get_match().len();
    let group = |found: &regex::Captures| {
        found.iter().skip(1).flatten().next().map_or(String::new(), |one| one.as_str().to_owned())
    };
    if let Some(found) = pattern!(r"^\$(?:([A-Z_][A-Z0-9_]*)|\{(\w+)\})").captures(rest) {
        return Some((
            TextMatch::Loose(secrets::to_placeholder(&secrets::variable_name(&group(&found)))),
            whole(&found),
        ));
    }
    if let Some(found) = pattern!(r"^<(https?://\S+)>|^\[[^\]]*\]\((\S+)\)").captures(rest) {
        return Some((TextMatch::Loose(group(&found)), whole(&found)));
    }
    let regex = pattern!(r"^/((?:[^/\\\[]|\\.|\[(?:[^\]\\]|\\.)*\])+)/([imsu]*)(?:[ .,]|$)");
    if let Some(found) = regex.captures(rest)
        && pattern!(r"[\\\[(|^]|\$$|\.[*+]").is_match(&found[1])
    {
        let pattern = JsRegex { source: found[1].to_owned(), flags: found[2].to_owned() };
        return Some((TextMatch::Pattern(pattern), found.get(2)?.end()));
    }
    let (open, close) = DELIMITERS.iter().find(|pair| rest.starts_with(pair.0))?;
    let length = find_closing(&rest[open.len()..], open, close)?;
    let inner = &rest[open.len()..open.len() + length];
    let nested = parse_leading_quote(inner, variables)
        .filter(|nested| matches!(*open, "**" | "`") && nested.1 == inner.len());
    let text = || TextMatch::Loose(mark_variables(&inner.replace("\\\"", "\""), variables));
    Some((nested.map_or_else(text, |nested| nested.0), open.len() + length + close.len()))
}

/// Finds the closing delimiter. Quotes may nest: `"The group "Editors" was added"`.
fn find_closing(text: &str, open: &str, close: &str) -> Option<usize> {
    let (mut depth, mut first) = (0, None);
    for (at, _) in text.char_indices().filter(|(at, _)| !text[..*at].ends_with("\\")) {
        let (before, here) = text.split_at(at);
        let precedes_word =
            |mark: &str| here[mark.len()..].starts_with(|c: char| c.is_ascii_alphanumeric());
        if here.starts_with(open) && (open != close || before.ends_with(' ') && precedes_word(open))
        {
            depth += 1;
        } else if here.starts_with(close) && (open != close || !precedes_word(close)) {
            if depth == 0 {
                return Some(at);
            }
            depth -= 1;
            first.get_or_insert(at);
        }
    }
    first
}

fn mark_variables(text: &str, known: &[String]) -> String {
    let marked = pattern!(r"\$([A-Z_][A-Z0-9_]*)|\$\{([A-Z_][A-Z0-9_]*)\}").replace_all(
        text,
        |found: &regex::Captures| {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
            let is_secret = found[0] == *text && secrets::is_placeholder_name(name);
            if is_secret || known.iter().any(|each| each == name) {
                secrets::to_placeholder(name)
            } else {
                found[0].to_owned()
            }
        },
    );
    marked.into_owned()
}
