//! Reads and writes versioned JSON files. One that cannot be read is never replaced or removed.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sys::error::{Error, Result};
use crate::sys::{files, secrets};

/// Redacting these would damage a file: fixed words, ids, paths, digests and pictures. A run's
/// `steps` and `oracle` have placeholders instead, and `edits` repeat the project's own source.
const EXACT_KEYS: &[&str] = &[
    "status",
    "cause",
    "by",
    "format",
    "rule",
    "id",
    "time",
    "day",
    "route",
    "flow",
    "file",
    "files",
    "source",
    "spec",
    "chain",
    "storage_state",
    "meanings",
    "jpeg",
    "picture",
    "runId",
    "target",
    "buildId",
    "steps",
    "oracle",
    "edits",
];

/// The content of one kind of stored file.
pub(super) trait StoredFile: Serialize + DeserializeOwned {
    /// The newest version of its format. Older ones are read too.
    const VERSION: u32 = 1;
    /// The next step if such a file is damaged.
    const FIX_HINT: &str;
    /// The keys whose values stay on one line. `key[]` stands for each item of an array.
    const ONE_LINE: &[&str] = &[];

    fn read(path: &Path) -> Result<Self> {
        read(path, Self::VERSION, Self::FIX_HINT)
    }

    fn read_if_exists(path: &Path) -> Result<Option<Self>> {
        path.exists().then(|| Self::read(path)).transpose()
    }

    fn read_all(folder: &Path) -> Result<Vec<Self>> {
        json_files(folder).iter().map(|path| Self::read(path)).collect()
    }

    fn write(&self, path: &Path) -> Result<()> {
        Self::read_if_exists(path)?;
        overwrite(path, Self::VERSION, self, Self::ONE_LINE)
    }

    fn remove(path: &Path) -> Result<()> {
        Self::read_if_exists(path)?;
        files::remove(path)
    }
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

/// `fix` is the next step if the file is damaged.
pub fn read<T: DeserializeOwned>(path: &Path, newest: u32, fix: &'static str) -> Result<T> {
    let text = files::read_text(path)?;
    let damaged = |error: serde_json::Error| match text
        .lines()
        .position(|line| line.starts_with("<<<<<<<"))
    {
        Some(line) => Error::input(path, Some(line + 1), "it has a merge conflict", fix),
        None => Error::input(path, Some(error.line()), files::describe_json_error(&error), fix),
    };
    let Version { version } = serde_json::from_str(&text).map_err(damaged)?;
    if version > newest {
        return Err(Error::unsupported_format(path, version));
    }
    serde_json::from_str(&text).map_err(damaged)
}

/// Writes a versioned file, whatever is there now.
pub(super) fn overwrite(
    path: &Path,
    version: u32,
    content: &impl Serialize,
    one_line: &[&str],
) -> Result<()> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        content: T,
    }
    write_json(path, &Versioned { version, content }, one_line)
}

/// All stored JSON is written here, without secrets. For `one_line`, see [`StoredFile::ONE_LINE`].
pub fn write_json(path: &Path, content: &impl Serialize, one_line: &[&str]) -> Result<()> {
    let value = serde_json::to_value(content).map_err(std::io::Error::from);
    let mut value = value.map_err(Error::file("write", path))?;
    secrets::redact_json(&mut value, EXACT_KEYS);
    files::write(path, format_json(&value, "", "", one_line) + "\n")
}

fn format_json(value: &Value, key: &str, indent: &str, one_line: &[&str]) -> String {
    let inner = format!("{indent}  ");
    let format = |value, key: &str| format_json(value, key, &inner, one_line);
    let block = |open: char, lines: Vec<String>, close: char| {
        format!("{open}\n{inner}{}\n{indent}{close}", lines.join(&format!(",\n{inner}")))
    };
    match value {
        _ if one_line.contains(&key) => value.to_string(),
        Value::Array(items) if !items.is_empty() => {
            let key = format!("{key}[]");
            block('[', items.iter().map(|item| format(item, &key)).collect(), ']')
        }
        Value::Object(fields) if !fields.is_empty() => {
            let lines = fields
                .iter()
                .map(|(key, field)| format!("{}: {}", Value::from(&**key), format(field, key)));
            block('{', lines.collect(), '}')
        }
        _ => value.to_string(),
    }
}

pub fn json_files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let is_json = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "json") && path.is_file()
    };
    entries.map(walkdir::DirEntry::into_path).filter(is_json).collect()
}
