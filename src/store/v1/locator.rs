//! The stored form of a locator.

use serde::{Deserialize, Serialize};
use tenure_core::locator::{GetBy, JsRegex, Locator, LocatorPart, RoleOption, TextMatch};

use super::{V1, stored_as};

stored_as! {
    Locator => LocatorV1,
    LocatorPart => LocatorPartV1,
    RoleOption => RoleOptionV1,
    GetBy => GetByV1,
    TextMatch => TextMatchV1,
    JsRegex => JsRegexV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Locator")]
struct LocatorV1(#[serde(with = "V1")] Vec<LocatorPart>);

#[derive(Serialize, Deserialize)]
#[serde(remote = "LocatorPart")]
enum LocatorPartV1 {
    Role {
        role: String,
        #[serde(default, with = "V1")]
        name: Option<TextMatch>,
        #[serde(with = "V1")]
        options: Vec<RoleOption>,
    },
    By(#[serde(with = "V1")] GetBy, #[serde(with = "V1")] TextMatch),
    TestId(#[serde(with = "V1")] TextMatch),
    Selector(String),
    HasText {
        #[serde(with = "V1")]
        text: TextMatch,
        negated: bool,
    },
    Has {
        #[serde(with = "V1")]
        inner: Locator,
        negated: bool,
    },
    Visible(bool),
    And(#[serde(with = "V1")] Locator),
    Or(#[serde(with = "V1")] Locator),
    Nth(i64),
    ContentFrame,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RoleOption")]
enum RoleOptionV1 {
    State(String, bool),
    Level(u32),
    Description(#[serde(with = "V1")] TextMatch),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "GetBy")]
enum GetByV1 {
    Label,
    Placeholder,
    Text,
    AltText,
    Title,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TextMatch")]
enum TextMatchV1 {
    Loose(String),
    Exact(String),
    Pattern(#[serde(with = "V1")] JsRegex),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "JsRegex")]
struct JsRegexV1 {
    source: String,
    flags: String,
}
