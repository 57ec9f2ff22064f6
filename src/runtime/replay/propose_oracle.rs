//! Proposes an oracle from what two replays' last steps changed, and verifies it on the live page.

use tenure_core::dom::changes::{self, MessageKind};
use tenure_core::flow::Check;
use tenure_core::flow::executed::ExpectationSource::{Derived, Saved};
use tenure_core::flow::executed::{ExecutedStep, Expectation};
use tenure_core::oracle::derive::{appears_in_messages, last_steps, shared_text};
use tenure_core::text::volatile::VolatileKind;

use super::Replay;
use crate::runtime::cdp::BrowserResult;

/// `replay` is still on its last page, and `other` is another replay of the same flow: only what
/// both showed is proposed. Empty if the flow made no stable change.
pub async fn propose_oracle(
    replay: &Replay<'_>,
    other: &[ExecutedStep],
) -> BrowserResult<Vec<Expectation>> {
    let Some((first, last)) = last_steps(&replay.steps) else { return Ok(Vec::new()) };
    let (before, end) = (&first.effect.before, &last.effect.after);
    let start = replay.start_snapshot.as_ref();
    let earlier: Vec<_> =
        start.into_iter().chain([before]).flat_map(|page| changes::messages(page)).collect();
    let elsewhere =
        other.last().map(|last| changes::messages(&last.effect.after)).unwrap_or_default();
    let mut proposed = Vec::new();

    let is_shared = |wait: &&Expectation| {
        other.iter().any(|done| done.expectations.iter().any(|w| w.check == wait.check))
    };
    let is_arrival = |wait: &&Expectation| {
        let Check::Url { url, negated: false } = &wait.check else { return false };
        url.is_match(&end.url) && start.is_none_or(|start| !url.is_match(&start.url))
    };
    let arrival = first.expectations.iter().filter(is_shared).find(is_arrival);
    proposed.extend(arrival.map(|wait| wait.check.clone()));

    // What the flow saved says more than whatever else is new.
    let saved = Vec::from_iter(last.expectations.iter().filter(|each| each.basis == Saved));
    proposed.extend(saved.iter().map(|each| each.check.clone()));
    let news = if saved.is_empty() { changes::new_messages(before, end) } else { Vec::new() };
    for message in news.iter().filter(|message| message.kind < MessageKind::Progress).take(20) {
        let Some(shared) = shared_text(message, &elsewhere) else { continue };
        let wording = replay.stable_text_match(&shared, |token| {
            token.kind != VolatileKind::Amount || !appears_in_messages(&shared, &elsewhere)
        });
        if let Some(wording) = wording
            && !earlier.iter().any(|old| wording.is_match(&old.text))
            && let Some(check) = replay.visibility_check(end, message, wording).await?
        {
            proposed.push(check);
            break;
        }
    }
    if proposed.is_empty() {
        let gone_there = last_steps(other)
            .map(|(first, last)| changes::new_messages(&last.effect.after, &first.effect.before));
        let mut gone = changes::new_messages(end, before);
        gone.retain(|message| {
            appears_in_messages(&message.text, gone_there.as_deref().unwrap_or_default())
        });
        proposed.extend(replay.first_absence_check(&gone).await?);
    }
    let slow = last.expectations.iter().any(|wait| wait.slow);
    let expect = |check| Expectation { slow, ..Expectation::new(check, Derived) };
    Ok(proposed.into_iter().map(expect).collect())
}
