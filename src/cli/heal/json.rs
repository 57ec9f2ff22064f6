//! The JSON output of `record`, `heal` and `review`.

use std::path::Path;

use serde_json::{Value, json};

use super::PathDisplay;
use crate::cli::output::{display_paths, json_array};
use crate::commands::heal::{HealReport, ReportedRepair, Unresolved};
use crate::commands::record::RecordReport;
use crate::store::PendingRepair;

pub fn record_json(recorded: &RecordReport, folder: &Path) -> Value {
    json!({
        "locators": recorded.locators,
        "changed_files": display_paths(&recorded.changed_files, folder),
        "tests": { "passed": recorded.passed, "failed": recorded.failed.len(), "not_run": recorded.blocked.len() },
        "not_recorded": recorded.failed.iter().chain(&recorded.blocked).collect::<Vec<_>>(),
    })
}

pub fn heal_json(healed: &HealReport, paths: &PathDisplay) -> Value {
    let seconds = |index: usize| healed.times[index].as_millis() as f64 / 1000.0;
    let proposed = |each: &ReportedRepair| {
        repair(&each.repair, if each.is_written { "written" } else { "pending" }, paths)
    };
    json!({
        "baseline": healed.has_baseline,
        "repairs": json_array(&healed.repairs, proposed),
        "leftovers": json_array(&healed.unresolved, |each| unresolved_json(each, paths)),
        "kept": json_array(&healed.kept, |each| json!({ "file": paths.relative(&each.file), "line": each.line, "selector": each.selector, "reason": each.reason })),
        "diff": healed.diffs.iter().map(|(_, diff)| diff.as_str()).collect::<String>(),
        "tests": { "passed": healed.passed, "failed": healed.failed, "not_run": healed.blocked, "flaky": healed.flaky },
        "proof": { "playwright": healed.playwright, "projects": healed.projects, "projects_not_run": healed.projects_not_run },
        "notes": healed.notes,
        "seconds": { "confirming": seconds(0), "reading_pages": seconds(1), "matching": seconds(2) },
    })
}

pub fn repair(repair: &PendingRepair, status: &str, paths: &PathDisplay) -> Value {
    json!({
        "id": repair.id,
        "status": status,
        "outcome": if repair.held.is_some() { "suggested" } else { "safe" },
        "wording_changed": repair.is_reworded,
        "proven": repair.doubt.is_none(),
        "why_unproven": repair.doubt,
        "why_held": repair.held,
        "file": paths.relative(&repair.file),
        "line": repair.line,
        "old": repair.old,
        "new": repair.new,
        "element": repair.element,
        "reason": repair.reason,
        "confidence": repair.confidence,
        "runner_up": repair.runner_up.as_ref().map(|(element, score)| json!({ "element": element, "score": score })),
        "alternatives": json_array(&repair.alternatives, |it| json!({ "element": it.element, "locator": it.locator, "score": it.score })),
        "picture": repair.picture.as_ref().map(|file| paths.relative(file)),
        "tests": repair.tests,
    })
}

fn unresolved_json(unresolved: &Unresolved, paths: &PathDisplay) -> Value {
    json!({
        "file": paths.relative(&unresolved.file),
        "line": unresolved.line,
        "cause": unresolved.cause.label(),
        "detail": unresolved.detail,
        "locator": unresolved.locator,
        "defined_at": unresolved.defined_at.as_ref().map(|(file, line)| json!({ "file": paths.relative(file), "line": line })),
        "suggestion": unresolved.suggestion,
        "tests": unresolved.tests,
    })
}
