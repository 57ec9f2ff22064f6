//! Chooses what a test waits for after a step, from what the step changed on the page.

use super::executed::{ExecutedStep, Expectation, ExpectationSource, LocatedElement};
use super::url::{self, UrlMatch};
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
    fresh.retain(|it| it.kind < MessageKind::Progress && !changes::is_tooltip(after, it.node));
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
pub fn filtered_out(step: &ExecutedStep, even_after_click: bool) -> Vec<PageMessage> {
    use ElementAction::{Click, Hover, SetChecked};
    if !even_after_click && matches!(step.action, Action::On(_, Click(_) | SetChecked(_) | Hover)) {
        return Vec::new();
    }
    let mut gone = changes::new_messages(&step.effect.after, &step.effect.before);
    gone.retain(|each| !matches!(each.kind, MessageKind::Control | MessageKind::Announcement));
    gone
}

/// A check that the step has led where it did in this replay and in the `earlier` one.
pub fn navigation_check(
    step: &ExecutedStep,
    earlier: Option<&ExecutedStep>,
    app: &str,
    secrets: &Secrets,
) -> Option<Check<LocatedElement>> {
    let is_url = |each: &Expectation| matches!(each.check, Check::Url { .. });
    if matches!(step.action, Action::Goto(_)) || step.expectations.iter().any(is_url) {
        return None;
    }
    let (from, to) = (&step.effect.before.url, &step.effect.after.url);
    let other = earlier.map_or(to, |earlier| &earlier.effect.after.url);
    let varies = |part: &str| {
        secrets.appear_in(part) || !other.split(['/', '?', '#', '&', '=']).any(|it| it == part)
    };
    let url = match UrlMatch::from_navigation(from, to, varies)? {
        // An exact URL is resolved against the app's.
        UrlMatch::Exact(path) if !url::same_app(&url::origin(to)?, app) => UrlMatch::Path(path),
        // Whichever item is first has an address of its own.
        url @ (UrlMatch::Exact(_) | UrlMatch::Path(_))
            if step.action.targets().iter().any(|it| it.locator.uses_position()) =>
        {
            url.with_any_last_segment()?
        }
        url => url,
    };
    url.is_match(other).then_some(Check::Url { url, negated: false })
}

impl ExecutedStep {
    /// Verbatim checks may look only once, so they stay after every wait.
    pub fn add_waits(&mut self, waits: impl IntoIterator<Item = Expectation>) {
        let is_code = |each: &Expectation| matches!(each.check, Check::Code(_));
        let place = self.expectations.iter().position(is_code).unwrap_or(self.expectations.len());
        self.expectations.splice(place..place, waits);
    }

    /// Takes the inferred waits for text out of the test, until a proof asks for them.
    pub fn put_waits_in_reserve(&mut self) {
        let is_for_text = |each: &mut Expectation| is_text_wait(each);
        self.reserve.checks.splice(0..0, self.expectations.extract_if(.., is_for_text));
    }

    /// Returns false if there is no response in reserve.
    pub fn await_reserve_response(&mut self) -> bool {
        let Some(response) = self.reserve.response.take() else { return false };
        self.awaited_response = Some(response);
        true
    }

    /// Returns false if there is no check in reserve.
    pub fn await_reserve_check(&mut self) -> bool {
        let first = self.reserve.checks.drain(..).next();
        let is_added = first.is_some();
        self.add_waits(first);
        is_added
    }
}

pub fn is_text_wait(expectation: &Expectation) -> bool {
    expectation.basis == ExpectationSource::Inferred && matches!(expectation.check, Check::That(..))
}

/// A wait that failed in a proof with `error` may have a value that varies. Returns a looser one,
/// if the error shows that it would have held.
pub fn loosen(wait: &Check<LocatedElement>, error: &str) -> Option<Check<LocatedElement>> {
    let Check::Url { url, negated: false } = wait else { return None };
    let received = pattern!(r#"Received[^"]*"([^"]+)""#).captures(error)?;
    let url = url.with_any_last_segment().filter(|url| url.is_match(&received[1]))?;
    Some(Check::Url { url, negated: false })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::aria::parse;

    #[test]
    fn a_message_that_the_agent_saw_too_is_preferred() {
        let after =
            parse("- tooltip: Save it\n- paragraph: Tip of the day\n- paragraph: Saved", None);
        let seen = parse("- paragraph: Saved", None);
        let first = |seen| appeared(&Snapshot::default(), &after, seen).remove(0).text;
        assert_eq!(first(None), "Tip of the day");
        assert_eq!(first(Some(&seen)), "Saved");
    }
}
