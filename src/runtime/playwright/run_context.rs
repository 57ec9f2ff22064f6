//! State that recording and healing collect during a run: sources, secrets and dynamic values.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tenure_core::anchors::Anchors;
use tenure_core::flow::url;
use tenure_core::locator::Locator;
use tenure_core::matcher::ActionKind;
use tenure_core::secrets::{Secrets, is_password_label, is_secret_variable};
use tenure_core::text::{contains_word, pattern};

use super::results::test_name;
use super::{LocatorCall, WorkerConnection};
use crate::syntax::source::{CallChain, SourceCache, SourceLocation};
use crate::sys::files;
use crate::sys::ui::Ui;

/// Shorter values turn up in other texts by chance.
const MIN_DYNAMIC_VALUE_LEN: usize = 4;

pub struct RunContext {
    pub sources: SourceCache,
    root: PathBuf,
    secrets: RefCell<Secrets>,
    /// The values that each test has typed.
    typed: RefCell<BTreeMap<String, Vec<String>>>,
    has_started: Cell<bool>,
    anchors: Anchors,
}

impl RunContext {
    pub fn new(root: &Path, environment: &[(String, String)], anchors: &Anchors) -> Self {
        let (sources, root) = (SourceCache::new(), root.to_owned());
        let context = Self {
            sources,
            root,
            secrets: RefCell::default(),
            typed: RefCell::default(),
            has_started: Cell::new(false),
            anchors: anchors.clone(),
        };
        let own = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        own.chain(environment.iter().cloned())
            .for_each(|(name, value)| context.add_if_secret(&name, &value));
        context
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn relative(&self, file: &Path) -> String {
        files::project_relative(file, &self.root)
    }

    pub fn add_secret(&self, value: &str) {
        self.secrets.borrow_mut().add_typed(value, None, is_common_password(value));
    }

    /// The values to look for in pages and messages.
    pub fn secrets(&self) -> Vec<String> {
        self.secrets.borrow().searchable().map(|secret| secret.value.clone()).collect()
    }

    fn add_if_secret(&self, name: &str, value: &str) {
        if is_secret_variable(name, value) {
            self.add_secret(value);
        }
    }

    /// Reads the test files, so that every use of a constant is known before it is edited.
    pub(super) fn start_run(&self, test_files: &[PathBuf], base_urls: &[String], ui: &dyn Ui) {
        let mut origins: Vec<String> =
            base_urls.iter().filter_map(|base| url::origin(base)).collect();
        origins.dedup();
        if !self.has_started.replace(true) && !origins.is_empty() {
            ui.announce(&format!("The tests run against {}", origins.join(" and ")));
        }
        test_files.iter().for_each(|file| drop(self.sources.get(file)));
    }

    /// Builds a `LocatorCall` from a worker's message. `None` if it has an unknown method or
    /// option.
    pub fn parse_call(&self, worker: &WorkerConnection) -> Option<LocatorCall> {
        let (reported, operation) = (&worker.reported, &worker.reported.operation);
        reported.environment.iter().for_each(|(name, value)| self.add_if_secret(name, value));
        let test = reported.test.as_ref();
        test.inspect(|test| drop(self.sources.get(&test.file)));
        let chain = CallChain::trace(&reported.chain, &self.sources);
        let locator = chain.locator(&[])?;
        let anywhere = |is_so: fn(&crate::syntax::source::SourceFile, &SourceLocation) -> bool| {
            reported
                .stack
                .iter()
                .any(|place| self.sources.get(&place.file).is_some_and(|file| is_so(&file, place)))
        };
        let is_failure_caught = anywhere(crate::syntax::source::SourceFile::tolerates_failure);
        let action_kind = operation.action_kind().filter(|_| !is_failure_caught);
        let id = test.map(|test| test.id.clone()).unwrap_or_default();
        let mut typed = self.typed.borrow_mut();
        let typed = typed.entry(id.clone()).or_default();
        if operation.action_kind() == Some(ActionKind::Fill) {
            typed.extend(operation.values.iter().cloned());
        }
        let is_made_up = |value: &String| {
            value.chars().count() >= MIN_DYNAMIC_VALUE_LEN && !self.sources.contains_text(value)
        };
        let mut dynamic_values: Vec<String> =
            typed.iter().cloned().chain(chain.parameter_values()).filter(is_made_up).collect();
        dynamic_values.sort_by_key(|blank| std::cmp::Reverse(blank.len()));

        let is_page_method =
            matches!(&reported.chain[..], [only] if only.method == operation.method);
        let made_at = reported
            .chain
            .iter()
            .rev()
            .find_map(|segment| segment.stack.first())
            .or(reported.stack.first());
        Some(LocatorCall {
            test: id,
            test_name: test.map_or(LocatorCall::GLOBAL_SETUP.to_owned(), |test| {
                test_name(&test.project, &self.relative(&test.file), &test.titles)
            }),
            title: test.map(|test| test.titles.join(" ")).unwrap_or_default(),
            code: locator.to_string(),
            alias: None,
            test_id_attribute: reported.test_id_attribute.clone(),
            created_at: made_at.cloned()?,
            stack: reported.stack.clone(),
            is_assertion: operation.is_assertion(),
            is_list: operation.is_list(),
            is_strict: operation.strict.unwrap_or(!is_page_method),
            is_retried: anywhere(crate::syntax::source::SourceFile::is_retried),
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

    /// If `field` is a password field, registers the value to be typed as a secret and returns
    /// true.
    pub async fn protect_password(
        &self,
        worker: &mut WorkerConnection,
        call: &LocatorCall,
        field: &Locator,
    ) -> bool {
        let Some(value) = call
            .values
            .first()
            .filter(|_| worker.reported.operation.action_kind() == Some(ActionKind::Fill))
        else {
            return false;
        };
        let spelled = format!(
            "{} {}",
            call.locator,
            call.chain.binding_names(call.locator.0.len().saturating_sub(1), &[]).join(" ")
        );
        let is_password = is_password_label(&spelled) || worker.is_password(field).await;
        if is_password {
            let typed = self.typed.borrow();
            let typed = typed.get(&call.test).map_or(&[][..], Vec::as_slice);
            let is_user = typed.first() == Some(value)
                && typed.iter().filter(|each| *each == value).count() > 1;
            let is_word = value.chars().all(|c| c.is_ascii_alphabetic());
            let is_public = is_common_password(value)
                || is_word && (is_user || contains_word(&call.test_name, value));
            self.secrets.borrow_mut().add_typed(value, None, is_public);
        }
        is_password
    }

    pub fn redact(&self, text: &str) -> String {
        self.secrets.borrow().redact(text)
    }
}

/// Redacting these words everywhere would protect nothing and garble the output.
fn is_common_password(password: &str) -> bool {
    pattern!("(?i)^(password|admin|wrong|invalid|incorrect|nope|test|demo|user)$")
        .is_match(password)
}
