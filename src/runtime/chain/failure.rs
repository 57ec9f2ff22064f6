//! Classifies why a chain run failed, and saves evidence of the failure.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::json;
use tenure_core::dom::changes::{self, MessageKind};
use tenure_core::flow::url;
use tenure_core::locator::Locator;
use tenure_core::text::{self, pattern};

use super::ChainRun;
use super::loaded::typed_passwords;
use crate::runtime::playwright::{FrameSnapshot, WorkerConnection, summarize_error};
use crate::sys::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureClass {
    Dom,
    Timing,
    Network,
}

impl FailureClass {
    pub fn label(self) -> &'static str {
        match self {
            Self::Dom => "DOM change",
            Self::Timing => "timing",
            Self::Network => "network and session",
        }
    }
}

#[derive(Clone, Debug)]
pub struct ChainFailure {
    /// The chain's path in the project.
    pub file: String,
    pub step: usize,
    pub line: usize,
    pub class: FailureClass,
    pub reason: String,
    /// The locator that failed, if one did.
    pub locator: Option<String>,
    /// A submit failed, so the server may or may not have applied it.
    pub is_submit: bool,
    pub evidence: Vec<PathBuf>,
}

impl ChainRun<'_> {
    pub(super) async fn build_failure(
        &self,
        worker: &mut WorkerConnection,
        error: &str,
    ) -> Result<ChainFailure> {
        let (stage, halt, failed) =
            (self.loaded, self.halt.borrow().clone(), self.failed_call.borrow().clone());
        let snapshot = worker.snapshot(&Locator::default()).await;
        let said = halt.as_ref().map_or_else(
            || summarize_error(&stage.context.redact(&text::strip_ansi(error))),
            |halt| halt.reason.clone(),
        );
        let (class, circumstance) = match halt.as_ref().and_then(|halt| halt.class) {
            Some(class) => (class, None),
            None => self.classify(worker, snapshot.as_ref(), error).await,
        };
        let is_submit = halt.as_ref().is_some_and(|halt| halt.is_submit);
        let step = halt.map_or(self.step(), |halt| halt.step);
        let failed = failed.filter(|_| !is_submit);
        let place = failed.as_ref().and_then(|call| call.stack.first());
        let reason =
            [Some(said), circumstance].into_iter().flatten().collect::<Vec<_>>().join("; ");
        Ok(ChainFailure {
            file: stage.file.clone(),
            line: place
                .map_or(stage.script.line_of_step(step), |place| stage.script.line_at(place)),
            reason: text::excerpt(&stage.context.redact(&reason), 400),
            locator: failed
                .filter(|call| !call.locator.0.is_empty() && call.description().is_none())
                .map(|call| stage.context.redact(&call.locator.to_string())),
            evidence: self.save_evidence(worker, snapshot.as_ref()).await?,
            step,
            class,
            is_submit,
        })
    }

    async fn classify(
        &self,
        worker: &mut WorkerConnection,
        snapshot: Option<&FrameSnapshot>,
        error: &str,
    ) -> (FailureClass, Option<String>) {
        let trouble =
            self.request_log.borrow().likely_failure_cause().map(|request| request.describe());
        if trouble.is_some() || error.contains("net::ERR_") {
            return (FailureClass::Network, trouble);
        }
        if let Some(snapshot) = snapshot.filter(|snapshot| self.is_signed_out(snapshot)) {
            return (
                FailureClass::Network,
                Some(format!("the app asks to sign in, at {}", url::path(&snapshot.page.url))),
            );
        }
        let shows_progress = snapshot.is_some_and(|snapshot| {
            changes::messages(&snapshot.page).iter().any(|each| each.kind == MessageKind::Progress)
        });
        let activity = worker.activity().await.unwrap_or_default();
        if shows_progress
            || self.request_log.borrow().is_loading()
            || activity.frames.iter().any(|frame| frame.busy)
        {
            return (FailureClass::Timing, Some("the page was still loading".to_owned()));
        }
        let failed = self.failed_call.borrow().clone();
        let was_hurried = failed.is_some_and(|call| {
            call.has_explicit_timeout && call.timeout < Some(self.loaded.options.timeout)
        });
        match was_hurried && activity.frames.iter().any(|frame| !frame.timers.is_empty()) {
            true => (FailureClass::Timing, Some("the page still had a timer running".to_owned())),
            false => (FailureClass::Dom, None),
        }
    }

    /// Whether the page asks for a password that the chain is not about to enter.
    fn is_signed_out(&self, snapshot: &FrameSnapshot) -> bool {
        let page = &snapshot.page;
        let asks = page
            .nodes
            .iter()
            .any(|node| node.attribute("type") == Some("password") && !node.unseen);
        let signs_in = pattern!(r"(?i)log.?(in|on)|sign.?(in|on)|auth|session|ログイン");
        let says_so = signs_in.is_match(&url::path(&page.url))
            || page.nodes.iter().any(|node| {
                matches!(&*node.role, "heading" | "button") && signs_in.is_match(&node.name)
            });
        let is_on_its_way = |step: usize| {
            let failed = self.failed_call.borrow();
            step > self.step()
                || step == self.step()
                    && failed.as_ref().is_some_and(|call| {
                        call.action_kind == Some(tenure_core::matcher::ActionKind::Fill)
                    })
        };
        asks && says_so
            && !self.is_signing_in.get()
            && !typed_passwords(&self.loaded.flow).any(|(step, _)| is_on_its_way(step))
    }

    /// Saves a screenshot, the DOM, a page outline and request timings, with secrets redacted.
    async fn save_evidence(
        &self,
        worker: &mut WorkerConnection,
        snapshot: Option<&FrameSnapshot>,
    ) -> Result<Vec<PathBuf>> {
        let context = &self.loaded.context;
        let markup: Option<String> = worker.request(json!({ "ask": "markup" })).await.ok();
        let is_concealed = worker
            .request::<serde_json::Value>(json!({ "ask": "conceal", "values": context.secrets() }))
            .await
            .is_ok();
        let picture: Option<String> = if is_concealed {
            worker.request(json!({ "ask": "screenshot" })).await.ok()
        } else {
            None
        };
        let mut requests = self.request_log.borrow().requests.clone();
        requests.iter_mut().for_each(|request| request.url = context.redact(&request.url));
        let requests = format!("{:#}\n", json!({ "version": 1, "requests": requests }));
        let files = [
            ("screenshot.png", picture.and_then(|picture| BASE64.decode(picture).ok())),
            ("dom.html", markup.map(|markup| context.redact(&markup).into_bytes())),
            (
                "snapshot.txt",
                snapshot.map(|snapshot| context.redact(&snapshot.page.outline()).into_bytes()),
            ),
            ("requests.json", Some(requests.into_bytes())),
        ];
        files
            .into_iter()
            .filter_map(|(name, content)| Some(self.loaded.save_evidence_file(name, content?)))
            .collect()
    }
}
