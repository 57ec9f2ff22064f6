//! CSS, with Playwright's own pseudo-classes.

use std::ops::Range;

use super::{Atom, Joint, Step, Syntax, Trait, scan};
use crate::locator::Match;
use crate::text::pattern;

pub fn steps(selector: &str, span: Range<usize>) -> Vec<Step> {
    let is_joint = |c: char| c.is_whitespace() || ">+~,".contains(c);
    let open = scan::top_level(selector, span.clone());
    let joints = open.iter().filter(|(_, c)| is_joint(*c)).map(|(at, c)| *at..at + c.len_utf8());
    let (mut steps, mut start, mut last_end) = (Vec::new(), span.start, span.start);
    for joint in joints.chain(std::iter::once(span.end..span.end)) {
        if joint.start > start {
            let between = &selector[last_end..start];
            let kind = match between.trim() {
                "" => Joint::Inside,
                ">" => Joint::Child,
                _ => Joint::Aside,
            };
            let cuts = open
                .iter()
                .filter(|(at, c)| (start + 1..joint.start).contains(at) && "#.[:".contains(*c));
            let cuts: Vec<usize> =
                [start].into_iter().chain(cuts.map(|cut| cut.0)).chain([joint.start]).collect();
            let atom = |cut: &[usize]| {
                Some(Atom { span: cut[0]..cut[1], asks: asks(&selector[cut[0]..cut[1]])? })
            };
            steps.push(Step {
                syntax: Syntax::Css,
                span: start..joint.start,
                joint: kind,
                joint_span: last_end..start,
                atoms: cuts.windows(2).filter_map(atom).collect(),
                ..Step::default()
            });
            last_end = joint.start;
        }
        start = joint.end;
    }
    // A list of choices has no single subject, so none of it may be taken for one.
    if open.iter().any(|(_, c)| *c == ',') {
        steps.iter_mut().for_each(|step| step.joint = Joint::Aside);
    }
    steps
}

fn asks(text: &str) -> Option<Trait> {
    if text.starts_with('[')
        && let Some(found) = pattern!(r"(?s)^\[\s*([\w:-]+)\s*(?:[~|^$*]?=(.*))?\]$").captures(text)
    {
        let value = scan::unquote(found.get(2).map_or("", |value| value.as_str()));
        return Some(Trait::attribute(&found[1].to_lowercase(), &value));
    }
    if text.starts_with(':')
        && let Some(found) = pattern!(r"(?s)^:([\w-]+)(?:\((.*)\))?$").captures(text)
    {
        let argument = || scan::unquote(found.get(2).map_or("", |argument| argument.as_str()));
        return Some(match &found[1] {
            "visible" | "scope" => return None,
            "has-text" => Trait::Content(Some(Match::Loose(argument()))),
            "text" => Trait::Wording(Match::Loose(argument())),
            "text-is" => Trait::Wording(Match::Exact(argument())),
            "has" => Trait::Content(None),
            name if pattern!("^(nth|first|last|only)-").is_match(name) => Trait::Position,
            _ => Trait::Condition,
        });
    }
    Some(match text.split_at_checked(1) {
        Some(("#", name)) => Trait::attribute("id", &scan::unquote(name)),
        Some((".", name)) => Trait::attribute("class", &scan::unquote(name)),
        Some(("*", "")) => return None,
        _ if pattern!(r"^[a-zA-Z][\w-]*$").is_match(text) => Trait::Tag(text.to_lowercase()),
        _ => Trait::Condition,
    })
}
