//! From nightly runs to a test.

use serde_json::json;

use super::{days_ago, report, status, stored};
use crate::formats::browser_use;
use crate::support::{Reply, Site, Workspace, assert_has, assert_lacks};

#[test]
fn a_claim_counts_only_once_its_last_page_bears_it_out() {
    let site = Site::new("");
    let project = Workspace::new(&site);
    project.write("order-2026-01-05.json", browser_use(&site.origin, true).to_string());
    let ingest = |flags: &[&str]| {
        report(&project, &[&["ingest", "order-2026-01-05.json"], flags].concat(), 0)["runs"][0]
            .take()
    };
    assert_eq!(ingest(&["--model", "m-1"])["verdict"], "unverified");
    assert_has(
        &project.tenure(&["status"]).exits(0),
        "order  ripening   no verified green run; 14 days and 10 runs to go (1 unverified run not counted)",
    );

    let again = ingest(&["--expect-text", "Done: ada", "--forbid-url", "/login"]);
    assert_eq!(
        (&again["status"], &again["judge"], &again["model"]),
        (&json!("known"), &json!("expectations"), &json!("m-1"))
    );
    let before = stored(&project);
    let racers: Vec<_> = (0..6)
        .map(|_| {
            project
                .tenure_command(&["ingest", "."])
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap()
        })
        .collect();
    racers.into_iter().for_each(|mut racer| assert!(racer.wait().unwrap().success()));
    assert_eq!((stored(&project), &status(&project, "order")["green_runs"]), (before, &json!(1)));
    assert_lacks(&stored(&project).concat(), "pl4nted");

    assert_eq!(ingest(&["--time", &days_ago(0), "--expect-text", "Shipped"])["verdict"], "failed");
    assert_eq!(status(&project, "order")["status"], "flaky");
    project.write(".tenure/history/order/broken.json", "<<<<<<< ours\n");
    assert_has(&project.tenure(&["status"]).exits(2), "broken.json:1: it has a merge conflict");
    assert_has(&project.tenure(&["status", "--history", "elsewhere"]).exits(0), "has no runs yet");
}

#[test]
fn a_ripe_flow_graduates_from_what_its_runs_have_in_common() {
    let site = Site::new("");
    let form = "<input id=t aria-label=Title><input type=password aria-label=Password><button onclick=\"hit(t.value).then(() => say('Note ' + Date.now() % 97 + ' saved'))\">Save</button>";
    let banner = "<div style='position: fixed; inset: 0'><button onclick=parentNode.remove()>Accept cookies</button></div>";
    site.route("/", move |_| Reply::page(format!("{form}{banner}")));
    let mut project = Workspace::new(&site);
    let night = |project: &Workspace, days: i64| {
        let click = |name: &str| json!(["click", { "target": format!("getByRole('button', {{ name: '{name}' }})") }]);
        let mut calls = vec![json!(["navigate", { "url": format!("{}/", site.origin) }])];
        calls.extend((days % 3 == 0).then(|| click("Accept cookies")));
        calls.extend((days == 5).then(|| click("Help")));
        calls.extend([
            json!(["type", { "target": "getByLabel('Title')", "text": format!("Note-{}", 170_000 + days) }]),
            json!(["type", { "target": "getByLabel('Password')", "text": "pl4nted-9" }]),
            click("Save"),
            json!(["verify_text_visible", { "text": format!("Note {days} saved") }]),
        ]);
        project
            .chain(json!(calls))
            .tenure(&["ingest", "flow/chain.json", "--time", &days_ago(days)])
            .exits(0);
    };
    (1..14).for_each(|days| night(&project, days));
    // A chain's checks are only written down.
    assert_eq!(status(&project, "flow")["green_runs"], 0);
    project.write("tenure.toml", "[stability]\nallow-claims = true\n");
    assert_eq!(
        (&status(&project, "flow")["days_to_go"], &status(&project, "flow")["runs_to_go"]),
        (&json!(1), &json!(0))
    );
    assert_has(&project.graduate_file("flow", &[]).exits(1), "--unripe");
    assert_has(&project.tenure(&["graduate"]).exits(0), "No flow is ready");

    night(&project, 0);
    assert_has(&project.tenure(&["graduate"]).exits(2), "USER_PASSWORD");
    project.set("USER_PASSWORD", "pl4nted-9");
    project.tenure(&["graduate", "--reset", &site.reset_command()]).exits(0);
    assert_eq!(status(&project, "flow")["status"], "graduated");
    for part in ["14 green runs from", "whenever it appears", "FLOW_TITLE"] {
        assert_has(&project.spec().replace('\\', ""), part);
    }
    assert_lacks(&project.test(), "Help");
    project.assert_lint_free();

    site.page("/", form).reset();
    project.set("FLOW_TITLE", "Mine");
    project.playwright().exits(0);
    assert_eq!(site.received(), ["Mine"]);
}

#[test]
fn a_replay_is_a_verified_run() {
    let site = Site::new("<button onclick=hit('go')>Go</button>");
    let project = Workspace::new(&site);
    project.write("tenure.toml", "history = 'runs'\n[stability]\ndays = 1\nruns = 2\n");
    project.chain(json!([["navigate", { "url": "/" }], ["click", { "target": "button" }]]));
    project
        .tenure(&["replay", "flow/chain.json", "flow/chain.json", "--expect-text", "Done: go"])
        .exits(0);
    assert_eq!(status(&project, "flow")["status"], "ready");
    project.graduate_file("flow", &[]).exits(0);
    assert_has(&project.test(), "Done: go");
}

#[test]
fn a_run_in_the_first_format_still_graduates() {
    let site =
        Site::new("<label>Name <input id=n></label><button onclick=hit(n.value)>Save</button>");
    let project = Workspace::new(&site);
    project.write(".tenure/history/flow/0123456789abcdef.json", include_str!("run-v1.json"));
    assert_has(&project.graduate_file("flow", &["--unripe"]).exits(0), "Done: Ada");
    assert_has(&project.spec(), "--unripe");
}

#[test]
fn a_password_in_a_field_with_no_name_is_not_stored() {
    let project = Workspace::bare(&Site::new(""));
    let fill = |target: &str, text: &str| json!({ "tool": "browser_type", "arguments": { "target": target, "text": text } });
    let steps = json!([
        { "tool": "browser_navigate", "arguments": { "url": "/" } },
        fill("#f1", "ada"),
        fill("form > input:nth-child(2)", "swordfish"),
        fill("#sku", "AB-1234"),
        fill("#f3", "pl4nted-9"),
        fill("#f4", "Two kettles"),
    ]);
    project.write("order.json", steps.to_string());
    project.tenure(&["ingest", "order.json"]).exits(0);
    let run = stored(&project).concat();
    ["swordfish", "pl4nted"].iter().for_each(|secret| assert_lacks(&run, secret));
    ["\"ada\"", "AB-1234", "Two kettles"].iter().for_each(|data| assert_has(&run, data));
}
