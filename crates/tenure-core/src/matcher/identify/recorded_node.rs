//! Finds a node of a recorded snapshot on the live page.

use std::collections::BTreeSet;

use super::{Identification, all_best, context_texts, enclosing_item, innermost, only, word_set};
use crate::dom::{GENERIC, NodeId, Snapshot, calendar, roles};
use crate::matcher::words::dice_coefficient;
use crate::text::{self, volatile};

pub fn by_recorded_node(recorded: &Snapshot, target: NodeId, live: &Snapshot) -> Identification {
    let role = recorded[target].role.as_str();
    let label = recorded.label(target);
    let twins = find_by_label(recorded, role, &label, without_spaces);
    let mut candidates = find_by_label(live, role, &label, without_spaces);
    // "Inbox (5)" matches "Inbox (3)", unless the number distinguished the target from others.
    if candidates.is_empty()
        && find_by_label(recorded, role, &label, masked_label).len() == twins.len()
    {
        candidates = find_by_label(live, role, &label, masked_label);
    }
    if candidates.is_empty()
        && let Some(day) = calendar::day_of(recorded, target)
    {
        candidates.extend(
            live.ids().filter(|id| {
                live[*id].role == role && calendar::day_in(&live[*id].name) == Some(day)
            }),
        );
        return only(candidates).map_or(Identification::Missing, Identification::Unique);
    }
    match (&twins[..], &candidates[..]) {
        (_, []) => Identification::Missing,
        ([] | [_], [found]) if is_different_row(recorded, target, live, *found) => {
            Identification::Missing
        }
        ([] | [_], [found]) => Identification::Unique(*found),
        _ => {
            // A wrapper and its content count as the same element.
            let inner = twins.iter().find(|twin| recorded.subtree(target).contains(twin));
            by_context(recorded, inner.copied().unwrap_or(target), &twins, live, &candidates)
        }
    }
}

/// The live row that is the recorded one around `target`, if the recording can tell.
pub fn by_recorded_row(recorded: &Snapshot, target: NodeId, live: &Snapshot) -> Option<NodeId> {
    let row = recorded.row(target)?;
    let rows = |page: &Snapshot| {
        Vec::from_iter(page.ids().filter(|id| page[*id].role == recorded[row].role))
    };
    let own = Vec::from_iter(recorded.subtree(row).map(|inner| recorded[inner].name.trim()));
    let others =
        rows(recorded).into_iter().filter(|other| !recorded.subtree(*other).contains(&row));
    let key =
        distinguishing_words(&own, &Vec::from_iter(others.map(|other| recorded.words(other))));
    let mut found = rows(live);
    found.retain(|id| key.is_subset(&live.words(*id)));
    only(all_best(&innermost(live, &found), |id| {
        dice_coefficient(&live.words(id), &recorded.words(row))
    }))
}

/// Recordings put spaces between inline elements that the page does not have.
fn without_spaces(label: &str) -> String {
    label.replace(' ', "")
}

fn masked_label(label: &str) -> String {
    let words = label.split_inclusive(|c: char| !c.is_alphanumeric());
    let is_random =
        |word: &str| volatile::looks_random(word.trim_end_matches(|c: char| !c.is_alphanumeric()));
    without_spaces(&volatile::mask(&words.filter(|word| !is_random(word)).collect::<String>()))
}

/// The innermost elements with this role whose label is equal to `label` after applying `key`.
fn find_by_label(page: &Snapshot, role: &str, label: &str, key: fn(&str) -> String) -> Vec<NodeId> {
    let wanted = key(label);
    let reads_so = |id: NodeId| {
        key(&page.label(id)) == wanted
            || (page[id].name.is_empty()
                && !roles::takes_input(role)
                && key(&leaf_text(page, id)) == wanted)
            || (role == GENERIC && key(&text::readable(&page.text(id))) == wanted)
    };
    let found: Vec<NodeId> =
        page.ids().filter(|id| page[*id].role == role && reads_so(*id)).collect();
    innermost(page, &found)
}

/// The text in a node and the names of its childless elements, as a recording shows them.
fn leaf_text(page: &Snapshot, id: NodeId) -> String {
    let leaves = page.subtree(id).filter(|inner| page.subtree(*inner).len() == 1);
    text::readable(&leaves.map(|inner| page[inner].name.as_str()).collect::<Vec<_>>().join(" "))
}

/// The only "Delete" on the page is still the wrong one if its row is about something else.
fn is_different_row(recorded: &Snapshot, target: NodeId, live: &Snapshot, found: NodeId) -> bool {
    let row_words = |page: &Snapshot, id: NodeId| -> BTreeSet<String> {
        let row = page.row(id);
        let is_button = |inner: NodeId| {
            page.self_and_ancestors(inner).take(3).any(|n| page[n].role == "button")
        };
        let inside = row.into_iter().flat_map(|row| page.subtree(row)).filter(|n| !is_button(*n));
        let texts = inside
            .map(|inner| page[inner].name.clone())
            .chain(row.into_iter().flat_map(|row| page.text_runs(row)));
        let words = texts.flat_map(|part| text::words(&volatile::mask(&part)));
        let own = page.words(id);
        words.filter(|word| text::has_letters(word) && !own.contains(word)).collect()
    };
    let (then, now) = (row_words(recorded, target), row_words(live, found));
    !then.is_empty() && !now.is_empty() && then.is_disjoint(&now)
}

fn by_context(
    recorded: &Snapshot,
    target: NodeId,
    twins: &[NodeId],
    live: &Snapshot,
    candidates: &[NodeId],
) -> Identification {
    let item = |id: NodeId| match twins {
        [] | [_] => recorded.row(id).or(recorded.parent(id)).unwrap_or(id),
        _ => enclosing_item(recorded, id, twins),
    };
    let then = |id: NodeId| context_texts(recorded, id, item(id));
    let now = |id: NodeId| {
        let item = enclosing_item(live, id, candidates);
        let mut words = word_set(&context_texts(live, id, item));
        words.extend(live.text_runs(item).iter().flat_map(|run| text::words(run)));
        words
    };
    let own = then(target);
    let own_words = word_set(&own);
    let lookalikes: Vec<BTreeSet<String>> =
        twins.iter().filter(|twin| **twin != target).map(|twin| word_set(&then(*twin))).collect();

    let mut left = candidates.to_vec();
    let key = distinguishing_words(&own, &lookalikes);
    left.retain(|id| key.is_subset(&now(*id)));
    // A candidate that is more similar to one of the target's neighbours is that neighbour.
    left.retain(|id| {
        let words = now(*id);
        lookalikes.iter().all(|lookalike| {
            dice_coefficient(&words, lookalike) <= dice_coefficient(&words, &own_words)
        })
    });
    let left = all_best(&left, |id| dice_coefficient(&now(id), &own_words));
    let href = recorded[target].attribute("href");
    let is_distinct = !lookalikes.contains(&own_words);
    match only(all_best(&left, |id| href.is_some() && live[id].attribute("href") == href)) {
        _ if left.is_empty() => Identification::Missing,
        Some(found) if is_distinct || left.len() > 1 => Identification::Unique(found),
        _ => {
            let equals = twins.iter().filter(|twin| word_set(&then(**twin)) == own_words);
            let equals: Vec<NodeId> = equals.copied().collect();
            let place = equals.iter().position(|twin| *twin == target);
            let same_place = place.filter(|_| equals.len() == left.len()).map(|place| left[place]);
            Identification::Ambiguous { candidates: left, same_place }
        }
    }
}

/// The words of the first texts that distinguish the target from every lookalike. Stable texts are
/// tried first.
fn distinguishing_words(own: &[&str], lookalikes: &[BTreeSet<String>]) -> BTreeSet<String> {
    let stable = own
        .iter()
        .filter(|part| {
            text::has_letters(part) && !part.split([' ', '_', '.']).any(volatile::looks_random)
        })
        .map(|part| text::words(volatile::longest_stable_part(part, &volatile::tokens(part))));
    let (mut key, mut left) = (BTreeSet::new(), lookalikes.to_vec());
    let own_words = word_set(own);
    for words in stable.chain(own.iter().map(|part| text::words(part))) {
        let before = left.len();
        left.retain(|lookalike| words.is_subset(lookalike) || !words.is_subset(&own_words));
        if left.len() < before {
            key.extend(words);
        }
    }
    key
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::aria::parse;

    fn list(items: &[&str]) -> Snapshot {
        let item = |name| {
            format!(
                "- listitem:\n  - text: {name}\n  - button \"Delete\" [ref={}]\n",
                without_spaces(name)
            )
        };
        parse(&items.iter().map(|name| item(name)).collect::<String>(), None)
    }

    /// The reference of the live element taken for the recorded `target`.
    fn find(recorded: &Snapshot, target: &str, live: &Snapshot) -> Option<String> {
        match by_recorded_node(recorded, recorded.find_reference(target).unwrap(), live) {
            Identification::Unique(id) => Some(live[id].reference.clone()),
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
    fn a_random_id_does_not_identify_a_row() {
        let table = |rows: [(&str, &str); 2]| {
            let row = |(id, name)| {
                format!(
                    "- row:\n  - cell {id:?}\n  - cell {name:?}\n  - button \"Open\" [ref={name}]\n"
                )
            };
            parse(&rows.map(row).concat(), None)
        };
        let then = table([("k3j9x2m1", "Ferns"), ("p0q8z7w4", "Moss")]);
        let now = table([("t5r1b6n2", "Moss"), ("h7g2c9d3", "Ferns")]);
        assert_eq!(find(&then, "Ferns", &now).as_deref(), Some("Ferns"));
        let button = |page: &Snapshot| page.find_reference("Ferns").unwrap();
        assert_eq!(by_recorded_row(&then, button(&then), &now), now.row(button(&now)));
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
