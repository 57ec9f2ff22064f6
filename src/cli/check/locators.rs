//! `tenure locators`: lists every locator, as text or JSON.

use std::path::Path;

use serde_json::{Value, json};
use tenure_core::text::{normalize, pluralize, quoted};

use super::{default_options, json, sanitize, text};
use crate::cli::args::LocatorsArguments;
use crate::cli::output::{Output, Printer, json_array};
use crate::commands::check::listing::{ListedLocator, list};
use crate::syntax::source::MatchExpectation;
use crate::sys::error::Result;

pub fn locators(flags: &LocatorsArguments, is_text: bool, folder: &Path) -> Result<Output> {
    let mut out = Printer::new();
    let mut count = 0;
    let findings = list(&default_options(&flags.paths, folder), |listed| {
        if is_text {
            out.text(&format!("{}\n", sanitize(&format_locator(&listed))));
        } else {
            // The document opens with the first result, so that an early error is the only output.
            if count == 0 {
                json::open_list(&mut out, "locators");
            }
            out.json_item(count, &locator_json(&listed));
        }
        count += 1;
    })?;
    if is_text {
        findings.iter().for_each(|finding| out.text(&text::format_finding(finding, folder)));
        out.text(&format!("{}.\n", pluralize(count, "locator")));
    } else {
        if count == 0 {
            json::open_list(&mut out, "locators");
        }
        let findings = json_array(&findings, |finding| json::finding_json(finding, folder));
        json::close_list(&mut out, "findings", &findings);
    }
    Ok(out.finish(Output::default().failing_if(!findings.is_empty())))
}

fn format_locator(listed: &ListedLocator) -> String {
    let ListedLocator { file, line, column, kind, source, .. } = listed;
    let mut text = format!("{file}:{line}:{column}: {kind}: {}", normalize(source));
    if let Some(((file, line), value)) = listed.defined_at.as_ref().zip(listed.values.last()) {
        text += &format!("  ({} from {file}:{line})", quoted(value));
    }
    text
}

fn locator_json(listed: &ListedLocator) -> Value {
    json!({
        "file": listed.file,
        "line": listed.line,
        "end_line": listed.end_line,
        "column": listed.column,
        "kind": listed.kind,
        "source": listed.source,
        "resolved": listed.resolved,
        "values": listed.values,
        "defined_at": listed.defined_at.as_ref().map(|(file, line)| json!({ "file": file, "line": line })),
        "calls": json_array(&listed.calls, |(method, line)| json!({ "method": method, "line": line })),
        "use": match listed.expectation {
            MatchExpectation::Presence => "presence",
            MatchExpectation::Absence => "absence",
            MatchExpectation::Optional => "probe",
            MatchExpectation::Unknown => "unknown",
        },
    })
}
