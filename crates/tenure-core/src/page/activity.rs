//! What a page is doing at one moment, as both drivers report it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::requests::{RecentRequest, RequestClass};
use crate::timeouts::{self, WaitLimits};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PageActivity {
    pub url: String,
    pub is_navigating: bool,
    /// Another call of the same test is running.
    pub has_other_call: bool,
    /// The main frame's, and that of the frame in use. Empty if the page is not watched.
    pub documents: Vec<DocumentActivity>,
    #[serde(skip)]
    pub requests: Vec<RecentRequest>,
    /// How many timers that are longer than a debounce the last input set, and are still to fire.
    #[serde(skip)]
    pub delayed: usize,
}

/// What `js/page/activity.js` reports. Times are in milliseconds.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DocumentActivity {
    pub content_changes: u64,
    pub attribute_changes: u64,
    pub timers: Vec<Timer>,
    /// For each delay, how many timers have been set so far, polling aside.
    pub timers_set: BTreeMap<u64, usize>,
    /// It has an interval or an open connection, so it may change at any time.
    pub has_live_updates: bool,
    pub has_open_socket: bool,
    /// It shows a spinner, has an `aria-busy` region, or is still being parsed.
    pub shows_spinner: bool,
    /// The URLs of its shared workers' scripts.
    pub shared_workers: Vec<String>,
}

/// A timer that is still to fire.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Timer {
    pub id: i64,
    pub delay: u64,
    /// How long after the last input it was set. `None` if it was set before it.
    pub after_input: Option<u64>,
    /// The same timer has fired again and again, with no input to cause it.
    pub is_polling: bool,
}

impl Timer {
    pub fn delay(&self) -> Duration {
        Duration::from_millis(self.delay)
    }

    fn is_delayed_reaction(&self) -> bool {
        let after_input = self.after_input.map(Duration::from_millis);
        after_input.is_some_and(|time| time < timeouts::INPUT_REACTION)
            && self.delay() > timeouts::DEBOUNCE_TIMER
            && self.delay() <= timeouts::DELAYED_TIMER
            && !self.is_polling
    }
}

impl PageActivity {
    /// Completes a sample. Read the requests after the documents, or a request that a timer has
    /// just sent is in neither.
    pub fn with_requests(mut self, mut requests: Vec<RecentRequest>) -> Self {
        // The end of such a request is reported to the worker, and never to the page.
        let workers = || self.documents.iter().flat_map(|document| &document.shared_workers);
        requests.retain(|request| workers().all(|script| *script != request.url));
        self.requests = requests;
        self.delayed = self.timers().filter(|timer| timer.is_delayed_reaction()).count();
        self
    }

    fn timers(&self) -> impl Iterator<Item = &Timer> {
        self.documents.iter().flat_map(|document| &document.timers)
    }

    /// Whether a timer that could change the page is still to fire.
    pub fn has_timers(&self) -> bool {
        self.timers().any(|timer| timer.delay() <= timeouts::LONGEST_TIMER)
    }

    /// How many timers of a debounce's length have been set so far.
    pub fn debounces_set(&self) -> usize {
        let delays = timeouts::SHORTEST_TIMER..=timeouts::DEBOUNCE_TIMER;
        let all = self.documents.iter().flat_map(|document| &document.timers_set);
        all.filter(|(delay, _)| delays.contains(&Duration::from_millis(**delay)))
            .map(|(_, count)| count)
            .sum()
    }

    pub fn has_open_socket(&self) -> bool {
        self.documents.iter().any(|document| document.has_open_socket)
    }

    pub fn shows_spinner(&self) -> bool {
        self.documents.iter().any(|document| document.shows_spinner)
    }

    pub(super) fn has_traffic(&self, limits: &WaitLimits) -> bool {
        self.is_navigating || self.requests.iter().any(|request| request.is_awaited(limits))
    }

    /// Whether the page is visibly at work, so that waiting may help.
    pub fn is_loading(&self, limits: &WaitLimits) -> bool {
        self.has_traffic(limits)
            || self.shows_spinner()
            || self.has_other_call && !limits.other_call.is_zero()
    }

    /// Whether every upcoming change to the page is visible as a request or a timer.
    pub fn is_predictable(&self) -> bool {
        !self.documents.is_empty()
            && self.documents.iter().all(|document| !document.has_live_updates)
            && self.requests.iter().all(|request| request.class != RequestClass::Background)
    }

    /// Nothing is in progress that could make an element appear.
    pub fn is_idle(&self) -> bool {
        let limits = WaitLimits::for_element(Duration::ZERO, Duration::ZERO);
        self.is_predictable() && !self.is_loading(&limits) && !self.has_timers()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timers_are_told_apart_by_delay_and_cause() {
        let sample = r#"{ "documents": [{
            "timersSet": { "0": 9, "300": 2, "1800": 1 },
            "timers": [
                { "delay": 1800, "afterInput": 3 },
                { "delay": 1800, "afterInput": 900 },
                { "delay": 1800, "afterInput": 3, "isPolling": true },
                { "delay": 1800 },
                { "delay": 300, "afterInput": 3 }
            ] }] }"#;
        let sample = serde_json::from_str::<PageActivity>(sample).unwrap().with_requests(vec![]);
        assert_eq!((sample.delayed, sample.debounces_set()), (1, 2));
        assert!(sample.is_predictable() && !sample.is_idle());
    }

    #[test]
    fn a_page_that_is_not_watched_is_not_idle() {
        assert!(!PageActivity::default().is_idle());
    }
}
