//! Finds the Playwright installed for a folder, and installs a pinned version as a fallback.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use tokio::process::Command;

use crate::runtime::cdp::{Browser, BrowserError, Page};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::process::{OutputLog, node_command, run_with_timeout};
use crate::sys::temp::TempFolder;

const LOCATE_SCRIPT: &str = include_str!("../../../js/playwright/locate.cjs");

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlaywrightInstallation {
    /// What tests import `test` from: `@playwright/test` or `playwright/test`.
    pub import_name: String,
    /// The path of that module.
    pub test: PathBuf,
    pub cli: PathBuf,
    /// The folders of `playwright` and `playwright-core`.
    pub runner: PathBuf,
    pub core: PathBuf,
    pub version: String,
    /// The source of its selector engine, if found where the tested versions keep it.
    pub engine: Option<String>,
    /// Known only if the config was loaded too.
    pub(super) browser: Option<PathBuf>,
}

impl PlaywrightInstallation {
    /// The package and the version that new projects get.
    pub const PACKAGE: &str = "@playwright/test";
    pub const PINNED_VERSION: &str = "1.66.1";

    pub async fn find(root: &Path) -> Result<Option<Self>> {
        let folder = TempFolder::new()?;
        let mut node = Self::locate_command(root, &folder)?;
        let log = OutputLog::attach(&mut node)?;
        node.kill_on_drop(true).status().await.map_err(Error::file("run node in", root))?;
        Self::read(&folder, &log)
    }

    /// Writes the installation to `folder`. Any further arguments are then run as `playwright`.
    pub(super) fn locate_command(root: &Path, folder: &TempFolder) -> Result<Command> {
        let mut node = node_command("node")?;
        node.arg(folder.write("locate.cjs", LOCATE_SCRIPT)?).current_dir(root);
        Ok(node)
    }

    pub(super) fn read(folder: &TempFolder, log: &OutputLog) -> Result<Option<Self>> {
        folder.read_json("installation.json").ok_or_else(|| {
            Error::Playwright(format!("node could not look for Playwright:\n{}", log.tail()))
        })
    }

    /// Installed into the user's cache on first use.
    pub async fn pinned() -> Result<Self> {
        let cache = dirs::cache_dir().unwrap_or_else(std::env::temp_dir);
        let folder = cache.join("tenure").join(format!("playwright-{}", Self::PINNED_VERSION));
        files::write(&folder.join("package.json"), "{ \"private\": true }\n")?;
        match Self::find(&folder).await?.filter(|found| found.version == Self::PINNED_VERSION) {
            Some(found) => Ok(found),
            None => Self::install(&folder, None).await,
        }
    }

    /// Installs the pinned version with npm, and the `extra` package too.
    pub async fn install(folder: &Path, extra: Option<&str>) -> Result<Self> {
        tracing::info!("installing Playwright in {}", folder.display());
        let mut npm = node_command("npm")?;
        npm.args(["install", "--save-dev", "--include=dev"]).current_dir(folder);
        npm.args(["--prefer-offline", "--no-audit", "--no-fund"]);
        npm.arg(format!("{}@{}", Self::PACKAGE, Self::PINNED_VERSION)).args(extra);
        let log = OutputLog::attach(&mut npm)?;
        run_with_timeout(&mut npm, std::time::Duration::MAX).await;
        let installed = Self::find(folder).await?.filter(Self::has_test_package);
        installed.ok_or_else(|| Error::Install(log.tail()))
    }

    /// False for a project that has only the `playwright` package.
    pub fn has_test_package(&self) -> bool {
        self.import_name == Self::PACKAGE
    }

    /// Where Playwright would have downloaded Chromium.
    pub async fn downloaded_browser(&self) -> Option<PathBuf> {
        if self.browser.is_some() {
            return self.browser.clone();
        }
        let mut node = node_command("node").ok()?;
        node.args(["--print", "require(process.argv[1]).chromium.executablePath()"]);
        let output = node.arg(&self.core).kill_on_drop(true).output().await.ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
    }

    /// Its own selector engine, if that passes the self-test in `browser`.
    pub async fn tested_engine(&self, browser: &Browser) -> Result<Option<String>> {
        let Some(engine) = &self.engine else { return Ok(None) };
        let page = Page::open(browser, &Default::default(), engine, "").await?;
        let tested = page.self_test().await;
        page.close().await;
        match tested {
            Ok(()) => Ok(Some(engine.clone())),
            Err(BrowserError::Rejected(why)) => {
                tracing::debug!("the selector engine failed its self-test: {why}");
                Ok(None)
            }
            Err(other) => Err(other.into()),
        }
    }

    pub fn missing(config_file: &Path) -> Error {
        let config = config_file.display();
        Error::Install(format!("  {config} is there, but @playwright/test is not installed"))
    }
}
