//! One source file: its bytes, its outline, and lookups by offset, line and column.

use std::path::{Path, PathBuf};

use tenure_core::locator::Locator;
use tenure_core::locator::call::{ArgValue, apply_call};

use super::outline::{ExprKind, Outline, OutlineCall};
use super::parse::{ParseMode, build_outline};
use super::{Expr, SourceLocation};
use crate::syntax::methods::{locating_method, makes_locator, takes_selector};
use crate::syntax::parser::{self, Language, MAX_BYTES, ParseFailure, Span};

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Debug, Default)]
pub struct SourceFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// Has the same length as `bytes`, so offsets apply to both.
    pub text: String,
    /// A syntax error that did not stop the parser.
    pub recovered_error: Option<ParseFailure>,
    line_starts: Vec<usize>,
    pub(super) outline: Outline,
    /// For a script that tenure generated, the ranges that contain the user's own text.
    editable: Option<Vec<Span>>,
}

/// Whether `new` parses as the file at `path`. A recoverable syntax error is allowed if `old` had
/// one too.
pub fn still_parses(path: &Path, old: &[u8], new: &[u8]) -> bool {
    let read = |bytes: &[u8]| SourceFile::new(path, bytes.to_vec(), ParseMode::ReadOnly);
    let had_error = || read(old).is_ok_and(|file| file.recovered_error.is_some());
    read(new).is_ok_and(|file| file.recovered_error.is_none() || had_error())
}

impl SourceFile {
    pub(super) fn read(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(|metadata| metadata.len() <= MAX_BYTES)?;
        Self::new(path, std::fs::read(path).ok()?, ParseMode::Editing).ok()
    }

    /// Parses generated JavaScript under the path of the file that it was generated from.
    pub fn from_script(path: &Path, text: &str, editable: Vec<Span>) -> Option<Self> {
        let file = Self::new(&path.with_extension("js"), text.into(), ParseMode::Editing).ok()?;
        Some(Self { path: path.to_owned(), editable: Some(editable), ..file })
    }

    pub fn may_edit(&self, range: &Span) -> bool {
        let holds = |span: &Span| span.start <= range.start && range.end <= span.end;
        self.editable.as_ref().is_none_or(|spans| spans.iter().any(holds))
    }

    pub(super) fn new(path: &Path, bytes: Vec<u8>, mode: ParseMode) -> Result<Self, ParseFailure> {
        let file = Self::unparsed(path, bytes);
        let language = Language::of(path);
        let (program, recovered_error) = parser::parse(&file.text, language)?;
        let outline = build_outline(&program, &file.text, language, mode);
        Ok(Self { outline, recovered_error, ..file })
    }

    /// Any text, with lines and no outline.
    pub fn unparsed(path: &Path, bytes: Vec<u8>) -> Self {
        let mut text = String::with_capacity(bytes.len());
        match std::str::from_utf8(&bytes) {
            Ok(valid) => text += valid,
            Err(_) => bytes.utf8_chunks().for_each(|chunk| {
                text += chunk.valid();
                text += &"_".repeat(chunk.invalid().len());
            }),
        }
        if text.starts_with(BYTE_ORDER_MARK) {
            text.replace_range(..3, "   ");
        }
        let ends =
            memchr::memchr3_iter(b'\n', b'\r', 0xe2, &bytes).filter_map(|at| match bytes[at..] {
                [b'\r', b'\n', ..] => None,
                [0xe2, 0x80, 0xa8 | 0xa9, ..] => Some(at + 3),
                [0xe2, ..] => None,
                _ => Some(at + 1),
            });
        let line_starts = std::iter::once(0).chain(ends).collect();
        Self { path: path.to_owned(), bytes, text, line_starts, ..Self::default() }
    }

    pub fn code(&self, span: &Span) -> &str {
        self.text.get(span.clone()).unwrap_or_default()
    }

    /// The span of a 1-based line, without a byte order mark or line ending.
    pub fn line_span(&self, line: usize) -> Span {
        let length = self.text.len();
        let start = match self.line_starts.get(line.saturating_sub(1)) {
            Some(0) if self.bytes.starts_with(BYTE_ORDER_MARK.as_bytes()) => 3,
            start => start.map_or(length, |start| *start),
        };
        let text = &self.text[start..self.line_starts.get(line.max(1)).map_or(length, |end| *end)];
        start..start + text.trim_end_matches(['\n', '\r', '\u{2028}', '\u{2029}']).len()
    }

    /// The 1-based column, in UTF-16 units as editors count them.
    pub fn column_of(&self, offset: usize) -> usize {
        let before =
            self.text.get(self.line_span(self.line_of(offset)).start..offset).unwrap_or_default();
        1 + if before.is_ascii() { before.len() } else { before.encode_utf16().count() }
    }

    /// The 1-based line.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    /// The byte offset of a location. Stack traces count columns in UTF-16 units.
    pub fn offset(&self, place: &SourceLocation) -> Option<usize> {
        let start = *self.line_starts.get(place.line.checked_sub(1)?)?;
        let start = if start == 0 && self.bytes.starts_with(BYTE_ORDER_MARK.as_bytes()) {
            2
        } else {
            start
        };
        let mut units = 1;
        let reached = self.text[start..].char_indices().find(|(_, c)| {
            units += c.len_utf16();
            units - c.len_utf16() >= place.column || *c == '\n'
        });
        reached.map(|(at, _)| start + at)
    }

    /// The call that a stack frame points at. Compilers disagree on which part of it that is.
    pub fn call_at(&self, place: &SourceLocation, name: Option<&str>) -> Option<&OutlineCall> {
        let offset = self.offset(place)?;
        let calls =
            self.outline.calls.iter().filter(|call| name.is_none_or(|name| call.name == name));
        let on_line = calls.filter(|call| self.line_of(call.span.start) == place.line);
        on_line.min_by_key(|call| (call.span.start + 1 < offset, call.span.start.abs_diff(offset)))
    }

    /// The call that `call` is made on, if that is written in the same expression.
    pub fn call_before(&self, call: &OutlineCall) -> Option<&OutlineCall> {
        self.outline
            .calls
            .iter()
            .find(|it| it.start == call.start && it.span.end == call.receiver_end)
    }

    /// The spans of the call at a location, starting at its name, and of its arguments.
    pub fn call_spans(
        &self,
        place: &SourceLocation,
        name: Option<&str>,
    ) -> Option<(Span, Vec<Span>)> {
        let call = self.call_at(place, name)?;
        Some((call.span.clone(), call.arguments.iter().map(|each| each.span.clone()).collect()))
    }

    fn is_within(&self, spans: &[Span], place: &SourceLocation) -> bool {
        self.offset(place).is_some_and(|offset| spans.iter().any(|span| span.contains(&offset)))
    }

    /// Whether a failure at this location is caught and ignored.
    pub fn tolerates_failure(&self, place: &SourceLocation) -> bool {
        self.is_within(&self.outline.caught, place)
    }

    /// Whether the code at this location is retried until it passes.
    pub fn is_retried(&self, place: &SourceLocation) -> bool {
        self.is_within(&self.outline.retried, place)
    }

    /// The literal locators in the test around `place`, or else those outside every test.
    pub fn locators_near(&self, place: &SourceLocation) -> Vec<Locator> {
        let offset = self.offset(place).unwrap_or_default();
        let test = self.outline.tests.iter().find(|test| test.contains(&offset));
        let is_near = |call: &&OutlineCall| match test {
            Some(test) => test.contains(&call.span.start),
            None => !self.outline.tests.iter().any(|test| test.contains(&call.span.start)),
        };
        self.outline.calls.iter().filter(is_near).filter_map(literal_locator).collect()
    }

    /// The code of the locator call around an offset, or else of the string there.
    pub fn locator_text(&self, offset: usize) -> String {
        let calls = self.outline.calls.iter().filter(|call| makes_locator(&call.name));
        let around = calls.map(|call| &call.span).filter(|span| span.contains(&offset));
        let mut strings = self.outline.strings.iter().map(|string| &string.span);
        let span =
            around.min_by_key(|span| span.len()).or(strings.find(|span| span.contains(&offset)));
        span.map_or("", |span| self.code(span)).split_whitespace().collect()
    }

    /// The lines of the test that is declared around `offset`.
    pub fn enclosing_test_lines(&self, offset: usize) -> Option<std::ops::RangeInclusive<usize>> {
        let test = self.outline.tests.iter().find(|span| span.contains(&offset))?;
        Some(self.line_of(test.start)..=self.line_of(test.end))
    }

    /// The title of the `test.step` around an offset: its text, its quote and where it is.
    pub fn enclosing_step(&self, offset: usize) -> Option<(&str, char, Span)> {
        let mut steps = self.outline.calls.iter().filter(|call| call.name == "step");
        match &steps.rfind(|call| call.span.contains(&offset))?.arguments.first()?.kind {
            ExprKind::Text { text, quote, inner } => Some((text, *quote, inner.clone())),
            _ => None,
        }
    }

    /// How many steps before this offset have this title.
    pub fn count_steps_titled(&self, title: &str, before: usize) -> usize {
        let steps = self.outline.calls.iter().filter(|call| call.name == "step");
        let earlier = steps.filter(|call| call.span.end < before);
        earlier.filter(|call| call.arguments.first().and_then(Expr::text) == Some(title)).count()
    }

    /// The quote that most of its strings have.
    pub fn preferred_quote(&self) -> char {
        let count = |wanted: char| {
            let is_quoted =
                |kind: &ExprKind| matches!(kind, ExprKind::Text { quote, .. } if *quote == wanted);
            self.outline.strings.iter().filter(|string| is_quoted(&string.kind)).count()
        };
        if count('"') > count('\'') { '"' } else { '\'' }
    }
}

/// What a call finds by its inline strings. Of its options, only a name counts.
fn literal_locator(call: &OutlineCall) -> Option<Locator> {
    let text = |expr: &Expr| Some(ArgValue::Text(expr.text()?.to_owned()));
    let named =
        |expr: &Expr| Some(ArgValue::Object(vec![("name".into(), text(expr.field("name")?)?)]));
    let arguments = call.arguments.iter().take(if takes_selector(&call.name) { 1 } else { 2 });
    let values: Vec<ArgValue> = arguments.map_while(|each| text(each).or(named(each))).collect();
    if call.name == "getByRole" && values.len() < 2 {
        return None;
    }
    apply_call(Locator::default(), locating_method(&call.name), &values)
}
