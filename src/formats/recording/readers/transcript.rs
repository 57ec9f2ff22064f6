//! Reads a coding agent's transcript in Anthropic's message format, saved or streamed.

use std::collections::HashMap;
use std::ops::Range;

use jiff::Timestamp;
use serde_json::Value;
use tenure_core::flow::RunMetadata;
use tenure_core::text::pattern;

use super::values::{items, non_blank, total_tokens};
use super::{Recording, RecordingFile, ToolCall, cli_log, reply};
use crate::sys::error::Result;

pub fn detect(file: &RecordingFile) -> bool {
    pattern!(r#"[{,]\s*"type"\s*:\s*"assistant""#).is_match(&file.text)
        && pattern!(r#"[{,]\s*"message"\s*:\s*\{"#).is_match(&file.text)
}

/// The text of a message's content, which is a string or a list of blocks.
fn content_text(content: &Value) -> String {
    let blocks = items(content).iter().filter_map(|block| block["text"].as_str());
    Vec::from_iter(content.as_str().into_iter().chain(blocks)).join("\n")
}

pub fn read(file: &RecordingFile) -> Result<Recording> {
    let lines = file.json_lines()?;
    let mut calls: Vec<ToolCall> = Vec::new();
    // For each tool use id: the calls that it made, and whether they went to Playwright MCP.
    let mut uses: HashMap<&str, (Range<usize>, bool)> = HashMap::new();
    for (line, entry) in &lines {
        for block in items(&entry["message"]["content"]) {
            if block["type"] == "tool_use"
                && let Some(id) = block["id"].as_str()
                && !uses.contains_key(id)
            {
                let name = block["name"].as_str().unwrap_or_default();
                let first = calls.len();
                let is_mcp = pattern!(r"(^|_)browser_\w+$").is_match(name);
                if is_mcp {
                    calls.push(ToolCall::new(name, &block["input"], *line));
                } else if let Some(command) = block["input"]["command"].as_str() {
                    calls.extend(parse_shell_command(command));
                }
                for call in &mut calls[first..] {
                    call.reply.error = Some("it has no result".to_owned());
                }
                uses.insert(id, (first..calls.len(), is_mcp));
            } else if let Some((range, is_mcp)) =
                block["tool_use_id"].as_str().and_then(|id| uses.get(id))
            {
                let output = content_text(&block["content"]);
                if *is_mcp {
                    calls[range.start].reply =
                        reply::parse(&file.path, &output, block["is_error"] == true);
                } else {
                    add_shell_output(&mut calls[range.clone()], file, &output);
                }
            }
        }
    }
    Ok(Recording { metadata: extract_metadata(&lines), ..calls.into() })
}

fn parse_shell_command(line: &str) -> Vec<ToolCall> {
    let is_cli =
        |word: &String| word.ends_with("playwright-cli") || word.starts_with("@playwright/cli");
    let parse = |words: &[String]| {
        let program = words.iter().take(3).position(is_cli)?;
        Some(cli_log::parse_command(&words[program + 1..]))
    };
    let words = shlex::split(line).unwrap_or_default();
    words.split(|word| matches!(&**word, "&&" | ";" | "|" | "2>&1")).filter_map(parse).collect()
}

/// Splits a shell line's output among its commands. If the parts do not add up, the last has it all.
fn add_shell_output(calls: &mut [ToolCall], file: &RecordingFile, output: &str) {
    let mut cuts = vec![0];
    cuts.extend(cli_log::output_start().find_iter(output).skip(1).map(|found| found.start()));
    if cuts.len() != calls.len() {
        cuts = vec![0; calls.len()];
    }
    cuts.push(output.len());
    for (call, cut) in calls.iter_mut().zip(cuts.windows(2)) {
        cli_log::add_output(call, &file.path, &output[cut[0]..cut[1]]);
    }
}

fn token_counts(usage: &Value) -> impl Iterator<Item = &Value> {
    let fields = usage.as_object().into_iter().flatten();
    fields.filter(|(key, _)| key.ends_with("_tokens")).map(|(_, count)| count)
}

fn extract_metadata(lines: &[(Option<usize>, Value)]) -> RunMetadata {
    let entries = || lines.iter().map(|(_, entry)| entry);
    let of_type = |kind: &'static str| entries().filter(move |entry| entry["type"] == kind);
    let replies: Vec<&Value> = of_type("assistant").map(|entry| &entry["message"]).collect();
    let prompts = of_type("user").filter(|entry| entry["isMeta"] != true);
    let result = of_type("result").next_back().unwrap_or(&Value::Null);
    let times: Vec<Timestamp> =
        entries().filter_map(|entry| entry["timestamp"].as_str()?.parse().ok()).collect();
    let span = times
        .first()
        .zip(times.last())
        .map(|(first, last)| last.duration_since(*first).as_secs_f64());
    // A message that spans several lines repeats its token usage on each.
    let usages: HashMap<_, _> =
        replies.iter().map(|reply| (reply["id"].as_str(), &reply["usage"])).collect();
    let tokens = total_tokens(usages.into_values().flat_map(token_counts));
    let last_reply =
        replies.last().map(|reply| content_text(&reply["content"])).unwrap_or_default();
    let verdict = pattern!(r#""passed"\s*:\s*(true|false)"#).captures(&last_reply);
    let mut models = replies.iter().filter_map(|reply| non_blank(&reply["model"]));
    RunMetadata {
        goal: prompts
            .map(|entry| content_text(&entry["message"]["content"]))
            .find(|text| !text.is_empty()),
        model: models.rfind(|model| !model.starts_with('<')),
        started: times.first().copied(),
        seconds: result["duration_ms"].as_f64().map(|time| time / 1000.0).or(span),
        tokens: tokens.max(total_tokens(token_counts(&result["usage"]))),
        claims_success: verdict.map(|found| &found[1] == "true"),
        ..RunMetadata::default()
    }
}
