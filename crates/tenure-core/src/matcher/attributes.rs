//! Extracts an element's attributes as `kind=value` strings, without generated values.

use std::collections::BTreeSet;

use super::fingerprint::{Fingerprinter, MAX_TEXT_LENGTH, is_field};
use super::words::Words;
use crate::dom::{Node, NodeId, roles};
use crate::locator::test_id_attributes;
use crate::text::lexicon::TEST_ID_ATTRIBUTE;
use crate::text::{self, pattern, volatile};

/// Splits an attribute into its kind and value.
pub fn split_attribute(mark: &str) -> (&str, &str) {
    mark.split_once('=').unwrap_or((mark, ""))
}

/// Whether a developer uses this kind of attribute to identify a single element.
pub fn is_identifier(mark: &str) -> bool {
    match split_attribute(mark) {
        // `/products/0` matches any product.
        ("to", address) => !pattern!(r"[/=]0/?($|&)").is_match(address),
        (kind, _) => matches!(kind, "id" | "name" | "testid" | "labels"),
    }
}

/// `/help`, `/help/` and `/help.html` are one address.
pub fn is_same_attribute(old: &str, new: &str) -> bool {
    fn bare(link: &str) -> &str {
        link.trim_end_matches('/').trim_end_matches(".html")
    }
    old == new || old.starts_with("to=") && bare(old) == bare(new)
}

pub fn attribute_words(mark: &str) -> Words {
    match split_attribute(mark) {
        ("to", address) => Words::from_identifier(
            address.trim_end_matches('/').rsplit('/').next().unwrap_or_default(),
        ),
        ("role" | "submits" | "options", _) | ("type", "text" | "button") => Words::default(),
        (_, value) => Words::from_identifier(value),
    }
}

/// The attribute in the constraint of `getByTestId`, whichever the project configures.
const BY_TEST_ID: &str = "data-testid";

impl Fingerprinter<'_> {
    pub fn is_test_id(&self, attribute: &str) -> bool {
        attribute == BY_TEST_ID
            || test_id_attributes(self.test_id_attribute).any(|name| name == attribute)
    }

    /// The element's values for the attribute that a constraint names.
    pub fn attribute_values(&self, id: NodeId, attribute: &str) -> Vec<&str> {
        let node = &self.page[id];
        let test_ids = node.test_ids(self.test_id_attribute).filter(|_| attribute == BY_TEST_ID);
        test_ids.chain(node.attribute(attribute)).collect()
    }

    /// The element's own attributes, as `kind=value`.
    pub fn attributes(&self, id: NodeId) -> Vec<String> {
        let node = &self.page[id];
        let mut attributes = Vec::new();
        for (name, value) in &node.attributes {
            let kind = match name.as_str() {
                name if self.is_test_id(name) || TEST_ID_ATTRIBUTE.contains(name) => "testid",
                "href" => {
                    attributes
                        .extend(self.link_target(value).map(|address| format!("to={address}")));
                    continue;
                }
                "value" if node.role == "button" && node.tag == "input" => continue,
                "id" | "class" | "name" | "type" | "value" | "autocomplete" => name,
                _ if name.starts_with("data-") && value.len() <= 40 && !value.contains(' ') => name,
                _ => continue,
            };
            let values = if kind == "class" {
                value.split_whitespace().take(8).collect()
            } else {
                vec![&**value]
            };
            attributes.extend(
                values
                    .into_iter()
                    .filter_map(|value| Some(format!("{kind}={}", self.stable_name(value)?))),
            );
        }
        if matches!(&*node.role, "status" | "alert" | "searchbox")
            || roles::is_region(&node.role)
            || node.tag == "h1"
        {
            attributes.push(format!("role={}", node.role));
        }
        attributes
    }

    /// A name without its generated parts. A small number is assumed to be intentional.
    fn stable_name(&self, name: &str) -> Option<String> {
        let numberless = pattern!(r"[-_]\d{1,2}($|[-_])").replace_all(name, "$1");
        if self.dynamic_values.iter().any(|value| name.contains(value)) {
            return None;
        }
        if !volatile::looks_generated(&numberless) {
            return Some(name.to_owned());
        }
        let module =
            pattern!(r"^_?([A-Za-z][A-Za-z_-]*?[A-Za-z])(?:__|___|--|_)[\w-]{5,8}(?:_\d+)?$")
                .captures(name)?;
        Some(module[1].to_owned()).filter(|stem| !volatile::looks_generated(stem))
    }

    fn link_target(&self, link: &str) -> Option<String> {
        let base = url::Url::parse(&self.page.url).ok()?;
        let target =
            base.join(link).ok().filter(|_| link != "#" && !link.starts_with("javascript:"))?;
        let start = if target.host() == base.host() {
            url::Position::BeforePath
        } else {
            url::Position::BeforeHost
        };
        Some(self.stable_path(&target[start..]))
    }

    /// A URL with its ids and tokens replaced by `0`.
    pub fn stable_path(&self, address: &str) -> String {
        let address = self
            .dynamic_values
            .iter()
            .fold(address.to_owned(), |text, value| text.replace(value, "0"));
        let stable = |part: &regex::Captures| {
            let is_made = part[0].len() > 24 || volatile::looks_generated(&part[0]);
            if is_made { "0".to_owned() } else { part[0].to_owned() }
        };
        text::truncate(&pattern!(r"[^/?&=#]+").replace_all(&address, stable), MAX_TEXT_LENGTH)
            .to_owned()
    }

    /// The name of the field that a label, or a label's text, belongs to.
    fn labelled_field_name(&self, id: NodeId) -> Option<String> {
        let field = &self.page[self.page.labelled_field(id)?];
        // Radio buttons and checkboxes may share a name.
        let value = field.attribute("value").filter(|_| roles::is_checkable(&field.role));
        let parts: Vec<&str> = [field.attribute("name")?].into_iter().chain(value).collect();
        self.stable_name(&parts.join("-"))
    }

    /// Attributes derived from related elements: the icon of a control without text, a label's
    /// field, a select's options, and the target of a form's only submit button.
    pub(super) fn derived_attributes(&self, id: NodeId) -> Vec<String> {
        let page = self.page;
        let mut attributes = Vec::new();
        if roles::is_clickable(&page[id].role) && !self.shows_words(id) {
            let icons =
                page.subtree(id).skip(1).take(6).filter(|it| !text::has_letters(&page.text(*it)));
            let inner = icons.flat_map(|inner| self.attributes(inner));
            attributes.extend(inner.map(|mark| format!("icon={}", split_attribute(&mark).1)));
        }
        attributes.extend(self.labelled_field_name(id).map(|name| format!("labels={name}")));
        if page[id].tag == "select" {
            let options = page.subtree(id).filter(|inner| self.is_word_text(*inner)).take(4);
            let options: Vec<String> =
                options.map(|inner| self.stable_text(&page[inner].name)).collect();
            attributes
                .extend((options.len() > 2).then(|| format!("options={}", options.join(","))));
        }
        let form = page
            .ancestors(id)
            .find(|above| page[*above].tag == "form")
            .filter(|_| is_submit_button(&page[id]));
        if let Some(form) = form.filter(|form| {
            page.subtree(*form).filter(|inner| is_submit_button(&page[*inner])).count() == 1
        }) {
            let fields = page.subtree(form).filter(|inner| is_field(&page[*inner]));
            let names: BTreeSet<String> = fields
                .filter_map(|field| self.stable_name(page[field].attribute("name")?))
                .collect();
            let action = page[form].attribute("action").and_then(|action| self.link_target(action));
            let all: Vec<String> = action.into_iter().chain(names.into_iter().take(4)).collect();
            attributes.extend((!all.is_empty()).then(|| format!("submits={}", all.join(","))));
        }
        attributes
    }
}

pub fn is_submit_button(node: &Node) -> bool {
    node.attribute("type").map_or(node.tag == "button", |kind| kind == "submit")
}
