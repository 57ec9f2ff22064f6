//! Detects the conventions of a project's tests, so that generated tests can follow them.

mod formatter;
mod page_objects;
mod seed;
mod style;

use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use formatter::CodeFormatter;
pub use page_objects::{PageObjectClass, PageObjectMember};
pub use seed::SeedTest;
pub use style::CodeStyle;
use tenure_core::text::pattern;

use crate::sys::files;

/// More files would not change the detected style, and would slow the search for page objects.
const MAX_FILES: usize = 3_000;

#[derive(Clone, Debug, Default)]
pub struct ProjectConventions {
    pub seed: Option<SeedTest>,
    pub style: CodeStyle,
    pub formatter: Option<CodeFormatter>,
    pub page_object_members: Rc<[PageObjectMember]>,
}

impl ProjectConventions {
    /// `own` is the test about to be generated, which is not used as a sample.
    pub fn detect(root: &Path, test_dir: &Path, own: &Path) -> Self {
        let mut sources = find_source_files(root);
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
            style: CodeStyle::detect(samples.filter(|text| !text.starts_with("// spec: "))),
            seed: seed.and_then(|path| SeedTest::read(path)),
            formatter: CodeFormatter::detect(root),
            page_object_members: page_objects::find(&sources).into(),
        }
    }
}

fn find_source_files(root: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.require_git(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| entry.file_name() != "node_modules");
    let paths = walk.build().flatten().map(ignore::DirEntry::into_path);
    let is_source = |path: &PathBuf| pattern!(r"\.[cm]?[jt]s$").is_match(&path.to_string_lossy());
    let mut all: Vec<PathBuf> = paths.filter(is_source).collect();
    // List likely test files first, so that the limit does not cut them off in a large app.
    all.sort_by_cached_key(|path| {
        !pattern!("(?i)test|e2e|spec|playwright|page").is_match(&files::relative(path, root))
    });
    all.truncate(MAX_FILES);
    all
}

/// The specifier with which the file `from` imports `target`.
fn import_specifier(target: &Path, from: &Path, keeps_extension: bool) -> String {
    let path = files::relative(target, from.parent().unwrap_or(from));
    let extension = if keeps_extension { ".${1}js" } else { "" };
    let path = pattern!(r"\.([cm]?)[jt]s$").replace(&path, extension);
    if path.starts_with("../") { path.into_owned() } else { format!("./{path}") }
}
