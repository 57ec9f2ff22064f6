//! The stores against the released files in `tests/golden`, and against damaged files.

use std::path::{Path, PathBuf};

use tenure_core::history::RunVerdict;

use super::history::{History, NewRun, TestTiming};
use super::v1::Stored;
use super::*;

const DAMAGED: [&str; 3] = ["{\n<<<<<<< ours\n", "{\"version\": 1, ", "{\"version\": 9}"];

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/v1/stored").join(name)
}

fn text(path: &Path) -> String {
    files::read_text(path).unwrap()
}

/// Asserts that each released file under `name` has the same bytes after it is read and written.
pub fn assert_round_trips<T: serde::Serialize + serde::de::DeserializeOwned>(
    name: &str,
    one_line: &[&str],
) {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy.json");
    let paths = json_files(&golden(name));
    assert!(!paths.is_empty(), "{name}");
    for path in paths {
        file::overwrite(&copy, 1, &read::<T>(&path, 1, "").unwrap(), one_line).unwrap();
        assert_eq!(text(&copy), text(&path));
    }
}

#[test]
fn released_repairs_keep_their_bytes() {
    assert_round_trips::<Stored<PendingRepair>>("pending", &[]);
    assert_round_trips::<Stored<PendingRepair>>("chain-pending", &[]);
    assert_round_trips::<tenure_core::matcher::Precedent>("accepted", &[]);
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_left() {
    type Change<'a> = &'a dyn Fn(&Path) -> Result<()>;
    let repair = || PendingRepair { id: "a".into(), ..PendingRepair::default() };
    let findings = || [("xpath".to_owned(), [("//a".to_owned(), 1)].into())].into();
    let entry =
        || HealLogEntry { time: Default::default(), repair: repair(), screenshots: [None, None] };
    let history =
        |root: &Path| History { folder: root.join(".tenure/history"), ..History::default() };
    let run =
        || NewRun { flow: "a".into(), verdict: Some(RunVerdict::default()), ..NewRun::default() };
    let cases: [(&str, Change); 8] = [
        ("known/a.ts.json", &|root| KnownFindings::new(root).set("a.ts", findings())),
        ("known/a.ts.json", &|root| KnownFindings::new(root).set("a.ts", FindingCounts::new())),
        ("local/pending/a.json", &|root| RepairStore::new(root).save_pending(&repair())),
        ("local/pending/a.json", &|root| RepairStore::new(root).accept(&repair())),
        ("local/pending/b.json", &|root| {
            Err(RepairStore::new(root).remove_pending_if(&|_| true)?.remove(0))
        }),
        ("rejected/a.json", &|root| RepairStore::new(root).reject(&repair())),
        ("local/heals/a.json", &|root| HealLog(root).add(entry())),
        ("history/a/script.json", &|root| {
            history(root).add(run())?;
            history(root).save_test_timing("a", TestTiming { seconds: 1.0 })
        }),
    ];
    for (name, change) in cases {
        for content in DAMAGED {
            let root = tempfile::tempdir().unwrap();
            let path = root.path().join(".tenure").join(name);
            files::write(&path, content).unwrap();
            let error = change(root.path()).unwrap_err();
            assert!(
                matches!(&error, Error::Input { path: named, .. } if *named == path),
                "{error}"
            );
            assert_eq!(text(&path), content);
        }
    }
}

#[test]
fn a_passing_run_leaves_a_count_of_attempts_that_cannot_be_read() {
    let root = tempfile::tempdir().unwrap();
    let attempts = AttemptCounter::new(root.path(), "chain.json");
    attempts.record_failure().unwrap();
    let path = &json_files(root.path())[0];
    files::write(path, DAMAGED[0]).unwrap();
    attempts.clear().unwrap();
    assert!(attempts.is_exhausted().is_err());
    assert_eq!(text(path), DAMAGED[0]);
}
