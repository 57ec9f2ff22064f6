//! Describes why a chain run failed, and saves evidence of the failure.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::json;
use tenure_core::dom::changes::{self, MessageKind};
use tenure_core::locator::Locator;
use tenure_core::matcher::ActionKind;
use tenure_core::page::failure::{FailureClass, FailureEvidence};
use tenure_core::page::timeouts::WaitLimits;
use tenure_core::text;

use super::ChainRun;
use super::loaded::typed_passwords;
use crate::runtime::playwright::{FrameSnapshot, WorkerConnection, summarize_error};
use crate::sys::error::Result;
use crate::sys::secrets;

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
        let loaded = self.loaded;
        let halt = self.halt.borrow().clone();
        let failed = self.failed_call.borrow().clone();
        let snapshot = worker.snapshot(&Locator::default()).await;
        let summary = halt
            .as_ref()
            .map_or_else(|| summarize_error(&text::strip_ansi(error)), |halt| halt.reason.clone());
        let (class, detail) = match halt.as_ref().and_then(|halt| halt.class) {
            Some(class) => (class, None),
            None => self.classify(worker, snapshot.as_ref(), error).await,
        };
        let is_submit = halt.as_ref().is_some_and(|halt| halt.is_submit);
        let step = halt.map_or(self.step(), |halt| halt.step);
        let failed = failed.filter(|_| !is_submit);
        let place = failed.as_ref().and_then(|call| call.stack.first());
        let reason = [Some(summary), detail].into_iter().flatten().collect::<Vec<_>>().join("; ");
        Ok(ChainFailure {
            file: loaded.file.clone(),
            line: place
                .map_or(loaded.script.line_of_step(step), |place| loaded.script.line_at(place)),
            reason: text::excerpt(&secrets::redact(&reason), 400),
            locator: failed
                .filter(|call| !call.locator.0.is_empty() && call.description().is_none())
                .map(|call| call.locator.to_string()),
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
        let activity = self.activity(worker).await;
        let page = snapshot.map(|snapshot| &snapshot.page);
        let shows_progress = page.is_some_and(|page| {
            changes::messages(page).iter().any(|each| each.kind == MessageKind::Progress)
        });
        let has_short_timeout = self.failed_call.borrow().as_ref().is_some_and(|call| {
            call.has_explicit_timeout && call.timeout < Some(self.loaded.options.timeout)
        });
        let log = self.request_log.borrow();
        let evidence = FailureEvidence {
            error,
            failed_request: log.likely_failure_cause(),
            page,
            expects_sign_in: self.expects_sign_in(),
            is_loading: shows_progress
                || activity.is_loading(&WaitLimits::for_last_action(Duration::ZERO)),
            was_cut_short: has_short_timeout && activity.has_timers(),
            ..FailureEvidence::default()
        };
        let (kind, detail) = evidence.classify();
        (kind.into(), detail)
    }

    /// Whether the chain is entering a password, or is still to enter one.
    fn expects_sign_in(&self) -> bool {
        let failed = self.failed_call.borrow();
        let was_typing =
            failed.as_ref().is_some_and(|call| call.action_kind == Some(ActionKind::Fill));
        self.is_signing_in.get()
            || typed_passwords(&self.loaded.flow)
                .any(|(step, _)| step > self.step() || step == self.step() && was_typing)
    }

    /// Saves a screenshot, the DOM, a page outline and request timings, with secrets redacted.
    async fn save_evidence(
        &self,
        worker: &mut WorkerConnection,
        snapshot: Option<&FrameSnapshot>,
    ) -> Result<Vec<PathBuf>> {
        let html: Option<String> = worker.request(json!({ "type": "html" })).await.ok();
        let is_redacted = worker
            .request::<serde_json::Value>(json!({ "type": "redact", "values": secrets::values() }))
            .await
            .is_ok();
        let image: Option<String> = if is_redacted {
            worker.request(json!({ "type": "screenshot" })).await.ok()
        } else {
            None
        };
        let requests = self.request_log.borrow().entries().to_vec();
        let mut requests = json!({ "version": 1, "requests": requests });
        secrets::redact_json(&mut requests, &[]);
        let outline = snapshot.map(|snapshot| snapshot.page.outline());
        let texts = [("dom.html", html), ("snapshot.txt", outline)];
        let texts =
            texts.map(|(name, text)| (name, text.map(|text| secrets::redact(&text).into_bytes())));
        [("screenshot.png", image.and_then(|image| BASE64.decode(image).ok()))]
            .into_iter()
            .chain(texts)
            .chain([("requests.json", Some(format!("{requests:#}\n").into_bytes()))])
            .filter_map(|(name, content)| Some(self.loaded.save_evidence_file(name, content?)))
            .collect()
    }
}
