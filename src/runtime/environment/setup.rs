//! Runs what comes before a test: the global setup, setup projects and the fixtures of a custom
//! `test`.

use std::path::Path;

use super::{AppUnderTest, Environment, Proof, ProofRun};
use crate::runtime::cdp::StorageState;
use crate::runtime::playwright::TestResult;
use crate::sys::error::{Error, Result};
use crate::sys::ui::Ui;

const FIXTURES: &str = "import { writeFileSync } from 'node:fs';
test('fixtures', async ({ page }) => {
  writeFileSync(process.env.TENURE_STATE, JSON.stringify([page.url(), await page.context().storageState()]));
});
";

impl Environment {
    /// Runs the global setup and the setup projects, if there are any. `variables` are set for them.
    pub async fn run_setup(
        &self,
        app: &AppUnderTest,
        variables: &[(String, String)],
        ui: &dyn Ui,
    ) -> Result<()> {
        let project = &self.selected[0];
        if !project.needs_setup {
            return Ok(());
        }
        ui.progress("Running the project's setup");
        let module = &self.runner.installation.import_name;
        let source = format!("import {{ test }} from '{module}';\ntest('set up', () => {{}});\n");
        match self
            .run_source(app, source, &project.test_dir.join("setup.ts"), variables, ui)
            .await?
        {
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
        ui: &dyn Ui,
    ) -> Result<Option<(String, StorageState)>> {
        let file = self.runner.folder.write("state.json", "")?;
        let variables = [("TENURE_STATE".to_owned(), file.display().to_string())];
        let source = format!("{}\n{FIXTURES}", imports.join("\n"));
        let failure = self.run_source(app, source, path, &variables, ui).await?;
        Ok(self.runner.folder.read_json("state.json").filter(|_| failure.is_none()))
    }

    /// Returns the first test of `source` that did not pass.
    async fn run_source(
        &self,
        app: &AppUnderTest,
        source: String,
        path: &Path,
        variables: &[(String, String)],
        ui: &dyn Ui,
    ) -> Result<Option<TestResult>> {
        let proof = Proof { path, variables, tests: 1, config: None, is_isolated: true };
        let run = [ProofRun { source, label: String::new() }];
        let results = self.run_together(&self.selected[0], app, &proof, &run, ui).await?;
        Ok(results.into_iter().flatten().find(|test| !test.is_as_expected()))
    }
}
