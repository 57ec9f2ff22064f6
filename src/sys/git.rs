//! Asks the `git` command about the repository, its index and its objects.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::sys::error::{Error, Result};
use crate::sys::files::RealPath;

pub struct Git {
    pub root: PathBuf,
}

/// A plain file in the index.
pub struct IndexEntry {
    pub path: PathBuf,
    pub blob: String,
    /// The working tree may have something else.
    pub is_dirty: bool,
}

/// A file that differs between `HEAD` and the index, with its blob in each.
pub struct StagedChange {
    pub path: PathBuf,
    pub old: Option<String>,
    pub new: Option<String>,
}

fn spawn_git(folder: &Path, arguments: &[&str]) -> Result<Child> {
    let mut command = Command::new("git");
    command.current_dir(folder).args(arguments).env("GIT_OPTIONAL_LOCKS", "0");
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    piped.spawn().map_err(|error| Error::Git(format!("it could not be started: {error}")))
}

fn wait_for_output(child: Child) -> Result<String> {
    let output = child.wait_with_output().map_err(|error| Error::Git(error.to_string()))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(Error::Git(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
    }
}

impl Git {
    pub fn discover(folder: &Path) -> Result<Self> {
        let top = wait_for_output(spawn_git(folder, &["rev-parse", "--show-toplevel"])?)?;
        let top = Path::new(top.trim_end_matches(['\r', '\n']));
        Ok(Self { root: top.real_path().map_err(Error::file("read", top))? })
    }

    /// Where git looks for hooks, which `core.hooksPath` may change.
    pub fn hooks_dir(&self) -> Result<PathBuf> {
        let path = wait_for_output(spawn_git(&self.root, &["rev-parse", "--git-path", "hooks"])?)?;
        Ok(self.root.join(path.trim_end_matches(['\r', '\n'])))
    }

    /// Whether a hooks folder belongs to this repository alone, unlike one from the global config.
    pub fn owns(&self, folder: &Path) -> Result<bool> {
        let common = wait_for_output(spawn_git(&self.root, &["rev-parse", "--git-common-dir"])?)?;
        let is_local =
            wait_for_output(spawn_git(&self.root, &["config", "--local", "core.hooksPath"])?)
                .is_ok();
        Ok(is_local
            || folder.starts_with(&self.root)
            || folder.starts_with(common.trim_end_matches(['\r', '\n'])))
    }

    /// In a hook, git names the index that is being committed, which need not be the usual one.
    pub fn index(&self) -> Result<(Vec<IndexEntry>, Vec<StagedChange>)> {
        let listed = spawn_git(&self.root, &["ls-files", "--stage", "-v", "-z"])?;
        let dirty =
            spawn_git(&self.root, &["diff-files", "--name-only", "--ignore-submodules", "-z"])?;
        let staged = spawn_git(
            &self.root,
            &[
                "diff",
                "--cached",
                "--raw",
                "--no-abbrev",
                "--no-renames",
                "--ignore-submodules",
                "-z",
            ],
        )?;
        let (listed, dirty, staged) =
            (wait_for_output(listed)?, wait_for_output(dirty)?, wait_for_output(staged)?);
        let dirty: HashSet<&str> = dirty.split('\0').collect();
        let entries = listed.split('\0').filter_map(|record| {
            let (head, path) = record.split_once('\t')?;
            let [tag, mode, blob, "0"] = head.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            // Any tag but H says that git does not look at the working file.
            let is_dirty = tag != "H" || dirty.contains(path);
            mode.starts_with("100").then(|| IndexEntry {
                path: self.root.join(path),
                blob: blob.to_owned(),
                is_dirty,
            })
        });
        let fields: Vec<&str> = staged.split('\0').collect();
        let changes = fields.chunks_exact(2).filter_map(|record| {
            let [old_mode, new_mode, old, new, status] =
                record[0].split(' ').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let blob = |mode: &str, id: &str| {
                mode.trim_start_matches(':').starts_with("100").then(|| id.to_owned())
            };
            (status != "U").then(|| StagedChange {
                path: self.root.join(record[1]),
                old: blob(old_mode, old),
                new: blob(new_mode, new),
            })
        });
        Ok((entries.collect(), changes.collect()))
    }

    pub fn blob_reader(&self) -> Result<BlobReader> {
        let mut child = spawn_git(&self.root, &["cat-file", "--batch"])?;
        let output =
            child.stdout.take().map(BufReader::new).ok_or(Error::Git("it has no output".into()))?;
        Ok(BlobReader { child, output })
    }
}

/// Reads any number of blobs through one `git cat-file --batch` process.
pub struct BlobReader {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl BlobReader {
    /// At most its first `limit` bytes.
    pub fn read(&mut self, id: &str, limit: u64) -> std::io::Result<Vec<u8>> {
        let missing = || std::io::Error::other(format!("git has no object {id}"));
        self.child.stdin.as_mut().ok_or_else(missing)?.write_all(format!("{id}\n").as_bytes())?;
        let (mut head, mut bytes) = (String::new(), Vec::new());
        self.output.read_line(&mut head)?;
        let size: u64 = head
            .split_whitespace()
            .nth(2)
            .and_then(|size| size.parse().ok())
            .ok_or_else(missing)?;
        (&mut self.output).take(size.min(limit)).read_to_end(&mut bytes)?;
        std::io::copy(
            &mut (&mut self.output).take(size + 1 - bytes.len() as u64),
            &mut std::io::sink(),
        )?;
        Ok(bytes)
    }
}

impl Drop for BlobReader {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
