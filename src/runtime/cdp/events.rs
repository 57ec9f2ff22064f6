//! Tracks a page's CDP events: what is loading, what was sent, which dialogs opened.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::LazyLock;
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};
use tenure_core::flow::executed::StepRequest;
use tenure_core::flow::{DialogAnswer, url};
use tenure_core::page::activity::{DocumentActivity, PageActivity};
use tenure_core::page::requests::{Request, RequestClass, RequestLog};
use tenure_core::timeouts;

use super::ContextOptions;

/// It has an inline icon, or the browser would request a favicon from the server.
const BLANK_PAGE: &str = r#"<link rel="icon" href="data:,">"#;

/// What happened since the last action began.
#[derive(Clone, Debug, Default)]
pub struct ObservedEvents {
    pub writes: Vec<StepRequest>,
    pub reads: Vec<StepRequest>,
    pub loaded_page: bool,
    pub fetched: bool,
    pub redirected: bool,
    pub status: u16,
    pub dialogs: Vec<DialogAnswer>,
    pub opened_window: bool,
    /// The input whose file chooser opened.
    pub file_chooser: Option<i64>,
    /// The name of the file that was downloaded.
    pub download: Option<String>,
    /// The drag data of a native drag and drop that is in progress.
    pub dragged: Option<Value>,
    pub load_error: Option<String>,
}

#[derive(Default)]
pub struct EventTracker {
    pub main_frame: String,
    /// The app's origin.
    pub origin: String,
    pub options: ContextOptions,
    pub url: String,
    /// Where the mouse was last moved to.
    pub pointer: (f64, f64),
    /// Without what is read from the request log.
    pub observed: ObservedEvents,
    pub answers: VecDeque<DialogAnswer>,
    pub default_answer: Option<DialogAnswer>,
    /// Verbatim code has a dialog handler of its own.
    pub has_external_dialog_handler: bool,
    pub serves_blank_pages: bool,
    pub is_closed: bool,
    /// Frames that have a new document, and so need a new probe.
    pub navigated_frames: HashSet<String>,
    loading: HashSet<String>,
    navigation_requested_at: Option<Instant>,
    requests: RequestLog,
    /// The log's index for each request id that has not ended.
    in_flight: HashMap<String, usize>,
    challenged: HashSet<String>,
}

impl EventTracker {
    pub fn new(main_frame: &str, origin: &str, options: &ContextOptions) -> Self {
        let mut tracker = Self {
            main_frame: main_frame.into(),
            origin: origin.into(),
            options: options.clone(),
            ..Self::default()
        };
        tracker.start_observing();
        tracker
    }

    pub fn start_observing(&mut self) {
        self.observed = ObservedEvents::default();
        self.requests.begin_action(None);
    }

    pub fn observed(&self) -> ObservedEvents {
        ObservedEvents {
            writes: self.requests.writes(),
            reads: self.requests.finished_reads(),
            fetched: self.requests.has_fetched(),
            status: self.requests.worst_status(),
            ..self.observed.clone()
        }
    }

    pub fn is_loading(&self) -> bool {
        !self.loading.is_empty()
            || self
                .navigation_requested_at
                .is_some_and(|at| at.elapsed() < timeouts::NAVIGATION_START)
    }

    pub fn activity(&self, documents: Vec<DocumentActivity>) -> PageActivity {
        let page = PageActivity {
            url: self.url.clone(),
            is_navigating: self.is_loading(),
            documents,
            ..PageActivity::default()
        };
        page.with_requests(self.requests.recent(now()))
    }

    pub fn expect_navigation(&mut self) {
        self.navigation_requested_at = Some(Instant::now());
    }

    /// Stops waiting for frames that never finish loading.
    pub fn give_up_loading(&mut self) {
        self.loading.clear();
    }

    /// Takes an event, and returns the command that answers it if it needs one.
    pub fn handle_event(&mut self, method: &str, params: &Value) -> Option<(&'static str, Value)> {
        let (frame, request) = (text(&params["frameId"]), text(&params["requestId"]));
        match method {
            "Page.frameRequestedNavigation" if params["disposition"] == "currentTab" => {
                self.expect_navigation()
            }
            "Page.frameStartedLoading" => {
                self.navigation_requested_at = None;
                self.loading.insert(frame);
            }
            "Page.frameStoppedLoading" | "Page.frameDetached" => drop(self.loading.remove(&frame)),
            "Page.frameNavigated" => {
                let frame = &params["frame"];
                if frame["id"] == *self.main_frame {
                    self.url = text(&frame["url"]) + &text(&frame["urlFragment"]);
                    self.observed.loaded_page = true;
                    self.requests.stop_waiting();
                    self.loading.retain(|loading| *loading == self.main_frame);
                }
                self.navigated_frames.insert(text(&frame["id"]));
            }
            "Page.navigatedWithinDocument" if frame == self.main_frame => {
                self.navigation_requested_at = None;
                if self.url != params["url"] {
                    self.requests.note_navigation();
                }
                self.url = text(&params["url"]);
            }
            "Page.windowOpen" => self.observed.opened_window = true,
            "Page.fileChooserOpened" => {
                self.observed.file_chooser = params["backendNodeId"].as_i64()
            }
            "Page.downloadWillBegin" => {
                self.observed.download = Some(text(&params["suggestedFilename"]))
            }
            "Input.dragIntercepted" => self.observed.dragged = Some(params["data"].clone()),
            "Target.detachedFromTarget" => {
                self.is_closed = true;
                self.navigation_requested_at = None;
                self.loading.clear();
                self.requests.stop_waiting();
            }
            "Page.javascriptDialogOpening" => return self.answer_dialog(params),
            "Network.requestWillBeSent" => self.start_request(request, params),
            "Network.responseReceived" => {
                let logged = &mut self.requests.get_mut(*self.in_flight.get(&request)?)?.request;
                logged.status = params["response"]["status"].as_u64().map(|status| status as u16);
                logged.response_type = text(&params["response"]["mimeType"]);
                logged.answered = Some(now());
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                self.end_request(&request, params)
            }
            "Fetch.requestPaused" => return Some(self.route_request(&request, params)),
            "Fetch.authRequired" => return Some(self.authenticate(request, params)),
            _ => {}
        }
        None
    }

    fn start_request(&mut self, id: String, params: &Value) {
        // A redirect keeps the id of the request that it ends.
        self.end_request(&id, &json!({ "status": params["redirectResponse"]["status"] }));
        let sent = &params["request"];
        let mut headers = sent["headers"].as_object().into_iter().flatten();
        let content_type = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        let request = Request {
            method: text(&sent["method"]),
            url: text(&sent["url"]),
            kind: text(&params["type"]).to_lowercase(),
            is_page: params["type"] == "Document" && params["frameId"] == *self.main_frame,
            content_type: content_type.map(|(_, value)| text(value)).unwrap_or_default(),
            body: text(&sent["postData"]),
            started: now(),
            ..Request::default()
        };
        self.in_flight.insert(id, self.requests.entries().len());
        let is_own = self.requests.push(request, &self.origin, 0).is_own;
        self.observed.redirected |=
            is_own && matches!(params["redirectResponse"]["status"].as_u64(), Some(302 | 303));
    }

    fn end_request(&mut self, id: &str, params: &Value) {
        let index = self.in_flight.remove(id);
        let Some(logged) = index.and_then(|index| self.requests.get_mut(index)) else { return };
        let request = &mut logged.request;
        request.ended = Some(now());
        request.status = request.status.or(params["status"].as_u64().map(|status| status as u16));
        request.error = params["errorText"].as_str().map(str::to_owned);
        let loads_page = logged.is_own && request.is_page
            || logged.class == RequestClass::Write && request.kind == "document";
        if loads_page
            && request.error.is_some()
            && request.status.is_none()
            && params["canceled"] != true
        {
            self.observed.load_error = request.error.clone();
        }
    }

    fn answer_dialog(&mut self, params: &Value) -> Option<(&'static str, Value)> {
        if self.has_external_dialog_handler
            && self.answers.is_empty()
            && self.default_answer.is_none()
        {
            return None;
        }
        // Like Playwright, dismiss dialogs by default, but accept `beforeunload`.
        let planned = self.answers.pop_front().or_else(|| self.default_answer.clone());
        self.observed.dialogs.extend(planned.clone());
        let answer = planned
            .unwrap_or(DialogAnswer { accept: params["type"] == "beforeunload", text: None });
        let params =
            json!({ "accept": answer.accept, "promptText": answer.text.unwrap_or_default() });
        Some(("Page.handleJavaScriptDialog", params))
    }

    /// A page on an origin that is not allowed is replaced by a blank one, so nothing is ever done there.
    fn route_request(&self, request: &str, params: &Value) -> (&'static str, Value) {
        let is_page = params["resourceType"] == "Document" && params["frameId"] == *self.main_frame;
        let mut allowed = self.options.allowed_origins.iter().chain([&self.origin]);
        let is_foreign = url::origin(params["request"]["url"].as_str().unwrap_or_default())
            .is_some_and(|to| !allowed.any(|origin| url::same_app(&to, origin)));
        if is_page && (is_foreign || self.serves_blank_pages) {
            let html = json!([{ "name": "Content-Type", "value": "text/html" }]);
            let response = json!({
                "requestId": request, "responseCode": 200,
                "responseHeaders": html, "body": BASE64.encode(BLANK_PAGE),
            });
            return ("Fetch.fulfillRequest", response);
        }
        ("Fetch.continueRequest", json!({ "requestId": request }))
    }

    fn authenticate(&mut self, request: String, params: &Value) -> (&'static str, Value) {
        let challenge = &params["authChallenge"];
        let credentials = if challenge["source"] == "Proxy" {
            let proxy = self.options.proxy();
            proxy.map(|proxy| json!({ "username": proxy.username, "password": proxy.password }))
        } else {
            let is_for_it =
                |given: &Value| given["origin"].is_null() || given["origin"] == challenge["origin"];
            self.options.http_credentials.clone().filter(is_for_it)
        };
        let is_first_try = self.challenged.insert(format!("{request}{}", challenge["source"]));
        let response = match credentials {
            Some(given) if is_first_try && given["username"].is_string() => json!({
                "response": "ProvideCredentials",
                "username": given["username"],
                "password": text(&given["password"]),
            }),
            _ => json!({ "response": "CancelAuth" }),
        };
        let params = json!({ "requestId": request, "authChallengeResponse": response });
        ("Fetch.continueWithAuth", params)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// The time in milliseconds, for the request log.
fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_millis() as u64
}
