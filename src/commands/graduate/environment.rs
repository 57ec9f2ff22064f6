//! Resolves what a flow needs before its first replay: project, origin, browser and file paths.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tenure_core::flow::{Flow, url};

use super::flow_name::FlowName;
use super::{GraduateOptions, Ui};
use crate::formats::conventions::ProjectConventions;
use crate::formats::emit::{OutputPaths, Templates, minimal_config};
use crate::runtime::cdp::{Executable, StorageState, find_executable};
use crate::runtime::project::{
    self, AppUnderTest, PlaywrightConfig, PlaywrightInstallation, PlaywrightRunner, Project,
    ProjectConfig, Proof, choose_origin,
};
use crate::sys::error::Result;
use crate::sys::files;

/// Where a flow is replayed, proven and written.
pub struct FlowEnvironment {
    pub project: Project,
    pub runner: PlaywrightRunner,
    pub config: PlaywrightConfig,
    /// Never empty. The replay uses the first.
    pub selected: Vec<ProjectConfig>,
    pub origin: String,
    pub base_url: String,
    pub browser: Executable,
    pub paths: OutputPaths,
    pub templates: Templates,
    pub conventions: ProjectConventions,
    /// Stored sign-in state from the command line or the recording, rather than the config.
    pub storage_state_override: Option<PathBuf>,
    pub setup_files: Vec<&'static str>,
}

impl FlowEnvironment {
    pub async fn prepare(
        flow: &mut Flow,
        name: &FlowName,
        options: &GraduateOptions,
        ui: &dyn Ui,
    ) -> Result<Self> {
        let mut project = Project::find(&options.folder, options.runner.config.as_deref())?;
        let root = project.root.clone();

        let templates = Templates::load(
            &options.templates.clone().unwrap_or_else(|| root.join(".tenure/templates")),
        )?;
        let storage_state_override = options
            .storage_state
            .as_ref()
            .or(flow.storage_state.as_ref())
            .map(|path| options.folder.join(path));
        storage_state_override.as_deref().map(StorageState::read).transpose()?;

        let given = options.base_url.as_deref();
        let given_path = given.map(url::path).filter(|path| path != "/");
        let (mut origin, mut setup_files) = (given.and_then(url::origin), Vec::new());
        if project.config_file.is_none() {
            let origin = origin.insert(choose_origin(&flow, origin.clone(), ui)?);
            if options.reset.is_none() {
                project::check_listening(origin)?;
            }
            let browser = match &options.cdp {
                Some(address) => Executable::remote(address),
                None => find_executable(None, find_bundled_browser(&root)).await?,
            };
            ui.announce("No Playwright project here, so setting up a minimal one");
            let base_url = origin.clone() + given_path.as_deref().unwrap_or_default();
            let system_browser = (!browser.is_playwright_default).then_some(browser.path.as_path());
            setup_files =
                project::set_up(&mut project, &minimal_config(&base_url, system_browser)?).await?;
        }
        ui.progress("Reading the Playwright config");
        let runner = PlaywrightRunner::new(project.config_file.as_deref().unwrap_or(&root)).await?;
        let test_file = name.test_file();
        // Each of these starts Node and loads Playwright, so they run concurrently.
        let download = async {
            if std::env::var_os("CHROME_PATH").is_some_and(|path| !path.is_empty()) {
                None
            } else {
                PlaywrightInstallation::browser(&root).await
            }
        };
        let (config, download) =
            tokio::join!(PlaywrightConfig::load(&runner, &test_file), download);
        let config = config?;
        let selected = config.select(&options.runner.projects, &test_file)?;
        let settings = &selected[0].options;

        let configured = settings.base_url.as_deref();
        let origin = choose_origin(&flow, origin.or(configured.and_then(url::origin)), ui)?;
        flow.rebase(&origin)?;
        let base_url =
            origin.clone() + &given_path.or(configured.map(url::path)).unwrap_or_default();
        let browser = match &options.cdp {
            Some(address) => Executable::remote(address),
            None => {
                find_executable(settings.launch_options.executable_path.as_deref(), async {
                    download
                })
                .await?
            }
        };
        let test_dir = &selected[0].test_dir;
        let conventions = ProjectConventions::detect(&root, test_dir, &test_dir.join(&test_file));
        let seed = conventions
            .seed
            .as_ref()
            .map_or(test_dir.join("seed.spec.ts"), |seed| seed.path.clone());
        let paths = OutputPaths {
            spec: format!("specs/{}.md", name.stem),
            test: files::relative(&test_dir.join(&test_file), &root),
            seed: files::relative(&seed, &root),
            has_seed: conventions.seed.is_some(),
        };
        Ok(Self {
            project,
            runner,
            config,
            selected,
            origin,
            base_url,
            browser,
            paths,
            templates,
            conventions,
            storage_state_override,
            setup_files,
        })
    }

    /// Starts and resets the app for a run. The caller must stop it afterwards.
    pub async fn fresh_app(&self, options: &GraduateOptions, ui: &dyn Ui) -> Result<AppUnderTest> {
        let servers = self.config.has_web_server.then_some(&self.runner);
        let reset = options.reset.as_deref().map(|script| (script, &*options.folder));
        AppUnderTest::prepare(servers, &self.origin, reset, &self.selected[0].options, ui).await
    }

    pub fn proven_projects(&self) -> Vec<String> {
        self.selected
            .iter()
            .map(|project| project.name.clone())
            .filter(|name| !name.is_empty())
            .collect()
    }

    pub fn proof<'a>(
        &'a self,
        project: &'a ProjectConfig,
        options: &'a GraduateOptions,
    ) -> Proof<'a> {
        Proof {
            runner: &self.runner,
            project,
            base_url: &self.base_url,
            browser: &self.browser,
            arguments: &options.runner.rest,
        }
    }

    /// Read again for each replay, since a reset or a setup project may have just written it.
    pub fn storage_state(&self, own: Option<&Path>) -> Result<Option<StorageState>> {
        match (own, &self.selected[0].options.storage_state) {
            (Some(path), _) => StorageState::read(path).map(Some),
            (_, Some(Value::String(path))) => {
                StorageState::read(&self.project.root.join(path)).map(Some)
            }
            (_, state) => Ok(state.clone().and_then(|state| serde_json::from_value(state).ok())),
        }
    }
}

/// Before a project exists, an earlier `playwright install` may still have left a browser.
async fn find_bundled_browser(root: &Path) -> Option<PathBuf> {
    if PlaywrightInstallation::find(root).await.ok()?.is_some() {
        return PlaywrightInstallation::browser(root).await;
    }
    if find_executable(None, async { None }).await.is_ok() {
        return None;
    }
    PlaywrightInstallation::browser(&PlaywrightInstallation::pinned().await.ok()?.test).await
}
