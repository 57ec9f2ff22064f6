//! Finds what to click so that an element can be reached: a menu, a tab, or a dialog's "Close".

use std::collections::HashSet;

use super::fingerprint::Fingerprinter;
use super::intent::{ActionKind, ElementFamily};
use super::{MatchContext, wording};
use crate::dom::{ElementHandle, Node, NodeId, Snapshot, roles};
use crate::text::lexicon::{ASSERTED_ERROR, BANNER_ANSWER, BANNER_TOPIC, DISMISSAL, ERROR};
use crate::text::{self, pattern};

/// Each costs a click and a wait.
const MAX_OPENERS: usize = 4;
/// How far above its button a banner's wrapper may be.
const BANNER_LEVELS: usize = 4;

impl<'a> MatchContext<'a> {
    /// The closed menus and tabs that the element may be in, the likeliest first.
    pub fn likely_openers(&'a self) -> Vec<NodeId> {
        let (fingerprinter, page) = (self.fingerprinter, self.fingerprinter.page);
        let is_closed_tab = |id: NodeId| {
            page[id].role == "tab"
                && page[id].attribute("aria-selected") != Some("true")
                && !page[id].unseen
        };
        // Another row's menu has a "Delete" too.
        let row = self.baseline_entry.filter(|entry| entry.twins().next().is_some());
        let row = row.map(|entry| &entry.element.row_title).filter(|title| !title.is_empty());
        let is_in_row = |id: NodeId| match row {
            Some(title) => fingerprinter.row_has_text(id, title),
            None => {
                page.row(id).is_none() || self.working_steps > 0 || self.baseline_entry.is_some()
            }
        };
        let may_open = |id: &NodeId| {
            let has_state = ["aria-expanded", "aria-haspopup"].map(|it| page[*id].attribute(it));
            is_closed_tab(*id)
                || (has_state != [None; 2] || page[*id].tag == "summary")
                    && self.is_disclosure_control(*id)
                    && is_in_row(*id)
        };
        let mut all = Vec::from_iter(page.ids().filter(may_open));
        all.sort_by_cached_key(|id| {
            let entry = self.baseline_entry;
            let was_there =
                entry.is_some_and(|it| it.knew_wording_of(&fingerprinter.features(*id)));
            let place = entry.and_then(|it| it.layout.as_ref()).zip(page[*id].bounds);
            let distance = place.map(|(old, [x, y, ..])| {
                old.bounds[0].abs_diff(x).saturating_add(old.bounds[1].abs_diff(y))
            });
            (was_there, distance, page.is_inside(*id, &roles::PAGE_CHROME))
        });
        all.truncate(MAX_OPENERS);
        all
    }

    /// The one control on a `later` page that reads as the element did, and was not `shown` before.
    pub fn moved_element(
        &self,
        later: &Fingerprinter,
        shown: &HashSet<ElementHandle>,
    ) -> Option<NodeId> {
        let is_new = |node: &Node| node.handle.is_some_and(|it| !shown.contains(&it));
        self.only_with_same_wording(later, |node| {
            is_new(node)
                && self.intent.action_kind.applies_to(node)
                && ElementFamily::from_node(node) != ElementFamily::Other
        })
    }

    /// The list that has taken the place and the label of a `<select>`.
    pub fn select_replacement(&self) -> Option<NodeId> {
        let is_select = self.intent.action_kind == ActionKind::Select;
        let found =
            self.only_with_same_wording(self.fingerprinter, |it| is_select && opens_options(it));
        found.filter(|id| self.is_in_scope(*id))
    }

    fn only_with_same_wording(
        &self,
        fingerprinter: &Fingerprinter,
        is_of_sort: impl Fn(&Node) -> bool,
    ) -> Option<NodeId> {
        let (page, described) = (fingerprinter.page, self.intent.described_element());
        let old = self.baseline_entry.map_or(&described, |entry| &entry.element.features);
        let wanted = old.wordings().next()?;
        let reads_same = |id: &NodeId| {
            fingerprinter
                .features(*id)
                .wordings()
                .any(|own| wording::compare(wanted, own).is_kept())
        };
        let of_sort = page.ids().filter(|id| !page[*id].unseen && is_of_sort(&page[*id]));
        let found = Vec::from_iter(of_sort.filter(reads_same));
        // A menu item may wrap a link with the same text.
        let first = *found.first()?;
        found.iter().all(|id| page.subtree(first).contains(id)).then_some(first)
    }
}

/// Whether it opens a list of options that is not a native select's.
pub fn opens_options(node: &Node) -> bool {
    node.tag != "select"
        && (node.role == "combobox" || node.attribute("aria-haspopup") == Some("listbox"))
}

/// The one option on the page with this text or value.
pub fn option_for(page: &Snapshot, value: &str) -> Option<NodeId> {
    let is_it = |id: &NodeId| {
        let node = &page[*id];
        let has_value = ["value", "data-value"].iter().any(|it| node.attribute(it) == Some(value));
        node.role == "option"
            && node.tag != "option"
            && !node.unseen
            && (has_value || wording::is_same(&node.name, value))
    };
    match Vec::from_iter(page.ids().filter(is_it))[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// The buttons that close a dialog or a banner over `covered`. One that reports an error is a
/// finding, and is left open.
pub fn dismiss_buttons(page: &Snapshot, covered: NodeId) -> Vec<NodeId> {
    let dismisses = pattern!(&format!(r"(?i)^{DISMISSAL}\W*$|{BANNER_ANSWER}|^[×✕✖x]$"));
    let is_apart = |id: &NodeId| !page.subtree(*id).contains(&covered);
    let is_dismissible = |button: NodeId| {
        let dialog = page.ancestors(button).find(|it| page[*it].role.ends_with("dialog"));
        let banner = || {
            let is_banner = pattern!(&format!("(?i){BANNER_TOPIC}"));
            let mut near = page.ancestors(button).take(BANNER_LEVELS).take_while(is_apart);
            near.find(|it| is_banner.is_match(&page.text(*it)))
        };
        let reports_error = pattern!(&format!("(?i){ASSERTED_ERROR}|{ERROR}"));
        dialog
            .filter(is_apart)
            .or_else(banner)
            .is_some_and(|it| !reports_error.is_match(&page.text(it)))
    };
    let is_answer = |id: &NodeId| {
        page[*id].role == "button"
            && !page[*id].unseen
            && dismisses.is_match(&text::readable(&page[*id].name))
    };
    page.ids().filter(is_answer).filter(|id| is_dismissible(*id)).take(MAX_OPENERS).collect()
}
