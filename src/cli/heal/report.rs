//! The text output of `record`, `heal` and `review`.

use tenure_core::text::{capitalize, pluralize, quoted};

use super::PathDisplay;
use crate::cli::output::{indented, parenthesized, section};
use crate::commands::heal::{HealReport, KeptSelector, Unresolved};
use crate::commands::record::RecordReport;
use crate::store::PendingRepair;

/// Tests beyond this number are counted, not named.
const MAX_TEST_NAMES: usize = 3;

pub fn record_lines(recorded: &RecordReport, noun: &str) -> Vec<String> {
    let change = match recorded.changed_files.len() {
        0 => "nothing changed".to_owned(),
        files => format!("{} changed in .tenure/baseline", pluralize(files, "file")),
    };
    let mut lines = vec![format!(
        "Recorded {}: the baseline has {}; {change}.",
        pluralize(recorded.passed, &format!("green {noun}")),
        pluralize(recorded.locators, "locator")
    )];
    lines.extend(section("These failed, so their baseline is unchanged", &recorded.failed));
    lines.extend(section("These did not run, so their baseline is unchanged", &recorded.blocked));
    lines
}

pub fn heal_blocks(healed: &HealReport, paths: &PathDisplay) -> Vec<Vec<String>> {
    // A chain's lines are too long to read as a diff.
    let repairs = healed.repairs.iter().map(|each| &each.repair);
    let (in_diff, others): (Vec<_>, Vec<_>) =
        repairs.partition(|repair| repair.is_auto_writable() && !healed.is_of_chains);
    let mut blocks = Vec::new();
    for (file, diff) in healed.diffs.iter().filter(|_| !healed.is_of_chains) {
        blocks.push(vec![diff.trim_end_matches(['\r', '\n']).to_owned()]);
        let own = in_diff.iter().filter(|repair| repair.file == *file);
        blocks.push(own.flat_map(|repair| repair_lines(repair, paths)).collect());
    }
    let reworded = healed
        .repairs
        .iter()
        .map(|each| &each.repair)
        .filter(|it| it.is_reworded && it.held.is_none());
    let reworded =
        reworded.map(|it| format!("{}:{}: {}", paths.relative(&it.file), it.line, it.reason));
    blocks.push(section("Wording changed", &Vec::from_iter(reworded)));
    blocks.extend(others.iter().map(|repair| repair_lines_with_locators(repair, paths)));
    let kept = healed.kept.iter().map(|KeptSelector { file, line, selector, reason, .. }| {
        format!("{}:{line}: {}: {reason}", paths.relative(file), quoted(selector))
    });
    blocks.push(section("Not modernized", &Vec::from_iter(kept)));
    if !healed.unresolved.is_empty() {
        blocks.push(vec!["Not healed:".to_owned()]);
        blocks.extend(healed.unresolved.iter().map(|each| unresolved_lines(each, paths)));
    }
    blocks.push([outcome_lines(healed), next_steps(healed)].concat());
    blocks
}

fn repair_lines(repair: &PendingRepair, paths: &PathDisplay) -> Vec<String> {
    let (noun, status) = match (&repair.held, &repair.doubt) {
        (Some(_), Some(_)) => ("Suggestion", "unproven".to_owned()),
        (Some(why), None) => ("Suggestion", format!("proven, but needs review: {why}")),
        (None, Some(doubt)) => ("Repair", format!("unproven: {doubt}")),
        (None, None) if repair.is_of_chain => ("Repair", "proven".to_owned()),
        (None, None) => {
            ("Repair", format!("proven, for {}", pluralize(repair.count_passing_tests(), "test")))
        }
    };
    let PendingRepair { id, file, line, .. } = repair;
    let mut lines = vec![
        format!("{noun} {id} at {}:{line}, {status}", paths.relative(file)),
        format!("  Reason: {}: {}", repair.element, repair.reason),
    ];
    let edits = repair
        .edits
        .iter()
        .filter(|edit| !edit.is_prose && (&edit.file, edit.line) != (file, *line));
    let mut others =
        Vec::from_iter(edits.map(|edit| format!("{}:{}", paths.relative(&edit.file), edit.line)));
    others.dedup();
    lines.extend((!others.is_empty()).then(|| format!("  Also at {}", others.join(", "))));
    if repair.held.is_some() {
        for (alternative, number) in repair.alternatives.iter().zip(2..) {
            let number =
                if alternative.edits.is_empty() { String::new() } else { format!(" {number},") };
            lines.push(format!("  Or{number} {}: {}", alternative.element, alternative.locator));
        }
        lines.extend(
            repair.picture.iter().map(|file| format!("  Picture: {}", paths.relative(file))),
        );
    }
    lines
}

/// Includes the old and the new locator, for a repair that no diff shows.
pub fn repair_lines_with_locators(repair: &PendingRepair, paths: &PathDisplay) -> Vec<String> {
    let mut lines = repair_lines(repair, paths);
    lines.splice(1..1, [format!("  - {}", repair.old), format!("  + {}", repair.new)]);
    lines
}

fn unresolved_lines(unresolved: &Unresolved, paths: &PathDisplay) -> Vec<String> {
    let Unresolved { file, line, cause, detail, tests, .. } = unresolved;
    let mut lines = Vec::new();
    match (&unresolved.locator, &unresolved.defined_at) {
        (Some(locator), Some((file, line))) => {
            lines.push(format!("{locator}, from {}:{line}", paths.relative(file)))
        }
        (locator, _) => lines.extend(locator.clone()),
    }
    if !detail.is_empty() {
        lines.push(if unresolved.locator.is_some() { capitalize(detail) } else { detail.clone() });
    }
    lines.extend(unresolved.suggestion.iter().map(|locator| format!("Suggested: {locator}")));
    lines.extend(tests.iter().take(MAX_TEST_NAMES).map(|test| format!("In {test}")));
    if tests.len() > MAX_TEST_NAMES {
        lines.push(format!("and {} more", tests.len() - MAX_TEST_NAMES));
    }
    let headline = format!("{}:{line}: {}", paths.relative(file), cause.label());
    [headline].into_iter().chain(indented(lines)).collect()
}

/// How many repairs are written, proven, suggested and unproven.
fn count_repairs(healed: &HealReport) -> [usize; 4] {
    let all = || healed.repairs.iter();
    let proven = all().filter(|each| each.repair.is_auto_writable()).count();
    let unproven =
        all().filter(|each| each.repair.doubt.is_some() && each.repair.held.is_none()).count();
    [
        all().filter(|each| each.is_written).count(),
        proven,
        all().len() - unproven - proven,
        unproven,
    ]
}

/// Summarizes the repairs, and how many tests passed and failed.
pub fn outcome_lines(healed: &HealReport) -> Vec<String> {
    let [written, proven, held, _] = count_repairs(healed);
    let mut line = match proven {
        0 if healed.repairs.is_empty() && healed.is_fully_healed() => "Nothing to heal.".to_owned(),
        0 if held > 0 => "No repair can be written without a review.".to_owned(),
        0 => "No repair was proven.".to_owned(),
        _ if written > 0 => format!("Wrote {}. With them,", pluralize(written, "proven repair")),
        _ => format!("{}, not written. With them,", pluralize(proven, "proven repair")),
    };
    let passed = pluralize(healed.passed, if healed.is_of_chains { "chain" } else { "test" });
    line += &format!(" {passed} passed and {} failed", healed.failed);
    if healed.blocked > 0 {
        line += &format!(", {} did not run because of an earlier failure", healed.blocked);
    }
    line += &format!(" under Playwright {}{}.", healed.playwright, parenthesized(&healed.projects));
    let mut lines = vec![line];
    for test in &healed.flaky {
        lines.push(format!("Flaky, with the repairs or without: {test}"));
    }
    if !healed.projects_not_run.is_empty() {
        lines.push(format!("Projects not run: {}", healed.projects_not_run.join(", ")));
    }
    lines.extend(healed.notes.iter().cloned());
    lines
}

fn next_steps(healed: &HealReport) -> Vec<String> {
    let [written, proven, held, unproven] = count_repairs(healed);
    let mut lines = Vec::new();
    if proven > written {
        let how = "`tenure review --accept-proven`, or heal with --write";
        lines.push(format!("Apply the proven repairs with {how}."));
    }
    for (count, noun) in [(unproven, "unproven repair"), (held, "suggestion")] {
        if count > 0 {
            lines.push(format!("Decide on {} with `tenure review`.", pluralize(count, noun)));
        }
    }
    if !healed.has_baseline && (held > 0 || !healed.unresolved.is_empty()) {
        lines.push(format!(
            "More can be healed with a baseline: run `tenure record` while the {} is green.",
            if healed.is_of_chains { "chain" } else { "suite" }
        ));
    }
    lines
}
