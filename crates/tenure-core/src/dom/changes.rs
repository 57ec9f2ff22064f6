//! Extracts and classifies the messages on a page, and finds those that are new after a step.

use std::collections::BTreeSet;

use super::{NodeId, Snapshot, roles};
use crate::text::lexicon::{
    ANNOUNCEMENT_CLASS, ASSERTED_ERROR, ERROR, ERROR_CLASS, NO_ERROR, PROGRESS, REJECTION,
    TOOLTIP_CLASS,
};
use crate::text::{self, pattern};

/// A sentence or heading that the page shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PageMessage {
    pub node: NodeId,
    pub text: String,
    pub kind: MessageKind,
}

/// Ordered by how much a message says about an outcome, most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MessageKind {
    Announcement,
    Heading,
    Content,
    Control,
    /// Menus, headers and footers.
    PageChrome,
    Progress,
    Error,
}

/// Each element that has text of its own, with the inline elements inside it.
pub fn messages(page: &Snapshot) -> Vec<PageMessage> {
    let mut found = Vec::new();
    let mut covered_until = 0;
    for id in page.ids() {
        let has_own_text = page
            .children(id)
            .any(|child| page[child].is_text() && !page[child].name.trim().is_empty());
        if id < covered_until || !has_own_text || page[id].unseen {
            continue;
        }
        let mut inside = page.subtree(id).skip(1);
        let text = if inside.any(|inner| page[inner].block && !page[inner].is_text()) {
            let own = page.children(id).filter(|child| page[*child].is_text());
            let texts = own.map(|child| text::normalize(&page[child].name));
            texts.max_by_key(String::len).unwrap_or_default()
        } else {
            covered_until = page.subtree(id).end;
            page.text(id)
        };
        if text::has_letters(&text) {
            found.push(PageMessage { node: id, kind: classify(page, id, &text), text });
        }
    }
    found
}

/// The messages in `after` that are not in `before`, the most informative first.
pub fn new_messages(before: &Snapshot, after: &Snapshot) -> Vec<PageMessage> {
    let known: BTreeSet<String> = messages(before).into_iter().map(|old| old.text).collect();
    let mut fresh = messages(after);
    fresh.retain(|message| !known.contains(&message.text));
    fresh.sort_by_key(|message| message.kind);
    fresh
}

/// The errors that `after` shows and `before` did not, leaving aside words that were `typed`.
pub fn new_errors(before: &Snapshot, after: &Snapshot, typed: &[&str]) -> Vec<PageMessage> {
    let mut errors = new_messages(before, after);
    errors.retain(|message| {
        classify(after, message.node, &strip_typed(&message.text, typed)) == MessageKind::Error
    });
    errors
}

pub fn strip_typed(message: &str, typed: &[&str]) -> String {
    typed.iter().fold(message.to_owned(), |rest, text| rest.replace(text, ""))
}

/// Also covers validation messages that do not contain an error word.
pub fn is_rejection_text(message: &str) -> bool {
    pattern!(&format!("(?i){REJECTION}")).is_match(message) || is_error_text(message)
}

pub fn is_error_text(message: &str) -> bool {
    let rest = pattern!(&format!("(?i){NO_ERROR}")).replace_all(message, "");
    pattern!(&format!("(?i){ASSERTED_ERROR}|{ERROR}")).is_match(&rest)
}

/// Whether it is a message such as "Loading…".
pub fn is_progress_text(message: &str) -> bool {
    pattern!(&format!("(?i)^{PROGRESS}$")).is_match(message)
}

/// Whether a node is part of a notice, such as a toast or a flash message.
pub fn is_announced(page: &Snapshot, id: NodeId) -> bool {
    let is_live = |above: NodeId| page[above].attribute("aria-live").is_some();
    let id = if page[id].is_text() { page.parent(id).unwrap_or(id) } else { id };
    page.self_and_ancestors(id).any(|above| matches!(&*page[above].role, "status" | "alert"))
        || page.self_and_ancestors(id).take(4).any(is_live)
        || has_class(page, id, pattern!(&format!("(?i){ANNOUNCEMENT_CLASS}")))
}

/// A tooltip comes with the pointer, and says nothing about what a step did.
pub fn is_tooltip(page: &Snapshot, id: NodeId) -> bool {
    let marker = pattern!(&format!("(?i){TOOLTIP_CLASS}"));
    page.self_and_ancestors(id)
        .take(3)
        .any(|above| page[above].role == "tooltip" || has_class(page, above, marker))
}

/// Whether an element or its parent has such a class.
fn has_class(page: &Snapshot, id: NodeId, marker: &regex::Regex) -> bool {
    let classes = page.self_and_ancestors(id).take(2).filter_map(|it| page[it].attribute("class"));
    classes.into_iter().any(|class| marker.is_match(class))
}

fn classify(page: &Snapshot, id: NodeId, message: &str) -> MessageKind {
    let has_role =
        |test: fn(&str) -> bool| page.self_and_ancestors(id).any(|above| test(&page[above].role));
    let announced = is_announced(page, id);
    let error_class = pattern!(&format!(r"(?i)(^|\s|-){ERROR_CLASS}($|\s|-)"));
    if has_role(roles::is_control) {
        MessageKind::Control
    } else if has_class(page, id, error_class) || (announced && is_error_text(message)) {
        MessageKind::Error
    } else if is_progress_text(message) {
        MessageKind::Progress
    } else if announced {
        MessageKind::Announcement
    } else if has_role(|role| role == "heading") {
        if is_error_text(message) { MessageKind::Error } else { MessageKind::Heading }
    } else if has_role(|role| matches!(role, "navigation" | "banner" | "contentinfo")) {
        MessageKind::PageChrome
    } else {
        MessageKind::Content
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::aria::parse;

    #[test]
    fn new_messages_are_ranked_and_errors_are_told_apart() {
        let before = parse("- paragraph: Welcome", None);
        let after = parse(
            "- paragraph: Welcome\n- paragraph: Two items\n- alert: Payment failed\n- \
                status: Imported with no errors",
            None,
        );
        let found: Vec<_> =
            new_messages(&before, &after).into_iter().map(|m| (m.kind, m.text)).collect();
        assert_eq!(
            found,
            [
                (MessageKind::Announcement, "Imported with no errors".to_owned()),
                (MessageKind::Content, "Two items".to_owned()),
                (MessageKind::Error, "Payment failed".to_owned()),
            ]
        );
    }
}
