//! Some findings stand only if nothing else in the suite excuses them. When a few files are checked,
//! the others are searched as text, and only those that may tell are parsed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Checked;
use super::workspace::{Finder, Workspace};
use crate::lint::{Evidence, Excuse, Finding, Reading};
use crate::store;
use crate::sys::error::Result;

/// For a commit, no more of the other files are parsed. A remark that is then still in doubt is dropped.
const MOST_CONSULTED: usize = 24;

fn excuse(finding: &Finding) -> Option<&Excuse> {
    finding.details.as_ref()?.excuse.as_ref()
}

pub fn withdraw_excused(
    workspace: &Workspace,
    mut evidence: Evidence,
    all: &mut [Checked],
) -> Result<()> {
    let (mut roots, mut unread) = (BTreeSet::new(), BTreeSet::new());
    let is_whole = |root: &Path| {
        workspace.tree.top().is_none()
            && workspace.selected.iter().any(|selected| root.starts_with(selected))
    };
    for file in
        all.iter().filter(|file| file.findings.iter().any(|finding| excuse(finding).is_some()))
    {
        let root = workspace.homes.of(&file.path)?.root.clone();
        if !is_whole(&root) {
            unread.extend(
                (!roots.contains(&root)).then(|| workspace.scripts_in(&root)).into_iter().flatten(),
            );
            // Helpers may be shared between projects.
            unread.extend(
                workspace
                    .file(&file.path)?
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

    let doubted = consult(workspace, unread, &mut evidence, all)?;
    learn_baselines(workspace, &roots, &mut evidence, all)?;
    let is_withdrawn = |excuse: &Excuse| {
        evidence.grants(excuse)
            || !doubted.is_empty()
                && evidence.leads(excuse).iter().any(|lead| doubted.contains(lead))
    };
    for file in all {
        file.findings.retain(|finding| !excuse(finding).is_some_and(is_withdrawn));
    }
    Ok(())
}

/// Learns from the files that may tell, nearest first. Returns the leads that were not followed to their end.
fn consult(
    workspace: &Workspace,
    unread: BTreeSet<PathBuf>,
    evidence: &mut Evidence,
    all: &[Checked],
) -> Result<BTreeSet<String>> {
    let mut unread = Vec::from_iter(unread);
    let shared = |path: &Path, file: &Checked| {
        path.iter().zip(&file.path).take_while(|(a, b)| a == b).count()
    };
    unread.sort_by_cached_key(|path| {
        std::cmp::Reverse(all.iter().take(8).map(|file| shared(path, file)).max())
    });
    let mut allowance = if workspace.tree.top().is_some() { MOST_CONSULTED } else { usize::MAX };
    let (mut followed, mut doubted) = (BTreeSet::new(), BTreeSet::new());
    evidence.conclude();
    loop {
        let mut open: BTreeSet<String> =
            leads(evidence, all, |_| true).difference(&followed).cloned().collect();
        if open.is_empty() || unread.is_empty() {
            return Ok(doubted);
        }
        followed.extend(open.iter().cloned());
        let (mut finder, mut learnt) = (Finder::new(&open), 0usize);
        for path in std::mem::take(&mut unread) {
            let bytes = if open.is_empty() {
                Vec::new()
            } else {
                workspace.tree.read(&path).unwrap_or_default()
            };
            let before = open.len();
            if bytes.is_empty() || !finder.is_in(&bytes) {
                unread.push(path);
            } else if allowance == 0 {
                doubted.extend(
                    open.extract_if(.., |lead| Finder::new(&[lead.clone()].into()).is_in(&bytes)),
                );
                unread.push(path);
            } else if let Some(module) = workspace.file(&path)?.and_then(|file| file.module) {
                evidence.learn(&Reading::new(&module));
                (allowance, learnt) = (allowance - 1, learnt + 1);
                if learnt.is_power_of_two() {
                    evidence.conclude();
                    open = &open & &leads(evidence, all, |_| true);
                }
            }
            if open.len() < before {
                finder = Finder::new(&open);
            }
        }
        evidence.conclude();
    }
}

fn leads(evidence: &Evidence, all: &[Checked], is_wanted: fn(&Excuse) -> bool) -> BTreeSet<String> {
    let excuses = all
        .iter()
        .flat_map(|file| &file.findings)
        .filter_map(excuse)
        .filter(|excuse| is_wanted(excuse));
    excuses.flat_map(|excuse| evidence.leads(excuse)).collect()
}

fn learn_baselines(
    workspace: &Workspace,
    roots: &BTreeSet<PathBuf>,
    evidence: &mut Evidence,
    all: &[Checked],
) -> Result<()> {
    let files: Vec<PathBuf> = roots.iter().flat_map(|root| store::baseline_files(root)).collect();
    if files.is_empty() {
        return Ok(());
    }
    let leads = leads(evidence, all, |excuse| matches!(excuse, Excuse::Matched { .. }));
    let finder = Finder::new(&leads);
    let may_tell = |file: &&PathBuf| {
        !leads.is_empty() && std::fs::read(file).is_ok_and(|bytes| finder.is_in(&bytes))
    };
    for file in files.iter().filter(may_tell) {
        let script: String =
            store::verified_in(file)?.iter().map(|each| format!("{};\n", each.locator)).collect();
        if let Ok(module) = workspace.sources.module(&file.with_extension("js"), script.into()) {
            evidence.learn_verified(&Reading::new(&module));
        }
    }
    Ok(())
}
