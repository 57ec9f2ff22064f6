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
pub use readers::chain::FORMAT as CHAIN_FORMAT;
pub use readers::trace::Trace;
use readers::{Reader, Recording, RecordingFile, ToolCall};
use tenure_core::flow::{Action, Flow, FlowSource, Note, Op};

use crate::syntax::snippet::LoweredStep;
use crate::sys::error::Result;

/// `path` is a recording or a folder that holds one.
pub fn read(path: &Path) -> Result<Flow> {
    let (reader, file) = discover::open_recording(path)?;
    build_flow(&file, reader, &reader.read(&file)?)
}

pub struct ChainStep {
    /// The tool's name, without the `browser_` prefix.
    pub tool: String,
    pub ops: Vec<Op>,
}

/// Parses a chain. Returns its flow, and its steps one for one as the file lists them.
pub fn read_chain(path: &Path, text: &str) -> Result<(Flow, Vec<ChainStep>)> {
    let file = RecordingFile { path: path.to_owned(), text: text.to_owned(), is_zip: false };
    let reader = Reader::for_file(&file)?;
    if reader.name != CHAIN_FORMAT {
        let fix = "Graduate it, or pass a chain of {\"tool\", \"arguments\"} steps.";
        return Err(file.error("this is a recorded run, not a chain", fix));
    }
    let recording = reader.read(&file)?;
    let flow = build_flow(&file, reader, &recording)?;
    Ok((flow, recording.calls.into_iter().map(chain_step).collect()))
}

fn chain_step(call: ToolCall) -> ChainStep {
    let steps = match mcp_tools::interpret(&call, &Default::default()) {
        Ok(mcp_tools::CallMeaning::Steps(steps)) => steps,
        _ => Vec::new(),
    };
    let ops = steps.into_iter().map(|step| match step {
        LoweredStep::Op(op) => op,
        LoweredStep::Scroll(code) => Op::Act(Action::Code(code)),
    });
    ChainStep { tool: call.tool, ops: ops.collect() }
}

fn build_flow(file: &RecordingFile, reader: &Reader, recording: &Recording) -> Result<Flow> {
    let mut flow = assemble::assemble(file, &recording.calls)?;
    flow.name = recording.name.clone().or_else(|| discover::flow_name(&file.path));
    flow.anchors = recording.anchors.clone();
    flow.source = FlowSource {
        file_name: file.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        format: reader.name,
        calls: recording.calls.len(),
        omits_errors: recording.omits_errors,
        history: None,
    };
    let mut metadata = recording.metadata.clone();
    if metadata.page.url.is_none() {
        metadata.page = flow.metadata.page;
    }
    metadata.started = metadata.started.or_else(|| discover::start_time_from_file_names(file));
    flow.metadata = metadata;
    if let Some(text) = recording.failure.clone() {
        flow.final_error = Some(Note { call: recording.calls.len(), text });
    }
    Ok(flow)
}

#[cfg(test)]
mod tests;
