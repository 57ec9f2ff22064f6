//! The connection to a test worker that is paused at one locator call. The worker's side is in
//! `js/worker/`.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tenure_core::dom::{Node, NodeId, Snapshot};
use tenure_core::locator::{Locator, LocatorPart};
use tenure_core::matcher::{ActionKind, Fingerprinter, LocatorIntent, LocatorProbe, QueryMatches};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::locator_call::CallMessage;

const MAX_MESSAGE_BYTES: u64 = 256 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum PageError {
    /// The test or its page has ended.
    Closed,
    /// The page was navigating, or Playwright rejected the selector.
    Transient,
}

type PageResult<T> = Result<T, PageError>;

pub struct WorkerConnection {
    stream: BufReader<TcpStream>,
    pub reported: CallMessage,
    /// The locator to use instead of one that Playwright could not parse.
    pub fallback_locator: Option<Locator>,
}

/// How to resume a paused locator call.
#[derive(Clone, Debug, Default)]
pub struct ResumeOptions {
    pub swap: Option<Locator>,
    pub timeout: Option<Duration>,
    /// Time that tenure took, which is added to the test's timeout.
    pub extra_time: Duration,
}

/// A page's requests, timers and DOM changes, which show whether it is still busy.
#[derive(Debug, Default, Deserialize)]
pub struct PageActivity {
    pub url: String,
    pub requests: usize,
    pub failed: Vec<FailedRequest>,
    pub frames: Vec<FrameActivity>,
}

impl PageActivity {
    /// Whether every upcoming change to the page is visible as a request or a timer.
    pub fn is_predictable(&self) -> bool {
        !self.frames.is_empty() && self.frames.iter().all(|frame| !frame.has_feed)
    }

    pub fn is_loading(&self) -> bool {
        self.requests > 0 || self.frames.iter().any(|frame| frame.busy)
    }

    /// Nothing is in progress that could make an element appear.
    pub fn is_idle(&self) -> bool {
        self.is_predictable()
            && !self.is_loading()
            && self.frames.iter().all(|frame| frame.timers.is_empty())
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FailedRequest {
    pub url: String,
    /// 0 if there was no answer.
    pub status: u16,
    pub is_page: bool,
}

#[derive(Debug, Deserialize)]
pub struct FrameActivity {
    pub changes: u64,
    pub timers: Vec<i64>,
    /// The frame has a repeating timer or an open connection.
    #[serde(rename = "hasFeed")]
    pub has_feed: bool,
    pub busy: bool,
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
        struct Seen {
            url: String,
            nodes: Vec<Node>,
            found: Vec<u32>,
        }
        let seen: Seen = serde_json::from_str(&self.0).ok()?;
        let numbered =
            seen.nodes.iter().enumerate().filter_map(|(id, node)| Some((node.handle?.element, id)));
        let mut snapshot = FrameSnapshot {
            node_ids: numbered.collect(),
            page: Snapshot::new(seen.url, seen.nodes),
            found: Vec::new(),
            frame_selector: self.1,
        };
        snapshot.found = snapshot.node_ids(&seen.found);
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
    pub(super) async fn accept(stream: TcpStream, token: &str) -> Option<Self> {
        stream.set_nodelay(true).ok()?;
        let mut stream = BufReader::new(stream);
        let mut given = String::new();
        (&mut stream).take(64).read_line(&mut given).await.ok()?;
        if given.trim_end() != token {
            return None;
        }
        let reported = receive(&mut stream).await.ok()?;
        Some(Self { stream, reported, fallback_locator: None })
    }

    async fn exchange<T: DeserializeOwned>(&mut self, message: Value) -> PageResult<T> {
        self.stream
            .write_all(format!("{message}\n").as_bytes())
            .await
            .map_err(|_| PageError::Closed)?;
        receive(&mut self.stream).await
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

    pub async fn request<T: DeserializeOwned>(&mut self, question: Value) -> PageResult<T> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Answer<T> {
            value: Option<T>,
            #[serde(default)]
            is_closed: bool,
        }
        let answer: Answer<T> = self.exchange(question).await?;
        answer.value.ok_or(if answer.is_closed { PageError::Closed } else { PageError::Transient })
    }

    pub fn selector(&self, locator: &Locator) -> String {
        locator.to_selector(&self.reported.test_id_attribute)
    }

    /// Counts each locator's matches with Playwright itself, across frames.
    pub async fn count(&mut self, locators: &[Locator]) -> PageResult<Vec<usize>> {
        let selectors: Vec<String> = locators.iter().map(|each| self.selector(each)).collect();
        self.request(json!({ "ask": "count", "selectors": selectors })).await
    }

    pub async fn is_password(&mut self, locator: &Locator) -> bool {
        self.request(json!({ "ask": "isPassword", "selector": self.selector(locator) }))
            .await
            .unwrap_or(false)
    }

    pub async fn activity(&mut self) -> PageResult<PageActivity> {
        self.request(json!({ "ask": "pulse" })).await
    }

    /// Snapshots the frame that `locator` ends in; `None` if it matches nothing there. A locator
    /// that is empty or ends by entering a frame always gets a snapshot.
    pub async fn raw_snapshot(&mut self, locator: &Locator) -> PageResult<Option<RawSnapshot>> {
        let (owner, local) = self.split_last_frame(locator);
        let selector = (!local.0.is_empty()).then(|| self.selector(&local));
        let seen: String = self
            .request(
                json!({ "ask": "probe", "owner": owner, "method": "look", "values": [selector] }),
            )
            .await?;
        Ok((seen != "null").then_some(RawSnapshot(seen, owner)))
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
        self.query_in(owners.into_iter().next().flatten(), "compare", &locals).await
    }

    async fn query_in(
        &mut self,
        owner: Option<String>,
        method: &str,
        locators: &[Locator],
    ) -> PageResult<Vec<Vec<u32>>> {
        let selectors: Vec<String> = locators.iter().map(|each| self.selector(each)).collect();
        let found: String = self
            .request(
                json!({ "ask": "probe", "owner": owner, "method": method, "values": [selectors] }),
            )
            .await?;
        serde_json::from_str(&found).map_err(|_| PageError::Transient)
    }

    pub async fn survey(
        &mut self,
        snapshot: &FrameSnapshot,
        local: &Locator,
        intent: &LocatorIntent,
        fingerprinter: &Fingerprinter<'_>,
    ) -> PageResult<LocatorProbe> {
        let traced = |numbers: Vec<u32>| QueryMatches {
            count: numbers.len(),
            visible: snapshot.node_ids(&numbers),
        };
        let query = async |locators: Vec<Locator>| {
            Ok(self.query(snapshot, &locators).await?.into_iter().map(traced).collect())
        };
        LocatorProbe::run(local, intent, fingerprinter, query).await
    }

    /// Makes the call throw `reason`, even if it has already run.
    pub async fn abort(&mut self, reason: &str) {
        let _ = self.stream.write_all(format!("{}\n", json!({ "stop": reason })).as_bytes()).await;
    }

    /// Resumes or retries the call, and returns whether it succeeded. The test stays paused until
    /// this connection is dropped.
    pub async fn resume(&mut self, resume: ResumeOptions) -> bool {
        let selector =
            resume.swap.or(self.fallback_locator.clone()).map(|locator| self.selector(&locator));
        let timeout = resume.timeout.map(|timeout| timeout.as_millis().max(1) as u64);
        let message = json!({ "selector": selector, "timeout": timeout, "refund": resume.extra_time.as_millis() as u64 });
        self.exchange(message).await.unwrap_or(false)
    }
}

async fn receive<T: DeserializeOwned>(stream: &mut BufReader<TcpStream>) -> PageResult<T> {
    let mut message = String::new();
    stream.take(MAX_MESSAGE_BYTES).read_line(&mut message).await.map_err(|_| PageError::Closed)?;
    serde_json::from_str(&message).map_err(|_| PageError::Closed)
}
