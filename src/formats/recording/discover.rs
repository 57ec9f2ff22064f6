//! Finds recordings in a folder, and derives a flow's name and start time from file names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tenure_core::text::pattern;
use walkdir::WalkDir;

use super::readers::RecordingFormat;
use crate::sys::error::{Error, Result};

/// Whether this is a tool's default file or folder name, which says nothing about the flow.
fn is_tool_default_name(name: &str) -> bool {
    pattern!(r"^(|session(-\d+)?|jsonrpc|chain|playwright-mcp(-output)?|\..*|trace|terminal|transcript|history|cache|agent[-_](result|history|[0-9a-f]{64})|[0-9a-f]{64})$").is_match(name)
}

/// One file per run at or under `path`. If a run left several, the most detailed one is chosen.
pub fn find_recordings(path: &Path, depth: usize) -> Vec<PathBuf> {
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
        .filter_map(|file| Some((RecordingFormat::from_file(&file)?, file)));
    let found: Vec<(RecordingFormat, PathBuf)> = found.collect();
    let run_of = |format: RecordingFormat, file: &Path| {
        let tool = match format {
            RecordingFormat::McpLog | RecordingFormat::McpSession | RecordingFormat::CliLog => {
                RecordingFormat::McpLog
            }
            RecordingFormat::StagehandResult
            | RecordingFormat::StagehandHistory
            | RecordingFormat::StagehandAct => RecordingFormat::StagehandAgent,
            other => other,
        };
        let is_own = |folder: &&Path| {
            *folder == path
                || !is_tool_default_name(&folder.file_name().unwrap_or_default().to_string_lossy())
        };
        (tool, file.ancestors().skip(1).find(is_own).map(Path::to_owned))
    };
    let mut best = HashMap::new();
    for (format, file) in &found {
        best.entry(run_of(*format, file))
            .and_modify(|best: &mut RecordingFormat| *best = (*best).min(*format))
            .or_insert(*format);
    }
    let mut all: Vec<(RecordingFormat, PathBuf)> = found
        .into_iter()
        .filter(|(format, file)| best[&run_of(*format, file)] == *format)
        .collect();
    all.dedup_by(|a, b| a.0 == RecordingFormat::StagehandAct && b.0 == a.0);
    all.into_iter().map(|each| each.1).collect()
}

pub fn find_single_recording(path: &Path) -> Result<PathBuf> {
    let mut found = find_recordings(path, 3);
    // Playwright MCP's own files take precedence over any other recording in the folder.
    for format in [RecordingFormat::McpLog, RecordingFormat::McpSession] {
        let own: Vec<PathBuf> = found
            .iter()
            .filter(|file| found.len() > 1 && RecordingFormat::from_file(file) == Some(format))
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

/// The file's stem or, if that is a tool's default name, the nearest folder name that is not.
pub fn flow_name(path: &Path) -> Option<String> {
    let path = std::path::absolute(path).ok()?;
    let file = path.file_name()?.to_str()?.split('.').next();
    let folders = path.ancestors().skip(1).filter_map(|folder| folder.file_name()?.to_str());
    file.into_iter().chain(folders).find(|name| !is_tool_default_name(name)).map(str::to_owned)
}

/// Playwright MCP and its CLI record times only in the names of session folders and snapshots.
pub fn start_time_from_file_names(path: &Path) -> Option<jiff::Timestamp> {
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
