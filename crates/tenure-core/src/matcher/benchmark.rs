//! Runs the matcher without a browser or a suite, to benchmark it on labelled pages.

pub use super::BaselineEntry;
pub use super::weights::Weights;
use super::{ActionKind, Fingerprinter, LocatorIntent, MatchContext, MatchOutcome};
pub use crate::dom::{Node, NodeId, Snapshot, TEXT};
use crate::locator::{Locator, LocatorPart};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RelocateResult {
    /// The accepted element, or else the closest one.
    pub nearest: Option<NodeId>,
    pub is_accepted: bool,
}

fn default_fingerprinter(page: &Snapshot) -> Fingerprinter<'_> {
    Fingerprinter { page, test_id_attribute: "data-testid", dynamic_values: &[], locator: "" }
}

/// What `row_title` stores for an element.
pub fn capture(page: &Snapshot, element: NodeId) -> Option<BaselineEntry> {
    BaselineEntry::capture(&default_fingerprinter(page), &[element])
}

/// What `heal` decides with each of `tables`, for a click whose locator gives no information.
pub fn relocate(
    page: &Snapshot,
    baseline_entry: &BaselineEntry,
    tables: &[Weights],
) -> Vec<RelocateResult> {
    let intent =
        LocatorIntent::new(&Locator::from(LocatorPart::Selector("*".into())), ActionKind::Click);
    let fingerprinter = default_fingerprinter(page);
    let case = MatchContext::new(&intent, &fingerprinter, Some(baseline_entry));
    let entries = case.score_candidates();
    let answer = |weights| {
        let (verdict, nearest) = case.decide(&entries, weights);
        RelocateResult { nearest, is_accepted: matches!(verdict, MatchOutcome::Found(_)) }
    };
    tables.iter().map(answer).collect()
}
