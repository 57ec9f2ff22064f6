//! An element's attributes as `kind=value`, without what a program made up.

use std::collections::BTreeSet;

use super::portrait::{LONGEST_TEXT, Painter, is_field};
use super::vocabulary::Words;
use crate::dom::{Node, NodeId, roles};
use crate::text::{self, pattern, volatile};

/// A mark's kind and value.
pub fn split(mark: &str) -> (&str, &str) {
    mark.split_once('=').unwrap_or((mark, ""))
}

/// Marks that a developer gives to one element in order to tell it from the rest.
pub fn is_identifier(mark: &str) -> bool {
    match split(mark) {
        // `/products/0` stands for any product.
        ("to", address) => !pattern!(r"[/=]0/?($|&)").is_match(address),
        (kind, _) => matches!(kind, "id" | "name" | "testid" | "labels"),
    }
}

pub fn mark_words(mark: &str) -> Words {
    match split(mark) {
        ("to", address) => {
            Words::of_name(address.trim_end_matches('/').rsplit('/').next().unwrap_or_default())
        }
        ("role" | "submits" | "options", _) | ("type", "text" | "button") => Words::default(),
        (_, value) => Words::of_name(value),
    }
}

impl Painter<'_> {
    /// Its own attributes, as marks.
    pub fn marks(&self, id: NodeId) -> Vec<String> {
        let node = &self.page[id];
        let mut marks = Vec::new();
        for (name, value) in &node.attributes {
            let kind = match name.as_str() {
                name if name == self.test_id_attribute => "testid",
                "data-testid" | "data-test-id" | "data-test" | "data-cy" | "data-qa" => "testid",
                "href" => {
                    marks.extend(self.address(value).map(|address| format!("to={address}")));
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
            marks.extend(
                values
                    .into_iter()
                    .filter_map(|value| Some(format!("{kind}={}", self.chosen(value)?))),
            );
        }
        if matches!(&*node.role, "status" | "alert" | "searchbox")
            || roles::is_region(&node.role)
            || node.tag == "h1"
        {
            marks.push(format!("role={}", node.role));
        }
        marks
    }

    /// A name without what a program made of it. A small number is taken to be meant.
    fn chosen(&self, name: &str) -> Option<String> {
        let numberless = pattern!(r"[-_]\d{1,2}($|[-_])").replace_all(name, "$1");
        if self.blanks.iter().any(|blank| name.contains(blank)) {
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

    fn address(&self, link: &str) -> Option<String> {
        let base = url::Url::parse(&self.page.url).ok()?;
        let target =
            base.join(link).ok().filter(|_| link != "#" && !link.starts_with("javascript:"))?;
        let start = if target.host() == base.host() {
            url::Position::BeforePath
        } else {
            url::Position::BeforeHost
        };
        Some(self.path(&target[start..]))
    }

    /// An address without its ids and tokens.
    pub fn path(&self, address: &str) -> String {
        let address =
            self.blanks.iter().fold(address.to_owned(), |text, blank| text.replace(blank, "0"));
        let lasting = |part: &regex::Captures| {
            let is_made = part[0].len() > 24 || volatile::looks_generated(&part[0]);
            if is_made { "0".to_owned() } else { part[0].to_owned() }
        };
        text::leading(&pattern!(r"[^/?&=#]+").replace_all(&address, lasting), LONGEST_TEXT)
            .to_owned()
    }

    /// The name of the field that a label, or a label's text, stands for.
    fn labelled_name(&self, id: NodeId) -> Option<String> {
        let page = self.page;
        let label = page.lineage(id).take(3).find(|above| page[*above].tag == "label")?;
        let field = match page[label].attribute("for") {
            Some(own) => page.ids().find(|other| page[*other].attribute("id") == Some(own)),
            None => page.subtree(label).find(|inner| page[*inner].tag == "input"),
        };
        let field = &page[field.filter(|_| page.text(id) == page.text(label))?];
        // Radio buttons and checkboxes may share a name.
        let value = field.attribute("value").filter(|_| roles::is_tickable(&field.role));
        let parts: Vec<&str> = [field.attribute("name")?].into_iter().chain(value).collect();
        self.chosen(&parts.join("-")).filter(|_| !roles::is_control(&page[id].role))
    }

    /// What a wordless control shows, what a label stands for, what a select offers, and where the
    /// only submit button of a form leads.
    pub(super) fn inner_marks(&self, id: NodeId, text: &str) -> Vec<String> {
        let page = self.page;
        let mut marks = Vec::new();
        if roles::is_pressable(&page[id].role) && !text::has_letters(text) {
            let inner = page.subtree(id).skip(1).take(6).flat_map(|inner| self.marks(inner));
            marks.extend(inner.map(|mark| format!("icon={}", split(&mark).1)));
        }
        marks.extend(self.labelled_name(id).map(|name| format!("labels={name}")));
        if page[id].tag == "select" {
            let options = page.subtree(id).filter(|inner| self.is_wording(*inner)).take(4);
            let options: Vec<String> =
                options.map(|inner| self.lasting(&page[inner].name)).collect();
            marks.extend((options.len() > 2).then(|| format!("options={}", options.join(","))));
        }
        let form = page
            .ancestors(id)
            .find(|above| page[*above].tag == "form")
            .filter(|_| submits(&page[id]));
        if let Some(form) = form
            .filter(|form| page.subtree(*form).filter(|inner| submits(&page[*inner])).count() == 1)
        {
            let fields = page.subtree(form).filter(|inner| is_field(&page[*inner]));
            let names: BTreeSet<String> =
                fields.filter_map(|field| self.chosen(page[field].attribute("name")?)).collect();
            let action = page[form].attribute("action").and_then(|action| self.address(action));
            let all: Vec<String> = action.into_iter().chain(names.into_iter().take(4)).collect();
            marks.extend((!all.is_empty()).then(|| format!("submits={}", all.join(","))));
        }
        marks
    }
}

pub fn submits(node: &Node) -> bool {
    node.attribute("type").map_or(node.tag == "button", |kind| kind == "submit")
}
