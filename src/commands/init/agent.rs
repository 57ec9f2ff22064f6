//! `init --agent`: tells a coding agent of the MCP server, and teaches it to write specs.

use std::path::Path;

use serde_json::{Value, json};
use tenure_core::text::pattern;

use super::{InitOutcome, InitStep, create_if_missing};
use crate::sys::error::Result;
use crate::sys::files;

const SKILL: &str = include_str!("../../../templates/init/SKILL.md");

pub fn set_up(root: &Path) -> Result<Vec<InitStep>> {
    let skill = create_if_missing(&root.join(".claude/skills/tenure/SKILL.md"), SKILL)?;
    Ok(vec![add_server(root)?, skill.with_note("For another agent, point to it from AGENTS.md.")])
}

fn add_server(root: &Path) -> Result<InitStep> {
    let file = root.join(".mcp.json");
    let server = match super::installed_package(root, files::repository_root(root).unwrap_or(root))
        .is_some()
    {
        true => json!({ "command": "npx", "args": ["--no-install", "tenure", "mcp"] }),
        false => json!({ "command": "tenure", "args": ["mcp"] }),
    };
    if !file.exists() {
        return create_if_missing(
            &file,
            &format!("{:#}\n", json!({ "mcpServers": { "tenure": server } })),
        );
    }
    let text = files::read_text(&file)?;
    let has_server = |text: &str| {
        serde_json::from_str::<Value>(text)
            .is_ok_and(|json| json["mcpServers"]["tenure"].is_object())
    };
    if has_server(&text) {
        return Ok(InitStep::new(&file, InitOutcome::Unchanged));
    }
    // The entry is spliced in, so that the rest keeps its order and layout.
    let added =
        pattern!(r#""mcpServers"\s*:\s*\{(\s*)(\}?)"#).replace(&text, |found: &regex::Captures| {
            let (start, space) = (&found[0][..found[0].len() - found[2].len()], &found[1]);
            format!(
                "{start}\"tenure\": {server}{}",
                if found[2].is_empty() { format!(",{space}") } else { "}".to_owned() }
            )
        });
    if !has_server(&added) {
        return Ok(InitStep::manual(
            &file,
            format!("Add this under \"mcpServers\": \"tenure\": {server}"),
        ));
    }
    files::write(&file, &*added).map(|()| InitStep::new(&file, InitOutcome::Updated))
}
