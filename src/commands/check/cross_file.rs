//! Drops findings that another file of the suite shows to be false positives. When only a few files
//! are checked, the others are searched as text, and only those that match are parsed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::FileFindings;
use super::workspace::{PatternSet, Workspace};
use crate::lint::{AnalyzedLocator, CrossFileCondition, Finding, LintContext, SuiteFacts};
use crate::store;
use crate::sys::error::Result;

/// With `--staged`, the most other files to parse. A finding that is still undecided after that is
/// dropped.
const MAX_EXTRA_FILES: usize = 24;

pub fn drop_false_positives(
    workspace: &Workspace,
    mut facts: SuiteFacts,
    all: &mut [FileFindings],
) -> Result<()> {
    let mut roots = BTreeSet::new();
    let mut unread = BTreeSet::new();
    for file in
        all.iter().filter(|file| file.findings.iter().any(|each| each.condition().is_some()))
    {
        let root = workspace.root_of(&file.path)?;
        if workspace.is_staged() || !workspace.is_selected(&root) {
            if !roots.contains(&root) {
                unread.extend(workspace.scripts_in(&root));
            }
            // Imports are included because helpers may be shared between projects.
            unread.extend(
                workspace.open_module(&file.path)?.iter().flat_map(|module| module.imports()),
            );
        }
        roots.insert(root);
    }
    for file in all.iter() {
        unread.remove(&file.path);
    }

    let undecided = scan_other_files(workspace, unread, &mut facts, all)?;
    scan_baselines(workspace, &roots, &mut facts, all)?;
    tracing::debug!(undecided = undecided.len(), "searched the rest of the suite");
    let is_dropped = |condition: &CrossFileCondition| {
        facts.satisfies(condition)
            || !undecided.is_empty()
                && facts
                    .search_patterns(condition)
                    .iter()
                    .any(|pattern| undecided.contains(pattern))
    };
    for file in all {
        file.findings.retain(|finding| !finding.condition().is_some_and(is_dropped));
    }
    Ok(())
}

/// Parses the files that match a finding's search patterns, nearest first, and adds them to the
/// facts. Returns the patterns whose matching files were not all parsed.
fn scan_other_files(
    workspace: &Workspace,
    unread: BTreeSet<PathBuf>,
    facts: &mut SuiteFacts,
    all: &[FileFindings],
) -> Result<BTreeSet<String>> {
    let mut unread = Vec::from_iter(unread);
    let shared = |path: &Path, file: &FileFindings| {
        path.iter().zip(&file.path).take_while(|(a, b)| a == b).count()
    };
    unread.sort_by_cached_key(|path| {
        std::cmp::Reverse(all.iter().take(8).map(|file| shared(path, file)).max())
    });
    let mut files_left = if workspace.is_staged() { MAX_EXTRA_FILES } else { usize::MAX };
    let mut searched = BTreeSet::new();
    let mut undecided = BTreeSet::new();
    loop {
        facts.propagate_matches();
        let mut open = &search_patterns(facts, conditions(all)) - &searched;
        if open.is_empty() || unread.is_empty() {
            return Ok(undecided);
        }
        searched.extend(open.iter().cloned());
        let mut finder = PatternSet::new(&open);
        let mut parsed = 0usize;
        for path in std::mem::take(&mut unread) {
            let bytes = if open.is_empty() { None } else { workspace.tree.read(&path).ok() };
            let bytes = bytes.unwrap_or_default();
            let before = open.len();
            if bytes.is_empty() || !finder.is_match(&bytes) {
                unread.push(path);
            } else if files_left == 0 {
                undecided.extend(open.extract_if(.., |pattern| {
                    PatternSet::new(&[pattern.clone()].into()).is_match(&bytes)
                }));
                unread.push(path);
            } else if let Some(module) = workspace.open_module(&path)? {
                facts.add_module(&LintContext::new(&module));
                files_left -= 1;
                parsed += 1;
                if parsed.is_power_of_two() {
                    facts.propagate_matches();
                    open = &open & &search_patterns(facts, conditions(all));
                }
            }
            if open.len() < before {
                finder = PatternSet::new(&open);
            }
        }
    }
}

fn conditions(all: &[FileFindings]) -> impl Iterator<Item = &CrossFileCondition> {
    all.iter().flat_map(|file| &file.findings).filter_map(Finding::condition)
}

fn search_patterns<'a>(
    facts: &SuiteFacts,
    conditions: impl Iterator<Item = &'a CrossFileCondition>,
) -> BTreeSet<String> {
    conditions.flat_map(|condition| facts.search_patterns(condition)).collect()
}

/// Adds the baselines' locators, all of which are known to have matched.
fn scan_baselines(
    workspace: &Workspace,
    roots: &BTreeSet<PathBuf>,
    facts: &mut SuiteFacts,
    all: &[FileFindings],
) -> Result<()> {
    let files: Vec<PathBuf> = roots.iter().flat_map(|root| store::baseline_files(root)).collect();
    if files.is_empty() {
        return Ok(());
    }
    let unmatched =
        conditions(all).filter(|each| matches!(each, CrossFileCondition::MatchedElsewhere { .. }));
    let patterns = search_patterns(facts, unmatched);
    let finder = PatternSet::new(&patterns);
    for file in &files {
        if patterns.is_empty() || !std::fs::read(file).is_ok_and(|bytes| finder.is_match(&bytes)) {
            continue;
        }
        let verified = store::read_verified_locators(file)?;
        let script: String = verified.iter().map(|each| format!("{};\n", each.locator)).collect();
        if let Ok(module) =
            workspace.sources.parse_module(&file.with_extension("js"), script.into())
        {
            module.sites.iter().for_each(|site| facts.add_matched(&AnalyzedLocator::new(site)));
        }
    }
    Ok(())
}
