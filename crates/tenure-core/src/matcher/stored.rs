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
    rivals: Vec<FingerprintV1>,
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
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    marks: BTreeSet<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    record: String,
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
    sought: String,
    was: String,
    page: String,
    role: String,
    title: String,
    identifiers: BTreeSet<String>,
}

impl From<BaselineEntry> for BaselineEntryV1 {
    fn from(BaselineEntry { page, element, distinct, rivals, layout }: BaselineEntry) -> Self {
        let rivals = rivals.into_iter().map(Into::into).collect();
        let layout =
            layout.map(|Layout { bounds, path, nearby }| LayoutV1 { bounds, path, nearby });
        Self { page, element: element.into(), distinct, rivals, layout }
    }
}

impl From<BaselineEntryV1> for BaselineEntry {
    fn from(BaselineEntryV1 { page, element, distinct, rivals, layout }: BaselineEntryV1) -> Self {
        let rivals = rivals.into_iter().map(Into::into).collect();
        let layout =
            layout.map(|LayoutV1 { bounds, path, nearby }| Layout { bounds, path, nearby });
        Self { page, element: element.into(), distinct, rivals, layout }
    }
}

impl From<Fingerprint> for FingerprintV1 {
    fn from(Fingerprint { look, record, section, before, after, containers }: Fingerprint) -> Self {
        let ElementFeatures { tag, role, name, text, label, hint, marks } = look;
        Self {
            tag,
            role,
            name,
            text,
            label,
            hint,
            marks,
            record,
            section,
            before,
            after,
            containers,
        }
    }
}

impl From<FingerprintV1> for Fingerprint {
    fn from(stored: FingerprintV1) -> Self {
        let FingerprintV1 { tag, role, name, text, label, hint, marks, .. } = stored;
        let FingerprintV1 { record, section, before, after, containers, .. } = stored;
        let look = ElementFeatures { tag, role, name, text, label, hint, marks };
        Self { look, record, section, before, after, containers }
    }
}

impl From<Precedent> for PrecedentV1 {
    fn from(Precedent { sought, was, page, role, title, identifiers }: Precedent) -> Self {
        Self { sought, was, page, role, title, identifiers }
    }
}

impl From<PrecedentV1> for Precedent {
    fn from(PrecedentV1 { sought, was, page, role, title, identifiers }: PrecedentV1) -> Self {
        Self { sought, was, page, role, title, identifiers }
    }
}
