//! Proposes an oracle from what a flow's last steps changed on the page.

use crate::browser::Outcome;
use crate::flow::Check;
use crate::flow::course::{Basis, Expectation, Move, typed_texts};
use crate::replay::Replay;
use crate::snapshot::changes::{self, Kind, Message};
use crate::snapshot::{Snapshot, roles};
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
fn last_steps(moves: &[Move]) -> Option<(&Move, &Move)> {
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

/// `replay` is still on its last page, and `other` is another replay of the same flow: only what
/// both showed is proposed. Empty if the flow changed nothing that lasts.
pub async fn propose(replay: &Replay<'_>, other: &[Move]) -> Outcome<Vec<Expectation>> {
    let Some((first, last)) = last_steps(&replay.moves) else { return Ok(Vec::new()) };
    let (before, end) = (&first.effect.before, &last.effect.after);
    let earlier: Vec<Message> =
        replay.start.iter().chain([before]).flat_map(|page| changes::messages(page)).collect();
    let elsewhere =
        other.last().map(|last| changes::messages(&last.effect.after)).unwrap_or_default();
    let mut proposed = Vec::new();

    let is_shared = |wait: &&Expectation| {
        other.iter().any(|done| done.expectations.iter().any(|w| w.check == wait.check))
    };
    let arrival = first.expectations.iter().filter(is_shared).find_map(|wait| match &wait.check {
        Check::Url { url, negated: false } if url.is_match(&end.url) => replay
            .start
            .as_ref()
            .is_none_or(|start| !url.is_match(&start.url))
            .then(|| wait.check.clone()),
        _ => None,
    });
    proposed.extend(arrival);

    let news = changes::appeared(before, end);
    for message in news.iter().filter(|message| message.kind < Kind::Progress).take(20) {
        let Some(shared) = shared_wording(message, &elsewhere) else { continue };
        let wording = replay.wording(&shared, |token| {
            token.kind != volatile::Kind::Amount || !is_same_everywhere(&shared, &elsewhere)
        });
        let Some(wording) =
            wording.filter(|wording| !earlier.iter().any(|old| wording.is_match(&old.text)))
        else {
            continue;
        };
        if let Some(check) = replay.shown_check(end, message, wording).await? {
            proposed.push(check);
            break;
        }
    }
    if proposed.is_empty() {
        let gone_there = last_steps(other)
            .map(|(first, last)| changes::appeared(&last.effect.after, &first.effect.before));
        let mut gone = changes::appeared(end, before);
        gone.retain(|message| {
            is_same_everywhere(&message.text, gone_there.as_deref().unwrap_or_default())
        });
        proposed.extend(replay.first_gone(&gone).await?);
    }
    let slow = last.expectations.iter().any(|wait| wait.slow);
    Ok(proposed
        .into_iter()
        .map(|check| Expectation { slow, ..Expectation::new(check, Basis::Derived) })
        .collect())
}

fn is_same_everywhere(wording: &str, elsewhere: &[Message]) -> bool {
    elsewhere.iter().any(|other| other.text.contains(wording))
}

/// The message if the other replay had it too, else the longest run of words that both share.
fn shared_wording(message: &Message, elsewhere: &[Message]) -> Option<String> {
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
