//! One reader per recording format, and format detection from a file's content.

mod browser_use;
pub(super) mod chain;
mod chrome_recorder;
mod cli_log;
mod jsonrpc;
mod mcp_session;
mod stagehand;
pub mod trace;
mod transcript;

use std::path::Path;

use serde_json::Value;
use tenure_core::text::pattern;

use super::{Recording, TRUNCATED_FILE_HINT, unknown_format_error};
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// Ordered by detail: if a run leaves several files, the earliest format here is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RecordingFormat {
    McpLog,
    McpSession,
    CliLog,
    Transcript,
    Trace,
    BrowserUse,
    StagehandAgent,
    StagehandResult,
    StagehandHistory,
    StagehandAct,
    ChromeRecorder,
    Chain,
}

impl RecordingFormat {
    pub fn name(self) -> &'static str {
        match self {
            Self::McpLog => "Playwright MCP log",
            Self::McpSession => "Playwright MCP session",
            Self::CliLog => "Playwright CLI log",
            Self::Transcript => "coding-agent transcript",
            Self::Trace => "Playwright trace",
            Self::BrowserUse => "browser-use history",
            Self::StagehandAgent | Self::StagehandAct => "Stagehand cache",
            Self::StagehandResult => "Stagehand result",
            Self::StagehandHistory => "Stagehand history",
            Self::ChromeRecorder => "Chrome Recorder flow",
            Self::Chain => super::CHAIN_FORMAT,
        }
    }

    /// Detects JSON formats by searching for keys, so that a truncated file is still recognized.
    /// Keys inside a string have escaped quotes and do not match.
    pub fn from_text(text: &str) -> Option<Self> {
        let has = |key: &str| {
            text.match_indices(&format!("\"{key}\"")).any(|(at, found)| {
                text[..at].trim_end().ends_with(['{', ','])
                    && text[at + found.len()..].trim_start().starts_with(':')
            })
        };
        let is_json = text.trim_start().starts_with(['{', '[']);
        Some(match () {
            () if mcp_session::detect(text) => Self::McpSession,
            () if transcript::detect(text) => Self::Transcript,
            () if jsonrpc::detect(text) => Self::McpLog,
            () if !is_json => cli_log::detect(text).then_some(Self::CliLog)?,
            () if has("history") && has("model_output") => Self::BrowserUse,
            () if has("tool") && !has("instruction") && !has("pageUrl") => Self::Chain,
            () if has("instruction") && has("startUrl") => Self::StagehandAgent,
            () if has("actions") && has("pageUrl") => Self::StagehandResult,
            () if has("method") && has("parameters") && has("timestamp") => Self::StagehandHistory,
            () if has("instruction") && has("variableKeys") => Self::StagehandAct,
            () if has("title")
                && has("steps")
                && pattern!(r#""type"\s*:\s*"(navigate|click|change|setViewport)""#)
                    .is_match(text)
                && !text.contains("\"browser_") =>
            {
                Self::ChromeRecorder
            }
            () if has("tool") || text.contains("browser_") => Self::Chain,
            () => return None,
        })
    }

    pub fn from_file(path: &Path) -> Option<Self> {
        match trace::is_zip(path) {
            true => trace::Trace::is_trace_archive(path).then_some(Self::Trace),
            false => Self::from_text(&files::read_text(path).ok()?),
        }
    }
}

pub(super) fn read(path: &Path, text: &str) -> Result<(RecordingFormat, Recording)> {
    if text.trim().is_empty() {
        return Err(Error::input(path, None, "the file is empty", TRUNCATED_FILE_HINT));
    }
    let is_json = text.trim_start().starts_with(['{', '[']);
    let format = RecordingFormat::from_text(text)
        .or(is_json.then_some(RecordingFormat::Chain))
        .ok_or_else(|| unknown_format_error(path))?;
    let json = || {
        let invalid = |error: serde_json::Error| {
            Error::input(
                path,
                Some(error.line()),
                files::describe_json_error(&error),
                TRUNCATED_FILE_HINT,
            )
        };
        serde_json::from_str::<Value>(text).map_err(invalid)
    };
    let recording = match format {
        RecordingFormat::McpLog => jsonrpc::read(path, text)?.into(),
        RecordingFormat::McpSession => mcp_session::read(path, text)?.into(),
        RecordingFormat::CliLog => cli_log::read(path, text)?.into(),
        RecordingFormat::Transcript => transcript::read(path, text)?,
        RecordingFormat::BrowserUse => browser_use::read(path, &json()?)?,
        RecordingFormat::ChromeRecorder => chrome_recorder::read(path, &json()?)?,
        RecordingFormat::Chain | RecordingFormat::Trace => {
            let chain = chain::read(path, text)?;
            Recording { name: chain.name, anchors: chain.anchors, ..chain.calls.into() }
        }
        stagehand => stagehand::read(path, stagehand, &json()?)?,
    };
    Ok((format, recording))
}

/// The elements of an array, or an empty slice for any other value.
fn array_items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn non_blank_string(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

fn unreadable_step_error(path: &Path, step: usize, problem: &str) -> Error {
    Error::input(
        path,
        None,
        format!("step {step} {problem}"),
        "Record the run again without that step; docs/recordings.md lists what is read.",
    )
}
