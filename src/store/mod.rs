//! Reads and writes the small, versioned JSON files that tenure keeps under `.tenure/`.

mod attempts;
mod baseline;
pub mod edits;
mod file;
mod heal_log;
pub mod history;
mod known;
mod manifest;
mod repairs;
pub mod shard;
pub mod v1;

use std::fs::File;
use std::path::{Path, PathBuf};

pub use attempts::AttemptCounter;
pub use baseline::{
    Baseline, LocatorObservation, VerifiedLocator, baseline_file, baseline_files,
    read_verified_locators,
};
pub use file::{json_files, read, write_json};
pub use heal_log::{HealLog, HealLogEntry, Screenshot};
pub use known::{FindingCounts, KnownFindings};
pub use manifest::{Manifest, SyncStatus};
pub use repairs::{Alternative, PendingRepair, Rejections, RepairStore, StoredEdit};

use crate::sys::error::{Error, Result};
use crate::sys::files;

/// The part of `.tenure/` that git ignores.
pub fn local_folder(root: &Path) -> Result<PathBuf> {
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

/// The path in `folder` of the data for a source file, which may be outside the project.
fn path_for_source(folder: &Path, source: &str) -> PathBuf {
    let parts = source.split('/').filter(|part| !part.is_empty());
    let inside = parts
        .map(|part| if part == ".." { "__".to_owned() } else { part.replace([':', '\\'], "_") });
    folder.join(inside.collect::<Vec<_>>().join("/") + ".json")
}

/// The name of the file for the repair or run with this id.
fn file_name(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric(), "_") + ".json"
}

#[cfg(test)]
pub mod tests;
