//! `tenure init`: sets a project up. It adds to what is there, and replaces nothing.

mod hook;
mod managers;

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::runtime::project::{Project, ignore_build_output};
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::git::Git;

const SETTINGS: &str = include_str!("../../../templates/init/tenure.toml");
const WORKFLOW: &str = include_str!("../../../templates/init/workflow.yml");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Created,
    Updated,
    Unchanged,
    /// A person must make the edit.
    Manual,
}

pub struct Step {
    pub file: PathBuf,
    pub outcome: Outcome,
    pub note: Option<String>,
}

impl Step {
    fn new(file: &Path, outcome: Outcome) -> Self {
        Self { file: file.to_owned(), outcome, note: None }
    }

    fn noting(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }
}

pub fn init(folder: &Path, with_hook: bool, with_workflow: bool) -> Result<Vec<Step>> {
    // Asked first, so that outside a repository nothing is half done.
    let git = with_hook.then(|| Git::around(folder)).transpose()?;
    let root =
        Project::find_existing(folder, None).map_or(folder.to_owned(), |project| project.root);
    let home = if folder.join("tenure.toml").exists() { folder } else { &root };
    let mut steps = vec![create(&home.join("tenure.toml"), SETTINGS)?];
    let ignored = root.join(".gitignore");
    let changed = if ignored.exists() { Outcome::Updated } else { Outcome::Created };
    steps.push(Step::new(
        &ignored,
        if ignore_build_output(&root)? { changed } else { Outcome::Unchanged },
    ));
    steps.extend(git.as_ref().map(hook::install).transpose()?);
    if with_workflow {
        let top = crate::sys::files::repository_of(folder).unwrap_or(folder);
        let step = create(&top.join(".github/workflows/tenure.yml"), WORKFLOW)?;
        steps.push(step.noting(
            "Set the repository variable TENURE_GIT_URL to where you install tenure from.",
        ));
    }
    Ok(steps)
}

fn create(file: &Path, content: &str) -> Result<Step> {
    if file.symlink_metadata().is_ok() {
        return Ok(Step::new(file, Outcome::Unchanged));
    }
    files::write(file, content).map(|()| Step::new(file, Outcome::Created))
}
