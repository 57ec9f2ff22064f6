//! Reads a terminal log of `playwright-cli`: each command and its output.

use std::path::Path;

use serde_json::{Value, json};
use tenure_core::text::{self, pattern};

use super::jsonrpc::parse_markdown_reply;
use crate::formats::recording::{TRUNCATED_FILE_HINT, ToolCall};
use crate::sys::error::{Error, Result};

fn command_line_regex() -> &'static regex::Regex {
    pattern!(r"(?m)^(?:[^\n]{0,120}?[$%>❯+] )?(?:npx )?(?:playwright-cli|@playwright/cli\S*) (.+)$")
}

pub fn detect(text: &str) -> bool {
    pattern!(r"(?m)^### (Ran Playwright code|Page|Error)\s*$").is_match(&text::strip_ansi(text))
}

pub fn read(path: &Path, text: &str) -> Result<Vec<ToolCall>> {
    let text = &text::strip_ansi(text);
    let line_of = |offset: usize| Some(1 + text[..offset].matches('\n').count());
    if text.lines().filter(|line| line.starts_with("```")).count() % 2 == 1 {
        return Err(Error::input(
            path,
            line_of(text.trim_end().len()),
            "the log is truncated here",
            TRUNCATED_FILE_HINT,
        ));
    }
    // If the log has only output and no commands, the printed code is used instead.
    let has_commands = command_line_regex().is_match(text);
    let heads: Vec<_> = if has_commands {
        command_line_regex()
    } else {
        pattern!(r"(?m)^### (Ran Playwright code|Error)")
    }
    .captures_iter(text)
    .collect();
    let ends = heads.iter().skip(1).map(|next| next.get_match().start()).chain([text.len()]);
    let mut line = (0, 1);
    let each = heads.iter().zip(ends).map(|(head, end)| {
        let whole = &text[head.get_match().start()..end];
        line = (
            head.get_match().start(),
            line.1 + text[line.0..head.get_match().start()].matches('\n').count(),
        );
        // A quoted argument may go on for several lines.
        let typed = &text[head.get(1).map_or(end, |typed| typed.start())..end];
        let words = typed
            .match_indices('\n')
            .map(|(at, _)| at)
            .take(200)
            .chain([typed.len()])
            .find_map(|at| shlex::split(&typed[..at]));
        let mut call =
            parse_command(&words.filter(|_| has_commands).unwrap_or(vec!["code".to_owned()]));
        call.line = Some(line.1);
        with_output(call, path, whole)
    });
    Ok(each.collect())
}

/// An unknown command is parsed from the code that it printed. With no code, it is read-only.
pub fn with_output(mut call: ToolCall, path: &Path, output: &str) -> ToolCall {
    call.reply = parse_markdown_reply(
        path,
        output,
        pattern!(r#"(?m)^### Error|^\s*"isError": true"#).is_match(output),
    );
    if call.arguments.contains_key(UNKNOWN) && call.reply.code.is_none() {
        call.explicit_ops = Some(Vec::new());
    }
    call
}

const UNKNOWN: &str = "unknown";

/// Converts the arguments of `playwright-cli` to the equivalent MCP call.
pub fn parse_command(words: &[String]) -> ToolCall {
    let is_flag = |word: &&str| pattern!(r"^(--[a-z][a-z-]*(=.*)?|-s=.*)$").is_match(word);
    let (flags, words): (Vec<&str>, Vec<&str>) =
        words.iter().map(String::as_str).partition(is_flag);
    let submit = flags.contains(&"--submit");
    let (tool, arguments) = match words[..] {
        ["open" | "goto", url] => ("navigate", json!({ "url": url })),
        ["go-back"] => ("navigate_back", Value::Null),
        ["go-forward"] => ("navigate_forward", Value::Null),
        [command @ ("click" | "dblclick"), target, ref button @ ..] => (
            "click",
            json!({ "target": target, "doubleClick": command == "dblclick", "button": button.first() }),
        ),
        [tool @ ("hover" | "check" | "uncheck" | "snapshot"), target] => {
            (tool, json!({ "target": target }))
        }
        ["fill", target, text] => {
            ("type", json!({ "target": target, "text": text, "submit": submit }))
        }
        ["type", text] => ("press_sequentially", json!({ "text": text, "submit": submit })),
        ["press", key] => ("press_key", json!({ "key": key })),
        ["select", target, ref values @ ..] => {
            ("select_option", json!({ "target": target, "values": values }))
        }
        ["drag", from, to] => ("drag", json!({ "startTarget": from, "endTarget": to })),
        ["upload", ref paths @ ..] => ("file_upload", json!({ "paths": paths })),
        [command @ ("dialog-accept" | "dialog-dismiss"), ref text @ ..] => (
            "handle_dialog",
            json!({ "accept": command == "dialog-accept", "promptText": text.first() }),
        ),
        ["resize", width, height] => ("resize", json!({ "width": width, "height": height })),
        ["eval", function, ref target @ ..] => {
            ("evaluate", json!({ "function": function, "target": target.first() }))
        }
        ["run-code", code] => ("run_code", json!({ "code": code })),
        ["state-load", file] => ("set_storage_state", json!({ "filename": file })),
        ["tab-new", ref url @ ..] => ("tabs", json!({ "action": "new", "url": url.first() })),
        [command @ ("tab-select" | "tab-close"), ref index @ ..] => {
            ("tabs", json!({ "action": &command[4..], "index": index.first() }))
        }
        [tool @ ("snapshot" | "reload" | "close")] => (tool, Value::Null),
        [command, ..]
            if pattern!(
                "^(screenshot|pdf|console|network|state-save|tab-list|tracing|video)|-(list|get)$"
            )
            .is_match(command) =>
        {
            return ToolCall::explicit_ops(command, Vec::new());
        }
        _ => ("command", json!({ UNKNOWN: true })),
    };
    ToolCall::new(tool, arguments.as_object().cloned().unwrap_or_default(), None)
}
