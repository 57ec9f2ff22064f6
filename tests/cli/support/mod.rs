mod site;
mod workspace;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};
pub use site::{Reply, Site};
pub use workspace::{Run, Workspace};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Fails, rather than skips, where there is no browser.
pub fn chromium() -> &'static Path {
    static FOUND: LazyLock<PathBuf> = LazyLock::new(|| {
        let output = Command::new("node")
            .arg(repository().join("scripts/find-browser.mjs"))
            .output()
            .unwrap();
        assert!(output.status.success(), "the tests need Chromium; run scripts/setup");
        String::from_utf8(output.stdout).unwrap().trim().into()
    });
    &FOUND
}

/// A chain that opens `/` and runs `code`.
pub fn script(code: &str) -> Value {
    json!([["navigate", { "url": "/" }], ["run_code", { "code": format!("async (page) => {{\n{code}\n}}") }]])
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}

/// No CSS, XPath, position, sleep or origin.
#[track_caller]
pub fn assert_plain(test: &str) {
    for part in
        [".locator(", "xpath", ".first()", ".last()", ".nth(", "Timeout(", "127.0.0.1", "localhost"]
    {
        assert_lacks(test, part);
    }
}
