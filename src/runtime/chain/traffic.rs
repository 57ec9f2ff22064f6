//! The requests that a chain's pages make, and which of them its actions set off.

use serde::{Deserialize, Serialize};
use serde_json::json;
use tenure_core::flow::url;
use tenure_core::text::pattern;

use crate::runtime::playwright::Line;

/// Times are in milliseconds from the browser's start.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Exchange {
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
    /// The step whose click or key press it followed, on the same page.
    #[serde(skip)]
    pub action: Option<usize>,
    #[serde(skip)]
    is_apps: bool,
}

impl Exchange {
    fn is_write(&self) -> bool {
        self.is_apps && !matches!(&*self.method, "GET" | "HEAD" | "OPTIONS")
    }

    /// A reply whose body nobody reads never ends.
    fn is_pending(&self) -> bool {
        self.is_apps && self.ended.is_none() && self.answered.is_none()
    }

    /// A page that is left cancels its requests, and a download its navigation.
    fn is_lost(&self) -> bool {
        self.status.is_none()
            && self
                .error
                .as_ref()
                .is_some_and(|error| !pattern!("(?i)abort|cancel").is_match(error))
    }

    /// The server may well answer another time.
    fn is_unavailable(&self) -> bool {
        self.is_lost() || matches!(self.status, Some(408 | 429 | 500..))
    }

    /// `POST /orders answered 500`
    pub fn sentence(&self) -> String {
        let outcome =
            self.status.map_or("got no answer".to_owned(), |status| format!("answered {status}"));
        format!("{} {} {outcome}", self.method, url::path(&self.url))
    }
}

#[derive(Default)]
pub struct Traffic {
    pub all: Vec<Exchange>,
    /// Where the requests since the last action or navigation begin.
    since: usize,
    action: Option<usize>,
}

impl Traffic {
    /// Where [`Traffic::update`] needs the log from.
    pub fn first_open(&self) -> usize {
        self.all.iter().position(|each| each.ended.is_none()).unwrap_or(self.all.len())
    }

    pub async fn ask(line: &mut Line, from: usize) -> Vec<Exchange> {
        line.ask(json!({ "ask": "requests", "from": from })).await.unwrap_or_default()
    }

    pub fn update(&mut self, from: usize, news: Vec<Exchange>, step: usize, origin: &str) {
        for (index, new) in (from..).zip(news) {
            if let Some(known) = self.all.get_mut(index) {
                *known = Exchange {
                    step: known.step,
                    action: known.action,
                    is_apps: known.is_apps,
                    ..new
                };
                continue;
            }
            let is_apps = matches!(&*new.kind, "document" | "script" | "xhr" | "fetch")
                && url::same_site(&new.url, origin);
            // What a new page sends as it loads is no longer the action's doing.
            self.action = self.action.filter(|_| !(new.is_page && new.method == "GET"));
            self.all.push(Exchange { step, action: self.action, is_apps, ..new });
        }
    }

    /// Just before something is done to the page. `submitting` is its step, if it could send a write.
    pub fn begin(&mut self, submitting: Option<usize>) {
        (self.since, self.action) = (self.all.len(), submitting);
    }

    fn submits(&self) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.all.iter().filter(|each| each.is_write() && each.action.is_some())
    }

    pub fn has_submitted(&self) -> bool {
        self.submits().next().is_some()
    }

    /// One that the server may or may not have carried out, or a payment that it turned down.
    pub fn failed_submit(&self) -> Option<&Exchange> {
        self.submits().find(|each| each.is_unavailable() || each.status == Some(402))
    }

    /// The last submit, if the server turned it down. A chain may do that on purpose.
    pub fn rejected_submit(&self) -> Option<&Exchange> {
        self.submits().next_back().filter(|each| each.status >= Some(400))
    }

    /// The page itself, if it did not load and may be asked for again.
    pub fn unavailable_page(&self) -> Option<&Exchange> {
        self.all
            .iter()
            .rfind(|each| each.is_page)
            .filter(|page| page.method == "GET" && page.is_unavailable())
    }

    /// Whether the last action sent a write.
    pub fn was_submitted_last(&self) -> bool {
        self.all[self.since..].iter().any(Exchange::is_write)
    }

    /// What may explain a failure on the present page.
    pub fn trouble(&self) -> Option<&Exchange> {
        let page = self
            .all
            .iter()
            .rfind(|each| each.is_page)
            .filter(|page| page.is_lost() || page.status >= Some(400));
        let is_refused = |each: &&Exchange| {
            each.is_apps && (each.is_unavailable() || matches!(each.status, Some(401 | 403)))
        };
        page.or(self.all[self.since..].iter().rfind(is_refused))
    }

    pub fn is_loading(&self) -> bool {
        self.all[self.since..].iter().any(Exchange::is_pending)
    }

    pub fn is_submitting(&self) -> bool {
        self.submits().any(Exchange::is_pending)
    }
}
