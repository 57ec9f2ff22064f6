//! Reads Playwright's `trace.zip`.

mod calls;
mod pages;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tenure_core::flow::{FinalPage, RunMetadata};
use tenure_core::text;

use super::non_blank_string;
use crate::formats::recording::{Recording, TRUNCATED_FILE_HINT};
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// The limit on the total unpacked size of one archive.
const MAX_BYTES: u64 = 256 << 20;

pub struct Trace {
    path: PathBuf,
    archive: zip::ZipArchive<File>,
    remaining_bytes: u64,
    /// The events of all `*.trace` entries.
    events: Vec<Value>,
}

/// A call to the browser.
pub struct TracedCall<'a> {
    pub id: &'a str,
    pub class: &'a str,
    pub method: &'a str,
    pub params: &'a Value,
    pub error: Option<String>,
}

pub fn is_zip(path: &Path) -> bool {
    let mut start = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"PK\x03\x04"
}

impl Trace {
    pub fn is_trace_archive(path: &Path) -> bool {
        Self::open_archive(path).is_ok_and(|trace| !trace.entry_names(".trace").is_empty())
    }

    fn open_archive(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::file("read", path))?;
        let archive = zip::ZipArchive::new(file).map_err(|error| {
            Error::input(
                path,
                None,
                format!("this is not a complete zip archive: {error}"),
                TRUNCATED_FILE_HINT,
            )
        })?;
        Ok(Self { path: path.to_owned(), archive, remaining_bytes: MAX_BYTES, events: Vec::new() })
    }

    pub fn open(path: &Path) -> Result<Self> {
        let mut trace = Self::open_archive(path)?;
        trace.events = trace.read_json_lines(".trace")?;
        if trace.events_of_type("context-options").next().is_none() {
            return Err(Error::input(
                path,
                None,
                "this archive holds no Playwright trace",
                "Pass a trace.zip, as `--trace on` writes it.",
            ));
        }
        Ok(trace)
    }

    fn entry_names(&self, ending: &str) -> Vec<String> {
        let mut names: Vec<String> = self
            .archive
            .file_names()
            .flatten()
            .map(|name| name.to_string())
            .filter(|name| name.ends_with(ending))
            .collect();
        names.sort();
        names
    }

    /// An archive's declared size may be false, so the unpacked bytes are counted too.
    fn read_entry(&mut self, name: &str) -> Result<String> {
        let damaged = |problem: String| {
            Error::input(
                &self.path,
                None,
                format!("{} {problem}", text::excerpt(name, 80)),
                TRUNCATED_FILE_HINT,
            )
        };
        let too_large = || damaged("would unpack to more than 256 MB".to_owned());
        let entry = self
            .archive
            .by_name(name)
            .map_err(|error| damaged(format!("cannot be read: {error}")))?;
        (entry.size() <= self.remaining_bytes).then_some(()).ok_or_else(too_large)?;
        let mut bytes = Vec::new();
        entry
            .take(self.remaining_bytes + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| damaged(format!("cannot be read: {error}")))?;
        self.remaining_bytes =
            self.remaining_bytes.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A snapshot nested too deeply for the JSON parser is replaced by a `lost-snapshot` event.
    fn read_json_lines(&mut self, ending: &str) -> Result<Vec<Value>> {
        let mut all = Vec::new();
        for name in self.entry_names(ending) {
            for (line, number) in
                self.read_entry(&name)?.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty())
            {
                match serde_json::from_str(line) {
                    Ok(event) => all.push(event),
                    Err(_) if line.starts_with(r#"{"type":"frame-snapshot""#) => {
                        all.push(serde_json::json!({ "type": "lost-snapshot" }))
                    }
                    Err(error) => {
                        let problem = format!(
                            "line {number} of {}: {}",
                            text::excerpt(&name, 80),
                            files::describe_json_error(&error)
                        );
                        return Err(Error::input(&self.path, None, problem, TRUNCATED_FILE_HINT));
                    }
                }
            }
        }
        Ok(all)
    }

    fn events_of_type(&self, kind: &'static str) -> impl DoubleEndedIterator<Item = &Value> {
        self.events.iter().filter(move |event| event["type"] == kind)
    }

    pub fn context_option(&self, name: &str) -> Option<String> {
        self.events_of_type("context-options").find_map(|context| {
            non_blank_string(&context["options"][name]).or(non_blank_string(&context[name]))
        })
    }

    /// The error that failed the test. Errors that the test caught are ignored.
    pub fn failure(&self) -> Option<String> {
        let message = text::strip_ansi(
            self.events_of_type("error").next()?["message"].as_str().unwrap_or_default(),
        );
        Some(text::excerpt(message.lines().next().unwrap_or_default(), 160))
    }

    /// The browser calls, ordered by start time.
    pub fn calls(&self) -> Vec<TracedCall<'_>> {
        let (mut errors, mut logs) = (HashMap::new(), HashMap::<&str, String>::new());
        for event in &self.events {
            let id = event["callId"].as_str().unwrap_or_default();
            errors.extend(
                event["error"]["message"]
                    .as_str()
                    .filter(|_| event["type"] == "after")
                    .map(|message| (id, message)),
            );
            if let Some(line) = event["message"].as_str().filter(|_| event["type"] == "log") {
                *logs.entry(id).or_default() += &format!("\n  - {line}");
            }
        }
        let mut all: Vec<&Value> = self
            .events_of_type("before")
            .filter(|event| event["class"].as_str().is_some_and(|class| class != "Test"))
            .collect();
        all.sort_by(|a, b| {
            a["startTime"]
                .as_f64()
                .unwrap_or_default()
                .total_cmp(&b["startTime"].as_f64().unwrap_or_default())
        });
        let each = all.into_iter().map(|event| {
            let [id, step, class, method] = ["callId", "stepId", "class", "method"]
                .map(|key| event[key].as_str().unwrap_or_default());
            let error = errors.get(id).or(errors.get(step).filter(|_| method == "expect"));
            let error = error.map(|message| {
                format!("{message}\nCall log:{}", logs.get(id).map_or("", String::as_str))
            });
            TracedCall { id, class, method, params: &event["params"], error }
        });
        each.collect()
    }

    pub(in crate::formats::recording) fn to_recording(&self) -> Result<Recording> {
        let context = self.events_of_type("context-options").next().unwrap_or(&Value::Null);
        let end = self
            .events_of_type("after")
            .filter_map(|event| event["endTime"].as_f64())
            .reduce(f64::max);
        let page = self
            .last_document()
            .map(|document| FinalPage { text: Some(document.text()), url: Some(document.url) });
        let facts = RunMetadata {
            goal: self
                .context_option("title")
                .and_then(|title| Some(title.split_once(" › ")?.1.to_owned())),
            started: context["wallTime"]
                .as_f64()
                .and_then(|time| jiff::Timestamp::from_millisecond(time as i64).ok()),
            seconds: end
                .zip(context["monotonicTime"].as_f64())
                .map(|(end, start)| (end - start) / 1000.0),
            page: page.unwrap_or_default(),
            ..RunMetadata::default()
        };
        let failure = self.failure().map(|error| format!("its test failed: {error}"));
        Ok(Recording { facts, failure, ..calls::read(self)?.into() })
    }
}
