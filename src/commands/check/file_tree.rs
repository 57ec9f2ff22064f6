//! Lists and reads the files to check, from the working tree or from git's index.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::syntax::source::MAX_BYTES;
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::git::{BlobReader, Git, StagedChange};

#[derive(Default)]
pub struct FileTree {
    index: Option<GitIndex>,
}

struct GitIndex {
    repo_root: PathBuf,
    paths: Vec<PathBuf>,
    /// The blobs of the files that cannot be taken from the working tree.
    differing: HashMap<PathBuf, String>,
    staged: Vec<StagedChange>,
    blobs: RefCell<BlobReader>,
}

impl FileTree {
    pub fn from_git_index(folder: &Path) -> Result<Self> {
        let git = Git::discover(folder)?;
        let blobs = git.blob_reader()?.into();
        let (entries, staged) = git.index()?;
        let dirty = entries.iter().filter(|entry| entry.is_dirty);
        let mut differing: HashMap<_, _> =
            dirty.map(|entry| (entry.path.clone(), entry.blob.clone())).collect();
        differing
            .extend(staged.iter().filter_map(|file| Some((file.path.clone(), file.new.clone()?))));
        let paths = entries.into_iter().map(|entry| entry.path).collect();
        Ok(Self { index: Some(GitIndex { repo_root: git.root, paths, differing, staged, blobs }) })
    }

    /// The repository's root when reading from the index, or else `None`.
    pub fn repo_root(&self) -> Option<&Path> {
        self.index.as_ref().map(|index| &*index.repo_root)
    }

    pub fn staged(&self) -> &[StagedChange] {
        self.index.as_ref().map_or(&[], |index| &index.staged)
    }

    /// The files whose content in the index may differ from that on disk.
    pub fn differing_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.index.iter().flat_map(|index| index.differing.keys())
    }

    /// Sorted. Skips `node_modules`, and the working tree's hidden and ignored files.
    pub fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        if let Some(index) = &self.index {
            let is_own = |path: &&PathBuf| {
                path.starts_with(folder) && !path.to_string_lossy().contains("node_modules")
            };
            return index.paths.iter().filter(is_own).cloned().collect();
        }
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.require_git(false).filter_entry(|entry| entry.file_name() != "node_modules");
        let is_file = |entry: &ignore::DirEntry| {
            entry
                .file_type()
                .is_some_and(|kind| kind.is_file() || kind.is_symlink() && entry.path().is_file())
        };
        let mut all: Vec<PathBuf> =
            walk.build().flatten().filter(is_file).map(ignore::DirEntry::into_path).collect();
        all.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        all
    }

    /// Converts UTF-16 to UTF-8. An oversized file is truncated to `MAX_BYTES + 1` bytes.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if let Some(blob) = self.index.as_ref().and_then(|index| index.differing.get(path)) {
            return self.blob(blob);
        }
        let file = std::fs::File::open(path)?;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_BYTES) as usize + 1);
        file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        decode(bytes)
    }

    /// As the last commit has it.
    pub fn read_committed(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.staged().iter().find(|change| change.path == path) {
            Some(change) => self.blob(change.old.as_ref().ok_or(io::ErrorKind::NotFound)?),
            None => self.read(path),
        }
    }

    pub fn blob(&self, id: &str) -> io::Result<Vec<u8>> {
        let index = self.index.as_ref().ok_or(io::ErrorKind::NotFound)?;
        decode(index.blobs.borrow_mut().read(id, MAX_BYTES + 1)?)
    }
}

fn decode(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    if bytes.len() as u64 > MAX_BYTES {
        return Ok(bytes);
    }
    files::utf16_to_utf8(bytes).ok_or_else(|| io::Error::other("it is not UTF-8 or UTF-16 text"))
}
