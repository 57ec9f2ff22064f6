//! What each tool does. Most are a command of the command line, and answer with its JSON.
//!
//! The origin and the reset are those that the server was started with: no tool can set them.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::tools;
use crate::cli::arguments::{
    FlowArguments, GenerateArguments, GraduateArguments, ModelArguments, OracleArguments,
};
use crate::cli::console::Console;
use crate::cli::output::{Output, shown};
use crate::cli::{check, generation, graduate, settings};
use crate::commands::heal::Submission;
use crate::formats::recording;
use crate::runtime::cdp::StorageState;
use crate::runtime::chain::Tour;
use crate::runtime::project::{Project, RunnerArguments};
use crate::store::history;
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// In characters. An agent's context is not endless.
const LONGEST_OUTLINE: usize = 20_000;

pub struct Session<'a> {
    pub folder: &'a Path,
    pub console: &'a Console,
    pub root: PathBuf,
    started_with: &'a FlowArguments,
    /// With the profile that is loaded.
    pub flow: FlowArguments,
    tour: Option<Tour>,
    /// Those that are neither written nor rejected.
    pub submissions: Vec<Rc<Submission>>,
}

fn parsed<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_json::from_value(arguments).map_err(|error| {
        Error::Usage(format!("the arguments do not fit the tool's schema: {error}"))
    })
}

pub fn answer(json: Value) -> Result<Output> {
    Ok(Output { json, ..Output::default() })
}

pub fn shortened(outline: &str) -> String {
    tenure_core::text::excerpt(outline, LONGEST_OUTLINE)
}

pub fn no_model() -> ModelArguments {
    ModelArguments { no_model: true, ..ModelArguments::default() }
}

impl<'a> Session<'a> {
    pub fn new(flow: &'a FlowArguments, folder: &'a Path, console: &'a Console) -> Result<Self> {
        let root = Project::find_existing(
            folder,
            RunnerArguments::parse(&flow.playwright).config.as_deref(),
        )?
        .root;
        Ok(Self {
            folder,
            console,
            root,
            started_with: flow,
            flow: flow.clone(),
            tour: None,
            submissions: Vec::new(),
        })
    }

    /// Links are followed, so none leads out.
    pub fn inside(&self, given: &str) -> Result<PathBuf> {
        let path = self.folder.join(given);
        let is_own =
            |path: &Path| files::is_inside(path, &self.root) || files::is_inside(path, self.folder);
        let mut links = walkdir::WalkDir::new(&path)
            .max_depth(3)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "node_modules")
            .flatten()
            .filter(walkdir::DirEntry::path_is_symlink);
        match is_own(&path) && links.all(|link| is_own(link.path())) {
            true => Ok(path),
            false => Err(Error::Usage(format!(
                "{given} is outside the project, or has a link that leads out of it"
            ))),
        }
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) -> Result<Output> {
        match tool {
            "load_browser_profile" => self.load_profile(parsed(arguments)?).await,
            "get_chain" => self.chain(&parsed::<tools::File>(arguments)?.path),
            "navigate" => {
                let tools::Navigate { url } = parsed(arguments)?;
                self.tour().await?.navigate(&url).await?;
                self.snapshot().await
            }
            "snapshot" => self.snapshot().await,
            "try_locator" => self.try_locator(parsed(arguments)?).await,
            "check" => {
                let paths: Result<Vec<_>> = parsed::<tools::Check>(arguments)?
                    .paths
                    .iter()
                    .map(|path| self.inside(path))
                    .collect();
                answer(check::as_json(&paths?, self.folder, &self.root)?)
            }
            running => {
                // Its web server would be in the way of the tests' own.
                self.tour = None;
                match running {
                    "get_failures" => self.failures(parsed(arguments)?).await,
                    "submit_repair" => self.submit(parsed(arguments)?).await,
                    "graduate" => self.graduate(parsed(arguments)?).await,
                    _ => self.generate(&parsed::<tools::File>(arguments)?.path).await,
                }
            }
        }
    }

    async fn tour(&mut self) -> Result<&Tour> {
        let tour = match self.tour.take() {
            Some(open) => open,
            None => {
                Tour::begin(
                    &settings::for_chain(&self.flow, &Default::default(), self.folder)?,
                    self.console,
                )
                .await?
            }
        };
        Ok(self.tour.insert(tour))
    }

    fn open_page(&self) -> Result<&Tour> {
        self.tour
            .as_ref()
            .ok_or_else(|| Error::Usage("no page is open; call navigate first".to_owned()))
    }

    async fn load_profile(
        &mut self,
        tools::Profile { storage_state, project }: tools::Profile,
    ) -> Result<Output> {
        let mut flow = self.started_with.clone();
        if let Some(path) = storage_state.as_deref().map(|path| self.inside(path)).transpose()? {
            StorageState::read(&path)?;
            flow.storage_state = Some(path);
        }
        flow.playwright.splice(0..0, project.iter().map(|name| format!("--project={name}")));
        let before = std::mem::replace(&mut self.flow, flow);
        self.tour = None;
        let origin = self.tour().await.map(|tour| tour.origin().to_owned());
        let origin = origin.inspect_err(|_| self.flow = before)?;
        answer(json!({ "origin": origin, "storage_state": storage_state, "project": project }))
    }

    fn chain(&self, given: &str) -> Result<Output> {
        let path = self.inside(given)?;
        let text = files::read_text(&path)?;
        let (flow, _) = recording::read_chain(&path, &text)?;
        let chain =
            history::without_secrets(&serde_json::from_str(&text).unwrap_or_default(), &flow.steps);
        answer(json!({ "path": shown(&path, self.folder), "chain": chain }))
    }

    async fn snapshot(&self) -> Result<Output> {
        answer(json!({ "page": shortened(&self.open_page()?.outline().await?) }))
    }

    async fn try_locator(&self, tools::Try { locator }: tools::Try) -> Result<Output> {
        let locator = Submission::locator(&locator)
            .map_err(|_| Error::Usage("that is not a locator alone".to_owned()))?;
        let (count, seen) = self.open_page()?.try_locator(&locator).await?;
        let each = seen.iter().map(|each| json!({ "element": each.element, "visible": each.is_visible, "suggestion": each.suggestion }));
        answer(json!({ "count": count, "elements": each.collect::<Vec<_>>() }))
    }

    /// No tool overwrites an edited file or accepts a proposed oracle: those are a person's to decide.
    async fn graduate(
        &self,
        tools::Graduate { path, name, expect_text, expect_url, forbid_text, forbid_url }: tools::Graduate,
    ) -> Result<Output> {
        let flags = GraduateArguments {
            recordings: vec![self.inside(&path)?],
            flow: FlowArguments {
                oracle: OracleArguments { expect_text, expect_url, forbid_text, forbid_url },
                ..self.flow.clone()
            },
            history: Default::default(),
            unripe: false,
            accept_derived: false,
            force: false,
            templates: None,
            name,
        };
        Ok(graduate(&flags, self.folder, self.console).await)
    }

    async fn generate(&self, path: &str) -> Result<Output> {
        let flags = GenerateArguments {
            specs: vec![self.inside(path)?],
            check: false,
            force: false,
            templates: None,
            flow: self.flow.clone(),
            model: no_model(),
        };
        generation::run(&flags, self.folder, self.console).await
    }
}
