//! Reads and writes the small, versioned JSON files that tenure keeps under `.tenure/`.

mod attempts;
mod baseline;
pub mod edits;
mod heal_log;
pub mod history;
mod known;
mod manifest;
mod repairs;
pub mod shard;

use std::fs::File;
use std::path::{Path, PathBuf};

pub use attempts::AttemptCounter;
pub use baseline::{
    Baseline, LocatorObservation, VerifiedLocator, baseline_file, baseline_files,
    read_verified_locators,
};
pub use heal_log::{HealLog, HealLogEntry, Screenshot};
pub use known::{FindingCounts, KnownFindings};
pub use manifest::{Manifest, SyncStatus};
pub use repairs::{PendingRepair, RepairStore, StoredEdit};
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
pub struct StoreLock {
    _file: File,
}

impl StoreLock {
    pub fn acquire(root: &Path) -> Result<Self> {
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
        Error::input(path, Some(error.line()), files::describe_json_error(&error), fix)
    };
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Versioned { version } = serde_json::from_str(&text).map_err(damaged)?;
    if version > VERSION {
        return Err(Error::unsupported_format(path, version));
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

/// The path in `folder` of the data for a source file, which may be outside the project.
fn path_for_source(folder: &Path, source: &str) -> PathBuf {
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
