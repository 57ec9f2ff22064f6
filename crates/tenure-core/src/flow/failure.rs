//! Explains why a replay stopped: the step, what it looked for, and what the page had instead.

use std::cmp::Reverse;

use super::origin::other_origin_advice;
use super::{Action, Check, FlowSource, Target, url};
use crate::dom::changes::{self, MessageKind};
use crate::dom::{NodeId, Snapshot, roles};
use crate::refusal::Refusal;
use crate::text;

const REWORD_ADVICE: &str = "Name the element as the page does, in quotes: Click the \"Save\" \
    button. docs/specs.md lists the sentences.";
const MISSING_ADVICE: &str =
    "Name the element as the page does, or add the step that makes it appear.";
const RECORD_ADVICE: &str =
    "If the app is right, record the flow again. If earlier runs left data behind, pass --reset.";
const OMITTED_CALLS_ADVICE: &str = " A session.md leaves out calls that threw, even those that \
    acted; the run's JSON-RPC log has them.";

#[derive(Clone, Debug, Default)]
pub struct StepFailure {
    /// `None` for a check from the command line.
    pub call: Option<usize>,
    pub step: String,
    pub problem: String,
    pub is_check: bool,
    /// The role of the missing element, used to list similar elements.
    pub role: Option<String>,
    /// The failure is caused by the spec's wording.
    pub is_unclear: bool,
    /// The step led to this origin, where the flow may not go.
    pub other_origin: Option<String>,
}

impl StepFailure {
    pub fn new(call: usize, step: impl Into<String>) -> Self {
        Self { call: Some(call), step: step.into(), ..Self::default() }
    }

    pub fn of_action(call: usize, action: &Action<Target>) -> Self {
        Self::new(call, action.summary(Target::describe))
    }

    pub fn of_check(call: Option<usize>, check: &Check<Target>) -> Self {
        Self { call, step: check.sentence(Target::describe), is_check: true, ..Self::default() }
    }

    pub fn because(self, problem: impl Into<String>) -> Self {
        Self { problem: problem.into(), ..self }
    }

    pub fn to_refusal(&self, source: &FlowSource) -> Refusal {
        let refusal = self.to_plain_refusal(source);
        match self.other_origin.clone().map(other_origin_advice) {
            Some(next_step) => Refusal { kind: "other-origin", next_step, ..refusal },
            None => refusal,
        }
    }

    fn to_plain_refusal(&self, source: &FlowSource) -> Refusal {
        let Self { call, step, problem, .. } = self;
        if source.is_spec() {
            let (kind, next_step) = if self.is_unclear {
                ("unclear", REWORD_ADVICE)
            } else if problem.contains("it is ambiguous") {
                ("ambiguous", "Say which element is meant, using one of the phrases listed.")
            } else if self.is_check {
                ("oracle-failed", "Fix the app, or the spec if the app is right.")
            } else {
                ("step-failed", MISSING_ADVICE)
            };
            return Refusal {
                line: *call,
                ..Refusal::new(kind, format!("{step}: {problem}"), next_step)
            };
        }
        let place = match call {
            Some(call) => format!("at step {call} of the recording"),
            None => "after the last step".to_owned(),
        };
        let omitted = if source.omits_errors { OMITTED_CALLS_ADVICE } else { "" };
        let (kind, what, label) = if self.is_check {
            ("oracle-failed", "a check failed", "Expected")
        } else {
            ("step-failed", "the replay stopped", "Step")
        };
        Refusal::new(kind, format!("{what} {place}"), format!("{RECORD_ADVICE}{omitted}"))
            .with_details([format!("{label}: {step}"), format!("Problem: {problem}")])
    }

    /// A few lines on what `page` had. `quote` makes a text of the page fit to print.
    pub fn describe_page(
        &self,
        page: &Snapshot,
        is_spec: bool,
        quote: fn(&str) -> String,
    ) -> Vec<String> {
        let mut lines = vec![format!("The page was {}", url::relative(&page.url))];
        let mut list = |label: &str, items: Vec<String>| {
            lines.extend((!items.is_empty()).then(|| format!("{label}: {}", items.join(", "))));
        };
        let mut messages = changes::messages(page);
        for (kind, label) in [
            (MessageKind::Heading, "Headings"),
            (MessageKind::Announcement, "Messages"),
            (MessageKind::Error, "Errors"),
        ] {
            let of_kind = messages.iter().filter(|message| message.kind == kind);
            list(label, of_kind.take(4).map(|message| quote(&message.text)).collect());
        }
        if self.is_check && is_spec {
            let sought = text::words(&self.step);
            let shared = |text: &str| text::words(text).intersection(&sought).count();
            messages.sort_by_cached_key(|message| Reverse(shared(&message.text)));
            list("Nearest", messages.iter().take(6).map(|message| quote(&message.text)).collect());
        } else if !self.is_check || self.role.is_some() {
            let describe = |id| format!("{} {}", quote(&page.label(id)), page[id].role);
            list("Nearest", self.similar_elements(page).take(6).map(describe).collect());
        }
        lines
    }

    /// The controls and the elements of the missing one's role, the most similar first.
    fn similar_elements(&self, page: &Snapshot) -> impl Iterator<Item = NodeId> {
        let sought = text::words(&self.step);
        let has_role =
            |id: NodeId| !page[id].role.is_empty() && self.role.as_ref() == Some(&page[id].role);
        // "Sumbit" shares no word with "Submit".
        let spelling = |id: NodeId| {
            let ratios = text::words(&page.label(id)).into_iter().flat_map(|word| {
                sought.iter().map(move |other| similar::TextDiff::from_chars(&word, other).ratio())
            });
            (ratios.filter(|ratio| *ratio > 0.7).sum::<f32>() * 100.0) as u32
        };
        let mut found: Vec<NodeId> =
            page.ids().filter(|id| has_role(*id) || roles::is_control(&page[*id].role)).collect();
        found.sort_by_cached_key(|id| Reverse((spelling(*id), has_role(*id))));
        found.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::aria::parse;

    #[test]
    fn a_misspelled_button_is_listed_first() {
        let page = parse("- button \"Cancel\"\n- button \"Submit\"", None);
        let lines = StepFailure::new(1, "Click Sumbit").describe_page(&page, true, str::to_owned);
        assert_eq!(lines[1..], ["Nearest: Submit button, Cancel button"]);
    }
}
