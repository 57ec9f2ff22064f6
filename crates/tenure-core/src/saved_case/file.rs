//! The file format of a saved case, version 1, and its conversions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Answers, saved_handle};
use crate::anchors::Anchors;
use crate::dom::{Node, NodeId, Snapshot, TEXT};
use crate::locator::{Locator, LocatorPart};
use crate::matcher::{ActionKind, BaselineEntry, LocatorIntent, MatchContext, Precedent};

const VERSION: u32 = 1;

const ACTIONS: [(&str, ActionKind); 9] = [
    ("click", ActionKind::Click),
    ("fill", ActionKind::Fill),
    ("select", ActionKind::Select),
    ("check", ActionKind::Check),
    ("upload", ActionKind::Upload),
    ("text", ActionKind::Text),
    ("presence", ActionKind::Presence),
    ("state", ActionKind::State),
    ("frame", ActionKind::Frame),
];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedCase {
    version: u32,
    pub test_title: String,
    /// The whole locator as code, for people and for the matcher's hints.
    pub code: String,
    /// What tenure decided when it saved the case.
    pub outcome: CaseOutcome,
    /// The right outcome, which a person adds.
    pub expected: Option<CaseOutcome>,
    /// The locator within its frame, as one of Playwright's selectors for each call.
    locator: Vec<String>,
    action: String,
    is_list: bool,
    is_strict: bool,
    /// It matched too many elements, rather than none or the wrong one.
    pub(super) is_ambiguous: bool,
    variable_names: Vec<String>,
    /// What is typed or selected.
    values: Vec<String>,
    /// The values that a caller passes into the locator, which a repair must keep.
    pub parameters: Vec<String>,
    pub(super) dynamic_values: Vec<String>,
    pub(super) test_id_attribute: String,
    prefer: Vec<String>,
    avoid: Vec<String>,
    prefer_in_step: Vec<String>,
    precedents: Vec<Precedent>,
    other_locators: Vec<Vec<String>>,
    pub(super) baseline: Option<BaselineEntry>,
    url: String,
    nodes: Vec<SavedNode>,
    /// Pairs and not an object, since redaction looks only at values.
    #[serde(with = "as_pairs")]
    pub(super) queries: Answers,
    /// The page while it is being recorded, with the browser's own handles.
    #[serde(skip)]
    pub(super) live_page: Snapshot,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CaseOutcome {
    /// `safe`, `suggested`, `no-safe-edit`, `ambiguous` or `gone`. What is expected may also be
    /// `not-safe`, which any of `suggested`, `ambiguous` and `gone` meets.
    pub verdict: String,
    /// The element, or the members of a list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<NodeId>,
    /// The repaired locator, as code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locator: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl CaseOutcome {
    pub(super) fn declined(verdict: &str, reason: Option<String>) -> Self {
        Self { verdict: verdict.to_owned(), reason, ..Self::default() }
    }

    /// What `expected` leaves out may be anything, and the reason is never compared.
    pub fn agrees_with(&self, expected: &Self) -> bool {
        let is_not_safe = matches!(&*self.verdict, "suggested" | "ambiguous" | "gone");
        (self.verdict == expected.verdict || expected.verdict == "not-safe" && is_not_safe)
            && (expected.nodes.is_empty() || self.nodes == expected.nodes)
            && (expected.locator.is_none() || self.locator == expected.locator)
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SavedNode {
    /// Its index, for whoever writes `expected`.
    node: NodeId,
    depth: usize,
    #[serde(skip_serializing_if = "is_default")]
    tag: String,
    #[serde(skip_serializing_if = "is_default")]
    role: String,
    #[serde(skip_serializing_if = "is_default")]
    name: String,
    #[serde(skip_serializing_if = "is_default")]
    attributes: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    labels: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    block: bool,
    #[serde(skip_serializing_if = "is_default")]
    unseen: bool,
    #[serde(skip_serializing_if = "is_default")]
    bounds: Option<[i32; 4]>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

mod as_pairs {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Answers;

    pub fn serialize<S: Serializer>(answers: &Answers, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(answers)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Answers, D::Error> {
        Vec::deserialize(from).map(Answers::from_iter)
    }
}

impl SavedCase {
    /// [`Self::record`] then adds the page's answers.
    pub fn new(
        case: &MatchContext,
        local: &Locator,
        others: &[Locator],
        is_ambiguous: bool,
    ) -> Self {
        let MatchContext { intent, fingerprinter, .. } = case;
        let page = fingerprinter.page;
        let to_selectors = |locator: &Locator| {
            let parts = locator.0.iter().map(|part| Locator::from(part.clone()));
            parts.map(|part| part.to_selector(fingerprinter.test_id_attribute)).collect()
        };
        let to_saved = |node: NodeId| {
            let Node { depth, tag, role, name, attributes, labels, block, unseen, bounds, .. } =
                page[node].clone();
            SavedNode { node, depth, tag, role, name, attributes, labels, block, unseen, bounds }
        };
        let action = ACTIONS.iter().find(|(_, kind)| *kind == intent.action_kind);
        Self {
            version: VERSION,
            test_title: intent.test_title.clone(),
            code: fingerprinter.locator.to_owned(),
            locator: to_selectors(local),
            action: action.map(|(name, _)| name.to_string()).unwrap_or_default(),
            is_list: intent.is_list,
            is_strict: intent.is_strict,
            is_ambiguous,
            variable_names: intent.variable_names.clone(),
            values: intent.values.clone(),
            dynamic_values: fingerprinter.dynamic_values.to_vec(),
            test_id_attribute: fingerprinter.test_id_attribute.to_owned(),
            prefer: intent.anchors.prefer.clone(),
            avoid: intent.anchors.avoid.clone(),
            prefer_in_step: intent.anchors.meant.clone(),
            precedents: intent.precedents.to_vec(),
            other_locators: others.iter().map(to_selectors).collect(),
            baseline: case.baseline_entry.cloned(),
            // A query or a fragment may hold a token, and the matcher reads neither.
            url: page.url.split(['?', '#']).next().unwrap_or_default().to_owned(),
            nodes: page.ids().map(to_saved).collect(),
            live_page: page.clone(),
            ..Self::default()
        }
    }

    /// The error says what is wrong, and where.
    pub fn parse(json: &str) -> Result<Self, String> {
        let case: Self = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| error.to_string())?;
        if case.version != VERSION {
            return Err(format!(
                "its version is {}, and this tenure reads {VERSION}",
                case.version
            ));
        }
        if ACTIONS.iter().all(|(name, _)| *name != case.action) {
            return Err(format!("{:?} is not a known action", case.action));
        }
        if case.locator().steps().is_empty() {
            return Err("it has no locator".to_owned());
        }
        Ok(case)
    }

    pub(super) fn locator(&self) -> Locator {
        to_locator(&self.locator)
    }

    pub(super) fn other_locators(&self) -> Vec<Locator> {
        self.other_locators.iter().map(|selectors| to_locator(selectors)).collect()
    }

    pub(super) fn intent(&self) -> LocatorIntent {
        let action = ACTIONS.iter().find(|(name, _)| *name == self.action);
        LocatorIntent {
            is_list: self.is_list,
            is_strict: self.is_strict,
            variable_names: self.variable_names.clone(),
            test_title: self.test_title.clone(),
            values: self.values.clone(),
            anchors: Anchors {
                prefer: self.prefer.clone(),
                avoid: self.avoid.clone(),
                meant: self.prefer_in_step.clone(),
            },
            precedents: self.precedents.as_slice().into(),
            ..LocatorIntent::new(
                &self.locator(),
                action.map_or(ActionKind::Click, |(_, kind)| *kind),
            )
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let to_node = |(id, saved): (NodeId, &SavedNode)| Node {
            depth: saved.depth,
            tag: saved.tag.clone(),
            role: saved.role.clone(),
            name: saved.name.clone(),
            attributes: saved.attributes.clone(),
            labels: saved.labels.clone(),
            block: saved.block,
            unseen: saved.unseen,
            bounds: saved.bounds,
            handle: (saved.role != TEXT).then(|| saved_handle(Some(id))),
            ..Node::default()
        };
        Snapshot::new(self.url.clone(), self.nodes.iter().enumerate().map(to_node).collect())
    }
}

fn to_locator(selectors: &[String]) -> Locator {
    let to_part = |selector: &String| match Locator::from_selector(selector)
        .map(|parsed| parsed.0)
        .as_deref()
    {
        Some([part]) if !matches!(part, LocatorPart::Selector(_)) => part.clone(),
        // The argument of `locator()` stays whole, even if it has several steps.
        _ => LocatorPart::Selector(selector.clone()),
    };
    Locator(selectors.iter().map(to_part).collect())
}
