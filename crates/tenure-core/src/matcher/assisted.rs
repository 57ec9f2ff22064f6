//! Judges elements that were not chosen by the ranking: those that a model or a coding agent
//! picks, and those that a repair finds for its other callers.

use super::candidate::Candidate;
use super::policy::{Safety, Verdict};
use super::{ElementMatch, MatchContext};
use crate::dom::{NodeId, roles};
use crate::text::risk::Risk;

impl<'a> MatchContext<'a> {
    /// The same policy applies as to any other element. `ambiguous` has the locator's matches, if it
    /// has too many.
    pub fn judge_element(&'a self, id: NodeId, ambiguous: Option<&[NodeId]>) -> ElementMatch {
        let node = &self.fingerprinter.page[id];
        let ambiguous = ambiguous.filter(|all| all.contains(&id));
        let ranking = self.rank(ambiguous);
        let is_it = |each: &&Candidate| each.elements.contains(&id);
        let unranked = Candidate::new(self, id);
        let candidate = ranking.candidates.iter().find(is_it).unwrap_or(&unranked);
        let ruled_out =
            |reason: &str| Verdict { safety: Safety::RuledOut, reason: reason.to_owned() };
        let action = self.intent.action_kind;
        let Verdict { safety, reason } = match () {
            () if !action.applies_to(node) => ruled_out("it does not support that action"),
            () if node.unseen && !action.accepts_hidden() => ruled_out("it is not visible"),
            () => candidate.judge(&ranking, ambiguous),
        };
        let description = self.fingerprinter.describe_in_context(id);
        ElementMatch {
            elements: vec![id],
            description,
            safety,
            reason,
            confidence: 0.5,
            runner_up: None,
        }
    }

    /// The controls that are not ruled out, the most similar first.
    pub fn suggestable_controls(&'a self, among: Option<&[NodeId]>) -> Vec<NodeId> {
        let ranking = self.rank(among);
        let controls =
            ranking.candidates.iter().filter(|each| roles::is_control(&each.features.role));
        let open = controls.filter(|each| each.judge(&ranking, among).safety != Safety::RuledOut);
        open.filter(|each| !self.claimed.contains(&each.id)).map(|each| each.id).collect()
    }

    /// Whether its markup says that a click only expands a section or opens a menu.
    pub fn is_disclosure_control(&'a self, id: NodeId) -> bool {
        let (page, candidate) = (self.fingerprinter.page, Candidate::new(self, id));
        let (node, expanded) = (&page[id], page[id].attribute("aria-expanded"));
        let opens_menu = matches!(node.attribute("aria-haspopup"), Some("true" | "menu"));
        let is_closed =
            expanded.map_or(node.tag == "summary" || opens_menu, |state| state == "false");
        is_closed
            && (self.is_in_scope(id) || self.scope.iter().any(|scope| page[*scope].unseen))
            && !node.unseen
            && !roles::takes_input(&node.role)
            && candidate.avoided_anchor().is_none()
            && candidate.title_words().risk().is_none()
    }
}

/// A destructive or payment control is only allowed if the sentence asks for that kind of action.
pub fn is_risk_requested(label: &str, sentence: &str) -> bool {
    let risk = Risk::of(label).irreversible();
    risk.is_none() || risk == Risk::of(sentence).irreversible()
}
