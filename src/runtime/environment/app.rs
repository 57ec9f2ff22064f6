//! Gets the app under test ready for a run: started if the config starts it, reset, and reachable.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::Instant;

use tenure_core::flow::url;
use tenure_core::timeouts;

use super::Environment;
use crate::runtime::playwright::PlaywrightProcess;
use crate::sys::error::{Error, Result};
use crate::sys::process;
use crate::sys::ui::Ui;

/// Dropping this stops the web servers that were started for it.
#[derive(Default)]
pub struct AppUnderTest {
    servers: Option<PlaywrightProcess>,
    /// The environment variables that a `webServer`'s `port` and `wait` set for the tests.
    pub variables: Vec<(String, String)>,
}

impl AppUnderTest {
    pub fn has_servers(&self) -> bool {
        self.servers.is_some()
    }

    /// Lets Playwright shut its web servers down in its own way.
    pub async fn stop(self) {
        if let Some(mut servers) = self.servers {
            drop(servers.group.child.stdin.take());
            servers.ends_within(timeouts::WEB_SERVER_STOP).await;
        }
    }
}

impl Environment {
    pub fn has_web_server(&self) -> bool {
        self.selected.iter().any(|project| project.has_web_server)
    }

    /// Whether each run gets newly started web servers.
    pub fn restarts_app(&self) -> bool {
        self.has_web_server() && self.kept_app.is_none()
    }

    /// Starts the web servers now, if only their output can tell the app's address.
    pub(super) async fn read_base_url_from_server(&mut self) -> Result<()> {
        let project = &self.selected[0];
        let is_known = self.options.base_url.is_some() || project.options.base_url.is_some();
        if project.prints_base_url && !is_known {
            let app = self.start_web_servers().await?;
            let printed = app.variables.iter().find(|(name, _)| name == "PLAYWRIGHT_TEST_BASE_URL");
            self.selected[0].options.base_url = printed.map(|(_, value)| value.clone());
            self.kept_app = Some(app);
        }
        Ok(())
    }

    /// Starts the app unless it is already up, and resets it. The caller must stop it.
    pub async fn fresh_app(&self, ui: &dyn Ui) -> Result<AppUnderTest> {
        let app = if let Some(kept) = &self.kept_app {
            AppUnderTest { servers: None, variables: kept.variables.clone() }
        } else if is_listening(&self.origin) == Some(true) {
            AppUnderTest::default()
        } else {
            self.start_web_servers().await?
        };
        self.reset(&app, ui).await?;
        if self.selected[0].options.proxy().is_none() {
            check_listening(&self.origin)?;
        }
        Ok(app)
    }

    /// Call after a run has failed with `problem`, to tell a dead app from a failing flow.
    pub fn ensure_app_survived(&self, problem: &str) -> Result<()> {
        let is_up =
            is_listening(&self.origin).filter(|_| self.selected[0].options.proxy().is_none());
        if is_up.unwrap_or(!problem.contains("net::ERR_CONNECTION_REFUSED")) {
            return Ok(());
        }
        Err(Error::AppStopped(self.origin.clone()))
    }

    /// A suite starts its own web servers, unless a reset needs them first. As in a plain run,
    /// Playwright decides whether one that is already up may be reused.
    pub async fn reset_for_suite(&self, ui: &dyn Ui) -> Result<AppUnderTest> {
        if self.options.reset.is_none() {
            return Ok(AppUnderTest::default());
        }
        let app = self.start_web_servers().await?;
        self.reset(&app, ui).await?;
        Ok(app)
    }

    async fn start_web_servers(&self) -> Result<AppUnderTest> {
        if !self.has_web_server() {
            return Ok(AppUnderTest::default());
        }
        let projects: Vec<usize> = self.selected.iter().map(|project| project.index).collect();
        let (servers, variables) = self.runner.serve(&projects, &self.origin).await?;
        Ok(AppUnderTest { servers: Some(servers), variables })
    }

    pub(super) async fn reset(&self, app: &AppUnderTest, ui: &dyn Ui) -> Result<()> {
        let Some(script) = &self.options.reset else { return Ok(()) };
        ui.progress("Resetting the app");
        tracing::info!("resetting the app");
        // A server that chose its own port has no reason to come up on the config's.
        let may_restart = !app.has_servers() || is_listening(&self.origin) == Some(true);
        let variables: Vec<_> =
            app.variables.iter().map(|(name, value)| (name.as_str(), value.clone())).collect();
        if let Some(failure) = process::run_shell(script, &self.options.folder, &variables).await? {
            return Err(Error::Reset(failure));
        }
        let deadline = Instant::now() + timeouts::APP_RESTART;
        while may_restart && is_listening(&self.origin) == Some(false) && Instant::now() < deadline
        {
            tokio::time::sleep(timeouts::POLL).await;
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
        TcpStream::connect_timeout(&SocketAddr::new(host, port), timeouts::LOCAL_CONNECT).is_ok()
    };
    Some(hosts.into_iter().any(accepts))
}
