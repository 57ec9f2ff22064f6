//! Tests of what layout may and may not decide.

use super::{expected_node, page, record_baseline};
use crate::dom::{NodeId, Snapshot};
use crate::matcher::BaselineEntry;
use crate::matcher::benchmark::{self, Weights};

fn accepted_node(entry: &BaselineEntry, new: &Snapshot) -> Option<NodeId> {
    let answer = benchmark::relocate(new, entry, &[Weights::DEFAULT])[0];
    answer.nearest.filter(|_| answer.is_accepted)
}

/// Asserts that the element with `meant=yes` on the new page is accepted, or none if there is none.
#[track_caller]
fn check(old: &str, new: &str) {
    let new = page(new);
    assert_eq!(accepted_node(&record_baseline(old), &new), expected_node(&new));
}

const MENU: &str = "div\n a meant=yes href=/prices @300,10 \"Pricing";
const FAR_COPY: &str = "section\n p\n  a href=/legal/fees @1100,3000 \"Pricing";

#[test]
fn layout_tells_a_link_from_its_new_copy() {
    let copy = "section\n a href=/plans/all @900,2000 \"Pricing";
    check(MENU, &format!("{copy}\ndiv\n a meant=yes href=/plans @320,14 \"Pricing"));
}

#[test]
fn a_copy_far_away_is_named_but_not_taken() {
    let new = page(FAR_COPY);
    let answer = benchmark::relocate(&new, &record_baseline(MENU), &[Weights::DEFAULT])[0];
    assert_eq!((answer.is_accepted, &*new[answer.nearest.unwrap()].tag), (false, "a"));
}

#[test]
fn a_baseline_without_layout_loads_and_is_judged_by_likeness() {
    let mut stored = serde_json::json!(record_baseline(MENU));
    stored.as_object_mut().unwrap().remove("layout").unwrap();
    assert!(accepted_node(&serde_json::from_value(stored).unwrap(), &page(FAR_COPY)).is_some());
}

#[test]
fn an_element_may_move_far_with_its_heading_its_name_or_its_container() {
    check(
        "div class=billing\n a meant=yes href=/card @0,0 \"this form",
        "div class=billing\n a meant=yes href=/card @900,3000 \"Change card",
    );
    check(
        "h2 @0,0 \"Invoices\na meant=yes href=/a @0,30 \"Download",
        "div\n h2 @900,3000 \"Invoices\n button meant=yes @900,3030 \"Download",
    );
    check(
        "button meant=yes name=ship @0,0 \"Dispatch",
        "div\n button meant=yes name=ship @900,3000 \"Send out",
    );
}

#[test]
fn other_words_in_the_same_place_are_not_taken() {
    for (old, new) in
        [("Clear", "Send"), ("Pay", "Pay all"), ("Pay all", "Pay"), ("Export CSV", "Export PDF")]
    {
        check(
            &format!("h2 @0,0 \"Order\nbutton meant=yes class=fancy @0,30 \"{old}"),
            &format!("h2 @0,0 \"Order\nbutton class=fancy @0,30 \"{new}"),
        );
    }
}

#[test]
fn the_same_words_elsewhere_go_before_others_in_the_old_place() {
    let new =
        page("button class=keep @0,0 \"Save copy\ndiv\n button meant=yes @900,900 \"Save draft");
    let taken =
        accepted_node(&record_baseline("button meant=yes class=keep @0,0 \"Save draft"), &new);
    assert!(taken.is_none() || taken == expected_node(&new));
}

#[test]
fn a_copy_in_the_old_place_does_not_displace_the_link_that_kept_its_address() {
    let copy = "div\n a href=/offers @300,10 \"Pricing";
    let new = page(&format!("{copy}\nsection\n a meant=yes href=/prices @900,700 \"Pricing"));
    let taken = accepted_node(&record_baseline(MENU), &new);
    assert!(taken.is_none() || taken == expected_node(&new));
}

fn rows(names: &[&str], meant: &str) -> String {
    let row = |(index, name): (usize, &&str)| {
        let (top, mark) = (index * 200, if *name == meant { "meant=yes" } else { "" });
        format!("li\n span @0,{top} \"{name}\n button {mark} @300,{top} \"Invite\n")
    };
    names.iter().enumerate().map(row).collect()
}

#[test]
fn a_button_is_followed_to_its_row_and_never_into_another() {
    let old = rows(&["Ada", "Bo", "Cy"], "Ada");
    check(&old, &rows(&["Cy", "Bo", "Ada"], "Ada"));
    check(&old, &rows(&["Bo", "Cy"], "Ada"));
    check(&old, &rows(&["Di"], "Ada"));
}

#[test]
fn the_place_does_not_choose_between_rows_that_nothing_names() {
    check("p\n button meant=yes @0,0 \"Add", "p\n button @0,0 \"Add\np\n button @700,900 \"Add");
}

#[test]
fn a_clicked_heading_may_become_a_button_only_where_it_stood() {
    let old = "h2 meant=yes @300,10 \"Products";
    check(old, "button meant=yes @310,12 \"Products");
    check(old, "button @600,12 \"Products");
}

#[test]
fn a_shifted_element_repeats_what_is_stored() {
    let shifted = record_baseline(&MENU.replace("@300,10", "@340,90"));
    assert!(shifted != record_baseline(MENU) && shifted.is_covered_by(&record_baseline(MENU)));
}
