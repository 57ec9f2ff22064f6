//! `--fix`: makes the edits that keep a locator's meaning, and keeps the baseline true to them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Checked;
use super::workspace::Workspace;
use crate::lint::{Finding, Fix};
use crate::store::{self, Baseline, Lock, edits};
use crate::syntax::source::Splice;
use crate::sys::error::Result;
use crate::sys::files;

/// Returns how many edits were made.
pub fn apply(workspace: &Workspace, all: &[Checked]) -> Result<usize> {
    let mut by_root: BTreeMap<PathBuf, Vec<&Fix>> = BTreeMap::new();
    for Checked { path, findings } in all {
        let fixes: Vec<&Fix> = findings.iter().filter_map(Finding::fix).collect();
        let splices: Vec<Splice> = fixes.iter().map(|fix| fix.splice.clone()).collect();
        // The file may have been saved since it was read.
        let is_unchanged = |bytes: &Vec<u8>| {
            fixes.iter().all(|fix| bytes.get(fix.splice.range.clone()) == Some(fix.old.as_bytes()))
        };
        if let Some(rewrites) =
            edits::rewrites(&splices, |file| files::editable(file).filter(is_unchanged))
                .filter(|_| !fixes.is_empty())
        {
            let root = workspace.homes.of(path)?.root.clone();
            edits::write(&root, &rewrites)?;
            by_root.entry(root).or_default().extend(fixes);
        }
    }
    by_root.iter().try_for_each(|(root, fixes)| follow_in_baseline(root, fixes))?;
    Ok(by_root.values().map(Vec::len).sum())
}

fn follow_in_baseline(root: &Path, fixes: &[&Fix]) -> Result<()> {
    if store::baseline_files(root).is_empty() {
        return Ok(());
    }
    let _lock = Lock::take(root)?;
    let mut baseline = Baseline::load(root)?;
    let distinct: BTreeMap<&[String; 2], &str> =
        fixes.iter().map(|fix| (&fix.calls, &*fix.old)).collect();
    baseline.respell(|observation| {
        // A chain may start in one file and end in another, so any file counts that no longer has the call.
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
