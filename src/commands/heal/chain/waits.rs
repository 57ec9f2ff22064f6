//! The edits that turn a sleep or a short timeout into a wait on state. The locator stays.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use tenure_core::dom::changes::{self, Kind};
use tenure_core::dom::{NodeId, Snapshot, roles};
use tenure_core::locator::{Locator, Match, Part};
use tenure_core::text::{self, js, pattern, volatile};

use super::Amendment;
use super::mender::Mender;
use crate::commands::heal::Cause;
use crate::runtime::playwright::{Line, Usage, View};
use crate::syntax::source::{Place, Splice};

/// Playwright MCP gives an action 5 s, and so does `expect`.
const WITHIN_DEFAULTS: Duration = Duration::from_secs(4);
const GENEROUS: &str = "timeout: 30000";
/// The page was seen to do it, which is more than a likeness.
const CONFIDENCE: f64 = 0.9;

/// Something that holds once the page is ready, and did not while it worked.
struct Sign {
    locator: Locator,
    has_gone: bool,
}

impl Mender<'_> {
    /// `views` are of the page when the sleep ended, and when it was ready.
    pub async fn replace_sleep(
        &self,
        line: &mut Line,
        usage: &Usage,
        callers: &[Place],
        views: (&View, &View),
        taken: Duration,
    ) {
        let script = &self.stage.script;
        let Some(step) = callers.first().and_then(|place| script.step_at(place)) else { return };
        let mut signs = signs(&views.0.page, &views.1.page, step.is_tool);
        signs.retain(|sign| {
            self.stage.witness.scrub(&sign.locator.to_string()) == sign.locator.to_string()
        });
        let locators: Vec<Locator> = signs.iter().map(|sign| sign.locator.clone()).collect();
        let found = line.query(views.1, &locators).await.unwrap_or_default();
        // A tool's wait takes the first of several matches; a locator's fails on them.
        let holds = |(sign, found): &(Sign, Vec<u32>)| {
            if sign.has_gone {
                found.is_empty()
            } else {
                found.len() == 1 || step.is_tool && !found.is_empty()
            }
        };
        let Some((Sign { locator, has_gone }, _)) = signs.into_iter().zip(found).find(holds) else {
            return;
        };

        let edit = if step.is_tool {
            let text =
                locator.subject().and_then(Part::text).and_then(Match::literal).unwrap_or_default();
            let key = if has_gone { "textGone" } else { "text" };
            script.replace_time(step, Some((key, text))).map(|splice| {
                (splice, "a sleep".to_owned(), format!("{key}: {}", text::quoted(text)))
            })
        } else {
            let options = [
                has_gone.then_some("state: 'hidden'"),
                (taken > WITHIN_DEFAULTS).then_some(GENEROUS),
            ];
            let options = options.into_iter().flatten().collect::<Vec<_>>().join(", ");
            let options = if options.is_empty() { options } else { format!("{{ {options} }}") };
            self.sleep_call(callers).and_then(|(range, receiver)| {
                let new = format!(
                    "{receiver}{}.waitFor({options})",
                    locator.calls(&js::string, &js::string)
                );
                Some((script.to_chain(&range, &new)?, script.source.text[range].to_owned(), new))
            })
        };
        let reason = format!(
            "the page was still at work when the sleep ended, and {} {:.1} s later",
            if has_gone { "this went" } else { "this came" },
            taken.as_secs_f64()
        );
        self.propose(usage, step.number, edit, locator.phrase(None), reason);
    }

    /// The call that spells the delay out, and what a wait in its place must start with.
    fn sleep_call(&self, callers: &[Place]) -> Option<(Range<usize>, &'static str)> {
        let source = &self.stage.script.source;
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
    pub fn drop_timeout(&self, line: &Line, usage: &Usage, taken: Duration) {
        let script = &self.stage.script;
        let Some((place, step)) =
            usage.stack.first().and_then(|place| Some((place, script.step_at(place)?)))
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
            let call = script
                .source
                .call_spans(place, Some(line.method()).filter(|_| !usage.is_assertion));
            call.and_then(|(call, arguments)| {
                let code = &script.source.text;
                let (range, new) = without_timeout(code, &call, &arguments, taken)?;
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
                Some((script.to_chain(&range, new)?, shown(code[call].to_owned()), shown(after)))
            })
        };
        let element = if usage.locator.0.is_empty() {
            "the page".to_owned()
        } else {
            self.healer.current(usage).phrase(None)
        };
        let reason = format!(
            "it was ready only after {:.1} s, which is more than the timeout",
            taken.as_secs_f64()
        );
        self.propose(usage, step.number, edit, element, reason);
    }

    /// The run has been helped past the race, so without an edit it must not count as passing.
    fn propose(
        &self,
        usage: &Usage,
        step: usize,
        edit: Option<(Splice, String, String)>,
        element: String,
        reason: String,
    ) {
        let detail = format!("{element}: {reason}");
        match edit.map(|(splice, old, new)| {
            self.amend(Amendment {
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
            Some(false) => self.trouble(usage, Cause::Rejected, detail, true),
            None => self.trouble(usage, Cause::Timing, detail, true),
        }
    }
}

/// What to replace in a call, and with what. A wait that defaults would not cover gets a long limit.
fn without_timeout(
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
        _ if taken > WITHIN_DEFAULTS => (at(own.start)..at(own.end), GENEROUS),
        ("{", "" | "}") => (
            earlier.last().map_or(call.start + code[call.clone()].find('(')? + 1, |last| last.end)
                ..call.end - 1,
            "",
        ),
        ("{", _) => (at(own.start)..at(found.get_match().end()), ""),
        _ => (at(found.get_match().start())..at(own.end), ""),
    })
}

/// The best first: a list that has come says nothing of today's data, and what has gone may not
/// have been there yet on a quicker run.
fn signs(before: &Snapshot, after: &Snapshot, only_texts: bool) -> Vec<Sign> {
    let labelled = |page: &Snapshot, id: NodeId| (page[id].role.clone(), page.label(id));
    let old_roles: BTreeSet<&str> = before.nodes.iter().map(|node| &*node.role).collect();
    let old_controls: BTreeSet<_> = before
        .ids()
        .filter(|id| roles::is_control(&before[*id].role))
        .map(|id| labelled(before, id))
        .collect();
    let is_lasting = |text: &str| {
        text::has_letters(text) && text.chars().count() <= 80 && volatile::tokens(text).is_empty()
    };

    let lists = ["listbox", "menu", "dialog", "grid", "table"]
        .into_iter()
        .filter(|role| !old_roles.contains(role));
    let controls =
        after.ids().filter(|id| roles::is_control(&after[*id].role)).map(|id| labelled(after, id));
    let controls = controls
        .filter(|control| !old_controls.contains(control) && is_lasting(&control.1))
        .take(10);
    let by_role = lists
        .map(|role| Part::role(role, None))
        .chain(controls.map(|(role, name)| Part::role(&role, Some(Match::Exact(name)))));

    let texts =
        |earlier: &Snapshot, later: &Snapshot, is_telling: fn(Kind) -> bool| -> Vec<Locator> {
            let (mut news, said) = (changes::appeared(earlier, later), earlier.text(0));
            news.retain(|new| {
                is_telling(new.kind)
                    && is_lasting(&new.text)
                    && !text::contains_loosely(&said, &new.text)
            });
            news.retain(|new| later.lineage(new.node).all(|id| later[id].role != "tooltip"));
            news.into_iter().take(10).map(|new| Locator::text(Match::Loose(new.text))).collect()
        };
    let come =
        by_role
            .map(Locator::from)
            .filter(|_| !only_texts)
            .chain(texts(before, after, |kind| kind < Kind::Furniture));
    let gone =
        texts(after, before, |kind| matches!(kind, Kind::Progress | Kind::Content | Kind::Control));
    come.map(|locator| Sign { locator, has_gone: false })
        .chain(gone.into_iter().map(|locator| Sign { locator, has_gone: true }))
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
            without_timeout(&code, &(0..code.len()), &arguments, Duration::from_secs(seconds))?;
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
