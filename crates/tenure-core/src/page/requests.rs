//! The log of a page's requests: what class each is, which action sent it, and how it ended.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::graphql;
use crate::flow::executed::StepRequest;
use crate::flow::url;
use crate::text::pattern;
use crate::timeouts::{self, WaitLimits};

/// What is read more often than this after one action is being polled, and will never be done.
const MAX_READS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestClass {
    Read,
    /// It may change the app's data.
    Write,
    /// Nothing waits for it: an image, a beacon, an event stream or polling.
    Background,
    OtherSite,
}

/// The facts that a driver reports. Times are in milliseconds on the driver's clock.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    pub method: String,
    pub url: String,
    /// The resource type in lower case, such as `document` or `fetch`.
    pub kind: String,
    pub status: Option<u16>,
    pub error: Option<String>,
    pub started: u64,
    pub answered: Option<u64>,
    pub ended: Option<u64>,
    /// It loads a tab's main frame.
    #[serde(skip_serializing)]
    pub is_page: bool,
    #[serde(skip_serializing)]
    pub content_type: String,
    #[serde(skip_serializing)]
    pub body: String,
    #[serde(skip_serializing)]
    pub response_type: String,
    /// How many calls the test had made before it.
    #[serde(skip_serializing)]
    pub calls_before: u64,
}

impl Request {
    pub fn is_fetch(&self) -> bool {
        matches!(&*self.kind, "xhr" | "fetch")
    }

    /// Whether what the page shows can depend on it.
    fn is_essential(&self) -> bool {
        self.is_fetch() || matches!(&*self.kind, "document" | "script")
    }

    fn only_reads(&self) -> bool {
        matches!(&*self.method, "GET" | "HEAD" | "OPTIONS")
            || self.method == "POST" && graphql::is_query(&self.content_type, &self.body)
    }

    /// Aborts do not count: leaving a page cancels its requests, and a download its navigation.
    fn is_network_error(&self) -> bool {
        let is_abort = |error: &String| pattern!("(?i)abort|cancel").is_match(error);
        self.status.is_none() && self.error.as_ref().is_some_and(|error| !is_abort(error))
    }

    /// Whether it failed in a way that a retry might fix.
    fn is_unavailable(&self) -> bool {
        self.is_network_error() || matches!(self.status, Some(408 | 429 | 500..))
    }

    /// Whether it repeats `earlier` as soon as the server let that go.
    fn renews(&self, earlier: &Self) -> bool {
        let Some(ended) = earlier.ended else { return false };
        self.url == earlier.url
            && between(earlier.started, ended) >= timeouts::LONG_POLL_HELD
            && between(ended, self.started) <= timeouts::LONG_POLL_RENEWED
            && !earlier.is_unavailable()
    }

    /// `POST /orders answered 500`
    pub fn describe(&self) -> String {
        let outcome =
            self.status.map_or("got no answer".to_owned(), |status| format!("answered {status}"));
        format!("{} {} {outcome}", self.method, url::path(&self.url))
    }
}

fn between(earlier: u64, later: u64) -> Duration {
    Duration::from_millis(later.saturating_sub(earlier))
}

/// Serialized, this is an entry of a chain's evidence file.
#[derive(Clone, Debug, Serialize)]
pub struct LoggedRequest {
    #[serde(flatten)]
    pub request: Request,
    /// The step of a chain that was running when it was first seen.
    step: usize,
    /// The step of a chain whose click or key press preceded it on the same page.
    #[serde(skip)]
    pub action: Option<usize>,
    #[serde(skip)]
    pub class: RequestClass,
    /// It is essential, and goes to the app's own site.
    #[serde(skip)]
    pub is_own: bool,
    /// The page had navigated since the last action.
    #[serde(skip)]
    after_navigation: bool,
}

impl LoggedRequest {
    fn to_step_request(&self) -> StepRequest {
        let request = &self.request;
        StepRequest {
            method: request.method.clone(),
            url: request.url.clone(),
            body: request.body.clone(),
            status: request.status,
            is_lost: request.is_network_error(),
            in_background: !request.is_page && request.kind != "document",
            after_navigation: self.after_navigation,
        }
    }

    fn is_submit(&self) -> bool {
        self.class == RequestClass::Write && self.action.is_some()
    }
}

/// A request that is in flight or has just ended.
#[derive(Clone, Debug)]
pub struct RecentRequest {
    pub url: String,
    pub class: RequestClass,
    pub is_submit: bool,
    pub age: Duration,
    pub since_response: Option<Duration>,
    pub since_end: Option<Duration>,
}

impl RecentRequest {
    pub fn is_awaited(&self, limits: &WaitLimits) -> bool {
        let limit = match self.class {
            _ if self.is_submit => timeouts::SUBMIT,
            RequestClass::Read => limits.read,
            RequestClass::Write => limits.write,
            RequestClass::OtherSite => limits.other_site,
            RequestClass::Background => Duration::ZERO,
        };
        match (self.since_end, self.since_response) {
            _ if limit.is_zero() => false,
            (Some(time), _) => time < limits.next_request,
            (None, Some(time)) => time < limits.body,
            (None, None) => self.age < limit,
        }
    }
}

#[derive(Debug, Default)]
pub struct RequestLog {
    entries: Vec<LoggedRequest>,
    /// Requests before this index are no longer waited for, unless they are submits.
    first_awaited: usize,
    /// The index of the first request since the last action, if actions are reported.
    action_start: Option<usize>,
    action_step: Option<usize>,
    has_navigated: bool,
    /// The indices of the reads since the last action, by path and body.
    reads: HashMap<(String, String), Vec<usize>>,
}

impl RequestLog {
    pub fn entries(&self) -> &[LoggedRequest] {
        &self.entries
    }

    /// Adds a request that has begun. `site` is any URL of the app.
    pub fn push(&mut self, mut request: Request, site: &str, step: usize) -> &LoggedRequest {
        let last = self.entries.last();
        if last.is_some_and(|last| last.request.calls_before != request.calls_before) {
            self.reads.clear();
        }
        // A page that is not on the web, such as the browser's error page, has no other site.
        let is_own = request.is_essential()
            && (url::origin(site).is_none() || url::same_site(&request.url, site));
        let class = self.classify(&request, is_own);
        tracing::debug!(method = request.method, path = url::path(&request.url), ?class, "request");
        // Requests that a new page sends while loading are not attributed to the action.
        if request.is_page && request.method == "GET" {
            self.action_step = None;
        }
        if class != RequestClass::Write {
            request.body = String::new();
        }
        let (action, after_navigation) = (self.action_step, self.has_navigated);
        self.has_navigated |= request.is_page;
        self.entries.push(LoggedRequest { request, step, action, class, is_own, after_navigation });
        &self.entries[self.entries.len() - 1]
    }

    fn classify(&mut self, request: &Request, is_own: bool) -> RequestClass {
        if is_own && !request.only_reads() {
            RequestClass::Write
        } else if !request.is_essential() || request.is_fetch() && self.track_polling(request) {
            RequestClass::Background
        } else if is_own {
            RequestClass::Read
        } else {
            RequestClass::OtherSite
        }
    }

    /// Counts a read, and returns whether it is polling or a long poll.
    fn track_polling(&mut self, request: &Request) -> bool {
        let key = (url::path(&request.url), request.body.clone());
        let indices = self.reads.entry(key).or_default();
        let earlier = |index: &usize| &self.entries[*index].request;
        let is_repeated = indices.len() >= MAX_READS
            && between(earlier(&indices[0]).started, request.started) > timeouts::POLLING_AFTER;
        let is_renewed = indices.last().is_some_and(|last| request.renews(earlier(last)));
        indices.push(self.entries.len());
        let says_so = pattern!(r"(?i)long.?poll|[/=]poll(ing)?/?([?&]|$)").is_match(&request.url);
        is_repeated || is_renewed || says_so
    }

    /// For a driver to fill in how a request went on.
    pub fn get_mut(&mut self, index: usize) -> Option<&mut LoggedRequest> {
        self.entries.get_mut(index)
    }

    /// The index from which [`RequestLog::update`] needs news.
    pub fn first_unfinished(&self) -> usize {
        let unfinished = self.entries.iter().position(|each| each.request.ended.is_none());
        unfinished.unwrap_or(self.entries.len())
    }

    /// For a driver that reports the current state of each request from the index `from` on.
    pub fn update(&mut self, from: usize, news: Vec<Request>, site: &str, step: usize) {
        for (index, request) in (from..).zip(news) {
            if let Some(known) = self.entries.get_mut(index) {
                known.request = Request { body: String::new(), ..request };
                continue;
            }
            if request.is_page {
                self.stop_waiting();
                self.reads.clear();
            }
            self.push(request, site, step);
        }
    }

    /// Gives up on the requests so far. Those of a document that is left may never report an end.
    pub fn stop_waiting(&mut self) {
        self.first_awaited = self.entries.len();
    }

    /// Call just before an action. `submitting` is its step, if it is a chain's and could write.
    pub fn begin_action(&mut self, submitting: Option<usize>) {
        self.action_start = Some(self.entries.len());
        self.action_step = submitting;
        self.has_navigated = false;
        self.reads.clear();
    }

    /// Call when a script has taken the page to another address.
    pub fn note_navigation(&mut self) {
        self.has_navigated = true;
    }

    /// The requests that may still change the page at the time `now`.
    pub fn recent(&self, now: u64) -> Vec<RecentRequest> {
        let mut recent = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let request = &entry.request;
            let since_end = request.ended.map(|time| between(time, now));
            let is_over = since_end.is_some_and(|time| time > timeouts::MAX_SAMPLE_GAP)
                || index < self.first_awaited && !entry.is_submit();
            if is_over || !request.is_essential() {
                continue;
            }
            let is_stream = entry.class != RequestClass::Write
                && request.response_type.starts_with("text/event-stream");
            recent.push(RecentRequest {
                url: request.url.clone(),
                class: if is_stream { RequestClass::Background } else { entry.class },
                is_submit: entry.is_submit(),
                age: between(request.started, now),
                since_response: request.answered.map(|time| between(time, now)),
                since_end,
            });
        }
        recent
    }

    /// The app's requests since the last action or, if actions are not reported, page load.
    fn since_action(&self) -> impl DoubleEndedIterator<Item = &LoggedRequest> {
        let start = self.action_start.unwrap_or(self.first_awaited);
        self.entries[start..].iter().filter(|each| each.is_own)
    }

    /// The writes since the last action.
    pub fn writes(&self) -> Vec<StepRequest> {
        let writes = self.since_action().filter(|each| each.class == RequestClass::Write);
        writes.map(LoggedRequest::to_step_request).collect()
    }

    /// The data and scripts that have arrived since the last action, in that order.
    pub fn finished_reads(&self) -> Vec<StepRequest> {
        let mut reads = Vec::from_iter(self.since_action().filter(|each| {
            let Request { kind, status, ended, .. } = &each.request;
            each.class == RequestClass::Read && kind != "document" && status.and(*ended).is_some()
        }));
        reads.sort_by_key(|each| each.request.ended);
        reads.into_iter().map(LoggedRequest::to_step_request).collect()
    }

    /// Whether a script has sent the app a request since the last action.
    pub fn has_fetched(&self) -> bool {
        self.since_action().any(|each| each.request.is_fetch())
    }

    /// The worst status among the page loads and writes since the last action, or 0.
    pub fn worst_status(&self) -> u16 {
        let counts =
            |each: &&LoggedRequest| each.request.is_page || each.class == RequestClass::Write;
        self.since_action().filter(counts).filter_map(|each| each.request.status).max().unwrap_or(0)
    }

    fn submits(&self) -> impl DoubleEndedIterator<Item = &LoggedRequest> {
        self.entries.iter().filter(|each| each.is_submit())
    }

    pub fn has_submitted(&self) -> bool {
        self.submits().next().is_some()
    }

    /// A submit that the server may or may not have applied, or a declined payment.
    pub fn failed_submit(&self) -> Option<&LoggedRequest> {
        self.submits()
            .find(|each| each.request.is_unavailable() || each.request.status == Some(402))
    }

    /// The last submit, if the server rejected it. A chain may provoke that on purpose.
    pub fn rejected_submit(&self) -> Option<&LoggedRequest> {
        self.submits().next_back().filter(|each| each.request.status >= Some(400))
    }

    fn current_page(&self) -> Option<&LoggedRequest> {
        self.entries.iter().rfind(|each| each.request.is_page)
    }

    /// The current page's request, if it failed and is safe to repeat.
    pub fn unavailable_page(&self) -> Option<&LoggedRequest> {
        self.current_page()
            .filter(|page| page.request.method == "GET" && page.request.is_unavailable())
    }

    /// A failed request that may explain a failure on the current page.
    pub fn likely_failure_cause(&self) -> Option<&Request> {
        let has_failed = |request: &&Request| {
            request.is_unavailable()
                || matches!(request.status, Some(401 | 403))
                || request.kind == "document" && request.status >= Some(400)
        };
        let page = self.current_page().map(|page| &page.request).filter(has_failed);
        page.or(self.since_action().map(|each| &each.request).rfind(has_failed))
    }
}

#[cfg(test)]
mod tests {
    use RequestClass::{Background, OtherSite, Read, Write};

    use super::*;

    const SITE: &str = "https://shop.example.com";

    fn request(method: &str, kind: &str, address: &str) -> Request {
        let url = if address.starts_with('/') { SITE.to_owned() + address } else { address.into() };
        Request { method: method.into(), kind: kind.into(), url, ..Request::default() }
    }

    fn page(status: u16) -> Request {
        Request { is_page: true, status: Some(status), ..request("GET", "document", "/") }
    }

    fn graphql(document: &str) -> Request {
        let body = serde_json::json!({ "query": document }).to_string();
        Request { body, ..request("POST", "fetch", "/graphql") }
    }

    #[test]
    fn each_request_gets_its_class() {
        for (request, class) in [
            (request("GET", "fetch", "/cart"), Read),
            (request("GET", "fetch", "/poll/7"), Read),
            (graphql("{ cart }"), Read),
            (graphql("mutation { pay }"), Write),
            (Request { method: "PUT".into(), ..graphql("{ cart }") }, Write),
            (request("POST", "document", "/orders"), Write),
            (request("DELETE", "xhr", "https://api.example.com/cart"), Write),
            (request("POST", "fetch", "/poll"), Write),
            (request("POST", "fetch", "https://tracker.test/hit"), OtherSite),
            (request("POST", "ping", "/beacon"), Background),
            (request("GET", "eventsource", "/news"), Background),
            (request("GET", "xhr", "/live/?transport=polling&t=1"), Background),
        ] {
            let mut log = RequestLog::default();
            assert_eq!(log.push(request.clone(), SITE, 0).class, class, "{request:?}");
        }
    }

    #[test]
    fn a_repeated_read_is_polling_until_the_next_action() {
        let mut log = RequestLog::default();
        let mut class = |request: Request, started, calls_before| {
            log.push(Request { started, calls_before, ..request }, SITE, 0).class
        };
        let classes: Vec<_> = (0..9).map(|round| class(graphql("{ a }"), round * 500, 0)).collect();
        assert_eq!(classes[7..], [Read, Background]);
        assert_eq!(class(graphql("{ b }"), 5000, 0), Read);
        assert_eq!(class(graphql("{ a }"), 5000, 1), Read);
    }

    #[test]
    fn long_polls_and_event_streams_are_not_awaited() {
        let read = |path| request("GET", "fetch", path);
        let mut log = RequestLog::default();
        let news = vec![
            Request { ended: Some(2000), ..read("/changes") },
            Request { started: 2010, ..read("/changes") },
            Request { response_type: "text/event-stream".into(), ..read("/news") },
            read("/report"),
        ];
        log.update(0, news, SITE, 0);
        let limits = WaitLimits::for_element(Duration::ZERO, Duration::MAX);
        let awaited: Vec<_> =
            log.recent(9000).iter().map(|each| each.is_awaited(&limits)).collect();
        assert_eq!(awaited, [false, false, true]);
    }

    #[test]
    fn only_an_actions_write_is_a_submit() {
        let failed = |request| Request { status: Some(502), ..request };
        let mut log = RequestLog::default();
        log.begin_action(Some(2));
        log.push(failed(graphql("{ cart }")), SITE, 2);
        log.push(page(200), SITE, 2);
        log.push(failed(request("POST", "fetch", "/visits")), SITE, 2);
        assert!(!log.has_submitted());
        log.begin_action(Some(3));
        log.push(failed(graphql("mutation { pay }")), SITE, 3);
        assert_eq!(log.failed_submit().unwrap().action, Some(3));
        assert_eq!((log.writes().len(), log.worst_status()), (1, 502));
    }

    #[test]
    fn a_new_page_leaves_earlier_requests_behind() {
        let refused = Request { status: Some(403), ..request("GET", "fetch", "/orders") };
        let mut log = RequestLog::default();
        log.update(0, vec![page(200), refused], SITE, 0);
        assert_eq!(log.likely_failure_cause().unwrap().describe(), "GET /orders answered 403");
        log.update(2, vec![page(200)], SITE, 0);
        assert!(log.likely_failure_cause().is_none());
        assert_eq!(log.recent(0).len(), 1);
    }

    #[test]
    fn the_evidence_has_its_fields_and_no_body() {
        let entry = serde_json::json!(RequestLog::default().push(graphql("{ a }"), SITE, 4));
        let fields: Vec<&str> = entry.as_object().unwrap().keys().map(String::as_str).collect();
        assert_eq!(fields.join(" "), "method url kind status error started answered ended step");
    }
}
