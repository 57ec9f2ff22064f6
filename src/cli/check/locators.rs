//! The list of locators, as text or JSON.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use tenure_core::text::{counted, normalize, quoted};

use super::{json, options, printable, snippets, stdout};
use crate::cli::arguments::LocatorsArguments;
use crate::cli::output::{Output, VERSION};
use crate::commands::check::listing::{Listed, list};
use crate::syntax::source::Demand;
use crate::sys::error::Result;

pub fn locators(flags: &LocatorsArguments, is_text: bool, folder: &Path) -> Result<Output> {
    let (mut out, mut count) = (stdout(), 0);
    // Nothing is written until there is a result, so that an early error has the output to itself.
    let opening = |count| {
        if count == 0 {
            format!("{{\n  \"version\": {VERSION},\n  \"locators\": [")
        } else {
            String::new()
        }
    };
    let flaws = list(&options(&flags.paths, folder), |listed| {
        let _ = match is_text {
            true => writeln!(out, "{}", printable(&line(&listed))),
            false => write!(out, "{}", opening(count))
                .and_then(|()| json::element(&mut out, count, &value(&listed))),
        };
        count += 1;
    })?;
    let _ = match is_text {
        true => flaws
            .iter()
            .try_for_each(|flaw| snippets::snippet(&mut out, flaw, folder))
            .and_then(|()| writeln!(out, "{}.", counted(count, "locator"))),
        false => {
            let findings: Vec<_> = flaws.iter().map(|flaw| json::shown(flaw, folder)).collect();
            writeln!(out, "{}\n  ],\n  \"findings\": {}\n}}", opening(count), json!(findings))
        }
    };
    Ok(Output { code: u8::from(!flaws.is_empty()), is_printed: true, ..Output::default() })
}

fn line(listed: &Listed) -> String {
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

fn value(listed: &Listed) -> Value {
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
        "use": match listed.demand {
            Demand::Presence => "presence",
            Demand::Absence => "absence",
            Demand::Probe => "probe",
            Demand::Unknown => "unknown",
        },
    })
}
