//! What the Playwright config says, and which of its projects a command uses.

use std::path::PathBuf;

use serde::Deserialize;

use crate::runtime::cdp::ContextOptions;
use crate::sys::error::{Error, Result};

#[derive(Clone, Debug, Default, Deserialize)]
pub struct PlaywrightConfig {
    projects: Vec<ProjectConfig>,
}

/// One entry of the config's `projects`, or the whole config if it has none.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ProjectConfig {
    pub index: usize,
    pub name: String,
    pub test_dir: PathBuf,
    #[serde(rename = "use")]
    pub options: ContextOptions,
    /// The whole `use` object, including options that only Playwright understands.
    pub all_options: serde_json::Map<String, serde_json::Value>,
    /// It has a global setup or setup projects, which may seed data or sign in.
    pub needs_setup: bool,
    /// The folder of a project that it depends on, if that runs any `*.setup.ts` there.
    pub setup_dir: Option<PathBuf>,
    /// The config has one, or the project, or a project that it depends on.
    pub(super) has_web_server: bool,
    /// A web server's `wait` pattern reads the base URL from that server's output.
    pub(super) prints_base_url: bool,
    /// It runs without being named.
    is_default: bool,
    /// It is another project's setup or teardown.
    is_helper: bool,
    /// It would run the test file that is to be written.
    runs_file: bool,
}

impl ProjectConfig {
    /// As for `--project`, case is ignored and `*` matches anything.
    fn is_named(&self, name: &str) -> bool {
        let pattern = format!("(?i)^{}$", regex::escape(name).replace(r"\*", ".*"));
        regex::Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(&self.name))
    }
}

impl PlaywrightConfig {
    /// The projects named, or else the first default one, preferring Chromium. With `test_file`,
    /// it must be one that would run that file. The result is never empty.
    pub fn select(&self, names: &[String], test_file: Option<&str>) -> Result<Vec<ProjectConfig>> {
        let mut selected = Vec::new();
        for name in names {
            let before = selected.len();
            selected.extend(self.projects.iter().filter(|each| each.is_named(name)).cloned());
            if selected.len() == before {
                let problem = format!("the Playwright config has no project \"{name}\"");
                return Err(Error::Usage(problem));
            }
        }
        if !selected.is_empty() {
            return Ok(selected);
        }
        let able = || {
            let own = self.projects.iter().filter(|project| !project.is_helper);
            own.filter(|project| project.runs_file || test_file.is_none())
        };
        let defaults = able().filter(|project| project.is_default);
        if let Some(first) = defaults.min_by_key(|project| !project.options.is_chromium()) {
            return Ok(vec![first.clone()]);
        }
        match (able().next(), test_file) {
            (Some(project), _) => Err(Error::Usage(format!(
                "the project \"{}\" has `default: false`, and no other can be used; name one with -- --project NAME",
                project.name
            ))),
            (None, Some(file)) => Err(Error::Playwright(format!(
                "no project's testMatch and testIgnore let Playwright run {file}"
            ))),
            (None, None) => Ok(vec![ProjectConfig::default()]),
        }
    }

    /// The projects that `playwright test` runs. It reports an unknown name itself.
    pub fn select_for_suite(&self, names: &[String]) -> Vec<ProjectConfig> {
        let runs = |project: &&ProjectConfig| match names {
            [] => project.is_default,
            _ => names.iter().any(|name| project.is_named(name)),
        };
        self.projects.iter().filter(runs).cloned().collect()
    }

    /// The names of the projects that will also run the test, but did not prove it.
    pub fn unproven_projects(&self, selected: &[ProjectConfig]) -> Vec<String> {
        let is_unproven = |project: &&ProjectConfig| {
            project.is_default
                && !project.is_helper
                && project.runs_file
                && selected.iter().any(|chosen| chosen.test_dir.starts_with(&project.test_dir))
                && selected.iter().all(|chosen| chosen.index != project.index)
        };
        self.projects.iter().filter(is_unproven).map(|project| project.name.clone()).collect()
    }
}

#[test]
fn a_project_that_is_not_a_default_one_is_used_only_if_named() {
    let mut config: PlaywrightConfig = serde_json::from_value(serde_json::json!({ "projects": [
        { "index": 0, "name": "production", "runsFile": true, "isDefault": false },
        { "index": 1, "name": "local", "runsFile": true, "isDefault": true },
    ] }))
    .unwrap();
    let names = |all: Vec<ProjectConfig>| all.into_iter().map(|each| each.name).collect::<Vec<_>>();
    for test_file in [None, Some("a.spec.ts")] {
        let selected = config.select(&[], test_file).unwrap();
        assert_eq!(config.unproven_projects(&selected), [""; 0]);
        assert_eq!(names(selected), ["local"]);
        assert_eq!(
            names(config.select(&["Production".into()], test_file).unwrap()),
            ["production"]
        );
    }
    assert_eq!(names(config.select_for_suite(&[])), ["local"]);
    assert_eq!(names(config.select_for_suite(&["prod*".into()])), ["production"]);

    config.projects.pop();
    assert!(config.select(&[], None).unwrap_err().to_string().contains("`default: false`"));
}
