//! The folder and the port through which one Node process puts its uses of locators to tenure.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;

use super::Line;
use crate::runtime::cdp::probe_loader;
use crate::runtime::project::Installation;
use crate::sys::error::{Error, Result};
use crate::sys::files::RealPath;
use crate::sys::ui::Audience;

const SCRIPTS: [(&str, &str); 6] = [
    ("deadlines.cjs", include_str!("../../../js/suite/deadlines.cjs")),
    ("observe.cjs", include_str!("../../../js/suite/observe.cjs")),
    ("chains.cjs", include_str!("../../../js/suite/chains.cjs")),
    ("converse.cjs", include_str!("../../../js/suite/converse.cjs")),
    ("inspect.cjs", include_str!("../../../js/suite/inspect.cjs")),
    ("stir.js", include_str!("../../../js/page/stir.js")),
];

pub struct Switchboard {
    /// Outside the project, because what Playwright leaves there holds typed passwords.
    _scratch: TempDir,
    folder: PathBuf,
    listener: TcpListener,
    token: String,
}

impl Switchboard {
    /// `scripts` are the process's own, which go beside the observer's.
    pub async fn open(scripts: &[(&str, &str)]) -> Result<Self> {
        let temporary = std::env::temp_dir();
        let scratch = tempfile::Builder::new().prefix("tenure-").tempdir();
        let scratch = scratch.map_err(Error::file("write in", &temporary))?;
        let folder = scratch.path().real().map_err(Error::file("write in", &temporary))?;
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(cannot_listen)?;
        let board = Self {
            _scratch: scratch,
            folder,
            listener,
            token: crate::sys::process::token().map_err(cannot_listen)?,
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

    /// What an order needs for its process to be observed. With `watches_pages`, pages report
    /// their timers and requests.
    pub async fn observer(
        &self,
        installation: &Installation,
        watches_pages: bool,
        audience: &dyn Audience,
    ) -> Result<Value> {
        self.write("probe.js", probe_loader(&engine(installation, audience).await?))?;
        let port = self.listener.local_addr().map_err(cannot_listen)?.port();
        Ok(json!({ "port": port, "token": self.token, "watchesTimers": watches_pages }))
    }

    pub fn leave_order(&self, installation: &Installation, mut order: Value) -> Result<()> {
        let Installation { test, runner, core, .. } = installation;
        order["packages"] = json!({ "test": test, "runner": runner, "core": core });
        self.write("order.json", order.to_string()).map(drop)
    }

    /// Fails if the observer has found Playwright's insides changed.
    pub fn check_understood(&self, installation: &Installation) -> Result<()> {
        let Ok(member) = std::fs::read_to_string(self.folder.join("unknown.txt")) else {
            return Ok(());
        };
        Err(Error::UnknownPlaywright {
            version: installation.version.clone(),
            sign: format!("it has no {member}"),
        })
    }

    /// Gives each line to `observe` until `work` is done.
    pub async fn serve<T>(&self, work: impl Future<Output = T>, observe: impl AsyncFn(Line)) -> T {
        let (mut work, mut lines) = (std::pin::pin!(work), FuturesUnordered::new());
        let outcome = loop {
            tokio::select! {
                outcome = &mut work => break outcome,
                Ok((stream, _)) = self.listener.accept() => lines.push(async {
                    if let Some(line) = Line::open(stream, &self.token).await {
                        observe(line).await;
                    }
                }),
                Some(()) = lines.next() => {}
            }
        };
        // An observer may still be noting how the last use ended.
        let _ = tokio::time::timeout(Duration::from_secs(2), lines.collect::<()>()).await;
        outcome
    }
}

async fn engine(installation: &Installation, audience: &dyn Audience) -> Result<String> {
    if let Some(engine) = &installation.engine {
        return Ok(engine.clone());
    }
    let pinned = Installation::pinned().await?;
    audience.announce(&format!(
        "The selector engine of Playwright {} was not found, so that of {} reads the pages",
        installation.version, pinned.version
    ));
    pinned.engine.ok_or_else(|| Error::Playwright("no selector engine could be loaded".to_owned()))
}

fn cannot_listen(error: std::io::Error) -> Error {
    Error::Playwright(format!("cannot listen on 127.0.0.1 for the tests' questions: {error}"))
}
