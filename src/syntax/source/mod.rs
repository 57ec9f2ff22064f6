//! Parses a suite's source files, finds where each locator's text is defined, and edits it.
//!
//! A running test reports the calls that made a locator. This module finds them in the source,
//! follows their arguments to the literals behind them, and expresses edits as byte splices.

mod call_chain;
mod change;
mod expectation;
mod file;
mod module;
mod outline;
mod parse;
mod rewrite;
mod sites;
mod static_text;
mod trace;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use call_chain::{CallChain, RuntimeCall, SourceLocation};
pub use change::{LocatorEdit, Splice, apply_splices};
pub use expectation::{Assertion, MatchExpectation};
pub use file::{SourceFile, still_parses};
pub use module::ParsedModule;
pub use outline::{Expr, OutlineCall};
use oxc_resolver::{ResolveOptions, Resolver, TsconfigDiscovery};
use parse::ParseMode;
pub use sites::{LocatorQuery, LocatorSite, QueryKind};
pub use static_text::{DYNAMIC_MARKER, StaticText};

pub use super::methods::{allows_no_match, is_narrowing_method, is_query_method, takes_selector};
pub use super::parser::{MAX_BYTES, ParseFailure, STACK_BYTES, Span};
use crate::sys::files::RealPath;

/// Measured in source text. The outlines take about ten times as much memory.
const MAX_CACHED_BYTES: usize = 1 << 20;

type ReadFile = Box<dyn Fn(&Path) -> Option<Vec<u8>>>;

/// Each file is read once, so that every edit refers to the same bytes.
pub struct SourceCache {
    files: RefCell<BTreeMap<PathBuf, Option<Rc<SourceFile>>>>,
    /// One that uses the project's `tsconfig.json`, and a fallback for a broken or incomplete one.
    resolvers: [Resolver; 2],
    /// By folder and specifier.
    resolved: RefCell<HashMap<String, Option<PathBuf>>>,
    reader: Option<ReadFile>,
}

impl SourceCache {
    pub fn new() -> Self {
        let list = |items: &[&str]| items.iter().map(|item| (*item).to_owned()).collect::<Vec<_>>();
        let options = ResolveOptions {
            tsconfig: Some(TsconfigDiscovery::Auto),
            extensions: list(&[
                ".js", ".ts", ".mjs", ".mts", ".cjs", ".cts", ".jsx", ".tsx", ".json",
            ]),
            extension_alias: vec![
                (".js".into(), list(&[".js", ".ts", ".tsx"])),
                (".mjs".into(), list(&[".mjs", ".mts"])),
                (".cjs".into(), list(&[".cjs", ".cts"])),
            ],
            condition_names: list(&["node", "import", "require"]),
            ..ResolveOptions::default()
        };
        let resolvers = [options.clone(), ResolveOptions { tsconfig: None, ..options }];
        Self {
            files: RefCell::default(),
            resolvers: resolvers.map(Resolver::new),
            resolved: RefCell::default(),
            reader: None,
        }
    }

    /// A read-only cache that loads each file with `reader` when it is first needed.
    pub fn on_demand(reader: impl Fn(&Path) -> Option<Vec<u8>> + 'static) -> Self {
        Self { reader: Some(Box::new(reader)), ..Self::new() }
    }

    /// Parses `bytes` as the module at `path`, without caching it.
    pub fn parse_module(
        &self,
        path: &Path,
        bytes: Vec<u8>,
    ) -> Result<ParsedModule<'_>, ParseFailure> {
        // No file is in use between two modules, so the cache can be cleared here.
        let kept: usize = self.files.borrow().values().flatten().map(|file| file.bytes.len()).sum();
        if kept > MAX_CACHED_BYTES {
            self.files.borrow_mut().clear();
        }
        let known =
            self.files.borrow().get(path).cloned().flatten().filter(|file| file.bytes == bytes);
        let file = known
            .map_or_else(|| SourceFile::new(path, bytes, ParseMode::ReadOnly).map(Rc::new), Ok)?;
        Ok(ParsedModule::new(file, self))
    }

    /// Uses these bytes as the content of the file at `path`.
    pub fn set_contents(&self, path: &Path, bytes: Vec<u8>) {
        let file = SourceFile::new(path, bytes, ParseMode::Editing).ok().map(Rc::new);
        self.files.borrow_mut().insert(path.to_owned(), file);
    }

    /// Loads a file and every project file that it imports. `None` if it cannot be read or parsed.
    pub fn get(&self, path: &Path) -> Option<Rc<SourceFile>> {
        if let Some(known) = self.files.borrow().get(path) {
            return known.clone();
        }
        let file = match &self.reader {
            Some(read) => read(path)
                .and_then(|bytes| SourceFile::new(path, bytes, ParseMode::ReadOnly).ok())
                .map(Rc::new),
            None => self.load_with_imports(&path.real_path().ok()?),
        };
        self.files.borrow_mut().insert(path.to_owned(), file.clone());
        file
    }

    fn load_with_imports(&self, path: &Path) -> Option<Rc<SourceFile>> {
        let mut pending = vec![path.to_owned()];
        while let Some(next) = pending.pop() {
            if !self.files.borrow().contains_key(&next) {
                let file = SourceFile::read(&next).map(Rc::new);
                pending.extend(file.iter().flat_map(|file| self.imports_of(file)));
                self.files.borrow_mut().insert(next, file);
            }
        }
        self.files.borrow()[path].clone()
    }

    /// The project files that a file imports.
    fn imports_of(&self, file: &SourceFile) -> impl Iterator<Item = PathBuf> {
        file.outline.imports.iter().filter_map(|specifier| self.resolve(&file.path, specifier))
    }

    /// A file and the project files that it imports, directly or indirectly.
    pub fn transitive_imports(&self, path: &Path) -> BTreeSet<PathBuf> {
        let mut reached = BTreeSet::new();
        let mut pending = vec![path.to_owned()];
        while let Some(next) = pending.pop() {
            if reached.insert(next.clone())
                && let Some(file) = self.get(&next)
            {
                pending.extend(self.imports_of(&file));
            }
        }
        reached
    }

    pub fn add(&self, script: Rc<SourceFile>) {
        self.files.borrow_mut().insert(script.path.clone(), Some(script));
    }

    /// The file of the project that an import names. `None` for a package.
    pub fn resolve(&self, from: &Path, specifier: &str) -> Option<PathBuf> {
        let resolve = || {
            let found =
                self.resolvers.iter().find_map(|each| each.resolve_file(from, specifier).ok());
            let path = found?.into_path_buf();
            let is_package = path.components().any(|part| part.as_os_str() == "node_modules");
            path.real_path().ok().filter(|_| !is_package)
        };
        let key = format!("{}\0{specifier}", from.parent()?.display());
        self.resolved.borrow_mut().entry(key).or_insert_with(resolve).clone()
    }

    fn load_import(&self, from: &SourceFile, specifier: &str) -> Option<Rc<SourceFile>> {
        self.get(&self.resolve(&from.path, specifier)?)
    }

    fn loaded_files(&self) -> Vec<Rc<SourceFile>> {
        let mut seen = BTreeSet::new();
        let files = self.files.borrow();
        files.values().flatten().filter(|file| seen.insert(&file.path)).cloned().collect()
    }

    /// Whether any loaded file contains this text. If not, a test generated or received it.
    pub fn contains_text(&self, text: &str) -> bool {
        self.files.borrow().values().flatten().any(|file| file.text.contains(text))
    }
}

#[cfg(test)]
mod tests;
