//! What a commit takes from under the locators of files that it does not touch.
//!
//! Parsing a whole suite is too slow for a hook. So its strings are compared as text with the
//! lines that go, and only the files that have a lost one are parsed.

mod app;
mod occurrence;
mod strings;
mod successor;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use app::{AppChanges, Loss};
use occurrence::Kind;
use tenure_core::locator::Match;
use tenure_core::locator::anatomy::Trait;
use tenure_core::text::{pattern, quoted};

use super::Checked;
use super::workspace::Workspace;
use crate::lint::rules::removed_from_app;
use crate::lint::{Details, Reading, Related, Remark};
use crate::syntax::source::{Demand, Module, Seek};
use crate::sys::error::Result;

/// The locators that ask for a text, an id or a test id whose last occurrence is being removed.
pub fn find(workspace: &Workspace) -> Result<Vec<Checked>> {
    let changes = AppChanges::read(workspace)?;
    let Some(top) = workspace.tree.top().filter(|_| changes.remove_any()) else {
        return Ok(Vec::new());
    };
    let scripts = workspace.scripts_in(top);
    let mut holders: HashMap<String, Vec<PathBuf>> = HashMap::new();
    let mut members = Vec::new();
    for path in &scripts {
        let bytes = workspace.tree.read(path).unwrap_or_default();
        if workspace.holds(path, &bytes)? {
            let text = std::str::from_utf8(&bytes)
                .map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
            let mut own = BTreeSet::new();
            strings::each_piece(&text, |piece| {
                own.extend(changes.may_remove(piece).then(|| piece.replace('\\', "")))
            });
            own.into_iter().for_each(|piece| holders.entry(piece).or_default().push(path.clone()));
            members.push(path.clone());
        }
    }
    let losses = changes.losses(workspace, holders.keys().map(String::as_str), &members);
    let files: Vec<PathBuf> =
        losses.keys().flat_map(|(value, _)| &holders[value]).cloned().collect();
    let mut all = Vec::new();
    for path in with_users(workspace, &files, &members)? {
        let Some(file) = workspace.file(&path)? else { continue };
        let Some(module) = &file.module else { continue };
        let (registrar, remarks) = (file.registrar(module), remarks(module, &losses, workspace));
        let findings = remarks
            .into_iter()
            .filter_map(|remark| registrar.finding(&removed_from_app::RULE, remark))
            .collect();
        all.push(Checked { path, findings });
    }
    Ok(all)
}

/// These files, and the importers of those among them that have constants to offer.
fn with_users(
    workspace: &Workspace,
    files: &[PathBuf],
    members: &[PathBuf],
) -> Result<BTreeSet<PathBuf>> {
    let (mut all, mut offering) = (BTreeSet::new(), Vec::new());
    for path in files
        .iter()
        .filter(|path| all.insert((*path).clone()))
        .filter(|path| !super::membership::is_named_as_a_test(path))
    {
        let module = workspace.file(path)?.and_then(|file| file.module);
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

fn remarks(
    module: &Module,
    losses: &HashMap<(String, Kind), Loss>,
    workspace: &Workspace,
) -> Vec<Remark> {
    // What a test types or serves, it brings to the page itself.
    let brings = module.calls().iter().filter(|call| {
        matches!(&*call.name, "fill" | "type" | "pressSequentially" | "setContent" | "fulfill")
    });
    let brought: Vec<&str> = brings
        .filter_map(|call| call.arguments.get(usize::from(module.is_shorthand(call))))
        .map(|value| module.code(&value.span))
        .collect();
    let mut all = Vec::new();
    for sought in
        Reading::new(module).sought.iter().filter(|sought| sought.site.demand != Demand::Absence)
    {
        for (seek, asks) in sought.traits() {
            let Some(need) = need(module, seek, asks)
                .filter(|need| !brought.iter().any(|code| code.contains(&need.0)))
            else {
                continue;
            };
            let Some(loss) = losses.get(&need) else { continue };
            let place = format!("{}:{}", workspace.shown(&loss.file), loss.line);
            let successor = loss
                .new_value
                .as_ref()
                .map(|value| format!(", and has {} in its place", quoted(value)));
            let message = format!(
                "this commit removes the app's last {} {}, at {place}{}",
                need.1.noun(),
                quoted(&need.0),
                successor.unwrap_or_default()
            );
            let related = Related {
                file: loss.file.clone(),
                line: loss.line,
                message: "the app changes here".to_owned(),
            };
            let remark = Remark::about(seek, message);
            let mut details = remark.details.map_or_else(Details::default, |details| *details);
            details.related.insert(0, related);
            all.push(
                Remark::new(&seek.span, remark.message)
                    .with(Details { new_value: loss.new_value.clone(), ..details }),
            );
        }
    }
    all
}

fn need(module: &Module, seek: &Seek, asks: Trait) -> Option<(String, Kind)> {
    let is_partial =
        || pattern!(r"[*^$|~]=|contains\(@|starts-with\(").is_match(&seek.spelling.text);
    let is_exact = module.has_option(&module.calls()[seek.call], "exact", "true");
    Some(match asks {
        Trait::Mark { .. } if is_partial() => return None,
        Trait::Mark { attribute, value } if attribute == "id" => (value, Kind::Id),
        Trait::Mark { attribute, value } if occurrence::names_a_test_id(&attribute) => {
            (value, Kind::TestId)
        }
        Trait::Wording(text) | Trait::Content(Some(text)) => match text {
            Match::Loose(text) if !is_exact => (text.trim().to_owned(), Kind::Text),
            Match::Loose(text) | Match::Exact(text) => (text.trim().to_owned(), Kind::WholeText),
            Match::Pattern(pattern) => {
                (pattern.source.trim_matches(['^', '$']).replace('\\', ""), Kind::Text)
            }
        },
        _ => return None,
    })
}

/// A staged constant is judged where it is used, which may be in a file that is not staged.
pub fn through_constants(workspace: &Workspace) -> Result<Vec<Checked>> {
    let Some(top) = workspace.tree.top() else { return Ok(Vec::new()) };
    let (staged, mut names, mut lines) = (workspace.chosen(), BTreeSet::new(), BTreeSet::new());
    for change in workspace.tree.staged().iter().filter(|change| {
        staged.contains(&change.path) && !super::membership::is_named_as_a_test(&change.path)
    }) {
        let (Some(old), Some(module)) =
            (&change.old, workspace.file(&change.path)?.and_then(|file| file.module))
        else {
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
    for path in workspace.matching(others.iter().filter(|path| !staged.contains(path)), &names) {
        let Some(file) = workspace.file(&path)? else { continue };
        let Some(module) = &file.module else { continue };
        let mut findings = file.registrar(module).findings(&Reading::new(module));
        findings.retain(|finding| {
            finding
                .related()
                .iter()
                .any(|related| lines.contains(&(related.file.clone(), related.line)))
        });
        all.push(Checked { path, findings });
    }
    Ok(all)
}

/// Whether the commit changes the app.
pub fn touch_the_app(workspace: &Workspace) -> Result<bool> {
    Ok(AppChanges::read(workspace)?.exist())
}
