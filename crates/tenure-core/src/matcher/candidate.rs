//! An element that may be a broken locator's target, with the words on and around it.

use std::cell::OnceCell;

use super::MatchContext;
use super::attributes::attribute_words;
use super::features::FeatureValues;
use super::fingerprint::{ElementFeatures, Fingerprint};
use super::intent::{ActionKind, ElementFamily};
use super::wording;
use super::words::Words;
use crate::anchors;
use crate::dom::{Node, NodeId, Snapshot, roles};
use crate::text::lexicon::ARIA_STATE;
use crate::text::pattern;

pub struct Candidate<'a> {
    pub case: &'a MatchContext<'a>,
    pub id: NodeId,
    /// Itself, or the members of the list that it begins.
    pub elements: Vec<NodeId>,
    pub features: ElementFeatures,
    pub values: FeatureValues,
    fingerprint: OnceCell<Fingerprint>,
}

impl<'a> Candidate<'a> {
    pub fn new(case: &'a MatchContext<'a>, id: NodeId) -> Self {
        Self {
            case,
            id,
            elements: vec![id],
            features: case.fingerprinter.features(id),
            values: FeatureValues::default(),
            fingerprint: OnceCell::new(),
        }
    }

    pub fn page(&self) -> &'a Snapshot {
        self.case.fingerprinter.page
    }

    pub fn node(&self) -> &'a Node {
        &self.page()[self.id]
    }

    pub fn family(&self) -> ElementFamily {
        ElementFamily::from_node(self.node())
    }

    pub fn fingerprint(&self) -> &Fingerprint {
        self.fingerprint.get_or_init(|| self.case.fingerprinter.fingerprint(self.id))
    }

    pub fn score(&self) -> f64 {
        self.values.score(self.case.weights)
    }

    pub fn is_nested_with(&self, other: NodeId) -> bool {
        self.page().subtree(self.id).contains(&other)
            || self.page().subtree(other).contains(&self.id)
    }

    /// Whether it meets a constraint on an attribute.
    pub fn has_attribute(&self, attribute: &str, value: &str) -> bool {
        let mut own = self.case.fingerprinter.attribute_values(self.id, attribute).into_iter();
        own.any(|all| all == value || attribute == "class" && all.split(' ').any(|it| it == value))
    }

    pub fn title_words(&self) -> Words {
        Words::from_text(self.features.wordings().next().unwrap_or_default())
    }

    /// The words of its attributes, its role and its state, but not of its text.
    pub fn markup_words(&self) -> Words {
        let kind = Words::from_text(&format!("{} {}", self.features.role, self.features.tag));
        let attributes = self.features.attributes.iter().map(|each| attribute_words(each));
        attributes.chain([kind, aria_states(self.node())]).collect()
    }

    pub fn own_words(&self) -> Words {
        // A value under test is not looked for by its text, which its caption is likelier to have.
        let intent = self.case.intent;
        let is_value = intent.action_kind == ActionKind::Text && !intent.asserts_own_text();
        let texts = self.features.texts().map(Words::from_text);
        texts.into_iter().skip(usize::from(is_value)).chain([self.markup_words()]).collect()
    }

    /// The words of its ancestors' attributes, roles and names, and of its heading and row.
    pub fn context_words(&self) -> Words {
        let fingerprinter = self.case.fingerprinter;
        let of = |above: NodeId| {
            let node = &self.page()[above];
            let name = if roles::is_region(&node.role) { &*node.name } else { "" };
            let attributes = fingerprinter.attributes(above).into_iter();
            attributes.map(|each| attribute_words(&each)).chain([
                Words::from_text(&format!("{} {} {name}", node.role, node.tag)),
                aria_states(node),
            ])
        };
        let heading = fingerprinter.governing_heading(self.id).map(|id| self.page().text(id));
        let titles = [&heading.unwrap_or_default(), &self.fingerprint().row_title]
            .map(|it| Words::from_text(it));
        self.page().ancestors(self.id).flat_map(of).chain(titles).collect()
    }

    /// The `avoid` anchor that forbids acting on it.
    pub fn avoided_anchor(&self) -> Option<&str> {
        let intent = self.case.intent;
        anchors::find_in(&intent.anchors.avoid, &self.features.texts())
            .filter(|_| !intent.action_kind.is_assertion())
    }

    /// Whether a preferred text is its own, or is in its row title, its heading, the preceding text
    /// or an enclosing region's name.
    pub fn is_preferred(&self) -> bool {
        let (page, preferred) = (self.page(), &self.case.intent.anchors.prefer);
        if preferred.is_empty() {
            return false;
        }
        let Fingerprint { row_title, section, before, .. } = self.fingerprint();
        let regions = page.ancestors(self.id).filter(|above| roles::is_region(&page[*above].role));
        let near = regions.map(|above| &*page[above].name).chain([&**row_title, section, before]);
        anchors::find_in(preferred, &near.chain(self.features.texts()).collect::<Vec<_>>())
            .is_some()
    }

    /// The reason, if the user has confirmed this element with an anchor or by accepting the same
    /// repair.
    pub fn user_confirmation(&self) -> Option<&'static str> {
        let intent = self.case.intent;
        // A heading or a row with that text only says where the element is.
        let is_meant = roles::is_control(&self.features.role)
            && !intent.action_kind.is_assertion()
            && anchors::find_in(&intent.anchors.meant, &self.features.texts()).is_some();
        is_meant
            .then_some("it has one of the step's preferred texts")
            .or_else(|| self.has_precedent().then_some("the same repair was accepted elsewhere"))
    }

    /// Whether it offers the option that the test selects, or is for the address that it types. One
    /// expected text never counts, since a wrong element may show it; a whole list of them does.
    pub fn fits_value(&self) -> bool {
        let (intent, page) = (self.case.intent, self.page());
        let Some(value) = intent.values.first() else { return false };
        let is_option = |inner: NodeId| {
            page[inner].attribute("value") == Some(value)
                || wording::is_same(&page[inner].name, value)
        };
        match intent.action_kind {
            ActionKind::Text => {
                intent.values.len() > 1
                    && intent.values.iter().any(|it| wording::is_same(it, &self.features.text))
            }
            ActionKind::Select => page.subtree(self.id).any(is_option),
            _ => {
                self.node().attribute("type") == Some("email")
                    && pattern!(r"^\S+@\S+\.\w+$").is_match(value)
            }
        }
    }

    /// Whether it is in a header, menu, sidebar or footer, which a redesign adds to every page.
    pub fn is_in_page_chrome(&self) -> bool {
        self.page().is_inside(self.id, &roles::PAGE_CHROME)
    }
}

fn aria_states(node: &Node) -> Words {
    let is = |name: &str| node.attribute(name).is_some_and(|value| value != "false");
    let holds = |state: &str| match state {
        "aria-selected" => is(state) || is("aria-current"),
        "aria-expanded" => is(state) || node.role == "dialog",
        _ => is(state),
    };
    let states = ARIA_STATE.groups().iter().filter(|group| holds(group[0]));
    states.map(|group| Words::from_text(&group[1..].join(" "))).collect()
}
