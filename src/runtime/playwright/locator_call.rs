//! One locator call: what the test does with the locator, and what it must match for that to work.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use serde::Deserialize;
use tenure_core::anchors::Anchors;
use tenure_core::dom::{NodeId, Snapshot};
use tenure_core::locator::Locator;
use tenure_core::matcher::{
    ActionKind, BaselineEntry, Drift, Fingerprinter, KnownTexts, LocatorIntent, MatchContext,
    Precedent, page_path,
};
use tenure_core::text::js;

use crate::syntax::source::{self, CallChain, LocatorEdit, RuntimeCall, SourceLocation};

/// A locator call as the test worker sends it.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallMessage {
    /// `None` in a global setup.
    pub test: Option<ReportedTest>,
    pub step: u64,
    pub test_id_attribute: String,
    pub url: String,
    /// Sent only with a process's first call.
    pub environment: BTreeMap<String, String>,
    pub chain: Vec<RuntimeCall>,
    pub stack: Vec<SourceLocation>,
    pub operation: ReportedOperation,
}

#[derive(Debug, Deserialize)]
pub struct ReportedTest {
    pub id: String,
    pub file: PathBuf,
    pub project: String,
    pub titles: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReportedOperation {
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
    #[serde(default)]
    is_forced: bool,
}

impl ReportedOperation {
    /// `None` if the call may match nothing: a negative assertion, or a probe such as `isVisible`.
    pub fn action_kind(&self) -> Option<ActionKind> {
        let is_absence =
            matches!(&*self.method, "to.be.hidden" | "to.be.detached") || self.expects_none;
        if self.is_not != is_absence || matches!(self.state.as_deref(), Some("hidden" | "detached"))
        {
            return None;
        }
        Some(match &*self.method {
            method if source::allows_no_match(method) => return None,
            // Chain operations that have no locator.
            "goto" | "reload" | "goBack" | "goForward" | "waitForURL" | "waitForLoadState"
            | "sleep" | "clickAt" => return None,
            "insertText" => ActionKind::Fill,
            "click" | "dblclick" | "tap" | "hover" | "dragTo" | "dragAndDrop" | "drop"
            | "dispatchEvent" => ActionKind::Click,
            "fill" | "clear" | "type" | "pressSequentially" => ActionKind::Fill,
            "selectOption" => ActionKind::Select,
            "check" | "uncheck" | "setChecked" => ActionKind::Check,
            "setInputFiles" => ActionKind::Upload,
            "textContent"
            | "innerText"
            | "innerHTML"
            | "ariaSnapshot"
            | "to.match.aria"
            | "to.be.empty"
            | "to.have.accessible.name" => ActionKind::Text,
            method if method.contains(".text") => ActionKind::Text,
            "waitFor" | "waitForSelector" | "to.be.visible" | "to.be.attached" | "to.be.hidden"
            | "to.be.detached" | "to.be.in.viewport" | "to.have.count" => ActionKind::Presence,
            _ => ActionKind::State,
        })
    }

    pub fn is_assertion(&self) -> bool {
        self.method.starts_with("to.")
    }

    pub fn is_list(&self) -> bool {
        matches!(&*self.method, "to.have.count" | "count") || self.method.ends_with(".array")
    }

    /// Whether it fails while something else is drawn over its element.
    pub fn needs_pointer(&self) -> bool {
        let methods = ["click", "dblclick", "tap", "hover", "check", "uncheck", "setChecked"];
        methods.contains(&&*self.method) && !self.is_forced
    }

    pub fn needs_visible_element(&self) -> bool {
        self.needs_pointer()
            || matches!(&*self.method, "fill" | "selectOption" | "to.be.visible") && !self.is_forced
            || self.method == "waitFor" && self.state.as_deref().is_none_or(|it| it == "visible")
    }
}

#[derive(Clone, Debug)]
pub struct LocatorCall {
    /// Playwright's id of the test, and empty outside one.
    pub test: String,
    /// The number that its requests are reported with.
    pub step: u64,
    pub test_name: String,
    pub title: String,
    /// The page's address when the call began, without any query.
    pub page: String,
    pub chain: CallChain,
    /// The locator as written in the source.
    pub locator: Locator,
    pub code: String,
    /// The locator in the source, if `locator` is only a substitute for it.
    pub alias: Option<Locator>,
    pub test_id_attribute: String,
    /// The call site, then its callers.
    pub stack: Vec<SourceLocation>,
    /// The location of the last method call that builds the locator.
    pub created_at: SourceLocation,
    /// `None` if matching nothing is a valid result.
    pub action_kind: Option<ActionKind>,
    pub is_assertion: bool,
    pub is_key_press: bool,
    pub is_list: bool,
    pub needs_visible_element: bool,
    /// It asks `isVisible()` or `isHidden()`, which fail on several matches but not on none.
    pub asks_visibility: bool,
    /// It is a query, and the test asserts that it finds something: `expect(await x.count()).toBe(1)`.
    pub expects_match: bool,
    pub is_strict: bool,
    /// Inside `toPass` or `poll`, where one timeout does not fail the test.
    pub is_retried: bool,
    /// Its failure is caught.
    pub is_failure_caught: bool,
    /// A click at coordinates within the element.
    pub has_position: bool,
    pub anchors: Anchors,
    pub values: Vec<String>,
    /// `None` if only the test's timeout applies.
    pub timeout: Option<Duration>,
    /// The test or its config set the timeout for this kind of call.
    pub has_explicit_timeout: bool,
    /// Values typed or passed in so far that do not appear in the source.
    pub dynamic_values: Vec<String>,
}

impl LocatorCall {
    /// Used as the test name for calls outside any test.
    pub const GLOBAL_SETUP: &str = "global setup";

    /// Whether the call only waits, so it may run concurrently with the action that it waits for.
    pub fn only_waits(&self) -> bool {
        self.is_assertion || matches!(self.action_kind, None | Some(ActionKind::Presence))
    }

    /// Whether the call acts on an element, as opposed to reading it or waiting for it.
    pub fn acts_on_element(&self) -> bool {
        use ActionKind::{Check, Click, Fill, Select, Upload};
        !self.locator.0.is_empty()
            && (self.is_key_press
                || matches!(self.action_kind, Some(Click | Fill | Select | Check | Upload)))
    }

    /// Whether it returns at once with an answer about its element.
    pub fn is_query(&self) -> bool {
        self.asks_visibility || self.expects_match
    }

    pub fn enters_value(&self) -> bool {
        matches!(self.action_kind, Some(ActionKind::Fill | ActionKind::Select))
            && !self.values.is_empty()
    }

    pub fn accepts_count(&self, count: usize) -> bool {
        count == 1 || count > 1 && (self.is_list || !self.is_strict)
    }

    /// The matched elements that the call would use.
    pub fn used_elements<'a, T>(&self, found: &'a [T]) -> &'a [T] {
        if self.is_strict || self.is_list { found } else { &found[..found.len().min(1)] }
    }

    /// `local` is the locator's segment within one frame, preceded by `before` other parts. With
    /// `is_frame`, it matches a frame for the rest of the locator to search in.
    pub fn intent(
        &self,
        local: &Locator,
        before: usize,
        is_frame: bool,
        changes: &[LocatorEdit],
    ) -> LocatorIntent {
        let kind = self.action_kind.filter(|_| !is_frame).unwrap_or(ActionKind::Frame);
        let bare = LocatorIntent::new(local, kind);
        let last_step = before + bare.steps.last().map_or(0, |step| step.parts.start);
        LocatorIntent {
            is_list: self.is_list && !is_frame,
            is_strict: self.is_strict || is_frame,
            variable_names: self.chain.binding_names(last_step, changes),
            test_title: self.title.clone(),
            values: self.values.clone(),
            anchors: self.anchors.clone(),
            ..bare
        }
    }

    /// How `id`, which the locator finds as written, differs from the recorded element. It is
    /// enough to be one of the `recorded` elements of this page.
    pub fn drift<'e>(
        &self,
        page: &Snapshot,
        id: NodeId,
        recorded: &[&'e BaselineEntry],
        precedents: &Rc<[Precedent]>,
    ) -> Option<(Drift, &'e BaselineEntry)> {
        let fingerprinter = self.fingerprinter(page);
        let local =
            self.locator.split_by_frame().pop().filter(|local| !local.steps().is_empty())?;
        let intent = self.intent(&local, self.locator.0.len() - local.0.len(), false, &[]);
        let intent = LocatorIntent { precedents: precedents.clone(), ..intent };
        let path = page_path(&fingerprinter);
        let recorded = Vec::from_iter(recorded.iter().filter(|entry| entry.page == path));
        if recorded.is_empty() || recorded.iter().any(|it| it.is_unchanged(&fingerprinter, id)) {
            return None;
        }
        let known = KnownTexts::of_page(&fingerprinter);
        let each = recorded.into_iter().map(|entry| {
            let old = entry.with_texts(&known);
            Some((MatchContext::new(&intent, &fingerprinter, Some(&old)).drift(id)?, *entry))
        });
        each.collect::<Option<Vec<_>>>()?.into_iter().next()
    }

    pub fn fingerprinter<'a>(&'a self, page: &'a Snapshot) -> Fingerprinter<'a> {
        Fingerprinter {
            page,
            test_id_attribute: &self.test_id_attribute,
            dynamic_values: &self.dynamic_values,
            locator: &self.code,
        }
    }

    /// The locator's key in the baseline: its code with dynamic values masked.
    pub fn baseline_key(&self, locator: &Locator) -> String {
        let mask = |text: String, value: &String| text.replace(value, "…");
        let quote = |text: &str| js::string(&self.dynamic_values.iter().fold(text.into(), mask));
        self.alias.as_ref().unwrap_or(locator).to_code(&quote)
    }

    /// The locator and the names of its variables, which hint at what its element is for.
    pub fn words(&self) -> String {
        let names = self.chain.binding_names(self.locator.0.len().saturating_sub(1), &[]);
        format!("{} {}", self.locator, names.join(" "))
    }
}
