//! Temporary folders and files that only their owner can read.
//!
//! A run holds a lock in each of its folders. The system releases it however the run ends, so the
//! next run can tell what a killed one left from what a live one is using.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use tempfile::TempDir;

use crate::sys::error::{Error, Result};
use crate::sys::files::RealPath;

const PREFIX: &str = "tenure-";
const LOCK: &str = "lock";
/// Lists what the run created outside the folder, as one JSON array of paths on each line.
const CREATED: &str = "created.jsonl";

/// Removed on drop, or else by the next run.
pub struct TempFolder {
    path: PathBuf,
    // In this order: Windows does not remove a folder that has an open file.
    _lock: File,
    _folder: TempDir,
}

/// A temporary file in the user's project. Dropping it also removes the folders created for it.
pub struct HiddenFile {
    /// The file, then those folders, innermost first.
    created: Vec<PathBuf>,
}

impl TempFolder {
    pub fn new() -> Result<Self> {
        static CLEARED: Once = Once::new();
        let parent = std::env::temp_dir();
        CLEARED.call_once(|| clear_abandoned(&parent));
        Self::new_in(&parent).map_err(Error::file("write in", &parent))
    }

    fn new_in(parent: &Path) -> io::Result<Self> {
        let folder = private_folder(parent, PREFIX)?;
        let path = folder.path().real_path()?;
        // The lock gets its name only once it is held, so no other run can find it free.
        let unnamed = path.join("lock.new");
        let lock = private_file().open(&unnamed)?;
        if lock.lock().is_ok() {
            fs::rename(unnamed, path.join(LOCK))?;
        }
        Ok(Self { path, _lock: lock, _folder: folder })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Creates an empty file, or empties it.
    pub fn create(&self, name: &str) -> Result<File> {
        let file = private_file().truncate(true).open(self.join(name));
        file.map_err(Error::file("write in", &self.path))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let written = self.create(name)?.write_all(content.as_ref());
        written.map(|()| self.join(name)).map_err(Error::file("write in", &self.path))
    }

    /// `None` if the file is not there yet.
    pub fn read_json<T: serde::de::DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.join(name)).ok()?).ok()
    }

    pub fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.join(name));
    }

    /// Writes a file in `folder`, under a name that matches no test pattern and ends in `suffix`.
    pub fn write_hidden(&self, folder: &Path, suffix: &str, content: &str) -> Result<HiddenFile> {
        let own_name = self.path.file_name().unwrap_or_default().display();
        let path = folder.join(format!(".{own_name}{suffix}"));
        let new_folders = folder.ancestors().take_while(|each| !each.exists());
        let created = [&*path].into_iter().chain(new_folders).map(Path::to_owned).collect();
        let file = HiddenFile { created };
        let write = || {
            let mut list = private_file().append(true).open(self.join(CREATED))?;
            writeln!(list, "{}", serde_json::to_string(&file.created).unwrap_or_default())?;
            fs::create_dir_all(folder)?;
            private_file().create_new(true).open(&path)?.write_all(content.as_bytes())
        };
        write().map_err(Error::file("write in", folder))?;
        Ok(file)
    }
}

impl HiddenFile {
    pub fn path(&self) -> &Path {
        &self.created[0]
    }
}

impl Drop for HiddenFile {
    fn drop(&mut self) {
        for path in &self.created {
            // A folder stays if it has other files by now.
            let _ = if name_starts_with(path, &format!(".{PREFIX}")) {
                fs::remove_file(path)
            } else {
                fs::remove_dir(path)
            };
        }
    }
}

/// A new folder that is left for the user. It has no lock, so no run removes it.
pub fn kept_folder(prefix: &str) -> Result<PathBuf> {
    let parent = std::env::temp_dir();
    private_folder(&parent, prefix).map(TempDir::keep).map_err(Error::file("write in", &parent))
}

fn private_folder(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir_in(parent)
}

fn private_file() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true);
    options
}

/// Removes the folders of killed runs, and the files that those runs left in projects.
fn clear_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let folder = entry.path();
        let is_abandoned = name_starts_with(&folder, PREFIX)
            && entry.metadata().is_ok_and(|metadata| is_own_folder(&metadata))
            && File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok());
        if !is_abandoned {
            continue;
        }
        tracing::debug!("removing {}, which a killed run left", folder.display());
        for line in fs::read_to_string(folder.join(CREATED)).unwrap_or_default().lines().rev() {
            drop(HiddenFile { created: serde_json::from_str(line).unwrap_or_default() });
        }
        let _ = fs::remove_dir_all(folder);
    }
}

fn name_starts_with(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
}

fn is_own_folder(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(metadata) != rustix::process::geteuid().as_raw() {
        return false;
    }
    metadata.is_dir()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn only_the_owner_can_read_temporary_folders_and_files() {
        use std::os::unix::fs::PermissionsExt;
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        let folder = TempFolder::new().unwrap();
        let hidden = folder.write_hidden(&folder.join("tests"), ".ts", "").unwrap();
        assert_eq!(mode(folder.path()), 0o700);
        assert_eq!(mode(&folder.write("settings.json", "token").unwrap()), 0o600);
        assert_eq!(mode(hidden.path()), 0o600);
    }

    #[test]
    fn what_a_killed_run_left_is_cleared_and_a_live_runs_files_stay() {
        let parent = TempFolder::new().unwrap();
        let project = parent.join("project");
        let live = TempFolder::new_in(parent.path()).unwrap();
        let in_use = live.write_hidden(&project, ".config.ts", "").unwrap();
        let kept = private_folder(parent.path(), "tenure-demo-").unwrap();
        let killed = TempFolder::new_in(parent.path()).unwrap();
        let wrapper = killed.write_hidden(&project, ".config.ts", "").unwrap();
        let _test = killed.write_hidden(&project.join("tests/new"), ".ts", "").unwrap();
        // After a kill, the lock file is there and nobody holds it.
        killed.remove(LOCK);
        killed.write(LOCK, "").unwrap();

        clear_abandoned(parent.path());
        assert!(!killed.path().exists() && !wrapper.path().exists());
        assert!(!project.join("tests").exists());
        assert!(live.path().exists() && in_use.path().exists() && kept.path().exists());
    }
}
