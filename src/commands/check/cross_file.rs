//! Drops findings that another file of the suite shows to be false positives. When only a few files
//! are checked, the others are searched as text, and only those that match are parsed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::FileFindings;
use super::workspace::{PatternSet, Workspace};
use crate::lint::{CrossFileCondition, Finding, LintContext, SuiteFacts};
use crate::store;
use crate::sys::error::Result;

/// With `--staged`, the most other files to parse. A finding that is still undecided after that is
/// dropped.
const MAX_EXTRA_FILES: usize = 24;

fn cross_file_condition(element_match: &Finding) -> Option<&CrossFileCondition> {
    element_match.details.as_ref()?.condition.as_ref()
}

pub fn drop_false_positives(
    workspace: &Workspace,
    mut facts: SuiteFacts,
    all: &mut [FileFindings],
) -> Result<()> {
    let (mut roots, mut unread) = (BTreeSet::new(), BTreeSet::new());
    let is_whole = |root: &Path| {
        workspace.tree.repo_root().is_none()
            && workspace.selected.iter().any(|selected| root.starts_with(selected))
    };
    for file in all.iter().filter(|file| {
        file.findings.iter().any(|element_match| cross_file_condition(element_match).is_some())
    }) {
        let root = workspace.projects.for_file(&file.path)?.root.clone();
        if !is_whole(&root) {
            unread.extend(
                (!roots.contains(&root)).then(|| workspace.scripts_in(&root)).into_iter().flatten(),
            );
            // Imports are included because helpers may be shared between projects.
            unread.extend(
                workspace
                    .open_file(&file.path)?
                    .and_then(|file| file.module)
                    .iter()
                    .flat_map(|module| module.imports()),
            );
        }
        roots.insert(root);
    }
    for file in all.iter() {
        unread.remove(&file.path);
    }

    let doubted = scan_other_files(workspace, unread, &mut facts, all)?;
    scan_baselines(workspace, &roots, &mut facts, all)?;
    let is_withdrawn = |condition: &CrossFileCondition| {
        facts.satisfies(condition)
            || !doubted.is_empty()
                && facts.search_patterns(condition).iter().any(|lead| doubted.contains(lead))
    };
    for file in all {
        file.findings
            .retain(|element_match| !cross_file_condition(element_match).is_some_and(is_withdrawn));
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
    let mut allowance =
        if workspace.tree.repo_root().is_some() { MAX_EXTRA_FILES } else { usize::MAX };
    let (mut followed, mut doubted) = (BTreeSet::new(), BTreeSet::new());
    facts.propagate_matches();
    loop {
        let mut open: BTreeSet<String> =
            search_patterns(facts, all, |_| true).difference(&followed).cloned().collect();
        if open.is_empty() || unread.is_empty() {
            return Ok(doubted);
        }
        followed.extend(open.iter().cloned());
        let (mut finder, mut learnt) = (PatternSet::new(&open), 0usize);
        for path in std::mem::take(&mut unread) {
            let bytes = if open.is_empty() {
                Vec::new()
            } else {
                workspace.tree.read(&path).unwrap_or_default()
            };
            let before = open.len();
            if bytes.is_empty() || !finder.is_match(&bytes) {
                unread.push(path);
            } else if allowance == 0 {
                doubted.extend(open.extract_if(.., |lead| {
                    PatternSet::new(&[lead.clone()].into()).is_match(&bytes)
                }));
                unread.push(path);
            } else if let Some(module) = workspace.open_file(&path)?.and_then(|file| file.module) {
                facts.add_module(&LintContext::new(&module));
                (allowance, learnt) = (allowance - 1, learnt + 1);
                if learnt.is_power_of_two() {
                    facts.propagate_matches();
                    open = &open & &search_patterns(facts, all, |_| true);
                }
            }
            if open.len() < before {
                finder = PatternSet::new(&open);
            }
        }
        facts.propagate_matches();
    }
}

fn search_patterns(
    facts: &SuiteFacts,
    all: &[FileFindings],
    is_wanted: fn(&CrossFileCondition) -> bool,
) -> BTreeSet<String> {
    let conditions = all
        .iter()
        .flat_map(|file| &file.findings)
        .filter_map(cross_file_condition)
        .filter(|condition| is_wanted(condition));
    conditions.flat_map(|condition| facts.search_patterns(condition)).collect()
}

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
    let leads = search_patterns(facts, all, |condition| {
        matches!(condition, CrossFileCondition::MatchedElsewhere { .. })
    });
    let finder = PatternSet::new(&leads);
    let may_tell = |file: &&PathBuf| {
        !leads.is_empty() && std::fs::read(file).is_ok_and(|bytes| finder.is_match(&bytes))
    };
    for file in files.iter().filter(may_tell) {
        let script: String = store::read_verified_locators(file)?
            .iter()
            .map(|each| format!("{};\n", each.locator))
            .collect();
        if let Ok(module) =
            workspace.sources.parse_module(&file.with_extension("js"), script.into())
        {
            facts.add_verified(&LintContext::new(&module));
        }
    }
    Ok(())
}
