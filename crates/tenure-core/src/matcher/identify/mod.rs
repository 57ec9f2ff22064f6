//! Decides which element on the live page is the one that a recording meant.
//!
//! Pure: it compares snapshots and never sees a browser. When the evidence fits two elements, or
//! only a neighbour of the right one, it says so instead of picking.

mod described;
mod mentioned;
mod sighted;
mod tabled;
mod witnessed;

use std::collections::BTreeSet;

pub use described::{by_caption, by_description, name_in};
pub use mentioned::{Seeker, Use};
pub use sighted::by_sighting;
pub use witnessed::by_witnesses;

use crate::dom::{NodeId, Snapshot, roles};
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    One(NodeId),
    /// Nothing tells these apart. `same_place` is set if the recording had as many.
    Alike {
        candidates: Vec<NodeId>,
        same_place: Option<NodeId>,
    },
    Missing,
}

/// The largest part of the page that holds `id` and none of its look-alikes: its row or card.
fn own_item(page: &Snapshot, id: NodeId, alikes: &[NodeId]) -> NodeId {
    let holds_other = |above: NodeId| {
        alikes.iter().any(|other| *other != id && page.subtree(above).contains(other))
    };
    page.lineage(id).take_while(|above| !holds_other(*above)).last().unwrap_or(id)
}

/// The texts that place an element: its item's, its caption, its ancestors' names, its heading.
fn surroundings(page: &Snapshot, id: NodeId, item: NodeId) -> Vec<&str> {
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

fn words_of(texts: &[&str]) -> BTreeSet<String> {
    texts.iter().flat_map(|part| text::words(part)).collect()
}

/// The one item with the highest score, if there is only one.
fn sole_best<T: Copy, S: PartialOrd>(items: &[T], score: impl Fn(T) -> S) -> Option<T> {
    match best(items, score)[..] {
        [only] => Some(only),
        _ => None,
    }
}

fn best<T: Copy, S: PartialOrd>(items: &[T], score: impl Fn(T) -> S) -> Vec<T> {
    let scores: Vec<S> = items.iter().map(|item| score(*item)).collect();
    let top = scores.iter().reduce(|top, next| if next > top { next } else { top });
    let pairs = items.iter().zip(&scores);
    pairs.filter(|(_, score)| Some(*score) == top).map(|(item, _)| *item).collect()
}
