//! What tenure keeps under `.tenure/` about a suite: small, versioned files of plain JSON.

mod attempts;
mod baseline;
pub mod edits;
mod heals;
pub mod history;
mod known;
mod ledger;
mod repairs;
pub mod shard;

use std::fs::File;
use std::path::{Path, PathBuf};

pub use attempts::Attempts;
pub use baseline::{Baseline, Observation, Verified, baseline_file, baseline_files, verified_in};
pub use heals::{Heal, Heals, Picture};
pub use known::{Known, Tally};
pub use ledger::{Ledger, Standing};
pub use repairs::{Edit, Pending, Repairs};
use serde::de::DeserializeOwned;

use crate::sys::error::{Error, Result};
use crate::sys::files::{self, remove};

pub const VERSION: u32 = 1;

/// The part of `.tenure/` that git ignores.
fn local_folder(root: &Path) -> Result<PathBuf> {
    let folder = root.join(".tenure/local");
    if !folder.join(".gitignore").exists() {
        files::write(&folder.join(".gitignore"), "*\n")?;
    }
    Ok(folder)
}

/// Held from reading a file to writing it. The system releases it if the process dies.
pub struct Lock {
    _file: File,
}

impl Lock {
    pub fn take(root: &Path) -> Result<Self> {
        let path = local_folder(root)?.join("lock");
        let file = File::options().create(true).append(true).open(&path);
        let file =
            file.and_then(|file| file.lock().map(|()| file)).map_err(Error::file("lock", &path))?;
        Ok(Self { _file: file })
    }
}

/// `fix` is the next step if the file is damaged.
pub fn read<T: DeserializeOwned>(path: &Path, fix: &'static str) -> Result<T> {
    let text = files::read_text(path)?;
    if let Some(line) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
        return Err(Error::input(path, Some(line + 1), "it has a merge conflict", fix));
    }
    let damaged = |error: serde_json::Error| {
        Error::input(path, Some(error.line()), files::json_problem(&error), fix)
    };
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Versioned { version } = serde_json::from_str(&text).map_err(damaged)?;
    if version > VERSION {
        return Err(Error::newer(path, version));
    }
    serde_json::from_str(&text).map_err(damaged)
}

pub fn write(path: &Path, content: impl serde::Serialize) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        content: T,
    }
    files::write(
        path,
        serde_json::to_string_pretty(&Versioned { version: VERSION, content }).unwrap_or_default()
            + "\n",
    )
}

/// The file in `folder` that is about a source file, which may be outside the project.
fn file_about(folder: &Path, source: &str) -> PathBuf {
    let parts = source.split('/').filter(|part| !part.is_empty());
    let inside = parts
        .map(|part| if part == ".." { "__".to_owned() } else { part.replace([':', '\\'], "_") });
    folder.join(inside.collect::<Vec<_>>().join("/") + ".json")
}

pub fn json_files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let is_json = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "json") && path.is_file()
    };
    entries.map(walkdir::DirEntry::into_path).filter(is_json).collect()
}
