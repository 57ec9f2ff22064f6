//! The environment that a chain runs in: project (if any), origin, Playwright and browser.

use std::path::PathBuf;

use serde_json::{Map, Value, json};
use tenure_core::flow::{Flow, url};

use super::ChainOptions;
use crate::runtime::cdp::{Browser, Executable, Page, StorageState, find_executable};
use crate::runtime::project::{
    AppUnderTest, PlaywrightConfig, PlaywrightInstallation, PlaywrightRunner, Project,
    ProjectConfig, Proof, choose_origin,
};
use crate::sys::error::Result;
use crate::sys::files::RealPath;
use crate::sys::ui::Ui;

/// Options of a config's `use` that are for the test runner, or that a chain must not have.
const NON_CONTEXT_OPTIONS: [&str; 7] =
    ["launchOptions", "connectOptions", "recordVideo", "recordHar", "trace", "video", "screenshot"];

pub struct ChainEnvironment {
    pub project: Project,
    pub installation: PlaywrightInstallation,
    pub origin: String,
    pub base_url: String,
    /// `None` in a folder with no Playwright config.
    configured: Option<(PlaywrightRunner, PlaywrightConfig)>,
    selected: ProjectConfig,
    browser: Executable,
    storage_state_override: Option<PathBuf>,
}

impl ChainEnvironment {
    pub async fn prepare(
        mut project: Project,
        flow: &Flow,
        options: &ChainOptions,
        ui: &dyn Ui,
    ) -> Result<Self> {
        let (mut configured, mut selected) = (None, ProjectConfig::default());
        let installation = match &project.config_file {
            Some(file) => {
                let runner = PlaywrightRunner::new(file).await?;
                let config = PlaywrightConfig::load(&runner, "chain.spec.ts").await?;
                selected = config.select_for_chain(&options.runner.projects)?;
                configured.insert((runner, config)).0.installation.clone()
            }
            None => match PlaywrightInstallation::find(&project.root).await? {
                Some(found) => found,
                None => {
                    ui.announce(&format!(
                        "Playwright is not installed here, so using the cached version {}",
                        PlaywrightInstallation::PINNED_VERSION
                    ));
                    PlaywrightInstallation::pinned().await?
                }
            },
        };
        project.root = project.root.real_path().unwrap_or(project.root);
        let (given, in_config) =
            (options.base_url.as_deref(), selected.options.base_url.as_deref());
        let origin = choose_origin(&flow, given.or(in_config).and_then(url::origin), ui)?;
        flow.clone().rebase(&origin)?;
        let path = given.map(url::path).filter(|path| path != "/").or(in_config.map(url::path));
        let named = selected.options.launch_options.executable_path.as_deref();
        let browser = match &options.cdp {
            Some(address) => Executable::remote(address),
            None => {
                match find_executable(named, PlaywrightInstallation::browser(&installation.test))
                    .await
                {
                    // With `connectOptions`, Playwright launches no local browser.
                    Err(_) if selected.all_options.contains_key("connectOptions") => {
                        Executable::local(PathBuf::new(), true)
                    }
                    found => found?,
                }
            }
        };
        let storage_state_override = options
            .storage_state
            .as_ref()
            .or(flow.storage_state.as_ref())
            .map(|path| options.folder.join(path));
        let base_url = origin.clone() + &path.unwrap_or_default();
        Ok(Self {
            project,
            installation,
            origin,
            base_url,
            configured,
            selected,
            browser,
            storage_state_override,
        })
    }

    /// Starts and resets the app, and runs the project's setup. The caller must stop the app.
    pub async fn fresh_app(&self, options: &ChainOptions, ui: &dyn Ui) -> Result<AppUnderTest> {
        let servers = self
            .configured
            .as_ref()
            .filter(|(_, config)| config.has_web_server)
            .map(|(runner, _)| runner);
        let reset = options.reset.as_deref().map(|script| (script, &*options.folder));
        let app =
            AppUnderTest::prepare(servers, &self.origin, reset, &self.selected.options, ui).await?;
        if let Some((runner, _)) = self.configured.as_ref().filter(|_| self.selected.needs_setup) {
            ui.progress("Running the project's setup");
            let (project, browser) = (&self.selected, &self.browser);
            Proof {
                runner,
                project,
                base_url: &self.base_url,
                browser,
                arguments: &options.runner.rest,
            }
            .run_setup()
            .await?;
        }
        Ok(app)
    }

    /// Opens a page with the same options and sign-in state as a chain's, but driven over CDP.
    pub async fn open_page(&self) -> Result<(Browser, Page)> {
        let options = &self.selected.options;
        let browser = Browser::launch(&self.browser, &options.launch_options).await?;
        let engine = self.installation.selector_engine(&browser, &self.origin).await?.0;
        let page = Page::open(&browser, options, &engine, &self.origin).await?;
        if let Ok(state) = serde_json::from_value::<StorageState>(
            self.player_config()?["context"]["storageState"].take(),
        ) {
            page.restore_storage(&state).await?;
        }
        Ok((browser, page))
    }

    /// The launch and context options for `js/chain/player.cjs`.
    pub fn player_config(&self) -> Result<Value> {
        let mut context: Map<String, Value> = self.selected.all_options.clone();
        let mut launch = context
            .get("launchOptions")
            .filter(|given| given.is_object())
            .cloned()
            .unwrap_or(json!({}));
        if !self.browser.is_playwright_default {
            launch["executablePath"] = json!(self.browser.path);
        }
        context.retain(|key, _| !NON_CONTEXT_OPTIONS.contains(&key.as_str()));
        context.insert("baseURL".to_owned(), json!(self.base_url));
        context.entry("locale").or_insert(json!("en-US"));
        let stored = context
            .get("storageState")
            .and_then(Value::as_str)
            .map(|path| self.project.root.join(path));
        if let Some(path) = self.storage_state_override.clone().or(stored) {
            StorageState::read(&path)?;
            context.insert(
                "storageState".to_owned(),
                serde_json::from_str(&crate::sys::files::read_text(&path)?).unwrap_or_default(),
            );
        }
        let spelled = |host: &str| {
            let mut other =
                ::url::Url::parse(&self.origin).ok().filter(|_| url::is_local(&self.origin))?;
            other.set_host(Some(host)).ok().and(url::origin(other.as_str()))
        };
        let origins: Vec<String> = ["localhost", "127.0.0.1", "[::1]"]
            .into_iter()
            .filter_map(spelled)
            .chain([self.origin.clone()])
            .collect();
        Ok(
            json!({ "launch": launch, "cdp": self.browser.remote, "connect": self.selected.all_options.get("connectOptions"), "context": context, "origins": origins, "testIdAttribute": self.selected.options.test_id_attribute() }),
        )
    }
}
