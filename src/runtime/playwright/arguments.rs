//! What a run of `playwright test` selects, and the arguments that say so.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tenure_core::text::pattern;

use crate::sys::files;

/// The arguments after `--`, with `--config` and `--project` separated from the rest.
#[derive(Clone, Debug, Default)]
pub struct RunnerArguments {
    pub config: Option<PathBuf>,
    pub projects: Vec<String>,
    pub rest: Vec<String>,
}

impl RunnerArguments {
    pub fn parse(arguments: &[String]) -> Self {
        let mut parsed = Self::default();
        let mut remaining = arguments.iter();
        while let Some(argument) = remaining.next() {
            let (option, inline) =
                argument.split_once('=').map_or((&**argument, None), |(o, v)| (o, Some(v)));
            let mut value =
                || inline.or_else(|| remaining.next().map(String::as_str)).map(str::to_owned);
            match option {
                "-c" | "--config" => parsed.config = value().map(PathBuf::from),
                "--project" => parsed.projects.extend(value()),
                _ => parsed.rest.push(argument.clone()),
            }
        }
        parsed
    }

    /// Removes an option from `rest`, and returns its value.
    pub fn take(&mut self, option: &str) -> Option<String> {
        let at = self.rest.iter().rposition(|each| each.split('=').next() == Some(option))?;
        let inline = self.rest.remove(at).split_once('=').map(|(_, value)| value.to_owned());
        let next = || (at < self.rest.len()).then(|| self.rest.remove(at));
        Some(inline.or_else(next).unwrap_or_default())
    }
}

#[derive(Clone, Debug, Default)]
pub struct SuiteOptions {
    /// Where the command was started.
    pub folder: PathBuf,
    /// Test filters, as `playwright test` takes them.
    pub filters: Vec<String>,
    pub shard: Option<crate::store::shard::Shard>,
    pub reset: Option<String>,
    pub runner: RunnerArguments,
    /// Extra environment variables for the tests.
    pub environment: Vec<(String, String)>,
    pub anchors: tenure_core::anchors::Anchors,
}

#[derive(Clone, Debug, Default)]
pub struct RunPlan {
    /// Only these test files, where the user's filters would select more.
    pub files: Option<Vec<PathBuf>>,
    /// Tests to leave out, as lines of a test list.
    pub excluded_tests: Vec<String>,
    /// The contents that Playwright reads instead of these files.
    pub overlay: BTreeMap<PathBuf, Vec<u8>>,
    /// Pages report their timers and requests.
    pub watches_pages: bool,
}

impl SuiteOptions {
    pub fn selects_all(&self) -> bool {
        self.shard.is_none() && self.is_unfiltered()
    }

    /// All shards together would be the whole suite.
    pub fn is_unfiltered(&self) -> bool {
        self.filters.is_empty() && self.runner.projects.is_empty() && self.runner.rest.is_empty()
    }

    /// `excluded` is a file that lists the plan's excluded tests.
    pub fn arguments(&self, plan: &RunPlan, excluded: &Path) -> Vec<String> {
        let rest = &self.runner.rest;
        // Sharding a subset of the files would select different tests.
        let shard = self.shard.filter(|_| plan.files.is_none());
        let mut all = Vec::from_iter(shard.map(|shard| format!("--shard={shard}")));
        // Naming a file would select the tests that a filter by line leaves out.
        let is_by_line = self.filters.iter().any(|filter| pattern!(r":\d+$").is_match(filter));
        let exactly = |file: &PathBuf| {
            format!("/{}$/", regex::escape(&files::normalize_path(file).to_string_lossy()))
        };
        match &plan.files {
            Some(files) if !is_by_line => all.extend(files.iter().map(exactly)),
            _ => all.extend_from_slice(&self.filters),
        }
        all.extend_from_slice(rest);
        all.extend(self.runner.projects.iter().map(|name| format!("--project={name}")));
        let has_test_list = rest.iter().any(|each| each.starts_with("--test-list"));
        if !plan.excluded_tests.is_empty() && shard.is_none() && !has_test_list {
            all.push(format!("--test-list-invert={}", excluded.display()));
        }
        all
    }
}
