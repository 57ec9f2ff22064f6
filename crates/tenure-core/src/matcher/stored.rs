//! How baseline entries and precedents are stored. Version 2 of a baseline only added fields.
//!
//! Users' projects hold these names. When the matcher's own types change, change the conversions.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::fingerprint::{ElementFeatures, Fingerprint};
use super::layout::Layout;
use super::{BaselineEntry, Precedent};
use crate::page::effect::{Effect, Revealed};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredEntry {
    page: String,
    element: StoredFingerprint,
    distinct: BTreeSet<String>,
    #[serde(rename = "rivals")]
    lookalikes: Vec<StoredFingerprint>,
    /// Separated by spaces.
    #[serde(skip_serializing_if = "String::is_empty")]
    other_wordings: String,
    layout: Option<StoredLayout>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effect: Option<StoredEffect>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredEffect {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sends: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reveals: Option<StoredRevealed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    later: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredRevealed {
    Control,
    Content,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredFingerprint {
    tag: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    role: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    label: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    hint: String,
    #[serde(skip_serializing_if = "BTreeSet::is_empty", rename = "marks")]
    attributes: BTreeSet<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    prices: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty", rename = "record")]
    row_title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    section: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    dialog: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    landmark: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    before: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    after: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    containers: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredLayout {
    #[serde(rename = "box")]
    bounds: [i32; 4],
    path: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    nearby: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PrecedentV1 {
    #[serde(rename = "sought")]
    wanted: String,
    was: String,
    page: String,
    role: String,
    title: String,
    identifiers: BTreeSet<String>,
}

impl From<BaselineEntry> for StoredEntry {
    fn from(entry: BaselineEntry) -> Self {
        let BaselineEntry {
            page,
            element,
            distinct,
            lookalikes,
            other_wordings,
            layout,
            items,
            effect,
        } = entry;
        let other_wordings = Vec::from_iter(other_wordings).join(" ");
        let lookalikes = lookalikes.into_iter().map(Into::into).collect();
        let layout =
            layout.map(|Layout { bounds, path, nearby }| StoredLayout { bounds, path, nearby });
        let effect = effect.map(|Effect { sends, value, reveals, later }| {
            let reveals = reveals.map(|it| match it {
                Revealed::Control => StoredRevealed::Control,
                Revealed::Content => StoredRevealed::Content,
            });
            StoredEffect { sends, value, reveals, later }
        });
        Self {
            page,
            element: element.into(),
            distinct,
            lookalikes,
            other_wordings,
            layout,
            items,
            effect,
        }
    }
}

impl From<StoredEntry> for BaselineEntry {
    fn from(stored: StoredEntry) -> Self {
        let StoredEntry {
            page,
            element,
            distinct,
            lookalikes,
            other_wordings,
            layout,
            items,
            effect,
        } = stored;
        let other_wordings = other_wordings.split_whitespace().map(str::to_owned).collect();
        let lookalikes = lookalikes.into_iter().map(Into::into).collect();
        let layout =
            layout.map(|StoredLayout { bounds, path, nearby }| Layout { bounds, path, nearby });
        let effect = effect.map(|StoredEffect { sends, value, reveals, later }| {
            let reveals = reveals.map(|it| match it {
                StoredRevealed::Control => Revealed::Control,
                StoredRevealed::Content => Revealed::Content,
            });
            Effect { sends, value, reveals, later }
        });
        Self {
            page,
            element: element.into(),
            distinct,
            lookalikes,
            other_wordings,
            layout,
            items,
            effect,
        }
    }
}

impl From<Fingerprint> for StoredFingerprint {
    fn from(fingerprint: Fingerprint) -> Self {
        let Fingerprint {
            features,
            row_title,
            section,
            dialog,
            landmark,
            before,
            after,
            containers,
        } = fingerprint;
        let ElementFeatures { tag, role, name, text, label, hint, attributes, prices } = features;
        Self {
            tag,
            role,
            name,
            text,
            label,
            hint,
            attributes,
            prices,
            row_title,
            section,
            dialog,
            landmark,
            before,
            after,
            containers,
        }
    }
}

impl From<StoredFingerprint> for Fingerprint {
    fn from(stored: StoredFingerprint) -> Self {
        let StoredFingerprint { tag, role, name, text, label, hint, attributes, prices, .. } =
            stored;
        let StoredFingerprint {
            row_title,
            section,
            dialog,
            landmark,
            before,
            after,
            containers,
            ..
        } = stored;
        let features = ElementFeatures { tag, role, name, text, label, hint, attributes, prices };
        Self { features, row_title, section, dialog, landmark, before, after, containers }
    }
}

impl From<Precedent> for PrecedentV1 {
    fn from(Precedent { wanted, was, page, role, title, identifiers }: Precedent) -> Self {
        Self { wanted, was, page, role, title, identifiers }
    }
}

impl From<PrecedentV1> for Precedent {
    fn from(PrecedentV1 { wanted, was, page, role, title, identifiers }: PrecedentV1) -> Self {
        Self { wanted, was, page, role, title, identifiers }
    }
}
