//! Tells a suite's specs, page objects and helpers from the app and from other tools' tests.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::homes::Home;

fn bytes_pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("a valid literal")
}

static PLAYWRIGHT: LazyLock<Regex> =
    LazyLock::new(|| bytes_pattern(r#"['"](@playwright/|playwright(-core|-bdd)?['"/])"#));

static CALLS: LazyLock<Regex> = LazyLock::new(|| {
    bytes_pattern(
        r"\.(locator|frameLocator|getBy(Role|Text|Label|Placeholder|AltText|Title|TestId))\(|age\.(goto\(|click\(|fill\(|waitFor)|async \(\{ page\b",
    )
});

static OTHER_TOOLS: LazyLock<Regex> = LazyLock::new(|| {
    bytes_pattern(
        r#"(from |require\()['"](@testing-library/|@?vitest|@jest/|node:test|bun:test|puppeteer|@wdio/|@?storybook)|\b(cy\.(get|visit)|jest\.(fn|mock|spyOn)|vi\.(fn|mock)|screen\.(get|find|query)By[A-Za-z]+)\("#,
    )
});

/// A module that is no declaration file and no bundle.
pub fn is_script(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some((stem, extension)) = name.rsplit_once('.') else { return false };
    matches!(extension, "ts" | "js" | "tsx" | "jsx" | "mjs" | "cjs" | "mts" | "cts")
        && !stem.ends_with(".d")
        && !stem.ends_with(".min")
}

pub fn is_named_as_a_test(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".spec.", ".test.", ".e2e.", ".setup."].iter().any(|part| name.contains(part))
}

pub fn is_of_suite(path: &Path, bytes: &[u8], home: &Home) -> bool {
    PLAYWRIGHT.is_match(bytes)
        || (CALLS.is_match(bytes) || is_among_tests(path, home)) && !OTHER_TOOLS.is_match(bytes)
}

fn is_among_tests(path: &Path, home: &Home) -> bool {
    let inside = path.strip_prefix(&home.root).unwrap_or(path);
    let is_in = |names: &[&str]| inside.iter().any(|part| names.iter().any(|name| part == *name));
    let is_a_source_folder = |folder: &Path| folder == home.root || folder.ends_with("src");
    is_in(&["e2e", "playwright"])
        || match home.test_dirs.as_deref() {
            None | Some([]) => {
                is_in(&["tests"]) && (home.test_dirs.is_some() || is_named_as_a_test(path))
                    || inside.iter().count() == 1 && is_named_as_a_test(path)
            }
            Some(folders) => folders.iter().any(|folder| {
                path.starts_with(folder)
                    && (!is_a_source_folder(folder) || is_named_as_a_test(path))
            }),
        }
}
