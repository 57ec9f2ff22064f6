//! Finds the project that each file belongs to, and its settings. A repository may have several.

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use tenure_core::text::pattern;

use crate::lint::{LintContext, Severities};
use crate::runtime::environment::find_config_in;
use crate::syntax::source::ParsedModule;
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};

/// `[check]` in `tenure.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CheckSettings {
    exclude: Vec<String>,
    pub deny_warnings: bool,
    pub rules: Severities,
}

/// Reads the `tenure.toml` of a folder.
pub type ReadSettings = fn(&Path) -> Result<CheckSettings>;

pub struct ProjectScope {
    /// Where `.tenure/` is.
    pub root: PathBuf,
    pub settings: CheckSettings,
    /// `None` without a Playwright config.
    pub test_dirs: Option<Vec<PathBuf>>,
    /// `None` if it cannot be determined from the config's text.
    pub test_id_attribute: Option<String>,
    /// Of the Playwright that is installed, or else that `package.json` asks for.
    playwright_minor_version: Option<u32>,
    excluded: Gitignore,
}

/// A project's root, and the folder of its `tenure.toml`.
type ScopeKey = (PathBuf, Option<PathBuf>);

pub struct ProjectScopes {
    /// The root used for files that belong to no project.
    default_root: PathBuf,
    read_settings: ReadSettings,
    by_folder: RefCell<HashMap<PathBuf, Rc<ProjectScope>>>,
    by_root: RefCell<HashMap<ScopeKey, Rc<ProjectScope>>>,
}

impl ProjectScope {
    pub fn lint_context<'a>(&'a self, module: &'a ParsedModule<'a>) -> LintContext<'a> {
        let (test_id_attribute, playwright_minor_version) =
            (self.test_id_attribute.as_deref(), self.playwright_minor_version);
        LintContext { test_id_attribute, playwright_minor_version, ..LintContext::new(module) }
    }

    pub fn excludes(&self, file: &Path) -> bool {
        !self.excluded.is_empty()
            && file.starts_with(self.excluded.path())
            && self.excluded.matched_path_or_any_parents(file, false).is_ignore()
    }
}

impl ProjectScopes {
    pub fn new(folder: &Path, read_settings: ReadSettings) -> Self {
        Self {
            default_root: folder.to_owned(),
            read_settings,
            by_folder: RefCell::default(),
            by_root: RefCell::default(),
        }
    }

    pub fn for_file(&self, file: &Path) -> Result<Rc<ProjectScope>> {
        let folder = file.parent().unwrap_or(file);
        if let Some(known) = self.by_folder.borrow().get(folder) {
            return Ok(known.clone());
        }
        let folders = files::ancestors_in_repository(folder);
        let above = || folders.clone();
        let holding = |name: &str| above().find(|above| above.join(name).exists());
        let settings = holding("tenure.toml");
        let root = above()
            .find(|above| find_config_in(above).is_some())
            .or(settings)
            .or_else(|| holding("package.json"))
            .or_else(|| holding(".git"));
        let root = root.unwrap_or(&self.default_root);
        let project = match self.by_root.borrow_mut().entry((root.into(), settings.map(Into::into)))
        {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(Rc::new(self.load(root, settings)?)).clone(),
        };
        self.by_folder.borrow_mut().insert(folder.to_owned(), project.clone());
        Ok(project)
    }

    fn load(&self, root: &Path, settings_folder: Option<&Path>) -> Result<ProjectScope> {
        let settings = settings_folder.map(self.read_settings).transpose()?.unwrap_or_default();
        let base = settings_folder.unwrap_or(root);
        let unreadable = |error: ignore::Error| {
            let help = "Write `exclude` as a list of .gitignore patterns.";
            Error::input(&base.join("tenure.toml"), None, error.to_string(), help)
        };
        let mut excluded = GitignoreBuilder::new(base);
        for line in &settings.exclude {
            excluded.add_line(None, line).map_err(unreadable)?;
        }
        let config = find_config_in(root).map(|file| files::read_text(&file).unwrap_or_default());
        Ok(ProjectScope {
            root: root.to_owned(),
            settings,
            test_dirs: config.as_deref().map(|config| test_dirs(config, root)),
            test_id_attribute: test_id_attribute(config.as_deref().unwrap_or_default()),
            playwright_minor_version: playwright_minor_version(root),
            excluded: excluded.build().map_err(unreadable)?,
        })
    }
}

fn playwright_minor_version(root: &Path) -> Option<u32> {
    let find = |file: &str, version: &regex::Regex| {
        let mut texts =
            root.ancestors().filter_map(|folder| files::read_text(&folder.join(file)).ok());
        texts.find_map(|text| version.captures(&text)?[1].parse().ok())
    };
    let asked = || find("package.json", pattern!(r#""@playwright/test"\s*:\s*"[\^~]?1\.([0-9]+)"#));
    find("node_modules/@playwright/test/package.json", pattern!(r#""version"\s*:\s*"1\.([0-9]+)"#))
        .or_else(asked)
}

fn test_dirs(config: &str, root: &Path) -> Vec<PathBuf> {
    let named = pattern!(r#"(?-u:testDir['"]?\s*:\s*(?:[\w.]+\([\w.]+,\s*)?)['"`]([^'"`]+)"#)
        .captures_iter(config);
    named.filter_map(|found| root.join(&found[1]).real_path().ok()).collect()
}

fn test_id_attribute(config: &str) -> Option<String> {
    let Some((before, after)) = config.split_once("testIdAttribute") else {
        // A preset from a package may set it.
        let presets = config.matches("'@").count() + config.matches("\"@").count()
            - config.matches("'@playwright/").count()
            - config.matches("\"@playwright/").count();
        return (presets == 0).then(|| "data-testid".to_owned());
    };
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_for_all = !before.contains("projects")
        && !after.contains("testIdAttribute")
        && !line.trim_start().starts_with(['/', '*']);
    let literal = pattern!(r#"^ *: *['"]([a-z, -]+)['"]\s*(?:[^\s+]|$)"#);
    Some(literal.captures(after).filter(|_| is_for_all)?[1].to_owned())
}

#[test]
fn a_list_of_test_id_attributes_is_read_whole_or_not_at_all() {
    let read = |value| test_id_attribute(&format!("use: {{ testIdAttribute: {value} }}"));
    assert_eq!(read("'data-qa, data-pw'").as_deref(), Some("data-qa, data-pw"));
    assert_eq!(read("'data-qa' + ',data-pw'"), None);
}
