//! Reads a CSS selector, including Playwright's pseudo-classes.

use std::ops::Range;

use cssparser::Token::{self, Colon, Comma, Delim, Function, Hash, IDHash, Ident, QuotedString};

use super::Reader;
use super::engines::is_operator;
use super::tokens::{Language, Node, span_of};
use crate::locator::TextMatch;
use crate::locator::structure::{Combinator, Constraint, LocatorStep, SelectorAtom, StepSyntax};
use crate::text::{self, pattern};

const PLAYWRIGHT_PSEUDO_CLASSES: &str = "not is where has scope light visible text text-matches \
    text-is has-text above below right-of left-of near nth-match";

/// Pseudo-classes that some browser supports or soon will. Vendor-prefixed ones are not checked.
const CSS_PSEUDO_CLASSES: &str = "active active-view-transition active-view-transition-type any-link \
    autofill blank buffering checked closed current default defined dir disabled empty enabled \
    first-child first-of-type focus focus-visible focus-within fullscreen future has-slotted heading \
    host host-context hover in-range indeterminate interest-source interest-target invalid lang \
    last-child last-of-type link local-link modal muted nth-child nth-col nth-last-child \
    nth-last-col nth-last-of-type nth-of-type only-child only-of-type open optional out-of-range \
    past paused picture-in-picture placeholder-shown playing popover-open read-only read-write \
    required root seeking stalled state target target-after target-before target-current \
    target-within user-invalid user-valid valid visited volume-locked xr-overlay \
    before after first-letter first-line";

const BAD_NAME: &str = "an id or a class must start with a letter; use [id=\"…\"] for any other";

impl Reader<'_> {
    pub(super) fn css(&mut self, body: Range<usize>) -> Option<Vec<LocatorStep>> {
        let text = self.text(&body);
        if text.is_empty() {
            self.reject("it is empty");
        } else if text.starts_with("./") || text.starts_with('/') && !text.starts_with("/*") {
            self.reject(
                "it is read as CSS; an XPath that does not start with // needs xpath= in front",
            );
        }
        let nodes = self.tokenize(body, Language::Css)?;
        Some(self.selector_list(&nodes))
    }

    /// Every `.class` in `span`, however deeply it is nested.
    pub fn classes(&mut self, span: Range<usize>) -> Vec<SelectorAtom> {
        classes_among(&self.tokenize(span, Language::Css).unwrap_or_default())
    }

    fn selector_list(&mut self, nodes: &[Node]) -> Vec<LocatorStep> {
        let is_list = nodes.iter().any(|node| node.token == Comma);
        let mut steps: Vec<LocatorStep> = Vec::new();
        // The comma or combinator that still waits for its step. The start counts as a comma.
        let mut pending = Some(&Comma);
        for run in nodes.chunk_by(|left, right| !is_separator(left) && !is_separator(right)) {
            let first = &run[0];
            if first.is_space() {
                continue;
            }
            if is_separator(first) {
                if pending.is_some_and(|pending| *pending != Comma || first.token == Comma) {
                    self.reject_unexpected(first);
                }
                pending = Some(&first.token);
                continue;
            }
            let span = span_of(run);
            let combinator = match pending.take() {
                // A selector list has no single target, so no step may be treated as one.
                _ if is_list => Combinator::Other,
                None | Some(Comma) => Combinator::Descendant,
                Some(Delim('>')) => Combinator::Child,
                Some(_) => Combinator::Other,
            };
            let last_end = steps.last().map_or(nodes[0].span.start, |last| last.span.end);
            steps.push(LocatorStep {
                syntax: StepSyntax::Css,
                combinator,
                combinator_span: last_end..span.start,
                span,
                atoms: self.compound_selector(run),
                ..LocatorStep::default()
            });
        }
        if pending.is_some() {
            self.reject("it ends too early");
        }
        steps
    }

    fn compound_selector(&mut self, nodes: &[Node]) -> Vec<SelectorAtom> {
        let is_prefix_of = |prefix: &Node, name: &Node| {
            matches!(
                (&prefix.token, &name.token),
                (Delim('.'), Ident(_)) | (Colon, Ident(_) | Function(_))
            )
        };
        let atom = |run: &[Node]| {
            Some(SelectorAtom { span: span_of(run), constraint: self.simple_selector(run)? })
        };
        nodes.chunk_by(is_prefix_of).filter_map(atom).collect()
    }

    /// `None` for one that any element passes.
    fn simple_selector(&mut self, run: &[Node]) -> Option<Constraint> {
        let last = &run[run.len() - 1];
        Some(match (&run[0].token, &last.token) {
            (Colon, Ident(name) | Function(name)) => {
                self.pseudo_class(&name.to_lowercase(), last)?
            }
            (Delim('.'), Ident(class)) => Constraint::from_attribute("class", class),
            (Delim('*'), _) => return None,
            (IDHash(id), _) => Constraint::from_attribute("id", id),
            (Hash(id), _) => {
                self.reject(BAD_NAME);
                Constraint::from_attribute("id", id)
            }
            (Ident(tag), _) if pattern!(r"^[a-zA-Z][\w-]*$").is_match(tag) => {
                Constraint::Tag(tag.to_lowercase())
            }
            (Ident(_), _) => Constraint::Condition,
            (Token::SquareBracketBlock, _) => self.attribute_selector(last),
            _ => {
                if self.text(&last.span).starts_with(['#', '.']) {
                    self.reject(BAD_NAME);
                }
                self.reject_unexpected(last);
                Constraint::Condition
            }
        })
    }

    fn attribute_selector(&mut self, bracket: &Node) -> Constraint {
        let contents: Vec<&Node> =
            bracket.children.iter().filter(|node| !node.is_space()).collect();
        let tokens: Vec<&Token> = contents.iter().map(|node| &node.token).collect();
        let operator = contents.iter().position(|node| is_operator(node));
        let (name, comparison) = tokens.split_at(operator.unwrap_or(tokens.len()));
        let value = match comparison {
            [] => "",
            [_, Ident(value) | QuotedString(value)] => value,
            [_, Ident(value) | QuotedString(value), Ident(flag)]
                if matches!(&**flag, "i" | "I" | "s" | "S") =>
            {
                value
            }
            [_, QuotedString(value), ..] => {
                self.reject_unexpected(contents[name.len() + 2]);
                value
            }
            _ => {
                self.reject("an attribute's value needs quotes here");
                self.attribute(bracket).value
            }
        };
        match name {
            [Ident(name)] => return Constraint::from_attribute(&name.to_lowercase(), value),
            [Delim('|'), Ident(_)] | [Delim('*'), Delim('|'), Ident(_)] => {}
            [Ident(_), ..] => self.reject_unexpected(contents[1]),
            _ => self.reject_unexpected(contents.first().unwrap_or(&bracket)),
        }
        Constraint::Condition
    }

    fn pseudo_class(&mut self, name: &str, node: &Node) -> Option<Constraint> {
        let is_among = |names: &str| names.split(' ').any(|each| each == name);
        let is_function = matches!(node.token, Function(_));
        let first = node.children.iter().find(|child| !child.is_space());
        let first_text = first.map_or("", |first| self.text(&first.span));
        let quoted = match first.map(|first| &first.token) {
            Some(QuotedString(text)) => Some(text.to_string()),
            _ => None,
        };
        if is_among(PLAYWRIGHT_PSEUDO_CLASSES) {
            if is_function && name.contains("text") && quoted.is_none() {
                self.reject(format!(":{name}() takes a text in quotes"));
            } else if is_function {
                self.check_arguments(&node.children);
            }
        } else if !is_among(CSS_PSEUDO_CLASSES) && !name.starts_with('-') {
            self.reject(format!("neither CSS nor Playwright has :{name}"));
        } else if is_function
            && name.starts_with("nth-")
            && !pattern!(r"^([-+0-9nN]|(?i-u:odd|even))").is_match(first_text)
        {
            self.reject(format!(":{name}() takes a number"));
        }
        let text = quoted.unwrap_or_else(|| first_text.to_owned());
        Some(match name {
            "visible" | "scope" => return None,
            "has-text" => Constraint::Content(Some(TextMatch::Loose(text))),
            "text" => Constraint::Wording(TextMatch::Loose(text)),
            "text-is" => Constraint::Wording(TextMatch::Exact(text)),
            "has" => Constraint::Content(None),
            _ if pattern!("^(nth|first|last|only)-").is_match(name) => Constraint::Position,
            _ => Constraint::Condition,
        })
    }

    /// Playwright's pseudo-classes take selectors, strings and numbers.
    fn check_arguments(&mut self, nodes: &[Node]) {
        for argument in nodes.split(|node| node.token == Comma) {
            let tokens = argument.iter().filter(|node| !node.is_space()).map(|node| &node.token);
            if !matches!(Vec::from_iter(tokens)[..], [QuotedString(_) | Token::Number { .. }]) {
                self.selector_list(argument);
            }
        }
    }

    fn reject_unexpected(&mut self, node: &Node) {
        let rest = self.selector[node.span.start..].trim_end();
        let first: String = rest.chars().take(1).collect();
        self.reject(format!(
            "{first} is not expected in {}",
            text::quoted(text::truncate(rest, 20))
        ));
    }
}

fn is_separator(node: &Node) -> bool {
    node.is_space() || matches!(node.token, Comma | Delim('>' | '+' | '~'))
}

fn classes_among(nodes: &[Node]) -> Vec<SelectorAtom> {
    let mut classes = Vec::new();
    for (at, node) in nodes.iter().enumerate() {
        if let (Delim('.'), Some(Ident(class))) =
            (&node.token, nodes.get(at + 1).map(|next| &next.token))
        {
            let constraint = Constraint::from_attribute("class", class);
            classes.push(SelectorAtom { span: span_of(&nodes[at..at + 2]), constraint });
        }
        classes.extend(classes_among(&node.children));
    }
    classes
}
