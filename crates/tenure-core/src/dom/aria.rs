//! Parses the ARIA snapshots in Playwright MCP's recordings.
//!
//! They look like YAML, but every node is one line whose key has its own grammar, and a snapshot
//! may be only a diff against the previous one. So they are parsed line by line.

use super::{GENERIC, Node, Snapshot, TEXT};
use crate::text::{self, pattern};

/// `previous` fills in what an incremental snapshot leaves out.
pub fn parse(source: &str, previous: Option<&Snapshot>) -> Snapshot {
    let mut nodes: Vec<Node> = Vec::new();
    let mut changed_roots = Vec::new();
    for line in source.lines() {
        let Some(entry) = line.trim_start().strip_prefix("- ") else { continue };
        let depth = (line.len() - line.trim_start().len()) / 2;
        let (key, value) = split_entry(entry.trim_end());
        let key = key.strip_prefix("<changed> ").map_or(key.as_str(), |rest| {
            changed_roots.push(nodes.len());
            rest
        });
        if let Some(reference) = key.strip_suffix(" [unchanged]") {
            let reference = reference.trim_start_matches("ref=");
            nodes.extend(
                previous.map(|old| copy_subtree(old, reference, depth)).unwrap_or_default(),
            );
        } else if let Some(property) = key.strip_prefix('/') {
            let name = if property == "url" { "href" } else { property };
            if let Some(owner) = nodes.iter_mut().rfind(|node| node.depth < depth) {
                owner.attributes.insert(name.to_owned(), value);
            }
        } else if key == TEXT {
            nodes.push(text_node(depth, &value));
        } else {
            let node = parse_element(key, depth);
            // A field's value is not text of the page.
            let is_value = super::roles::takes_input(&node.role);
            nodes.push(node);
            if !value.is_empty() && !is_value {
                nodes.push(text_node(depth + 1, &value));
            }
        }
    }
    let parsed = Snapshot::new(String::new(), nodes);
    match previous {
        Some(old) if parsed.nodes.is_empty() => old.clone(),
        Some(old) => apply_changes(old, &parsed, &changed_roots).unwrap_or(parsed),
        None => parsed,
    }
}

/// `old` with each changed subtree swapped in; `None` if `changes` is a whole new page.
fn apply_changes(old: &Snapshot, changes: &Snapshot, roots: &[usize]) -> Option<Snapshot> {
    let mut page: Option<Snapshot> = None;
    for &root in roots.iter().filter(|root| changes.nodes.get(**root).is_some()) {
        let current = page.as_ref().unwrap_or(old);
        let place = current.find_reference(&changes[root].reference)?;
        let mut nodes = current.nodes.clone();
        nodes.splice(current.subtree(place), subtree_at_depth(changes, root, current[place].depth));
        page = Some(Snapshot::new(String::new(), nodes));
    }
    page
}

fn copy_subtree(old: &Snapshot, reference: &str, depth: usize) -> Vec<Node> {
    old.find_reference(reference).map(|root| subtree_at_depth(old, root, depth)).unwrap_or_default()
}

fn subtree_at_depth(tree: &Snapshot, root: usize, depth: usize) -> Vec<Node> {
    let shift = |node: &Node| Node { depth: node.depth - tree[root].depth + depth, ..node.clone() };
    tree.nodes[tree.subtree(root)].iter().map(shift).collect()
}

fn text_node(depth: usize, value: &str) -> Node {
    Node {
        depth,
        role: TEXT.to_owned(),
        name: text::normalize(value),
        block: true,
        ..Node::default()
    }
}

/// `role "name" [attribute] [ref=e1]`
fn parse_element(key: &str, depth: usize) -> Node {
    let (role, rest) = key.split_once(' ').unwrap_or((key, ""));
    let quoted = pattern!(r#"^"(?:[^"\\]|\\.)*""#).find(rest);
    let (name, flags) = match quoted {
        Some(name) => (unquote(name.as_str()), &rest[name.end()..]),
        // A name that starts and ends with a slash is written bare.
        None => match rest.rfind('/').filter(|_| rest.starts_with('/')) {
            Some(end) => (rest[..=end].to_owned(), &rest[end + 1..]),
            None => (String::new(), rest),
        },
    };
    let reference = pattern!(r"\[ref=(\w+)\]").captures(flags).map(|found| found[1].to_owned());
    Node {
        depth,
        role: if role == "generic" { GENERIC } else { role }.to_owned(),
        name: text::normalize(&name),
        reference: reference.unwrap_or_default(),
        selected: flags.contains("[selected]"),
        block: true,
        ..Node::default()
    }
}

/// Splits `key: value`. A key that holds `: ` is in single quotes.
fn split_entry(entry: &str) -> (String, String) {
    if let Some(found) = pattern!(r"^'((?:[^']|'')*)'(?::\s*(.*))?$").captures(entry) {
        let value = found.get(2).map_or("", |value| value.as_str());
        return (found[1].replace("''", "'"), unquote(value));
    }
    match entry.split_once(": ") {
        Some((key, value)) => (key.to_owned(), unquote(value)),
        None => (entry.trim_end_matches(':').to_owned(), String::new()),
    }
}

fn unquote(value: &str) -> String {
    if !value.starts_with('"') {
        return value.to_owned();
    }
    serde_json::from_str(value).unwrap_or_else(|_| value.trim_matches('"').to_owned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PAGE: &str = r#"
- main [ref=e1]:
  - 'button "Theme (now: it''s \"dark\")" [ref=e2] [cursor=pointer]'
  - listitem [ref=e3]:
    - text: The note
    - link "Milk" [ref=e4]:
      - /url: "/notes?id=1"
    - text: was saved.
  - textbox "Password" [ref=e5]: hunter22
"#;

    #[test]
    fn reads_names_texts_and_links() {
        let page = parse(PAGE, None);
        let at = |reference| page.find_reference(reference).unwrap();
        assert_eq!(page[at("e2")].name, r#"Theme (now: it's "dark")"#);
        assert_eq!(page.text(at("e3")), "The note Milk was saved.");
        assert_eq!(page[at("e4")].attribute("href"), Some("/notes?id=1"));
        assert!(!page.text(0).contains("hunter22"));
    }

    #[test]
    fn a_difference_is_applied_to_the_snapshot_before() {
        let difference =
            "- <changed> listitem [ref=e3]:\n  - ref=e4 [unchanged]\n  - button \"Undo\" [ref=e9]";
        let page = parse(difference, Some(&parse(PAGE, None)));
        assert_eq!(page.text(page.find_reference("e3").unwrap()), "Milk Undo");
        assert_eq!(page.parent(page.find_reference("e5").unwrap()), Some(0));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_lines_make_a_tree(
            source in r#"( {0,6}- (<changed> |ref=e[1-5] \[unchanged\]|[a-z/'":\\ é]{0,9}|\[ref=e[1-5]\]){0,3}\n){0,9}"#
        ) {
            let page = parse(&source, Some(&parse(PAGE, None)));
            for id in page.ids() {
                prop_assert!(page.ancestors(id).all(|above| page.subtree(above).contains(&id)));
            }
        }
    }
}
