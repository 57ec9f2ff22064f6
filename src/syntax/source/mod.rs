//! A suite's source files: where each locator's text is defined, and edits to it.
//!
//! A running test reports the calls that made a locator. This module finds them in the source,
//! follows their arguments to the literals behind them, and spells changes as byte splices.

mod chain;
mod change;
mod demand;
mod file;
mod module;
mod outline;
mod read;
mod rewrite;
mod sites;
mod spelling;
mod trace;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use chain::{Chain, Link, Place};
pub use change::{Change, Splice, spliced};
pub use demand::{Assertion, Demand, is_probe};
pub use file::{Flaw, MAX_BYTES, SourceFile, still_parses};
pub use module::Module;
pub use outline::{Call, Expr, Span, narrows, seeks, takes_selector};
use oxc_resolver::{ResolveOptions, Resolver, TsconfigDiscovery};
use read::Detail;
pub use sites::{By, Seek, Site};
pub use spelling::{HOLE, Spelling};

use crate::sys::files::RealPath;

/// Parsers recurse once for each level of their input, which the size limits allow to be deep.
pub const STACK_BYTES: usize = 512 << 20;

/// Of source text. Its outlines take about ten times as much.
const MOST_KEPT_BYTES: usize = 1 << 20;

type Reader = Box<dyn Fn(&Path) -> Option<Vec<u8>>>;

/// Each file is read once, so that every edit refers to the same bytes.
pub struct Sources {
    files: RefCell<BTreeMap<PathBuf, Option<Rc<SourceFile>>>>,
    /// With the project's `tsconfig.json`, and without for where that is broken or incomplete.
    resolvers: [Resolver; 2],
    /// By folder and specifier.
    resolved: RefCell<HashMap<String, Option<PathBuf>>>,
    reader: Option<Reader>,
}

impl Sources {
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

    /// For reading and not for editing: a file is fetched with `reader`, and only when it is needed.
    pub fn on_demand(reader: impl Fn(&Path) -> Option<Vec<u8>> + 'static) -> Self {
        Self { reader: Some(Box::new(reader)), ..Self::new() }
    }

    /// The module at `path`, which has these bytes. It is not kept.
    pub fn module(&self, path: &Path, bytes: Vec<u8>) -> Result<Module<'_>, Flaw> {
        // Between two modules, no file is in use.
        let kept: usize = self.files.borrow().values().flatten().map(|file| file.bytes.len()).sum();
        if kept > MOST_KEPT_BYTES {
            self.files.borrow_mut().clear();
        }
        let known =
            self.files.borrow().get(path).cloned().flatten().filter(|file| file.bytes == bytes);
        let file =
            known.map_or_else(|| SourceFile::new(path, bytes, Detail::Reading).map(Rc::new), Ok)?;
        Ok(Module::new(file, self))
    }

    /// Takes these bytes for the file at `path`.
    pub fn substitute(&self, path: &Path, bytes: Vec<u8>) {
        let file = SourceFile::new(path, bytes, Detail::Editing).ok().map(Rc::new);
        self.files.borrow_mut().insert(path.to_owned(), file);
    }

    /// Reads a file and all of the project that it imports. `None` if it cannot be read or parsed.
    pub fn get(&self, path: &Path) -> Option<Rc<SourceFile>> {
        if let Some(known) = self.files.borrow().get(path) {
            return known.clone();
        }
        if let Some(reader) = &self.reader {
            let file = reader(path)
                .and_then(|bytes| SourceFile::new(path, bytes, Detail::Reading).ok())
                .map(Rc::new);
            self.files.borrow_mut().insert(path.to_owned(), file.clone());
            return file;
        }
        let real = path.real().ok()?;
        let mut pending = vec![real.clone()];
        while let Some(next) = pending.pop() {
            if !self.files.borrow().contains_key(&next) {
                let file = SourceFile::read(&next).map(Rc::new);
                let imports = file.iter().flat_map(|file| &file.outline.imports);
                pending.extend(imports.filter_map(|specifier| self.resolve(&next, specifier)));
                self.files.borrow_mut().insert(next, file);
            }
        }
        let file = self.files.borrow()[&real].clone();
        self.files.borrow_mut().insert(path.to_owned(), file.clone());
        file
    }

    /// A file, and those of the project that it imports, however indirectly.
    pub fn reached_from(&self, path: &Path) -> BTreeSet<PathBuf> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![path.to_owned()]);
        while let Some(next) = pending.pop() {
            let file = self.get(&next).filter(|_| !reached.contains(&next));
            pending.extend(
                file.iter()
                    .flat_map(|file| &file.outline.imports)
                    .filter_map(|specifier| self.resolve(&next, specifier)),
            );
            reached.insert(next);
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
            path.real().ok().filter(|_| !is_package)
        };
        let key = format!("{}\0{specifier}", from.parent()?.display());
        self.resolved.borrow_mut().entry(key).or_insert_with(resolve).clone()
    }

    fn imported(&self, from: &SourceFile, specifier: &str) -> Option<Rc<SourceFile>> {
        self.get(&self.resolve(&from.path, specifier)?)
    }

    fn all(&self) -> Vec<Rc<SourceFile>> {
        let mut seen = BTreeSet::new();
        let files = self.files.borrow();
        files.values().flatten().filter(|file| seen.insert(&file.path)).cloned().collect()
    }

    /// Whether the suite spells this text out. If not, a test made it up or was given it.
    pub fn mention(&self, text: &str) -> bool {
        self.files.borrow().values().flatten().any(|file| file.text.contains(text))
    }
}

#[cfg(test)]
mod tests;
