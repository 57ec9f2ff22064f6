//! Findings as readable text, each with its line of source.

use std::path::Path;

use console::{Style, measure_text_width};
use tenure_core::text::pluralize;

use super::sanitize;
use crate::cli::args::CheckArguments;
use crate::commands::check::CheckReport;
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
    if report.fixed > 0 {
        text += &format!(" Fixed {}.", pluralize(report.fixed, "locator"));
    }
    match report.accepted {
        0 => text,
        _ if flags.accept => text + " Commit .tenure/known, and only new ones will be reported.",
        accepted => text + &format!(" {} accepted earlier.", pluralize(accepted, "other")),
    }
}
