//! Findings as SARIF 2.1.0, for code scanning.

use std::io::{Result, Write};

use serde_json::{Value, json};
use tenure_core::text::normalize;

use super::json::write_array_element;
use super::{RepositoryPaths, full_message};
use crate::lint::{Finding, Rule, rules};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn write(
    out: &mut impl Write,
    findings: &[&Finding],
    repository: &RepositoryPaths,
) -> Result<()> {
    let tool = json!({ "driver": { "name": "tenure", "version": env!("CARGO_PKG_VERSION"), "rules": rules::ALL.map(rule_json) } });
    writeln!(out, "{{\n  \"$schema\": \"{SCHEMA}\",\n  \"version\": \"2.1.0\",")?;
    write!(
        out,
        "  \"runs\": [{{ \"tool\": {tool}, \"columnKind\": \"utf16CodeUnits\", \"results\": ["
    )?;
    findings.iter().enumerate().try_for_each(|(index, each)| {
        write_array_element(out, index, &result_json(each, repository))
    })?;
    writeln!(out, "\n  ] }}]\n}}")
}

fn rule_json(rule: &Rule) -> Value {
    let about = normalize(rule.about);
    json!({
        "id": rule.name,
        "shortDescription": { "text": about.split_inclusive(". ").next().map(str::trim) },
        "fullDescription": { "text": about },
        "help": { "text": rule.help, "markdown": rule.manual() },
        "defaultConfiguration": { "level": rule.severity.as_str() },
    })
}

fn location_json(path: &str, region: Value) -> Value {
    let encoded = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    json!({ "artifactLocation": { "uri": path.bytes().map(encoded).collect::<String>() }, "region": region })
}

fn result_json(element_match: &Finding, repository: &RepositoryPaths) -> Value {
    let region = json!({ "startLine": element_match.start.0, "startColumn": element_match.start.1, "endLine": element_match.end.0, "endColumn": element_match.end.1 });
    let related = element_match.related().iter().enumerate().map(|(id, each)| {
        json!({ "id": id, "physicalLocation": location_json(&repository.relative_path(&each.file), json!({ "startLine": each.line })), "message": { "text": each.message } })
    });
    // A viewer would read `[text](url)` as a link.
    let text =
        full_message(element_match, |file| repository.relative_path(file)).replace("](", "\\](");
    json!({
        "ruleId": element_match.rule.name,
        "ruleIndex": rules::ALL.iter().position(|rule| rule.name == element_match.rule.name),
        "level": element_match.severity.as_str(),
        "message": { "text": text },
        "locations": [{ "physicalLocation": location_json(&repository.finding_path(element_match), region) }],
        "relatedLocations": related.collect::<Vec<_>>(),
    })
}
