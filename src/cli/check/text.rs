//! Findings as readable text, each with its line of source.

use std::io::{Result, Write};
use std::path::Path;

use console::{Style, measure_text_width};
use tenure_core::text::pluralize;

use super::strip_control_chars;
use crate::cli::args::CheckArguments;
use crate::commands::check::CheckReport;
use crate::lint::{Finding, Severity};
use crate::sys::files;

/// Errors come last, so that they do not scroll out of view.
pub fn write(
    out: &mut impl Write,
    findings: &[&Finding],
    report: &CheckReport,
    flags: &CheckArguments,
) -> Result<()> {
    for severity in [Severity::Warning, Severity::Error] {
        findings
            .iter()
            .filter(|each| each.severity == severity)
            .try_for_each(|each| write_finding(out, each, &report.folder))?;
    }
    writeln!(out, "{}", format_summary(report, flags))
}

pub fn write_finding(out: &mut impl Write, element_match: &Finding, folder: &Path) -> Result<()> {
    let (line, column) = element_match.start;
    let style = if element_match.severity == Severity::Error {
        Style::new().red()
    } else {
        Style::new().yellow()
    };
    let label = style.apply_to(element_match.severity.as_str());
    writeln!(
        out,
        "{}:{line}:{column}: {label}[{}]: {}",
        strip_control_chars(&element_match.file),
        element_match.rule.name,
        strip_control_chars(&element_match.message)
    )?;
    if !element_match.snippet.is_empty() {
        let width = |text: &str| {
            if text.is_ascii() {
                text.len()
            } else {
                measure_text_width(&strip_control_chars(text))
            }
        };
        let (indent, length) = (
            width(&element_match.snippet[..element_match.highlight.start as usize]),
            width(element_match.code()).max(1),
        );
        writeln!(out, "{line:>6} | {}", strip_control_chars(&element_match.snippet))?;
        writeln!(out, "       | {}{}", " ".repeat(indent), style.apply_to("^".repeat(length)))?;
    }
    for related in element_match.related() {
        writeln!(
            out,
            "       = {}:{}: {}",
            strip_control_chars(&files::relative(&related.file, folder)),
            related.line,
            strip_control_chars(&related.message)
        )?;
    }
    element_match
        .suggestions()
        .iter()
        .try_for_each(|code| writeln!(out, "       = suggested: {}", strip_control_chars(code)))?;
    writeln!(out, "       = help: {}\n", element_match.rule.help)
}

pub fn format_summary(report: &CheckReport, flags: &CheckArguments) -> String {
    let found = [Severity::Error, Severity::Warning]
        .into_iter()
        .filter(|severity| report.count(*severity) > 0);
    let found: Vec<String> =
        found.map(|severity| pluralize(report.count(severity), severity.as_str())).collect();
    let outcome = match () {
        () if flags.accept => format!("accepted {}", pluralize(report.accepted, "finding")),
        () if found.is_empty() => "no findings".to_owned(),
        () => found.join(" and "),
    };
    let files = pluralize(report.files, if flags.staged { "staged test file" } else { "file" });
    let ran = report.tests_run.map(|tests| format!(", and ran {}", pluralize(tests, "test")));
    let mut text = format!(
        "Checked {} in {files}{}: {outcome}.",
        pluralize(report.locators, "locator"),
        ran.unwrap_or_default()
    );
    if report.fixed > 0 {
        text += &format!(" Fixed {}.", pluralize(report.fixed, "locator"));
    }
    match report.accepted {
        0 => text,
        _ if flags.accept => text + " Commit .tenure/known, and only new ones will be reported.",
        accepted => text + &format!(" {} accepted earlier.", pluralize(accepted, "other")),
    }
}
