use proptest::prelude::*;
use serde_json::{Value, json};
use tenure_core::flow::{Certainty, Op, Target};

use super::*;
use crate::sys::files;

fn read_named(name: &str, text: &str) -> Result<Flow> {
    let folder = tempfile::tempdir().unwrap();
    files::write(&folder.path().join(name), text).unwrap();
    read(&folder.path().join(name))
}

fn actions(flow: &Flow) -> Vec<(String, Certainty)> {
    let action = |step: &tenure_core::flow::Step| match &step.op {
        Op::Act(action) => Some((action.summary(Target::describe), step.certainty)),
        _ => None,
    };
    flow.steps.iter().filter_map(action).collect()
}

/// A reply that starts with `!` is an error.
fn log(calls: &[(&str, Value, &str)]) -> String {
    let exchange = |(id, (tool, arguments, reply)): (usize, &(&str, Value, &str))| {
        let params = json!({ "name": format!("browser_{tool}"), "arguments": arguments });
        let result = json!({ "content": [{ "text": reply.replace('!', "### Error\n") }], "isError": reply.starts_with('!') });
        let request =
            json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params });
        format!("{request}\n{}\n", json!({ "jsonrpc": "2.0", "id": id, "result": result }))
    };
    calls.iter().enumerate().map(exchange).collect()
}

const FORM: &str = "### Page\n- Page URL: http://localhost:1/form\n### Snapshot\n```yaml\n- button \"Send\" [ref=e2]\n```";

fn after_failed_click(error: &str, next: (&str, Value, &str)) -> Flow {
    let calls = [("snapshot", json!({}), FORM), ("click", json!({ "target": "e2" }), error), next];
    read_named("run.jsonl", &log(&calls)).unwrap()
}

#[test]
fn a_call_that_threw_is_kept_only_if_it_may_have_acted() {
    let check = || ("verify_text_visible", json!({ "text": "Sent" }), "### Result\nDone");
    let click = |certainty| (r#"Click the "Send" button"#.to_owned(), certainty);
    let open = ("Open /form".to_owned(), Certainty::Done);

    let acted = "!Timeout\nCall log:\n - performing click action\n - click action done";
    assert_eq!(
        actions(&after_failed_click(acted, check())),
        [open.clone(), click(Certainty::MayHaveActed)]
    );

    let blocked = "!Timeout\nCall log:\n - element is not enabled\n - retrying click action";
    assert_eq!(actions(&after_failed_click(blocked, check())), std::slice::from_ref(&open));

    let retried = after_failed_click(acted, ("click", json!({ "target": "e2" }), ""));
    assert_eq!(
        actions(&retried),
        [
            open,
            click(Certainty::LikelyRedundant("threw, and was done again")),
            click(Certainty::Done)
        ]
    );
}

#[test]
fn looking_after_a_failure_does_not_redeem_the_run() {
    let flow = after_failed_click("!Ref e2 not found", ("snapshot", json!({}), FORM));
    assert_eq!(flow.final_error.map(|ending| ending.call), Some(2));
}

#[test]
fn statements_before_the_one_that_threw_did_run() {
    let code = "async (page) => { await page.getByText('A').click(); await page.getByText('B').click(); await page.goBack(); }";
    let calls = [
        ("navigate", json!({ "url": "http://localhost:1/" }), ""),
        (
            "run_code",
            json!({ "code": code }),
            "!Timeout\nCall log:\n\x1b[2m  - waiting for getByText('B')\x1b[22m\n",
        ),
        ("reload", json!({}), ""),
    ];
    let done: Vec<String> =
        actions(&read_named("run.jsonl", &log(&calls)).unwrap()).into_iter().map(|a| a.0).collect();
    assert_eq!(done, ["Open /", r#"Click the text "A""#, "Reload the page"]);
}

#[test]
fn statements_after_a_wait_that_threw_never_ran() {
    let code = "await page.reload(); await page.waitForURL('**/done'); await page.getByText('Delete').click();";
    let calls = [
        ("navigate", json!({ "url": "http://localhost:1/" }), ""),
        (
            "run_code",
            json!({ "code": code }),
            "!TimeoutError: page.waitForURL: Timeout 5000ms exceeded.",
        ),
    ];
    assert_eq!(
        actions(&read_named("run.jsonl", &log(&calls)).unwrap()).last().unwrap().0,
        "Reload the page"
    );
}

#[test]
fn the_option_that_the_run_really_hit_is_followed_and_pointed_out() {
    let list = |options: &[&str]| {
        let lines: String = options
            .iter()
            .map(|name| format!("  - option \"{name}\" [ref=e{}]\n", name.len()))
            .collect();
        format!(
            "### Page state\n- Page URL: http://localhost:1/\n```yaml\n- listbox [ref=e1]:\n{lines}```"
        )
    };
    let (before, after) = (list(&["Tea", "Milk", "Sugar"]), list(&["Tea", "Sugar"]));
    let calls = [
        ("snapshot", json!({}), &*before),
        ("click", json!({ "ref": "e3", "doubleClick": true }), &*after),
    ];
    let flow = read_named("run.jsonl", &log(&calls)).unwrap();
    assert_eq!(actions(&flow)[1].0, r#"Double-click the "Milk" option"#);
    assert!(flow.notes[0].text.contains(r#"asked for the "Tea" option"#));
}

#[test]
fn a_terminal_may_pad_its_lines() {
    let log = "$ playwright-cli open http://app/\n### Snapshot\n```yaml\n- link \"Shop\" [ref=e1]\n```\n\
        $ playwright-cli click e1\n### Ran Playwright code\n```js\nawait page.click('#a');\n```\n";
    let steps = |text: &str| format!("{:?}", read_named("log.txt", text).unwrap().steps);
    assert!(steps(log).contains("Shop"));
    assert_eq!(steps(&log.replace('\n', "  \n")), steps(log));
}

#[test]
fn a_log_may_be_one_json_list() {
    let lines = log(&[("navigate", json!({ "url": "/cart" }), "")]);
    let list = format!("[\n{}\n]", lines.trim().replace('\n', ",\n"));
    assert_eq!(actions(&read_named("run.json", &list).unwrap())[0].0, "Open /cart");
}

#[test]
fn a_chain_may_be_a_bare_list_with_any_of_the_argument_keys() {
    for key in ["arguments", "args", "input", "params"] {
        let steps = json!([{ "tool": "browser_navigate", key: { "url": "/cart" } }]);
        let flow = read_named("checkout.chain.json", &steps.to_string()).unwrap();
        assert_eq!((flow.name.as_deref(), &*actions(&flow)[0].0), (Some("checkout"), "Open /cart"));
    }
}

#[test]
fn a_folder_stands_for_the_most_detailed_file_of_its_run() {
    let folder = tempfile::tempdir().unwrap();
    let add = |name: &str, text: &str| files::write(&folder.path().join(name), text).unwrap();
    let format = || read(folder.path()).unwrap().source.format;
    add("chain.json", r#"[{ "tool": "browser_navigate", "arguments": { "url": "/" } }]"#);
    assert_eq!(format(), CHAIN_FORMAT);
    add("session-1/session.md", SESSION);
    assert_eq!(format(), "Playwright MCP session");
    add("jsonrpc.jsonl", &log(&[("navigate", json!({ "url": "/" }), "")]));
    assert_eq!(format(), "Playwright MCP log");
    let found = ["chain.json", "jsonrpc.jsonl"].map(|name| folder.path().join(name));
    assert_eq!(find_recordings(folder.path(), 3), found);
}

const SESSION: &str = "\n### Tool call: browser_navigate\n- Args\n```json\n{\n  \"url\": \"http://localhost:1/é\"\n}\n```\n- Result\n```json\n{}\n```\n";

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn a_file_cut_inside_a_call_is_refused(cut in 1..SESSION.chars().count() - 2, is_log: bool) {
        let whole = if is_log { log(&[("navigate", json!({ "url": "/" }), FORM)]) } else { SESSION.to_owned() };
        prop_assert!(read_named("run", &whole.repeat(2)).is_ok());
        let text = whole.clone() + &whole.chars().take(cut + 1).collect::<String>();
        let error = read_named("run", &text).unwrap_err();
        prop_assert_eq!(error.exit_code(), 2);
    }
}

const CLICKED: &str = "### Ran Playwright code\n```js\nawait page.click('#a');\n```\n";

/// A transcript of Codex that opens the form, and then runs `script` in a shell.
fn after_script(script: &str, output: &str) -> Result<Flow> {
    let item = |id, command: &str, output| {
        let item = json!({ "id": id, "type": "command_execution", "command": command, "aggregated_output": output, "status": "completed" });
        format!("{}\n", json!({ "type": "item.completed", "item": item }))
    };
    let wrapped = shlex::try_join(["/bin/bash", "-lc", script]).unwrap();
    read_named(
        "run.jsonl",
        &(item("1", "playwright-cli open http://localhost:1/form", FORM)
            + &item("2", &wrapped, output)),
    )
}

#[test]
fn every_browser_command_of_a_shell_line_is_read_and_no_other() {
    let steps = |script: &str, output: &str| {
        let all = actions(&after_script(script, output).unwrap());
        Vec::from_iter(all.into_iter().skip(1).map(|step| step.0)).join(" + ")
    };
    for script in [
        "playwright-cli click e2\nplaywright-cli reload",
        "playwright-cli click e2;playwright-cli reload 2>&1 | tail -n 9",
        "cd app && npx playwright cli click e2 >/dev/null && timeout 9 npx -y @playwright/cli@1 \\\n reload",
        "echo playwright-cli go-back # playwright-cli go-back\nplaywright-cli click e2 > out; (./bin/playwright-cli reload)",
        "cat >a <<'END'\nplaywright-cli go-back; it's\nEND\nplaywright-cli click e2; playwright-cli --help; playwright-cli reload",
    ] {
        assert_eq!(steps(script, ""), r#"Click the "Send" button + Reload the page"#, "{script}");
    }
    let stopped = "playwright-cli reload && playwright-cli click e9 && playwright-cli go-back";
    assert_eq!(steps(stopped, &format!("{CLICKED}### Error\nRef e9 not found")), "Reload the page");
    assert_eq!(
        steps("playwright-cli click \"$REF\"", CLICKED),
        steps("playwright-cli click '#a'", "")
    );
    assert_eq!(after_script("curl -X POST localhost:1", "").unwrap().dropped[0].summary, "curl");
}

#[test]
fn a_call_that_may_have_acted_and_cannot_be_replayed_is_refused_by_name() {
    for (script, name) in [
        ("playwright-cli webmcp-call pay", "(webmcp-call)"),
        ("playwright-cli mousedown", "(mousedown)"),
        ("for i in 1 2; do playwright-cli click e2; done", "(browser_click)"),
        ("agent-browser click @e2", "(agent-browser)"),
        (
            "playwright-cli click e2; playwright-cli close; playwright-cli open /a",
            "(browser_close)",
        ),
    ] {
        let error = after_script(script, "").unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
    }
    for (tool, arguments) in [
        ("route", json!({ "pattern": "**" })),
        ("unroute", json!({})),
        ("tabs", json!({ "action": "new", "isolatedContext": "guest" })),
    ] {
        let calls = [("snapshot", json!({}), FORM), (tool, arguments, CLICKED)];
        let error = read_named("run.jsonl", &log(&calls)).unwrap_err().to_string();
        assert!(error.contains(&format!("step 2 (browser_{tool}) cannot be replayed")), "{error}");
    }
    let error = read_named("0.trace", r#"{"type":"context-options"}"#).unwrap_err();
    assert!(error.to_string().contains("unzipped trace"));
}

#[test]
fn code_from_a_file_is_read_from_the_reply() {
    let reply = "### Ran Playwright code\n```js\nawait (async (page) => { await page.goto('/a'); }\n)(page);\n```";
    let calls = [("run_code_unsafe", json!({ "filename": "a.js" }), reply)];
    assert_eq!(actions(&read_named("run.jsonl", &log(&calls)).unwrap())[0].0, "Open /a");
}

#[test]
fn codex_and_gemini_transcripts_give_the_same_flow_streamed_or_saved() {
    let calls = [
        ("navigate", json!({ "url": "http://localhost:1/form" }), FORM),
        ("click", json!({ "target": "e9" }), "### Error\nRef e9 not found"),
        ("click", json!({ "target": "e2" }), CLICKED),
    ];
    let mut files: [Vec<Value>; 4] = Default::default();
    files[3].push(json!({ "sessionId": "s", "projectHash": "p" }));
    for (index, (tool, input, text)) in calls.into_iter().enumerate() {
        let (id, name) = (index.to_string(), format!("mcp_playwright_browser_{tool}"));
        let (codex, gemini) =
            if index == 1 { ("failed", "error") } else { ("completed", "success") };
        let content = json!([{ "type": "text", "text": text }]);
        let item = |status| json!({ "id": id, "type": "mcp_tool_call", "tool": format!("browser_{tool}"), "arguments": input, "result": { "content": content }, "status": status });
        files[0].extend(
            [("item.started", "in_progress"), ("item.completed", codex)]
                .map(|(kind, status)| json!({ "type": kind, "item": item(status) })),
        );
        let saved = [
            json!({ "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string() }),
            json!({ "type": "function_call_output", "call_id": id, "output": format!("Wall time: 1 seconds\nOutput:\n{content}") }),
        ];
        files[1]
            .extend(saved.map(|payload| json!({ "type": "response_item", "payload": payload })));
        files[2].push(
            json!({ "type": "tool_use", "tool_id": id, "tool_name": name, "parameters": input }),
        );
        files[2].push(
            json!({ "type": "tool_result", "tool_id": id, "status": gemini, "output": text }),
        );
        let result = json!([{ "functionResponse": { "response": { "output": text } } }]);
        let call =
            json!({ "id": id, "name": name, "args": input, "status": gemini, "result": result });
        files[3].extend(vec![
            json!({ "id": id, "type": "gemini", "toolCalls": [call], "tokens": { "total": 5 } });
            2
        ]);
    }
    let mut texts = files
        .each_ref()
        .map(|lines| lines.iter().map(|line| format!("{line}\n")).collect::<String>())
        .to_vec();
    texts.push(format!(
        "{:#}",
        json!({ "sessionId": "s", "projectHash": "p", "messages": files[3][1..] })
    ));
    for text in &texts {
        let done = Vec::from_iter(
            actions(&read_named("run.jsonl", text).unwrap()).into_iter().map(|step| step.0),
        );
        assert_eq!(done, ["Open /form", r#"Click the "Send" button"#], "{text}");
    }
    assert_eq!(read_named("run.jsonl", &texts[3]).unwrap().metadata.tokens, Some(15));
    let stopped = texts[0].clone() + r#"{"type":"turn.failed","error":{"message":"quota"}}"#;
    assert!(read_named("run.jsonl", &stopped).unwrap().final_error.is_some());
}
