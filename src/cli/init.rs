//! `tenure init`: prints what happened to each file.

use std::path::Path;

use serde_json::json;

use super::args::InitArguments;
use super::output::Output;
use crate::commands::init::{self, InitOptions, InitOutcome, InitStep};
use crate::sys::error::Result;
use crate::sys::files::{self, RealPath};

pub fn run(flags: &InitArguments, folder: &Path) -> Result<Output> {
    let folder = &folder.real_path().unwrap_or(folder.to_owned());
    let options = InitOptions {
        hook: flags.hook,
        check_workflow: flags.ci,
        heal_workflows: flags.ci_heal,
        agent: flags.agent,
    };
    let steps = init::init(folder, &options)?;
    let mut lines = Vec::new();
    let mut entries = Vec::new();
    for InitStep { file, outcome, note } in &steps {
        let (status, verb) = match outcome {
            InitOutcome::Created => ("created", "Created"),
            InitOutcome::Updated => ("updated", "Added to"),
            InitOutcome::Unchanged => ("unchanged", "Kept"),
            InitOutcome::Manual => ("manual", "Could not add to"),
        };
        let file = files::relative(file, folder);
        let ending = note.as_ref().map(|note| format!(". {note}")).unwrap_or_default();
        lines.push(format!("{verb} {file}{ending}"));
        entries.push(json!({ "file": file, "status": status, "note": note }));
    }
    let mut next = vec!["Next: `tenure check` shows the current findings, and `tenure check --accept` accepts them.".to_owned()];
    if flags.ci && !flags.ci_heal {
        next.push("`tenure init --ci-heal` adds workflows that record the baseline, and heal after a red run.".to_owned());
    }
    if !flags.hook {
        next.push("`tenure init --hook` runs the check before each commit.".to_owned());
    }
    let is_manual = steps.iter().any(|step| step.outcome == InitOutcome::Manual);
    Ok(Output::new(&[lines, next], json!({ "files": entries })).failing_if(is_manual))
}
