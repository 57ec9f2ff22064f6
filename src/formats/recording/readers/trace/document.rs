//! A page from a trace: its nodes and its HTML.

use std::collections::HashMap;

use serde::de::{self, Deserialize, Deserializer, SeqAccess};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tenure_core::text::pattern;

const VOID_ELEMENTS: [&str; 12] =
    ["area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];

/// A main frame at one moment.
pub struct TraceDocument {
    pub url: String,
    pub(super) root: Node,
}

/// In JSON: `"text"`, `["TAG", {attributes}, ...children]` or `[[back, position]]`.
#[derive(Clone)]
pub enum Node {
    Text(String),
    Element { tag: Box<str>, attributes: Option<Box<RawValue>>, children: Box<[Node]> },
    Reference { back: usize, position: usize },
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> de::Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a DOM node")
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let tag = match items.next_element()?.unwrap_or_default() {
            Value::String(tag) => tag.into(),
            pair => {
                let (back, position) = serde_json::from_value(pair).map_err(de::Error::custom)?;
                return Ok(Node::Reference { back, position });
            }
        };
        let attributes = items.next_element()?;
        let children = std::iter::from_fn(|| items.next_element().transpose());
        Ok(Node::Element { tag, attributes, children: children.collect::<Result<_, _>>()? })
    }
}

pub(super) fn parse_attributes(json: Option<&RawValue>) -> Value {
    json.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
}

impl TraceDocument {
    /// The CSS of a `link` or `style` element, and its media query.
    pub(super) fn style_sheet(
        &self,
        node: &Node,
        sheets: &HashMap<String, String>,
    ) -> Option<(String, String)> {
        let Node::Element { tag, attributes, children } = node else { return None };
        let attribute =
            |name: &str| parse_attributes(attributes.as_deref())[name].as_str().map(str::to_owned);
        let linked = || {
            let url = url::Url::parse(&self.url).ok()?.join(&attribute("href")?).ok()?;
            sheets.get(url.as_str()).cloned()
        };
        let sheet = match &*tag.to_lowercase() {
            "link" => linked().unwrap_or_default(),
            "style" => children.iter().map(Node::own_text).collect(),
            _ => return None,
        };
        Some((sheet, attribute("media").unwrap_or("all".to_owned())))
    }

    /// The page as HTML that runs no scripts and makes no requests.
    pub fn to_static_html(&self, sheets: &HashMap<String, String>) -> String {
        let mut out = r#"<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#.to_owned();
        self.write_html(&self.root, sheets, &mut out);
        out
    }

    fn write_html(&self, node: &Node, sheets: &HashMap<String, String>, out: &mut String) {
        let escape =
            |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
        let is_name = |name: &str| pattern!(r"^[a-zA-Z][\w:.-]*$").is_match(name);
        let Node::Element { tag, attributes, children } = node else {
            return out.push_str(&escape(node.own_text()));
        };
        let tag = &*tag.to_lowercase();
        let mut attributes = parse_attributes(attributes.as_deref());
        if !is_name(tag) || matches!(tag, "script" | "meta" | "base" | "noscript") {
            return;
        }
        if let Some((sheet, media)) = self.style_sheet(node, sheets) {
            let media = escape(&media);
            *out += &format!("<style media=\"{media}\">{}</style>", sheet.replace("</", "<\\/"));
            return;
        }
        if attributes.get("__playwright_shadow_root_").is_some() {
            attributes = json!({ "shadowrootmode": "open" });
        }
        *out += &format!("<{tag}");
        for (name, value) in attributes.as_object().into_iter().flatten() {
            if is_name(name) && name != "srcdoc" {
                *out += &format!(" {name}=\"{}\"", escape(value.as_str().unwrap_or_default()));
            }
        }
        out.push('>');
        if !VOID_ELEMENTS.contains(&tag) {
            children.iter().for_each(|child| self.write_html(child, sheets, out));
            *out += &format!("</{tag}>");
        }
    }
}

impl Node {
    pub(super) fn own_text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }
}
