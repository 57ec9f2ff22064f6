//! An element that may be a broken locator's target, with the words on and around it.

use std::cell::OnceCell;

use super::MatchContext;
use super::attributes::attribute_words;
use super::fingerprint::{ElementFeatures, Fingerprint};
use super::intent::{ActionKind, ElementFamily};
use super::similarity::TextMode;
use super::words::Words;
use crate::anchors;
use crate::dom::{Node, NodeId, roles};
use crate::text::lexicon::ARIA_STATE;

pub struct Candidate<'a> {
    pub case: &'a MatchContext<'a>,
    pub id: NodeId,
    pub features: ElementFeatures,
    /// The words of each of its texts that may be used to identify it.
    pub labels: Vec<Words>,
    fingerprint: OnceCell<Fingerprint>,
}

impl<'a> Candidate<'a> {
    pub fn new(case: &'a MatchContext<'a>, id: NodeId) -> Self {
        let features = case.fingerprinter.features(id);
        let labels = features.labels(case.intent.action_kind.text_mode());
        Self { case, id, features, labels, fingerprint: OnceCell::new() }
    }

    pub fn node(&self) -> &Node {
        &self.case.fingerprinter.page[self.id]
    }

    /// Whether it meets a constraint on an attribute.
    pub fn has_attribute(&self, attribute: &str, value: &str) -> bool {
        self.case.fingerprinter.attribute_values(self.id, attribute).contains(&value)
    }

    pub fn family(&self) -> ElementFamily {
        let is_scripted = self.case.intent.action_kind == ActionKind::Click
            && self.node().attribute("onclick").is_some();
        match ElementFamily::from_node(self.node()) {
            ElementFamily::Other if is_scripted => ElementFamily::Clickable,
            family => family,
        }
    }

    pub fn fingerprint(&self) -> &Fingerprint {
        self.fingerprint.get_or_init(|| self.case.fingerprinter.fingerprint(self.id))
    }

    /// The words of its first non-empty text: content, accessible name, label or hint.
    pub fn title(&self) -> Words {
        self.features.labels(TextMode::Identifying).into_iter().next().unwrap_or_default()
    }

    /// The words of its attributes, and of those of descendants that contain all of its text.
    pub fn attribute_words(&self) -> Vec<Words> {
        let (fingerprinter, page) = (self.case.fingerprinter, self.case.fingerprinter.page);
        let is_small = page.subtree(self.id).len() <= 10 && self.family() != ElementFamily::Other;
        let inner = page
            .subtree(self.id)
            .skip(1)
            .filter(|inner| is_small && page.text(*inner) == page.text(self.id));
        // A footer's newsletter field has the type `email` too.
        let names_it = |mark: &&String| {
            *mark != "type=email" || self.labels.is_empty() || !self.is_in_page_chrome()
        };
        let own = self.features.attributes.iter().filter(names_it).cloned();
        let attributes = own.chain(inner.flat_map(|inner| fingerprinter.attributes(inner)));
        attributes.map(|mark| attribute_words(&mark)).filter(|words| !words.is_empty()).collect()
    }

    pub fn own_words(&self) -> Words {
        let function = if self.features.role == "searchbox" { "search filter" } else { "" };
        let kind =
            Words::from_text(&format!("{} {} {function}", self.features.role, self.features.tag));
        self.labels
            .iter()
            .cloned()
            .chain(self.attribute_words())
            .chain([kind, aria_states(self.node())])
            .collect()
    }

    /// The words of its ancestors' attributes, roles and names, and of its heading.
    pub fn context_words(&self) -> Words {
        let (fingerprinter, page) = (self.case.fingerprinter, self.case.fingerprinter.page);
        let of = |above: NodeId| {
            let node = &page[above];
            let name = if roles::is_region(&node.role) { &*node.name } else { "" };
            let attributes =
                fingerprinter.attributes(above).into_iter().map(|mark| attribute_words(&mark));
            attributes.chain([
                Words::from_text(&format!("{} {} {name}", node.role, node.tag)),
                aria_states(node),
            ])
        };
        page.ancestors(self.id)
            .flat_map(of)
            .chain([Words::from_text(&self.fingerprint().section)])
            .collect()
    }

    /// Whether it shares its heading, preceding text or a container with the recorded element.
    pub fn has_same_context(&self, old: &Fingerprint) -> bool {
        let new = self.fingerprint();
        old.section == new.section
            || !old.before.is_empty() && old.before == new.before
            || self.shares_container_with(old)
    }

    /// Only the recorded element's nearest containers count, and only those with a meaningful name.
    pub fn shares_container_with(&self, old: &Fingerprint) -> bool {
        let mut nearest = old.containers.iter().take(3);
        nearest.any(|mark| {
            attribute_words(mark).is_significant() && self.fingerprint().containers.contains(mark)
        })
    }

    pub fn overlaps_recorded_box(&self) -> bool {
        let boxes = self.case.recorded_layout().zip(self.node().bounds);
        boxes.is_some_and(|(old, new)| super::layout::boxes_overlap(old.bounds, new))
    }

    /// The `avoid` anchor that forbids acting on it.
    pub fn avoided_anchor(&self) -> Option<&str> {
        let intent = self.case.intent;
        anchors::find_in(&intent.anchors.avoid, &self.features.texts())
            .filter(|_| !intent.action_kind.is_assertion())
    }

    /// Whether it has one of these texts itself, rather than in a descendant.
    pub fn has_any_text(&self, texts: &[String]) -> bool {
        match self.family() {
            ElementFamily::Other => {
                texts.iter().any(|text| Words::from_text(text).matches_text(&self.title()))
            }
            _ => anchors::find_in(texts, &self.features.texts()).is_some(),
        }
    }

    /// Whether one of these texts is in its row title, its heading, the preceding text or an
    /// enclosing region's name.
    pub fn is_near_any_text(&self, texts: &[String]) -> bool {
        let (page, fingerprint) = (self.case.fingerprinter.page, self.fingerprint());
        let regions = page
            .ancestors(self.id)
            .filter(|above| roles::is_region(&page[*above].role))
            .map(|above| &*page[above].name);
        let near: Vec<&str> = regions
            .chain([&*fingerprint.row_title, &fingerprint.section, &fingerprint.before])
            .collect();
        anchors::find_in(texts, &near).is_some()
    }

    /// The reason, if the user has confirmed this element with an anchor or by accepting the same
    /// repair.
    pub fn user_confirmation(&self) -> Option<&'static str> {
        let intent = self.case.intent;
        // A heading or a row with that text only says where the element is.
        let is_control = !matches!(self.family(), ElementFamily::Heading | ElementFamily::Other);
        let is_meant = is_control
            && !intent.action_kind.is_assertion()
            && self.has_any_text(&intent.anchors.meant);
        is_meant
            .then_some("it has one of the step's preferred texts")
            .or_else(|| self.has_precedent().then_some("the same repair was accepted elsewhere"))
    }

    /// Whether it is in a header, menu, sidebar or footer, which a redesign adds to every page.
    pub fn is_in_page_chrome(&self) -> bool {
        let chrome = ["navigation", "banner", "complementary", "contentinfo"];
        self.case.fingerprinter.page.is_inside(self.id, &chrome)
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
