//! Finds, reads and parses the files of a suite, one at a time.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::CheckOptions;
use super::file_tree::FileTree;
use super::project_scope::{ProjectScope, ProjectScopes};
use super::suite_files::{has_test_file_name, is_script, is_suite_file};
use crate::lint::rules::unparsable;
use crate::lint::{FileLinter, Finding, PasswordMask, Violation};
use crate::syntax::source::{ParsedModule, SourceCache, SourceFile};
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};

pub struct Workspace {
    /// The directory in which the command was started. All paths here are canonical.
    pub folder: PathBuf,
    /// The paths that the user named, or else the whole directory or repository.
    pub selected: Vec<PathBuf>,
    pub tree: Rc<FileTree>,
    pub projects: ProjectScopes,
    pub sources: SourceCache,
}

/// A file of the suite.
pub struct SuiteFile<'a> {
    pub display_path: String,
    pub project: Rc<ProjectScope>,
    pub module: Option<ParsedModule<'a>>,
    /// Why the file could not be parsed, or was parsed only in part.
    pub parse_finding: Option<Finding>,
}

impl SuiteFile<'_> {
    pub fn linter<'r>(&'r self, module: &'r ParsedModule) -> FileLinter<'r> {
        FileLinter::new(PasswordMask::new(module), &self.display_path, &self.project.settings.rules)
    }
}

impl Workspace {
    pub fn open(options: &CheckOptions) -> Result<Self> {
        let folder = options.folder.real_path().map_err(Error::file("read", &options.folder))?;
        let tree = if options.is_staged {
            FileTree::from_git_index(&folder)?
        } else {
            FileTree::default()
        };
        let tree = Rc::new(tree);
        let real = |path: &PathBuf| match folder.join(path).real_path() {
            // The index may have what the working tree has lost.
            Err(_) if options.is_staged => Ok(folder.join(path)),
            real => real.map_err(Error::file("read", path)),
        };
        let mut selected = options.paths.iter().map(real).collect::<Result<Vec<_>>>()?;
        if selected.is_empty() {
            selected.push(tree.repo_root().unwrap_or(&folder).to_owned());
        }
        let projects = ProjectScopes::new(&folder, options.read_settings);
        let reader = tree.clone();
        let sources = SourceCache::on_demand(move |path| reader.read(path).ok());
        Ok(Self { folder, selected, tree, projects, sources })
    }

    pub fn is_staged(&self) -> bool {
        self.tree.repo_root().is_some()
    }

    pub fn is_selected(&self, path: &Path) -> bool {
        self.selected.iter().any(|selected| path.starts_with(selected))
    }

    /// The root of a file's project.
    pub fn root_of(&self, path: &Path) -> Result<PathBuf> {
        Ok(self.projects.for_file(path)?.root.clone())
    }

    pub fn display_path(&self, path: &Path) -> String {
        files::relative(path, &self.folder)
    }

    pub fn scripts_in(&self, folder: &Path) -> Vec<PathBuf> {
        let mut all = self.tree.files_in(folder);
        all.retain(|path| is_script(path));
        all
    }

    /// The selected scripts, sorted. When reading from the index, only the staged ones.
    pub fn selected_scripts(&self) -> Vec<PathBuf> {
        let staged = self.tree.staged().iter().filter(|file| file.new.is_some());
        let mut all: Vec<PathBuf> = staged.map(|file| file.path.clone()).collect();
        all.retain(|path| self.is_selected(path));
        if !self.is_staged() {
            for path in &self.selected {
                all.extend(if path.is_dir() {
                    self.tree.files_in(path)
                } else {
                    vec![path.clone()]
                });
            }
        }
        all.retain(|path| is_script(path));
        all.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        all.dedup();
        all
    }

    /// Fails if a selected directory has no suite files. Named files are exempt, because a hook
    /// passes files of every kind.
    pub fn ensure_tests_found(&self, files: usize) -> Result<()> {
        let folders = self.selected.iter().filter(|path| path.is_dir());
        let folders: Vec<String> = folders.map(|path| path.display().to_string()).collect();
        if files == 0 && !folders.is_empty() && !self.is_staged() {
            return Err(Error::NoTests(folders.join(" or ")));
        }
        Ok(())
    }

    pub fn is_in_suite(&self, path: &Path, bytes: &[u8]) -> Result<bool> {
        Ok(is_script(path) && is_suite_file(path, bytes, &*self.projects.for_file(path)?))
    }

    /// `None` if the file is excluded or is not part of a suite.
    pub fn open_file(&self, path: &Path) -> Result<Option<SuiteFile<'_>>> {
        let project = self.projects.for_file(path)?;
        if project.excludes(path) {
            return Ok(None);
        }
        let read = self.tree.read(path);
        if !is_suite_file(path, read.as_deref().unwrap_or_default(), &project) {
            return Ok(None);
        }
        let display_path = self.display_path(path);
        let report = |file: &SourceFile, violation: Violation| {
            let mask = PasswordMask::for_unparsed(file);
            FileLinter::new(mask, &display_path, &project.settings.rules)
                .to_finding(&unparsable::RULE, violation)
        };
        let report_failure =
            |file: &SourceFile, failure| report(file, unparsable::to_violation(file, failure));
        let unparsed = || SourceFile::unparsed(path, self.tree.read(path).unwrap_or_default());
        let parsed = read.map(|bytes| self.sources.parse_module(path, bytes));
        let parse_finding = match &parsed {
            Ok(Ok(ParsedModule { file, .. })) => {
                file.recovered_error.and_then(|failure| report_failure(file, failure))
            }
            Ok(Err(failure)) => report_failure(&unparsed(), *failure),
            Err(error) => report(
                &unparsed(),
                Violation::new(&(0..0), format!("the file cannot be read: {error}")),
            ),
        };
        let module = parsed.ok().and_then(|parsed| parsed.ok());
        Ok(Some(SuiteFile { display_path, project, module, parse_finding }))
    }

    /// Like `open_file`, but also `None` if the file cannot be parsed.
    pub fn open_module(&self, path: &Path) -> Result<Option<ParsedModule<'_>>> {
        Ok(self.open_file(path)?.and_then(|file| file.module))
    }

    /// The files whose content matches any of the patterns.
    pub fn files_matching<'p>(
        &self,
        files: impl IntoIterator<Item = &'p PathBuf>,
        patterns: &BTreeSet<String>,
    ) -> Vec<PathBuf> {
        let finder = PatternSet::new(patterns);
        let matches = |path: &&PathBuf| {
            !patterns.is_empty() && self.tree.read(path).is_ok_and(|bytes| finder.is_match(&bytes))
        };
        files.into_iter().filter(matches).cloned().collect()
    }

    /// These files, and those among `all` that may import them, however indirectly.
    pub fn with_importers(&self, files: &[PathBuf], all: &[PathBuf]) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::from_iter(files.iter().cloned());
        let mut latest = files.to_vec();
        while !latest.is_empty() {
            let patterns = latest.iter().filter_map(|path| import_pattern(path)).collect();
            latest =
                self.files_matching(all.iter().filter(|path| !found.contains(*path)), &patterns);
            found.extend(latest.iter().cloned());
        }
        found
    }
}

/// Matches the end of a specifier that may name this file. `None` for a test file.
fn import_pattern(path: &Path) -> Option<String> {
    let stem = path.file_stem().filter(|_| !has_test_file_name(path))?;
    let name = if stem == "index" { path.parent()?.file_name()? } else { stem };
    // An index is also imported as `.` or `..`.
    let dots = if stem == "index" { r"|\.|index" } else { "" };
    Some(format!(r#"['"/@~#]({}{dots})/?(\.[a-z]+)?['"]"#, regex::escape(name.to_str()?)))
}

/// Matches any of several patterns, ignoring ASCII case. With too many, it matches everything.
pub struct PatternSet(Option<regex::bytes::Regex>);

const MAX_PATTERNS: usize = 200;

impl PatternSet {
    pub fn new(patterns: &BTreeSet<String>) -> Self {
        let joined = (patterns.len() <= MAX_PATTERNS)
            .then(|| Vec::from_iter(patterns.iter().map(String::as_str)).join("|"));
        Self(joined.and_then(|source| regex::bytes::Regex::new(&source.to_ascii_lowercase()).ok()))
    }

    pub fn is_match(&self, bytes: &[u8]) -> bool {
        self.0.as_ref().is_none_or(|any| any.is_match(&bytes.to_ascii_lowercase()))
    }
}
