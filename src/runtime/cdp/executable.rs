//! Finds the Chromium executable to run.

use std::path::{Path, PathBuf};

use crate::sys::error::{Error, Result};

const ON_PATH: [&str; 6] =
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge"];
const ON_MACOS: [&str; 2] = [
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];
const ON_WINDOWS: [&str; 2] =
    [r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe"];

#[derive(Clone, Debug)]
pub struct Executable {
    pub path: PathBuf,
    /// Playwright finds this one without being told.
    pub is_playwright_default: bool,
    /// The DevTools address of a browser that is already running, which is then used instead.
    pub remote: Option<String>,
}

impl Executable {
    pub fn remote(address: &str) -> Self {
        Self { path: PathBuf::new(), is_playwright_default: true, remote: Some(address.to_owned()) }
    }

    pub fn local(path: PathBuf, is_playwright_default: bool) -> Self {
        Self { path, is_playwright_default, remote: None }
    }
}

/// The config's executable, else `CHROME_PATH`, else Playwright's download, else the system's.
pub async fn find_executable(
    configured: Option<&Path>,
    playwrights: impl Future<Output = Option<PathBuf>>,
) -> Result<Executable> {
    let from_environment = std::env::var_os("CHROME_PATH").filter(|path| !path.is_empty());
    let named = configured.map(|path| (path.to_owned(), "the Playwright config's executablePath"));
    if let Some((path, setting)) =
        named.or(from_environment.map(|path| (path.into(), "CHROME_PATH")))
    {
        let missing = |_| {
            Error::NoBrowser(format!("{setting} is {}, which is not a program", path.display()))
        };
        return Ok(Executable::local(which::which(&path).map_err(missing)?, false));
    }
    if let Some(path) = playwrights.await.and_then(find_downloaded) {
        return Ok(Executable::local(path, true));
    }
    let folders = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"]
        .into_iter()
        .filter_map(std::env::var_os);
    let on_windows =
        folders.flat_map(|folder| ON_WINDOWS.map(|program| Path::new(&folder).join(program)));
    let path = ON_PATH
        .iter()
        .chain(&ON_MACOS)
        .map(PathBuf::from)
        .chain(on_windows)
        .find_map(|name| which::which(name).ok());
    let missing = || {
        Error::NoBrowser(
            "CHROME_PATH is not set, Playwright has not downloaded Chromium, and none is on PATH"
                .to_owned(),
        )
    };
    Ok(Executable::local(path.ok_or_else(missing)?, false))
}

/// `playwright install --only-shell` leaves the headless shell beside where Chromium would be.
fn find_downloaded(chromium: PathBuf) -> Option<PathBuf> {
    if chromium.is_file() {
        return Some(chromium);
    }
    let shell_folder = chromium.ancestors().find_map(|folder| {
        let revision = folder.file_name()?.to_str()?.strip_prefix("chromium-")?;
        Some(folder.with_file_name(format!("chromium_headless_shell-{revision}")))
    })?;
    let files = walkdir::WalkDir::new(shell_folder).max_depth(2).into_iter().flatten();
    let is_shell = |path: &PathBuf| {
        path.file_stem()
            .is_some_and(|name| name == "headless_shell" || name == "chrome-headless-shell")
    };
    files.map(|entry| entry.into_path()).find(|path| path.is_file() && is_shell(path))
}
