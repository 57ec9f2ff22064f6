//! Everything that a command finds before it runs: the project, its Playwright and config, the
//! base URL and the browser. It also gets the app ready for each run.

mod app;
mod browser;
mod config;
mod new_project;
mod origin;
mod project;
mod proof;
mod setup;
mod uploads;

use std::path::{Path, PathBuf};

pub use app::{AppUnderTest, check_listening};
pub use browser::LaunchedBrowser;
pub use config::{PlaywrightConfig, ProjectConfig};
pub use new_project::ignore_build_output;
use origin::choose_base_url;
pub use project::{Project, find_config_in};
pub use proof::{Proof, ProofRun};
use serde_json::Value;
use tenure_core::flow::{Flow, url};
use tenure_core::refusal::Refusal;
pub use uploads::find_upload;

use crate::runtime::cdp::{Executable, StorageState};
use crate::runtime::playwright::{PlaywrightInstallation, PlaywrightRunner, RunnerArguments};
use crate::sys::error::{Error, Result};
use crate::sys::files::RealPath;
use crate::sys::ui::Ui;

/// The settings that override or add to the Playwright config.
#[derive(Clone, Debug, Default)]
pub struct EnvironmentOptions {
    /// Where the command was started.
    pub folder: PathBuf,
    pub base_url: Option<String>,
    /// The DevTools address of a browser to use.
    pub cdp: Option<String>,
    /// A shell command that restores the app's data.
    pub reset: Option<String>,
    pub storage_state: Option<PathBuf>,
    /// The origins besides the app's that a flow may pass through.
    pub allowed_origins: Vec<String>,
    pub runner: RunnerArguments,
}

pub struct Environment {
    pub project: Project,
    pub runner: PlaywrightRunner,
    /// Has no projects if there is no config, or if the command has no need to load it.
    pub config: PlaywrightConfig,
    /// Never empty for a flow, whose replay uses the first.
    pub selected: Vec<ProjectConfig>,
    /// Both are empty if the app's address is unknown, which is an error for a flow.
    pub origin: String,
    pub base_url: String,
    /// Stored sign-in state from the command line or the recording, rather than the config.
    pub storage_state_override: Option<PathBuf>,
    /// The files written to set up a new project, if there was none.
    pub setup_files: Vec<&'static str>,
    /// Found in advance only for a flow.
    pub browser: Executable,
    options: EnvironmentOptions,
    /// Web servers that choose the app's address. They stay up, so that it does not change.
    kept_app: Option<AppUnderTest>,
}

impl Environment {
    /// For the project's own tests. The config is loaded only if a reset needs its web servers.
    pub async fn for_suite(options: EnvironmentOptions) -> Result<Self> {
        let project = Project::find_existing(&options.folder, options.runner.config.as_deref())?;
        if options.reset.is_some() && project.config_file.is_some() {
            let mut env = Self::load(project, None, options).await?;
            env.selected = env.config.select_for_suite(&env.options.runner.projects);
            let base_url = env.selected.iter().find_map(|each| each.options.base_url.as_deref());
            env.origin = base_url.and_then(url::origin).unwrap_or_default();
            return Ok(env);
        }
        let Some(installation) = PlaywrightInstallation::find(&project.root).await? else {
            return Err(match &project.config_file {
                Some(file) => PlaywrightInstallation::missing(file),
                None => Error::NoSuite(options.folder),
            });
        };
        Self::without_config(project, installation, options)
    }

    /// For a flow that becomes the test `test_file`. A folder with no project gets a minimal one.
    pub async fn for_new_test(
        mut project: Project,
        flow: &mut Flow,
        test_file: &str,
        mut options: EnvironmentOptions,
        ui: &dyn Ui,
    ) -> Result<Self> {
        // A file that the flow names may be one that a setup project has yet to write.
        if let Some(path) = &options.storage_state {
            StorageState::read(&options.folder.join(path))?;
        }
        flow.allowed_origins = options.allowed_origins.clone();
        let mut setup_files = Vec::new();
        if project.config_file.is_none() {
            let (origin, base_url) = choose_base_url(flow, options.base_url.as_deref(), None, ui)?;
            if options.reset.is_none() {
                check_listening(&origin)?;
            }
            setup_files = new_project::set_up(&mut project, &base_url, &options, ui).await?;
            options.base_url = Some(base_url);
        }
        ui.progress("Reading the Playwright config");
        let mut env = Self::load(project, Some(test_file), options).await?;
        env.setup_files = setup_files;
        env.selected = env.config.select(&env.options.runner.projects, Some(test_file))?;
        env.choose_app_and_browser(flow, ui).await?;
        Ok(env)
    }

    /// For a chain, which needs no project.
    pub async fn for_chain(
        mut project: Project,
        flow: &Flow,
        options: EnvironmentOptions,
        ui: &dyn Ui,
    ) -> Result<Self> {
        project.root = project.root.real_path().unwrap_or(project.root);
        let mut env = if project.config_file.is_some() {
            Self::for_project(project, options).await?
        } else if let Some(installation) = PlaywrightInstallation::find(&project.root).await? {
            Self::without_config(project, installation, options)?
        } else {
            ui.announce(&format!(
                "Playwright is not installed here, so using the cached version {}",
                PlaywrightInstallation::PINNED_VERSION
            ));
            Self::without_config(project, PlaywrightInstallation::pinned().await?, options)?
        };
        env.choose_app_and_browser(&mut flow.clone(), ui).await?;
        Ok(env)
    }

    /// Only loads the project's config, and selects the one entry that a chain would use.
    pub async fn for_project(project: Project, options: EnvironmentOptions) -> Result<Self> {
        let mut env = Self::load(project, None, options).await?;
        env.selected = env.config.select(&env.options.runner.projects, None)?;
        env.selected.truncate(1);
        Ok(env)
    }

    /// For inspecting pages outside any flow or test. It uses the selector engine of the project
    /// in `folder`, or else the pinned one, and no config.
    pub async fn for_pages(folder: &Path) -> Result<Self> {
        let installation = match PlaywrightInstallation::find(folder).await? {
            Some(own) if own.engine.is_some() => own,
            _ => PlaywrightInstallation::pinned().await?,
        };
        let project = Project { root: folder.to_owned(), config_file: None };
        Self::without_config(project, installation, EnvironmentOptions::default())
    }

    async fn load(
        project: Project,
        test_file: Option<&str>,
        options: EnvironmentOptions,
    ) -> Result<Self> {
        let file = project.config_file.as_ref().ok_or(Error::NoSuite(options.folder.clone()))?;
        let name = test_file.unwrap_or("any.spec.ts");
        let (runner, config) = PlaywrightRunner::with_config(&project.root, file, name).await?;
        Ok(Self { config, ..Self::new(project, runner, options) })
    }

    fn without_config(
        project: Project,
        installation: PlaywrightInstallation,
        options: EnvironmentOptions,
    ) -> Result<Self> {
        let config_file = project.config_file.as_deref();
        let runner = PlaywrightRunner::new(installation, &project.root, config_file)?;
        Ok(Self::new(project, runner, options))
    }

    fn new(project: Project, runner: PlaywrightRunner, options: EnvironmentOptions) -> Self {
        Self {
            project,
            runner,
            config: PlaywrightConfig::default(),
            selected: vec![ProjectConfig::default()],
            origin: String::new(),
            base_url: String::new(),
            storage_state_override: None,
            setup_files: Vec::new(),
            browser: Executable::default(),
            options,
            kept_app: None,
        }
    }

    /// Also moves `flow` to the chosen origin.
    async fn choose_app_and_browser(&mut self, flow: &mut Flow, ui: &dyn Ui) -> Result<()> {
        self.read_base_url_from_server().await?;
        flow.allowed_origins = self.options.allowed_origins.clone();
        self.selected[0].options.allowed_origins = self.options.allowed_origins.clone();
        let given = self.options.base_url.as_deref();
        let configured = self.selected[0].options.base_url.as_deref();
        (self.origin, self.base_url) = choose_base_url(flow, given, configured, ui)?;
        tracing::info!("using project {:?} on {}", self.selected[0].name, self.origin);
        flow.rebase(&self.origin)?;
        self.storage_state_override = self.options.storage_state_for(flow);
        self.browser = self.find_browser().await?;
        self.browser.note.iter().for_each(|note| ui.announce(note));
        Ok(())
    }

    /// Moves a further flow to the chosen origin.
    pub fn rebase(&self, flow: &mut Flow) -> std::result::Result<(), Refusal> {
        flow.allowed_origins = self.options.allowed_origins.clone();
        flow.rebase(&self.origin)
    }

    /// Every origin that a flow may act on, the app's first.
    pub fn origins(&self) -> Vec<&str> {
        [&self.origin]
            .into_iter()
            .chain(&self.options.allowed_origins)
            .map(String::as_str)
            .collect()
    }

    pub fn selected_names(&self) -> Vec<String> {
        let names = self.selected.iter().map(|project| project.name.clone());
        names.filter(|name| !name.is_empty()).collect()
    }

    /// The file with the sign-in state that a flow starts with, if it is in a file.
    pub fn storage_state_file(&self) -> Option<PathBuf> {
        let configured = self.selected[0].options.storage_state.as_ref().and_then(Value::as_str);
        self.storage_state_override.clone().or(configured.map(|path| self.project.root.join(path)))
    }

    /// Read again for each run, since a reset or a setup project may have just written it.
    pub fn storage_state(&self) -> Result<Option<StorageState>> {
        if let Some(path) = self.storage_state_file() {
            return StorageState::read(&path).map(Some);
        }
        let inline = self.selected[0].options.storage_state.clone();
        Ok(inline.and_then(|state| serde_json::from_value(state).ok()))
    }
}

impl EnvironmentOptions {
    fn storage_state_for(&self, flow: &Flow) -> Option<PathBuf> {
        let path = self.storage_state.as_ref().or(flow.storage_state.as_ref())?;
        Some(self.folder.join(path))
    }
}
