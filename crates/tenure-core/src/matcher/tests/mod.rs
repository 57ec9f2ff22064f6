//! Tests of the matcher on small pages, and their helpers.

mod digests;
mod drift;
mod policy;
mod test_ids;

use super::{ActionKind, BaselineEntry, Fingerprinter, KnownTexts, LocatorIntent, benchmark};
use crate::dom::{Node, NodeId, Snapshot, TEXT};
use crate::locator::Locator;

/// One element a line or before each `;`, indented under its parent: `tag attribute=value @left,top "text`. The
/// text of an `input` is its label, and `+` in a value is a space.
fn page(outline: &str) -> Snapshot {
    let mut nodes = vec![Node { tag: "body".into(), ..Node::default() }];
    for line in outline.split([';', '\n']) {
        let depth = 1 + line.len() - line.trim_start().len();
        let (markup, text) = line.split_once('"').unwrap_or((line, ""));
        let mut parts = markup.split_whitespace();
        let tag = parts.next().unwrap();
        let role = match tag {
            "a" => "link",
            "button" => "button",
            "h1" | "h2" => "heading",
            "input" if markup.contains("type=checkbox") => "checkbox",
            "input" if markup.contains("type=search") => "searchbox",
            "input" => "textbox",
            "header" => "banner",
            "footer" => "contentinfo",
            "li" => "listitem",
            "dialog" => "dialog",
            "nav" => "navigation",
            _ => "",
        };
        let mut node = Node { depth, tag: tag.into(), role: role.into(), ..Node::default() };
        node.unseen = text.is_empty() && !matches!(tag, "input" | "button");
        node.block = true;
        if matches!(role, "link" | "button" | "heading") {
            node.name = text.into();
        }
        for part in parts {
            if let Some((left, top)) = part.strip_prefix('@').and_then(|at| at.split_once(',')) {
                node.bounds = Some([left.parse().unwrap(), top.parse().unwrap(), 80, 24]);
            } else if let Some((name, value)) = part.split_once('=') {
                node.attributes.insert(name.into(), value.replace('+', " "));
            }
        }
        node.labels.extend((tag == "input" && !text.is_empty()).then(|| text.to_owned()));
        nodes.push(node);
        if !text.is_empty() && tag != "input" {
            let (role, name) = (TEXT.into(), text.into());
            nodes.push(Node { depth: depth + 1, role, name, ..Node::default() });
        }
    }
    Snapshot::new("https://shop.test/".into(), nodes)
}

/// The element with the attribute `meant=yes`, which the matcher does not read.
fn expected_node(page: &Snapshot) -> Option<NodeId> {
    page.ids().find(|id| page[*id].attribute("meant").is_some())
}

fn fingerprinter(page: &Snapshot) -> Fingerprinter<'_> {
    Fingerprinter { page, test_id_attribute: "data-testid", dynamic_values: &[], locator: "" }
}

fn intent(selector: &str, action: ActionKind) -> LocatorIntent {
    LocatorIntent::new(&Locator::from_selector(selector).unwrap(), action)
}

fn record_baseline(old: &str) -> BaselineEntry {
    let old = page(old);
    benchmark::capture(&old, expected_node(&old).unwrap()).unwrap()
}

/// The entry for the `old` page, as it is read on the `new` one.
fn baseline_on(new: &Snapshot, old: &str) -> BaselineEntry {
    record_baseline(old).with_texts(&KnownTexts::of_page(&fingerprinter(new)))
}
