//! Outcomes as JSON. This is a contract with users' scripts, so it is spelled out here, apart
//! from the types that it is made from.

use std::path::Path;

use serde_json::{Value, json};

use super::Outcome;
use crate::cli::output::shown;
use crate::commands::graduate::Graduated;
use crate::sys::error::Error;

pub fn document(outcomes: &[Outcome], folder: &Path) -> Value {
    let flow = |outcome: &Outcome| {
        let mut flow = match &outcome.result {
            Ok(graduated) => success(graduated, folder),
            Err(error) => failure(error, folder),
        };
        flow["recording"] =
            json!(outcome.recording.as_ref().map(|path| path.display().to_string()));
        flow
    };
    json!({ "flows": outcomes.iter().map(flow).collect::<Vec<_>>() })
}

fn success(graduated: &Graduated, folder: &Path) -> Value {
    let dropped = graduated
        .dropped
        .iter()
        .map(|each| json!({ "call": each.call, "what": each.what, "why": each.why }));
    json!({
        "status": "graduated",
        "name": graduated.name,
        "spec": shown(&graduated.spec, folder),
        "test": shown(&graduated.test, folder),
        "origin": graduated.origin,
        "steps": graduated.steps,
        "success": graduated.success,
        "forbidden": graduated.forbidden,
        "variables": graduated.variables,
        "dropped": dropped.collect::<Vec<_>>(),
        "notes": graduated.notes,
        "healed": graduated.healed,
        "proof": {
            "playwright": graduated.playwright,
            "projects": graduated.proven_projects,
            "projects_not_run": graduated.unproven_projects,
        },
        "set_up": graduated.set_up,
    })
}

fn failure(error: &Error, folder: &Path) -> Value {
    let refusal = if let Error::Refused(refusal) = error { Some(refusal) } else { None };
    let evidence =
        refusal.iter().flat_map(|refusal| &refusal.evidence).map(|file| shown(file, folder));
    json!({
        "status": if refusal.is_some() { "refused" } else { "error" },
        "kind": error.kind(),
        "reason": error.to_string(),
        "details": refusal.map(|refusal| refusal.details.clone()).unwrap_or_default(),
        "evidence": evidence.collect::<Vec<_>>(),
        "next_step": error.next_step(),
    })
}
