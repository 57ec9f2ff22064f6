//! A command's result, in each output format.
//!
//! Users' scripts rely on the JSON, so each command spells its fields out, and derives none from an
//! internal type.

mod printer;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use printer::{Printer, redacted};
use serde_json::{Value, json};

use super::args::Format;
use crate::sys::error::Error;
use crate::sys::{files, secrets};

/// The `version` field of every JSON document.
pub const VERSION: u32 = 1;

#[derive(Debug, Default)]
pub struct Output {
    pub text: String,
    /// Empty unless this is the result of a heal.
    pub markdown: String,
    /// Printed to standard error, whatever the format.
    pub errors: String,
    /// A JSON object. `version` is added when it is printed.
    pub json: Value,
    pub exit_code: u8,
    /// The command has already streamed its results to standard output.
    pub is_printed: bool,
}

impl Output {
    /// Sets the text and the JSON, and keeps the errors so far.
    pub fn with_result(self, blocks: &[Vec<String>], json: Value) -> Self {
        Self { text: join_blocks(blocks), json, ..self }
    }

    pub fn new(blocks: &[Vec<String>], json: Value) -> Self {
        Self::default().with_result(blocks, json)
    }

    /// Exits with at least 1 if something needs attention.
    pub fn failing_if(self, needs_attention: bool) -> Self {
        Self { exit_code: self.exit_code.max(needs_attention.into()), ..self }
    }

    pub fn from_error(error: &Error) -> Self {
        let json = json!({ "error": { "kind": error.kind(), "reason": error.to_string(), "next_step": error.next_step() } });
        let errors = join_blocks(&[vec![format!("error: {error}"), error.next_step()]]);
        Self { errors, json, exit_code: error.exit_code(), ..Self::default() }
    }

    /// Records an error that does not stop the command, and returns it as JSON.
    pub fn add_error(&mut self, error: &Error) -> Value {
        let Self { errors, mut json, exit_code, .. } = Self::from_error(error);
        self.errors += &errors;
        self.exit_code = self.exit_code.max(exit_code);
        json["error"].take()
    }

    /// Marks the results as printed. A failed write is an error, unless the reader has only closed
    /// its pipe.
    pub fn after_printing(mut self, written: io::Result<()>) -> Self {
        if let Err(error) = written
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            self.add_error(&Error::file("write to", Path::new("standard output"))(error));
        }
        Self { is_printed: true, ..self }
    }

    /// Prints the results and the errors, and returns the exit code.
    pub fn print(self, format: Format) -> u8 {
        let mut out = Printer::new();
        match format {
            _ if self.is_printed => {}
            Format::Json => {
                let mut document = json!({ "version": VERSION });
                for (key, value) in self.json.as_object().into_iter().flatten() {
                    document[key] = value.clone();
                }
                out.document(&document);
            }
            Format::Markdown if !self.markdown.is_empty() => {
                out.text(&join_blocks(&[vec![self.markdown.trim().to_owned()]]))
            }
            Format::Markdown | Format::Text | Format::Sarif | Format::Github => {
                out.text(&self.text)
            }
        }
        let Self { errors, exit_code, .. } = out.finish(self);
        let _ = io::stderr().write_all(secrets::redact_message(&errors).as_bytes());
        exit_code
    }
}

/// Joins blocks of lines, with an empty line between them. Much of this text comes from pages, so
/// control characters are replaced to keep terminal escape codes out.
pub fn join_blocks(blocks: &[Vec<String>]) -> String {
    let blocks: Vec<String> = blocks
        .iter()
        .filter(|lines| !lines.is_empty())
        .map(|lines| lines.join("\n") + "\n")
        .collect();
    let text = blocks.join("\n").replace("\r\n", "\n");
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ")
}

/// Formats a path, relative to the working folder if it is inside it.
pub fn display_path(path: &Path, folder: &Path) -> String {
    if path.starts_with(folder) {
        files::relative(path, folder)
    } else {
        path.display().to_string()
    }
}

pub fn display_paths(paths: &[PathBuf], folder: &Path) -> Vec<String> {
    paths.iter().map(|path| display_path(path, folder)).collect()
}

pub fn json_array<T>(items: impl IntoIterator<Item = T>, to_json: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(to_json).collect()
}

pub fn indented(lines: impl IntoIterator<Item = impl Display>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("  {line}"))
}

/// A title and its indented items, or nothing if there are none.
pub fn section(title: &str, items: &[String]) -> Vec<String> {
    if items.is_empty() {
        return Vec::new();
    }
    [format!("{title}:")].into_iter().chain(indented(items)).collect()
}

/// The names in parentheses after a space, or nothing if there are none.
pub fn parenthesized(names: &[String]) -> String {
    if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) }
}

/// A line for each file that shows a failure.
pub fn evidence_lines(files: &[PathBuf], folder: &Path) -> Vec<String> {
    files.iter().map(|file| format!("Kept {}", display_path(file, folder))).collect()
}

pub fn round_seconds(seconds: f64) -> f64 {
    (seconds * 10.0).round() / 10.0
}
