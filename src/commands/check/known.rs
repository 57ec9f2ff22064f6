//! Sets aside the findings that a team has accepted, so that only new ones count.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::Checked;
use super::workspace::Workspace;
use crate::lint::Finding;
use crate::store::{Known, Tally};
use crate::sys::error::Result;
use crate::sys::files;

/// A formatter may change spaces and quotes.
fn code_of(finding: &Finding) -> String {
    let code = finding.code().chars().filter(|c| !c.is_whitespace() && *c != '\\');
    code.map(|c| if c == '"' { '\'' } else { c }).collect()
}

/// Stores every finding in the place of those known so far. Returns how many there are.
pub fn accept(workspace: &Workspace, all: &mut [Checked]) -> Result<usize> {
    let (mut count, mut roots) = (0, BTreeSet::new());
    for Checked { path, findings } in all {
        let (root, mut tally) = (workspace.homes.of(path)?.root.clone(), Tally::new());
        for finding in std::mem::take(findings) {
            *tally
                .entry(finding.rule.name.to_owned())
                .or_default()
                .entry(code_of(&finding))
                .or_default() += 1;
            count += 1;
        }
        Known::of(&root).set(&files::relative(path, &root), tally)?;
        roots.insert(root);
    }
    for root in roots
        .iter()
        .filter(|root| workspace.selected.iter().any(|selected| root.starts_with(selected)))
    {
        let known = Known::of(root);
        known.orphans().iter().try_for_each(|source| known.set(source, Tally::new()))?;
    }
    Ok(count)
}

/// Returns how many were set aside. A file that is not known may be one that was renamed.
pub fn set_aside(workspace: &Workspace, all: &mut [Checked]) -> Result<usize> {
    let (mut count, mut orphans) = (0, HashMap::<PathBuf, Vec<Tally>>::new());
    for Checked { path, findings } in all.iter_mut().filter(|file| !file.findings.is_empty()) {
        let root = workspace.homes.of(path)?.root.clone();
        let known = Known::of(&root);
        let mut own = Vec::from_iter(known.get(&files::relative(path, &root))?);
        if own.is_empty() && !orphans.contains_key(&root) {
            let tallies =
                known.orphans().into_iter().filter_map(|source| known.get(&source).transpose());
            orphans.insert(root.clone(), tallies.collect::<Result<_>>()?);
        }
        let tallies = orphans.get_mut(&root).filter(|_| own.is_empty()).unwrap_or(&mut own);
        let before = findings.len();
        findings.retain(|finding| !tallies.iter_mut().any(|tally| take(tally, finding)));
        count += before - findings.len();
    }
    Ok(count)
}

fn take(tally: &mut Tally, finding: &Finding) -> bool {
    let left = tally.get_mut(finding.rule.name).and_then(|codes| codes.get_mut(&code_of(finding)));
    left.filter(|left| **left > 0).map(|left| *left -= 1).is_some()
}
