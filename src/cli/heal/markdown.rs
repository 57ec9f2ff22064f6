//! The result of `heal` as a pull request description. Text from pages and tests is escaped, so
//! that it is not read as Markdown or HTML.

use tenure_core::text::{self, markdown, pluralize};

use super::{PathDisplay, report};
use crate::commands::heal::{HealReport, ReportedRepair, Unresolved};

/// GitHub's limit is 65,536 characters.
const MAX_LENGTH: usize = 60_000;

fn code_span(text: &str) -> String {
    let text = text.replace(text::is_invisible, " ").replace('|', "\\|");
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Also breaks up `@name` and `#1`, which would notify a person or link an issue.
fn escape_text(text: &str) -> String {
    markdown::escape_inline(text)
        .replace('|', "\\|")
        .replace('@', "@\u{2060}")
        .replace('#', "#\u{2060}")
}

fn format_table(title: &str, head: &[&str], rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut table =
        format!("\n### {title}\n\n| {} |\n|{}\n", head.join(" | "), "---|".repeat(head.len()));
    for (index, row) in rows.iter().enumerate() {
        if table.len() > MAX_LENGTH / 4 {
            return table
                + &format!("\nAnd {} more; `--format json` has them all.\n", rows.len() - index);
        }
        table += &format!("| {} |\n", row.join(" | "));
    }
    table
}

pub fn format_heal(healed: &HealReport, paths: &PathDisplay) -> String {
    let place = |file: &str, line| code_span(&format!("{}:{line}", paths.relative(file)));
    let (proven, waiting): (Vec<_>, Vec<_>) =
        healed.repairs.iter().partition(|each| each.repair.is_auto_writable());
    let repair = |ReportedRepair { repair, .. }: &&ReportedRepair| {
        let why = repair.held.as_ref().or(repair.doubt.as_ref()).cloned();
        let why = why.unwrap_or_else(|| format!("{}: {}", repair.element, repair.reason));
        vec![
            place(&repair.file, repair.line),
            code_span(&repair.old),
            code_span(&repair.new),
            escape_text(&why),
            repair.count_passing_tests().to_string(),
        ]
    };
    let unresolved = |each: &Unresolved| {
        let tests: Vec<&str> = each.tests.iter().take(3).map(String::as_str).collect();
        let locator = each.locator.as_deref().map(code_span).unwrap_or_default();
        vec![
            place(&each.file, each.line),
            each.cause.label().to_owned(),
            locator,
            escape_text(&each.detail),
            escape_text(&tests.join("; ")),
        ]
    };
    let title = if proven.is_empty() {
        "No locator was healed".to_owned()
    } else {
        format!("Heal {}", pluralize(proven.len(), "locator"))
    };
    let outcome: Vec<String> =
        report::outcome_lines(healed).iter().map(|line| escape_text(line)).collect();
    let head = ["Where", "Was", "Now", "Why", "Tests"];
    let proven_rows = |is_reworded| {
        proven.iter().filter(|it| it.repair.is_reworded == is_reworded).map(repair).collect()
    };
    let mut text = format!("## {title}\n\n{}\n", outcome.join("\n\n"))
        + &format_table("Proven repairs", &head, proven_rows(false))
        + &format_table("Proven repairs whose wording changed", &head, proven_rows(true))
        + &format_table(
            "Not healed",
            &["Where", "Cause", "Locator", "Detail", "Tests"],
            healed.unresolved.iter().map(unresolved).collect(),
        )
        + &format_table("Waiting in `tenure review`", &head, waiting.iter().map(repair).collect());
    let diff: String = healed.diffs.iter().map(|each| each.1.replace('\r', "")).collect();
    if !diff.is_empty() && text.len() + diff.len() < MAX_LENGTH {
        text += &format!("\n### Diff\n{}\n", markdown::code_block(diff.trim_end(), "diff", 0));
    }
    text
}
