//! Findings as JSON, one on each line. This is a contract with users' scripts.

use std::io::{Result, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::output::VERSION;
use crate::commands::check::CheckReport;
use crate::lint::{Finding, Severity};
use crate::sys::files;

#[derive(Serialize)]
pub struct FindingJson<'a> {
    rule: &'a str,
    severity: &'a str,
    file: &'a str,
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
    message: &'a str,
    source: &'a str,
    help: &'a str,
    related: Vec<Value>,
    fix: Option<&'a str>,
    new_value: Option<&'a str>,
    suggestion: Option<&'a String>,
    alternatives: &'a [String],
}

pub fn finding_json<'a>(element_match: &'a Finding, folder: &Path) -> FindingJson<'a> {
    let related = element_match.related().iter().map(|each| json!({ "file": files::relative(&each.file, folder), "line": each.line, "message": each.message }));
    FindingJson {
        rule: element_match.rule.name,
        severity: element_match.severity.as_str(),
        file: &element_match.file,
        line: element_match.start.0,
        column: element_match.start.1,
        end_line: element_match.end.0,
        end_column: element_match.end.1,
        message: &element_match.message,
        source: element_match.code(),
        help: element_match.rule.help,
        related: related.collect(),
        fix: element_match.fix().map(|fix| &*fix.splice.text),
        new_value: element_match.details.as_ref().and_then(|details| details.new_value.as_deref()),
        suggestion: element_match.suggestions().first(),
        alternatives: element_match.suggestions().get(1..).unwrap_or_default(),
    }
}

/// Writes one element of a JSON array, after a comma unless it is the first.
pub fn write_array_element(
    out: &mut impl Write,
    index: usize,
    value: &impl Serialize,
) -> Result<()> {
    out.write_all(if index == 0 { b"\n    " } else { b",\n    " })?;
    Ok(serde_json::to_writer(out, value)?)
}

pub fn write(out: &mut impl Write, findings: &[&Finding], report: &CheckReport) -> Result<()> {
    write!(out, "{{\n  \"version\": {VERSION},\n  \"findings\": [")?;
    findings.iter().enumerate().try_for_each(|(index, each)| {
        write_array_element(out, index, &finding_json(each, &report.folder))
    })?;
    let summary = json!({
        "files": report.files,
        "locators": report.locators,
        "errors": report.count(Severity::Error),
        "warnings": report.count(Severity::Warning),
        "accepted": report.accepted,
        "fixed": report.fixed,
        "tests_run": report.tests_run,
    });
    writeln!(out, "\n  ],\n  \"summary\": {summary}\n}}")
}
