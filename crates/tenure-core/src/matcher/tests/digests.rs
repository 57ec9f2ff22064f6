//! What a stored entry tells of a page's data.

use super::{expected_node, fingerprinter, page, record_baseline};
use crate::matcher::{BaselineEntry, KnownTexts};

const PEOPLE: &str = r#"h1 "Night shift
ul
 li data-user=ingrid;  a href=/people/ingrid "Ingrid Holm;  span "ih@ward.test;  button class=act meant=yes "Call
 li data-user=tomas;  a href=/people/tomas "Tomas Berg;  a href=mailto:tb@ward.test "Mail;  button class=act "Call"#;

#[test]
fn only_the_control_that_the_test_uses_is_readable() {
    let stored = serde_json::json!(record_baseline(PEOPLE)).to_string().to_lowercase();
    for data in ["ingrid", "holm", "tomas", "berg", "ward.test", "night"] {
        assert!(!stored.contains(data), "{data} in {stored}");
    }
    assert!(stored.contains(r#""text":"call""#), "{stored}");
}

#[test]
fn the_same_page_turns_every_digest_back() {
    let page = page(PEOPLE);
    let (fingerprinter, id) = (fingerprinter(&page), expected_node(&page).unwrap());
    let stored = record_baseline(PEOPLE);
    assert_eq!(stored.with_digests(""), stored);
    assert!(stored.is_unchanged(&fingerprinter, id));
    assert_eq!(
        Some(stored.with_texts(&KnownTexts::of_page(&fingerprinter))),
        BaselineEntry::capture(&fingerprinter, &[id])
    );
}
