//! The JSON output of `graduate`.

use std::path::Path;

use serde_json::{Value, json};

use super::GraduationOutcome;
use crate::cli::output::{display_path, display_paths, json_array};
use crate::commands::graduate::GraduateReport;
use crate::sys::error::Error;

pub fn to_json(outcomes: &[GraduationOutcome], folder: &Path) -> Value {
    let flow = |outcome: &GraduationOutcome| {
        let mut flow = match &outcome.result {
            Ok(graduated) => success_json(graduated, folder),
            Err(error) => failure_json(error, folder),
        };
        flow["recording"] =
            json!(outcome.recording.as_ref().map(|path| path.display().to_string()));
        flow
    };
    json!({ "flows": json_array(outcomes, flow) })
}

fn success_json(graduated: &GraduateReport, folder: &Path) -> Value {
    let dropped = json_array(
        &graduated.dropped,
        |each| json!({ "call": each.call, "what": each.summary, "why": each.reason }),
    );
    json!({
        "status": "graduated",
        "name": graduated.name,
        "spec": display_path(&graduated.spec, folder),
        "test": display_path(&graduated.test, folder),
        "origin": graduated.origin,
        "steps": graduated.steps,
        "success": graduated.success,
        "forbidden": graduated.forbidden,
        "catches": graduated.catches,
        "other_files": display_paths(&graduated.other_files, folder),
        "variables": graduated.variables,
        "dropped": dropped,
        "notes": graduated.notes,
        "healed": graduated.healed,
        "proof": {
            "playwright": graduated.playwright_version,
            "passes": graduated.passes,
            "projects": graduated.proven_projects,
            "projects_not_run": graduated.unproven_projects,
        },
        "set_up": graduated.setup_files,
    })
}

fn failure_json(error: &Error, folder: &Path) -> Value {
    let refusal = if let Error::Refused(refusal) = error { Some(refusal) } else { None };
    json!({
        "status": if refusal.is_some() { "refused" } else { "error" },
        "kind": error.kind(),
        "reason": error.to_string(),
        "details": refusal.map(|refusal| refusal.details.clone()).unwrap_or_default(),
        "evidence": display_paths(refusal.map_or(&[], |refusal| &refusal.evidence), folder),
        "next_step": error.next_step(),
    })
}
