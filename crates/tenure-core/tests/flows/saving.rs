//! A flow's writes: which one is its own, whether it failed, and where the page shows what it saved.

use tenure_core::flow::executed::{ExecutedStep, StepRequest};
use tenure_core::flow::{ElementAction, OptionChoice, responses};
use tenure_core::oracle::faults::Fault;
use tenure_core::oracle::{self, Oracle, saved};
use tenure_core::text::volatile::BrowserTime;
use tenure_core::unique;

use super::{click, expect_text, fill, flow};

const FORM: &str = "- textbox \"Title\" [ref=title]\n- textbox \"Slug\" [ref=slug]\n\
    - combobox \"Light\" [ref=light]\n- button \"Save\" [ref=save]";

fn post(path: &str, body: &str, status: u16) -> StepRequest {
    StepRequest {
        method: "POST".to_owned(),
        url: format!("http://localhost{path}"),
        body: body.to_owned(),
        status: Some(status),
        in_background: true,
        ..StepRequest::default()
    }
}

fn with_writes(mut steps: Vec<ExecutedStep>, writes: &[StepRequest]) -> Vec<ExecutedStep> {
    let effect = &mut steps.last_mut().unwrap().effect;
    effect.status = writes.iter().filter_map(|write| write.status).max().unwrap();
    effect.writes = writes.to_vec();
    steps
}

/// Fills in the form and saves it, which leads to `result`.
fn plant(status: u16, result: &str) -> Vec<ExecutedStep> {
    let shade = ElementAction::Select(vec![OptionChoice::Label("Shade".to_owned())]);
    let steps = [
        ("title", fill("Wood fern"), FORM),
        ("slug", fill("wood-fern"), FORM),
        ("light", shade, FORM),
        ("save", click(), result),
    ];
    with_writes(flow(FORM, &steps), &[post("/plants", "title=Wood+fern&slug=wood-fern", status)])
}

fn saved_locators(steps: &[ExecutedStep]) -> Vec<String> {
    let today = BrowserTime { month: 1, day: 1, minute: 0 };
    let first = |value: saved::SavedValue| value.locators(steps, false, today).into_iter().next();
    let all = saved::values(steps).into_iter().filter_map(first).chain(saved::new_state(steps));
    all.map(|locator| locator.to_string()).collect()
}

#[test]
fn a_choice_is_checked_in_the_flows_own_row_and_not_in_a_toast_or_another_row() {
    let other =
        "- main:\n  - status: Saved Wood fern\n  - row:\n    - text: Moss\n    - text: Shade";
    assert_eq!(saved_locators(&plant(200, other)), [""; 0]);
    assert_eq!(
        saved_locators(&plant(
            200,
            &format!("{other}\n  - row:\n    - text: Wood fern\n    - text: Shade")
        )),
        [
            "page.getByRole('row', { name: 'Wood fern' })",
            "page.getByRole('row', { name: 'Wood fern' }).getByText('Shade', { exact: true })",
        ]
    );
}

#[test]
fn a_state_is_checked_if_it_echoes_the_control_or_replaces_another() {
    for (control, old, new) in
        [("Archive note", "Some words, and more.", "Archived"), ("Ship", "Packed", "In transit")]
    {
        let page =
            |state| format!("- main:\n  - paragraph: {state}\n  - button \"{control}\" [ref=go]");
        let steps = with_writes(
            flow(&page(old), &[("go", click(), &page(new))]),
            &[post("/state", "", 200)],
        );
        assert_eq!(saved_locators(&steps), [format!("page.getByText('{new}', {{ exact: true }})")]);
    }
}

#[test]
fn the_awaited_write_is_the_one_with_the_typed_text_and_an_id_in_its_path_is_left_open() {
    let replay = |id: &str| {
        let writes = [
            post("/api/metrics", "", 500),
            post("/drafts", "", 200),
            post(&format!("/beds/{id}/plants"), "Wood fern", 201),
        ];
        with_writes(plant(201, ""), &writes)
    };
    let mut steps = replay("otter");
    responses::plan_waits(&mut steps, Some(&replay("heron")));
    let awaited = steps[3].awaited_response.as_ref().unwrap();
    assert_eq!(
        (awaited.describe(), awaited.asserts_status),
        (r#"POST "/beds/…/plants""#.to_owned(), true)
    );
    assert!(oracle::ensure_writes_succeeded(&steps, &Oracle::default()).is_ok());
    assert_eq!(Fault::FailedWrite.step(&steps), Some(3));
}

#[test]
fn a_failed_write_is_accepted_only_as_a_rejection_that_the_flow_checks() {
    let rejection = format!("{FORM}\n- paragraph: Title is taken\n- heading: Plants");
    for (status, expected, is_accepted) in
        [(409, "is taken", true), (409, "Welcome", false), (500, "is taken", false)]
    {
        let oracle = Oracle { success: vec![expect_text(expected)], forbidden: Vec::new() };
        let verdict = oracle::ensure_writes_succeeded(&plant(status, &rejection), &oracle);
        assert_eq!(verdict.is_ok(), is_accepted, "{status} {expected}");
    }
}

#[test]
fn a_rejection_that_the_page_hides_is_never_made_the_expected_status() {
    for (message, is_asserted) in [("Title is taken", true), ("Saved", false)] {
        let mut steps = plant(409, &format!("{FORM}\n- paragraph: {message}"));
        responses::plan_waits(&mut steps, None);
        assert_eq!(Fault::FailedWrite.strengthen(&mut steps), is_asserted, "{message}");
    }
}

#[test]
fn the_value_to_make_unique_is_the_one_that_is_blamed_or_left_over() {
    let clashes = |now: Vec<ExecutedStep>| {
        let first = plant(200, "- paragraph: Wood fern");
        Vec::from_iter(unique::find_clashes(&now, Some(&first), &[]).into_iter().map(|it| it.text))
    };
    assert_eq!(
        clashes(plant(422, &format!("{FORM}\n- alert: Slug must be unique"))),
        ["wood-fern"]
    );
    assert_eq!(clashes(plant(409, FORM)), ["Wood fern"]);
    assert_eq!(
        clashes(plant(200, "- paragraph: Wood fern\n- paragraph: Wood fern")),
        ["Wood fern"]
    );
    assert_eq!(clashes(plant(200, "- paragraph: Wood fern")), [""; 0]);
}
