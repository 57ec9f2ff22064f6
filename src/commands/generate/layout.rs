//! Assigns each scenario of a spec to a test file, and chooses its titles.

use std::cell::RefCell;
use std::path::Path;

use tenure_core::secrets::Secrets;
use tenure_core::text::pattern;

use super::SpecSource;
use crate::commands::graduate::{FlowJob, FlowName, Prepared};
use crate::formats::conventions::SeedTest;
use crate::formats::spec::Scenario;
use crate::sys::error::{Error, Result};
use crate::sys::files;

impl SpecSource {
    /// The titles of the scenario's `describe` and `test`.
    pub(super) fn titles<'a>(&'a self, scenario: &'a Scenario) -> [&'a str; 2] {
        let own = self.spec.title.as_deref().filter(|title| !title.is_empty());
        let own = own.unwrap_or(&self.name.title);
        let test = if scenario.title.is_empty() { own } else { &scenario.title };
        [scenario.suite.as_deref().unwrap_or(own), test]
    }

    /// Unique for each scenario, so that each has its own evidence folder.
    fn scenario_name(&self, scenario: &Scenario) -> FlowName {
        let (all, mut name) = (&self.spec.scenarios, self.name.clone());
        if all.len() > 1
            && let Some(index) = all.iter().position(|other| other.line == scenario.line)
        {
            name.stem += &format!("-{}", index + 1);
        }
        name
    }

    /// The job for a scenario whose test goes into `file`.
    pub(super) fn job<'a>(
        &self,
        prepared: &'a Prepared,
        scenario: &Scenario,
        file: &str,
        secrets: &'a RefCell<Secrets>,
    ) -> FlowJob<'a> {
        let mut job = prepared.job(self.scenario_name(scenario), secrets);
        job.paths.spec = self.file.clone();
        job.paths.test = file.to_owned();
        if let Some(path) = scenario.seed.as_ref().map(|seed| self.root.join(&seed.0))
            && files::is_inside(&path, &self.root)
            && let Some(seed) = SeedTest::read(&path)
        {
            job.paths.seed = files::relative(&seed.path, &self.root);
            job.paths.has_seed = true;
            job.seed = Some(seed);
        }
        job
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
                let folder = files::relative(test_dir, &self.root);
                let problem =
                    format!("{file} is not a .spec.ts file under {folder}, where Playwright looks");
                let fix = "Correct the path, or leave the File line out.";
                return Err(Error::input(&self.path, Some(*line), problem, fix));
            }
            let Some((_, others)) = all.iter_mut().find(|each| each.0 == file) else {
                all.push((file, vec![scenario]));
                continue;
            };
            if others.iter().any(|other| self.titles(other) == self.titles(scenario)) {
                let problem = "an earlier scenario has the same title";
                let fix = "Give each scenario a unique title.";
                return Err(Error::input(&self.path, Some(scenario.line), problem, fix));
            }
            others.push(scenario);
        }
        Ok(all)
    }
}
