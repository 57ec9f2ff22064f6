//! Finds what to wait for in place of a sleep, from the page before and after it became ready.

use std::collections::BTreeSet;

use crate::dom::changes::{self, MessageKind};
use crate::dom::{Snapshot, roles};
use crate::locator::{Locator, LocatorPart, TextMatch};
use crate::text::{self, volatile};

const MAX_OF_A_KIND: usize = 10;

/// An element that appears or disappears when the page becomes ready.
pub struct ReadySignal {
    pub locator: Locator,
    pub disappears: bool,
}

/// Candidates, best first. A list that appeared does not depend on the current data. Text that
/// disappeared comes last, because a faster run may check before it is shown.
pub fn ready_signals(before: &Snapshot, after: &Snapshot, only_texts: bool) -> Vec<ReadySignal> {
    use MessageKind::{Content, Control, PageChrome, Progress};

    let mut appeared = if only_texts { Vec::new() } else { new_roles(before, after) };
    appeared.extend(new_texts(before, after, |kind| kind < PageChrome));
    let gone = new_texts(after, before, |kind| matches!(kind, Progress | Content | Control));
    let signal = |disappears| move |locator| ReadySignal { locator, disappears };
    appeared.into_iter().map(signal(false)).chain(gone.into_iter().map(signal(true))).collect()
}

fn is_stable(text: &str) -> bool {
    text::has_letters(text) && text.chars().count() <= 80 && volatile::tokens(text).is_empty()
}

/// The role and label of each control.
fn controls(page: &Snapshot) -> impl Iterator<Item = (&str, String)> {
    let ids = page.ids().filter(|id| roles::is_control(&page[*id].role));
    ids.map(|id| (&*page[id].role, page.label(id)))
}

fn new_roles(before: &Snapshot, after: &Snapshot) -> Vec<Locator> {
    let lists = ["listbox", "menu", "dialog", "grid", "table"].into_iter();
    let lists = lists.filter(|role| before.nodes.iter().all(|node| node.role != *role));
    let old: BTreeSet<_> = controls(before).collect();
    let new = controls(after).filter(|each| !old.contains(each) && is_stable(&each.1));
    let named = new.take(MAX_OF_A_KIND).map(|(role, name)| (role, Some(TextMatch::Exact(name))));
    let all = lists.map(|role| (role, None)).chain(named);
    all.map(|(role, name)| LocatorPart::role(role, name).into()).collect()
}

fn new_texts(old: &Snapshot, new: &Snapshot, is_relevant: fn(MessageKind) -> bool) -> Vec<Locator> {
    let old_text = old.text(0);
    let messages = changes::new_messages(old, new).into_iter().filter(|message| {
        is_relevant(message.kind)
            && is_stable(&message.text)
            && !text::contains_loosely(&old_text, &message.text)
            && new.self_and_ancestors(message.node).all(|id| new[id].role != "tooltip")
    });
    messages.take(MAX_OF_A_KIND).map(|each| Locator::text(TextMatch::Loose(each.text))).collect()
}
