//! Tests of which outcome each kind of change has. `meant=yes` marks the element to be chosen.

use super::{baseline_on, expected_node, fingerprinter, intent, page};
use crate::matcher::ActionKind::{self, Click, Fill, Presence, Text};
use crate::matcher::MatchContext;
use crate::matcher::Safety::{self, Doubtful, Equivalent, Reworded, Same};

/// Asserts that the marked element comes first with this safety. With `None`, that nothing is safe
/// or worth trying. An empty `old` page means that there is no baseline.
#[track_caller]
fn check(selector: &str, action: ActionKind, old: &str, new: &str, expected: Option<Safety>) {
    let (page, intent) = (page(new), intent(selector, action));
    let (fingerprinter, entry) =
        (fingerprinter(&page), (!old.is_empty()).then(|| baseline_on(&page, old)));
    let outcome = MatchContext::new(&intent, &fingerprinter, entry.as_ref()).find_element(None);
    let found = outcome.best().map(|best| (Some(best.elements[0]), best.safety));
    match expected {
        Some(safety) => {
            assert_eq!(found, Some((expected_node(&page), safety)), "{new}: {outcome:?}")
        }
        None => assert!(found.is_none_or(|(_, safety)| safety == Doubtful), "{new}: {outcome:?}"),
    }
}

#[test]
fn the_same_wording_is_followed_through_any_markup() {
    let old =
        r#"h1 "Fleet;div class=tools; a meant=yes id=book class=x @10,500 "Book a van;p "Cars"#;
    for new in [
        r#"header; nav;  a meant=yes @900,0 "Book a van;h1 "Fleet"#,
        r#"h1 "Fleet;p "Cars;section; button meant=yes class=k "BOOK A VAN…"#,
    ] {
        check("#book", Click, old, new, Some(Same));
    }
}

#[test]
fn of_twins_the_one_in_the_same_landmark_is_meant() {
    let old = r#"header; a meant=yes href=/vans.html "Vans"#;
    let new = r#"footer; a href=/vans.html "Vans;header; a meant=yes href=/vans/ "Vans"#;
    check("#vans", Click, old, new, Some(Same));
}

#[test]
fn the_tests_title_ranks_a_suggestion_and_does_not_make_it_safe() {
    let page = page(r#"button "Invoices;button meant=yes "Book a van"#);
    let mut intent = intent("role=button[name='Go']", Click);
    intent.test_title = "books a van for a day".into();
    let outcome = MatchContext::new(&intent, &fingerprinter(&page), None).find_element(None);
    let best = outcome.best().unwrap();
    assert_eq!((Some(best.elements[0]), best.safety), (expected_node(&page), Doubtful));
    assert!(!outcome.is_tie());
}

#[test]
fn a_forms_submit_button_is_suggested_before_its_other_buttons() {
    let form = r#"form action=/go; button type=reset "Leeren; button meant=yes id=k2 "Absenden"#;
    check("#k1", Click, "", form, Some(Doubtful));
}

#[test]
fn a_click_by_placeholder_is_meant_for_a_field() {
    use crate::locator::{GetBy, Locator, LocatorPart, TextMatch};

    let page = page(r#"p "Pick a town;a "Towns;input meant=yes "Home town"#);
    let old = LocatorPart::By(GetBy::Placeholder, TextMatch::Loose("Choose a town".into()));
    let intent = crate::matcher::LocatorIntent::new(&Locator::from(old), Click);
    let outcome = MatchContext::new(&intent, &fingerprinter(&page), None).find_element(None);
    assert_eq!(outcome.best().map(|best| best.elements[0]), expected_node(&page));
}

#[test]
fn no_attribute_makes_new_wording_safe() {
    let button = |label| {
        format!(
            r#"form action=/go; input name=a "A; button meant=yes id=go data-testid=go name=go "{label}"#
        )
    };
    for (old, new, safety) in [
        ("Reserve", "Release", Reworded),
        ("Bewaren", "Weggooien", Reworded),
        ("Sign out", "Log out", Equivalent),
        ("Lend 2 books", "Lend 3 books", Doubtful),
        ("Rent for €9", "Rent for €90", Doubtful),
        ("Reserve", "booking.reserve", Doubtful),
    ] {
        check("#go", Click, &button(old), &button(new), Some(safety));
    }
}

#[test]
fn the_same_wording_about_another_thing_is_not_safe() {
    for (old, new) in [
        (r#"li; b "Van; button meant=yes "Sell"#, r#"li; b "Bus; button "Sell"#),
        (r#"h2 "Vans;button meant=yes "Sell"#, r#"h2 "Vans;h2 "Buses;button "Sell"#),
        (r#"dialog; h2 "Keep it?; button meant=yes "Yes"#, r#"dialog; h2 "Scrap it?; button "Yes"#),
        (r#"dialog; h2 "Keep it?; button meant=yes "Yes"#, r#"button "Yes"#),
        (r#"button meant=yes "Sell"#, r#"li; b "Bus; button "Sell"#),
        (r#"button meant=yes "Sell"#, r#"p "Learn to; a "sell"#),
        (r#"button meant=yes "Sell"#, r#"div "Sell"#),
    ] {
        check("#x", Click, old, new, None);
    }
}

#[test]
fn a_lookalike_that_the_baseline_knew_never_takes_its_place() {
    let old = r#"p "Front;button meant=yes "Swap;p "Rear;button "Swap;button "Swap all"#;
    check("#x", Click, old, r#"p "Front;p "Rear;button "Swap;button "Swap all"#, None);
    check("#x", Click, old, r#"p "Rear;button "Swap;p "Front;button meant=yes "Swap"#, Some(Same));
}

#[test]
fn an_assertions_target_must_show_what_it_did_unless_the_assertion_pins_it() {
    let old = r#"h1 "Trip;p meant=yes id=fare "Fare paid"#;
    check("#fare", Presence, old, r#"h1 "Trip;div meant=yes "Fare paid"#, Some(Same));
    check("#fare", Presence, old, r#"h1 "Trip;p class=fare "Card refused"#, None);
    check("#fare", Text, old, r#"h1 "Trip;p meant=yes class=fare "Card refused"#, Some(Same));
    let old = r#"p meant=yes class=trip+bezahlt "Oslo"#;
    check(".trip.bezahlt", Presence, old, r#"p class=trip "Oslo"#, None);
}

#[test]
fn without_a_baseline_every_word_of_the_locator_must_still_hold() {
    for (selector, action, new, expected) in [
        ("#book-van", Click, r#"button meant=yes id=bookVan "Go"#, Some(Same)),
        ("#book-van", Click, r#"button meant=yes "Book van"#, Some(Same)),
        ("#book-van", Click, r#"button meant=yes "Book van and driver"#, Some(Doubtful)),
        (r#"internal:role=link[name="Fleet"i]"#, Click, r#"button meant=yes "Fleet"#, Some(Same)),
        (r#"internal:role=link[name="Fleet"i]"#, Click, r#"button "Sell fleet"#, None),
        (".depot-north button.book", Click, r#"div class=depot; button class=book "Book"#, None),
        ("#pwd", Fill, r#"input "Name;input meant=yes type=password "Geheimwort"#, Some(Same)),
        ("#town", Fill, r#"h1 "Trip;h2 "Sponsor;input meant=yes "Town"#, Some(Doubtful)),
        ("#receipt", Presence, r#"p class=receipt "Nothing was bought"#, None),
    ] {
        check(selector, action, "", new, expected);
    }
}

#[test]
fn without_a_baseline_a_rewording_is_the_first_suggestion() {
    for (label, action, new) in [
        ("Proceed to review", Click, r#"button "Back;button meant=yes "Next: review"#),
        ("詳細を見る", Click, r#"button "閉じる;button meant=yes "詳しく見る"#),
        ("Number of guests", Fill, r#"input "Town;input meant=yes "Guest count"#),
    ] {
        let role = if action == Click { "button" } else { "textbox" };
        check(
            &format!(r#"internal:role={role}[name="{label}"i]"#),
            action,
            "",
            new,
            Some(Doubtful),
        );
    }
}
