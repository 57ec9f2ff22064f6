//! Parses the Markdown that Playwright MCP and the Playwright CLI reply with.

use std::path::Path;

use tenure_core::text::pattern;

use super::call::{ReplySnapshot, ToolReply};
use crate::sys::files;

/// `path` is the recording, near which linked snapshots are looked for.
pub fn parse(path: &Path, text: &str, is_error: bool) -> ToolReply {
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
        let folders = path.ancestors().skip(1).take(3).chain([Path::new(".")]);
        let tail: Vec<&str> = link[1].rsplit(['/', '\\']).take(2).collect();
        let names = [&link[1], &format!("{}/{}", tail[tail.len() - 1], tail[0]), tail[0]];
        read_snapshot_file(&Vec::from_iter(folders), &names)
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
    let sections = headings.iter().zip(ends);
    sections
        .map(|(heading, end)| (heading.as_str()[4..].trim(), &text[heading.end()..end]))
        .collect()
}

/// Reads the first of `names` that is in one of `folders`. Only YAML files are ever read.
pub fn read_snapshot_file(folders: &[&Path], names: &[&str]) -> ReplySnapshot {
    for name in names.iter().filter(|name| name.ends_with(".yml") || name.ends_with(".yaml")) {
        for file in folders.iter().map(|folder| folder.join(name.replace('\\', "/"))) {
            if file.is_file()
                && let Ok(snapshot) = files::read_text(&file)
            {
                return ReplySnapshot::Present(snapshot);
            }
        }
    }
    ReplySnapshot::FileMissing
}

pub fn parse_page_url(section: &str) -> Option<String> {
    let url = section.lines().find_map(|line| line.strip_prefix("- Page URL: "))?;
    Some(url.trim().to_owned())
}
