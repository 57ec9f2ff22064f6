//! Reads the `session.md` that Playwright MCP writes with `--save-session`, old layout or new.

use serde_json::Value;
use tenure_core::text::pattern;

use super::call::ToolReply;
use super::reply::{parse_page_url, read_snapshot_file};
use super::{Recording, RecordingFile, ReplySnapshot, ToolCall};
use crate::sys::error::Result;

pub fn detect(file: &RecordingFile) -> bool {
    pattern!(r"(?m)^### Tool call: browser_").is_match(&file.text)
}

pub fn read(file: &RecordingFile) -> Result<Recording> {
    let mut calls: Vec<ToolCall> = Vec::new();
    // Whether the newest call has its arguments, and anything after them.
    let mut has_arguments = true;
    let mut has_reply = true;
    let mut has_json_replies = false;
    let mut lines = file.text.lines().map(str::trim_end).zip(1..).filter(|line| !line.0.is_empty());
    while let Some((line, number)) = lines.next() {
        let truncated = || file.damaged(Some(number), "the session is truncated here");
        if let Some(heading) =
            pattern!(r"^### (?:Tool call: (\w+)|User action: .*)$").captures(line)
        {
            let tool = heading.get(1).map_or("user_action", |tool| tool.as_str());
            calls.push(ToolCall::new(tool, &Value::Null, Some(number)));
            has_arguments = heading.get(1).is_none();
            has_reply = false;
            continue;
        }
        let Some(call) = calls.last_mut() else { continue };
        if let Some(name) = line.strip_prefix("- Snapshot: ") {
            call.reply.snapshot = read_snapshot_file(file.path.parent().as_slice(), &[name]);
            has_reply = true;
        } else if let Some(label @ ("Args" | "Result" | "Error" | "Code")) = line.strip_prefix("- ")
        {
            let (language, body) = read_fenced_block(&mut lines).ok_or_else(truncated)?;
            let json = || file.parse_json::<Value>(&body, number + 2);
            match (label, language) {
                ("Args", _) => call.arguments = json()?.as_object().cloned().unwrap_or_default(),
                ("Result", "json") => call.reply = parse_reply(&json()?),
                ("Error", _) => call.reply.error = Some(body),
                ("Code", _) => call.reply.code = Some(body),
                _ => {}
            }
            has_json_replies |= (label, language) == ("Result", "json");
            has_arguments |= label == "Args";
            has_reply |= label != "Args";
        } else if ["### Tool call: ", "- Args", "- Result", "- Error", "- Code", "- Snapshot: "]
            .iter()
            .any(|whole| whole.starts_with(line))
        {
            return Err(truncated());
        }
    }
    // In the old layout a few calls, such as answering a dialog, have nothing after their arguments.
    let silent = ["handle_dialog", "snapshot", "close", "console_messages", "network_requests"];
    let needs_reply = |call: &ToolCall| has_json_replies || !silent.contains(&&*call.tool);
    match calls.last() {
        Some(last) if !has_arguments || (!has_reply && needs_reply(last)) => {
            let problem = format!("the session is truncated: browser_{} has no result", last.tool);
            Err(file.damaged(last.line, problem))
        }
        _ => Ok(Recording { omits_errors: true, ..calls.into() }),
    }
}

/// The language and text of the fenced block that comes next; `None` if it is not closed.
fn read_fenced_block<'a>(
    lines: &mut impl Iterator<Item = (&'a str, usize)>,
) -> Option<(&'a str, String)> {
    let language = lines.next()?.0.strip_prefix("```")?;
    let mut body = Vec::new();
    loop {
        match lines.next()?.0 {
            "```" => return Some((language, body.join("\n"))),
            line => body.push(line),
        }
    }
}

fn parse_reply(result: &Value) -> ToolReply {
    let text = |key: &str| result[key].as_str().map(str::to_owned);
    let snapshot = text("inlineSnapshot").or_else(|| text("snapshot"));
    ToolReply {
        error: text("error")
            .or_else(|| (result["isError"] == true).then(|| text("result").unwrap_or_default())),
        code: text("code"),
        url: result["page"].as_str().and_then(parse_page_url),
        snapshot: match snapshot {
            Some(link) if link.starts_with("- [Snapshot](") => ReplySnapshot::FileMissing,
            Some(snapshot) => ReplySnapshot::Present(snapshot),
            None => ReplySnapshot::Absent,
        },
    }
}
