//! Follows a page's events: what is loading, what was sent, which dialogs opened.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};
use tenure_core::flow::course::Request;
use tenure_core::flow::{Answer, url};

use super::ContextOptions;

/// A read that takes longer is probably a long poll.
const LONGEST_READ: Duration = Duration::from_secs(5);
const LONGEST_WRITE: Duration = Duration::from_secs(20);
/// How long a navigation that a page asked for may take to begin.
const NAVIGATION_LAG: Duration = Duration::from_millis(500);

/// A path that is read this often, for this long, is being polled and will never be done.
const POLLING: (usize, Duration) = (8, Duration::from_secs(3));

/// With an icon of its own, or the browser would ask the server for one.
const BLANK_PAGE: &str = r#"<link rel="icon" href="data:,">"#;

/// What happened since the last action began.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    pub writes: Vec<Request>,
    pub fetched: bool,
    pub redirected: bool,
    pub status: u16,
    pub dialogs: Vec<Answer>,
    pub opened_window: bool,
    /// The input whose file chooser opened.
    pub chooser: Option<i64>,
    /// The name of the file that was downloaded.
    pub download: Option<String>,
    /// What the pointer is dragging, in the page's own drag and drop.
    pub dragged: Option<Value>,
    pub load_error: Option<String>,
    /// By path, when a script first read it, and how often.
    reads: HashMap<String, (Instant, usize)>,
}

#[derive(Default)]
pub struct Activity {
    pub main_frame: String,
    /// The one origin that the page may go to.
    pub origin: String,
    pub options: ContextOptions,
    pub url: String,
    pub observed: Observed,
    pub answers: VecDeque<Answer>,
    pub standing_answer: Option<Answer>,
    /// Verbatim code has a dialog handler of its own.
    pub leaves_dialogs: bool,
    pub serves_blank_pages: bool,
    pub is_closed: bool,
    /// Frames that have a new document, and so need a new probe.
    pub replaced: HashSet<String>,
    loading: HashSet<String>,
    requested: Option<Instant>,
    /// Each request in flight, with the time at which to stop waiting for it.
    in_flight: HashMap<String, Instant>,
    /// The requests whose status says how the action went.
    judged: HashSet<String>,
    challenged: HashSet<String>,
    last_traffic: Option<Instant>,
}

impl Activity {
    pub fn new(main_frame: &str, origin: &str, options: &ContextOptions) -> Self {
        Self {
            main_frame: main_frame.into(),
            origin: origin.into(),
            options: options.clone(),
            ..Self::default()
        }
    }

    pub fn is_loading(&self) -> bool {
        !self.loading.is_empty() || self.requested.is_some_and(|at| at.elapsed() < NAVIGATION_LAG)
    }

    pub fn has_traffic(&self, within: Duration) -> bool {
        self.in_flight.values().any(|limit| Instant::now() < *limit)
            || self.last_traffic.is_some_and(|at| at.elapsed() < within)
    }

    pub fn expect_navigation(&mut self) {
        self.requested = Some(Instant::now());
    }

    /// Stops waiting for frames that never finish loading.
    pub fn give_up_loading(&mut self) {
        self.loading.clear();
    }

    /// Takes an event, and returns the command that answers it if it needs one.
    pub fn handle(&mut self, method: &str, params: &Value) -> Option<(&'static str, Value)> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (frame, request) = (text(&params["frameId"]), text(&params["requestId"]));
        match method {
            "Page.frameRequestedNavigation" if params["disposition"] == "currentTab" => {
                self.expect_navigation()
            }
            "Page.frameStartedLoading" => {
                self.requested = None;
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
                self.replaced.insert(text(&frame["id"]));
            }
            "Page.navigatedWithinDocument" if frame == self.main_frame => {
                self.requested = None;
                self.url = text(&params["url"]);
            }
            "Page.windowOpen" => self.observed.opened_window = true,
            "Page.fileChooserOpened" => self.observed.chooser = params["backendNodeId"].as_i64(),
            "Page.downloadWillBegin" => {
                self.observed.download = Some(text(&params["suggestedFilename"]))
            }
            "Input.dragIntercepted" => self.observed.dragged = Some(params["data"].clone()),
            "Target.detachedFromTarget" => {
                (self.is_closed, self.requested) = (true, None);
                self.loading.clear();
                self.in_flight.clear();
            }
            "Page.javascriptDialogOpening" => return self.answer_dialog(params),
            "Network.requestWillBeSent" => self.note_request(request, params),
            "Network.responseReceived" => {
                let status = params["response"]["status"].as_u64().unwrap_or_default() as u16;
                if self.judged.remove(&request) {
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
                if self.judged.remove(&request)
                    && params["type"] == "Document"
                    && params["canceled"] != true
                {
                    self.observed.load_error = params["errorText"].as_str().map(str::to_owned);
                }
            }
            "Fetch.requestPaused" => return Some(self.admit(&request, params)),
            "Fetch.authRequired" => return Some(self.authenticate(request, params)),
            _ => {}
        }
        None
    }

    fn note_request(&mut self, id: String, params: &Value) {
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
            self.observed.writes.push(Request {
                method: method.to_owned(),
                url: address.to_owned(),
                in_background,
            });
        }
        if is_write || (kind == "Document" && params["frameId"] == *self.main_frame) {
            self.judged.insert(id.clone());
        }
        if in_background && !is_write {
            let (first, count) =
                self.observed.reads.entry(url::path(address)).or_insert((Instant::now(), 0));
            *count += 1;
            if *count > POLLING.0 && first.elapsed() > POLLING.1 {
                return;
            }
        }
        self.observed.fetched |= in_background;
        self.observed.redirected |=
            matches!(params["redirectResponse"]["status"].as_u64(), Some(302 | 303));
        self.in_flight
            .insert(id, Instant::now() + if is_write { LONGEST_WRITE } else { LONGEST_READ });
    }

    fn answer_dialog(&mut self, params: &Value) -> Option<(&'static str, Value)> {
        if self.leaves_dialogs && self.answers.is_empty() && self.standing_answer.is_none() {
            return None;
        }
        // Unasked, Playwright dismisses a dialog, except that it lets a page be left.
        let planned = self.answers.pop_front().or_else(|| self.standing_answer.clone());
        self.observed.dialogs.extend(planned.clone());
        let answer =
            planned.unwrap_or(Answer { accept: params["type"] == "beforeunload", text: None });
        Some((
            "Page.handleJavaScriptDialog",
            json!({ "accept": answer.accept, "promptText": answer.text.unwrap_or_default() }),
        ))
    }

    /// A page on another origin is replaced by a blank one, so nothing is ever done there.
    fn admit(&self, request: &str, params: &Value) -> (&'static str, Value) {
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
