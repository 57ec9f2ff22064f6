//! Runs a candidate test under the project's Playwright, with the exact bytes to be written.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;
use tenure_core::text;

use super::runner::create_hidden_file;
use super::{PlaywrightRunner, ProjectConfig};
use crate::runtime::cdp::{Executable, StorageState};
use crate::sys::error::{Error, Result};

const EMPTY_TEST: &str = "import { test } from '@playwright/test';\ntest('set up', () => {});\n";

const FIXTURES: &str = "import { writeFileSync } from 'node:fs';
test('fixtures', async ({ page }) => {
  writeFileSync(process.env.TENURE_STATE, JSON.stringify([page.url(), await page.context().storageState()]));
});
";

pub struct Proof<'a> {
    pub runner: &'a PlaywrightRunner,
    pub project: &'a ProjectConfig,
    pub base_url: &'a str,
    pub browser: &'a Executable,
    /// The user's own arguments for `playwright test`.
    pub arguments: &'a [String],
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ProofFailure {
    #[serde(skip)]
    pub test: String,
    pub step: Option<String>,
    pub line: Option<usize>,
    pub error: String,
    pub screenshot: Option<PathBuf>,
    pub snapshot: Option<PathBuf>,
}

#[derive(Deserialize)]
struct ProofRunReport {
    tests: Vec<ProofTestResult>,
    errors: Vec<String>,
}

#[derive(Deserialize)]
struct ProofTestResult {
    file: PathBuf,
    title: String,
    passed: bool,
    #[serde(flatten)]
    failure: ProofFailure,
}

impl Proof<'_> {
    /// Runs only what comes before a test: the global setup and the setup projects.
    pub async fn run_setup(&self) -> Result<()> {
        match self.run(EMPTY_TEST, &self.project.test_dir.join("setup.ts"), &[]).await? {
            None => Ok(()),
            Some(failure) => {
                Err(Error::Playwright(format!("the project's setup failed: {}", failure.error)))
            }
        }
    }

    /// Runs the fixtures of a custom `test`, and returns the page's resulting URL and sign-in
    /// state. `imports` are relative to a file at `path`.
    pub async fn run_fixtures(
        &self,
        imports: &[String],
        path: &Path,
    ) -> Result<Option<(String, StorageState)>> {
        let file = self.runner.scratch.path().join("state.json");
        let variables = [("TENURE_STATE".to_owned(), file.display().to_string())];
        let failure =
            self.run(&format!("{}\n{FIXTURES}", imports.join("\n")), path, &variables).await?;
        let left = std::fs::read(&file).ok().filter(|_| failure.is_none());
        Ok(left.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// Returns `None` if the test passed. It runs from a hidden file beside its final `path`, so
    /// that its imports resolve. `variables` are set in its environment.
    pub async fn run(
        &self,
        source: &str,
        path: &Path,
        variables: &[(String, String)],
    ) -> Result<Option<ProofFailure>> {
        let folder = path.parent().unwrap_or(&self.project.test_dir);
        let _folder = TempTestFolder::create(folder)?;
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let candidate = create_hidden_file(folder, &format!(".{extension}"), source)?;
        let name = candidate.file_name().unwrap_or_default().to_owned();
        let pattern = regex::escape(&name.to_string_lossy()) + "$";
        let executable = (!self.browser.is_playwright_default).then_some(&self.browser.path);
        let mut command = self.runner.command(json!({
            "job": "prove", "project": self.project.index, "candidate": pattern,
            "baseURL": self.base_url, "executablePath": executable, "cdp": self.browser.remote,
        }))?;
        command.arg(&pattern).args(self.arguments).args(["--retries=0", "--trace=off"]);
        command.arg("--reporter").arg(self.runner.scratch.path().join("reporter.cjs"));
        if !self.project.name.is_empty() {
            command.arg(format!("--project={}", self.project.name));
        }
        command.envs(variables.iter().cloned());

        let report: ProofRunReport = self
            .runner
            .run_and_read_json(&mut command, "proof.json", "Playwright could not run")
            .await?;
        let (own, others): (Vec<_>, Vec<_>) =
            report.tests.into_iter().partition(|test| test.file.ends_with(&name));
        let setup = others.iter().filter(|test| !test.passed && !test.failure.error.is_empty());
        let problems: Vec<String> = setup
            .map(|test| format!("{}: {}", test.title, test.failure.error))
            .chain(report.errors)
            .collect();
        if own.is_empty() || !problems.is_empty() {
            return Err(Error::Playwright(format!(
                "Playwright did not run the test:\n{}",
                text::strip_ansi(&problems.join("\n"))
            )));
        }
        let failure = own
            .into_iter()
            .find(|test| !test.passed)
            .map(|test| ProofFailure { test: test.title, ..test.failure });
        match failure
            .map(|failure| ProofFailure { error: text::strip_ansi(&failure.error), ..failure })
        {
            Some(failure) if failure.error.contains("browserType.launch") => {
                Err(Error::NoBrowser(failure.error.lines().next().unwrap_or_default().to_owned()))
            }
            failure => Ok(failure),
        }
    }
}

/// The folders created only for the proof, innermost first. They are removed on drop.
struct TempTestFolder<'a>(Vec<&'a Path>);

impl<'a> TempTestFolder<'a> {
    fn create(path: &'a Path) -> Result<Self> {
        let new = Self(path.ancestors().take_while(|folder| !folder.exists()).collect());
        std::fs::create_dir_all(path).map_err(Error::file("create", path))?;
        Ok(new)
    }
}

impl Drop for TempTestFolder<'_> {
    fn drop(&mut self) {
        for path in &self.0 {
            let _ = std::fs::remove_dir(path);
        }
    }
}
