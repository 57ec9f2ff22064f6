//! Starts a Chromium with a profile of its own, or connects to one that is running.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tenure_core::timeouts;
use tokio::process::Command;
use tokio::sync::mpsc::UnboundedReceiver;

use super::Executable;
use super::agent_command::AgentCommand;
use super::context::LaunchOptions;
use super::session::CdpSession;
use crate::sys::error::{Error, Result};
use crate::sys::http;
use crate::sys::process::{OutputLog, ProcessGroup};
use crate::sys::temp::TempFolder;

const SWITCHES: &[&str] = &[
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
    pub(super) session: CdpSession,
    pub endpoint: String,
    /// Its address, and the process that runs it.
    certificate_proxy: Option<(String, ProcessGroup)>,
    // In this order: the process must be gone before its profile can be removed.
    process: Option<BrowserProcess>,
    profile: Profile,
}

struct BrowserProcess {
    _group: ProcessGroup,
    #[cfg(unix)]
    relay: super::relay::Relay,
}

struct Profile(TempFolder);

impl Drop for Profile {
    /// Chromium keeps its socket in a temporary folder of its own, and leaves that when killed.
    fn drop(&mut self) {
        let Ok(socket) = self.0.join("SingletonSocket").read_link() else { return };
        let _ = std::fs::remove_file(socket.with_file_name("SingletonCookie"));
        let _ = std::fs::remove_file(&socket);
        let _ = socket.parent().map(std::fs::remove_dir);
    }
}

impl Browser {
    pub async fn launch(executable: &Executable, options: &LaunchOptions) -> Result<Self> {
        let profile = Profile(TempFolder::new()?);
        if let Some(address) = &executable.remote {
            let endpoint = resolve_endpoint(address).await?;
            let session = CdpSession::connect(&endpoint).await?;
            return Ok(Self { session, endpoint, certificate_proxy: None, process: None, profile });
        }
        tracing::info!("launching {}", executable.path.display());
        let start = async |is_sandboxed: bool| {
            let mut switches: Vec<String> = SWITCHES.iter().map(ToString::to_string).collect();
            switches.extend((!options.is_headed).then(|| "--headless".to_owned()));
            if !is_sandboxed {
                switches.push("--no-sandbox".to_owned());
            }
            switches.extend_from_slice(&options.args);
            switches.push(format!("--user-data-dir={}", profile.0.path().display()));
            Self::start(&executable.path, &switches, profile.0.path()).await
        };
        let (session, endpoint, process) = match start(!is_root()).await {
            // Where the system forbids the sandbox, run as Playwright always does: without.
            Err(Error::Browser(log)) if log.contains("sandbox") && !is_root() => start(false).await,
            started => started,
        }?;
        Ok(Self { session, endpoint, certificate_proxy: None, process: Some(process), profile })
    }

    /// Sends all traffic of the pages opened from now on through the proxy that `process` runs.
    pub async fn use_certificate_proxy(
        &mut self,
        address: String,
        process: ProcessGroup,
    ) -> Result<()> {
        self.certificate_proxy = Some((address, process));
        // A popup loads before it can be told to accept the proxy's certificate, so the whole
        // browser is told. A remote one is not: it may have other tabs, with no proxy to verify.
        if self.process.is_some() {
            self.session
                .send("Security.setIgnoreCertificateErrors", json!({ "ignore": true }))
                .await?;
        }
        Ok(())
    }

    /// An address for an agent, and the commands that it sends there. There is one for each browser.
    pub(super) fn admit_agent(&mut self) -> Option<(String, UnboundedReceiver<AgentCommand>)> {
        #[cfg(unix)]
        let admitted = self.process.as_mut().and_then(|BrowserProcess { relay, .. }| {
            Some((relay.agent_endpoint.clone(), relay.agent_commands.take()?))
        });
        #[cfg(not(unix))]
        let admitted = None;
        admitted
    }

    pub fn certificate_proxy(&self) -> Option<&str> {
        self.certificate_proxy.as_ref().map(|(address, _)| address.as_str())
    }

    /// Where downloads go. It is removed with the browser.
    pub fn downloads_dir(&self) -> std::path::PathBuf {
        self.profile.0.join("downloads")
    }

    /// Chromium wants its pipe on the descriptors 3 and 4, where the shell can put it.
    #[cfg(unix)]
    async fn start(
        program: &Path,
        switches: &[String],
        _: &Path,
    ) -> Result<(CdpSession, String, BrowserProcess)> {
        let failed =
            |error: std::io::Error| Error::NoBrowser(format!("{}: {error}", program.display()));
        let (ours, theirs) = std::os::unix::net::UnixStream::pair().map_err(failed)?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"exec "$0" --remote-debugging-pipe "$@" 3<&0 4>&0 </dev/null"#]);
        command.arg(program).args(switches).stdin(std::os::fd::OwnedFd::from(theirs));
        let log = OutputLog::attach(&mut command)?;
        let group = ProcessGroup::spawn(&mut command, Duration::ZERO).map_err(failed)?;
        // The command owns the pipe's other end, which must close when the browser exits.
        drop(command);
        ours.set_nonblocking(true).map_err(failed)?;
        let pipe = tokio::net::UnixStream::from_std(ours).map_err(failed)?;
        let relay = super::relay::Relay::serve(pipe).await.map_err(failed)?;
        let answering = async {
            let session = CdpSession::connect(&relay.endpoint).await.ok()?;
            session.send("Browser.getVersion", json!({})).await.ok().map(|_| session)
        };
        let session = tokio::time::timeout(timeouts::PROGRAM_START, answering).await.ok().flatten();
        let session = session.ok_or_else(|| start_error(program, &log))?;
        Ok((session, relay.endpoint.clone(), BrowserProcess { _group: group, relay }))
    }

    #[cfg(not(unix))]
    async fn start(
        program: &Path,
        switches: &[String],
        profile: &Path,
    ) -> Result<(CdpSession, String, BrowserProcess)> {
        let mut command = Command::new(program);
        command.arg("--remote-debugging-port=0").args(switches).stdin(std::process::Stdio::null());
        let log = OutputLog::attach(&mut command)?;
        let spawned = ProcessGroup::spawn(&mut command, Duration::ZERO);
        let mut group =
            spawned.map_err(|error| Error::NoBrowser(format!("{}: {error}", program.display())))?;
        let deadline = std::time::Instant::now() + timeouts::PROGRAM_START;
        while matches!(group.child.try_wait(), Ok(None)) && std::time::Instant::now() < deadline {
            let announced =
                std::fs::read_to_string(profile.join("DevToolsActivePort")).unwrap_or_default();
            if let Some((port, path)) =
                announced.split_once('\n').filter(|(_, path)| !path.is_empty())
            {
                let endpoint = format!("ws://127.0.0.1:{port}{}", path.trim());
                let session = CdpSession::connect(&endpoint).await?;
                return Ok((session, endpoint, BrowserProcess { _group: group }));
            }
            tokio::time::sleep(timeouts::POLL).await;
        }
        Err(start_error(program, &log))
    }
}

fn start_error(program: &Path, log: &OutputLog) -> Error {
    let message = format!("{} did not start\n{}", program.display(), log.tail());
    Error::Browser(message.trim_end().to_owned())
}

/// Looks up the WebSocket URL for an HTTP address. Errors omit the address, which may hold a token.
async fn resolve_endpoint(address: &str) -> Result<String> {
    if address.starts_with("ws") {
        return Ok(address.to_owned());
    }
    let mut version =
        url::Url::parse(address).map_err(|error| Error::Browser(error.to_string()))?;
    version.set_path(&format!("{}/json/version", version.path().trim_end_matches('/')));
    let read = http::run_on_thread(move || {
        let agent = http::agent(version.as_str(), timeouts::PROGRAM_START);
        let text = agent.get(version.as_str()).call().ok()?.body_mut().read_to_string().ok()?;
        serde_json::from_str::<Value>(&text).ok()
    });
    let document = read.await.flatten().unwrap_or_default();
    let endpoint = document["webSocketDebuggerUrl"].as_str().map(str::to_owned);
    endpoint.ok_or_else(|| Error::Usage("no browser answers at the --cdp address".to_owned()))
}

fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}
