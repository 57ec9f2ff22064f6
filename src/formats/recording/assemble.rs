//! Turns a recording's calls into a flow, and sets aside those that plainly did nothing.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tenure_core::dom::{Snapshot, changes};
use tenure_core::flow::{
    Action, Certainty, Check, Dropped, FinalPage, Flow, Gesture, Note, Op, State, Step, Target, url,
};
use tenure_core::secrets;

use super::Call;
use super::sightings::{self, Sightings};
use super::tools::{self, Meaning, Unreadable};
use crate::syntax::snippet::{self, Lowered};
use crate::sys::error::{Error, Result};

pub fn assemble(path: &Path, calls: &[Call]) -> Result<Flow> {
    let mut builder = FlowBuilder::default();
    let mut sightings = Sightings::default();
    let mut seen: Option<Arc<Snapshot>> = None;
    for (call, number) in calls.iter().zip(1..) {
        let meaning = tools::meaning(call, &sightings);
        let seen_after = sightings.observe(call);
        let first_new = builder.flow.steps.len();
        match (meaning, &call.reply.error) {
            (Ok(Meaning::Look), Some(_)) if call.given.is_some() => {
                builder.set_aside(number, call, "failed without acting")
            }
            (Ok(Meaning::Look), _) => builder.set_aside(number, call, Dropped::LOOKED),
            (Ok(Meaning::SignedIn(file)), None) => builder.flow.storage_state = Some(file.into()),
            (Ok(Meaning::Steps(steps)), None) => {
                builder.add_done(number, steps, seen_after.as_deref())
            }
            (Ok(Meaning::Steps(steps)), Some(error)) => {
                builder.add_failed(number, call, steps, error)
            }
            (_, Some(error)) => builder.add_failed(number, call, Vec::new(), error),
            (Err(Unreadable(problem, fix)), None) => {
                let problem = format!("step {number} ({}) {problem}", call.name());
                return Err(Error::input(path, call.line, problem, fix));
            }
        }
        if let Some(why) = call.spare {
            builder.flow.steps[first_new..]
                .iter_mut()
                .for_each(|step| step.certainty = Certainty::Spare(why));
        }
        builder.note_page(
            call,
            seen_after.as_deref(),
            builder.flow.steps[first_new..].iter().any(|step| matches!(step.op, Op::Act(_))),
        );
        if let Some(step) =
            builder.flow.steps[first_new..].iter_mut().find(|step| matches!(step.op, Op::Act(_)))
        {
            step.seen_before = seen.take();
        }
        seen = seen_after.or(seen);
    }
    builder.spare_retried_calls();
    builder.flow.placeholders = placeholders(&builder.flow.steps);
    if builder.flow.failed_ending.is_none() {
        builder.ensure_start(path, calls)?;
    }
    Ok(builder.flow)
}

/// A flow while its calls are being added.
#[derive(Default)]
pub(super) struct FlowBuilder {
    pub flow: Flow,
}

impl FlowBuilder {
    pub(super) fn set_aside(&mut self, call: usize, made: &Call, why: &'static str) {
        self.flow.dropped.push(Dropped { call, what: made.name(), why });
    }

    /// A page that was seen before the last action is not the last page.
    fn note_page(&mut self, call: &Call, seen: Option<&Snapshot>, has_acted: bool) {
        let page = &mut self.flow.facts.page;
        if has_acted {
            *page = FinalPage::default();
        }
        if call.own_name.is_none() {
            page.url = call.reply.url.clone().or(page.url.take());
            page.text = seen.map(Snapshot::reading).or(page.text.take());
        }
    }

    pub(super) fn push(&mut self, call: usize, op: Op, certainty: Certainty) {
        // Characters pressed one by one are a text, and may be a password.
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
        self.flow.steps.push(Step { call, op, certainty, seen_before: None });
    }

    fn add_done(&mut self, call: usize, steps: Vec<Lowered>, after: Option<&Snapshot>) {
        for step in steps {
            let mut op = match step {
                Lowered::Op(Op::Act(Action::Goto(url))) if url == "about:blank" => continue,
                // Whether a test sees "Saving…" is a race. What it needs is to see it end.
                Lowered::Op(Op::Await(check)) if awaits_progress(&check) => {
                    Op::Sleep(Duration::ZERO)
                }
                Lowered::Op(op) => op,
                Lowered::Scroll(code) => {
                    self.push(call, Op::Act(Action::Code(code)), Certainty::Spare("only scrolled"));
                    continue;
                }
            };
            match &mut op {
                Op::Act(Action::On(target, Gesture::Click(_))) => {
                    self.follow_outcome(call, target, after)
                }
                Op::Expect(_) | Op::Await(_) => self.flow.failed_last_check = None,
                _ => {}
            }
            if !matches!(op, Op::Sleep(_) | Op::Prepare { .. }) {
                self.flow.failed_ending = None;
            }
            self.push(call, op, Certainty::Done);
        }
    }

    /// The test repeats what the run did, even where that is not what the agent asked for.
    fn follow_outcome(&mut self, call: usize, target: &mut Target, after: Option<&Snapshot>) {
        let asked = target.phrase();
        let used = target
            .sighting
            .as_ref()
            .zip(after)
            .and_then(|(asked, after)| sightings::option_really_used(asked, after));
        if used.is_some() {
            *target = Target { sighting: used, ..Target::default() };
            let text = format!(
                "the agent asked for {asked}, but its snapshots show that the run hit {}; \
                    the test repeats the run, so check that this is what you want",
                target.phrase()
            );
            self.flow.notes.push(Note { call, text });
        }
    }

    /// A run that began on a page that was already open gets the navigation it lacks.
    fn ensure_start(&mut self, path: &Path, calls: &[Call]) -> Result<()> {
        let needs_page = |step: &&Step| match &step.op {
            Op::Act(action) => !matches!(action, Action::Resize { .. }),
            op => matches!(op, Op::Expect(_) | Op::Await(_)),
        };
        let mut real =
            self.flow.steps.iter().filter(|step| !matches!(step.certainty, Certainty::Spare(_)));
        let Some(first) = real.find(needs_page) else {
            return Err(Error::input(
                path,
                None,
                "the recording has no step that acts on a page",
                super::WHOLE_FILE,
            ));
        };
        let call = first.call;
        let open = |url| Step {
            call,
            op: Op::Act(Action::Goto(url)),
            certainty: Certainty::Done,
            seen_before: None,
        };
        // Verbatim code may set up routes or cookies before any page is opened.
        for step in self.flow.steps.iter().filter(needs_page) {
            let code = match &step.op {
                Op::Act(Action::Goto(_)) => return Ok(()),
                Op::Act(Action::Code(code)) => code,
                _ => break,
            };
            // The start page must be seen on its own, to know what held before the flow ran.
            let literals = snippet::literals(code);
            let is_opened = |url: &&snippet::Literal| {
                code[..url.range.start].ends_with(".goto(")
                    && code[url.range.end..].starts_with([')', ','])
            };
            let named = literals
                .iter()
                .find(is_opened)
                .or(literals.iter().find(|url| url::origin(&url.value).is_some()));
            if code.contains(".goto(") {
                let start = named.map(|url| open(url.value.clone()));
                self.flow.steps.splice(0..0, start);
                return Ok(());
            }
        }
        let web_url =
            |call: &Call| call.reply.url.clone().filter(|address| url::origin(address).is_some());
        let (before, after) = calls.split_at(call - 1);
        let Some(start) =
            before.iter().rev().find_map(web_url).or_else(|| after.iter().find_map(web_url))
        else {
            let fix = "Begin the recording with a browser_navigate step.";
            return Err(Error::input(
                path,
                None,
                "the recording never opens a page and names no URL",
                fix,
            ));
        };
        self.flow.notes.push(Note {
            call,
            text: "the recording has no first navigation, so one was added from its page state"
                .to_owned(),
        });
        self.flow.steps.insert(0, open(start));
        Ok(())
    }
}

fn awaits_progress(check: &Check<Target>) -> bool {
    let Check::That(Target { locator: Some(locator), .. }, State::Visible | State::SomeVisible) =
        check
    else {
        return false;
    };
    locator
        .subject()
        .and_then(|part| part.text()?.literal())
        .is_some_and(changes::reads_as_progress)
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
            | Action::On(_, Gesture::Fill(text) | Gesture::Type(text)),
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
