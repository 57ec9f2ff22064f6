//! Takes the quoted texts out of a sentence, so that its grammar can be read without them and
//! nothing in them is ever taken for grammar.

use crate::locator::{Match, Pattern};
use crate::secrets::{self, Origin, Secrets};
use crate::text::{self, js, pattern};

/// Each quote becomes one private character from here on.
const FIRST: u32 = 0xF_0000;
const MOST: usize = 250;
/// One such character, in a regular expression.
pub const QUOTE: &str = r"[\x{F0000}-\x{F00FF}]";

const PAIRS: [(&str, &str); 11] = [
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
    /// The sentence around them.
    pub skeleton: String,
    all: Vec<Match>,
}

pub fn is_quote(c: char) -> bool {
    (FIRST..FIRST + 256).contains(&u32::from(c))
}

impl Quotes {
    /// `variables` are the names that count as such inside quotes too.
    pub fn take(sentence: &str, variables: &[String], values: &Secrets) -> Option<Self> {
        let mut quotes = Self { values: values.clone(), skeleton: String::new(), all: Vec::new() };
        let mut rest = sentence;
        while let Some(next) = rest.chars().next() {
            let is_in_word = quotes.skeleton.ends_with(|c: char| c.is_ascii_alphanumeric());
            let Some((quote, length)) = quote_at(rest, variables).filter(|_| !is_in_word) else {
                quotes.skeleton.push(if is_quote(next) { ' ' } else { narrow(next) });
                rest = &rest[next.len_utf8()..];
                continue;
            };
            quotes.skeleton.push(char::from_u32(FIRST + quotes.all.len() as u32)?);
            quotes.all.push(quote);
            rest = &rest[length..];
        }
        quotes.skeleton = text::normalize(&quotes.skeleton);
        (quotes.all.len() <= MOST).then_some(quotes)
    }

    fn only(&self, part: &str) -> Option<&Match> {
        let mut chars = part.trim().chars();
        let only = chars.next().filter(|c| is_quote(*c) && chars.next().is_none())?;
        self.all.get((u32::from(only) - FIRST) as usize)
    }

    pub fn variables(&self) -> Vec<String> {
        self.all.iter().filter_map(Match::literal).flat_map(secrets::placeholders).collect()
    }

    /// One quote or plain words, as a page would have them.
    pub fn text(&self, part: &str) -> Option<String> {
        Some(self.values.reveal(&self.marked(part)?))
    }

    /// The same, to be typed: a secret stays its mark until it reaches the browser.
    pub fn typed(&self, part: &str) -> Option<String> {
        Some(self.values.replace(&self.marked(part)?, |secret| match secret.origin {
            Origin::Parameter { .. } => secret.value.clone(),
            _ => secrets::mark(&secret.key),
        }))
    }

    /// A test reads a secret from its variable, which a regular expression cannot do.
    pub fn holds_a_secret(&self, part: &str) -> bool {
        let typed = self.typed(part).unwrap_or_default();
        secrets::placeholders(&typed).any(|name| !secrets::is_public_variable(&name))
    }

    fn marked(&self, part: &str) -> Option<String> {
        match self.only(part) {
            Some(Match::Pattern(pattern)) => Some(pattern.to_string()),
            Some(quote) => quote.literal().map(str::to_owned),
            None => Some(part.trim().to_owned()).filter(|words| !words.contains(is_quote)),
        }
    }

    pub fn texts(&self, part: &str) -> Vec<String> {
        part.matches(is_quote).filter_map(|quote| self.text(quote)).collect()
    }

    pub fn pattern(&self, part: &str) -> Option<Pattern> {
        if let Match::Pattern(pattern) = self.only(part)? { Some(pattern.clone()) } else { None }
    }

    /// A text to seek, in which `…` stands for any value. After a letter it is the page's own.
    pub fn sought(&self, part: &str) -> Option<Match> {
        if let Some(pattern) = self.pattern(part) {
            return Some(Match::Pattern(pattern));
        }
        let text = self.text(part).filter(|text| !text.trim().is_empty())?;
        if !pattern!(r"(^|\P{L})…|…\p{L}").is_match(&text) || !text::has_letters(&text) {
            return Some(Match::Loose(text));
        }
        if self.holds_a_secret(part) {
            return None;
        }
        let pieces: Vec<String> = text.split('…').map(js::regex_text).collect();
        Some(Match::Pattern(Pattern::new(pieces.join(Pattern::GAP).replace(' ', r"\s+"))))
    }

    /// A part of the skeleton as it reads.
    pub fn restored(&self, part: &str) -> String {
        let spell = |c: char| self.only(&c.to_string()).map_or(c.to_string(), Match::phrase);
        part.chars().map(spell).collect()
    }
}

/// Full-width letters and digits, as Japanese input gives them.
fn narrow(c: char) -> char {
    match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xFEE0).unwrap_or(c),
        _ => c,
    }
}

/// The quote that `rest` begins with, and its length.
fn quote_at(rest: &str, variables: &[String]) -> Option<(Match, usize)> {
    let whole = |found: &regex::Captures| found.get_match().len();
    let group = |found: &regex::Captures| {
        found.iter().skip(1).flatten().next().map_or(String::new(), |one| one.as_str().to_owned())
    };
    if let Some(found) = pattern!(r"^\$(?:([A-Z_][A-Z0-9_]*)|\{(\w+)\})").captures(rest) {
        return Some((
            Match::Loose(secrets::mark(&secrets::variable(&group(&found)))),
            whole(&found),
        ));
    }
    if let Some(found) = pattern!(r"^<(https?://\S+)>|^\[[^\]]*\]\((\S+)\)").captures(rest) {
        return Some((Match::Loose(group(&found)), whole(&found)));
    }
    let regex = pattern!(r"^/((?:[^/\\\[]|\\.|\[(?:[^\]\\]|\\.)*\])+)/([imsu]*)(?:[ .,]|$)");
    if let Some(found) = regex.captures(rest)
        && pattern!(r"[\\\[(|^]|\$$|\.[*+]").is_match(&found[1])
    {
        let pattern = Pattern { source: found[1].to_owned(), flags: found[2].to_owned() };
        return Some((Match::Pattern(pattern), found.get(2)?.end()));
    }
    let (open, close) = PAIRS.iter().find(|pair| rest.starts_with(pair.0))?;
    let length = closing(&rest[open.len()..], open, close)?;
    let inner = &rest[open.len()..open.len() + length];
    let nested = quote_at(inner, variables)
        .filter(|nested| matches!(*open, "**" | "`") && nested.1 == inner.len());
    let text = || Match::Loose(with_variables(&inner.replace("\\\"", "\""), variables));
    Some((nested.map_or_else(text, |nested| nested.0), open.len() + length + close.len()))
}

/// Quotes may hold quotes: `"The group "Editors" was added"`.
fn closing(text: &str, open: &str, close: &str) -> Option<usize> {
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

fn with_variables(text: &str, known: &[String]) -> String {
    let marked = pattern!(r"\$([A-Z_][A-Z0-9_]*)|\$\{([A-Z_][A-Z0-9_]*)\}").replace_all(
        text,
        |found: &regex::Captures| {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
            let is_secret =
                found[0] == *text && pattern!("PASS|PWD|SECRET|TOKEN|KEY").is_match(name);
            if is_secret || known.iter().any(|each| each == name) {
                secrets::mark(name)
            } else {
                found[0].to_owned()
            }
        },
    );
    marked.into_owned()
}
