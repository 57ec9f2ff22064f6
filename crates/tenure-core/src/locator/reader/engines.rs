//! Reads the texts and attribute lists of Playwright's own engines, such as `text=` and `role=`.

use std::ops::Range;

use cssparser::Token;

use super::Reader;
use super::tokens::{Language, Node, span_of};
use crate::locator::structure::Constraint;
use crate::locator::{JsRegex, TextMatch};
use crate::text::pattern;

const ROLE_ATTRIBUTES: &str =
    "name description checked disabled expanded include-hidden level pressed selected";

/// `[name="value"i]`, each part as it is written. Without an operator, the last two are empty.
pub struct Attribute<'a> {
    pub name: &'a str,
    pub operator: &'a str,
    pub value: &'a str,
}

impl<'a> Reader<'a> {
    pub(super) fn attribute(&self, bracket: &Node) -> Attribute<'a> {
        let text = |nodes: &[Node]| match nodes {
            [] => "",
            _ => self.text(&span_of(nodes)).trim(),
        };
        let nodes = &bracket.children;
        let Some(at) = nodes.iter().position(is_operator) else {
            return Attribute { name: text(nodes), operator: "", value: "" };
        };
        let operator = self.text(&nodes[at].span);
        Attribute { name: text(&nodes[..at]), operator, value: text(&nodes[at + 1..]) }
    }

    /// The name and the attributes in `link[name="Home"][level=2]`.
    pub fn attribute_list(&mut self, body: Range<usize>) -> Option<(&'a str, Vec<Attribute<'a>>)> {
        let name = self.text(&body).split('[').next()?.trim();
        let nodes = self.tokenize(body, Language::Attributes)?;
        let brackets = nodes.iter().filter(|node| node.is_square_bracket());
        Some((name, brackets.map(|bracket| self.attribute(bracket)).collect()))
    }

    pub(super) fn role(&mut self, body: Range<usize>) -> Option<Vec<Constraint>> {
        let (role, attributes) = self.attribute_list(body)?;
        let mut constraints = vec![Constraint::Role(role.to_owned())];
        for Attribute { name, operator, value } in attributes {
            let name = unquote(name);
            if !ROLE_ATTRIBUTES.split(' ').any(|known| known == name) {
                self.reject(format!("a role has no attribute {name}"));
            }
            let value = self.text_match(without_case_flag(value));
            constraints.push(match (name.as_str(), operator) {
                ("name", "=") => Constraint::Wording(value),
                ("level", _) => Constraint::Level,
                _ => Constraint::Condition,
            });
        }
        Some(constraints)
    }

    /// Reads `/a regex/`, `"the whole text"` or `a part of it`.
    pub(super) fn text_match(&mut self, text: &str) -> TextMatch {
        if let Some(regex) = JsRegex::from_literal(text) {
            if let Err(problem) = regex.check() {
                self.reject(problem);
            }
            TextMatch::Pattern(regex)
        } else if is_quoted(text) {
            TextMatch::Exact(unquote(text))
        } else {
            TextMatch::Loose(text.trim().to_owned())
        }
    }
}

pub(super) fn is_operator(node: &Node) -> bool {
    use Token::{DashMatch, Delim, IncludeMatch, PrefixMatch, SubstringMatch, SuffixMatch};
    matches!(
        node.token,
        Delim('=') | IncludeMatch | DashMatch | PrefixMatch | SuffixMatch | SubstringMatch
    )
}

pub fn is_quoted(text: &str) -> bool {
    text.len() > 1 && ['"', '\''].iter().any(|c| text.starts_with(*c) && text.ends_with(*c))
}

/// `"Home"` for `"Home"i`.
pub fn without_case_flag(value: &str) -> &str {
    let quoted = value.strip_suffix(['i', 's', 'I', 'S']).map(str::trim_end);
    quoted.filter(|quoted| is_quoted(quoted)).unwrap_or(value)
}

/// The text without its quotes, if it has any. Unlike in CSS, `\31` is not a code point here.
pub fn unquote(text: &str) -> String {
    if !is_quoted(text) {
        return text.to_owned();
    }
    pattern!(r"(?s)\\(.)").replace_all(&text[1..text.len() - 1], "$1").into_owned()
}
