//! Reads a recording, whatever its format, into a [`Flow`].
//!
//! Each format's reader yields [`ToolCall`]s, which shared code then converts to steps.

mod assemble;
mod discover;
mod failed_calls;
mod mcp_tools;
mod readers;
mod snapshot_tracker;

use std::path::Path;

pub use assemble::placeholders;
pub use discover::find_recordings;
pub use mcp_tools::{DRAG_SOURCE_KEYS, DROP_TARGET_KEYS, ElementKeys, TARGET_KEYS};
pub use readers::trace::Trace;
use readers::{RecordingFormat, chain, trace};
use serde_json::{Map, Value};
use tenure_core::flow::{Action, Flow, FlowSource, Note, Op, RunMetadata, Target};

use crate::syntax::snippet::LoweredStep;
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub const CHAIN_FORMAT: &str = "chain";
const MAX_CALLS: usize = 5_000;
const TRUNCATED_FILE_HINT: &str = "Use the whole file, or record the run again.";

/// One tool call and its reply.
#[derive(Debug, Default)]
struct ToolCall {
    /// The tool's name, without the `browser_` prefix.
    tool: String,
    arguments: Map<String, Value>,
    line: Option<usize>,
    reply: ToolReply,
    /// The call's original name, if it does not come from Playwright MCP.
    original_name: Option<String>,
    /// Its steps, if the reader has already parsed them. An empty list means a read-only call.
    explicit_ops: Option<Vec<Op>>,
    /// Why it is probably not needed.
    redundant_reason: Option<&'static str>,
}

/// A parsed recording, before its calls are converted to steps.
#[derive(Debug, Default)]
struct Recording {
    calls: Vec<ToolCall>,
    name: Option<String>,
    anchors: Vec<tenure_core::anchors::Anchors>,
    facts: RunMetadata,
    /// Why the run as a whole has failed, if the file says so.
    failure: Option<String>,
}

impl From<Vec<ToolCall>> for Recording {
    fn from(calls: Vec<ToolCall>) -> Self {
        Self { calls, ..Self::default() }
    }
}

#[derive(Debug, Default)]
struct ToolReply {
    error: Option<String>,
    /// The Playwright code that the server says it ran.
    code: Option<String>,
    /// The page's URL after the call.
    url: Option<String>,
    snapshot: ReplySnapshot,
}

#[derive(Debug, Default)]
enum ReplySnapshot {
    #[default]
    Absent,
    Present(String),
    /// The reply refers to a snapshot file that is missing.
    FileMissing,
}

impl ToolCall {
    /// Clients put their own prefix on a tool's name, such as `mcp__playwright__`.
    fn new(tool: &str, arguments: Map<String, Value>, line: Option<usize>) -> Self {
        let tool = tool.rsplit("browser_").next().unwrap_or(tool).trim().to_owned();
        Self { tool, arguments, line, ..Self::default() }
    }

    fn explicit_ops(name: &str, ops: Vec<Op>) -> Self {
        Self { original_name: Some(name.to_owned()), explicit_ops: Some(ops), ..Self::default() }
    }

    fn from_actions(name: &str, actions: Vec<Action<Target>>) -> Self {
        Self::explicit_ops(name, actions.into_iter().map(Op::Act).collect())
    }

    /// Represents another tool's call `name` as the equivalent Playwright MCP `tool`.
    fn from_equivalent(name: &str, tool: &str, (key, value): (&str, Value)) -> Self {
        Self {
            original_name: Some(name.to_owned()),
            ..Self::new(tool, Map::from_iter([(key.to_owned(), value)]), None)
        }
    }

    fn run_code(name: &str, code: String) -> Self {
        Self::from_equivalent(name, "run_code", ("code", code.into()))
    }

    fn evaluate(name: &str, function: &str) -> Self {
        Self::from_equivalent(name, "evaluate", ("function", function.into()))
    }

    fn scroll(name: &str, pixels: i64) -> Self {
        Self::from_equivalent(name, "mouse_wheel", ("deltaY", pixels.into()))
    }

    fn display_name(&self) -> String {
        tenure_core::text::excerpt(
            &self.original_name.clone().unwrap_or_else(|| format!("browser_{}", self.tool)),
            48,
        )
    }
}

/// `path` is a recording or a folder that holds one.
pub fn read(path: &Path) -> Result<Flow> {
    let path = &discover::find_single_recording(path)?;
    match trace::is_zip(path) {
        true => build_flow(path, RecordingFormat::Trace, Trace::open(path)?.to_recording()?),
        false => parse(path, &files::read_text(path)?),
    }
}

/// Parses a chain. Returns its flow, and its steps one for one as the file lists them.
pub fn read_chain(path: &Path, text: &str) -> Result<(Flow, Vec<ChainStep>)> {
    if RecordingFormat::from_text(text).is_some_and(|format| format != RecordingFormat::Chain) {
        let fix = "Graduate it, or pass a chain of {\"tool\", \"arguments\"} steps.";
        return Err(Error::input(path, None, "this is a recorded run, not a chain", fix));
    }
    let flow = parse(path, text)?;
    let step = |call: ToolCall| {
        let lowered = match mcp_tools::interpret(&call, &Default::default()) {
            Ok(mcp_tools::CallMeaning::Steps(lowered)) => lowered,
            _ => Vec::new(),
        };
        let op = |each| match each {
            LoweredStep::Op(op) => op,
            LoweredStep::Scroll(code) => Op::Act(Action::Code(code)),
        };
        ChainStep { tool: call.tool, ops: lowered.into_iter().map(op).collect() }
    };
    Ok((flow, chain::read(path, text)?.calls.into_iter().map(step).collect()))
}

pub struct ChainStep {
    /// The tool's name, without the `browser_` prefix.
    pub tool: String,
    pub ops: Vec<Op>,
}

fn parse(path: &Path, text: &str) -> Result<Flow> {
    let (format, recording) = readers::read(path, text)?;
    build_flow(path, format, recording)
}

fn build_flow(path: &Path, format: RecordingFormat, recording: Recording) -> Result<Flow> {
    let Recording { calls, name, anchors, facts: mut metadata, failure } = recording;
    if calls.len() > MAX_CALLS {
        let problem = format!("{} calls are more than the limit of {MAX_CALLS}", calls.len());
        return Err(Error::input(path, None, problem, "Record one flow at a time."));
    }
    let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let source = FlowSource {
        file_name,
        format: format.name(),
        calls: calls.len(),
        omits_errors: format == RecordingFormat::McpSession,
        history: None,
    };
    let flow = assemble::assemble(path, &calls)?;
    if metadata.page.url.is_none() {
        metadata.page = flow.metadata.page.clone();
    }
    metadata.started = metadata.started.or_else(|| discover::start_time_from_file_names(path));
    let final_error =
        failure.map(|text| Note { call: calls.len(), text }).or(flow.final_error.clone());
    Ok(Flow {
        name: name.or_else(|| discover::flow_name(path)),
        source,
        anchors,
        metadata,
        final_error,
        ..flow
    })
}

fn unknown_format_error(path: &Path) -> Error {
    let fix = "Pass a Playwright MCP session.md or log, a chain of {\"tool\", \"arguments\"} steps, or \
        another of the formats that docs/recordings.md lists.";
    Error::input(path, None, "this is not a recording in a known format", fix)
}

/// Reads a snapshot stored beside the recording. Files not ending in `.yml` are never read.
fn read_snapshot_file<'a>(
    folders: impl IntoIterator<Item = &'a Path>,
    name: &str,
) -> ReplySnapshot {
    let name = name.replace('\\', "/");
    let files = folders.into_iter().map(|folder| folder.join(&name));
    let mut usable = files.filter(|file| file.is_file() && name.ends_with(".yml"));
    usable
        .find_map(|file| files::read_text(&file).ok())
        .map_or(ReplySnapshot::FileMissing, ReplySnapshot::Present)
}

fn parse_page_url(section: &str) -> Option<String> {
    section
        .lines()
        .find_map(|line| line.strip_prefix("- Page URL: "))
        .map(|url| url.trim().to_owned())
}

#[cfg(test)]
mod tests;
