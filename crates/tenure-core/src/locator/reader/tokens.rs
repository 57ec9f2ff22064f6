//! Turns the body of a selector into a tree of CSS tokens, each with its place.

use std::ops::Range;

use cssparser::{Parser, Token};

use super::{MAX_DEPTH, Reader};
use crate::text::pattern;

/// The languages of Playwright's engines differ from CSS in their strings and slashes.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Css,
    /// A string has no escapes, and `/*` starts no comment.
    XPath,
    /// As in `role=link[name=/a/]`: a string may span lines, and a slash starts a regex.
    Attributes,
}

pub struct Node<'a> {
    pub token: Token<'a>,
    /// For a function or a bracket, this runs to the closing bracket.
    pub span: Range<usize>,
    pub children: Vec<Node<'a>>,
}

impl Node<'_> {
    pub fn is_space(&self) -> bool {
        matches!(self.token, Token::WhiteSpace(_))
    }

    pub fn is_square_bracket(&self) -> bool {
        self.token == Token::SquareBracketBlock
    }

    fn closer(&self) -> Option<char> {
        match self.token {
            Token::Function(_) | Token::ParenthesisBlock => Some(')'),
            Token::SquareBracketBlock => Some(']'),
            _ => None,
        }
    }
}

/// The range that a run of nodes covers. The run must not be empty.
pub fn span_of(nodes: &[Node]) -> Range<usize> {
    nodes[0].span.start..nodes[nodes.len() - 1].span.end
}

impl<'a> Reader<'a> {
    /// Comments are left out. `None` if brackets nest too deeply to be read.
    pub fn tokenize(
        &mut self,
        mut span: Range<usize>,
        language: Language,
    ) -> Option<Vec<Node<'a>>> {
        self.nodes_until(None, &mut span, language, 0)
    }

    /// Takes nodes off the front of `rest`, up to and including `closer`.
    fn nodes_until(
        &mut self,
        closer: Option<char>,
        rest: &mut Range<usize>,
        language: Language,
        depth: usize,
    ) -> Option<Vec<Node<'a>>> {
        if depth > MAX_DEPTH {
            return None;
        }
        let mut nodes = Vec::new();
        while let Some((token, length)) = self.first_token(self.text(rest), language) {
            let mut node = Node { token, span: rest.start..rest.start + length, children: vec![] };
            rest.start += length;
            if node.closer().is_some() {
                node.children = self.nodes_until(node.closer(), rest, language, depth + 1)?;
                node.span.end = rest.start;
            }
            match (&node.token, closer) {
                (Token::Comment(_), _) => continue,
                (Token::CloseParenthesis, Some(')')) | (Token::CloseSquareBracket, Some(']')) => {
                    return Some(nodes);
                }
                (Token::CloseParenthesis | Token::CloseSquareBracket, Some(closer)) => {
                    self.reject_unclosed(closer);
                }
                (Token::CloseParenthesis | Token::CloseSquareBracket, None) => {
                    let bracket = self.text(&node.span);
                    self.reject(format!("a closing {bracket} has no opening bracket"));
                }
                _ => {}
            }
            nodes.push(node);
        }
        if let Some(closer) = closer {
            self.reject_unclosed(closer);
        }
        Some(nodes)
    }

    /// The token that `text` starts with, and its length.
    fn first_token(&mut self, text: &'a str, language: Language) -> Option<(Token<'a>, usize)> {
        let first = text.chars().next()?;
        let literal = match (language, first) {
            (Language::XPath, '/') => return Some((Token::Delim('/'), 1)),
            (Language::XPath, '"' | '\'') => pattern!(r#"^(?:"[^"]*"|'[^']*')"#),
            (Language::Attributes, '"' | '\'' | '/') => pattern!(
                r#"(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|/(?:[^/\\\[]|\\.|\[(?:[^\]\\]|\\.)*\])*/)"#
            ),
            _ => {
                let mut parser = Parser::new(text);
                let token = parser.next_including_whitespace_and_comments().ok()?.clone();
                return Some((token, parser.position().byte_index()));
            }
        };
        let length = literal.find(text).map(|found| found.end()).unwrap_or_else(|| {
            self.reject_unclosed(first);
            text.len()
        });
        Some((Token::QuotedString(text[..length].into()), length))
    }

    fn reject_unclosed(&mut self, closer: char) {
        self.reject(format!("a closing {closer} is missing"));
    }
}
