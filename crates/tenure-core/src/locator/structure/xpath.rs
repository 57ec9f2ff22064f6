//! Splits an XPath into steps and constraints. It covers the subset that tests commonly use.

use std::ops::Range;

use super::{Combinator, Constraint, LocatorStep, SelectorAtom, StepSyntax, scan};
use crate::locator::TextMatch;
use crate::text::pattern;

pub fn parse_steps(selector: &str, span: Range<usize>) -> Vec<LocatorStep> {
    let mut steps = Vec::new();
    let mut last_end = span.start;
    for piece in scan::split(selector, span, "/").into_iter().filter(|piece| !piece.is_empty()) {
        let combinator_span = std::mem::replace(&mut last_end, piece.end)..piece.start;
        let text = &selector[piece.clone()];
        if text == "." {
            continue;
        }
        let head = pattern!(r"^(?:([a-z-]+)::)?([a-zA-Z][\w-]*|\*)(?:\[|$)").captures(text);
        let axis =
            head.as_ref().map_or("unknown", |found| found.get(1).map_or("", |axis| axis.as_str()));
        let combinator = match axis {
            "" | "child" if combinator_span.len() == 1 => Combinator::Child,
            "" | "child" | "descendant" => Combinator::Descendant,
            _ => Combinator::Other,
        };
        let name = head.as_ref().and_then(|found| found.get(2)).filter(|name| name.as_str() != "*");
        let tag = name.map(|name| SelectorAtom {
            span: piece.start + name.start()..piece.start + name.end(),
            constraint: Constraint::Tag(name.as_str().to_lowercase()),
        });
        let opens = scan::top_level(selector, piece.clone()).into_iter().filter(|(_, c)| *c == '[');
        let cuts: Vec<usize> = opens.map(|open| open.0).chain([piece.end]).collect();
        let predicates = cuts.windows(2).flat_map(|cut| {
            parse_predicate(&selector[cut[0]..cut[1]])
                .into_iter()
                .map(|constraint| SelectorAtom { span: cut[0]..cut[1], constraint })
        });
        let unknown = head
            .is_none()
            .then_some(SelectorAtom { span: 0..0, constraint: Constraint::Condition });
        let atoms = tag.into_iter().chain(predicates).chain(unknown).collect();
        steps.push(LocatorStep {
            syntax: StepSyntax::XPath,
            span: piece,
            combinator,
            combinator_span,
            atoms,
            ..LocatorStep::default()
        });
    }
    steps
}

fn parse_predicate(text: &str) -> Vec<Constraint> {
    if pattern!(r"^\[\s*(\d+|last\(\).*|position\(\).*)\s*\]$").is_match(text) {
        return vec![Constraint::Position];
    }
    let test =
        pattern!(r#"(@[\w-]+|text\(\)|normalize-space\([^)]*\)|\.)\s*([=,])\s*("[^"]*"|'[^']*')"#);
    let asks = |found: regex::Captures| {
        let value = scan::unquote(&found[3]);
        match found[1].strip_prefix('@') {
            Some(name) => Constraint::from_attribute(name, value.trim()),
            None if &found[2] == "=" => Constraint::Wording(TextMatch::Exact(value)),
            None => Constraint::Wording(TextMatch::Loose(value)),
        }
    };
    let traits: Vec<Constraint> = test.captures_iter(text).map(asks).collect();
    let rest = test.replace_all(text, "");
    let is_plain = !traits.is_empty() && !pattern!(r"\bnot\(|\bor\b|/").is_match(&rest);
    // As in `[td="Ada"]` and `[.//b[text()="Ada"]]`.
    let inner = pattern!(
        r#"^\[\s*(?:\.//?)?[a-z][a-z0-9/]*\s*(?:=|\[(?:text\(\)|\.|normalize-space\(\.?\))\s*=)\s*("[^"]*"|'[^']*')\s*\]?\s*\]$"#
    );
    match inner.captures(text) {
        _ if is_plain => traits,
        Some(found) => vec![Constraint::Content(Some(TextMatch::Exact(scan::unquote(&found[1]))))],
        None => vec![Constraint::Condition],
    }
}
