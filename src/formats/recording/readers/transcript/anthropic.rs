//! Reads a coding agent's transcript in Anthropic's message format, saved or streamed.

use std::collections::HashMap;

use serde_json::Value;
use tenure_core::flow::RunMetadata;
use tenure_core::text::pattern;

use super::{Line, ToolUses, common_metadata, content_text};
use crate::formats::recording::readers::values::{items, non_blank, total_tokens};
use crate::formats::recording::readers::{Recording, RecordingFile};
use crate::sys::error::Result;

pub fn detect(file: &RecordingFile) -> bool {
    pattern!(r#"[{,]\s*"type"\s*:\s*"assistant""#).is_match(&file.text)
        && pattern!(r#"[{,]\s*"message"\s*:\s*\{"#).is_match(&file.text)
}

pub fn read(file: &RecordingFile) -> Result<Recording> {
    let lines = file.json_lines()?;
    let mut uses = ToolUses::default();
    for (line, entry) in &lines {
        for block in items(&entry["message"]["content"]) {
            if block["type"] == "tool_use" {
                uses.add(&block["id"], &block["name"], block["input"].clone(), *line);
            } else if block["type"] == "tool_result" {
                let output = content_text(&block["content"]);
                uses.answer(&block["tool_use_id"], output, block["is_error"] == true);
            }
        }
    }
    Ok(Recording { metadata: extract_metadata(&lines), ..uses.to_calls(file).into() })
}

fn token_counts(usage: &Value) -> impl Iterator<Item = &Value> {
    let fields = usage.as_object().into_iter().flatten();
    fields.filter(|(key, _)| key.ends_with("_tokens")).map(|(_, count)| count)
}

fn extract_metadata(lines: &[Line]) -> RunMetadata {
    let entries = || lines.iter().map(|(_, entry)| entry);
    let of_type = |kind: &'static str| entries().filter(move |entry| entry["type"] == kind);
    let replies: Vec<&Value> = of_type("assistant").map(|entry| &entry["message"]).collect();
    let prompts = of_type("user").filter(|entry| entry["isMeta"] != true);
    let result = of_type("result").next_back().unwrap_or(&Value::Null);
    // A message that spans several lines repeats its token usage on each.
    let usages: HashMap<_, _> =
        replies.iter().map(|reply| (reply["id"].as_str(), &reply["usage"])).collect();
    let tokens = total_tokens(usages.into_values().flat_map(token_counts));
    let last_reply =
        replies.last().map(|reply| content_text(&reply["content"])).unwrap_or_default();
    let common = common_metadata(entries(), &last_reply);
    let mut models = replies.iter().filter_map(|reply| non_blank(&reply["model"]));
    RunMetadata {
        goal: prompts
            .map(|entry| content_text(&entry["message"]["content"]))
            .find(|text| !text.is_empty()),
        model: models.rfind(|model| !model.starts_with('<')),
        seconds: result["duration_ms"].as_f64().map(|time| time / 1000.0).or(common.seconds),
        tokens: tokens.max(total_tokens(token_counts(&result["usage"]))),
        ..common
    }
}
