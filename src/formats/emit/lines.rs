//! Groups a flow's statements into the steps of its test.

use tenure_core::flow::course::{Basis, Expectation, Located, Move};
use tenure_core::flow::{Action, Check};

use super::statements::Statements;
use super::{FORBIDDEN_STEP, Script, sentences};

/// One step of both files.
#[derive(Default)]
pub struct Line<'a> {
    pub sentence: String,
    pub expectations: Vec<Expectation>,
    pub statements: Vec<String>,
    /// What its sentence was made from.
    pub done: Option<&'a Move>,
    pub optional: Option<&'a Located>,
}

impl Line<'_> {
    fn expect(&mut self, expectations: &[Expectation], code: &Statements) {
        self.statements.extend(expectations.iter().flat_map(|each| code.expectation(each)));
        self.expectations.extend_from_slice(expectations);
    }

    fn of_checks(sentence: &str, expectations: &[Expectation], code: &Statements) -> Self {
        let mut line = Self { sentence: sentence.to_owned(), ..Self::default() };
        line.expect(expectations, code);
        line
    }
}

fn is_download(each: &Expectation) -> bool {
    matches!(each.check, Check::Download(_))
}

pub fn of<'a>(script: &'a Script, code: &Statements) -> Vec<Line<'a>> {
    if script.passages.is_empty() { of_moves(script, code) } else { of_passages(script, code) }
}

fn acting<'a>(
    script: &'a Script,
    index: usize,
    expectations: &[Expectation],
    code: &Statements,
) -> Line<'a> {
    let done = &script.moves[index];
    // A page that is left, or a test that ends, would cut a request short.
    let is_cut_short = script
        .moves
        .get(index + 1)
        .is_none_or(|next| next.action.is_navigation() || matches!(next.action, Action::Code(_)));
    let request = done.awaited_request.as_ref().filter(|_| is_cut_short || expectations.is_empty());
    let statements = code.action(done, request, expectations.iter().any(is_download));
    Line { sentence: sentences::of(done), statements, done: Some(done), ..Line::default() }
}

/// A step for each move, then the oracle.
fn of_moves<'a>(script: &'a Script, code: &Statements) -> Vec<Line<'a>> {
    let optional = script.optional.iter().map(|(control, _)| Line {
        sentence: format!("Click {} whenever it appears", control.phrase()),
        statements: vec![code.handler(control)],
        optional: Some(control),
        ..Line::default()
    });
    let (mut lines, oracle): (Vec<Line>, _) = (optional.collect(), script.oracle);
    for (index, done) in script.moves.iter().enumerate() {
        let mut expectations = done.expectations.clone();
        if index + 1 == script.moves.len() {
            // The oracle is the wait, unless the flow's last change is not what it looks at.
            expectations
                .retain(|wait| wait.basis != Basis::Inferred || !covers(&oracle.success, wait));
            // A download is awaited beside the action that starts it.
            expectations.extend(oracle.success.iter().filter(|each| is_download(each)).cloned());
        }
        let mut line = acting(script, index, &expectations, code);
        line.expect(&expectations, code);
        lines.push(line);
    }
    for (sentence, checks) in
        [("Confirm success", &oracle.success), (FORBIDDEN_STEP, &oracle.forbidden)]
    {
        let expectations: Vec<_> =
            checks.iter().filter(|each| !is_download(each)).cloned().collect();
        if expectations.len() == checks.len() || !expectations.is_empty() {
            lines.push(Line::of_checks(sentence, &expectations, code));
        }
    }
    lines
}

/// A step for each of the spec's, then the forbidden states that it lacks.
fn of_passages<'a>(script: &'a Script, code: &Statements) -> Vec<Line<'a>> {
    let mut lines: Vec<Line> = script
        .passages
        .iter()
        .map(|passage| Line::of_checks(&passage.sentence, &[], code))
        .collect();
    let place = |line: usize| {
        script.passages.iter().position(|passage| passage.lines.contains(&line)).unwrap_or_default()
    };
    for (control, line) in &script.optional {
        lines[place(*line)].statements.push(code.handler(control));
    }
    for (index, done) in script.moves.iter().enumerate() {
        let (said, mut added): (Vec<_>, Vec<_>) =
            done.expectations.iter().cloned().partition(|each| each.line.is_some());
        added.retain(|wait| {
            wait.basis != Basis::Inferred
                || !covers(&said, wait) && said.iter().all(|each| each.check != wait.check)
        });
        // The waits go first, or an absence would be checked before the page has reacted.
        let all = [added, said].concat();
        let own = place(done.call);
        let home = |each: &Expectation| each.line.filter(|_| !is_download(each)).map_or(own, place);
        let (here, later): (Vec<_>, Vec<_>) =
            all.iter().cloned().partition(|each| home(each) == own);
        let mut line = acting(script, index, &all, code);
        line.expect(&here, code);
        let declares =
            |line: &Line| line.statements.iter().any(|statement| statement.starts_with("const "));
        if declares(&line) && declares(&lines[own]) {
            let inner = line.statements.iter().map(|statement| format!("  {statement}"));
            line.statements =
                ["{".to_owned()].into_iter().chain(inner).chain(["}".to_owned()]).collect();
        }
        lines[own].statements.extend(line.statements);
        lines[own].expectations.extend(here);
        later.iter().for_each(|each| lines[home(each)].expect(std::slice::from_ref(each), code));
    }
    lines.push(Line::of_checks(FORBIDDEN_STEP, &script.oracle.forbidden, code));
    lines.retain(|line| !line.statements.is_empty());
    lines
}

fn covers(checks: &[Expectation], wait: &Expectation) -> bool {
    let is_url = |each: &Expectation| matches!(each.check, Check::Url { .. });
    let is_telling =
        |each: &&Expectation| !each.held.before_its_action && !matches!(each.check, Check::Code(_));
    checks.iter().filter(is_telling).any(|each| is_url(each) == is_url(wait))
}
