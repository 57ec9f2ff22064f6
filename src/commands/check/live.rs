//! `--live`: runs the tests that the chosen files bear on, and places what broke in the source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tenure_core::text::excerpt;

use super::membership::is_named_as_a_test;
use super::workspace::Workspace;
use super::{Checked, removals};
use crate::commands::heal::survey::{Fail, survey};
use crate::lint::rules::live;
use crate::lint::{Details, Mask, Registrar, Related, Remark};
use crate::runtime::playwright::{self, Plan};
use crate::runtime::project::config_in;
use crate::syntax::source::{Module, Place, SourceFile, Span};
use crate::sys::error::{Error, Result};
use crate::sys::ui::Audience;

/// How to run the project at this root.
pub type OptionsFor<'a> = &'a dyn Fn(&Path) -> Result<playwright::Options>;

/// Also returns how many tests ran.
pub async fn run(
    workspace: &Workspace,
    options_for: OptionsFor<'_>,
    audience: &dyn Audience,
) -> Result<(Vec<Checked>, usize)> {
    let (mut all, mut tests) = (Vec::new(), 0);
    let staged = workspace
        .tree
        .differing()
        .filter_map(|path| Some((path.clone(), workspace.tree.read(path).ok()?)));
    let overlay: BTreeMap<PathBuf, Vec<u8>> =
        staged.filter(|(path, bytes)| std::fs::read(path).is_ok_and(|own| own != *bytes)).collect();
    for (root, files) in affected(workspace)? {
        let plan = Plan { files, overlay: overlay.clone(), ..Plan::default() };
        let is_narrowed = plan.files.is_some();
        let (fails, count) = match survey(&options_for(&root)?, plan, audience).await {
            // The config, or a --grep, may pass over the very files that have changed.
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
        fails
            .into_iter()
            .try_for_each(|fail| placed(workspace, fail).map(|checked| all.push(checked)))?;
    }
    Ok((all, tests))
}

/// By project, its test files that are to run. `None` stands for all.
fn affected(workspace: &Workspace) -> Result<BTreeMap<PathBuf, Option<Vec<PathBuf>>>> {
    let top = workspace.tree.top();
    let runs_all = removals::touch_the_app(workspace)?;
    let chosen = match top.filter(|_| runs_all) {
        Some(_) => {
            workspace.selected.iter().flat_map(|selected| workspace.scripts_in(selected)).collect()
        }
        None => workspace.chosen(),
    };
    let mut roots = BTreeSet::new();
    for path in &chosen {
        roots.insert(workspace.homes.of(path)?.root.clone());
    }
    let around: Vec<PathBuf> = top.map_or_else(
        || roots.iter().flat_map(|root| workspace.scripts_in(root)).collect(),
        |top| workspace.scripts_in(top),
    );
    let (bearing, mut all) = (workspace.with_importers(&chosen, &around), BTreeMap::new());
    let is_whole = |root: &Path| {
        (top.is_none() || runs_all)
            && workspace.selected.iter().any(|selected| root.starts_with(selected))
            || config_in(root).is_some_and(|config| bearing.contains(&config))
    };
    for path in bearing.iter().chain(&around) {
        let root = workspace.homes.of(path)?.root.clone();
        let is_wanted =
            if is_whole(&root) { !all.contains_key(&root) } else { bearing.contains(path) };
        let Some(file) = is_wanted.then(|| workspace.file(path)).transpose()?.flatten() else {
            continue;
        };
        if is_named_as_a_test(path)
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

fn placed(workspace: &Workspace, fail: Fail) -> Result<Checked> {
    let path = fail.place.file.clone();
    let (home, bytes) =
        (workspace.homes.of(&path)?, workspace.tree.read(&path).unwrap_or_default());
    let (module, unparsed) =
        (workspace.sources.module(&path, bytes.clone()).ok(), SourceFile::unparsed(&path, bytes));
    let mask = module.as_ref().map_or_else(|| Mask::unparsed(&unparsed), Mask::of);
    let span = span_at(module.as_ref().filter(|_| fail.is_of_locator), &unparsed, &fail.place);

    let used = fail.used_at.map(|at| Related {
        file: at.file,
        line: at.line,
        message: "it is used here".to_owned(),
    });
    let others = match fail.tests.len() {
        0 | 1 => String::new(),
        count => format!(" and {} more", count - 1),
    };
    let test = fail.tests.first().map(|test| format!(" (in {}{others})", excerpt(test, 160)));
    let details = Details {
        related: Vec::from_iter(used),
        suggestions: fail.suggestions,
        ..Details::default()
    };
    let remark = Remark::new(&span, fail.message + &test.unwrap_or_default()).with(details);
    let rule = if fail.is_of_locator { &live::LOCATOR } else { &live::TEST };
    let finding =
        Registrar::new(mask, &workspace.shown(&path), &home.settings.rules).finding(rule, remark);
    Ok(Checked { path, findings: Vec::from_iter(finding) })
}

/// The locator at a place, or else the rest of its line.
fn span_at(module: Option<&Module>, file: &SourceFile, place: &Place) -> Span {
    let offset = file.offset(place).unwrap_or_default();
    let sites = module.iter().flat_map(|module| &module.sites).map(|site| site.span.clone());
    sites
        .filter(|span| span.contains(&offset))
        .min_by_key(Span::len)
        .unwrap_or(offset..file.line_span(place.line).end.max(offset))
}
