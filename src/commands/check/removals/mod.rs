//! Finds locators that a commit breaks, including those in files that it does not change.
//!
//! Parsing a whole suite is too slow for a hook. So the suite's strings are compared as text with
//! the removed lines, and only the files that contain a removed value are parsed.

mod app_changes;
mod occurrence;
mod replacement;
mod strings;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use app_changes::{AppChanges, Removal};
use occurrence::PageValueKind;
use tenure_core::locator::TextMatch;
use tenure_core::locator::structure::Constraint;
use tenure_core::text::{pattern, quoted};

use super::FileFindings;
use super::workspace::Workspace;
use crate::lint::rules::removed_from_app;
use crate::lint::{LintContext, RelatedLocation, Violation};
use crate::syntax::source::{LocatorQuery, MatchExpectation, ParsedModule};
use crate::sys::error::Result;

/// The locators that ask for a text, an id or a test id whose last occurrence is being removed.
pub fn find(workspace: &Workspace) -> Result<Vec<FileFindings>> {
    let changes = AppChanges::read(workspace)?;
    let Some(top) = workspace.tree.repo_root().filter(|_| changes.has_old_lines()) else {
        return Ok(Vec::new());
    };
    let scripts = workspace.scripts_in(top);
    let mut holders: HashMap<String, Vec<PathBuf>> = HashMap::new();
    let mut members = Vec::new();
    for path in &scripts {
        let bytes = workspace.tree.read(path).unwrap_or_default();
        if workspace.is_in_suite(path, &bytes)? {
            let text = std::str::from_utf8(&bytes)
                .map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
            let mut own = BTreeSet::new();
            strings::for_each_fragment(&text, |piece| {
                own.extend(changes.may_remove(piece).then(|| piece.replace('\\', "")))
            });
            own.into_iter().for_each(|piece| holders.entry(piece).or_default().push(path.clone()));
            members.push(path.clone());
        }
    }
    let losses = changes.find_removals(workspace, holders.keys().map(String::as_str), &members);
    let files: Vec<PathBuf> =
        losses.keys().flat_map(|(value, _)| &holders[value]).cloned().collect();
    let mut all = Vec::new();
    for path in with_constant_importers(workspace, &files, &members)? {
        let Some(file) = workspace.open_file(&path)? else { continue };
        let Some(module) = &file.module else { continue };
        let (linter, violations) =
            (file.linter(module), find_violations(module, &losses, workspace));
        let findings = violations
            .into_iter()
            .filter_map(|violation| linter.to_finding(&removed_from_app::RULE, violation))
            .collect();
        all.push(FileFindings { path, findings });
    }
    Ok(all)
}

/// These files, plus the importers of those that may export constants.
fn with_constant_importers(
    workspace: &Workspace,
    files: &[PathBuf],
    members: &[PathBuf],
) -> Result<BTreeSet<PathBuf>> {
    let (mut all, mut offering) = (BTreeSet::new(), Vec::new());
    for path in files
        .iter()
        .filter(|path| all.insert((*path).clone()))
        .filter(|path| !super::suite_files::has_test_file_name(path))
    {
        let module = workspace.open_module(path)?;
        offering.extend(
            module
                .is_some_and(|module| {
                    module.sites.is_empty() || module.named_strings().next().is_some()
                })
                .then(|| path.clone()),
        );
    }
    all.extend(workspace.with_importers(&offering, members));
    Ok(all)
}

fn find_violations(
    module: &ParsedModule,
    losses: &HashMap<(String, PageValueKind), Removal>,
    workspace: &Workspace,
) -> Vec<Violation> {
    // A value that the test types or serves itself does not have to come from the app.
    let brings = module.calls().iter().filter(|call| {
        matches!(&*call.name, "fill" | "type" | "pressSequentially" | "setContent" | "fulfill")
    });
    let brought: Vec<&str> = brings
        .filter_map(|call| call.arguments.get(usize::from(module.is_shorthand(call))))
        .map(|value| module.code(&value.span))
        .collect();
    let mut all = Vec::new();
    for analyzed in LintContext::new(module)
        .locators
        .iter()
        .filter(|analyzed| analyzed.site.expectation != MatchExpectation::Absence)
    {
        for (query, constraint) in analyzed.constraints() {
            let Some(need) = required_value(module, query, constraint)
                .filter(|need| !brought.iter().any(|code| code.contains(&need.0)))
            else {
                continue;
            };
            let Some(removal) = losses.get(&need) else { continue };
            let place = format!("{}:{}", workspace.display_path(&removal.file), removal.line);
            let successor = removal
                .new_value
                .as_ref()
                .map(|value| format!(", and has {} in its place", quoted(value)));
            let message = format!(
                "this commit removes the app's last {} {}, at {place}{}",
                need.1.noun(),
                quoted(&need.0),
                successor.unwrap_or_default()
            );
            let related = RelatedLocation {
                file: removal.file.clone(),
                line: removal.line,
                message: "the app changes here".to_owned(),
            };
            let mut violation = Violation::for_query(query, message);
            violation.details_mut().related.insert(0, related);
            violation.details_mut().new_value = removal.new_value.clone();
            all.push(violation);
        }
    }
    all
}

fn required_value(
    module: &ParsedModule,
    query: &LocatorQuery,
    constraint: Constraint,
) -> Option<(String, PageValueKind)> {
    let is_partial = || pattern!(r"[*^$|~]=|contains\(@|starts-with\(").is_match(&query.value.text);
    let is_exact = module.has_option(&module.calls()[query.call], "exact", "true");
    Some(match constraint {
        Constraint::Attribute { .. } if is_partial() => return None,
        Constraint::Attribute { attribute, value } if attribute == "id" => {
            (value, PageValueKind::Id)
        }
        Constraint::Attribute { attribute, value }
            if occurrence::is_test_id_attribute(&attribute) =>
        {
            (value, PageValueKind::TestId)
        }
        Constraint::Wording(text) | Constraint::Content(Some(text)) => match text {
            TextMatch::Loose(text) if !is_exact => (text.trim().to_owned(), PageValueKind::Text),
            TextMatch::Loose(text) | TextMatch::Exact(text) => {
                (text.trim().to_owned(), PageValueKind::WholeText)
            }
            TextMatch::Pattern(pattern) => {
                (pattern.source.trim_matches(['^', '$']).replace('\\', ""), PageValueKind::Text)
            }
        },
        _ => return None,
    })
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

/// Whether the commit changes the app.
pub fn commit_changes_app(workspace: &Workspace) -> Result<bool> {
    Ok(AppChanges::read(workspace)?.has_changes())
}
