//! One page in a browser context of its own.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base64::Engine;
use serde_json::{Value, json};
use tenure_core::flow::Answer;

use super::activity::{Activity, Observed};
use super::cdp::Session;
use super::probe::Probes;
use super::{Browser, ContextOptions, Fault, Outcome};

const TIMERS: &str = include_str!("../../../js/page/timers.js");

pub struct Page {
    pub target: String,
    pub test_id_attribute: String,
    pub(super) session: Session,
    pub(super) probes: RefCell<Probes>,
    activity: Arc<Mutex<Activity>>,
    pub(super) browser: Session,
    pub(super) context: Value,
}

impl Page {
    /// `engine` is the source of Playwright's selector engine. The page stays on `origin`.
    pub async fn open(
        browser: &Browser,
        options: &ContextOptions,
        engine: &str,
        origin: &str,
    ) -> Outcome<Self> {
        let (downloads, browser) = (browser.downloads(), browser.session.clone());
        let context = browser
            .send("Target.createBrowserContext", options.browser_context())
            .await?["browserContextId"]
            .take();
        let behavior = json!({ "behavior": "allowAndName", "downloadPath": downloads, "browserContextId": context });
        browser.send("Browser.setDownloadBehavior", behavior).await?;
        let target = super::tabs::create(&browser, &context).await?;
        Self::attach(browser, context, target, options, Probes::new(engine), origin).await
    }

    pub(super) async fn attach(
        browser: Session,
        context: Value,
        target: String,
        options: &ContextOptions,
        probes: Probes,
        origin: &str,
    ) -> Outcome<Self> {
        let attached = browser
            .send("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))
            .await?;

        let activity = Arc::new(Mutex::new(Activity::new(&target, origin, options)));
        let listener = activity.clone();
        let session = browser.attached(
            attached["sessionId"].as_str().unwrap_or_default(),
            Box::new(move |method, params| listener.lock().ok()?.handle(method, params)),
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
            ("Page.addScriptToEvaluateOnNewDocument", json!({ "source": TIMERS })),
        ];
        setup.extend(options.emulation());
        let send = async |(method, params)| match session.send(method, params).await {
            // A popup shares its opener's process, and with it the locale and the time zone.
            Err(super::Fault::Rejected(why)) if why.contains("override is already in effect") => {
                Ok(())
            }
            other => other.map(drop),
        };
        futures::future::try_join_all(setup.into_iter().map(send)).await?;

        let test_id_attribute = options.test_id_attribute().to_owned();
        let probes = RefCell::new(probes);
        Ok(Self { target, test_id_attribute, session, probes, activity, browser, context })
    }

    pub async fn close(&self) {
        let _ = self
            .browser
            .send("Target.disposeBrowserContext", json!({ "browserContextId": self.context }))
            .await;
    }

    pub(super) fn activity(&self) -> MutexGuard<'_, Activity> {
        self.activity.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn url(&self) -> String {
        self.activity().url.clone()
    }

    /// What happened since [`Page::start_observing`].
    pub fn observed(&self) -> Observed {
        self.activity().observed.clone()
    }

    pub fn start_observing(&self) {
        self.activity().observed = Observed::default();
    }

    /// Answers the next dialog so, or with `once` off every dialog that has no other answer.
    pub fn plan_answer(&self, answer: Answer, once: bool) {
        let mut activity = self.activity();
        if once {
            activity.answers.push_back(answer)
        } else {
            activity.standing_answer = Some(answer)
        }
    }

    pub fn withdraw_answers(&self) {
        self.activity().answers.clear();
    }

    pub fn leave_dialogs_to_others(&self) {
        self.activity().leaves_dialogs = true;
    }

    pub async fn goto(&self, url: &str) -> Outcome<()> {
        let navigated = self.session.send("Page.navigate", json!({ "url": url })).await?;
        if let Some(error) =
            navigated["errorText"].as_str().filter(|error| !error.contains("HTTP_RESPONSE_CODE"))
        {
            self.activity().observed.load_error = Some(error.to_owned());
            return Err(Fault::Rejected(error.to_owned()));
        }
        self.loaded().await;
        Ok(())
    }

    /// Back for -1, forward for 1.
    pub async fn traverse(&self, offset: i64) -> Outcome<()> {
        let history = self.session.send("Page.getNavigationHistory", json!({})).await?;
        let index =
            usize::try_from(history["currentIndex"].as_i64().unwrap_or_default() + offset).ok();
        let entry = index.and_then(|index| history["entries"].get(index));
        let entry = entry
            .ok_or_else(|| Fault::Rejected("there is no such page in the history".to_owned()))?;
        self.activity().expect_navigation();
        self.session
            .send("Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] }))
            .await
            .map(drop)
    }

    pub async fn reload(&self) -> Outcome<()> {
        self.activity().expect_navigation();
        self.session.send("Page.reload", json!({})).await.map(drop)
    }

    pub async fn resize(&self, width: u32, height: u32) -> Outcome<()> {
        let metrics = self.activity().options.device_metrics(Some((width, height)));
        self.session.send("Emulation.setDeviceMetricsOverride", metrics).await.map(drop)
    }

    /// A PNG of the window.
    pub async fn screenshot(&self) -> Outcome<Vec<u8>> {
        let shot = self.session.send("Page.captureScreenshot", json!({ "format": "png" })).await?;
        let decoded = base64::engine::general_purpose::STANDARD
            .decode(shot["data"].as_str().unwrap_or_default());
        decoded.map_err(|error| Fault::Rejected(error.to_string()))
    }

    /// Without a context, in the main frame's own world.
    pub(super) async fn evaluate(&self, context: Option<i64>, expression: &str) -> Outcome<Value> {
        Ok(self.evaluate_as(context, expression, true).await?["value"].take())
    }

    pub(super) async fn evaluate_as(
        &self,
        context: Option<i64>,
        expression: &str,
        by_value: bool,
    ) -> Outcome<Value> {
        let mut params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": by_value });
        if let Some(context) = context {
            params["contextId"] = context.into();
        }
        let mut reply = self.session.send("Runtime.evaluate", params).await?;
        match reply["exceptionDetails"]["exception"].as_object() {
            None => Ok(reply["result"].take()),
            Some(thrown) if thrown.get("value").is_some_and(|value| value == "stale") => {
                Err(Fault::Stale)
            }
            Some(thrown) => {
                let message = thrown
                    .get("description")
                    .and_then(Value::as_str)
                    .and_then(|text| text.lines().next());
                Err(Fault::Rejected(
                    message.unwrap_or("the page threw").trim_start_matches("Error: ").to_owned(),
                ))
            }
        }
    }
}
