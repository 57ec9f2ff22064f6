//! One shard of a suite, and the result file that carries its outcome to `tenure merge`.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::store;
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub const FOLDER: &str = ".tenure/shards";
const FIX_HINT: &str = "Run that shard again.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    index: usize,
    total: usize,
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, total)| index.parse().ok().zip(total.parse().ok()));
        let usable = numbers.filter(|(index, total)| (1..=*total).contains(index));
        usable
            .map(|(index, total)| Self { index, total })
            .ok_or("--shard must be like 2/4, counted from 1")
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.total)
    }
}

#[derive(Serialize, Deserialize)]
struct ShardFile<T> {
    shard: Shard,
    result: T,
}

impl Shard {
    /// Writes this shard's result file and returns its path. `command` is "record" or "heal".
    pub fn save_result(
        self,
        root: &Path,
        command: &str,
        result: &impl Serialize,
    ) -> Result<PathBuf> {
        let path =
            root.join(FOLDER).join(format!("{command}-{}-of-{}.json", self.index, self.total));
        files::write(&path.with_file_name(".gitignore"), "*\n")?;
        store::write(&path, ShardFile { shard: self, result }).map(|()| path)
    }
}

/// The results of `command` among `paths`, in order. Empty if there are none, and an error if
/// only some shards' are there.
pub fn load_results<T: DeserializeOwned>(
    paths: &[PathBuf],
    command: &str,
) -> Result<Vec<(Shard, T)>> {
    let name = regex::Regex::new(&format!(r"^{command}-\d+-of-\d+\.json$"))
        .map_err(|error| Error::Usage(error.to_string()))?;
    let entries = paths.iter().flat_map(walkdir::WalkDir::new).flatten();
    let own = entries.filter(|entry| name.is_match(&entry.file_name().to_string_lossy()));
    let mut all = own
        .map(|entry| {
            store::read(entry.path(), FIX_HINT).map(|ShardFile { shard, result }| (shard, result))
        })
        .collect::<Result<Vec<(Shard, T)>>>()?;
    all.sort_by_key(|each| each.0);
    let is_whole =
        all.iter().zip(1..).all(|((shard, _), index)| *shard == Shard { index, total: all.len() });
    if is_whole {
        return Ok(all);
    }
    let found: Vec<String> = all.iter().map(|each| each.0.to_string()).collect();
    Err(Error::Usage(format!(
        "found `{command}` results for shards {}; pass every shard of one run exactly once",
        found.join(", ")
    )))
}
