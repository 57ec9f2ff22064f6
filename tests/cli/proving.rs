//! A test must keep passing, and must fail when its feature does. What needs no browser is in the
//! core's `tests/flows`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::json;

use crate::support::{Reply, Site, Workspace, assert_has, assert_lacks, script};

const API_KEY: &str = "key_pl4ntedR8vT2nWq6LxY";

/// A list of plants whose names are unique. Each row has an id that differs on every visit.
fn nursery(loses_data: Arc<AtomicBool>) -> Site {
    let site = Site::new("");
    let visits = AtomicUsize::new(0);
    site.route("/", move |visit| {
        let id = ["walrus", "otter", "heron"][visits.fetch_add(1, Ordering::Relaxed) % 3];
        let mut names = visit.earlier.clone();
        names.dedup();
        let rows = names.iter().filter_map(|body| body.split_once('|')).map(|(name, light)| {
            let light = if loses_data.load(Ordering::Relaxed) { "" } else { light };
            format!("<tr><td>{id}<td>{name}<td>{light}")
        });
        Reply::page(format!(
            r#"<p>Your token is tok_pl4ntedZ3kQ9mB5xW7</p>
            <label>Plant <input id=plant></label><label>API key <input></label>
            <label>Light <select id=light><option>Sun<option>Shade</select></label>
            <button onclick="save()">Add</button><table><tr><td>fern<td>Moss<td>Shade{}</table>
            <script>const save = () => fetch('/add', {{ method: 'POST', body: plant.value + '|' + light.value }})
              .then((reply) => reply.ok ? location.reload() : say('That name is taken'));</script>"#,
            rows.collect::<String>()
        ))
    });
    site.route("/add", |visit| Reply {
        status: if visit.earlier.contains(&visit.body) { 409 } else { 200 },
        ..Reply::page("")
    });
    site
}

#[test]
fn without_a_reset_a_name_is_made_unique_and_the_test_notices_lost_data() {
    let loses_data = Arc::new(AtomicBool::new(false));
    let site = nursery(loses_data.clone());
    let mut project = Workspace::new(&site).with_faults();
    project.configure("expect: { timeout: 2000 }", "");
    project.chain(json!([
        ["navigate", { "url": "/?invite=pl4nted7f3a9c1e5b2d8" }],
        ["type", { "target": "#plant", "text": "Wood fern" }],
        ["type", { "target": "getByLabel('API key')", "text": API_KEY }],
        ["select_option", { "target": "#light", "values": ["Shade"] }],
        ["click", { "target": "button" }],
        ["verify_text_visible", { "text": "Wood fern" }],
    ]));
    let summary = project.tenure(&["graduate", "flow/chain.json", "--repeat", "3"]).exits(0);
    for part in [
        r#"The app has "Wood fern" already"#,
        "it must pass on a slowed browser",
        "passed 3 times",
        "Seen to fail when:\n  the server answers POST \"/add\" with a 500\n  its last action",
    ] {
        assert_has(&summary, part);
    }
    assert_has(&project.spec(), "The test was seen to fail when the server answers POST");
    // Two replays as recorded, two with new names, and three passes. No faulty run got through.
    assert_eq!(site.received().len(), 7, "{:?}", site.received());
    let test = project.test();
    assert_has(&test, "`Wood fern ${String(Date.now()).slice(-8)}`");
    assert_has(&test, "getByRole('row', { name: flowPlant }).getByText('Shade', { exact: true })");
    for file in project.files() {
        assert_lacks(&(project.read(&file) + &summary), "pl4nted");
    }

    project.set("API_KEY", API_KEY);
    project.set("INVITE", "made-up-invitation");
    project.assert_regenerates();
    loses_data.store(true, Ordering::Relaxed);
    assert_has(&project.playwright().exits(1), "getByText('Shade'");
}

#[test]
fn a_flaky_test_is_refused_and_one_of_its_runs_is_slowed() {
    let site = Site::new("");
    let visits = AtomicUsize::new(0);
    site.route("/", move |_| {
        // Two replays, a pass, the slowed pass and two faulty runs come first.
        let outcome = if visits.fetch_add(1, Ordering::Relaxed) == 6 { "lost" } else { "sent" };
        Reply::page(format!(
            r#"<button onclick="const start = Date.now(); fetch('/hit').then(() => hit('{outcome} ' + (Date.now() - start)))">Send</button>"#
        ))
    });
    let project = Workspace::new(&site).with_faults();
    project.configure("expect: { timeout: 3000 }", "");
    project
        .chain(script("await page.click('button'); await page.getByText('Done: sent').waitFor();"));
    let summary = project.tenure(&["graduate", "flow/chain.json", "--repeat", "3"]).exits(1);
    assert_has(&summary, "the test is flaky: it passed 2 times, and then failed");
    let slowed: u32 = site.received()[3].trim_start_matches("sent ").parse().unwrap();
    assert!(slowed >= 150, "{:?}", site.received());
    let draft = project.read(".tenure/evidence/flow/flow.draft.md");
    assert_has(&draft, r#"The text "Done: sent" is visible <!-- FAILED HERE -->"#);
    project.assert_nothing_written();
}

#[test]
fn a_test_that_cannot_fail_is_refused_and_its_draft_is_strengthened_once_corrected() {
    let site = Site::new(
        r#"<button onclick="say('Report built'); help.hidden = false">Build</button>
           <button>Print</button><button id=help hidden onclick="this.remove()">Close help</button>"#,
    );
    let project = Workspace::new(&site).with_faults();
    project.chain(script("await page.click('text=Build'); await page.click('text=Print');"));
    let summary = project.graduate(&["--expect-text", "Report built"]).exits(1);
    assert_has(&summary, "the test still passes when its last action does nothing");
    project.assert_nothing_written();

    let draft = project.read(".tenure/evidence/flow/flow.draft.md");
    let marked = r#"Click the "Print" button <!-- FAILED HERE -->"#;
    assert_has(&draft, marked);
    project.write("specs/flow.md", draft.replace(marked, &marked.replace("Print", "Close help")));
    assert_has(&project.generate(&[]).exits(0), "Seen to fail when its last action does nothing");
    assert_has(&project.test(), "{ name: 'Close help' })).toBeHidden()");
}

#[test]
fn a_failed_write_is_refused_whatever_the_page_says() {
    let site = Site::new(
        r#"<button onclick="say('Saved'); fetch('/save', { method: 'PUT' })">Save</button>"#,
    );
    site.route("/save", |_| Reply { status: 503, ..Reply::page("") });
    let project = Workspace::new(&site).with_faults();
    project.chain(script("await page.click('button');"));
    let summary = project.graduate(&["--expect-text", "Saved"]).exits(1);
    assert_has(&summary, "the flow's own write failed: PUT /save answered 503");
    assert_has(&project.graduate(&["--repeat", "0"]).exits(2), "--repeat must be");
    assert_has(&project.graduate(&["--unique", "Fern"]).exits(2), "no step types \"Fern\"");
    project.assert_nothing_written();
}
