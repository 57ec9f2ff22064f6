//! Finds the recording in a folder, and the name that its path suggests.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tenure_core::text::pattern;
use walkdir::WalkDir;

use super::formats::Format;
use crate::sys::error::{Error, Result};

/// Names that tools choose, which say nothing of the flow.
fn is_named_by_a_tool(name: &str) -> bool {
    pattern!(r"^(|session(-\d+)?|jsonrpc|chain|playwright-mcp(-output)?|\..*|trace|terminal|transcript|history|cache|agent[-_](result|history|[0-9a-f]{64})|[0-9a-f]{64})$").is_match(name)
}

/// One file for each run at or under `path`. Of a run's several files, that is the one that tells most.
pub fn recordings_in(path: &Path, depth: usize) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !matches!(entry.file_name().to_str(), Some("node_modules" | ".git" | ".tenure"))
    };
    let entries = WalkDir::new(path)
        .max_depth(depth)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_searched)
        .flatten();
    let may_be_one = |file: &PathBuf| {
        file.is_file()
            && matches!(
                file.extension().and_then(|each| each.to_str()),
                Some("md" | "json" | "jsonl" | "txt" | "log" | "zip")
            )
    };
    let found = entries
        .map(walkdir::DirEntry::into_path)
        .filter(may_be_one)
        .filter_map(|file| Some((Format::of_file(&file)?, file)));
    let found: Vec<(Format, PathBuf)> = found.collect();
    let run_of = |format: Format, file: &Path| {
        let tool = match format {
            Format::Log | Format::Session | Format::Terminal => Format::Log,
            Format::StagehandResult | Format::StagehandHistory | Format::StagehandAct => {
                Format::StagehandAgent
            }
            other => other,
        };
        let is_own = |folder: &&Path| {
            *folder == path
                || !is_named_by_a_tool(&folder.file_name().unwrap_or_default().to_string_lossy())
        };
        (tool, file.ancestors().skip(1).find(is_own).map(Path::to_owned))
    };
    let mut best = HashMap::new();
    for (format, file) in &found {
        best.entry(run_of(*format, file))
            .and_modify(|best: &mut Format| *best = (*best).min(*format))
            .or_insert(*format);
    }
    let mut all: Vec<(Format, PathBuf)> = found
        .into_iter()
        .filter(|(format, file)| best[&run_of(*format, file)] == *format)
        .collect();
    all.dedup_by(|a, b| a.0 == Format::StagehandAct && b.0 == a.0);
    all.into_iter().map(|each| each.1).collect()
}

pub fn recording_in(path: &Path) -> Result<PathBuf> {
    let mut found = recordings_in(path, 3);
    // A folder that has Playwright MCP's own files means those, whatever else is in it.
    for format in [Format::Log, Format::Session] {
        let own: Vec<PathBuf> = found
            .iter()
            .filter(|file| found.len() > 1 && Format::of_file(file) == Some(format))
            .cloned()
            .collect();
        if !own.is_empty() {
            found = own;
        }
    }
    let problem = match &found[..] {
        [only] => return Ok(only.clone()),
        [] => "this folder holds no session.md and no other recording".to_owned(),
        [first, ..] => {
            format!("this folder holds {} recordings, such as {}", found.len(), first.display())
        }
    };
    Err(Error::input(path, None, problem, "Pass the path of one recording."))
}

/// The file's name, or the nearest folder's where tools chose the names below it.
pub fn flow_name(path: &Path) -> Option<String> {
    let path = std::path::absolute(path).ok()?;
    let file = path.file_name()?.to_str()?.split('.').next();
    let folders = path.ancestors().skip(1).filter_map(|folder| folder.file_name()?.to_str());
    file.into_iter().chain(folders).find(|name| !is_named_by_a_tool(name)).map(str::to_owned)
}

/// Playwright MCP and its CLI keep times only in the names of their side files.
pub fn time_in_names(path: &Path) -> Option<jiff::Timestamp> {
    let of_folder = || {
        std::path::absolute(path)
            .ok()?
            .parent()?
            .file_name()?
            .to_str()?
            .strip_prefix("session-")?
            .parse()
            .ok()
    };
    of_folder().and_then(|time| jiff::Timestamp::from_millisecond(time).ok()).or_else(|| {
        let text = crate::sys::files::read_text(path).ok()?;
        let found =
            pattern!(r"page-(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)-(\d{3})Z\.yml").captures(&text)?;
        format!("{}:{}:{}.{}Z", &found[1], &found[2], &found[3], &found[4]).parse().ok()
    })
}
