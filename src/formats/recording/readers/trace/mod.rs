//! Reads Playwright's `trace.zip` one event at a time, and keeps only what is used.

mod archive;
mod calls;
mod document;
mod snapshots;
#[cfg(test)]
mod tests;
mod visible_text;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use archive::{Archive, LazyObject};
use document::TraceDocument;
use serde_json::Value;
use snapshots::Snapshots;
use tenure_core::flow::{FinalPage, RunMetadata};
use tenure_core::text;

use super::values::{from_epoch_ms, non_blank};
use super::{Recording, RecordingFile};
use crate::sys::error::{Error, Result};

/// The parameters of these classes' calls hold network payloads, which are never used.
const NETWORK_CLASSES: [&str; 3] = ["Route", "WebSocketRoute", "APIRequestContext"];

/// In the traces of Playwright 1.39, only its steps show that a test failed.
const FIRST_VERSION_WITH_ERRORS: u64 = 6;

pub struct Trace {
    archive: Archive,
    events: Events,
}

#[derive(Default)]
struct Events {
    contexts: Vec<Value>,
    calls: Vec<CallStart>,
    /// By call id, as are `logs` and `assertions`.
    errors: HashMap<String, String>,
    logs: HashMap<String, String>,
    assertions: HashSet<String>,
    failure: Option<String>,
    /// The error of a step after which the test did not go on.
    final_step_error: Option<String>,
    end_time: Option<f64>,
    snapshots: Snapshots,
}

struct CallStart {
    id: String,
    step_id: String,
    class: String,
    method: String,
    time: f64,
    params_json: String,
}

/// A call to the browser.
pub struct TracedCall<'a> {
    pub id: &'a str,
    pub class: &'a str,
    pub method: &'a str,
    pub params: Value,
    pub error: Option<String>,
}

pub fn detect(file: &RecordingFile) -> bool {
    file.is_zip && Archive::open(&file.path).is_ok_and(|zip| !zip.entry_names(".trace").is_empty())
}

pub fn read(file: &RecordingFile) -> Result<Recording> {
    let mut trace = Trace::open(&file.path)?;
    let sheets = trace.style_sheets()?;
    let Events { contexts, calls, end_time, snapshots, .. } = &trace.events;
    file.check_call_count(calls.len())?;
    let title = trace.context_option("title").unwrap_or_default();
    let start_time = contexts[0]["monotonicTime"].as_f64();
    let page = snapshots
        .last()
        .map(|last| FinalPage { text: Some(last.visible_text(&sheets)), url: Some(last.url) });
    let metadata = RunMetadata {
        goal: title.split_once(" › ").map(|(_, titles)| titles.to_owned()),
        started: contexts[0]["wallTime"].as_f64().and_then(from_epoch_ms),
        seconds: end_time.zip(start_time).map(|(end, start)| (end - start) / 1000.0),
        page: page.unwrap_or_default(),
        ..RunMetadata::default()
    };
    let failure = trace.failure().map(|error| format!("its test failed: {error}"));
    Ok(Recording { metadata, failure, ..calls::read(file, &trace)?.into() })
}

impl Events {
    fn add(&mut self, event: &LazyObject) -> Result<()> {
        let id = event.text("callId");
        match &*event.text("type") {
            "context-options" => {
                let keys = [
                    "version",
                    "options",
                    "title",
                    "testIdAttributeName",
                    "wallTime",
                    "monotonicTime",
                ];
                let fields = keys.map(|key| (key, event.get::<Value>(key).unwrap_or_default()));
                self.contexts.push(Value::from_iter(fields));
            }
            "before"
                if let Some(class) = event.get::<String>("class")
                    && class != "Test" =>
            {
                let method = event.text("method");
                if method == "expect" {
                    self.assertions.insert(id.clone());
                }
                let params = event.raw("params").filter(|_| !NETWORK_CLASSES.contains(&&*class));
                self.calls.push(CallStart {
                    id,
                    step_id: event.text("stepId"),
                    class,
                    method,
                    time: event.get("startTime").unwrap_or_default(),
                    params_json: params.map(|json| json.get().to_owned()).unwrap_or_default(),
                });
            }
            "before" if event.raw("parentId").is_none() && !id.starts_with("hook@") => {
                self.final_step_error = None
            }
            "log" => {
                *self.logs.entry(id).or_default() += &format!("\n  - {}", event.text("message"))
            }
            "after" => {
                self.end_time =
                    self.end_time.into_iter().chain(event.get("endTime")).reduce(f64::max);
                if let Some(error) = event.get::<LazyObject>("error") {
                    if !id.starts_with("call@") {
                        self.final_step_error = Some(error.text("message"));
                    }
                    self.errors.insert(id, error.text("message"));
                } else if !self.assertions.contains(&id) {
                    // Only an assertion can still fail, through the test's step.
                    self.logs.remove(&id);
                }
            }
            "error" if self.failure.is_none() => self.failure = Some(event.text("message")),
            "frame-snapshot" => self.snapshots.add(&event.object("snapshot"))?,
            _ => {}
        }
        Ok(())
    }
}

impl Trace {
    pub fn open(path: &Path) -> Result<Self> {
        let mut archive = Archive::open(path)?;
        let mut events = Events::default();
        archive.for_each_event(".trace", |event| {
            events.snapshots.has_gap |= event.is_none();
            events.add(&event.unwrap_or_default())
        })?;
        if events.contexts.is_empty() {
            let fix = "Pass a trace.zip, as `--trace on` writes it.";
            return Err(Error::input(path, None, "this archive holds no Playwright trace", fix));
        }
        events.calls.sort_by(|a, b| a.time.total_cmp(&b.time));
        Ok(Self { archive, events })
    }

    pub fn context_option(&self, name: &str) -> Option<String> {
        let option =
            |context: &Value| non_blank(&context["options"][name]).or(non_blank(&context[name]));
        self.events.contexts.iter().find_map(option)
    }

    /// The error that failed the test. Errors that the test caught are ignored.
    pub fn failure(&self) -> Option<String> {
        let Events { contexts, failure, final_step_error, .. } = &self.events;
        let is_old =
            contexts[0]["version"].as_u64().is_some_and(|it| it < FIRST_VERSION_WITH_ERRORS);
        let message =
            text::strip_ansi(failure.as_ref().or(final_step_error.as_ref().filter(|_| is_old))?);
        Some(text::excerpt(message.lines().next().unwrap_or_default(), 160))
    }

    /// The browser calls, ordered by start time.
    pub fn calls(&self) -> Vec<TracedCall<'_>> {
        let Events { calls, errors, logs, .. } = &self.events;
        let traced =
            calls.iter().map(|CallStart { id, step_id, class, method, params_json, .. }| {
                let error = errors.get(id).or(errors.get(step_id).filter(|_| method == "expect"));
                let log = logs.get(id).map_or("", String::as_str);
                let error = error.map(|message| format!("{message}\nCall log:{log}"));
                let params = serde_json::from_str(params_json).unwrap_or_default();
                TracedCall { id, class, method, params, error }
            });
        traced.collect()
    }

    /// The page when an action found its element, or after an assertion passed.
    pub fn document_for_call(&self, call: &str, is_assertion: bool) -> Option<TraceDocument> {
        let phases: &[&str] =
            if is_assertion { &["after"] } else { &["action", "input", "before"] };
        phases
            .iter()
            .find_map(|phase| self.events.snapshots.find(call, phase))
            .and_then(|index| self.events.snapshots.document(index))
    }

    /// The recorded style sheets, keyed by URL.
    pub fn style_sheets(&mut self) -> Result<HashMap<String, String>> {
        let mut entries = Vec::new();
        self.archive.for_each_event(".network", |event| {
            let exchange = event.unwrap_or_default().object("snapshot");
            let content = exchange.object("response").object("content");
            let entry: String =
                content.get("_file").unwrap_or(format!("resources/{}", content.text("_sha1")));
            if entry.ends_with(".css") {
                entries.push((exchange.object("request").text("url"), entry));
            }
            Ok(())
        })?;
        let mut sheets = HashMap::new();
        for (url, entry) in entries {
            let mut sheet = String::new();
            let append = |line: &str| {
                sheet += line;
                Ok(())
            };
            if !sheets.contains_key(&url) && self.archive.for_each_line(&entry, append).is_ok() {
                sheets.insert(url, sheet);
            }
        }
        Ok(sheets)
    }
}
