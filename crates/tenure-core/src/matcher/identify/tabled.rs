//! Finds a table's cell by its row and its column's header, as in "the status of Ada".

use super::mentioned::{Seeker, Use, likeness};
use crate::dom::NodeId;
use crate::locator::mention::{Kind, Mention, Name};
use crate::locator::{Locator, Match, Part};
use crate::text::pattern;

impl Seeker<'_> {
    /// Only for what a cell says: that the cell is there shows nothing of a control named like its column.
    /// The locator goes by the row that the words name, wherever that row is sorted to.
    pub fn cell(&self, mention: &Mention) -> Option<(NodeId, Locator)> {
        let (owner, column) = row_and_column(mention)?;
        let under_header = |id: NodeId| Some((id, self.cell_beside(id, &column)?));
        let mut found: Vec<_> =
            self.find(&owner, Use::Look).into_iter().filter_map(under_header).collect();
        found.dedup_by_key(|each| each.1);
        let [(in_row, (cell, index))] = found[..] else { return None };
        let row = match self.page[in_row].role == "row" {
            true => owner.locator(),
            false => {
                let name = Match::Loose(self.page.label(in_row));
                Locator(vec![Part::role("row", None), Part::has_text(name)])
            }
        };
        Some((cell, row.with(Part::role(&self.page[cell].role, None)).with(Part::Nth(index))))
    }

    /// The cell, and its place among the row's cells of its role.
    fn cell_beside(&self, in_row: NodeId, column: &Match) -> Option<(NodeId, i64)> {
        let page = self.page;
        let above =
            |roles: &[&str]| page.lineage(in_row).find(|id| roles.contains(&&*page[*id].role));
        let below = |top: NodeId, roles: &[&str]| -> Vec<NodeId> {
            page.subtree(top).filter(|id| roles.contains(&&*page[*id].role)).collect()
        };
        let headers = below(above(&["table", "grid"])?, &["columnheader"]);
        let cells = below(above(&["row"])?, &["cell", "gridcell", "rowheader"]);
        let mut under = headers.iter().zip(&cells);
        let is_named = |pair: &(&NodeId, &NodeId)| likeness(&page.label(*pair.0), column).is_some();
        let (_, cell) = under.find(is_named)?;
        let before = cells.iter().take_while(|id| *id != cell);
        let index = before.filter(|id| page[**id].role == page[*cell].role).count() as i64;
        // Spanning cells shift the columns.
        (headers.len() == cells.len() && under.find(is_named).is_none()).then_some((*cell, index))
    }
}

fn row_and_column(mention: &Mention) -> Option<(Mention, Match)> {
    if let Some(row) = mention.scope() {
        let column = match (&mention.subject().name, &mention.subject().kind) {
            (Some(Name::Shown(name)), _) => name.clone(),
            (None, Kind::Role(role)) => Match::Loose(role.clone()),
            _ => return None,
        };
        return Some((row, column));
    }
    let owned = pattern!(r#"(?i)^(?:the )?(?:(.+)['’]s (.+)|(.+?) (?:of|for) (.+))$"#);
    let found = owned.captures(&mention.words)?;
    let part = |one, other| Some(found.get(one).or(found.get(other))?.as_str().trim_matches('"'));
    Some((Mention::of(Kind::Any, Some(part(1, 4)?)), Match::Loose(part(2, 3)?.to_owned())))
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
    let seeker = Seeker { page: &page, test_id_attribute: "data-testid" };
    for (words, expected) in [
        ("Ada King's status", "ada"),
        ("the status of \"Ada King\"", "ada"),
        ("the Status column in the row for Ada King", "ada"),
        ("「Ada King」の行の状態", "done"),
        ("Ada King's balance", ""),
        ("Bo's status", ""),
    ] {
        let found = seeker.cell(&crate::sentence::mention(words).expect(words));
        assert_eq!(found.map_or("", |(id, _)| &*page[id].reference), expected, "{words}");
    }
}
