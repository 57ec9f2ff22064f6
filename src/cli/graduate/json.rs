//! The JSON output of `graduate`. Users' scripts rely on it, so it is built by hand and not
//! derived from internal types.

use std::path::Path;

use serde_json::{Value, json};

use super::GraduationOutcome;
use crate::cli::output::display_path;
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
    json!({ "flows": outcomes.iter().map(flow).collect::<Vec<_>>() })
}

fn success_json(graduated: &GraduateReport, folder: &Path) -> Value {
    let dropped = graduated
        .dropped
        .iter()
        .map(|each| json!({ "call": each.call, "what": each.summary, "why": each.reason }));
    json!({
        "status": "graduated",
        "name": graduated.name,
        "spec": display_path(&graduated.spec, folder),
        "test": display_path(&graduated.test, folder),
        "origin": graduated.origin,
        "steps": graduated.steps,
        "success": graduated.success,
        "forbidden": graduated.forbidden,
        "variables": graduated.variables,
        "dropped": dropped.collect::<Vec<_>>(),
        "notes": graduated.notes,
        "healed": graduated.healed,
        "proof": {
            "playwright": graduated.playwright_version,
            "projects": graduated.proven_projects,
            "projects_not_run": graduated.unproven_projects,
        },
        "set_up": graduated.setup_files,
    })
}

fn failure_json(error: &Error, folder: &Path) -> Value {
    let refusal = if let Error::Refused(refusal) = error { Some(refusal) } else { None };
    let evidence =
        refusal.iter().flat_map(|refusal| &refusal.evidence).map(|file| display_path(file, folder));
    json!({
        "status": if refusal.is_some() { "refused" } else { "error" },
        "kind": error.kind(),
        "reason": error.to_string(),
        "details": refusal.map(|refusal| refusal.details.clone()).unwrap_or_default(),
        "evidence": evidence.collect::<Vec<_>>(),
        "next_step": error.next_step(),
    })
}
