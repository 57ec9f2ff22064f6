//! Texts that a person wants preferred, and texts never to touch.

use serde::Deserialize;

use crate::text;

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Anchors {
    /// Among elements that fit equally, the one that reads so, or stands by such a text.
    pub prefer: Vec<String>,
    pub avoid: Vec<String>,
    /// The preferred texts that were given for one step, and so say which element it means.
    #[serde(skip)]
    pub meant: Vec<String>,
}

impl Anchors {
    pub fn with(&self, more: &Anchors) -> Self {
        Self {
            prefer: [&self.prefer[..], &more.prefer].concat(),
            avoid: [&self.avoid[..], &more.avoid].concat(),
            meant: [&self.meant[..], &more.meant].concat(),
        }
    }

    pub fn has_blank(&self) -> bool {
        self.prefer.iter().chain(&self.avoid).any(|anchor| anchor.trim().is_empty())
    }
}

/// The first of `anchors` that one of `texts` holds as whole words, in any case.
pub fn found<'a>(anchors: &'a [String], texts: &[&str]) -> Option<&'a str> {
    let plain = |text: &str| text::readable(text).to_lowercase();
    let is_held =
        |anchor: &&String| texts.iter().any(|text| text::has_whole(&plain(text), &plain(anchor)));
    anchors.iter().find(is_held).map(String::as_str)
}
