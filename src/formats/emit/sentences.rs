//! One plain sentence for each step.

use tenure_core::flow::course::{Located, Move};
use tenure_core::flow::{Action, Answer, Choice, Click, Gesture};
use tenure_core::text::quoted;

pub fn of(done: &Move) -> String {
    let action = match &done.action {
        Action::Goto(url) => format!("Open {}", quoted(url)),
        Action::Press(key) => format!("Press {key}"),
        Action::Type(text) => format!("Type {}", quoted(text)),
        Action::Code(_) => "Run the recorded code (kept verbatim)".to_owned(),
        Action::On(target, gesture) => on(&target.phrase(), gesture),
        other => other.summary(Located::phrase),
    };
    let action = match &done.chosen_files {
        Some(paths) => format!("{action} and choose {}", files(paths)),
        None => action,
    };
    done.dialogs
        .iter()
        .fold(action, |sentence, answer| format!("{sentence} and {}", answering(answer)))
}

fn files(paths: &[String]) -> String {
    let all: Vec<String> = paths.iter().map(|path| quoted(path)).collect();
    if all.is_empty() { "no file".to_owned() } else { all.join(" and ") }
}

fn on(element: &str, gesture: &Gesture) -> String {
    match gesture {
        Gesture::Click(click) if !click.modifiers.is_empty() => {
            format!("{} {element} holding {}", gesture.verb(), click.modifiers.join("+"))
        }
        Gesture::Click(Click { position: Some((x, y)), .. }) => {
            format!("{} {element} at {x}, {y}", gesture.verb())
        }
        Gesture::Upload(paths) => format!("Upload {} to {element}", files(paths)),
        Gesture::Fill(text) if text.is_empty() => format!("Clear {element}"),
        Gesture::Fill(text) => format!("Fill {element} with {}", quoted(text)),
        Gesture::Type(text) => format!("Type {} into {element}", quoted(text)),
        Gesture::Press(key) => format!("Press {key} in {element}"),
        Gesture::Select(choices) if choices.is_empty() => format!("Select nothing in {element}"),
        Gesture::Select(choices) => {
            format!(
                "Select {} in {element}",
                choices.iter().map(option).collect::<Vec<_>>().join(" and ")
            )
        }
        Gesture::Evaluate(_) => format!("{} {element} (kept verbatim)", gesture.verb()),
        _ => format!("{} {element}", gesture.verb()),
    }
}

fn option(choice: &Choice) -> String {
    match choice {
        Choice::Label(text) | Choice::ValueOrLabel(text) => quoted(text),
        Choice::Value(value) => format!("the option with the value {}", quoted(value)),
        Choice::Index(index) => format!("option {}", index + 1),
    }
}

fn answering(answer: &Answer) -> String {
    match answer {
        Answer { accept: true, text: Some(text) } => {
            format!("answer the dialog with {}", quoted(text))
        }
        Answer { accept: true, .. } => "accept the dialog".to_owned(),
        Answer { accept: false, .. } => "dismiss the dialog".to_owned(),
    }
}
