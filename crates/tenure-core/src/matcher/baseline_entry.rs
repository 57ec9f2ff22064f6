//! Baseline entries: the element that a locator matched while its test passed, and its lookalikes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::attributes::is_identifier;
use super::features::{FeatureValues, Rarity, WEIGHTS};
use super::fingerprint::{ElementFeatures, Fingerprint, Fingerprinter};
use super::layout::Layout;
use super::stored;
use super::wording;
use crate::dom::{Node, NodeId, roles};
use crate::page::effect::{Effect, Revealed};
use crate::text::{self, volatile};

/// How many lookalikes are stored: the most similar ones, and the nearest ones.
const MAX_SIMILAR_LOOKALIKES: usize = 6;
const MAX_NEARBY_LOOKALIKES: usize = 4;
const MAX_OTHER_WORDINGS: usize = 100;
const MAX_LIST_ITEMS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "stored::StoredEntry", into = "stored::StoredEntry")]
pub struct BaselineEntry {
    /// The page's path.
    pub page: String,
    /// For a list, its first member.
    pub element: Fingerprint,
    /// The element's attributes that no other element in the locator's scope had.
    pub distinct: BTreeSet<String>,
    /// Other elements that could be mistaken for it.
    pub lookalikes: Vec<Fingerprint>,
    /// Checksums of the wordings of many more such elements, to know what is new on the page.
    pub other_wordings: BTreeSet<String>,
    /// Older baselines have none.
    pub layout: Option<Layout>,
    /// The texts of the first members, if the locator matched several elements.
    pub items: Vec<String>,
    /// What acting on it sent. Only `record` sees that, and version 1 did not store it.
    pub effect: Option<Effect>,
}

impl BaselineEntry {
    /// `found` is what the locator resolved to, in document order.
    pub fn capture(fingerprinter: &Fingerprinter, found: &[NodeId]) -> Option<Self> {
        let (page, first) = (fingerprinter.page, *found.first()?);
        let element = fingerprinter.fingerprint(first);
        let related: BTreeSet<NodeId> =
            found.iter().flat_map(|id| page.subtree(*id).chain(page.ancestors(*id))).collect();
        let others = || page.ids().filter(|id| !page[*id].is_text() && !related.contains(id));
        let is_like = |id: &NodeId| {
            let (own, other) = (&page[first], &page[*id]);
            own.tag == other.tag
                || roles::is_control(&own.role)
                    && roles::is_control(&other.role)
                    && other.tag != "option"
                || !own.role.is_empty() && own.role == other.role
        };
        let similar: Vec<(NodeId, ElementFeatures)> =
            others().filter(is_like).map(|id| (id, fingerprinter.features(id))).collect();

        // In a list, a class only has to be unique within the element's own row.
        let reach = fingerprinter
            .enclosing_row(first)
            .filter(|_| found.len() == 1)
            .map_or(page.ids(), |row| page.subtree(row));
        let unlike = others()
            .filter(|id| reach.contains(id) && !is_like(id))
            .flat_map(|id| fingerprinter.attributes(id));
        let alike = similar.iter().flat_map(|(id, features)| {
            features
                .attributes
                .iter()
                .filter(|mark| reach.contains(id) || is_identifier(mark))
                .cloned()
        });
        let elsewhere: BTreeSet<String> = unlike.chain(alike).collect();
        let mut distinct = &element.features.attributes - &elsewhere;
        for member in &found[1..] {
            distinct = &distinct & &fingerprinter.features(*member).attributes;
        }

        let rarity = Rarity::default();
        let resemblance = |other: &ElementFeatures| {
            FeatureValues::compare_elements(&element.features, other, &rarity).score(&WEIGHTS)
        };
        let mut ranked: Vec<(f64, NodeId)> =
            similar.iter().map(|(id, features)| (resemblance(features), *id)).collect();
        ranked.sort_by(|a, b| {
            b.0.total_cmp(&a.0).then(a.1.abs_diff(first).cmp(&b.1.abs_diff(first)))
        });
        let mut kept: BTreeSet<NodeId> =
            ranked.iter().take(MAX_SIMILAR_LOOKALIKES).map(|each| each.1).collect();
        ranked.sort_by_key(|(_, id)| id.abs_diff(first));
        kept.extend(ranked.iter().take(MAX_NEARBY_LOOKALIKES).map(|each| each.1));
        let mut nearest: Vec<&(NodeId, ElementFeatures)> = similar.iter().collect();
        nearest.sort_by_key(|(id, _)| id.abs_diff(first));
        let mut other_wordings = BTreeSet::new();
        for (_, features) in nearest {
            other_wordings.extend(wording_checksum(features));
            if other_wordings.len() == MAX_OTHER_WORDINGS {
                break;
            }
        }
        let lookalikes = kept.into_iter().map(|id| fingerprinter.fingerprint(id)).collect();
        Some(Self {
            page: page_path(fingerprinter),
            element,
            distinct,
            lookalikes,
            other_wordings,
            layout: fingerprinter.layout(first),
            items: if found.len() > 1 { list_items(fingerprinter, found) } else { Vec::new() },
            effect: None,
        })
    }

    /// The effect by which this element could be tried.
    pub fn effect_for(&self, node: &Node) -> Option<&Effect> {
        let has_state = ["aria-expanded", "aria-haspopup", "aria-controls"]
            .iter()
            .any(|it| node.attribute(it).is_some());
        let discloses = has_state || node.tag == "summary" || node.role == "tab";
        self.effect.as_ref().filter(|effect| discloses || effect.reveals != Some(Revealed::Content))
    }

    /// Whether another element had this wording when the entry was recorded.
    pub(super) fn knew_wording_of(&self, features: &ElementFeatures) -> bool {
        let reads_alike = |other: &Fingerprint| features.wording_since(&other.features).is_kept();
        wording_checksum(features).is_some_and(|own| {
            self.other_wordings.contains(&own) || self.lookalikes.iter().any(reads_alike)
        })
    }

    /// The lookalikes that read the same as the element.
    pub(super) fn twins(&self) -> impl Iterator<Item = &Fingerprint> {
        let title = self.element.features.title();
        self.lookalikes.iter().filter(move |other| wording::is_same(other.features.title(), title))
    }

    /// A copy with `change` applied to every text.
    pub fn map_texts(&self, change: impl Fn(&str) -> String) -> Self {
        fn visit(value: &mut serde_json::Value, change: &dyn Fn(&str) -> String) {
            match value {
                serde_json::Value::String(text) => *text = change(text),
                serde_json::Value::Array(items) => {
                    items.iter_mut().for_each(|item| visit(item, change))
                }
                serde_json::Value::Object(fields) => {
                    fields.values_mut().for_each(|field| visit(field, change))
                }
                _ => {}
            }
        }
        let mut json = serde_json::json!(self);
        visit(&mut json, &change);
        serde_json::from_value(json).unwrap_or_default()
    }

    /// Whether this entry adds nothing to `stored`. It ignores what varies between runs: the text
    /// of non-controls, the rows of a list, numbers, and therefore the layout.
    pub fn is_covered_by(&self, stored: &BaselineEntry) -> bool {
        let stable_key = |fingerprint: &Fingerprint| {
            let ElementFeatures { tag, role, name, text, label, hint, attributes, prices } =
                &fingerprint.features;
            let text =
                if roles::is_control(role) && fingerprint.row_title.is_empty() { text } else { "" };
            let dialog = &fingerprint.dialog;
            let all = format!("{tag} {role} {name} {text} {label} {hint} {attributes:?} {dialog}");
            volatile::mask(&all) + &prices.join(" ")
        };
        let lookalikes = |entry: &BaselineEntry| -> BTreeSet<String> {
            let fixed = entry.lookalikes.iter().filter(|lookalike| {
                lookalike.row_title.is_empty() && roles::is_control(&lookalike.features.role)
            });
            fixed.map(stable_key).collect()
        };
        self.page == stored.page
            && self.items.is_empty() == stored.items.is_empty()
            && self.other_wordings.is_empty() == stored.other_wordings.is_empty()
            && self.effect.as_ref().map(Effect::essence)
                == stored.effect.as_ref().map(Effect::essence)
            && stable_key(&self.element) == stable_key(&stored.element)
            && (!self.element.row_title.is_empty()
                || lookalikes(self).is_subset(&lookalikes(stored)))
    }
}

fn wording_checksum(features: &ElementFeatures) -> Option<String> {
    features.wordings().next().map(|first| text::checksum(&wording::normalize(first)))
}

pub(super) fn list_items(fingerprinter: &Fingerprinter, members: &[NodeId]) -> Vec<String> {
    let title = |id: &NodeId| fingerprinter.features(*id).title().to_owned();
    members.iter().take(MAX_LIST_ITEMS).map(title).collect()
}

pub fn page_path(fingerprinter: &Fingerprinter) -> String {
    let url = url::Url::parse(&fingerprinter.page.url);
    url.map(|url| fingerprinter.stable_path(if url.cannot_be_a_base() { "" } else { url.path() }))
        .unwrap_or_default()
}
