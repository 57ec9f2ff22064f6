//! Reads a JSON-RPC log of an agent and Playwright MCP: one message per line, or a JSON array.

use std::collections::HashMap;

use tenure_core::text::pattern;

use super::{Recording, RecordingFile, ToolCall, reply};
use crate::sys::error::Result;

pub fn detect(file: &RecordingFile) -> bool {
    // A chain may quote a message in a string, where its quotes are escaped.
    pattern!(r#"[{,]\s*"jsonrpc"\s*:\s*"2\.0""#).is_match(&file.text)
}

pub fn read(file: &RecordingFile) -> Result<Recording> {
    let mut calls: Vec<ToolCall> = Vec::new();
    let mut unanswered: HashMap<String, usize> = HashMap::new();
    for (line, message) in file.json_lines()? {
        let id = message["id"].to_string();
        let params = &message["params"];
        match message["method"].as_str() {
            Some("tools/call") => {
                unanswered.insert(id, calls.len());
                let tool = params["name"].as_str().unwrap_or_default();
                calls.push(ToolCall::new(tool, &params["arguments"], line));
            }
            Some("notifications/cancelled") => {
                if let Some(&call) = unanswered.get(&params["requestId"].to_string()) {
                    calls[call].reply.error = Some("the client cancelled the call".to_owned());
                }
            }
            None if message["result"]["content"].is_array() => {
                let missing = || file.damaged(line, "this reply's call is missing from the log");
                let call = unanswered.remove(&id).ok_or_else(missing)?;
                let text = message["result"]["content"][0]["text"].as_str().unwrap_or_default();
                calls[call].reply =
                    reply::parse(&file.path, text, message["result"]["isError"] == true);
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
            Err(file.damaged(call.line, problem))
        }
        None => Ok(calls.into()),
    }
}
