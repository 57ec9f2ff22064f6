//! The local server and temporary folder through which a Node process reports its locator calls.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;

use super::WorkerConnection;
use crate::runtime::cdp::probe_loader;
use crate::runtime::project::PlaywrightInstallation;
use crate::sys::error::{Error, Result};
use crate::sys::files::RealPath;
use crate::sys::ui::Ui;

const SCRIPTS: [(&str, &str); 6] = [
    ("deadlines.cjs", include_str!("../../../js/worker/deadlines.cjs")),
    ("instrument.cjs", include_str!("../../../js/worker/instrument.cjs")),
    ("locator-calls.cjs", include_str!("../../../js/worker/locator-calls.cjs")),
    ("rpc.cjs", include_str!("../../../js/worker/rpc.cjs")),
    ("queries.cjs", include_str!("../../../js/worker/queries.cjs")),
    ("stir.js", include_str!("../../../js/page/stir.js")),
];

pub struct RpcServer {
    /// Outside the project, because what Playwright leaves there holds typed passwords.
    _scratch: TempDir,
    folder: PathBuf,
    listener: TcpListener,
    token: String,
}

impl RpcServer {
    /// Writes the observer's scripts and the caller's `scripts` to a new folder, and starts
    /// listening.
    pub async fn start(scripts: &[(&str, &str)]) -> Result<Self> {
        let temporary = std::env::temp_dir();
        let scratch = tempfile::Builder::new().prefix("tenure-").tempdir();
        let scratch = scratch.map_err(Error::file("write in", &temporary))?;
        let folder = scratch.path().real_path().map_err(Error::file("write in", &temporary))?;
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(listen_error)?;
        let board = Self {
            _scratch: scratch,
            folder,
            listener,
            token: crate::sys::process::random_token().map_err(listen_error)?,
        };
        for (name, source) in SCRIPTS.iter().chain(scripts) {
            board.write(name, source)?;
        }
        Ok(board)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.folder.join(name);
        std::fs::write(&path, content).map(|()| path).map_err(Error::file("write in", &self.folder))
    }

    /// The config that a process needs in order to be observed. With `watches_pages`, pages report
    /// their timers and requests.
    pub async fn observer_config(
        &self,
        installation: &PlaywrightInstallation,
        watches_pages: bool,
        ui: &dyn Ui,
    ) -> Result<Value> {
        self.write("probe.js", probe_loader(&selector_engine(installation, ui).await?))?;
        let port = self.listener.local_addr().map_err(listen_error)?.port();
        Ok(json!({ "port": port, "token": self.token, "watchesTimers": watches_pages }))
    }

    pub fn write_config(
        &self,
        installation: &PlaywrightInstallation,
        mut order: Value,
    ) -> Result<()> {
        let PlaywrightInstallation { test, runner, core, .. } = installation;
        order["packages"] = json!({ "test": test, "runner": runner, "core": core });
        self.write("order.json", order.to_string()).map(drop)
    }

    /// Fails if the observer found that a Playwright internal it needs is missing.
    pub fn ensure_supported(&self, installation: &PlaywrightInstallation) -> Result<()> {
        let Ok(member) = std::fs::read_to_string(self.folder.join("unknown.txt")) else {
            return Ok(());
        };
        Err(Error::UnknownPlaywright {
            version: installation.version.clone(),
            sign: format!("it has no {member}"),
        })
    }

    /// Passes each connection to `observe` until `work` is done.
    pub async fn serve<T>(
        &self,
        work: impl Future<Output = T>,
        observe: impl AsyncFn(WorkerConnection),
    ) -> T {
        let (mut work, mut lines) = (std::pin::pin!(work), FuturesUnordered::new());
        let outcome = loop {
            tokio::select! {
                outcome = &mut work => break outcome,
                Ok((stream, _)) = self.listener.accept() => lines.push(async {
                    if let Some(worker) = WorkerConnection::accept(stream, &self.token).await {
                        observe(worker).await;
                    }
                }),
                Some(()) = lines.next() => {}
            }
        };
        // An observer may still be recording how the last call ended.
        let _ = tokio::time::timeout(Duration::from_secs(2), lines.collect::<()>()).await;
        outcome
    }
}

async fn selector_engine(installation: &PlaywrightInstallation, ui: &dyn Ui) -> Result<String> {
    if let Some(engine) = &installation.engine {
        return Ok(engine.clone());
    }
    let pinned = PlaywrightInstallation::pinned().await?;
    ui.announce(&format!(
        "The selector engine of Playwright {} was not found; using the one from {} instead",
        installation.version, pinned.version
    ));
    pinned.engine.ok_or_else(|| Error::Playwright("no selector engine could be loaded".to_owned()))
}

fn listen_error(error: std::io::Error) -> Error {
    Error::Playwright(format!("cannot listen on 127.0.0.1 for the test workers: {error}"))
}
