//! With `--staged`, keeps the findings that the commit introduces, and finds those that it causes in
//! files that it does not change.

use std::collections::{BTreeSet, HashMap};

use super::FileFindings;
use super::workspace::Workspace;
use crate::lint::{FileLinter, Finding, LintContext, PasswordMask};
use crate::syntax::source::SourceCache;
use crate::sys::error::Result;

/// What a finding is known by, wherever its line or its file moves and however it is formatted.
fn identity(finding: &Finding) -> (&'static str, String) {
    let is_kept = |c: &char| !c.is_whitespace() && !"'\"`,".contains(*c);
    (
        finding.rule.name,
        finding.code().chars().chain(finding.message.chars()).filter(is_kept).collect(),
    )
}

/// Drops as many of each finding as the staged files had before.
pub fn drop_old_findings(workspace: &Workspace, all: &mut [FileFindings]) -> Result<()> {
    let mut old: HashMap<_, usize> = HashMap::new();
    let mut old_lines = BTreeSet::new();
    let staged =
        workspace.tree.staged().iter().filter(|_| all.iter().any(|file| !file.findings.is_empty()));
    for (path, blob) in staged.filter_map(|change| Some((&change.path, change.old.as_ref()?))) {
        let bytes = workspace.tree.blob(blob).unwrap_or_default();
        if !workspace.is_in_suite(path, &bytes)? {
            continue;
        }
        let tree = workspace.tree.clone();
        let sources = SourceCache::on_demand(move |path| tree.read_committed(path).ok());
        let Ok(module) = sources.parse_module(path, bytes) else { continue };
        let project = workspace.projects.for_file(path)?;
        let linter = FileLinter::new(PasswordMask::new(&module), "", &project.settings.rules);
        for finding in linter.run_rules(&project.lint_context(&module)) {
            *old.entry(identity(&finding)).or_default() += 1;
            old_lines.insert(finding.snippet.trim().to_owned());
        }
    }
    // Of several alike, the one on a new line is the new one.
    for is_old_line in [true, false] {
        let mut was_there = |finding: &Finding| {
            let left = old.get_mut(&identity(finding)).filter(|left| {
                **left > 0 && old_lines.contains(finding.snippet.trim()) == is_old_line
            });
            left.map(|left| *left -= 1).is_some()
        };
        all.iter_mut().for_each(|file| file.findings.retain(|finding| !was_there(finding)));
    }
    Ok(())
}

/// Lints the uses of staged constants in files that are not staged themselves.
pub fn check_changed_constants(workspace: &Workspace) -> Result<Vec<FileFindings>> {
    let Some(top) = workspace.tree.repo_root() else { return Ok(Vec::new()) };
    let (staged, mut names, mut lines) =
        (workspace.selected_scripts(), BTreeSet::new(), BTreeSet::new());
    for change in workspace.tree.staged().iter().filter(|change| {
        staged.contains(&change.path) && !super::suite_files::has_test_file_name(&change.path)
    }) {
        let (Some(old), Some(module)) = (&change.old, workspace.open_module(&change.path)?) else {
            continue;
        };
        let old =
            String::from_utf8_lossy(&workspace.tree.blob(old).unwrap_or_default()).into_owned();
        for (name, string) in
            module.named_strings().filter(|(_, string)| !old.contains(module.code(string)))
        {
            names.insert(format!(r"(?-u:\b){}(?-u:\b)", regex::escape(name)));
            lines.insert((change.path.clone(), module.file.line_of(string.start)));
        }
    }
    let others = if names.is_empty() { Vec::new() } else { workspace.scripts_in(top) };
    let mut all = Vec::new();
    for path in
        workspace.files_matching(others.iter().filter(|path| !staged.contains(path)), &names)
    {
        let Some(file) = workspace.open_file(&path)? else { continue };
        let Some(module) = &file.module else { continue };
        let mut findings = file.linter(module).run_rules(&LintContext::new(module));
        findings.retain(|finding| {
            finding
                .related()
                .iter()
                .any(|related| lines.contains(&(related.file.clone(), related.line)))
        });
        all.push(FileFindings { path, findings });
    }
    Ok(all)
}
