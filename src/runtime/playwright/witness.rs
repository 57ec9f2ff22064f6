//! What recording and healing both learn as a suite runs: its sources, secrets and made-up data.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tenure_core::anchors::Anchors;
use tenure_core::flow::url;
use tenure_core::locator::Locator;
use tenure_core::matcher::Purpose;
use tenure_core::secrets::{Secrets, is_secret_variable, names_a_password};
use tenure_core::text::{has_whole, pattern};

use super::results::test_name;
use super::{Line, Usage};
use crate::syntax::source::{Chain, Place, Sources};
use crate::sys::files;
use crate::sys::ui::Audience;

/// Shorter values turn up in other texts by chance.
const SHORTEST_BLANK: usize = 4;

pub struct Witness {
    pub sources: Sources,
    root: PathBuf,
    secrets: RefCell<Secrets>,
    /// By test, what it has typed.
    typed: RefCell<BTreeMap<String, Vec<String>>>,
    has_begun: Cell<bool>,
    anchors: Anchors,
}

impl Witness {
    pub fn new(root: &Path, environment: &[(String, String)], anchors: &Anchors) -> Self {
        let (sources, root) = (Sources::new(), root.to_owned());
        let witness = Self {
            sources,
            root,
            secrets: RefCell::default(),
            typed: RefCell::default(),
            has_begun: Cell::new(false),
            anchors: anchors.clone(),
        };
        let own = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        own.chain(environment.iter().cloned())
            .for_each(|(name, value)| witness.note_variable(&name, &value));
        witness
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn relative(&self, file: &Path) -> String {
        files::in_project(file, &self.root)
    }

    pub fn keep_secret(&self, value: &str) {
        self.secrets.borrow_mut().add_typed(value, None, is_plain_word(value));
    }

    /// The values to look for in pages and messages.
    pub fn secrets(&self) -> Vec<String> {
        self.secrets.borrow().searched().map(|secret| secret.value.clone()).collect()
    }

    fn note_variable(&self, name: &str, value: &str) {
        if is_secret_variable(name, value) {
            self.keep_secret(value);
        }
    }

    /// Reads the test files, so that every use of a constant is known before it is edited.
    pub(super) fn begin(
        &self,
        test_files: &[PathBuf],
        base_urls: &[String],
        audience: &dyn Audience,
    ) {
        let mut origins: Vec<String> =
            base_urls.iter().filter_map(|base| url::origin(base)).collect();
        origins.dedup();
        if !self.has_begun.replace(true) && !origins.is_empty() {
            audience.announce(&format!("The tests run against {}", origins.join(" and ")));
        }
        test_files.iter().for_each(|file| drop(self.sources.get(file)));
    }

    /// `None` for a locator with a call or an option that tenure does not know.
    pub fn understand(&self, line: &Line) -> Option<Usage> {
        let (reported, operation) = (&line.reported, &line.reported.operation);
        reported.environment.iter().for_each(|(name, value)| self.note_variable(name, value));
        let test = reported.test.as_ref();
        test.inspect(|test| drop(self.sources.get(&test.file)));
        let chain = Chain::trace(&reported.chain, &self.sources);
        let locator = chain.locator(&[])?;
        let anywhere = |is_so: fn(&crate::syntax::source::SourceFile, &Place) -> bool| {
            reported
                .stack
                .iter()
                .any(|place| self.sources.get(&place.file).is_some_and(|file| is_so(&file, place)))
        };
        let is_tolerated = anywhere(crate::syntax::source::SourceFile::tolerates_failure);
        let purpose = operation.purpose().filter(|_| !is_tolerated);
        let id = test.map(|test| test.id.clone()).unwrap_or_default();
        let mut typed = self.typed.borrow_mut();
        let typed = typed.entry(id.clone()).or_default();
        if operation.purpose() == Some(Purpose::Type) {
            typed.extend(operation.values.iter().cloned());
        }
        let is_made_up = |value: &String| {
            value.chars().count() >= SHORTEST_BLANK && !self.sources.mention(value)
        };
        let mut blanks: Vec<String> =
            typed.iter().cloned().chain(chain.parameters()).filter(is_made_up).collect();
        blanks.sort_by_key(|blank| std::cmp::Reverse(blank.len()));

        let is_page_method =
            matches!(&reported.chain[..], [only] if only.method == operation.method);
        let made_at = reported
            .chain
            .iter()
            .rev()
            .find_map(|link| link.stack.first())
            .or(reported.stack.first());
        Some(Usage {
            test: id,
            test_name: test.map_or(Usage::GLOBAL_SETUP.to_owned(), |test| {
                test_name(&test.project, &self.relative(&test.file), &test.titles)
            }),
            title: test.map(|test| test.titles.join(" ")).unwrap_or_default(),
            code: locator.to_string(),
            alias: None,
            test_id_attribute: reported.test_id_attribute.clone(),
            made_at: made_at.cloned()?,
            stack: reported.stack.clone(),
            is_assertion: operation.is_assertion(),
            is_list: operation.is_list(),
            is_strict: operation.strict.unwrap_or(!is_page_method),
            is_retried: anywhere(crate::syntax::source::SourceFile::retries),
            values: operation.values.clone(),
            timeout: (operation.timeout > 0).then(|| Duration::from_millis(operation.timeout)),
            is_timeout_given: operation.is_timeout_given,
            has_position: operation.has_position,
            anchors: self.anchors.clone(),
            is_tolerated,
            chain,
            locator,
            purpose,
            blanks,
        })
    }

    /// Keeps what is about to be typed out of all output, if `field` is for a password, and says whether it is.
    pub async fn guard(&self, line: &mut Line, usage: &Usage, field: &Locator) -> bool {
        let Some(value) = usage
            .values
            .first()
            .filter(|_| line.reported.operation.purpose() == Some(Purpose::Type))
        else {
            return false;
        };
        let spelled = format!(
            "{} {}",
            usage.locator,
            usage.chain.names(usage.locator.0.len().saturating_sub(1), &[]).join(" ")
        );
        let is_password = names_a_password(&spelled) || line.is_password(field).await;
        if is_password {
            let typed = self.typed.borrow();
            let typed = typed.get(&usage.test).map_or(&[][..], Vec::as_slice);
            let is_user = typed.first() == Some(value)
                && typed.iter().filter(|each| *each == value).count() > 1;
            let is_word = value.chars().all(|c| c.is_ascii_alphabetic());
            let is_public =
                is_plain_word(value) || is_word && (is_user || has_whole(&usage.test_name, value));
            self.secrets.borrow_mut().add_typed(value, None, is_public);
        }
        is_password
    }

    pub fn scrub(&self, text: &str) -> String {
        self.secrets.borrow().scrub(text)
    }
}

/// Hiding these wherever they occur would protect nothing and garble much.
fn is_plain_word(password: &str) -> bool {
    pattern!("(?i)^(password|admin|wrong|invalid|incorrect|nope|test|demo|user)$")
        .is_match(password)
}
