//! How baseline entries and precedents are stored, in version 1.
//!
//! Users' projects hold these names. When the matcher's own types change, change the conversions.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::fingerprint::{ElementFeatures, Fingerprint};
use super::layout::Layout;
use super::{BaselineEntry, Precedent};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BaselineEntryV1 {
    page: String,
    element: FingerprintV1,
    distinct: BTreeSet<String>,
    #[serde(rename = "rivals")]
    lookalikes: Vec<FingerprintV1>,
    layout: Option<LayoutV1>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct FingerprintV1 {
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
    #[serde(skip_serializing_if = "String::is_empty", rename = "record")]
    row_title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    section: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    before: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    after: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    containers: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct LayoutV1 {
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

impl From<BaselineEntry> for BaselineEntryV1 {
    fn from(BaselineEntry { page, element, distinct, lookalikes, layout }: BaselineEntry) -> Self {
        let lookalikes = lookalikes.into_iter().map(Into::into).collect();
        let layout =
            layout.map(|Layout { bounds, path, nearby }| LayoutV1 { bounds, path, nearby });
        Self { page, element: element.into(), distinct, lookalikes, layout }
    }
}

impl From<BaselineEntryV1> for BaselineEntry {
    fn from(
        BaselineEntryV1 { page, element, distinct, lookalikes, layout }: BaselineEntryV1,
    ) -> Self {
        let lookalikes = lookalikes.into_iter().map(Into::into).collect();
        let layout =
            layout.map(|LayoutV1 { bounds, path, nearby }| Layout { bounds, path, nearby });
        Self { page, element: element.into(), distinct, lookalikes, layout }
    }
}

impl From<Fingerprint> for FingerprintV1 {
    fn from(
        Fingerprint { features, row_title, section, before, after, containers }: Fingerprint,
    ) -> Self {
        let ElementFeatures { tag, role, name, text, label, hint, attributes } = features;
        Self {
            tag,
            role,
            name,
            text,
            label,
            hint,
            attributes,
            row_title,
            section,
            before,
            after,
            containers,
        }
    }
}

impl From<FingerprintV1> for Fingerprint {
    fn from(stored: FingerprintV1) -> Self {
        let FingerprintV1 { tag, role, name, text, label, hint, attributes, .. } = stored;
        let FingerprintV1 { row_title, section, before, after, containers, .. } = stored;
        let features = ElementFeatures { tag, role, name, text, label, hint, attributes };
        Self { features, row_title, section, before, after, containers }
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
