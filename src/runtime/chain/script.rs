//! A chain as one script, and the way back from that script to the chain's own bytes.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tenure_core::anchors::Anchors;
use tenure_core::text::{js, pattern};

use super::excerpt::Excerpt;
use crate::syntax::source::{Place, SourceFile, Splice};

pub struct Script {
    pub path: PathBuf,
    /// The chain's file, as it is.
    pub chain: String,
    pub source: Rc<SourceFile>,
    pub steps: Vec<Step>,
    pub(super) pieces: Vec<Piece>,
}

#[derive(Default)]
pub struct Step {
    /// From 1.
    pub number: usize,
    pub anchors: Anchors,
    pub(super) start: usize,
    pub(super) file_offset: usize,
    pub(super) arguments: Excerpt,
    /// It is a tool's call, and not code of the chain's own.
    pub is_tool: bool,
    pub acts: bool,
    /// It has a sleep or a timeout of its own.
    pub(super) waits: bool,
    /// It begins with a key, which waits for no element.
    pub(super) begins_blind: bool,
}

/// A stretch of the script that is the chain's own text.
pub(super) struct Piece {
    pub span: Range<usize>,
    pub excerpt: Excerpt,
    /// The script has it between double quotes, and it can only be replaced whole.
    pub is_quoted: bool,
}

impl Script {
    pub fn step_at(&self, place: &Place) -> Option<&Step> {
        let offset = self.source.offset(place).filter(|_| place.file == self.path)?;
        self.steps.iter().rfind(|step| step.start <= offset)
    }

    /// The line of the chain's file.
    pub fn line_at(&self, place: &Place) -> usize {
        let offset = self.source.offset(place).unwrap_or_default();
        let own = self.pieces.iter().find(|piece| !piece.is_quoted && piece.span.contains(&offset));
        let own = own.map(|piece| piece.excerpt.offset(offset - piece.span.start));
        self.line_of(own.or(self.step_at(place).map(|step| step.file_offset)).unwrap_or_default())
    }

    pub fn line_of_step(&self, number: usize) -> usize {
        self.line_of(self.steps.get(number.wrapping_sub(1)).map_or(0, |step| step.file_offset))
    }

    fn line_of(&self, offset: usize) -> usize {
        1 + self.chain.as_bytes()[..offset].iter().filter(|byte| **byte == b'\n').count()
    }

    /// Whether the step at this place names an element, and not only a text to check.
    pub fn names_element(&self, place: &Place) -> bool {
        let next = |step: &Step| self.steps.get(step.number).map_or(usize::MAX, |next| next.start);
        self.step_at(place).is_some_and(|step| {
            self.pieces.iter().any(|piece| (step.start..next(step)).contains(&piece.span.start))
        })
    }

    /// Whether anything is still done to the page after this place.
    pub fn acts_after(&self, place: &Place) -> bool {
        let (Some(step), Some(offset)) = (self.step_at(place), self.source.offset(place)) else {
            return false;
        };
        let end = self.steps.get(step.number).map_or(self.source.text.len(), |next| next.start);
        let acts = pattern!(
            r"\.(click|dblclick|fill|type|press\w*|check|selectOption|dragTo|setInputFiles)\("
        );
        acts.is_match(&self.source.text[offset..end])
            || self.steps[step.number..].iter().any(|later| later.acts)
    }

    /// The edit of the chain's file that has the effect of this edit of the script.
    pub fn to_chain(&self, range: &Range<usize>, text: &str) -> Option<Splice> {
        let holds = |piece: &&Piece| piece.span.start <= range.start && range.end <= piece.span.end;
        let Piece { span, excerpt, is_quoted } = self.pieces.iter().find(holds)?;
        Some(self.splice(if *is_quoted {
            let value: String =
                serde_json::from_str(&format!("\"{text}\"")).ok().filter(|_| span == range)?;
            excerpt.edit(0..excerpt.text.len(), &value)
        } else {
            excerpt.edit(range.start - span.start..range.end - span.start, text)
        }))
    }

    /// The edit that gives the step's element another description.
    pub fn replace_description(&self, step: &Step, old: &str, new: &str) -> Option<Splice> {
        let mut own = self
            .pieces
            .iter()
            .filter(|piece| piece.span.start > step.start && piece.excerpt.text == old);
        Some(self.splice(own.next()?.excerpt.edit(0..old.len(), new)))
    }

    /// Puts another argument in the place of a tool's `time`, or nothing.
    pub fn replace_time(&self, step: &Step, with: Option<(&str, &str)>) -> Option<Splice> {
        let arguments = &step.arguments;
        let found =
            pattern!(r#"(,\s*)?("time"(\s*:\s*)[^,}\s]+)(\s*,\s*)?"#).captures(&arguments.text)?;
        let own = found.get(2)?.range();
        Some(self.splice(
            match (with, found.get(1)) {
                (Some((key, value)), _) => arguments.edit(
                    own,
                    &format!("\"{key}\"{}{}", &found[3], serde_json::Value::from(value)),
                ),
                (None, Some(comma)) => arguments.edit(comma.start()..own.end, ""),
                (None, None) => arguments.edit(found.get_match().range(), ""),
            },
        ))
    }

    /// A file that escapes everything beyond ASCII goes on doing so.
    fn splice(&self, (range, text): (Range<usize>, String)) -> Splice {
        let is_escaped =
            self.chain.is_ascii() && pattern!(r"\\u[0-9a-fA-F]{4}").is_match(&self.chain);
        Splice {
            file: self.path.clone(),
            range,
            text: if is_escaped { js::ascii(&text) } else { text },
        }
    }

    pub(super) fn assemble(
        path: &Path,
        chain: String,
        text: &str,
        steps: Vec<Step>,
        pieces: Vec<Piece>,
    ) -> Option<Self> {
        let editable = pieces.iter().map(|piece| piece.span.clone()).collect();
        let source = Rc::new(SourceFile::script(path, text, editable)?);
        Some(Self { path: path.to_owned(), chain, source, steps, pieces })
    }
}
