//! The connection to a test worker that is paused at one locator call. The worker's side is in
//! `js/worker/`.

use std::collections::HashMap;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tenure_core::dom::{ElementHandle, Node, NodeId, Snapshot};
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::locator_gen::first_unique;
use tenure_core::matcher::ActionKind;
use tenure_core::page::Page;
use tenure_core::page::activity::PageActivity;
use tenure_core::page::requests::{Request, RequestLog};
use tenure_core::timeouts;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::locator_call::CallMessage;

const MAX_MESSAGE_BYTES: u64 = 256 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum PageError {
    /// The test or its page has ended.
    Closed,
    /// The page was navigating, Playwright rejected the selector, or the probe threw. The message
    /// is logged, and kept as [`WorkerConnection::last_error`].
    Transient,
}

type PageResult<T> = Result<T, PageError>;

pub struct WorkerConnection {
    stream: BufReader<TcpStream>,
    pub reported: CallMessage,
    /// The locator to use instead of one that Playwright could not parse.
    pub fallback_locator: Option<Locator>,
    /// The page's requests, as of the last [`WorkerConnection::activity`].
    pub requests: RequestLog,
    /// The message of the last query that failed.
    pub last_error: Option<String>,
}

/// How to resume a paused locator call.
#[derive(Clone, Debug, Default)]
pub struct ResumeOptions {
    pub swap: Option<Locator>,
    pub timeout: Option<Duration>,
    /// Time that tenure took, which is added to the test's timeout.
    pub extra_time: Duration,
    /// The element is clicked, whatever the call would have done with it.
    pub only_clicks: bool,
}

/// Why an action cannot be performed on the element that its locator finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Covered,
    NotASelect,
}

/// One frame's document at one moment.
pub struct FrameSnapshot {
    pub page: Snapshot,
    /// The elements that the requested locator matches.
    pub found: Vec<NodeId>,
    frame_selector: Option<String>,
    node_ids: HashMap<u32, NodeId>,
}

/// An unparsed snapshot. Parsing is deferred so that the test need not wait for it.
pub struct RawSnapshot(String, Option<String>);

impl RawSnapshot {
    pub fn parse(self) -> Option<FrameSnapshot> {
        #[derive(Deserialize)]
        struct Reply {
            url: String,
            nodes: Vec<Node>,
            found: Vec<u32>,
        }
        let reply: Reply = serde_json::from_str(&self.0)
            .inspect_err(|error| tracing::warn!(column = error.column(), "the snapshot is invalid"))
            .ok()?;
        let numbered = reply.nodes.iter().zip(0..);
        let mut snapshot = FrameSnapshot {
            node_ids: numbered.filter_map(|(node, id)| Some((node.handle?.element, id))).collect(),
            page: Snapshot::new(reply.url, reply.nodes),
            found: Vec::new(),
            frame_selector: self.1,
        };
        snapshot.found = snapshot.node_ids(&reply.found);
        Some(snapshot)
    }
}

impl FrameSnapshot {
    /// Maps the page's element numbers to node ids, omitting elements that are not displayed.
    pub fn node_ids(&self, numbers: &[u32]) -> Vec<NodeId> {
        numbers.iter().filter_map(|number| self.node_ids.get(number).copied()).collect()
    }
}

impl WorkerConnection {
    /// Reads the call from a connection that has shown the run's token.
    pub(super) async fn accept(mut stream: BufReader<TcpStream>) -> Option<Self> {
        let reported = receive(&mut stream).await.ok()?;
        let requests = RequestLog::default();
        Some(Self { stream, reported, requests, fallback_locator: None, last_error: None })
    }

    async fn send(&mut self, message: &Value) -> PageResult<()> {
        let line = format!("{message}\n");
        self.stream.write_all(line.as_bytes()).await.map_err(|_| PageError::Closed)
    }

    /// The method called, or for an assertion Playwright's name for it, such as `to.have.text`.
    pub fn method(&self) -> &str {
        &self.reported.operation.method
    }

    /// The kind of action, even if the test catches its failure.
    pub fn action_kind(&self) -> Option<ActionKind> {
        self.reported.operation.action_kind()
    }

    pub fn page_url(&self) -> &str {
        &self.reported.url
    }

    /// The strings in the call's first argument.
    pub fn values(&self) -> &[String] {
        &self.reported.operation.values
    }

    pub async fn request<T: DeserializeOwned>(&mut self, mut query: Value) -> PageResult<T> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reply<T> {
            value: Option<T>,
            error: Option<String>,
            #[serde(default)]
            is_closed: bool,
        }
        query["timeouts"] = json!({
            "reply": timeouts::WORKER_REPLY.as_millis(),
            "batch": timeouts::HELD_BATCH.as_millis(),
            "click": timeouts::MENU_CLICK.as_millis(),
            "screenshot": timeouts::SCREENSHOT.as_millis(),
            "element": timeouts::SCREENSHOT_ELEMENT.as_millis(),
        });
        self.send(&query).await?;
        let reply: Reply<T> = receive(&mut self.stream).await?;
        if reply.is_closed {
            return Err(PageError::Closed);
        }
        if let Some(error) = reply.error {
            tracing::debug!(query = query["type"].as_str(), error, "a query of the page failed");
            self.last_error = Some(error);
        }
        reply.value.ok_or(PageError::Transient)
    }

    pub fn selector(&self, locator: &Locator) -> String {
        locator.to_selector(&self.reported.test_id_attribute)
    }

    /// Counts each locator's matches with Playwright itself, across frames.
    pub async fn count(&mut self, locators: &[Locator]) -> PageResult<Vec<usize>> {
        let selectors: Vec<String> = locators.iter().map(|each| self.selector(each)).collect();
        self.request(json!({ "type": "count", "selectors": selectors })).await
    }

    pub async fn is_password(&mut self, locator: &Locator) -> bool {
        let query = json!({ "type": "isPassword", "selector": self.selector(locator) });
        self.request(query).await.unwrap_or(false)
    }

    /// What keeps this call from acting on the element. A cover gets `wait` to go away.
    pub async fn obstacle(&mut self, locator: &Locator, wait: Duration) -> Option<Obstacle> {
        let kind = match self.method() {
            "selectOption" => "isNotASelect",
            _ if self.reported.operation.needs_pointer() => "isCovered",
            _ => return None,
        };
        let query =
            json!({ "type": kind, "selector": self.selector(locator), "wait": wait.as_millis() });
        let obstacle = if kind == "isCovered" { Obstacle::Covered } else { Obstacle::NotASelect };
        self.request(query).await.unwrap_or(false).then_some(obstacle)
    }

    /// Holds what the page sends until the test's trials have ended. False if that cannot be done.
    pub async fn hold_requests(&mut self) -> bool {
        let query = json!({ "type": "hold", "extraTime": timeouts::PAUSED_TEST.as_millis() });
        self.request(query).await == Ok(true)
    }

    /// A click that is not one of the test's own.
    pub async fn click(&mut self, locator: &Locator) -> PageResult<bool> {
        self.request(json!({ "type": "open", "selector": self.selector(locator) })).await
    }

    /// Closes the menu that such a click opened.
    pub async fn press_escape(&mut self) -> PageResult<bool> {
        self.request(json!({ "type": "escape" })).await
    }

    /// A PNG of an element, or else of the page. Only a chain's player answers this.
    pub async fn screenshot(&mut self, locator: Option<&Locator>) -> Option<Vec<u8>> {
        let selector = locator.map(|locator| self.selector(locator));
        let query = json!({ "type": "screenshot", "selector": selector });
        BASE64_STANDARD.decode(self.request::<String>(query).await.ok()?).ok()
    }

    /// The page's activity without its requests. A caller that asks is about to wait, so the test's
    /// timeout is extended.
    pub async fn page_activity(&mut self) -> PageResult<PageActivity> {
        self.request(json!({ "type": "activity", "extraTime": timeouts::PAUSED_TEST.as_millis() }))
            .await
    }

    /// Keeps the paused test from timing out while a person decides.
    pub async fn wait_for_person(&mut self) -> PageResult<()> {
        let query =
            json!({ "type": "count", "selectors": [], "extraTime": timeouts::PERSON.as_millis() });
        self.request::<Value>(query).await.map(drop)
    }

    /// The first call starts to wait for a click in the snapshot's frame. `None` until there is one,
    /// and then its element's number, or no number if the person gave up.
    pub async fn picked_element(
        &mut self,
        snapshot: &FrameSnapshot,
    ) -> PageResult<Option<Vec<u32>>> {
        let reply: String = self
            .request(probe_query(&snapshot.frame_selector, "pickedElement", Value::Null))
            .await?;
        serde_json::from_str(&reply).map_err(|_| PageError::Transient)
    }

    /// The worker's time, and the requests of this page or of all tabs from the index `from` on.
    pub async fn fetch_requests(
        &mut self,
        from: usize,
        all_tabs: bool,
    ) -> PageResult<(u64, Vec<Request>)> {
        self.request(json!({ "type": "requests", "from": from, "allTabs": all_tabs })).await
    }

    pub async fn activity(&mut self) -> PageResult<PageActivity> {
        let page = self.page_activity().await?;
        let from = self.requests.first_unfinished();
        let (now, updates) = self.fetch_requests(from, false).await?;
        self.requests.update(from, updates, &page.url, 0);
        Ok(page.with_requests(self.requests.recent(now)))
    }

    /// Snapshots the frame that `locator` ends in; `None` if it matches nothing there. A locator
    /// that is empty or ends by entering a frame always gets a snapshot.
    pub async fn raw_snapshot(&mut self, locator: &Locator) -> PageResult<Option<RawSnapshot>> {
        let (owner, local) = self.split_last_frame(locator);
        let selector = (!local.0.is_empty()).then(|| self.selector(&local));
        let query = probe_query(&owner, "snapshotWithMatches", json!(selector));
        let reply: String = self.request(query).await?;
        Ok((reply != "null").then_some(RawSnapshot(reply, owner)))
    }

    /// The selector of the frame that a locator ends in, and the locator's segment in that frame.
    fn split_last_frame(&self, locator: &Locator) -> (Option<String>, Locator) {
        let entry = locator.0.iter().rposition(|part| *part == LocatorPart::ContentFrame);
        let owner = entry.map(|entry| self.selector(&locator.prefix(entry)));
        (owner, Locator(locator.0[entry.map_or(0, |entry| entry + 1)..].to_vec()))
    }

    pub async fn snapshot(&mut self, locator: &Locator) -> Option<FrameSnapshot> {
        self.raw_snapshot(locator).await.ok()??.parse()
    }

    /// The element numbers that each locator matches in the snapshot's frame.
    pub async fn query(
        &mut self,
        snapshot: &FrameSnapshot,
        locators: &[Locator],
    ) -> PageResult<Vec<Vec<u32>>> {
        self.query_in(snapshot.frame_selector.clone(), "queryEach", locators).await
    }

    /// What each locator matches at the same moment. All must end in the same frame.
    pub async fn query_together(&mut self, locators: &[Locator]) -> PageResult<Vec<Vec<u32>>> {
        let (owners, locals): (Vec<_>, Vec<_>) =
            locators.iter().map(|each| self.split_last_frame(each)).unzip();
        self.query_in(owners.into_iter().next().flatten(), "queryTogether", &locals).await
    }

    async fn query_in(
        &mut self,
        owner: Option<String>,
        method: &str,
        locators: &[Locator],
    ) -> PageResult<Vec<Vec<u32>>> {
        let selectors = locators.iter().map(|each| self.selector(each)).collect();
        let found: String = self.request(probe_query(&owner, method, selectors)).await?;
        serde_json::from_str(&found).map_err(|_| PageError::Transient)
    }

    pub fn frame<'a>(&'a mut self, snapshot: &'a FrameSnapshot) -> WorkerFrame<'a> {
        WorkerFrame { worker: self, snapshot }
    }

    /// The first of `candidates` that matches this element and no other, hidden ones included.
    pub async fn first_unique(
        &mut self,
        snapshot: &FrameSnapshot,
        candidates: &[Locator],
        id: NodeId,
    ) -> PageResult<Option<Locator>> {
        let wanted = snapshot.page[id].handle;
        let index = first_unique(&mut self.frame(snapshot), candidates, wanted.as_slice()).await?;
        Ok(index.map(|index| candidates[index].clone()))
    }

    /// Makes the call throw `reason`, even if it has already run.
    pub async fn abort(&mut self, reason: &str) {
        let _ = self.send(&json!({ "abort": reason })).await;
    }

    /// Resumes or retries the call, and returns whether it succeeded. The test stays paused until
    /// this connection is dropped.
    pub async fn resume(&mut self, resume: ResumeOptions) -> bool {
        let swap = resume.swap.as_ref().or(self.fallback_locator.as_ref());
        let message = json!({
            "selector": swap.map(|locator| self.selector(locator)),
            "timeout": resume.timeout.map(|timeout| timeout.as_millis().max(1)),
            "extraTime": resume.extra_time.as_millis(),
            "onlyClicks": resume.only_clicks,
        });
        self.send(&message).await.is_ok() && receive(&mut self.stream).await.unwrap_or(false)
    }
}

/// The frame of a snapshot, as the core sees it.
pub struct WorkerFrame<'a> {
    worker: &'a mut WorkerConnection,
    snapshot: &'a FrameSnapshot,
}

impl Page for WorkerFrame<'_> {
    type Error = PageError;

    async fn query(&mut self, locators: &[Locator]) -> PageResult<Vec<Vec<ElementHandle>>> {
        // A worker's probe reads one document at a time, and numbers each as 0.
        let handle = |element| ElementHandle { context: 0, element };
        let found = self.worker.query(self.snapshot, locators).await?;
        Ok(found.into_iter().map(|numbers| numbers.into_iter().map(handle).collect()).collect())
    }
}

/// Calls the probe in the frame that `owner` selects. The reply is JSON in a string.
fn probe_query(owner: &Option<String>, method: &str, argument: Value) -> Value {
    json!({ "type": "probe", "owner": owner, "method": method, "values": [argument] })
}

pub(super) async fn receive<T: DeserializeOwned>(
    stream: &mut BufReader<TcpStream>,
) -> PageResult<T> {
    let mut message = String::new();
    stream.take(MAX_MESSAGE_BYTES).read_line(&mut message).await.map_err(|_| PageError::Closed)?;
    serde_json::from_str(&message).map_err(|_| PageError::Closed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_message_of_a_probe_that_throws_is_kept() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut node = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let error = "TypeError: engine.role is not a function";
        let call = json!({
            "step": 1, "testIdAttribute": "data-testid", "url": "", "environment": {}, "chain": [], "stack": [],
            "operation": {
                "method": "click", "values": [], "isNot": false, "expectsNone": false,
                "timeout": 0, "isTimeoutGiven": false, "hasPosition": false,
            },
        });
        let lines = format!("{call}\n{}\n", json!({ "error": error }));
        node.write_all(lines.as_bytes()).await.unwrap();
        let stream = listener.accept().await.unwrap().0;
        let mut worker = WorkerConnection::accept(BufReader::new(stream)).await.unwrap();
        let snapshot = worker.raw_snapshot(&Locator::default()).await;
        assert_eq!(snapshot.err(), Some(PageError::Transient));
        assert_eq!(worker.last_error.as_deref(), Some(error));
    }
}
