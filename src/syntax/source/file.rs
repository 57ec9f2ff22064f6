//! One source file: its bytes, its outline, and places in it.

use std::path::{Path, PathBuf};

use tenure_core::locator::Locator;
use tenure_core::locator::call::{Value, extend};

use super::Place;
use super::outline::{Call, Kind, Outline, Span, makes_locator, takes_selector};
use super::read::{self, Detail};

pub const MAX_BYTES: u64 = 4 << 20;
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

/// Why a file cannot be read as a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    TooLarge,
    TooDeep,
    /// At this offset.
    Syntax(usize),
}

/// Whether `new` would do as the file at `path`. A flaw that the parser gets over counts only if it is new.
pub fn still_parses(path: &Path, old: &[u8], new: &[u8]) -> bool {
    let read = |bytes: &[u8]| SourceFile::new(path, bytes.to_vec(), Detail::Reading);
    let was_flawed = || read(old).is_ok_and(|file| file.flaw().is_some());
    read(new).is_ok_and(|file| file.flaw().is_none() || was_flawed())
}

impl SourceFile {
    pub(super) fn read(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(|metadata| metadata.len() <= MAX_BYTES)?;
        Self::new(path, std::fs::read(path).ok()?, Detail::Editing).ok()
    }

    /// JavaScript that is in no file, and goes by the name of the one that it was made from.
    pub fn script(path: &Path, text: &str, editable: Vec<Span>) -> Option<Self> {
        let file = Self::new(&path.with_extension("js"), text.into(), Detail::Editing).ok()?;
        Some(Self { path: path.to_owned(), editable: Some(editable), ..file })
    }

    pub fn may_edit(&self, range: &Span) -> bool {
        let holds = |span: &Span| span.start <= range.start && range.end <= span.end;
        self.editable.as_ref().is_none_or(|spans| spans.iter().any(holds))
    }

    pub(super) fn new(path: &Path, bytes: Vec<u8>, detail: Detail) -> Result<Self, Flaw> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Flaw::TooLarge);
        }
        let mut file = Self::unparsed(path, bytes);
        if nesting(&file.text) > MAX_NESTING {
            return Err(Flaw::TooDeep);
        }
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        file.outline = read::outline(&file.text, &extension, detail).map_err(Flaw::Syntax)?;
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
    pub fn flaw(&self) -> Option<Flaw> {
        self.outline.flaw.map(Flaw::Syntax)
    }

    /// Of a line from 1, without a byte order mark or its end.
    pub fn line_span(&self, line: usize) -> Span {
        let length = self.text.len();
        let start = match self.line_starts.get(line.saturating_sub(1)) {
            Some(0) if self.bytes.starts_with("\u{feff}".as_bytes()) => 3,
            start => start.map_or(length, |start| *start),
        };
        let text = &self.text[start..self.line_starts.get(line.max(1)).map_or(length, |end| *end)];
        start..start + text.trim_end_matches(['\n', '\r', '\u{2028}', '\u{2029}']).len()
    }

    /// From 1, in UTF-16 units as editors count them.
    pub fn column_of(&self, offset: usize) -> usize {
        let before =
            self.text.get(self.line_span(self.line_of(offset)).start..offset).unwrap_or_default();
        1 + if before.is_ascii() { before.len() } else { before.encode_utf16().count() }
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
    let step = |(depth, deepest): (isize, isize), byte: u8| {
        // Without branches, which this would mispredict all the time.
        let change = isize::from((byte == b'(') | (byte | 0x20 == b'{'))
            - isize::from((byte == b')') | (byte | 0x20 == b'}'));
        ((depth + change).max(0), deepest.max(depth + change))
    };
    text.bytes().fold((0, 0), step).1 as usize
}
