//! Which test files an edit can reach, going by what each of them imports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tenure_core::text::pattern;

use crate::syntax::source::SourceCache;

pub struct Reach {
    /// Each test file, with itself and all that it imports. `None` if that cannot be told.
    imports: BTreeMap<PathBuf, Option<BTreeSet<PathBuf>>>,
    /// The config and the setup projects' files, with all that they import.
    common: BTreeSet<PathBuf>,
}

impl Reach {
    /// Every test depends on the `common` files.
    pub fn new<'p>(
        sources: &SourceCache,
        test_files: impl IntoIterator<Item = &'p PathBuf>,
        common: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Self {
        let computed_import = pattern!(r#"await\s+import\(|\brequire\(\s*[^\s'"]"#);
        let is_clear = |file: &PathBuf| {
            sources.get(file).is_some_and(|it| !computed_import.is_match(&it.text))
        };
        let imports = |file: &PathBuf| {
            let mut all = sources.transitive_imports(file);
            all.extend(sources.get(file).map(|source| source.path.clone()));
            let is_code = |it: &&PathBuf| {
                it.extension()
                    .is_some_and(|it| pattern!("^[cm]?[jt]sx?$").is_match(&it.to_string_lossy()))
            };
            let is_known = all.iter().filter(is_code).all(is_clear);
            (file.clone(), is_known.then_some(all))
        };
        Self {
            imports: BTreeSet::from_iter(test_files).into_iter().map(imports).collect(),
            common: common.into_iter().flat_map(|file| sources.transitive_imports(file)).collect(),
        }
    }

    /// A file that no test imports belongs to a global setup, or is read as data.
    pub fn is_common(&self, edited: &Path) -> bool {
        self.common.contains(edited)
            || !self.imports.values().flatten().any(|all| all.contains(edited))
    }

    pub fn test_files<'a>(&'a self, edited: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let is_common = self.is_common(edited);
        let reached = self.imports.iter().filter(move |(_, imports)| {
            is_common || imports.as_ref().is_none_or(|all| all.contains(edited))
        });
        reached.map(|(file, _)| file)
    }
}

#[test]
fn an_edit_reaches_the_importers_of_its_file_or_else_every_test() {
    let folder = tempfile::tempdir().unwrap();
    let root = dunce::canonicalize(folder.path()).unwrap();
    for (name, text) in [
        ("a.spec.ts", "import { cart } from './pages';"),
        ("b.spec.js", "const { user } = require('./users');"),
        ("c.spec.ts", "export const load = async (name) => await import(name);"),
        ("pages.ts", "export * from './cart';"),
        ("cart.ts", "export const cart = '#cart';"),
        ("users.js", "exports.user = '#user';"),
        ("config.ts", "import './users';"),
    ] {
        std::fs::write(root.join(name), text).unwrap();
    }
    let tests = ["a.spec.ts", "b.spec.js", "c.spec.ts"].map(|name| root.join(name));
    let reached = |common: &[PathBuf], edited: &str| {
        let reach = Reach::new(&SourceCache::new(), &tests, common);
        let initial = |file: &PathBuf| file.file_name().unwrap().to_string_lossy()[..1].to_owned();
        String::from_iter(reach.test_files(&root.join(edited)).map(initial))
    };
    assert_eq!(reached(&[], "cart.ts"), "ac");
    assert_eq!(reached(&[], "users.js"), "bc");
    assert_eq!(reached(&[], "b.spec.js"), "bc");
    assert_eq!(reached(&[], "labels.json"), "abc");
    assert_eq!(reached(&[root.join("config.ts")], "users.js"), "abc");
}
