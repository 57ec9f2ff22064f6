//! Tests of the order in which locators are generated.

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
