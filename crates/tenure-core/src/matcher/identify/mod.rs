//! Finds the element on the live page that a recording or a spec refers to.
//!
//! It only compares snapshots and never uses a browser. If two elements match, or only a neighbour
//! of the right one does, it reports that instead of guessing.

mod described;
mod description;
mod mention;
mod recorded_node;
mod records;
mod selectors;
mod table_cell;

use std::collections::BTreeSet;

pub use description::{by_caption, by_description, name_from_description};
pub use mention::{MentionAction, MentionResolver};
pub use recorded_node::{by_recorded_node, by_recorded_row};
pub use selectors::by_recorded_selectors;

use crate::dom::{NodeId, Snapshot, roles};
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identification {
    Unique(NodeId),
    /// These are indistinguishable. If the recording had the same number of them, `same_place` is
    /// the one at the recorded position.
    Ambiguous {
        candidates: Vec<NodeId>,
        same_place: Option<NodeId>,
    },
    Missing,
}

/// The largest subtree that contains `id` and none of its lookalikes: its row or card.
fn enclosing_item(page: &Snapshot, id: NodeId, alikes: &[NodeId]) -> NodeId {
    let holds_other = |above: NodeId| {
        alikes.iter().any(|other| *other != id && page.subtree(above).contains(other))
    };
    page.self_and_ancestors(id).take_while(|above| !holds_other(*above)).last().unwrap_or(id)
}

/// The texts around an element: those of its row or card, its caption, its ancestors' names and its
/// heading.
fn context_texts(page: &Snapshot, id: NodeId, item: NodeId) -> Vec<&str> {
    let inside = page.subtree(item).filter(|other| !page.subtree(id).contains(other));

    let has_text = inside.clone().any(|other| text::has_letters(&page[other].name));
    let outside = page.caption(id).filter(|_| !has_text).into_iter();
    let named = page.ancestors(item).filter(|above| roles::is_region(&page[*above].role));
    let heading =
        (0..if has_text { 0 } else { item }).rfind(|other| page[*other].role == "heading");
    let heading = heading.into_iter().flat_map(|heading| page.subtree(heading));
    let all = inside.chain(outside).chain(named).chain(heading);
    all.map(|other| page[other].name.trim()).filter(|name| !name.is_empty()).collect()
}

fn word_set(texts: &[&str]) -> BTreeSet<String> {
    texts.iter().flat_map(|part| text::words(part)).collect()
}

/// The item, if there is exactly one.
pub fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

/// Drops the wrappers, which have the same text as their content. `ids` are in document order.
fn innermost(page: &Snapshot, ids: &[NodeId]) -> Vec<NodeId> {
    let wraps_next = |index: usize| {
        ids.get(index + 1).is_some_and(|next| page.subtree(ids[index]).contains(next))
    };
    (0..ids.len()).filter(|index| !wraps_next(*index)).map(|index| ids[index]).collect()
}

/// The items with the highest score.
fn all_best<T: Copy, S: PartialOrd>(items: &[T], score: impl Fn(T) -> S) -> Vec<T> {
    let scores: Vec<S> = items.iter().map(|item| score(*item)).collect();
    let top = scores.iter().reduce(|top, next| if next > top { next } else { top });
    let pairs = items.iter().zip(&scores);
    pairs.filter(|(_, score)| Some(*score) == top).map(|(item, _)| *item).collect()
}
