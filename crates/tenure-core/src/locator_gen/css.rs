//! The last resort: CSS from attributes that a person chose. Every one carries a caveat.

use super::Candidate;
use crate::dom::{Node, NodeId, Snapshot, roles};
use crate::locator::css::{attribute, string};
use crate::locator::{Attribute, Locator, Match, Part};
use crate::text::{self, pattern, volatile};

const IDENTIFYING: [&str; 7] =
    ["name", "data-test", "data-cy", "data-qa", "data-action", "href", "src"];

pub fn own(node: &Node) -> Vec<Candidate> {
    let is_lasting = |value: &&str| {
        !value.contains("//") && !value.split(['/', '=', '?']).any(volatile::looks_generated)
    };
    let attribute = |name: &str| {
        let value = node.attribute(name).filter(is_lasting)?;
        Some(format!("{}[{name}={}]", node.tag, string(value)))
    };
    let selectors = id(node).into_iter().chain(IDENTIFYING.into_iter().filter_map(attribute));
    selectors.chain(classes(node)).chain(attribute("type")).map(candidate).collect()
}

pub fn container(node: &Node) -> Vec<Candidate> {
    let tag =
        matches!(&*node.tag, "section" | "form" | "fieldset" | "details").then(|| node.tag.clone());
    id(node).into_iter().chain(classes(node).take(2)).chain(tag).map(candidate).collect()
}

/// `div:has(> p > button)`: elements that hold something like `inner` the way `outer` does.
pub(super) fn holding(page: &Snapshot, outer: NodeId, inner: NodeId) -> Candidate {
    let mut path: Vec<&str> =
        page.lineage(inner).take_while(|id| *id != outer).map(|id| &*page[id].tag).collect();
    path.reverse();
    candidate(format!("{}:has(> {})", page[outer].tag, path.join(" > ")))
}

/// For flat forms, where a caption and its field share no container of their own.
pub(super) fn after_caption(page: &Snapshot, id: NodeId) -> Vec<Candidate> {
    let Some(caption) = page.caption(id).filter(|_| page.label(id).is_empty()) else {
        return Vec::new();
    };
    let (wording, tag) = (string(&text::readable(&page[caption].name)), &page[id].tag);
    [format!(":text-is({wording}) + {tag}"), format!(":text-is({wording}) + * {tag}")]
        .map(candidate)
        .to_vec()
}

/// In the selector syntax that Playwright documents, for where only a string will do.
pub fn as_selector(locator: &Locator, test_id_attribute: &str) -> Option<String> {
    let each = locator.0.iter().map(|part| match part {
        Part::Selector(selector) => Some(selector.clone()),
        Part::TestId(Match::Exact(id)) => Some(attribute(test_id_attribute, id)),
        Part::Role { role, name: None, options } if options.is_empty() => {
            Some(format!("role={role}"))
        }
        Part::Role { role, name: Some(name), options } if options.is_empty() => {
            // Here a name is matched whole, and a row's name is all of its text.
            let is_part = roles::is_item(role) && matches!(name, Match::Loose(_));
            let operator = if is_part { "*=" } else { "=" };
            Some(format!("role={role}[name{operator}{}]", string(name.literal()?)))
        }
        Part::By(Attribute::Text, text) => Some(format!("text={}", string(text.literal()?))),
        Part::HasText { text, negated: false } => {
            Some(format!(":scope:has-text({})", string(text.literal()?)))
        }
        Part::By(Attribute::Placeholder, text) => Some(attribute("placeholder", text.literal()?)),
        Part::By(Attribute::Title, text) => Some(attribute("title", text.literal()?)),
        _ => None,
    });
    let bare_tag = pattern!(r"(^| >> )([\w.#-]+) >> :scope:");
    Some(
        bare_tag.replace_all(&each.collect::<Option<Vec<_>>>()?.join(" >> "), "$1$2:").into_owned(),
    )
}

fn id(node: &Node) -> Option<String> {
    node.attribute("id").filter(|id| is_chosen(id)).map(|id| format!("#{id}"))
}

fn classes(node: &Node) -> impl Iterator<Item = String> {
    let state = pattern!(
        r"^(is-|has-|(active|selected|open|focus|focused|hover|disabled|checked|odd|even|first|last|show|visible|flex|grid|block|relative|absolute)$)"
    );
    let names = node.attribute("class").unwrap_or_default().split_whitespace();
    names
        .filter(|name| is_chosen(name) && !state.is_match(name))
        .take(3)
        .map(|name| format!(".{name}"))
}

fn is_chosen(name: &str) -> bool {
    pattern!(r"^[A-Za-z_][\w-]*$").is_match(name) && !volatile::looks_generated(name)
}

fn candidate(selector: String) -> Candidate {
    let caveat =
        format!("no role, name or test id singles it out, so it relies on the CSS {selector}");
    Candidate { locator: Part::Selector(selector).into(), caveat: Some(caveat) }
}
