//! Stores and filters out the findings that a team has accepted, so that only new ones count.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::FileFindings;
use super::workspace::Workspace;
use crate::lint::Finding;
use crate::store::{FindingCounts, KnownFindings};
use crate::sys::error::Result;
use crate::sys::files;

/// The finding's code with whitespace and quotes normalized, since a formatter may change them.
fn normalized_code(element_match: &Finding) -> String {
    let code = element_match.code().chars().filter(|c| !c.is_whitespace() && *c != '\\');
    code.map(|c| if c == '"' { '\'' } else { c }).collect()
}

/// Replaces the stored accepted findings with the current ones. Returns how many there are.
pub fn accept(workspace: &Workspace, all: &mut [FileFindings]) -> Result<usize> {
    let (mut count, mut roots) = (0, BTreeSet::new());
    for FileFindings { path, findings } in all {
        let (root, mut tally) =
            (workspace.projects.for_file(path)?.root.clone(), FindingCounts::new());
        for element_match in std::mem::take(findings) {
            *tally
                .entry(element_match.rule.name.to_owned())
                .or_default()
                .entry(normalized_code(&element_match))
                .or_default() += 1;
            count += 1;
        }
        KnownFindings::new(&root).set(&files::relative(path, &root), tally)?;
        roots.insert(root);
    }
    for root in roots
        .iter()
        .filter(|root| workspace.selected.iter().any(|selected| root.starts_with(selected)))
    {
        let known = KnownFindings::new(root);
        known
            .orphaned_sources()
            .iter()
            .try_for_each(|source| known.set(source, FindingCounts::new()))?;
    }
    Ok(count)
}

/// Removes accepted findings and returns their count. A file with no record may have been renamed,
/// so it is compared with the records of files that no longer exist.
pub fn remove_accepted(workspace: &Workspace, all: &mut [FileFindings]) -> Result<usize> {
    let (mut count, mut orphans) = (0, HashMap::<PathBuf, Vec<FindingCounts>>::new());
    for FileFindings { path, findings } in all.iter_mut().filter(|file| !file.findings.is_empty()) {
        let root = workspace.projects.for_file(path)?.root.clone();
        let known = KnownFindings::new(&root);
        let mut own = Vec::from_iter(known.get(&files::relative(path, &root))?);
        if own.is_empty() && !orphans.contains_key(&root) {
            let tallies = known
                .orphaned_sources()
                .into_iter()
                .filter_map(|source| known.get(&source).transpose());
            orphans.insert(root.clone(), tallies.collect::<Result<_>>()?);
        }
        let tallies = orphans.get_mut(&root).filter(|_| own.is_empty()).unwrap_or(&mut own);
        let before = findings.len();
        findings.retain(|element_match| {
            !tallies.iter_mut().any(|tally| consume_accepted(tally, element_match))
        });
        count += before - findings.len();
    }
    Ok(count)
}

fn consume_accepted(tally: &mut FindingCounts, element_match: &Finding) -> bool {
    let left = tally
        .get_mut(element_match.rule.name)
        .and_then(|codes| codes.get_mut(&normalized_code(element_match)));
    left.filter(|left| **left > 0).map(|left| *left -= 1).is_some()
}
