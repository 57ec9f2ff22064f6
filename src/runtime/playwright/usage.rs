//! One use of a locator: what the test does with it, and what it takes for that to work.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use tenure_core::anchors::Anchors;
use tenure_core::dom::Snapshot;
use tenure_core::locator::Locator;
use tenure_core::matcher::{Intent, Painter, Purpose};

use crate::syntax::source::{Chain, Change, Link, Place};

/// As the test's worker sends it.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reported {
    /// `None` in a global setup.
    pub(super) test: Option<ReportedTest>,
    pub(super) test_id_attribute: String,
    pub(super) url: String,
    /// A process sends it with its first use.
    pub(super) environment: BTreeMap<String, String>,
    pub(super) chain: Vec<Link>,
    pub(super) stack: Vec<Place>,
    pub(super) operation: Operation,
}

#[derive(Debug, Deserialize)]
pub(super) struct ReportedTest {
    pub id: String,
    pub file: PathBuf,
    pub project: String,
    pub titles: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Operation {
    /// A method, or for an assertion Playwright's name for it, such as `to.have.text`.
    pub method: String,
    pub values: Vec<String>,
    is_not: bool,
    pub strict: Option<bool>,
    state: Option<String>,
    expects_none: bool,
    pub timeout: u64,
    pub is_timeout_given: bool,
    pub has_position: bool,
}

impl Operation {
    /// `None` where finding nothing is an answer: a negative assertion, or a probe.
    pub fn purpose(&self) -> Option<Purpose> {
        let is_absence =
            matches!(&*self.method, "to.be.hidden" | "to.be.detached") || self.expects_none;
        if self.is_not != is_absence || matches!(self.state.as_deref(), Some("hidden" | "detached"))
        {
            return None;
        }
        Some(match &*self.method {
            method if crate::syntax::source::is_probe(method) => return None,
            // What a chain does without a locator.
            "goto" | "reload" | "goBack" | "goForward" | "waitForURL" | "waitForLoadState"
            | "slept" | "clickAt" => return None,
            "insertText" => Purpose::Type,
            "click" | "dblclick" | "tap" | "hover" | "dragTo" | "dragAndDrop" | "dispatchEvent" => {
                Purpose::Point
            }
            "fill" | "clear" | "type" | "pressSequentially" => Purpose::Type,
            "selectOption" => Purpose::Select,
            "check" | "uncheck" | "setChecked" => Purpose::Tick,
            "setInputFiles" => Purpose::Upload,
            "textContent"
            | "innerText"
            | "innerHTML"
            | "ariaSnapshot"
            | "to.match.aria"
            | "to.be.empty"
            | "to.have.accessible.name" => Purpose::Text,
            method if method.contains(".text") => Purpose::Text,
            "waitFor" | "waitForSelector" | "to.be.visible" | "to.be.attached" | "to.be.hidden"
            | "to.be.detached" | "to.be.in.viewport" | "to.have.count" => Purpose::Presence,
            _ => Purpose::State,
        })
    }

    pub fn is_assertion(&self) -> bool {
        self.method.starts_with("to.")
    }

    pub fn is_list(&self) -> bool {
        self.method == "to.have.count" || self.method.ends_with(".array")
    }
}

#[derive(Clone, Debug)]
pub struct Usage {
    /// Playwright's id of the test, and empty outside one.
    pub test: String,
    pub test_name: String,
    pub title: String,
    pub chain: Chain,
    /// As the source has it now.
    pub locator: Locator,
    pub code: String,
    /// What the source has, where `locator` only stands in for it.
    pub alias: Option<Locator>,
    pub test_id_attribute: String,
    /// Where it is used, then the callers.
    pub stack: Vec<Place>,
    /// Where its last call is.
    pub made_at: Place,
    /// `None` if it may rightly find nothing.
    pub purpose: Option<Purpose>,
    pub is_assertion: bool,
    pub is_list: bool,
    pub is_strict: bool,
    /// In `toPass` or `poll`, where a short timeout is no verdict.
    pub is_retried: bool,
    /// Its failure is caught.
    pub is_tolerated: bool,
    /// A click at coordinates within the element.
    pub has_position: bool,
    pub anchors: Anchors,
    pub values: Vec<String>,
    /// `None` if only the test's own limits it.
    pub timeout: Option<Duration>,
    /// The test or its config chose the timeout for this kind of use.
    pub is_timeout_given: bool,
    /// Values that the test made up or was given so far.
    pub blanks: Vec<String>,
}

impl Usage {
    /// Stands for a test's name outside any test.
    pub const GLOBAL_SETUP: &str = "global setup";

    /// It may have been started beside the action that it waits for.
    pub fn only_waits(&self) -> bool {
        self.is_assertion || self.purpose.is_none_or(|purpose| purpose == Purpose::Presence)
    }

    pub fn works_with(&self, count: usize) -> bool {
        count == 1 || count > 1 && (self.is_list || !self.is_strict)
    }

    /// The elements of those found that it would use.
    pub fn picks<'a, T>(&self, found: &'a [T]) -> &'a [T] {
        if self.is_strict || self.is_list { found } else { &found[..found.len().min(1)] }
    }

    /// `local` is the stretch of the locator within one frame, after `before` other parts. With
    /// `is_frame`, it finds a frame for the rest to look in.
    pub fn intent(
        &self,
        local: &Locator,
        before: usize,
        is_frame: bool,
        changes: &[Change],
    ) -> Intent {
        let bare = Intent::new(local, self.purpose.filter(|_| !is_frame).unwrap_or(Purpose::Frame));
        Intent {
            is_list: self.is_list && !is_frame,
            is_strict: self.is_strict || is_frame,
            names: self
                .chain
                .names(before + bare.steps.last().map_or(0, |step| step.parts.start), changes),
            test_title: self.title.clone(),
            values: self.values.clone(),
            anchors: self.anchors.clone(),
            ..bare
        }
    }

    pub fn painter<'a>(&'a self, page: &'a Snapshot) -> Painter<'a> {
        Painter {
            page,
            test_id_attribute: &self.test_id_attribute,
            blanks: &self.blanks,
            locator: &self.code,
        }
    }

    /// What a baseline files a locator under.
    pub fn key(&self, locator: &Locator) -> String {
        self.alias.as_ref().unwrap_or(locator).code(&|text| {
            tenure_core::text::js::string(
                &self.blanks.iter().fold(text.to_owned(), |text, blank| text.replace(blank, "…")),
            )
        })
    }
}
