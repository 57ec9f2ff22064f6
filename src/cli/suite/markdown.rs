//! What `heal` did, as the description of a pull request. Pages and tests chose much of its text,
//! so none of that is left to be read as Markdown or HTML.

use tenure_core::text::{self, counted, markdown};

use super::{Paths, report};
use crate::commands::heal::{Healed, Leftover, Proposed};

/// GitHub takes 65,536 characters.
const LONGEST: usize = 60_000;

fn code(text: &str) -> String {
    let text = text.replace(text::is_invisible, " ").replace('|', "\\|");
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// An `@name` or a `#1` would notify a person or link an issue.
fn words(text: &str) -> String {
    markdown::inline(text).replace('|', "\\|").replace('@', "@\u{2060}").replace('#', "#\u{2060}")
}

fn table(title: &str, head: &[&str], rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut table =
        format!("\n### {title}\n\n| {} |\n|{}\n", head.join(" | "), "---|".repeat(head.len()));
    for (index, row) in rows.iter().enumerate() {
        if table.len() > LONGEST / 4 {
            return table
                + &format!("\nAnd {} more; `--format json` has them all.\n", rows.len() - index);
        }
        table += &format!("| {} |\n", row.join(" | "));
    }
    table
}

pub fn healed(healed: &Healed, paths: &Paths) -> String {
    let place = |file: &str, line| code(&format!("{}:{line}", paths.of(file)));
    let (proven, waiting): (Vec<_>, Vec<_>) =
        healed.repairs.iter().partition(|each| each.repair.needs_no_review());
    let repair = |Proposed { repair, .. }: &&Proposed| {
        let why = repair.doubt.as_ref().or(repair.held.as_ref()).cloned();
        let why = why.unwrap_or_else(|| format!("{}: {}", repair.element, repair.reason));
        vec![
            place(&repair.file, repair.line),
            code(&repair.old),
            code(&repair.new),
            words(&why),
            repair.tests.len().to_string(),
        ]
    };
    let leftover = |each: &Leftover| {
        let tests: Vec<&str> = each.tests.iter().take(3).map(String::as_str).collect();
        let locator = each.locator.as_deref().map(code).unwrap_or_default();
        vec![
            place(&each.file, each.line),
            each.cause.words().to_owned(),
            locator,
            words(&each.detail),
            words(&tests.join("; ")),
        ]
    };
    let title = if proven.is_empty() {
        "No locator was healed".to_owned()
    } else {
        format!("Heal {}", counted(proven.len(), "locator"))
    };
    let outcome: Vec<String> = report::outcome(healed).iter().map(|line| words(line)).collect();
    let head = ["Where", "Was", "Now", "Why", "Tests"];
    let mut text = format!("## {title}\n\n{}\n", outcome.join("\n\n"))
        + &table("Proven repairs", &head, proven.iter().map(repair).collect())
        + &table(
            "Left for a person",
            &["Where", "Cause", "Locator", "Detail", "Tests"],
            healed.leftovers.iter().map(leftover).collect(),
        )
        + &table("Waiting in `tenure review`", &head, waiting.iter().map(repair).collect());
    let diff: String = healed.diffs.iter().map(|each| each.1.replace('\r', "")).collect();
    if !diff.is_empty() && text.len() + diff.len() < LONGEST {
        text += &format!("\n### Diff\n{}\n", markdown::fenced(diff.trim_end(), "diff", 0));
    }
    text
}
