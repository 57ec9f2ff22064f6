//! A suite's source files: where each locator's text is defined, and edits to it.
//!
//! A running test reports the calls that made a locator. This module finds them in the source,
//! follows their arguments to the literals behind them, and spells changes as byte splices.

mod chain;
mod change;
mod file;
mod outline;
mod read;
mod rewrite;
mod trace;

pub use chain::{Chain, Link, Place};
pub use change::{Change, Splice, spliced};
pub use file::{SourceFile, parses};

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use oxc_resolver::{ResolveOptions, Resolver, TsconfigDiscovery};

/// Each file is read once, so that every edit refers to the same bytes.
pub struct Sources {
    files: RefCell<BTreeMap<PathBuf, Option<Rc<SourceFile>>>>,
    resolver: Resolver,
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
        Self { files: RefCell::default(), resolver: Resolver::new(options) }
    }

    /// Reads a file and all of the project that it imports. `None` if it cannot be read or parsed.
    pub fn get(&self, path: &Path) -> Option<Rc<SourceFile>> {
        if let Some(known) = self.files.borrow().get(path) {
            return known.clone();
        }
        let real = path.canonicalize().ok()?;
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

    pub fn add(&self, script: Rc<SourceFile>) {
        self.files.borrow_mut().insert(script.path.clone(), Some(script));
    }

    fn resolve(&self, from: &Path, specifier: &str) -> Option<PathBuf> {
        let path = self.resolver.resolve_file(from, specifier).ok()?.into_path_buf();
        let is_package = path.components().any(|part| part.as_os_str() == "node_modules");
        path.canonicalize().ok().filter(|_| !is_package)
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
