//! Gets the app under test ready for a run: started if the config starts it, reset, and reachable.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;
use tenure_core::flow::url;

use super::PlaywrightRunner;
use crate::runtime::cdp::ContextOptions;
use crate::sys::error::{Error, Result};
use crate::sys::process::{self, ProcessGroup};
use crate::sys::ui::Ui;

/// A reset may restart the server and return before it listens.
const RESTART_LIMIT: Duration = Duration::from_secs(15);

/// Dropping this stops the web servers that it started.
pub struct AppUnderTest(Option<ProcessGroup>);

impl AppUnderTest {
    /// Starts and resets the app for a run. `servers` starts the config's web servers, and `reset`
    /// is a shell command with its working folder.
    pub async fn prepare(
        servers: Option<&PlaywrightRunner>,
        origin: &str,
        reset: Option<(&str, &Path)>,
        options: &ContextOptions,
        ui: &dyn Ui,
    ) -> Result<Self> {
        let app = match servers {
            Some(runner) => Self::start(runner, origin).await?,
            None => Self(None),
        };
        if let Some((script, folder)) = reset {
            ui.progress("Resetting the app");
            Self::reset(script, folder, origin).await?;
        }
        if options.proxy().is_none() {
            check_listening(origin)?;
        }
        Ok(app)
    }
    /// Starts the config's `webServer`, unless the app is already up.
    pub async fn start(runner: &PlaywrightRunner, origin: &str) -> Result<Self> {
        if is_listening(origin) == Some(true) {
            return Ok(Self(None));
        }
        let mut command = runner.command(json!({ "job": "serve" }))?;
        let (mut process, log) =
            runner.start(command.arg("--pass-with-no-tests").stdin(Stdio::piped()))?;
        while !log.text().contains("tenure: serving") {
            if !matches!(process.child.try_wait(), Ok(None)) {
                let cause = format!("the config's webServer did not start:\n{}", log.tail());
                return Err(Error::Unreachable { origin: origin.to_owned(), cause });
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(Self(Some(process)))
    }

    /// Lets Playwright shut its web servers down in its own way.
    pub async fn stop(self) {
        if let Some(mut process) = self.0 {
            drop(process.child.stdin.take());
            let _ = tokio::time::timeout(Duration::from_secs(30), process.child.wait()).await;
        }
    }

    pub async fn reset(script: &str, folder: &Path, origin: &str) -> Result<()> {
        if let Some(failure) = process::run_shell(script, folder, &[]).await? {
            return Err(Error::Reset(failure));
        }
        let deadline = Instant::now() + RESTART_LIMIT;
        while is_listening(origin) == Some(false) && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(())
    }
}

/// Fails early for a local app that is down. For any other, only the browser can tell.
pub fn check_listening(origin: &str) -> Result<()> {
    if is_listening(origin) == Some(false) {
        return Err(Error::Unreachable {
            origin: origin.to_owned(),
            cause: "nothing listens there".to_owned(),
        });
    }
    Ok(())
}

fn is_listening(origin: &str) -> Option<bool> {
    let address = ::url::Url::parse(origin).ok().filter(|_| url::is_local(origin))?;
    let port = address.port_or_known_default()?;
    let hosts = match address.host()? {
        ::url::Host::Ipv4(host) => vec![host.into()],
        ::url::Host::Ipv6(host) => vec![host.into()],
        ::url::Host::Domain(_) => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
    };
    let accepts = |host| {
        TcpStream::connect_timeout(&SocketAddr::new(host, port), Duration::from_secs(2)).is_ok()
    };
    Some(hosts.into_iter().any(accepts))
}
