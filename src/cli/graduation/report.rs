//! Outcomes as text for people.

use std::collections::BTreeMap;
use std::path::Path;

use tenure_core::flow::Dropped;
use tenure_core::text::{self, counted};

use super::Outcome;
use crate::cli::output::{join, shown};
use crate::commands::graduate::Graduated;
use crate::sys::error::Error;

/// What goes to standard output, and what to standard error.
pub fn text(outcomes: &[Outcome], folder: &Path) -> (String, String) {
    let (mut results, mut errors) = (Vec::new(), Vec::new());
    for Outcome { recording, result } in outcomes {
        let subject =
            recording.as_ref().map(|path| format!("{} ", path.display())).unwrap_or_default();
        match result {
            Ok(graduated) => results.push(success(graduated, folder)),
            Err(error @ Error::Refused(refusal)) => {
                let mut lines = vec![format!("{subject}did not graduate: {error}")];
                lines.extend(refusal.details.iter().map(|detail| format!("  {detail}")));
                lines.extend(
                    refusal.evidence.iter().map(|file| format!("  Kept {}", shown(file, folder))),
                );
                results.push([lines, vec![error.next_step()]].concat());
            }
            Err(error) => errors.push(vec![format!("error: {error}"), error.next_step()]),
        }
    }
    (join(&results).replace('\t', " "), join(&errors).replace('\t', " "))
}

fn success(graduated: &Graduated, folder: &Path) -> Vec<String> {
    let Graduated { name, playwright, origin, .. } = graduated;
    let projects = if graduated.proven_projects.is_empty() {
        String::new()
    } else {
        format!(" ({})", graduated.proven_projects.join(", "))
    };
    let mut lines = vec![
        format!(
            "Graduated {name}: {}, passed under Playwright {playwright}{projects} on {origin}",
            counted(graduated.steps.len(), "step")
        ),
        format!("  {}", shown(&graduated.spec, folder)),
        format!("  {}", shown(&graduated.test, folder)),
    ];
    let mut section = |title: &str, items: &[String]| {
        lines.extend((!items.is_empty()).then(|| format!("{title}:")));
        lines.extend(items.iter().map(|item| format!("  {item}")));
    };
    section("Success", &graduated.success);
    section("Forbidden states ruled out", &graduated.forbidden);
    section("Dropped", &dropped(&graduated.dropped));
    section("Notes", &graduated.notes);
    section(
        "Not proven in these projects (select one with -- --project NAME)",
        &graduated.unproven_projects,
    );
    if !graduated.set_up.is_empty() {
        lines.push(format!("Set up a minimal Playwright project: {}", graduated.set_up.join(", ")));
    }
    if !graduated.variables.is_empty() {
        lines.push(format!(
            "Set {} in the environment to run the test.",
            graduated.variables.join(" and ")
        ));
    }
    lines
}

/// Calls that only looked are many and dull, so they share a line.
fn dropped(all: &[Dropped]) -> Vec<String> {
    let (looks, others): (Vec<&Dropped>, Vec<&Dropped>) =
        all.iter().partition(|each| each.why == Dropped::LOOKED);
    let mut tools: BTreeMap<&str, usize> = BTreeMap::new();
    looks.iter().for_each(|look| *tools.entry(&look.what).or_default() += 1);
    let tools: Vec<String> = tools
        .iter()
        .map(
            |(tool, count)| {
                if *count == 1 { (*tool).to_owned() } else { format!("{tool} x{count}") }
            },
        )
        .collect();
    let looked = (!looks.is_empty()).then(|| {
        format!("{} that only looked: {}", counted(looks.len(), "call"), tools.join(", "))
    });
    others
        .iter()
        .map(|each| {
            format!("Call {}: {} ({})", each.call, text::excerpt(&each.what, 100), each.why)
        })
        .chain(looked)
        .collect()
}
