//! Makes a minimal Playwright project in a folder that has none.

use std::path::Path;

use super::{EnvironmentOptions, Project};
use crate::formats::emit::minimal_config;
use crate::runtime::cdp::{ContextOptions, Executable, find_executable};
use crate::runtime::playwright::PlaywrightInstallation;
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::ui::Ui;

const IGNORED: [&str; 2] = ["node_modules/", "test-results/"];
const OTHER_LOCK_FILES: [&str; 4] = ["pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];

/// Returns the files that it wrote or changed.
pub async fn set_up(
    project: &mut Project,
    base_url: &str,
    options: &EnvironmentOptions,
    ui: &dyn Ui,
) -> Result<Vec<&'static str>> {
    let root = project.root.clone();
    let installed = PlaywrightInstallation::find(&root).await?;
    let browser = match &options.cdp {
        Some(address) => Executable::remote(address),
        None => find_browser(installed.as_ref()).await?,
    };
    ui.announce("No Playwright project here, so setting up a minimal one");
    let config = minimal_config(base_url, browser.path_for_playwright())?;
    let mut written = Vec::new();
    if !installed.is_some_and(|found| found.has_test_package()) {
        if let Some(lock) = OTHER_LOCK_FILES.iter().find(|lock| root.join(lock).exists()) {
            return Err(Error::Install(format!(
                "  this folder has {lock}, so add @playwright/test with that package \
                    manager instead of npm"
            )));
        }
        if !root.join("package.json").exists() {
            files::write(
                &root.join("package.json"),
                "{\n  \"private\": true,\n  \"scripts\": {\n    \"test\": \"playwright test\"\n  }\n}\n",
            )?;
        }
        let has_types = root.join("node_modules/@types/node").exists();
        PlaywrightInstallation::install(&root, (!has_types).then_some("@types/node@20")).await?;
        written.push("package.json");
    }
    let config_file = root.join("playwright.config.ts");
    files::write(&config_file, config)?;
    written.push("playwright.config.ts");
    written.extend(ignore_build_output(&root)?.then_some(".gitignore"));
    project.config_file = Some(config_file);
    Ok(written)
}

/// Before a project exists, an earlier `playwright install` may still have left a browser.
async fn find_browser(installed: Option<&PlaywrightInstallation>) -> Result<Executable> {
    let options = ContextOptions::default();
    let found = find_executable(&options, async { installed?.downloaded_browser().await }).await;
    if found.is_ok() || installed.is_some() {
        return found;
    }
    let download =
        async { PlaywrightInstallation::pinned().await.ok()?.downloaded_browser().await };
    find_executable(&options, download).await
}

/// Appends any missing entries to `.gitignore`, and returns whether it changed the file.
pub fn ignore_build_output(root: &Path) -> Result<bool> {
    let path = root.join(".gitignore");
    let mut content = if path.exists() {
        std::fs::read(&path).map_err(Error::file("read", &path))?
    } else {
        Vec::new()
    };
    let text = String::from_utf8_lossy(&content).into_owned();
    let is_new = |rule: &&str| {
        !text.lines().any(|line| line.trim().trim_matches('/') == rule.trim_matches('/'))
    };
    let missing: Vec<&str> = IGNORED.into_iter().filter(is_new).collect();
    if missing.is_empty() {
        return Ok(false);
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let opening = if text.is_empty() || text.ends_with('\n') { "" } else { line_end };
    content.extend(format!("{opening}{}{line_end}", missing.join(line_end)).bytes());
    files::write(&path, content).map(|()| true)
}
