//! One reader for each format, and how a file's content tells which it is.

mod browser_use;
pub(super) mod chain;
mod jsonrpc;
mod recorder;
mod session;
mod stagehand;
mod terminal;
pub mod trace;
mod transcript;

use std::path::Path;

use serde_json::Value;
use tenure_core::text::pattern;

use super::{Recording, WHOLE_FILE, unknown_format};
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// Where one run leaves several files, the earlier format tells more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    Log,
    Session,
    Terminal,
    Transcript,
    Trace,
    BrowserUse,
    StagehandAgent,
    StagehandResult,
    StagehandHistory,
    StagehandAct,
    Recorder,
    Chain,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Log => "Playwright MCP log",
            Self::Session => "Playwright MCP session",
            Self::Terminal => "Playwright CLI log",
            Self::Transcript => "coding-agent transcript",
            Self::Trace => "Playwright trace",
            Self::BrowserUse => "browser-use history",
            Self::StagehandAgent | Self::StagehandAct => "Stagehand cache",
            Self::StagehandResult => "Stagehand result",
            Self::StagehandHistory => "Stagehand history",
            Self::Recorder => "Chrome Recorder flow",
            Self::Chain => super::CHAIN,
        }
    }

    /// By the keys that it spells, so that a file that is cut short is still told for what it is.
    /// Within a string a key's quotes are escaped, and do not count.
    pub fn of_text(text: &str) -> Option<Self> {
        let has = |key: &str| {
            text.match_indices(&format!("\"{key}\"")).any(|(at, found)| {
                text[..at].trim_end().ends_with(['{', ','])
                    && text[at + found.len()..].trim_start().starts_with(':')
            })
        };
        let is_json = text.trim_start().starts_with(['{', '[']);
        Some(match () {
            () if session::detect(text) => Self::Session,
            () if transcript::detect(text) => Self::Transcript,
            () if jsonrpc::detect(text) => Self::Log,
            () if !is_json => terminal::detect(text).then_some(Self::Terminal)?,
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
                Self::Recorder
            }
            () if has("tool") || text.contains("browser_") => Self::Chain,
            () => return None,
        })
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        match trace::is_zip(path) {
            true => trace::Trace::is_in(path).then_some(Self::Trace),
            false => Self::of_text(&files::read_text(path).ok()?),
        }
    }
}

pub(super) fn read(path: &Path, text: &str) -> Result<(Format, Recording)> {
    if text.trim().is_empty() {
        return Err(Error::input(path, None, "the file is empty", WHOLE_FILE));
    }
    let is_json = text.trim_start().starts_with(['{', '[']);
    let format = Format::of_text(text)
        .or(is_json.then_some(Format::Chain))
        .ok_or_else(|| unknown_format(path))?;
    let json = || {
        let invalid = |error: serde_json::Error| {
            Error::input(path, Some(error.line()), files::json_problem(&error), WHOLE_FILE)
        };
        serde_json::from_str::<Value>(text).map_err(invalid)
    };
    let recording = match format {
        Format::Log => jsonrpc::read(path, text)?.into(),
        Format::Session => session::read(path, text)?.into(),
        Format::Terminal => terminal::read(path, text)?.into(),
        Format::Transcript => transcript::read(path, text)?,
        Format::BrowserUse => browser_use::read(path, &json()?)?,
        Format::Recorder => recorder::read(path, &json()?)?,
        Format::Chain | Format::Trace => {
            let chain = chain::read(path, text)?;
            Recording { name: chain.name, anchors: chain.anchors, ..chain.calls.into() }
        }
        stagehand => stagehand::read(path, stagehand, &json()?)?,
    };
    Ok((format, recording))
}

/// The elements of an array, and none of anything else.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text_of(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

fn unreadable(path: &Path, step: usize, problem: &str) -> Error {
    Error::input(
        path,
        None,
        format!("step {step} {problem}"),
        "Record the run again without that step; docs/recordings.md lists what is read.",
    )
}
