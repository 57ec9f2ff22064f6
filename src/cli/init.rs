//! `tenure init`.

use std::path::Path;

use serde_json::json;

use super::arguments::InitArguments;
use super::output::{Output, join};
use crate::commands::init::{self, Outcome, Step};
use crate::sys::error::Result;
use crate::sys::files::{self, RealPath};

pub fn run(flags: &InitArguments, folder: &Path) -> Result<Output> {
    let folder = &folder.real().unwrap_or(folder.to_owned());
    let steps = init::init(folder, flags.hook, flags.ci)?;
    let path = |step: &Step| files::relative(&step.file, folder);
    let line = |step: &Step| {
        let note = step.note.as_ref().map(|note| format!(". {note}"));
        let verb = match step.outcome {
            Outcome::Created => "Created",
            Outcome::Updated => "Added to",
            Outcome::Unchanged => "Kept",
            Outcome::Manual => "Could not add to",
        };
        format!("{verb} {}{}", path(step), note.unwrap_or_default())
    };
    let mut next = vec!["Next: `tenure check` shows what the suite has now, and `tenure check --accept` sets that aside.".to_owned()];
    next.extend(
        (!flags.hook).then(|| "`tenure init --hook` runs the check before each commit.".to_owned()),
    );
    let files = steps
        .iter()
        .map(|step| json!({ "file": path(step), "status": step.outcome, "note": step.note }));
    Ok(Output {
        text: join(&[steps.iter().map(line).collect(), next]),
        json: json!({ "files": files.collect::<Vec<_>>() }),
        code: u8::from(steps.iter().any(|step| step.outcome == Outcome::Manual)),
        ..Output::default()
    })
}
