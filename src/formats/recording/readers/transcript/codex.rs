//! Reads what Codex CLI writes: the events of `codex exec --json`, or a saved `rollout-*.jsonl`.

use serde_json::{Value, json};
use tenure_core::flow::RunMetadata;
use tenure_core::text::{self, pattern};

use super::{Line, ToolUses, common_metadata, content_text};
use crate::formats::recording::readers::values::{non_blank, total_tokens};
use crate::formats::recording::readers::{Recording, RecordingFile};
use crate::sys::error::Result;

pub fn detect(file: &RecordingFile) -> bool {
    pattern!(r#"[{,]\s*"type"\s*:\s*"(item\.completed|response_item)""#).is_match(&file.text)
}

pub fn read(file: &RecordingFile) -> Result<Recording> {
    let lines = file.json_lines()?;
    let mut uses = ToolUses::default();
    let mut failure = None;
    for (line, entry) in &lines {
        match entry["type"].as_str().unwrap_or_default() {
            "item.started" | "item.completed" => add_streamed(&mut uses, &entry["item"], *line),
            "response_item" => add_saved(&mut uses, &entry["payload"], *line),
            "turn.completed" => failure = None,
            "turn.failed" => {
                let message = entry["error"]["message"].as_str().unwrap_or_default();
                failure = Some(format!("the agent stopped: {}", text::excerpt(message, 160)));
            }
            _ => {}
        }
    }
    Ok(Recording { metadata: extract_metadata(&lines), failure, ..uses.to_calls(file).into() })
}

fn add_streamed(uses: &mut ToolUses, item: &Value, line: Option<usize>) {
    let (name, input, output) = match item["type"].as_str() {
        Some("mcp_tool_call") => {
            let output = non_blank(&item["error"]["message"]);
            (
                &item["tool"],
                &item["arguments"],
                output.unwrap_or(content_text(&item["result"]["content"])),
            )
        }
        Some("command_execution") if item["status"] != "declined" => {
            (&item["type"], item, content_text(&item["aggregated_output"]))
        }
        _ => return,
    };
    uses.add(&item["id"], name, input.clone(), line);
    if item["status"] != "in_progress" {
        uses.answer(&item["id"], output, item["status"] == "failed");
    }
}

fn add_saved(uses: &mut ToolUses, item: &Value, line: Option<usize>) {
    let parse = |json: &str| serde_json::from_str::<Value>(json).unwrap_or_default();
    match item["type"].as_str().unwrap_or_default() {
        "function_call" => {
            let input = parse(item["arguments"].as_str().unwrap_or_default());
            uses.add(&item["call_id"], &item["name"], input, line);
        }
        "local_shell_call" => {
            uses.add(&item["call_id"], &json!("shell"), item["action"].clone(), line)
        }
        "function_call_output" => {
            let whole = content_text(&item["output"]);
            let output = pattern!(r"(?ms)\A(?:[A-Z][^\n]*\n){1,6}?Output:\n").replace(&whole, "");
            // An MCP reply is saved as the JSON of its content, and an old shell's as an object.
            let inner = parse(&output);
            let inner = content_text(inner.get("output").unwrap_or(&inner));
            let output = if inner.is_empty() { output.into_owned() } else { inner };
            // The file does not keep whether a call failed.
            let is_error = pattern!(r"(?m)^### Error|\A(tool call error|err): ").is_match(&output);
            uses.answer(&item["call_id"], output, is_error);
        }
        _ => {}
    }
}

fn extract_metadata(lines: &[Line]) -> RunMetadata {
    let entries = || lines.iter().map(|(_, entry)| entry);
    let parts = || entries().map(|entry| entry.get("payload").unwrap_or(&entry["item"]));
    let messages = |kind: &'static str| {
        let of_kind = parts().filter(move |part| part["type"] == kind);
        of_kind.filter_map(|part| non_blank(part.get("message").unwrap_or(&part["text"])))
    };
    let streamed = entries()
        .flat_map(|entry| ["input_tokens", "output_tokens"].map(|key| &entry["usage"][key]));
    let saved =
        parts().filter_map(|part| part["info"]["total_token_usage"]["total_tokens"].as_u64());
    RunMetadata {
        goal: messages("user_message").next(),
        model: parts().rev().find_map(|part| non_blank(&part["model"])),
        tokens: total_tokens(streamed).or(saved.max()),
        ..common_metadata(entries(), &messages("agent_message").next_back().unwrap_or_default())
    }
}
