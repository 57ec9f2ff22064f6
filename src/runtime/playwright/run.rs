//! One `playwright test`. Its scripts, edited files and output are kept outside the project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::json;
use tenure_core::flow::url;
use tenure_core::text::{counted, pattern};

use super::{Line, Results, Suite, Switchboard, TestResult, Witness};
use crate::runtime::project::{App, Config, Runner};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::process::{Group, Log, node_tool};

const SCRIPTS: [(&str, &str); 2] = [
    ("preload.cjs", include_str!("../../../js/suite/preload.cjs")),
    ("reporter.cjs", include_str!("../../../js/suite/reporter.cjs")),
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
const GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub struct Plan {
    /// Only these test files, where the user's filters would select more.
    pub files: Option<Vec<PathBuf>>,
    /// Tests to leave out, as lines of a test list.
    pub except: Vec<String>,
    /// What Playwright is to read in the place of these files.
    pub overlay: BTreeMap<PathBuf, Vec<u8>>,
    /// Pages report their timers and requests.
    pub watches_pages: bool,
}

impl Suite<'_> {
    /// With nothing between the tests and Playwright.
    pub async fn run(&self, plan: &Plan) -> Result<Results> {
        self.run_with(plan, None, async |_| {}).await
    }

    /// `observe` gets a line to each use of a locator, which waits until it is resumed.
    pub async fn observe(
        &self,
        plan: &Plan,
        witness: &Witness,
        observe: impl AsyncFn(Line),
    ) -> Result<Results> {
        self.run_with(plan, Some(witness), observe).await
    }

    async fn run_with(
        &self,
        plan: &Plan,
        witness: Option<&Witness>,
        observe: impl AsyncFn(Line),
    ) -> Result<Results> {
        let board = Switchboard::open(&SCRIPTS).await?;
        let folder = board.folder();
        self.furnish(&board, plan, witness.is_some()).await?;

        let held = self.reset().await?;
        let mut command = self.command(folder, plan, held.as_ref().map(|held| &held.0))?;
        let log = Log::attach(&mut command)?;
        let mut process = Group::spawn(&mut command, GRACE)
            .map_err(Error::file("run Playwright in", self.root()))?;
        let has_begun = std::cell::Cell::new(false);
        let begin = || {
            if let Some(witness) = witness.filter(|_| !has_begun.get())
                && let Some((files, bases)) =
                    left::<(Vec<PathBuf>, Vec<String>)>(folder, "plan.json")
            {
                has_begun.set(true);
                witness.begin(&files, &bases, self.audience);
            }
        };
        let work = async {
            while tokio::time::timeout(Duration::from_millis(250), process.child.wait())
                .await
                .is_err()
            {
                begin();
                if let Some([ended, all]) = left::<[usize; 2]>(folder, "progress.json") {
                    self.audience.progress(&format!("{ended} of {} done", counted(all, "test")));
                }
            }
        };
        let has_heard = std::cell::Cell::new(false);
        board
            .serve(work, async |line| {
                has_heard.set(true);
                begin();
                observe(line).await
            })
            .await;
        if let Some((_, app)) = held {
            app.stop().await;
        }
        board.check_understood(&self.installation)?;
        let results: Results = left(folder, "results.json").ok_or_else(|| {
            Error::Playwright(format!("Playwright could not run:\n{}", log.tail()))
        })?;
        let failed_on_a_locator =
            |test: &TestResult| pattern!(r"waiting for (getBy\w+|locator)\(").is_match(&test.error);
        if witness.is_some() && !has_heard.get() && results.tests.iter().any(failed_on_a_locator) {
            let sign = "its tests used locators, and tenure saw none".to_owned();
            return Err(Error::UnknownPlaywright {
                version: self.installation.version.clone(),
                sign,
            });
        }
        Ok(results.named(self))
    }

    async fn furnish(&self, board: &Switchboard, plan: &Plan, is_observed: bool) -> Result<()> {
        let observer = match is_observed {
            true => {
                Some(board.observer(&self.installation, plan.watches_pages, self.audience).await?)
            }
            false => None,
        };
        board.write("except.txt", plan.except.join("\n"))?;
        let mut overlay = BTreeMap::new();
        for (index, (file, content)) in plan.overlay.iter().enumerate() {
            overlay.insert(files::tidied(file), board.write(&format!("edited-{index}"), content)?);
        }
        board.leave_order(&self.installation, json!({ "overlay": overlay, "observer": observer }))
    }

    /// A reset may need the app, so the config's web servers are started first and held up.
    async fn reset(&self) -> Result<Option<(Runner, App)>> {
        let Some(script) = &self.options.reset else { return Ok(None) };
        let (mut held, mut origin) = (None, String::new());
        if let Some(config_file) = &self.project.config_file {
            let runner = Runner::new(config_file).await?;
            let config = Config::load(&runner, "any.spec.ts").await?;
            origin = config.base_url().and_then(url::origin).unwrap_or_default();
            if config.has_web_server {
                let app = App::start(&runner, "").await?;
                held = Some((runner, app));
            }
        }
        self.audience.progress("Resetting the app");
        App::reset(script, &self.options.folder, &origin).await?;
        Ok(held)
    }

    fn command(
        &self,
        folder: &Path,
        plan: &Plan,
        runner: Option<&Runner>,
    ) -> Result<tokio::process::Command> {
        let options = self.options;
        let mut command = node_tool("node")?;
        command
            .arg("--require")
            .arg(folder.join("preload.cjs"))
            .arg(self.installation.test.join("cli.js"))
            .arg("test");
        // A shard of fewer files would be other tests.
        let shard = options.shard.filter(|_| plan.files.is_none());
        let rest = &options.runner.rest;
        command.args(shard.map(|shard| format!("--shard={shard}")));
        // Naming a file would select the tests that a filter by line leaves out.
        let is_by_line = options.filters.iter().any(|filter| pattern!(r":\d+$").is_match(filter));
        let exactly = |file: &PathBuf| {
            format!("/{}$/", regex::escape(&files::tidied(file).to_string_lossy()))
        };
        match plan.files.as_ref().filter(|_| !is_by_line) {
            Some(files) => command.args(files.iter().map(exactly)),
            None => command.args(&options.filters),
        };
        command
            .args(rest)
            .args(options.runner.projects.iter().map(|name| format!("--project={name}")));
        if !plan.except.is_empty()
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

/// What the reporter has left in the folder so far.
fn left<T: DeserializeOwned>(folder: &Path, name: &str) -> Option<T> {
    serde_json::from_slice(&std::fs::read(folder.join(name)).ok()?).ok()
}
