//! Everything that is settled before the first replay: project, origin, browser and file paths.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tenure_core::flow::{Flow, url};

use super::naming::Name;
use super::{Audience, Options};
use crate::formats::conventions::Fit;
use crate::formats::emit::{Paths, Templates, minimal_config};
use crate::runtime::cdp::{Executable, StorageState, find_executable};
use crate::runtime::project::{
    self, App, Config, Installation, Project, Proof, Runner, Selected, choose_origin,
};
use crate::sys::error::Result;
use crate::sys::files;

/// Where a flow is replayed, proven and written.
pub struct Venue {
    pub project: Project,
    pub runner: Runner,
    pub config: Config,
    /// Never empty. The replay uses the first.
    pub selected: Vec<Selected>,
    pub origin: String,
    pub base_url: String,
    pub browser: Executable,
    pub paths: Paths,
    pub templates: Templates,
    pub fit: Fit,
    /// Stored sign-in state from the command line or the recording, rather than the config.
    pub own_state: Option<PathBuf>,
    pub set_up: Vec<&'static str>,
}

impl Venue {
    pub async fn prepare(
        flow: &mut Flow,
        name: &Name,
        options: &Options,
        audience: &dyn Audience,
    ) -> Result<Self> {
        let mut project = Project::find(&options.folder, options.runner.config.as_deref())?;
        let root = project.root.clone();

        let templates = Templates::load(
            &options.templates.clone().unwrap_or_else(|| root.join(".tenure/templates")),
        )?;
        let own_state = options
            .storage_state
            .as_ref()
            .or(flow.storage_state.as_ref())
            .map(|path| options.folder.join(path));
        own_state.as_deref().map(StorageState::read).transpose()?;

        let given = options.base_url.as_deref();
        let given_path = given.map(url::path).filter(|path| path != "/");
        let (mut origin, mut set_up) = (given.and_then(url::origin), Vec::new());
        if project.config_file.is_none() {
            let origin = origin.insert(choose_origin(&flow, origin.clone(), audience)?);
            if options.reset.is_none() {
                project::check_listening(origin)?;
            }
            let browser = match &options.cdp {
                Some(address) => Executable::remote(address),
                None => find_executable(None, playwrights_browser(&root)).await?,
            };
            audience.announce("No Playwright project here, so setting up a minimal one");
            let base_url = origin.clone() + given_path.as_deref().unwrap_or_default();
            let system_browser = (!browser.is_playwrights).then_some(browser.path.as_path());
            set_up =
                project::set_up(&mut project, &minimal_config(&base_url, system_browser)?).await?;
        }
        audience.progress("Reading the Playwright config");
        let runner = Runner::new(project.config_file.as_deref().unwrap_or(&root)).await?;
        let test_file = name.test_file();
        // Each of these starts Node and loads Playwright, so they overlap.
        let download = async {
            if std::env::var_os("CHROME_PATH").is_some_and(|path| !path.is_empty()) {
                None
            } else {
                Installation::browser(&root).await
            }
        };
        let (config, download) = tokio::join!(Config::load(&runner, &test_file), download);
        let config = config?;
        let selected = config.select(&options.runner.projects, &test_file)?;
        let settings = &selected[0].options;

        let configured = settings.base_url.as_deref();
        let origin = choose_origin(&flow, origin.or(configured.and_then(url::origin)), audience)?;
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
        let fit = Fit::of(&root, test_dir, &test_dir.join(&test_file));
        let seed =
            fit.seed.as_ref().map_or(test_dir.join("seed.spec.ts"), |seed| seed.path.clone());
        let paths = Paths {
            spec: format!("specs/{}.md", name.stem),
            test: files::relative(&test_dir.join(&test_file), &root),
            seed: files::relative(&seed, &root),
            has_seed: fit.seed.is_some(),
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
            fit,
            own_state,
            set_up,
        })
    }

    /// The app as a run should find it. The caller stops it when the run is over.
    pub async fn fresh_app(&self, options: &Options, audience: &dyn Audience) -> Result<App> {
        let servers = self.config.has_web_server.then_some(&self.runner);
        let reset = options.reset.as_deref().map(|script| (script, &*options.folder));
        App::fresh(servers, &self.origin, reset, &self.selected[0].options, audience).await
    }

    pub fn proven_projects(&self) -> Vec<String> {
        self.selected
            .iter()
            .map(|project| project.name.clone())
            .filter(|name| !name.is_empty())
            .collect()
    }

    pub fn proof<'a>(&'a self, project: &'a Selected, options: &'a Options) -> Proof<'a> {
        Proof {
            runner: &self.runner,
            project,
            base_url: &self.base_url,
            browser: &self.browser,
            arguments: &options.runner.rest,
        }
    }

    /// Read anew for each replay, since a reset or a setup project may have just written it.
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
async fn playwrights_browser(root: &Path) -> Option<PathBuf> {
    if Installation::find(root).await.ok()?.is_some() {
        return Installation::browser(root).await;
    }
    if find_executable(None, async { None }).await.is_ok() {
        return None;
    }
    Installation::browser(&Installation::pinned().await.ok()?.test).await
}
