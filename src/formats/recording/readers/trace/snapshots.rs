//! Rebuilds pages from a trace's DOM snapshots, which refer to earlier ones for unchanged nodes.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

use tempfile::SpooledTempFile;

use super::archive::LazyObject;
use super::document::{Node, TraceDocument};
use crate::sys::error::{Error, Result};

const MAX_BYTES_IN_MEMORY: usize = 8 << 20;
/// References can multiply, so a rebuilt page's size is limited.
const MAX_NODES: usize = 500_000;
const MAX_DEPTH: usize = 1_000;

/// The snapshots of main frames, in order.
pub struct Snapshots {
    all: Vec<Snapshot>,
    /// Their markup, unparsed. In a large trace it goes to a temporary file that has no name.
    markup: RefCell<SpooledTempFile>,
    /// One could not be read. References in later ones would resolve wrongly, so none are added.
    pub has_gap: bool,
}

struct Snapshot {
    call_id: String,
    page_id: Option<String>,
    frame_id: String,
    phase: String,
    url: Option<String>,
    markup: Range<u64>,
}

impl Default for Snapshots {
    fn default() -> Self {
        let markup = RefCell::new(SpooledTempFile::new(MAX_BYTES_IN_MEMORY));
        Self { all: Vec::new(), markup, has_gap: false }
    }
}

impl Snapshots {
    pub fn add(&mut self, snapshot: &LazyObject) -> Result<()> {
        if self.has_gap || snapshot.get("isMainFrame") != Some(true) {
            return Ok(());
        }
        let html = snapshot.raw("html").map_or("", |json| json.get());
        let written = self.markup.get_mut().write_all(html.as_bytes());
        written.map_err(Error::file("write in", &std::env::temp_dir()))?;
        let start = self.all.last().map_or(0, |last| last.markup.end);
        self.all.push(Snapshot {
            call_id: snapshot.text("callId"),
            page_id: snapshot.get("pageId"),
            frame_id: snapshot.text("frameId"),
            phase: snapshot.get("phase").unwrap_or_else(|| snapshot.text("snapshotName")),
            url: snapshot.get("frameUrl"),
            markup: start..start + html.len() as u64,
        });
        Ok(())
    }

    pub fn pages_by_call(&self) -> HashMap<&str, &str> {
        self.all
            .iter()
            .filter_map(|each| Some((&*each.call_id, each.page_id.as_deref()?)))
            .collect()
    }

    pub fn find(&self, call_id: &str, phase: &str) -> Option<usize> {
        self.all.iter().position(|each| each.call_id == call_id && each.phase.starts_with(phase))
    }

    pub fn last(&self) -> Option<TraceDocument> {
        self.document(self.all.len().checked_sub(1).filter(|_| !self.has_gap)?)
    }

    /// Resolves references from the newest snapshot to the oldest, so that each is parsed at most
    /// once and only one is in memory beside the result.
    pub fn document(&self, index: usize) -> Option<TraceDocument> {
        let wanted = &self.all[index];
        let frame: Vec<&Snapshot> =
            self.all[..=index].iter().filter(|each| each.frame_id == wanted.frame_id).collect();
        let mut root = self.parse(wanted)?;
        let mut references = References::default();
        references.collect(&mut root, frame.len() - 1, 0)?;
        while let Some((earlier, slots)) = references.by_snapshot.pop_last() {
            let source = self.parse(frame[earlier])?;
            let mut nodes = Vec::new();
            collect_post_order(&source, &mut nodes);
            for Slot { node, position, depth } in slots {
                *node = Node::clone(nodes.get(position)?);
                references.collect(node, earlier, depth)?;
            }
        }
        drop(references);
        Some(TraceDocument { url: wanted.url.clone()?, root })
    }

    /// `None` if the markup is nested too deeply for the JSON parser.
    fn parse(&self, snapshot: &Snapshot) -> Option<Node> {
        let Range { start, end } = snapshot.markup;
        let mut json = vec![0; (end - start) as usize];
        let mut markup = self.markup.borrow_mut();
        markup.seek(SeekFrom::Start(start)).and_then(|_| markup.read_exact(&mut json)).ok()?;
        serde_json::from_slice(&json).ok()
    }
}

/// The references of a page that are yet to be resolved.
#[derive(Default)]
struct References<'a> {
    by_snapshot: BTreeMap<usize, Vec<Slot<'a>>>,
    nodes_seen: usize,
}

struct Slot<'a> {
    node: &'a mut Node,
    position: usize,
    depth: usize,
}

impl<'a> References<'a> {
    /// `node` comes from the frame's snapshot at `index`. `None` if it is invalid or too large.
    fn collect(&mut self, node: &'a mut Node, index: usize, depth: usize) -> Option<()> {
        self.nodes_seen += 1;
        if self.nodes_seen > MAX_NODES || depth >= MAX_DEPTH {
            return None;
        }
        match *node {
            Node::Reference { back, position } => {
                let earlier = index.checked_sub(back).filter(|_| back > 0)?;
                self.by_snapshot.entry(earlier).or_default().push(Slot { node, position, depth });
            }
            Node::Element { ref mut children, .. } => {
                for child in children {
                    self.collect(child, index, depth + 1)?;
                }
            }
            Node::Text(_) => {}
        }
        Some(())
    }
}

/// A reference names a node by its position in this order, which leaves out other references.
fn collect_post_order<'a>(node: &'a Node, all: &mut Vec<&'a Node>) {
    if let Node::Element { children, .. } = node {
        children.iter().for_each(|child| collect_post_order(child, all));
    }
    if !matches!(node, Node::Reference { .. }) {
        all.push(node);
    }
}
