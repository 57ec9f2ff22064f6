//! Proposes an oracle from what two replays' last steps changed, and verifies it on the live page.

use tenure_core::dom::changes::{self, Kind, Message};
use tenure_core::flow::Check;
use tenure_core::flow::course::{Basis, Expectation, Move};
use tenure_core::oracle::derive::{is_same_everywhere, last_steps, shared_wording};
use tenure_core::text::volatile;

use super::Replay;
use crate::runtime::cdp::Outcome;

/// `replay` is still on its last page, and `other` is another replay of the same flow: only what
/// both showed is proposed. Empty if the flow changed nothing that lasts.
pub async fn propose_oracle(replay: &Replay<'_>, other: &[Move]) -> Outcome<Vec<Expectation>> {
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
