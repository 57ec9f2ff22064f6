//! What is tried again, what never is, and what is kept of a failure.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use super::{CHAIN, clicking, failure, project, run, text};
use crate::support::{Reply, Site, assert_has, assert_lacks, script};

#[test]
fn every_kind_of_action_reaches_the_server() {
    let other = Site::new(
        r#"<button onclick="fetch('/hit', { method: 'POST', body: 'framed' })">Store</button>"#,
    );
    let site = Site::new(&format!(
        r#"<p id=card draggable=true>Card</p><p id=bin ondragover="return false" ondrop="hit('dropped')">Bin</p>
        <input type=file onchange="this.files[0].text().then(hit)">
        <button id=ask onclick="hit(prompt('Name?'))">Ask</button>
        <button id=open onclick="window.open('/popup')">Open</button>
        <iframe src="{}/"></iframe>
        <canvas style="position: fixed; left: 600px; top: 400px" onclick="hit(event.offsetX + ',' + event.offsetY)"></canvas>"#,
        other.origin.replace("127.0.0.1", "localhost")
    ));
    site.page("/popup", r#"<button onclick="hit('popup')">Allow</button>"#);
    let project = project(
        &site,
        json!([
            ["navigate", { "url": "/" }],
            ["drag", { "startTarget": "#card", "endTarget": "#bin" }],
            ["click", { "target": "input" }],
            ["file_upload", { "paths": ["note.txt"] }],
            ["click", { "target": "#ask" }],
            ["handle_dialog", { "accept": true, "promptText": "Ada" }],
            ["click", { "target": "frameLocator('iframe').locator('button')" }],
            ["mouse_click_xy", { "x": 620, "y": 430 }],
            ["click", { "target": "#open" }],
            ["tabs", { "action": "select", "index": 1 }],
            ["click", { "element": "Allow button", "ref": "e2" }],
            ["verify_text_visible", { "text": "Done: popup" }],
        ]),
    );
    project.write("flow/note.txt", "uploaded");
    let report = run(&project, &["replay", "--timeout", "10", "--crops"], 0);
    assert_eq!(site.received(), ["dropped", "uploaded", "Ada", "20,30", "popup"]);
    assert_eq!(other.received(), ["framed"]);
    assert_has(text(&report["chains"][0]["notes"][0]), "Step 8: it clicks by coordinates");
    let crops = project.files().into_iter().filter(|file| file.contains("/crops/"));
    assert_has(&crops.collect::<String>(), "step-5.png");

    project.chain(json!([["navigate", { "url": "/" }], ["mouse_click_xy", { "x": 20, "y": 20 }]]));
    assert_has(text(&failure(&project, &["replay"])["reason"]), "only inside a canvas");
}

#[test]
fn a_page_that_was_down_is_asked_for_again() {
    let site = Site::new("");
    let visits = AtomicUsize::new(0);
    site.route("/", move |_| match visits.fetch_add(1, Ordering::SeqCst) {
        0 | 1 => Reply { status: 503, ..Reply::page("Later") },
        _ => Reply::page(
            r#"<button onclick="hit('read'); fetch('/graphql', { method: 'POST', body: JSON.stringify({ query: '{ ads }' }) })">Read</button>"#,
        ),
    });
    // A query that fails is no failed submit.
    site.route("/graphql", |_| Reply { status: 502, ..Reply::default() });
    let report = run(&project(&site, clicking("button")), &["replay", "--timeout", "5"], 0);
    assert_eq!(report["chains"][0]["notes"], json!(["Step 1: it passed only on try 3"]));
    let mut received = site.received();
    received.sort();
    assert_eq!(received, ["read", r#"{"query":"{ ads }"}"#]);
}

#[test]
fn a_failed_submit_is_sent_once_even_by_code_that_would_repeat_it() {
    let site = Site::new(
        "<button onclick=\"fetch('/pay', { method: 'POST', body: 'paid' })\">Go</button>",
    );
    site.route("/pay", |_| Reply { status: 502, ..Reply::default() });
    let project = project(
        &site,
        script(
            "for (let tries = 0; tries < 3; tries++) {
           try { await page.click('button'); await page.getByText('Thanks').waitFor(); } catch {}
         }",
        ),
    );
    project.write("told.cjs", "fs = require('fs'); fs.appendFileSync('told', process.env.TENURE_STEP + process.env.TENURE_SUBMIT_FAILED)");
    for command in ["replay", "heal"] {
        site.reset();
        let failure = failure(&project, &[command, "--on-failure", "node told.cjs"]);
        assert_eq!(
            (text(&failure["class"]), &failure["submit_failed"]),
            ("network and session", &json!(true))
        );
        assert_eq!(site.received(), ["paid"]);
    }
    assert_eq!(project.read("told"), "2121");
}

#[test]
fn each_failure_has_its_class_and_evidence_without_the_password() {
    let site = Site::new("<label>Password <input type=password oninput=say(this.value)></label>");
    site.page("/busy", "<script>fetch('/slow')</script>");
    site.route("/slow", |_| Reply { delay: Duration::from_secs(60), ..Reply::page("") });
    site.page("/expired", "<h1>Sign in</h1><input type=password>");
    let project = project(&site, json!([]));
    for (page, class) in [("/busy", "timing"), ("/expired", "network and session")] {
        let code = format!("await page.goto('{page}'); await page.click('#send');");
        project.chain(json!([["run_code", { "code": code }]]));
        assert_eq!(failure(&project, &["replay"])["class"], class);
    }

    project.chain(script("await page.fill('input', 'pl4nted-key');\nawait page.click('#gone');"));
    let failure = failure(&project, &["replay"]);
    assert_eq!((text(&failure["class"]), &failure["step"]), ("DOM change", &json!(2)));
    let kept = |name: &str| format!(".tenure/evidence/flow-chain.chain/{name}");
    let names = ["screenshot.png", "dom.html", "snapshot.txt", "requests.json"];
    assert_eq!(failure["evidence"], json!(names.map(kept)));
    assert!(std::fs::read(project.path(&kept(names[0]))).unwrap().starts_with(b"\x89PNG"));
    for (name, part) in names[1..].iter().zip(["<label>", "Password", "\"ended\""]) {
        assert_has(&project.read(&kept(name)), part);
        assert_lacks(&project.read(&kept(name)), "pl4nted");
    }
}

#[test]
fn three_unattended_failures_end_the_days_attempts_until_a_run_passes() {
    let site = Site::new("");
    let project = project(&site, script("throw new Error('broken');"));
    for _ in 0..3 {
        assert!(failure(&project, &["replay", "--unattended"]).is_object());
    }
    let requests = site.requests();
    assert_has(
        &project.tenure(&["replay", "--unattended", CHAIN]).exits(1),
        "no more attempts at it today",
    );
    assert_eq!(site.requests(), requests);

    let count = project.files().into_iter().find(|file| file.contains("/attempts/")).unwrap();
    let mut stored: serde_json::Value = serde_json::from_str(&project.read(&count)).unwrap();
    stored["day"] = json!("2020-01-01");
    project.write(&count, stored.to_string());
    project.chain(script(""));
    run(&project, &["replay", "--unattended"], 0);
    assert!(!project.path(&count).exists());
}

#[test]
fn a_chain_that_cannot_be_read_is_named_and_the_others_still_run() {
    let site = Site::new("<button onclick=hit('ran')>Go</button>");
    let project = project(&site, clicking("button"));
    project.write("cut.json", "{ \"steps\": [\n{ \"tool\": ");
    project.write("newer.json", r#"{ "version": 9, "steps": [] }"#);
    project.write("anchor.json", r#"[{ "tool": "browser_reload", "anchors": { "avoid": [""] } }]"#);
    let said = project.tenure(&["replay", "cut.json", "newer.json", "anchor.json", CHAIN]).exits(2);
    for part in ["cut.json:2", "newer.json", "anchor.json", "flow/chain.json passed"] {
        assert_has(&said, part);
    }
    assert_eq!(site.received(), ["ran"]);
}
