//! Runs recorded by three releases of Playwright MCP, read from the log and from the session.

use serde_json::json;

use crate::support::{Site, Workspace, assert_has, assert_plain};

const LOG: &str = "flow/jsonrpc.jsonl";
const SESSION: &str = "flow/.playwright-mcp";

fn graduates(version: &str, recordings: &[&str]) {
    let row = |name: &str| format!(r#"<tr><td>{name}<td><a href="/edit?{name}">Edit</a>"#);
    let site = Site::new(&format!("<table>{}{}</table>", row("Teams"), row("People")));
    site.page(
        "/edit",
        // Older servers that save a session lay a recorder over the page, which can block them.
        r#"<style>x-pw-glass { display: none !important }</style>
           <form onsubmit="confirm('Sure?') && hit(new URLSearchParams(new FormData(this))); return false">
             <input type="hidden" name="kind"><script>document.forms[0].kind.value = location.search.slice(1)</script>
             <label>Name <input name="name"></label> <label><input type="checkbox" name="active"> Active</label>
             <label>Role <select name="role"><option value="7">Guest<option value="9">Owner</select></label>
             <button>Save</button> <button name="more">Save and add another</button></form>"#,
    );
    let project = Workspace::new(&site);
    let fields = json!([
        { "name": "Name", "type": "textbox", "on": "textbox", "value": "Ada" },
        { "name": "Active", "type": "checkbox", "on": "checkbox", "value": "true" },
    ]);
    project.record_with(
        version,
        &[],
        json!([
            ["navigate", { "url": "/" }],
            ["click", { "on": ["cell \"Teams\"", "link"] }],
            ["navigate_back", {}],
            ["click", { "element": "Edit", "ref": "e999", "target": "e999", "fails": true }],
            ["snapshot", {}],
            ["click", { "on": ["cell \"People\"", "link"] }],
            ["fill_form", { "fields": fields }],
            ["select_option", { "on": "combobox", "values": ["9"] }],
            ["verify_text_visible", { "text": "Unsaved changes", "fails": true }],
            ["click", { "on": "button \"Save\"" }],
            ["handle_dialog", { "accept": true }],
            ["wait_for", { "text": "Done: kind=People" }],
        ]),
    );
    let recorded = site.received();
    assert_eq!(recorded, ["kind=People&name=Ada&active=on&role=9"]);

    let mut tests = Vec::new();
    for recording in recordings {
        assert_has(&project.graduate_file(recording, &[]).exits(0), "a wrong turn");
        assert_eq!(site.received(), recorded);
        tests.push(project.test());
    }
    assert!(tests.iter().all(|test| *test == tests[0]));
    assert_plain(&tests[0]);
    assert_has(
        &tests[0],
        "page.getByRole('row', { name: 'People' }).getByRole('link', { name: 'Edit', exact: true })",
    );
    assert_has(&tests[0], "selectOption({ label: 'Owner' })");
}

#[test]
fn mcp_0_0_41() {
    graduates("0.0.41", &[LOG, SESSION]);
}

#[test]
fn mcp_0_0_55() {
    graduates("0.0.55", &[LOG, SESSION]);
}

#[test]
fn mcp_0_0_86() {
    graduates("0.0.86", &[LOG, SESSION]);
}

#[test]
fn a_search_that_the_session_left_out_is_supplied() {
    let site = Site::new(r#"<form action="/found"><input name="q" aria-label="Search"></form>"#);
    site.page("/found", r#"<button onclick="hit('tea')">Green tea</button>"#);
    let project = Workspace::new(&site);
    project.record(json!([
        ["navigate", { "url": "/" }],
        ["type", { "on": "textbox", "text": "green tea" }],
        ["press_key", { "key": "Enter" }],
        ["snapshot", {}],
        ["click", { "on": "Green tea" }],
    ]));
    let folder = project
        .path("flow/.playwright-mcp")
        .read_dir()
        .unwrap()
        .flatten()
        .find(|entry| entry.path().is_dir());
    let session = std::fs::read_to_string(folder.unwrap().path().join("session.md")).unwrap();
    let kept: Vec<&str> =
        session.split("### ").filter(|call| !call.contains("browser_press_key")).collect();
    project.write("cut/session.md", kept.join("### "));
    let summary =
        project.graduate_file("cut", &["--name", "flow", "--expect-text", "Done: tea"]).exits(0);
    assert_has(&summary, "the recording lacks this key press");
}
