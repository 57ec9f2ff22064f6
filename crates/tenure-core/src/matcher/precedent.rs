//! Accepted repairs, which make the same repair safe elsewhere.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::attributes::is_identifier;
use super::baseline_entry::page_path;
use super::candidate::Candidate;
use super::digests::is_digest;
use super::fingerprint::ElementFeatures;
use super::intent::ActionKind;
use super::words::Words;
use super::{MatchContext, stored, wording};
use crate::dom::NodeId;
use crate::locator::TextMatch;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "stored::PrecedentV1", into = "stored::PrecedentV1")]
pub struct Precedent {
    /// The code of the broken locator's last step.
    pub wanted: String,
    /// The old element's text, if known.
    pub was: String,
    pub page: String,
    pub role: String,
    /// Empty if the element's text was the value under test.
    pub title: String,
    pub identifiers: BTreeSet<String>,
}

impl MatchContext<'_> {
    /// The precedent to store for a repair that targets this element.
    pub fn precedent(&self, id: NodeId) -> Precedent {
        let features = self.fingerprinter.features(id);
        Precedent {
            wanted: self.intent.target_code.clone(),
            was: self.previous_title().to_owned(),
            page: page_path(self.fingerprinter),
            title: if self.intent.action_kind == ActionKind::Text { "" } else { features.title() }
                .to_owned(),
            identifiers: features
                .attributes
                .iter()
                .filter(|mark| is_identifier(mark))
                .cloned()
                .collect(),
            role: features.role,
        }
    }

    fn previous_title(&self) -> &str {
        let recorded = self.baseline_entry.map(|entry| entry.element.features.title());
        recorded
            .filter(|title| !is_digest(title))
            .or(self.intent.subject().wording().and_then(TextMatch::literal))
            .unwrap_or_default()
    }
}

impl Precedent {
    fn matches_element(&self, features: &ElementFeatures) -> bool {
        features.role == self.role
            && if self.title.is_empty() {
                !self.identifiers.is_disjoint(&features.attributes)
            } else {
                features.title() == self.title
            }
    }
}

impl Candidate<'_> {
    /// `#submit` or "Save" on another page may be a different element, so it needs specific words.
    pub fn has_precedent(&self) -> bool {
        let (case, intent) = (self.case, self.case.intent);
        let mut matching =
            intent.precedents.iter().filter(|precedent| precedent.matches_element(&self.features));
        matching.any(|precedent| {
            let (old, was) = (case.previous_title(), &precedent.was);
            let is_same_page = precedent.page == page_path(case.fingerprinter);
            let is_known = !old.is_empty() && !was.is_empty();
            let is_same_text = is_known && wording::is_same(old, was);
            precedent.wanted == intent.target_code
                && (is_same_text || !is_known)
                && (is_same_page || intent.subject_words().is_specific())
                || is_same_text && (is_same_page || Words::from_text(was).is_specific())
        })
    }
}
