//! Tracks a page's CDP events: what is loading, what was sent, which dialogs opened.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};
use tenure_core::flow::executed::WriteRequest;
use tenure_core::flow::{DialogAnswer, url};

use super::ContextOptions;

/// A read that takes longer is probably a long poll.
const MAX_READ_WAIT: Duration = Duration::from_secs(5);
const MAX_WRITE_WAIT: Duration = Duration::from_secs(20);
/// How long a navigation that a page asked for may take to begin.
const NAVIGATION_LAG: Duration = Duration::from_millis(500);

/// A path that is read this often, for this long, is being polled and will never be done.
const POLLING_THRESHOLD: (usize, Duration) = (8, Duration::from_secs(3));

/// It has an inline icon, or the browser would request a favicon from the server.
const BLANK_PAGE: &str = r#"<link rel="icon" href="data:,">"#;

/// What happened since the last action began.
#[derive(Clone, Debug, Default)]
pub struct ObservedEvents {
    pub writes: Vec<WriteRequest>,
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
    /// For each path, when a script first requested it, and how many times.
    reads: HashMap<String, (Instant, usize)>,
}

#[derive(Default)]
pub struct EventTracker {
    pub main_frame: String,
    /// The one origin that the page may go to.
    pub origin: String,
    pub options: ContextOptions,
    pub url: String,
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
    /// Each request in flight, with the time at which to stop waiting for it.
    in_flight: HashMap<String, Instant>,
    /// The requests whose response status counts as the action's status.
    status_requests: HashSet<String>,
    challenged: HashSet<String>,
    last_traffic: Option<Instant>,
}

impl EventTracker {
    pub fn new(main_frame: &str, origin: &str, options: &ContextOptions) -> Self {
        Self {
            main_frame: main_frame.into(),
            origin: origin.into(),
            options: options.clone(),
            ..Self::default()
        }
    }

    pub fn is_loading(&self) -> bool {
        !self.loading.is_empty()
            || self.navigation_requested_at.is_some_and(|at| at.elapsed() < NAVIGATION_LAG)
    }

    pub fn has_traffic(&self, within: Duration) -> bool {
        self.in_flight.values().any(|limit| Instant::now() < *limit)
            || self.last_traffic.is_some_and(|at| at.elapsed() < within)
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
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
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
                    self.in_flight.clear();
                    self.loading.retain(|loading| *loading == self.main_frame);
                }
                self.navigated_frames.insert(text(&frame["id"]));
            }
            "Page.navigatedWithinDocument" if frame == self.main_frame => {
                self.navigation_requested_at = None;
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
                (self.is_closed, self.navigation_requested_at) = (true, None);
                self.loading.clear();
                self.in_flight.clear();
            }
            "Page.javascriptDialogOpening" => return self.answer_dialog(params),
            "Network.requestWillBeSent" => self.track_request(request, params),
            "Network.responseReceived" => {
                let status = params["response"]["status"].as_u64().unwrap_or_default() as u16;
                if self.status_requests.remove(&request) {
                    self.observed.status = self.observed.status.max(status);
                }
                // A reply whose body nobody reads never counts as finished.
                if let Some(limit) = self.in_flight.get_mut(&request) {
                    *limit = Instant::now() + Duration::from_millis(300);
                }
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                if self.in_flight.remove(&request).is_some() {
                    self.last_traffic = Some(Instant::now());
                }
                if self.status_requests.remove(&request)
                    && params["type"] == "Document"
                    && params["canceled"] != true
                {
                    self.observed.load_error = params["errorText"].as_str().map(str::to_owned);
                }
            }
            "Fetch.requestPaused" => return Some(self.route_request(&request, params)),
            "Fetch.authRequired" => return Some(self.authenticate(request, params)),
            _ => {}
        }
        None
    }

    fn track_request(&mut self, id: String, params: &Value) {
        let (kind, request) = (params["type"].as_str().unwrap_or_default(), &params["request"]);
        let (method, address) = (
            request["method"].as_str().unwrap_or("GET"),
            request["url"].as_str().unwrap_or_default(),
        );
        let in_background = matches!(kind, "XHR" | "Fetch");
        if !(in_background || matches!(kind, "Document" | "Script"))
            || !url::same_site(address, &self.origin)
        {
            return;
        }
        let is_query = request["postData"].as_str().is_some_and(|body| {
            tenure_core::text::pattern!(r#""query"\s*:\s*"\s*(query\b|\{)"#).is_match(body)
        });
        let is_write = !matches!(method, "GET" | "HEAD" | "OPTIONS") && !is_query;
        if is_write {
            self.observed.writes.push(WriteRequest {
                method: method.to_owned(),
                url: address.to_owned(),
                in_background,
            });
        }
        if is_write || (kind == "Document" && params["frameId"] == *self.main_frame) {
            self.status_requests.insert(id.clone());
        }
        if in_background && !is_write {
            let (first, count) =
                self.observed.reads.entry(url::path(address)).or_insert((Instant::now(), 0));
            *count += 1;
            if *count > POLLING_THRESHOLD.0 && first.elapsed() > POLLING_THRESHOLD.1 {
                return;
            }
        }
        self.observed.fetched |= in_background;
        self.observed.redirected |=
            matches!(params["redirectResponse"]["status"].as_u64(), Some(302 | 303));
        self.in_flight
            .insert(id, Instant::now() + if is_write { MAX_WRITE_WAIT } else { MAX_READ_WAIT });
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
        Some((
            "Page.handleJavaScriptDialog",
            json!({ "accept": answer.accept, "promptText": answer.text.unwrap_or_default() }),
        ))
    }

    /// A page on another origin is replaced by a blank one, so nothing is ever done there.
    fn route_request(&self, request: &str, params: &Value) -> (&'static str, Value) {
        let is_page = params["resourceType"] == "Document" && params["frameId"] == *self.main_frame;
        let is_foreign = url::origin(params["request"]["url"].as_str().unwrap_or_default())
            .is_some_and(|to| !url::same_app(&to, &self.origin));
        if is_page && (is_foreign || self.serves_blank_pages) {
            let html = json!([{ "name": "Content-Type", "value": "text/html" }]);
            return (
                "Fetch.fulfillRequest",
                json!({
                    "requestId": request, "responseCode": 200,
                    "responseHeaders": html, "body": BASE64.encode(BLANK_PAGE),
                }),
            );
        }
        ("Fetch.continueRequest", json!({ "requestId": request }))
    }

    fn authenticate(&mut self, request: String, params: &Value) -> (&'static str, Value) {
        let challenge = &params["authChallenge"];
        let credentials = if challenge["source"] == "Proxy" {
            self.options
                .proxy()
                .map(|proxy| json!({ "username": proxy.username, "password": proxy.password }))
        } else {
            let is_for_it =
                |given: &Value| given["origin"].is_null() || given["origin"] == challenge["origin"];
            self.options.http_credentials.clone().filter(is_for_it)
        };
        let is_first_try = self.challenged.insert(format!("{request}{}", challenge["source"]));
        let response =
            match credentials.filter(|given| is_first_try && given["username"].is_string()) {
                Some(given) => {
                    json!({
                        "response": "ProvideCredentials",
                        "username": given["username"],
                        "password": given["password"].as_str().unwrap_or_default(),
                    })
                }
                None => json!({ "response": "CancelAuth" }),
            };
        (
            "Fetch.continueWithAuth",
            json!({ "requestId": request, "authChallengeResponse": response }),
        )
    }
}
