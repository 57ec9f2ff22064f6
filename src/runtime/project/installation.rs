//! The Playwright that a folder resolves to, and the pinned one for when that will not do.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use crate::runtime::cdp::{Browser, Fault, Page};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::process::{Group, Log, node_tool};

const LOCATE: &str = include_str!("../../../js/playwright/locate.cjs");

#[derive(Clone, Debug, Deserialize)]
pub struct Installation {
    /// The folder of `@playwright/test`.
    pub test: PathBuf,
    /// Those of `playwright` and `playwright-core`.
    pub runner: PathBuf,
    pub core: PathBuf,
    pub version: String,
    /// The source of its selector engine, if that is where tested versions keep it.
    pub engine: Option<String>,
    browser: Option<PathBuf>,
}

impl Installation {
    /// Its own selector engine. If that has drifted too far, the pinned one, with a note.
    pub async fn engine_for(
        &self,
        browser: &Browser,
        origin: &str,
    ) -> Result<(String, Option<String>)> {
        let test = async |engine: Option<String>| {
            let engine = engine.ok_or(Fault::Rejected("it was not found".to_owned()))?;
            let page = Page::open(browser, &Default::default(), &engine, origin).await?;
            let tested = page.self_test().await;
            page.close().await;
            tested.map(|()| engine)
        };
        match test(self.engine.clone()).await {
            Err(Fault::Rejected(_)) => {
                let (version, pinned) = (&self.version, Self::PINNED);
                let note = format!(
                    "Playwright {version}'s selector engine is not one tenure knows, so locators are chosen with that of {pinned}"
                );
                Ok((test(Self::pinned().await?.engine).await?, Some(note)))
            }
            tested => Ok((tested?, None)),
        }
    }
    /// The version that new projects get.
    pub const PINNED: &str = "1.66.1";

    pub async fn find(folder: &Path) -> Result<Option<Self>> {
        Self::locate(folder, "").await
    }

    /// Where Playwright would have downloaded Chromium. Asking loads it, which is slow.
    pub async fn browser(folder: &Path) -> Option<PathBuf> {
        Self::locate(folder, "browser").await.ok()??.browser
    }

    async fn locate(folder: &Path, extra: &str) -> Result<Option<Self>> {
        let mut node = node_tool("node")?;
        let output = node
            .args(["--eval", LOCATE, "--", extra])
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
        let folder = cache.join("tenure").join(format!("playwright-{}", Self::PINNED));
        files::write(&folder.join("package.json"), "{ \"private\": true }\n")?;
        match Self::find(&folder).await?.filter(|found| found.version == Self::PINNED) {
            Some(found) => Ok(found),
            None => Self::install(&folder, &[&format!("@playwright/test@{}", Self::PINNED)]).await,
        }
    }

    pub async fn install(folder: &Path, packages: &[&str]) -> Result<Self> {
        let mut npm = node_tool("npm")?;
        npm.args([
            "install",
            "--save-dev",
            "--include=dev",
            "--prefer-offline",
            "--no-audit",
            "--no-fund",
        ]);
        let log = Log::attach(npm.args(packages).current_dir(folder))?;
        let mut npm = Group::spawn(&mut npm, Duration::from_secs(2))
            .map_err(Error::file("run npm in", folder))?;
        let _ = npm.child.wait().await;
        Self::find(folder).await?.ok_or_else(|| Error::Install(log.tail()))
    }
}
