//! The local server to which a Node process reports its locator calls.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::{Value, json};
use tenure_core::timeouts;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::{PlaywrightInstallation, PlaywrightRunner, Traffic, WorkerConnection};
use crate::runtime::cdp::probe_loader;
use crate::sys::error::{Error, Result};
use crate::sys::process::random_token;
use crate::sys::ui::Ui;

pub struct RpcServer {
    listener: TcpListener,
    token: String,
}

impl RpcServer {
    pub async fn start() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(listen_error)?;
        Ok(Self { listener, token: random_token().map_err(listen_error)? })
    }

    /// The settings that a process needs in order to be observed. With `watches_pages`, pages
    /// report their timers and requests.
    pub async fn observer_settings(
        &self,
        runner: &PlaywrightRunner,
        watches_pages: bool,
        ui: &dyn Ui,
    ) -> Result<Value> {
        let engine = selector_engine(&runner.installation, ui).await?;
        runner.folder.write("probe.js", probe_loader(&engine))?;
        let port = self.listener.local_addr().map_err(listen_error)?.port();
        Ok(json!({ "port": port, "token": self.token, "tracksActivity": watches_pages }))
    }

    /// Passes each connection to `observe` until `work` is done.
    pub async fn serve<T>(
        &self,
        work: impl Future<Output = T>,
        traffic: &Traffic,
        observe: impl AsyncFn(WorkerConnection),
    ) -> T {
        let mut work = std::pin::pin!(work);
        let mut open = FuturesUnordered::new();
        let outcome = loop {
            tokio::select! {
                outcome = &mut work => break outcome,
                Ok((stream, _)) = self.listener.accept() => open.push(self.accept(stream, traffic, &observe)),
                Some(()) = open.next() => {}
            }
        };
        // An observer may still be recording how the last call ended.
        let _ = tokio::time::timeout(timeouts::LAST_WORKER_CALL, open.collect::<()>()).await;
        outcome
    }

    /// A connection's first line is the run's token, and says whether it reports a call or traffic.
    async fn accept(
        &self,
        stream: TcpStream,
        traffic: &Traffic,
        observe: &impl AsyncFn(WorkerConnection),
    ) {
        let _ = stream.set_nodelay(true);
        let mut stream = BufReader::new(stream);
        let mut greeting = String::new();
        let _ = (&mut stream).take(80).read_line(&mut greeting).await;
        match greeting.trim_end().strip_prefix(&self.token) {
            Some(" traffic") => traffic.listen(stream).await,
            Some("") => {
                if let Some(worker) = WorkerConnection::accept(stream).await {
                    observe(worker).await;
                }
            }
            _ => {}
        }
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
