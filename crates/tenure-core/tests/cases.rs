//! Replays each saved break in `tests/cases`, and compares it with its `expected` outcome.

use std::path::Path;

use tenure_core::saved_case::SavedCase;

#[test]
fn every_saved_case_has_its_expected_outcome() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let folders = cases.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = folders
        .filter(|path| path.is_dir())
        .flat_map(|folder| folder.read_dir().unwrap())
        .collect();
    assert!(!files.is_empty());

    let mut failures = Vec::new();
    for file in files {
        let path = file.unwrap().path();
        let name = path.strip_prefix(&cases).unwrap().display();
        let case = SavedCase::parse(&std::fs::read_to_string(&path).unwrap());
        let case = case.unwrap_or_else(|problem| panic!("{name}: {problem}"));
        let expected = case.expected.as_ref().unwrap_or_else(|| panic!("{name} has no `expected`"));
        let replay = case.replay();
        if !replay.outcome.agrees_with(expected) {
            failures.push(format!(
                "{name}\n  expected {expected:?}\n  but got {:?}\n  unanswered: {:?}",
                replay.outcome, replay.unanswered
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
