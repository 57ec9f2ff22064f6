//! Runs a candidate test under the project's Playwright, with the exact bytes to be written.

use std::path::Path;

use super::{AppUnderTest, Environment, ProjectConfig};
use crate::runtime::cdp::StorageState;
use crate::runtime::playwright::{ConfigMode, TestResult, TestStatus};
use crate::sys::error::{Error, Result};
use crate::sys::ui::Ui;

const FIXTURES: &str = "import { writeFileSync } from 'node:fs';
test('fixtures', async ({ page }) => {
  writeFileSync(process.env.TENURE_STATE, JSON.stringify([page.url(), await page.context().storageState()]));
});
";

impl Environment {
    /// Runs only what comes before a test, if there is any: the global setup and setup projects.
    pub async fn run_setup(&self, app: &AppUnderTest, ui: &dyn Ui) -> Result<()> {
        let project = &self.selected[0];
        if !project.needs_setup {
            return Ok(());
        }
        ui.progress("Running the project's setup");
        let module = &self.runner.installation.import_name;
        let source = format!("import {{ test }} from '{module}';\ntest('set up', () => {{}});\n");
        match self.prove(project, app, &source, &project.test_dir.join("setup.ts"), &[]).await? {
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
        app: &AppUnderTest,
        imports: &[String],
        path: &Path,
    ) -> Result<Option<(String, StorageState)>> {
        let file = self.runner.folder.write("state.json", "")?;
        let variables = [("TENURE_STATE".to_owned(), file.display().to_string())];
        let source = format!("{}\n{FIXTURES}", imports.join("\n"));
        let failure = self.prove(&self.selected[0], app, &source, path, &variables).await?;
        Ok(self.runner.folder.read_json("state.json").filter(|_| failure.is_none()))
    }

    /// Returns the first test of `source` that did not pass. It runs from a hidden file beside its
    /// final `path`, so that its imports resolve. `variables` are set in its environment.
    pub async fn prove(
        &self,
        project: &ProjectConfig,
        app: &AppUnderTest,
        source: &str,
        path: &Path,
        variables: &[(String, String)],
    ) -> Result<Option<TestResult>> {
        let folder = path.parent().unwrap_or(&project.test_dir);
        let suffix = format!(".{}", path.extension().unwrap_or_default().display());
        let candidate = self.runner.folder.write_hidden(folder, &suffix, source)?;
        let name = candidate.path().file_name().unwrap_or_default();
        let pattern = regex::escape(&name.to_string_lossy()) + "$";

        let mut command = self.runner.command(None)?;
        command.arg(&pattern).args(&self.options.runner.rest);
        if !project.name.is_empty() {
            command.arg(format!("--project={}", project.name));
        }
        command.envs(app.variables.iter().chain(variables).cloned());
        let mode = ConfigMode::Prove {
            project: project.index,
            test_file: &pattern,
            base_url: &self.base_url,
            executable_path: self.browser.path_for_playwright(),
            cdp: self.browser.remote.as_deref(),
        };
        let results = self.runner.run_tests(command, Some(mode), || {}).await?;

        let (own, setup): (Vec<_>, Vec<_>) =
            results.tests.into_iter().partition(|test| test.file.ends_with(name));
        let failed_setup = setup.iter().filter(|test| test.status == TestStatus::Failed);
        let problems: Vec<String> = failed_setup
            .map(|test| format!("{}: {}", test.title(), test.error))
            .chain(results.errors)
            .collect();
        if !problems.is_empty() || own.iter().all(|test| test.status == TestStatus::Blocked) {
            let problems = problems.join("\n");
            return Err(Error::Playwright(format!("Playwright did not run the test:\n{problems}")));
        }
        match own.into_iter().find(|test| test.status != TestStatus::Passed) {
            Some(failure) if failure.error.contains("browserType.launch") => {
                Err(Error::NoBrowser(failure.error.lines().next().unwrap_or_default().to_owned()))
            }
            failure => Ok(failure),
        }
    }
}
