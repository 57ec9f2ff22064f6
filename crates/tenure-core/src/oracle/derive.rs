//! Proposes an oracle from what a flow's last steps changed on the page.

use crate::dom::changes::{self, Kind, Message};
use crate::dom::{Snapshot, roles};
use crate::flow::course::{Move, typed_texts};
use crate::text::{self, volatile};

/// What says that a flow went wrong. A derived oracle must never enshrine that.
pub fn failure_signs(moves: &[Move]) -> Vec<String> {
    let Some((first, last)) = last_steps(moves) else { return Vec::new() };
    let (before, after, typed) = (&first.effect.before, &last.effect.after, typed_texts(moves));
    let mut errors = changes::new_errors(before, after, &typed);
    // On a page that is all new, such words are as likely to be its instructions.
    let is_same_form = |page: &Snapshot| {
        let mut controls = page
            .ids()
            .filter(|id| roles::takes_input(&page[*id].role) || page[*id].role == "button");
        controls.all(|id| after.has_like(page, id))
    };
    if errors.is_empty() && is_same_form(before) {
        errors = changes::appeared(before, after);
        errors.retain(|news| {
            news.kind < Kind::Control
                && changes::reads_as_rejection(&changes::without(&news.text, &typed))
        });
    }
    let invalid = |page: &Snapshot| {
        page.nodes.iter().filter(|node| node.attribute("aria-invalid") == Some("true")).count()
    };
    let status = first.effect.status.max(last.effect.status);
    let mut signs: Vec<String> =
        errors.iter().map(|error| format!("The page says {}", text::quoted(&error.text))).collect();
    signs.extend(
        (invalid(after) > invalid(before)).then(|| "A field is marked as invalid".to_owned()),
    );
    signs.extend((status >= 400).then(|| format!("The server answered with status {status}")));
    signs
}

/// From the last move that changed the page to the last of all.
pub fn last_steps(moves: &[Move]) -> Option<(&Move, &Move)> {
    let changes_page = |done: &&Move| {
        done.effect.moved()
            || changes::messages(&done.effect.before) != changes::messages(&done.effect.after)
    };
    let is_start = |done: &&Move| {
        moves.len() > 1 && crate::flow::url::origin(&done.effect.before.url).is_none()
    };
    // A flow that stops with a form filled in has not come to anything yet.
    let edits = |done: &&Move| {
        matches!(
            &done.action,
            crate::flow::Action::On(
                _,
                crate::flow::Gesture::Fill(_) | crate::flow::Gesture::Type(_)
            )
        )
    };
    let first = moves
        .iter()
        .rfind(|done| changes_page(done) || edits(done))
        .filter(changes_page)
        .filter(|done| !is_start(done))?;
    Some((first, moves.last()?))
}

pub fn is_same_everywhere(wording: &str, elsewhere: &[Message]) -> bool {
    elsewhere.iter().any(|other| other.text.contains(wording))
}

/// The message if the other replay had it too, else the longest run of words that both share.
pub fn shared_wording(message: &Message, elsewhere: &[Message]) -> Option<String> {
    let blanked = |text: &str| {
        let tokens = volatile::tokens(text);
        volatile::generalize(text, &tokens)
    };
    if elsewhere.iter().any(|other| blanked(&other.text) == blanked(&message.text)) {
        return Some(message.text.clone());
    }
    let words: Vec<&str> = message.text.split(' ').take(40).collect();
    let runs =
        (2..words.len()).rev().flat_map(|length| words.windows(length)).map(|run| run.join(" "));
    let alike: Vec<String> = elsewhere
        .iter()
        .filter(|other| other.kind == message.kind)
        .map(|other| format!(" {} ", other.text))
        .collect();
    runs.into_iter().find(|run| alike.iter().any(|other| other.contains(&format!(" {run} "))))
}
