//! `--live`: runs the tests affected by the selected files, and reports each failure at its source
//! location.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tenure_core::text::excerpt;

use super::suite_files::has_test_file_name;
use super::workspace::Workspace;
use super::{FileFindings, removals};
use crate::commands::heal::live_check::{LiveFailure, find_failures};
use crate::lint::rules::live;
use crate::lint::{FileLinter, PasswordMask, RelatedLocation, Violation};
use crate::runtime::environment::find_config_in;
use crate::runtime::playwright::{self, RunPlan};
use crate::syntax::source::{ParsedModule, SourceFile, SourceLocation, Span};
use crate::sys::error::{Error, Result};
use crate::sys::ui::Ui;

/// How to run the project at this root.
pub type SuiteOptionsFn<'a> = &'a dyn Fn(&Path) -> Result<playwright::SuiteOptions>;

/// Returns the findings and the number of tests that ran.
pub async fn run(
    workspace: &Workspace,
    options_for: SuiteOptionsFn<'_>,
    ui: &dyn Ui,
) -> Result<(Vec<FileFindings>, usize)> {
    let mut all = Vec::new();
    let mut tests = 0;
    let mut overlay = BTreeMap::new();
    for path in workspace.tree.differing_paths() {
        if let Ok(staged) = workspace.tree.read(path)
            && std::fs::read(path).is_ok_and(|on_disk| on_disk != staged)
        {
            overlay.insert(path.clone(), staged);
        }
    }
    for (root, files) in affected_test_files(workspace)? {
        let plan = RunPlan { files, overlay: overlay.clone(), ..RunPlan::default() };
        let is_narrowed = plan.files.is_some();
        let (failures, count) = match find_failures(&options_for(&root)?, plan, ui).await {
            // The config or a --grep may exclude all of the changed files.
            Err(Error::Playwright(problem))
                if is_narrowed
                    && problem.contains("No tests found")
                    && problem.lines().filter(|line| line.contains("Error")).count() <= 1 =>
            {
                continue;
            }
            outcome => outcome?,
        };
        tests += count;
        for failure in failures {
            all.push(failure_to_finding(workspace, failure)?);
        }
    }
    Ok((all, tests))
}

/// The test files to run, by project root. `None` means all of the project's tests.
fn affected_test_files(workspace: &Workspace) -> Result<BTreeMap<PathBuf, Option<Vec<PathBuf>>>> {
    let runs_all = removals::commit_changes_app(workspace)?;
    let changed = if workspace.is_staged() && runs_all {
        workspace.selected.iter().flat_map(|selected| workspace.scripts_in(selected)).collect()
    } else {
        workspace.selected_scripts()
    };
    let roots =
        changed.iter().map(|path| workspace.root_of(path)).collect::<Result<BTreeSet<_>>>()?;
    let scripts = match workspace.tree.repo_root() {
        Some(repo_root) => workspace.scripts_in(repo_root),
        None => roots.iter().flat_map(|root| workspace.scripts_in(root)).collect(),
    };
    let affected = workspace.with_importers(&changed, &scripts);
    let is_test_file = |path: &Path| -> Result<bool> {
        let Some(file) = workspace.open_file(path)? else { return Ok(false) };
        Ok(has_test_file_name(path)
            || file.module.is_some_and(|module| module.tests().next().is_some()))
    };
    let mut all: BTreeMap<PathBuf, Option<Vec<PathBuf>>> = BTreeMap::new();
    for path in &affected | &BTreeSet::from_iter(scripts) {
        let root = workspace.root_of(&path)?;
        let is_whole = (runs_all || !workspace.is_staged()) && workspace.is_selected(&root)
            || find_config_in(&root).is_some_and(|config| affected.contains(&config));
        if is_whole && !all.contains_key(&root) && is_test_file(&path)? {
            all.insert(root, None);
        } else if !is_whole && affected.contains(&path) && is_test_file(&path)? {
            all.entry(root).or_default().get_or_insert_default().push(path);
        }
    }
    Ok(all)
}

fn failure_to_finding(workspace: &Workspace, failure: LiveFailure) -> Result<FileFindings> {
    let path = failure.place.file.clone();
    let bytes = workspace.tree.read(&path).unwrap_or_default();
    let module = workspace.sources.parse_module(&path, bytes.clone()).ok();
    let unparsed = SourceFile::unparsed(&path, bytes);
    let mask =
        module.as_ref().map_or_else(|| PasswordMask::for_unparsed(&unparsed), PasswordMask::new);
    let span =
        span_at(module.as_ref().filter(|_| failure.is_locator_failure), &unparsed, &failure.place);

    let tests = match (failure.tests.first().map(|test| excerpt(test, 160)), failure.tests.len()) {
        (None, _) => String::new(),
        (Some(only), 1) => format!(" (in {only})"),
        (Some(first), count) => format!(" (in {first} and {} more)", count - 1),
    };
    let mut violation = Violation::new(&span, failure.message + &tests);
    let details = violation.details_mut();
    details.suggestions = failure.suggestions;
    if let Some(SourceLocation { file, line, .. }) = failure.used_at {
        details.related.push(RelatedLocation { file, line, message: "it is used here".to_owned() });
    }
    let rule = if failure.is_locator_failure { &live::LOCATOR } else { &live::TEST };
    let project = workspace.projects.for_file(&path)?;
    let linter = FileLinter::new(mask, &workspace.display_path(&path), &project.settings.rules);
    Ok(FileFindings { path, findings: Vec::from_iter(linter.to_finding(rule, violation)) })
}

/// The span of the locator at a location, or else the rest of that line.
fn span_at(module: Option<&ParsedModule>, file: &SourceFile, place: &SourceLocation) -> Span {
    let offset = file.offset(place).unwrap_or_default();
    let sites = module.iter().flat_map(|module| &module.sites).map(|site| site.span.clone());
    sites
        .filter(|span| span.contains(&offset))
        .min_by_key(Span::len)
        .unwrap_or(offset..file.line_span(place.line).end.max(offset))
}
