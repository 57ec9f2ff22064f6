//! Renders replayed flows as a Playwright test and, when graduating, as a Markdown spec. Output is
//! deterministic: nothing here reads a clock, a port or a path outside the project.

mod conditions;
mod context;
mod helpers;
pub mod sentences;
mod spec_writer;
mod statements;
mod steps;
mod templates;
#[cfg(test)]
mod tests;
mod variables;

use std::path::Path;

pub use conditions::RunConditions;
pub use templates::{Templates, minimal_config};
use tenure_core::flow::FlowSource;
use tenure_core::flow::executed::{ExecutedStep, Expectation, LocatedElement};
use tenure_core::oracle::Oracle;
use tenure_core::text::js;
pub use variables::TestVariables;

use crate::formats::conventions::{PageObjectMember, SeedTest};
use crate::sys::error::Result;

/// The title of the step that checks the forbidden states.
pub const FORBIDDEN_STEP: &str = "Rule out the forbidden states";

/// Everything needed to render one test file.
#[derive(Clone, Copy)]
pub struct TestFileInput<'a> {
    pub name: &'a str,
    pub root: &'a Path,
    pub paths: &'a OutputPaths,
    pub origin: &'a str,
    pub test_id_attribute: &'a str,
    /// The seed test, whose custom `test` is imported if it has one.
    pub seed: Option<&'a SeedTest>,
    pub page_object_members: &'a [PageObjectMember],
    pub variables: &'a TestVariables,
    pub conditions: RunConditions,
    /// Never empty.
    pub tests: &'a [TestInput<'a>],
}

/// Everything needed to render one test.
#[derive(Clone)]
pub struct TestInput<'a> {
    pub suite: &'a str,
    pub title: &'a str,
    pub source: &'a FlowSource,
    pub steps: &'a [ExecutedStep],
    /// Controls to click whenever they appear, each with its line if a spec has it.
    pub optional: Vec<(LocatedElement, usize)>,
    pub oracle: &'a Oracle,
    pub notes: Vec<String>,
    /// The faults that the test is seen to fail under.
    pub catches: Vec<String>,
    pub start: &'a InitialStorageState,
    /// The steps of its spec. Empty if the spec is yet to be written.
    pub spec_steps: &'a [SpecStepRef],
}

/// A step of a spec.
#[derive(Clone, Debug)]
pub struct SpecStepRef {
    pub sentence: String,
    /// The line numbers of the step and its expectations.
    pub lines: Vec<usize>,
    /// The scenario that it runs.
    pub reused: Option<crate::formats::spec::Reuse>,
}

/// Relative to the project's root.
#[derive(Clone, Debug)]
pub struct OutputPaths {
    pub spec: String,
    pub test: String,
    pub seed: String,
    pub has_seed: bool,
}

/// The sign-in state that the test's browser starts with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InitialStorageState {
    AsConfigured,
    FromFile(String),
    /// Signed out, even though the config has stored sign-in state.
    SignedOut,
}

#[derive(Clone, Default)]
pub struct RenderedFiles {
    pub spec: String,
    pub test: String,
    /// The names and values of the environment variables that the test needs.
    pub variables: Vec<(String, String)>,
    /// The sentence of each step.
    pub steps: Vec<String>,
    pub notes: Vec<String>,
    pub checks: Vec<RenderedCheck>,
    /// For each test, and each of its steps: how many of the flow's steps have begun by its end.
    pub progress: Vec<Vec<usize>>,
    pub uses_page_objects: bool,
}

/// An assertion of a test.
#[derive(Clone)]
pub struct RenderedCheck {
    pub expectation: Expectation,
    pub statement: String,
    /// The index of its step in the test, and its own index among that step's checks.
    pub place: (usize, usize),
}

impl TestFileInput<'_> {
    /// A setup file that runs the first test's steps, and stores the sign-in state in `state_file`.
    pub fn render_sign_in(&self, state_file: &str) -> Result<RenderedFiles> {
        let (context, rendered) = context::build(self, false);
        Ok(RenderedFiles { test: templates::sign_in_setup(&context, state_file)?, ..rendered })
    }

    pub fn render(&self, templates: &Templates) -> Result<RenderedFiles> {
        let (mut context, rendered) = context::build(self, true);
        let (mut spec, mut test) = templates.render(&context)?;
        if !context.helpers.iter().flatten().all(|line| test.contains(line.trim())) {
            context = context::build(self, false).0;
            (spec, test) = templates.render(&context)?;
        }
        // A project's own template may not support page objects or parameters. If so, do without.
        if rendered.uses_page_objects && !context.imports.iter().all(|line| test.contains(line)) {
            return TestFileInput { page_object_members: &[], ..*self }.render(templates);
        }
        if context.parameter_names().any(|name| !test.contains(&format!("env.{name}"))) {
            let variables = &self.variables.without_parameters();
            return TestFileInput { variables, ..*self }.render(templates);
        }
        if self.tests.len() > 1 && !self.tests.iter().all(|it| test.contains(&js::string(it.title)))
        {
            return Err(templates.single_test_error());
        }
        Ok(RenderedFiles { spec, test, ..rendered })
    }
}
