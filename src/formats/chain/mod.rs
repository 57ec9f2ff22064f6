//! The script generated from a chain, and the mapping from script positions to the chain file.

mod builder;
mod json_slice;

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use json_slice::JsonSlice;
use serde_json::json;
use tenure_core::anchors::Anchors;
use tenure_core::text::{js, pattern};

use crate::syntax::source::{SourceFile, SourceLocation, Splice};

/// Prefix of the pseudo-selector that carries a description. It never reaches Playwright.
pub const DESCRIPTION_PREFIX: &str = "described=";

pub struct ChainScript {
    pub path: PathBuf,
    /// The text of the chain file.
    pub chain_text: String,
    pub source: Rc<SourceFile>,
    pub steps: Vec<ScriptStep>,
    mapped_spans: Vec<MappedSpan>,
}

#[derive(Default)]
pub struct ScriptStep {
    /// Starts at 1.
    pub number: usize,
    pub anchors: Anchors,
    /// Its range in the script.
    span: Range<usize>,
    file_offset: usize,
    arguments: JsonSlice,
    /// The step is a tool call, not custom code.
    pub is_tool: bool,
    pub has_action: bool,
    /// It has a sleep or a timeout of its own.
    pub has_own_wait: bool,
    /// The step starts with keyboard input, which does not wait for any element.
    pub starts_with_keyboard: bool,
}

/// A span of the script that was copied from the chain file.
struct MappedSpan {
    span: Range<usize>,
    json: JsonSlice,
    /// The script wraps it in double quotes, so it can only be replaced as a whole.
    is_quoted: bool,
}

impl ChainScript {
    pub fn step(&self, number: usize) -> Option<&ScriptStep> {
        self.steps.get(number.checked_sub(1)?)
    }

    pub fn step_at(&self, place: &SourceLocation) -> Option<&ScriptStep> {
        let offset = self.source.offset(place).filter(|_| place.file == self.path)?;
        self.steps.iter().rfind(|step| step.span.start <= offset)
    }

    /// The line in the chain file for this script position.
    pub fn line_at(&self, place: &SourceLocation) -> usize {
        let offset = self.source.offset(place).unwrap_or_default();
        let mut code = self.mapped_spans.iter().filter(|piece| !piece.is_quoted);
        self.line_at_offset(match code.find(|piece| piece.span.contains(&offset)) {
            Some(piece) => piece.json.file_offset(offset - piece.span.start),
            None => self.step_at(place).map_or(0, |step| step.file_offset),
        })
    }

    pub fn line_of_step(&self, number: usize) -> usize {
        self.line_at_offset(self.step(number).map_or(0, |step| step.file_offset))
    }

    fn line_at_offset(&self, offset: usize) -> usize {
        1 + self.chain_text.as_bytes()[..offset].iter().filter(|byte| **byte == b'\n').count()
    }

    /// Whether the step at this place names an element, and not only a text to check.
    pub fn names_element(&self, place: &SourceLocation) -> bool {
        let Some(step) = self.step_at(place) else { return false };
        self.mapped_spans.iter().any(|piece| step.span.contains(&piece.span.start))
    }

    /// Whether any action follows this position.
    pub fn acts_after(&self, place: &SourceLocation) -> bool {
        let (Some(step), Some(offset)) = (self.step_at(place), self.source.offset(place)) else {
            return false;
        };
        let acts = pattern!(
            r"\.(click|dblclick|fill|type|press\w*|check|selectOption|dragTo|setInputFiles)\("
        );
        acts.is_match(&self.source.text[offset..step.span.end])
            || self.steps[step.number..].iter().any(|later| later.has_action)
    }

    /// Translates an edit of the script into the equivalent edit of the chain file.
    pub fn to_chain_edit(&self, range: &Range<usize>, text: &str) -> Option<Splice> {
        let covers = |span: &Range<usize>| span.start <= range.start && range.end <= span.end;
        let MappedSpan { span, json, is_quoted } =
            self.mapped_spans.iter().find(|piece| covers(&piece.span))?;
        if !is_quoted {
            return Some(self.splice(json, range.start - span.start..range.end - span.start, text));
        }
        let value: String = serde_json::from_str(&format!("\"{text}\"")).ok()?;
        (span == range).then(|| self.splice(json, 0..json.text.len(), &value))
    }

    /// The edit that gives the step's element another description.
    pub fn replace_description(&self, step: &ScriptStep, old: &str, new: &str) -> Option<Splice> {
        let mut later = self.mapped_spans.iter().filter(|piece| piece.span.start > step.span.start);
        Some(self.splice(&later.find(|piece| piece.json.text == old)?.json, 0..old.len(), new))
    }

    /// Replaces a tool call's `time` argument with another key and value, or removes it.
    pub fn replace_time(&self, step: &ScriptStep, with: Option<(&str, &str)>) -> Option<Splice> {
        let time = pattern!(r#"(,\s*)?("time"(\s*:\s*)[^,}\s]+)(\s*,\s*)?"#);
        let found = time.captures(&step.arguments.text)?;
        let member = found.get(2)?.range();
        let (range, text) = match (with, found.get(1)) {
            (Some((key, value)), _) => (member, format!("\"{key}\"{}{}", &found[3], json!(value))),
            (None, Some(comma)) => (comma.start()..member.end, String::new()),
            (None, None) => (found.get_match().range(), String::new()),
        };
        Some(self.splice(&step.arguments, range, &text))
    }

    /// If the file escapes all non-ASCII characters, the new text is escaped too.
    fn splice(&self, json: &JsonSlice, range: Range<usize>, text: &str) -> Splice {
        let (range, mut text) = json.to_file_edit(range, text);
        if self.chain_text.is_ascii() && pattern!(r"\\u[0-9a-fA-F]{4}").is_match(&self.chain_text) {
            text = js::escape_non_ascii(&text);
        }
        Splice { file: self.path.clone(), range, text }
    }
}
