//! Reads a recording, whatever its format, into a [`Flow`].
//!
//! Each format's reader yields [`Call`]s. What a call means is decided once, for all of them.

mod assemble;
mod failure;
mod formats;
mod locate;
mod sightings;
mod tools;

use std::path::Path;

pub use assemble::placeholders;
pub use formats::trace::Trace;
use formats::{Format, chain, trace};
pub use locate::recordings_in;
use serde_json::{Map, Value};
use tenure_core::flow::{Action, Facts, Flow, Note, Op, Source, Target};
pub use tools::{DRAGGED, DROPPED_ON, Keys, TARGET};

use crate::syntax::snippet::Lowered;
use crate::sys::error::{Error, Result};
use crate::sys::files;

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
    /// What another tool than Playwright MCP calls it.
    own_name: Option<String>,
    /// Its steps, where the reader has already worked them out. None at all means that it only looked.
    given: Option<Vec<Op>>,
    /// Why it is probably not needed.
    spare: Option<&'static str>,
}

/// What a reader makes of a file.
#[derive(Debug, Default)]
struct Recording {
    calls: Vec<Call>,
    name: Option<String>,
    anchors: Vec<tenure_core::anchors::Anchors>,
    facts: Facts,
    /// Why the run as a whole has failed, if the file says so.
    failure: Option<String>,
}

impl From<Vec<Call>> for Recording {
    fn from(calls: Vec<Call>) -> Self {
        Self { calls, ..Self::default() }
    }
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
        Self { tool, arguments, line, ..Self::default() }
    }

    fn given(name: &str, ops: Vec<Op>) -> Self {
        Self { own_name: Some(name.to_owned()), given: Some(ops), ..Self::default() }
    }

    fn acting(name: &str, actions: Vec<Action<Target>>) -> Self {
        Self::given(name, actions.into_iter().map(Op::Act).collect())
    }

    /// Another tool's call that does what this one of Playwright MCP does.
    fn like(name: &str, tool: &str, (key, value): (&str, Value)) -> Self {
        Self {
            own_name: Some(name.to_owned()),
            ..Self::new(tool, Map::from_iter([(key.to_owned(), value)]), None)
        }
    }

    fn code(name: &str, code: String) -> Self {
        Self::like(name, "run_code", ("code", code.into()))
    }

    fn script(name: &str, function: &str) -> Self {
        Self::like(name, "evaluate", ("function", function.into()))
    }

    fn scroll(name: &str, pixels: i64) -> Self {
        Self::like(name, "mouse_wheel", ("deltaY", pixels.into()))
    }

    fn name(&self) -> String {
        tenure_core::text::excerpt(
            &self.own_name.clone().unwrap_or_else(|| format!("browser_{}", self.tool)),
            48,
        )
    }
}

/// `path` is a recording or a folder that holds one.
pub fn read(path: &Path) -> Result<Flow> {
    let path = &locate::recording_in(path)?;
    match trace::is_zip(path) {
        true => flow_of(path, Format::Trace, Trace::open(path)?.recording()?),
        false => parse(path, &files::read_text(path)?),
    }
}

/// A chain as a flow, and each of its steps as it stands.
pub fn read_chain(path: &Path, text: &str) -> Result<(Flow, Vec<ChainStep>)> {
    if Format::of_text(text).is_some_and(|format| format != Format::Chain) {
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
    let (format, recording) = formats::read(path, text)?;
    flow_of(path, format, recording)
}

fn flow_of(path: &Path, format: Format, recording: Recording) -> Result<Flow> {
    let Recording { calls, name, anchors, mut facts, failure } = recording;
    if calls.len() > MAX_CALLS {
        let problem = format!("{} calls are more than the limit of {MAX_CALLS}", calls.len());
        return Err(Error::input(path, None, problem, "Record one flow at a time."));
    }
    let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let source = Source {
        file_name,
        format: format.name(),
        calls: calls.len(),
        omits_errors: format == Format::Session,
        history: None,
    };
    let flow = assemble::assemble(path, &calls)?;
    if facts.page.url.is_none() {
        facts.page = flow.facts.page.clone();
    }
    facts.started = facts.started.or_else(|| locate::time_in_names(path));
    let failed_ending =
        failure.map(|text| Note { call: calls.len(), text }).or(flow.failed_ending.clone());
    Ok(Flow {
        name: name.or_else(|| locate::flow_name(path)),
        source,
        anchors,
        facts,
        failed_ending,
        ..flow
    })
}

fn unknown_format(path: &Path) -> Error {
    let fix = "Pass a Playwright MCP session.md or log, a chain of {\"tool\", \"arguments\"} steps, or \
        another of the formats that docs/recordings.md lists.";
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
