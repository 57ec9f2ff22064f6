//! Reads a JSON-RPC log of an agent and Playwright MCP: one message per line, or a JSON array.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;
use tenure_core::text::pattern;

use crate::formats::recording::{
    ReplySnapshot, TRUNCATED_FILE_HINT, ToolCall, ToolReply, parse_page_url, read_snapshot_file,
};
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub fn detect(text: &str) -> bool {
    // A chain may quote a message in a string, where its quotes are escaped.
    pattern!(r#"[{,]\s*"jsonrpc"\s*:\s*"2\.0""#).is_match(text)
}

/// Each message with its line number. Messages in a JSON array have none.
pub fn parse_messages(path: &Path, text: &str) -> Result<Vec<(Option<usize>, Value)>> {
    let invalid = |line, error| {
        Error::input(path, Some(line), files::describe_json_error(&error), TRUNCATED_FILE_HINT)
    };
    if pattern!(r"^\s*\[\s*\{").is_match(text) {
        let list: Vec<Value> =
            serde_json::from_str(text).map_err(|error| invalid(error.line(), error))?;
        return Ok(list.into_iter().map(|message| (None, message)).collect());
    }
    // Servers also print plain log lines.
    let lines = text.lines().zip(1..).filter(|(line, _)| line.trim_start().starts_with('{'));
    let parse = |(line, number)| {
        serde_json::from_str(line)
            .map(|message| (Some(number), message))
            .map_err(|error| invalid(number, error))
    };
    lines.map(parse).collect()
}

pub fn read(path: &Path, text: &str) -> Result<Vec<ToolCall>> {
    let mut calls: Vec<ToolCall> = Vec::new();
    let mut unanswered: HashMap<String, usize> = HashMap::new();
    for (line, message) in parse_messages(path, text)? {
        let problem = |problem: String| Error::input(path, line, problem, TRUNCATED_FILE_HINT);
        let (id, params) = (message["id"].to_string(), &message["params"]);
        match message["method"].as_str() {
            Some("tools/call") => {
                let arguments = params["arguments"].as_object().cloned().unwrap_or_default();
                unanswered.insert(id, calls.len());
                calls.push(ToolCall::new(
                    params["name"].as_str().unwrap_or_default(),
                    arguments,
                    line,
                ));
            }
            Some("notifications/cancelled") => {
                if let Some(&call) = unanswered.get(&params["requestId"].to_string()) {
                    calls[call].reply.error = Some("the client cancelled the call".to_owned());
                }
            }
            None if message["result"]["content"].is_array() => {
                let call = unanswered
                    .remove(&id)
                    .ok_or_else(|| problem("this reply's call is missing from the log".into()))?;
                calls[call].reply = parse_reply(path, &message["result"]);
            }
            None if message["error"].is_object() => {
                if let Some(call) = unanswered.remove(&id) {
                    calls[call].reply.error =
                        Some(message["error"]["message"].as_str().unwrap_or("error").to_owned());
                }
            }
            _ => {}
        }
    }
    let cut_off = unanswered
        .into_values()
        .filter(|call| calls[*call].tool != "close" && calls[*call].reply.error.is_none());
    match cut_off.min().map(|call| &calls[call]) {
        Some(call) => {
            let problem = format!("the log is truncated: browser_{} has no reply", call.tool);
            Err(Error::input(path, call.line, problem, TRUNCATED_FILE_HINT))
        }
        None => Ok(calls),
    }
}

fn parse_reply(path: &Path, result: &Value) -> ToolReply {
    parse_markdown_reply(
        path,
        result["content"][0]["text"].as_str().unwrap_or_default(),
        result["isError"] == true,
    )
}

/// Parses the Markdown that Playwright MCP and the Playwright CLI reply with.
pub fn parse_markdown_reply(path: &Path, text: &str, is_error: bool) -> ToolReply {
    let text = text.replace("\r\n", "\n");
    let sections = split_sections(&text);
    let section = |names: &[&str]| {
        sections.iter().rfind(|(name, _)| names.contains(name)).map(|(_, body)| body.trim())
    };
    let state = section(&["Snapshot", "Page state"]).unwrap_or_default();
    let snapshot = if let Some(inline) = pattern!(r"(?ms)^```yaml[ \t]*\n(.*?)^```").captures(state)
    {
        ReplySnapshot::Present(inline[1].to_owned())
    } else if let Some(link) = pattern!(r"\[Snapshot\]\((.+)\)").captures(state) {
        // The link is relative to where the server ran, or absolute on another machine.
        let path = std::path::absolute(path).unwrap_or_default();
        let tail: Vec<&str> = link[1].rsplit(['/', '\\']).take(2).collect();
        let spellings = [
            link[1].to_owned(),
            format!("{}/{}", tail[tail.len() - 1], tail[0]),
            tail[0].to_owned(),
        ];
        let mut found = spellings.iter().map(|name| {
            read_snapshot_file(path.ancestors().skip(1).take(3).chain([Path::new(".")]), name)
        });
        found
            .find(|seen| matches!(seen, ReplySnapshot::Present(_)))
            .unwrap_or(ReplySnapshot::FileMissing)
    } else {
        ReplySnapshot::Absent
    };
    let unfenced =
        |code: &str| code.trim_start_matches("```js").trim_end_matches("```").trim().to_owned();
    ToolReply {
        error: is_error.then(|| section(&["Error", "Result"]).unwrap_or(&text).to_owned()),
        code: section(&["Ran Playwright code"]).map(unfenced),
        url: section(&["Page", "Page state"]).and_then(parse_page_url),
        snapshot,
    }
}

/// The `### ` headings of a reply, each with the text under it.
fn split_sections(text: &str) -> Vec<(&str, &str)> {
    let headings: Vec<_> = pattern!(r"(?m)^### (.+)$").find_iter(text).collect();
    let ends = headings.iter().skip(1).map(|next| next.start()).chain([text.len()]);
    headings
        .iter()
        .zip(ends)
        .map(|(heading, end)| (heading.as_str()[4..].trim(), &text[heading.end()..end]))
        .collect()
}
