//! Describes each executed step in one plain sentence.

use tenure_core::flow::executed::{ExecutedStep, LocatedElement};
use tenure_core::flow::{Action, Click, ElementAction, OptionChoice};
use tenure_core::text::quoted;

pub fn describe_step(step: &ExecutedStep) -> String {
    let mut sentence = match &step.action {
        Action::Goto(url) => format!("Open {}", quoted(url)),
        Action::Press(key) => format!("Press {key}"),
        Action::Type(text) => format!("Type {}", quoted(text)),
        Action::Code(_) => "Run the recorded code (kept verbatim)".to_owned(),
        Action::On(target, action) => describe_action(&target.describe(), action),
        other => other.summary(LocatedElement::describe),
    };
    if let Some(paths) = &step.chosen_files {
        sentence += &format!(" and choose {}", describe_files(paths));
    }
    for answer in &step.dialogs {
        sentence += &match (answer.accept, &answer.text) {
            (true, Some(text)) => format!(" and answer the dialog with {}", quoted(text)),
            (true, None) => " and accept the dialog".to_owned(),
            (false, _) => " and dismiss the dialog".to_owned(),
        };
    }
    sentence
}

fn describe_files(paths: &[String]) -> String {
    let all: Vec<String> = paths.iter().map(|path| quoted(path)).collect();
    if all.is_empty() { "no file".to_owned() } else { all.join(" and ") }
}

fn describe_action(element: &str, action: &ElementAction) -> String {
    match action {
        ElementAction::Click(click) if !click.modifiers.is_empty() => {
            format!("{} {element} holding {}", action.verb(), click.modifiers.join("+"))
        }
        ElementAction::Click(Click { position: Some((x, y)), .. }) => {
            format!("{} {element} at {x}, {y}", action.verb())
        }
        ElementAction::Upload(paths) => format!("Upload {} to {element}", describe_files(paths)),
        ElementAction::DropFiles(paths) => format!("Drop {} on {element}", describe_files(paths)),
        ElementAction::Fill(text) if text.is_empty() => format!("Clear {element}"),
        ElementAction::Fill(text) => format!("Fill {element} with {}", quoted(text)),
        ElementAction::Type(text) => format!("Type {} into {element}", quoted(text)),
        ElementAction::Press(key) => format!("Press {key} in {element}"),
        ElementAction::Select(choices) if choices.is_empty() => {
            format!("Select nothing in {element}")
        }
        ElementAction::Select(choices) => {
            let options: Vec<String> = choices.iter().map(describe_option).collect();
            format!("Select {} in {element}", options.join(" and "))
        }
        ElementAction::Evaluate(_) => format!("{} {element} (kept verbatim)", action.verb()),
        _ => format!("{} {element}", action.verb()),
    }
}

fn describe_option(choice: &OptionChoice) -> String {
    match choice {
        OptionChoice::Label(text) | OptionChoice::ValueOrLabel(text) => quoted(text),
        OptionChoice::Value(value) => format!("the option with the value {}", quoted(value)),
        OptionChoice::Index(index) => format!("option {}", index + 1),
    }
}
