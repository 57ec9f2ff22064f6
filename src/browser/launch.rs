//! Starts a headless Chromium with a profile of its own.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tokio::process::Command;

use super::cdp::Session;
use super::context::LaunchOptions;
use crate::error::{Error, Result};
use crate::process::{Group, Log};

const START_LIMIT: Duration = Duration::from_secs(30);

const SWITCHES: &[&str] = &[
    "--headless",
    "--remote-debugging-port=0",
    "--no-startup-window",
    "--no-first-run",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
    // No traffic but the app's.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-field-trial-config",
    "--disable-sync",
    "--disable-breakpad",
    // The page behaves as it will under Playwright.
    "--disable-back-forward-cache",
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-prompt-on-repost",
    "--disable-dev-shm-usage",
    "--allow-pre-commit-input",
    "--hide-scrollbars",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    // Every frame stays in its page's process, where one session reaches it.
    "--disable-site-isolation-trials",
    "--disable-features=IsolateSandboxedIframes,PaintHolding,HttpsUpgrades,Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI",
];

pub struct Browser {
    pub(super) session: Session,
    pub endpoint: String,
    // In this order: the process must be gone before its profile can be removed.
    _process: Group,
    profile: Profile,
}

struct Profile(TempDir);

impl Drop for Profile {
    /// Chromium keeps its socket in a temporary folder of its own, and leaves that when killed.
    fn drop(&mut self) {
        let Ok(socket) = self.0.path().join("SingletonSocket").read_link() else { return };
        let _ = std::fs::remove_file(socket.with_file_name("SingletonCookie"));
        let _ = std::fs::remove_file(&socket);
        let _ = socket.parent().map(std::fs::remove_dir);
    }
}

impl Browser {
    pub async fn launch(executable: &Path, options: &LaunchOptions) -> Result<Self> {
        let profile = tempfile::Builder::new().prefix("tenure-browser-").tempdir();
        let profile = profile.map_err(Error::file("write in", &std::env::temp_dir()))?;
        let mut command = Command::new(executable);
        command
            .args(SWITCHES)
            .args(&options.args)
            .arg(format!("--user-data-dir={}", profile.path().display()));
        if is_root() {
            command.arg("--no-sandbox");
        }
        match Self::start(&mut command, profile.path()).await {
            // Where the system forbids the sandbox, run as Playwright always does: without.
            Err(Error::Browser(log)) if log.contains("sandbox") && !is_root() => {
                Self::start(command.arg("--no-sandbox"), profile.path()).await
            }
            started => started,
        }
        .map(|(session, endpoint, process)| Self {
            session,
            endpoint,
            _process: process,
            profile: Profile(profile),
        })
    }

    /// Where downloads go. It is removed with the browser.
    pub fn downloads(&self) -> std::path::PathBuf {
        self.profile.0.path().join("downloads")
    }

    async fn start(command: &mut Command, profile: &Path) -> Result<(Session, String, Group)> {
        let log = Log::attach(command.stdin(Stdio::null()))?;
        let program = command.as_std().get_program().display().to_string();
        let spawned = Group::spawn(command, Duration::ZERO);
        let mut process =
            spawned.map_err(|error| Error::NoBrowser(format!("{program}: {error}")))?;
        let deadline = Instant::now() + START_LIMIT;
        while matches!(process.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            let announced =
                std::fs::read_to_string(profile.join("DevToolsActivePort")).unwrap_or_default();
            if let Some((port, path)) =
                announced.split_once('\n').filter(|(_, path)| !path.is_empty())
            {
                let endpoint = format!("ws://127.0.0.1:{port}{}", path.trim());
                return Ok((Session::connect(&endpoint).await?, endpoint, process));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Err(Error::Browser(
            format!("{program} did not start\n{}", log.tail()).trim_end().to_owned(),
        ))
    }
}

fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}
