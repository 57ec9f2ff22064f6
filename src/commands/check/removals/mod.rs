//! Finds locators that a commit breaks, including those in files that it does not change.
//!
//! Parsing a whole suite is too slow for a hook. So the suite's strings are compared as text with
//! what the commit removes, and only the files that contain a removed value are parsed.

mod app_changes;
mod need;
mod pieces;
mod remains;
mod replacement;
mod strings;
mod translations;
mod uses;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use app_changes::{AppChanges, Loss, Source};
use need::{Fit, Need};
use remains::{Remains, affinity};
use tenure_core::text::{pattern, quoted};
use uses::ValueUse;

use super::FileFindings;
use super::workspace::Workspace;
use crate::lint::rules::removed_from_app;
use crate::lint::{RelatedLocation, Severity, Violation};
use crate::sys::error::Result;

/// With more copies than this, nothing suggests that a test meant the one that was removed.
const MAX_OTHER_COPIES: usize = 1;

/// The locators and assertions that need a text, an id or a test id which the commit removes.
pub fn find(workspace: &Workspace) -> Result<Vec<FileFindings>> {
    let Some(top) = workspace.tree.repo_root() else { return Ok(Vec::new()) };
    let changes = AppChanges::read(workspace, top)?;
    let (mut suite, mut users, mut typed) = (Vec::new(), Vec::new(), BTreeSet::new());
    let mut is_removed: HashMap<String, bool> = HashMap::new();
    for path in workspace.scripts_in(top).into_iter().filter(|_| changes.removes_anything()) {
        let bytes = workspace.tree.read(&path).unwrap_or_default();
        if workspace.is_in_suite(&path, &bytes)? {
            let (text, mut has_one) = (String::from_utf8_lossy(&bytes), false);
            strings::for_each_fragment(&text, |piece| {
                has_one |= is_removed.get(piece).copied().unwrap_or_else(|| {
                    *is_removed
                        .entry(piece.to_owned())
                        .or_insert(changes.may_remove(&piece.replace('\\', "")))
                });
            });
            if has_one {
                let typing = pattern!(
                    r#"\.(?:fill|type|pressSequentially|insertText)\((?:[^()\n]*, *)?['"`]([^'"`]+)['"`]\)"#
                );
                typed.extend(typing.captures_iter(&text).map(|found| found[1].to_owned()));
                users.push(path.clone());
            }
            suite.push(path);
        }
    }
    let paths = with_constant_importers(workspace, &users, &suite)?;
    let opened = paths
        .into_iter()
        .map(|path| Ok((workspace.open_file(&path)?, path)))
        .collect::<Result<Vec<_>>>()?;
    let mut losses: HashMap<Need, Vec<Loss>> = HashMap::new();
    let mut all_uses = Vec::new();
    for (file, path) in &opened {
        let Some((file, module)) =
            file.as_ref().and_then(|file| Some((file, file.module.as_ref()?)))
        else {
            continue;
        };
        let mut uses = uses::find(module);
        // What a test types does not have to come from the app.
        uses.retain(|it| {
            (!it.need.kind.is_text() || !typed.contains(&it.need.value))
                && !losses
                    .entry(it.need.clone())
                    .or_insert_with(|| changes.losses(&it.need))
                    .is_empty()
        });
        all_uses.push((path, file, module, uses));
    }
    losses.retain(|_, all| !all.is_empty());
    let remains = Remains::read(workspace, top, &changes, &Vec::from_iter(losses.keys()), &suite);
    let holders: HashMap<&Need, _> =
        losses.iter().map(|(need, all)| (need, remains.holders(need, all[0].piece))).collect();
    let expected = Vec::from_iter(
        all_uses
            .iter()
            .flat_map(|it| &it.3)
            .filter(|it| it.is_expected)
            .filter_map(ValueUse::definition),
    );
    let mut all = Vec::new();
    for (path, file, module, uses) in &all_uses {
        let linter = file.linter(module);
        let to_finding = |value: &ValueUse| {
            let neighbours = value.neighbours(module);
            let loss = losses[&value.need].iter().rev().max_by_key(|it| {
                (affinity(it.source, &neighbours), it.fit, it.new_value.is_some())
            })?;
            let is_certain = judge(loss, &value.need, &holders[&value.need], &neighbours)?;
            let mut violation = to_violation(value, loss, is_certain, workspace);
            let renames = losses[&value.need].iter().all(|it| it.new_value == loss.new_value)
                && loss.is_plain_rename;
            let may_fix = is_certain
                && renames
                && !value.is_expected
                && value.definition().is_none_or(|own| !expected.contains(&own));
            violation.details_mut().fix = loss
                .new_value
                .as_ref()
                .filter(|_| may_fix)
                .and_then(|new| value.rename(module, new))
                .map(Box::new);
            let mut finding = linter.to_finding(&removed_from_app::RULE, violation)?;
            finding.severity =
                finding.severity.min(if is_certain { Severity::Error } else { Severity::Warning });
            Some(finding)
        };
        all.push(FileFindings {
            path: (*path).clone(),
            findings: uses.iter().filter_map(to_finding).collect(),
        });
    }
    Ok(all)
}

/// Whether the break is certain, or only likely. `None` if it is neither.
fn judge(
    loss: &Loss,
    need: &Need,
    holders: &[(&Source, Fit)],
    neighbours: &BTreeSet<String>,
) -> Option<bool> {
    let is_copy = |fit: Fit| fit >= loss.fit || fit == Fit::Composed;
    let copies = Vec::from_iter(holders.iter().filter(|it| is_copy(it.1)).map(|it| it.0));
    let (own, is_renamed) = (affinity(loss.source, neighbours), loss.new_value.is_some());
    if copies.is_empty() {
        // A few words of a long text, or a template, may never have been what the test found.
        let is_own = loss.fit == Fit::Whole
            || loss.fit == Fit::Part && loss.piece.text.contains(' ') && (own > 0 || is_renamed);
        let may_remain = holders.iter().any(|it| it.1 > Fit::Barely);
        let is_slight = 3 * need.value.len() < loss.piece.text.len();
        let is_likely = is_own || own > 0 || !may_remain && !is_slight;
        return is_likely.then_some(is_own && !may_remain);
    }
    let stays_in_file = copies.iter().any(|copy| copy.path == loss.source.path);
    let stays_whole = loss.fit < Fit::Whole && holders.iter().any(|it| it.1 == Fit::Whole);
    if stays_whole || stays_in_file && !is_renamed {
        return None;
    }
    // Of the files that had the value, the test is about the one that has most of its other values.
    let others = copies.iter().filter(|copy| copy.path != loss.source.path);
    let best_other = others.map(|copy| affinity(copy, neighbours)).max().unwrap_or_default();
    let is_rare = copies.len() <= MAX_OTHER_COPIES && loss.fit == Fit::Whole;
    (own > best_other || own == best_other && is_renamed && (is_rare || own > 0)).then_some(false)
}

fn to_violation(
    value: &ValueUse,
    loss: &Loss,
    is_certain: bool,
    workspace: &Workspace,
) -> Violation {
    let (file, line) = loss.place;
    let place = format!("{}:{line}", workspace.display_path(file));
    let what = format!("{} {}", value.need.kind.noun(), quoted(&value.need.value));
    let successor = loss
        .new_value
        .as_ref()
        .map(|new| format!(", and has {} in its place", quoted(new)))
        .unwrap_or_default();
    let message = match is_certain {
        true => format!("this commit removes the app's last {what}, at {place}{successor}"),
        false => format!(
            "this commit probably removes the {what} that this test finds, at {place}{successor}"
        ),
    };
    let related =
        RelatedLocation { file: file.to_owned(), line, message: "the app changes here".to_owned() };
    let mut violation = Violation::for_query(&value.query, message);
    violation.details_mut().related.insert(0, related);
    violation.details_mut().new_value = loss.new_value.clone();
    violation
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

/// Whether the commit changes the app.
pub fn commit_changes_app(workspace: &Workspace) -> Result<bool> {
    Ok(!app_changes::staged_app_files(workspace)?.is_empty())
}
