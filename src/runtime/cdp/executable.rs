//! Finds the Chromium executable to run.

use std::path::{Path, PathBuf};

use super::ContextOptions;
use crate::sys::error::{Error, Result};

const ON_PATH: [&str; 6] =
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge"];
const ON_MACOS: [&str; 2] = [
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];
const ON_WINDOWS: [&str; 2] =
    [r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe"];

#[derive(Clone, Debug, Default)]
pub struct Executable {
    /// Empty if the browser is remote, or if finding one is left to Playwright.
    pub path: PathBuf,
    /// Playwright would not find this one without being told.
    is_custom: bool,
    /// The DevTools address of a browser that is already running, which is then used instead.
    pub remote: Option<String>,
    /// Why it is not the browser that the config asks for.
    pub note: Option<String>,
}

impl Executable {
    pub fn remote(address: &str) -> Self {
        Self { remote: Some(address.to_owned()), ..Self::default() }
    }

    pub fn is_left_to_playwright(&self) -> bool {
        self.remote.is_none() && self.path.as_os_str().is_empty()
    }

    /// The `executablePath` that makes Playwright launch this browser, if it needs one.
    pub fn path_for_playwright(&self) -> Option<&Path> {
        self.is_custom.then_some(&self.path)
    }

    fn custom(path: PathBuf) -> Self {
        Self { path, is_custom: true, ..Self::default() }
    }

    fn from_setting(setting: &str, path: &Path) -> Result<Self> {
        which::which(path).map(Self::custom).map_err(|_| {
            Error::NoBrowser(format!("{setting} is {}, which is not a program", path.display()))
        })
    }
}

/// The config's executable, else its channel's, else `CHROME_PATH`, else Playwright's download,
/// else the system's. Only `CHROME_PATH` can stand in for a channel that is not installed.
pub async fn find_executable(
    options: &ContextOptions,
    download: impl Future<Output = Option<PathBuf>>,
) -> Result<Executable> {
    let launch = &options.launch_options;
    if let Some(path) = &launch.executable_path {
        return Executable::from_setting("the Playwright config's executablePath", path);
    }
    // The channel `chromium` is Playwright's download.
    let channel = launch.channel.as_ref().filter(|channel| *channel != "chromium");
    if let Some(path) = channel.and(launch.channel_path.clone()).filter(|path| path.is_file()) {
        return Ok(Executable { path, ..Executable::default() });
    }
    let missing = channel.map(|name| format!("config's channel \"{name}\" is not installed"));
    if let Some(path) = std::env::var_os("CHROME_PATH").filter(|path| !path.is_empty()) {
        let note = missing.map(|missing| format!("The {missing}, so CHROME_PATH is used"));
        return Ok(Executable { note, ..Executable::from_setting("CHROME_PATH", path.as_ref())? });
    }
    if let Some(missing) = missing {
        return Err(Error::NoBrowser(format!("the {missing}")));
    }
    if let Some(path) = download.await.and_then(find_downloaded) {
        return Ok(Executable { path, ..Executable::default() });
    }
    let folders = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].map(std::env::var_os);
    let mut programs: Vec<PathBuf> = ON_PATH.iter().chain(&ON_MACOS).map(PathBuf::from).collect();
    for folder in folders.iter().flatten() {
        programs.extend(ON_WINDOWS.map(|program| Path::new(folder).join(program)));
    }
    let found = programs.iter().find_map(|program| which::which(program).ok());
    let why = "CHROME_PATH is not set, Playwright has not downloaded Chromium, and none is on PATH";
    found.map(Executable::custom).ok_or_else(|| Error::NoBrowser(why.to_owned()))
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

#[tokio::test]
async fn an_installed_channel_wins_over_playwrights_download() {
    let installed = std::env::current_exe().unwrap();
    let launch = serde_json::json!({ "channel": "msedge", "channelPath": installed });
    let options = serde_json::from_value(serde_json::json!({ "launchOptions": launch })).unwrap();
    let found = find_executable(&options, async { Some("chromium".into()) }).await.unwrap();
    assert_eq!((&found.path, found.path_for_playwright()), (&installed, None));
}
