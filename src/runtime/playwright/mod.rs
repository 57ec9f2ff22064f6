//! Runs a project's suite with its own Playwright. A run can use edits that are not on disk, and
//! can pause each locator call for an observer.

mod connection;
mod locator_call;
mod results;
mod rpc_server;
mod run;
mod run_context;

use std::path::{Path, PathBuf};

pub use connection::{
    FrameSnapshot, PageActivity, PageError, RawSnapshot, ResumeOptions, WorkerConnection,
};
pub use locator_call::LocatorCall;
pub use results::{SuiteResults, TestResult, TestStatus, summarize_error, test_name};
pub use rpc_server::RpcServer;
pub use run::RunPlan;
pub use run_context::RunContext;

use crate::runtime::project::{PlaywrightInstallation, Project, RunnerArguments};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::ui::Ui;

#[derive(Clone, Debug, Default)]
pub struct SuiteOptions {
    /// Where the command was started.
    pub folder: PathBuf,
    /// Test filters, as `playwright test` takes them.
    pub filters: Vec<String>,
    pub shard: Option<crate::store::shard::Shard>,
    pub reset: Option<String>,
    pub runner: RunnerArguments,
    /// Extra environment variables for the tests.
    pub environment: Vec<(String, String)>,
    pub anchors: tenure_core::anchors::Anchors,
}

impl SuiteOptions {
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
    pub installation: PlaywrightInstallation,
    pub options: &'a SuiteOptions,
    pub ui: &'a dyn Ui,
}

impl<'a> Suite<'a> {
    pub async fn open(options: &'a SuiteOptions, ui: &'a dyn Ui) -> Result<Self> {
        let project = Project::find_existing(&options.folder, options.runner.config.as_deref())?;
        let installation = PlaywrightInstallation::find(&project.root).await?;
        let installation = installation.ok_or_else(|| match &project.config_file {
            Some(config) => Error::Install(format!(
                "  {} is there, but @playwright/test is not installed",
                config.display()
            )),
            None => Error::NoSuite(options.folder.clone()),
        })?;
        Ok(Self { project, installation, options, ui })
    }

    pub fn root(&self) -> &Path {
        &self.project.root
    }

    pub fn relative(&self, file: &Path) -> String {
        files::project_relative(file, self.root())
    }
}
