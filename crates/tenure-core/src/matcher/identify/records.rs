//! Finds the records of a list, which may be a table's rows, list items, or elements that are alike.

use std::collections::BTreeMap;

use super::mention::{MentionAction, MentionResolver};
use crate::dom::{NodeId, changes, roles};
use crate::mention::ElementMention;
use crate::text::{self, pattern};

impl MentionResolver<'_> {
    pub(super) fn is_record(&self, id: NodeId) -> bool {
        let node = &self.page[id];
        let by_class = node.attribute("class").is_some_and(|class| {
            pattern!(r"(^|[ _-])(item|card|entry|result)( |$)").is_match(class)
        });
        roles::is_item(&node.role) || by_class && node.block && !roles::is_control(&node.role)
    }

    /// The lists among these nodes, each as its records.
    fn lists(&self, within: &[NodeId]) -> Vec<Vec<NodeId>> {
        let page = self.page;
        let cells = |row: NodeId| {
            page.children(row).filter(|it| matches!(&*page[*it].role, "cell" | "gridcell")).count()
        };
        let mut all: BTreeMap<(Option<NodeId>, &str), Vec<NodeId>> = BTreeMap::new();
        for &id in within
            .iter()
            .filter(|id| self.is_record(**id) && !page[**id].unseen && page[**id].tag != "option")
        {
            let table = page
                .ancestors(id)
                .find(|above| matches!(&*page[*above].role, "table" | "grid"))
                .filter(|_| page[id].role == "row");
            // A row that spans a table is a heading, or says that there are no records.
            let is_data = table.is_none_or(|table| {
                let is_wide = page.subtree(table).any(|row| {
                    page[row].role == "row"
                        && page.children(row).filter(|it| !page[*it].is_text()).count() > 1
                });
                cells(id) > 0
                    && (!is_wide || page.children(id).filter(|it| !page[*it].is_text()).count() > 1)
                    && !page
                        .ancestors(id)
                        .take(1)
                        .any(|it| matches!(&*page[it].tag, "thead" | "tfoot"))
            });
            if is_data && !page.text(id).is_empty() && !changes::is_announced(page, id) {
                all.entry((table.or(page.parent(id)), &page[id].tag)).or_default().push(id);
            }
        }
        all.into_values().collect()
    }

    /// The records of the list that has all of `texts`, or else of the page's main list.
    pub(super) fn find_records(&self, within: &[NodeId], texts: &[String]) -> Vec<NodeId> {
        let page = self.page;
        let holder = |list: &[NodeId], wanted: &String| {
            list.iter().position(|id| text::contains_loosely(&page.text(*id), wanted))
        };
        let has_each_apart = |list: &Vec<NodeId>| {
            let mut places = Vec::from_iter(texts.iter().map(|wanted| holder(list, wanted)));
            places.sort_unstable();
            !places.contains(&None) && (places.len() < 2 || places.first() != places.last())
        };
        let area = |id: &NodeId| {
            page[*id].bounds.map_or(1, |[_, _, width, height]| i64::from(width) * i64::from(height))
        };
        let rank = |list: &Vec<NodeId>| {
            let has_list_inside =
                list.iter().any(|id| page.subtree(*id).any(|inner| page[inner].role == "table"));
            (
                !page.is_inside(list[0], &roles::PAGE_CHROME),
                !has_list_inside,
                page[list[0]].role == "row",
                list.iter().map(area).sum::<i64>(),
            )
        };
        self.lists(within).into_iter().filter(has_each_apart).max_by_key(rank).unwrap_or_default()
    }

    /// The records in the place that `mention` gives them.
    pub fn records(&self, mention: &ElementMention, texts: &[String]) -> Vec<NodeId> {
        let places = mention
            .scope()
            .map(|scope| self.find(&scope, MentionAction::Inspect))
            .unwrap_or_default();
        let inside = Vec::from_iter(places.iter().flat_map(|id| self.page.subtree(*id)));
        let found = self.find_records(&inside, texts);
        let is_anywhere = mention.scope().is_none_or(|scope| {
            scope.subject().is_loose()
                && (places.is_empty() || scope.subject().role() != Some("table"))
        });
        let is_chrome =
            found.first().is_none_or(|id| self.page.is_inside(*id, &roles::PAGE_CHROME));
        let is_any_list =
            mention.scope().is_some_and(|scope| scope.subject().role() == Some("list"));
        if is_anywhere && (is_chrome && (found.is_empty() || is_any_list) || places.len() > 1) {
            self.find_records(&Vec::from_iter(self.page.ids()), texts)
        } else {
            found
        }
    }
}
