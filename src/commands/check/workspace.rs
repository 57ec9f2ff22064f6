//! Finds, reads and parses the files of a suite, one at a time.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Options;
use super::homes::{Home, Homes};
use super::membership::{is_named_as_a_test, is_of_suite, is_script};
use super::tree::Tree;
use crate::lint::rules::unparsable;
use crate::lint::{Finding, Mask, Registrar, Remark};
use crate::syntax::source::{Module, SourceFile, Sources};
use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};

pub struct Workspace {
    /// Where the command was started. This and every other path is a real one.
    pub folder: PathBuf,
    /// What the user named, or else all.
    pub selected: Vec<PathBuf>,
    pub tree: Rc<Tree>,
    pub homes: Homes,
    pub sources: Sources,
}

/// A file of the suite.
pub struct Opened<'a> {
    pub shown: String,
    pub home: Rc<Home>,
    pub module: Option<Module<'a>>,
    /// Why it has no module, or only a part of one.
    pub flaw: Option<Finding>,
}

impl Opened<'_> {
    pub fn registrar<'r>(&'r self, module: &'r Module) -> Registrar<'r> {
        Registrar::new(Mask::of(module), &self.shown, &self.home.settings.rules)
    }
}

impl Workspace {
    pub fn open(options: &Options) -> Result<Self> {
        let folder = options.folder.real().map_err(Error::file("read", &options.folder))?;
        let tree =
            Rc::new(if options.is_staged { Tree::of_index(&folder)? } else { Tree::default() });
        let real = |path: &PathBuf| match folder.join(path).real() {
            // The index may have what the working tree has lost.
            Err(_) if options.is_staged => Ok(folder.join(path)),
            real => real.map_err(Error::file("read", path)),
        };
        let mut selected = options.paths.iter().map(real).collect::<Result<Vec<_>>>()?;
        selected.extend(selected.is_empty().then(|| tree.top().unwrap_or(&folder).to_owned()));
        let reader = tree.clone();
        Ok(Self {
            homes: Homes::new(&folder, options.read_settings),
            sources: Sources::on_demand(move |path| reader.read(path).ok()),
            folder,
            selected,
            tree,
        })
    }

    pub fn shown(&self, path: &Path) -> String {
        files::relative(path, &self.folder)
    }

    pub fn scripts_in(&self, folder: &Path) -> Vec<PathBuf> {
        let mut all = self.tree.files_in(folder);
        all.retain(|path| is_script(path));
        all
    }

    /// The selected scripts, in order. Of an index, only those that are staged.
    pub fn chosen(&self) -> Vec<PathBuf> {
        let mut all: Vec<PathBuf> = match self.tree.top() {
            Some(_) => {
                let staged = self
                    .tree
                    .staged()
                    .iter()
                    .filter(|file| file.new.is_some())
                    .map(|file| file.path.clone());
                staged
                    .filter(|path| self.selected.iter().any(|selected| path.starts_with(selected)))
                    .collect()
            }
            None => {
                self.selected
                    .iter()
                    .flat_map(|path| {
                        if path.is_dir() { self.tree.files_in(path) } else { vec![path.clone()] }
                    })
                    .collect()
            }
        };
        all.retain(|path| is_script(path));
        all.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        all.dedup();
        all
    }

    /// Finding nothing in a folder is a mistake. A hook names files of all kinds.
    pub fn check_found(&self, files: usize) -> Result<()> {
        let folders: Vec<String> = self
            .selected
            .iter()
            .filter(|path| path.is_dir())
            .map(|path| path.display().to_string())
            .collect();
        match files > 0 || folders.is_empty() || self.tree.top().is_some() {
            true => Ok(()),
            false => Err(Error::NoTests(folders.join(" or "))),
        }
    }

    pub fn holds(&self, path: &Path, bytes: &[u8]) -> Result<bool> {
        Ok(is_script(path) && is_of_suite(path, bytes, &*self.homes.of(path)?))
    }

    /// `None` if it is excluded, or no part of a suite.
    pub fn file(&self, path: &Path) -> Result<Option<Opened<'_>>> {
        let home = self.homes.of(path)?;
        if home.excludes(path) {
            return Ok(None);
        }
        let read = self.tree.read(path);
        if !is_of_suite(path, read.as_deref().unwrap_or_default(), &home) {
            return Ok(None);
        }
        let shown = self.shown(path);
        let report = |file: &SourceFile, remark: Remark| {
            Registrar::new(Mask::unparsed(file), &shown, &home.settings.rules)
                .finding(&unparsable::RULE, remark)
        };
        let (module, flaw) = match read.map(|bytes| self.sources.module(path, bytes)) {
            Ok(Ok(module)) => {
                let flaw = module
                    .file
                    .flaw()
                    .and_then(|flaw| report(&module.file, unparsable::remark(&module.file, flaw)));
                (Some(module), flaw)
            }
            Ok(Err(flaw)) => {
                let file = SourceFile::unparsed(path, self.tree.read(path).unwrap_or_default());
                (None, report(&file, unparsable::remark(&file, flaw)))
            }
            Err(error) => {
                let remark = Remark::new(&(0..0), format!("the file cannot be read: {error}"));
                (None, report(&SourceFile::unparsed(path, Vec::new()), remark))
            }
        };
        Ok(Some(Opened { shown, home, module, flaw }))
    }

    /// Those of these files that match a pattern.
    pub fn matching<'p>(
        &self,
        files: impl IntoIterator<Item = &'p PathBuf>,
        patterns: &BTreeSet<String>,
    ) -> Vec<PathBuf> {
        let finder = Finder::new(patterns);
        let matches = |path: &&PathBuf| {
            !patterns.is_empty() && self.tree.read(path).is_ok_and(|bytes| finder.is_in(&bytes))
        };
        files.into_iter().filter(matches).cloned().collect()
    }

    /// These files, and those among `all` that may import them, however indirectly.
    pub fn with_importers(&self, files: &[PathBuf], all: &[PathBuf]) -> BTreeSet<PathBuf> {
        let (mut found, mut fresh) = (BTreeSet::from_iter(files.iter().cloned()), files.to_vec());
        while !fresh.is_empty() {
            let import_of = |path: &PathBuf| {
                let stem = path.file_stem()?;
                let name = if stem == "index" { path.parent()?.file_name()? } else { stem };
                // An index is also imported as `.` or `..`.
                let dots = if stem == "index" { r"|\.|index" } else { "" };
                Some(format!(
                    r#"['"/@~#]({}{dots})/?(\.[a-z]+)?['"]"#,
                    regex::escape(name.to_str()?)
                ))
            };
            let patterns = fresh
                .iter()
                .filter(|path| !is_named_as_a_test(path))
                .filter_map(import_of)
                .collect();
            fresh = self.matching(all.iter().filter(|path| !found.contains(*path)), &patterns);
            found.extend(fresh.iter().cloned());
        }
        found
    }
}

/// Any of several patterns, in any case of ASCII. Too many of them are taken to be everywhere.
pub struct Finder(Option<regex::bytes::Regex>);

const MOST_PATTERNS: usize = 200;

impl Finder {
    pub fn new(patterns: &BTreeSet<String>) -> Self {
        let joined = (patterns.len() <= MOST_PATTERNS)
            .then(|| Vec::from_iter(patterns.iter().map(String::as_str)).join("|"));
        Self(joined.and_then(|source| regex::bytes::Regex::new(&source.to_ascii_lowercase()).ok()))
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        self.0.as_ref().is_none_or(|any| any.is_match(&bytes.to_ascii_lowercase()))
    }
}
