//! Splits a CSS selector, including Playwright's pseudo-classes, into steps and constraints.

use std::ops::Range;

use super::{Combinator, Constraint, LocatorStep, SelectorAtom, StepSyntax, scan};
use crate::locator::TextMatch;
use crate::text::pattern;

pub fn parse_steps(selector: &str, span: Range<usize>) -> Vec<LocatorStep> {
    let is_joint = |c: char| c.is_whitespace() || ">+~,".contains(c);
    let open = scan::top_level(selector, span.clone());
    let joints = open.iter().filter(|(_, c)| is_joint(*c)).map(|(at, c)| *at..at + c.len_utf8());
    let (mut steps, mut start, mut last_end) = (Vec::new(), span.start, span.start);
    for joint in joints.chain(std::iter::once(span.end..span.end)) {
        if joint.start > start {
            let between = &selector[last_end..start];
            let kind = match between.trim() {
                "" => Combinator::Descendant,
                ">" => Combinator::Child,
                _ => Combinator::Other,
            };
            let cuts = open
                .iter()
                .filter(|(at, c)| (start + 1..joint.start).contains(at) && "#.[:".contains(*c));
            let cuts: Vec<usize> =
                [start].into_iter().chain(cuts.map(|cut| cut.0)).chain([joint.start]).collect();
            let atom = |cut: &[usize]| {
                Some(SelectorAtom {
                    span: cut[0]..cut[1],
                    constraint: parse_constraint(&selector[cut[0]..cut[1]])?,
                })
            };
            steps.push(LocatorStep {
                syntax: StepSyntax::Css,
                span: start..joint.start,
                combinator: kind,
                combinator_span: last_end..start,
                atoms: cuts.windows(2).filter_map(atom).collect(),
                ..LocatorStep::default()
            });
            last_end = joint.start;
        }
        start = joint.end;
    }
    // A selector list has no single target, so no step may be treated as one.
    if open.iter().any(|(_, c)| *c == ',') {
        steps.iter_mut().for_each(|step| step.combinator = Combinator::Other);
    }
    steps
}

fn parse_constraint(text: &str) -> Option<Constraint> {
    if text.starts_with('[')
        && let Some(found) = pattern!(r"(?s)^\[\s*([\w:-]+)\s*(?:[~|^$*]?=(.*))?\]$").captures(text)
    {
        let value = scan::unquote(found.get(2).map_or("", |value| value.as_str()));
        return Some(Constraint::from_attribute(&found[1].to_lowercase(), &value));
    }
    if text.starts_with(':')
        && let Some(found) = pattern!(r"(?s)^:([\w-]+)(?:\((.*)\))?$").captures(text)
    {
        let argument = || scan::unquote(found.get(2).map_or("", |argument| argument.as_str()));
        return Some(match &found[1] {
            "visible" | "scope" => return None,
            "has-text" => Constraint::Content(Some(TextMatch::Loose(argument()))),
            "text" => Constraint::Wording(TextMatch::Loose(argument())),
            "text-is" => Constraint::Wording(TextMatch::Exact(argument())),
            "has" => Constraint::Content(None),
            name if pattern!("^(nth|first|last|only)-").is_match(name) => Constraint::Position,
            _ => Constraint::Condition,
        });
    }
    Some(match text.split_at_checked(1) {
        Some(("#", name)) => Constraint::from_attribute("id", &scan::unquote(name)),
        Some((".", name)) => Constraint::from_attribute("class", &scan::unquote(name)),
        Some(("*", "")) => return None,
        _ if pattern!(r"^[a-zA-Z][\w-]*$").is_match(text) => Constraint::Tag(text.to_lowercase()),
        _ => Constraint::Condition,
    })
}
