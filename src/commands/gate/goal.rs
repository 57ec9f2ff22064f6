//! Parses a goal file: the agent's task, its start URL, and what must and must not hold afterwards.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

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
    let found =
        pattern!(r#"(?:^|[\s"'`(])((?:https?://[^\s/"'`]+)(?:/[^\s"'`)]*)?|/[\w*][^\s"'`)]*)"#)
            .captures_iter(text);
    found.map(|each| each[1].trim_end_matches(['.', ',', ';']).to_owned())
}

impl Goal {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path)?;
        let head = pattern!(
            r"(?m)^[ \t]*(?:#+ *(?i:(GOAL|START|RULES|SUCCESS|NEGATIVE|OUTPUT))\b[^:\n]*:?|[-* ]*(GOAL|START|RULES|SUCCESS|NEGATIVE|OUTPUT)\b(?: *\([^)\n]*\))?[* ]*(?::\**|$))"
        );
        let names = head
            .captures_iter(&text)
            .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_uppercase()));
        let parts: HashMap<String, &str> = names
            .zip(head.split(&text).skip(1).map(str::trim))
            .filter(|part| !part.1.is_empty())
            .collect();
        let required = |name: &str| {
            let lacks = || {
                Error::input(
                    path,
                    None,
                    format!("it has no {name} part"),
                    "Start a line with that word and a colon; docs/gate.md has an example.",
                )
            };
            parts.get(name).map(|part| (*part).to_owned()).ok_or_else(lacks)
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
        let conditions = |part: &str, is_forbidden: bool| {
            // Under SUCCESS, "not" turns what follows it into something forbidden.
            let clauses = pattern!(r"\n|; |,? (?:and|but|AND) ").split(part);
            let own = clauses.filter(|clause| part == self.negative || is_forbidden == pattern!(r#"(?i)^[^"“]*\b(no|not|never|without)\b|["”][^"“]*\b(not|gone|absent|hidden)\b[^"“]*$"#).is_match(clause));
            let each = own.flat_map(|clause| {
                let texts = pattern!(r#""([^"/][^"]*)"|“([^”]+)”|「([^」]+)」"#)
                    .captures_iter(clause)
                    .map(|found| found.extract::<1>().1[0].to_owned());
                let texts = texts
                    .filter(|text| !text.starts_with("http"))
                    .map(|text| PageCondition { text: Some(text), ..PageCondition::default() });
                find_urls(clause)
                    .map(|url| PageCondition { url: Some(url), ..PageCondition::default() })
                    .chain(texts)
                    .collect::<Vec<_>>()
            });
            each.collect::<Vec<PageCondition>>()
        };
        let expect = conditions(&self.success, false);
        let url = expect
            .iter()
            .find_map(|condition| condition.url.clone())
            .filter(|url| !url.contains('*'))
            .or(self.start.clone());
        BrowserOracle {
            url,
            expect,
            forbid: [conditions(&self.success, true), conditions(&self.negative, true)].concat(),
            ..BrowserOracle::default()
        }
    }
}
