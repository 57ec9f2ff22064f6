//! The other pages of a page's browser context.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::cdp::Session;
use super::{Outcome, Page};

const LONGEST_LOAD: Duration = Duration::from_secs(30);

/// Returns the target of a new, blank tab.
pub(super) async fn create(browser: &Session, context: &Value) -> Outcome<String> {
    let blank = json!({ "url": "about:blank", "browserContextId": context });
    let created = browser.send("Target.createTarget", blank).await?;
    Ok(created["targetId"].as_str().unwrap_or_default().to_owned())
}

impl Page {
    pub fn is_closed(&self) -> bool {
        self.activity().is_closed
    }

    /// The targets of the tabs that are open, this one among them, in no order.
    pub async fn open_tabs(&self) -> Outcome<Vec<String>> {
        let all = self.browser.send("Target.getTargets", json!({})).await?;
        let is_tab =
            |info: &&Value| info["type"] == "page" && info["browserContextId"] == self.context;
        let tabs = all["targetInfos"].as_array().into_iter().flatten().filter(is_tab);
        Ok(tabs.filter_map(|info| Some(info["targetId"].as_str()?.to_owned())).collect())
    }

    pub async fn create_tab(&self) -> Outcome<String> {
        create(&self.browser, &self.context).await
    }

    pub async fn close_tab(&self, target: &str) -> Outcome<()> {
        self.browser.send("Target.closeTarget", json!({ "targetId": target })).await.map(drop)
    }

    /// Takes over a tab that may have begun to load before anything listened to it.
    pub async fn adopt(&self, target: &str) -> Outcome<Page> {
        let (options, origin) = {
            let activity = self.activity();
            (activity.options.clone(), activity.origin.clone())
        };
        let probes = self.probes.borrow().for_another_page();
        let (browser, context) = (self.browser.clone(), self.context.clone());
        let page =
            Self::attach(browser, context, target.to_owned(), &options, probes, &origin).await?;
        let started = Instant::now();
        while started.elapsed() < LONGEST_LOAD && !page.is_closed() {
            let address =
                page.evaluate(None, "document.readyState === 'complete' && location.href");
            if let Ok(Value::String(address)) = address.await {
                page.activity().url = address;
                break;
            }
            tokio::time::sleep(Duration::from_millis(15)).await;
        }
        Ok(page)
    }

    pub async fn bring_to_front(&self) -> Outcome<()> {
        self.session.send("Page.bringToFront", json!({})).await.map(drop)
    }
}
