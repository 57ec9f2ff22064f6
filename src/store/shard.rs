//! One shard of a suite, and the result file that carries its outcome to `tenure merge`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenure_core::text::pattern;

use super::file;
use super::v1::{Stored, StoredRef, V1, stored_as};
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub const FOLDER: &str = ".tenure/shards";
const VERSION: u32 = 1;
const FIX_HINT: &str = "Run that shard again.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    /// From 1.
    index: usize,
    total: usize,
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (index, total) = text.split_once('/').unwrap_or_default();
        match (index.parse(), total.parse()) {
            (Ok(index), Ok(total)) if (1..=total).contains(&index) => Ok(Self { index, total }),
            _ => Err("--shard must be like 2/4, counted from 1"),
        }
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.total)
    }
}

stored_as!(Shard => ShardV1);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Shard")]
struct ShardV1 {
    index: usize,
    total: usize,
}

#[derive(Serialize, Deserialize)]
pub struct ShardFile<T> {
    #[serde(with = "V1")]
    shard: Shard,
    result: T,
}

impl Shard {
    /// Writes this shard's result file and returns its path. `command` is "record" or "heal".
    pub fn save_result(self, root: &Path, command: &str, result: &impl V1) -> Result<PathBuf> {
        let path =
            root.join(FOLDER).join(format!("{command}-{}-of-{}.json", self.index, self.total));
        files::write(&path.with_file_name(".gitignore"), "*\n")?;
        file::overwrite(
            &path,
            VERSION,
            &ShardFile { shard: self, result: StoredRef(result) },
            &[],
        )?;
        Ok(path)
    }
}

/// The result files of `command` among `paths`.
pub fn result_files(paths: &[PathBuf], command: &str) -> Vec<PathBuf> {
    let is_result = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name.strip_prefix(command)
            .is_some_and(|rest| pattern!(r"^-\d+-of-\d+\.json$").is_match(rest))
    };
    let entries = paths.iter().flat_map(walkdir::WalkDir::new).flatten();
    entries.filter(is_result).map(walkdir::DirEntry::into_path).collect()
}

/// The results of `command` among `paths`, in order. Empty if there are none, and an error if
/// only some shards' are there.
pub fn load_results<T: V1>(paths: &[PathBuf], command: &str) -> Result<Vec<(Shard, T)>> {
    let mut all = Vec::new();
    for path in result_files(paths, command) {
        let ShardFile { shard, result: Stored(result) } = file::read(&path, VERSION, FIX_HINT)?;
        all.push((shard, result));
    }
    all.sort_by_key(|each| each.0);
    let is_complete =
        all.iter().zip(1..).all(|((shard, _), index)| *shard == Shard { index, total: all.len() });
    if is_complete {
        return Ok(all);
    }
    let found: Vec<String> = all.iter().map(|each| each.0.to_string()).collect();
    Err(Error::Usage(format!(
        "found `{command}` results for shards {}; pass every shard of one run exactly once",
        found.join(", ")
    )))
}
