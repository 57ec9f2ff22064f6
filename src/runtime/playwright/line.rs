//! The connection to one use of a locator in a running test; `js/suite/converse.cjs` is its other end.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tenure_core::dom::{Node, NodeId, Snapshot};
use tenure_core::locator::{Locator, Part};
use tenure_core::matcher::{Found, Intent, Painter, Purpose, Survey};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::usage::Reported;

const LONGEST_MESSAGE: u64 = 256 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    /// The test or its page has ended.
    Closed,
    /// The page was between documents, or Playwright refused the selector.
    Passing,
}

type Outcome<T> = Result<T, Fault>;

pub struct Line {
    stream: BufReader<TcpStream>,
    pub reported: Reported,
    /// What to use in the place of a locator that Playwright could not read.
    pub stand_in: Option<Locator>,
}

/// How the use goes on.
#[derive(Clone, Debug, Default)]
pub struct Resume {
    pub swap: Option<Locator>,
    pub timeout: Option<Duration>,
    /// Time that the test would not have spent without tenure.
    pub refund: Duration,
}

/// Signs that a page is still at work.
#[derive(Debug, Default, Deserialize)]
pub struct Pulse {
    pub url: String,
    pub requests: usize,
    pub failed: Vec<FailedRequest>,
    pub frames: Vec<Stir>,
}

impl Pulse {
    /// Whatever will change the page shows as a request or a timer.
    pub fn is_foreseeable(&self) -> bool {
        !self.frames.is_empty() && self.frames.iter().all(|frame| !frame.has_feed)
    }

    pub fn is_loading(&self) -> bool {
        self.requests > 0 || self.frames.iter().any(|frame| frame.busy)
    }

    /// Nothing is under way that could bring an element.
    pub fn is_idle(&self) -> bool {
        self.is_foreseeable()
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
pub struct Stir {
    pub changes: u64,
    pub timers: Vec<i64>,
    /// It has a ticker or an open connection.
    #[serde(rename = "hasFeed")]
    pub has_feed: bool,
    pub busy: bool,
}

/// One frame's document at one moment.
pub struct View {
    pub page: Snapshot,
    /// What the locator that was looked for finds.
    pub found: Vec<NodeId>,
    owner: Option<String>,
    ids: HashMap<u32, NodeId>,
}

/// A view that has not been read yet. A test need not wait for that.
pub struct Glimpse(String, Option<String>);

impl Glimpse {
    pub fn view(self) -> Option<View> {
        #[derive(Deserialize)]
        struct Seen {
            url: String,
            nodes: Vec<Node>,
            found: Vec<u32>,
        }
        let seen: Seen = serde_json::from_str(&self.0).ok()?;
        let numbered =
            seen.nodes.iter().enumerate().filter_map(|(id, node)| Some((node.handle?.element, id)));
        let mut view = View {
            ids: numbered.collect(),
            page: Snapshot::new(seen.url, seen.nodes),
            found: Vec::new(),
            owner: self.1,
        };
        view.found = view.ids(&seen.found);
        Some(view)
    }
}

impl View {
    /// Without the elements that are not displayed.
    pub fn ids(&self, numbers: &[u32]) -> Vec<NodeId> {
        numbers.iter().filter_map(|number| self.ids.get(number).copied()).collect()
    }
}

impl Line {
    pub(super) async fn open(stream: TcpStream, token: &str) -> Option<Self> {
        stream.set_nodelay(true).ok()?;
        let mut stream = BufReader::new(stream);
        let mut given = String::new();
        (&mut stream).take(64).read_line(&mut given).await.ok()?;
        if given.trim_end() != token {
            return None;
        }
        let reported = receive(&mut stream).await.ok()?;
        Some(Self { stream, reported, stand_in: None })
    }

    async fn exchange<T: DeserializeOwned>(&mut self, message: Value) -> Outcome<T> {
        self.stream
            .write_all(format!("{message}\n").as_bytes())
            .await
            .map_err(|_| Fault::Closed)?;
        receive(&mut self.stream).await
    }

    /// The method called, or for an assertion Playwright's name for it, such as `to.have.text`.
    pub fn method(&self) -> &str {
        &self.reported.operation.method
    }

    /// What the operation does, even where its failure is caught.
    pub fn purpose(&self) -> Option<Purpose> {
        self.reported.operation.purpose()
    }

    pub fn page_url(&self) -> &str {
        &self.reported.url
    }

    /// The texts among the first argument.
    pub fn values(&self) -> &[String] {
        &self.reported.operation.values
    }

    pub async fn ask<T: DeserializeOwned>(&mut self, question: Value) -> Outcome<T> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Answer<T> {
            value: Option<T>,
            #[serde(default)]
            is_closed: bool,
        }
        let answer: Answer<T> = self.exchange(question).await?;
        answer.value.ok_or(if answer.is_closed { Fault::Closed } else { Fault::Passing })
    }

    pub fn selector(&self, locator: &Locator) -> String {
        locator.selector(&self.reported.test_id_attribute)
    }

    /// By Playwright itself, across frames.
    pub async fn count(&mut self, locators: &[Locator]) -> Outcome<Vec<usize>> {
        let selectors: Vec<String> = locators.iter().map(|each| self.selector(each)).collect();
        self.ask(json!({ "ask": "count", "selectors": selectors })).await
    }

    pub async fn is_password(&mut self, locator: &Locator) -> bool {
        self.ask(json!({ "ask": "isPassword", "selector": self.selector(locator) }))
            .await
            .unwrap_or(false)
    }

    pub async fn pulse(&mut self) -> Outcome<Pulse> {
        self.ask(json!({ "ask": "pulse" })).await
    }

    /// The document that `locator` ends in; `None` if it finds nothing there. One that ends by
    /// entering a frame, or is empty, always gets its document.
    pub async fn look(&mut self, locator: &Locator) -> Outcome<Option<Glimpse>> {
        let (owner, local) = self.in_last_frame(locator);
        let selector = (!local.0.is_empty()).then(|| self.selector(&local));
        let seen: String = self
            .ask(json!({ "ask": "probe", "owner": owner, "method": "look", "values": [selector] }))
            .await?;
        Ok((seen != "null").then_some(Glimpse(seen, owner)))
    }

    /// The selector of the frame that a locator ends in, and its stretch within that.
    fn in_last_frame(&self, locator: &Locator) -> (Option<String>, Locator) {
        let entry = locator.0.iter().rposition(|part| *part == Part::ContentFrame);
        let owner = entry.map(|entry| self.selector(&locator.prefix(entry)));
        (owner, Locator(locator.0[entry.map_or(0, |entry| entry + 1)..].to_vec()))
    }

    pub async fn view(&mut self, locator: &Locator) -> Option<View> {
        self.look(locator).await.ok()??.view()
    }

    /// What each locator finds within the document of a view, as the page numbers its elements.
    pub async fn query(&mut self, view: &View, locators: &[Locator]) -> Outcome<Vec<Vec<u32>>> {
        self.query_in(view.owner.clone(), "queryEach", locators).await
    }

    /// What each finds at one and the same moment. They all end in the same frame.
    pub async fn find(&mut self, locators: &[Locator]) -> Outcome<Vec<Vec<u32>>> {
        let (owners, locals): (Vec<_>, Vec<_>) =
            locators.iter().map(|each| self.in_last_frame(each)).unzip();
        self.query_in(owners.into_iter().next().flatten(), "compare", &locals).await
    }

    async fn query_in(
        &mut self,
        owner: Option<String>,
        method: &str,
        locators: &[Locator],
    ) -> Outcome<Vec<Vec<u32>>> {
        let selectors: Vec<String> = locators.iter().map(|each| self.selector(each)).collect();
        let found: String = self
            .ask(json!({ "ask": "probe", "owner": owner, "method": method, "values": [selectors] }))
            .await?;
        serde_json::from_str(&found).map_err(|_| Fault::Passing)
    }

    pub async fn survey(
        &mut self,
        view: &View,
        local: &Locator,
        intent: &Intent,
        painter: &Painter<'_>,
    ) -> Outcome<Survey> {
        let found = |numbers: Vec<u32>| Found { count: numbers.len(), shown: view.ids(&numbers) };
        let query = async |locators: Vec<Locator>| {
            Ok(self.query(view, &locators).await?.into_iter().map(found).collect())
        };
        Survey::take(local, intent, painter, query).await
    }

    /// Makes the use throw this, whatever it has done so far.
    pub async fn stop(&mut self, reason: &str) {
        let _ = self.stream.write_all(format!("{}\n", json!({ "stop": reason })).as_bytes()).await;
    }

    /// Lets the use go on, or try once more, and says whether it succeeded. Its test waits until the
    /// line is dropped.
    pub async fn resume(&mut self, resume: Resume) -> bool {
        let selector = resume.swap.or(self.stand_in.clone()).map(|locator| self.selector(&locator));
        let timeout = resume.timeout.map(|timeout| timeout.as_millis().max(1) as u64);
        let message = json!({ "selector": selector, "timeout": timeout, "refund": resume.refund.as_millis() as u64 });
        self.exchange(message).await.unwrap_or(false)
    }
}

async fn receive<T: DeserializeOwned>(stream: &mut BufReader<TcpStream>) -> Outcome<T> {
    let mut message = String::new();
    stream.take(LONGEST_MESSAGE).read_line(&mut message).await.map_err(|_| Fault::Closed)?;
    serde_json::from_str(&message).map_err(|_| Fault::Closed)
}
