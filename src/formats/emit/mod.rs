//! Writes replayed flows as a Playwright test, and a graduated one as a Markdown spec too. The same
//! flow gives the same bytes: nothing here reads a clock, a port or a path outside the project.

mod context;
mod lines;
mod prose;
pub mod sentences;
mod statements;
mod templates;
mod variables;

use std::path::Path;

pub use templates::{Templates, minimal_config};
use tenure_core::flow::course::{Located, Move};
use tenure_core::flow::{Check, Source};
use tenure_core::oracle::Oracle;
pub use variables::Variables;

use crate::formats::conventions::{Member, Seed};
use crate::sys::error::Result;

/// The title of the step that holds what must not be seen.
pub const FORBIDDEN_STEP: &str = "Rule out the forbidden states";

/// One test file.
#[derive(Clone, Copy)]
pub struct Sheet<'a> {
    pub name: &'a str,
    pub root: &'a Path,
    pub paths: &'a Paths,
    pub origin: &'a str,
    pub test_id_attribute: &'a str,
    /// Whose `test` to import, where that is not Playwright's own.
    pub seed: Option<&'a Seed>,
    pub members: &'a [Member],
    pub variables: &'a Variables,
    /// Never empty.
    pub scripts: &'a [Script<'a>],
}

/// One test.
#[derive(Clone)]
pub struct Script<'a> {
    pub suite: &'a str,
    pub title: &'a str,
    pub source: &'a Source,
    pub moves: &'a [Move],
    /// Controls to click whenever they appear, each with its line if a spec has it.
    pub optional: Vec<(Located, usize)>,
    pub oracle: &'a Oracle,
    pub notes: Vec<String>,
    pub start: &'a Start,
    /// The steps of its spec. Empty if the spec is yet to be written.
    pub passages: &'a [Passage],
}

/// A step of a spec.
#[derive(Clone, Debug)]
pub struct Passage {
    pub sentence: String,
    /// Its own, and those of its expectations.
    pub lines: Vec<usize>,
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

#[derive(Clone, Default)]
pub struct Rendered {
    pub spec: String,
    pub test: String,
    /// The names and values of those that the test needs.
    pub variables: Vec<(String, String)>,
    /// The sentence of each step.
    pub steps: Vec<String>,
    pub notes: Vec<String>,
    pub inferred: Vec<InferredWait>,
    pub uses_page_objects: bool,
}

/// A wait that tenure added, and its line in the test.
#[derive(Clone)]
pub struct InferredWait {
    pub check: Check<Located>,
    pub statement: String,
}

impl Sheet<'_> {
    pub fn render(&self, templates: &Templates) -> Result<Rendered> {
        let (context, rendered) = context::of(self);
        let (spec, test) = templates.render(&context)?;
        // A project's own template may be older than page objects, or parameters.
        if rendered.uses_page_objects && !context.imports.iter().all(|line| test.contains(line)) {
            return Sheet { members: &[], ..*self }.render(templates);
        }
        if context.parameter_names().any(|name| !test.contains(&format!("env.{name}"))) {
            let variables = &self.variables.without_parameters();
            return Sheet { variables, ..*self }.render(templates);
        }
        if self.scripts.len() > 1
            && !self
                .scripts
                .iter()
                .all(|each| test.contains(&tenure_core::text::js::string(each.title)))
        {
            return Err(templates.takes_one_test());
        }
        Ok(Rendered { spec, test, ..rendered })
    }
}
