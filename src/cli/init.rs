//! `tenure init`: prints what happened to each file.

use std::path::Path;

use serde_json::json;

use super::args::InitArguments;
use super::output::{Output, join_blocks};
use crate::commands::init::{self, InitOutcome, InitStep};
use crate::sys::error::Result;
use crate::sys::files::{self, RealPath};

pub fn run(flags: &InitArguments, folder: &Path) -> Result<Output> {
    let folder = &folder.real_path().unwrap_or(folder.to_owned());
    let steps = init::init(folder, flags.hook, flags.ci)?;
    let path = |step: &InitStep| files::relative(&step.file, folder);
    let line = |step: &InitStep| {
        let note = step.note.as_ref().map(|note| format!(". {note}"));
        let verb = match step.outcome {
            InitOutcome::Created => "Created",
            InitOutcome::Updated => "Added to",
            InitOutcome::Unchanged => "Kept",
            InitOutcome::Manual => "Could not add to",
        };
        format!("{verb} {}{}", path(step), note.unwrap_or_default())
    };
    let mut next = vec!["Next: `tenure check` shows the current findings, and `tenure check --accept` accepts them.".to_owned()];
    next.extend(
        (!flags.hook).then(|| "`tenure init --hook` runs the check before each commit.".to_owned()),
    );
    let files = steps
        .iter()
        .map(|step| json!({ "file": path(step), "status": step.outcome, "note": step.note }));
    Ok(Output {
        text: join_blocks(&[steps.iter().map(line).collect(), next]),
        json: json!({ "files": files.collect::<Vec<_>>() }),
        exit_code: u8::from(steps.iter().any(|step| step.outcome == InitOutcome::Manual)),
        ..Output::default()
    })
}
