//! An element's layout: its bounding box, its DOM path and the texts near it.

use super::fingerprint::Fingerprinter;
use crate::dom::{Bounds, NodeId};

/// In CSS pixels.
const NEARBY_DISTANCE: f64 = 50.0;
const MAX_NEARBY_TEXTS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Layout {
    pub bounds: Bounds,
    /// From the body down, as in `nav/ul/li[2]/a`.
    pub path: String,
    /// The texts that are drawn around it.
    pub nearby: Vec<String>,
}

impl Fingerprinter<'_> {
    pub fn layout(&self, id: NodeId) -> Option<Layout> {
        let bounds = self.page[id].bounds?;
        Some(Layout { bounds, path: self.tag_path(id), nearby: self.nearby_texts(id, bounds) })
    }

    fn tag_path(&self, id: NodeId) -> String {
        let page = self.page;
        let step = |id: NodeId| {
            let earlier = page.children(page.parent(id)?).take_while(|sibling| *sibling != id);
            Some(match earlier.filter(|sibling| page[*sibling].tag == page[id].tag).count() {
                0 => page[id].tag.clone(),
                count => format!("{}[{}]", page[id].tag, count + 1),
            })
        };
        let mut steps: Vec<String> = page.self_and_ancestors(id).filter_map(step).collect();
        steps.reverse();
        steps.join("/")
    }

    fn nearby_texts(&self, id: NodeId, bounds: Bounds) -> Vec<String> {
        let page = self.page;
        let texts = page.ids().filter(|text| self.is_word_text(*text));
        let mut near: Vec<(f64, NodeId)> = texts
            .filter(|text| !page.subtree(id).contains(text))
            .filter_map(|text| {
                let holder = &page[page.parent(text)?];
                Some((gap(bounds, holder.bounds.filter(|_| !holder.unseen)?), text))
            })
            .filter(|(gap, _)| *gap <= NEARBY_DISTANCE)
            .collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        near.iter()
            .take(MAX_NEARBY_TEXTS)
            .map(|(_, text)| self.stable_text(&page[*text].name))
            .collect()
    }
}

/// The empty space between two boxes, along the axis where it is wider. Negative if they overlap.
fn gap(a: Bounds, b: Bounds) -> f64 {
    let (a, b) = (a.map(f64::from), b.map(f64::from));
    let along =
        |axis: usize| (a[axis] - b[axis] - b[axis + 2]).max(b[axis] - a[axis] - a[axis + 2]);
    along(0).max(along(1))
}
