//! Finds the list that a candidate belongs to, for a locator that matches many elements.

use std::collections::BTreeSet;

use super::MatchContext;
use super::baseline_entry::list_items;
use super::candidate::Candidate;
use super::wording;
use crate::dom::NodeId;

/// How far up two members of one list are built alike.
const COMPARED_LEVELS: usize = 3;

impl<'a> MatchContext<'a> {
    /// Replaces each candidate with its list, which keeps the features of its best member.
    pub(super) fn group_into_lists(&'a self, ranked: Vec<Candidate<'a>>) -> Vec<Candidate<'a>> {
        let mut listed = BTreeSet::new();
        let mut lists = Vec::new();
        for member in ranked {
            if listed.contains(&member.id) {
                continue;
            }
            let elements = self.list_around(member.id);
            listed.extend(elements.iter().copied());
            let mut list = Candidate::new(self, elements[0]);
            (list.elements, list.values) = (elements, member.values);
            lists.push(list);
        }
        lists
    }

    /// Whether these elements show the texts that the baseline recorded. `None` if it has none.
    pub(super) fn shows_recorded_items(&self, elements: &[NodeId]) -> Option<bool> {
        let old = &self.baseline_entry.filter(|entry| !entry.items.is_empty())?.items;
        let new = list_items(self.fingerprinter, elements);
        Some(
            old.len() == new.len()
                && old.iter().zip(&new).all(|(old, new)| wording::is_same(old, new)),
        )
    }

    /// Of the ways to see it as one of a list, the one with the recorded texts, or else the closest
    /// to the locator.
    fn list_around(&self, member: NodeId) -> Vec<NodeId> {
        let relaxed = self.relaxed.iter().filter(|(relaxation, found)| {
            found.contains(&member) && relaxation.is_specific(&self.intent.steps)
        });
        let mut all: Vec<Vec<NodeId>> = relaxed.map(|(_, found)| found.clone()).collect();
        all.extend([COMPARED_LEVELS, 1, 0].map(|levels| self.built_alike(member, levels)));
        let recorded = all.iter().position(|each| self.shows_recorded_items(each) == Some(true));
        all.swap_remove(recorded.unwrap_or(0))
    }

    /// The elements of the same list and column that have its tags, and its first class on the
    /// nearest `class_levels`. Further up, rows may alternate their classes.
    fn built_alike(&self, member: NodeId, class_levels: usize) -> Vec<NodeId> {
        let (fingerprinter, page) = (self.fingerprinter, self.fingerprinter.page);
        let shape = |id: NodeId| -> Vec<(&str, Option<&str>)> {
            let levels = page.self_and_ancestors(id).take(COMPARED_LEVELS).enumerate();
            let each = levels.map(|(level, above)| {
                let class = page[above].attribute("class").filter(|_| level < class_levels);
                (&*page[above].tag, class.and_then(|all| all.split_whitespace().next()))
            });
            each.collect()
        };
        let list = |id: NodeId| {
            page.ancestors(id).find(|above| {
                matches!(
                    &*page[*above].role,
                    "list" | "table" | "grid" | "listbox" | "region" | "main"
                )
            })
        };
        let key = |id: NodeId| (shape(id), list(id), self.is_in_scope(id));
        let (own, column) = (key(member), fingerprinter.column_header(member));
        let alike = page.ids().filter(|id| page[*id].tag == page[member].tag && key(*id) == own);
        alike.filter(|id| fingerprinter.column_header(*id) == column).collect()
    }
}
