//! Results as text for people.

use tenure_core::text::{capitalize, counted, quoted};

use super::Paths;
use crate::cli::output::join;
use crate::commands::heal::{Healed, Leftover};
use crate::commands::record::Recorded;
use crate::store::Pending;

/// More names than these are only counted.
const MOST_NAMES: usize = 3;

pub fn recorded(recorded: &Recorded, noun: &str) -> String {
    let change = match recorded.changed_files.len() {
        0 => "nothing changed".to_owned(),
        files => format!("{} changed in .tenure/baseline", counted(files, "file")),
    };
    let mut lines = vec![format!(
        "Recorded {}: the baseline has {}; {change}.",
        counted(recorded.passed, &format!("green {noun}")),
        counted(recorded.locators, "locator")
    )];
    for (names, what) in [(&recorded.failed, "failed"), (&recorded.blocked, "did not run")] {
        lines.extend(
            (!names.is_empty())
                .then(|| format!("These {what}, and keep the baseline that they had:")),
        );
        lines.extend(names.iter().map(|name| format!("  {name}")));
    }
    join(&[lines])
}

pub fn healed(healed: &Healed, paths: &Paths) -> String {
    let repairs = || healed.repairs.iter().map(|each| &each.repair);
    let mut blocks = Vec::new();
    // A chain's lines are too long to read as a diff.
    for (file, diff) in healed.diffs.iter().filter(|_| !healed.is_of_chains) {
        blocks.push(vec![diff.trim_end_matches(['\r', '\n']).to_owned()]);
        blocks.push(
            repairs()
                .filter(|repair| repair.file == *file && repair.needs_no_review())
                .flat_map(|repair| explained(repair, paths))
                .collect(),
        );
    }
    blocks.extend(
        repairs()
            .filter(|repair| !repair.needs_no_review() || healed.is_of_chains)
            .map(|repair| with_locators(repair, paths)),
    );
    let kept = healed.kept.iter().map(|each| {
        format!(
            "  {}:{}: {}: {}",
            paths.of(&each.file),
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
        blocks.push(vec!["Left for a person:".to_owned()]);
        blocks.extend(healed.leftovers.iter().map(|each| leftover(each, paths)));
    }
    blocks.push(summary(healed));
    join(&blocks)
}

fn explained(repair: &Pending, paths: &Paths) -> Vec<String> {
    let standing = match &repair.doubt {
        None if let Some(why) = &repair.held => format!("proven, but for review: {why}"),
        None if repair.is_of_chain => "proven".to_owned(),
        None => format!("proven, for {}", counted(repair.tests.len(), "test")),
        Some(doubt) => format!("unproven: {doubt}"),
    };
    let runner_up = repair
        .runner_up
        .as_ref()
        .map_or("none".to_owned(), |(element, score)| format!("{element} ({score:.2})"));
    vec![
        format!("Repair {} at {}:{}, {standing}", repair.id, paths.of(&repair.file), repair.line),
        format!("  Reason: {}: {}", repair.element, repair.reason),
        format!("  Confidence: {:.2}; runner-up: {runner_up}", repair.confidence),
    ]
}

/// For a repair that no diff shows.
pub fn with_locators(repair: &Pending, paths: &Paths) -> Vec<String> {
    let mut lines = explained(repair, paths);
    lines.splice(1..1, [format!("  - {}", repair.old), format!("  + {}", repair.new)]);
    lines
}

fn leftover(leftover: &Leftover, paths: &Paths) -> Vec<String> {
    let mut lines =
        vec![format!("{}:{}: {}", paths.of(&leftover.file), leftover.line, leftover.cause.words())];
    let defined = leftover
        .defined_at
        .as_ref()
        .map(|(file, line)| format!(", from {}:{line}", paths.of(file)));
    lines.extend(
        leftover
            .locator
            .as_ref()
            .map(|locator| format!("  {locator}{}", defined.unwrap_or_default())),
    );
    lines.extend((!leftover.detail.is_empty()).then(|| {
        format!(
            "  {}",
            if leftover.locator.is_some() {
                capitalize(&leftover.detail)
            } else {
                leftover.detail.clone()
            }
        )
    }));
    lines.extend(leftover.suggestion.as_ref().map(|locator| format!("  Suggested: {locator}")));
    lines.extend(leftover.tests.iter().take(MOST_NAMES).map(|test| format!("  In {test}")));
    lines.extend(
        (leftover.tests.len() > MOST_NAMES)
            .then(|| format!("  and {} more", leftover.tests.len() - MOST_NAMES)),
    );
    lines
}

/// How many repairs are written, proven, held for review and unproven.
fn tally(healed: &Healed) -> [usize; 4] {
    let count = |test: &dyn Fn(&crate::commands::heal::Proposed) -> bool| {
        healed.repairs.iter().filter(|each| test(each)).count()
    };
    let (proven, unproven) =
        (count(&|each| each.repair.needs_no_review()), count(&|each| each.repair.doubt.is_some()));
    [count(&|each| each.is_written), proven, healed.repairs.len() - unproven - proven, unproven]
}

/// How the tests stand.
pub fn outcome(healed: &Healed) -> Vec<String> {
    let [written, proven, held, _] = tally(healed);
    let repairs = match () {
        () if healed.repairs.is_empty() && healed.leaves_nothing() => "Nothing to heal.".to_owned(),
        () if proven == 0 && held > 0 => "No repair can be written without a review.".to_owned(),
        () if proven == 0 => "No repair was proven.".to_owned(),
        () if written > 0 => format!("Wrote {}.", counted(written, "proven repair")),
        () => format!("{}, not written.", counted(proven, "proven repair")),
    };
    let projects = if healed.projects.is_empty() {
        String::new()
    } else {
        format!(" ({})", healed.projects.join(", "))
    };
    let blocked = if healed.blocked > 0 {
        format!(", {} did not run behind a failure", healed.blocked)
    } else {
        String::new()
    };
    let with = if proven > 0 { "With them, " } else { "" };
    let mut lines = vec![format!(
        "{repairs} {with}{} passed and {} failed{blocked} under Playwright {}{projects}.",
        counted(healed.passed, if healed.is_of_chains { "chain" } else { "test" }),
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

fn summary(healed: &Healed) -> Vec<String> {
    let ([written, proven, held, unproven], mut lines) = (tally(healed), outcome(healed));
    lines.extend((proven > written).then(|| {
        "Apply the proven repairs with `tenure review --accept-proven`, or heal with --write."
            .to_owned()
    }));
    lines.extend((unproven > 0).then(|| {
        format!("Decide on {} with `tenure review`.", counted(unproven, "unproven repair"))
    }));
    lines.extend(
        (held > 0).then(|| {
            format!("Decide on {} with `tenure review`.", counted(held, "advised repair"))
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
