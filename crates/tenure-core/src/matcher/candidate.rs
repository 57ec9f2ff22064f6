//! An element that may be the one sought, and the words on and around it.

use std::cell::OnceCell;

use super::Case;
use super::intent::{Family, Purpose};
use super::likeness::Text;
use super::marks::mark_words;
use super::portrait::{Look, Portrait};
use super::vocabulary::Words;
use crate::anchors;
use crate::dom::{Node, NodeId};

pub struct Candidate<'a> {
    pub case: &'a Case<'a>,
    pub id: NodeId,
    pub look: Look,
    /// Its wordings, as far as they may speak for it.
    pub wordings: Vec<Words>,
    portrait: OnceCell<Portrait>,
}

impl<'a> Candidate<'a> {
    pub fn new(case: &'a Case<'a>, id: NodeId) -> Self {
        let look = case.painter.look(id);
        let wordings = look.wordings(case.intent.purpose.text());
        Self { case, id, look, wordings, portrait: OnceCell::new() }
    }

    pub fn node(&self) -> &Node {
        &self.case.painter.page[self.id]
    }

    pub fn family(&self) -> Family {
        let is_scripted = self.case.intent.purpose == Purpose::Point
            && self.node().attribute("onclick").is_some();
        match Family::of_node(self.node()) {
            Family::Other if is_scripted => Family::Pressable,
            family => family,
        }
    }

    pub fn portrait(&self) -> &Portrait {
        self.portrait.get_or_init(|| self.case.painter.portrait(self.id))
    }

    /// What it shows or announces, its text first.
    pub fn title(&self) -> Words {
        self.look.wordings(Text::Counts).into_iter().next().unwrap_or_default()
    }

    /// Its marks, and those of the inner elements that hold all of its text.
    pub fn marks(&self) -> Vec<Words> {
        let (painter, page) = (self.case.painter, self.case.painter.page);
        let is_small = page.subtree(self.id).len() <= 10 && self.family() != Family::Other;
        let inner = page
            .subtree(self.id)
            .skip(1)
            .filter(|inner| is_small && page.text(*inner) == page.text(self.id));
        // A footer's newsletter field has the type `email` too.
        let names_it = |mark: &&String| {
            *mark != "type=email" || self.wordings.is_empty() || !self.is_in_page_frame()
        };
        let own = self.look.marks.iter().filter(names_it).cloned();
        let marks = own.chain(inner.flat_map(|inner| painter.marks(inner)));
        marks.map(|mark| mark_words(&mark)).filter(|words| !words.is_empty()).collect()
    }

    pub fn own_words(&self) -> Words {
        let purpose = if self.look.role == "searchbox" { "search filter" } else { "" };
        let kind = Words::of(&format!("{} {} {purpose}", self.look.role, self.look.tag));
        self.wordings
            .iter()
            .cloned()
            .chain(self.marks())
            .chain([kind, aria_states(self.node())])
            .collect()
    }

    /// The marks, roles and names of all that holds it, and its heading.
    pub fn words_around(&self) -> Words {
        let (painter, page) = (self.case.painter, self.case.painter.page);
        let of = |above: NodeId| {
            let node = &page[above];
            let name = if crate::dom::roles::is_region(&node.role) { &*node.name } else { "" };
            let marks = painter.marks(above).into_iter().map(|mark| mark_words(&mark));
            marks.chain([
                Words::of(&format!("{} {} {name}", node.role, node.tag)),
                aria_states(node),
            ])
        };
        page.ancestors(self.id).flat_map(of).chain([Words::of(&self.portrait().section)]).collect()
    }

    /// Whether it is where the recorded element was, by its heading, its neighbour or a container.
    pub fn is_placed_like(&self, old: &Portrait) -> bool {
        let new = self.portrait();
        old.section == new.section
            || !old.before.is_empty() && old.before == new.before
            || self.shares_a_container_with(old)
    }

    /// One of those nearest to the recorded element, with a name that says something.
    pub fn shares_a_container_with(&self, old: &Portrait) -> bool {
        let mut nearest = old.containers.iter().take(3);
        nearest
            .any(|mark| mark_words(mark).are_telling() && self.portrait().containers.contains(mark))
    }

    pub fn covers_the_recorded_box(&self) -> bool {
        let boxes = self.case.layout().zip(self.node().bounds);
        boxes.is_some_and(|(old, new)| super::layout::overlap(old.bounds, new))
    }

    /// The anchor that forbids touching it.
    pub fn avoided(&self) -> Option<&str> {
        let intent = self.case.intent;
        anchors::found(&intent.anchors.avoid, &self.look.texts())
            .filter(|_| !intent.purpose.is_assertion())
    }

    /// Whether it reads one of these texts itself, and does not merely hold something that does.
    pub fn reads_one_of(&self, texts: &[String]) -> bool {
        match self.family() {
            Family::Other => texts.iter().any(|text| Words::of(text).say(&self.title())),
            _ => anchors::found(texts, &self.look.texts()).is_some(),
        }
    }

    /// Whether one of these texts is its row's, its heading, the one before it, or the name of what holds it.
    pub fn stands_by_one_of(&self, texts: &[String]) -> bool {
        let (page, portrait) = (self.case.painter.page, self.portrait());
        let regions = page
            .ancestors(self.id)
            .filter(|above| crate::dom::roles::is_region(&page[*above].role))
            .map(|above| &*page[above].name);
        let near: Vec<&str> =
            regions.chain([&*portrait.record, &portrait.section, &portrait.before]).collect();
        anchors::found(texts, &near).is_some()
    }

    /// A person has said that this is the element: by an anchor, or by accepting such a repair.
    pub fn vouched_for(&self) -> Option<&'static str> {
        let intent = self.case.intent;
        // A heading or a row that reads so only says where the element is.
        let is_control = !matches!(self.family(), Family::Heading | Family::Other);
        let is_meant = is_control
            && !intent.purpose.is_assertion()
            && self.reads_one_of(&intent.anchors.meant);
        is_meant
            .then_some("it reads a text that the step prefers")
            .or_else(|| self.has_precedent().then_some("the same repair was accepted elsewhere"))
    }

    /// In a header, menu, sidebar or footer, which a redesign adds to every page.
    pub fn is_in_page_frame(&self) -> bool {
        let page = self.case.painter.page;
        page.ancestors(self.id).any(|above| {
            matches!(&*page[above].role, "navigation" | "banner" | "complementary" | "contentinfo")
        })
    }
}

fn aria_states(node: &Node) -> Words {
    let is = |name: &str| node.attribute(name).is_some_and(|value| value != "false");
    let states = [
        (is("aria-selected") || is("aria-current"), "active selected current"),
        (is("aria-expanded") || node.role == "dialog", "open opened expanded shown"),
        (is("aria-invalid"), "invalid error"),
    ];
    states.into_iter().filter(|state| state.0).map(|state| Words::of(state.1)).collect()
}
