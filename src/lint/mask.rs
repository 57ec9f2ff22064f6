//! Redacts a file's passwords from any code or message that quotes the file.

use std::borrow::Cow;

use tenure_core::secrets::redact_password_literals;

use super::rules::password_literal;
use crate::syntax::source::{ParsedModule, SourceFile, Span};

/// How much of a long line is shown on each side of the highlight. The highlight itself is limited
/// to twice this.
const CONTEXT_BYTES: usize = 100;

pub struct PasswordMask<'a> {
    pub(super) file: &'a SourceFile,
    /// The spans of password literals, without their quotes, in source order.
    secrets: Vec<Span>,
    /// Passwords that are redacted wherever they occur, because they are not plain words.
    values: Vec<&'a str>,
    is_parsed: bool,
}

impl<'a> PasswordMask<'a> {
    pub fn new(module: &'a ParsedModule) -> Self {
        let quoted = password_literal::find_passwords(module);
        let secrets: Vec<Span> = quoted.iter().map(|span| span.start + 1..span.end - 1).collect();
        let is_rare =
            |value: &&str| value.len() >= 6 && !value.bytes().all(|c| c.is_ascii_alphabetic());
        let mut values: Vec<&str> =
            secrets.iter().map(|span| module.code(span)).filter(is_rare).collect();
        values.sort_unstable();
        values.dedup();
        Self { file: &module.file, secrets, values, is_parsed: true }
    }

    pub fn for_unparsed(file: &'a SourceFile) -> Self {
        Self { file, secrets: Vec::new(), values: Vec::new(), is_parsed: false }
    }

    pub fn redact(&self, text: &str) -> String {
        self.values.iter().fold(text.to_owned(), |text, value| {
            if text.contains(value) { text.replace(value, "***") } else { text }
        })
    }

    pub fn redacted_code(&self, span: &Span) -> String {
        let mut code = String::new();
        let mut position = span.start;
        let first = self.secrets.partition_point(|secret| secret.end <= span.start);
        for secret in self.secrets[first..].iter().take_while(|secret| secret.start < span.end) {
            code += self.file.code(&(position..secret.start));
            code += "***";
            position = secret.end;
        }
        code += self.file.code(&(position..span.end));
        if self.values.is_empty() { code } else { self.redact(&code) }
    }

    /// The redacted line on which a span starts, and the span's range within that line.
    pub fn snippet(&self, span: &Span) -> (String, Span) {
        let (text, line) = (&self.file.text, self.file.line_span(self.file.line_of(span.start)));
        let within = |offset: usize| text.floor_char_boundary(offset.clamp(line.start, line.end));
        let start = within(span.start);
        let end = within(span.end.min(start + 2 * CONTEXT_BYTES));
        let first = within(start.saturating_sub(CONTEXT_BYTES));
        let last = within(end + CONTEXT_BYTES);
        if !self.is_parsed
            && let Cow::Owned(masked) = redact_password_literals(&text[first..last])
        {
            return (masked, 0..0);
        }
        let before = self.redacted_code(&(first..start)).trim_start().to_owned();
        let (marked, after) = (self.redacted_code(&(start..end)), self.redacted_code(&(end..last)));
        let range = before.len()..before.len() + marked.len();
        (before + &marked + after.trim_end(), range)
    }
}
