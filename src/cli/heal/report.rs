//! The text output of `record`, `heal` and `review`.

use tenure_core::text::{capitalize, pluralize, quoted};

use super::PathDisplay;
use crate::cli::output::join_blocks;
use crate::commands::heal::{HealReport, Unresolved};
use crate::commands::record::RecordReport;
use crate::store::PendingRepair;

/// Tests beyond this number are counted, not named.
const MAX_TEST_NAMES: usize = 3;

pub fn format_record(recorded: &RecordReport, noun: &str) -> String {
    let change = match recorded.changed_files.len() {
        0 => "nothing changed".to_owned(),
        files => format!("{} changed in .tenure/baseline", pluralize(files, "file")),
    };
    let mut lines = vec![format!(
        "Recorded {}: the baseline has {}; {change}.",
        pluralize(recorded.passed, &format!("green {noun}")),
        pluralize(recorded.locators, "locator")
    )];
    for (names, what) in [(&recorded.failed, "failed"), (&recorded.blocked, "did not run")] {
        lines.extend(
            (!names.is_empty()).then(|| format!("These {what}, so their baseline is unchanged:")),
        );
        lines.extend(names.iter().map(|name| format!("  {name}")));
    }
    join_blocks(&[lines])
}

pub fn format_heal(healed: &HealReport, paths: &PathDisplay) -> String {
    let repairs = || healed.repairs.iter().map(|each| &each.repair);
    let mut blocks = Vec::new();
    // A chain's lines are too long to read as a diff.
    for (file, diff) in healed.diffs.iter().filter(|_| !healed.is_of_chains) {
        blocks.push(vec![diff.trim_end_matches(['\r', '\n']).to_owned()]);
        blocks.push(
            repairs()
                .filter(|repair| repair.file == *file && repair.is_auto_writable())
                .flat_map(|repair| repair_lines(repair, paths))
                .collect(),
        );
    }
    blocks.extend(
        repairs()
            .filter(|repair| !repair.is_auto_writable() || healed.is_of_chains)
            .map(|repair| repair_lines_with_locators(repair, paths)),
    );
    let kept = healed.kept.iter().map(|each| {
        format!(
            "  {}:{}: {}: {}",
            paths.relative(&each.file),
            each.line,
            quoted(&each.selector),
            each.reason
        )
    });
    blocks.extend(
        (!healed.kept.is_empty())
            .then(|| ["Not modernized:".to_owned()].into_iter().chain(kept).collect()),
    );
    if !healed.leftovers.is_empty() {
        blocks.push(vec!["Not healed:".to_owned()]);
        blocks.extend(healed.leftovers.iter().map(|each| unresolved_lines(each, paths)));
    }
    blocks.push(summary_lines(healed));
    join_blocks(&blocks)
}

fn repair_lines(repair: &PendingRepair, paths: &PathDisplay) -> Vec<String> {
    let standing = match &repair.doubt {
        None if let Some(why) = &repair.held => format!("proven, but needs review: {why}"),
        None if repair.is_of_chain => "proven".to_owned(),
        None => format!("proven, for {}", pluralize(repair.tests.len(), "test")),
        Some(doubt) => format!("unproven: {doubt}"),
    };
    let runner_up = repair
        .runner_up
        .as_ref()
        .map_or("none".to_owned(), |(element, score)| format!("{element} ({score:.2})"));
    vec![
        format!(
            "Repair {} at {}:{}, {standing}",
            repair.id,
            paths.relative(&repair.file),
            repair.line
        ),
        format!("  Reason: {}: {}", repair.element, repair.reason),
        format!("  Confidence: {:.2}; runner-up: {runner_up}", repair.confidence),
    ]
}

/// Includes the old and the new locator, for a repair that no diff shows.
pub fn repair_lines_with_locators(repair: &PendingRepair, paths: &PathDisplay) -> Vec<String> {
    let mut lines = repair_lines(repair, paths);
    lines.splice(1..1, [format!("  - {}", repair.old), format!("  + {}", repair.new)]);
    lines
}

fn unresolved_lines(unresolved: &Unresolved, paths: &PathDisplay) -> Vec<String> {
    let mut lines = vec![format!(
        "{}:{}: {}",
        paths.relative(&unresolved.file),
        unresolved.line,
        unresolved.cause.label()
    )];
    let defined = unresolved
        .defined_at
        .as_ref()
        .map(|(file, line)| format!(", from {}:{line}", paths.relative(file)));
    lines.extend(
        unresolved
            .locator
            .as_ref()
            .map(|locator| format!("  {locator}{}", defined.unwrap_or_default())),
    );
    lines.extend((!unresolved.detail.is_empty()).then(|| {
        format!(
            "  {}",
            if unresolved.locator.is_some() {
                capitalize(&unresolved.detail)
            } else {
                unresolved.detail.clone()
            }
        )
    }));
    lines.extend(unresolved.suggestion.as_ref().map(|locator| format!("  Suggested: {locator}")));
    lines.extend(unresolved.tests.iter().take(MAX_TEST_NAMES).map(|test| format!("  In {test}")));
    lines.extend(
        (unresolved.tests.len() > MAX_TEST_NAMES)
            .then(|| format!("  and {} more", unresolved.tests.len() - MAX_TEST_NAMES)),
    );
    lines
}

/// How many repairs are written, proven, held for review and unproven.
fn count_repairs(healed: &HealReport) -> [usize; 4] {
    let count = |test: &dyn Fn(&crate::commands::heal::ReportedRepair) -> bool| {
        healed.repairs.iter().filter(|each| test(each)).count()
    };
    let (proven, unproven) =
        (count(&|each| each.repair.is_auto_writable()), count(&|each| each.repair.doubt.is_some()));
    [count(&|each| each.is_written), proven, healed.repairs.len() - unproven - proven, unproven]
}

/// Summarizes the repairs, and how many tests passed and failed.
pub fn outcome_lines(healed: &HealReport) -> Vec<String> {
    let [written, proven, held, _] = count_repairs(healed);
    let repairs = match () {
        () if healed.repairs.is_empty() && healed.is_fully_healed() => {
            "Nothing to heal.".to_owned()
        }
        () if proven == 0 && held > 0 => "No repair can be written without a review.".to_owned(),
        () if proven == 0 => "No repair was proven.".to_owned(),
        () if written > 0 => format!("Wrote {}.", pluralize(written, "proven repair")),
        () => format!("{}, not written.", pluralize(proven, "proven repair")),
    };
    let projects = if healed.projects.is_empty() {
        String::new()
    } else {
        format!(" ({})", healed.projects.join(", "))
    };
    let blocked = if healed.blocked > 0 {
        format!(", {} did not run because of an earlier failure", healed.blocked)
    } else {
        String::new()
    };
    let with = if proven > 0 { "With them, " } else { "" };
    let mut lines = vec![format!(
        "{repairs} {with}{} passed and {} failed{blocked} under Playwright {}{projects}.",
        pluralize(healed.passed, if healed.is_of_chains { "chain" } else { "test" }),
        healed.failed,
        healed.playwright
    )];
    lines.extend(
        healed.flaky.iter().map(|test| format!("Flaky, with the repairs or without: {test}")),
    );
    lines.extend(
        (!healed.projects_not_run.is_empty())
            .then(|| format!("Projects not run: {}", healed.projects_not_run.join(", "))),
    );
    lines.extend(healed.notes.iter().cloned());
    lines
}

fn summary_lines(healed: &HealReport) -> Vec<String> {
    let ([written, proven, held, unproven], mut lines) =
        (count_repairs(healed), outcome_lines(healed));
    lines.extend((proven > written).then(|| {
        "Apply the proven repairs with `tenure review --accept-proven`, or heal with --write."
            .to_owned()
    }));
    lines.extend((unproven > 0).then(|| {
        format!("Decide on {} with `tenure review`.", pluralize(unproven, "unproven repair"))
    }));
    lines.extend(
        (held > 0).then(|| {
            format!("Decide on {} with `tenure review`.", pluralize(held, "advised repair"))
        }),
    );
    if !healed.has_baseline && !healed.leftovers.is_empty() {
        lines.push(format!(
            "More can be healed with a baseline: run `tenure record` while the {} is green.",
            if healed.is_of_chains { "chain" } else { "suite" }
        ));
    }
    lines
}
