//! Runs a recording's verbatim code in the project's Playwright, attached to the replay's page, so
//! that later steps are still located on the live page.

use std::process::Stdio;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tenure_core::page::timeouts;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStdin, ChildStdout};

use super::PlaywrightRunner;
use crate::runtime::cdp::{Browser, Page};
use crate::sys::error::{Error, Result};
use crate::sys::process::{OutputLog, ProcessGroup, node_command};

/// One process for the whole replay, so that a route or listener outlives the code that set it.
pub struct VerbatimRunner {
    requests: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
    log: OutputLog,
    _process: ProcessGroup,
}

#[derive(Debug, Default, Deserialize)]
pub struct VerbatimResult {
    pub error: Option<String>,
    /// Each value that a password field had while the code ran.
    pub passwords: Vec<String>,
}

impl VerbatimRunner {
    pub fn attach(
        runner: &PlaywrightRunner,
        browser: &Browser,
        test_id_attribute: &str,
        base_url: &str,
        variables: &[(String, String)],
    ) -> Result<Self> {
        let mut node = node_command("node")?;
        node.arg(runner.folder.join("verbatim.cjs")).arg(&runner.installation.test);
        node.args([&browser.endpoint, test_id_attribute, base_url]).arg(browser.downloads_dir());
        let log =
            OutputLog::attach(node.current_dir(&runner.root).envs(variables.iter().cloned()))?;
        let spawned =
            ProcessGroup::spawn(node.stdin(Stdio::piped()).stdout(Stdio::piped()), Duration::ZERO);
        let mut process = spawned.map_err(Error::file("run node in", &runner.root))?;
        let pipes = process.child.stdin.take().zip(process.child.stdout.take());
        let (requests, replies) =
            pipes.ok_or_else(|| Error::Playwright("node has no pipes".to_owned()))?;
        Ok(Self { requests, replies: BufReader::new(replies).lines(), log, _process: process })
    }

    pub async fn run(
        &mut self,
        page: &Page,
        code: &str,
        timeout: Duration,
    ) -> Result<VerbatimResult> {
        let request =
            json!({ "target": page.target, "code": code,  "timeout": timeout.as_millis() });
        let exchange = async {
            self.requests.write_all(format!("{request}\n").as_bytes()).await.ok()?;
            // The code may print lines of its own.
            loop {
                let line = self.replies.next_line().await.ok()??;
                if let Some(reply) = line.strip_prefix("tenure:") {
                    return serde_json::from_str(reply).ok();
                }
            }
        };
        let limit = timeouts::VERBATIM_CODE.max(timeout + timeouts::VERBATIM_MARGIN);
        match tokio::time::timeout(limit, exchange).await {
            Ok(Some(ran)) => Ok(ran),
            Ok(None) => Err(Error::Playwright(format!(
                "Playwright stopped while it ran recorded code:\n{}",
                self.log.tail()
            ))),
            Err(_) => Ok(VerbatimResult {
                error: Some(format!("it ran for over {} s", limit.as_secs())),
                ..VerbatimResult::default()
            }),
        }
    }
}
