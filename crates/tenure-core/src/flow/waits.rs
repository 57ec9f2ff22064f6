//! Chooses what a test waits for after a step, from what the step changed on the page.

use super::executed::{ExecutedStep, Expectation, ExpectationSource, LocatedElement, WriteRequest};
use super::url::UrlMatch;
use super::{Action, Check, ElementAction};
use crate::dom::Snapshot;
use crate::dom::changes::{self, MessageKind, PageMessage};
use crate::secrets::Secrets;
use crate::text::{pattern, volatile};

/// A text as two runs would both show it.
pub fn comparable(text: &str) -> String {
    volatile::mask(text).replace(' ', "")
}

/// The new messages that a test could wait for. Those on the page that the agent has `seen` come
/// first, since they have now appeared in two runs.
pub fn appeared(earlier: &Snapshot, after: &Snapshot, seen: Option<&Snapshot>) -> Vec<PageMessage> {
    let mut fresh = changes::new_messages(earlier, after);
    fresh.retain(|message| message.kind < MessageKind::Progress);
    if let Some(seen) = seen {
        let recorded: String = seen.nodes.iter().map(|node| comparable(&node.name)).collect();
        fresh.sort_by_cached_key(|message| !recorded.contains(&comparable(&message.text)));
    }
    fresh
}

/// What went away after the `first` snapshot: a spinner's text, or the rows that a filter took out.
pub fn disappeared_late(before: &Snapshot, first: &Snapshot, after: &Snapshot) -> Vec<PageMessage> {
    let old = changes::new_messages(after, before);
    let mut gone = changes::new_messages(after, first);
    gone.retain(|message| {
        let was_there = old.iter().any(|other| other.text == message.text);
        (message.kind == MessageKind::Content && was_there)
            || changes::is_progress_text(&message.text)
    });
    gone.sort_by_key(|message| !changes::is_progress_text(&message.text));
    gone
}

/// What disappears after typing was filtered out. After a click, it is usually just a menu.
pub fn filtered_out(step: &ExecutedStep, has_slept: bool) -> Vec<PageMessage> {
    use ElementAction::{Click, Hover, SetChecked};
    if !has_slept && matches!(step.action, Action::On(_, Click(_) | SetChecked(_) | Hover)) {
        return Vec::new();
    }
    let mut gone = changes::new_messages(&step.effect.after, &step.effect.before);
    gone.retain(|each| !matches!(each.kind, MessageKind::Control | MessageKind::Announcement));
    gone
}

pub fn navigation_check(step: &ExecutedStep, secrets: &Secrets) -> Option<Check<LocatedElement>> {
    let is_url = |each: &Expectation| matches!(each.check, Check::Url { .. });
    if matches!(step.action, Action::Goto(_)) || step.expectations.iter().any(is_url) {
        return None;
    }
    let (from, to) = (&step.effect.before.url, &step.effect.after.url);
    let url = UrlMatch::from_navigation(from, to, |part: &str| secrets.appear_in(part))?;
    Some(Check::Url { url, negated: false })
}

/// Makes the last step wait for `checks`, and for the request that it triggered.
pub fn add_to_last_step(
    steps: &mut [ExecutedStep],
    checks: impl Iterator<Item = Check<LocatedElement>>,
    slow: bool,
) {
    let request = triggered_request(steps);
    let Some(last) = steps.last_mut() else { return };
    last.awaited_request = request;
    // Verbatim checks may look only once, so they come after every wait.
    let place =
        last.expectations.iter().take_while(|each| !matches!(each.check, Check::Code(_))).count();
    let wait = |check| Expectation { slow, ..Expectation::new(check, ExpectationSource::Inferred) };
    last.expectations.splice(place..place, checks.map(wait));
}

/// The background write that the last step triggered. A write that plain page loads also send is a
/// heartbeat or analytics, and is ignored.
fn triggered_request(steps: &[ExecutedStep]) -> Option<WriteRequest> {
    use ElementAction::{Evaluate, Focus, Hover};
    let last = steps.last()?;
    let submits = match &last.action {
        Action::On(_, action) => !matches!(action, Hover | Focus | Evaluate(_)),
        action => matches!(action, Action::Press(_)),
    };
    let loads = || steps.iter().filter(|step| step.action.is_navigation());
    let is_routine = |write: &WriteRequest| loads().any(|load| load.effect.writes.contains(write));
    let write = last.effect.writes.iter().find(|write| write.in_background && !is_routine(write));
    write.filter(|_| submits && !last.effect.navigated()).cloned()
}

/// An inferred wait that failed in a proof may contain a dynamic value. A wait for text is removed,
/// and a wait for a URL gets a wildcard as its last segment. Returns false if that would not help.
pub fn relax(tests: &mut [Vec<ExecutedStep>], wait: &Check<LocatedElement>, error: &str) -> bool {
    let steps = tests.iter_mut().flatten();
    let Check::Url { url, .. } = wait else {
        steps.for_each(|step| step.expectations.retain(|each| !is_inferred(each, wait)));
        return true;
    };
    let received = pattern!(r#"Received[^"]*"([^"]+)""#).captures(error);
    let fits = |url: &UrlMatch| received.is_some_and(|found| url.is_match(&found[1]));
    let Some(url) = url.with_any_last_segment().filter(fits) else { return false };
    for each in steps.flat_map(|step| &mut step.expectations) {
        if is_inferred(each, wait) {
            each.check = Check::Url { url: url.clone(), negated: false };
        }
    }
    true
}

pub fn is_inferred(expectation: &Expectation, wait: &Check<LocatedElement>) -> bool {
    expectation.basis == ExpectationSource::Inferred && expectation.check == *wait
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::aria::parse;

    #[test]
    fn a_message_that_the_agent_saw_too_is_preferred() {
        let after = parse("- paragraph: Tip of the day\n- paragraph: Saved", None);
        let seen = parse("- paragraph: Saved", None);
        let first = |seen| appeared(&Snapshot::default(), &after, seen).remove(0).text;
        assert_eq!(first(None), "Tip of the day");
        assert_eq!(first(Some(&seen)), "Saved");
    }
}
