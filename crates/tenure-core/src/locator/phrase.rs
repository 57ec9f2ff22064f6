//! Spells a locator as words: `the "Add" link in the "Groups" row`.

use super::{Attribute, Locator, Match, Part};
use crate::text::{self, pattern};

impl Match {
    /// A pattern reads as its wording, with `…` where it lets a value vary.
    pub fn phrase(&self) -> String {
        let regex = match self {
            Match::Loose(text) | Match::Exact(text) => return text::quoted(text),
            Match::Pattern(regex) => regex,
        };
        let wildcard = pattern!(r"\\d\[\\d\.,\\s\+\]\*|\\d\+|\[\\w-\]\+|\[\^/\]\+|\.[+*]");
        let body = regex.source.trim_start_matches('^').trim_end_matches("\\s*$");
        let body = body.strip_suffix('$').filter(|rest| !rest.ends_with('\\')).unwrap_or(body);
        let spaced = body.replace("\\s+", " ").replace("\\s*", " ");
        let worded = wildcard.replace_all(spaced.trim(), "…");
        let escaped = pattern!(r"\\([^\w\s])");
        if escaped.replace_all(&worded, "").contains(['\\', '[', '(', '|', '?', '*', '+', '{']) {
            return regex.to_string();
        }
        text::quoted(&escaped.replace_all(&worded, "$1"))
    }
}

impl Locator {
    /// `role` is that of the element found, for locators that do not name one.
    pub fn phrase(&self, role: Option<&str>) -> String {
        let links: Vec<&[Part]> = self.0.chunk_by(|_, next| next.is_filter()).collect();
        let phrases = links.iter().rev().enumerate().map(|(depth, link)| {
            link_phrase(link, role.filter(|role| depth == 0 && !role.is_empty()))
        });
        phrases.collect::<Vec<_>>().join(" in ")
    }
}

/// One search and the filters on it.
fn link_phrase(link: &[Part], role: Option<&str>) -> String {
    let is_frame = link.contains(&Part::ContentFrame);
    let thing = if is_frame { "frame" } else { role.map_or("element", noun) };
    let mut phrase = String::new();
    for part in link {
        phrase = match part {
            Part::Role { role, name: None, .. } => noun(role).to_owned(),
            Part::Role { role, name: Some(name), .. } => {
                format!("{} {}", name.phrase(), noun(role))
            }
            Part::By(Attribute::Text, text) => format!("text {}", text.phrase()),
            Part::By(Attribute::Label, text) => format!("{thing} labelled {}", text.phrase()),
            Part::By(Attribute::AltText, text) => format!("{} image", text.phrase()),
            Part::By(Attribute::Title, text) => format!("{thing} titled {}", text.phrase()),
            Part::By(Attribute::Placeholder, text) => {
                format!("{thing} with the placeholder {}", text.phrase())
            }
            Part::TestId(id) => format!("{thing} with the test id {}", id.phrase()),
            Part::Selector(_) if link.len() > 1 && !is_frame => thing.to_owned(),
            Part::Selector(selector) => format!("{thing} matching {}", text::quoted(selector)),
            Part::HasText { text, negated } => {
                format!("{phrase} {} {}", with(*negated), text.phrase())
            }
            Part::Has { inner, negated } => {
                format!("{phrase} {} {}", with(*negated), inner.phrase(None))
            }
            Part::And(other) => format!("{phrase} that is also {}", other.phrase(None)),
            Part::Or(other) => format!("{phrase} or {}", other.phrase(None)),
            Part::Nth(index) => format!("{} {phrase}", ordinal(*index)),
            Part::Visible(_) | Part::ContentFrame => phrase,
        };
    }
    format!("the {phrase}")
}

fn with(negated: bool) -> &'static str {
    if negated { "without" } else { "with" }
}

fn ordinal(index: i64) -> String {
    let suffix = match ((index + 1) % 100, (index + 1) % 10) {
        _ if index < 0 => return "last".to_owned(),
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{}{suffix}", index + 1)
}

/// Roles whose ARIA name is not a word.
fn noun(role: &str) -> &str {
    match role {
        "listitem" => "list item",
        "menuitem" => "menu item",
        "treeitem" => "tree item",
        "columnheader" => "column header",
        "rowheader" => "row header",
        "gridcell" => "grid cell",
        "tabpanel" => "tab panel",
        "alertdialog" => "alert dialog",
        "radio" => "radio button",
        "img" => "image",
        "main" => "main area",
        "search" => "search form",
        "complementary" => "sidebar",
        "contentinfo" => "footer",
        role => role,
    }
}
