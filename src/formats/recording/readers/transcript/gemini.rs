//! Reads what Gemini CLI writes: the events of `--output-format stream-json`, or a saved chat.

use std::collections::HashMap;

use tenure_core::flow::RunMetadata;
use tenure_core::text::{self, pattern};

use super::{Line, ToolUses, common_metadata, content_text};
use crate::formats::recording::readers::values::{items, non_blank, total_tokens};
use crate::formats::recording::readers::{Recording, RecordingFile};
use crate::sys::error::Result;

pub fn detect(file: &RecordingFile) -> bool {
    file.has_keys(&["sessionId", "projectHash"])
        || pattern!(r#"[{,]\s*"tool_name"\s*:"#).is_match(&file.text)
            && pattern!(r#"[{,]\s*"tool_id"\s*:"#).is_match(&file.text)
}

pub fn read(file: &RecordingFile) -> Result<Recording> {
    // An older chat is one JSON document.
    let is_one_document = file.text.lines().next().is_some_and(|line| line.trim() == "{");
    let lines = if is_one_document { vec![(None, file.json()?)] } else { file.json_lines()? };
    let messages = |(line, entry): &Line| match entry.get("messages") {
        Some(all) => items(all).iter().map(|message| (*line, message.clone())).collect(),
        None => vec![(*line, entry.clone())],
    };
    // A chat that was rewound has still done its calls.
    let lines: Vec<Line> = lines.iter().flat_map(messages).collect();
    let mut uses = ToolUses::default();
    let mut failure = None;
    for (line, entry) in &lines {
        let error = non_blank(&entry["error"]["message"]);
        if entry["type"] == "tool_use" {
            uses.add(&entry["tool_id"], &entry["tool_name"], entry["parameters"].clone(), *line);
        } else if entry["type"] == "tool_result" {
            let output = error.unwrap_or(content_text(&entry["output"]));
            uses.answer(&entry["tool_id"], output, entry["status"] != "success");
        } else if entry["type"] == "result" && entry["status"] == "error" {
            let message = text::excerpt(&error.unwrap_or_default(), 160);
            failure = Some(format!("the agent stopped: {message}"));
        }
        for call in items(&entry["toolCalls"]) {
            uses.add(&call["id"], &call["name"], call["args"].clone(), *line);
            let response = &call["result"][0]["functionResponse"]["response"];
            if let Some(output) = non_blank(response.get("error").unwrap_or(&response["output"])) {
                let output = pattern!(r"(?m)^Output: ").replace(&output, "").into_owned();
                uses.answer(&call["id"], output, call["status"] != "success");
            }
        }
    }
    Ok(Recording { metadata: extract_metadata(&lines), failure, ..uses.to_calls(file).into() })
}

fn extract_metadata(lines: &[Line]) -> RunMetadata {
    let entries = || lines.iter().map(|(_, entry)| entry);
    // A streamed reply comes in pieces.
    let pieces = entries().rev().take_while(|entry| entry["type"] != "tool_result");
    let mut pieces = Vec::from_iter(pieces.filter(|entry| entry["role"] == "assistant"));
    pieces.extend(entries().rfind(|entry| entry["type"] == "gemini"));
    let last_reply: String = pieces.iter().rev().map(|it| content_text(&it["content"])).collect();
    // A saved message is written again whenever it changes.
    let counted = entries().filter(|entry| entry["tokens"].is_object());
    let saved: HashMap<_, _> =
        counted.map(|it| (it["id"].as_str(), &it["tokens"]["total"])).collect();
    let streamed = entries().map(|entry| &entry["stats"]["total_tokens"]);
    let prompt = entries().find(|entry| entry["type"] == "user" || entry["role"] == "user");
    RunMetadata {
        goal: prompt.map(|entry| content_text(&entry["content"])),
        model: entries().rev().find_map(|entry| non_blank(&entry["model"])),
        tokens: total_tokens(streamed.chain(saved.into_values())),
        ..common_metadata(entries(), &last_reply)
    }
}
