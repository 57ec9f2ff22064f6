//! Runs a project's own suite under its own Playwright, with edits that are not on disk, and with
//! every use of a locator put to an observer first.

mod line;
mod results;
mod run;
mod switchboard;
mod usage;
mod witness;

use std::path::{Path, PathBuf};

pub use line::{Fault, Glimpse, Line, Pulse, Resume, View};
pub use results::{Results, Status, TestResult, gist, test_name};
pub use run::Plan;
pub use switchboard::Switchboard;
pub use usage::Usage;
pub use witness::Witness;

use crate::runtime::project::{Installation, Project, RunnerArguments};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::ui::Audience;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where the command was started.
    pub folder: PathBuf,
    /// As `playwright test` takes them.
    pub filters: Vec<String>,
    pub shard: Option<crate::store::shard::Shard>,
    pub reset: Option<String>,
    pub runner: RunnerArguments,
    /// Further variables for the tests.
    pub environment: Vec<(String, String)>,
    pub anchors: tenure_core::anchors::Anchors,
}

impl Options {
    pub fn selects_all(&self) -> bool {
        self.shard.is_none() && self.is_unfiltered()
    }

    /// All shards together would be the whole suite.
    pub fn is_unfiltered(&self) -> bool {
        self.filters.is_empty() && self.runner.projects.is_empty() && self.runner.rest.is_empty()
    }
}

pub struct Suite<'a> {
    pub project: Project,
    pub installation: Installation,
    pub options: &'a Options,
    pub audience: &'a dyn Audience,
}

impl<'a> Suite<'a> {
    pub async fn open(options: &'a Options, audience: &'a dyn Audience) -> Result<Self> {
        let project = Project::find_existing(&options.folder, options.runner.config.as_deref())?;
        let installation = Installation::find(&project.root).await?;
        let installation = installation.ok_or_else(|| match &project.config_file {
            Some(config) => Error::Install(format!(
                "  {} is there, but @playwright/test is not installed",
                config.display()
            )),
            None => Error::NoSuite(options.folder.clone()),
        })?;
        Ok(Self { project, installation, options, audience })
    }

    pub fn root(&self) -> &Path {
        &self.project.root
    }

    pub fn relative(&self, file: &Path) -> String {
        files::in_project(file, self.root())
    }
}
