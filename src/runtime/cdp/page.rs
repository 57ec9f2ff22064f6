//! A page in its own browser context: set-up, navigation, dialogs and script evaluation.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};
use tenure_core::flow::DialogAnswer;

use super::events::{EventTracker, ObservedEvents};
use super::probe::Probes;
use super::session::CdpSession;
use super::settle::ACTIVITY_SCRIPT;
use super::{Browser, BrowserError, BrowserResult, ContextOptions};

pub struct Page {
    pub target: String,
    pub test_id_attribute: String,
    pub(super) session: CdpSession,
    pub(super) probes: RefCell<Probes>,
    tracker: Arc<Mutex<EventTracker>>,
    pub(super) browser: CdpSession,
    pub(super) context: Value,
}

impl Page {
    /// `engine` is the source of Playwright's selector engine. The page stays on `origin`.
    pub async fn open(
        browser: &Browser,
        options: &ContextOptions,
        engine: &str,
        origin: &str,
    ) -> BrowserResult<Self> {
        let mut options = options.clone();
        if let Some(address) = browser.certificate_proxy() {
            options.use_certificate_proxy(address);
        }
        let downloads = browser.downloads_dir();
        let browser = browser.session.clone();
        let params = options.browser_context_params();
        let mut created = browser.send("Target.createBrowserContext", params).await?;
        let context = created["browserContextId"].take();
        let behavior = json!({ "behavior": "allowAndName", "downloadPath": downloads, "browserContextId": context });
        browser.send("Browser.setDownloadBehavior", behavior).await?;
        let target = super::tabs::create(&browser, &context).await?;
        let page =
            Self::attach(browser, context, target, &options, Probes::new(engine), origin).await?;
        page.grant_permissions(&options).await?;
        Ok(page)
    }

    pub(super) async fn attach(
        browser: CdpSession,
        context: Value,
        target: String,
        options: &ContextOptions,
        probes: Probes,
        origin: &str,
    ) -> BrowserResult<Self> {
        let params = json!({ "targetId": target, "flatten": true });
        let attached = browser.send("Target.attachToTarget", params).await?;
        let tracker = Arc::new(Mutex::new(EventTracker::new(&target, origin, options)));
        let listener = tracker.clone();
        let session = browser.attach(
            attached["sessionId"].as_str().unwrap_or_default(),
            Box::new(move |method, params| listener.lock().ok()?.handle_event(method, params)),
        );
        // Credentials need every request paused; the origin guard needs only documents.
        let authenticates = options.http_credentials.is_some() || options.proxy().is_some();
        let paused = if authenticates {
            json!({ "urlPattern": "*" })
        } else {
            json!({ "resourceType": "Document" })
        };
        let mut setup = vec![
            ("Page.enable", json!({})),
            ("Network.enable", json!({})),
            ("Page.setInterceptFileChooserDialog", json!({ "enabled": true })),
            ("Fetch.enable", json!({ "patterns": [paused], "handleAuthRequests": true })),
            ("Page.addScriptToEvaluateOnNewDocument", json!({ "source": ACTIVITY_SCRIPT })),
        ];
        setup.extend(options.emulation_commands());
        let send = async |(method, params)| match session.send(method, params).await {
            // A popup shares its opener's process, and with it the locale and the time zone.
            Err(BrowserError::Rejected(why)) if why.contains("already in effect") => Ok(()),
            other => other.map(drop),
        };
        futures::future::try_join_all(setup.into_iter().map(send)).await?;

        let test_id_attribute = options.test_id_attribute().to_owned();
        let probes = RefCell::new(probes);
        Ok(Self { target, test_id_attribute, session, probes, tracker, browser, context })
    }

    pub async fn close(&self) {
        let context = json!({ "browserContextId": self.context });
        let _ = self.browser.send("Target.disposeBrowserContext", context).await;
    }

    pub(super) fn tracker(&self) -> MutexGuard<'_, EventTracker> {
        self.tracker.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn url(&self) -> String {
        self.tracker().url.clone()
    }

    /// What happened since [`Page::start_observing`].
    pub fn observed(&self) -> ObservedEvents {
        self.tracker().observed()
    }

    pub fn start_observing(&self) {
        self.tracker().start_observing();
    }

    /// Queues the answer for the next dialog. Without `once`, it is the default for all dialogs.
    pub fn queue_dialog_answer(&self, answer: DialogAnswer, once: bool) {
        let mut tracker = self.tracker();
        if once { tracker.answers.push_back(answer) } else { tracker.default_answer = Some(answer) }
    }

    pub fn clear_dialog_answers(&self) {
        self.tracker().answers.clear();
    }

    pub fn disable_auto_dismiss(&self) {
        self.tracker().has_external_dialog_handler = true;
    }

    pub async fn goto(&self, url: &str) -> BrowserResult<()> {
        let navigated = self.session.send("Page.navigate", json!({ "url": url })).await?;
        let error = navigated["errorText"].as_str();
        if let Some(error) = error.filter(|error| !error.contains("HTTP_RESPONSE_CODE")) {
            self.tracker().observed.load_error = Some(error.to_owned());
            return Err(BrowserError::Rejected(error.to_owned()));
        }
        self.wait_for_load().await;
        Ok(())
    }

    /// Back for -1, forward for 1.
    pub async fn navigate_history(&self, offset: i64) -> BrowserResult<()> {
        let history = self.session.send("Page.getNavigationHistory", json!({})).await?;
        let index = history["currentIndex"].as_i64().unwrap_or_default() + offset;
        let entry = usize::try_from(index).ok().and_then(|index| history["entries"].get(index));
        let Some(entry) = entry else {
            return Err(BrowserError::Rejected("there is no such page in the history".to_owned()));
        };
        self.tracker().expect_navigation();
        let params = json!({ "entryId": entry["id"] });
        self.session.send("Page.navigateToHistoryEntry", params).await.map(drop)
    }

    pub async fn reload(&self) -> BrowserResult<()> {
        self.tracker().expect_navigation();
        self.session.send("Page.reload", json!({})).await.map(drop)
    }

    pub async fn resize(&self, width: u32, height: u32) -> BrowserResult<()> {
        let metrics = self.tracker().options.device_metrics(Some((width, height)));
        self.session.send("Emulation.setDeviceMetricsOverride", metrics).await.map(drop)
    }

    /// A PNG of the window.
    pub async fn screenshot(&self) -> BrowserResult<Vec<u8>> {
        let shot = self.session.send("Page.captureScreenshot", json!({ "format": "png" })).await?;
        let decoded = BASE64.decode(shot["data"].as_str().unwrap_or_default());
        decoded.map_err(|error| BrowserError::Rejected(error.to_string()))
    }

    /// Without a context, evaluates in the main frame's main world.
    pub(super) async fn evaluate(
        &self,
        context: Option<i64>,
        expression: &str,
    ) -> BrowserResult<Value> {
        Ok(self.evaluate_raw(context, expression, true).await?["value"].take())
    }

    pub(super) async fn evaluate_raw(
        &self,
        context: Option<i64>,
        expression: &str,
        by_value: bool,
    ) -> BrowserResult<Value> {
        let mut params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": by_value });
        if let Some(context) = context {
            params["contextId"] = context.into();
        }
        let mut reply = self.session.send("Runtime.evaluate", params).await?;
        let thrown = &reply["exceptionDetails"]["exception"];
        if thrown.is_null() {
            return Ok(reply["result"].take());
        }
        if thrown["value"] == "stale" {
            return Err(BrowserError::Stale);
        }
        let message = thrown["description"].as_str().and_then(|text| text.lines().next());
        let message = message.unwrap_or("the page threw").trim_start_matches("Error: ");
        Err(BrowserError::Rejected(message.to_owned()))
    }
}
