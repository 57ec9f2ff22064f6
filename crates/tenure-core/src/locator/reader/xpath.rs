//! Reads an XPath. It covers the subset that tests commonly use.

use std::ops::Range;

use cssparser::Token;

use super::Reader;
use super::tokens::{Language, Node, span_of};
use crate::locator::TextMatch;
use crate::locator::structure::{Combinator, Constraint, LocatorStep, SelectorAtom, StepSyntax};
use crate::text::pattern;

impl Reader<'_> {
    pub(super) fn xpath(&mut self, body: Range<usize>) -> Option<Vec<LocatorStep>> {
        let nodes = self.tokenize(body.clone(), Language::XPath)?;
        match self.text(&body) {
            "" => self.reject("it is empty"),
            path if path.len() > 1 && path.ends_with('/') => self.reject("it ends in a slash"),
            path if path.ends_with("[]") => self.reject("it has an empty [ ]"),
            _ => {}
        }
        let mut steps = Vec::new();
        let mut last_end = body.start;
        for run in nodes.split(|node| node.token == Token::Delim('/')).filter(|run| !run.is_empty())
        {
            let span = span_of(run);
            if self.text(&span) != "." {
                steps.push(self.xpath_step(run, last_end..span.start));
            }
            last_end = span.end;
        }
        Some(steps)
    }

    fn xpath_step(&self, nodes: &[Node], slashes: Range<usize>) -> LocatorStep {
        let span = span_of(nodes);
        let head = pattern!(r"^(?:([a-z-]+)::)?(?:([a-zA-Z][\w-]*)|\*)(?:\[|$)")
            .captures(self.text(&span));
        let combinator =
            match head.as_ref().map(|head| head.get(1).map_or("child", |axis| axis.as_str())) {
                Some("child") if slashes.len() == 1 => Combinator::Child,
                Some("child" | "descendant") => Combinator::Descendant,
                _ => Combinator::Other,
            };
        let mut atoms = Vec::new();
        if let Some(tag) = head.as_ref().and_then(|head| head.get(2)) {
            let constraint = Constraint::Tag(tag.as_str().to_lowercase());
            atoms.push(SelectorAtom {
                span: span.start + tag.start()..span.start + tag.end(),
                constraint,
            });
        }
        let runs = nodes.chunk_by(|_, next| !next.is_square_bracket());
        for span in runs.filter(|run| run[0].is_square_bracket()).map(span_of) {
            for constraint in predicate_constraints(self.text(&span)) {
                atoms.push(SelectorAtom { span: span.clone(), constraint });
            }
        }
        if head.is_none() {
            atoms.push(Constraint::Condition.into());
        }
        let syntax = StepSyntax::XPath;
        LocatorStep { parts: 0..0, syntax, span, combinator, combinator_span: slashes, atoms }
    }
}

fn predicate_constraints(text: &str) -> Vec<Constraint> {
    if pattern!(r"^\[\s*(\d+|last\(\).*|position\(\).*)\s*\]$").is_match(text) {
        return vec![Constraint::Position];
    }
    let unquote = |string: &str| string[1..string.len() - 1].to_owned();
    let comparison =
        pattern!(r#"(@[\w-]+|text\(\)|normalize-space\([^)]*\)|\.)\s*([=,])\s*("[^"]*"|'[^']*')"#);
    let to_constraint = |found: regex::Captures| {
        let value = unquote(&found[3]);
        match found[1].strip_prefix('@') {
            Some(name) => Constraint::from_attribute(name, value.trim()),
            None if &found[2] == "=" => Constraint::Wording(TextMatch::Exact(value)),
            None => Constraint::Wording(TextMatch::Loose(value)),
        }
    };
    let constraints: Vec<Constraint> = comparison.captures_iter(text).map(to_constraint).collect();
    let rest = comparison.replace_all(text, "");
    if !constraints.is_empty() && !pattern!(r"\bnot\(|\bor\b|/").is_match(&rest) {
        return constraints;
    }
    // As in `[td="Ada"]` and `[.//b[text()="Ada"]]`.
    let inner = pattern!(
        r#"^\[\s*(?:\.//?)?[a-z][a-z0-9/]*\s*(?:=|\[(?:text\(\)|\.|normalize-space\(\.?\))\s*=)\s*("[^"]*"|'[^']*')\s*\]?\s*\]$"#
    );
    match inner.captures(text) {
        Some(found) => vec![Constraint::Content(Some(TextMatch::Exact(unquote(&found[1]))))],
        None => vec![Constraint::Condition],
    }
}
