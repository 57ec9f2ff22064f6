//! Tests of locators that still find an element. `meant=yes` marks the one that is found.

use super::{baseline_on, expected_node, fingerprinter, intent, page};
use crate::matcher::{ActionKind, Drift, MatchContext};

fn drift(selector: &str, action: ActionKind, old: &str, new: &str) -> Option<Drift> {
    let (page, intent) = (page(new), intent(selector, action));
    let entry = baseline_on(&page, old);
    MatchContext::new(&intent, &fingerprinter(&page), Some(&entry))
        .drift(expected_node(&page).unwrap())
}

#[test]
fn a_position_that_another_field_has_taken_is_reported_with_the_recorded_one() {
    let new = r#"input meant=yes "From;input "To"#;
    let found = drift("input >> nth=0", ActionKind::Fill, r#"input meant=yes "To"#, new).unwrap();
    assert!(found.is_by_chance && found.recorded == Some(2), "{found:?}");
}

#[test]
fn new_wording_stops_a_loose_locator_but_not_an_id() {
    let (old, new) = (r#"button meant=yes id=b "Book"#, r#"button meant=yes id=b "Book and pay"#);
    for (selector, is_by_chance) in [(r#"internal:role=button[name="Book"i]"#, true), ("#b", false)]
    {
        let found = drift(selector, ActionKind::Click, old, new).unwrap();
        assert_eq!((found.is_by_chance, found.is_reworded), (is_by_chance, true));
        assert_eq!(found.reason, r#""Book" is now "Book and pay""#);
    }
}

#[test]
fn other_markup_a_counter_and_todays_first_row_are_no_drift() {
    for (selector, old, new) in [
        (
            "#b",
            r#"h1 "Vans;button meant=yes id=b "Book"#,
            r#"h1 "Fleet;div; a meant=yes id=b "BOOK"#,
        ),
        ("#b", r#"a meant=yes id=b "Inbox (3)"#, r#"a meant=yes id=b "Inbox (4)"#),
        ("#b", r#"a meant=yes id=b "Unread 3"#, r#"a meant=yes id=b "Unread 12"#),
        ("a >> nth=0", r#"li; a meant=yes "Van;li; a "Bus"#, r#"li; a meant=yes "Car;li; a "Van"#),
    ] {
        let found = drift(selector, ActionKind::Click, old, new);
        assert!(found.is_none(), "{new}: {found:?}");
    }
}
