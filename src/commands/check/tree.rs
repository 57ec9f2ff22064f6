//! The files to be judged: those of the working tree, or those of git's index.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::syntax::source::MAX_BYTES;
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::git::{Blobs, Git, Staged};

#[derive(Default)]
pub struct Tree {
    index: Option<Index>,
}

struct Index {
    top: PathBuf,
    paths: Vec<PathBuf>,
    /// The blobs of the files that cannot be taken from the working tree.
    differing: HashMap<PathBuf, String>,
    staged: Vec<Staged>,
    blobs: RefCell<Blobs>,
}

impl Tree {
    pub fn of_index(folder: &Path) -> Result<Self> {
        let git = Git::around(folder)?;
        let blobs = git.blobs()?.into();
        let (entries, staged) = git.index()?;
        let dirty = entries
            .iter()
            .filter(|entry| entry.is_dirty)
            .map(|entry| (entry.path.clone(), entry.blob.clone()));
        let differing = dirty
            .chain(staged.iter().filter_map(|file| Some((file.path.clone(), file.new.clone()?))))
            .collect();
        let paths = entries.into_iter().map(|entry| entry.path).collect();
        Ok(Self { index: Some(Index { top: git.top, paths, differing, staged, blobs }) })
    }

    /// The top of the repository, for an index.
    pub fn top(&self) -> Option<&Path> {
        self.index.as_ref().map(|index| &*index.top)
    }

    pub fn staged(&self) -> &[Staged] {
        self.index.as_ref().map_or(&[], |index| &index.staged)
    }

    /// The files that may read otherwise here than on disk.
    pub fn differing(&self) -> impl Iterator<Item = &PathBuf> {
        self.index.iter().flat_map(|index| index.differing.keys())
    }

    /// In order. Hidden and ignored files of the working tree are left out, and so are packages.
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

    /// With UTF-16 turned into UTF-8. A file past the limit is cut just behind it.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if let Some(blob) = self.index.as_ref().and_then(|index| index.differing.get(path)) {
            return self.blob(blob);
        }
        let file = std::fs::File::open(path)?;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_BYTES) as usize + 1);
        file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        decoded(bytes)
    }

    pub fn blob(&self, id: &str) -> io::Result<Vec<u8>> {
        let index = self.index.as_ref().ok_or(io::ErrorKind::NotFound)?;
        decoded(index.blobs.borrow_mut().read(id, MAX_BYTES + 1)?)
    }
}

fn decoded(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    if bytes.len() as u64 > MAX_BYTES {
        return Ok(bytes);
    }
    files::without_utf16(bytes).ok_or_else(|| io::Error::other("it is not UTF-8 or UTF-16 text"))
}
