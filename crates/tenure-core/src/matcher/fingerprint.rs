//! Fingerprints: descriptions of an element and its context that are stable across runs. They
//! contain no ports, generated names, dates or dynamic values.

use std::collections::BTreeSet;

use super::attributes::attribute_words;
use super::digests::is_digest;
use super::intent::ElementFamily;
use super::wording;
use super::words::Words;
use crate::dom::{GENERIC, Node, NodeId, Snapshot, roles};
use crate::secrets;
use crate::text::lexicon::CURRENCY;
use crate::text::{self, pattern, volatile};

pub const MAX_TEXT_LENGTH: usize = 80;
const MAX_CONTAINERS: usize = 6;
/// How many nodes before and after an element are searched for its heading and neighbours.
pub const MAX_NODE_DISTANCE: usize = 400;

/// The features of the element itself, without its context.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ElementFeatures {
    pub tag: String,
    pub role: String,
    /// The accessible name, unless it only repeats the text.
    pub name: String,
    pub text: String,
    /// Its label, caption or column header.
    pub label: String,
    /// Its placeholder, title or alternative text.
    pub hint: String,
    /// Its attributes as `kind=value`. Also `to` for its link target, `icon` for a class inside it,
    /// and `labels` for the name of its field.
    pub attributes: BTreeSet<String>,
    /// The prices in a control's text, which has `…` in their place.
    pub prices: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint {
    pub features: ElementFeatures,
    /// The title of the row or card that it is in.
    pub row_title: String,
    /// The heading of its section. Version 1 of a baseline has the nearest heading before it.
    pub section: String,
    /// The title of the dialog that it is in.
    pub dialog: String,
    /// The role of the outermost landmark around it, such as `banner`.
    pub landmark: String,
    pub before: String,
    pub after: String,
    /// The attributes of its ancestors, nearest first.
    pub containers: Vec<String>,
}

impl ElementFeatures {
    /// Its first non-empty text, which is what a user would call it.
    pub fn title(&self) -> &str {
        self.texts().into_iter().find(|each| !each.is_empty()).unwrap_or_default()
    }

    pub fn family(&self) -> ElementFamily {
        ElementFamily::from_role_and_tag(&self.role, &self.tag)
    }

    /// What the names of its icon say. `fa` in `fa fa-pen` is only the icon set.
    pub fn icon_words(&self) -> BTreeSet<String> {
        let icons = self.attributes.iter().filter(|each| each.starts_with("icon="));
        let words: Words = icons.map(|each| attribute_words(each)).collect();
        words.significant().filter(|word| word.len() > 2).map(str::to_owned).collect()
    }

    pub fn texts(&self) -> [&str; 4] {
        [&self.text, &self.name, &self.label, &self.hint]
    }

    /// `the "Save" button`
    pub fn describe(&self) -> String {
        let noun = if self.role.is_empty() { format!("<{}>", self.tag) } else { self.role.clone() };
        match self.title() {
            "" => format!("an unnamed {noun}"),
            title if is_digest(title) => format!("a {noun} with a text that is gone"),
            title => format!("the {} {noun}", text::quoted(&text::excerpt(title, 40))),
        }
    }
}

pub struct Fingerprinter<'a> {
    pub page: &'a Snapshot,
    pub test_id_attribute: &'a str,
    /// Values that a test generated or was given, which differ in the next run.
    pub dynamic_values: &'a [String],
    /// The locator's code. A number or date that appears in it is not treated as volatile.
    pub locator: &'a str,
}

impl Fingerprinter<'_> {
    pub fn stable_text(&self, raw: &str) -> String {
        let mut text = text::readable(text::truncate(raw, 4 * MAX_TEXT_LENGTH));
        for value in self.dynamic_values {
            text = text.replace(value, "…");
        }
        for secret in secrets::credentials_in(&text.clone()) {
            text = text.replace(secret, "…");
        }
        for token in volatile::tokens(&text).iter().rev() {
            if !text::contains_word(self.locator, &text[token.range.clone()]) {
                text.replace_range(token.range.clone(), "…");
            }
        }
        text::truncate(&text, MAX_TEXT_LENGTH).to_owned()
    }

    pub fn features(&self, id: NodeId) -> ElementFeatures {
        let node = &self.page[id];
        let is_field = is_field(node);
        let text = match node
            .attribute("value")
            .filter(|_| node.role == "button" && node.tag == "input")
        {
            Some(value) => self.stable_text(value),
            None if is_field => String::new(),
            None => self.stable_text(&self.leading_text(id)),
        };
        // Some text precedes any field, so one with a placeholder takes only a caption that is
        // wrapped with it alone.
        let is_own = |text: &NodeId| {
            let page = self.page;
            let wrapper = page.ancestors(id).find(|above| page.subtree(*above).contains(text));
            let inside = || wrapper.into_iter().flat_map(|wrapper| page.subtree(wrapper));
            let is_other =
                |it: NodeId| page[it].role == "heading" || it != id && self::is_field(&page[it]);
            let is_in_link = page.ancestors(*text).take(3).any(|it| page[it].tag == "a");
            !is_in_link
                && (node.attribute("placeholder").is_none()
                    || !inside().any(is_other)
                        && inside().filter(|it| self.is_word_text(*it)).count() <= 3)
        };
        let caption =
            || self.page.caption(id).filter(is_own).map(|caption| self.page[caption].name.clone());
        let label = if is_field {
            self.page.labels(id).into_iter().next().or_else(caption)
        } else {
            self.column_header(id)
        };
        let hint =
            ["placeholder", "title", "alt"].into_iter().find_map(|name| node.attribute(name));
        let (name, label) =
            (self.stable_text(&node.name), self.stable_text(&label.unwrap_or_default()));
        let is_from_text = node.attribute("aria-label").is_none()
            && !text.is_empty()
            && name.starts_with(text::truncate(&text, 20));
        ElementFeatures {
            tag: node.tag.clone(),
            role: node.role.clone(),
            name: if name == text || name == label || is_from_text { String::new() } else { name },
            attributes: self
                .attributes(id)
                .into_iter()
                .chain(self.derived_attributes(id))
                .collect(),
            hint: self.stable_text(hint.unwrap_or_default()),
            prices: if roles::is_clickable(&node.role) { prices(&node.name) } else { Vec::new() },
            text,
            label,
        }
    }

    /// Only the start of a large container's text: all of it would cost a page walk for each level.
    pub(super) fn leading_text(&self, id: NodeId) -> String {
        if self.page.subtree(id).len() <= 60 {
            return self.page.text(id);
        }
        let texts =
            self.page.subtree(id).take(MAX_NODE_DISTANCE).filter(|inner| self.is_word_text(*inner));
        texts.take(12).map(|inner| self.page[inner].name.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The wordings of all that is visible, normalized.
    pub fn shown_wordings(&self) -> BTreeSet<String> {
        let page = self.page;
        let is_shown = |id: &NodeId| {
            !page[*id].unseen
                && !page.parent(*id).is_some_and(|it| page[*id].is_text() && page[it].unseen)
        };
        let texts =
            page.ids().filter(is_shown).map(|id| &page[id].name).filter(|it| !it.trim().is_empty());
        texts.map(|text| wording::normalize(&self.stable_text(text))).collect()
    }

    /// Whether an element has a text that was not among the wordings `shown` earlier.
    pub fn is_new_since(&self, id: NodeId, shown: &BTreeSet<String>) -> bool {
        let names = self.page.subtree(id).map(|inner| self.stable_text(&self.page[inner].name));
        let mut all = names.chain([self.features(id).label]).filter(|text| !text.is_empty());
        all.any(|text| !shown.contains(&wording::normalize(&text)))
    }

    /// Whether it displays letters. Those that only a screen reader gets do not count.
    pub fn shows_words(&self, id: NodeId) -> bool {
        let page = self.page;
        let is_shown = |text: NodeId| {
            page.ancestors(text).take_while(|it| *it != id).all(|it| !page[it].unseen)
        };
        page.subtree(id)
            .any(|it| page[it].is_text() && text::has_letters(&page[it].name) && is_shown(it))
    }

    pub fn is_word_text(&self, id: NodeId) -> bool {
        self.page[id].is_text() && self.page[id].name.contains(char::is_alphanumeric)
    }

    /// `the "Edit" link by "Orders"`
    pub fn describe_in_context(&self, id: NodeId) -> String {
        let Fingerprint { features, row_title, section, .. } = self.fingerprint(id);
        let mut above = self.page.ancestors(id).map(|above| &self.page[above]);
        let region =
            above.find(|node| crate::dom::roles::is_region(&node.role) && !node.name.is_empty());
        let near = [row_title, region.map(|node| node.name.clone()).unwrap_or_default(), section];
        match near.iter().find(|text| !text.is_empty()) {
            Some(text) => {
                format!("{} by {}", features.describe(), text::quoted(&text::excerpt(text, 30)))
            }
            None => features.describe(),
        }
    }

    pub fn fingerprint(&self, id: NodeId) -> Fingerprint {
        let page = self.page;
        let end = page.subtree(id).end;
        let name = |text: Option<NodeId>| {
            text.map(|text| self.stable_text(&page[text].name)).unwrap_or_default()
        };
        let earlier = || (id.saturating_sub(MAX_NODE_DISTANCE)..id).rev();
        let heading = self.governing_heading(id);
        let containers = page
            .ancestors(id)
            .filter(|above| page[*above].tag != "body")
            .flat_map(|above| self.attributes(above));
        let is_stable = |mark: &String| {
            mark.starts_with("role=")
                || attribute_words(mark).states().count() == 0 && !attribute_words(mark).is_empty()
        };
        let landmarks = page
            .ancestors(id)
            .map(|above| &page[above].role)
            .filter(|role| *role == "main" || roles::PAGE_CHROME.contains(&role.as_str()));
        Fingerprint {
            features: self.features(id),
            row_title: name(self.row_title(id)),
            section: heading
                .map(|heading| self.stable_text(&page.text(heading)))
                .unwrap_or_default(),
            dialog: self.stable_text(&self.dialog_title(id).unwrap_or_default()),
            landmark: landmarks.last().cloned().unwrap_or_default(),
            before: name(earlier().find(|other| self.is_word_text(*other))),
            after: name(
                (end..page.nodes.len())
                    .take(MAX_NODE_DISTANCE)
                    .find(|other| self.is_word_text(*other)),
            ),
            containers: containers.filter(is_stable).take(MAX_CONTAINERS).collect(),
        }
    }
}

/// The amounts of money in a label, without their currency.
fn prices(label: &str) -> Vec<String> {
    let tokens = volatile::tokens(label).into_iter();
    let is_price = |token: &volatile::VolatileToken| {
        pattern!(r"\p{Sc} ?$").is_match(&label[..token.range.start])
            || pattern!(&format!(r"^ ?(\p{{Sc}}|%|{CURRENCY})")).is_match(&label[token.range.end..])
    };
    tokens.filter(is_price).map(|token| label[token.range].to_owned()).collect()
}

/// Whether it accepts typed or selected input. Password and date fields have no role that shows
/// this.
pub fn is_field(node: &Node) -> bool {
    roles::takes_input(&node.role)
        || matches!(&*node.tag, "input" | "textarea" | "select") && node.role == GENERIC
        || node.attribute("type") == Some("file")
        || node.attribute("contenteditable").is_some_and(|value| value != "false")
}
