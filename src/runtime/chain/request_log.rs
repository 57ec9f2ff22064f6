//! Logs the requests made during a chain run, and attributes them to the chain's actions.

use serde::{Deserialize, Serialize};
use serde_json::json;
use tenure_core::flow::url;
use tenure_core::text::pattern;

use crate::runtime::playwright::WorkerConnection;

/// One request and its outcome. Times are in milliseconds since the browser started.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct LoggedRequest {
    pub method: String,
    pub url: String,
    kind: String,
    #[serde(rename = "isPage", skip_serializing)]
    is_page: bool,
    pub status: Option<u16>,
    error: Option<String>,
    started: u64,
    answered: Option<u64>,
    ended: Option<u64>,
    /// The step that was running when it was first seen.
    step: usize,
    /// The step whose click or key press preceded it on the same page.
    #[serde(skip)]
    pub action: Option<usize>,
    #[serde(skip)]
    is_apps: bool,
}

impl LoggedRequest {
    fn is_write(&self) -> bool {
        self.is_apps && !matches!(&*self.method, "GET" | "HEAD" | "OPTIONS")
    }

    /// A response counts as done, because a request whose body is never read never ends.
    fn is_pending(&self) -> bool {
        self.is_apps && self.ended.is_none() && self.answered.is_none()
    }

    /// Aborts do not count: leaving a page cancels its requests, and a download its navigation.
    fn is_network_error(&self) -> bool {
        self.status.is_none()
            && self
                .error
                .as_ref()
                .is_some_and(|error| !pattern!("(?i)abort|cancel").is_match(error))
    }

    /// Whether it failed in a way that a retry might fix.
    fn is_unavailable(&self) -> bool {
        self.is_network_error() || matches!(self.status, Some(408 | 429 | 500..))
    }

    /// `POST /orders answered 500`
    pub fn describe(&self) -> String {
        let outcome =
            self.status.map_or("got no answer".to_owned(), |status| format!("answered {status}"));
        format!("{} {} {outcome}", self.method, url::path(&self.url))
    }
}

#[derive(Default)]
pub struct RequestLog {
    pub requests: Vec<LoggedRequest>,
    /// The index of the first request since the last action or navigation.
    action_start: usize,
    action_step: Option<usize>,
}

impl RequestLog {
    /// The index from which [`RequestLog::update`] needs new data.
    pub fn first_unfinished(&self) -> usize {
        self.requests.iter().position(|each| each.ended.is_none()).unwrap_or(self.requests.len())
    }

    pub async fn fetch(worker: &mut WorkerConnection, from: usize) -> Vec<LoggedRequest> {
        worker.request(json!({ "ask": "requests", "from": from })).await.unwrap_or_default()
    }

    pub fn update(&mut self, from: usize, news: Vec<LoggedRequest>, step: usize, origin: &str) {
        for (index, new) in (from..).zip(news) {
            if let Some(known) = self.requests.get_mut(index) {
                *known = LoggedRequest {
                    step: known.step,
                    action: known.action,
                    is_apps: known.is_apps,
                    ..new
                };
                continue;
            }
            let is_apps = matches!(&*new.kind, "document" | "script" | "xhr" | "fetch")
                && url::same_site(&new.url, origin);
            // Requests that a new page sends while loading are not attributed to the action.
            self.action_step = self.action_step.filter(|_| !(new.is_page && new.method == "GET"));
            self.requests.push(LoggedRequest { step, action: self.action_step, is_apps, ..new });
        }
    }

    /// Call just before an action. `submitting` is its step, if the action could send a write.
    pub fn begin_action(&mut self, submitting: Option<usize>) {
        (self.action_start, self.action_step) = (self.requests.len(), submitting);
    }

    fn submits(&self) -> impl DoubleEndedIterator<Item = &LoggedRequest> {
        self.requests.iter().filter(|each| each.is_write() && each.action.is_some())
    }

    pub fn has_submitted(&self) -> bool {
        self.submits().next().is_some()
    }

    /// A submit that the server may or may not have applied, or a declined payment.
    pub fn failed_submit(&self) -> Option<&LoggedRequest> {
        self.submits().find(|each| each.is_unavailable() || each.status == Some(402))
    }

    /// The last submit, if the server rejected it. A chain may provoke that on purpose.
    pub fn rejected_submit(&self) -> Option<&LoggedRequest> {
        self.submits().next_back().filter(|each| each.status >= Some(400))
    }

    /// The current page's request, if it failed and is safe to repeat.
    pub fn unavailable_page(&self) -> Option<&LoggedRequest> {
        self.requests
            .iter()
            .rfind(|each| each.is_page)
            .filter(|page| page.method == "GET" && page.is_unavailable())
    }

    /// Whether the last action sent a write.
    pub fn last_action_wrote(&self) -> bool {
        self.requests[self.action_start..].iter().any(LoggedRequest::is_write)
    }

    /// A failed request that may explain a failure on the current page.
    pub fn likely_failure_cause(&self) -> Option<&LoggedRequest> {
        let page = self
            .requests
            .iter()
            .rfind(|each| each.is_page)
            .filter(|page| page.is_network_error() || page.status >= Some(400));
        let is_refused = |each: &&LoggedRequest| {
            each.is_apps && (each.is_unavailable() || matches!(each.status, Some(401 | 403)))
        };
        page.or(self.requests[self.action_start..].iter().rfind(is_refused))
    }

    pub fn is_loading(&self) -> bool {
        self.requests[self.action_start..].iter().any(LoggedRequest::is_pending)
    }

    pub fn is_submitting(&self) -> bool {
        self.submits().any(LoggedRequest::is_pending)
    }
}
