//! Streams the entries of a trace's zip archive, within a limit on their unpacked size.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;
use tenure_core::text;

use crate::formats::recording::readers::file::TRUNCATED_FILE_HINT;
use crate::sys::error::{Error, Result};
use crate::sys::files;

const MAX_BYTES: u64 = 256 << 20;

/// A JSON object whose fields are parsed only when they are asked for.
#[derive(Default, Deserialize)]
pub struct LazyObject<'a>(#[serde(borrow)] HashMap<String, &'a RawValue>);

impl<'a> LazyObject<'a> {
    pub fn raw(&self, key: &str) -> Option<&'a RawValue> {
        self.0.get(key).copied()
    }

    /// `None` if the field is missing or has another type.
    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?.get()).ok()
    }

    pub fn text(&self, key: &str) -> String {
        self.get(key).unwrap_or_default()
    }

    pub fn object(&self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }
}

pub struct Archive {
    path: PathBuf,
    zip: zip::ZipArchive<File>,
    remaining_bytes: u64,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::file("read", path))?;
        let zip = zip::ZipArchive::new(file).map_err(|error| {
            let problem = format!("this is not a complete zip archive: {error}");
            Error::input(path, None, problem, TRUNCATED_FILE_HINT)
        })?;
        Ok(Self { path: path.to_owned(), zip, remaining_bytes: MAX_BYTES })
    }

    pub fn entry_names(&self, ending: &str) -> Vec<String> {
        let all = self.zip.file_names().flatten().map(String::from);
        let mut names: Vec<String> = all.filter(|name| name.ends_with(ending)).collect();
        names.sort();
        names
    }

    /// An archive's declared size may be false, so the unpacked bytes are counted too.
    pub fn for_each_line(
        &mut self,
        name: &str,
        mut visit: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let damaged = |problem: &str| {
            let problem = format!("{} {problem}", text::excerpt(name, 80));
            Error::input(&self.path, None, problem, TRUNCATED_FILE_HINT)
        };
        let unreadable = |error: std::io::Error| damaged(&format!("cannot be read: {error}"));
        let too_large = || damaged("would unpack to more than 256 MB");
        let entry =
            self.zip.by_name(name).map_err(|error| damaged(&format!("cannot be read: {error}")))?;
        if entry.size() > self.remaining_bytes {
            return Err(too_large());
        }
        let mut reader = BufReader::new(entry.take(self.remaining_bytes + 1));
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line).map_err(unreadable)? > 0 {
            self.remaining_bytes =
                self.remaining_bytes.checked_sub(line.len() as u64).ok_or_else(too_large)?;
            visit(&String::from_utf8_lossy(&line))?;
            line.clear();
        }
        Ok(())
    }

    /// Visits the JSON lines of every entry with this ending. A DOM snapshot that cannot be parsed
    /// does not spoil the rest, and is passed as `None`.
    pub fn for_each_event(
        &mut self,
        ending: &str,
        mut visit: impl FnMut(Option<LazyObject>) -> Result<()>,
    ) -> Result<()> {
        let path = self.path.clone();
        for name in self.entry_names(ending) {
            let mut number = 0;
            self.for_each_line(&name, |line| {
                number += 1;
                match serde_json::from_str(line.trim_end()) {
                    Ok(event) => visit(Some(event)),
                    Err(_) if line.trim().is_empty() => Ok(()),
                    Err(_) if line.starts_with(r#"{"type":"frame-snapshot""#) => visit(None),
                    Err(error) => {
                        let place = format!("line {number} of {}", text::excerpt(&name, 80));
                        let problem = format!("{place}: {}", files::describe_json_error(&error));
                        Err(Error::input(&path, None, problem, TRUNCATED_FILE_HINT))
                    }
                }
            })?;
        }
        Ok(())
    }
}
