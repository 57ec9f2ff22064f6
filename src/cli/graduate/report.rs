//! The text output of `graduate`.

use std::collections::BTreeMap;
use std::path::Path;

use tenure_core::flow::DroppedStep;
use tenure_core::text::{self, pluralize};

use super::GraduationOutcome;
use crate::cli::output::{display_path, join_blocks};
use crate::commands::graduate::GraduateReport;
use crate::sys::error::Error;

/// Returns the text for standard output and the text for standard error.
pub fn to_text(outcomes: &[GraduationOutcome], folder: &Path) -> (String, String) {
    let (mut results, mut errors) = (Vec::new(), Vec::new());
    for GraduationOutcome { recording, result } in outcomes {
        let subject =
            recording.as_ref().map(|path| format!("{} ", path.display())).unwrap_or_default();
        match result {
            Ok(graduated) => results.push(success_lines(graduated, folder)),
            Err(error @ Error::Refused(refusal)) => {
                let mut lines = vec![format!("{subject}did not graduate: {error}")];
                lines.extend(refusal.details.iter().map(|detail| format!("  {detail}")));
                lines.extend(
                    refusal
                        .evidence
                        .iter()
                        .map(|file| format!("  Kept {}", display_path(file, folder))),
                );
                results.push([lines, vec![error.next_step()]].concat());
            }
            Err(error) => errors.push(vec![format!("error: {error}"), error.next_step()]),
        }
    }
    (join_blocks(&results).replace('\t', " "), join_blocks(&errors).replace('\t', " "))
}

fn success_lines(graduated: &GraduateReport, folder: &Path) -> Vec<String> {
    let GraduateReport { name, playwright_version, origin, .. } = graduated;
    let projects = if graduated.proven_projects.is_empty() {
        String::new()
    } else {
        format!(" ({})", graduated.proven_projects.join(", "))
    };
    let mut lines = vec![
        format!(
            "Graduated {name}: {}, passed under Playwright {playwright_version}{projects} on {origin}",
            pluralize(graduated.steps.len(), "step")
        ),
        format!("  {}", display_path(&graduated.spec, folder)),
        format!("  {}", display_path(&graduated.test, folder)),
    ];
    let mut section = |title: &str, items: &[String]| {
        lines.extend((!items.is_empty()).then(|| format!("{title}:")));
        lines.extend(items.iter().map(|item| format!("  {item}")));
    };
    section("Success", &graduated.success);
    section("Forbidden states ruled out", &graduated.forbidden);
    section("Dropped", &dropped_lines(&graduated.dropped));
    section("Notes", &graduated.notes);
    section(
        "Not proven in these projects (select one with -- --project NAME)",
        &graduated.unproven_projects,
    );
    if !graduated.setup_files.is_empty() {
        lines.push(format!(
            "Set up a minimal Playwright project: {}",
            graduated.setup_files.join(", ")
        ));
    }
    if !graduated.variables.is_empty() {
        lines.push(format!(
            "Set {} in the environment to run the test.",
            graduated.variables.join(" and ")
        ));
    }
    lines
}

/// One line for each dropped call. Read-only calls are many, so they share one line.
fn dropped_lines(all: &[DroppedStep]) -> Vec<String> {
    let (looks, others): (Vec<&DroppedStep>, Vec<&DroppedStep>) =
        all.iter().partition(|each| each.reason == DroppedStep::READ_ONLY_REASON);
    let mut tools: BTreeMap<&str, usize> = BTreeMap::new();
    looks.iter().for_each(|look| *tools.entry(&look.summary).or_default() += 1);
    let tools: Vec<String> = tools
        .iter()
        .map(
            |(tool, count)| {
                if *count == 1 { (*tool).to_owned() } else { format!("{tool} x{count}") }
            },
        )
        .collect();
    let looked = (!looks.is_empty()).then(|| {
        format!("{} that only read the page: {}", pluralize(looks.len(), "call"), tools.join(", "))
    });
    others
        .iter()
        .map(|each| {
            format!("Call {}: {} ({})", each.call, text::excerpt(&each.summary, 100), each.reason)
        })
        .chain(looked)
        .collect()
}
