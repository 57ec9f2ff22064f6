//! Describes a locator in words: `the "Add" link in the "Groups" row`.

use super::{GetBy, Locator, LocatorPart, TextMatch};
use crate::text::{self, pattern};

impl TextMatch {
    /// A regex is shown as its literal text, with `…` for each wildcard.
    pub fn describe(&self) -> String {
        let regex = match self {
            TextMatch::Loose(text) | TextMatch::Exact(text) => return text::quoted(text),
            TextMatch::Pattern(regex) => regex,
        };
        let wildcard =
            pattern!(r"\\d\[\\d\.,\\s\+\]\*|\\[dw]\+|\\w\{\d+\}|\[\\w-\]\+|\[\^/\]\+|\.[+*]");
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
    pub fn describe(&self, role: Option<&str>) -> String {
        let segments: Vec<&[LocatorPart]> = self.0.chunk_by(|_, next| next.is_filter()).collect();
        let phrases = segments.iter().rev().enumerate().map(|(depth, segment)| {
            describe_segment(segment, role.filter(|role| depth == 0 && !role.is_empty()))
        });
        phrases.collect::<Vec<_>>().join(" in ")
    }
}

/// Describes one searching part together with its filters.
fn describe_segment(segment: &[LocatorPart], role: Option<&str>) -> String {
    let is_frame = segment.contains(&LocatorPart::ContentFrame);
    let thing = if is_frame { "frame" } else { role.map_or("element", role_noun) };
    let mut phrase = String::new();
    for part in segment {
        phrase = match part {
            LocatorPart::Role { role, name: None, .. } => role_noun(role).to_owned(),
            LocatorPart::Role { role, name: Some(name), .. } => {
                format!("{} {}", name.describe(), role_noun(role))
            }
            LocatorPart::By(GetBy::Text, text) => format!("text {}", text.describe()),
            LocatorPart::By(GetBy::Label, text) => format!("{thing} labelled {}", text.describe()),
            LocatorPart::By(GetBy::AltText, text) => format!("{} image", text.describe()),
            LocatorPart::By(GetBy::Title, text) => format!("{thing} titled {}", text.describe()),
            LocatorPart::By(GetBy::Placeholder, text) => {
                format!("{thing} with the placeholder {}", text.describe())
            }
            LocatorPart::TestId(id) => format!("{thing} with the test id {}", id.describe()),
            LocatorPart::Selector(_) if segment.len() > 1 && !is_frame => thing.to_owned(),
            LocatorPart::Selector(selector) => {
                format!("{thing} matching {}", text::quoted(selector))
            }
            LocatorPart::HasText { text, negated } => {
                format!("{phrase} {} {}", with_or_without(*negated), text.describe())
            }
            LocatorPart::Has { inner, negated } => {
                format!("{phrase} {} {}", with_or_without(*negated), inner.describe(None))
            }
            LocatorPart::And(other) => format!("{phrase} that is also {}", other.describe(None)),
            LocatorPart::Or(other) => format!("{phrase} or {}", other.describe(None)),
            LocatorPart::Nth(index) => format!("{} {phrase}", ordinal(*index)),
            LocatorPart::Visible(_) | LocatorPart::ContentFrame => phrase,
        };
    }
    format!("the {phrase}")
}

fn with_or_without(negated: bool) -> &'static str {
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

/// A readable noun for an ARIA role.
fn role_noun(role: &str) -> &str {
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
