//! Tests of which locators are generated, in what order, and which may replace a selector.

use super::*;
use crate::dom::aria;

#[test]
fn names_come_before_scopes_and_test_ids_and_those_before_roles_alone() {
    let page = aria::parse("- dialog \"Edit\":\n  - button \"Save\":\n    - /data-qa: save", None);
    let generator =
        LocatorGenerator { page: &page, test_id_attribute: "data-qa", typed_values: &[] };
    let all: Vec<String> =
        generator.for_action(1).iter().map(|each| each.locator.to_string()).collect();
    let positions = [
        "getByRole('button', { name: 'Save' })",
        "getByText('Save')",
        "getByRole('dialog', { name: 'Edit' }).getByRole('button', { name: 'Save' })",
        "getByTestId('save')",
        "getByRole('dialog').getByRole('button')",
        "getByRole('button')",
    ]
    .map(|code| all.iter().position(|each| each.trim_start_matches("page.") == code).expect(code));
    assert!(positions.is_sorted(), "{all:#?}");
}

#[test]
fn a_replacement_must_fail_wherever_its_selector_would() {
    use crate::matcher::ActionKind::{Click, Presence, Text};

    for (action_kind, selector, role, name, is_kept) in [
        (Click, "#save", "button", Some("Saved"), true),
        (Click, "#save", "button", None, false),
        (Click, "#save, #store", "button", Some("Saved"), false),
        (Click, "#save:enabled", "button", Some("Saved"), false),
        (Presence, "#error", "alert", None, false),
        (Text, "#title", "heading", None, true),
        (Text, "#title", "heading", Some("Saved"), false),
        (Text, "li:first-child", "listitem", None, false),
    ] {
        let action_kind = Some(action_kind);
        let call = equivalence::LocatorUse {
            action_kind,
            is_subject: true,
            text: "Saved",
            ..Default::default()
        };
        let old = LocatorPart::Selector(selector.into()).into();
        let new = LocatorPart::role(role, name.map(|name| TextMatch::Exact(name.into()))).into();
        assert_eq!(call.keeps_meaning(&old, &new), is_kept, "{old} as {new}");
    }
}

#[test]
fn a_control_that_appears_is_a_better_signal_than_a_text_that_goes() {
    let before = aria::parse("- paragraph: Loading", None);
    let after = aria::parse("- button \"Save\"", None);
    let all = ready_signals::ready_signals(&before, &after, false);
    let index = |text: &str, disappears: bool| {
        let has_text = |locator: &Locator| locator.to_string().contains(text);
        all.iter().position(|it| has_text(&it.locator) && it.disappears == disappears).expect(text)
    };
    assert!(index("Save", false) < index("Loading", true));
}

#[test]
fn each_configured_attribute_gives_a_test_id() {
    let page = aria::parse("- button:\n  - /data-qa: save\n  - /data-testid: other", None);
    let by_test_id = Locator::from(LocatorPart::TestId(TextMatch::Exact("save".into())));
    for (test_id_attribute, selector) in [
        ("data-qa", r#"[data-qa="save"]"#),
        ("data-pw, data-qa", r#":is([data-pw="save"], [data-qa="save"])"#),
    ] {
        let generator = LocatorGenerator { page: &page, test_id_attribute, typed_values: &[] };
        assert_eq!(generator.for_action(0)[0].locator, by_test_id);
        assert_eq!(css::to_selector(&by_test_id, test_id_attribute).unwrap(), selector);
    }
}
