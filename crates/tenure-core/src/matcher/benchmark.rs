//! Runs the matcher without a browser or a suite, to measure and fit it on labelled pages.

pub use super::features::{FEATURES, Feature, FeatureValues, WEIGHTS};
pub use super::{ActionKind, BaselineEntry, MatchOutcome, Safety};
use super::{Fingerprinter, KnownTexts, LocatorIntent, MatchContext, fingerprint};
pub use crate::dom::{Node, NodeId, Snapshot, TEXT};
use crate::locator::{Locator, LocatorPart};

fn fingerprinter(page: &Snapshot) -> Fingerprinter<'_> {
    Fingerprinter { page, test_id_attribute: "data-testid", dynamic_values: &[], locator: "" }
}

/// What `record` stores for an element.
pub fn capture(page: &Snapshot, element: NodeId) -> Option<BaselineEntry> {
    BaselineEntry::capture(&fingerprinter(page), &[element]).map(|entry| entry.with_digests(""))
}

/// What a test would do with the element.
pub fn usual_action(node: &Node) -> ActionKind {
    let actions = [ActionKind::Upload, ActionKind::Select, ActionKind::Check, ActionKind::Fill];
    let action = actions.into_iter().find(|each| each.applies_to(node));
    action.filter(|_| fingerprint::is_field(node)).unwrap_or(ActionKind::Click)
}

pub struct Relocation {
    pub outcome: MatchOutcome,
    /// The shortlist, best first.
    pub candidates: Vec<(NodeId, FeatureValues)>,
}

/// What `heal` decides for a locator that tells it nothing.
pub fn relocate(
    page: &Snapshot,
    entry: &BaselineEntry,
    action: ActionKind,
    weights: &FeatureValues,
) -> Relocation {
    let intent = LocatorIntent::new(&Locator::from(LocatorPart::Selector("*".into())), action);
    let fingerprinter = fingerprinter(page);
    let entry = &entry.with_texts(&KnownTexts::of_page(&fingerprinter));
    let case = MatchContext { weights, ..MatchContext::new(&intent, &fingerprinter, Some(entry)) };
    let ranking = case.rank(None);
    let candidates = ranking.candidates.iter().map(|each| (each.id, each.values)).collect();
    Relocation { outcome: case.decide(&ranking, None), candidates }
}
