//! Runs a recording's verbatim code in the project's Playwright, attached to the replay's page, so
//! that later steps are still located on the live page.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tenure_core::timeouts;
use tokio::io::AsyncWriteExt;

use super::PlaywrightRunner;
use super::runner::ScriptProcess;
use crate::runtime::cdp::{Browser, Page};
use crate::sys::error::{Error, Result};

/// One process for the whole replay, so that a route or listener outlives the code that set it.
pub struct VerbatimRunner(ScriptProcess);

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
        let mut node = runner.script_command("verbatim.cjs")?;
        node.args([&browser.endpoint, test_id_attribute, base_url]).arg(browser.downloads_dir());
        node.args(browser.certificate_proxy()).envs(variables.iter().cloned());
        runner.start_script(node).map(Self)
    }

    pub async fn run(
        &mut self,
        page: &Page,
        code: &str,
        timeout: Duration,
    ) -> Result<VerbatimResult> {
        let request =
            json!({ "target": page.target, "code": code, "timeout": timeout.as_millis() });
        let exchange = async {
            let input = self.0.group.child.stdin.as_mut()?;
            input.write_all(format!("{request}\n").as_bytes()).await.ok()?;
            // The code may print lines of its own.
            loop {
                let line = self.0.read_line().await?;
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
                self.0.log.tail()
            ))),
            Err(_) => Ok(VerbatimResult {
                error: Some(format!("it ran for over {} s", limit.as_secs())),
                ..VerbatimResult::default()
            }),
        }
    }
}
