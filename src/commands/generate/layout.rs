//! Assigns each scenario of a spec to a test file, and chooses its titles.

use std::path::Path;

use tenure_core::text::pattern;

use super::SpecSource;
use crate::commands::graduate::FlowName;
use crate::formats::spec::Scenario;
use crate::sys::error::{Error, Result};
use crate::sys::files;

impl SpecSource {
    /// The titles of the scenario's `describe` and `test`.
    pub(super) fn titles<'a>(&'a self, scenario: &'a Scenario) -> [&'a str; 2] {
        let own = self
            .spec
            .title
            .as_deref()
            .filter(|title| !title.is_empty())
            .unwrap_or(&self.name.title);
        [
            scenario.suite.as_deref().unwrap_or(own),
            if scenario.title.is_empty() { own } else { &scenario.title },
        ]
    }

    /// Unique for each scenario, so that each has its own evidence folder.
    pub(super) fn scenario_name(&self, scenario: &Scenario) -> FlowName {
        let place = self
            .spec
            .scenarios
            .iter()
            .position(|other| other.line == scenario.line)
            .filter(|_| self.spec.scenarios.len() > 1);
        let stem = place
            .map_or(self.name.stem.clone(), |place| format!("{}-{}", self.name.stem, place + 1));
        FlowName { stem, ..self.name.clone() }
    }

    /// The path in the scenario's File line, without a leading `./`.
    pub(super) fn named_file(scenario: &Scenario) -> Option<String> {
        let path = files::normalize_path(scenario.file.as_ref()?.0.replace('\\', "/").as_ref());
        Some(path.to_string_lossy().replace('\\', "/"))
    }

    pub(super) fn group_by_test_file(
        &self,
        test_dir: &Path,
        default_file: &str,
    ) -> Result<Vec<(String, Vec<&Scenario>)>> {
        let mut all: Vec<(String, Vec<&Scenario>)> = Vec::new();
        for scenario in &self.spec.scenarios {
            let file = Self::named_file(scenario).unwrap_or(default_file.to_owned());
            let path = self.root.join(&file);
            let is_test = path.starts_with(test_dir)
                && files::is_inside(&path, &self.root)
                && pattern!(r"\.(spec|test)\.[cm]?[jt]s$").is_match(&file);
            if let Some((_, line)) = scenario.file.as_ref().filter(|_| !is_test) {
                let problem = format!(
                    "{file} is not a .spec.ts file under {}, where Playwright looks",
                    files::relative(test_dir, &self.root)
                );
                return Err(Error::input(
                    &self.path,
                    Some(*line),
                    problem,
                    "Correct the path, or leave the File line out.",
                ));
            }
            match all.iter_mut().find(|each| each.0 == file) {
                Some((_, others))
                    if others.iter().any(|other| self.titles(other) == self.titles(scenario)) =>
                {
                    return Err(Error::input(
                        &self.path,
                        Some(scenario.line),
                        "an earlier scenario has the same title",
                        "Give each scenario a unique title.",
                    ));
                }
                Some((_, others)) => others.push(scenario),
                None => all.push((file, vec![scenario])),
            }
        }
        Ok(all)
    }
}
