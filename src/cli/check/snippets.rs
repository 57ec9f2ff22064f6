//! Findings for people, each with its line of source.

use std::io::{Result, Write};
use std::path::Path;

use console::{Style, measure_text_width};
use tenure_core::text::counted;

use super::printable;
use crate::cli::arguments::CheckArguments;
use crate::commands::check::Report;
use crate::lint::{Finding, Severity};
use crate::sys::files;

/// Errors come last, where a terminal still shows them.
pub fn write(
    out: &mut impl Write,
    findings: &[&Finding],
    report: &Report,
    flags: &CheckArguments,
) -> Result<()> {
    for severity in [Severity::Warning, Severity::Error] {
        findings
            .iter()
            .filter(|each| each.severity == severity)
            .try_for_each(|each| snippet(out, each, &report.folder))?;
    }
    writeln!(out, "{}", summary(report, flags))
}

pub fn snippet(out: &mut impl Write, finding: &Finding, folder: &Path) -> Result<()> {
    let (line, column) = finding.start;
    let style = if finding.severity == Severity::Error {
        Style::new().red()
    } else {
        Style::new().yellow()
    };
    let label = style.apply_to(finding.severity.word());
    writeln!(
        out,
        "{}:{line}:{column}: {label}[{}]: {}",
        printable(&finding.file),
        finding.rule.name,
        printable(&finding.message)
    )?;
    if !finding.snippet.is_empty() {
        let width = |text: &str| {
            if text.is_ascii() { text.len() } else { measure_text_width(&printable(text)) }
        };
        let (indent, length) = (
            width(&finding.snippet[..finding.marked.start as usize]),
            width(finding.code()).max(1),
        );
        writeln!(out, "{line:>6} | {}", printable(&finding.snippet))?;
        writeln!(out, "       | {}{}", " ".repeat(indent), style.apply_to("^".repeat(length)))?;
    }
    for related in finding.related() {
        writeln!(
            out,
            "       = {}:{}: {}",
            printable(&files::relative(&related.file, folder)),
            related.line,
            printable(&related.message)
        )?;
    }
    finding
        .suggestions()
        .iter()
        .try_for_each(|code| writeln!(out, "       = suggested: {}", printable(code)))?;
    writeln!(out, "       = help: {}\n", finding.rule.help)
}

pub fn summary(report: &Report, flags: &CheckArguments) -> String {
    let found = [Severity::Error, Severity::Warning]
        .into_iter()
        .filter(|severity| report.count(*severity) > 0);
    let found: Vec<String> =
        found.map(|severity| counted(report.count(severity), severity.word())).collect();
    let outcome = match () {
        () if flags.accept => format!("accepted {}", counted(report.accepted, "finding")),
        () if found.is_empty() => "no findings".to_owned(),
        () => found.join(" and "),
    };
    let files = counted(report.files, if flags.staged { "staged test file" } else { "file" });
    let ran = report.tests_run.map(|tests| format!(", and ran {}", counted(tests, "test")));
    let mut text = format!(
        "Checked {} in {files}{}: {outcome}.",
        counted(report.locators, "locator"),
        ran.unwrap_or_default()
    );
    if report.fixed > 0 {
        text += &format!(" Fixed {}.", counted(report.fixed, "locator"));
    }
    match report.accepted {
        0 => text,
        _ if flags.accept => text + " Commit .tenure/known, and only new ones will be reported.",
        accepted => text + &format!(" {} accepted earlier.", counted(accepted, "other")),
    }
}
