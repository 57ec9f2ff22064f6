//! Finds the Playwright installed for a folder, and installs a pinned version as a fallback.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use crate::runtime::cdp::{Browser, BrowserError, Page};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::process::{OutputLog, ProcessGroup, node_command};

const LOCATE_SCRIPT: &str = include_str!("../../../js/playwright/locate.cjs");

#[derive(Clone, Debug, Deserialize)]
pub struct PlaywrightInstallation {
    /// The folder of `@playwright/test`.
    pub test: PathBuf,
    /// The folders of `playwright` and `playwright-core`.
    pub runner: PathBuf,
    pub core: PathBuf,
    pub version: String,
    /// The source of its selector engine, if found where the tested versions keep it.
    pub engine: Option<String>,
    browser: Option<PathBuf>,
}

impl PlaywrightInstallation {
    /// Its own selector engine. If that fails the self-test, the pinned engine and a note.
    pub async fn selector_engine(
        &self,
        browser: &Browser,
        origin: &str,
    ) -> Result<(String, Option<String>)> {
        let test = async |engine: Option<String>| {
            let engine = engine.ok_or(BrowserError::Rejected("it was not found".to_owned()))?;
            let page = Page::open(browser, &Default::default(), &engine, origin).await?;
            let tested = page.self_test().await;
            page.close().await;
            tested.map(|()| engine)
        };
        match test(self.engine.clone()).await {
            Err(BrowserError::Rejected(_)) => {
                let (version, pinned) = (&self.version, Self::PINNED_VERSION);
                let note = format!(
                    "Playwright {version}'s selector engine is not supported, so locators are chosen with the engine of {pinned}"
                );
                Ok((test(Self::pinned().await?.engine).await?, Some(note)))
            }
            tested => Ok((tested?, None)),
        }
    }
    /// The version that new projects get.
    pub const PINNED_VERSION: &str = "1.66.1";

    pub async fn find(folder: &Path) -> Result<Option<Self>> {
        Self::locate(folder, "").await
    }

    /// Where Playwright would have downloaded Chromium. This is slow, since it loads Playwright.
    pub async fn browser(folder: &Path) -> Option<PathBuf> {
        Self::locate(folder, "browser").await.ok()??.browser
    }

    async fn locate(folder: &Path, extra: &str) -> Result<Option<Self>> {
        let mut node = node_command("node")?;
        let output = node
            .args(["--eval", LOCATE_SCRIPT, "--", extra])
            .current_dir(folder)
            .kill_on_drop(true)
            .output()
            .await;
        let output = output.map_err(Error::file("run node in", folder))?;
        serde_json::from_slice(&output.stdout).map_err(|_| {
            Error::Playwright(format!(
                "node could not look for Playwright: {}",
                String::from_utf8_lossy(&output.stderr)
            ))
        })
    }

    /// Installed into the user's cache on first use.
    pub async fn pinned() -> Result<Self> {
        let cache = dirs::cache_dir().unwrap_or_else(std::env::temp_dir);
        let folder = cache.join("tenure").join(format!("playwright-{}", Self::PINNED_VERSION));
        files::write(&folder.join("package.json"), "{ \"private\": true }\n")?;
        match Self::find(&folder).await?.filter(|found| found.version == Self::PINNED_VERSION) {
            Some(found) => Ok(found),
            None => {
                Self::install(&folder, &[&format!("@playwright/test@{}", Self::PINNED_VERSION)])
                    .await
            }
        }
    }

    pub async fn install(folder: &Path, packages: &[&str]) -> Result<Self> {
        let mut npm = node_command("npm")?;
        npm.args([
            "install",
            "--save-dev",
            "--include=dev",
            "--prefer-offline",
            "--no-audit",
            "--no-fund",
        ]);
        let log = OutputLog::attach(npm.args(packages).current_dir(folder))?;
        let mut npm = ProcessGroup::spawn(&mut npm, Duration::from_secs(2))
            .map_err(Error::file("run npm in", folder))?;
        let _ = npm.child.wait().await;
        Self::find(folder).await?.ok_or_else(|| Error::Install(log.tail()))
    }
}
