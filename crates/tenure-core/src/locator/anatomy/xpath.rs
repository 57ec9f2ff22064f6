//! XPath, as far as tests use it to name elements.

use std::ops::Range;

use super::{Atom, Joint, Step, Syntax, Trait, scan};
use crate::locator::Match;
use crate::text::pattern;

pub fn steps(selector: &str, span: Range<usize>) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut last_end = span.start;
    for piece in scan::split(selector, span, "/").into_iter().filter(|piece| !piece.is_empty()) {
        let joint_span = std::mem::replace(&mut last_end, piece.end)..piece.start;
        let text = &selector[piece.clone()];
        if text == "." {
            continue;
        }
        let head = pattern!(r"^(?:([a-z-]+)::)?([a-zA-Z][\w-]*|\*)(?:\[|$)").captures(text);
        let axis =
            head.as_ref().map_or("unknown", |found| found.get(1).map_or("", |axis| axis.as_str()));
        let joint = match axis {
            "" | "child" if joint_span.len() == 1 => Joint::Child,
            "" | "child" | "descendant" => Joint::Inside,
            _ => Joint::Aside,
        };
        let name = head.as_ref().and_then(|found| found.get(2)).filter(|name| name.as_str() != "*");
        let tag = name.map(|name| Atom {
            span: piece.start + name.start()..piece.start + name.end(),
            asks: Trait::Tag(name.as_str().to_lowercase()),
        });
        let opens = scan::top_level(selector, piece.clone()).into_iter().filter(|(_, c)| *c == '[');
        let cuts: Vec<usize> = opens.map(|open| open.0).chain([piece.end]).collect();
        let predicates = cuts.windows(2).flat_map(|cut| {
            predicate(&selector[cut[0]..cut[1]])
                .into_iter()
                .map(|asks| Atom { span: cut[0]..cut[1], asks })
        });
        let unknown = head.is_none().then_some(Atom { span: 0..0, asks: Trait::Condition });
        let atoms = tag.into_iter().chain(predicates).chain(unknown).collect();
        steps.push(Step {
            syntax: Syntax::XPath,
            span: piece,
            joint,
            joint_span,
            atoms,
            ..Step::default()
        });
    }
    steps
}

fn predicate(text: &str) -> Vec<Trait> {
    if pattern!(r"^\[\s*(\d+|last\(\).*|position\(\).*)\s*\]$").is_match(text) {
        return vec![Trait::Position];
    }
    let test =
        pattern!(r#"(@[\w-]+|text\(\)|normalize-space\([^)]*\)|\.)\s*([=,])\s*("[^"]*"|'[^']*')"#);
    let asks = |found: regex::Captures| {
        let value = scan::unquote(&found[3]);
        match found[1].strip_prefix('@') {
            Some(name) => Trait::attribute(name, value.trim()),
            None if &found[2] == "=" => Trait::Wording(Match::Exact(value)),
            None => Trait::Wording(Match::Loose(value)),
        }
    };
    let traits: Vec<Trait> = test.captures_iter(text).map(asks).collect();
    let rest = test.replace_all(text, "");
    let is_plain = !traits.is_empty() && !pattern!(r"\bnot\(|\bor\b|/").is_match(&rest);
    // As in `[td="Ada"]` and `[.//b[text()="Ada"]]`.
    let inner = pattern!(
        r#"^\[\s*(?:\.//?)?[a-z][a-z0-9/]*\s*(?:=|\[(?:text\(\)|\.|normalize-space\(\.?\))\s*=)\s*("[^"]*"|'[^']*')\s*\]?\s*\]$"#
    );
    match inner.captures(text) {
        _ if is_plain => traits,
        Some(found) => vec![Trait::Content(Some(Match::Exact(scan::unquote(&found[1]))))],
        None => vec![Trait::Condition],
    }
}
