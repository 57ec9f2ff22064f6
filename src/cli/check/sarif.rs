//! Findings as SARIF 2.1.0, for code scanning.

use serde_json::{Value, json};
use tenure_core::text::normalize;

use super::{RepositoryPaths, full_message};
use crate::cli::output::Printer;
use crate::lint::{Finding, Rule, rules};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn print(out: &mut Printer, findings: &[&Finding], repository: &RepositoryPaths) {
    let rules = rules::ALL.map(rule_json);
    let driver = json!({ "name": "tenure", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    out.text(&format!("{{\n  \"$schema\": \"{SCHEMA}\",\n  \"version\": \"2.1.0\",\n"));
    out.text(r#"  "runs": [{ "tool": "#);
    out.json(&json!({ "driver": driver }));
    out.text(r#", "columnKind": "utf16CodeUnits", "results": ["#);
    for (index, finding) in findings.iter().enumerate() {
        out.json_item(index, &result_json(finding, repository));
    }
    out.text("\n  ] }]\n}\n");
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

fn result_json(finding: &Finding, repository: &RepositoryPaths) -> Value {
    let region = json!({ "startLine": finding.start.0, "startColumn": finding.start.1, "endLine": finding.end.0, "endColumn": finding.end.1 });
    let related = finding.related().iter().enumerate().map(|(id, each)| {
        json!({ "id": id, "physicalLocation": location_json(&repository.relative_path(&each.file), json!({ "startLine": each.line })), "message": { "text": each.message } })
    });
    // A viewer would read `[text](url)` as a link.
    let text = full_message(finding, repository).replace("](", "\\](");
    json!({
        "ruleId": finding.rule.name,
        "ruleIndex": rules::ALL.iter().position(|rule| rule.name == finding.rule.name),
        "level": finding.severity.as_str(),
        "message": { "text": text },
        "locations": [{ "physicalLocation": location_json(&repository.finding_path(finding), region) }],
        "relatedLocations": related.collect::<Vec<_>>(),
    })
}
