//! Parses a Markdown spec into scenarios and steps. No page is involved, so each element is kept
//! as the words that describe it.

mod document;
pub(super) mod exact_code;
mod line;
mod plan;
mod reuse;
#[cfg(test)]
mod tests;
pub mod waits;

use std::path::Path;

pub use exact_code::qualified_sentence;
pub use plan::ScenarioPlan;
pub use reuse::Reuse;
use serde_json::{Value, json};
pub use tenure_core::flow::named_wait::NamedWaits;
use tenure_core::flow::{Check, Op};
use tenure_core::sentence;
use tenure_core::text::{self, pattern};

use crate::sys::error::{Error, Result};
use crate::sys::files;

const MAX_BYTES: usize = 1 << 20;
const MAX_LINE_BYTES: usize = 4_000;
const MAX_LINES: usize = 5_000;

#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub title: Option<String>,
    pub scenarios: Vec<Scenario>,
    /// The lines that are not steps.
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
    pub steps: Vec<SpecStep>,
    /// How many of its steps come from the spec's background.
    background: usize,
}

#[derive(Clone, Debug)]
pub struct SpecStep {
    pub item: SpecItem,
    /// The nested items, each with whether it is marked as an expectation.
    pub children: Vec<(SpecItem, bool)>,
    /// The scenario that it runs.
    pub reused: Option<Reuse>,
}

#[derive(Clone, Debug)]
pub struct SpecItem {
    pub line: usize,
    /// The text as written in the file, with wrapped lines joined.
    pub source: String,
    /// Without Markdown's escapes.
    pub text: String,
    /// The code from this item's link definition, if it has one. See [`exact_code`].
    exact_code: Option<String>,
    code: Option<String>,
}

impl SpecStep {
    pub fn items(&self) -> impl Iterator<Item = (&SpecItem, bool)> {
        [(&self.item, false)].into_iter().chain(self.children.iter().map(|each| (&each.0, each.1)))
    }

    /// The sentences to run, with those of a reused scenario in place of its title.
    pub fn sentences(&self) -> impl Iterator<Item = (&SpecItem, bool)> {
        let reused =
            self.reused.iter().flat_map(|reuse| &reuse.items).map(|each| (&each.0, each.1));
        reused.chain(self.items().skip(usize::from(self.reused.is_some() || self.is_list_intro())))
    }

    /// Whether this only introduces a list of fields, like "Fill in the form:".
    fn is_list_intro(&self) -> bool {
        let opening = pattern!(
            r"(?i)^(fill (in|out)|fill|complete|enter) the (form|following( \w+)?|details|fields)( as follows| with( the following( \w+)?)?)?:?$|^(フォームに)?(以下|次|下記)(の(内容|項目|値|通り|とおり))?[をに]?入力(する|します)?[。:：]?$"
        );
        self.children.first().is_some_and(|first| !first.1) && opening.is_match(&self.item.text)
    }
}

impl Spec {
    /// A spec with no scenario is not an error here, since a folder of specs may hold a README.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut spec = Self::parse_alone(path, text)?;
        spec.link_scenarios(path);
        Ok(spec)
    }

    fn parse_alone(path: &Path, text: &str) -> Result<Self> {
        let refuse = |line, problem: &str| Err(Error::input(path, line, problem, "Split it."));
        if text.len() > MAX_BYTES {
            return refuse(None, "the spec is larger than 1 MB");
        }
        if text.lines().filter(|line| !line.trim().is_empty()).count() > MAX_LINES {
            return refuse(None, "the spec has more than 5,000 lines");
        }
        let spec = document::parse(text).map_err(|line| {
            let fix = "Close it with a matching fence.";
            Error::input(path, Some(line), "the code block is never closed", fix)
        })?;
        let steps = spec.scenarios.iter().flat_map(|scenario| &scenario.steps);
        if let Some((long, _)) =
            steps.flat_map(SpecStep::items).find(|it| it.0.text.len() > MAX_LINE_BYTES)
        {
            return refuse(Some(long.line), "the step is longer than 4,000 bytes");
        }
        Ok(spec)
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

    /// The semantic digest of a spec's text, or an empty string if it cannot be parsed.
    pub fn digest_from_text(path: &Path, text: &str) -> String {
        let spec = Self::parse(path, text).ok().zip(waits::load_near(path).ok());
        spec.map(|(spec, waits)| spec.semantic_digest(&waits)).unwrap_or_default()
    }

    /// A digest of everything that affects the test. Prose, numbering and layout are ignored.
    pub fn semantic_digest(&self, waits: &NamedWaits) -> String {
        let mut parts: Vec<String> =
            self.title.iter().cloned().chain(self.settings().map(str::to_owned)).collect();
        for scenario in &self.scenarios {
            let paths =
                [&scenario.seed, &scenario.file].map(|path| path.as_ref().map(|path| &path.0));
            let item = |(it, is_check): (&SpecItem, bool)| {
                json!([it.text, it.code, it.exact_code, is_check])
            };
            let steps: Vec<Value> =
                scenario.steps.iter().map(|step| step.items().map(item).collect()).collect();
            parts.push(json!([scenario.suite, scenario.title, paths, steps]).to_string());
            let reused =
                scenario.steps.iter().flat_map(|step| &step.reused).flat_map(|reuse| &reuse.items);
            parts.extend(reused.map(|(it, is_check)| item((it, *is_check)).to_string()));
            for step in self.plan(scenario, waits, &Default::default()).flow.steps {
                if let Op::Await(Check::Code(code)) = step.op {
                    parts.push(code);
                }
            }
        }
        files::digest(&Vec::from_iter(parts.iter().map(|part| text::normalize(part))).join("\n"))
    }
}
