//! The matcher without a browser or a suite, for measuring it on labelled pages.

pub use super::Sighting;
pub use super::weights::Weights;
use super::{Case, Intent, Painter, Purpose, Verdict};
pub use crate::dom::{Node, NodeId, Snapshot, TEXT};
use crate::locator::{Locator, Part};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// The element that is taken, or else the one that came nearest.
    pub nearest: Option<NodeId>,
    pub is_accepted: bool,
}

fn painter(page: &Snapshot) -> Painter<'_> {
    Painter { page, test_id_attribute: "data-testid", blanks: &[], locator: "" }
}

/// What `record` stores for an element.
pub fn sight(page: &Snapshot, element: NodeId) -> Option<Sighting> {
    Sighting::take(&painter(page), &[element])
}

/// What `heal` decides, with each of `tables`, for a click whose locator tells nothing itself.
pub fn relocate(page: &Snapshot, sighting: &Sighting, tables: &[Weights]) -> Vec<Answer> {
    let intent = Intent::new(&Locator::from(Part::Selector("*".into())), Purpose::Point);
    let painter = painter(page);
    let case = Case::new(&intent, &painter, Some(sighting));
    let entries = case.entries();
    let answer = |weights| {
        let (verdict, nearest) = case.decide(&entries, weights);
        Answer { nearest, is_accepted: matches!(verdict, Verdict::Found(_)) }
    };
    tables.iter().map(answer).collect()
}
