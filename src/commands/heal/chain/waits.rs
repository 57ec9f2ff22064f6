//! Builds the edits that replace a sleep or a short timeout with a wait for page state.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use tenure_core::dom::changes::{self, MessageKind};
use tenure_core::dom::{NodeId, Snapshot, roles};
use tenure_core::locator::{Locator, LocatorPart, TextMatch};
use tenure_core::page::timeouts;
use tenure_core::text::{self, js, pattern, volatile};

use super::StepEdit;
use super::chain_healer::ChainHealer;
use crate::commands::heal::UnresolvedCause;
use crate::runtime::playwright::{FrameSnapshot, LocatorCall, WorkerConnection};
use crate::syntax::source::{SourceLocation, Splice};
use crate::sys::secrets;

const LONG_TIMEOUT_OPTION: &str = "timeout: 30000";
/// High, because the wait was observed on the page and not inferred from similarity.
const CONFIDENCE: f64 = 0.9;

/// An element that appears or disappears when the page becomes ready.
struct ReadySignal {
    locator: Locator,
    disappears: bool,
}

impl ChainHealer<'_> {
    /// `snapshots` are snapshots from when the sleep ended and from when the page was ready.
    pub async fn replace_sleep(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        callers: &[SourceLocation],
        snapshots: (&FrameSnapshot, &FrameSnapshot),
        taken: Duration,
    ) {
        let script = &self.loaded.script;
        let Some(step) = callers.first().and_then(|place| script.step_at(place)) else { return };
        let mut conditions = ready_signals(&snapshots.0.page, &snapshots.1.page, step.is_tool);
        conditions.retain(|condition| !secrets::appear_in(&condition.locator.to_string()));
        let locators: Vec<Locator> =
            conditions.iter().map(|condition| condition.locator.clone()).collect();
        let found = worker.query(snapshots.1, &locators).await.unwrap_or_default();
        // A tool's wait takes the first of several matches; a locator's fails on them.
        let holds = |(condition, found): &(ReadySignal, Vec<u32>)| {
            if condition.disappears {
                found.is_empty()
            } else {
                found.len() == 1 || step.is_tool && !found.is_empty()
            }
        };
        let Some((ReadySignal { locator, disappears }, _)) =
            conditions.into_iter().zip(found).find(holds)
        else {
            return;
        };

        let edit = if step.is_tool {
            let text = locator
                .subject()
                .and_then(LocatorPart::text)
                .and_then(TextMatch::literal)
                .unwrap_or_default();
            let key = if disappears { "textGone" } else { "text" };
            script.replace_time(step, Some((key, text))).map(|splice| {
                (splice, "a sleep".to_owned(), format!("{key}: {}", text::quoted(text)))
            })
        } else {
            let options = [
                disappears.then_some("state: 'hidden'"),
                (taken > timeouts::MAX_DEFAULT_WAIT).then_some(LONG_TIMEOUT_OPTION),
            ];
            let options = options.into_iter().flatten().collect::<Vec<_>>().join(", ");
            let options = if options.is_empty() { options } else { format!("{{ {options} }}") };
            self.find_sleep_call(callers).and_then(|(range, receiver)| {
                let new = format!(
                    "{receiver}{}.waitFor({options})",
                    locator.to_call_chain(&js::string, &js::string)
                );
                Some((
                    script.to_chain_edit(&range, &new)?,
                    script.source.text[range].to_owned(),
                    new,
                ))
            })
        };
        let reason = format!(
            "the page was still busy when the sleep ended, and {} {:.1} s later",
            if disappears { "this element disappeared" } else { "this element appeared" },
            taken.as_secs_f64()
        );
        self.propose_wait_edit(call, step.number, edit, locator.describe(None), reason);
    }

    /// The span of the call that contains the delay, and the receiver that its replacement needs.
    fn find_sleep_call(&self, callers: &[SourceLocation]) -> Option<(Range<usize>, &'static str)> {
        let source = &self.loaded.script.source;
        let calls = callers.iter().flat_map(|place| {
            [Some("waitForTimeout"), Some("Promise"), None]
                .map(|name| source.call_spans(place, name))
        });
        let is_sleep = pattern!(
            r"^(waitForTimeout\([\d_ *.]+|new Promise\(.*setTimeout\(\w+, ?[\d_ *.]+\)|\w+\([\d_ *.]+)\)$"
        );
        let spans: Vec<Range<usize>> = calls.flatten().map(|(span, _)| span).collect();
        let is_method =
            |span: &Range<usize>| source.text[span.clone()].starts_with("waitForTimeout(");
        let own = spans
            .iter()
            .find(|span| is_sleep.is_match(&source.text[(*span).clone()]))
            .or(spans.first().filter(|span| is_method(span)))?;
        Some((own.clone(), if is_method(own) { "" } else { "page." }))
    }

    /// Without its timeout, a call waits until its element is ready.
    pub fn remove_timeout(&self, worker: &WorkerConnection, call: &LocatorCall, taken: Duration) {
        let script = &self.loaded.script;
        let Some((place, step)) =
            call.stack.first().and_then(|place| Some((place, script.step_at(place)?)))
        else {
            return;
        };
        let edit = if step.is_tool {
            script.replace_time(step, None).map(|splice| {
                (
                    splice,
                    "a wait with a time limit".to_owned(),
                    "the same wait without it".to_owned(),
                )
            })
        } else {
            let spans = script
                .source
                .call_spans(place, Some(worker.method()).filter(|_| !call.is_assertion));
            spans.and_then(|(call, arguments)| {
                let code = &script.source.text;
                let (range, new) = timeout_edit(code, &call, &arguments, taken)?;
                let shown = |text: String| {
                    pattern!(r"\(.*?(\{[^{}]*\})?\s*\)$")
                        .replace(&text::normalize(&text), "($1)")
                        .into_owned()
                };
                let after = format!(
                    "{}{new}{}",
                    &code[call.start..range.start],
                    &code[range.end..call.end]
                );
                Some((
                    script.to_chain_edit(&range, new)?,
                    shown(code[call].to_owned()),
                    shown(after),
                ))
            })
        };
        let element = if call.locator.0.is_empty() {
            "the page".to_owned()
        } else {
            self.healer.repaired_locator(call).describe(None)
        };
        let reason = format!(
            "it was ready only after {:.1} s, which is more than the timeout",
            taken.as_secs_f64()
        );
        self.propose_wait_edit(call, step.number, edit, element, reason);
    }

    /// Records the edit. If there is none, reports the call as unresolved, because the run only got
    /// past the race with help.
    fn propose_wait_edit(
        &self,
        call: &LocatorCall,
        step: usize,
        edit: Option<(Splice, String, String)>,
        element: String,
        reason: String,
    ) {
        let detail = format!("{element}: {reason}");
        match edit.map(|(splice, old, new)| {
            self.add_step_edit(StepEdit {
                step,
                splice,
                old,
                new,
                element,
                reason,
                confidence: CONFIDENCE,
            })
        }) {
            Some(true) => {}
            Some(false) => self.record_blocked_call(call, UnresolvedCause::Rejected, detail, true),
            None => self.record_blocked_call(call, UnresolvedCause::Timing, detail, true),
        }
    }
}

/// The range to replace in a call, and its new text. Removes the timeout, or raises it if the
/// default would be too short.
fn timeout_edit(
    code: &str,
    call: &Range<usize>,
    arguments: &[Range<usize>],
    taken: Duration,
) -> Option<(Range<usize>, &'static str)> {
    let (options, earlier) = arguments.split_last()?;
    let text = Some(&code[options.clone()]).filter(|text| text.starts_with('{'))?;
    let found =
        pattern!(r#"([{,])\s*(['"]?timeout['"]?(?:\s*:\s*[^,{}()]*[^,{}()\s])?)\s*(,\s*|\})"#)
            .captures(text)?;
    let at = |offset: usize| options.start + offset;
    let own = found.get(2)?.range();
    Some(match (&found[1], text[found.get_match().end()..].trim()) {
        _ if taken > timeouts::MAX_DEFAULT_WAIT => {
            (at(own.start)..at(own.end), LONG_TIMEOUT_OPTION)
        }
        ("{", "" | "}") => (
            earlier.last().map_or(call.start + code[call.clone()].find('(')? + 1, |last| last.end)
                ..call.end - 1,
            "",
        ),
        ("{", _) => (at(own.start)..at(found.get_match().end()), ""),
        _ => (at(found.get_match().start())..at(own.end), ""),
    })
}

/// Candidates, best first. A list that appeared does not depend on the current data. Text that
/// disappeared comes last, because a faster run may check before it is shown.
fn ready_signals(before: &Snapshot, after: &Snapshot, only_texts: bool) -> Vec<ReadySignal> {
    let labelled = |page: &Snapshot, id: NodeId| (page[id].role.clone(), page.label(id));
    let old_roles: BTreeSet<&str> = before.nodes.iter().map(|node| &*node.role).collect();
    let old_controls: BTreeSet<_> = before
        .ids()
        .filter(|id| roles::is_control(&before[*id].role))
        .map(|id| labelled(before, id))
        .collect();
    let is_stable = |text: &str| {
        text::has_letters(text) && text.chars().count() <= 80 && volatile::tokens(text).is_empty()
    };

    let lists = ["listbox", "menu", "dialog", "grid", "table"]
        .into_iter()
        .filter(|role| !old_roles.contains(role));
    let controls =
        after.ids().filter(|id| roles::is_control(&after[*id].role)).map(|id| labelled(after, id));
    let controls = controls
        .filter(|control| !old_controls.contains(control) && is_stable(&control.1))
        .take(10);
    let by_role = lists
        .map(|role| LocatorPart::role(role, None))
        .chain(controls.map(|(role, name)| LocatorPart::role(&role, Some(TextMatch::Exact(name)))));

    let texts = |earlier: &Snapshot,
                 later: &Snapshot,
                 is_relevant: fn(MessageKind) -> bool|
     -> Vec<Locator> {
        let (mut messages, old_text) = (changes::new_messages(earlier, later), earlier.text(0));
        messages.retain(|new| {
            is_relevant(new.kind)
                && is_stable(&new.text)
                && !text::contains_loosely(&old_text, &new.text)
        });
        messages
            .retain(|new| later.self_and_ancestors(new.node).all(|id| later[id].role != "tooltip"));
        messages.into_iter().take(10).map(|new| Locator::text(TextMatch::Loose(new.text))).collect()
    };
    let appeared =
        by_role
            .map(Locator::from)
            .filter(|_| !only_texts)
            .chain(texts(before, after, |kind| kind < MessageKind::PageChrome));
    let gone = texts(after, before, |kind| {
        matches!(kind, MessageKind::Progress | MessageKind::Content | MessageKind::Control)
    });
    appeared
        .map(|locator| ReadySignal { locator, disappears: false })
        .chain(gone.into_iter().map(|locator| ReadySignal { locator, disappears: true }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(first: &str, options: &str, seconds: u64) -> Option<String> {
        let code = format!("fill({first}{}{options})", if first.is_empty() { "" } else { ", " });
        let own = code.len() - 1 - options.len()..code.len() - 1;
        let arguments: Vec<_> =
            (!first.is_empty()).then_some(5..5 + first.len()).into_iter().chain([own]).collect();
        let (range, new) =
            timeout_edit(&code, &(0..code.len()), &arguments, Duration::from_secs(seconds))?;
        Some(format!("{}{new}{}", &code[..range.start], &code[range.end..]))
    }

    #[test]
    fn only_the_timeout_goes() {
        for (first, options, after) in [
            ("", "{ timeout: 500 }", "fill()"),
            ("'a'", "{timeout,}", "fill('a')"),
            ("", "{ timeout: 2 * T, state: 'hidden' }", "fill({ state: 'hidden' })"),
            ("'timeout'", "{ force: true, \"timeout\": 500 }", "fill('timeout', { force: true })"),
        ] {
            assert_eq!(edited(first, options, 3).as_deref(), Some(after));
        }
        assert_eq!(edited("", "{ timeout: 500 }", 6).as_deref(), Some("fill({ timeout: 30000 })"));
        assert_eq!(edited("", "options", 3), None);
    }
}
