//! Builds the edits that replace a sleep or a short timeout with a wait for page state.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use tenure_core::locator::Locator;
use tenure_core::locator_gen::ready_signals::{ReadySignal, ready_signals};
use tenure_core::matcher::Safety;
use tenure_core::text::{js, normalize, pattern, quoted};
use tenure_core::timeouts;

use super::StepEdit;
use super::chain_healer::ChainHealer;
use crate::commands::heal::Cause;
use crate::runtime::playwright::{FrameSnapshot, LocatorCall, WorkerConnection};
use crate::syntax::source::{SourceLocation, Splice};
use crate::sys::secrets;

static LONG_TIMEOUT_OPTION: LazyLock<String> =
    LazyLock::new(|| format!("timeout: {}", timeouts::LONG_WAIT.as_millis()));
/// High, because the wait was observed on the page and not inferred from similarity.
const CONFIDENCE: f64 = 0.9;

/// A splice of the chain's file, and the old and the new wait as they are shown.
type WaitEdit = (Splice, String, String);

impl ChainHealer<'_> {
    /// `before` and `after` are from when the sleep ended and from when the page was ready.
    pub async fn replace_sleep(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        callers: &[SourceLocation],
        (before, after): (&FrameSnapshot, &FrameSnapshot),
        taken: Duration,
    ) {
        let script = &self.loaded.script;
        let Some(step) = callers.first().and_then(|place| script.step_at(place)) else { return };
        let mut signals = ready_signals(&before.page, &after.page, step.is_tool);
        signals.retain(|signal| !secrets::appear_in(&signal.locator.to_string()));
        let locators: Vec<Locator> = signals.iter().map(|signal| signal.locator.clone()).collect();
        let found = worker.query(after, &locators).await.unwrap_or_default();
        // A tool's wait takes the first of several matches; a locator's fails on them.
        let holding = signals.iter().zip(found).find(|(signal, found)| match found.len() {
            0 => signal.disappears,
            count => !signal.disappears && (count == 1 || step.is_tool),
        });
        let Some((signal, _)) = holding else { return };

        let edit = if step.is_tool {
            let text = signal.locator.subject().and_then(|part| part.text()?.literal());
            let text = text.unwrap_or_default();
            let key = if signal.disappears { "textGone" } else { "text" };
            let splice = script.replace_time(step, Some((key, text)));
            splice.map(|splice| (splice, "a sleep".into(), format!("{key}: {}", quoted(text))))
        } else {
            self.sleep_edit(callers, signal, taken)
        };
        let reason = format!(
            "the page was still busy when the sleep ended, and this element {} {:.1} s later",
            if signal.disappears { "disappeared" } else { "appeared" },
            taken.as_secs_f64()
        );
        self.propose_wait_edit(call, step.number, edit, signal.locator.describe(None), reason);
    }

    /// Replaces the call that contains the delay with a `waitFor`.
    fn sleep_edit(
        &self,
        callers: &[SourceLocation],
        signal: &ReadySignal,
        taken: Duration,
    ) -> Option<WaitEdit> {
        let script = &self.loaded.script;
        let source = &script.source;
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
        let receiver = if is_method(own) { "" } else { "page." };
        let mut options = Vec::from_iter(signal.disappears.then_some("state: 'hidden'"));
        options
            .extend((taken > timeouts::MAX_DEFAULT_WAIT).then_some(LONG_TIMEOUT_OPTION.as_str()));
        let options = options.join(", ");
        let options = if options.is_empty() { options } else { format!("{{ {options} }}") };
        let locator = signal.locator.to_call_chain(&js::string, &js::string);
        let new = format!("{receiver}{locator}.waitFor({options})");
        Some((script.to_chain_edit(own, &new)?, source.text[own.clone()].to_owned(), new))
    }

    /// Without its timeout, a call waits until its element is ready.
    pub fn remove_timeout(&self, worker: &WorkerConnection, call: &LocatorCall, taken: Duration) {
        let script = &self.loaded.script;
        let Some(place) = call.stack.first() else { return };
        let Some(step) = script.step_at(place) else { return };
        let edit = if step.is_tool {
            let (old, new) = ("a wait with a time limit", "the same wait without it");
            script.replace_time(step, None).map(|splice| (splice, old.into(), new.into()))
        } else {
            let method = Some(worker.method()).filter(|_| !call.is_assertion);
            script.source.call_spans(place, method).and_then(|(span, arguments)| {
                let code = &script.source.text;
                let (range, new) = timeout_edit(code, &span, &arguments, taken)?;
                let arguments = pattern!(r"\(.*?(\{[^{}]*\})?\s*\)$");
                let shown = |code: &str| arguments.replace(&normalize(code), "($1)").into_owned();
                let after = [&code[span.start..range.start], new, &code[range.end..span.end]];
                Some((
                    script.to_chain_edit(&range, new)?,
                    shown(&code[span]),
                    shown(&after.concat()),
                ))
            })
        };
        let element = if call.locator.0.is_empty() {
            "the page".to_owned()
        } else {
            self.healer.repaired_locator(call).describe(None)
        };
        let seconds = taken.as_secs_f64();
        let reason =
            format!("it was ready only after {seconds:.1} s, which is more than the timeout");
        self.propose_wait_edit(call, step.number, edit, element, reason);
    }

    /// Records the edit. If there is none, reports the call as unresolved, because the run only got
    /// past the race with help.
    fn propose_wait_edit(
        &self,
        call: &LocatorCall,
        step: usize,
        edit: Option<WaitEdit>,
        element: String,
        reason: String,
    ) {
        let detail = format!("{element}: {reason}");
        let Some((splice, old, new)) = edit else {
            return self.block(call, Cause::Timing, detail, true);
        };
        let edit = StepEdit {
            step,
            splice,
            old,
            new,
            element,
            reason,
            confidence: CONFIDENCE,
            safety: Safety::Same,
            trial: None,
        };
        if !self.add_step_edit(edit) {
            self.block(call, Cause::Rejected, detail, true);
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
            (at(own.start)..at(own.end), LONG_TIMEOUT_OPTION.as_str())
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
