//! What cannot be done ends with the place, the cause and the next step.

use serde_json::json;

use crate::support::{Site, Workspace, assert_has, assert_lacks, script};

#[test]
fn files_that_cannot_be_read_name_the_place_and_leave_the_folder_alone() {
    let site = Site::new("");
    let project = Workspace::bare(&site);
    let step =
        |tool: &str, arguments| json!([{ "tool": tool, "arguments": arguments }]).to_string();
    let cases = [
        ("notes.txt", "buy milk".to_owned(), "not a recording in a known format"),
        (
            "other.json",
            r#"{ "steps": [{ "type": "click" }] }"#.to_owned(),
            "not a recording in a known format",
        ),
        ("empty.json", String::new(), "empty"),
        (
            "cut.json",
            "{\n\"steps\": [{ \"tool\": \"browser_type\", \"arguments\": { \"text\": \"pl4nted"
                .to_owned(),
            "cut.json:2: the JSON is truncated",
        ),
        (
            "cut.md",
            "### Tool call: browser_click\n- Args\n```json\n{".to_owned(),
            "cut.md:2: the session is truncated",
        ),
        (
            "cut.jsonl",
            r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"browser_click"}}"#
                .to_owned(),
            "cut.jsonl:1: the log is truncated",
        ),
        ("deep.json", "[".repeat(100_000), "nested more than 128 levels"),
        ("newer.json", r#"{ "version": 2, "steps": [] }"#.to_owned(), "Upgrade tenure"),
        ("idle.json", "[]".to_owned(), "no step that acts"),
        (
            "tool.json",
            step("browser_teleport", json!({})),
            "step 1 (browser_teleport) is not a known tool",
        ),
        ("mouse.json", step("browser_mouse_down", json!({})), "is not supported"),
        ("url.json", step("browser_navigate", json!({})), "lacks its argument \"url\""),
        (
            "code.json",
            step("browser_run_code", json!({ "code": "fill('pl4nted'" })),
            "syntax error",
        ),
        ("start.json", step("browser_press_key", json!({ "key": "a" })), "never opens a page"),
    ];
    for (file, content, message) in &cases {
        project.write(file, content);
        let printed = project.tenure(&["graduate", file, "--base-url", &site.origin]).exits(2);
        assert_has(&printed, message);
        assert_has(&printed, file);
        assert_lacks(&printed, "pl4nted");
    }
    assert_eq!((project.files().len(), site.requests()), (cases.len(), 0));
}

#[test]
fn code_as_deep_as_the_size_limit_allows_is_survived() {
    let site = Site::new("");
    let project = Workspace::bare(&site);
    for code in [
        "!".repeat(60_000) + "a",
        "a".to_owned() + &"+a".repeat(30_000),
        "page".to_owned() + &".a()".repeat(15_000),
    ] {
        project.chain(json!([["run_code", { "code": code }]]));
        assert_has(&project.graduate(&[]).exits(2), "chain.json");
    }
}

#[test]
fn a_missing_element_is_reported_with_what_the_page_had() {
    let site = Site::new(r#"<h1>Basket</h1><button onclick="hit('all')">Remove all</button>"#);
    let project = Workspace::new(&site);
    project.chain(script("await page.getByRole('button', { name: 'Remove tea' }).click();"));
    let printed = project.graduate(&["--expect-text", "Done"]).exits(1);
    for part in [
        "at step 2",
        r#"Click the "Remove tea" button"#,
        r#"Nearest: "Remove all" button"#,
        "screenshot.png",
        "snapshot.txt",
    ] {
        assert_has(&printed, part);
    }
    assert!(site.received().is_empty());
}

#[test]
fn an_unreachable_app_no_browser_and_a_failing_reset_cannot_run() {
    let site = Site::new("<button>Go</button>");
    let mut project = Workspace::new(&site);
    project.chain(script("await page.click('button');"));
    let graduate = |project: &Workspace, flags: &[&str]| {
        project.tenure(&[&["graduate", "flow/chain.json"], flags].concat()).exits(2)
    };
    assert_has(&graduate(&project, &["--base-url", "http://127.0.0.1:1"]), "Start the app");
    assert_has(&graduate(&project, &["--base-url", "shop"]), "http or https");
    assert_has(&graduate(&project, &["--reset", "echo no database && exit 3"]), "no database");
    project.set("CHROME_PATH", "/nowhere/chrome");
    assert_has(&graduate(&project, &[]), "playwright install");
    project.write("playwright.config.ts", "throw new Error('bad config');");
    assert_has(&graduate(&project, &[]), "bad config");
    project.write("tenure.toml", "\nrest = 'x'");
    assert_has(&graduate(&project, &[]), "tenure.toml:2");
    project.assert_nothing_written();
}

#[test]
fn a_replay_acts_only_where_it_was_sent() {
    let site = Site::new("");
    let project = Workspace::bare(&site);
    project.chain(json!([["navigate", { "url": "https://shop.invalid/" }]]));
    assert_has(
        &project.tenure(&["graduate", "flow/chain.json"]).exits(2),
        "--base-url https://shop.invalid to confirm",
    );

    let project = Workspace::new(&site);
    for other in ["https://bank.invalid/", "file:///notes.txt"] {
        project.chain(json!([["navigate", { "url": "https://shop.invalid/" }], ["navigate", { "url": other }]]));
        assert_has(&project.graduate(&[]).exits(1), "which is not the app's origin");
    }
    assert_eq!(site.requests(), 0);
}
