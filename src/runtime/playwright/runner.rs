//! Starts the project's own `playwright test`, and reads what its reporter writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tenure_core::text::js;
use tenure_core::timeouts;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{ChildStdout, Command};

use super::versions::Feature;
use super::{PlaywrightInstallation, RunContext, SuiteResults};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::process::{OutputLog, ProcessGroup, node_command};
use crate::sys::temp::{HiddenFile, TempFolder};
use crate::sys::ui::Ui;

const WRAPPER: &str = include_str!("../../../js/playwright/config.mjs");
const SCRIPTS: [(&str, &str); 16] = [
    ("certificate-proxy.cjs", include_str!("../../../js/playwright/certificate-proxy.cjs")),
    ("keep-servers.cjs", include_str!("../../../js/playwright/keep-servers.cjs")),
    ("reporter.cjs", include_str!("../../../js/playwright/reporter.cjs")),
    ("verbatim.cjs", include_str!("../../../js/playwright/verbatim.cjs")),
    ("deadlines.cjs", include_str!("../../../js/worker/deadlines.cjs")),
    ("instrument.cjs", include_str!("../../../js/worker/instrument.cjs")),
    ("locator-calls.cjs", include_str!("../../../js/worker/locator-calls.cjs")),
    ("preload.cjs", include_str!("../../../js/worker/preload.cjs")),
    ("queries.cjs", include_str!("../../../js/worker/queries.cjs")),
    ("rpc.cjs", include_str!("../../../js/worker/rpc.cjs")),
    ("any-frame.cjs", include_str!("../../../js/worker/any-frame.cjs")),
    ("hold.cjs", include_str!("../../../js/worker/hold.cjs")),
    ("traffic.cjs", include_str!("../../../js/worker/traffic.cjs")),
    ("versions.cjs", include_str!("../../../js/worker/versions.cjs")),
    ("sockets.js", include_str!("../../../js/page/sockets.js")),
    ("activity.js", include_str!("../../../js/page/activity.js")),
];

/// They come last, so that they win over the user's. A run must change no file of the project.
const FIXED_FLAGS: [&str; 4] =
    ["--retries=0", "--trace=off", "--repeat-each=1", "--global-timeout=0"];

/// How `js/playwright/config.mjs` changes the project's config. Projects are given by index.
#[derive(Serialize)]
#[serde(tag = "mode", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ConfigMode<'a> {
    /// Reports the config, and which projects would run a test of this name.
    Describe { file_name: &'a str },
    /// Starts the web servers that these projects need, and keeps them running.
    Serve { projects: &'a [usize] },
    /// Runs tests against web servers that are already up.
    WithoutServers,
    /// As it is, but that no snapshot is written.
    Run,
    /// Like `WithoutServers`, for the files that match the regular expression `test_file`.
    Prove {
        project: usize,
        test_file: &'a str,
        max_failures: usize,
        base_url: &'a str,
        executable_path: Option<&'a Path>,
        cdp: Option<&'a str>,
    },
}

/// It runs one set of tests at a time, since all runs share its folder.
pub struct PlaywrightRunner {
    pub installation: PlaywrightInstallation,
    pub root: PathBuf,
    config_file: Option<PathBuf>,
    /// Scripts and output. It is outside the project, because the output holds typed passwords.
    pub folder: TempFolder,
}

pub struct PlaywrightProcess {
    pub group: ProcessGroup,
    pub log: OutputLog,
    wrapper: Option<HiddenFile>,
}

impl PlaywrightProcess {
    pub fn spawn(mut command: Command) -> Result<Self> {
        let log = OutputLog::attach(&mut command)?;
        let spawned = ProcessGroup::spawn(&mut command, timeouts::PLAYWRIGHT_EXIT);
        let folder = command.as_std().get_current_dir().unwrap_or(Path::new("."));
        let group = spawned.map_err(Error::file("run Playwright in", folder))?;
        Ok(Self { group, log, wrapper: None })
    }

    /// The wrapper is written beside the real config, so that relative paths keep their meaning.
    fn spawn_wrapped(
        mut command: Command,
        config_file: &Path,
        mode: &ConfigMode,
        folder: &TempFolder,
    ) -> Result<Self> {
        let root = config_file.parent().unwrap_or(Path::new("."));
        let import = js::string(&format!("./{}", files::relative(config_file, root)));
        let source =
            format!("import base from {import};\n{WRAPPER}\nexport default adapt(base);\n");
        let suffix = format!(".config.{}", config_file.extension().unwrap_or_default().display());
        let wrapper = folder.write_hidden(root, &suffix, &source)?;

        let mut settings = json!(mode);
        settings["root"] = json!(root);
        settings["folder"] = json!(folder.path());
        command.arg("--config").arg(wrapper.path()).env("TENURE_WRAPPER", settings.to_string());
        Ok(Self { wrapper: Some(wrapper), ..Self::spawn(command)? })
    }

    pub async fn wait(&mut self) {
        let _ = self.group.child.wait().await;
    }

    /// Whether it ends within `limit`.
    pub async fn ends_within(&mut self, limit: Duration) -> bool {
        tokio::time::timeout(limit, self.wait()).await.is_ok()
    }
}

/// A script that is talked to in lines. Its input is a pipe, and its errors go to the log.
pub struct ScriptProcess {
    pub group: ProcessGroup,
    pub log: OutputLog,
    output: Option<Lines<BufReader<ChildStdout>>>,
}

impl ScriptProcess {
    /// `None` once it has ended.
    pub async fn read_line(&mut self) -> Option<String> {
        self.output.as_mut()?.next_line().await.ok()?
    }
}

impl PlaywrightRunner {
    pub fn new(
        installation: PlaywrightInstallation,
        root: &Path,
        config_file: Option<&Path>,
    ) -> Result<Self> {
        Self::in_folder(TempFolder::new()?, installation, root, config_file)
    }

    fn in_folder(
        folder: TempFolder,
        installation: PlaywrightInstallation,
        root: &Path,
        config_file: Option<&Path>,
    ) -> Result<Self> {
        installation.ensure_recent()?;
        for (name, source) in SCRIPTS {
            folder.write(name, source)?;
        }
        let config_file = config_file.map(Path::to_owned);
        Ok(Self { installation, root: root.to_owned(), config_file, folder })
    }

    /// Finds Playwright and loads the config with it, in one Node process. `file_name` is the name
    /// of a test file to be written.
    pub async fn with_config<T: DeserializeOwned>(
        root: &Path,
        config_file: &Path,
        file_name: &str,
    ) -> Result<(Self, T)> {
        tracing::info!("loading {}", config_file.display());
        let folder = TempFolder::new()?;
        let mut command = PlaywrightInstallation::locate_command(root, &folder)?;
        command.arg("test");
        let mode = ConfigMode::Describe { file_name };
        let mut process = PlaywrightProcess::spawn_wrapped(command, config_file, &mode, &folder)?;
        process.wait().await;
        let installation = PlaywrightInstallation::read(&folder, &process.log)?
            .ok_or_else(|| PlaywrightInstallation::missing(config_file))?;

        let failure = "the Playwright config could not be loaded";
        let text = std::fs::read_to_string(folder.join("config.json"))
            .map_err(|_| installation.failure(failure, &process.log))?;
        let config = serde_json::from_str(&text).map_err(|error| {
            Error::Playwright(format!("{failure}: {}", files::describe_json_error(&error)))
        })?;
        Ok((Self::in_folder(folder, installation, root, Some(config_file))?, config))
    }

    /// `playwright test`. With `preload`, the settings of `js/worker/preload.cjs`, its processes
    /// can be observed and can read edited files.
    pub fn command(&self, preload: Option<Value>) -> Result<Command> {
        let mut command = node_command("node")?;
        if let Some(settings) = preload {
            self.write_settings("settings.json", settings)?;
            command.arg("--require").arg(self.folder.join("preload.cjs"));
        }
        command.arg(&self.installation.cli).arg("test").current_dir(&self.root);
        Ok(command)
    }

    /// The `overlay` of the preload's settings, by which Playwright reads these texts in place of
    /// their files'.
    pub fn overlay<'a>(
        &self,
        edits: impl IntoIterator<Item = (&'a PathBuf, &'a [u8])>,
    ) -> Result<Value> {
        let mut overlay = BTreeMap::new();
        for (index, (file, content)) in edits.into_iter().enumerate() {
            let edited = self.folder.write(&format!("edited-{index}"), content)?;
            overlay.insert(files::normalize_path(file), edited);
        }
        Ok(json!(overlay))
    }

    /// Runs one of `SCRIPTS`, whose first argument is the path of Playwright's test module.
    pub fn script_command(&self, name: &str) -> Result<Command> {
        let mut node = node_command("node")?;
        node.arg(self.folder.join(name)).arg(&self.installation.test).current_dir(&self.root);
        Ok(node)
    }

    pub fn start_script(&self, mut command: Command) -> Result<ScriptProcess> {
        let log = OutputLog::attach(&mut command)?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let spawned = ProcessGroup::spawn(&mut command, Duration::ZERO);
        let mut group = spawned.map_err(Error::file("run node in", &self.root))?;
        let output = group.child.stdout.take().map(|pipe| BufReader::new(pipe).lines());
        Ok(ScriptProcess { group, log, output })
    }

    /// Writes the settings for an observed script, and adds where Playwright's packages are.
    pub fn write_settings(&self, name: &str, mut settings: Value) -> Result<()> {
        let PlaywrightInstallation { test, runner, core, .. } = &self.installation;
        settings["packages"] = json!({ "test": test, "runner": runner, "core": core });
        self.folder.write(name, settings.to_string()).map(drop)
    }

    fn start(&self, mut command: Command, mode: Option<ConfigMode>) -> Result<PlaywrightProcess> {
        if let Some(config_file) = &self.config_file {
            if let Some(mode) = mode {
                return PlaywrightProcess::spawn_wrapped(command, config_file, &mode, &self.folder);
            }
            command.arg("--config").arg(config_file);
        }
        PlaywrightProcess::spawn(command)
    }

    /// Starts the web servers of `projects`, which run until the process's input closes. Returns
    /// the environment variables that they set for tests. `origin` is named if they fail.
    pub async fn serve(
        &self,
        projects: &[usize],
        origin: &str,
    ) -> Result<(PlaywrightProcess, Vec<(String, String)>)> {
        tracing::info!("starting the config's web servers");
        self.folder.remove("servers.json");
        let mut command = self.command(None)?;
        command.arg("--pass-with-no-tests").stdin(Stdio::piped());
        let mut process = self.start(command, Some(ConfigMode::Serve { projects }))?;
        // Waiting for a child closes its input.
        while matches!(process.group.child.try_wait(), Ok(None)) {
            if let Some(variables) = self.folder.read_json("servers.json") {
                // The run of the tests writes a wrapper of the same name.
                process.wrapper = None;
                return Ok((process, variables));
            }
            tokio::time::sleep(timeouts::POLL).await;
        }
        let cause = format!("the config's webServer did not start:\n{}", process.log.tail());
        Err(Error::Unreachable { origin: origin.to_owned(), cause })
    }

    /// Runs the tests that `command` selects. Without a `mode`, the config is used as it is.
    /// `on_tick` is called a few times each second.
    pub async fn run_tests(
        &self,
        mut command: Command,
        mode: Option<ConfigMode<'_>>,
        on_tick: impl Fn(),
    ) -> Result<SuiteResults> {
        tracing::info!("running playwright test");
        let limit =
            if let Some(ConfigMode::Prove { max_failures, .. }) = mode { max_failures } else { 0 };
        // Without the option, only the wrapped config can keep snapshots from being written.
        let has_option = self.installation.minor_version().has(Feature::SnapshotModes);
        let mode = mode.or((!has_option).then_some(ConfigMode::Run));
        command.args(has_option.then_some("--update-snapshots=none"));
        command.args(FIXED_FLAGS).arg(format!("--max-failures={limit}"));
        command.arg("--output").arg(self.folder.join("output"));
        command.arg("--reporter").arg(self.folder.join("reporter.cjs"));
        let mut process = self.start(command, mode)?;
        while !process.ends_within(timeouts::PROGRESS_POLL).await {
            on_tick();
        }
        let results: Option<SuiteResults> = self.folder.read_json("results.json");
        for file in ["plan.json", "progress.json", "results.json"] {
            self.folder.remove(file);
        }
        self.ensure_supported()?;
        let failure = || self.installation.failure("Playwright could not run", &process.log);
        Ok(results.ok_or_else(failure)?.with_test_names(&self.root))
    }

    /// Tells `context` which files and base URLs the current run has. False until it has begun.
    pub fn report_start(&self, context: &RunContext, ui: &dyn Ui) -> bool {
        let plan: Option<(Vec<PathBuf>, Vec<String>)> = self.folder.read_json("plan.json");
        plan.map(|(files, base_urls)| context.start_run(&files, &base_urls, ui)).is_some()
    }

    /// How many tests of the current run have ended, and how many it has.
    pub fn progress(&self) -> Option<(usize, usize)> {
        self.folder.read_json("progress.json")
    }

    /// Fails if an observed process found that a private API of Playwright is gone.
    pub fn ensure_supported(&self) -> Result<()> {
        match std::fs::read_to_string(self.folder.join("unknown.txt")) {
            Ok(member) => Err(self.installation.unsupported(format!("it has no {member}"))),
            Err(_) => Ok(()),
        }
    }
}
