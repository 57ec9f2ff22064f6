//! What a command has to say, in each format.

use std::path::Path;

use serde_json::{Value, json};

use crate::sys::error::Error;
use crate::sys::files;

/// Of every JSON document.
pub const VERSION: u32 = 1;

#[derive(Debug, Default)]
pub struct Output {
    pub text: String,
    /// Only a heal has it.
    pub markdown: String,
    /// For standard error, in either format.
    pub errors: String,
    /// An object; its `version` is added.
    pub json: Value,
    pub code: u8,
    /// The results were too long to hold, and have been written as they came.
    pub is_printed: bool,
}

impl Output {
    pub fn of_error(error: &Error) -> Self {
        let json = json!({ "error": { "kind": error.kind(), "reason": error.to_string(), "next_step": error.next_step() } });
        let errors = join(&[vec![format!("error: {error}"), error.next_step()]]);
        Self { errors, json, code: error.exit_code(), ..Self::default() }
    }

    /// For an error that does not stop the command. Returns it as JSON.
    pub fn absorb(&mut self, error: &Error) -> Value {
        let Self { errors, mut json, code, .. } = Self::of_error(error);
        self.errors += &errors;
        self.code = self.code.max(code);
        json["error"].take()
    }

    pub fn document(&self) -> String {
        let mut document = json!({ "version": VERSION });
        for (key, value) in self.json.as_object().into_iter().flatten() {
            document[key] = value.clone();
        }
        format!("{document:#}\n")
    }
}

/// Blocks of lines, with an empty line between them. Pages choose much of this text, and must not
/// get to send a terminal their own codes.
pub fn join(blocks: &[Vec<String>]) -> String {
    let blocks: Vec<String> = blocks
        .iter()
        .filter(|lines| !lines.is_empty())
        .map(|lines| lines.join("\n") + "\n")
        .collect();
    let text = blocks.join("\n").replace("\r\n", "\n");
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ")
}

/// Relative if it is under the working folder.
pub fn shown(path: &Path, folder: &Path) -> String {
    if path.starts_with(folder) {
        files::relative(path, folder)
    } else {
        path.display().to_string()
    }
}
