//! `tenure demo`: serves the example shop and graduates its recording, with nothing else to start.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::files;
use crate::graduate::{Audience, Graduated, Options, graduate};
use crate::process::{Group, Log, node_tool};
use crate::text::pattern;

const FILES: [(&str, &str); 3] = [
    ("shop/server.mjs", include_str!("../examples/shop/server.mjs")),
    ("shop/pages.mjs", include_str!("../examples/shop/pages.mjs")),
    (RECORDING, include_str!("../examples/shop/order-a-kettle/session.md")),
];
const RECORDING: &str = "shop/order-a-kettle/session.md";

pub async fn run(folder: Option<&Path>, audience: &dyn Audience) -> Result<Graduated> {
    let folder = &workplace(folder)?;
    for (name, content) in FILES {
        files::write(&folder.join(name), content)?;
    }
    let (_shop, origin) = serve(folder).await?;
    audience.announce(&format!(
        "Serving the example shop on {origin}, and graduating {}",
        folder.join(RECORDING).display()
    ));
    let reset = format!("node shop/server.mjs --reset {origin}");
    let options = Options { base_url: Some(origin), reset: Some(reset), ..Options::new(folder) };
    graduate(&folder.join(RECORDING), &options, &[], audience).await
}

/// How to run the demo's test by hand.
pub fn next_steps(folder: &Path, graduated: &Graduated) -> String {
    let port = graduated.origin.rsplit(':').next().unwrap_or_default();
    format!(
        "It is a plain Playwright project now. To run the test yourself, with the \
            password in shop/server.mjs:\n  cd {}\n  node shop/server.mjs {port} &\n \
            {}=... npx playwright test\n",
        folder.display(),
        graduated.variables.join("=... "),
    )
}

/// The package.json keeps the search for a Playwright project from going above it.
fn workplace(named: Option<&Path>) -> Result<PathBuf> {
    let folder = match named {
        Some(folder) if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) => {
            return Err(Error::Usage(format!(
                "{} is not empty; the demo needs a folder of its own",
                folder.display()
            )));
        }
        Some(folder) => std::path::absolute(folder).map_err(Error::file("create", folder))?,
        None => {
            let created = tempfile::Builder::new().prefix("tenure-demo-").tempdir();
            created.map_err(Error::file("write in", &std::env::temp_dir()))?.keep()
        }
    };
    files::write(&folder.join("package.json"), "{\n  \"private\": true\n}\n")?;
    Ok(folder)
}

async fn serve(folder: &Path) -> Result<(Group, String)> {
    let mut node = node_tool("node")?;
    let log = Log::attach(node.args(["shop/server.mjs", "0"]).current_dir(folder))?;
    let mut shop =
        Group::spawn(&mut node, Duration::ZERO).map_err(Error::file("run node in", folder))?;
    let deadline = Instant::now() + Duration::from_secs(30);
    while matches!(shop.child.try_wait(), Ok(None)) && Instant::now() < deadline {
        if let Some(announced) = pattern!(r"(http://[\d.:]+)\n").captures(&log.text()) {
            return Ok((shop, announced[1].to_owned()));
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Err(Error::Unreachable { origin: "the example shop".to_owned(), cause: log.tail() })
}
