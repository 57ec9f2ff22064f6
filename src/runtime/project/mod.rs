//! The user's Playwright project: where it is, what its config says, and running it.

mod app;
mod config;
mod installation;
mod origin;
mod proof;
mod runner;
mod setup;
mod standalone_browser;
mod uploads;
mod verbatim;

use std::path::{Path, PathBuf};

pub use app::{AppUnderTest, check_listening};
pub use config::{PlaywrightConfig, ProjectConfig};
pub use installation::PlaywrightInstallation;
pub use origin::choose_origin;
pub use proof::{Proof, ProofFailure};
pub use runner::PlaywrightRunner;
pub use setup::{ignore_build_output, set_up};
pub use standalone_browser::StandaloneBrowser;
pub use uploads::find_upload;
pub use verbatim::VerbatimRunner;

use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};

const CONFIG_EXTENSIONS: [&str; 6] = ["ts", "js", "mts", "mjs", "cts", "cjs"];

/// The Playwright config directly in `folder`.
pub fn find_config_in(folder: &Path) -> Option<PathBuf> {
    let files =
        CONFIG_EXTENSIONS.map(|extension| folder.join(format!("playwright.config.{extension}")));
    files.into_iter().find(|file| file.is_file())
}

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    /// `None` until a project has been set up here.
    pub config_file: Option<PathBuf>,
}

/// The arguments after `--`, with `--config` and `--project` separated from the rest.
#[derive(Clone, Debug, Default)]
pub struct RunnerArguments {
    pub config: Option<PathBuf>,
    pub projects: Vec<String>,
    pub rest: Vec<String>,
}

impl RunnerArguments {
    pub fn parse(arguments: &[String]) -> Self {
        let mut parsed = Self::default();
        let mut remaining = arguments.iter();
        while let Some(argument) = remaining.next() {
            let (option, inline) =
                argument.split_once('=').map_or((&**argument, None), |(o, v)| (o, Some(v)));
            let mut value =
                || inline.or_else(|| remaining.next().map(String::as_str)).map(str::to_owned);
            match option {
                "-c" | "--config" => parsed.config = value().map(PathBuf::from),
                "--project" => parsed.projects.extend(value()),
                _ => parsed.rest.push(argument.clone()),
            }
        }
        parsed
    }

    /// Removes an option from `rest`, and returns its value.
    pub fn take(&mut self, option: &str) -> Option<String> {
        let at = self.rest.iter().rposition(|each| each.split('=').next() == Some(option))?;
        let inline = self.rest.remove(at).split_once('=').map(|(_, value)| value.to_owned());
        inline.or_else(|| {
            Some(if at < self.rest.len() { self.rest.remove(at) } else { String::new() })
        })
    }
}

impl Project {
    /// The nearest config from `folder` up to the root of its package or repository.
    pub fn find(folder: &Path, named: Option<&Path>) -> Result<Self> {
        let mut config_file = None;
        if let Some(named) = named {
            let path =
                std::path::absolute(folder.join(named)).map_err(Error::file("read", named))?;
            let path = files::normalize_path(&path);
            let found = if path.is_file() { Some(path) } else { find_config_in(&path) };
            config_file = Some(found.ok_or_else(|| {
                Error::Usage(format!("there is no Playwright config at {}", named.display()))
            })?);
        }
        for above in folder.ancestors() {
            config_file = config_file.or_else(|| find_config_in(above));
            if above.join("package.json").exists() || above.join(".git").exists() {
                break;
            }
        }
        let root = config_file.as_deref().and_then(Path::parent).unwrap_or(folder).to_owned();
        Ok(Self { root, config_file })
    }

    /// Like `find`, but also searches subfolders for a single config, as in a monorepo.
    pub fn find_existing(folder: &Path, named: Option<&Path>) -> Result<Self> {
        let mut project = Self::find(folder, named)?;
        if project.config_file.is_none() {
            let is_searched = |entry: &walkdir::DirEntry| {
                let name = entry.file_name().to_string_lossy();
                entry.depth() == 0 || !name.starts_with('.') && name != "node_modules"
            };
            let entries =
                walkdir::WalkDir::new(folder).max_depth(4).sort_by_file_name().into_iter();
            let below: Vec<PathBuf> = entries
                .filter_entry(is_searched)
                .flatten()
                .map(walkdir::DirEntry::into_path)
                .filter(|path| path.file_stem().is_some_and(|stem| stem == "playwright.config"))
                .collect();
            match &below[..] {
                [] => {}
                [only] => project = Self::find(folder, Some(only))?,
                several => {
                    let names: Vec<String> =
                        several.iter().map(|path| files::relative(path, folder)).collect();
                    return Err(Error::Usage(format!(
                        "there are several Playwright configs ({}); name one with -- --config FILE",
                        names.join(", ")
                    )));
                }
            }
        }
        // Tests report their files by their real paths.
        project.root = project.root.real_path().map_err(Error::file("read", &project.root))?;
        Ok(project)
    }

    /// An empty folder for a failure's screenshot and snapshot, which git ignores.
    pub fn fresh_evidence_folder(&self, name: &str) -> Result<PathBuf> {
        self.clear_evidence(name);
        self.evidence_path(name)
    }

    /// The evidence folder for `name`, without clearing it.
    pub fn evidence_path(&self, name: &str) -> Result<PathBuf> {
        let evidence = self.root.join(".tenure/evidence");
        files::write(&evidence.join(".gitignore"), "*\n")?;
        Ok(evidence.join(name))
    }

    pub fn clear_evidence(&self, name: &str) {
        let _ = std::fs::remove_dir_all(self.root.join(".tenure/evidence").join(name));
    }
}
