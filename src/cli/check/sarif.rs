//! Findings as SARIF 2.1.0, for code scanning.

use std::io::{Result, Write};

use serde_json::{Value, json};
use tenure_core::text::normalize;

use super::json::element;
use super::{Repository, in_full};
use crate::lint::{Finding, Rule, rules};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn write(out: &mut impl Write, findings: &[&Finding], repository: &Repository) -> Result<()> {
    let tool = json!({ "driver": { "name": "tenure", "version": env!("CARGO_PKG_VERSION"), "rules": rules::ALL.map(rule) } });
    writeln!(out, "{{\n  \"$schema\": \"{SCHEMA}\",\n  \"version\": \"2.1.0\",")?;
    write!(
        out,
        "  \"runs\": [{{ \"tool\": {tool}, \"columnKind\": \"utf16CodeUnits\", \"results\": ["
    )?;
    findings
        .iter()
        .enumerate()
        .try_for_each(|(index, each)| element(out, index, &result(each, repository)))?;
    writeln!(out, "\n  ] }}]\n}}")
}

fn rule(rule: &Rule) -> Value {
    let about = normalize(rule.about);
    json!({
        "id": rule.name,
        "shortDescription": { "text": about.split_inclusive(". ").next().map(str::trim) },
        "fullDescription": { "text": about },
        "help": { "text": rule.help, "markdown": rule.manual() },
        "defaultConfiguration": { "level": rule.severity.word() },
    })
}

fn location(path: &str, region: Value) -> Value {
    let encoded = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    json!({ "artifactLocation": { "uri": path.bytes().map(encoded).collect::<String>() }, "region": region })
}

fn result(finding: &Finding, repository: &Repository) -> Value {
    let region = json!({ "startLine": finding.start.0, "startColumn": finding.start.1, "endLine": finding.end.0, "endColumn": finding.end.1 });
    let related = finding.related().iter().enumerate().map(|(id, each)| {
        json!({ "id": id, "physicalLocation": location(&repository.path(&each.file), json!({ "startLine": each.line })), "message": { "text": each.message } })
    });
    // A viewer would read `[text](url)` as a link.
    let text = in_full(finding, |file| repository.path(file)).replace("](", "\\](");
    json!({
        "ruleId": finding.rule.name,
        "ruleIndex": rules::ALL.iter().position(|rule| rule.name == finding.rule.name),
        "level": finding.severity.word(),
        "message": { "text": text },
        "locations": [{ "physicalLocation": location(&repository.path_of(finding), region) }],
        "relatedLocations": related.collect::<Vec<_>>(),
    })
}
