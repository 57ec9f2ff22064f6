//! The script generated from a chain, and the mapping from script positions to the chain file.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tenure_core::anchors::Anchors;
use tenure_core::text::{js, pattern};

use super::json_slice::JsonSlice;
use crate::syntax::source::{SourceFile, SourceLocation, Splice};

pub struct ChainScript {
    pub path: PathBuf,
    /// The text of the chain file.
    pub chain_text: String,
    pub source: Rc<SourceFile>,
    pub steps: Vec<ScriptStep>,
    pub(super) mapped_spans: Vec<MappedSpan>,
}

#[derive(Default)]
pub struct ScriptStep {
    /// Starts at 1.
    pub number: usize,
    pub anchors: Anchors,
    pub(super) start: usize,
    pub(super) file_offset: usize,
    pub(super) arguments: JsonSlice,
    /// The step is a tool call, not custom code.
    pub is_tool: bool,
    pub has_action: bool,
    /// It has a sleep or a timeout of its own.
    pub(super) has_own_wait: bool,
    /// The step starts with keyboard input, which does not wait for any element.
    pub(super) starts_with_keyboard: bool,
}

/// A span of the script that was copied from the chain file.
pub(super) struct MappedSpan {
    pub span: Range<usize>,
    pub json: JsonSlice,
    /// The script wraps it in double quotes, so it can only be replaced as a whole.
    pub is_quoted: bool,
}

impl ChainScript {
    pub fn step_at(&self, place: &SourceLocation) -> Option<&ScriptStep> {
        let offset = self.source.offset(place).filter(|_| place.file == self.path)?;
        self.steps.iter().rfind(|step| step.start <= offset)
    }

    /// The line in the chain file for this script position.
    pub fn line_at(&self, place: &SourceLocation) -> usize {
        let offset = self.source.offset(place).unwrap_or_default();
        let own =
            self.mapped_spans.iter().find(|piece| !piece.is_quoted && piece.span.contains(&offset));
        let own = own.map(|piece| piece.json.file_offset(offset - piece.span.start));
        self.line_at_offset(
            own.or(self.step_at(place).map(|step| step.file_offset)).unwrap_or_default(),
        )
    }

    pub fn line_of_step(&self, number: usize) -> usize {
        self.line_at_offset(
            self.steps.get(number.wrapping_sub(1)).map_or(0, |step| step.file_offset),
        )
    }

    fn line_at_offset(&self, offset: usize) -> usize {
        1 + self.chain_text.as_bytes()[..offset].iter().filter(|byte| **byte == b'\n').count()
    }

    /// Whether the step at this place names an element, and not only a text to check.
    pub fn names_element(&self, place: &SourceLocation) -> bool {
        let next =
            |step: &ScriptStep| self.steps.get(step.number).map_or(usize::MAX, |next| next.start);
        self.step_at(place).is_some_and(|step| {
            self.mapped_spans
                .iter()
                .any(|piece| (step.start..next(step)).contains(&piece.span.start))
        })
    }

    /// Whether any action follows this position.
    pub fn acts_after(&self, place: &SourceLocation) -> bool {
        let (Some(step), Some(offset)) = (self.step_at(place), self.source.offset(place)) else {
            return false;
        };
        let end = self.steps.get(step.number).map_or(self.source.text.len(), |next| next.start);
        let acts = pattern!(
            r"\.(click|dblclick|fill|type|press\w*|check|selectOption|dragTo|setInputFiles)\("
        );
        acts.is_match(&self.source.text[offset..end])
            || self.steps[step.number..].iter().any(|later| later.has_action)
    }

    /// Translates an edit of the script into the equivalent edit of the chain file.
    pub fn to_chain_edit(&self, range: &Range<usize>, text: &str) -> Option<Splice> {
        let holds =
            |piece: &&MappedSpan| piece.span.start <= range.start && range.end <= piece.span.end;
        let MappedSpan { span, json, is_quoted } = self.mapped_spans.iter().find(holds)?;
        Some(self.splice(if *is_quoted {
            let value: String =
                serde_json::from_str(&format!("\"{text}\"")).ok().filter(|_| span == range)?;
            json.to_file_edit(0..json.text.len(), &value)
        } else {
            json.to_file_edit(range.start - span.start..range.end - span.start, text)
        }))
    }

    /// The edit that gives the step's element another description.
    pub fn replace_description(&self, step: &ScriptStep, old: &str, new: &str) -> Option<Splice> {
        let mut own = self
            .mapped_spans
            .iter()
            .filter(|piece| piece.span.start > step.start && piece.json.text == old);
        Some(self.splice(own.next()?.json.to_file_edit(0..old.len(), new)))
    }

    /// Replaces a tool call's `time` argument with another key and value, or removes it.
    pub fn replace_time(&self, step: &ScriptStep, with: Option<(&str, &str)>) -> Option<Splice> {
        let arguments = &step.arguments;
        let found =
            pattern!(r#"(,\s*)?("time"(\s*:\s*)[^,}\s]+)(\s*,\s*)?"#).captures(&arguments.text)?;
        let own = found.get(2)?.range();
        Some(self.splice(match (with, found.get(1)) {
            (Some((key, value)), _) => arguments.to_file_edit(
                own,
                &format!("\"{key}\"{}{}", &found[3], serde_json::Value::from(value)),
            ),
            (None, Some(comma)) => arguments.to_file_edit(comma.start()..own.end, ""),
            (None, None) => arguments.to_file_edit(found.get_match().range(), ""),
        }))
    }

    /// If the file escapes all non-ASCII characters, the new text is escaped too.
    fn splice(&self, (range, text): (Range<usize>, String)) -> Splice {
        let is_escaped =
            self.chain_text.is_ascii() && pattern!(r"\\u[0-9a-fA-F]{4}").is_match(&self.chain_text);
        Splice {
            file: self.path.clone(),
            range,
            text: if is_escaped { js::escape_non_ascii(&text) } else { text },
        }
    }

    pub(super) fn from_parts(
        path: &Path,
        chain_text: String,
        text: &str,
        steps: Vec<ScriptStep>,
        mapped_spans: Vec<MappedSpan>,
    ) -> Option<Self> {
        let editable = mapped_spans.iter().map(|piece| piece.span.clone()).collect();
        let source = Rc::new(SourceFile::from_script(path, text, editable)?);
        Some(Self { path: path.to_owned(), chain_text, source, steps, mapped_spans })
    }
}
