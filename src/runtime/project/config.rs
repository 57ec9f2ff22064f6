//! Loads the Playwright config, and selects the projects that a new test runs in.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::json;

use super::PlaywrightRunner;
use crate::runtime::cdp::ContextOptions;
use crate::sys::error::{Error, Result};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlaywrightConfig {
    projects: Vec<ProjectConfig>,
    pub has_web_server: bool,
}

/// One entry of the config's `projects`, or the whole config if it has none.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProjectConfig {
    #[serde(default)]
    pub index: usize,
    pub name: String,
    pub test_dir: PathBuf,
    #[serde(rename = "use")]
    pub options: ContextOptions,
    /// The whole `use` object, including options that only Playwright understands.
    pub all_options: serde_json::Map<String, serde_json::Value>,
    /// It has a global setup or setup projects, which may seed data or sign in.
    pub needs_setup: bool,
    is_helper: bool,
    runs_file: bool,
}

impl PlaywrightConfig {
    /// `file_name` is the name of the test file to be written.
    pub async fn load(runner: &PlaywrightRunner, file_name: &str) -> Result<Self> {
        let mut command = runner.command(json!({ "job": "describe", "fileName": file_name }))?;
        let mut config: Self = runner
            .run_and_read_json(
                &mut command,
                "config.json",
                "the Playwright config could not be loaded",
            )
            .await?;
        for (index, project) in config.projects.iter_mut().enumerate() {
            project.index = index;
        }
        Ok(config)
    }

    /// The projects named, or else the first Chromium one that would run the test.
    pub fn select(&self, names: &[String], file_name: &str) -> Result<Vec<ProjectConfig>> {
        let named = |name: &String| {
            let found =
                self.projects.iter().find(|project| project.name.eq_ignore_ascii_case(name));
            found.cloned().ok_or_else(|| {
                Error::Usage(format!("the Playwright config has no project \"{name}\""))
            })
        };
        if !names.is_empty() {
            return names.iter().map(named).collect();
        }
        let first = self
            .projects_running_test()
            .find(|project| project.options.is_chromium())
            .or(self.projects_running_test().next());
        let unmatched = || {
            Error::Playwright(format!(
                "no project's testMatch and testIgnore let Playwright run {file_name}"
            ))
        };
        Ok(vec![first.cloned().ok_or_else(unmatched)?])
    }

    /// A chain is not a test file, so it can take its options from any Chromium project.
    pub fn select_for_chain(&self, names: &[String]) -> Result<ProjectConfig> {
        if !names.is_empty() {
            return Ok(self.select(names, "")?.swap_remove(0));
        }
        let own = self.projects.iter().filter(|project| !project.is_helper);
        Ok(own.min_by_key(|project| !project.options.is_chromium()).cloned().unwrap_or_default())
    }

    /// The names of the projects that will also run the test, but did not prove it.
    pub fn unproven_projects(&self, selected: &[ProjectConfig]) -> Vec<String> {
        let shares_tests = |project: &&ProjectConfig| {
            selected.iter().any(|chosen| chosen.test_dir.starts_with(&project.test_dir))
        };
        let others = self
            .projects_running_test()
            .filter(shares_tests)
            .filter(|project| selected.iter().all(|chosen| chosen.index != project.index));
        others.map(|project| project.name.clone()).collect()
    }

    pub fn base_url(&self) -> Option<&str> {
        self.projects.iter().find_map(|project| project.options.base_url.as_deref())
    }

    fn projects_running_test(&self) -> impl Iterator<Item = &ProjectConfig> {
        self.projects.iter().filter(|project| project.runs_file && !project.is_helper)
    }
}
