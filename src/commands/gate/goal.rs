//! A goal file: what the agent is to do, where it starts, and what must and must not hold after.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tenure_core::text::{self, pattern};

use super::browser::{BrowserOracle, Sign};
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub struct Goal {
    pub path: PathBuf,
    pub goal: String,
    pub start: Option<String>,
    pub success: String,
    pub negative: String,
}

fn addresses(text: &str) -> impl Iterator<Item = String> {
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
            start: parts.get("START").and_then(|part| addresses(part).next()),
            success: required("SUCCESS")?,
            negative: required("NEGATIVE").unwrap_or_default(),
        })
    }

    /// The texts in quotes and the addresses that it names. The first address is the page to look at.
    pub fn oracle(&self) -> BrowserOracle {
        let signs = |part: &str, is_forbidden: bool| {
            // Under SUCCESS, "not" turns what follows it into something forbidden.
            let clauses = pattern!(r"\n|; |,? (?:and|but|AND) ").split(part);
            let own = clauses.filter(|clause| part == self.negative || is_forbidden == pattern!(r#"(?i)^[^"“]*\b(no|not|never|without)\b|["”][^"“]*\b(not|gone|absent|hidden)\b[^"“]*$"#).is_match(clause));
            let each = own.flat_map(|clause| {
                let texts = pattern!(r#""([^"/][^"]*)"|“([^”]+)”|「([^」]+)」"#)
                    .captures_iter(clause)
                    .map(|found| found.extract::<1>().1[0].to_owned());
                let texts = texts
                    .filter(|text| !text.starts_with("http"))
                    .map(|text| Sign { text: Some(text), ..Sign::default() });
                addresses(clause)
                    .map(|url| Sign { url: Some(url), ..Sign::default() })
                    .chain(texts)
                    .collect::<Vec<_>>()
            });
            each.collect::<Vec<Sign>>()
        };
        let expect = signs(&self.success, false);
        let url = expect
            .iter()
            .find_map(|sign| sign.url.clone())
            .filter(|url| !url.contains('*'))
            .or(self.start.clone());
        BrowserOracle {
            url,
            expect,
            forbid: [signs(&self.success, true), signs(&self.negative, true)].concat(),
            ..BrowserOracle::default()
        }
    }
}
