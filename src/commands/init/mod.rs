//! `tenure init`: sets a project up. It adds to what is there, and replaces nothing.

mod agent;
mod hook;
mod managers;
mod workflows;

use std::path::{Path, PathBuf};

use crate::runtime::environment::{Project, ignore_build_output};
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::git::Git;

const SETTINGS_TEMPLATE: &str = include_str!("../../../templates/init/tenure.toml");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InitOutcome {
    Created,
    Updated,
    Unchanged,
    /// A person must make the edit.
    Manual,
}

pub struct InitStep {
    pub file: PathBuf,
    pub outcome: InitOutcome,
    pub note: Option<String>,
}

impl InitStep {
    fn new(file: &Path, outcome: InitOutcome) -> Self {
        Self { file: file.to_owned(), outcome, note: None }
    }

    fn manual(file: &Path, note: String) -> Self {
        Self::new(file, InitOutcome::Manual).with_note(note)
    }

    fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }
}

/// What to set up besides the settings.
pub struct InitOptions {
    pub hook: bool,
    pub check_workflow: bool,
    pub heal_workflows: bool,
    pub agent: bool,
}

pub fn init(folder: &Path, options: &InitOptions) -> Result<Vec<InitStep>> {
    // Look for git first, so that outside a repository nothing is left half done.
    let git = options.hook.then(|| Git::discover(folder)).transpose()?;
    let root =
        Project::find_existing(folder, None).map_or(folder.to_owned(), |project| project.root);
    let home = if folder.join("tenure.toml").exists() { folder } else { &root };
    let mut steps = vec![create_if_missing(&home.join("tenure.toml"), SETTINGS_TEMPLATE)?];
    let ignored = root.join(".gitignore");
    let existed = ignored.exists();
    let outcome = match ignore_build_output(&root)? {
        false => InitOutcome::Unchanged,
        true if existed => InitOutcome::Updated,
        true => InitOutcome::Created,
    };
    steps.push(InitStep::new(&ignored, outcome));
    steps.extend(git.as_ref().map(hook::install).transpose()?);
    if options.agent {
        steps.extend(agent::set_up(&root)?);
    }
    let top = files::repository_root(folder).unwrap_or(folder);
    let mut wanted = Vec::from_iter(options.check_workflow.then_some(workflows::CHECK));
    if options.heal_workflows {
        wanted.extend([workflows::RECORD, workflows::HEAL]);
    }
    let is_package = installed_package(&root, top).is_some();
    for (index, (name, template)) in wanted.iter().enumerate() {
        let text = workflows::render(template, &root, top, is_package);
        let step = create_if_missing(&top.join(".github/workflows").join(name), &text)?;
        let note = "Set the repository variable TENURE_GIT_URL to where you install tenure from.";
        steps.push(if index == 0 && !is_package { step.with_note(note) } else { step });
    }
    Ok(steps)
}

/// The command of tenure's npm package, if `folder` or one above it, up to `top`, has installed it.
fn installed_package(folder: &Path, top: &Path) -> Option<PathBuf> {
    let folders = folder.ancestors().take_while(|above| above.starts_with(top));
    folders.map(|above| above.join("node_modules/.bin/tenure")).find(|it| it.exists())
}

fn create_if_missing(file: &Path, content: &str) -> Result<InitStep> {
    if file.symlink_metadata().is_ok() {
        return Ok(InitStep::new(file, InitOutcome::Unchanged));
    }
    files::write(file, content).map(|()| InitStep::new(file, InitOutcome::Created))
}
