//! Decides whether a file belongs to a Playwright suite (specs, page objects, helpers) rather than
//! to the app or to another tool's tests.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::project_scope::ProjectScope;

fn bytes_pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("a valid literal")
}

static PLAYWRIGHT_IMPORT: LazyLock<Regex> =
    LazyLock::new(|| bytes_pattern(r#"['"](@playwright/|playwright(-core|-bdd)?['"/])"#));

static PLAYWRIGHT_CALLS: LazyLock<Regex> = LazyLock::new(|| {
    bytes_pattern(
        r"\.(locator|frameLocator|getBy(Role|Text|Label|Placeholder|AltText|Title|TestId))\(|age\.(goto\(|click\(|fill\(|waitFor)|async \(\{ page\b",
    )
});

static OTHER_TOOLS: LazyLock<Regex> = LazyLock::new(|| {
    bytes_pattern(
        r#"(from |require\()['"](@testing-library/|@?vitest|@jest/|node:test|bun:test|puppeteer|@wdio/|@?storybook)|\b(cy\.(get|visit)|jest\.(fn|mock|spyOn)|vi\.(fn|mock)|screen\.(get|find|query)By[A-Za-z]+)\("#,
    )
});

/// A JavaScript or TypeScript file, excluding declaration files and minified bundles.
pub fn is_script(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some((stem, extension)) = name.rsplit_once('.') else { return false };
    matches!(extension, "ts" | "js" | "tsx" | "jsx" | "mjs" | "cjs" | "mts" | "cts")
        && !stem.ends_with(".d")
        && !stem.ends_with(".min")
}

pub fn has_test_file_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".spec.", ".test.", ".e2e.", ".setup."].iter().any(|part| name.contains(part))
}

pub fn is_suite_file(path: &Path, bytes: &[u8], project: &ProjectScope) -> bool {
    PLAYWRIGHT_IMPORT.is_match(bytes)
        || (PLAYWRIGHT_CALLS.is_match(bytes) || is_in_test_dir(path, project))
            && !OTHER_TOOLS.is_match(bytes)
}

fn is_in_test_dir(path: &Path, project: &ProjectScope) -> bool {
    let inside = path.strip_prefix(&project.root).unwrap_or(path);
    let is_in = |names: &[&str]| inside.iter().any(|part| names.iter().any(|name| part == *name));
    let is_a_source_folder = |folder: &Path| folder == project.root || folder.ends_with("src");
    is_in(&["e2e", "playwright"])
        || match project.test_dirs.as_deref() {
            None | Some([]) => {
                is_in(&["tests"]) && (project.test_dirs.is_some() || has_test_file_name(path))
                    || inside.iter().count() == 1 && has_test_file_name(path)
            }
            Some(folders) => folders.iter().any(|folder| {
                path.starts_with(folder)
                    && (!is_a_source_folder(folder) || has_test_file_name(path))
            }),
        }
}
