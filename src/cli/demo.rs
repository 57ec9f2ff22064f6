//! `tenure demo`: prints each act of the story as it ends.

use std::io::Write;
use std::path::Path;

use serde_json::json;

use super::arguments::DemoArguments;
use super::console::Console;
use super::graduation::{self, Outcome};
use super::output::Output;
use super::{interruptible, suite};
use crate::commands::demo::{self, Act};
use crate::sys::files;

pub async fn run(
    command: &DemoArguments,
    folder: &Path,
    console: &Console,
    is_text: bool,
) -> Output {
    let (mut outcomes, mut heals) = (Vec::new(), Vec::new());
    let tell = |act: Act| {
        let text = match act {
            Act::Told(text) => text,
            Act::Graduated(graduated) => {
                let test = files::read_text(&graduated.test).unwrap_or_default();
                outcomes.push(Outcome { recording: None, result: Ok(*graduated) });
                format!("{}\n{test}", graduation::output(&outcomes, folder).text)
            }
            Act::Healed(healed) => {
                let output = suite::healed(&healed, &healed.root);
                heals.push(output.json);
                output.text
            }
        };
        if is_text {
            let _ = console.aside(|| writeln!(std::io::stdout(), "{text}"));
        }
    };
    let ended = interruptible(demo::run(command.folder.as_deref(), console, tell)).await;
    let told = outcomes.len();
    outcomes.extend(ended.err().map(|error| Outcome { recording: None, result: Err(error) }));
    let mut json = graduation::output(&outcomes, folder).json;
    json["heals"] = json!(heals);
    Output { json, ..graduation::output(&outcomes[told..], folder) }
}
