//! CSS locators built from handwritten attributes. They are the last resort, so each has a caveat.

use super::LocatorCandidate;
use crate::dom::{Node, NodeId, Snapshot, roles};
use crate::locator::css::{attribute, string, test_id};
use crate::locator::{GetBy, Locator, LocatorPart, TextMatch};
use crate::text::lexicon::{IDENTIFYING_ATTRIBUTE, UNSTABLE_CLASS};
use crate::text::{self, pattern, volatile};

pub fn for_element(node: &Node) -> Vec<LocatorCandidate> {
    let is_stable = |value: &&str| {
        !value.contains("//") && !value.split(['/', '=', '?']).any(volatile::looks_generated)
    };
    let attribute = |name: &str| {
        let value = node.attribute(name).filter(is_stable)?;
        Some(format!("{}[{name}={}]", node.tag, string(value)))
    };
    let selectors = id_selector(node)
        .into_iter()
        .chain(IDENTIFYING_ATTRIBUTE.entries().into_iter().filter_map(attribute));
    selectors.chain(class_selectors(node)).chain(attribute("type")).map(css_candidate).collect()
}

pub fn for_container(node: &Node) -> Vec<LocatorCandidate> {
    let tag =
        matches!(&*node.tag, "section" | "form" | "fieldset" | "details").then(|| node.tag.clone());
    let selectors = id_selector(node).into_iter().chain(class_selectors(node).take(2));
    selectors.chain(tag).map(css_candidate).collect()
}

/// A selector such as `div:has(> p > button)`, from the tags on the path from `outer` to `inner`.
pub(super) fn has_child_path(page: &Snapshot, outer: NodeId, inner: NodeId) -> LocatorCandidate {
    let within = page.self_and_ancestors(inner).take_while(|id| *id != outer);
    let mut path: Vec<&str> = within.map(|id| &*page[id].tag).collect();
    path.reverse();
    css_candidate(format!("{}:has(> {})", page[outer].tag, path.join(" > ")))
}

/// For flat forms, where a caption and its field share no container of their own.
pub(super) fn after_caption(page: &Snapshot, id: NodeId) -> Vec<LocatorCandidate> {
    let Some(caption) = page.caption(id).filter(|_| page.label(id).is_empty()) else {
        return Vec::new();
    };
    let (wording, tag) = (string(&text::readable(&page[caption].name)), &page[id].tag);
    [format!(":text-is({wording}) + {tag}"), format!(":text-is({wording}) + * {tag}")]
        .map(css_candidate)
        .to_vec()
}

/// The locator in Playwright's documented selector syntax, for APIs that only take a string.
pub fn to_selector(locator: &Locator, test_id_attribute: &str) -> Option<String> {
    let each = locator.0.iter().map(|part| match part {
        LocatorPart::Selector(selector) => Some(selector.clone()),
        LocatorPart::TestId(TextMatch::Exact(id)) => Some(test_id(test_id_attribute, id)),
        LocatorPart::Role { role, name: None, options } if options.is_empty() => {
            Some(format!("role={role}"))
        }
        LocatorPart::Role { role, name: Some(name), options } if options.is_empty() => {
            // This syntax matches the whole name, and a row's name is all of its text.
            let is_part = roles::is_item(role) && matches!(name, TextMatch::Loose(_));
            let operator = if is_part { "*=" } else { "=" };
            Some(format!("role={role}[name{operator}{}]", string(name.literal()?)))
        }
        LocatorPart::By(GetBy::Text, text) => Some(format!("text={}", string(text.literal()?))),
        LocatorPart::HasText { text, negated: false } => {
            Some(format!(":scope:has-text({})", string(text.literal()?)))
        }
        LocatorPart::By(GetBy::Placeholder, text) => {
            Some(attribute("placeholder", text.literal()?))
        }
        LocatorPart::By(GetBy::Title, text) => Some(attribute("title", text.literal()?)),
        _ => None,
    });
    let bare_tag = pattern!(r"(^| >> )([\w.#-]+) >> :scope:");
    let selector = each.collect::<Option<Vec<_>>>()?.join(" >> ");
    Some(bare_tag.replace_all(&selector, "$1$2:").into_owned())
}

fn id_selector(node: &Node) -> Option<String> {
    node.attribute("id").filter(|id| is_handwritten(id)).map(|id| attribute("id", id))
}

fn class_selectors(node: &Node) -> impl Iterator<Item = String> {
    let state = pattern!(&format!("^{UNSTABLE_CLASS}$"));
    let names = node.attribute("class").unwrap_or_default().split_whitespace();
    let stable = names.filter(|name| is_handwritten(name) && !state.is_match(name));
    stable.take(3).map(|name| format!(".{name}"))
}

fn is_handwritten(name: &str) -> bool {
    pattern!(r"^[A-Za-z_][\w-]*$").is_match(name) && !volatile::looks_generated(name)
}

fn css_candidate(selector: String) -> LocatorCandidate {
    let caveat =
        format!("no role, name or test id singles it out, so it relies on the CSS {selector}");
    LocatorCandidate { locator: LocatorPart::Selector(selector).into(), caveat: Some(caveat) }
}
