//! Anchors: texts that the user wants preferred when choosing an element, and texts to avoid.

use serde::Deserialize;

use crate::text;

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Anchors {
    /// Breaks a tie in favor of the element that has one of these texts, or is next to one.
    pub prefer: Vec<String>,
    pub avoid: Vec<String>,
    /// The preferred texts that were given for a single step, and so identify that step's element.
    #[serde(skip)]
    pub meant: Vec<String>,
}

impl Anchors {
    pub fn merged_with(&self, more: &Anchors) -> Self {
        Self {
            prefer: [&self.prefer[..], &more.prefer].concat(),
            avoid: [&self.avoid[..], &more.avoid].concat(),
            meant: [&self.meant[..], &more.meant].concat(),
        }
    }

    pub fn has_empty_text(&self) -> bool {
        self.prefer.iter().chain(&self.avoid).any(|anchor| anchor.trim().is_empty())
    }
}

/// The first of `anchors` that occurs in one of `texts` as whole words, ignoring case.
pub fn find_in<'a>(anchors: &'a [String], texts: &[&str]) -> Option<&'a str> {
    let plain = |text: &str| text::readable(text).to_lowercase();
    let is_held = |anchor: &&String| {
        texts.iter().any(|text| text::contains_word(&plain(text), &plain(anchor)))
    };
    anchors.iter().find(is_held).map(String::as_str)
}
