//! Describes each executed step in one plain sentence.

use tenure_core::flow::executed::{ExecutedStep, LocatedElement};
use tenure_core::flow::{Action, Click, DialogAnswer, ElementAction, OptionChoice};
use tenure_core::text::quoted;

pub fn describe_step(done: &ExecutedStep) -> String {
    let action = match &done.action {
        Action::Goto(url) => format!("Open {}", quoted(url)),
        Action::Press(key) => format!("Press {key}"),
        Action::Type(text) => format!("Type {}", quoted(text)),
        Action::Code(_) => "Run the recorded code (kept verbatim)".to_owned(),
        Action::On(target, gesture) => describe_gesture(&target.describe(), gesture),
        other => other.summary(LocatedElement::describe),
    };
    let action = match &done.chosen_files {
        Some(paths) => format!("{action} and choose {}", describe_files(paths)),
        None => action,
    };
    done.dialogs.iter().fold(action, |sentence, answer| {
        format!("{sentence} and {}", describe_dialog_answer(answer))
    })
}

fn describe_files(paths: &[String]) -> String {
    let all: Vec<String> = paths.iter().map(|path| quoted(path)).collect();
    if all.is_empty() { "no file".to_owned() } else { all.join(" and ") }
}

fn describe_gesture(element: &str, gesture: &ElementAction) -> String {
    match gesture {
        ElementAction::Click(click) if !click.modifiers.is_empty() => {
            format!("{} {element} holding {}", gesture.verb(), click.modifiers.join("+"))
        }
        ElementAction::Click(Click { position: Some((x, y)), .. }) => {
            format!("{} {element} at {x}, {y}", gesture.verb())
        }
        ElementAction::Upload(paths) => format!("Upload {} to {element}", describe_files(paths)),
        ElementAction::Fill(text) if text.is_empty() => format!("Clear {element}"),
        ElementAction::Fill(text) => format!("Fill {element} with {}", quoted(text)),
        ElementAction::Type(text) => format!("Type {} into {element}", quoted(text)),
        ElementAction::Press(key) => format!("Press {key} in {element}"),
        ElementAction::Select(choices) if choices.is_empty() => {
            format!("Select nothing in {element}")
        }
        ElementAction::Select(choices) => {
            format!(
                "Select {} in {element}",
                choices.iter().map(describe_option).collect::<Vec<_>>().join(" and ")
            )
        }
        ElementAction::Evaluate(_) => format!("{} {element} (kept verbatim)", gesture.verb()),
        _ => format!("{} {element}", gesture.verb()),
    }
}

fn describe_option(choice: &OptionChoice) -> String {
    match choice {
        OptionChoice::Label(text) | OptionChoice::ValueOrLabel(text) => quoted(text),
        OptionChoice::Value(value) => format!("the option with the value {}", quoted(value)),
        OptionChoice::Index(index) => format!("option {}", index + 1),
    }
}

fn describe_dialog_answer(answer: &DialogAnswer) -> String {
    match answer {
        DialogAnswer { accept: true, text: Some(text) } => {
            format!("answer the dialog with {}", quoted(text))
        }
        DialogAnswer { accept: true, .. } => "accept the dialog".to_owned(),
        DialogAnswer { accept: false, .. } => "dismiss the dialog".to_owned(),
    }
}
