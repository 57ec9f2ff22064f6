//! Why a run failed, and the evidence that is kept of it.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::json;
use tenure_core::dom::changes::{self, Kind};
use tenure_core::flow::url;
use tenure_core::locator::Locator;
use tenure_core::text::{self, pattern};

use super::Play;
use super::stage::passwords;
use crate::runtime::playwright::{Line, View, gist};
use crate::sys::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Dom,
    Timing,
    Network,
}

impl Class {
    pub fn words(self) -> &'static str {
        match self {
            Self::Dom => "DOM change",
            Self::Timing => "timing",
            Self::Network => "network and session",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Failure {
    /// The chain's path in the project.
    pub file: String,
    pub step: usize,
    pub line: usize,
    pub class: Class,
    pub reason: String,
    /// The locator that failed, if one did.
    pub locator: Option<String>,
    /// The server may or may not have carried it out.
    pub is_submit: bool,
    pub evidence: Vec<PathBuf>,
}

impl Play<'_> {
    pub(super) async fn failure(&self, line: &mut Line, error: &str) -> Result<Failure> {
        let (stage, halt, failed) =
            (self.stage, self.halt.borrow().clone(), self.failed.borrow().clone());
        let view = line.view(&Locator::default()).await;
        let said = halt.as_ref().map_or_else(
            || gist(&stage.witness.scrub(&text::strip_ansi(error))),
            |halt| halt.reason.clone(),
        );
        let (class, circumstance) = match halt.as_ref().and_then(|halt| halt.class) {
            Some(class) => (class, None),
            None => self.classify(line, view.as_ref(), error).await,
        };
        let is_submit = halt.as_ref().is_some_and(|halt| halt.is_submit);
        let step = halt.map_or(self.step(), |halt| halt.step);
        let failed = failed.filter(|_| !is_submit);
        let place = failed.as_ref().and_then(|usage| usage.stack.first());
        let reason =
            [Some(said), circumstance].into_iter().flatten().collect::<Vec<_>>().join("; ");
        Ok(Failure {
            file: stage.file.clone(),
            line: place
                .map_or(stage.script.line_of_step(step), |place| stage.script.line_at(place)),
            reason: text::excerpt(&stage.witness.scrub(&reason), 400),
            locator: failed
                .filter(|usage| !usage.locator.0.is_empty() && usage.description().is_none())
                .map(|usage| stage.witness.scrub(&usage.locator.to_string())),
            evidence: self.keep_evidence(line, view.as_ref()).await?,
            step,
            class,
            is_submit,
        })
    }

    async fn classify(
        &self,
        line: &mut Line,
        view: Option<&View>,
        error: &str,
    ) -> (Class, Option<String>) {
        let trouble = self.traffic.borrow().trouble().map(|request| request.sentence());
        if trouble.is_some() || error.contains("net::ERR_") {
            return (Class::Network, trouble);
        }
        if let Some(view) = view.filter(|view| self.is_signed_out(view)) {
            return (
                Class::Network,
                Some(format!("the app asks to sign in, at {}", url::path(&view.page.url))),
            );
        }
        let shows_progress = view.is_some_and(|view| {
            changes::messages(&view.page).iter().any(|each| each.kind == Kind::Progress)
        });
        let pulse = line.pulse().await.unwrap_or_default();
        if shows_progress
            || self.traffic.borrow().is_loading()
            || pulse.frames.iter().any(|frame| frame.busy)
        {
            return (Class::Timing, Some("the page was still loading".to_owned()));
        }
        let failed = self.failed.borrow().clone();
        let was_hurried = failed.is_some_and(|usage| {
            usage.is_timeout_given && usage.timeout < Some(self.stage.options.timeout)
        });
        match was_hurried && pulse.frames.iter().any(|frame| !frame.timers.is_empty()) {
            true => (Class::Timing, Some("the page still had a timer running".to_owned())),
            false => (Class::Dom, None),
        }
    }

    /// The page asks for a password where the chain is not about to give one.
    fn is_signed_out(&self, view: &View) -> bool {
        let page = &view.page;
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
            let failed = self.failed.borrow();
            step > self.step()
                || step == self.step()
                    && failed.as_ref().is_some_and(|usage| {
                        usage.purpose == Some(tenure_core::matcher::Purpose::Type)
                    })
        };
        asks && says_so
            && !self.is_signing_in.get()
            && !passwords(&self.stage.flow).any(|(step, _)| is_on_its_way(step))
    }

    /// A screenshot, the DOM, an outline and the requests' timings, with no secret in any.
    async fn keep_evidence(&self, line: &mut Line, view: Option<&View>) -> Result<Vec<PathBuf>> {
        let witness = &self.stage.witness;
        let markup: Option<String> = line.ask(json!({ "ask": "markup" })).await.ok();
        let is_concealed = line
            .ask::<serde_json::Value>(json!({ "ask": "conceal", "values": witness.secrets() }))
            .await
            .is_ok();
        let picture: Option<String> =
            if is_concealed { line.ask(json!({ "ask": "screenshot" })).await.ok() } else { None };
        let mut requests = self.traffic.borrow().all.clone();
        requests.iter_mut().for_each(|request| request.url = witness.scrub(&request.url));
        let requests = format!("{:#}\n", json!({ "version": 1, "requests": requests }));
        let files = [
            ("screenshot.png", picture.and_then(|picture| BASE64.decode(picture).ok())),
            ("dom.html", markup.map(|markup| witness.scrub(&markup).into_bytes())),
            ("snapshot.txt", view.map(|view| witness.scrub(&view.page.outline()).into_bytes())),
            ("requests.json", Some(requests.into_bytes())),
        ];
        files
            .into_iter()
            .filter_map(|(name, content)| Some(self.stage.keep(name, content?)))
            .collect()
    }
}
