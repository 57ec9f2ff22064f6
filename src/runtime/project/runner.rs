//! Starts the project's own `playwright test` under a temporary config that wraps the real one.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::{TempDir, TempPath};
use tenure_core::text::js;
use tokio::process::Command;

use super::PlaywrightInstallation;
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::process::{OutputLog, ProcessGroup, node_command};

const WRAPPER: &str = include_str!("../../../js/playwright/config.mjs");
const SCRIPTS: [(&str, &str); 3] = [
    ("keep-servers.cjs", include_str!("../../../js/playwright/keep-servers.cjs")),
    ("reporter.cjs", include_str!("../../../js/playwright/reporter.cjs")),
    ("verbatim.cjs", include_str!("../../../js/playwright/verbatim.cjs")),
];

/// Playwright stops its browsers and web servers itself when it is interrupted.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);

pub struct PlaywrightRunner {
    pub installation: PlaywrightInstallation,
    pub root: PathBuf,
    /// Outside the project, because Playwright's output holds typed passwords.
    pub(super) scratch: TempDir,
    /// Beside the real config, so that its relative paths keep their meaning.
    wrapper: TempPath,
}

impl PlaywrightRunner {
    pub async fn new(config_file: &Path) -> Result<Self> {
        let root = config_file.parent().unwrap_or(Path::new(".")).to_owned();
        let installation = PlaywrightInstallation::find(&root).await?.ok_or_else(|| {
            Error::Install(format!(
                "  {} is there, but @playwright/test is not installed",
                config_file.display()
            ))
        })?;
        let scratch = tempfile::Builder::new().prefix("tenure-").tempdir();
        let scratch = scratch.map_err(Error::file("write in", &std::env::temp_dir()))?;
        for (name, source) in SCRIPTS {
            std::fs::write(scratch.path().join(name), source)
                .map_err(Error::file("write in", scratch.path()))?;
        }
        let import = js::string(&format!("./{}", files::relative(config_file, &root)));
        let source =
            format!("import base from {import};\n{WRAPPER}\nexport default adapt(base);\n");
        let extension = config_file.extension().unwrap_or_default().to_string_lossy();
        let wrapper = create_hidden_file(&root, &format!(".config.{extension}"), &source)?;
        Ok(Self { installation, root, scratch, wrapper })
    }

    /// `order` is read by `js/playwright/config.mjs`.
    pub(super) fn command(&self, mut order: Value) -> Result<Command> {
        let runner = self.installation.test.join("cli.js");
        order["root"] = json!(self.root);
        order["scratch"] = json!(self.scratch.path());
        order["runner"] = json!(runner);
        let mut command = node_command("node")?;
        command.arg(runner).args(["test", "--config"]).arg(&self.wrapper);
        command.current_dir(&self.root).env("TENURE_ORDER", order.to_string());
        Ok(command)
    }

    /// Makes a `playwright test` command use the project's config without starting its web servers.
    pub fn without_web_servers(&self, command: &mut Command) {
        command.arg("--config").arg(&self.wrapper);
        command.env("TENURE_ORDER", json!({ "job": "run" }).to_string());
    }

    pub(super) fn start(&self, command: &mut Command) -> Result<(ProcessGroup, OutputLog)> {
        let log = OutputLog::attach(command)?;
        Ok((
            ProcessGroup::spawn(command, SHUTDOWN_GRACE)
                .map_err(Error::file("run Playwright in", &self.root))?,
            log,
        ))
    }

    /// Runs `command` and reads the JSON file that it leaves in the scratch folder.
    pub(super) async fn run_and_read_json<T: serde::de::DeserializeOwned>(
        &self,
        command: &mut Command,
        file: &str,
        failure: &str,
    ) -> Result<T> {
        let path = self.scratch.path().join(file);
        let _ = std::fs::remove_file(&path);
        let (mut process, log) = self.start(command)?;
        let _ = process.child.wait().await;
        let text = std::fs::read_to_string(&path)
            .map_err(|_| Error::Playwright(format!("{failure}:\n{}", log.tail())))?;
        serde_json::from_str(&text).map_err(|error| {
            Error::Playwright(format!("{failure}: {}", files::describe_json_error(&error)))
        })
    }
}

/// Its name matches no test pattern, so it is harmless if a killed run leaves it behind.
pub(super) fn create_hidden_file(folder: &Path, suffix: &str, content: &str) -> Result<TempPath> {
    let create = || {
        let mut file =
            tempfile::Builder::new().prefix(".tenure-").suffix(suffix).tempfile_in(folder)?;
        file.write_all(content.as_bytes())?;
        Ok(file.into_temp_path())
    };
    create().map_err(Error::file("write in", folder))
}
