//! What a model or a coding agent may point at. Their word stands in for a ground, and every
//! objection that needs none still holds.

use super::Case;
use super::candidate::Candidate;
use super::intent::Purpose;
use super::vocabulary::Words;
use crate::dom::{NodeId, roles};
use crate::text::pattern;

impl<'a> Case<'a> {
    pub fn objection_to_advice(&'a self, id: NodeId) -> Option<String> {
        let (page, candidate) = (self.painter.page, Candidate::new(self, id));
        let is_inside = self.scope.is_empty()
            || self.scope.iter().any(|scope| page.subtree(*scope).contains(&id));
        let old =
            self.sighting.map_or(&*self.intent.sought, |sighting| sighting.element.look.title());
        let backs_out = pattern!(
            "(?i)clear|reset|cancel|dismiss|back|(log|sign).?(out|off)|キャンセル|戻る|クリア|ログアウト"
        );
        let objection = match () {
            () if !self.intent.purpose.fits(&page[id]) => "it cannot take that action",
            () if page[id].unseen
                && !matches!(self.intent.purpose, Purpose::Tick | Purpose::Upload) =>
            {
                "it is not shown"
            }
            () if !is_inside && !page.lineage(id).any(|above| page[above].role == "menu") => {
                "it is outside the part of the page that the locator names"
            }
            () if self.intent.purpose == Purpose::Point
                && backs_out.is_match(old) != backs_out.is_match(candidate.look.title()) =>
            {
                "only one of the two backs out of what the user was doing"
            }
            () => return candidate.advised_objection(),
        };
        Some(objection.to_owned())
    }

    /// The controls that nothing speaks against, the likest first.
    pub fn open_to_advice(&'a self, among: &[NodeId]) -> Vec<NodeId> {
        let mut entries = self.entries();
        entries.sort_by(|a, b| b.score.total_cmp(&a.score));
        let ids = entries
            .iter()
            .map(|entry| entry.candidate.id)
            .filter(|id| among.is_empty() || among.contains(id));
        let controls = ids.filter(|id| roles::is_control(&self.painter.page[*id].role));
        controls.take(200).filter(|id| self.objection_to_advice(*id).is_none()).collect()
    }

    /// Whether a click on it only shows more of the page, as it says of itself.
    pub fn only_discloses(&'a self, id: NodeId) -> bool {
        let (page, candidate) = (self.painter.page, Candidate::new(self, id));
        let (node, expanded) = (&page[id], page[id].attribute("aria-expanded"));
        let is_closed = expanded == Some("false")
            || expanded.is_none()
                && (node.tag == "summary"
                    || node
                        .attribute("aria-haspopup")
                        .is_some_and(|kind| matches!(kind, "true" | "menu")));
        let is_inside = self.scope.is_empty()
            || self
                .scope
                .iter()
                .any(|scope| page.subtree(*scope).contains(&id) || page[*scope].unseen);
        is_closed
            && is_inside
            && !node.unseen
            && !roles::takes_input(&node.role)
            && candidate.avoided().is_none()
            && candidate.title().hazard().is_none()
    }
}

/// A destructive or paying control is only for a sentence that says as much.
pub fn is_asked_for(label: &str, sentence: &str) -> bool {
    let hazard = Words::of(label).hazard();
    hazard.is_none() || hazard == Words::of(sentence).hazard()
}
