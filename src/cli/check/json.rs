//! Findings as JSON, one on each line. This is a contract with users' scripts.

use std::io::{Result, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::output::VERSION;
use crate::commands::check::Report;
use crate::lint::{Finding, Severity};
use crate::sys::files;

#[derive(Serialize)]
pub struct Shown<'a> {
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

pub fn shown<'a>(finding: &'a Finding, folder: &Path) -> Shown<'a> {
    let related = finding.related().iter().map(|each| json!({ "file": files::relative(&each.file, folder), "line": each.line, "message": each.message }));
    Shown {
        rule: finding.rule.name,
        severity: finding.severity.word(),
        file: &finding.file,
        line: finding.start.0,
        column: finding.start.1,
        end_line: finding.end.0,
        end_column: finding.end.1,
        message: &finding.message,
        source: finding.code(),
        help: finding.rule.help,
        related: related.collect(),
        fix: finding.fix().map(|fix| &*fix.splice.text),
        new_value: finding.details.as_ref().and_then(|details| details.new_value.as_deref()),
        suggestion: finding.suggestions().first(),
        alternatives: finding.suggestions().get(1..).unwrap_or_default(),
    }
}

/// The element of an array at this index.
pub fn element(out: &mut impl Write, index: usize, value: &impl Serialize) -> Result<()> {
    out.write_all(if index == 0 { b"\n    " } else { b",\n    " })?;
    Ok(serde_json::to_writer(out, value)?)
}

pub fn write(out: &mut impl Write, findings: &[&Finding], report: &Report) -> Result<()> {
    write!(out, "{{\n  \"version\": {VERSION},\n  \"findings\": [")?;
    findings
        .iter()
        .enumerate()
        .try_for_each(|(index, each)| element(out, index, &shown(each, &report.folder)))?;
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
