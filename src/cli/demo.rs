//! `tenure demo`: prints the result of each stage as it finishes.

use std::path::Path;

use serde_json::json;

use super::args::DemoArguments;
use super::console::Console;
use super::graduate::{self, GraduationOutcome};
use super::output::{Output, Printer};
use super::{heal, interruptible};
use crate::commands::demo::{self, DemoEvent};
use crate::sys::files;

pub async fn run(
    command: &DemoArguments,
    folder: &Path,
    console: &Console,
    is_text: bool,
) -> Output {
    let mut out = Printer::new();
    let mut outcomes = Vec::new();
    let mut heals = Vec::new();
    let on_event = |event: DemoEvent| {
        let text = match event {
            DemoEvent::Message(text) => text,
            DemoEvent::Graduated(graduated) => {
                let test = files::read_text(&graduated.test).unwrap_or_default();
                outcomes.push(GraduationOutcome { recording: None, result: Ok(*graduated) });
                format!("{}\n{test}", graduate::to_output(&outcomes, folder).text)
            }
            DemoEvent::Healed(healed) => {
                let output = heal::heal_output(&healed, &healed.root);
                heals.push(output.json);
                output.text
            }
        };
        if is_text {
            console.suspend_spinner(|| {
                out.text(&format!("{text}\n"));
                out.flush();
            });
        }
    };
    let ended = interruptible(demo::run(command.folder.as_deref(), console, on_event)).await;
    let printed = outcomes.len();
    outcomes
        .extend(ended.err().map(|error| GraduationOutcome { recording: None, result: Err(error) }));
    let mut json = graduate::to_output(&outcomes, folder).json;
    json["heals"] = json!(heals);
    let rest = Output { json, ..graduate::to_output(&outcomes[printed..], folder) };
    if !is_text {
        return rest;
    }
    console.suspend_spinner(|| {
        out.text(&rest.text);
        out.finish(rest)
    })
}
