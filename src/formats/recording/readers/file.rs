//! A recording's file, read once, and the errors that name a place in it.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tenure_core::text;

use crate::sys::error::{Error, Result};
use crate::sys::files;

const MAX_CALLS: usize = 5_000;
pub const TRUNCATED_FILE_HINT: &str = "Use the whole file, or record the run again.";

pub struct RecordingFile {
    pub path: PathBuf,
    /// Empty for a zip archive, which its reader streams.
    pub text: String,
    pub is_zip: bool,
}

impl RecordingFile {
    pub fn open(path: &Path) -> Result<Self> {
        let is_zip = files::is_zip(path);
        let text = if is_zip { String::new() } else { files::read_text(path)? };
        Ok(Self { path: path.to_owned(), text, is_zip })
    }

    pub fn is_json(&self) -> bool {
        self.text.trim_start().starts_with(['{', '['])
    }

    /// Whether this is JSON with all these keys. It searches the text, so that a truncated file is
    /// still recognized. Keys inside a string have escaped quotes and do not match.
    pub fn has_keys(&self, keys: &[&str]) -> bool {
        let is_key = |(at, found): (usize, &str)| {
            self.text[..at].trim_end().ends_with(['{', ','])
                && self.text[at + found.len()..].trim_start().starts_with(':')
        };
        self.is_json()
            && keys.iter().all(|key| self.text.match_indices(&format!("\"{key}\"")).any(is_key))
    }

    pub fn json(&self) -> Result<Value> {
        self.parse_json(&self.text, 1)
    }

    /// Parses a part of the file that starts on `line`.
    pub fn parse_json<T: serde::de::DeserializeOwned>(&self, json: &str, line: usize) -> Result<T> {
        serde_json::from_str(json).map_err(|error| {
            self.damaged(Some(line + error.line() - 1), files::describe_json_error(&error))
        })
    }

    /// Each line's JSON with its number, or the items of one JSON array with none.
    pub fn json_lines(&self) -> Result<Vec<(Option<usize>, Value)>> {
        if text::pattern!(r"^\s*\[\s*\{").is_match(&self.text) {
            let items: Vec<Value> = self.parse_json(&self.text, 1)?;
            return Ok(items.into_iter().map(|item| (None, item)).collect());
        }
        // Servers also print plain log lines.
        let lines = self.text.lines().zip(1..).filter(|line| line.0.trim_start().starts_with('{'));
        lines.map(|(json, line)| Ok((Some(line), self.parse_json(json, line)?))).collect()
    }

    pub fn check_call_count(&self, count: usize) -> Result<()> {
        if count <= MAX_CALLS {
            return Ok(());
        }
        let problem = format!("{count} calls are more than the limit of {MAX_CALLS}");
        Err(self.error(problem, "Record one flow at a time."))
    }

    pub fn error(&self, problem: impl Into<String>, fix: &'static str) -> Error {
        Error::input(&self.path, None, problem, fix)
    }

    pub fn damaged(&self, line: Option<usize>, problem: impl Into<String>) -> Error {
        Error::input(&self.path, line, problem, TRUNCATED_FILE_HINT)
    }

    pub fn unreadable_step(&self, step: usize, problem: &str) -> Error {
        let fix = "Record the run again without that step; docs/recordings.md lists what is read.";
        self.error(format!("step {step} {problem}"), fix)
    }

    /// `more` continues the message, with another possible cause.
    pub fn unsupported_step(&self, step: usize, name: &str, more: &str) -> Error {
        self.unreadable_step(step, &format!("({}) is not supported{more}", text::excerpt(name, 40)))
    }

    pub fn unknown_format(&self) -> Error {
        let fix = "Pass a Playwright MCP session.md or log, a chain of {\"tool\", \"arguments\"} steps, or \
            another of the formats that docs/recordings.md lists.";
        self.error("this is not a recording in a known format", fix)
    }
}
