//! Where a chain is played: its project, if there is one, and the origin, Playwright and browser.

use std::path::PathBuf;

use serde_json::{Map, Value, json};
use tenure_core::flow::{Flow, url};

use super::Options;
use crate::runtime::cdp::{Browser, Executable, Page, StorageState, find_executable};
use crate::runtime::project::{
    App, Config, Installation, Project, Proof, Runner, Selected, choose_origin,
};
use crate::sys::error::Result;
use crate::sys::files::RealPath;
use crate::sys::ui::Audience;

/// Options of a config's `use` that are for the test runner, or that a chain must not have.
const NOT_FOR_A_CONTEXT: [&str; 7] =
    ["launchOptions", "connectOptions", "recordVideo", "recordHar", "trace", "video", "screenshot"];

pub struct Venue {
    pub project: Project,
    pub installation: Installation,
    pub origin: String,
    pub base_url: String,
    /// `None` in a folder with no Playwright config.
    configured: Option<(Runner, Config)>,
    selected: Selected,
    browser: Executable,
    own_state: Option<PathBuf>,
}

impl Venue {
    pub async fn prepare(
        mut project: Project,
        flow: &Flow,
        options: &Options,
        audience: &dyn Audience,
    ) -> Result<Self> {
        let (mut configured, mut selected) = (None, Selected::default());
        let installation = match &project.config_file {
            Some(file) => {
                let runner = Runner::new(file).await?;
                let config = Config::load(&runner, "chain.spec.ts").await?;
                selected = config.for_chains(&options.runner.projects)?;
                configured.insert((runner, config)).0.installation.clone()
            }
            None => {
                match Installation::find(&project.root).await? {
                    Some(found) => found,
                    None => {
                        audience.announce(&format!("There is no Playwright here, so the one in the user's cache is used: {}", Installation::PINNED));
                        Installation::pinned().await?
                    }
                }
            }
        };
        project.root = project.root.real().unwrap_or(project.root);
        let (given, in_config) =
            (options.base_url.as_deref(), selected.options.base_url.as_deref());
        let origin = choose_origin(&flow, given.or(in_config).and_then(url::origin), audience)?;
        flow.clone().rebase(&origin)?;
        let path = given.map(url::path).filter(|path| path != "/").or(in_config.map(url::path));
        let named = selected.options.launch_options.executable_path.as_deref();
        let browser = match &options.cdp {
            Some(address) => Executable::remote(address),
            None => match find_executable(named, Installation::browser(&installation.test)).await {
                // Playwright then starts none.
                Err(_) if selected.all_options.contains_key("connectOptions") => {
                    Executable::at(PathBuf::new(), true)
                }
                found => found?,
            },
        };
        let own_state = options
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
            own_state,
        })
    }

    /// The caller stops it when the run is over.
    pub async fn fresh_app(&self, options: &Options, audience: &dyn Audience) -> Result<App> {
        let servers = self
            .configured
            .as_ref()
            .filter(|(_, config)| config.has_web_server)
            .map(|(runner, _)| runner);
        let reset = options.reset.as_deref().map(|script| (script, &*options.folder));
        let app =
            App::fresh(servers, &self.origin, reset, &self.selected.options, audience).await?;
        if let Some((runner, _)) = self.configured.as_ref().filter(|_| self.selected.needs_setup) {
            audience.progress("Running the project's setup");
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

    /// A page that starts out as a chain's would, but is driven by tenure itself.
    pub async fn open_page(&self) -> Result<(Browser, Page)> {
        let options = &self.selected.options;
        let browser = Browser::launch(&self.browser, &options.launch_options).await?;
        let engine = self.installation.engine_for(&browser, &self.origin).await?.0;
        let page = Page::open(&browser, options, &engine, &self.origin).await?;
        if let Ok(state) =
            serde_json::from_value::<StorageState>(self.order()?["context"]["storageState"].take())
        {
            page.restore(&state).await?;
        }
        Ok((browser, page))
    }

    /// What `js/chain/player.cjs` starts its browser with.
    pub fn order(&self) -> Result<Value> {
        let mut context: Map<String, Value> = self.selected.all_options.clone();
        let mut launch = context
            .get("launchOptions")
            .filter(|given| given.is_object())
            .cloned()
            .unwrap_or(json!({}));
        if !self.browser.is_playwrights {
            launch["executablePath"] = json!(self.browser.path);
        }
        context.retain(|key, _| !NOT_FOR_A_CONTEXT.contains(&key.as_str()));
        context.insert("baseURL".to_owned(), json!(self.base_url));
        context.entry("locale").or_insert(json!("en-US"));
        let stored = context
            .get("storageState")
            .and_then(Value::as_str)
            .map(|path| self.project.root.join(path));
        if let Some(path) = self.own_state.clone().or(stored) {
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
