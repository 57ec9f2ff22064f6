//! Describes why a chain run failed, and saves evidence of the failure.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tenure_core::dom::Snapshot;
use tenure_core::dom::changes::{self, MessageKind};
use tenure_core::locator::Locator;
use tenure_core::matcher::ActionKind;
use tenure_core::page::failure::{FailureClass, FailureEvidence};
use tenure_core::text;
use tenure_core::timeouts::WaitLimits;

use super::ChainRun;
use super::loaded::typed_passwords;
use super::run::StopReason;
use crate::runtime::playwright::{WorkerConnection, summarize_error};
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
        let script = &self.loaded.script;
        let stop = self.stop_reason.borrow().clone().unwrap_or_else(|| StopReason {
            reason: summarize_error(&text::strip_ansi(error)),
            class: None,
            step: self.step(),
            is_submit: false,
        });
        let StopReason { mut reason, class, step, is_submit } = stop;
        let failed = self.failed_call.borrow().clone().filter(|_| !is_submit);
        let snapshot = worker.snapshot(&Locator::default()).await;
        let page = snapshot.as_ref().map(|snapshot| &snapshot.page);
        let (class, detail) = match class {
            Some(class) => (class, None),
            None => self.classify(worker, page, error).await,
        };
        reason.extend(detail.map(|detail| format!("; {detail}")));
        let place = failed.as_ref().and_then(|call| call.stack.first());
        Ok(ChainFailure {
            file: self.loaded.file.clone(),
            line: place.map_or(script.line_of_step(step), |place| script.line_at(place)),
            reason: text::excerpt(&secrets::redact(&reason), 400),
            locator: failed
                .filter(|call| !call.locator.0.is_empty() && call.description().is_none())
                .map(|call| call.locator.to_string()),
            evidence: self.save_evidence(worker, page).await?,
            step,
            class,
            is_submit,
        })
    }

    async fn classify(
        &self,
        worker: &mut WorkerConnection,
        page: Option<&Snapshot>,
        error: &str,
    ) -> (FailureClass, Option<String>) {
        let activity = self.activity(worker).await;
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
        page: Option<&Snapshot>,
    ) -> Result<Vec<PathBuf>> {
        let html: Option<String> = worker.request(json!({ "type": "html" })).await.ok();
        let redact = json!({ "type": "redact", "values": secrets::values() });
        let is_redacted = worker.request::<Value>(redact).await.is_ok();
        let image = if is_redacted { worker.screenshot(None).await } else { None };
        let mut requests = json!({ "version": 1, "requests": self.request_log.borrow().entries() });
        secrets::redact_json(&mut requests, &[]);
        let redacted = |text: String| secrets::redact(&text).into_bytes();
        let files = [
            ("screenshot.png", image),
            ("dom.html", html.map(redacted)),
            ("snapshot.txt", page.map(Snapshot::outline).map(redacted)),
            ("requests.json", Some(format!("{requests:#}\n").into_bytes())),
        ];
        let save =
            |(name, content): (_, Option<_>)| Some(self.loaded.save_evidence(name, content?));
        files.into_iter().filter_map(save).collect()
    }
}
