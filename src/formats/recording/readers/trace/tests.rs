use std::io::Write;

use serde_json::json;

use super::*;

fn snapshot(call: &str, frame: &str, html: Value) -> String {
    let snapshot = json!({ "callId": call, "phase": "after", "frameId": frame, "frameUrl": "http://app/", "html": html, "isMainFrame": true });
    json!({ "type": "frame-snapshot", "snapshot": snapshot }).to_string()
}

fn open(events: &[String]) -> Result<Trace> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut zip = zip::ZipWriter::new(file.reopen().unwrap());
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    zip.start_file("0.trace", stored).unwrap();
    write!(zip, "{{\"type\":\"context-options\"}}\n{}", events.join("\n")).unwrap();
    zip.finish().unwrap();
    Trace::open(file.path())
}

fn last_text(events: &[String]) -> Option<String> {
    open(events).unwrap().events.snapshots.last().map(|page| page.visible_text(&HashMap::new()))
}

#[test]
fn references_resolve_through_snapshots_that_no_longer_fit_in_memory() {
    let trace = open(&[
        snapshot("1", "a", json!(["P", { "id": "x" }, "one", ["I", { "hidden": "" }, "hidden"]])),
        snapshot("2", "other", json!(["P", {}, "x".repeat(9 << 20)])),
        snapshot("3", "a", json!(["DIV", {}, [[1, 3]], "two"])),
        snapshot("4", "a", json!(["BODY", {}, [[1, 1]], ["BR"], [[2, 0]]])),
    ])
    .unwrap();
    assert_eq!(trace.events.snapshots.last().unwrap().visible_text(&HashMap::new()), "one two one");
    let html = trace.document_for_call("3", true).unwrap().to_static_html(&HashMap::new());
    assert!(html.ends_with(r#"<div><p id="x">one<i hidden="">hidden</i></p>two</div>"#), "{html}");
}

#[test]
fn a_page_that_cannot_be_rebuilt_is_left_out() {
    let page = |html| snapshot("1", "a", html);
    let plain = || page(json!(["P", {}, "text"]));
    let deep = || page((0..200).fold(json!("text"), |inner, _| json!(["P", {}, inner])));
    assert_eq!(last_text(&[deep(), plain()]).as_deref(), Some("text"));
    assert_eq!(last_text(&[deep(), page(json!([[1, 0]]))]), None);
    assert_eq!(last_text(&[plain(), plain()[..40].to_owned(), plain()]), None);
    for reference in [[0, 0], [2, 0], [1, 2]] {
        assert_eq!(last_text(&[plain(), page(json!([reference]))]), None);
    }
    let doubling = vec![page(json!(["P", {}, [[1, 0]], [[1, 0]]])); 30];
    assert_eq!(last_text(&[vec![plain()], doubling].concat()), None);
}

#[test]
fn an_assertion_that_fails_in_its_step_keeps_its_log() {
    let events = [
        json!({ "type": "before", "callId": "c", "stepId": "s", "class": "Frame", "method": "expect" }),
        json!({ "type": "log", "callId": "c", "message": "waiting" }),
        json!({ "type": "after", "callId": "c" }),
        json!({ "type": "after", "callId": "s", "error": { "message": "Timeout" } }),
    ];
    let trace = open(&events.map(|event| event.to_string())).unwrap();
    assert_eq!(trace.calls()[0].error.as_deref(), Some("Timeout\nCall log:\n  - waiting"));
}

#[test]
fn a_damaged_event_is_named_by_its_line() {
    let error = open(&[String::new(), "{\"type\":".to_owned()]).err().unwrap().to_string();
    assert!(error.ends_with("line 3 of 0.trace: the JSON is truncated"), "{error}");
}

#[test]
fn text_that_a_style_sheet_hides_is_not_on_the_page() {
    let linked =
        "/* a { */ @layer base { a:is(.x, .y), .note { --gap: calc(1px * (2)); display: none } }
        .note.open { display: block } .fold:not(.show) { display: none !important }
        @media print { p { display: none } } .narrow { display: none }
        @media (min-width: 700px) { .narrow { display: block } }";
    let with_class = |class: &str, text: &str| json!(["P", { "class": class }, text]);
    let page = json!(["HTML", {},
        ["HEAD", {}, ["LINK", { "href": "/app.css" }], ["STYLE", {}, "#box > p { visibility: hidden }"]],
        with_class("note", "Saved"), with_class("note open", "one"),
        with_class("fold", "Paid"), with_class("fold show", "two"), with_class("narrow", "three"),
        ["P", { "class": "note", "style": "--a: 1; display: flex" }, "four"],
        ["DIV", { "id": "box" }, with_class("", "Sent")],
    ]);
    let sheets = HashMap::from([("http://app/app.css".to_owned(), linked.to_owned())]);
    let trace = open(&[snapshot("1", "a", page)]).unwrap();
    assert_eq!(trace.events.snapshots.last().unwrap().visible_text(&sheets), "one two three four");
}
