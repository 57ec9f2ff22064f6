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
use crate::lint::{FileLinter, FindingDetails, PasswordMask, RelatedLocation, Violation};
use crate::runtime::playwright::{self, RunPlan};
use crate::runtime::project::find_config_in;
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
    let (mut all, mut tests) = (Vec::new(), 0);
    let staged = workspace
        .tree
        .differing_paths()
        .filter_map(|path| Some((path.clone(), workspace.tree.read(path).ok()?)));
    let overlay: BTreeMap<PathBuf, Vec<u8>> =
        staged.filter(|(path, bytes)| std::fs::read(path).is_ok_and(|own| own != *bytes)).collect();
    for (root, files) in affected_test_files(workspace)? {
        let plan = RunPlan { files, overlay: overlay.clone(), ..RunPlan::default() };
        let is_narrowed = plan.files.is_some();
        let (fails, count) = match find_failures(&options_for(&root)?, plan, ui).await {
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
        fails.into_iter().try_for_each(|fail| {
            failure_to_finding(workspace, fail).map(|checked| all.push(checked))
        })?;
    }
    Ok((all, tests))
}

/// The test files to run, by project root. `None` means all of the project's tests.
fn affected_test_files(workspace: &Workspace) -> Result<BTreeMap<PathBuf, Option<Vec<PathBuf>>>> {
    let top = workspace.tree.repo_root();
    let runs_all = removals::commit_changes_app(workspace)?;
    let chosen = match top.filter(|_| runs_all) {
        Some(_) => {
            workspace.selected.iter().flat_map(|selected| workspace.scripts_in(selected)).collect()
        }
        None => workspace.selected_scripts(),
    };
    let mut roots = BTreeSet::new();
    for path in &chosen {
        roots.insert(workspace.projects.for_file(path)?.root.clone());
    }
    let around: Vec<PathBuf> = top.map_or_else(
        || roots.iter().flat_map(|root| workspace.scripts_in(root)).collect(),
        |top| workspace.scripts_in(top),
    );
    let (bearing, mut all) = (workspace.with_importers(&chosen, &around), BTreeMap::new());
    let is_whole = |root: &Path| {
        (top.is_none() || runs_all)
            && workspace.selected.iter().any(|selected| root.starts_with(selected))
            || find_config_in(root).is_some_and(|config| bearing.contains(&config))
    };
    for path in bearing.iter().chain(&around) {
        let root = workspace.projects.for_file(path)?.root.clone();
        let is_wanted =
            if is_whole(&root) { !all.contains_key(&root) } else { bearing.contains(path) };
        let Some(file) = is_wanted.then(|| workspace.open_file(path)).transpose()?.flatten() else {
            continue;
        };
        if has_test_file_name(path)
            || file.module.is_some_and(|module| module.tests().next().is_some())
        {
            let files: &mut Option<Vec<PathBuf>> =
                all.entry(root.clone()).or_insert((!is_whole(&root)).then(Vec::new));
            files
                .iter_mut()
                .filter(|files| !files.contains(path))
                .for_each(|files| files.push(path.clone()));
        }
    }
    Ok(all)
}

fn failure_to_finding(workspace: &Workspace, fail: LiveFailure) -> Result<FileFindings> {
    let path = fail.place.file.clone();
    let (project, bytes) =
        (workspace.projects.for_file(&path)?, workspace.tree.read(&path).unwrap_or_default());
    let (module, unparsed) = (
        workspace.sources.parse_module(&path, bytes.clone()).ok(),
        SourceFile::unparsed(&path, bytes),
    );
    let mask =
        module.as_ref().map_or_else(|| PasswordMask::for_unparsed(&unparsed), PasswordMask::new);
    let span = span_at(module.as_ref().filter(|_| fail.is_locator_failure), &unparsed, &fail.place);

    let used = fail.used_at.map(|at| RelatedLocation {
        file: at.file,
        line: at.line,
        message: "it is used here".to_owned(),
    });
    let others = match fail.tests.len() {
        0 | 1 => String::new(),
        count => format!(" and {} more", count - 1),
    };
    let test = fail.tests.first().map(|test| format!(" (in {}{others})", excerpt(test, 160)));
    let details = FindingDetails {
        related: Vec::from_iter(used),
        suggestions: fail.suggestions,
        ..FindingDetails::default()
    };
    let violation =
        Violation::new(&span, fail.message + &test.unwrap_or_default()).with_details(details);
    let rule = if fail.is_locator_failure { &live::LOCATOR } else { &live::TEST };
    let element_match =
        FileLinter::new(mask, &workspace.display_path(&path), &project.settings.rules)
            .to_finding(rule, violation);
    Ok(FileFindings { path, findings: Vec::from_iter(element_match) })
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
