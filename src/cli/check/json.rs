//! Findings as JSON, one on each line.

use std::path::Path;

use serde_json::{Value, json};

use crate::cli::output::{Printer, VERSION, json_array};
use crate::commands::check::CheckReport;
use crate::lint::{Finding, Severity};
use crate::sys::files;

pub fn finding_json(finding: &Finding, folder: &Path) -> Value {
    let related = json_array(finding.related(), |each| {
        let file = files::relative(&each.file, folder);
        json!({ "file": file, "line": each.line, "message": each.message })
    });
    json!({
        "rule": finding.rule.name,
        "severity": finding.severity.as_str(),
        "file": &*finding.file,
        "line": finding.start.0,
        "column": finding.start.1,
        "end_line": finding.end.0,
        "end_column": finding.end.1,
        "message": &*finding.message,
        "source": finding.code(),
        "help": finding.rule.help,
        "related": related,
        "fix": finding.fix().map(|fix| &fix.splice.text),
        "new_value": finding.details.as_ref().and_then(|details| details.new_value.as_deref()),
        "suggestion": finding.suggestions().first(),
        "alternatives": finding.suggestions().get(1..).unwrap_or_default(),
    })
}

pub fn summary_json(report: &CheckReport) -> Value {
    json!({
        "files": report.files,
        "locators": report.locators,
        "errors": report.count(Severity::Error),
        "warnings": report.count(Severity::Warning),
        "accepted": report.accepted,
        "fixed": report.fixed.len(),
        "tests_run": report.tests_run,
    })
}

/// Starts a document whose first field is a long array.
pub fn open_list(out: &mut Printer, key: &str) {
    out.text(&format!("{{\n  \"version\": {VERSION},\n  \"{key}\": ["));
}

/// Ends the array, and the document with one more field.
pub fn close_list(out: &mut Printer, key: &str, value: &Value) {
    out.text(&format!("\n  ],\n  \"{key}\": "));
    out.json(value);
    out.text("\n}\n");
}

pub fn print(out: &mut Printer, findings: &[&Finding], report: &CheckReport) {
    open_list(out, "findings");
    for (index, finding) in findings.iter().enumerate() {
        out.json_item(index, &finding_json(finding, &report.folder));
    }
    close_list(out, "summary", &summary_json(report));
}
