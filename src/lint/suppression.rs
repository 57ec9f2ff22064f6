//! Parses suppression comments: `// tenure-ignore RULE -- why`, and `tenure-ignore-file` for a
//! whole file.

use std::ops::RangeInclusive;

use super::Rule;
use crate::syntax::source::SourceFile;

/// Line ranges, each with the rules that it suppresses. An empty list means every rule.
pub struct Suppressions<'a>(Vec<(RangeInclusive<usize>, Vec<&'a str>)>);

const MARKER: &str = "tenure-ignore";

impl<'a> Suppressions<'a> {
    pub fn parse(file: &'a SourceFile) -> Self {
        let each = memchr::memmem::find_iter(file.text.as_bytes(), MARKER).filter_map(|at| {
            let line = file.line_of(at);
            let span = file.line_span(line);
            let before = file.text[span.start..at].trim_end();
            let code = ["//", "/**", "/*"].iter().find_map(|opener| before.strip_suffix(opener))?;
            let rest = &file.text[at + MARKER.len()..span.end];
            let (kind, rest) =
                rest.split_at(rest.find([' ', '\t', ':', '*']).unwrap_or(rest.len()));
            let lines = match kind {
                "-file" => 1..=usize::MAX,
                "" | "-next-line" if matches!(code.trim(), "" | "{") => statement_after(file, line),
                "" | "-line" => line..=line,
                _ => return None,
            };
            let names = rest.split("--").next()?.split("*/").next()?.split([' ', '\t', ',', ':']);
            Some((lines, names.filter(|name| !name.is_empty()).collect()))
        });
        Self(each.collect())
    }

    pub fn suppresses(&self, rule: &Rule, line: usize) -> bool {
        self.0.iter().any(|(lines, names)| {
            lines.contains(&line) && (names.is_empty() || names.contains(&rule.name))
        })
    }
}

/// The next line of code and its continuation lines, excluding the body of a block.
fn statement_after(file: &SourceFile, comment: usize) -> RangeInclusive<usize> {
    let text = |line: usize| &file.text[file.line_span(line)];
    let indent = |line: usize| text(line).len() - text(line).trim_start().len();
    let first =
        (comment + 1..).find(|line| !text(*line).trim_start().starts_with("//")).unwrap_or(comment);
    let is_open = |line: usize| {
        let code = text(line).trim_end();
        !code.is_empty() && ![";", ") {", "=> {"].iter().any(|end| code.ends_with(end))
    };
    let last = (first..).find(|line| !is_open(*line) || indent(line + 1) <= indent(first));
    first..=last.unwrap_or(first)
}
