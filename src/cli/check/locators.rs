//! `tenure locators`: lists every locator, as text or JSON.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use tenure_core::text::{normalize, pluralize, quoted};

use super::{buffered_stdout, default_options, json, strip_control_chars, text};
use crate::cli::args::LocatorsArguments;
use crate::cli::output::{Output, VERSION};
use crate::commands::check::listing::{ListedLocator, list};
use crate::syntax::source::MatchExpectation;
use crate::sys::error::Result;

pub fn locators(flags: &LocatorsArguments, is_text: bool, folder: &Path) -> Result<Output> {
    let (mut out, mut count) = (buffered_stdout(), 0);
    // Write nothing until there is a result, so that an early error is the only output.
    let opening = |count| {
        if count == 0 {
            format!("{{\n  \"version\": {VERSION},\n  \"locators\": [")
        } else {
            String::new()
        }
    };
    let flaws = list(&default_options(&flags.paths, folder), |listed| {
        let _ = match is_text {
            true => writeln!(out, "{}", strip_control_chars(&format_locator(&listed))),
            false => write!(out, "{}", opening(count))
                .and_then(|()| json::write_array_element(&mut out, count, &locator_json(&listed))),
        };
        count += 1;
    })?;
    let _ = match is_text {
        true => flaws
            .iter()
            .try_for_each(|flaw| text::write_finding(&mut out, flaw, folder))
            .and_then(|()| writeln!(out, "{}.", pluralize(count, "locator"))),
        false => {
            let findings: Vec<_> =
                flaws.iter().map(|flaw| json::finding_json(flaw, folder)).collect();
            writeln!(out, "{}\n  ],\n  \"findings\": {}\n}}", opening(count), json!(findings))
        }
    };
    Ok(Output { exit_code: u8::from(!flaws.is_empty()), is_printed: true, ..Output::default() })
}

fn format_locator(listed: &ListedLocator) -> String {
    let constant = listed.defined_at.as_ref().zip(listed.values.last());
    let constant =
        constant.map(|((file, line), value)| format!("  ({} from {file}:{line})", quoted(value)));
    format!(
        "{}:{}:{}: {}: {}{}",
        listed.file,
        listed.line,
        listed.column,
        listed.kind,
        normalize(&listed.source),
        constant.unwrap_or_default()
    )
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
        "calls": listed.calls.iter().map(|(method, line)| json!({ "method": method, "line": line })).collect::<Vec<_>>(),
        "use": match listed.expectation {
            MatchExpectation::Presence => "presence",
            MatchExpectation::Absence => "absence",
            MatchExpectation::Optional => "probe",
            MatchExpectation::Unknown => "unknown",
        },
    })
}
