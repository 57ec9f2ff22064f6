//! A browser for looking at pages outside any flow or test.

use std::path::Path;

use super::Installation;
use crate::runtime::cdp::{Browser, ContextOptions, Page, find_executable};
use crate::sys::error::Result;

pub struct Visitor {
    browser: Browser,
    engine: String,
}

impl Visitor {
    /// With the selector engine of the project in `folder`, or else the pinned one.
    pub async fn launch(folder: &Path) -> Result<Self> {
        let installation =
            match Installation::find(folder).await?.filter(|own| own.engine.is_some()) {
                Some(own) => own,
                None => Installation::pinned().await?,
            };
        let executable = find_executable(None, Installation::browser(&installation.test)).await?;
        let browser = Browser::launch(&executable, &Default::default()).await?;
        let (engine, _) = installation.engine_for(&browser, "").await?;
        Ok(Self { browser, engine })
    }

    /// In a context of its own, which stays on `origin`.
    pub async fn page(&self, options: &ContextOptions, origin: &str) -> Result<Page> {
        Ok(Page::open(&self.browser, options, &self.engine, origin).await?)
    }
}
