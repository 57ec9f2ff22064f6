//! Finds the user's Playwright project.

use std::path::{Path, PathBuf};

use crate::sys::error::{Error, Result};
use crate::sys::files::{self, RealPath};

const CONFIG: &str = "playwright.config";
/// Component tests can be healed and checked, but a flow never becomes one.
const COMPONENT_CONFIG: &str = "playwright-ct.config";
const CONFIG_EXTENSIONS: [&str; 6] = ["ts", "js", "mts", "mjs", "cts", "cjs"];

/// The Playwright config directly in `folder`.
pub fn find_config_in(folder: &Path) -> Option<PathBuf> {
    config_in(folder, CONFIG).or_else(|| config_in(folder, COMPONENT_CONFIG))
}

fn config_in(folder: &Path, stem: &str) -> Option<PathBuf> {
    let files = CONFIG_EXTENSIONS.map(|extension| folder.join(format!("{stem}.{extension}")));
    files.into_iter().find(|file| file.is_file())
}

/// The nearest config from `folder` up to the root of its package or repository.
fn config_above(folder: &Path, stem: &str) -> Option<PathBuf> {
    for above in folder.ancestors() {
        let found = config_in(above, stem);
        if found.is_some() || above.join("package.json").exists() || above.join(".git").exists() {
            return found;
        }
    }
    None
}

/// The only config in the subfolders of `folder`, as in a monorepo.
fn config_below(folder: &Path, stem: &str) -> Result<Option<PathBuf>> {
    let is_searched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && name != "node_modules"
    };
    let entries = walkdir::WalkDir::new(folder).max_depth(4).sort_by_file_name().into_iter();
    let paths = entries.filter_entry(is_searched).flatten().map(walkdir::DirEntry::into_path);
    let mut found: Vec<_> = paths.filter(|path| path.file_stem() == Some(stem.as_ref())).collect();
    if found.len() > 1 {
        let names: Vec<String> = found.iter().map(|path| files::relative(path, folder)).collect();
        return Err(Error::Usage(format!(
            "there are several Playwright configs ({}); name one with -- --config FILE",
            names.join(", ")
        )));
    }
    Ok(found.pop())
}

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    /// `None` until a project has been set up here.
    pub config_file: Option<PathBuf>,
}

impl Project {
    /// The `named` config, or else the nearest one at or above `folder`.
    pub fn find(folder: &Path, named: Option<&Path>) -> Result<Self> {
        let config_file = match named {
            None => config_above(folder, CONFIG),
            Some(named) => {
                let path = std::path::absolute(folder.join(named));
                let path = files::normalize_path(&path.map_err(Error::file("read", named))?);
                let found = if path.is_file() { Some(path) } else { find_config_in(&path) };
                Some(found.ok_or_else(|| {
                    Error::Usage(format!("there is no Playwright config at {}", named.display()))
                })?)
            }
        };
        let root = config_file.as_deref().and_then(Path::parent).unwrap_or(folder).to_owned();
        Ok(Self { root, config_file })
    }

    /// Like `find`, but also searches subfolders, and then for a config of component tests.
    pub fn find_existing(folder: &Path, named: Option<&Path>) -> Result<Self> {
        let mut project = Self::find(folder, named)?;
        for stem in [CONFIG, COMPONENT_CONFIG] {
            if project.config_file.is_some() {
                break;
            }
            let found = match config_above(folder, stem) {
                None => config_below(folder, stem)?,
                above => above,
            };
            project = Self::find(folder, found.as_deref())?;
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

#[test]
fn a_config_of_component_tests_is_found_where_there_is_no_other() {
    let folder = crate::sys::temp::TempFolder::new().unwrap();
    folder.write("package.json", "{}").unwrap();
    let existing = || Project::find_existing(folder.path(), None).unwrap().config_file;
    let component = folder.write("playwright-ct.config.ts", "").unwrap();
    assert_eq!(existing().as_ref(), Some(&component));
    assert_eq!(find_config_in(folder.path()), Some(component));
    assert_eq!(Project::find(folder.path(), None).unwrap().config_file, None);

    files::write(&folder.join("e2e/playwright.config.js"), "").unwrap();
    assert_eq!(existing(), Some(folder.join("e2e/playwright.config.js")));
}
