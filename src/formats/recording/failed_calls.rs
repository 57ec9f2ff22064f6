//! Handles tool calls that threw: how far each got, and whether a replay should include it.

use tenure_core::flow::{Action, Certainty, Check, Note, Op, Target};
use tenure_core::locator::Locator;
use tenure_core::text::{self, pattern};

use super::assemble::FlowBuilder;
use super::readers::ToolCall;
use crate::syntax::snippet::{self, LoweredStep};

#[derive(Debug, PartialEq)]
enum FailurePoint {
    /// It failed before it touched the page.
    BeforeStart,
    /// It never found this element, or could not use it. Earlier statements of the call did run.
    AtElement(Option<Locator>),
    /// A check threw, and the error does not say which one.
    AtFirstCheck,
    Unknown,
}

impl FlowBuilder {
    pub(super) fn add_failed_call(
        &mut self,
        call: usize,
        tool_call: &ToolCall,
        steps: Vec<LoweredStep>,
        error: &str,
    ) {
        let op = |step| if let LoweredStep::Op(op) = step { Some(op) } else { None };
        let mut ops: Vec<Op> = steps.into_iter().filter_map(op).collect();
        let is_check = ops.iter().any(is_check);
        let what = match &ops[..] {
            [Op::Expect(check) | Op::Await(check)] if tool_call.tool != "verify_value" => {
                format!("{} ({})", tool_call.display_name(), check.sentence(Target::describe))
            }
            _ => tool_call.display_name(),
        };
        self.flow.final_error =
            Some(Note { call, text: format!("{what}: {}", error_summary(error)) });
        self.flow.failed_last_check = is_check.then_some(call).or(self.flow.failed_last_check);

        let is_code = |op: &Op| matches!(op, Op::Act(Action::Code(_)));
        let steps_run = count_steps_run(&ops, &failure_point(error), &tool_call.tool);
        // Verbatim code may have stopped at any point, and would throw again if replayed.
        if let Some(code) = ops.iter().position(is_code) {
            ops.truncate(code + 1);
        }
        ops.truncate(steps_run);
        ops.retain(|op| !self::is_check(op));
        if !ops.iter().any(|op| matches!(op, Op::Act(_) | Op::Answer(_) | Op::Choose(_))) {
            let why = if is_check {
                "a check that failed, after which the run went on"
            } else {
                "failed without acting"
            };
            return self.drop_call(call, tool_call, why);
        }
        for op in ops {
            let certainty = if is_code(&op) {
                Certainty::LikelyRedundant("threw")
            } else {
                Certainty::MayHaveActed
            };
            self.push_step(call, op, certainty);
        }
    }

    /// Marks a failed call as redundant if the agent repeated it, believing it had not worked.
    pub(super) fn mark_retried_calls_redundant(&mut self) {
        for index in 0..self.flow.steps.len() {
            let [step, later @ ..] = &mut self.flow.steps[index..] else { continue };
            if step.certainty == Certainty::MayHaveActed
                && let Some(retry) = later
                    .iter()
                    .find(|next| matches!(next.op, Op::Act(_)) && next.call != step.call)
                && later
                    .iter()
                    .any(|next| next.call == retry.call && is_same_action(&step.op, &next.op))
            {
                step.certainty = Certainty::LikelyRedundant("threw, and was done again");
            }
        }
    }
}

fn is_check(op: &Op) -> bool {
    matches!(op, Op::Expect(_) | Op::Await(_))
}

/// How many of a call's steps may have run.
fn count_steps_run(ops: &[Op], point: &FailurePoint, tool: &str) -> usize {
    let seeks = |op: &Op, sought: &Locator| match op {
        Op::Act(Action::On(target, _))
        | Op::Expect(Check::That(target, _))
        | Op::Await(Check::That(target, _)) => target.locator.as_ref() == Some(sought),
        _ => false,
    };
    let all_but_last = match ops.last() {
        Some(Op::Act(Action::Code(_))) => ops.len(),
        _ if tool == "type" => 0,
        _ => ops.len().saturating_sub(1),
    };
    match point {
        FailurePoint::BeforeStart => 0,
        FailurePoint::AtFirstCheck => ops.iter().position(is_check).unwrap_or(ops.len()),
        FailurePoint::AtElement(sought) => sought
            .as_ref()
            .and_then(|sought| ops.iter().position(|op| seeks(op, sought)))
            .unwrap_or(all_but_last),
        FailurePoint::Unknown => ops.len(),
    }
}

fn is_same_action(first: &Op, second: &Op) -> bool {
    match (first, second) {
        (Op::Act(Action::On(one, action)), Op::Act(Action::On(other, again))) => {
            let reference = |target: &Target| {
                target
                    .recorded_element
                    .as_ref()
                    .map(|seen| seen.snapshot[seen.node].reference.clone())
            };
            action == again
                && one.describe() == other.describe()
                && reference(one) == reference(other)
        }
        (Op::Act(Action::Goto(one)), Op::Act(Action::Goto(other))) => one == other,
        _ => false,
    }
}

fn failure_point(error: &str) -> FailurePoint {
    let error = text::strip_ansi(error);
    let rejected = pattern!(
        r"(?i)Invalid arguments|invalid_type|Tool .* not found|SyntaxError|No open (pages|tabs)|does not handle the modal state|can only be used when|No dialog visible|net::ERR_"
    );
    let not_found = pattern!(
        r"Ref \w+ not found|does not match any|strict mode violation|Element is not an?|cannot be filled|Not a checkbox|Unknown key"
    );
    let acted =
        pattern!(r"action done|scheduled navigations|navigat(ing|ed) to|performing \w+ action\s*$");
    if rejected.is_match(&error) {
        FailurePoint::BeforeStart
    } else if pattern!(r"waitForURL|expect is not defined|expect\(page\)").is_match(&error) {
        FailurePoint::AtFirstCheck
    } else if not_found.is_match(&error) || (error.contains("Call log:") && !acted.is_match(&error))
    {
        let sought = pattern!(
            r"(?m)(?:waiting for|violation:) ((?:getBy|locator).*?)(?: resolved to .*| to be \w+)?$"
        )
        .captures(&error);
        FailurePoint::AtElement(sought.and_then(|found| snippet::parse_locator(&found[1])))
    } else {
        FailurePoint::Unknown
    }
}

/// The first line of an error, without the values that it may quote.
fn error_summary(error: &str) -> String {
    let error = text::strip_ansi(error);
    let line = error.lines().find(|line| !line.trim().is_empty()).unwrap_or("no message");
    let line =
        if line.starts_with("Expected value") { "the field has another value" } else { line };
    text::excerpt(line.trim(), 160)
}
