//! Groups a flow's statements into the steps of its test.

use tenure_core::flow::executed::{ExecutedStep, Expectation, ExpectationSource, LocatedElement};
use tenure_core::flow::{Action, Check};

use super::statements::StatementWriter;
use super::{FORBIDDEN_STEP, TestInput, sentences};

/// One step, as it appears in both the spec and the test.
#[derive(Default)]
pub struct OutputStep<'a> {
    pub sentence: String,
    pub expectations: Vec<Expectation>,
    pub statements: Vec<String>,
    /// The executed step that its sentence describes.
    pub executed: Option<&'a ExecutedStep>,
    pub optional: Option<&'a LocatedElement>,
}

impl OutputStep<'_> {
    fn add_expectations(&mut self, expectations: &[Expectation], code: &StatementWriter) {
        self.statements.extend(expectations.iter().flat_map(|each| code.expectation(each)));
        self.expectations.extend_from_slice(expectations);
    }

    fn from_checks(sentence: &str, expectations: &[Expectation], code: &StatementWriter) -> Self {
        let mut worker = Self { sentence: sentence.to_owned(), ..Self::default() };
        worker.add_expectations(expectations, code);
        worker
    }
}

fn is_download(each: &Expectation) -> bool {
    matches!(each.check, Check::Download(_))
}

pub fn build<'a>(script: &'a TestInput, code: &StatementWriter) -> Vec<OutputStep<'a>> {
    if script.spec_steps.is_empty() {
        from_executed_steps(script, code)
    } else {
        from_spec_steps(script, code)
    }
}

fn action_step<'a>(
    script: &'a TestInput,
    index: usize,
    expectations: &[Expectation],
    code: &StatementWriter,
) -> OutputStep<'a> {
    let done = &script.steps[index];
    // Navigating away or ending the test would abort a pending request.
    let is_cut_short = script
        .steps
        .get(index + 1)
        .is_none_or(|next| next.action.is_navigation() || matches!(next.action, Action::Code(_)));
    let request = done.awaited_request.as_ref().filter(|_| is_cut_short || expectations.is_empty());
    let statements = code.action(done, request, expectations.iter().any(is_download));
    OutputStep {
        sentence: sentences::describe_step(done),
        statements,
        executed: Some(done),
        ..OutputStep::default()
    }
}

/// One output step per executed step, followed by the oracle's checks.
fn from_executed_steps<'a>(script: &'a TestInput, code: &StatementWriter) -> Vec<OutputStep<'a>> {
    let optional = script.optional.iter().map(|(control, _)| OutputStep {
        sentence: format!("Click {} whenever it appears", control.describe()),
        statements: vec![code.locator_handler(control)],
        optional: Some(control),
        ..OutputStep::default()
    });
    let (mut workers, oracle): (Vec<OutputStep>, _) = (optional.collect(), script.oracle);
    for (index, done) in script.steps.iter().enumerate() {
        let mut expectations = done.expectations.clone();
        if index + 1 == script.steps.len() {
            // Drop the last step's inferred waits where the oracle's checks already cover them.
            expectations.retain(|wait| {
                wait.basis != ExpectationSource::Inferred || !covers(&oracle.success, wait)
            });
            // A download is awaited beside the action that starts it.
            expectations.extend(oracle.success.iter().filter(|each| is_download(each)).cloned());
        }
        let mut worker = action_step(script, index, &expectations, code);
        worker.add_expectations(&expectations, code);
        workers.push(worker);
    }
    for (sentence, checks) in
        [("Confirm success", &oracle.success), (FORBIDDEN_STEP, &oracle.forbidden)]
    {
        let expectations: Vec<_> =
            checks.iter().filter(|each| !is_download(each)).cloned().collect();
        if expectations.len() == checks.len() || !expectations.is_empty() {
            workers.push(OutputStep::from_checks(sentence, &expectations, code));
        }
    }
    workers
}

/// One output step per spec step, followed by the forbidden states that the spec lacks.
fn from_spec_steps<'a>(script: &'a TestInput, code: &StatementWriter) -> Vec<OutputStep<'a>> {
    let mut workers: Vec<OutputStep> = script
        .spec_steps
        .iter()
        .map(|passage| OutputStep::from_checks(&passage.sentence, &[], code))
        .collect();
    let place = |line: usize| {
        script
            .spec_steps
            .iter()
            .position(|passage| passage.lines.contains(&line))
            .unwrap_or_default()
    };
    for (control, line) in &script.optional {
        workers[place(*line)].statements.push(code.locator_handler(control));
    }
    for (index, done) in script.steps.iter().enumerate() {
        let (said, mut added): (Vec<_>, Vec<_>) =
            done.expectations.iter().cloned().partition(|each| each.line.is_some());
        added.retain(|wait| {
            wait.basis != ExpectationSource::Inferred
                || !covers(&said, wait) && said.iter().all(|each| each.check != wait.check)
        });
        // The waits go first, or an absence would be checked before the page has reacted.
        let all = [added, said].concat();
        let own = place(done.call);
        let home = |each: &Expectation| each.line.filter(|_| !is_download(each)).map_or(own, place);
        let (here, later): (Vec<_>, Vec<_>) =
            all.iter().cloned().partition(|each| home(each) == own);
        let mut worker = action_step(script, index, &all, code);
        worker.add_expectations(&here, code);
        let declares = |worker: &OutputStep| {
            worker.statements.iter().any(|statement| statement.starts_with("const "))
        };
        if declares(&worker) && declares(&workers[own]) {
            let inner = worker.statements.iter().map(|statement| format!("  {statement}"));
            worker.statements =
                ["{".to_owned()].into_iter().chain(inner).chain(["}".to_owned()]).collect();
        }
        workers[own].statements.extend(worker.statements);
        workers[own].expectations.extend(here);
        later.iter().for_each(|each| {
            workers[home(each)].add_expectations(std::slice::from_ref(each), code)
        });
    }
    workers.push(OutputStep::from_checks(FORBIDDEN_STEP, &script.oracle.forbidden, code));
    workers.retain(|worker| !worker.statements.is_empty());
    workers
}

fn covers(checks: &[Expectation], wait: &Expectation) -> bool {
    let is_url = |each: &Expectation| matches!(each.check, Check::Url { .. });
    let is_telling = |each: &&Expectation| {
        !each.already_held.before_action && !matches!(each.check, Check::Code(_))
    };
    checks.iter().filter(is_telling).any(|each| is_url(each) == is_url(wait))
}
