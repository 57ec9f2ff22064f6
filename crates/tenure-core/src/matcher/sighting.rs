//! What a locator pointed at while its test was green, and what stood beside that.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::likeness::{self, Text};
use super::marks::is_identifier;
use super::portrait::{Look, Painter, Portrait};
use crate::dom::{NodeId, roles};
use crate::text::volatile;

/// The rivals that are kept: those most like the element, and those nearest to it.
const MOST_ALIKE: usize = 6;
const MOST_NEAR: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighting {
    /// The page's path.
    pub page: String,
    /// For a list, its first member.
    pub element: Portrait,
    /// The element's marks that nothing else within the locator's reach had.
    pub distinct: BTreeSet<String>,
    /// Other elements that could be mistaken for it.
    pub rivals: Vec<Portrait>,
    /// Older baselines have none.
    pub layout: Option<Layout>,
}

impl Sighting {
    /// `found` is what the locator resolved to, in document order.
    pub fn take(painter: &Painter, found: &[NodeId]) -> Option<Self> {
        let (page, first) = (painter.page, *found.first()?);
        let element = painter.portrait(first);
        let related: BTreeSet<NodeId> =
            found.iter().flat_map(|id| page.subtree(*id).chain(page.ancestors(*id))).collect();
        let others = || page.ids().filter(|id| !page[*id].is_text() && !related.contains(id));
        let is_like = |id: &NodeId| {
            let (own, other) = (&page[first], &page[*id]);
            own.tag == other.tag
                || roles::is_control(&own.role)
                    && roles::is_control(&other.role)
                    && other.tag != "option"
                || !own.role.is_empty() && own.role == other.role
        };
        let looks: Vec<(NodeId, Look)> =
            others().filter(is_like).map(|id| (id, painter.look(id))).collect();

        // In a list of records, a class only has to single the element out within its own.
        let reach = painter
            .record(first)
            .filter(|_| found.len() == 1)
            .map_or(page.ids(), |record| page.subtree(record));
        let unlike = others()
            .filter(|id| reach.contains(id) && !is_like(id))
            .flat_map(|id| painter.marks(id));
        let alike = looks.iter().flat_map(|(id, look)| {
            look.marks.iter().filter(|mark| reach.contains(id) || is_identifier(mark)).cloned()
        });
        let elsewhere: BTreeSet<String> = unlike.chain(alike).collect();
        let mut distinct = &element.look.marks - &elsewhere;
        for member in &found[1..] {
            distinct = &distinct & &painter.look(*member).marks;
        }

        let mut by_likeness: Vec<(f64, NodeId)> = looks
            .iter()
            .map(|(id, look)| (likeness::of_looks(&element.look, look, Text::Counts), *id))
            .collect();
        by_likeness.sort_by(|a, b| {
            b.0.total_cmp(&a.0).then(a.1.abs_diff(first).cmp(&b.1.abs_diff(first)))
        });
        let mut kept: BTreeSet<NodeId> =
            by_likeness.iter().take(MOST_ALIKE).map(|each| each.1).collect();
        by_likeness.sort_by_key(|(_, id)| id.abs_diff(first));
        kept.extend(by_likeness.iter().take(MOST_NEAR).map(|each| each.1));
        let rivals = kept.into_iter().map(|id| painter.portrait(id)).collect();
        Some(Self {
            page: page_of(painter),
            element,
            distinct,
            rivals,
            layout: painter.layout(first),
        })
    }

    /// With every text passed through `scrub`.
    pub fn scrubbed(&self, scrub: impl Fn(&str) -> String) -> Self {
        fn visit(value: &mut serde_json::Value, scrub: &dyn Fn(&str) -> String) {
            match value {
                serde_json::Value::String(text) => *text = scrub(text),
                serde_json::Value::Array(items) => {
                    items.iter_mut().for_each(|item| visit(item, scrub))
                }
                serde_json::Value::Object(fields) => {
                    fields.values_mut().for_each(|field| visit(field, scrub))
                }
                _ => {}
            }
        }
        let mut sighting = serde_json::json!(self);
        visit(&mut sighting, &scrub);
        serde_json::from_value(sighting).unwrap_or_default()
    }

    /// Whether this tells nothing that `stored` does not. Data on a page differs from run to run:
    /// the text of what is not a control, the rows of a list, any number, and so the layout.
    pub fn repeats(&self, stored: &Sighting) -> bool {
        let essence = |portrait: &Portrait| {
            let Look { tag, role, name, text, label, hint, marks } = &portrait.look;
            let text =
                if roles::is_control(role) && portrait.record.is_empty() { text } else { "" };
            volatile::masked(&format!("{tag} {role} {name} {text} {label} {hint} {marks:?}"))
        };
        let rivals = |sighting: &Sighting| -> BTreeSet<String> {
            let fixed = sighting
                .rivals
                .iter()
                .filter(|rival| rival.record.is_empty() && roles::is_control(&rival.look.role));
            fixed.map(essence).collect()
        };
        self.page == stored.page
            && essence(&self.element) == essence(&stored.element)
            && (!self.element.record.is_empty() || rivals(self).is_subset(&rivals(stored)))
    }
}

pub fn page_of(painter: &Painter) -> String {
    let url = url::Url::parse(&painter.page.url);
    url.map(|url| painter.path(if url.cannot_be_a_base() { "" } else { url.path() }))
        .unwrap_or_default()
}
