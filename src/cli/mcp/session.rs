//! Implements the MCP tools. Most run a CLI command and return its JSON.
//!
//! The origin and the reset command are fixed when the server starts: no tool can change them.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::tools;
use crate::cli::args::{
    FlowArguments, GenerateArguments, GraduateArguments, ModelArguments, OracleArguments,
    ProofArguments,
};
use crate::cli::console::Console;
use crate::cli::output::{Output, display_path};
use crate::cli::{check, generate, run_graduate, settings};
use crate::commands::heal::AgentSubmission;
use crate::formats::recording;
use crate::runtime::cdp::StorageState;
use crate::runtime::chain::PageInspector;
use crate::store::history;
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// Page outlines are truncated to fit in an agent's context.
const MAX_OUTLINE_CHARS: usize = 20_000;

pub struct McpSession<'a> {
    pub folder: &'a Path,
    pub console: &'a Console,
    pub root: PathBuf,
    initial_flow: &'a FlowArguments,
    /// The initial flags, with the loaded browser profile applied.
    pub flow: FlowArguments,
    inspector: Option<PageInspector>,
    /// Submitted repairs that are neither written nor rejected yet.
    pub submissions: Vec<Rc<AgentSubmission>>,
}

pub fn parse_arguments<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_json::from_value(arguments).map_err(|error| {
        Error::Usage(format!("the arguments do not fit the tool's schema: {error}"))
    })
}

pub fn json_output(json: Value) -> Result<Output> {
    Ok(Output { json, ..Output::default() })
}

pub fn truncate_outline(outline: &str) -> String {
    tenure_core::text::excerpt(outline, MAX_OUTLINE_CHARS)
}

pub fn no_model() -> ModelArguments {
    ModelArguments { no_model: true, ..ModelArguments::default() }
}

impl<'a> McpSession<'a> {
    pub fn new(flow: &'a FlowArguments, folder: &'a Path, console: &'a Console) -> Result<Self> {
        Ok(Self {
            folder,
            console,
            root: settings::project_root(&flow.playwright, folder)?,
            initial_flow: flow,
            flow: flow.clone(),
            inspector: None,
            submissions: Vec::new(),
        })
    }

    /// Resolves a path, and fails if it or a symlink under it leads outside the project.
    pub fn resolve_project_path(&self, given: &str) -> Result<PathBuf> {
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
            "load_browser_profile" => self.load_profile(parse_arguments(arguments)?).await,
            "get_chain" => self.get_chain(&parse_arguments::<tools::File>(arguments)?.path),
            "navigate" => {
                let tools::Navigate { url } = parse_arguments(arguments)?;
                self.open_page().await?.navigate(&url).await?;
                self.snapshot().await
            }
            "snapshot" => self.snapshot().await,
            "try_locator" => self.try_locator(parse_arguments(arguments)?).await,
            "check" => {
                let tools::Check { paths } = parse_arguments(arguments)?;
                let paths: Result<Vec<_>> =
                    paths.iter().map(|path| self.resolve_project_path(path)).collect();
                json_output(check::run_to_json(&paths?, self.folder, &self.root)?)
            }
            running => {
                // Close the open page: its web server would conflict with the tests' own.
                self.inspector = None;
                match running {
                    "get_failures" => self.get_failures(parse_arguments(arguments)?).await,
                    "submit_repair" => self.submit_repair(parse_arguments(arguments)?).await,
                    "graduate" => self.graduate(parse_arguments(arguments)?).await,
                    _ => self.generate(&parse_arguments::<tools::File>(arguments)?.path).await,
                }
            }
        }
    }

    async fn open_page(&mut self) -> Result<&PageInspector> {
        let inspector = match self.inspector.take() {
            Some(open) => open,
            None => {
                let options = settings::for_chain(&self.flow, &Default::default(), self.folder)?;
                PageInspector::open(&options, self.console).await?
            }
        };
        Ok(self.inspector.insert(inspector))
    }

    fn current_page(&self) -> Result<&PageInspector> {
        self.inspector
            .as_ref()
            .ok_or_else(|| Error::Usage("no page is open; call navigate first".to_owned()))
    }

    async fn load_profile(
        &mut self,
        tools::Profile { storage_state, project }: tools::Profile,
    ) -> Result<Output> {
        let mut flow = self.initial_flow.clone();
        if let Some(given) = &storage_state {
            let path = self.resolve_project_path(given)?;
            StorageState::read(&path)?;
            flow.storage_state = Some(path);
        }
        flow.playwright.splice(0..0, project.iter().map(|name| format!("--project={name}")));
        let before = std::mem::replace(&mut self.flow, flow);
        self.inspector = None;
        let origin = self.open_page().await.map(|inspector| inspector.origin().to_owned());
        let origin = origin.inspect_err(|_| self.flow = before)?;
        json_output(json!({ "origin": origin, "storage_state": storage_state, "project": project }))
    }

    fn get_chain(&self, given: &str) -> Result<Output> {
        let path = self.resolve_project_path(given)?;
        let text = files::read_text(&path)?;
        let (flow, _) = recording::read_chain(&path, &text)?;
        let chain =
            history::redact_chain(&serde_json::from_str(&text).unwrap_or_default(), &flow.steps);
        json_output(json!({ "path": display_path(&path, self.folder), "chain": chain }))
    }

    async fn snapshot(&self) -> Result<Output> {
        json_output(json!({ "page": truncate_outline(&self.current_page()?.outline().await?) }))
    }

    async fn try_locator(&self, tools::Try { locator }: tools::Try) -> Result<Output> {
        let locator = AgentSubmission::parse_locator(&locator).map_err(|_| {
            Error::Usage("expected a single locator, with no other code".to_owned())
        })?;
        let (count, elements) = self.current_page()?.try_locator(&locator).await?;
        let each = elements.iter().map(|each| json!({ "element": each.element, "visible": each.is_visible, "suggestion": each.suggestion }));
        json_output(json!({ "count": count, "elements": each.collect::<Vec<_>>() }))
    }

    /// Never overwrites an edited file or accepts a proposed oracle: only a person may do that.
    async fn graduate(&self, arguments: tools::Graduate) -> Result<Output> {
        let tools::Graduate { path, name, expect_text, expect_url, forbid_text, forbid_url } =
            arguments;
        let flags = GraduateArguments {
            proof: ProofArguments::from_environment(),
            share_sign_in: false,
            recordings: vec![self.resolve_project_path(&path)?],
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
        Ok(run_graduate(&flags, self.folder, self.console).await)
    }

    async fn generate(&self, path: &str) -> Result<Output> {
        let flags = GenerateArguments {
            proof: ProofArguments::from_environment(),
            specs: vec![self.resolve_project_path(path)?],
            check: false,
            lint: false,
            force: false,
            templates: None,
            flow: self.flow.clone(),
            model: no_model(),
        };
        generate::run(&flags, false, self.folder, self.console).await
    }
}
