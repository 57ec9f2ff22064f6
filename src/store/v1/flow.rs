//! The stored form of a run's steps and its oracle.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tenure_core::flow::url::UrlMatch;
use tenure_core::flow::{
    Action, Check, Click, Comparison, Condition, DialogAnswer, ElementAction, Op, OptionChoice,
    PageCheck, RecordedElement, RecordedSelectors, State, TabAction, Target,
};
use tenure_core::locator::{JsRegex, Locator, TextMatch};
use tenure_core::mention::ElementMention;
use tenure_core::oracle::OracleFlags;

use super::{V1, stored_as};

stored_as! {
    Op => OpV1,
    Target => TargetV1,
    RecordedSelectors => RecordedSelectorsV1,
    Action<Target> => ActionV1,
    TabAction => TabActionV1,
    ElementAction => ElementActionV1,
    Click => ClickV1,
    OptionChoice => OptionChoiceV1,
    DialogAnswer => DialogAnswerV1,
    Check<Target> => CheckV1,
    State => StateV1,
    UrlMatch => UrlMatchV1,
    OracleFlags => OracleFlagsV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Op")]
enum OpV1 {
    Act(#[serde(with = "V1")] Action<Target>),
    Expect(#[serde(with = "V1")] Check<Target>),
    Await(#[serde(with = "V1")] Check<Target>),
    Sleep(Duration),
    Answer(#[serde(with = "V1")] DialogAnswer),
    Choose(Vec<String>),
    Prepare {
        #[serde(with = "V1")]
        answer: DialogAnswer,
        once: bool,
    },
    Unclear {
        sentence: String,
        values: Vec<String>,
        is_check: bool,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Target", default = "Target::default")]
struct TargetV1 {
    #[serde(skip)]
    recorded_element: Option<RecordedElement>,
    #[serde(skip)]
    mention: Option<Arc<ElementMention>>,
    #[serde(with = "V1", rename = "witnesses")]
    selectors: Option<Box<RecordedSelectors>>,
    #[serde(with = "V1")]
    locator: Option<Locator>,
    description: Option<String>,
    takes_first: bool,
    in_any_frame: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RecordedSelectors", default = "RecordedSelectors::default")]
struct RecordedSelectorsV1 {
    #[serde(with = "V1")]
    locators: Vec<Locator>,
    name: Option<String>,
    role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<(f64, f64)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Action<Target>")]
enum ActionV1 {
    Goto(String),
    Back,
    Forward,
    Reload,
    Resize { width: u32, height: u32 },
    On(#[serde(with = "V1")] Target, #[serde(with = "V1")] ElementAction),
    Drag(#[serde(with = "V1")] Target, #[serde(with = "V1")] Target),
    ClickAt((f64, f64), #[serde(with = "V1")] Click),
    Tab(#[serde(with = "V1")] TabAction),
    Press(String),
    Type(String),
    Code(String),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TabAction")]
enum TabActionV1 {
    New,
    Select(usize),
    Close(Option<usize>),
    Return(usize),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ElementAction")]
enum ElementActionV1 {
    Click(#[serde(with = "V1")] Click),
    Hover,
    Focus,
    Fill(String),
    Type(String),
    Press(String),
    Select(#[serde(with = "V1")] Vec<OptionChoice>),
    SetChecked(bool),
    Upload(Vec<String>),
    DropFiles(Vec<String>),
    Evaluate(String),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Click")]
struct ClickV1 {
    double: bool,
    button: Option<String>,
    modifiers: Vec<String>,
    position: Option<(f64, f64)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "OptionChoice", rename_all = "camelCase")]
enum OptionChoiceV1 {
    ValueOrLabel(String),
    Value(String),
    Label(String),
    Index(u32),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "DialogAnswer")]
struct DialogAnswerV1 {
    accept: bool,
    text: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Check<Target>")]
enum CheckV1 {
    That(#[serde(with = "V1")] Target, #[serde(with = "V1")] State),
    Url {
        #[serde(with = "V1")]
        url: UrlMatch,
        negated: bool,
    },
    Title(#[serde(with = "V1")] TextMatch),
    Download(#[serde(with = "V1")] TextMatch),
    Code(String),
    /// Only a spec has it, and no run.
    #[serde(skip)]
    Page(PageCheck),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "State")]
enum StateV1 {
    Visible,
    SomeVisible,
    Hidden,
    Count(usize),
    Text(#[serde(with = "V1")] TextMatch),
    ContainsText(String),
    Value(String),
    Checked(bool),
    Enabled(bool),
    Idle,
    /// Only a spec has the rest, and no run.
    #[serde(skip)]
    Is(Condition),
    #[serde(skip)]
    AtLeast(usize),
    #[serde(skip)]
    AtMost(usize),
    #[serde(skip)]
    Only(Vec<String>),
    #[serde(skip)]
    InOrder(Vec<String>),
    #[serde(skip)]
    Number {
        comparison: Comparison,
        operand: String,
        offset: f64,
    },
    #[serde(skip)]
    Remember(String),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "UrlMatch")]
enum UrlMatchV1 {
    Exact(String),
    Path(String),
    Contains(String),
    Pattern(#[serde(with = "V1")] JsRegex),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "OracleFlags", default = "OracleFlags::default")]
struct OracleFlagsV1 {
    expect_text: Vec<String>,
    expect_url: Vec<String>,
    forbid_text: Vec<String>,
    forbid_url: Vec<String>,
}
