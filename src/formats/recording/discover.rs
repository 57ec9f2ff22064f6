//! Finds recordings in a folder, and derives a flow's name and start time from file names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tenure_core::text::pattern;
use walkdir::{DirEntry, WalkDir};

use super::readers::{EXTENSIONS, Reader, RecordingFile, is_tool_default_name};
use crate::sys::error::{Error, Result};

/// One file per run at or under `path`. If a run left several, the most detailed one is chosen.
pub fn find_recordings(path: &Path, depth: usize) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    search(path, depth, |file| file.path).into_iter().map(|(_, path)| path).collect()
}

/// Opens the recording at `path`, or the only one in that folder.
pub fn open_recording(path: &Path) -> Result<(&'static Reader, RecordingFile)> {
    if !path.is_dir() {
        let file = RecordingFile::open(path)?;
        return Ok((Reader::for_file(&file)?, file));
    }
    let mut found = search(path, 3, |file| file);
    let preferred = found.iter().filter(|(reader, _)| reader.is_preferred);
    if let Some(rank) = preferred.map(|(reader, _)| reader.rank).min() {
        found.retain(|(reader, _)| reader.is_preferred && reader.rank == rank);
    }
    let problem = match &found[..] {
        [_] => return Ok(found.remove(0)),
        [] => match find_unzipped_trace(path) {
            Some(trace) => return open_recording(&trace),
            None => "this folder holds no session.md and no other recording".to_owned(),
        },
        [(_, first), ..] => {
            format!(
                "this folder holds {} recordings, such as {}",
                found.len(),
                first.path.display()
            )
        }
    };
    Err(Error::input(path, None, problem, "Pass the path of one recording."))
}

fn find_unzipped_trace(folder: &Path) -> Option<PathBuf> {
    let paths = WalkDir::new(folder).max_depth(2).into_iter().flatten().map(DirEntry::into_path);
    paths
        .filter(|path| path.is_file())
        .find(|path| path.extension().is_some_and(|it| it == "trace"))
}

/// `keep` takes what the caller needs of each file, since a folder may hold thousands.
fn search<T>(
    folder: &Path,
    depth: usize,
    keep: fn(RecordingFile) -> T,
) -> Vec<(&'static Reader, T)> {
    let is_searched = |entry: &DirEntry| {
        entry.depth() == 0
            || !matches!(entry.file_name().to_str(), Some("node_modules" | ".git" | ".tenure"))
    };
    let is_run_folder = |above: &&Path| {
        *above == folder
            || !is_tool_default_name(&above.file_name().unwrap_or_default().to_string_lossy())
    };
    let mut found = Vec::new();
    let mut best_ranks = HashMap::new();
    let entries = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter();
    for path in entries.filter_entry(is_searched).flatten().map(DirEntry::into_path) {
        if path
            .extension()
            .is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known))
            && path.is_file()
            && let Ok(file) = RecordingFile::open(&path)
            && let Some(reader) = Reader::detect(&file)
        {
            let run =
                (reader.tool, path.ancestors().skip(1).find(is_run_folder).map(Path::to_owned));
            let best = best_ranks.entry(run.clone()).or_insert(reader.rank);
            *best = reader.rank.min(*best);
            found.push((reader, run, keep(file)));
        }
    }
    found.retain(|(reader, run, _)| best_ranks[run] == reader.rank);
    found.dedup_by(|a, b| a.0.is_fragment && b.0.is_fragment);
    found.into_iter().map(|(reader, _, kept)| (reader, kept)).collect()
}

/// The file's stem or, if that is a tool's default name, the nearest folder name that is not.
pub fn flow_name(path: &Path) -> Option<String> {
    let path = std::path::absolute(path).ok()?;
    let file = path.file_name()?.to_str()?.split('.').next();
    let folders = path.ancestors().skip(1).filter_map(|folder| folder.file_name()?.to_str());
    file.into_iter().chain(folders).find(|name| !is_tool_default_name(name)).map(str::to_owned)
}

/// A date in the run's own name wins over the time in a tool's file names, unless they agree.
pub fn start_time_from_file_names(file: &RecordingFile) -> Option<jiff::Timestamp> {
    let name = flow_name(&file.path).unwrap_or_default();
    let date = pattern!(r"\d{4}-\d\d-\d\d").find(&name);
    let noon = date.and_then(|date| format!("{}T12:00:00Z", date.as_str()).parse().ok());
    let exact = time_from_tool_names(file)?;
    // The name's date may be in any time zone.
    let is_another_day = |noon: &jiff::Timestamp| exact.duration_since(*noon).as_hours().abs() > 26;
    Some(noon.filter(is_another_day).unwrap_or(exact))
}

/// Playwright MCP and its CLI record times only in the names of session folders and snapshots.
fn time_from_tool_names(file: &RecordingFile) -> Option<jiff::Timestamp> {
    let from_folder = || {
        let path = std::path::absolute(&file.path).ok()?;
        let time = path.parent()?.file_name()?.to_str()?.strip_prefix("session-")?;
        jiff::Timestamp::from_millisecond(time.parse().ok()?).ok()
    };
    from_folder().or_else(|| {
        let name = pattern!(r"page-(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)-(\d{3})Z\.yml");
        let found = name.captures(&file.text)?;
        format!("{}:{}:{}.{}Z", &found[1], &found[2], &found[3], &found[4]).parse().ok()
    })
}
