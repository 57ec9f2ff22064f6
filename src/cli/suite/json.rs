//! Results as JSON. This is a contract with users' scripts, so it is spelled out here, apart from
//! the types that it is made from.

use std::path::Path;

use serde_json::{Value, json};

use super::Paths;
use crate::cli::output::shown;
use crate::commands::heal::{Healed, Leftover, Proposed};
use crate::commands::record::Recorded;
use crate::store::Pending;

pub fn recorded(recorded: &Recorded, folder: &Path) -> Value {
    json!({
        "locators": recorded.locators,
        "changed_files": recorded.changed_files.iter().map(|file| shown(file, folder)).collect::<Vec<_>>(),
        "tests": { "passed": recorded.passed, "failed": recorded.failed.len(), "not_run": recorded.blocked.len() },
        "not_recorded": recorded.failed.iter().chain(&recorded.blocked).collect::<Vec<_>>(),
    })
}

pub fn healed(healed: &Healed, paths: &Paths) -> Value {
    let seconds = |index: usize| healed.times[index].as_millis() as f64 / 1000.0;
    let proposed = |each: &Proposed| {
        repair(&each.repair, if each.is_written { "written" } else { "pending" }, paths)
    };
    json!({
        "baseline": healed.has_baseline,
        "repairs": healed.repairs.iter().map(proposed).collect::<Vec<_>>(),
        "leftovers": healed.leftovers.iter().map(|each| leftover(each, paths)).collect::<Vec<_>>(),
        "kept": healed.kept.iter().map(|each| json!({ "file": paths.of(&each.file), "line": each.line, "selector": each.selector, "reason": each.reason })).collect::<Vec<_>>(),
        "diff": healed.diffs.iter().map(|(_, diff)| diff.as_str()).collect::<String>(),
        "tests": { "passed": healed.passed, "failed": healed.failed, "not_run": healed.blocked, "flaky": healed.flaky },
        "proof": { "playwright": healed.playwright, "projects": healed.projects, "projects_not_run": healed.projects_not_run },
        "notes": healed.notes,
        "seconds": { "confirming": seconds(0), "reading_pages": seconds(1), "matching": seconds(2) },
    })
}

pub fn repair(repair: &Pending, status: &str, paths: &Paths) -> Value {
    json!({
        "id": repair.id,
        "status": status,
        "proven": repair.doubt.is_none(),
        "why_unproven": repair.doubt,
        "why_held": repair.held,
        "file": paths.of(&repair.file),
        "line": repair.line,
        "old": repair.old,
        "new": repair.new,
        "element": repair.element,
        "reason": repair.reason,
        "confidence": repair.confidence,
        "runner_up": repair.runner_up.as_ref().map(|(element, score)| json!({ "element": element, "score": score })),
        "tests": repair.tests,
    })
}

fn leftover(leftover: &Leftover, paths: &Paths) -> Value {
    json!({
        "file": paths.of(&leftover.file),
        "line": leftover.line,
        "cause": leftover.cause.words(),
        "detail": leftover.detail,
        "locator": leftover.locator,
        "defined_at": leftover.defined_at.as_ref().map(|(file, line)| json!({ "file": paths.of(file), "line": line })),
        "suggestion": leftover.suggestion,
        "tests": leftover.tests,
    })
}
