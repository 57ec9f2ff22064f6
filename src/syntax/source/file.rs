//! One source file: its bytes, its outline, and lookups by offset, line and column.

use std::path::{Path, PathBuf};

use tenure_core::locator::Locator;
use tenure_core::locator::call::{ArgValue, apply_call};

use super::SourceLocation;
use super::outline::{ExprKind, Outline, OutlineCall, Span, makes_locator, takes_selector};
use super::parse::{self, ParseMode};

pub const MAX_BYTES: u64 = 4 << 20;
const MAX_NESTING: usize = 500;

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// Has the same length as `bytes`, so offsets apply to both.
    pub text: String,
    line_starts: Vec<usize>,
    pub(super) outline: Outline,
    /// For a script that tenure generated, the ranges that contain the user's own text.
    editable: Option<Vec<Span>>,
}

/// Why a file cannot be read as a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseFailure {
    TooLarge,
    TooDeep,
    /// At this offset.
    Syntax(usize),
}

/// Whether `new` parses as the file at `path`. A recoverable syntax error is allowed if `old` had
/// one too.
pub fn still_parses(path: &Path, old: &[u8], new: &[u8]) -> bool {
    let read = |bytes: &[u8]| SourceFile::new(path, bytes.to_vec(), ParseMode::ReadOnly);
    let was_flawed = || read(old).is_ok_and(|file| file.recovered_error().is_some());
    read(new).is_ok_and(|file| file.recovered_error().is_none() || was_flawed())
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
        if bytes.len() as u64 > MAX_BYTES {
            return Err(ParseFailure::TooLarge);
        }
        let mut file = Self::unparsed(path, bytes);
        if nesting_depth(&file.text) > MAX_NESTING {
            return Err(ParseFailure::TooDeep);
        }
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        file.outline =
            parse::parse_outline(&file.text, &extension, mode).map_err(ParseFailure::Syntax)?;
        Ok(file)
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
        if text.starts_with('\u{feff}') {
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
        Self {
            path: path.to_owned(),
            bytes,
            text,
            line_starts,
            outline: Outline::default(),
            editable: None,
        }
    }

    /// A syntax error that did not stop the parser.
    pub fn recovered_error(&self) -> Option<ParseFailure> {
        self.outline.recovered_error.map(ParseFailure::Syntax)
    }

    /// The span of a 1-based line, without a byte order mark or line ending.
    pub fn line_span(&self, line: usize) -> Span {
        let length = self.text.len();
        let start = match self.line_starts.get(line.saturating_sub(1)) {
            Some(0) if self.bytes.starts_with("\u{feff}".as_bytes()) => 3,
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
        let start =
            if start == 0 && self.bytes.starts_with("\u{feff}".as_bytes()) { 2 } else { start };
        let mut units = 1;
        let reached = self.text[start..].char_indices().find(|(_, c)| {
            units += c.len_utf16();
            units - c.len_utf16() >= place.column || *c == '\n'
        });
        reached.map(|(at, _)| start + at)
    }

    /// The call that a stack frame points at. Compilers disagree on which part of it that is.
    pub(super) fn call_at(
        &self,
        place: &SourceLocation,
        name: Option<&str>,
    ) -> Option<&OutlineCall> {
        let offset = self.offset(place)?;
        let calls =
            self.outline.calls.iter().filter(|call| name.is_none_or(|name| call.name == name));
        let on_line = calls.filter(|call| self.line_of(call.span.start) == place.line);
        on_line.min_by_key(|call| (call.span.start + 1 < offset, call.span.start.abs_diff(offset)))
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
        let holds = |span: &&Span| span.contains(&offset);
        let makers = self
            .outline
            .calls
            .iter()
            .filter(|call| makes_locator(&call.name))
            .map(|call| &call.span);
        let call = makers.filter(holds).min_by_key(|span| span.len());
        let span = call.or(self.outline.strings.iter().map(|string| &string.span).find(holds));
        span.and_then(|span| self.text.get(span.clone()))
            .unwrap_or_default()
            .split_whitespace()
            .collect()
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
        let titles =
            steps.filter(|call| call.span.end < before).filter_map(|call| call.arguments.first());
        titles
            .filter(|each| matches!(&each.kind, ExprKind::Text { text, .. } if text == title))
            .count()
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

fn literal_locator(call: &OutlineCall) -> Option<Locator> {
    fn value(kind: &ExprKind) -> Option<ArgValue> {
        match kind {
            ExprKind::Text { text, .. } => Some(ArgValue::Text(text.clone())),
            ExprKind::Object(fields) => {
                let name = fields.iter().find(|(key, _)| key == "name")?;
                Some(ArgValue::Object(vec![("name".into(), value(&name.1.kind)?)]))
            }
            _ => None,
        }
    }
    let values: Vec<ArgValue> = call.arguments.iter().map_while(|each| value(&each.kind)).collect();
    match &*call.name {
        "getByRole" if values.len() < 2 => None,
        name if makes_locator(name) => apply_call(Locator::default(), name, &values),
        name if takes_selector(name) => apply_call(Locator::default(), "locator", values.get(..1)?),
        _ => None,
    }
}

/// The deepest bracket nesting. It is limited because the parser recurses once for each level.
fn nesting_depth(text: &str) -> usize {
    let step = |(depth, deepest): (isize, isize), byte: u8| {
        // Without branches, which this would mispredict all the time.
        let change = isize::from((byte == b'(') | (byte | 0x20 == b'{'))
            - isize::from((byte == b')') | (byte | 0x20 == b'}'));
        ((depth + change).max(0), deepest.max(depth + change))
    };
    text.bytes().fold((0, 0), step).1 as usize
}
