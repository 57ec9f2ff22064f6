//! Finds a node of a recorded snapshot on the live page.

use std::collections::BTreeSet;

use super::{Identity, best, own_item, sole_best, surroundings, words_of};
use crate::dom::{GENERIC, NodeId, Snapshot, roles};
use crate::text::{self, volatile};

pub fn by_sighting(recorded: &Snapshot, target: NodeId, live: &Snapshot) -> Identity {
    let role = recorded[target].role.as_str();
    let label = recorded.label(target);
    let twins = alikes(recorded, role, &label, squashed);
    let mut candidates = alikes(live, role, &label, squashed);
    // "Inbox (5)" is "Inbox (3)", unless the number is what told the target from others.
    if candidates.is_empty() && alikes(recorded, role, &label, wording).len() == twins.len() {
        candidates = alikes(live, role, &label, wording);
    }
    match (&twins[..], &candidates[..]) {
        (_, []) => Identity::Missing,
        ([] | [_], [only]) if is_other_record(recorded, target, live, *only) => Identity::Missing,
        ([] | [_], [only]) => Identity::One(*only),
        _ => {
            // A wrapper and what it wraps are the same sighting.
            let inner = twins.iter().find(|twin| recorded.subtree(target).contains(twin));
            by_surroundings(recorded, inner.copied().unwrap_or(target), &twins, live, &candidates)
        }
    }
}

/// Recordings put spaces between inline elements that the page does not have.
fn squashed(label: &str) -> String {
    label.replace(' ', "")
}

fn wording(label: &str) -> String {
    squashed(&volatile::masked(label))
}

/// The innermost elements with this role whose label reads the same under `key`.
fn alikes(page: &Snapshot, role: &str, label: &str, key: fn(&str) -> String) -> Vec<NodeId> {
    let wanted = key(label);
    let reads_so = |id: NodeId| {
        key(&page.label(id)) == wanted
            || (page[id].name.is_empty()
                && !roles::takes_input(role)
                && key(&spelled_out(page, id)) == wanted)
            || (role == GENERIC && key(&text::readable(&page.text(id))) == wanted)
    };
    let found: Vec<NodeId> =
        page.ids().filter(|id| page[*id].role == role && reads_so(*id)).collect();
    let wraps_next = |index: usize| {
        found.get(index + 1).is_some_and(|next| page.subtree(found[index]).contains(next))
    };
    (0..found.len()).filter(|index| !wraps_next(*index)).map(|index| found[index]).collect()
}

/// The text in a node and the names of its childless elements, which is how a recording reads.
fn spelled_out(page: &Snapshot, id: NodeId) -> String {
    let leaves = page.subtree(id).filter(|inner| page.subtree(*inner).len() == 1);
    text::readable(&leaves.map(|inner| page[inner].name.as_str()).collect::<Vec<_>>().join(" "))
}

/// The only "Delete" on the page is still the wrong one if its row is about something else.
fn is_other_record(recorded: &Snapshot, target: NodeId, live: &Snapshot, found: NodeId) -> bool {
    let row_words = |page: &Snapshot, id: NodeId| -> BTreeSet<String> {
        let row = page.ancestors(id).find(|above| roles::is_item(&page[*above].role));
        let is_button =
            |inner: NodeId| page.lineage(inner).take(3).any(|n| page[n].role == "button");
        let inside = row.into_iter().flat_map(|row| page.subtree(row)).filter(|n| !is_button(*n));
        let texts = inside
            .map(|inner| page[inner].name.clone())
            .chain(row.into_iter().flat_map(|row| page.runs(row)));
        let words = texts.flat_map(|part| text::words(&volatile::masked(&part)));
        let own = page.words(id);
        words.filter(|word| text::has_letters(word) && !own.contains(word)).collect()
    };
    let (then, now) = (row_words(recorded, target), row_words(live, found));
    !then.is_empty() && !now.is_empty() && then.is_disjoint(&now)
}

fn by_surroundings(
    recorded: &Snapshot,
    target: NodeId,
    twins: &[NodeId],
    live: &Snapshot,
    candidates: &[NodeId],
) -> Identity {
    let item = |id: NodeId| {
        let row = recorded.ancestors(id).find(|above| roles::is_item(&recorded[*above].role));
        match twins {
            [] | [_] => row.or(recorded.parent(id)).unwrap_or(id),
            _ => own_item(recorded, id, twins),
        }
    };
    let then = |id: NodeId| surroundings(recorded, id, item(id));
    let now = |id: NodeId| {
        let item = own_item(live, id, candidates);
        let mut words = words_of(&surroundings(live, id, item));
        words.extend(live.runs(item).iter().flat_map(|run| text::words(run)));
        words
    };
    let own = then(target);
    let own_words = words_of(&own);
    let rivals: Vec<BTreeSet<String>> =
        twins.iter().filter(|twin| **twin != target).map(|twin| words_of(&then(*twin))).collect();

    let mut left = candidates.to_vec();
    let key = telling_words(&own, &rivals);
    left.retain(|id| key.is_subset(&now(*id)));
    // A candidate that resembles one of the target's neighbours more is that neighbour.
    left.retain(|id| {
        let words = now(*id);
        rivals.iter().all(|rival| overlap(&words, rival) <= overlap(&words, &own_words))
    });
    let left = best(&left, |id| overlap(&now(id), &own_words));
    let href = recorded[target].attribute("href");
    let is_distinct = !rivals.contains(&own_words);
    match sole_best(&left, |id| href.is_some() && live[id].attribute("href") == href) {
        _ if left.is_empty() => Identity::Missing,
        Some(only) if is_distinct || left.len() > 1 => Identity::One(only),
        _ => {
            let equals = twins.iter().filter(|twin| words_of(&then(**twin)) == own_words);
            let equals: Vec<NodeId> = equals.copied().collect();
            let place = equals.iter().position(|twin| *twin == target);
            let same_place = place.filter(|_| equals.len() == left.len()).map(|place| left[place]);
            Identity::Alike { candidates: left, same_place }
        }
    }
}

/// The words of the first texts that set the target apart from every rival, preferring those
/// that will last.
fn telling_words(own: &[&str], rivals: &[BTreeSet<String>]) -> BTreeSet<String> {
    let lasting = own
        .iter()
        .filter(|part| text::has_letters(part))
        .map(|part| text::words(volatile::longest_stable(part, &volatile::tokens(part))));
    let (mut key, mut left) = (BTreeSet::new(), rivals.to_vec());
    let own_words = words_of(own);
    for words in lasting.chain(own.iter().map(|part| text::words(part))) {
        let before = left.len();
        left.retain(|rival| words.is_subset(rival) || !words.is_subset(&own_words));
        if left.len() < before {
            key.extend(words);
        }
    }
    key
}

fn overlap(left: &BTreeSet<String>, right: &BTreeSet<String>) -> f64 {
    let shared = left.intersection(right).count();
    shared as f64 / (left.len() + right.len() - shared).max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::aria::parse;

    fn list(items: &[&str]) -> Snapshot {
        let item = |name| {
            format!(
                "- listitem:\n  - text: {name}\n  - button \"Delete\" [ref={}]\n",
                squashed(name)
            )
        };
        parse(&items.iter().map(|name| item(name)).collect::<String>(), None)
    }

    /// The reference of the live element taken for the recorded `target`.
    fn find(recorded: &Snapshot, target: &str, live: &Snapshot) -> Option<String> {
        match by_sighting(recorded, recorded.find_reference(target).unwrap(), live) {
            Identity::One(id) => Some(live[id].reference.clone()),
            _ => None,
        }
    }

    #[test]
    fn an_item_is_followed_through_a_reordering() {
        let (then, now) =
            (list(&["Item 1", "Item 2", "Item 12"]), list(&["Item 12", "Item 2", "Item 1"]));
        assert_eq!(find(&then, "Item1", &now).as_deref(), Some("Item1"));
    }

    #[test]
    fn a_neighbour_never_stands_in_for_a_missing_item() {
        let then = list(&["Blue kettle", "Red kettle", "Green mug"]);
        assert_eq!(find(&then, "Bluekettle", &list(&["Red kettle", "Blue teapot"])), None);
        assert_eq!(find(&then, "Bluekettle", &list(&["Red kettle"])), None);
        assert_eq!(find(&list(&["maria"]), "maria", &list(&["bob"])), None);
    }

    #[test]
    fn a_counter_may_change_but_not_a_number_that_tells_items_apart() {
        let link = |names: &[&str]| {
            let lines =
                names.iter().enumerate().map(|(i, n)| format!("- link \"{n}\" [ref=e{i}]\n"));
            parse(&lines.collect::<String>(), None)
        };
        assert_eq!(find(&link(&["Inbox (3)"]), "e0", &link(&["Inbox (7)"])).as_deref(), Some("e0"));
        assert_eq!(find(&link(&["2 May", "12 May"]), "e0", &link(&["12 May"])), None);
    }
}
