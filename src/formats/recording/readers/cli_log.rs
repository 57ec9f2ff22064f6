//! Reads a terminal log of `playwright-cli`: each command and its output.

use std::path::Path;

use serde_json::{Value, json};
use tenure_core::text::{self, pattern};

use super::{Recording, RecordingFile, ToolCall, reply};
use crate::sys::error::Result;

pub fn detect(file: &RecordingFile) -> bool {
    let heading = pattern!(r"(?m)^### (Ran Playwright code|Page|Error)\s*$");
    !file.is_json() && heading.is_match(&text::strip_ansi(&file.text))
}

/// Each command prints its own code, or an error.
pub fn output_start() -> &'static regex::Regex {
    pattern!(r"(?m)^### (Ran Playwright code|Error)")
}

pub fn read(file: &RecordingFile) -> Result<Recording> {
    let text = &text::strip_ansi(&file.text);
    if text.lines().filter(|line| line.starts_with("```")).count() % 2 == 1 {
        return Err(
            file.damaged(Some(text.trim_end().lines().count()), "the log is truncated here")
        );
    }
    let command = pattern!(
        r"(?m)^(?:[^\n]{0,120}?[$%>❯+] )?(?:npx )?(?:playwright[- ]cli|@playwright/cli\S*) (.+)$"
    );
    // If the log has only output and no commands, the printed code is used instead.
    let has_commands = command.is_match(text);
    let heads: Vec<_> =
        if has_commands { command } else { output_start() }.captures_iter(text).collect();
    let mut calls = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    for (index, head) in heads.iter().enumerate() {
        let start = head.get_match().start();
        let end = heads.get(index + 1).map_or(text.len(), |next| next.get_match().start());
        line += text[counted..start].matches('\n').count();
        counted = start;
        // A quoted argument may go on for several lines.
        let typed = &text[head.get(1).map_or(end, |typed| typed.start())..end];
        let line_ends = typed.match_indices('\n').map(|(at, _)| at).take(200);
        let words = line_ends.chain([typed.len()]).find_map(|at| shlex::split(&typed[..at]));
        let mut call = parse_command(&words.filter(|_| has_commands).unwrap_or_default());
        call.line = Some(line);
        add_output(&mut call, &file.path, &text[start..end]);
        calls.push(call);
    }
    Ok(calls.into())
}

pub fn add_output(call: &mut ToolCall, path: &Path, output: &str) {
    let is_error = pattern!(r#"(?m)^### Error|^\s*"isError": true"#).is_match(output);
    call.reply = reply::parse(path, output, is_error);
}

/// A command that is read from the code that it printed, and is refused if it printed none.
pub fn known_by_its_code(command: &str) -> ToolCall {
    ToolCall::from_equivalent(command, "command", &Value::Null)
}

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
        [tool @ ("snapshot" | "reload")] => (tool, Value::Null),
        ["close" | "close-all" | "kill-all" | "delete-data"] => ("close", Value::Null),
        [] | ["open"] if !flags.is_empty() || !words.is_empty() => {
            return ToolCall::explicit_ops("open", Vec::new());
        }
        [command, ..] if is_read_only(command) => {
            return ToolCall::explicit_ops(command, Vec::new());
        }
        [command @ ("route" | "unroute"), ..] => (command, Value::Null),
        [command @ ("mousemove" | "mousedown" | "mouseup"), ..] => {
            return ToolCall::from_equivalent(command, "mouse_move", &Value::Null);
        }
        _ => return known_by_its_code(words.first().unwrap_or(&"playwright-cli")),
    };
    ToolCall::new(tool, &arguments, None)
}

fn is_read_only(command: &str) -> bool {
    pattern!(
        r"(?x)^(screenshot | pdf | console | network | state-save | find | generate-locator | highlight | show | list
        | help | attach | detach | config-print | (install|request|response|tracing|video|recording).* | .*-(list|get))$"
    )
    .is_match(command)
}
