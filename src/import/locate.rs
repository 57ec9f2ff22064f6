//! Finds the recording in a folder, and the name that its path suggests.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::text::pattern;

/// A JSON-RPC log is preferred to a session, because it also has the calls that threw.
pub fn recording_in(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    let walk = WalkDir::new(path).max_depth(3).sort_by_file_name().into_iter();
    let entries =
        walk.filter_entry(|entry| entry.depth() == 0 || entry.file_name() != "node_modules");
    let files: Vec<PathBuf> = entries.flatten().map(|entry| entry.into_path()).collect();
    let is_log = |file: &&PathBuf| {
        file.parent() == Some(path)
            && file.extension().is_some_and(|extension| extension == "jsonl")
            && crate::files::read_text(file).is_ok_and(|text| super::jsonrpc::detect(&text))
    };
    let mut found: Vec<&PathBuf> = files.iter().filter(is_log).collect();
    if found.is_empty() {
        found = files.iter().filter(|file| file.ends_with("session.md")).collect();
    }
    let problem = match found[..] {
        [only] => return Ok(only.clone()),
        [] => "this folder holds no session.md and no JSON-RPC log".to_owned(),
        [first, ..] => {
            format!("this folder holds {} recordings, such as {}", found.len(), first.display())
        }
    };
    Err(Error::input(path, None, problem, "Pass the path of one recording."))
}

/// The file's name, or the nearest folder's where tools chose the names below it.
pub fn flow_name(path: &Path) -> Option<String> {
    let by_tool = pattern!(r"^(|session(-\d+)?|jsonrpc|chain|playwright-mcp(-output)?|\..*)$");
    let path = std::path::absolute(path).ok()?;
    let file = path.file_name()?.to_str()?.split('.').next();
    let folders = path.ancestors().skip(1).filter_map(|folder| folder.file_name()?.to_str());
    file.into_iter().chain(folders).find(|name| !by_tool.is_match(name)).map(str::to_owned)
}
