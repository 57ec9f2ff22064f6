//! Reads a Markdown spec: its scenarios, and what each of their sentences says. It never sees a
//! page, so an element stays the words that name it.

mod document;
mod exact;
mod line;
mod plan;
#[cfg(test)]
mod tests;
pub mod waits;

use std::path::Path;

pub use exact::{Exact, qualified};
pub use plan::Plan;
use tenure_core::flow::Op;
pub use tenure_core::flow::named_wait::Waits;
use tenure_core::sentence;
use tenure_core::text::{self, pattern};

use crate::sys::error::{Error, Result};
use crate::sys::files;

const MAX_BYTES: usize = 1 << 20;
const LONGEST_LINE: usize = 4_000;
const MOST_STEPS: usize = 5_000;

#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub title: Option<String>,
    pub scenarios: Vec<Scenario>,
    /// The lines that are no steps.
    prose: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Scenario {
    pub title: String,
    pub line: usize,
    /// The heading above it.
    pub suite: Option<String>,
    /// Paths from the project's root, each with its line.
    pub seed: Option<(String, usize)>,
    pub file: Option<(String, usize)>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub item: Item,
    /// Each with whether it is marked as an expectation.
    pub under: Vec<(Item, bool)>,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub line: usize,
    /// As the file has it, apart from line breaks.
    pub source: String,
    /// Without Markdown's escapes.
    pub text: String,
    /// The statement that a definition has for it.
    exact: Option<String>,
    code: Option<String>,
}

impl Step {
    pub fn items(&self) -> impl Iterator<Item = (&Item, bool)> {
        [(&self.item, false)].into_iter().chain(self.under.iter().map(|each| (&each.0, each.1)))
    }

    /// "Fill in the form:" over a list of fields says nothing of its own.
    fn only_introduces(&self) -> bool {
        let opening = tenure_core::text::pattern!(
            r"(?i)^(fill (in|out)|fill|complete|enter) the (form|following( \w+)?|details|fields)( as follows| with( the following( \w+)?)?)?:?$|^(フォームに)?(以下|次|下記)(の(内容|項目|値|通り|とおり))?[をに]?入力(する|します)?[。:：]?$"
        );
        self.under.first().is_some_and(|first| !first.1) && opening.is_match(&self.item.text)
    }
}

impl Spec {
    /// One with no scenario is no error here, since a folder of specs may hold a README.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let refuse = |line, problem: &str| Err(Error::input(path, line, problem, "Split it."));
        if text.len() > MAX_BYTES {
            return refuse(None, "the spec is larger than 1 MB");
        }
        if text.lines().filter(|line| !line.trim().is_empty()).count() > MOST_STEPS {
            return refuse(None, "the spec has more than 5,000 lines");
        }
        let spec = document::read(text).map_err(|line| {
            Error::input(
                path,
                Some(line),
                "the code block is never closed",
                "Close it with a like fence.",
            )
        })?;
        let long = spec.items().find(|item| item.text.len() > LONGEST_LINE).map(|item| item.line);
        if long.is_some() {
            return refuse(long, "the step is longer than 4,000 bytes");
        }
        Ok(spec)
    }

    fn items(&self) -> impl Iterator<Item = &Item> {
        self.scenarios
            .iter()
            .flat_map(|scenario| &scenario.steps)
            .flat_map(Step::items)
            .map(|each| each.0)
    }

    pub fn is_graduated(&self) -> bool {
        self.prose.iter().any(|line| line.starts_with("Provenance: graduated by tenure"))
    }

    /// The sentences of the overview that say how the test starts and what it reads.
    fn settings(&self) -> impl Iterator<Item = &str> {
        let setting = pattern!(
            r#"The test reads [\w, ]+ from the environment\.|It starts (?:signed out|from the sign-in state stored in ".+?")\.|Unless \w+ is set, it is ".*"(?:, with the time in place of "\d+")?\."#
        );
        self.prose.iter().flat_map(|line| setting.find_iter(line)).map(|found| found.as_str())
    }

    /// Empty if it cannot be read.
    pub fn meaning_of(path: &Path, text: &str) -> String {
        let spec = Self::parse(path, text).ok().zip(waits::load_near(path).ok());
        spec.map(|(spec, waits)| spec.meaning(&waits)).unwrap_or_default()
    }

    /// A digest of all that a test is made from. Prose, numbering and layout do not count.
    pub fn meaning(&self, waits: &Waits) -> String {
        let mut parts: Vec<String> =
            self.title.iter().cloned().chain(self.settings().map(str::to_owned)).collect();
        for scenario in &self.scenarios {
            let paths =
                [&scenario.seed, &scenario.file].map(|path| path.as_ref().map(|path| &path.0));
            let steps: Vec<Vec<_>> = scenario
                .steps
                .iter()
                .map(|step| {
                    step.items()
                        .map(|(item, is_check)| (&item.text, &item.code, &item.exact, is_check))
                        .collect()
                })
                .collect();
            parts.push(
                serde_json::json!([scenario.suite, scenario.title, paths, steps]).to_string(),
            );
            parts.extend(
                self.plan(scenario, waits, &Default::default()).flow.steps.into_iter().filter_map(
                    |step| match step.op {
                        Op::Await(tenure_core::flow::Check::Code(code)) => Some(code),
                        _ => None,
                    },
                ),
            );
        }
        files::digest(
            &parts.iter().map(|part| text::normalize(part)).collect::<Vec<_>>().join("\n"),
        )
    }
}
