//! Writes results to standard output, as text or as JSON values, without secrets.

use std::io::{self, BufWriter, Write};

use serde_json::Value;

use super::Output;
use crate::sys::secrets;

/// The fields that scripts read back: fixed words, ids and paths. A chain has placeholders.
const EXACT_KEYS: &[&str] = &[
    "status",
    "kind",
    "cause",
    "class",
    "rule",
    "severity",
    "verdict",
    "judge",
    "id",
    "time",
    "file",
    "uri",
    "spec",
    "test",
    "chain",
    "recording",
    "shard_file",
    "runId",
    "target",
    "buildId",
];

pub fn redacted(mut value: Value) -> Value {
    secrets::redact_json(&mut value, EXACT_KEYS);
    value
}

pub struct Printer {
    out: BufWriter<io::Stdout>,
    /// Nothing more is written after an error.
    status: io::Result<()>,
}

impl Printer {
    pub fn new() -> Self {
        Self { out: BufWriter::with_capacity(64 << 10, io::stdout()), status: Ok(()) }
    }

    pub fn text(&mut self, text: &str) {
        self.write(|out| out.write_all(secrets::redact_message(text).as_bytes()));
    }

    pub fn document(&mut self, value: &Value) {
        self.write(|out| writeln!(out, "{:#}", redacted(value.clone())));
    }

    /// Prints a value on one line, as part of a document that is streamed.
    pub fn json(&mut self, value: &Value) {
        self.write(|out| Ok(serde_json::to_writer(out, &redacted(value.clone()))?));
    }

    /// Prints an array's item on a line of its own.
    pub fn json_item(&mut self, index: usize, value: &Value) {
        self.text(if index == 0 { "\n    " } else { ",\n    " });
        self.json(value);
    }

    pub fn flush(&mut self) {
        self.write(Write::flush);
    }

    pub fn finish(mut self, output: Output) -> Output {
        self.flush();
        output.after_printing(self.status)
    }

    fn write(&mut self, write: impl FnOnce(&mut BufWriter<io::Stdout>) -> io::Result<()>) {
        if self.status.is_ok() {
            self.status = write(&mut self.out);
        }
    }
}
