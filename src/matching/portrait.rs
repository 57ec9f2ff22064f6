//! What an element is and where it stands, in terms that outlast a run: no ports, generated
//! names, dates or made-up data.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::vocabulary::Words;
use crate::snapshot::{GENERIC, Node, NodeId, Snapshot, roles};
use crate::text::{self, pattern, volatile};

const LONGEST_TEXT: usize = 80;
const CONTAINERS: usize = 6;
/// How far before and after an element its heading and neighbours are sought, in nodes.
const REACH: usize = 400;

/// The element itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Look {
    pub tag: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub role: String,
    /// The accessible name, unless it only repeats the text.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// Its label, caption or column header.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// Its placeholder, title or alternative text.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub hint: String,
    /// `kind=value`: an attribute, `to` for where it leads, `icon` for a class inside it, or
    /// `labels` for the name of its field.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub marks: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Portrait {
    #[serde(flatten)]
    pub look: Look,
    /// The title of the row or card that it is in.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub record: String,
    /// The heading above it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub section: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub before: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub after: String,
    /// The marks of what holds it, nearest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub containers: Vec<String>,
}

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

impl Look {
    /// What a person would call it.
    pub fn title(&self) -> &str {
        self.texts().into_iter().find(|each| !each.is_empty()).unwrap_or_default()
    }

    pub fn texts(&self) -> [&str; 4] {
        [&self.text, &self.name, &self.label, &self.hint]
    }

    /// `the "Save" button`
    pub fn phrase(&self) -> String {
        let noun = if self.role.is_empty() { format!("<{}>", self.tag) } else { self.role.clone() };
        match self.title() {
            "" => format!("an unnamed {noun}"),
            title => format!("the {} {noun}", text::quoted(&text::excerpt(title, 40))),
        }
    }
}

pub struct Painter<'a> {
    pub page: &'a Snapshot,
    pub test_id_attribute: &'a str,
    /// Values that a test made up or was given, which the next run will not have.
    pub blanks: &'a [String],
    /// The locator's code. A number or a date that it spells out is no passing data.
    pub locator: &'a str,
}

impl Painter<'_> {
    pub fn lasting(&self, raw: &str) -> String {
        let mut text = text::readable(text::leading(raw, 4 * LONGEST_TEXT));
        for blank in self.blanks {
            text = text.replace(blank, "…");
        }
        for token in volatile::tokens(&text).iter().rev() {
            if !text::has_whole(self.locator, &text[token.range.clone()]) {
                text.replace_range(token.range.clone(), "…");
            }
        }
        text::leading(&text, LONGEST_TEXT).to_owned()
    }

    pub fn look(&self, id: NodeId) -> Look {
        let node = &self.page[id];
        let is_field = is_field(node);
        let text = match node
            .attribute("value")
            .filter(|_| node.role == "button" && node.tag == "input")
        {
            Some(value) => self.lasting(value),
            None if is_field => String::new(),
            None => self.lasting(&self.opening_text(id)),
        };
        let caption = || self.page.caption(id).map(|caption| self.page[caption].name.clone());
        let label = if is_field {
            self.page.labels(id).into_iter().next().or_else(caption)
        } else {
            self.column(id)
        };
        let hint =
            ["placeholder", "title", "alt"].into_iter().find_map(|name| node.attribute(name));
        let (name, label) = (self.lasting(&node.name), self.lasting(&label.unwrap_or_default()));
        let is_from_text = node.attribute("aria-label").is_none()
            && !text.is_empty()
            && name.starts_with(text::leading(&text, 20));
        Look {
            tag: node.tag.clone(),
            role: node.role.clone(),
            name: if name == text || name == label || is_from_text { String::new() } else { name },
            marks: self.marks(id).into_iter().chain(self.inner_marks(id, &text)).collect(),
            hint: self.lasting(hint.unwrap_or_default()),
            text,
            label,
        }
    }

    /// A container's whole text would cost a walk of the page for each of its levels.
    fn opening_text(&self, id: NodeId) -> String {
        if self.page.subtree(id).len() <= 60 {
            return self.page.text(id);
        }
        let texts = self.page.subtree(id).take(REACH).filter(|inner| self.is_wording(*inner));
        texts.take(12).map(|inner| self.page[inner].name.as_str()).collect::<Vec<_>>().join(" ")
    }

    pub fn is_wording(&self, id: NodeId) -> bool {
        self.page[id].is_text() && self.page[id].name.contains(char::is_alphanumeric)
    }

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
    fn inner_marks(&self, id: NodeId, text: &str) -> Vec<String> {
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

    /// The header of a cell's column, or the term before a definition.
    pub fn column(&self, id: NodeId) -> Option<String> {
        let page = self.page;
        let cell = page
            .lineage(id)
            .take(3)
            .find(|above| matches!(&*page[*above].role, "cell" | "gridcell" | "definition"))?;
        if roles::is_control(&page[id].role) || page.subtree(cell).len() > 30 {
            return None;
        }
        let row = page.parent(cell)?;
        let cells: Vec<NodeId> =
            page.children(row).filter(|child| !page[*child].is_text()).collect();
        let index = cells.iter().position(|each| *each == cell)?;
        let table = page
            .ancestors(row)
            .take(3)
            .find(|above| matches!(&*page[*above].role, "table" | "grid"));
        let first = table.and_then(|table| {
            page.subtree(table).take(REACH).find(|inner| page[*inner].role == "columnheader")
        });
        let header = match first.and_then(|first| page.parent(first)) {
            Some(headers) => {
                page.children(headers).filter(|child| !page[*child].is_text()).nth(index)?
            }
            None => *cells.get(index.checked_sub(1)?)?,
        };
        matches!(&*page[header].role, "columnheader" | "rowheader" | "term")
            .then(|| page.text(header))
    }

    pub fn portrait(&self, id: NodeId) -> Portrait {
        let page = self.page;
        let end = page.subtree(id).end;
        let name = |text: Option<NodeId>| {
            text.map(|text| self.lasting(&page[text].name)).unwrap_or_default()
        };
        let earlier = || (id.saturating_sub(REACH)..id).rev();
        // A legend with no control beside it only draws the gap in a field's outline.
        let heads_controls = |legend: NodeId| {
            let mut group = page.parent(legend).into_iter().flat_map(|group| page.subtree(group));
            group.any(|inner| is_field(&page[inner]) || roles::is_control(&page[inner].role))
        };
        let is_heading = |other: &NodeId| match &*page[*other].tag {
            "legend" => heads_controls(*other),
            tag => page[*other].role == "heading" || matches!(tag, "caption" | "summary"),
        };
        let heading =
            earlier().find(|other| is_heading(other) && !page.subtree(*other).contains(&id));
        let titles = self.record(id).into_iter().flat_map(|record| page.subtree(record));
        let is_title = |inner: &NodeId| {
            self.is_wording(*inner)
                && text::has_letters(&page[*inner].name)
                && !(id..end).contains(inner)
                && !page
                    .ancestors(*inner)
                    .take(3)
                    .any(|above| page[above].role == "button" || is_field(&page[above]))
        };
        let containers = page
            .ancestors(id)
            .filter(|above| page[*above].tag != "body")
            .flat_map(|above| self.marks(above));
        let is_lasting = |mark: &String| {
            mark.starts_with("role=")
                || mark_words(mark).states().count() == 0 && !mark_words(mark).is_empty()
        };
        Portrait {
            look: self.look(id),
            record: name(titles.into_iter().find(is_title)),
            section: heading.map(|heading| self.lasting(&page.text(heading))).unwrap_or_default(),
            before: name(earlier().find(|other| self.is_wording(*other))),
            after: name((end..page.nodes.len()).take(REACH).find(|other| self.is_wording(*other))),
            containers: containers.filter(is_lasting).take(CONTAINERS).collect(),
        }
    }

    /// The row or card around an element: one of several alike, or with the role of one.
    pub fn record(&self, id: NodeId) -> Option<NodeId> {
        let page = self.page;
        let is_card = |above: NodeId| {
            let is_like = |other: NodeId| {
                page[other].tag == page[above].tag
                    && page[other].attribute("class") == page[above].attribute("class")
            };
            let siblings = page.parent(above).into_iter().flat_map(|parent| page.children(parent));
            page[above].attribute("class").is_some()
                && siblings.take(50).filter(|other| is_like(*other)).count() > 1
        };
        let has_more = |above: NodeId| {
            page.subtree(above)
                .any(|inner| self.is_wording(inner) && !page.subtree(id).contains(&inner))
        };
        page.ancestors(id).take(8).find(|above| {
            (roles::is_item(&page[*above].role) || is_card(*above)) && has_more(*above)
        })
    }
}

/// Takes typed or picked input. A password or date field has no role to say so.
pub fn is_field(node: &Node) -> bool {
    roles::takes_input(&node.role)
        || matches!(&*node.tag, "input" | "textarea" | "select") && node.role == GENERIC
        || node.attribute("type") == Some("file")
        || node.attribute("contenteditable").is_some_and(|value| value != "false")
}

pub fn submits(node: &Node) -> bool {
    node.attribute("type").map_or(node.tag == "button", |kind| kind == "submit")
}
