//! Turns the data's flat lists of elements into what the probe and `record` would have given.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use tenure_core::matcher::benchmark::{self, BaselineEntry, Node, NodeId, Snapshot, TEXT};

/// A request does not say which address its page has.
const ADDRESS: &str = "https://page.invalid/";

#[derive(Clone, Deserialize)]
pub struct Element {
    tag: String,
    id: String,
    name: String,
    pub href: String,
    classes: Vec<String>,
    is_button: bool,
    pub text: String,
    neighbor_text: String,
    #[serde(rename = "box")]
    bounds: [f64; 4],
    xpath: String,
    id_xpath: String,
}

pub struct Page {
    pub snapshot: Snapshot,
    /// Each element's node, in the order in which they were given.
    pub nodes: Vec<Option<NodeId>>,
}

/// One step of an XPath. Only some have an element that was given.
#[derive(Default)]
struct Branch<'a> {
    tag: &'a str,
    /// Among its siblings of the same tag, from 1.
    rank: usize,
    id: &'a str,
    element: Option<(usize, &'a Element)>,
    children: Vec<usize>,
}

impl Page {
    pub fn of(elements: &[&Element]) -> Self {
        let mut writer =
            Writer { tree: tree(elements), nodes: Vec::new(), placed: vec![None; elements.len()] };
        writer.write(0, 0, &mut "");
        Self { snapshot: Snapshot::new(ADDRESS.into(), writer.nodes), nodes: writer.placed }
    }

    pub fn index_of(&self, node: NodeId) -> Option<usize> {
        self.nodes.iter().position(|each| *each == Some(node))
    }
}

/// What `record` would store for each target. The targets are all that is known of the old page,
/// so they are each other's only lookalikes.
pub fn baseline_entries(targets: &[&Element]) -> Vec<Option<BaselineEntry>> {
    let page = Page::of(targets);
    let capture = |(target, node): (&&Element, &Option<NodeId>)| {
        let mut baseline_entry = benchmark::capture(&page.snapshot, (*node)?)?;
        // On so bare a page these would name other targets, and not what really stood there.
        for fingerprint in baseline_entry.lookalikes.iter_mut().chain([&mut baseline_entry.element])
        {
            let texts = [
                &mut fingerprint.row_title,
                &mut fingerprint.section,
                &mut fingerprint.before,
                &mut fingerprint.after,
            ];
            texts.into_iter().for_each(String::clear);
        }
        baseline_entry.layout.as_mut()?.nearby = vec![target.neighbor_text.clone()];
        Some(baseline_entry)
    };
    targets.iter().zip(&page.nodes).map(capture).collect()
}

/// The body comes first.
fn tree<'a>(elements: &[&'a Element]) -> Vec<Branch<'a>> {
    let mut tree = vec![Branch { tag: "body", ..Branch::default() }];
    let mut known: HashMap<(usize, &str), usize> = HashMap::new();
    for (index, element) in elements.iter().enumerate() {
        let mut lineage = vec![0];
        for step in element.xpath.split('/').skip(3) {
            let parent = lineage[lineage.len() - 1];
            lineage.push(*known.entry((parent, step)).or_insert_with(|| {
                let (tag, rank) = step.trim_end_matches(']').split_once('[').unwrap_or((step, ""));
                let branch = tree.len();
                tree.push(Branch { tag, rank: rank.parse().unwrap_or(1), ..Branch::default() });
                tree[parent].children.push(branch);
                branch
            }));
        }
        tree[lineage[lineage.len() - 1]].element = Some((index, element));
        let anchor = element.id_xpath.strip_prefix("//*[@id='").and_then(|it| it.split_once("']"));
        if let Some((id, below)) = anchor
            && let Some(holder) = lineage.iter().rev().nth(below.matches('/').count())
        {
            tree[*holder].id = id;
        }
    }
    // Targets come in any order. Siblings of one tag trade places until their ranks rise.
    for parent in 0..tree.len() {
        let mut ranked = tree[parent].children.clone();
        ranked.sort_by_key(|child| tree[*child].rank);
        let next = |child: &usize| {
            let at = ranked.iter().position(|other| tree[*other].tag == tree[*child].tag)?;
            Some(ranked.remove(at))
        };
        tree[parent].children = tree[parent].children.iter().filter_map(next).collect();
    }
    tree
}

struct Writer<'a> {
    tree: Vec<Branch<'a>>,
    nodes: Vec<Node>,
    placed: Vec<Option<NodeId>>,
}

impl<'a> Writer<'a> {
    /// `outer` is what is left of the text of the nearest given ancestor. Whatever part of it no
    /// descendant shows becomes a run of text.
    fn write(&mut self, branch: usize, depth: usize, outer: &mut &'a str) {
        let Branch { tag, id, element, .. } = self.tree[branch];
        let Some((index, element)) = element else {
            self.nodes.push(unlisted(tag, id, depth));
            return self.write_children(branch, depth + 1, outer);
        };
        if let Some((before, after)) = outer.split_once(&element.text) {
            self.write_text(before, depth);
            *outer = after;
        }
        self.placed[index] = Some(self.nodes.len());
        self.nodes.push(listed(element, depth));
        let mut own = if element.tag == "input" { "" } else { &*element.text };
        self.write_children(branch, depth + 1, &mut own);
        self.write_text(own, depth + 1);
    }

    fn write_children(&mut self, branch: usize, depth: usize, outer: &mut &'a str) {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for child in self.tree[branch].children.clone() {
            let Branch { tag, rank, .. } = self.tree[child];
            // A rank shows that there were siblings before it, though the data has none of them.
            let count = counts.entry(tag).or_default();
            self.nodes.extend((*count + 1..rank).map(|_| unlisted(tag, "", depth)));
            *count = rank;
            self.write(child, depth, outer);
        }
    }

    fn write_text(&mut self, text: &str, depth: usize) {
        if !text.trim().is_empty() {
            let name = format!(" {} ", text.trim());
            self.nodes.push(Node { depth, role: TEXT.into(), name, ..Node::default() });
        }
    }
}

/// An element that only an XPath tells of. It cannot be an answer.
fn unlisted(tag: &str, id: &str, depth: usize) -> Node {
    Node {
        depth,
        role: role(tag).into(),
        tag: tag.into(),
        attributes: attributes([("id", id)]),
        unseen: true,
        ..Node::default()
    }
}

fn listed(element: &Element, depth: usize) -> Node {
    let Element { tag, text, href, .. } = element;
    let role = match &**tag {
        "a" if href.is_empty() => "",
        "input" if element.is_button => "button",
        tag => role(tag),
    };
    let shown = match (&**tag, role) {
        ("input", "button") => ("value", &**text),
        ("input", _) => ("placeholder", &**text),
        _ => ("value", ""),
    };
    let is_named = matches!(role, "link" | "button" | "heading" | "textbox");
    let bounds = element.bounds.map(|each| each.round() as i32);
    Node {
        depth,
        role: role.into(),
        name: if is_named { text.clone() } else { String::new() },
        tag: tag.clone(),
        attributes: attributes([
            ("id", &element.id),
            ("name", &element.name),
            ("class", &element.classes.join(" ")),
            // The data has resolved `#` against the page's address.
            ("href", if href.ends_with('#') { "#" } else { href }),
            shown,
        ]),
        unseen: bounds[2] <= 1 || bounds[3] <= 1,
        bounds: Some(bounds),
        ..Node::default()
    }
}

fn attributes<const N: usize>(all: [(&str, &str); N]) -> BTreeMap<String, String> {
    let given = all.into_iter().filter(|(_, value)| !value.is_empty());
    given.map(|(name, value)| (name.into(), value.into())).collect()
}

fn role(tag: &str) -> &'static str {
    match tag {
        "a" => "link",
        "article" => "article",
        "aside" => "complementary",
        "button" => "button",
        "footer" => "contentinfo",
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "heading",
        "header" => "banner",
        "input" | "textarea" => "textbox",
        "li" => "listitem",
        "main" => "main",
        "nav" => "navigation",
        "ol" | "ul" => "list",
        "p" => "paragraph",
        "select" => "combobox",
        "table" => "table",
        "td" => "cell",
        "th" => "columnheader",
        "tr" => "row",
        _ => "",
    }
}
