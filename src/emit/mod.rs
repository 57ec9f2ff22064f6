//! Writes a replayed flow as a Markdown spec and a Playwright test. The same flow gives the same
//! bytes: nothing here reads a clock, a port or a path outside the project.

pub mod calls;
mod sentences;
mod statements;
mod templates;
mod variables;

pub use templates::{Templates, minimal_config};
pub use variables::Variables;

use serde::Serialize;

use crate::error::Result;
use crate::flow::course::{Basis, Expectation, Located, Move};
use crate::flow::secrets::Secrets;
use crate::flow::{Action, Check, Parameter, Source};
use crate::oracle::Oracle;
use crate::text::{self, js, markdown};
use statements::Statements;

/// The title of the step that holds what must not be seen.
pub const FORBIDDEN_STEP: &str = "Rule out the forbidden states";

/// Everything that the two files say.
pub struct Script<'a> {
    pub name: &'a str,
    pub title: &'a str,
    pub paths: &'a Paths,
    pub source: &'a Source,
    pub origin: &'a str,
    pub moves: &'a [Move],
    /// Controls to click whenever they appear.
    pub optional: &'a [Located],
    pub parameters: &'a [Parameter],
    pub oracle: &'a Oracle,
    pub notes: &'a [String],
    pub start: &'a Start,
    pub secrets: &'a Secrets,
}

/// Relative to the project's root.
#[derive(Clone, Debug)]
pub struct Paths {
    pub spec: String,
    pub test: String,
    pub seed: String,
    pub has_seed: bool,
}

/// How the test's browser starts out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    AsConfigured,
    FromFile(String),
    /// Though the config has stored sign-in state.
    SignedOut,
}

pub struct Rendered {
    pub spec: String,
    pub test: String,
    pub variables: Variables,
    /// The sentence of each step.
    pub steps: Vec<String>,
    pub notes: Vec<String>,
    pub inferred: Vec<InferredWait>,
}

/// A wait that tenure added, and its line in the test.
pub struct InferredWait {
    pub check: Check<Located>,
    pub statement: String,
}

/// What templates see; `docs/reference.md` lists it. Text is already escaped for its file.
#[derive(Serialize)]
struct Context<'a> {
    name: &'a str,
    title: String,
    title_literal: String,
    spec_path: &'a str,
    test_path: &'a str,
    seed_path: &'a str,
    has_seed: bool,
    overview: Vec<String>,
    storage_state: Option<String>,
    is_slow: bool,
    variables: Vec<variables::Declaration>,
    parameters: Vec<variables::Declaration>,
    steps: Vec<StepContext>,
}

#[derive(Serialize)]
struct StepContext {
    sentence: String,
    title_literal: String,
    expectations: Vec<String>,
    statements: Vec<String>,
}

/// One step of both files.
struct Line {
    sentence: String,
    expectations: Vec<Expectation>,
    statements: Vec<String>,
}

impl Script<'_> {
    pub fn render(&self, templates: &Templates) -> Result<Rendered> {
        let variables = Variables::new(self.secrets, self.parameters);
        let lines = self.lines(&variables);
        let prose = |text: &str| variables.prose(text);
        let own_notes =
            self.moves.iter().zip(1 + self.optional.len()..).flat_map(|(done, number)| {
                done.notes.iter().map(move |note| format!("Step {number}: {note}"))
            });
        let mut notes: Vec<String> =
            own_notes.chain(self.notes.iter().cloned()).map(|note| prose(&note)).collect();
        notes.dedup();
        let step = |line: &Line| StepContext {
            sentence: markdown::inline(&prose(&line.sentence)),
            title_literal: js::string(&prose(&line.sentence)),
            expectations: line
                .expectations
                .iter()
                .map(|each| markdown::inline(&prose(&each.sentence())))
                .collect(),
            statements: line.statements.clone(),
        };
        let context = Context {
            name: self.name,
            title: markdown::inline(self.title).replace('#', "\\#"),
            title_literal: js::string(self.title),
            spec_path: &self.paths.spec,
            test_path: &self.paths.test,
            seed_path: &self.paths.seed,
            has_seed: self.paths.has_seed,
            steps: lines.iter().map(step).collect(),
            overview: self.overview(&variables, &notes),
            storage_state: match self.start {
                Start::AsConfigured => None,
                Start::FromFile(path) => Some(js::string(path)),
                Start::SignedOut => Some("{ cookies: [], origins: [] }".to_owned()),
            },
            is_slow: self.moves.len() > 60
                || lines.iter().flat_map(|line| &line.expectations).any(|each| each.slow),
            variables: variables.declarations(),
            parameters: variables.parameters(),
        };
        let (spec, test) = templates.render(&context)?;
        // A project's own template may be older than parameters.
        if context.parameters.iter().any(|each| !test.contains(&format!("env.{}", each.name))) {
            return Script { parameters: &[], ..*self }.render(templates);
        }
        let steps = lines.iter().map(|line| prose(&line.sentence)).collect();
        let code = Statements { variables: &variables, origin: self.origin };
        let waits = lines
            .iter()
            .flat_map(|line| &line.expectations)
            .filter(|each| each.basis == Basis::Inferred);
        let inferred = waits
            .map(|wait| InferredWait {
                check: wait.check.clone(),
                statement: code.expectation(wait).concat(),
            })
            .collect();
        Ok(Rendered { spec, test, variables, steps, notes, inferred })
    }

    fn lines(&self, variables: &Variables) -> Vec<Line> {
        let code = Statements { variables, origin: self.origin };
        let asserting = |expectations: &[Expectation]| -> Vec<String> {
            expectations.iter().flat_map(|each| code.expectation(each)).collect()
        };
        let is_download = |each: &Expectation| matches!(each.check, Check::Download(_));
        let optional = self.optional.iter().map(|control| Line {
            sentence: format!("Click {} whenever it appears", control.phrase()),
            statements: vec![code.handler(control)],
            expectations: Vec::new(),
        });
        let mut lines: Vec<Line> = optional.collect();
        for (index, done) in self.moves.iter().enumerate() {
            let next = self.moves.get(index + 1);
            let mut expectations = done.expectations.clone();
            if next.is_none() {
                // The oracle is the wait, unless the flow's last change is not what it looks at.
                expectations
                    .retain(|wait| wait.basis != Basis::Inferred || !self.oracle_covers(wait));
                // A download is awaited beside the action that starts it.
                expectations
                    .extend(self.oracle.success.iter().filter(|each| is_download(each)).cloned());
            }
            // A page that is left, or a test that ends, would cut a request short.
            let is_cut_short = next.is_none_or(|next| {
                next.action.is_navigation() || matches!(next.action, Action::Code(_))
            });
            let request =
                done.awaited_request.as_ref().filter(|_| is_cut_short || expectations.is_empty());
            let statements = [
                code.action(done, request, expectations.iter().any(is_download)),
                asserting(&expectations),
            ]
            .concat();
            lines.push(Line { sentence: sentences::of(done), expectations, statements });
        }
        for (sentence, checks) in
            [("Confirm success", &self.oracle.success), (FORBIDDEN_STEP, &self.oracle.forbidden)]
        {
            let expectations: Vec<_> =
                checks.iter().filter(|each| !is_download(each)).cloned().collect();
            if expectations.len() == checks.len() || !expectations.is_empty() {
                lines.push(Line {
                    sentence: sentence.to_owned(),
                    statements: asserting(&expectations),
                    expectations,
                });
            }
        }
        lines
    }

    fn oracle_covers(&self, wait: &Expectation) -> bool {
        let is_url = |each: &Expectation| matches!(each.check, Check::Url { .. });
        let is_telling = |each: &&Expectation| {
            !each.held.before_its_action && !matches!(each.check, Check::Code(_))
        };
        self.oracle.success.iter().filter(is_telling).any(|each| is_url(each) == is_url(wait))
    }

    fn overview(&self, variables: &Variables, notes: &[String]) -> Vec<String> {
        let Source { file_name, format, calls, history, .. } = self.source;
        let recording = || {
            format!("{}, a {format} of {}", text::quoted(file_name), text::counted(*calls, "call"))
        };
        let source = history.clone().unwrap_or_else(recording);
        let mut facts = vec![format!(
            "Provenance: graduated by tenure from {source}. Success comes from {}.",
            self.oracle.source()
        )];
        let names: Vec<String> =
            variables.declarations().into_iter().map(|variable| variable.name).collect();
        if !names.is_empty() {
            facts.push(format!("The test reads {} from the environment.", names.join(", ")));
        }
        if let Start::FromFile(path) = self.start {
            facts.push(format!(
                "It starts from the sign-in state stored in {}.",
                text::quoted(path)
            ));
        }
        let notes = notes.iter().map(|note| format!("Note: {note}."));
        std::iter::once(facts.join(" "))
            .chain(notes)
            .map(|paragraph| markdown::inline(&paragraph))
            .collect()
    }
}
