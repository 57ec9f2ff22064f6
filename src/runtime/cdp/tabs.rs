//! Lists, opens, closes and attaches to the tabs of a page's browser context.

use std::time::Instant;

use serde_json::{Value, json};
use tenure_core::timeouts;

use super::session::CdpSession;
use super::{BrowserResult, Page};

/// Opens a blank tab and returns its target id.
pub(super) async fn create(browser: &CdpSession, context: &Value) -> BrowserResult<String> {
    let blank = json!({ "url": "about:blank", "browserContextId": context });
    let created = browser.send("Target.createTarget", blank).await?;
    Ok(created["targetId"].as_str().unwrap_or_default().to_owned())
}

impl Page {
    pub fn is_closed(&self) -> bool {
        self.tracker().is_closed
    }

    /// The target ids of all open tabs, including this one, in no particular order.
    pub async fn open_tabs(&self) -> BrowserResult<Vec<String>> {
        let all = self.browser.send("Target.getTargets", json!({})).await?;
        let is_tab =
            |info: &&Value| info["type"] == "page" && info["browserContextId"] == self.context;
        let tabs = all["targetInfos"].as_array().into_iter().flatten().filter(is_tab);
        Ok(tabs.filter_map(|info| Some(info["targetId"].as_str()?.to_owned())).collect())
    }

    pub async fn create_tab(&self) -> BrowserResult<String> {
        create(&self.browser, &self.context).await
    }

    pub async fn close_tab(&self, target: &str) -> BrowserResult<()> {
        self.browser.send("Target.closeTarget", json!({ "targetId": target })).await.map(drop)
    }

    /// Attaches to a tab that may have started loading before its events were listened to.
    pub async fn attach_to_tab(&self, target: &str) -> BrowserResult<Page> {
        let (options, origin) = {
            let tracker = self.tracker();
            (tracker.options.clone(), tracker.origin.clone())
        };
        let probes = self.probes.borrow().for_another_page();
        let (browser, context) = (self.browser.clone(), self.context.clone());
        let page =
            Self::attach(browser, context, target.to_owned(), &options, probes, &origin).await?;
        let started = Instant::now();
        while started.elapsed() < timeouts::PAGE_LOAD && !page.is_closed() {
            let address =
                page.evaluate(None, "document.readyState === 'complete' && location.href");
            if let Ok(Value::String(address)) = address.await {
                page.tracker().url = address;
                break;
            }
            tokio::time::sleep(timeouts::POLL).await;
        }
        Ok(page)
    }

    pub async fn bring_to_front(&self) -> BrowserResult<()> {
        self.session.send("Page.bringToFront", json!({})).await.map(drop)
    }
}
