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
