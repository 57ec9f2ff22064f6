//! What a project's own tests look like, so that a generated one can look the same.

mod formatter;
mod page_objects;
mod seed;
mod style;

use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use formatter::Formatter;
pub use page_objects::{Class, Member};
pub use seed::Seed;
pub use style::Style;
use tenure_core::text::pattern;

use crate::sys::files;

/// Reading more would add nothing to a style, and only time to a search for page objects.
const MOST_FILES: usize = 3_000;

#[derive(Clone, Debug, Default)]
pub struct Fit {
    pub seed: Option<Seed>,
    pub style: Style,
    pub formatter: Option<Formatter>,
    pub members: Rc<[Member]>,
}

impl Fit {
    /// `own` is the test to come, which is no model for itself.
    pub fn of(root: &Path, test_dir: &Path, own: &Path) -> Self {
        let mut sources = sources(root);
        sources.retain(|path| path != own);
        let is_test = |path: &&PathBuf| {
            path.starts_with(test_dir)
                && pattern!(r"\.(spec|test)\.\w+$").is_match(&path.to_string_lossy())
        };
        let is_seed = |path: &&PathBuf| {
            pattern!(r"^(.*[._-])?seed[._-](.*\.)?(spec|test)\.[cm]?[jt]s$")
                .is_match(&path.file_name().unwrap_or_default().to_string_lossy())
        };
        let tests = || sources.iter().filter(is_test);
        let seed = tests().filter(is_seed).min_by_key(|path| path.components().count());
        let samples =
            seed.into_iter().chain(tests().take(20)).filter_map(|path| files::read_text(path).ok());
        Self {
            style: Style::of(samples.filter(|text| !text.starts_with("// spec: "))),
            seed: seed.and_then(|path| Seed::read(path)),
            formatter: Formatter::of(root),
            members: page_objects::find(&sources).into(),
        }
    }
}

fn sources(root: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.require_git(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| entry.file_name() != "node_modules");
    let paths = walk.build().flatten().map(ignore::DirEntry::into_path);
    let is_source = |path: &PathBuf| pattern!(r"\.[cm]?[jt]s$").is_match(&path.to_string_lossy());
    let mut all: Vec<PathBuf> = paths.filter(is_source).collect();
    // In a large app, the tests' own folders must not fall past the limit.
    all.sort_by_cached_key(|path| {
        !pattern!("(?i)test|e2e|spec|playwright|page").is_match(&files::relative(path, root))
    });
    all.truncate(MOST_FILES);
    all
}

/// How the file `from` names `target` in an import.
fn specifier(target: &Path, from: &Path, keeps_extension: bool) -> String {
    let path = files::relative(target, from.parent().unwrap_or(from));
    let extension = if keeps_extension { ".${1}js" } else { "" };
    let path = pattern!(r"\.([cm]?)[jt]s$").replace(&path, extension);
    if path.starts_with("../") { path.into_owned() } else { format!("./{path}") }
}
