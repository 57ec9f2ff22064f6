//! Recordings of other tools than Playwright MCP. The traces are real; the rest is written here in
//! each tool's shape.

use serde_json::{Value, json};

use crate::healing::{quick_project, report};
use crate::support::{Site, Workspace, assert_has, assert_lacks, assert_plain};

/// The banner came after the recordings were made, and shifts every path through the markup.
const PAGE: &str = "<div><button onclick=hit('banner')>Delete account</button></div><div><input id=who aria-label=User><input id=pw type=password aria-label=Password>\
    <select id=size aria-label=Size><option value=1>Small<option value=2>Large</select><button onclick=\"hit([who.value, pw.value.length, size.value].join())\">Order</button></div>";
const PASSWORD: &str = "pl4nted-9";

pub fn browser_use(origin: &str, verdict: bool) -> Value {
    let element = |tag: &str, name: &str, attributes: Value| json!({ "node_name": tag, "ax_name": name, "attributes": attributes, "x_path": format!("html/body/div[1]/{}", tag.to_lowercase()) });
    let step = |actions: Value, results: Value, elements: Value| {
        json!({ "model_output": { "action": actions }, "result": results, "state": { "url": format!("{origin}/"), "interacted_element": elements },
            "state_message": format!("<user_request>Order as ada with password {PASSWORD}</user_request><browser_state>[Start of page]\nDone:\n\t*[4]<b />\n\tada,9,2\n[End of page]</browser_state>") })
    };
    let click = json!({ "click": { "index": 7 } });
    json!({ "history": [
        step(
            json!([{ "input": { "text": "ada" } }, { "input": { "text": PASSWORD } }, click]),
            json!([{}, {}]),
            json!([element("INPUT", "User", json!({ "id": "who" })), element("INPUT", "Password", json!({ "type": "password" })), element("BUTTON", "Delete account", json!({}))]),
        ),
        step(json!([click]), json!([{ "extracted_content": "Element index 7 not available - page may have changed." }]), json!([null])),
        json!({ "model_output": null, "result": [{ "error": "overloaded" }], "state": {} }),
        step(json!([{ "select_dropdown": { "text": "Large" } }, click]), json!([{}, {}]), json!([element("SELECT", "Size", json!({})), element("BUTTON", "Order", json!({}))])),
        step(json!([{ "done": { "success": true } }]), json!([{ "is_done": true, "success": true, "judgement": { "verdict": verdict, "failure_reason": "Nothing was saved" } }]), json!([null])),
    ] })
}

fn stagehand(origin: &str) -> Value {
    let act = |path: &str, description: &str, method: &str, argument: &str| json!({ "type": "act", "actions": [{ "selector": format!("xpath=/html[1]/body[1]/div[1]/{path}"), "description": description, "method": method, "arguments": [argument] }] });
    json!({ "version": 1, "instruction": "Order", "startUrl": format!("{origin}/"), "result": { "success": true }, "steps": [
        act("input[1]", "User input", "fill", "ada"),
        act("input[2]", "Password input", "fill", "%ada_password%"),
        { "type": "act", "actions": [], "message": "Failed to perform act: No action found" },
        act("select[1]", "Size dropdown", "selectOptionFromDropdown", "Large"),
        act("button[1]", "Order button", "click", ""),
    ] })
}

fn recorder(origin: &str) -> Value {
    let step = |kind: &str, name: &str, css: &str, value: &str| json!({ "type": kind, "target": "main", "value": value, "selectors": [[format!("aria/{name}")], [css]] });
    json!({ "title": "flow", "steps": [
        { "type": "setViewport", "width": 900, "height": 700 },
        { "type": "navigate", "url": format!("{origin}/") },
        step("click", "User", "#who", ""),
        step("change", "User", "#who", "ada"),
        { "type": "keyDown", "key": "Tab" },
        step("change", "Password", "#pw", PASSWORD),
        step("change", "Size", "#size", "2"),
        step("click", "ORDER[role=\"button\"]", "div:nth-of-type(1) > button", ""),
    ] })
}

/// Each as a command, its MCP call, and the code that both print.
fn calls(origin: &str) -> Vec<(String, &'static str, Value, String)> {
    let on = |role: &str, name: &str, call: &str| {
        format!("await page.getByRole('{role}', {{ name: '{name}' }}).{call};")
    };
    vec![
        (
            format!("open {origin}/"),
            "navigate",
            json!({ "url": format!("{origin}/") }),
            format!("await page.goto('{origin}/');"),
        ),
        (
            "fill e2 ada".into(),
            "type",
            json!({ "target": "e2", "text": "ada" }),
            on("textbox", "User", "fill('ada')"),
        ),
        (
            format!("fill e3 \"{PASSWORD}\""),
            "type",
            json!({ "target": "e3", "text": PASSWORD }),
            on("textbox", "Password", &format!("fill('{PASSWORD}')")),
        ),
        (
            "select e4 Large".into(),
            "select_option",
            json!({ "target": "e4", "values": ["Large"] }),
            on("combobox", "Size", "selectOption('Large')"),
        ),
        ("click e5".into(), "click", json!({ "target": "e5" }), on("button", "Order", "click()")),
    ]
}

fn reply(code: &str) -> String {
    format!("### Ran Playwright code\n```js\n{code}\n```\n")
}

fn terminal(origin: &str) -> String {
    let each = calls(origin).into_iter().map(|(command, _, _, code)| {
        format!("$ playwright-cli {command}\n{}$ playwright-cli console\nnothing\n", reply(&code))
    });
    each.collect()
}

/// Its first call goes through a shell, and each message is repeated.
fn transcript(origin: &str) -> String {
    let each = calls(origin).into_iter().enumerate().map(|(id, (command, tool, input, code))| {
        let (name, input) = if id == 0 { ("Bash".to_owned(), json!({ "command": format!("cd app && npx playwright-cli {command}") })) } else { (format!("mcp__pw__browser_{tool}"), input) };
        let asked = json!({ "type": "assistant", "message": { "model": "m-1", "content": [{ "type": "tool_use", "id": id.to_string(), "name": name, "input": input }] } });
        let answered = json!({ "type": "user", "message": { "content": [{ "type": "tool_result", "tool_use_id": id.to_string(), "content": reply(&code) }] } });
        format!("{asked}\n{asked}\n{{\"type\":\"progress\"}}\n{answered}\n")
    });
    each.collect()
}

fn recordings(origin: &str) -> [(&'static str, String); 5] {
    [
        ("a.json", browser_use(origin, true).to_string()),
        ("b.json", stagehand(origin).to_string()),
        ("c.json", recorder(origin).to_string()),
        ("d.txt", terminal(origin)),
        ("e.jsonl", transcript(origin)),
    ]
}

fn stored_steps(project: &Workspace, recording: &str) -> Value {
    let history = format!("history-of-{recording}");
    let printed = project.tenure(&["ingest", recording, "--history", &history]).exits(0);
    assert_lacks(&printed, PASSWORD);
    let is_run = |file: &String| file.starts_with(&history) && file.ends_with(".json");
    let file = project.files().into_iter().find(is_run).unwrap();
    let mut run: Value = serde_json::from_str(&project.read(&file)).unwrap();
    assert!(run["details"]["steps"].is_array(), "{run}");
    run["details"]["steps"].take()
}

#[test]
fn one_flow_gives_one_test_whichever_tool_recorded_it() {
    let site = Site::new(PAGE);
    let (mut project, mut tests) = (Workspace::new(&site), Vec::new());
    project.set("ADA_PASSWORD", PASSWORD);
    for (file, text) in recordings(&site.origin) {
        project.write(file, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    // Neither has snapshots, so the history stores all that a replay would get from them.
    assert_eq!(stored_steps(&project, "e.jsonl"), stored_steps(&project, "d.txt"));
    for file in ["a.json", "b.json", "c.json", "d.txt"] {
        assert_lacks(
            &project
                .graduate_file(file, &["--name", "flow", "--expect-text", "Done: ada,9,2"])
                .exits(0),
            PASSWORD,
        );
        assert_eq!(site.received(), ["ada,9,2"], "{file}");
        tests.push(project.test());
    }
    tests.dedup();
    assert_eq!(tests.len(), 1, "{}", tests.join("\n"));
    assert_plain(&tests[0]);
    project.tenure(&["check", "--deny-warnings"]).exits(0);
}

#[test]
fn a_false_success_is_refused_and_a_file_that_lacks_order_or_a_start_says_so() {
    let site = Site::new(PAGE);
    let project = Workspace::new(&site);
    project.write("run.json", browser_use(&site.origin, false).to_string());
    assert_has(
        &project.graduate_file("run.json", &["--accept-derived"]).exits(1),
        "its judge rejected it: Nothing was saved",
    );
    project.write("acts/cache/1.json", r#"{ "version": 1, "instruction": "click", "url": "/", "variableKeys": [], "actions": [] }"#);
    assert_has(&project.graduate_file("acts", &[]).exits(2), "no order");
    project.write("history.json", r#"[{ "method": "act", "parameters": {}, "result": {}, "timestamp": "2026-01-02T03:04:05Z" }]"#);
    assert_has(&project.graduate_file("history.json", &[]).exits(2), "no start URL");
    assert_eq!(site.requests(), 0);
}

#[test]
fn a_damaged_recording_is_read_or_refused_and_never_leaks_or_panics() {
    let project = Workspace::new(&Site::new(""));
    let mut seed = 7usize;
    let mut below = |limit: usize| {
        seed = seed * 48_271 % 2_147_483_647;
        seed % limit
    };
    for (file, text) in recordings("http://127.0.0.1:9") {
        let tokens: Vec<&str> = text.split_inclusive([',', ':', '[', '\n']).collect();
        for round in 0..60 {
            let (mut damaged, at) = (tokens.clone(), below(tokens.len()));
            match round % 4 {
                0 => damaged.truncate(at),
                1 => drop(damaged.remove(at)),
                _ => {
                    damaged[at] = [
                        "null,",
                        "-1e99,",
                        "[],",
                        "\"é\",",
                        "{},",
                        "18446744073709551615,",
                        "\"\":",
                    ][below(7)]
                }
            }
            project.write(&format!("runs/{round}-{file}"), damaged.concat());
        }
    }
    let files: Vec<String> =
        project.files().into_iter().filter(|file| file.starts_with("runs/")).collect();
    let arguments: Vec<&str> =
        ["ingest", "--name", "flow"].into_iter().chain(files.iter().map(String::as_str)).collect();
    let ingested = report(&project, &arguments, 2);
    let statuses: Vec<&Value> =
        ingested["runs"].as_array().unwrap().iter().map(|run| &run["status"]).collect();
    assert!(
        statuses.len() == 300
            && statuses.contains(&&json!("added"))
            && statuses.contains(&&json!("error"))
    );
    assert_lacks(&ingested.to_string(), PASSWORD);
}

#[test]
fn a_trace_graduates_and_seeds_a_baseline() {
    for package in ["@playwright/test", "playwright-test-1.39"] {
        let site = Site::new(
            "<style>.off { display: none }</style><b class=off>Dispatch</b><input type=password aria-label=Password><button name=ship onclick=hit('ship')>Dispatch</button><button>Hold</button>",
        );
        let project = Workspace::with_playwright(&site, package);
        project.configure("expect: { timeout: 1000 }", "trace: 'on', actionTimeout: 1500");
        let source = format!(
            "import {{ expect, test }} from '@playwright/test';\ntest('ships', async ({{ page }}) => {{\nawait page.goto('/');\n\
             await page.getByText('Cookies').click({{ timeout: 100 }}).catch(() => {{}});\nawait page.fill('[type=password]', '{PASSWORD}');\n\
             await page.getByRole('button', {{ name: 'Dispatch' }}).click();\nawait expect(page.getByText('Done:')).toHaveText(/ship/);\n}});\n\
             test('fails', async ({{ page }}) => {{ await page.goto('/'); expect(1).toBe(2); }});\n"
        );
        project.write("tests/old.spec.ts", source);
        project.playwright().exits(1);
        std::fs::rename(project.path("test-results"), project.path("traces")).unwrap();
        let recorded = report(&project, &["record", "--from-trace", "traces"], 1);
        assert_eq!(
            (&recorded["locators"], &recorded["not_recorded"]),
            (&json!(3), &json!(["tests/old.spec.ts › fails"]))
        );
        assert_lacks(&project.read(".tenure/baseline/tests/old.spec.ts.json"), PASSWORD);
        assert_has(&project.graduate_file("traces/old-fails", &[]).exits(1), "its test failed");
        if package != "@playwright/test" {
            continue;
        }
        project.graduate_file("traces/old-ships/trace.zip", &["--name", "flow"]).exits(0);
        assert_plain(&project.test());

        // Only a baseline knows that the button is still `name=ship`. A trace gives it no effect.
        site.page("/", "<input type=password aria-label=Password><button>Hold</button><button name=ship onclick=hit('ship')>Out it goes</button>");
        project.tenure(&["heal", "--write", "old", "--", "--grep", "ships"]).exits(1);
        project.tenure(&["review", "--accept-all"]).exits(0);
        assert_has(&project.read("tests/old.spec.ts"), "Out it goes");
    }
    let project = quick_project(&Site::new(""));
    project.write("cut.zip", b"PK\x03\x04 and no more");
    assert_has(&project.tenure(&["ingest", "cut.zip"]).exits(2), "not a complete zip archive");
}
