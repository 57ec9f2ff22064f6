//! One source file: its bytes, its outline, and places in it.

use std::path::{Path, PathBuf};

use super::outline::{Call, Kind, Outline, Span, makes_locator, takes_selector};
use super::{Place, read};
use crate::locator::Locator;
use crate::locator::call::{Value, extend};

const MAX_BYTES: u64 = 4 << 20;
const MAX_NESTING: usize = 500;

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// As long as `bytes`, so that an offset means the same in both.
    pub text: String,
    line_starts: Vec<usize>,
    pub(super) outline: Outline,
    /// For a script that tenure made, the stretches that stand for the user's own text.
    editable: Option<Vec<Span>>,
}

/// Whether these bytes would do as the file at `path`.
pub fn parses(path: &Path, bytes: &[u8]) -> bool {
    SourceFile::new(path, bytes.to_vec()).is_some()
}

impl SourceFile {
    pub(super) fn read(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(|metadata| metadata.len() <= MAX_BYTES)?;
        Self::new(path, std::fs::read(path).ok()?)
    }

    /// JavaScript that is in no file, and goes by the name of the one that it was made from.
    pub fn script(path: &Path, text: &str, editable: Vec<Span>) -> Option<Self> {
        let file = Self::new(&path.with_extension("js"), text.into())?;
        Some(Self { path: path.to_owned(), editable: Some(editable), ..file })
    }

    pub fn may_edit(&self, range: &Span) -> bool {
        let holds = |span: &Span| span.start <= range.start && range.end <= span.end;
        self.editable.as_ref().is_none_or(|spans| spans.iter().any(holds))
    }

    fn new(path: &Path, bytes: Vec<u8>) -> Option<Self> {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            text += &"_".repeat(chunk.invalid().len());
        }
        if text.starts_with('\u{feff}') {
            text.replace_range(..3, "   ");
        }
        if nesting(&text) > MAX_NESTING {
            return None;
        }
        let outline = read::outline(&text, &path.extension()?.to_string_lossy())?;
        let ends_line = |(at, c): &(usize, char)| match c {
            '\r' => !text[at + 1..].starts_with('\n'),
            c => matches!(c, '\n' | '\u{2028}' | '\u{2029}'),
        };
        let breaks = text.char_indices().filter(ends_line).map(|(at, c)| at + c.len_utf8());
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Some(Self { path: path.to_owned(), bytes, text, line_starts, outline, editable: None })
    }

    /// From 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    /// A stack's columns count UTF-16 units.
    pub fn offset(&self, place: &Place) -> Option<usize> {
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
    pub(super) fn call_at(&self, place: &Place, name: Option<&str>) -> Option<&Call> {
        let offset = self.offset(place)?;
        let calls =
            self.outline.calls.iter().filter(|call| name.is_none_or(|name| call.name == name));
        let on_line = calls.filter(|call| self.line_of(call.span.start) == place.line);
        on_line.min_by_key(|call| (call.span.start + 1 < offset, call.span.start.abs_diff(offset)))
    }

    /// The call at a place, from its name on, and its arguments.
    pub fn call_spans(&self, place: &Place, name: Option<&str>) -> Option<(Span, Vec<Span>)> {
        let call = self.call_at(place, name)?;
        Some((call.span.clone(), call.arguments.iter().map(|each| each.span.clone()).collect()))
    }

    fn is_within(&self, spans: &[Span], place: &Place) -> bool {
        self.offset(place).is_some_and(|offset| spans.iter().any(|span| span.contains(&offset)))
    }

    /// Whether a failure at this place is caught, so that the code only tries.
    pub fn tolerates_failure(&self, place: &Place) -> bool {
        self.is_within(&self.outline.tolerant, place)
    }

    /// Whether the code at this place is run until it passes.
    pub fn retries(&self, place: &Place) -> bool {
        self.is_within(&self.outline.retrying, place)
    }

    /// The locators that are spelled out in the test around `place`, or else in the whole file.
    pub fn locators_near(&self, place: &Place) -> Vec<Locator> {
        let offset = self.offset(place).unwrap_or_default();
        let test = self.outline.tests.iter().find(|test| test.contains(&offset));
        let is_near = |call: &&Call| match test {
            Some(test) => test.contains(&call.span.start),
            None => !self.outline.tests.iter().any(|test| test.contains(&call.span.start)),
        };
        self.outline.calls.iter().filter(is_near).filter_map(spelled_out).collect()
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
    pub fn step_around(&self, offset: usize) -> Option<(&str, char, Span)> {
        let mut steps = self.outline.calls.iter().filter(|call| call.name == "step");
        match &steps.rfind(|call| call.span.contains(&offset))?.arguments.first()?.kind {
            Kind::Text { text, quote, inner } => Some((text, *quote, inner.clone())),
            _ => None,
        }
    }

    /// How many steps before this offset have this title.
    pub fn steps_titled(&self, title: &str, before: usize) -> usize {
        let steps = self.outline.calls.iter().filter(|call| call.name == "step");
        let titles =
            steps.filter(|call| call.span.end < before).filter_map(|call| call.arguments.first());
        titles.filter(|each| matches!(&each.kind, Kind::Text { text, .. } if text == title)).count()
    }

    /// The quote that most of its strings have.
    pub fn quote(&self) -> char {
        let count = |wanted: char| {
            let is_quoted =
                |kind: &Kind| matches!(kind, Kind::Text { quote, .. } if *quote == wanted);
            self.outline.strings.iter().filter(|string| is_quoted(&string.kind)).count()
        };
        if count('"') > count('\'') { '"' } else { '\'' }
    }
}

fn spelled_out(call: &Call) -> Option<Locator> {
    fn value(kind: &Kind) -> Option<Value> {
        match kind {
            Kind::Text { text, .. } => Some(Value::Text(text.clone())),
            Kind::Object(fields) => {
                let name = fields.iter().find(|(key, _)| key == "name")?;
                Some(Value::Object(vec![("name".into(), value(&name.1.kind)?)]))
            }
            _ => None,
        }
    }
    let values: Vec<Value> = call.arguments.iter().map_while(|each| value(&each.kind)).collect();
    match &*call.name {
        "getByRole" if values.len() < 2 => None,
        name if makes_locator(name) => extend(Locator::default(), name, &values),
        name if takes_selector(name) => extend(Locator::default(), "locator", values.get(..1)?),
        _ => None,
    }
}

/// The parser recurses once for each level.
fn nesting(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
