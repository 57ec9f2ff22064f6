//! Finds the elements that a spec's sentence names. A name must be the element's whole name, so
//! "Delete" never finds "Delete account".

use crate::dom::{GENERIC, NodeId, Snapshot, roles};
use crate::flow::Gesture;
use crate::locator::mention::{Kind, Link, Mention, Name};
use crate::locator::{Attribute, Match, Part};
use crate::secrets::names_a_user;
use crate::text::{self, pattern};

/// A longer name is a help text or a whole card, and is known by its beginning.
const LONG_NAME: usize = 60;

/// What the sentence does with its element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Point,
    Enter,
    Select,
    Tick,
    Upload,
    Look,
}

impl Use {
    pub fn of(gesture: Option<&Gesture>) -> Self {
        match gesture {
            Some(Gesture::Click(_) | Gesture::Hover) => Self::Point,
            Some(Gesture::Fill(_) | Gesture::Type(_)) => Self::Enter,
            Some(Gesture::Select(_)) => Self::Select,
            Some(Gesture::SetChecked(_)) => Self::Tick,
            Some(Gesture::Upload(_)) => Self::Upload,
            _ => Self::Look,
        }
    }
}

pub struct Seeker<'a> {
    pub page: &'a Snapshot,
    pub test_id_attribute: &'a str,
}

/// How well an element fits. Lower is better, and only the best count.
type Rank = (u8, u8, u8);

impl Seeker<'_> {
    /// All that fit equally well. More than one is ambiguous.
    pub fn find(&self, mention: &Mention, purpose: Use) -> Vec<NodeId> {
        let all: Vec<NodeId> = self.page.ids().collect();
        if !mention.words.contains(['"', '「']) && mention.subject().kind != Kind::Any {
            let whole =
                Mention::of(Kind::Any, Some(&pattern!("(?i)^the ").replace(&mention.words, "")));
            let mut found = self.among(&all, whole.subject(), purpose, false);
            found.retain(|id| roles::is_control(&self.page[*id].role));
            if !found.is_empty() {
                return found;
            }
        }
        let mut found = all;
        for (index, link) in mention.links.iter().enumerate() {
            if index > 0 {
                found = found.iter().flat_map(|id| self.page.subtree(*id).skip(1)).collect();
                found.sort_unstable();
                found.dedup();
            }
            let is_scope = index + 1 < mention.links.len();
            found = self.among(&found, link, if is_scope { Use::Look } else { purpose }, is_scope);
            if is_scope && link.kind == Kind::Role("tab".to_owned()) {
                let panels: Vec<NodeId> = found.iter().filter_map(|tab| self.panel(*tab)).collect();
                found.extend(panels);
            }
            // "The Delete button next to Milk" is the one in the nearest element that has both.
            if is_scope && matches!(link.kind, Kind::Any | Kind::Text) {
                let next = &mention.links[index + 1];
                found = found.iter().filter_map(|id| self.holder(*id, next, purpose)).collect();
            }
        }
        found
    }

    fn panel(&self, tab: NodeId) -> Option<NodeId> {
        let (page, tab) = (self.page, &self.page[tab]);
        page.ids().find(|id| page[*id].role == "tabpanel" && page[*id].name == tab.name)
    }

    fn holder(&self, id: NodeId, inner: &Link, purpose: Use) -> Option<NodeId> {
        let (page, mut is_outside) = (self.page, false);
        let within_item = page.lineage(id).take(4).take_while(|above| {
            !std::mem::replace(&mut is_outside, roles::is_item(&page[*above].role))
        });
        within_item.into_iter().find(|above| {
            let inside: Vec<NodeId> = page.subtree(*above).skip(1).collect();
            !self.among(&inside, inner, purpose, false).is_empty()
        })
    }

    fn among(&self, ids: &[NodeId], link: &Link, purpose: Use, is_scope: bool) -> Vec<NodeId> {
        let rank = |id: &NodeId| -> Option<(Rank, NodeId)> {
            let kind = self.kind_rank(*id, link, purpose)?;
            let filters = link.filters.iter().map(|filter| self.filter_rank(*id, filter));
            let name = self.name_rank(*id, link, is_scope)?;
            Some(((kind, name, filters.sum::<Option<u8>>()?), *id))
        };
        let ranked: Vec<(Rank, NodeId)> = ids.iter().filter_map(rank).collect();
        let best = ranked.iter().map(|each| each.0).min();
        let fit: Vec<NodeId> =
            ranked.into_iter().filter(|each| Some(each.0) == best).map(|each| each.1).collect();
        // A wrapper reads the same as what it holds.
        let is_wrapper = |index: usize| {
            fit.get(index + 1).is_some_and(|next| self.page.subtree(fit[index]).contains(next))
        };
        let is_told_by_text = link.name.is_some() || !link.filters.is_empty();
        let inner = (0..fit.len()).filter(|index| !(is_told_by_text && is_wrapper(*index)));
        let mut found = inner.map(|index| fit[index]);
        match link.position {
            None => found.collect(),
            Some(..0) => found.next_back().into_iter().collect(),
            Some(index) => found.nth(index as usize).into_iter().collect(),
        }
    }

    fn kind_rank(&self, id: NodeId, link: &Link, purpose: Use) -> Option<u8> {
        let node = &self.page[id];
        let (role, is_file) = (&*node.role, node.attribute("type") == Some("file"));
        // A styled checkbox or upload field hides the real one, and a closed select its options.
        let may_be_unseen = matches!(purpose, Use::Tick | Use::Upload)
            || link.kind == Kind::Choice && node.tag == "option";
        if node.is_text() || node.unseen && !may_be_unseen {
            return None;
        }
        let is_field = roles::takes_input(role)
            || matches!(&*node.tag, "input" | "textarea") && role != "button"
            || node.attributes.contains_key("contenteditable");
        let suits = match purpose {
            Use::Point => roles::is_control(role) && node.tag != "option" || node.tag == "summary",
            Use::Enter => is_field && !roles::is_tickable(role),
            Use::Select => matches!(role, "combobox" | "listbox" | "radiogroup" | "group"),
            Use::Tick => roles::is_tickable(role),
            Use::Upload => is_file,
            Use::Look => is_field || roles::is_control(role) || !node.name.is_empty(),
        };
        let rank = |is_so: bool, is_akin: bool| is_so.then_some(0).or(is_akin.then_some(1));
        let has_name = link.name.is_some();
        // A scripted `<div>` is a button or a list to the person who sees it.
        let is_scripted = has_name
            && self
                .page
                .lineage(id)
                .take(2)
                .any(|near| self.page[near].attribute("onclick").is_some());
        let by_look =
            || is_scripted.then_some(2).filter(|_| matches!(purpose, Use::Point | Use::Select));
        match &link.kind {
            Kind::Any => rank(suits, matches!(purpose, Use::Point | Use::Select | Use::Look)),
            Kind::Text => Some(0),
            Kind::Frame => rank(role == "iframe", false),
            Kind::Field if purpose == Use::Look => rank(is_field || is_file, false),
            Kind::Field => rank(suits && (is_field || purpose != Use::Point), false),
            Kind::Choice => rank(
                role == "option" || roles::is_tickable(role),
                roles::is_pressable(role) || role == "treeitem",
            )
            .or(is_scripted.then_some(2)),
            Kind::Account => rank(role == "textbox" && names_a_user(&node.name), false),
            Kind::Search => {
                let names = [&*node.name, node.attribute("name").unwrap_or_default()].join(" ");
                let says_so = pattern!(r"(?i)search|検索|\bq$").is_match(&names)
                    || self.page.ancestors(id).any(|above| self.page[above].role == "search");
                rank(
                    role == "searchbox" || matches!(role, "textbox" | "combobox") && says_so,
                    false,
                )
            }
            Kind::Submit => {
                let in_form = || self.page.ancestors(id).any(|up| self.page[up].tag == "form");
                let kind = node.attribute("type").or((node.tag == "button").then_some("submit"));
                rank(kind == Some("submit") && in_form(), false)
            }
            Kind::Message => rank(matches!(role, "alert" | "status"), has_name),
            // A menu or a section is opened by the control that has its name.
            Kind::Role(sought)
                if purpose == Use::Point && has_name && matches!(&**sought, "menu" | "region") =>
            {
                rank(suits, false)
            }
            // People cannot tell a link from a button, or one kind of field from another.
            Kind::Role(sought) => rank(
                role == sought
                    || matches!((&**sought, role), ("dialog", "alertdialog") | ("table", "grid")),
                matches!(
                    (&**sought, role),
                    ("list", "table" | "grid") | ("banner" | "menu", "navigation")
                ) || sought == "list" && purpose == Use::Select && suits
                    || has_name
                        && (roles::is_pressable(sought) && roles::is_pressable(role)
                            || roles::takes_input(sought) && purpose != Use::Look && suits
                            || sought == "combobox" && role == "button"
                            || roles::is_region(sought)
                                && purpose == Use::Look
                                && node.tag == tag_of(sought)),
            )
            .or_else(by_look),
        }
    }

    fn name_rank(&self, id: NodeId, link: &Link, is_scope: bool) -> Option<u8> {
        let (page, node) = (self.page, &self.page[id]);
        let attribute = |name: &str| node.attribute(name).map(str::to_owned);
        let (sought, names): (&Match, Vec<String>) = match &link.name {
            None => return Some(0),
            Some(Name::Selector(_)) => return None,
            Some(Name::TestId(sought)) => {
                return (node.attribute(self.test_id_attribute) == sought.literal()).then_some(0);
            }
            Some(Name::By(by, sought)) => (
                sought,
                match by {
                    Attribute::Label => [page.labels(id), vec![node.name.clone()]].concat(),
                    Attribute::Placeholder => Vec::from_iter(attribute("placeholder")),
                    Attribute::AltText => Vec::from_iter(attribute("alt")),
                    Attribute::Title => Vec::from_iter(attribute("title")),
                    Attribute::Text => Vec::from_iter(self.short_text(id)),
                },
            ),
            Some(Name::Shown(sought)) if link.kind == Kind::Text => {
                (sought, Vec::from_iter(self.short_text(id)))
            }
            Some(Name::Shown(sought)) => {
                let is_input = roles::takes_input(&node.role);
                let caption = page.caption(id).filter(|_| is_input && node.name.is_empty());
                let others = [
                    Some(node.name.clone()),
                    self.short_text(id).filter(|_| !is_input),
                    caption.map(|caption| page[caption].name.clone()),
                    attribute("placeholder"),
                    attribute("title"),
                ];
                (sought, others.into_iter().flatten().chain(page.labels(id)).collect())
            }
        };
        let own = names.iter().filter_map(|name| likeness(name, sought)).min();
        // A row, a card or a form is known by a text in it.
        let is_container = roles::is_item(&node.role) && node.role != "option"
            || matches!(&*node.role, "dialog" | "alertdialog")
                && link.kind != Kind::Any
                && link.kind != Kind::Text
            || is_scope && link.kind != Kind::Any && link.kind != Kind::Text;
        own.or_else(|| Some(3 + self.holds(id, sought).filter(|_| is_container)?))
    }

    /// Joining the text of every wrapper on a large page would take its size squared.
    fn short_text(&self, id: NodeId) -> Option<String> {
        (self.page.subtree(id).len() < 80).then(|| self.page.text(id))
    }

    fn filter_rank(&self, id: NodeId, filter: &Part) -> Option<u8> {
        let (rank, negated) = match filter {
            Part::HasText { text, negated } => (self.holds(id, text), negated),
            Part::Has { inner, negated } => {
                let (role, name) = match inner.subject()? {
                    Part::Role { role, name, .. } => (Some(role), name.as_ref()),
                    other => (None, other.text()),
                };
                let ranks = self.page.subtree(id).skip(1).filter_map(|inner| {
                    role.is_none_or(|role| self.page[inner].role == *role).then_some(())?;
                    name.map_or(Some(0), |name| likeness(&self.page.label(inner), name))
                });
                (ranks.min(), negated)
            }
            _ => return Some(0),
        };
        if *negated { rank.is_none().then_some(0) } else { rank }
    }

    /// A text of its own goes before whole words of a longer one.
    fn holds(&self, id: NodeId, sought: &Match) -> Option<u8> {
        let page = self.page;
        let is_own = |inner: NodeId| {
            page[inner].role != GENERIC && likeness(&page[inner].name, sought).is_some()
        };
        let has_words = || match sought.literal() {
            Some(words) => text::has_whole(&page.text(id).to_lowercase(), &words.to_lowercase()),
            None => sought.is_match(&page.text(id)),
        };
        if page.subtree(id).any(is_own) { Some(0) } else { has_words().then_some(1) }
    }
}

/// Such an element has its role only once it has a name.
fn tag_of(role: &str) -> &str {
    if role == "region" { "section" } else { role }
}

/// 0 for the very name, 1 apart from case and punctuation, 2 apart from a counter or a long tail.
pub(super) fn likeness(name: &str, sought: &Match) -> Option<u8> {
    let name = text::readable(name);
    let Some(sought) = sought.literal() else { return sought.is_match(&name).then_some(0) };
    let plain = |text: &str| {
        let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, '+' | '-' | '.' | '#');
        // The "+" of "+ New" is an icon, and that of "C++" is not.
        let words = text.split(' ').filter(|word| word.contains(char::is_alphanumeric));
        let kept: String =
            words.flat_map(str::chars).flat_map(char::to_lowercase).filter(is_kept).collect();
        kept.trim_end_matches('.').to_owned()
    };
    let (own, wanted) = (plain(&name), plain(sought));
    let aside = pattern!(r"(?i)\s*([(\[（](\d+\+?|required|optional|必須|任意)[)\]）]|必須)$");
    match () {
        () if name == text::readable(sought) => (!name.is_empty()).then_some(0),
        () if wanted.is_empty() => None,
        () if own == wanted => Some(1),
        () if name.chars().count() > LONG_NAME && own.starts_with(&wanted) => Some(2),
        () => (plain(&aside.replace(&name, "")) == wanted).then_some(2),
    }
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
        let seeker = Seeker { page: &page, test_id_attribute: "data-testid" };
        for (words, purpose, expected) in [
            ("\"Sign in\"", Use::Point, "enter"),
            ("the Sign in link", Use::Point, "enter"),
            ("the heading \"Sign in\"", Use::Look, "title"),
            ("the email address field", Use::Enter, "email"),
            ("the Email field", Use::Enter, ""),
            ("the \"Inbox\" link", Use::Point, "inbox"),
            ("the \"Delete\" button", Use::Point, ""),
            ("Add row", Use::Point, "more"),
            ("the \"Remove\" button", Use::Point, "oat milk"),
            ("the \"Remove\" button in the row with \"Milk\"", Use::Point, "milk"),
            ("\"Remove\" next to \"Oat Milk\"", Use::Point, "oat"),
            ("\"Remove\" next to \"Eggs\"", Use::Point, ""),
            ("the last \"Remove\" button", Use::Point, "milk"),
            ("「Milk」の行の「Remove」ボタン", Use::Point, "milk"),
            ("\"Pin\" in the \"Notes\" tab", Use::Point, "pin"),
            ("保存ボタン", Use::Point, "save"),
        ] {
            let mention = crate::sentence::mention(words).expect(words);
            let found = seeker.find(&mention, purpose);
            let found: Vec<&str> = found.iter().map(|id| &*page[*id].reference).collect();
            assert_eq!(found.join(" "), expected, "{words}");
        }
    }
}
