//! Reads the `session.md` that Playwright MCP writes with `--save-session`, old layout or new.

use std::path::Path;

use serde_json::Value;
use tenure_core::text::pattern;

use crate::formats::recording::{
    ReplySnapshot, TRUNCATED_FILE_HINT, ToolCall, ToolReply, parse_page_url, read_snapshot_file,
};
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub fn detect(text: &str) -> bool {
    pattern!(r"(?m)^### Tool call: browser_").is_match(text)
}

pub fn read(path: &Path, text: &str) -> Result<Vec<ToolCall>> {
    let mut calls: Vec<ToolCall> = Vec::new();
    // Whether the newest call has its arguments, and anything after them.
    let (mut has_arguments, mut has_reply, mut has_json_replies) = (true, true, false);
    let mut lines = text.lines().map(str::trim_end).zip(1..).filter(|(line, _)| !line.is_empty());
    while let Some((line, number)) = lines.next() {
        let truncated = || {
            Error::input(path, Some(number), "the session is truncated here", TRUNCATED_FILE_HINT)
        };
        if let Some(heading) =
            pattern!(r"^### (?:Tool call: (\w+)|User action: .*)$").captures(line)
        {
            let tool = heading.get(1).map_or("user_action", |tool| tool.as_str());
            calls.push(ToolCall::new(tool, Default::default(), Some(number)));
            (has_arguments, has_reply) = (heading.get(1).is_none(), false);
            continue;
        }
        let Some(call) = calls.last_mut() else { continue };
        if let Some(file) = line.strip_prefix("- Snapshot: ") {
            call.reply.snapshot = read_snapshot_file(path.parent(), file);
            has_reply = true;
        } else if let Some(label @ ("Args" | "Result" | "Error" | "Code")) = line.strip_prefix("- ")
        {
            let (language, body) = read_fenced_block(&mut lines).ok_or_else(truncated)?;
            let json = || {
                serde_json::from_str::<Value>(&body).map_err(|error| {
                    Error::input(
                        path,
                        Some(number + 1 + error.line()),
                        files::describe_json_error(&error),
                        TRUNCATED_FILE_HINT,
                    )
                })
            };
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
    let needs_reply = |call: &ToolCall| {
        has_json_replies
            || !matches!(
                &*call.tool,
                "handle_dialog" | "snapshot" | "close" | "console_messages" | "network_requests"
            )
    };
    match calls.last() {
        Some(last) if !has_arguments || (!has_reply && needs_reply(last)) => {
            let problem = format!("the session is truncated: browser_{} has no result", last.tool);
            Err(Error::input(path, last.line, problem, TRUNCATED_FILE_HINT))
        }
        _ => Ok(calls),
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
