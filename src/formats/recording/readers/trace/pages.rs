//! Rebuilds pages from a trace's DOM snapshots, which refer to earlier ones for unchanged nodes.

use std::collections::HashMap;

use serde_json::{Value, json};
use tenure_core::text;

use super::Trace;
use crate::formats::recording::readers::array_items;
use crate::sys::error::Result;

const MAX_NODES: usize = 500_000;
const MAX_DEPTH: usize = 1_000;
const VOID_ELEMENTS: [&str; 12] =
    ["area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];

/// A main frame at one moment.
pub struct TraceDocument {
    pub url: String,
    root: Value,
}

/// One frame's snapshots, each with its nodes in post-order, which is how references index them.
struct FrameHistory<'a>(Vec<(&'a Value, Vec<&'a Value>)>);

fn children(node: &Value) -> &[Value] {
    array_items(node).get(2..).unwrap_or_default()
}

fn collect_post_order<'a>(node: &'a Value, all: &mut Vec<&'a Value>) {
    if node.is_string() || node[0].is_string() {
        children(node).iter().for_each(|child| collect_post_order(child, all));
        all.push(node);
    }
}

impl FrameHistory<'_> {
    /// Resolves references to earlier snapshots. They can multiply, so the result's size is
    /// limited.
    fn expand(
        &self,
        node: &Value,
        index: usize,
        depth: usize,
        allowance: &mut usize,
    ) -> Option<Value> {
        *allowance = allowance.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        if let [back, place] = array_items(&node[0]) {
            let earlier = index.checked_sub(back.as_u64().filter(|back| *back > 0)? as usize)?;
            return self.expand(
                self.0[earlier].1.get(place.as_u64()? as usize)?,
                earlier,
                depth,
                allowance,
            );
        }
        let Some(element) = node.as_array() else { return Some(node.clone()) };
        let inner =
            children(node).iter().map(|child| self.expand(child, index, depth + 1, allowance));
        element.iter().take(2).cloned().map(Some).chain(inner).collect()
    }

    fn document(&self, index: usize) -> Option<TraceDocument> {
        let (snapshot, mut allowance) = (self.0[index].0, MAX_NODES);
        Some(TraceDocument {
            url: snapshot["frameUrl"].as_str()?.to_owned(),
            root: self.expand(&snapshot["html"], index, 0, &mut allowance)?,
        })
    }
}

impl Trace {
    /// Main-frame snapshots up to the first lost one, after which references would resolve wrongly.
    fn snapshots(&self) -> impl Iterator<Item = &Value> {
        let whole = self.events.iter().take_while(|event| event["type"] != "lost-snapshot");
        whole
            .filter(|event| event["type"] == "frame-snapshot")
            .map(|event| &event["snapshot"])
            .filter(|snapshot| snapshot["isMainFrame"] == true)
    }

    pub(super) fn pages_by_call(&self) -> HashMap<&str, &str> {
        self.snapshots()
            .filter_map(|snapshot| snapshot["callId"].as_str().zip(snapshot["pageId"].as_str()))
            .collect()
    }

    fn document(&self, snapshot: &Value) -> Option<TraceDocument> {
        let own: Vec<&Value> =
            self.snapshots().filter(|each| each["frameId"] == snapshot["frameId"]).collect();
        let index = own.iter().position(|each| std::ptr::eq(*each, snapshot))?;
        let numbered = own[..=index].iter().map(|each| {
            let mut nodes = Vec::new();
            collect_post_order(&each["html"], &mut nodes);
            (*each, nodes)
        });
        FrameHistory(numbered.collect()).document(index)
    }

    pub(super) fn last_document(&self) -> Option<TraceDocument> {
        self.document(
            self.snapshots()
                .last()
                .filter(|_| self.events_of_type("lost-snapshot").next().is_none())?,
        )
    }

    /// The page when an action found its element, or after an assertion passed.
    pub fn document_for_call(&self, call: &str, is_assertion: bool) -> Option<TraceDocument> {
        let own: Vec<&Value> =
            self.snapshots().filter(|snapshot| snapshot["callId"] == call).collect();
        let is_at = |phase: &'static str| {
            move |each: &&&Value| {
                each["phase"]
                    .as_str()
                    .or(each["snapshotName"].as_str())
                    .is_some_and(|name| name.starts_with(phase))
            }
        };
        let phases: &[&str] =
            if is_assertion { &["after"] } else { &["action", "input", "before"] };
        self.document(phases.iter().find_map(|phase| own.iter().find(is_at(phase)))?)
    }

    /// The recorded style sheets, keyed by URL.
    pub fn style_sheets(&mut self) -> Result<HashMap<String, String>> {
        let mut all = HashMap::new();
        for exchange in self.read_json_lines(".network")? {
            let (url, content) = (
                &exchange["snapshot"]["request"]["url"],
                &exchange["snapshot"]["response"]["content"],
            );
            let entry = content["_file"]
                .as_str()
                .map(str::to_owned)
                .or(content["_sha1"].as_str().map(|name| format!("resources/{name}")));
            if let (Some(url), Some(entry)) = (
                url.as_str().filter(|url| !all.contains_key(*url)),
                entry.filter(|entry| entry.ends_with(".css")),
            ) {
                all.extend(self.read_entry(&entry).ok().map(|sheet| (url.to_owned(), sheet)));
            }
        }
        Ok(all)
    }
}

impl TraceDocument {
    /// The page's text, without what the markup hides. Text hidden by a style sheet is included.
    pub(super) fn text(&self) -> String {
        fn add(node: &Value, out: &mut String) {
            let tag = node[0].as_str().unwrap_or_default();
            let style = node[1]["style"].as_str().unwrap_or_default().replace(' ', "");
            let is_closed = tag == "DIALOG" && node[1].get("open").is_none();
            if !matches!(tag, "HEAD" | "STYLE" | "SCRIPT" | "NOSCRIPT")
                && node[1].get("hidden").is_none()
                && !style.contains("display:none")
                && !is_closed
            {
                let gap = if matches!(tag, "" | "A" | "B" | "I" | "EM" | "STRONG" | "SPAN" | "CODE")
                {
                    ""
                } else {
                    " "
                };
                *out += node.as_str().unwrap_or(gap);
                children(node).iter().for_each(|child| add(child, out));
                *out += gap;
            }
        }
        let mut out = String::new();
        add(&self.root, &mut out);
        text::normalize(&out)
    }

    /// The page as HTML that runs no scripts and makes no requests.
    pub fn to_static_html(&self, sheets: &HashMap<String, String>) -> String {
        let mut out = r#"<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#.to_owned();
        self.write_html(&self.root, sheets, &mut out);
        out
    }

    fn write_html(&self, node: &Value, sheets: &HashMap<String, String>, out: &mut String) {
        let escaped =
            |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
        let is_name =
            |name: &str| tenure_core::text::pattern!(r"^[a-zA-Z][\w:.-]*$").is_match(name);
        let tag = node[0].as_str().unwrap_or_default().to_lowercase();
        let linked = || {
            sheets
                .get(
                    url::Url::parse(&self.url).ok()?.join(node[1]["href"].as_str()?).ok()?.as_str(),
                )
                .cloned()
        };
        let sheet = match &*tag {
            "" => return *out += &escaped(node.as_str().unwrap_or_default()),
            "link" => linked(),
            "style" => Some(children(node).iter().filter_map(Value::as_str).collect()),
            "script" | "meta" | "base" | "noscript" => return,
            _ if !is_name(&tag) => return,
            _ => None,
        };
        if matches!(&*tag, "link" | "style") {
            let media = escaped(node[1]["media"].as_str().unwrap_or("all"));
            return *out += &format!(
                "<style media=\"{media}\">{}</style>",
                sheet.unwrap_or_default().replace("</", "<\\/")
            );
        }
        let shadow =
            node[1].get("__playwright_shadow_root_").map(|_| json!({ "shadowrootmode": "open" }));
        let attributes = shadow
            .as_ref()
            .unwrap_or(&node[1])
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| is_name(name) && *name != "srcdoc");
        let attributes: String = attributes
            .map(|(name, value)| {
                format!(" {name}=\"{}\"", escaped(value.as_str().unwrap_or_default()))
            })
            .collect();
        *out += &format!("<{tag}{attributes}>");
        if !VOID_ELEMENTS.contains(&&*tag) {
            children(node).iter().for_each(|child| self.write_html(child, sheets, out));
            *out += &format!("</{tag}>");
        }
    }
}
