//! Which of an agent's steps are needless.

use tenure_core::flow::executed::{ExecutedStep, StepEffect};
use tenure_core::flow::{Action, ElementAction, prune, sign_in};
use tenure_core::secrets::Secrets;

use super::{click, fill, flow, page};

fn calls(steps: Vec<ExecutedStep>, has_fresh_state: bool) -> Vec<usize> {
    prune::prune(steps, has_fresh_state).0.iter().map(|step| step.call).collect()
}

#[test]
fn a_wrong_password_goes_even_if_the_right_one_is_sent_another_way_and_no_error_is_understood() {
    let form = "- textbox \"Passwort\" [ref=password]\n- button \"Weiter\" [ref=go]";
    let again = format!("{form}\n- paragraph: Leider nein");
    let steps = flow(
        form,
        &[
            ("password", fill("<secret>A</secret>"), form),
            ("go", click(), &again),
            ("password", fill("<secret>B</secret>"), &again),
            ("password", ElementAction::Press("Enter".into()), "- heading: Start"),
        ],
    );
    assert_eq!(sign_in::wrong_passwords(&steps, &Secrets::default()), ["<secret>A</secret>"]);
    assert_eq!(calls(steps, false), [3, 4]);
}

#[test]
fn adding_one_item_after_another_is_no_correction() {
    let form = "- textbox \"Task\" [ref=task]\n- button \"Add\" [ref=add]";
    let add = |name| [("task", fill(name), form), ("add", click(), form)];
    assert_eq!(calls(flow(form, &[add("Weed"), add("Water")].concat()), true), [1, 2, 3, 4]);
}

#[test]
fn a_visited_page_is_dropped_only_if_fresh_state_can_show_it_to_be_needless() {
    let open = |call, from: &str, to: &str| {
        let effect =
            StepEffect { before: page(from, ""), after: page(to, ""), ..Default::default() };
        ExecutedStep::new(call, Action::Goto(to.to_owned()), effect)
    };
    let steps = vec![open(1, "/start", "/activate"), open(2, "/activate", "/")];
    assert_eq!(calls(steps.clone(), false), [1, 2]);
    assert_eq!(calls(steps, true), [2]);
}
