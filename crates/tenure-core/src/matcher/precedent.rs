//! A repair that was accepted, as evidence for the same repair elsewhere.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Case;
use super::candidate::Candidate;
use super::intent::Purpose;
use super::marks::is_identifier;
use super::portrait::Look;
use super::sighting::page_of;
use super::vocabulary::Words;
use crate::dom::NodeId;
use crate::locator::Match;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Precedent {
    /// What the broken locator asked of its element.
    pub sought: String,
    /// What the old element read, if that was known.
    pub was: String,
    pub page: String,
    pub role: String,
    /// Empty if the element's text was the value under test.
    pub title: String,
    pub identifiers: BTreeSet<String>,
}

impl Case<'_> {
    /// For a repair onto this element.
    pub fn precedent(&self, id: NodeId) -> Precedent {
        let look = self.painter.look(id);
        Precedent {
            sought: self.intent.sought.clone(),
            was: self.old_title().to_owned(),
            page: page_of(self.painter),
            title: if self.intent.purpose == Purpose::Text { "" } else { look.title() }.to_owned(),
            identifiers: look.marks.iter().filter(|mark| is_identifier(mark)).cloned().collect(),
            role: look.role,
        }
    }

    fn old_title(&self) -> &str {
        let recorded = self.sighting.map(|sighting| sighting.element.look.title());
        recorded.or(self.intent.subject().wording().and_then(Match::literal)).unwrap_or_default()
    }
}

impl Precedent {
    /// With every text passed through `scrub`.
    pub fn scrubbed(&self, scrub: impl Fn(&str) -> String) -> Self {
        let [sought, was, page, title] =
            [&self.sought, &self.was, &self.page, &self.title].map(|text| scrub(text));
        Self {
            sought,
            was,
            page,
            title,
            role: self.role.clone(),
            identifiers: self.identifiers.iter().map(|mark| scrub(mark)).collect(),
        }
    }

    fn led_to(&self, look: &Look) -> bool {
        look.role == self.role
            && if self.title.is_empty() {
                !self.identifiers.is_disjoint(&look.marks)
            } else {
                look.title() == self.title
            }
    }
}

impl Candidate<'_> {
    /// `#submit` or "Save" on another page may well be another element.
    pub fn has_precedent(&self) -> bool {
        let (case, intent) = (self.case, self.case.intent);
        let mut leading_here =
            intent.precedents.iter().filter(|precedent| precedent.led_to(&self.look));
        leading_here.any(|precedent| {
            let (old, was) = (Words::of(case.old_title()), Words::of(&precedent.was));
            let is_same_page = precedent.page == page_of(case.painter);
            let is_contradicted = !old.is_empty() && !was.is_empty() && !old.say(&was);
            precedent.sought == intent.sought
                && !is_contradicted
                && (is_same_page || intent.subject_words().are_specific())
                || old.say(&was) && (is_same_page || was.are_specific())
        })
    }
}
