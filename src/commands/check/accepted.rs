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
fn normalized_code(finding: &Finding) -> String {
    let code = finding.code().chars().filter(|c| !c.is_whitespace() && *c != '\\');
    code.map(|c| if c == '"' { '\'' } else { c }).collect()
}

/// Replaces the stored accepted findings with the current ones. Returns how many there are.
pub fn accept(workspace: &Workspace, all: &mut [FileFindings]) -> Result<usize> {
    let mut count = 0;
    let mut roots = BTreeSet::new();
    for FileFindings { path, findings } in all {
        let root = workspace.projects.for_file(path)?.root.clone();
        let mut counts = FindingCounts::new();
        for finding in std::mem::take(findings) {
            let codes = counts.entry(finding.rule.name.to_owned()).or_default();
            *codes.entry(normalized_code(&finding)).or_default() += 1;
            count += 1;
        }
        KnownFindings::new(&root).set(&files::relative(path, &root), counts)?;
        roots.insert(root);
    }
    roots.retain(|root| workspace.selected.iter().any(|selected| root.starts_with(selected)));
    for known in roots.iter().map(|root| KnownFindings::new(root)) {
        for source in known.orphaned_sources() {
            known.set(&source, FindingCounts::new())?;
        }
    }
    Ok(count)
}

/// Removes accepted findings and returns their count. A file with no record may have been renamed,
/// so it is compared with the records of files that no longer exist.
pub fn remove_accepted(workspace: &Workspace, all: &mut [FileFindings]) -> Result<usize> {
    let mut count = 0;
    let mut orphans: HashMap<PathBuf, Vec<FindingCounts>> = HashMap::new();
    for FileFindings { path, findings } in all.iter_mut().filter(|file| !file.findings.is_empty()) {
        let root = workspace.projects.for_file(path)?.root.clone();
        let known = KnownFindings::new(&root);
        let mut own = Vec::from_iter(known.get(&files::relative(path, &root))?);
        if own.is_empty() && !orphans.contains_key(&root) {
            let records = known
                .orphaned_sources()
                .into_iter()
                .filter_map(|source| known.get(&source).transpose());
            orphans.insert(root.clone(), records.collect::<Result<_>>()?);
        }
        let records = orphans.get_mut(&root).filter(|_| own.is_empty()).unwrap_or(&mut own);
        let before = findings.len();
        findings
            .retain(|finding| !records.iter_mut().any(|counts| consume_accepted(counts, finding)));
        count += before - findings.len();
    }
    Ok(count)
}

fn consume_accepted(counts: &mut FindingCounts, finding: &Finding) -> bool {
    let left = counts
        .get_mut(finding.rule.name)
        .and_then(|codes| codes.get_mut(&normalized_code(finding)));
    left.filter(|left| **left > 0).map(|left| *left -= 1).is_some()
}
