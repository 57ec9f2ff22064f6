//! Reads the value of a sentence: as it is written, unique for each run, or a date from today.

use std::cell::RefCell;

use jiff::ToSpan;
use jiff::civil::Date;

use super::SentenceContext;
use super::form::{Parts, form};
use super::quotes::{Quotes, is_quote};
use super::words::{self, Words};
use crate::flow::{Parameter, ParameterSource};
use crate::secrets;
use crate::text::{self, pattern};
use crate::unique::TypedValue;

/// What a sentence has the test make or read while it runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Generated {
    Unique(TypedValue),
    Parameter(Parameter),
}

/// What is known while one sentence is read.
pub struct Reader<'a> {
    pub quotes: &'a Quotes,
    pub context: &'a SentenceContext<'a>,
    /// It has those of readings that were given up too.
    pub generated: RefCell<Vec<Generated>>,
}

pub fn number(text: &str) -> Option<f64> {
    text.parse().ok().or(words::group_of("NUMBER", text).map(|place| place as f64))
}

/// The items of "A, B and C".
pub fn split_list(text: &str) -> Vec<&str> {
    pattern!(r"(?i),? (?:and then|and|then|or|nor|followed by) |, ?|、|\bと\b")
        .split(text)
        .map(str::trim)
        .collect()
}

impl Reader<'_> {
    /// The words that hold a value, without "the text" before them. `None` if they only describe
    /// one, as in "something valid".
    fn literal<'w>(&self, given: &'w str) -> Option<&'w str> {
        let words = Words::new(given);
        let is_described = form!("[ARTICLE] [exact] (WORDING | <word> of) [:] <word>");
        if let Some(own) = is_described.read(&words, |parts| parts.all("word").last()) {
            return Some(&given[given.len() - own.len()..])
                .filter(|own| own.contains(|c: char| is_quote(c) || c.is_ascii_digit()));
        }
        let is_one_word = !given.contains(' ') && (words.len() == 1 || !given.contains(is_quote));
        let is_vague = words::is("VAGUE_VALUE", given)
            || words::is_japanese(given) && words.starts_with("VAGUE_VALUE");
        let goes_on =
            pattern!(r"(?i)(,| and) .*\b(with|to|as|in|into|for)\b| or |[()]|\. ").is_match(given);
        let goes_on = goes_on || words.contains("FINITE");
        let is_written_out = given.starts_with(|c: char| c.is_uppercase() || c.is_ascii_digit())
            && !given.contains(is_quote)
            && !goes_on
            && !words.starts_with("ARTICLE")
            && !words.contains("FOR_EXAMPLE");
        (!is_vague && (is_one_word || is_written_out)).then_some(given)
    }

    /// A value to type. A secret stays a placeholder.
    pub fn input(&self, given: &str) -> Option<String> {
        let typed = || self.quotes.input_text(self.literal(given)?);
        self.unique(given).map(|value| value.text).or_else(|| self.date(given)).or_else(typed)
    }

    /// A value that the page shows, as a part of the sentence.
    pub fn shown<'w>(&self, given: &'w str) -> Option<&'w str> {
        self.literal(given)
    }

    /// "A unique title, e.g. X". Its label is the noun.
    pub fn unique(&self, given: &str) -> Option<TypedValue> {
        let unique =
            form!(r"[ARTICLE] UNIQUE <words> [[, | \( ] FOR_EXAMPLE [,] <word> [ \) ] | <text>]");
        let value = unique.read(&Words::new(given), |parts| {
            let label = parts
                .get("words")
                .filter(|noun| pattern!(r"^[\w-]+( [\w-]+){0,2}$").is_match(noun))?;
            (!Words::new(label).contains("IN") && !label.contains(" as ")).then_some(())?;
            let own = match parts.get("word").or(parts.get("text")) {
                Some(example) => self.quotes.text(example)?,
                None => self.made_up(label),
            };
            Some(TypedValue { text: own, label: label.to_owned() })
        })?;
        self.generated.borrow_mut().push(Generated::Unique(value.clone()));
        Some(value)
    }

    /// It differs from those of earlier lines, so that each gets a variable of its own.
    fn made_up(&self, label: &str) -> String {
        let word = label.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let nth = |index: usize| match (&*word, "x".repeat(index)) {
            (word, mark) if word.contains("mail") => format!("user{mark}@example.com"),
            (word, _) if word.contains("number") => (100_000 + index).to_string(),
            (word, mark) => format!("new{word}{mark}"),
        };
        (0..).map(nth).find(|value| !self.context.typed.contains(value)).unwrap_or_default()
    }

    /// The placeholder for a date such as "tomorrow", "in 3 days" or "next Friday as DD/MM/YYYY".
    pub fn date(&self, given: &str) -> Option<String> {
        let dated = form!("<words> [(as | in the format) <word>]");
        let (name, (days, days_code), format) = dated.read(&Words::new(given), |parts| {
            let format = parts
                .get("word")
                .and_then(|it| self.quotes.text(it))
                .unwrap_or("YYYY-MM-DD".into());
            Some((
                parts.get("words")?.to_owned(),
                days_from(self.context.today, parts.get("words")?)?,
                format,
            ))
        })?;
        let (layout, locale) = match &*format.to_uppercase() {
            "YYYY-MM-DD" => ("%Y-%m-%d", "'sv'"),
            "DD/MM/YYYY" => ("%d/%m/%Y", "'en-GB'"),
            "MM/DD/YYYY" => {
                ("%m/%d/%Y", "'en-US', { year: 'numeric', month: '2-digit', day: '2-digit' }")
            }
            _ => return None,
        };
        let value = self.context.today.checked_add(days.days()).ok()?.strftime(layout).to_string();
        let code = format!(
            "new Date(new Date().setDate(new Date().getDate() + {days_code})).toLocaleDateString({locale})"
        );
        let layout = if locale == "'sv'" { "" } else { &format };
        let name = secrets::variable_name(&format!("FLOW_{} {layout}", name.replace('\'', "")));
        let placeholder = secrets::to_placeholder(&name);
        let source = ParameterSource::Date(code);
        self.generated.borrow_mut().push(Generated::Parameter(Parameter {
            name,
            value,
            serial: None,
            source,
        }));
        Some(placeholder)
    }

    /// Whether words without quotes are a text of the page: "Ada King", or something that was typed.
    pub fn is_proper_name(&self, given: &str) -> bool {
        let is_code = |word: &str| pattern!(r"\w[./_@]\w|\d|^/\w").is_match(word);
        let is_marked = |word: &str| word.starts_with(char::is_uppercase) || is_code(word);
        let words = Words::new(given);
        // Any sentence starts with a capital.
        let has_own_mark = !self.starts_sentence(given) || given.contains(' ') || is_code(given);
        let is_known = self.context.typed.iter().any(|typed| typed == given);
        is_known
            || has_own_mark
                && given.split(' ').all(is_marked)
                && text::has_letters(given)
                && !words.starts_with("ARTICLE")
                && !words.starts_with("VAGUE")
                && !given.contains([',', '(', ':'])
                && !given.contains(is_quote)
    }

    fn starts_sentence(&self, given: &str) -> bool {
        self.quotes.skeleton.starts_with(given)
            || self.quotes.skeleton.contains(&format!(". {given}"))
    }

    /// The texts of a list whose items are all quotes or proper names.
    pub fn texts(&self, list: &str) -> Option<Vec<String>> {
        let text = |item: &str| {
            let own = form!("[the] [<words>] <text> [RECORD] | [the] <words> [RECORD]").read(
                &Words::new(item),
                |parts| {
                    let own = parts
                        .get("text")
                        .or(parts.get("words").filter(|name| self.is_proper_name(name)))?;
                    (item.matches(is_quote).count() <= 1).then(|| own.to_owned())
                },
            )?;
            self.quotes.text(&own)
        };
        split_list(list).into_iter().map(text).collect()
    }
}

/// How many days from today a phrase means, as a number and as JavaScript.
fn days_from(today: Date, phrase: &str) -> Option<(i64, String)> {
    const WEEKDAYS: [&str; 7] =
        ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
    let words = Words::new(phrase);
    let last = words.lower.last()?;
    if let Some(weekday) = WEEKDAYS
        .iter()
        .position(|day| day == last)
        .filter(|_| words.len() == 2 && words.lower[0] == "next")
    {
        let days =
            7 - (i64::from(today.weekday().to_sunday_zero_offset()) + 7 - weekday as i64) % 7;
        return Some((days, format!("7 - ((new Date().getDay() + {}) % 7)", 7 - weekday)));
    }
    let counted = |parts: &Parts| {
        let count = parts.get("number").map_or(Some(1.0), number)? as i64;
        let days = count.checked_mul(if words.has_word(&["week", "weeks"]) { 7 } else { 1 })?;
        (days < 100_000).then_some(if words.has_word(&["ago"]) { -days } else { days })
    };
    let span = form!(
        "in (<number> | a) (day | days | week | weeks) | (<number> | a) (day | days | week | weeks) (ago | from (today | now))"
    );
    let days = match words.lower.join(" ").trim_end_matches("'s date") {
        "today" | "今 日" => 0,
        "tomorrow" | "明 日" => 1,
        "yesterday" | "昨 日" => -1,
        _ => span.read(&words, counted)?,
    };
    Some((days, days.to_string()))
}
