//! A page snapshot: a tree of roles, names and texts, used for both recorded and live pages.

pub mod aria;
pub mod calendar;
pub mod changes;
pub mod roles;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use serde::Deserialize;

use crate::locator::test_id_attributes;
use crate::text;

/// An index into [`Snapshot::nodes`].
pub type NodeId = usize;

/// The role of a run of text.
pub const TEXT: &str = "text";
/// The role of an element that has none.
pub const GENERIC: &str = "";

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    pub depth: usize,
    pub role: String,
    /// The accessible name, or for [`TEXT`] the text.
    pub name: String,
    /// Recorded only: what the agent called this element, such as `e19`.
    pub reference: String,
    /// The rest is live only, except for `href` and `placeholder` in `attributes`.
    pub tag: String,
    pub attributes: BTreeMap<String, String>,
    pub labels: Vec<String>,
    pub selected: bool,
    /// Starts a new line, so its text does not run into its neighbours'.
    pub block: bool,
    /// Takes no space on the screen.
    pub unseen: bool,
    pub bounds: Option<Bounds>,
    pub handle: Option<ElementHandle>,
}

/// Left, top, width and height in CSS pixels, from the corner of the element's document.
pub type Bounds = [i32; 4];

/// A live element: the document's script context and the element's number there.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Hash)]
pub struct ElementHandle {
    pub context: i64,
    pub element: u32,
}

impl Node {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.get(name).map(String::as_str).filter(|value| !value.trim().is_empty())
    }

    /// The values by which `getByTestId` finds it.
    pub fn test_ids<'a>(&'a self, test_id_attribute: &'a str) -> impl Iterator<Item = &'a str> {
        test_id_attributes(test_id_attribute).filter_map(|name| self.attribute(name))
    }

    pub fn is_text(&self) -> bool {
        self.role == TEXT
    }
}

/// Nodes in document order, so that a subtree is a range and nothing needs recursion.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub url: String,
    pub nodes: Vec<Node>,
    parents: Vec<Option<NodeId>>,
    ends: Vec<NodeId>,
}

impl std::ops::Index<NodeId> for Snapshot {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Snapshot {
    pub fn new(url: String, nodes: Vec<Node>) -> Self {
        let (mut parents, mut ends) = (Vec::new(), vec![nodes.len(); nodes.len()]);
        let mut open: Vec<NodeId> = Vec::new();
        for (id, node) in nodes.iter().enumerate() {
            while let Some(closed) = open.pop_if(|top| nodes[*top].depth >= node.depth) {
                ends[closed] = id;
            }
            parents.push(open.last().copied());
            open.push(id);
        }
        Self { url, nodes, parents, ends }
    }

    pub fn ids(&self) -> Range<NodeId> {
        0..self.nodes.len()
    }

    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        self.parents[id]
    }

    /// Nearest first, without the node itself.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(self.parents[id], |id| self.parents[*id])
    }

    /// The node, then its ancestors.
    pub fn self_and_ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::once(id).chain(self.ancestors(id))
    }

    /// Its ancestors, where a popup counts as inside the control that names it in `aria-controls` or
    /// `aria-owns`, wherever it is drawn.
    pub fn owners(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let is_popup = |above: &NodeId| matches!(&*self[*above].role, "listbox" | "menu" | "tree");
        let name =
            self.self_and_ancestors(id).find(is_popup).and_then(|it| self[it].attribute("id"));
        let controls = move |name: &str, other: &NodeId| {
            let named = ["aria-controls", "aria-owns"].map(|each| self[*other].attribute(each));
            named.into_iter().flatten().any(|all| all.split(' ').any(|each| each == name))
        };
        let control = name.and_then(|name| self.ids().find(|other| controls(name, other)));
        self.ancestors(id).chain(control.into_iter().flat_map(|it| self.self_and_ancestors(it)))
    }

    /// Whether an ancestor has one of these roles.
    pub fn is_inside(&self, id: NodeId, roles: &[&str]) -> bool {
        self.ancestors(id).any(|above| roles.contains(&&*self[above].role))
    }

    /// The nearest row, list item or the like around the node.
    pub fn row(&self, id: NodeId) -> Option<NodeId> {
        self.ancestors(id).find(|above| roles::is_item(&self[*above].role))
    }

    /// The node and everything in it.
    pub fn subtree(&self, id: NodeId) -> Range<NodeId> {
        id..self.ends.get(id).copied().unwrap_or(id)
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let inside = move |next: NodeId| (next < self.ends[id]).then_some(next);
        std::iter::successors(inside(id + 1), move |child| inside(self.ends[*child]))
    }

    pub fn find_reference(&self, reference: &str) -> Option<NodeId> {
        self.nodes.iter().position(|node| node.reference == reference)
    }

    pub fn find_handle(&self, handle: ElementHandle) -> Option<NodeId> {
        self.nodes.iter().position(|node| node.handle == Some(handle))
    }

    /// Maps many handles to nodes, leaving out the elements that are not displayed.
    pub fn node_finder(&self) -> impl Fn(&[ElementHandle]) -> Vec<NodeId> + use<> {
        let ids: HashMap<ElementHandle, NodeId> =
            self.ids().filter_map(|id| Some((self[id].handle?, id))).collect();
        move |handles| handles.iter().filter_map(|handle| ids.get(handle).copied()).collect()
    }

    /// The text inside a node. A recording omits text that repeats a name, so for recorded nodes
    /// the name of a childless node is used instead.
    pub fn text(&self, id: NodeId) -> String {
        let mut joined = String::new();
        let mut block_ends = Vec::new();
        for inner in self.subtree(id) {
            let node = &self[inner];
            let recorded = node.handle.is_none() && node.block;
            while block_ends.pop_if(|end| *end <= inner).is_some() {
                joined.push(' ');
            }
            if node.block {
                joined.push(' ');
                block_ends.push(self.ends[inner]);
            }
            if node.is_text() || (recorded && self.subtree(inner).len() == 1) {
                joined.push_str(&node.name);
            }
        }
        text::normalize(&joined)
    }

    /// What a user would call the node: its name, or else its text.
    pub fn label(&self, id: NodeId) -> String {
        let name = text::readable(&self[id].name);
        if name.is_empty() && !roles::takes_input(&self[id].role) {
            return text::readable(&self.text(id));
        }
        name
    }

    /// A field's labels. A label that wraps a select includes its options' text, which is removed.
    pub fn labels(&self, id: NodeId) -> Vec<String> {
        let inner = || {
            self.subtree(id)
                .filter(|inner| self[*inner].is_text())
                .map(|inner| self[inner].name.trim())
        };
        let without = |label: String, option: &str| match label.rfind(option) {
            Some(at) if !option.is_empty() => {
                format!("{}{}", &label[..at], &label[at + option.len()..])
            }
            _ => label,
        };
        let is_around = self[id].tag == "select"
            && self.ancestors(id).take(3).any(|above| self[above].tag == "label");
        let own = |label: &String| inner().filter(|_| is_around).fold(label.clone(), without);
        self[id].labels.iter().map(own).filter(|label| !label.trim().is_empty()).collect()
    }

    /// The field that a label, or all of a label's text, belongs to.
    pub fn labelled_field(&self, id: NodeId) -> Option<NodeId> {
        let label =
            self.self_and_ancestors(id).take(3).find(|above| self[*above].tag == "label")?;
        let field = match self[label].attribute("for") {
            Some(own) => self.ids().find(|other| self[*other].attribute("id") == Some(own)),
            None => self.subtree(label).find(|inner| self[*inner].tag == "input"),
        };
        field.filter(|_| !roles::is_control(&self[id].role) && self.text(id) == self.text(label))
    }

    /// Whether this page has an element with the role and label that `id` has on `other`.
    pub fn has_equivalent(&self, other: &Snapshot, id: NodeId) -> bool {
        let label = other.label(id);
        self.ids().any(|own| self[own].role == other[id].role && self.label(own) == label)
    }

    /// Whether the two differ at most in bounding boxes, which scrolling alone can change.
    pub fn has_same_nodes(&self, other: &Snapshot) -> bool {
        let undrawn = |node: &Node| Node { bounds: None, ..node.clone() };
        self.nodes.iter().map(undrawn).eq(other.nodes.iter().map(undrawn))
    }

    /// The words of every name and text inside a node.
    pub fn words(&self, id: NodeId) -> BTreeSet<String> {
        self.subtree(id).flat_map(|inner| text::words(&self[inner].name)).collect()
    }

    /// The texts inside a live node as a recording has them: adjacent spans run together.
    pub fn text_runs(&self, id: NodeId) -> Vec<String> {
        let is_inline = |node: &Node| node.role == GENERIC && !node.block;
        let holder = |inner: NodeId| self.ancestors(inner).find(|above| !is_inline(&self[*above]));
        let parts: Vec<NodeId> =
            self.subtree(id).filter(|inner| !is_inline(&self[*inner])).collect();
        let continues = |last: &NodeId, next: &NodeId| {
            self[*last].is_text()
                && self[*next].is_text()
                && !self[*next].block
                && holder(*last) == holder(*next)
        };
        let runs = parts.chunk_by(continues).filter(|run| run.len() > 1);
        runs.map(|run| run.iter().map(|inner| self[*inner].name.as_str()).collect()).collect()
    }

    /// The text node before a control, or after a checkable one, with no other field between them.
    pub fn caption(&self, id: NodeId) -> Option<NodeId> {
        let is_control = |node: &Node| roles::is_control(&node.role);
        let is_caption = |other: &NodeId| {
            self[*other].is_text()
                && text::has_letters(&self[*other].name)
                && !self.ancestors(*other).any(|above| is_control(&self[above]))
        };
        let ticks = roles::is_checkable(&self[id].role);
        self.ancestors(id).take(4).find_map(|container| {
            let open = |other: &NodeId| !roles::takes_input(&self[*other].role);
            let before = (container..id).rev().take_while(open).find(is_caption);
            let after = (self.ends[id]..self.ends[container]).take_while(open).find(is_caption);
            if ticks { after.or(before) } else { before }
        })
    }

    /// The page's text on one line, without what is only typed into a field.
    pub fn full_text(&self) -> String {
        let is_field = |node: &Node| {
            matches!(&*node.role, "textbox" | "searchbox" | "spinbutton" | "combobox")
                || node.attribute("contenteditable").is_some_and(|it| it != "false")
        };
        let is_said = |id: &NodeId| {
            let is_leaf = || !self.subtree(*id).skip(1).any(|inner| !self[inner].name.is_empty());
            // A recording omits the text that repeats a name, and a live page does not.
            (self[*id].is_text() || self[*id].handle.is_none() && is_leaf())
                && !self.ancestors(*id).any(|above| is_field(&self[above]))
        };
        text::normalize(
            &self.ids().filter(is_said).map(|id| &*self[id].name).collect::<Vec<_>>().join(" "),
        )
    }

    /// The tree as indented lines, for the report of a step failure.
    pub fn outline(&self) -> String {
        let mut out = format!("# {}\n", self.url);
        for id in self.ids() {
            let node = &self[id];
            let name = text::readable(&node.name);
            let repeats = self.ancestors(id).take(3).any(|above| self[above].name == name);
            if node.role == GENERIC || (node.is_text() && (name.is_empty() || repeats)) {
                continue;
            }
            let depth = self.ancestors(id).filter(|above| self[*above].role != GENERIC).count();
            let name = if name.is_empty() { name } else { format!(" {}", text::quoted(&name)) };
            out += &format!("{}- {}{name}\n", "  ".repeat(depth), node.role);
        }
        out
    }
}
