//! Finds a table's cell by its row and its column's header, as in "the status of Ada".

use super::mention::{MentionAction, MentionResolver, name_match_rank};
use crate::dom::NodeId;
use crate::locator::{Locator, LocatorPart, TextMatch};
use crate::mention::{ElementMention, MentionKind, MentionName};
use crate::text::pattern;

impl MentionResolver<'_> {
    /// Only for checking a cell's text: a cell's presence proves nothing about a control with the
    /// same name as its column. The locator finds the row by its text, so sorting does not affect
    /// it.
    pub fn find_cell(&self, reference: &ElementMention) -> Option<(NodeId, Locator)> {
        let (owner, column) = row_and_column(reference)?;
        let under_header = |id: NodeId| Some((id, self.cell_in_column(id, &column)?));
        let mut found: Vec<_> = self
            .find(&owner, MentionAction::Inspect)
            .into_iter()
            .filter_map(under_header)
            .collect();
        found.dedup_by_key(|each| each.1);
        let [(in_row, (cell, index))] = found[..] else { return None };
        let row = match self.page[in_row].role == "row" {
            true => owner.to_locator(),
            false => {
                let name = TextMatch::Loose(self.page.label(in_row));
                Locator(vec![LocatorPart::role("row", None), LocatorPart::has_text(name)])
            }
        };
        Some((
            cell,
            row.with(LocatorPart::role(&self.page[cell].role, None)).with(LocatorPart::Nth(index)),
        ))
    }

    /// The cell, and its index among the row's cells with the same role.
    fn cell_in_column(&self, in_row: NodeId, column: &TextMatch) -> Option<(NodeId, i64)> {
        let page = self.page;
        let above = |roles: &[&str]| {
            page.self_and_ancestors(in_row).find(|id| roles.contains(&&*page[*id].role))
        };
        let below = |top: NodeId, roles: &[&str]| -> Vec<NodeId> {
            page.subtree(top).filter(|id| roles.contains(&&*page[*id].role)).collect()
        };
        let headers = below(above(&["table", "grid"])?, &["columnheader"]);
        let cells = below(above(&["row"])?, &["cell", "gridcell", "rowheader"]);
        let mut under = headers.iter().zip(&cells);
        let is_named =
            |pair: &(&NodeId, &NodeId)| name_match_rank(&page.label(*pair.0), column).is_some();
        let (_, cell) = under.find(is_named)?;
        let before = cells.iter().take_while(|id| *id != cell);
        let index = before.filter(|id| page[**id].role == page[*cell].role).count() as i64;
        // Spanning cells shift the columns.
        (headers.len() == cells.len() && under.find(is_named).is_none()).then_some((*cell, index))
    }
}

fn row_and_column(reference: &ElementMention) -> Option<(ElementMention, TextMatch)> {
    if let Some(row) = reference.scope() {
        let column = match (&reference.subject().name, &reference.subject().kind) {
            (Some(MentionName::Visible(name)), _) => name.clone(),
            (None, MentionKind::Role(role)) => TextMatch::Loose(role.clone()),
            _ => return None,
        };
        return Some((row, column));
    }
    let owned = pattern!(r#"(?i)^(?:the )?(?:(.+)['’]s (.+)|(.+?) (?:of|for) (.+))$"#);
    let found = owned.captures(&reference.words)?;
    let part = |one, other| Some(found.get(one).or(found.get(other))?.as_str().trim_matches('"'));
    Some((
        ElementMention::new(MentionKind::Any, Some(part(1, 4)?)),
        TextMatch::Loose(part(2, 3)?.to_owned()),
    ))
}

#[cfg(test)]
#[test]
fn a_cell_is_found_by_its_row_and_column() {
    let table = r#"- table:
  - row:
    - columnheader "Name"
    - columnheader "Status"
    - columnheader "状態"
  - row:
    - cell "Ada King"
    - cell "Paid" [ref=ada]
    - cell "済" [ref=done]
  - row:
    - cell "Bo"
    - cell "Spans two""#;
    let page = crate::dom::aria::parse(table, None);
    let resolver =
        MentionResolver { page: &page, test_id_attribute: "data-testid", is_lenient: false };
    for (words, expected) in [
        ("Ada King's status", "ada"),
        ("the status of \"Ada King\"", "ada"),
        ("the Status column in the row for Ada King", "ada"),
        ("「Ada King」の行の状態", "done"),
        ("Ada King's balance", ""),
        ("Bo's status", ""),
    ] {
        let found = resolver.find_cell(&crate::sentence::parse_mention(words).expect(words));
        assert_eq!(found.map_or("", |(id, _)| &*page[id].reference), expected, "{words}");
    }
}
