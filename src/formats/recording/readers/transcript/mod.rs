//! Reads coding agents' transcripts. Each format yields its tool uses, which are then read alike.

pub mod anthropic;
pub mod codex;
pub mod gemini;
mod shell;

use jiff::Timestamp;
use serde_json::Value;
use tenure_core::flow::RunMetadata;
use tenure_core::text::pattern;

use super::values::items;
use super::{RecordingFile, ToolCall, reply};

type Line = (Option<usize>, Value);

struct ToolUse {
    id: String,
    name: String,
    /// A shell tool has its `command` here.
    input: Value,
    line: Option<usize>,
    output: Option<String>,
    is_error: bool,
}

#[derive(Default)]
struct ToolUses(Vec<ToolUse>);

impl ToolUses {
    /// A transcript may repeat a use, which then counts once.
    fn add(&mut self, id: &Value, name: &Value, input: Value, line: Option<usize>) {
        let [id, name] = [id, name].map(|it| it.as_str().unwrap_or_default().to_owned());
        if id.is_empty() || !self.0.iter().rev().any(|known| known.id == id) {
            self.0.push(ToolUse { id, name, input, line, output: None, is_error: false });
        }
    }

    fn answer(&mut self, id: &Value, output: String, is_error: bool) {
        if let Some(known) = self.0.iter_mut().rfind(|known| *id == known.id) {
            (known.output, known.is_error) = (Some(output), is_error);
        }
    }

    fn to_calls(&self, file: &RecordingFile) -> Vec<ToolCall> {
        self.0.iter().flat_map(|each| each.to_calls(file)).collect()
    }
}

impl ToolUse {
    fn to_calls(&self, file: &RecordingFile) -> Vec<ToolCall> {
        let output = self.output.as_deref().unwrap_or_default();
        let command = self.input.get("command").or(self.input.get("cmd"));
        let mut calls = if pattern!(r"(^|[_.])browser_\w+$").is_match(&self.name) {
            let reply = reply::parse(&file.path, output, self.is_error);
            vec![ToolCall { reply, ..ToolCall::new(&self.name, &self.input, None) }]
        } else if let Some(command) = command {
            let words = items(command).iter().filter_map(Value::as_str);
            let joined = shlex::try_join(words).unwrap_or_default();
            shell::read(command.as_str().unwrap_or(&joined), &file.path, output)
        } else if is_other_browser_tool(&self.name) {
            vec![ToolCall::refused(&self.name, OTHER_TOOL)]
        } else {
            Vec::new()
        };
        for call in &mut calls {
            call.line = self.line;
            if self.output.is_none() {
                call.reply.error = Some("it has no result".to_owned());
            }
        }
        calls
    }
}

const OTHER_TOOL: &str = "is not Playwright's, so what it did in the browser is not known";

fn is_other_browser_tool(name: &str) -> bool {
    pattern!(
        r"(^|[_.])(click(_at)?|fill(_form)?|hover|drag|navigate(_page)?|new_page|press_key|type_text|handle_dialog|evaluate(_script)?|computer)$"
    )
    .is_match(name)
}

/// The text of a message's content, which is a string or a list of blocks.
fn content_text(content: &Value) -> String {
    let blocks = items(content).iter().filter_map(|block| block["text"].as_str());
    Vec::from_iter(content.as_str().into_iter().chain(blocks)).join("\n")
}

/// What every format tells in the same way.
fn common_metadata<'a>(entries: impl Iterator<Item = &'a Value>, last_reply: &str) -> RunMetadata {
    let times: Vec<Timestamp> =
        entries.filter_map(|entry| entry["timestamp"].as_str()?.parse().ok()).collect();
    let ends = times.first().zip(times.last());
    let verdict = pattern!(r#""passed"\s*:\s*(true|false)"#).captures(last_reply);
    RunMetadata {
        started: times.first().copied(),
        seconds: ends.map(|(first, last)| last.duration_since(*first).as_secs_f64()),
        claims_success: verdict.map(|found| &found[1] == "true"),
        ..RunMetadata::default()
    }
}
