//! The reader of selectors. One pass takes a selector apart into steps and notes the first thing
//! that Playwright or the browser is sure to reject.

mod css;
pub mod engines;
mod tokens;
mod xpath;

use std::ops::Range;

use super::structure::{Constraint, LocatorStep, SelectorAtom, StepSyntax};
use super::validate::InvalidSelector;
use crate::text::pattern;

/// How deeply brackets, or selectors within selectors, are followed.
pub const MAX_DEPTH: usize = 32;

/// What stands between two `>>`.
pub struct Segment<'a> {
    /// The engine that it names, or else the one that Playwright infers.
    pub engine: &'a str,
    pub span: Range<usize>,
    /// What follows `engine=`.
    pub body: Range<usize>,
}

pub struct Reader<'a> {
    selector: &'a str,
    pub problem: Option<InvalidSelector>,
}

impl<'a> Reader<'a> {
    pub fn new(selector: &'a str) -> Self {
        Self { selector, problem: None }
    }

    pub fn text(&self, span: &Range<usize>) -> &'a str {
        &self.selector[span.clone()]
    }

    fn trim(&self, span: Range<usize>) -> Range<usize> {
        let text = self.text(&span).trim_start();
        let start = span.end - text.len();
        start..start + text.trim_end().len()
    }

    fn reject(&mut self, problem: impl Into<String>) {
        self.problem.get_or_insert(InvalidSelector::Syntax(problem.into()));
    }

    /// As in Playwright, `>>` splits inside brackets but not inside quotes.
    pub fn segments(&self) -> Vec<Segment<'a>> {
        let (mut segments, mut start, mut quote) = (Vec::new(), 0, None);
        let mut chars = self.selector.char_indices();
        while let Some((at, c)) = chars.next() {
            match c {
                '\\' => drop(chars.next()),
                _ if quote.is_some() => quote = quote.filter(|open| *open != c),
                '"' | '\'' | '`'
                    if !pattern!(r"^\s*text\s*=.").is_match(self.text(&(start..at))) =>
                {
                    quote = Some(c);
                }
                '>' if self.selector[at..].starts_with(">>") => {
                    segments.push(self.segment(start..at));
                    start = at + 2;
                    chars.next();
                }
                _ => {}
            }
        }
        segments.push(self.segment(start..self.selector.len()));
        segments
    }

    fn segment(&self, span: Range<usize>) -> Segment<'a> {
        let span = self.trim(span);
        let text = self.text(&span);
        if let Some(prefix) = pattern!(r"^[a-zA-Z0-9_+:*-]+\s*=").find(text) {
            let engine = text[..prefix.end() - 1].trim_end();
            return Segment { engine, body: span.start + prefix.end()..span.end, span };
        }
        let engine = if engines::is_quoted(text) {
            "text"
        } else if text.trim_start_matches('(').starts_with("//") || text.starts_with("..") {
            "xpath"
        } else {
            "css"
        };
        Segment { engine, body: span.clone(), span }
    }

    pub fn steps(&mut self) -> Vec<LocatorStep> {
        let mut steps: Vec<LocatorStep> = Vec::new();
        for segment in self.segments() {
            if let ("nth" | "visible", Some(last)) = (segment.engine, steps.last_mut()) {
                last.span.end = segment.span.end;
                last.atoms.extend((segment.engine == "nth").then(|| Constraint::Position.into()));
                continue;
            }
            // `*` and `:light` change what an engine finds, so their segments are kept whole.
            let engine = segment.engine.trim_start_matches('*').trim_end_matches(":light");
            match self.segment_steps(engine, &segment) {
                Some(found) if engine == segment.engine => steps.extend(found),
                _ => steps.push(engine_step(&segment, vec![Constraint::Condition])),
            }
        }
        steps
    }

    /// `None` if the segment cannot be taken apart.
    fn segment_steps(&mut self, engine: &str, segment: &Segment) -> Option<Vec<LocatorStep>> {
        let body = self.trim(segment.body.clone());
        let constraints = match engine {
            "css" => return self.css(body),
            "xpath" => return self.xpath(body),
            "role" => self.role(body)?,
            "text" => vec![Constraint::Wording(self.text_match(self.text(&segment.body)))],
            "nth" | "visible" | "_react" | "_vue" | "aria-ref" | "aria-template" => return None,
            _ if engine.starts_with("internal:") => return None,
            _ => {
                if !matches!(engine, "id" | "data-testid" | "data-test-id" | "data-test") {
                    self.problem.get_or_insert(InvalidSelector::UnknownEngine(engine.to_owned()));
                }
                if engine != "id" && !engine.starts_with("data-") {
                    return None;
                }
                vec![Constraint::from_attribute(engine, &engines::unquote(self.text(&body)))]
            }
        };
        Some(vec![engine_step(segment, constraints)])
    }
}

fn engine_step(segment: &Segment, constraints: Vec<Constraint>) -> LocatorStep {
    LocatorStep {
        syntax: StepSyntax::Engine,
        span: segment.span.clone(),
        atoms: constraints.into_iter().map(SelectorAtom::from).collect(),
        ..LocatorStep::default()
    }
}
