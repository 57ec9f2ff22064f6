//! One `playwright test`. Its scripts, edited files and output are kept outside the project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::net::TcpListener;

use super::{Line, Results, Suite, Witness};
use crate::browser::probe_loader;
use crate::error::{Error, Result};
use crate::flow::url;
use crate::process::{Group, Log, node_tool};
use crate::project::{App, Config, Runner};
use crate::text::counted;

const SCRIPTS: [(&str, &str); 8] = [
    ("deadlines.cjs", include_str!("../../js/suite/deadlines.cjs")),
    ("preload.cjs", include_str!("../../js/suite/preload.cjs")),
    ("observe.cjs", include_str!("../../js/suite/observe.cjs")),
    ("chains.cjs", include_str!("../../js/suite/chains.cjs")),
    ("converse.cjs", include_str!("../../js/suite/converse.cjs")),
    ("inspect.cjs", include_str!("../../js/suite/inspect.cjs")),
    ("reporter.cjs", include_str!("../../js/suite/reporter.cjs")),
    ("stir.js", include_str!("../../js/page/stir.js")),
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
        let temporary = std::env::temp_dir();
        let scratch = tempfile::Builder::new()
            .prefix("tenure-")
            .tempdir()
            .map_err(Error::file("write in", &temporary))?;
        let folder = &scratch.path().canonicalize().map_err(Error::file("write in", &temporary))?;
        let cannot_listen = |error| {
            Error::Playwright(format!(
                "cannot listen on 127.0.0.1 for the tests' questions: {error}"
            ))
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(cannot_listen)?;
        let token = token()?;
        let port = listener.local_addr().map_err(cannot_listen)?.port();
        let observer = witness
            .map(|_| json!({ "port": port, "token": token, "watchesTimers": plan.watches_pages }));
        self.furnish(folder, plan, observer).await?;

        let held = self.reset().await?;
        let mut command = self.command(folder, plan, held.as_ref().map(|held| &held.0))?;
        let log = Log::attach(&mut command)?;
        let mut process = Group::spawn(&mut command, GRACE)
            .map_err(Error::file("run Playwright in", self.root()))?;
        let mut lines = FuturesUnordered::new();
        let mut tick = tokio::time::interval(Duration::from_millis(250));
        let mut has_begun = false;
        loop {
            tokio::select! {
                _ = process.child.wait() => break,
                Ok((stream, _)) = listener.accept() => lines.push(async {
                    if let Some(line) = Line::open(stream, &token).await {
                        observe(line).await;
                    }
                }),
                Some(()) = lines.next() => {}
                _ = tick.tick() => {
                    if let Some([ended, all]) = left::<[usize; 2]>(folder, "progress.json") {
                        self.audience.progress(&format!("{ended} of {} done", counted(all, "test")));
                    }
                }
            }
            if let Some(witness) = witness.filter(|_| !has_begun)
                && let Some((files, bases)) =
                    left::<(Vec<PathBuf>, Vec<String>)>(folder, "plan.json")
            {
                has_begun = true;
                witness.begin(&files, &bases, self.audience);
            }
        }
        // An observer may still be noting how the last use ended.
        let _ = tokio::time::timeout(Duration::from_secs(2), lines.collect::<()>()).await;
        if let Some((_, app)) = held {
            app.stop().await;
        }
        let results: Results = left(folder, "results.json").ok_or_else(|| {
            Error::Playwright(format!("Playwright could not run:\n{}", log.tail()))
        })?;
        Ok(results.named(self))
    }

    async fn furnish(
        &self,
        folder: &Path,
        plan: &Plan,
        observer: Option<serde_json::Value>,
    ) -> Result<()> {
        let write = |name: &str, content: &[u8]| {
            std::fs::write(folder.join(name), content)
                .map(|()| folder.join(name))
                .map_err(Error::file("write in", folder))
        };
        for (name, source) in SCRIPTS {
            write(name, source.as_bytes())?;
        }
        if observer.is_some() {
            write("probe.js", probe_loader(&self.engine().await?).as_bytes())?;
        }
        write("except.txt", plan.except.join("\n").as_bytes())?;
        let mut overlay = BTreeMap::new();
        for (index, (file, content)) in plan.overlay.iter().enumerate() {
            overlay.insert(file, write(&format!("edited-{index}"), content)?);
        }
        let packages = json!({ "test": self.installation.test, "runner": self.installation.runner, "core": self.installation.core });
        write(
            "order.json",
            json!({ "overlay": overlay, "observer": observer, "packages": packages })
                .to_string()
                .as_bytes(),
        )?;
        Ok(())
    }

    async fn engine(&self) -> Result<String> {
        if let Some(engine) = &self.installation.engine {
            return Ok(engine.clone());
        }
        let pinned = crate::project::Installation::pinned().await?;
        self.audience.announce(&format!(
            "The selector engine of Playwright {} was not found, so that of {} reads the pages",
            self.installation.version, pinned.version
        ));
        pinned
            .engine
            .ok_or_else(|| Error::Playwright("no selector engine could be loaded".to_owned()))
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
                let app = App::start(&runner, true, "").await?;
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
        let all = &options.runner.rest;
        let is_shard = |index: usize| {
            all[index].starts_with("--shard") || index > 0 && all[index - 1] == "--shard"
        };
        let rest = all
            .iter()
            .enumerate()
            .filter(|(index, _)| plan.files.is_none() || !is_shard(*index))
            .map(|(_, argument)| argument);
        match &plan.files {
            Some(files) => command.args(
                files.iter().map(|file| format!("/{}$/", regex::escape(&file.to_string_lossy()))),
            ),
            None => command.args(&options.filters),
        };
        command
            .args(rest)
            .args(options.runner.projects.iter().map(|name| format!("--project={name}")));
        if !plan.except.is_empty()
            && !all
                .iter()
                .any(|each| each.starts_with("--shard") || each.starts_with("--test-list"))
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

/// Any local process can connect to the port, but only this run's can read the token.
fn token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Playwright(format!("no random numbers: {error}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
