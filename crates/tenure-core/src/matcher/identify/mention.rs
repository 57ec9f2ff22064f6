//! Finds the elements that a sentence of a spec mentions. A name must match the element's whole
//! name, so "Delete" never finds "Delete account".

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{all_best, innermost};
use crate::dom::{GENERIC, NodeId, Snapshot, roles};
use crate::flow::ElementAction;
use crate::locator::{GetBy, LocatorPart, TextMatch};
use crate::matcher::attributes::is_submit_button;
use crate::mention::{ElementMention, MentionKind, MentionName, MentionSegment};
use crate::secrets::is_username_label;
use crate::text::lexicon::{ARTICLE, BARE_FIELD_NOTE, FIELD_NOTE, SEARCH};
use crate::text::{self, pattern};

/// A longer name is a help text or a whole card, and is matched by its prefix.
const LONG_NAME: usize = 60;

/// What the sentence does with its element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MentionAction {
    Click,
    Fill,
    Select,
    Check,
    Upload,
    Inspect,
}

impl MentionAction {
    pub fn from_gesture(action: Option<&ElementAction>) -> Self {
        match action {
            Some(ElementAction::Click(_) | ElementAction::Hover) => Self::Click,
            Some(ElementAction::Fill(_) | ElementAction::Type(_)) => Self::Fill,
            Some(ElementAction::Select(_)) => Self::Select,
            Some(ElementAction::SetChecked(_)) => Self::Check,
            Some(ElementAction::Upload(_)) => Self::Upload,
            _ => Self::Inspect,
        }
    }
}

pub struct MentionResolver<'a> {
    pub page: &'a Snapshot,
    pub test_id_attribute: &'a str,
    /// Words that name nothing may still describe something: see `described.rs`.
    pub is_lenient: bool,
}

/// How well an element matches. Lower is better, and only the best rank is kept.
type MatchRank = (u8, u8, u8);

impl MentionResolver<'_> {
    /// All of the best matches. More than one means that the mention is ambiguous.
    pub fn find(&self, reference: &ElementMention, action: MentionAction) -> Vec<NodeId> {
        let all: Vec<NodeId> = self.page.ids().collect();
        if !reference.words.contains(['"', '「']) && reference.subject().kind != MentionKind::Any {
            let name = pattern!(&format!("(?i)^{ARTICLE} ")).replace(&reference.words, "");
            let whole = ElementMention::new(MentionKind::Any, Some(&name));
            let mut found = self.best_matches(&all, whole.subject(), action, false);
            found.retain(|id| roles::is_control(&self.page[*id].role));
            if !found.is_empty() {
                return found;
            }
        }
        let mut found = self.narrow(&all, &reference.segments, action);
        // Links to one address, or the ways to close one dialog, do the same.
        let address = |id: &NodeId| {
            self.page[*id]
                .attribute("href")
                .filter(|it| it.len() > 1 && !it.starts_with("javascript:"))
        };
        let is_one_link = found
            .first()
            .and_then(address)
            .is_some_and(|first| found.iter().all(|id| address(id) == Some(first)));
        if is_one_link && self.is_lenient || reference.subject().kind == MentionKind::Close {
            found.truncate(1);
        }
        found
    }

    /// The matches of the last segment, inside or beside those of the others.
    pub(super) fn narrow(
        &self,
        within: &[NodeId],
        segments: &[MentionSegment],
        action: MentionAction,
    ) -> Vec<NodeId> {
        let Some((segment, rest)) = segments.split_first() else { return within.to_vec() };
        if rest.is_empty() {
            let whole = segment
                .whole_name
                .as_deref()
                .filter(|_| segment.filters.is_empty() && segment.position.is_none());
            let named = whole.map(|name| {
                self.best_matches(
                    within,
                    ElementMention::new(MentionKind::Any, Some(name)).subject(),
                    action,
                    false,
                )
            });
            let named = named
                .filter(|found| found.iter().any(|id| roles::is_control(&self.page[*id].role)));
            let found = named.unwrap_or_else(|| self.best_matches(within, segment, action, false));
            return if found.is_empty() && self.is_lenient {
                self.find_described(within, segment, action)
            } else {
                found
            };
        }
        let mut places = self.best_matches(within, segment, MentionAction::Inspect, true);
        if segment.role() == Some("tab") {
            places.extend(Vec::from_iter(places.iter().filter_map(|tab| self.tab_panel(*tab))));
        }
        let is_anchor = matches!(segment.kind, MentionKind::Any | MentionKind::Text);
        let found = if is_anchor {
            self.beside(&places, rest, action)
        } else {
            self.inside(&places, rest, action)
        };
        if found.is_empty() && self.is_lenient {
            self.narrow_loosely(within, &places, segments, action)
        } else {
            found
        }
    }

    pub(super) fn inside(
        &self,
        places: &[NodeId],
        segments: &[MentionSegment],
        action: MentionAction,
    ) -> Vec<NodeId> {
        let inner =
            BTreeSet::from_iter(places.iter().flat_map(|id| self.page.subtree(*id).skip(1)));
        self.narrow(&Vec::from_iter(inner), segments, action)
    }

    /// "The Delete button next to Milk" is the one in the nearest element that has both. The search
    /// ends at the item that has the anchor.
    pub(super) fn beside(
        &self,
        anchors: &[NodeId],
        segments: &[MentionSegment],
        action: MentionAction,
    ) -> Vec<NodeId> {
        let nearest = |id: &NodeId| {
            let mut is_outside = false;
            let above = self.page.self_and_ancestors(*id).take(if self.is_lenient { 7 } else { 4 });
            let mut within_item = above
                .take_while(|above| !std::mem::replace(&mut is_outside, self.is_record(*above)));
            within_item.find_map(|above| {
                Some(self.inside(&[above], segments, action)).filter(|found| !found.is_empty())
            })
        };
        Vec::from_iter(BTreeSet::from_iter(anchors.iter().filter_map(nearest).flatten()))
    }

    fn tab_panel(&self, tab: NodeId) -> Option<NodeId> {
        let (page, tab) = (self.page, &self.page[tab]);
        page.ids().find(|id| page[*id].role == "tabpanel" && page[*id].name == tab.name)
    }

    pub(super) fn best_matches(
        &self,
        ids: &[NodeId],
        segment: &MentionSegment,
        action: MentionAction,
        is_scope: bool,
    ) -> Vec<NodeId> {
        let rank = |id: &NodeId| -> Option<(MatchRank, NodeId)> {
            let kind = self.kind_rank(*id, segment, action)?;
            let filters = segment.filters.iter().map(|filter| self.filter_rank(*id, filter));
            let is_part_of_text = || {
                let is_text = matches!(segment.kind, MentionKind::Text | MentionKind::Message)
                    && action == MentionAction::Inspect
                    && !is_scope;
                let Some(MentionName::Visible(wanted)) = &segment.name else { return false };
                is_text
                    && self.is_lenient
                    && self.short_text(*id).is_some_and(|text| wanted.is_match(&text))
            };
            let name = self
                .name_rank(*id, segment, is_scope)
                .or_else(|| is_part_of_text().then_some(5))?;
            Some(((kind, name, filters.sum::<Option<u8>>()?), *id))
        };
        let ranked: Vec<(MatchRank, NodeId)> = ids.iter().filter_map(rank).collect();
        let mut found: Vec<NodeId> =
            all_best(&ranked, |each| Reverse(each.0)).iter().map(|each| each.1).collect();
        if segment.position.is_some() && segment.role() == Some("row") && self.is_lenient {
            found.retain(|id| {
                self.page.children(*id).all(|cell| self.page[cell].role != "columnheader")
            });
        }
        if segment.name.is_some() || !segment.filters.is_empty() {
            found = innermost(self.page, &found);
        }
        let mut found = found.into_iter();
        match segment.position {
            None => found.collect(),
            Some(..0) => found.next_back().into_iter().collect(),
            Some(index) => found.nth(index as usize).into_iter().collect(),
        }
    }

    pub(super) fn kind_rank(
        &self,
        id: NodeId,
        segment: &MentionSegment,
        action: MentionAction,
    ) -> Option<u8> {
        let node = &self.page[id];
        let (role, is_file) = (&*node.role, node.attribute("type") == Some("file"));
        // A styled checkbox or upload field hides the real one, and a closed select its options.
        let may_be_unseen = matches!(action, MentionAction::Check | MentionAction::Upload)
            || segment.kind == MentionKind::Choice && node.tag == "option";
        if node.is_text() || node.unseen && !may_be_unseen {
            return None;
        }
        let is_field = roles::takes_input(role)
            || matches!(&*node.tag, "input" | "textarea") && role != "button"
            || node.attributes.contains_key("contenteditable");
        let suits = match action {
            MentionAction::Click => {
                roles::is_control(role) && node.tag != "option" || node.tag == "summary"
            }
            MentionAction::Fill => is_field && !roles::is_checkable(role),
            MentionAction::Select => {
                matches!(role, "combobox" | "listbox" | "radiogroup" | "group")
            }
            MentionAction::Check => roles::is_checkable(role),
            MentionAction::Upload => is_file,
            MentionAction::Inspect => is_field || roles::is_control(role) || !node.name.is_empty(),
        };
        let rank = |is_so: bool, is_akin: bool| is_so.then_some(0).or(is_akin.then_some(1));
        let has_name = segment.name.is_some();
        // To a user, a `<div>` with a click handler is a button or a list.
        let is_scripted = has_name
            && self
                .page
                .self_and_ancestors(id)
                .take(2)
                .any(|near| self.page[near].attribute("onclick").is_some());
        let by_look = || {
            is_scripted
                .then_some(2)
                .filter(|_| matches!(action, MentionAction::Click | MentionAction::Select))
        };
        match &segment.kind {
            MentionKind::Any => rank(
                suits,
                matches!(
                    action,
                    MentionAction::Click | MentionAction::Select | MentionAction::Inspect
                ),
            ),
            MentionKind::Text => Some(0),
            MentionKind::Icon => rank(
                roles::is_clickable(role),
                role == "img" || node.attribute("onclick").is_some(),
            ),
            MentionKind::Close => self.closing_rank(id),
            MentionKind::Record => None,
            MentionKind::Frame => rank(role == "iframe", false),
            MentionKind::Field if action == MentionAction::Inspect => {
                rank(is_field || is_file, false)
            }
            MentionKind::Field => {
                rank(suits && (is_field || action != MentionAction::Click), false)
            }
            MentionKind::Choice => rank(
                role == "option" || roles::is_checkable(role),
                roles::is_clickable(role) || role == "treeitem",
            )
            .or(is_scripted.then_some(2)),
            MentionKind::Account => {
                let is_text = role == "textbox" && node.attribute("type") != Some("password");
                let mut later = (id + 1..self.page.nodes.len())
                    .filter(|next| self.page[*next].role == "textbox");
                let by_markup = later
                    .next()
                    .is_some_and(|next| self.page[next].attribute("type") == Some("password"));
                rank(is_text && is_username_label(&node.name), is_text && by_markup)
            }
            MentionKind::Search => {
                let names = [&*node.name, node.attribute("name").unwrap_or_default()].join(" ");
                let says_so = pattern!(&format!("(?i){SEARCH}")).is_match(&names)
                    || self.page.is_inside(id, &["search"]);
                let is_by_markup = || {
                    self.page
                        .ancestors(id)
                        .take(6)
                        .filter(|it| self.page[*it].tag == "form")
                        .filter_map(|it| self.page[it].attribute("class"))
                        .any(|class| class.contains("search"))
                };
                let says_so = says_so || is_by_markup();
                let is_search =
                    role == "searchbox" || matches!(role, "textbox" | "combobox") && says_so;
                // A sidebar's own search only narrows the sidebar.
                rank(is_search && !self.page.is_inside(id, &["complementary"]), is_search)
            }
            MentionKind::Submit => {
                let in_form = || self.page.ancestors(id).any(|up| self.page[up].tag == "form");
                rank(is_submit_button(node) && in_form(), false)
            }
            MentionKind::Message => rank(matches!(role, "alert" | "status"), has_name),
            // A menu or a section is opened by the control that has its name.
            MentionKind::Role(wanted)
                if action == MentionAction::Click
                    && has_name
                    && matches!(&**wanted, "menu" | "region") =>
            {
                rank(suits, false)
            }
            // Users do not distinguish links from buttons, or one kind of field from another.
            MentionKind::Role(wanted) => rank(
                role == wanted
                    || matches!((&**wanted, role), ("dialog", "alertdialog") | ("table", "grid")),
                matches!(
                    (&**wanted, role),
                    ("list", "table" | "grid") | ("banner" | "menu", "navigation")
                ) || wanted == "list" && action == MentionAction::Select && suits
                    || has_name
                        && (roles::is_clickable(wanted) && roles::is_clickable(role)
                            || roles::takes_input(wanted)
                                && action != MentionAction::Inspect
                                && suits
                            || wanted == "combobox" && role == "button"
                            || roles::is_region(wanted)
                                && action == MentionAction::Inspect
                                && node.tag == tag_for_role(wanted)),
            )
            .or_else(by_look),
        }
    }

    fn name_rank(&self, id: NodeId, segment: &MentionSegment, is_scope: bool) -> Option<u8> {
        let (page, node) = (self.page, &self.page[id]);
        let attribute = |name: &str| node.attribute(name).map(str::to_owned);
        let (wanted, names): (&TextMatch, Vec<String>) = match &segment.name {
            None => return Some(0),
            Some(MentionName::Selector(_)) => return None,
            Some(MentionName::TestId(wanted)) => {
                return node
                    .test_ids(self.test_id_attribute)
                    .any(|id| Some(id) == wanted.literal())
                    .then_some(0);
            }
            Some(MentionName::By(by, wanted)) => (
                wanted,
                match by {
                    GetBy::Label => [page.labels(id), vec![node.name.clone()]].concat(),
                    GetBy::Placeholder => Vec::from_iter(attribute("placeholder")),
                    GetBy::AltText => Vec::from_iter(attribute("alt")),
                    GetBy::Title => Vec::from_iter(attribute("title")),
                    GetBy::Text => Vec::from_iter(self.short_text(id)),
                },
            ),
            Some(MentionName::Visible(wanted)) if segment.kind == MentionKind::Text => {
                (wanted, Vec::from_iter(self.short_text(id)))
            }
            Some(MentionName::Visible(wanted)) => {
                let is_input = roles::takes_input(&node.role);
                let caption = page.caption(id).filter(|_| is_input && node.name.is_empty());
                let others = [
                    Some(node.name.clone()),
                    self.short_text(id).filter(|_| !is_input),
                    caption.map(|caption| page[caption].name.clone()),
                    attribute("placeholder").or(attribute("data-placeholder")),
                    attribute("title"),
                ];
                (wanted, others.into_iter().flatten().chain(page.labels(id)).collect())
            }
        };
        let own = names.iter().filter_map(|name| name_match_rank(name, wanted)).min();
        // A row, a card or a form is identified by a text inside it.
        let has_kind = !matches!(segment.kind, MentionKind::Any | MentionKind::Text);
        let is_container = roles::is_item(&node.role) && node.role != "option"
            || has_kind && (is_scope || matches!(&*node.role, "dialog" | "alertdialog"));
        own.or_else(|| Some(3 + self.contained_text_rank(id, wanted).filter(|_| is_container)?))
    }

    /// Skips large subtrees: joining the text of every wrapper on a page would take quadratic time.
    fn short_text(&self, id: NodeId) -> Option<String> {
        (self.page.subtree(id).len() < 80).then(|| self.page.text(id))
    }

    fn filter_rank(&self, id: NodeId, filter: &LocatorPart) -> Option<u8> {
        let (rank, negated) = match filter {
            LocatorPart::HasText { text, negated } => (self.contained_text_rank(id, text), negated),
            LocatorPart::Has { inner, negated } => {
                let (role, name) = match inner.subject()? {
                    LocatorPart::Role { role, name, .. } => (Some(role), name.as_ref()),
                    other => (None, other.text()),
                };
                let ranks = self.page.subtree(id).skip(1).filter_map(|inner| {
                    role.is_none_or(|role| self.page[inner].role == *role).then_some(())?;
                    name.map_or(Some(0), |name| name_match_rank(&self.page.label(inner), name))
                });
                (ranks.min(), negated)
            }
            _ => return Some(0),
        };
        if *negated { rank.is_none().then_some(0) } else { rank }
    }

    /// 0 if a descendant's whole name matches, 1 if the words occur in a longer text.
    fn contained_text_rank(&self, id: NodeId, wanted: &TextMatch) -> Option<u8> {
        let page = self.page;
        let is_own = |inner: NodeId| {
            page[inner].role != GENERIC && name_match_rank(&page[inner].name, wanted).is_some()
        };
        let has_words = || match wanted.literal() {
            Some(words) => {
                text::contains_word(&page.text(id).to_lowercase(), &words.to_lowercase())
            }
            None => wanted.is_match(&page.text(id)),
        };
        if page.subtree(id).any(is_own) { Some(0) } else { has_words().then_some(1) }
    }
}

/// A `<section>` or `<form>` only has its role if it has a name, so it is also matched by tag.
fn tag_for_role(role: &str) -> &str {
    if role == "region" { "section" } else { role }
}

/// 0 for an exact match, 1 if only case and punctuation differ, 2 if the name also has a counter or
/// is long and starts with the text.
pub(super) fn name_match_rank(name: &str, wanted: &TextMatch) -> Option<u8> {
    let name = text::readable(name);
    let Some(wanted) = wanted.literal() else { return wanted.is_match(&name).then_some(0) };
    let plain = |text: &str| {
        let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, '+' | '-' | '.' | '#');
        // The "+" of "+ New" is an icon, and that of "C++" is not.
        let words = text.split(' ').filter(|word| word.contains(char::is_alphanumeric));
        let kept: String =
            words.flat_map(str::chars).flat_map(char::to_lowercase).filter(is_kept).collect();
        kept.trim_end_matches('.').to_owned()
    };
    if name == text::readable(wanted) {
        return (!name.is_empty()).then_some(0);
    }
    let own = plain(&name);
    let wanted = Some(plain(wanted)).filter(|wanted| !wanted.is_empty())?;
    if own == wanted {
        return Some(1);
    }
    let note =
        pattern!(&format!(r"(?i)\s*([(\[（](\d+\+?|{FIELD_NOTE})[)\]）]|{BARE_FIELD_NOTE})$"));
    let is_long = name.chars().count() > LONG_NAME;
    (is_long && own.starts_with(&wanted) || plain(&note.replace(&name, "")) == wanted).then_some(2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::aria::parse;

    const PAGE: &str = r#"- heading "Sign in" [ref=title]
- textbox "Email address *" [ref=email]
- button "Sign in" [ref=enter]
- link "Inbox (3)" [ref=inbox]
- button "Delete account" [ref=doom]
- button "Add row" [ref=more]
- row:
  - cell "Oat Milk"
  - button "Remove" [ref=oat]
- row:
  - cell "Milk"
  - button "Remove" [ref=milk]
- tab "Notes"
- tabpanel "Notes":
  - button "Pin" [ref=pin]
- button "Pin" [ref=other]
- button "保存" [ref=save]"#;

    #[test]
    fn a_sentence_finds_what_it_names_and_nothing_like_it() {
        let page = parse(PAGE, None);
        let resolver =
            MentionResolver { page: &page, test_id_attribute: "data-testid", is_lenient: false };
        for (words, action, expected) in [
            ("\"Sign in\"", MentionAction::Click, "enter"),
            ("the Sign in link", MentionAction::Click, "enter"),
            ("the heading \"Sign in\"", MentionAction::Inspect, "title"),
            ("the email address field", MentionAction::Fill, "email"),
            ("the Email field", MentionAction::Fill, ""),
            ("the \"Inbox\" link", MentionAction::Click, "inbox"),
            ("the \"Delete\" button", MentionAction::Click, ""),
            ("Add row", MentionAction::Click, "more"),
            ("the \"Remove\" button", MentionAction::Click, "oat milk"),
            ("the \"Remove\" button in the row with \"Milk\"", MentionAction::Click, "milk"),
            ("\"Remove\" next to \"Oat Milk\"", MentionAction::Click, "oat"),
            ("\"Remove\" next to \"Eggs\"", MentionAction::Click, ""),
            ("the last \"Remove\" button", MentionAction::Click, "milk"),
            ("「Milk」の行の「Remove」ボタン", MentionAction::Click, "milk"),
            ("\"Pin\" in the \"Notes\" tab", MentionAction::Click, "pin"),
            ("保存ボタン", MentionAction::Click, "save"),
        ] {
            let reference = crate::sentence::parse_mention(words).expect(words);
            let found = resolver.find(&reference, action);
            let found: Vec<&str> = found.iter().map(|id| &*page[*id].reference).collect();
            assert_eq!(found.join(" "), expected, "{words}");
        }
    }
}
