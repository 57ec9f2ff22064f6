//! Proposes an oracle from what a flow's last steps changed on the page.

use crate::dom::changes::{self, MessageKind, PageMessage};
use crate::dom::{Snapshot, roles};
use crate::flow::executed::{ExecutedStep, typed_texts};
use crate::flow::{Action, ElementAction, url};
use crate::text::{self, volatile};

/// Signs that a flow failed. A derived oracle must never treat such a state as success.
pub fn failure_signs(steps: &[ExecutedStep]) -> Vec<String> {
    let status =
        last_steps(steps).map_or(0, |(first, last)| first.effect.status.max(last.effect.status));
    let mut signs = shown_failure_signs(steps);
    signs.extend((status >= 400).then(|| format!("The server answered with status {status}")));
    signs
}

/// Those of the signs that a user would see.
pub(super) fn shown_failure_signs(steps: &[ExecutedStep]) -> Vec<String> {
    let Some((first, last)) = last_steps(steps) else { return Vec::new() };
    let (before, after, typed) = (&first.effect.before, &last.effect.after, typed_texts(steps));
    let mut errors = changes::new_errors(before, after, &typed);
    // On a page that is all new, such words are as likely to be its instructions.
    let is_same_form = |page: &Snapshot| {
        let mut controls = page
            .ids()
            .filter(|id| roles::takes_input(&page[*id].role) || page[*id].role == "button");
        controls.all(|id| after.has_equivalent(page, id))
    };
    if errors.is_empty() && is_same_form(before) {
        errors = changes::new_messages(before, after);
        errors.retain(|message| {
            message.kind < MessageKind::Control
                && changes::is_rejection_text(&changes::strip_typed(&message.text, &typed))
        });
    }
    let invalid = |page: &Snapshot| {
        page.nodes.iter().filter(|node| node.attribute("aria-invalid") == Some("true")).count()
    };
    let mut signs: Vec<String> =
        errors.iter().map(|error| format!("The page says {}", text::quoted(&error.text))).collect();
    signs.extend(
        (invalid(after) > invalid(before)).then(|| "A field is marked as invalid".to_owned()),
    );
    signs
}

/// The last step that changed the page, and the final step.
pub fn last_steps(steps: &[ExecutedStep]) -> Option<(&ExecutedStep, &ExecutedStep)> {
    let changes_page = |done: &&ExecutedStep| {
        done.effect.navigated()
            || changes::messages(&done.effect.before) != changes::messages(&done.effect.after)
    };
    let is_start =
        |done: &&ExecutedStep| steps.len() > 1 && url::origin(&done.effect.before.url).is_none();
    // A flow that stops after filling in a form has no outcome yet.
    let edits = |done: &&ExecutedStep| {
        matches!(&done.action, Action::On(_, ElementAction::Fill(_) | ElementAction::Type(_)))
    };
    let first = steps
        .iter()
        .rfind(|done| changes_page(done) || edits(done))
        .filter(changes_page)
        .filter(|done| !is_start(done))?;
    Some((first, steps.last()?))
}

pub fn appears_in_messages(wording: &str, elsewhere: &[PageMessage]) -> bool {
    elsewhere.iter().any(|other| other.text.contains(wording))
}

/// The message if the other replay had it too, else the longest run of words that both share.
pub fn shared_text(message: &PageMessage, elsewhere: &[PageMessage]) -> Option<String> {
    let masked = |text: &str| volatile::to_regex(text, &volatile::tokens(text));
    if elsewhere.iter().any(|other| masked(&other.text) == masked(&message.text)) {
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
