//! Runs `playwright test` once, keeping its scripts, edited files and output outside the project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::json;
use tenure_core::flow::url;
use tenure_core::text::{pattern, pluralize};

use super::{RpcServer, RunContext, Suite, SuiteResults, TestResult, WorkerConnection};
use crate::runtime::project::{AppUnderTest, PlaywrightConfig, PlaywrightRunner};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::process::{OutputLog, ProcessGroup, node_command};

const SCRIPTS: [(&str, &str); 2] = [
    ("preload.cjs", include_str!("../../../js/worker/preload.cjs")),
    ("reporter.cjs", include_str!("../../../js/worker/reporter.cjs")),
];

/// They come last, so that they win over the user's. A run must change no file of the project.
const FIXED_FLAGS: [&str; 6] = [
    "--retries=0",
    "--trace=off",
    "--repeat-each=1",
    "--max-failures=0",
    "--global-timeout=0",
    "--update-snapshots=none",
];

/// Playwright stops its browsers and web servers itself when it is interrupted.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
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

impl Suite<'_> {
    /// Runs the tests without observing them.
    pub async fn run(&self, plan: &RunPlan) -> Result<SuiteResults> {
        self.run_with(plan, None, async |_| {}).await
    }

    /// Calls `observe` with a connection for each locator call, which is paused until resumed.
    pub async fn run_observed(
        &self,
        plan: &RunPlan,
        context: &RunContext,
        observe: impl AsyncFn(WorkerConnection),
    ) -> Result<SuiteResults> {
        self.run_with(plan, Some(context), observe).await
    }

    async fn run_with(
        &self,
        plan: &RunPlan,
        context: Option<&RunContext>,
        observe: impl AsyncFn(WorkerConnection),
    ) -> Result<SuiteResults> {
        let board = RpcServer::start(&SCRIPTS).await?;
        let folder = board.folder();
        self.write_run_files(&board, plan, context.is_some()).await?;

        let held = self.reset_app().await?;
        let mut command = self.command(folder, plan, held.as_ref().map(|held| &held.0))?;
        let log = OutputLog::attach(&mut command)?;
        let mut process = ProcessGroup::spawn(&mut command, SHUTDOWN_GRACE)
            .map_err(Error::file("run Playwright in", self.root()))?;
        let has_begun = std::cell::Cell::new(false);
        let begin = || {
            if let Some(context) = context.filter(|_| !has_begun.get())
                && let Some((files, bases)) =
                    read_reporter_file::<(Vec<PathBuf>, Vec<String>)>(folder, "plan.json")
            {
                has_begun.set(true);
                context.start_run(&files, &bases, self.ui);
            }
        };
        let work = async {
            while tokio::time::timeout(Duration::from_millis(250), process.child.wait())
                .await
                .is_err()
            {
                begin();
                if let Some([ended, all]) =
                    read_reporter_file::<[usize; 2]>(folder, "progress.json")
                {
                    self.ui.progress(&format!("{ended} of {} done", pluralize(all, "test")));
                }
            }
        };
        let has_heard = std::cell::Cell::new(false);
        board
            .serve(work, async |worker| {
                has_heard.set(true);
                begin();
                observe(worker).await
            })
            .await;
        if let Some((_, app)) = held {
            app.stop().await;
        }
        board.ensure_supported(&self.installation)?;
        let results: SuiteResults =
            read_reporter_file(folder, "results.json").ok_or_else(|| {
                Error::Playwright(format!("Playwright could not run:\n{}", log.tail()))
            })?;
        let failed_on_a_locator =
            |test: &TestResult| pattern!(r"waiting for (getBy\w+|locator)\(").is_match(&test.error);
        if context.is_some() && !has_heard.get() && results.tests.iter().any(failed_on_a_locator) {
            let sign = "its tests used locators, and tenure saw none".to_owned();
            return Err(Error::UnknownPlaywright {
                version: self.installation.version.clone(),
                sign,
            });
        }
        Ok(results.with_test_names(self))
    }

    async fn write_run_files(
        &self,
        board: &RpcServer,
        plan: &RunPlan,
        is_observed: bool,
    ) -> Result<()> {
        let observer = match is_observed {
            true => {
                Some(board.observer_config(&self.installation, plan.watches_pages, self.ui).await?)
            }
            false => None,
        };
        board.write("except.txt", plan.excluded_tests.join("\n"))?;
        let mut overlay = BTreeMap::new();
        for (index, (file, content)) in plan.overlay.iter().enumerate() {
            overlay.insert(
                files::normalize_path(file),
                board.write(&format!("edited-{index}"), content)?,
            );
        }
        board.write_config(&self.installation, json!({ "overlay": overlay, "observer": observer }))
    }

    /// Runs the reset command. It may need the app, so the web servers are started and kept
    /// running.
    async fn reset_app(&self) -> Result<Option<(PlaywrightRunner, AppUnderTest)>> {
        let Some(script) = &self.options.reset else { return Ok(None) };
        let (mut held, mut origin) = (None, String::new());
        if let Some(config_file) = &self.project.config_file {
            let runner = PlaywrightRunner::new(config_file).await?;
            let config = PlaywrightConfig::load(&runner, "any.spec.ts").await?;
            origin = config.base_url().and_then(url::origin).unwrap_or_default();
            if config.has_web_server {
                let app = AppUnderTest::start(&runner, "").await?;
                held = Some((runner, app));
            }
        }
        self.ui.progress("Resetting the app");
        AppUnderTest::reset(script, &self.options.folder, &origin).await?;
        Ok(held)
    }

    fn command(
        &self,
        folder: &Path,
        plan: &RunPlan,
        runner: Option<&PlaywrightRunner>,
    ) -> Result<tokio::process::Command> {
        let options = self.options;
        let mut command = node_command("node")?;
        command
            .arg("--require")
            .arg(folder.join("preload.cjs"))
            .arg(self.installation.test.join("cli.js"))
            .arg("test");
        // Sharding a subset of the files would select different tests.
        let shard = options.shard.filter(|_| plan.files.is_none());
        let rest = &options.runner.rest;
        command.args(shard.map(|shard| format!("--shard={shard}")));
        // Naming a file would select the tests that a filter by line leaves out.
        let is_by_line = options.filters.iter().any(|filter| pattern!(r":\d+$").is_match(filter));
        let exactly = |file: &PathBuf| {
            format!("/{}$/", regex::escape(&files::normalize_path(file).to_string_lossy()))
        };
        match plan.files.as_ref().filter(|_| !is_by_line) {
            Some(files) => command.args(files.iter().map(exactly)),
            None => command.args(&options.filters),
        };
        command
            .args(rest)
            .args(options.runner.projects.iter().map(|name| format!("--project={name}")));
        if !plan.excluded_tests.is_empty()
            && shard.is_none()
            && !rest.iter().any(|each| each.starts_with("--test-list"))
        {
            command.arg("--test-list-invert").arg(folder.join("except.txt"));
        }
        match (runner, &self.project.config_file) {
            (Some(runner), _) => runner.without_web_servers(&mut command),
            (None, Some(config)) => drop(command.arg("--config").arg(config)),
            (None, None) => {}
        }
        command
            .args(FIXED_FLAGS)
            .arg("--output")
            .arg(folder.join("output"))
            .arg("--reporter")
            .arg(folder.join("reporter.cjs"));
        command.current_dir(if options.runner.config.is_some() {
            &options.folder
        } else {
            self.root()
        });
        command.envs(options.environment.iter().cloned());
        Ok(command)
    }
}

/// Reads a JSON file that the reporter has written, if it exists yet.
fn read_reporter_file<T: DeserializeOwned>(folder: &Path, name: &str) -> Option<T> {
    serde_json::from_slice(&std::fs::read(folder.join(name)).ok()?).ok()
}
