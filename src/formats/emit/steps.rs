//! Groups a flow's statements into the steps of its test.

use tenure_core::flow::Check;
use tenure_core::flow::executed::{ExecutedStep, Expectation, ExpectationSource, LocatedElement};

use super::statements::{StatementWriter, block};
use super::{FORBIDDEN_STEP, RunConditions, TestInput, sentences};
use crate::formats::spec::Reuse;

/// One step, as it appears in both the spec and the test.
#[derive(Default)]
pub struct OutputStep<'a> {
    pub sentence: String,
    pub expectations: Vec<Expectation>,
    pub statements: Vec<String>,
    /// The executed step that its sentence describes.
    pub executed: Option<&'a ExecutedStep>,
    pub optional: Option<&'a LocatedElement>,
    /// How many of the flow's steps have begun by its end. 0 for a step with no action.
    pub progress: usize,
    pub reused: Option<&'a Reuse>,
}

impl OutputStep<'_> {
    fn add_expectations(&mut self, expectations: &[Expectation], code: &StatementWriter) {
        self.statements.extend(expectations.iter().flat_map(|each| code.expectation(each)));
        self.expectations.extend_from_slice(expectations);
    }

    fn from_checks(sentence: &str, expectations: &[Expectation], code: &StatementWriter) -> Self {
        let mut step = Self { sentence: sentence.to_owned(), ..Self::default() };
        step.add_expectations(expectations, code);
        step
    }
}

fn is_download(each: &Expectation) -> bool {
    matches!(each.check, Check::Download(_))
}

pub fn build<'a>(
    test: &'a TestInput,
    conditions: RunConditions,
    code: &StatementWriter,
) -> Vec<OutputStep<'a>> {
    if test.spec_steps.is_empty() {
        from_executed_steps(test, conditions, code)
    } else {
        from_spec_steps(test, conditions, code)
    }
}

fn action_step<'a>(
    test: &'a TestInput,
    index: usize,
    expectations: &[Expectation],
    conditions: RunConditions,
    code: &StatementWriter,
) -> OutputStep<'a> {
    let executed = &test.steps[index];
    let mut statements = conditions.set_up(test.steps, index, code);
    let is_omitted = conditions.omits_action(test.steps, index);
    statements.extend(code.action(executed, expectations.iter().any(is_download), is_omitted));
    let sentence = sentences::describe_step(executed);
    OutputStep {
        sentence,
        statements,
        executed: Some(executed),
        progress: index + 1,
        ..OutputStep::default()
    }
}

/// One output step per executed step, followed by the oracle's checks.
fn from_executed_steps<'a>(
    test: &'a TestInput,
    conditions: RunConditions,
    code: &StatementWriter,
) -> Vec<OutputStep<'a>> {
    let optional = test.optional.iter().map(|(control, _)| OutputStep {
        sentence: format!("Click {} whenever it appears", control.describe()),
        statements: vec![code.locator_handler(control)],
        optional: Some(control),
        ..OutputStep::default()
    });
    let mut steps: Vec<OutputStep> = optional.collect();
    let oracle = test.oracle;
    for (index, executed) in test.steps.iter().enumerate() {
        let mut expectations = executed.expectations.clone();
        if index + 1 == test.steps.len() {
            // Drop the last step's inferred waits where the oracle's checks already cover them.
            expectations.retain(|wait| {
                wait.basis != ExpectationSource::Inferred || !covers(&oracle.success, wait)
            });
            // A download is awaited beside the action that starts it.
            expectations.extend(oracle.success.iter().filter(|each| is_download(each)).cloned());
        }
        let mut step = action_step(test, index, &expectations, conditions, code);
        step.add_expectations(&expectations, code);
        steps.push(step);
    }
    for (sentence, checks) in
        [("Confirm success", &oracle.success), (FORBIDDEN_STEP, &oracle.forbidden)]
    {
        let expectations: Vec<_> =
            checks.iter().filter(|each| !is_download(each)).cloned().collect();
        if !expectations.is_empty() {
            steps.push(OutputStep::from_checks(sentence, &expectations, code));
        }
    }
    steps
}

/// One output step per spec step, followed by the forbidden states that the spec lacks.
fn from_spec_steps<'a>(
    test: &'a TestInput,
    conditions: RunConditions,
    code: &StatementWriter,
) -> Vec<OutputStep<'a>> {
    let specified = test.spec_steps.iter();
    let mut steps = Vec::from_iter(specified.clone().map(|it| OutputStep {
        reused: it.reused.as_ref(),
        ..OutputStep::from_checks(&it.sentence, &[], code)
    }));
    let step_at_line =
        |line| specified.clone().position(|it| it.lines.contains(&line)).unwrap_or(0);
    for (control, line) in &test.optional {
        steps[step_at_line(*line)].statements.push(code.locator_handler(control));
    }
    for (index, executed) in test.steps.iter().enumerate() {
        let (written, mut added): (Vec<_>, Vec<_>) =
            executed.expectations.iter().cloned().partition(|each| each.line.is_some());
        added.retain(|wait| {
            wait.basis != ExpectationSource::Inferred
                || !covers(&written, wait) && written.iter().all(|each| each.check != wait.check)
        });
        // The waits go first, or an absence would be checked before the page has reacted.
        let (saved, waits): (Vec<_>, Vec<_>) =
            added.into_iter().partition(|each| each.basis == ExpectationSource::Saved);
        let all = [waits, written, saved].concat();
        let own = step_at_line(executed.call);
        let step_of =
            |each: &Expectation| each.line.filter(|_| !is_download(each)).map_or(own, step_at_line);
        let (here, later): (Vec<_>, Vec<_>) =
            all.iter().cloned().partition(|each| step_of(each) == own);
        let mut step = action_step(test, index, &all, conditions, code);
        step.add_expectations(&here, code);
        let declares = |step: &OutputStep| {
            step.statements.iter().any(|statement| statement.starts_with("const "))
        };
        if declares(&step) && declares(&steps[own]) {
            step.statements = block("{", &step.statements, "}");
        }
        steps[own].statements.extend(step.statements);
        steps[own].expectations.extend(here);
        steps[own].progress = step.progress;
        for each in later {
            steps[step_of(&each)].add_expectations(&[each], code);
        }
    }
    steps.push(OutputStep::from_checks(FORBIDDEN_STEP, &test.oracle.forbidden, code));
    steps.retain(|step| !step.statements.is_empty());
    steps
}

fn covers(checks: &[Expectation], wait: &Expectation) -> bool {
    let is_url = |each: &Expectation| matches!(each.check, Check::Url { .. });
    let is_evidence = |each: &&Expectation| {
        !each.already_held.before_action && !matches!(each.check, Check::Code(_))
    };
    checks.iter().filter(is_evidence).any(|each| is_url(each) == is_url(wait))
}
