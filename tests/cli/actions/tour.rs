//! Many cases in one flow, each on a page of its own. Graduating is what costs; steps are cheap.

use serde_json::{Value, json};

use crate::support::Site;

#[derive(Default)]
pub struct Case<'a> {
    /// Its page is at `/name`.
    pub name: &'a str,
    pub html: &'a str,
    /// The calls that follow the opening of its page.
    pub calls: Value,
    /// What the server must receive.
    pub sends: &'a [&'a str],
    /// What its part of the test must have, and must not.
    pub has: &'a [&'a str],
    pub lacks: &'a [&'a str],
    /// Its part of the test may use a CSS selector.
    pub needs_css: bool,
    /// It may take the first of several elements.
    pub needs_position: bool,
}

/// One call that runs `code`.
pub fn code(code: &str) -> Value {
    json!([["run_code", { "code": format!("async (page) => {{\n{code}\n}}") }]])
}

/// Serves each case's page, and returns the calls that go through them all.
pub fn serve(site: &Site, cases: &[Case]) -> Value {
    let mut calls = Vec::new();
    for case in cases {
        let path = format!("/{}", case.name);
        site.page(&path, case.html);
        calls.push(json!(["navigate", { "url": path }]));
        calls.extend(case.calls.as_array().unwrap().clone());
    }
    calls.into()
}

/// The part of a test or a spec from this case's page to the next one's.
#[track_caller]
pub fn section<'a>(text: &'a str, cases: &[Case], name: &str) -> &'a str {
    let start = |case: &Case| {
        let found = text.find(&format!("/{}", case.name));
        found.unwrap_or_else(|| panic!("{}: its page is not opened in:\n{text}", case.name))
    };
    let index = cases.iter().position(|case| case.name == name).unwrap();
    &text[start(&cases[index])..cases.get(index + 1).map_or(text.len(), start)]
}

/// `received` is what one run of `test` sent.
#[track_caller]
pub fn assert_done(cases: &[Case], mut received: &[String], test: &str) {
    for Case { name, sends, has, lacks, needs_css, needs_position, .. } in cases {
        let steps = section(test, cases, name);
        let (own, later) = received.split_at(sends.len().min(received.len()));
        assert_eq!(own, *sends, "{name}:\n{steps}");
        received = later;
        for part in *has {
            assert!(steps.contains(part), "{name}: expected {part:?} in:\n{steps}");
        }
        let css = (!needs_css).then_some(&".locator(");
        let first = (!needs_position).then_some(&".first()");
        let brittle = ["xpath", ".last()", ".nth(", "Timeout(", "127.0.0.1", "localhost"];
        for part in lacks.iter().chain(css).chain(first).chain(&brittle) {
            assert!(!steps.contains(part), "{name}: did not expect {part:?} in:\n{steps}");
        }
    }
    assert!(received.is_empty(), "no case sends {received:?}:\n{test}");
}
