//! Recognizes the days of a calendar. It opens on the current month, so a test that is to pass next
//! month picks the day of the month, and not the date.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{NodeId, Snapshot};
use crate::locator::{JsRegex, TextMatch};
use crate::text::volatile::{self, VolatileKind};
use crate::text::{js, pattern};

const SHORTEST_MONTH: usize = 28;

/// A date in a text, and its day of the month.
struct Date {
    range: Range<usize>,
    day: Range<usize>,
}

/// `None` also for a date such as 3/4/2026, whose day cannot be told.
fn first_date(text: &str) -> Option<Date> {
    let token = volatile::tokens(text).into_iter().find(|it| it.kind == VolatileKind::Date)?;
    let (start, date) = (token.range.start, &text[token.range.clone()]);
    let mut short = volatile::numbers(date).into_iter().filter(|it| it.range.len() <= 2);
    let day = short.next_back().filter(|_| !pattern!(r":|^\d\d?[-/.]").is_match(date))?.range;
    Some(Date { range: token.range, day: start + day.start..start + day.end })
}

pub fn day_in(text: &str) -> Option<u32> {
    text[first_date(text)?.day].parse().ok()
}

/// Its day of the month, if the element is one of a whole month's that are named by their dates.
pub fn day_of(page: &Snapshot, id: NodeId) -> Option<u32> {
    let day = day_in(&page[id].name)?;
    let alike = page.nodes.iter().filter(|node| node.role == page[id].role);
    let days: BTreeSet<u32> = alike.filter_map(|node| day_in(&node.name)).collect();
    (days.len() >= SHORTEST_MONTH).then_some(day)
}

/// A match for the date in `text` on the same day of any month, without the words around it.
pub fn same_day(text: &str) -> Option<TextMatch> {
    let date = first_date(text)?;
    let boundary = if date.day.start == date.range.start { r"\b" } else { "" };
    let ending = if date.day.end == date.range.end { r"\b" } else { "" };
    Some(TextMatch::Pattern(JsRegex::new(format!("{boundary}{}{ending}", date.to_regex(text)))))
}

/// Like [`same_day`], with the words around the date.
pub fn same_day_in_text(text: &str) -> Option<TextMatch> {
    let date = first_date(text)?;
    let [before, after] =
        [&text[..date.range.start], &text[date.range.end..]].map(js::escape_regex);
    let source = format!("{before}{}{after}", date.to_regex(text));
    Some(TextMatch::Pattern(JsRegex::new(source.replace(' ', r"\s+"))))
}

impl Date {
    fn to_regex(&self, text: &str) -> String {
        let open = |part: &str| {
            let piece = |found: regex::Match| match found.as_str().as_bytes()[0] {
                b'0'..=b'9' => r"\d+".to_owned(),
                letter if letter.is_ascii_alphabetic() => r"\w+".to_owned(),
                _ => js::escape_regex(found.as_str()),
            };
            pattern!("[0-9]+|[A-Za-z]+|.").find_iter(part).map(piece).collect::<String>()
        };
        let (before, after) = (self.range.start..self.day.start, self.day.end..self.range.end);
        // The letters of "1st" must not stand for the digit of "11th".
        let after = pattern!(r"^\\w\+").replace(&open(&text[after]), "[a-z]+").into_owned();
        format!("{}{}{after}", open(&text[before]), &text[self.day.clone()])
    }
}

#[test]
fn a_day_matches_in_any_month_and_no_other_day_does() {
    for (date, later, other) in [
        ("Monday, March 1st, 2027", "Thursday, April 1st, 2027", "Sunday, April 11th, 2027"),
        ("1 March 2027, selected", "1 April 2027", "21 April 2027"),
        ("2027-03-01", "2028-01-01", "2027-01-03"),
        ("3月1日", "4月1日", "4月11日"),
    ] {
        let day = same_day(date).unwrap();
        assert!(day.is_match(date) && day.is_match(later) && !day.is_match(other), "{day:?}");
    }
    assert_eq!(same_day("3/4/2027"), None);
}
