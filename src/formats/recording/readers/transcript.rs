//! Reads a coding agent's transcript in Anthropic's message format, saved or streamed.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;
use tenure_core::flow::RunMetadata;
use tenure_core::text::pattern;

use super::jsonrpc::{parse_markdown_reply, parse_messages};
use super::{array_items, cli_log, non_blank_string};
use crate::formats::recording::{Recording, ToolCall};
use crate::sys::error::Result;

pub fn detect(text: &str) -> bool {
    pattern!(r#"[{,]\s*"type"\s*:\s*"assistant""#).is_match(text)
        && pattern!(r#"[{,]\s*"message"\s*:\s*\{"#).is_match(text)
}

/// The text of a message's content, which is a string or a list of blocks.
fn content_text(content: &Value) -> String {
    content
        .as_str()
        .into_iter()
        .chain(array_items(content).iter().filter_map(|block| block["text"].as_str()))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn read(path: &Path, text: &str) -> Result<Recording> {
    let (lines, mut calls) = (parse_messages(path, text)?, Vec::<ToolCall>::new());
    // For each tool use id: the calls that it made, and whether they ran in a shell.
    let mut uses: HashMap<&str, (std::ops::Range<usize>, bool)> = HashMap::new();
    for (line, entry) in &lines {
        for block in array_items(&entry["message"]["content"]) {
            if let Some(id) = block["id"]
                .as_str()
                .filter(|id| block["type"] == "tool_use" && !uses.contains_key(id))
            {
                let (name, first) = (block["name"].as_str().unwrap_or_default(), calls.len());
                let is_mcp = pattern!(r"(^|_)browser_\w+$").is_match(name);
                match is_mcp {
                    true => calls.push(ToolCall::new(
                        name,
                        block["input"].as_object().cloned().unwrap_or_default(),
                        *line,
                    )),
                    false => calls.extend(parse_shell_command(
                        block["input"]["command"].as_str().unwrap_or_default(),
                    )),
                }
                calls[first..]
                    .iter_mut()
                    .for_each(|call| call.reply.error = Some("it has no result".to_owned()));
                uses.insert(id, (first..calls.len(), !is_mcp));
            } else if let Some((range, is_shell)) =
                block["tool_use_id"].as_str().and_then(|id| uses.get(id))
            {
                let output = content_text(&block["content"]);
                // Each command in a shell line prints its own code, or an error that stops the
                // line.
                let starts = pattern!(r"(?m)^### (Ran Playwright code|Error)")
                    .find_iter(&output)
                    .map(|found| found.start());
                let mut cuts: Vec<usize> =
                    [0].into_iter().chain(starts.skip(1)).chain([output.len()]).collect();
                if cuts.len() != range.len() + 1 {
                    cuts = vec![0; range.len()].into_iter().chain([output.len()]).collect();
                }
                for (call, cut) in calls[range.clone()].iter_mut().zip(cuts.windows(2)) {
                    match is_shell {
                        true => {
                            *call = cli_log::with_output(
                                std::mem::take(call),
                                path,
                                &output[cut[0]..cut[1]],
                            )
                        }
                        false => {
                            call.reply =
                                parse_markdown_reply(path, &output, block["is_error"] == true)
                        }
                    }
                }
            }
        }
    }
    Ok(Recording { facts: extract_metadata(&lines), ..calls.into() })
}

fn parse_shell_command(command: &str) -> Vec<ToolCall> {
    let words = shlex::split(command).unwrap_or_default();
    let each =
        words.split(|word| matches!(&**word, "&&" | ";" | "|" | "2>&1")).filter_map(|words| {
            let own = words.iter().take(3).position(|word| {
                word.ends_with("playwright-cli") || word.starts_with("@playwright/cli")
            })?;
            Some(cli_log::parse_command(&words[own + 1..]))
        });
    each.collect()
}

fn extract_metadata(lines: &[(Option<usize>, Value)]) -> RunMetadata {
    let of = |kind: &'static str| {
        lines.iter().map(|line| &line.1).filter(move |entry| entry["type"] == kind)
    };
    let times =
        || lines.iter().filter_map(|line| line.1["timestamp"].as_str()?.parse::<Timestamp>().ok());
    let tokens_in = |usage: &Value| {
        let counts =
            usage.as_object().into_iter().flatten().filter(|(key, _)| key.ends_with("_tokens"));
        counts.filter_map(|(_, count)| count.as_u64()).fold(0, u64::saturating_add)
    };
    // A message that spans several lines repeats its token usage on each.
    let by_message: HashMap<Option<&str>, u64> = of("assistant")
        .map(|entry| (entry["message"]["id"].as_str(), tokens_in(&entry["message"]["usage"])))
        .collect();
    let result = of("result").next_back().unwrap_or(&Value::Null);
    let tokens =
        tokens_in(&result["usage"]).max(by_message.into_values().fold(0, u64::saturating_add));
    let last_words = of("assistant")
        .next_back()
        .map(|entry| content_text(&entry["message"]["content"]))
        .unwrap_or_default();
    let spanned = times()
        .next()
        .zip(times().next_back())
        .map(|(first, last)| last.duration_since(first).as_secs_f64());
    RunMetadata {
        goal: of("user")
            .filter(|entry| entry["isMeta"] != true)
            .map(|entry| content_text(&entry["message"]["content"]))
            .find(|text| !text.is_empty()),
        model: of("assistant")
            .filter_map(|entry| non_blank_string(&entry["message"]["model"]))
            .rfind(|model| !model.starts_with('<')),
        started: times().next(),
        seconds: result["duration_ms"].as_f64().map(|time| time / 1000.0).or(spanned),
        tokens: Some(tokens).filter(|tokens| *tokens > 0),
        claims_success: pattern!(r#""passed"\s*:\s*(true|false)"#)
            .captures(&last_words)
            .map(|found| &found[1] == "true"),
        ..RunMetadata::default()
    }
}
