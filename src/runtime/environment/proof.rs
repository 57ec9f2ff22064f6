//! Runs a candidate test under the project's Playwright, several times and each on a fresh app.
//!
//! Most of a short test's time is Playwright's start. So where nothing but a reset has to happen
//! between two runs, they share one process, which pauses for that reset.

use std::path::Path;

use serde_json::json;
use tenure_core::text::js;
use tenure_core::timeouts;

use super::{AppUnderTest, Environment, ProjectConfig};
use crate::runtime::playwright::{ConfigMode, TestResult, TestStatus};
use crate::sys::error::{Error, Result};
use crate::sys::files::RealPath;
use crate::sys::ui::Ui;

/// A paused run writes the index of the next one here, and goes on when the file is gone.
const PAUSE_FILE: &str = "paused.json";

/// What all runs of one test file share.
pub struct Proof<'a> {
    /// Where the file will be. Each run is a hidden file beside it, so that its imports resolve.
    pub path: &'a Path,
    /// They are set in the environment of the runs.
    pub variables: &'a [(String, String)],
    /// How many tests the file has.
    pub tests: usize,
    /// The text to read in place of the config file's.
    pub config: Option<&'a str>,
    /// Something that Playwright runs once, such as a fixture, would not survive a reset.
    pub is_isolated: bool,
}

pub struct ProofRun {
    pub source: String,
    /// Announced when it starts.
    pub label: String,
}

impl Environment {
    /// Returns the tests of each run, up to the first run in which one did not go as expected.
    pub async fn prove(
        &self,
        project: &ProjectConfig,
        proof: &Proof<'_>,
        runs: &[ProofRun],
        ui: &dyn Ui,
    ) -> Result<Vec<Vec<TestResult>>> {
        let mut done = Vec::new();
        while let left @ [next, ..] = &runs[done.len()..] {
            let app = self.fresh_app(ui).await?;
            let is_isolated = proof.is_isolated || project.needs_setup || app.has_servers();
            ui.announce(&next.label);
            let results = self
                .run_together(project, &app, proof, if is_isolated { &left[..1] } else { left }, ui)
                .await;
            let unexpected = results.iter().flatten().flatten().find(|test| !test.is_as_expected());
            let survived = unexpected.map_or(Ok(()), |test| self.ensure_app_survived(&test.error));
            app.stop().await;
            survived?;
            for tests in results? {
                let has_failed = !tests.iter().all(TestResult::is_as_expected);
                done.push(tests);
                if has_failed {
                    return Ok(done);
                }
            }
        }
        Ok(done)
    }

    /// Runs `runs` in one process. Returns the tests of those that it got to, which is at least one.
    pub(super) async fn run_together(
        &self,
        project: &ProjectConfig,
        app: &AppUnderTest,
        proof: &Proof<'_>,
        runs: &[ProofRun],
        ui: &dyn Ui,
    ) -> Result<Vec<Vec<TestResult>>> {
        let folder = proof.path.parent().unwrap_or(&project.test_dir);
        let extension = proof.path.extension().unwrap_or_default().display();
        let mut files = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let pause =
                if index + 1 < runs.len() { self.pause_hook(index + 1) } else { String::new() };
            // Playwright runs files in the order of their names.
            let suffix = format!(".{index:03}.{extension}");
            files.push(self.runner.folder.write_hidden(
                folder,
                &suffix,
                &(run.source.clone() + &pause),
            )?);
        }
        let names =
            Vec::from_iter(files.iter().map(|file| file.path().file_name().unwrap_or_default()));
        let escaped =
            Vec::from_iter(names.iter().map(|name| regex::escape(&name.to_string_lossy())));
        let pattern = format!("({})$", escaped.join("|"));

        let mut preload = None;
        if let (Some(text), Some(file)) = (proof.config, &self.project.config_file) {
            let file = file.real_path().map_err(Error::file("read", file))?;
            preload = Some(json!({ "overlay": self.runner.overlay([(&file, text.as_bytes())])? }));
        }
        let mut command = self.runner.command(preload)?;
        command.arg(&pattern).args(&self.options.runner.rest);
        command.args((!project.name.is_empty()).then(|| format!("--project={}", project.name)));
        command.args((runs.len() > 1).then_some("--workers=1"));
        command.envs(app.variables.iter().chain(proof.variables).cloned());
        let mode = ConfigMode::Prove {
            project: project.index,
            test_file: &pattern,
            max_failures: proof.tests,
            base_url: &self.base_url,
            executable_path: self.browser.path_for_playwright(),
            cdp: self.browser.remote.as_deref(),
        };
        self.runner.folder.remove(PAUSE_FILE);
        let results = tokio::select! {
            results = self.runner.run_tests(command, Some(mode), || {}) => results?,
            error = self.serve_pauses(app, runs, ui) => return Err(error),
        };

        let of_file = |name| {
            Vec::from_iter(results.tests.iter().filter(|test| test.file.ends_with(name)).cloned())
        };
        let has_run =
            |tests: &Vec<TestResult>| tests.iter().any(|test| test.status != TestStatus::Blocked);
        let mut own: Vec<_> = names.iter().map(of_file).take_while(has_run).collect();
        // A run after one that failed has had no reset.
        let failed =
            own.iter().position(|tests| tests.iter().any(|it| it.status == TestStatus::Failed));
        own.truncate(failed.map_or(own.len(), |index| index + 1));
        if own.is_empty() {
            let failed = results.tests.iter().filter(|test| test.status == TestStatus::Failed);
            let problems = failed.map(|test| format!("{}: {}", test.title(), test.error));
            let problems =
                Vec::from_iter(problems.chain(results.errors.iter().cloned())).join("\n");
            return Err(Error::Playwright(format!("Playwright did not run the test:\n{problems}")));
        }
        own.iter().flatten().try_for_each(ensure_browser_survived)?;
        Ok(own)
    }

    /// Code for the end of a test file, which holds Playwright up before the run `next`, unless
    /// this one has failed.
    fn pause_hook(&self, next: usize) -> String {
        let file = js::string(&self.runner.folder.join(PAUSE_FILE).to_string_lossy());
        let poll = timeouts::POLL.as_millis();
        format!(
            "\nimport * as tenureFiles from 'node:fs';
let tenureHasFailed = false;
test.afterEach(() => void (tenureHasFailed ||= test.info().status !== test.info().expectedStatus));
test.afterAll(async () => {{
  if (tenureHasFailed) return;
  test.setTimeout(0);
  tenureFiles.writeFileSync({file}, '{next}');
  while (tenureFiles.existsSync({file})) await new Promise((resume) => setTimeout(resume, {poll}));
}});\n"
        )
    }

    /// Resets the app whenever a run has paused. It ends only if a reset fails.
    async fn serve_pauses(&self, app: &AppUnderTest, runs: &[ProofRun], ui: &dyn Ui) -> Error {
        loop {
            if let Some(next) =
                self.runner.folder.read_json::<usize>(PAUSE_FILE).and_then(|it| runs.get(it))
            {
                if let Err(error) = self.reset(app, ui).await {
                    return error;
                }
                ui.announce(&next.label);
                self.runner.folder.remove(PAUSE_FILE);
            }
            tokio::time::sleep(timeouts::POLL).await;
        }
    }
}

fn ensure_browser_survived(test: &TestResult) -> Result<()> {
    let first = test.error.lines().next().unwrap_or_default().to_owned();
    let is_gone = first.contains("crashed") || first.contains("browser has been closed");
    if test.error.contains("browserType.launch") {
        Err(Error::NoBrowser(first))
    } else if is_gone && !test.expects_failure {
        Err(Error::BrowserStopped(first))
    } else {
        Ok(())
    }
}
