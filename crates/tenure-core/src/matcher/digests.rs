//! Keeps a page's data out of the baseline, which is committed. A text that the test does not name
//! is stored as a digest. Before an entry is compared with a page, each digest of a text that the
//! page still has is turned back into that text.

use std::collections::{BTreeSet, HashMap};

use super::attributes::split_attribute;
use super::fingerprint::{Fingerprint, Fingerprinter};
use super::intent::ElementFamily;
use super::{BaselineEntry, wording};
use crate::dom::NodeId;
use crate::text;

const PREFIX: &str = "digest:";

/// The kinds of attribute that are the page's markup, and never its data.
const MARKUP: [&str; 7] = ["class", "type", "role", "icon", "autocomplete", "name", "labels"];

/// It is written in letters, since numbers count as noise wherever entries are compared.
fn digest(text: &str) -> String {
    let letter = |digit: u32| char::from(b'a' + (text::hash(text) >> (4 * digit) & 0xf) as u8);
    PREFIX.chars().chain((0..8).map(letter)).collect()
}

fn text_digest(text: &str) -> String {
    digest(&wording::normalize(text))
}

fn attribute_digest(attribute: &str) -> String {
    format!("{}={}", split_attribute(attribute).0, digest(attribute))
}

pub fn is_digest(text: &str) -> bool {
    text.starts_with(PREFIX)
}

/// A recorded text in quotes, or `instead` if only its digest is known.
pub fn quoted_or(recorded: &str, instead: &str) -> String {
    if is_digest(recorded) { instead.to_owned() } else { text::quoted(recorded) }
}

impl Fingerprint {
    fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let own = &mut self.features;
        let around = [&mut self.row_title, &mut self.section, &mut self.dialog];
        let beside = [&mut self.before, &mut self.after];
        let own = [&mut own.name, &mut own.text, &mut own.label, &mut own.hint];
        own.into_iter().chain(around).chain(beside)
    }

    fn all_attributes(&self) -> impl Iterator<Item = &String> {
        self.features.attributes.iter().chain(&self.containers)
    }
}

impl BaselineEntry {
    fn fingerprints(&self) -> impl Iterator<Item = &Fingerprint> {
        [&self.element].into_iter().chain(&self.lookalikes)
    }

    fn map_page_data(
        &self,
        text: impl Fn(&str) -> String,
        attribute: impl Fn(&str) -> String,
    ) -> Self {
        let mut entry = self.clone();
        let attributes = |all: &BTreeSet<String>| all.iter().map(|it| attribute(it)).collect();
        for each in [&mut entry.element].into_iter().chain(&mut entry.lookalikes) {
            each.texts_mut().for_each(|own| *own = text(own));
            each.features.attributes = attributes(&each.features.attributes);
            each.containers.iter_mut().for_each(|own| *own = attribute(own));
        }
        let nearby = entry.layout.iter_mut().flat_map(|layout| &mut layout.nearby);
        nearby.chain(&mut entry.items).for_each(|own| *own = text(own));
        Self { distinct: attributes(&self.distinct), ..entry }
    }

    /// The wording of the control that the test uses, which tells a rewording from a change of
    /// meaning. A row's link is data, and so is a name such as "Edit Ada".
    fn control_wordings(&self) -> Vec<&str> {
        let Fingerprint { features, row_title, .. } = &self.element;
        let is_control =
            !matches!(features.family(), ElementFamily::Other | ElementFamily::Heading);
        let is_in_row = !row_title.is_empty();
        let is_data = !self.items.is_empty()
            || is_in_row
                && self.twins().next().is_none()
                && matches!(&*features.role, "link" | "option" | "row" | "cell");
        let is_about_row = |own: &str| is_in_row && own != row_title && own.contains(row_title);
        let mut all = Vec::from_iter(features.wordings());
        all.retain(|own| (is_control || self.effect.is_some()) && !is_data && !is_about_row(own));
        all.retain(|own| !own.contains('@'));
        all
    }

    /// The entry as it is stored for this `locator`, which is code.
    pub fn with_digests(&self, locator: &str) -> Self {
        let kept = self.control_wordings();
        let text = |own: &str| {
            let is_kept = !own.contains(char::is_alphanumeric)
                || is_digest(own)
                || text::contains_loosely(locator, own)
                || wording::is_common_label(own)
                || kept.iter().any(|it| wording::is_same(it, own));
            if is_kept { own.to_owned() } else { text_digest(own) }
        };
        // What a row has may be about that row, unless the same control of another row has it too.
        let is_of_one_row = |own: &str| {
            let holders = self.fingerprints().filter(|it| it.all_attributes().any(|it| it == own));
            let in_rows = Vec::from_iter(holders.filter(|it| !it.row_title.is_empty()));
            let is_repeated = |one: &&Fingerprint| {
                in_rows
                    .iter()
                    .any(|it| it.features == one.features && it.row_title != one.row_title)
            };
            !in_rows.is_empty() && !in_rows.iter().any(is_repeated)
        };
        let attribute = |own: &str| {
            let (kind, value) = split_attribute(own);
            let is_others_value =
                matches!(kind, "to" | "value") && !self.element.features.attributes.contains(own);
            let is_data = value.contains('@')
                || kind == "options"
                || is_others_value
                || !MARKUP.contains(&kind) && is_of_one_row(own);
            let is_kept = !is_data || is_digest(value) || locator.contains(value);
            if is_kept { own.to_owned() } else { attribute_digest(own) }
        };
        self.map_page_data(text, attribute)
    }

    /// The entry with its digests turned back, as far as the page has their texts.
    pub fn with_texts(&self, known: &KnownTexts) -> Self {
        let restore = |own: &str| known.0.get(own).map_or(own, String::as_str).to_owned();
        self.map_page_data(restore, restore)
    }

    /// Whether `id` is just as the element was recorded, and about the same thing. This reads only
    /// that element, so it is much quicker than [`KnownTexts::of_page`].
    pub fn is_unchanged(&self, fingerprinter: &Fingerprinter, id: NodeId) -> bool {
        let mut new = fingerprinter.fingerprint(id);
        let mut known = KnownTexts::default();
        new.texts_mut().for_each(|own| known.add_text(own.clone()));
        new.all_attributes().for_each(|own| known.add_attribute(own.clone()));
        let old = self.with_texts(&known).element;
        (old.features, old.row_title, old.section, old.dialog)
            == (new.features, new.row_title, new.section, new.dialog)
    }
}

/// Texts and attributes, by their digests.
#[derive(Default)]
pub struct KnownTexts(HashMap<String, String>);

impl KnownTexts {
    /// All that a fingerprint on this page could hold.
    pub fn of_page(fingerprinter: &Fingerprinter) -> Self {
        let page = fingerprinter.page;
        let mut known = Self::default();
        let mut texts = BTreeSet::new();
        for id in page.ids() {
            let node = &page[id];
            texts.insert(node.name.clone());
            // A sort arrow or a bullet may have been added to a title.
            texts.insert(wording::without_trailing_symbols(&node.name).to_owned());
            if node.is_text() {
                continue;
            }
            texts.insert(fingerprinter.leading_text(id));
            texts.extend(page.labels(id));
            let hints = ["placeholder", "title", "alt"].map(|name| node.attribute(name));
            texts.extend(hints.into_iter().flatten().map(str::to_owned));
            let (own, derived) =
                (fingerprinter.attributes(id), fingerprinter.derived_attributes(id));
            own.into_iter().chain(derived).for_each(|each| known.add_attribute(each));
        }
        texts.iter().for_each(|raw| known.add_text(fingerprinter.stable_text(raw)));
        known
    }

    /// Whether the page has this recorded text.
    pub fn has(&self, recorded: &str) -> bool {
        self.0.contains_key(recorded) || self.0.contains_key(&text_digest(recorded))
    }

    fn add_text(&mut self, text: String) {
        if !text.is_empty() {
            self.0.insert(text_digest(&text), text);
        }
    }

    fn add_attribute(&mut self, attribute: String) {
        self.0.insert(attribute_digest(&attribute), attribute);
    }
}
