//! Finds the browser commands in a line that an agent gave to its shell, and the output of each.

use std::path::Path;

use tenure_core::text::pattern;

use super::OTHER_TOOL;
use crate::formats::recording::readers::{ToolCall, cli_log};

/// How deep `sh -c '…'` is followed.
const MAX_SHELLS: usize = 4;

#[derive(Default)]
struct Command {
    words: Vec<String>,
    /// A word has a variable or a command in it, which only the shell could fill in.
    is_expanded: bool,
    is_silenced: bool,
    /// It follows `||`, or is in a loop or a branch, so it may have run any number of times.
    is_conditional: bool,
}

pub fn read(script: &str, path: &Path, output: &str) -> Vec<ToolCall> {
    let with_call = |command: Command| Some((to_call(&command)?, command.is_silenced));
    let (mut calls, silenced): (Vec<_>, Vec<_>) =
        split(script, MAX_SHELLS).into_iter().filter_map(with_call).unzip();
    let mut starts = vec![0];
    starts.extend(cli_log::output_start().find_iter(output).skip(1).map(|found| found.start()));
    let ends = starts.iter().skip(1).copied().chain([output.len()]);
    let parts: Vec<&str> =
        starts.iter().zip(ends).map(|(start, end)| &output[*start..end]).collect();
    let mut printing: Vec<usize> = (0..calls.len()).filter(|index| !silenced[*index]).collect();
    let only_looks =
        |index: &usize| calls[*index].explicit_ops.is_some() || calls[*index].tool == "snapshot";
    if printing.len() > parts.len() && !printing.iter().all(only_looks) {
        printing.retain(|index| !only_looks(index));
    }
    // After an error, `&&` runs no more.
    let has_stopped = script.contains("&&") && parts[parts.len() - 1].contains("### Error");
    if has_stopped && printing.len() > parts.len() {
        printing.truncate(parts.len());
        calls.truncate(printing[parts.len() - 1] + 1);
    }
    if printing.len() == parts.len() {
        for (index, part) in printing.into_iter().zip(parts) {
            cli_log::add_output(&mut calls[index], path, part);
        }
    } else if let Some(last) = printing.last() {
        cli_log::add_output(&mut calls[*last], path, output);
    }
    calls
}

/// A script's simple commands, without redirections, comments and here-documents.
fn split(script: &str, shells_left: usize) -> Vec<Command> {
    let token = pattern!(
        r#"(?xs) (?<comment>\#[^\n]*) | \\\n | (?<redirect>\d*(?:&?>>?&?|<<?<?-?)) | (?<end>&&|\|\||[;&|\n()])
        | (?<word>(?:'[^']*' | "(?:\\.|[^"\\])*" | \\[^\n] | [^\s;&|<>()'"\\])+)"#
    );
    let mut commands = vec![Command::default()];
    let (mut at, mut redirect, mut document_end) = (0, None, None);
    while let (Some(found), Some(last)) = (token.captures_at(script, at), commands.last_mut()) {
        at = found.get_match().end();
        if let Some(operator) = found.name("redirect") {
            last.is_silenced |=
                matches!(operator.as_str().trim_start_matches(['1', '&']), ">" | ">>");
            redirect = Some(operator.as_str());
        } else if let Some(word) = found.name("word") {
            let text = shlex::split(word.as_str()).unwrap_or_default().concat();
            match redirect.take() {
                Some("<<" | "<<-") => document_end = Some(text),
                Some(_) => {}
                None => {
                    let unquoted = pattern!(r#"(?s)("(?:\\.|[^"\\])*")|'[^']*'"#)
                        .replace_all(word.as_str(), "$1");
                    last.is_expanded |= pattern!(r"(^|[^\\])(\$[\w{(]|\$$|`)").is_match(&unquoted);
                    last.words.push(text);
                }
            }
        } else if let Some(end) = found.name("end") {
            if let Some(marker) = document_end.take_if(|_| end.as_str() == "\n") {
                let lines = script[at..].split_inclusive('\n');
                at += lines.take_while(|line| line.trim() != marker).map(str::len).sum::<usize>();
            }
            commands.push(Command { is_conditional: end.as_str() == "||", ..Command::default() });
        }
    }
    let mut depth = 0_usize;
    let mut all = Vec::new();
    for mut command in commands {
        match command.words.first().map_or("", String::as_str) {
            "do" | "then" => depth += 1,
            "done" | "fi" => depth = depth.saturating_sub(1),
            _ => {}
        }
        command.is_conditional |= depth > 0;
        match &command.words[..] {
            [shell, flag, inner]
                if shell.ends_with("sh") && flag.ends_with('c') && shells_left > 0 =>
            {
                all.extend(split(inner, shells_left - 1))
            }
            _ => all.push(command),
        }
    }
    all
}

fn to_call(command: &Command) -> Option<ToolCall> {
    let before_program = pattern!(
        r"^(\w+=.*|-.*|[\d.]+s?|[{!]|if|then|else|do|env|time|timeout|xargs|exec|dlx|run|npx|npm|pnpm|yarn|bunx?|uvx?)$"
    );
    let start = command.words.iter().position(|word| !before_program.is_match(word))?;
    let (program, arguments) = command.words[start..].split_first()?;
    let name = pattern!(r"(@playwright/cli|[^/@]+)(@[^/]*)?$").captures(program)?.get(1)?.as_str();
    let call = match (name, arguments) {
        ("playwright-cli" | "@playwright/cli", _) => cli_log::parse_command(arguments),
        ("playwright", [cli, rest @ ..]) if cli == "cli" => cli_log::parse_command(rest),
        ("agent-browser" | "browser-use", _) => return Some(ToolCall::refused(name, OTHER_TOOL)),
        ("curl", _)
            if arguments
                .iter()
                .any(|word| pattern!("^(-[XdFT]|--(data|form|json|request))").is_match(word)) =>
        {
            return Some(ToolCall::outside_browser(name));
        }
        _ => return None,
    };
    let name = call.display_name();
    Some(match call.explicit_ops {
        Some(_) => call,
        None if call.tool == "snapshot" => call,
        None if command.is_conditional => {
            ToolCall::refused(&name, "is in a loop or a condition of the shell")
        }
        None if command.is_expanded => cli_log::known_by_its_code(&name),
        None => call,
    })
}
