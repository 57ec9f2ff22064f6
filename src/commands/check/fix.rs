//! `--fix`: applies edits that keep a locator's meaning, and updates the baseline to match.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::FileFindings;
use super::workspace::Workspace;
use crate::lint::{Finding, Fix};
use crate::store::{self, Baseline, StoreLock, edits};
use crate::syntax::source::Splice;
use crate::sys::error::Result;
use crate::sys::files;

/// Returns how many edits were made.
pub fn apply(workspace: &Workspace, all: &[FileFindings]) -> Result<usize> {
    let mut by_root: BTreeMap<PathBuf, Vec<&Fix>> = BTreeMap::new();
    for FileFindings { path, findings } in all {
        let fixes: Vec<&Fix> = findings.iter().filter_map(Finding::fix).collect();
        if fixes.is_empty() {
            continue;
        }
        let splices: Vec<Splice> = fixes.iter().map(|fix| fix.splice.clone()).collect();
        // The file may have been saved since it was read.
        let is_unchanged = |bytes: &Vec<u8>| {
            fixes.iter().all(|fix| bytes.get(fix.splice.range.clone()) == Some(fix.old.as_bytes()))
        };
        let read = |file: &Path| files::read_utf8_bytes(file).filter(is_unchanged);
        if let Some(rewrites) = edits::apply_splices(&splices, read) {
            let root = workspace.root_of(path)?;
            edits::write(&root, &rewrites)?;
            by_root.entry(root).or_default().extend(fixes);
        }
    }
    by_root.iter().try_for_each(|(root, fixes)| update_baseline(root, fixes))?;
    Ok(by_root.values().map(Vec::len).sum())
}

fn update_baseline(root: &Path, fixes: &[&Fix]) -> Result<()> {
    if store::baseline_files(root).is_empty() {
        return Ok(());
    }
    let _lock = StoreLock::acquire(root)?;
    let mut baseline = Baseline::load(root)?;
    let distinct: BTreeMap<&[String; 2], &str> =
        fixes.iter().map(|fix| (&fix.calls, &*fix.old)).collect();
    baseline.rewrite_locators(|observation| {
        // A call chain may start in one file and end in another, so update the entries of any file
        // that no longer contains the old call.
        let is_kept = |old: &str| {
            observation.file.ends_with(".json")
                || files::read_text(&root.join(&observation.file))
                    .is_ok_and(|text| text.contains(old))
        };
        distinct.iter().fold(observation.locator.clone(), |code, ([before, after], old)| {
            if code.contains(before) && !is_kept(old) { code.replace(before, after) } else { code }
        })
    });
    baseline.save().map(drop)
}
