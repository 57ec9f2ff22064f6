//! Makes a minimal Playwright project in a folder that has none.

use std::path::Path;

use super::{PlaywrightInstallation, Project};
use crate::sys::error::{Error, Result};
use crate::sys::files;

const IGNORED: [&str; 2] = ["node_modules/", "test-results/"];
const OTHER_LOCK_FILES: [&str; 4] = ["pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];

/// `config` is the text of its Playwright config. Returns the files that it wrote or changed.
pub async fn set_up(project: &mut Project, config: &str) -> Result<Vec<&'static str>> {
    let root = project.root.clone();
    let mut written = Vec::new();
    if PlaywrightInstallation::find(&root).await?.is_none() {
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
        let playwright = format!("@playwright/test@{}", PlaywrightInstallation::PINNED_VERSION);
        let has_types = root.join("node_modules/@types/node").exists();
        PlaywrightInstallation::install(
            &root,
            &[&playwright, "@types/node@20"][..if has_types { 1 } else { 2 }],
        )
        .await?;
        written.push("package.json");
    }
    let config_file = root.join("playwright.config.ts");
    files::write(&config_file, config)?;
    written.push("playwright.config.ts");
    written.extend(ignore_build_output(&root)?.then_some(".gitignore"));
    project.config_file = Some(config_file);
    Ok(written)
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
