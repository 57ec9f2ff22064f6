//! Finds and launches the browser that tenure drives itself, over CDP.

use tenure_core::timeouts;

use super::Environment;
use crate::runtime::cdp::{Browser, Executable, Page, find_executable};
use crate::runtime::playwright::PlaywrightInstallation;
use crate::sys::error::{Error, Result};

pub struct LaunchedBrowser {
    pub browser: Browser,
    /// The source of the selector engine for its pages.
    pub engine: String,
    /// How it differs from the browser that the project's tests get.
    pub notes: Vec<String>,
}

impl Environment {
    pub(super) async fn find_browser(&self) -> Result<Executable> {
        if let Some(address) = &self.options.cdp {
            return Ok(Executable::remote(address));
        }
        let project = &self.selected[0];
        let download = self.runner.installation.downloaded_browser();
        match find_executable(&project.options, download).await {
            // With `connectOptions`, Playwright launches no local browser.
            Err(_) if project.all_options.contains_key("connectOptions") => {
                Ok(Executable::default())
            }
            found => found,
        }
    }

    /// If the project's selector engine fails its self-test, the pinned one is used.
    pub async fn launch_browser(&self) -> Result<LaunchedBrowser> {
        let own = &self.runner.installation;
        let options = &self.selected[0].options;
        let mut executable = self.browser.clone();
        if executable.is_left_to_playwright() {
            executable = find_executable(options, own.downloaded_browser()).await?;
        }
        let mut browser = Browser::launch(&executable, &options.launch_options).await?;
        if !options.client_certificates.is_empty() {
            self.present_client_certificates(&mut browser).await?;
        }
        if let Some(engine) = own.tested_engine(&browser).await? {
            return Ok(LaunchedBrowser { browser, engine, notes: Vec::new() });
        }
        let pinned = PlaywrightInstallation::pinned().await?;
        let notes = vec![format!(
            "Playwright {}'s selector engine is not supported, so locators are chosen with the engine of {}",
            own.version, pinned.version
        )];
        let engine = pinned.tested_engine(&browser).await?;
        let engine = engine.ok_or(Error::Browser("no selector engine works in it".to_owned()))?;
        Ok(LaunchedBrowser { browser, engine, notes })
    }

    /// Opens a page with the config's options and the flow's sign-in state.
    pub async fn open_page(&self) -> Result<(Browser, Page)> {
        let LaunchedBrowser { browser, engine, .. } = self.launch_browser().await?;
        let options = &self.selected[0].options;
        let page = Page::open(&browser, options, &engine, &self.origin).await?;
        if let Some(state) = self.storage_state()? {
            page.restore_storage(&state).await?;
        }
        Ok((browser, page))
    }

    /// CDP cannot present a client certificate, so the browser gets Playwright's proxy for that.
    async fn present_client_certificates(&self, browser: &mut Browser) -> Result<()> {
        tracing::info!("starting the proxy for the config's client certificates");
        let mut node = self.runner.script_command("certificate-proxy.cjs")?;
        node.arg(&browser.endpoint).arg(self.selected[0].index.to_string());
        let mut proxy = self.runner.start_script(node)?;
        let printed = tokio::time::timeout(timeouts::PROGRAM_START, proxy.read_line()).await;
        if let Ok(Some(address)) = printed {
            return browser.use_certificate_proxy(address, proxy.group).await;
        }
        let config = self.project.config_file.as_ref().unwrap_or(&self.project.root);
        let cause = proxy.log.tail();
        let problem = format!("tenure cannot present the config's clientCertificates:\n{cause}");
        Err(Error::input(config, None, problem, "Check their files and passphrases."))
    }
}
