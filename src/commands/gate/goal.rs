//! Parses a goal file: the agent's task, its start URL, and what must and must not hold afterwards.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tenure_core::text::lexicon::{ABSENCE, CONJUNCTION, NEGATION};
use tenure_core::text::{self, pattern};

use super::browser::{BrowserOracle, PageCondition};
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub struct Goal {
    pub path: PathBuf,
    pub goal: String,
    pub start: Option<String>,
    pub success: String,
    pub negative: String,
}

fn find_urls(text: &str) -> impl Iterator<Item = String> {
    let url =
        pattern!(r#"(?:^|[\s"'`(])((?:https?://[^\s/"'`]+)(?:/[^\s"'`)]*)?|/[\w*][^\s"'`)]*)"#);
    url.captures_iter(text).map(|each| each[1].trim_end_matches(['.', ',', ';']).to_owned())
}

impl Goal {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path)?;
        let head = pattern!(
            r"(?m)^[ \t]*(?:#+ *(?i:(GOAL|START|RULES|SUCCESS|NEGATIVE|OUTPUT))\b[^:\n]*:?|[-* ]*(GOAL|START|RULES|SUCCESS|NEGATIVE|OUTPUT)\b(?: *\([^)\n]*\))?[* ]*(?::\**|$))"
        );
        let mut parts = HashMap::new();
        for (found, part) in head.captures_iter(&text).zip(head.split(&text).skip(1)) {
            if !part.trim().is_empty() {
                parts.insert(found.extract::<1>().1[0].to_uppercase(), part.trim());
            }
        }
        let required = |name: &str| {
            let fix = "Start a line with that word and a colon; docs/gate.md has an example.";
            let missing = || Error::input(path, None, format!("it has no {name} part"), fix);
            parts.get(name).map(|part| (*part).to_owned()).ok_or_else(missing)
        };
        Ok(Self {
            path: path.to_owned(),
            goal: text::normalize(&required("GOAL")?),
            start: parts.get("START").and_then(|part| find_urls(part).next()),
            success: required("SUCCESS")?,
            negative: required("NEGATIVE").unwrap_or_default(),
        })
    }

    /// Builds an oracle from the goal's quoted texts and URLs. The first URL is the page to check.
    pub fn to_oracle(&self) -> BrowserOracle {
        let clauses = |part| pattern!(&format!(r"\n|; |,? {CONJUNCTION} ")).split(part);
        // Under SUCCESS, "not" turns what follows it into something forbidden.
        let negation =
            pattern!(&format!(r#"(?i)^[^"“]*\b{NEGATION}\b|["”][^"“]*\b{ABSENCE}\b[^"“]*$"#));
        let mut oracle = BrowserOracle::default();
        for clause in clauses(&self.success) {
            let is_negated = negation.is_match(clause);
            let list = if is_negated { &mut oracle.forbid } else { &mut oracle.expect };
            list.extend(conditions(clause));
        }
        oracle.forbid.extend(clauses(&self.negative).flat_map(conditions));
        let url = oracle.expect.iter().find_map(|condition| condition.url.clone());
        oracle.url = url.filter(|url| !url.contains('*')).or(self.start.clone());
        oracle
    }
}

fn conditions(clause: &str) -> impl Iterator<Item = PageCondition> {
    let quotes = pattern!(r#""([^"/][^"]*)"|“([^”]+)”|「([^」]+)」"#).captures_iter(clause);
    let texts = quotes
        .map(|found| found.extract::<1>().1[0].to_owned())
        .filter(|text| !text.starts_with("http"))
        .map(|text| PageCondition { text: Some(text), ..Default::default() });
    find_urls(clause).map(|url| PageCondition { url: Some(url), ..Default::default() }).chain(texts)
}
