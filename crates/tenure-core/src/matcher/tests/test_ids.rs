//! Tests that every rule honours the configured test id attributes as it does `data-testid`.

use super::{expected_node, page};
use crate::locator::{Locator, LocatorPart, TextMatch};
use crate::matcher::identify::{MentionAction, MentionResolver};
use crate::matcher::{ActionKind, Fingerprinter, LocatorIntent, MatchContext, MatchOutcome};
use crate::mention::{ElementMention, MentionKind, MentionName};

/// The setting, and the attribute that the page uses.
const SETTINGS: [(&str, &str); 4] = [
    ("data-testid", "data-testid"),
    ("data-qa", "data-qa"),
    ("data-qa,data-pw", "data-pw"),
    ("qa, data-testid", "qa"),
];

fn test_id(value: &str) -> LocatorPart {
    LocatorPart::TestId(TextMatch::Exact(value.into()))
}

/// Asserts that a click finds the element with `meant=yes`, or none if there is none, under each
/// setting. `ID` stands for the attribute.
#[track_caller]
fn check(parts: &[LocatorPart], outline: &str) {
    for (test_id_attribute, name) in SETTINGS {
        let page = page(&outline.replace("ID", name).replace(';', "\n"));
        let parts = parts.iter().map(|part| part.map_texts(&|text| text.replace("ID", name)));
        let intent = LocatorIntent::new(&Locator(parts.collect()), ActionKind::Click);
        let fingerprinter =
            Fingerprinter { page: &page, test_id_attribute, dynamic_values: &[], locator: "" };
        let found = match MatchContext::new(&intent, &fingerprinter, None).find_element(None) {
            MatchOutcome::Safe(found) => Some(found.elements[0]),
            _ => None,
        };
        assert_eq!(found, expected_node(&page), "{test_id_attribute}");
    }
}

#[test]
fn a_renamed_test_id_is_followed() {
    check(&[test_id("save-draft")], "button meant=yes ID=saveDraft \"Keep");
}

#[test]
fn a_container_with_a_similar_test_id_does_not_replace_the_scope() {
    let button = LocatorPart::role("button", Some(TextMatch::Loose("Verify".into())));
    let parts = [test_id("billing-address"), button];
    check(&parts, "div ID=shipping-address; button \"Verify");
    check(&parts, "div ID=billingAddress; button meant=yes \"Verify");
}

#[test]
fn a_test_id_is_not_a_state() {
    let selector = LocatorPart::Selector("[ID=pending-invites]".into());
    check(&[selector], "button meant=yes id=pendingInvites \"Show");
}

#[test]
fn a_sentence_finds_a_test_id() {
    let mut mention = ElementMention::new(MentionKind::Any, Some("save"));
    mention.segments[0].name = Some(MentionName::TestId(TextMatch::Exact("save".into())));
    for (test_id_attribute, name) in SETTINGS {
        let page = page(&format!("button \"Other\nbutton meant=yes {name}=save \"Keep"));
        let found = MentionResolver { page: &page, test_id_attribute, is_lenient: false }
            .find(&mention, MentionAction::Click);
        assert_eq!(found, [expected_node(&page).unwrap()], "{test_id_attribute}");
    }
}
