//! Decisions about a replayed flow, on pages that are written as ARIA snapshots.

mod pruning;
mod saving;

use std::sync::Arc;

use tenure_core::dom::{Snapshot, aria};
use tenure_core::flow::executed::{
    AlreadyHeld, ExecutedStep, Expectation, ExpectationSource, StepEffect,
};
use tenure_core::flow::{Action, Check, Click, ElementAction, State};
use tenure_core::locator::{Locator, TextMatch};
use tenure_core::oracle::{self, Oracle};

const FORM: &str = "- heading: Notes\n- button: Save";

fn page(path: &str, outline: &str) -> Arc<Snapshot> {
    Snapshot::new(format!("http://localhost{path}"), aria::parse(outline, None).nodes).into()
}

fn text(text: &str) -> Locator {
    Locator::text(TextMatch::Loose(text.to_owned()))
}

/// A flow whose click on the form's button leads to `result`.
fn saving(result: &str) -> Vec<ExecutedStep> {
    let save = Action::On(text("Save").into(), click());
    let effect =
        StepEffect { before: page("/", FORM), after: page("/saved", result), ..Default::default() };
    vec![ExecutedStep::new(1, save, effect)]
}

/// Steps on the elements with these references, each followed by the page that it leads to.
fn flow(start: &str, steps: &[(&str, ElementAction, &str)]) -> Vec<ExecutedStep> {
    let mut before = page("/", start);
    let execute = |((reference, gesture, outline), call): (&(&str, ElementAction, &str), usize)| {
        let element = before.find_reference(reference).unwrap();
        let action = Action::On(text(&before.label(element)).into(), gesture.clone());
        let after = page("/", outline);
        let before = std::mem::replace(&mut before, after.clone());
        let typed_password = *reference == "password";
        ExecutedStep::new(
            call,
            action,
            StepEffect {
                before,
                after,
                element: Some(element),
                typed_password,
                ..Default::default()
            },
        )
    };
    steps.iter().zip(1..).map(execute).collect()
}

fn click() -> ElementAction {
    ElementAction::Click(Click::default())
}

fn fill(text: &str) -> ElementAction {
    ElementAction::Fill(text.to_owned())
}

/// As from `--expect-text`.
fn expect_text(words: &str) -> Expectation {
    Expectation::new(Check::That(text(words).into(), State::SomeVisible), ExpectationSource::Flag)
}

#[test]
fn a_flag_that_held_at_the_start_is_refused_unless_another_did_not() {
    let mut steps = saving("- heading: Notes\n- paragraph: Note saved");
    let already_held = AlreadyHeld { at_start: true, before_action: true };
    let held = Expectation { already_held, ..expect_text("Notes") };
    let refusal = Oracle::from_steps(&mut steps, vec![held.clone()]).unwrap_err();
    assert!(refusal.reason.contains("already held"), "{refusal:?}");

    let oracle = Oracle::from_steps(&mut steps, vec![held, expect_text("Note saved")]).unwrap();
    assert_eq!(oracle.success.len(), 2);
}

#[test]
fn an_error_alert_is_accepted_only_if_the_expected_text_means_it() {
    for (alert, expected, is_accepted) in [
        ("Error: the note could not be saved", "saved", false),
        ("Error: the note could not be saved", "could not be saved", true),
        ("Invalid title", "Notes", false),
        ("Invalid title", "Invalid title", true),
    ] {
        let steps = saving(&format!("- heading: Notes\n- alert: {alert}"));
        let oracle = Oracle { success: vec![expect_text(expected)], forbidden: Vec::new() };
        let refusal = oracle::standard_forbidden(&steps, &oracle).err();
        assert_eq!(
            refusal.map(|refusal| refusal.reason),
            (!is_accepted).then(|| format!("the flow ends with an error alert: \"{alert}\"")),
            "{expected}"
        );
    }
}

#[test]
fn a_validation_message_is_a_failure_on_the_same_form_and_an_instruction_on_a_new_page() {
    let message = "- paragraph: A title is required";
    assert_eq!(
        oracle::failure_signs(&saving(&format!("{FORM}\n{message}"))),
        [r#"The page says "A title is required""#]
    );
    assert_eq!(oracle::failure_signs(&saving(message)), [""; 0]);
}
