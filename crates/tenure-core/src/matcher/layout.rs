//! Where an element is drawn and where it hangs in the document.

use serde::{Deserialize, Serialize};

use super::portrait::Painter;
use super::weights::NEAR;
use crate::dom::{Bounds, NodeId};

const MOST_NEARBY: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    #[serde(rename = "box")]
    pub bounds: Bounds,
    /// From the body down, as in `nav/ul/li[2]/a`.
    pub path: String,
    /// The texts that are drawn around it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nearby: Vec<String>,
}

impl Painter<'_> {
    pub fn layout(&self, id: NodeId) -> Option<Layout> {
        let bounds = self.page[id].bounds?;
        Some(Layout { bounds, path: self.tag_path(id), nearby: self.nearby(id, bounds) })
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
        let mut steps: Vec<String> = page.lineage(id).filter_map(step).collect();
        steps.reverse();
        steps.join("/")
    }

    fn nearby(&self, id: NodeId, bounds: Bounds) -> Vec<String> {
        let page = self.page;
        let texts = page.ids().filter(|text| self.is_wording(*text));
        let mut near: Vec<(f64, NodeId)> = texts
            .filter(|text| !page.subtree(id).contains(text))
            .filter_map(|text| {
                let holder = &page[page.parent(text)?];
                Some((gap(bounds, holder.bounds.filter(|_| !holder.unseen)?), text))
            })
            .filter(|(gap, _)| *gap <= NEAR)
            .collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        near.iter().take(MOST_NEARBY).map(|(_, text)| self.lasting(&page[*text].name)).collect()
    }
}

pub fn overlap(a: Bounds, b: Bounds) -> bool {
    gap(a, b) < 0.0
}

/// The empty space between two boxes, along the axis where it is wider. Negative if they overlap.
fn gap(a: Bounds, b: Bounds) -> f64 {
    let (a, b) = (a.map(f64::from), b.map(f64::from));
    let along =
        |axis: usize| (a[axis] - b[axis] - b[axis + 2]).max(b[axis] - a[axis] - a[axis + 2]);
    along(0).max(along(1))
}
