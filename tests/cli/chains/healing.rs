//! A chain is edited in place, and only after the edited text has passed.

use serde_json::json;

use super::{CHAIN, clicking, failure, project, run, text};
use crate::support::{Site, assert_has, script};

const PAGE: &str = r#"<label>Town <input id=town></label><input id=zipCode aria-label=Postcode>
    <button id=lookUp onclick="hit(town.value + zipCode.value)">Look up</button><button onclick="hit('left')">Sign out</button>"#;

/// Code, a selector in arguments that are JSON text, a locator expression, and a ref.
const ODD_CHAIN: &str = r##"[
	{"args": {"url":"/"},   "tool": "mcp__playwright__browser_navigate", "note": "caf\u00e9 #zip-code"},
	{"tool": "browser_run_code", "input": {"code": "async (page) => {\n  // Town first\n  await page.getByPlaceholder(\"Town\").fill('Bath');\n}"}},
	{"tool": "browser_type", "params": "{\"selector\": \"#zip-code\", \"text\": \"BA1\"}"},
	{"tool": "browser_click", "arguments": {"target": "locator('#look-up')"}},
	{"tool": "browser_click", "arguments": {"ref": "e7", "element": "Log off button"}},
	{"tool": "browser_wait_for", "arguments": {"text": "Done: left", "time": 9}}
]"##;

#[test]
fn only_what_broke_changes_however_the_file_was_saved() {
    let healed = ODD_CHAIN
        .replace(r#"getByPlaceholder(\"Town\")"#, "getByRole('textbox', { name: 'Town' })")
        .replace(r##"\"#zip-code"##, r##"\"#zipCode"##)
        .replace("#look-up", "#lookUp")
        .replace("Log off button", "Sign out button");
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let site = Site::new(PAGE);
    let project = project(&site, json!([]));
    project.write(CHAIN, saved(ODD_CHAIN));
    run(&project, &["heal", "--write", "--timeout", "2"], 0);
    assert_eq!(project.read(CHAIN), saved(&healed));
    assert_eq!(site.received(), ["BathBA1", "left", "BathBA1", "left"]);
}

/// One page for each: a position that finds another field, a selector that must come to name its
/// row, and a button whose id and text both change.
#[test]
fn repairs_from_a_baseline_wait_for_review_and_the_baseline_follows() {
    let site = Site::new("");
    let publish = |field: &str, row_id: &str, button: &str| {
        let row = |name: &str| {
            let id = row_id.replace('N', name);
            format!("<tr><td>{name}<td><button {id} onclick=hit('{name}')>Invite</button>")
        };
        let form = format!(
            "<input aria-label=From>{field}<input aria-label=Recipient onchange=hit(value)><button>Send</button>"
        );
        site.page("/", &form)
            .page("/rows", &format!("<table>{}{}</table>", row("Ada"), row("Bo")))
            .page("/search", &format!("<button onclick=hit('found') {button}</button><button onclick=hit('wrong')>Sign out</button>"))
            .reset();
    };
    publish("", "id=for-N", "id=look-up>Look up");
    let project = project(
        &site,
        json!([
            ["navigate", { "url": "/" }],
            ["run_code", { "code": "await page.getByRole('textbox').nth(1).fill('Cy'); await page.click('button');" }],
            ["navigate", { "url": "/rows" }],
            ["click", { "target": "#for-Bo" }],
            ["navigate", { "url": "/search" }],
            ["click", { "target": "#look-up" }],
        ]),
    );
    run(&project, &["record"], 0);
    publish(
        "<input aria-label=Auditor oninput=hit('wrong')>",
        "",
        "id=look-up-2 name=x>Look up now",
    );
    assert_has(
        text(&failure(&project, &["replay"])["reason"]),
        "it now finds the \"Auditor\" textbox",
    );

    let before = project.read(CHAIN);
    let report = run(&project, &["heal"], 1);
    let proven: Vec<_> =
        report["repairs"].as_array().unwrap().iter().map(|repair| &repair["proven"]).collect();
    assert_eq!(
        json!([report["baseline"], proven]),
        json!([true, [true, true, true]]),
        "{report:#}"
    );
    assert_eq!(site.received(), ["Cy", "Bo", "found"].repeat(2));
    assert_eq!(project.read(CHAIN), before);

    project.tenure(&["review", "--accept-proven"]).exits(0);
    assert_has(&project.read(CHAIN), "name: 'Recipient' }).fill");
    assert_has(&project.read(CHAIN), r#""target":"role=row[name*='Bo'] >> role=button"#);
    site.reset();
    run(&project, &["replay"], 0);
    assert_eq!(site.received(), ["Cy", "Bo", "found"]);
}

#[test]
fn nothing_is_written_or_clicked_when_an_element_is_only_suggested() {
    let site = Site::new(
        "<button id=nextStep onclick=hit('next')>Next step</button><button onclick=hit('wrong')>Publish test page</button>",
    );
    let project = project(
        &site,
        script("await page.click('#next-step'); await page.click('#publish-page');"),
    );
    let before = project.read(CHAIN);
    let report = run(&project, &["heal", "--write"], 1);
    assert_eq!(
        (&report["repairs"][0]["proven"], &report["repairs"][1]["outcome"]),
        (&json!(false), &json!("suggested"))
    );
    assert_eq!((project.read(CHAIN), site.received()), (before, vec!["next".to_owned()]));
}

#[test]
fn a_changed_text_is_left_for_a_person() {
    let site = Site::new("<button onclick=\"say('Order failed')\">Go</button>");
    let mut calls = clicking("button");
    calls.as_array_mut().unwrap().push(json!(["verify_text_visible", { "text": "Order placed" }]));
    let report = run(&project(&site, calls), &["heal", "--write"], 1);
    assert_eq!(
        (&report["repairs"], &report["leftovers"][0]["cause"]),
        (&json!([]), &json!("changed expectation"))
    );
}

#[test]
fn an_accepted_repair_raises_the_same_one_in_another_chain() {
    let page = |title: &str| {
        format!("<button name=ship onclick=hit('shipped')>{title}</button><button>Hold</button>")
    };
    let site = Site::new(&page("Dispatch parcel"));
    let project = project(&site, clicking("getByRole('button', { name: 'Dispatch parcel' })"));
    let chain = project.read(CHAIN);
    project.write("other.json", chain.replace(r#""url":"/""#, r#""url":"/elsewhere""#));
    site.page("/elsewhere", "<button onclick=hit('elsewhere')>Hand over</button>");
    run(&project, &["record"], 0);
    site.page("/", &page("Hand over"));
    run(&project, &["heal", "--write"], 0);
    assert_has(
        &project.tenure(&["heal", "other.json"]).exits(1),
        "the same repair was accepted elsewhere",
    );
}

#[test]
fn a_repair_of_a_first_match_finds_its_element_alone_and_utf_16_stays_utf_16() {
    let site = Site::new(
        "<input class=picker aria-label=Team onclick=hit('team')><input class=picker aria-label=Lead>",
    );
    let project = project(&site, script("await page.click('input[placeholder=\"Team\"]');"));
    let utf16 = |text: &str| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let chain = project.read(CHAIN).replace("\"flow\"", "\"café 😀\"");
    project.write(CHAIN, utf16(&chain));
    let report = run(&project, &["heal", "--write"], 0);
    let healed = chain.replace(r#"input[placeholder=\"Team\"]"#, r#"role=textbox[name=\"Team\"]"#);
    assert!(std::fs::read(project.path(CHAIN)).unwrap() == utf16(&healed), "{}", report["diff"]);
    assert_eq!(site.received(), ["team", "team"]);
}
