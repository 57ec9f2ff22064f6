//! Fingerprints: descriptions of an element and its context that are stable across runs. They
//! contain no ports, generated names, dates or dynamic values.

use std::collections::BTreeSet;

use super::attributes::attribute_words;
use crate::dom::{GENERIC, Node, NodeId, Snapshot, roles};
use crate::text::{self, volatile};

pub const MAX_TEXT_LENGTH: usize = 80;
const MAX_CONTAINERS: usize = 6;
/// How many nodes before and after an element are searched for its heading and neighbours.
const MAX_NODE_DISTANCE: usize = 400;

/// The features of the element itself, without its context.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ElementFeatures {
    pub tag: String,
    pub role: String,
    /// The accessible name, unless it only repeats the text.
    pub name: String,
    pub text: String,
    /// Its label, caption or column header.
    pub label: String,
    /// Its placeholder, title or alternative text.
    pub hint: String,
    /// Its attributes as `kind=value`. Also `to` for its link target, `icon` for a class inside it,
    /// and `labels` for the name of its field.
    pub attributes: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint {
    pub features: ElementFeatures,
    /// The title of the row or card that it is in.
    pub row_title: String,
    /// The heading above it.
    pub section: String,
    pub before: String,
    pub after: String,
    /// The attributes of its ancestors, nearest first.
    pub containers: Vec<String>,
}

impl ElementFeatures {
    /// Its first non-empty text, which is what a user would call it.
    pub fn title(&self) -> &str {
        self.texts().into_iter().find(|each| !each.is_empty()).unwrap_or_default()
    }

    pub fn texts(&self) -> [&str; 4] {
        [&self.text, &self.name, &self.label, &self.hint]
    }

    /// `the "Save" button`
    pub fn describe(&self) -> String {
        let noun = if self.role.is_empty() { format!("<{}>", self.tag) } else { self.role.clone() };
        match self.title() {
            "" => format!("an unnamed {noun}"),
            title => format!("the {} {noun}", text::quoted(&text::excerpt(title, 40))),
        }
    }
}

pub struct Fingerprinter<'a> {
    pub page: &'a Snapshot,
    pub test_id_attribute: &'a str,
    /// Values that a test generated or was given, which differ in the next run.
    pub dynamic_values: &'a [String],
    /// The locator's code. A number or date that appears in it is not treated as volatile.
    pub locator: &'a str,
}

impl Fingerprinter<'_> {
    pub fn stable_text(&self, raw: &str) -> String {
        let mut text = text::readable(text::truncate(raw, 4 * MAX_TEXT_LENGTH));
        for value in self.dynamic_values {
            text = text.replace(value, "…");
        }
        for token in volatile::tokens(&text).iter().rev() {
            if !text::contains_word(self.locator, &text[token.range.clone()]) {
                text.replace_range(token.range.clone(), "…");
            }
        }
        text::truncate(&text, MAX_TEXT_LENGTH).to_owned()
    }

    pub fn features(&self, id: NodeId) -> ElementFeatures {
        let node = &self.page[id];
        let is_field = is_field(node);
        let text = match node
            .attribute("value")
            .filter(|_| node.role == "button" && node.tag == "input")
        {
            Some(value) => self.stable_text(value),
            None if is_field => String::new(),
            None => self.stable_text(&self.leading_text(id)),
        };
        // A heading precedes whichever field comes first, so a placeholder is the better label.
        let is_heading = |text: NodeId| {
            self.page.ancestors(text).take(3).any(|above| self.page[above].role == "heading")
        };
        let is_own = |text: &NodeId| node.attribute("placeholder").is_none() || !is_heading(*text);
        let caption =
            || self.page.caption(id).filter(is_own).map(|caption| self.page[caption].name.clone());
        let label = if is_field {
            self.page.labels(id).into_iter().next().or_else(caption)
        } else {
            self.column_header(id)
        };
        let hint =
            ["placeholder", "title", "alt"].into_iter().find_map(|name| node.attribute(name));
        let (name, label) =
            (self.stable_text(&node.name), self.stable_text(&label.unwrap_or_default()));
        let is_from_text = node.attribute("aria-label").is_none()
            && !text.is_empty()
            && name.starts_with(text::truncate(&text, 20));
        ElementFeatures {
            tag: node.tag.clone(),
            role: node.role.clone(),
            name: if name == text || name == label || is_from_text { String::new() } else { name },
            attributes: self
                .attributes(id)
                .into_iter()
                .chain(self.derived_attributes(id, &text))
                .collect(),
            hint: self.stable_text(hint.unwrap_or_default()),
            text,
            label,
        }
    }

    /// Only the start of a large container's text: all of it would cost a page walk for each level.
    fn leading_text(&self, id: NodeId) -> String {
        if self.page.subtree(id).len() <= 60 {
            return self.page.text(id);
        }
        let texts =
            self.page.subtree(id).take(MAX_NODE_DISTANCE).filter(|inner| self.is_word_text(*inner));
        texts.take(12).map(|inner| self.page[inner].name.as_str()).collect::<Vec<_>>().join(" ")
    }

    pub fn is_word_text(&self, id: NodeId) -> bool {
        self.page[id].is_text() && self.page[id].name.contains(char::is_alphanumeric)
    }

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

    /// `the "Edit" link by "Orders"`
    pub fn describe_in_context(&self, id: NodeId) -> String {
        let Fingerprint { features, row_title, section, .. } = self.fingerprint(id);
        let mut above = self.page.ancestors(id).map(|above| &self.page[above]);
        let region =
            above.find(|node| crate::dom::roles::is_region(&node.role) && !node.name.is_empty());
        let near = [row_title, region.map(|node| node.name.clone()).unwrap_or_default(), section];
        match near.iter().find(|text| !text.is_empty()) {
            Some(text) => {
                format!("{} by {}", features.describe(), text::quoted(&text::excerpt(text, 30)))
            }
            None => features.describe(),
        }
    }

    pub fn fingerprint(&self, id: NodeId) -> Fingerprint {
        let page = self.page;
        let end = page.subtree(id).end;
        let name = |text: Option<NodeId>| {
            text.map(|text| self.stable_text(&page[text].name)).unwrap_or_default()
        };
        let earlier = || (id.saturating_sub(MAX_NODE_DISTANCE)..id).rev();
        // A legend with no control beside it only draws the gap in a field's outline.
        let heads_controls = |legend: NodeId| {
            let mut group = page.parent(legend).into_iter().flat_map(|group| page.subtree(group));
            group.any(|inner| is_field(&page[inner]) || roles::is_control(&page[inner].role))
        };
        let is_heading = |other: &NodeId| match &*page[*other].tag {
            "legend" => heads_controls(*other),
            tag => page[*other].role == "heading" || matches!(tag, "caption" | "summary"),
        };
        let heading =
            earlier().find(|other| is_heading(other) && !page.subtree(*other).contains(&id));
        let titles =
            self.enclosing_row(id).into_iter().flat_map(|row_title| page.subtree(row_title));
        let is_title = |inner: &NodeId| {
            self.is_word_text(*inner)
                && text::has_letters(&page[*inner].name)
                && !(id..end).contains(inner)
                && !page
                    .ancestors(*inner)
                    .take(3)
                    .any(|above| page[above].role == "button" || is_field(&page[above]))
        };
        let containers = page
            .ancestors(id)
            .filter(|above| page[*above].tag != "body")
            .flat_map(|above| self.attributes(above));
        let is_stable = |mark: &String| {
            mark.starts_with("role=")
                || attribute_words(mark).states().count() == 0 && !attribute_words(mark).is_empty()
        };
        Fingerprint {
            features: self.features(id),
            row_title: name(titles.into_iter().find(is_title)),
            section: heading
                .map(|heading| self.stable_text(&page.text(heading)))
                .unwrap_or_default(),
            before: name(earlier().find(|other| self.is_word_text(*other))),
            after: name(
                (end..page.nodes.len())
                    .take(MAX_NODE_DISTANCE)
                    .find(|other| self.is_word_text(*other)),
            ),
            containers: containers.filter(is_stable).take(MAX_CONTAINERS).collect(),
        }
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
}

/// Whether it accepts typed or selected input. Password and date fields have no role that shows
/// this.
pub fn is_field(node: &Node) -> bool {
    roles::takes_input(&node.role)
        || matches!(&*node.tag, "input" | "textarea" | "select") && node.role == GENERIC
        || node.attribute("type") == Some("file")
        || node.attribute("contenteditable").is_some_and(|value| value != "false")
}
