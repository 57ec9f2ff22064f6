//! The text output of `graduate`.

use std::collections::BTreeMap;
use std::path::Path;

use tenure_core::flow::DroppedStep;
use tenure_core::text::{self, pluralize};

use super::GraduationOutcome;
use crate::cli::output::{
    display_path, evidence_lines, indented, join_blocks, parenthesized, section,
};
use crate::commands::graduate::GraduateReport;
use crate::sys::error::Error;

/// Returns the text for standard output and the text for standard error.
pub fn to_text(outcomes: &[GraduationOutcome], folder: &Path) -> (String, String) {
    let mut results = Vec::new();
    let mut errors = Vec::new();
    for GraduationOutcome { recording, result } in outcomes {
        let subject =
            recording.as_ref().map(|path| format!("{} ", path.display())).unwrap_or_default();
        match result {
            Ok(graduated) => results.push(success_lines(graduated, folder)),
            Err(error @ Error::Refused(refusal)) => {
                let mut lines = vec![format!("{subject}did not graduate: {error}")];
                lines.extend(indented(&refusal.details));
                lines.extend(indented(evidence_lines(&refusal.evidence, folder)));
                lines.push(error.next_step());
                results.push(lines);
            }
            Err(error) => errors.push(vec![format!("error: {error}"), error.next_step()]),
        }
    }
    (join_blocks(&results).replace('\t', " "), join_blocks(&errors).replace('\t', " "))
}

fn success_lines(graduated: &GraduateReport, folder: &Path) -> Vec<String> {
    let GraduateReport { name, playwright_version, origin, .. } = graduated;
    let projects = parenthesized(&graduated.proven_projects);
    let steps = pluralize(graduated.steps.len(), "step");
    let passes = pluralize(graduated.passes, "time");
    let proof =
        format!("passed {passes} under Playwright {playwright_version}{projects} on {origin}");
    let mut lines = vec![format!("Graduated {name}: {steps}, {proof}")];
    lines.extend(indented(
        [&graduated.spec, &graduated.test]
            .into_iter()
            .chain(&graduated.other_files)
            .map(|file| display_path(file, folder)),
    ));
    lines.extend(section("Success", &graduated.success));
    lines.extend(section("Forbidden states ruled out", &graduated.forbidden));
    lines.extend(section("Seen to fail when", &graduated.catches));
    lines.extend(section("Dropped", &dropped_lines(&graduated.dropped)));
    lines.extend(section("Notes", &graduated.notes));
    let unproven = "Not proven in these projects (select one with -- --project NAME)";
    lines.extend(section(unproven, &graduated.unproven_projects));
    if !graduated.setup_files.is_empty() {
        let files = graduated.setup_files.join(", ");
        lines.push(format!("Set up a minimal Playwright project: {files}"));
    }
    if !graduated.variables.is_empty() {
        let variables = graduated.variables.join(" and ");
        lines.push(format!("Set {variables} in the environment to run the test."));
    }
    lines
}

/// One line for each dropped call. Read-only calls are many, so they share one line.
fn dropped_lines(all: &[DroppedStep]) -> Vec<String> {
    let mut lines = Vec::new();
    let mut reads: BTreeMap<&str, usize> = BTreeMap::new();
    for DroppedStep { call, summary, reason } in all {
        if *reason == DroppedStep::READ_ONLY_REASON {
            *reads.entry(summary).or_default() += 1;
        } else {
            lines.push(format!("Call {call}: {} ({reason})", text::excerpt(summary, 100)));
        }
    }
    if !reads.is_empty() {
        let calls = pluralize(reads.values().sum(), "call");
        let tools = reads.into_iter().map(|(tool, count)| match count {
            1 => tool.to_owned(),
            _ => format!("{tool} x{count}"),
        });
        lines
            .push(format!("{calls} that only read the page: {}", Vec::from_iter(tools).join(", ")));
    }
    lines
}
