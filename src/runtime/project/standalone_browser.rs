//! A browser for inspecting pages outside any flow or test.

use std::path::Path;

use super::PlaywrightInstallation;
use crate::runtime::cdp::{Browser, ContextOptions, Page, find_executable};
use crate::sys::error::Result;

pub struct StandaloneBrowser {
    browser: Browser,
    engine: String,
}

impl StandaloneBrowser {
    /// Uses the selector engine of the project in `folder`, or else the pinned one.
    pub async fn launch(folder: &Path) -> Result<Self> {
        let installation =
            match PlaywrightInstallation::find(folder).await?.filter(|own| own.engine.is_some()) {
                Some(own) => own,
                None => PlaywrightInstallation::pinned().await?,
            };
        let executable =
            find_executable(None, PlaywrightInstallation::browser(&installation.test)).await?;
        let browser = Browser::launch(&executable, &Default::default()).await?;
        let (engine, _) = installation.selector_engine(&browser, "").await?;
        Ok(Self { browser, engine })
    }

    /// Opens a page in a new context that is restricted to `origin`.
    pub async fn open_page(&self, options: &ContextOptions, origin: &str) -> Result<Page> {
        Ok(Page::open(&self.browser, options, &self.engine, origin).await?)
    }
}
