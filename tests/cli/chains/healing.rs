//! A chain is edited in place, and only after the edited text has passed.

use serde_json::json;

use super::{CHAIN, clicking, failure, project, run, text};
use crate::support::{Site, assert_has, script};

const OLD: &str = r#"<input id=town placeholder=Town><input id=zip-code aria-label=Postcode>
    <button id=look-up onclick="hit(town.value + document.querySelectorAll('input')[1].value)">Look up</button><button onclick="hit('left')">Log off</button>"#;
const NEW: &str = r#"<label>Town <input id=town></label><input id=zipCode aria-label=Postcode>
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
    let utf8 = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for encode in [utf8, utf16] {
        let site = Site::new(NEW);
        let project = project(&site, json!([]));
        project.write(CHAIN, encode(ODD_CHAIN));
        let report = run(&project, &["heal", "--write", "--timeout", "2"], 0);
        assert!(
            std::fs::read(project.path(CHAIN)).unwrap() == encode(&healed),
            "{}",
            text(&report["diff"])
        );
        assert_eq!(site.received(), ["BathBA1", "left", "BathBA1", "left"]);
    }
}

#[test]
fn a_repair_waits_for_review_and_its_baseline_follows() {
    let site = Site::new(OLD);
    let project = project(&site, clicking("#look-up"));
    run(&project, &["record"], 0);
    site.page(
        "/",
        &NEW.replace("id=lookUp", "id=look-up-2 name=x").replace("Look up", "Look up now"),
    );
    let before = project.read(CHAIN);
    let report = run(&project, &["heal"], 1);
    assert_eq!(
        (&report["baseline"], &report["repairs"][0]["proven"]),
        (&json!(true), &json!(true))
    );
    assert_eq!(project.read(CHAIN), before);

    project.tenure(&["review", "--accept-proven"]).exits(0);
    site.reset();
    run(&project, &["replay"], 0);
    assert_eq!(site.received().len(), 1);
}

#[test]
fn nothing_is_written_or_clicked_when_an_element_is_gone() {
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
        (&report["repairs"][0]["proven"], &report["leftovers"][0]["cause"]),
        (&json!(false), &json!("element gone"))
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
fn a_position_that_now_finds_another_field_is_not_followed() {
    let form = |more: &str| {
        format!(
            "<input aria-label=From>{more}<input aria-label=Recipient onchange=hit(value)><button>Send</button>"
        )
    };
    let site = Site::new(&form(""));
    let project = project(
        &site,
        script("await page.getByRole('textbox').nth(1).fill('Bo'); await page.click('button');"),
    );
    run(&project, &["record"], 0);
    site.page("/", &form("<input aria-label=Auditor oninput=hit('wrong')>")).reset();
    assert_has(
        text(&failure(&project, &["replay"])["reason"]),
        "it now finds the \"Auditor\" textbox",
    );
    run(&project, &["heal", "--write"], 0);
    assert_has(&project.read(CHAIN), "name: 'Recipient' }).fill");
    assert_eq!(site.received(), ["Bo", "Bo"]);
}

#[test]
fn an_accepted_repair_raises_the_same_one_in_another_chain_while_its_element_is_there() {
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
    project.tenure(&["heal", "other.json"]).exits(1);
    assert_eq!(site.received(), ["shipped"]);

    run(&project, &["heal", "--write"], 0);
    assert_has(
        &project.tenure(&["heal", "other.json"]).exits(1),
        "the same repair was accepted elsewhere",
    );
    site.page("/elsewhere", "<button onclick=hit('wrong')>Hold</button>").reset();
    assert_has(&project.tenure(&["heal", "other.json", "--write"]).exits(1), "element gone");
    assert_eq!(site.received(), [""; 0]);
}

#[test]
fn a_selector_stays_a_selector_that_names_its_row() {
    let rows = |mark: &str| {
        let row = |name: &str| {
            format!(
                "<tr><td>{name}<td><button {} onclick=hit('{name}')>Invite</button>",
                mark.replace('N', name)
            )
        };
        format!("<table>{}{}</table>", row("Ada"), row("Bo"))
    };
    let site = Site::new(&rows("id=for-N"));
    let project = project(&site, clicking("#for-Bo"));
    run(&project, &["record"], 0);
    site.page("/", &rows("")).reset();
    run(&project, &["heal", "--write"], 0);
    assert_has(&project.read(CHAIN), r#""target":"role=row[name*='Bo'] >> role=button"#);
    assert_eq!(site.received(), ["Bo", "Bo"]);
}

#[test]
fn a_repair_of_a_first_match_finds_its_element_alone() {
    let site = Site::new(
        "<input class=picker aria-label=Team onclick=hit('team')><input class=picker aria-label=Lead>",
    );
    let project = project(&site, script("await page.click('input[placeholder=\"Pick a team\"]');"));
    run(&project, &["heal", "--write"], 0);
    assert_has(&project.read(CHAIN), "role=textbox[name=");
    assert_eq!(site.received(), ["team", "team"]);
}
