//! State that recording and healing collect during a run: sources and dynamic values.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tenure_core::anchors::Anchors;
use tenure_core::flow::url;
use tenure_core::locator::Locator;
use tenure_core::matcher::ActionKind;
use tenure_core::page::signature::TestValues;
use tenure_core::secrets::is_password_label;
use tenure_core::text::contains_word;

use super::results::test_name;
use super::{LocatorCall, PlaywrightVersion, Traffic, WorkerConnection};
use crate::syntax::source::{CallChain, SourceCache, SourceFile, SourceLocation};
use crate::sys::ui::Ui;
use crate::sys::{files, secrets};

/// Shorter values turn up in other texts by chance.
const MIN_DYNAMIC_VALUE_LEN: usize = 4;

pub struct RunContext {
    pub sources: SourceCache,
    pub traffic: Traffic,
    /// What edits are written for.
    pub playwright: Cell<PlaywrightVersion>,
    root: PathBuf,
    /// The values that each test has typed.
    typed: RefCell<BTreeMap<String, Vec<String>>>,
    has_started: Cell<bool>,
    anchors: Anchors,
}

impl RunContext {
    pub fn new(root: &Path, environment: &[(String, String)], anchors: &Anchors) -> Self {
        secrets::remember_variables(secrets::environment().chain(environment.iter().cloned()));
        Self {
            sources: SourceCache::new(),
            traffic: Traffic::default(),
            playwright: Cell::default(),
            root: root.to_owned(),
            typed: RefCell::default(),
            has_started: Cell::new(false),
            anchors: anchors.clone(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn relative(&self, file: &Path) -> String {
        files::project_relative(file, &self.root)
    }

    /// Reads the test files, so that every use of a constant is known before it is edited.
    pub(super) fn start_run(&self, test_files: &[PathBuf], base_urls: &[String], ui: &dyn Ui) {
        let mut origins = Vec::from_iter(base_urls.iter().filter_map(|base| url::origin(base)));
        origins.dedup();
        if !self.has_started.replace(true) && !origins.is_empty() {
            ui.announce(&format!("The tests run against {}", origins.join(" and ")));
        }
        test_files.iter().for_each(|file| drop(self.sources.get(file)));
    }

    /// `None` if the worker's locator has an unknown method or option.
    pub fn parse_call(&self, worker: &WorkerConnection) -> Option<LocatorCall> {
        let (reported, operation) = (&worker.reported, &worker.reported.operation);
        secrets::remember_variables(reported.environment.clone());
        secrets::remember_in_addresses(&reported.url);
        let test = reported.test.as_ref();
        test.inspect(|test| drop(self.sources.get(&test.file)));
        let chain = CallChain::trace(&reported.chain, &self.sources);
        let locator = chain.locator(&[])?;
        let any_caller = |holds: fn(&SourceFile, &SourceLocation) -> bool| {
            let mut callers = reported.stack.iter();
            callers.any(|at| self.sources.get(&at.file).is_some_and(|file| holds(&file, at)))
        };
        let is_failure_caught = any_caller(SourceFile::tolerates_failure);
        let action_kind = operation.action_kind().filter(|_| !is_failure_caught);
        let id = test.map(|test| test.id.clone()).unwrap_or_default();
        let mut typed = self.typed.borrow_mut();
        let typed = typed.entry(id.clone()).or_default();
        if operation.action_kind() == Some(ActionKind::Fill) {
            typed.extend(operation.values.iter().cloned());
        }
        let is_dynamic = |value: &String| {
            value.chars().count() >= MIN_DYNAMIC_VALUE_LEN && !self.sources.contains_text(value)
        };
        let mut dynamic_values: Vec<String> =
            typed.iter().cloned().chain(chain.parameter_values()).filter(is_dynamic).collect();
        dynamic_values.sort_by_key(|value| std::cmp::Reverse(value.len()));

        let is_page_method =
            matches!(&reported.chain[..], [only] if only.method == operation.method);
        let created_at = reported.chain.iter().rev().find_map(|call| call.stack.first());
        Some(LocatorCall {
            test: id,
            step: reported.step,
            test_name: test.map_or(LocatorCall::GLOBAL_SETUP.to_owned(), |test| {
                test_name(&test.project, &self.relative(&test.file), &test.titles)
            }),
            title: test.map(|test| test.titles.join(" ")).unwrap_or_default(),
            page: reported.url.split('?').next().unwrap_or_default().to_owned(),
            code: locator.to_string(),
            alias: None,
            test_id_attribute: reported.test_id_attribute.clone(),
            created_at: created_at.or(reported.stack.first())?.clone(),
            stack: reported.stack.clone(),
            is_assertion: operation.is_assertion(),
            is_key_press: operation.method == "press" && action_kind.is_some(),
            is_list: operation.is_list(),
            needs_visible_element: operation.needs_visible_element() && action_kind.is_some(),
            asks_visibility: matches!(&*operation.method, "isVisible" | "isHidden")
                && !is_failure_caught,
            expects_match: !is_failure_caught
                && reported
                    .stack
                    .first()
                    .is_some_and(|at| self.sources.expects_match(at, &operation.method)),
            is_strict: operation.strict.unwrap_or(!is_page_method),
            is_retried: any_caller(SourceFile::is_retried),
            values: operation.values.clone(),
            timeout: (operation.timeout > 0).then(|| Duration::from_millis(operation.timeout)),
            has_explicit_timeout: operation.is_timeout_given,
            has_position: operation.has_position,
            anchors: self.anchors.clone(),
            is_failure_caught,
            chain,
            locator,
            action_kind,
            dynamic_values,
        })
    }

    /// What the call enters, and the other values of its test that no request's signature may keep.
    pub fn test_values(&self, call: &LocatorCall) -> TestValues {
        let typed = self.typed.borrow().get(&call.test).cloned().unwrap_or_default();
        TestValues {
            entered: if call.enters_value() { call.values.clone() } else { Vec::new() },
            typed: [typed, call.dynamic_values.clone(), secrets::values()].concat(),
        }
    }

    /// Whether `field` is a password field. If so, the value to be typed becomes a secret.
    pub async fn protect_password(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        field: &Locator,
    ) -> bool {
        let is_typing = worker.action_kind() == Some(ActionKind::Fill);
        let Some(value) = call.values.first().filter(|_| is_typing) else { return false };
        if !is_password_label(&call.words()) && !worker.is_password(field).await {
            return false;
        }
        let typed = self.typed.borrow().get(&call.test).cloned().unwrap_or_default();
        let is_username = typed.first() == Some(value) && typed[1..].contains(value);
        let is_word = value.chars().all(|c| c.is_ascii_alphabetic());
        let is_public = is_word && (is_username || contains_word(&call.test_name, value));
        if !is_public {
            secrets::remember_password(value);
        }
        true
    }
}
