//! `--fix`: applies the findings' edits to the working tree, and updates the baseline to match.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::workspace::Workspace;
use super::{CheckOptions, check};
use crate::formats::conventions::CodeFormatter;
use crate::lint::rules::removed_from_app;
use crate::lint::{Finding, Fix};
use crate::store::{self, Baseline, StoreLock, edits};
use crate::syntax::source::Splice;
use crate::sys::error::Result;
use crate::sys::files;

pub struct AppliedFix {
    /// The path as displayed to the user.
    pub file: String,
    pub line: usize,
    pub old: String,
    pub new: String,
}

pub async fn fix(options: &CheckOptions) -> Result<Vec<AppliedFix>> {
    let findings = check(&CheckOptions { accept_findings: false, ..options.clone() })?.findings;
    let workspace = Workspace::open(options)?;
    // An edit that follows the app comes first, if two are of the same code.
    let (renames, others): (Vec<&Finding>, Vec<&Finding>) =
        findings.iter().partition(|it| it.rule.name == removed_from_app::RULE.name);
    let mut by_file: BTreeMap<&PathBuf, Vec<&Fix>> = BTreeMap::new();
    for fix in renames.into_iter().chain(others).filter_map(Finding::fix) {
        let own = by_file.entry(&fix.splice.file).or_default();
        own.extend((!own.iter().any(|other| other.splice.overlaps(&fix.splice))).then_some(fix));
    }
    let (mut applied, mut by_root) = (Vec::new(), BTreeMap::<PathBuf, Vec<&Fix>>::new());
    for (path, mut fixes) in by_file {
        let (checked, Some(now)) =
            (workspace.tree.read(path).unwrap_or_default(), files::read_utf8_bytes(path))
        else {
            continue;
        };
        fixes.retain(|fix| locate(fix, &checked, &now).is_some());
        let splices = Vec::from_iter(fixes.iter().filter_map(|fix| locate(fix, &checked, &now)));
        let Some(mut rewrites) = edits::apply_splices(&splices, |_| Some(now.clone())) else {
            continue;
        };
        let root = workspace.root_of(path)?;
        for (old, new) in rewrites.values_mut() {
            keep_formatted(&root, path, old, new).await?;
        }
        edits::write(&root, &rewrites)?;
        applied.extend(fixes.iter().zip(splices).map(|(fix, splice)| AppliedFix {
            file: workspace.display_path(path),
            line: 1 + memchr::memchr_iter(b'\n', &now[..splice.range.start]).count(),
            old: fix.old.clone(),
            new: splice.text,
        }));
        by_root.entry(root).or_default().extend(fixes);
    }
    by_root.iter().try_for_each(|(root, fixes)| update_baseline(root, fixes))?;
    Ok(applied)
}

/// The edit for the file as it is `now`, which may have changes that were not `checked`.
fn locate(fix: &Fix, checked: &[u8], now: &[u8]) -> Option<Splice> {
    let is_there = |splice: &Splice| now.get(splice.range.clone()) == Some(fix.old.as_bytes());
    if checked == now {
        return Some(fix.splice.clone()).filter(is_there);
    }
    let places = |bytes| Vec::from_iter(memchr::memmem::find_iter(bytes, &fix.old));
    let (before, after) = (places(checked), places(now));
    let start = *after
        .get(before.iter().position(|at| *at == fix.splice.range.start)?)
        .filter(|_| before.len() == after.len())?;
    Some(Splice { range: start..start + fix.old.len(), ..fix.splice.clone() })
}

/// A file that the project's formatter left unchanged before the edit is formatted after it.
async fn keep_formatted(root: &Path, path: &Path, old: &[u8], new: &mut Vec<u8>) -> Result<()> {
    let (Some(formatter), Ok(before), Ok(after)) =
        (CodeFormatter::detect(root), str::from_utf8(old), String::from_utf8(new.clone()))
    else {
        return Ok(());
    };
    if formatter.format(before, path).await?.is_ok_and(|formatted| formatted == before) {
        *new = formatter.format(&after, path).await?.unwrap_or(after).into_bytes();
    }
    Ok(())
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
