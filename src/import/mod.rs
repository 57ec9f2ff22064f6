//! Reads a recording, whatever its format, into a [`Flow`].
//!
//! Each format's reader yields [`Call`]s. What a call means is decided once, for all of them.

mod assemble;
mod chain;
mod failure;
mod jsonrpc;
mod locate;
mod session;
mod sightings;
mod tools;

pub use tools::{DRAGGED, DROPPED_ON, Keys, TARGET};

use std::path::Path;

use serde_json::{Map, Value};

use crate::code::Lowered;
use crate::error::{Error, Result};
use crate::files;
use crate::flow::{Action, Flow, Op, Source};

pub const CHAIN: &str = "chain";
const MAX_CALLS: usize = 5_000;
const WHOLE_FILE: &str = "Use the whole file, or record the run again.";

/// One tool call and what came back.
#[derive(Debug, Default)]
struct Call {
    /// Without `browser_`.
    tool: String,
    arguments: Map<String, Value>,
    line: Option<usize>,
    reply: Reply,
}

#[derive(Debug, Default)]
struct Reply {
    error: Option<String>,
    /// The Playwright code that the server says it ran.
    code: Option<String>,
    /// The page's URL after the call.
    url: Option<String>,
    snapshot: Seen,
}

#[derive(Debug, Default)]
enum Seen {
    #[default]
    Nothing,
    Snapshot(String),
    /// There was a snapshot, in a side file that is missing.
    Lost,
}

impl Call {
    /// Clients put their own prefix on a tool's name, such as `mcp__playwright__`.
    fn new(tool: &str, arguments: Map<String, Value>, line: Option<usize>) -> Self {
        let tool = tool.rsplit("browser_").next().unwrap_or(tool).trim().to_owned();
        Self { tool, arguments, line, reply: Reply::default() }
    }
}

/// `path` is a recording or a folder that holds one.
pub fn read(path: &Path) -> Result<Flow> {
    let path = &locate::recording_in(path)?;
    parse(path, &files::read_text(path)?)
}

/// A chain as a flow, and each of its steps as it stands.
pub fn read_chain(path: &Path, text: &str) -> Result<(Flow, Vec<ChainStep>)> {
    if session::detect(text) || jsonrpc::detect(text) {
        let fix = "Graduate it, or pass a chain of {\"tool\", \"arguments\"} steps.";
        return Err(Error::input(path, None, "this is a recorded run, not a chain", fix));
    }
    let flow = parse(path, text)?;
    let step = |call: Call| {
        let lowered = match tools::meaning(&call, &Default::default()) {
            Ok(tools::Meaning::Steps(lowered)) => lowered,
            _ => Vec::new(),
        };
        let op = |each| match each {
            Lowered::Op(op) => op,
            Lowered::Scroll(code) => Op::Act(Action::Code(code)),
        };
        ChainStep { tool: call.tool, ops: lowered.into_iter().map(op).collect() }
    };
    Ok((flow, chain::read(path, text)?.calls.into_iter().map(step).collect()))
}

pub struct ChainStep {
    /// Without `browser_`.
    pub tool: String,
    pub ops: Vec<Op>,
}

fn parse(path: &Path, text: &str) -> Result<Flow> {
    let (mut name, mut anchors, mut omits_errors) = (None, Vec::new(), false);
    let (format, calls) = if session::detect(text) {
        omits_errors = true;
        ("Playwright MCP session", session::read(path, text)?)
    } else if jsonrpc::detect(text) {
        ("Playwright MCP log", jsonrpc::read(path, text)?)
    } else if text.trim_start().starts_with(['{', '[']) {
        let chain = chain::read(path, text)?;
        (name, anchors) = (chain.name, chain.anchors);
        (CHAIN, chain.calls)
    } else if text.trim().is_empty() {
        return Err(Error::input(path, None, "the file is empty", WHOLE_FILE));
    } else {
        return Err(unknown_format(path));
    };
    if calls.len() > MAX_CALLS {
        let problem = format!("{} calls are more than the limit of {MAX_CALLS}", calls.len());
        return Err(Error::input(path, None, problem, "Record one flow at a time."));
    }
    let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let source = Source { file_name, format, calls: calls.len(), omits_errors };
    let flow = assemble::assemble(path, &calls)?;
    Ok(Flow { name: name.or_else(|| locate::flow_name(path)), source, anchors, ..flow })
}

fn unknown_format(path: &Path) -> Error {
    let fix = "Pass a Playwright MCP session.md or its folder, an MCP JSON-RPC log, or a \
        chain of {\"tool\", \"arguments\"} steps.";
    Error::input(path, None, "this is not a recording in a known format", fix)
}

/// A snapshot kept beside the recording. Only `.yml` files are read, whatever the recording says.
fn side_file<'a>(folders: impl IntoIterator<Item = &'a Path>, name: &str) -> Seen {
    let name = name.replace('\\', "/");
    let files = folders.into_iter().map(|folder| folder.join(&name));
    let mut usable = files.filter(|file| file.is_file() && name.ends_with(".yml"));
    usable.find_map(|file| files::read_text(&file).ok()).map_or(Seen::Lost, Seen::Snapshot)
}

fn page_url(section: &str) -> Option<String> {
    section
        .lines()
        .find_map(|line| line.strip_prefix("- Page URL: "))
        .map(|url| url.trim().to_owned())
}

#[cfg(test)]
mod tests;
