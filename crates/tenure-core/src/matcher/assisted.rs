//! Validates elements that a model or a coding agent suggests. The suggestion takes the place of
//! evidence, and every veto that does not depend on evidence still applies.

use super::MatchContext;
use super::candidate::Candidate;
use super::intent::ActionKind;
use crate::dom::{NodeId, roles};
use crate::text::lexicon::BACKING_OUT;
use crate::text::pattern;
use crate::text::risk::Risk;

impl<'a> MatchContext<'a> {
    pub fn veto_suggestion(&'a self, id: NodeId) -> Option<String> {
        let (page, candidate) = (self.fingerprinter.page, Candidate::new(self, id));
        let is_inside = self.scope.is_empty()
            || self.scope.iter().any(|scope| page.subtree(*scope).contains(&id));
        let old = self
            .baseline_entry
            .map_or(&*self.intent.target_code, |entry| entry.element.features.title());
        let action = self.intent.action_kind;
        let backs_out = pattern!(&format!("(?i){BACKING_OUT}"));
        let reason = if !action.applies_to(&page[id]) {
            "it does not support that action"
        } else if page[id].unseen && !action.accepts_hidden() {
            "it is not visible"
        } else if !is_inside && page[id].role != "menu" && !page.is_inside(id, &["menu"]) {
            "it is outside the locator's scope"
        } else if action == ActionKind::Click
            && backs_out.is_match(old) != backs_out.is_match(candidate.features.title())
        {
            "only one of the old and new controls cancels, clears, goes back or signs out"
        } else {
            return candidate.veto_for_suggestion();
        };
        Some(reason.to_owned())
    }

    /// The controls that have no veto, the most similar first.
    pub fn suggestable_controls(&'a self, among: &[NodeId]) -> Vec<NodeId> {
        let mut entries = self.score_candidates();
        entries.sort_by(|a, b| b.score.total_cmp(&a.score));
        let ids = entries
            .iter()
            .map(|entry| entry.candidate.id)
            .filter(|id| among.is_empty() || among.contains(id));
        let controls = ids.filter(|id| roles::is_control(&self.fingerprinter.page[*id].role));
        controls.take(200).filter(|id| self.veto_suggestion(*id).is_none()).collect()
    }

    /// Whether its markup says that a click only expands a section or opens a menu.
    pub fn is_disclosure_control(&'a self, id: NodeId) -> bool {
        let (page, candidate) = (self.fingerprinter.page, Candidate::new(self, id));
        let (node, expanded) = (&page[id], page[id].attribute("aria-expanded"));
        let opens_menu = matches!(node.attribute("aria-haspopup"), Some("true" | "menu"));
        let is_closed =
            expanded.map_or(node.tag == "summary" || opens_menu, |state| state == "false");
        let is_inside = self.scope.is_empty()
            || self
                .scope
                .iter()
                .any(|scope| page.subtree(*scope).contains(&id) || page[*scope].unseen);
        is_closed
            && is_inside
            && !node.unseen
            && !roles::takes_input(&node.role)
            && candidate.avoided_anchor().is_none()
            && candidate.title().risk().is_none()
    }
}

/// A destructive or payment control is only allowed if the sentence asks for that kind of action.
pub fn is_risk_requested(label: &str, sentence: &str) -> bool {
    let risk = Risk::of(label).irreversible();
    risk.is_none() || risk == Risk::of(sentence).irreversible()
}
