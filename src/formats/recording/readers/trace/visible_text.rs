//! The text that a trace's page showed. There is no browser, so the style sheets' `display` and
//! `visibility` rules are applied here, as on a wide screen.

use std::collections::HashMap;

use serde_json::Value;
use simplecss::{AttributeOperator, DeclarationTokenizer, PseudoClass, StyleSheet};
use tenure_core::text::{self, pattern};

use super::document::{Node, TraceDocument, parse_attributes};

/// Stands for `:not(.name)` in a class's name, since the CSS parser has no negation.
const NOT: &str = "not:";

struct Element<'a> {
    tag: &'a str,
    attributes: Value,
    parent: Option<&'a Element<'a>>,
}

impl simplecss::Element for &Element<'_> {
    fn parent_element(&self) -> Option<Self> {
        self.parent
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        None
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.tag.eq_ignore_ascii_case(name)
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator) -> bool {
        let value = self.attributes[name].as_str();
        match operator {
            AttributeOperator::Contains(word) if let Some(class) = word.strip_prefix(NOT) => {
                !value.unwrap_or_default().split_whitespace().any(|own| own == class)
            }
            _ => value.is_some_and(|value| operator.matches(value)),
        }
    }

    fn pseudo_class_matches(&self, _: PseudoClass) -> bool {
        false
    }
}

impl Element<'_> {
    /// The value that wins the cascade.
    fn style<'s>(&'s self, property: &str, sheet: &'s StyleSheet) -> Option<&'s str> {
        let rules = sheet.rules.iter().filter(|rule| rule.selector.matches(&self));
        let inline = self.attributes["style"].as_str().unwrap_or_default().split(';');
        let all = rules
            .flat_map(|rule| rule.declarations.iter().copied())
            .chain(inline.flat_map(DeclarationTokenizer::from));
        all.filter(|it| it.name == property).max_by_key(|it| it.important).map(|it| it.value)
    }

    fn is_left_out(&self, sheet: &StyleSheet) -> bool {
        matches!(self.tag, "HEAD" | "STYLE" | "SCRIPT" | "NOSCRIPT" | "TEXTAREA")
            || self.tag == "DIALOG" && self.attributes.get("open").is_none()
            || self.attributes.get("hidden").is_some()
            || self.style("display", sheet) == Some("none")
    }
}

/// A rule for each declaration that shows or hides, without the at-rules around it.
fn visibility_rules(sheet: &str) -> String {
    let applies = |outer: &&str| {
        pattern!("^@(layer|supports|media)").is_match(outer)
            && !pattern!("print|max-|prefers-|<").is_match(outer)
    };
    let (mut open, mut rules) = (Vec::new(), String::new());
    let sheet = pattern!(r"(?s)/\*.*?\*/").replace_all(sheet, "");
    for piece in sheet.split_inclusive(['{', '}', ';']) {
        let content = piece.trim_end_matches(['{', '}', ';']).trim();
        if piece.ends_with('{') {
            open.push(content);
        } else if let Some((selector, outer)) = open.split_last()
            && pattern!(r"^(display|visibility)\s*:").is_match(content)
            && outer.iter().all(applies)
        {
            let selector = pattern!(r":not\(\.([\w-]+)\)")
                .replace_all(selector, format!("[class~=\"{NOT}$1\"]"));
            // A selector that cannot be read would take the rest of its list with it.
            let lone = pattern!(r"(?:[^,(]|\([^)]*\))+").find_iter(&selector);
            rules.extend(lone.map(|own| format!("{}{{{content}}}", own.as_str().trim())));
        }
        if piece.ends_with('}') {
            open.pop();
        }
    }
    rules
}

struct TextWriter<'a> {
    sheet: StyleSheet<'a>,
    out: String,
}

impl TextWriter<'_> {
    fn write(&mut self, node: &Node, parent: Option<&Element>, is_visible: bool) {
        let Node::Element { tag, attributes, children } = node else {
            return self.out.push_str(if is_visible { node.own_text() } else { "" });
        };
        let element = Element { tag, attributes: parse_attributes(attributes.as_deref()), parent };
        if element.is_left_out(&self.sheet) {
            return;
        }
        let is_visible = match element.style("visibility", &self.sheet) {
            Some("hidden" | "collapse") => false,
            Some("visible") => true,
            _ => is_visible,
        };
        let is_inline = matches!(&**tag, "A" | "B" | "I" | "EM" | "STRONG" | "SPAN" | "CODE");
        let gap = if is_inline { "" } else { " " };
        self.out += gap;
        children.iter().for_each(|child| self.write(child, Some(&element), is_visible));
        self.out += gap;
    }
}

impl TraceDocument {
    /// Without fields' values. `sheets` are the linked style sheets, by URL.
    pub(super) fn visible_text(&self, sheets: &HashMap<String, String>) -> String {
        let (mut rules, mut to_visit) = (String::new(), vec![&self.root]);
        while let Some(node) = to_visit.pop() {
            if let Some((sheet, media)) = self.style_sheet(node, sheets) {
                rules += &visibility_rules(&format!("@media {media}{{{sheet}}}"));
            } else if let Node::Element { children, .. } = node {
                to_visit.extend(children.iter().rev());
            }
        }
        let mut writer = TextWriter { sheet: StyleSheet::parse(&rules), out: String::new() };
        writer.write(&self.root, None, true);
        text::normalize(&writer.out)
    }
}
