//! Turns a recording's calls into a flow, and drops the calls that clearly had no effect.

use std::sync::Arc;
use std::time::Duration;

use tenure_core::dom::{Snapshot, changes};
use tenure_core::flow::{
    Action, Certainty, Check, DroppedStep, ElementAction, FinalPage, Flow, Note, Op, State, Step,
    Target, url,
};
use tenure_core::secrets;

use super::mcp_tools::{self, CallMeaning, InvalidToolCall};
use super::readers::{RecordingFile, ToolCall};
use super::snapshot_tracker::{self, SnapshotTracker};
use crate::syntax::snippet::{self, LoweredStep};
use crate::sys::error::{Error, Result};

pub fn assemble(file: &RecordingFile, calls: &[ToolCall]) -> Result<Flow> {
    let mut builder = FlowBuilder::default();
    let mut tracker = SnapshotTracker::default();
    let mut seen: Option<Arc<Snapshot>> = None;
    for (call, number) in calls.iter().zip(1..) {
        let meaning = match &*call.tool {
            "close"
                if builder.has_used_page()
                    && calls[number..].iter().any(|later| later.tool == "navigate") =>
            {
                Err(mcp_tools::unsupported("closes the browser in the middle of the run"))
            }
            _ => mcp_tools::interpret(call, &tracker),
        };
        let seen_after = tracker.observe(call);
        let first_new = builder.flow.steps.len();
        match (meaning, &call.reply.error) {
            (Ok(CallMeaning::ReadOnly), Some(_)) if call.explicit_ops.is_some() => {
                builder.drop_call(number, call, "failed without acting")
            }
            (Ok(CallMeaning::ReadOnly), _) => builder.drop_call(
                number,
                call,
                call.redundant_reason.unwrap_or(DroppedStep::READ_ONLY_REASON),
            ),
            (Ok(CallMeaning::StorageState(file)), None) => {
                builder.flow.storage_state = Some(file.into())
            }
            (Ok(CallMeaning::Steps(steps)), None) => {
                builder.add_successful_call(number, steps, seen_after.as_deref())
            }
            (Ok(CallMeaning::Steps(steps)), Some(error)) => {
                builder.add_failed_call(number, call, steps, error)
            }
            (_, Some(error)) => builder.add_failed_call(number, call, Vec::new(), error),
            (Err(InvalidToolCall(problem, fix)), None) => {
                let problem = format!("step {number} ({}) {problem}", call.display_name());
                return Err(Error::input(&file.path, call.line, problem, fix));
            }
        }
        let new_steps = &mut builder.flow.steps[first_new..];
        if let Some(why) = call.redundant_reason {
            new_steps.iter_mut().for_each(|step| step.certainty = Certainty::LikelyRedundant(why));
        }
        let page = &mut builder.flow.metadata.page;
        if let Some(action) = new_steps.iter_mut().find(|step| matches!(step.op, Op::Act(_))) {
            action.snapshot_before = seen.take();
            // An action invalidates whatever was seen before it.
            *page = FinalPage::default();
        }
        if call.original_name.is_none() {
            page.url = call.reply.url.clone().or(page.url.take());
            page.text = seen_after.as_deref().map(Snapshot::full_text).or(page.text.take());
        }
        seen = seen_after.or(seen);
    }
    builder.mark_retried_calls_redundant();
    builder.flow.placeholders = placeholders(&builder.flow.steps);
    if builder.flow.final_error.is_none() {
        builder.ensure_initial_navigation(file, calls)?;
    }
    Ok(builder.flow)
}

/// A flow while its calls are being added.
#[derive(Default)]
pub(super) struct FlowBuilder {
    pub flow: Flow,
}

impl FlowBuilder {
    fn has_used_page(&self) -> bool {
        let mut actions = self.flow.steps.iter().filter_map(|step| step.op.action());
        actions.any(|action| !matches!(action, Action::Goto(_) | Action::Resize { .. }))
    }

    pub(super) fn drop_call(&mut self, call: usize, tool_call: &ToolCall, reason: &'static str) {
        self.flow.dropped.push(DroppedStep { call, summary: tool_call.display_name(), reason });
    }

    pub(super) fn push_step(&mut self, call: usize, op: Op, certainty: Certainty) {
        // Merge single-character key presses into typed text, since they may form a password.
        let is_character = |key: &str| key.chars().count() == 1;
        if let (Some(Step { op: Op::Act(last), .. }), Op::Act(Action::Press(key))) =
            (self.flow.steps.last_mut(), &op)
        {
            let so_far = match last {
                Action::Type(text) => Some(text.clone()),
                Action::Press(first) if is_character(first) => Some(first.clone()),
                _ => None,
            };
            if let Some(text) = so_far.filter(|_| is_character(key)) {
                *last = Action::Type(text + key);
                return;
            }
        }
        self.flow.steps.push(Step { call, op, certainty, snapshot_before: None });
    }

    fn add_successful_call(
        &mut self,
        call: usize,
        steps: Vec<LoweredStep>,
        after: Option<&Snapshot>,
    ) {
        for step in steps {
            let mut op = match step {
                LoweredStep::Op(Op::Act(Action::Goto(url))) if is_browser_page(&url) => continue,
                // Waiting for "Saving…" to appear is a race. The test only needs to wait for it
                // to end.
                LoweredStep::Op(Op::Await(check)) if waits_for_progress_text(&check) => {
                    Op::Sleep(Duration::ZERO)
                }
                LoweredStep::Op(op) => op,
                LoweredStep::Scroll(code) => {
                    let certainty = Certainty::LikelyRedundant("only scrolled");
                    self.push_step(call, Op::Act(Action::Code(code)), certainty);
                    continue;
                }
            };
            match &mut op {
                Op::Act(Action::On(target, ElementAction::Click(_))) => {
                    self.retarget_to_clicked_option(call, target, after)
                }
                Op::Expect(_) | Op::Await(_) => self.flow.failed_last_check = None,
                _ => {}
            }
            if !matches!(op, Op::Sleep(_) | Op::Prepare { .. }) {
                self.flow.final_error = None;
            }
            self.push_step(call, op, Certainty::Done);
        }
    }

    /// The test repeats what the run did, even where that is not what the agent asked for.
    fn retarget_to_clicked_option(
        &mut self,
        call: usize,
        target: &mut Target,
        after: Option<&Snapshot>,
    ) {
        if let Some(asked) = &target.recorded_element
            && let Some(clicked) =
                after.and_then(|after| snapshot_tracker::find_clicked_option(asked, after))
        {
            let asked = target.describe();
            *target = Target { recorded_element: Some(clicked), ..Target::default() };
            let text = format!(
                "the agent asked for {asked}, but its snapshots show that it clicked {}; \
                    the test does the same, so check that this is what you want",
                target.describe()
            );
            self.flow.notes.push(Note { call, text });
        }
    }

    /// Adds a first navigation if the run began on a page that was already open.
    fn ensure_initial_navigation(
        &mut self,
        file: &RecordingFile,
        calls: &[ToolCall],
    ) -> Result<()> {
        let needs_page = |step: &&Step| match &step.op {
            Op::Act(action) => !matches!(action, Action::Resize { .. }),
            op => matches!(op, Op::Expect(_) | Op::Await(_)),
        };
        let is_needed = |step: &&Step| !matches!(step.certainty, Certainty::LikelyRedundant(_));
        let Some(first) = self.flow.steps.iter().filter(is_needed).find(needs_page) else {
            return Err(file.damaged(None, "the recording has no step that acts on a page"));
        };
        let call = first.call;
        let open = |url| Step {
            call,
            op: Op::Act(Action::Goto(url)),
            certainty: Certainty::Done,
            snapshot_before: None,
        };
        // Verbatim code may set up routes or cookies before any page is opened.
        for step in self.flow.steps.iter().filter(needs_page) {
            let code = match &step.op {
                Op::Act(Action::Goto(_)) => return Ok(()),
                Op::Act(Action::Code(code)) => code,
                _ => break,
            };
            // Open the start page as a separate step, to see its state before the flow runs.
            let literals = snippet::literals(code);
            let is_opened = |url: &&snippet::CodeLiteral| {
                code[..url.range.start].ends_with(".goto(")
                    && code[url.range.end..].starts_with([')', ','])
            };
            let absolute = literals.iter().find(|url| url::origin(&url.value).is_some());
            let named = literals.iter().find(is_opened).or(absolute);
            if code.contains(".goto(") {
                let start = named.map(|url| open(url.value.clone()));
                self.flow.steps.splice(0..0, start);
                return Ok(());
            }
        }
        let web_url = |call: &ToolCall| {
            call.reply.url.clone().filter(|address| url::origin(address).is_some())
        };
        let (before, after) = calls.split_at(call - 1);
        let Some(start) =
            before.iter().rev().find_map(web_url).or_else(|| after.iter().find_map(web_url))
        else {
            let fix = "Begin the recording with a browser_navigate step.";
            return Err(file.error("the recording never opens a page and names no URL", fix));
        };
        let text = "the recording has no first navigation, so one was added from its page state";
        self.flow.notes.push(Note { call, text: text.to_owned() });
        self.flow.steps.insert(0, open(start));
        Ok(())
    }
}

/// A blank tab, or the page that the browser shows when a load has failed.
fn is_browser_page(url: &str) -> bool {
    url == "about:blank" || url.starts_with("chrome-error:")
}

fn waits_for_progress_text(check: &Check<Target>) -> bool {
    let Check::That(Target { locator: Some(locator), .. }, State::Visible | State::SomeVisible) =
        check
    else {
        return false;
    };
    locator.subject().and_then(|part| part.text()?.literal()).is_some_and(changes::is_progress_text)
}

/// The environment variables that these steps name.
pub fn placeholders(steps: &[Step]) -> Vec<String> {
    steps.iter().flat_map(|step| placeholders_in(&step.op)).collect()
}

fn placeholders_in(op: &Op) -> Vec<String> {
    let texts = match op {
        Op::Act(
            Action::Goto(text)
            | Action::Type(text)
            | Action::On(_, ElementAction::Fill(text) | ElementAction::Type(text)),
        )
        | Op::Expect(Check::That(_, State::Value(text))) => vec![text.clone()],
        Op::Answer(answer) | Op::Prepare { answer, .. } => answer.text.iter().cloned().collect(),
        Op::Act(Action::Code(source)) | Op::Expect(Check::Code(source)) => {
            snippet::literals(source).into_iter().map(|literal| literal.value).collect()
        }
        _ => Vec::new(),
    };
    texts.iter().flat_map(|text| secrets::placeholders(text)).collect()
}
