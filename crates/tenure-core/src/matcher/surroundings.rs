//! Reads what an element is about: its column, row, heading and dialog.

use super::fingerprint::{Fingerprinter, MAX_NODE_DISTANCE, is_field};
use super::wording;
use crate::dom::{NodeId, roles};
use crate::text;

/// A heading's wrapper may hold a few more texts, such as a count or a link.
const MAX_TEXTS_BESIDE_HEADING: usize = 3;

impl Fingerprinter<'_> {
    /// The header of a cell's column, or the term before a definition.
    pub fn column_header(&self, id: NodeId) -> Option<String> {
        let page = self.page;
        let cell = page
            .self_and_ancestors(id)
            .take(3)
            .find(|above| matches!(&*page[*above].role, "cell" | "gridcell" | "definition"))?;
        if roles::is_control(&page[id].role) || page.subtree(cell).len() > 30 {
            return None;
        }
        let row = page.parent(cell)?;
        let cells: Vec<NodeId> =
            page.children(row).filter(|child| !page[*child].is_text()).collect();
        let index = cells.iter().position(|each| *each == cell)?;
        let table = page
            .ancestors(row)
            .take(3)
            .find(|above| matches!(&*page[*above].role, "table" | "grid"));
        let first = table.and_then(|table| {
            page.subtree(table)
                .take(MAX_NODE_DISTANCE)
                .find(|inner| page[*inner].role == "columnheader")
        });
        let header = match first.and_then(|first| page.parent(first)) {
            Some(headers) => {
                page.children(headers).filter(|child| !page[*child].is_text()).nth(index)?
            }
            None => *cells.get(index.checked_sub(1)?)?,
        };
        matches!(&*page[header].role, "columnheader" | "rowheader" | "term")
            .then(|| page.text(header))
    }

    /// The row or card around an element: an ancestor with an item role, or with similar siblings.
    pub fn enclosing_row(&self, id: NodeId) -> Option<NodeId> {
        let page = self.page;
        let is_card = |above: NodeId| {
            let is_like = |other: NodeId| {
                page[other].tag == page[above].tag
                    && page[other].attribute("class") == page[above].attribute("class")
            };
            let siblings = page.parent(above).into_iter().flat_map(|parent| page.children(parent));
            page[above].attribute("class").is_some()
                && siblings.take(50).filter(|other| is_like(*other)).count() > 1
        };
        let has_more = |above: NodeId| {
            page.subtree(above)
                .any(|inner| self.is_word_text(inner) && !page.subtree(id).contains(&inner))
        };
        page.ancestors(id).take(8).find(|above| {
            (roles::is_item(&page[*above].role) || is_card(*above)) && has_more(*above)
        })
    }

    /// The text that tells its row from the next: a heading, or else the first that they do not share.
    pub(super) fn row_title(&self, id: NodeId) -> Option<NodeId> {
        let (page, row) = (self.page, self.enclosing_row(id)?);
        if page.ancestors(id).any(|above| page[above].role == "columnheader") {
            return None;
        }
        let is_title = |inner: &NodeId| {
            let mut near = page.ancestors(*inner).take(3);
            self.is_word_text(*inner)
                && text::has_letters(&page[*inner].name)
                && !page.subtree(id).contains(inner)
                && !near.any(|above| page[above].role == "button" || is_field(&page[above]))
        };
        let titles: Vec<NodeId> =
            page.subtree(row).take(MAX_NODE_DISTANCE).filter(is_title).collect();
        let siblings = page.parent(row).into_iter().flat_map(|parent| page.children(parent));
        let neighbour = siblings
            .filter(|it| *it != row && page[*it].tag == page[row].tag)
            .min_by_key(|it| it.abs_diff(row));
        let is_own = |title: &&NodeId| {
            let mut others =
                neighbour.into_iter().flat_map(|it| page.subtree(it).take(MAX_NODE_DISTANCE));
            !others.any(|other| page[other].name == page[**title].name)
        };
        let is_heading =
            |title: &&NodeId| page.ancestors(**title).take(3).any(|it| page[it].role == "heading");
        let own = || titles.iter().filter(is_own);
        own().find(is_heading).or(own().next()).or(titles.first()).copied()
    }

    /// Whether its row has this text anywhere, since columns may have been added or moved.
    pub(super) fn row_has_text(&self, id: NodeId, wanted: &str) -> bool {
        let page = self.page;
        let row = self
            .enclosing_row(id)
            .into_iter()
            .flat_map(|row| page.subtree(row).take(MAX_NODE_DISTANCE));
        row.filter(|inner| self.is_word_text(*inner)).any(|inner| self.has_title(inner, wanted))
    }

    /// Whether a text node is this title. A sort arrow or a bullet beside it does not count.
    pub(super) fn has_title(&self, text: NodeId, wanted: &str) -> bool {
        let bare = |text: &str| wording::normalize(wording::without_trailing_symbols(text));
        let name = &self.page[text].name;
        let first = |text: &str| {
            text.chars().find(|c| c.is_alphabetic()).map(|c| c.to_lowercase().to_string())
        };
        !wanted.is_empty()
            && first(name) == first(wanted)
            && bare(&self.stable_text(name)) == bare(wanted)
    }

    /// The headings before an element, nearest first.
    pub(super) fn headings_before(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let page = self.page;
        // A legend with no control beside it only draws the gap in a field's outline.
        let heads_controls = |legend: NodeId| {
            let mut group = page.parent(legend).into_iter().flat_map(|group| page.subtree(group));
            group.any(|inner| is_field(&page[inner]) || roles::is_control(&page[inner].role))
        };
        let is_heading = move |other: &NodeId| match &*page[*other].tag {
            "legend" => heads_controls(*other),
            tag => page[*other].role == "heading" || matches!(tag, "caption" | "summary"),
        };
        let earlier = (id.saturating_sub(MAX_NODE_DISTANCE)..id).rev();
        earlier.filter(is_heading).filter(move |other| !page.subtree(*other).contains(&id))
    }

    /// The heading of the section that it is in. That of a section which has ended does not count,
    /// nor that of another row, nor one across the edge of a menu, header, footer or dialog.
    pub fn governing_heading(&self, id: NodeId) -> Option<NodeId> {
        let page = self.page;
        self.headings_before(id).find(|heading| {
            let apart = |from: NodeId, other: NodeId| {
                page.self_and_ancestors(from)
                    .take_while(move |it| !page.subtree(*it).contains(&other))
            };
            let is_edge = |it: NodeId| {
                roles::PAGE_CHROME.contains(&&*page[it].role) || page[it].role.ends_with("dialog")
            };
            let wrapper = apart(*heading, id).last().unwrap_or(*heading);
            let beside = page.subtree(wrapper).filter(|inner| {
                self.is_word_text(*inner) && !page.subtree(*heading).contains(inner)
            });
            !apart(*heading, id).chain(apart(id, *heading)).any(is_edge)
                && !apart(*heading, id)
                    .any(|it| page[it].role == "link" || roles::is_item(&page[it].role))
                && beside.count() <= MAX_TEXTS_BESIDE_HEADING
        })
    }

    fn enclosing_dialog(&self, id: NodeId) -> Option<NodeId> {
        self.page.owners(id).find(|above| self.page[*above].role.ends_with("dialog"))
    }

    /// The name of the dialog that it is in, or else that dialog's shown title.
    pub(super) fn dialog_title(&self, id: NodeId) -> Option<String> {
        let name = &self.page[self.enclosing_dialog(id)?].name;
        if name.is_empty() { self.shown_dialog_title(id) } else { Some(name.clone()) }
    }

    /// The first heading or text of the dialog that it is in.
    pub(super) fn shown_dialog_title(&self, id: NodeId) -> Option<String> {
        let (page, dialog) = (self.page, self.enclosing_dialog(id)?);
        let inside = || page.subtree(dialog).take(MAX_NODE_DISTANCE);
        let is_message = |inner: &NodeId| {
            self.is_word_text(*inner) && !page.is_inside(*inner, &["button", "link", "option"])
        };
        let title =
            inside().find(|inner| page[*inner].role == "heading").or(inside().find(is_message));
        title.map(|title| page.text(title))
    }
}
