//! Findings as readable text, each with its line of source.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use console::{Style, measure_text_width};
use tenure_core::text::pluralize;

use super::sanitize;
use crate::cli::args::CheckArguments;
use crate::commands::check::{AppliedFix, CheckReport};
use crate::lint::{Finding, Severity};
use crate::sys::files;

pub fn format_finding(finding: &Finding, folder: &Path) -> String {
    let Finding { file, start: (line, column), severity, rule, message, snippet, .. } = finding;
    let style =
        if *severity == Severity::Error { Style::new().red() } else { Style::new().yellow() };
    let label = format!("{}[{}]", style.apply_to(severity.as_str()), rule.name);
    let mut text = format!("{}:{line}:{column}: {label}: {}\n", sanitize(file), sanitize(message));
    if !snippet.is_empty() {
        let width = |text: &str| {
            if text.is_ascii() { text.len() } else { measure_text_width(&sanitize(text)) }
        };
        let indent = " ".repeat(width(&snippet[..finding.highlight.start as usize]));
        let carets = style.apply_to("^".repeat(width(finding.code()).max(1)));
        text += &format!("{line:>6} | {}\n       | {indent}{carets}\n", sanitize(snippet));
    }
    for each in finding.related() {
        let note =
            format!("{}:{}: {}", files::relative(&each.file, folder), each.line, each.message);
        text += &format!("       = {}\n", sanitize(&note));
    }
    for code in finding.suggestions() {
        text += &format!("       = suggested: {}\n", sanitize(code));
    }
    text + &format!("       = help: {}\n\n", rule.help)
}

pub fn format_fix(AppliedFix { file, line, old, new }: &AppliedFix) -> String {
    format!(
        "{}:{line}: fixed, and not staged\n       - {}\n       + {}\n\n",
        sanitize(file),
        sanitize(old),
        sanitize(new)
    )
}

/// How many findings each rule has, if there are more than `limit` in all.
pub fn format_counts(findings: &[&Finding], limit: usize) -> String {
    let mut counts = BTreeMap::new();
    for finding in findings.iter().filter(|_| findings.len() > limit) {
        *counts.entry((finding.severity, finding.rule.name)).or_insert(0_usize) += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|((severity, _), count)| Reverse((*severity, *count)));
    let lines = counts
        .iter()
        .map(|((severity, rule), count)| format!("{count:>6} {:<7} {rule}\n", severity.as_str()));
    lines.chain((!counts.is_empty()).then(|| "\n".to_owned())).collect()
}

pub fn format_summary(report: &CheckReport, flags: &CheckArguments) -> String {
    let found = [Severity::Error, Severity::Warning]
        .into_iter()
        .filter(|severity| report.count(*severity) > 0);
    let found: Vec<String> =
        found.map(|severity| pluralize(report.count(severity), severity.as_str())).collect();
    let outcome = if flags.accept {
        format!("accepted {}", pluralize(report.accepted, "finding"))
    } else if found.is_empty() {
        "no findings".to_owned()
    } else {
        found.join(" and ")
    };
    let files = pluralize(report.files, if flags.staged { "staged test file" } else { "file" });
    let ran = report.tests_run.map(|tests| format!(", and ran {}", pluralize(tests, "test")));
    let locators = pluralize(report.locators, "locator");
    let mut text = format!("Checked {locators} in {files}{}: {outcome}.", ran.unwrap_or_default());
    if !report.fixed.is_empty() {
        let next = if flags.staged { "; look at the edits, and stage them" } else { "" };
        text += &format!(" Fixed {}{next}.", pluralize(report.fixed.len(), "locator"));
    }
    match report.accepted {
        0 => text,
        _ if flags.accept => text + " Commit .tenure/known, and only new ones will be reported.",
        accepted => text + &format!(" {} accepted earlier.", pluralize(accepted, "other")),
    }
}
