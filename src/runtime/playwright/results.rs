//! The test results of a Playwright run.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use tenure_core::text::{self, pattern};

use crate::syntax::source::SourceLocation;
use crate::sys::error::{Error, Result};
use crate::sys::{files, secrets};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub enum TestStatus {
    Passed,
    Failed,
    /// Skipped by an annotation, or failed as expected.
    Skipped,
    /// Not run, because a setup or an earlier test of its series failed.
    Blocked,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestResult {
    pub id: String,
    pub file: PathBuf,
    /// The project, the file and the titles, as `--grep` sees them.
    pub title_path: Vec<String>,
    pub project: String,
    pub titles: Vec<String>,
    /// `[project] file › title`
    #[serde(skip)]
    pub name: String,
    /// Another project depends on its project.
    pub is_setup: bool,
    pub status: TestStatus,
    pub error: String,
    /// The location of the error, or else of the test.
    pub place: SourceLocation,
    /// It called `test.fail()`.
    pub expects_failure: bool,
    pub seconds: f64,
    /// The index and title of the `test.step` that failed, and the line that Playwright blames.
    pub step: Option<(usize, String)>,
    pub line: Option<usize>,
    /// Files that last until the next run.
    pub screenshot: Option<PathBuf>,
    pub snapshot: Option<PathBuf>,
}

impl TestResult {
    /// It passed, or it expected to fail and did.
    pub fn is_as_expected(&self) -> bool {
        if self.expects_failure {
            !self.error.is_empty()
        } else {
            self.status == TestStatus::Passed
        }
    }

    /// A pattern for `--grep` that matches this test and no other. Tags may follow each title.
    pub fn grep_pattern(&self) -> String {
        let parts = Vec::from_iter(self.title_path.iter().map(|part| text::js::escape_regex(part)));
        format!(r"(^| ){}( @\S+)*$", parts.join(r"( @\S+)* "))
    }

    pub fn title(&self) -> &str {
        self.titles.last().map_or("", String::as_str)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct SuiteResults {
    pub tests: Vec<TestResult>,
    /// Errors outside any test.
    pub errors: Vec<String>,
    /// Every project in the config.
    projects: Vec<String>,
}

/// A test's name in reports and baselines.
pub fn test_name(project: &str, file: &str, titles: &[String]) -> String {
    let project = if project.is_empty() { String::new() } else { format!("[{project}] ") };
    format!("{project}{file} › {}", titles.join(" › "))
}

/// A Playwright error's first line, plus the few lines that say what went wrong.
pub fn summarize_error(error: &str) -> String {
    // A secret is no longer found once its spaces are collapsed.
    let error = secrets::redact(error);
    let lines = error.lines().map(str::trim).filter(|line| !line.is_empty());
    let informative = pattern!(
        r"^(Expected|Received)\b.*:|^[-+] +\S|not (visible|enabled|editable)$|intercepts pointer"
    );
    let routine = pattern!(
        r"^- waiting|^[-+] (Expected|Received) |^- \w+( \S+)* (action|locator|to)\b|^- fill"
    );
    let mut all = vec![lines.clone().next().unwrap_or_default().trim_start_matches("Error: ")];
    for line in lines.filter(|line| informative.is_match(line) && !routine.is_match(line)) {
        all.extend((!all[1..].contains(&line)).then_some(line));
    }
    all.into_iter().take(5).map(text::normalize).collect::<Vec<_>>().join("; ")
}

impl SuiteResults {
    pub(super) fn with_test_names(mut self, root: &Path) -> Self {
        for test in &mut self.tests {
            let file = files::project_relative(&test.file, root);
            test.name = test_name(&test.project, &file, &test.titles);
            test.error = text::strip_ansi(&test.error);
            secrets::remember_in_addresses(&test.error);
            secrets::remember_shown(&test.error);
        }
        self.errors = self.errors.iter().map(|error| text::strip_ansi(error)).collect();
        self
    }

    pub fn get(&self, id: &str) -> Option<&TestResult> {
        self.tests.iter().find(|test| test.id == id)
    }

    pub fn has_in_any_project(&self, wanted: &TestResult) -> bool {
        self.tests.iter().any(|test| test.file == wanted.file && test.titles == wanted.titles)
    }

    pub fn has_passed(&self, id: &str) -> bool {
        self.get(id).is_some_and(|test| test.status == TestStatus::Passed)
    }

    pub fn count(&self, status: TestStatus) -> usize {
        self.tests.iter().filter(|test| test.status == status).count()
    }

    /// Takes over the results of tests that were run again.
    pub fn update(&mut self, again: SuiteResults) {
        for test in &mut self.tests {
            if let Some(new) = again.tests.iter().rfind(|new| new.id == test.id) {
                test.clone_from(new);
            }
        }
    }

    /// The projects that ran, and those that did not.
    pub fn projects(&self) -> (Vec<String>, Vec<String>) {
        let named = self.projects.iter().filter(|name| !name.is_empty()).cloned();
        named.partition(|name| self.tests.iter().any(|test| test.project == *name))
    }

    /// A suite of few files leaves some shards without a test.
    pub fn is_empty_shard(&self, options: &super::SuiteOptions) -> bool {
        options.shard.is_some() && self.tests.is_empty() && self.errors.is_empty()
    }

    /// Fails if no test could really run: none was found or loaded, or there is no browser or app.
    pub fn ensure_tests_ran(&self) -> Result<()> {
        if self.count(TestStatus::Passed) > 0 {
            return Ok(());
        }
        let failed = self.tests.iter().filter(|test| test.status == TestStatus::Failed);
        let errors: Vec<&str> = failed.map(|test| &*test.error).collect();
        let Some(first) = errors.first() else {
            if !self.tests.is_empty() && self.errors.is_empty() {
                return Ok(());
            }
            let mut message = "Playwright ran no test:".to_owned();
            for error in &self.errors {
                let lines = error.lines().filter(|line| !line.trim().is_empty());
                message.extend(lines.take(8).map(|line| format!("\n  {line}")));
            }
            return Err(Error::Playwright(message));
        };
        if errors.iter().all(|error| error.contains("browserType.launch")) {
            return Err(Error::NoBrowser(first.lines().next().unwrap_or_default().to_owned()));
        }
        let refused = pattern!(r"ERR_CONNECTION_REFUSED at (\w+://[^/\s]+)|ECONNREFUSED (\S+)");
        match refused.captures(first).and_then(|found| found.get(1).or(found.get(2))) {
            Some(origin) if errors.iter().all(|error| refused.is_match(error)) => {
                Err(Error::SuiteUnreachable(origin.as_str().to_owned()))
            }
            _ => Ok(()),
        }
    }
}
