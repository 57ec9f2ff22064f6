//! Sleeps, and an agent's own slowness, become waits on the page.

use std::time::Duration;

use serde_json::json;

use crate::support::{Reply, Site, Workspace, assert_has, assert_plain, script};

/// "Send" works at any time, and sends the right thing only once `start` has set `ready`.
fn graduate_race(body: &str, start: &str) -> String {
    let site = Site::new(&format!(
        r#"{body}<button onclick="{start}">Prepare</button><button onclick="hit(ready ? 'ready' : 'early')">Send</button><script>let ready = false</script>"#
    ));
    let project = Workspace::new(&site);
    project.chain(json!([
        ["navigate", { "url": "/" }],
        ["click", { "target": "text=Prepare" }],
        ["wait_for", { "time": 3 }],
        ["click", { "target": "text=Send" }],
    ]));
    assert_has(&project.graduate(&["--expect-text", "Done"]).exits(0), "Sleep 3 s");
    assert_eq!(site.received(), ["ready"], "{}", project.test());
    assert_plain(&project.test());
    project.test()
}

#[test]
fn a_sleep_becomes_a_wait_for_the_text_that_came_late() {
    let test = graduate_race(
        "",
        "say('Report requested'); setTimeout(() => { ready = true; say('Report built') }, 2500)",
    );
    assert_has(&test, "expect(page.getByText('Report built')).toBeVisible(");
}

#[test]
fn a_sleep_becomes_a_wait_for_a_spinner_to_go() {
    let test = graduate_race(
        "<p id=note></p>",
        "note.textContent = 'Preparing…'; setTimeout(() => { ready = true; note.textContent = '' }, 2500)",
    );
    assert_has(&test, "getByText('Preparing…').filter({ visible: true })).toHaveCount(0");
}

#[test]
fn a_sleep_becomes_a_wait_until_nothing_is_busy() {
    let test = graduate_race(
        "<main id=area>Report</main>",
        "area.ariaBusy = true; setTimeout(() => { ready = true; area.ariaBusy = false }, 2500)",
    );
    assert_has(&test, "not.toHaveAttribute('aria-busy', 'true'");
}

#[test]
fn a_sleep_becomes_a_wait_for_the_url() {
    let test = graduate_race(
        "",
        "setTimeout(() => { ready = true; history.pushState(0, '', '/drafts/' + Date.now()) }, 2500)",
    );
    assert_has(&test, r"toHaveURL(/\/drafts\/\d+$/");
}

#[test]
fn a_silent_save_is_awaited_before_the_page_is_left() {
    let site = Site::new(
        r#"<button onclick="fetch('/save', { method: 'POST', body: 'note' })">Save</button>"#,
    );
    site.route("/save", |_| Reply { delay: Duration::from_millis(900), ..Reply::page("") });
    site.route("/list", |visit| Reply::page(format!("Saved notes: {}", visit.earlier.len())));
    let project = Workspace::new(&site);
    project.chain(script("await page.click('button'); await page.goto('/list');"));
    project.graduate(&["--expect-text", "Saved notes: 1"]).exits(0);
    assert_has(&project.test(), "page.waitForResponse(");
}

#[test]
fn a_debounced_filter_is_awaited_though_the_agent_never_slept() {
    let site = Site::new(
        r#"<input aria-label="Filter" oninput="setTimeout(() => elm.remove(), 400)">
           <ul><li id="elm">Elm <button onclick="hit('elm')">Pick</button><li>Oak <button onclick="hit('oak')">Pick</button></ul>"#,
    );
    let project = Workspace::new(&site);
    project
        .chain(script("await page.fill('input', 'oa'); await page.locator('li button').click();"));
    project.graduate(&["--expect-text", "Done"]).exits(0);
    assert_eq!(site.received(), ["oak"]);
}

#[test]
fn a_slow_outcome_gets_a_longer_timeout() {
    let site = Site::new(
        r#"<button onclick="fetch('/export', { method: 'POST' }).then(() => say('Export ready'))">Export</button>"#,
    );
    site.route("/export", |_| Reply { delay: Duration::from_millis(6000), ..Reply::page("") });
    let project = Workspace::new(&site);
    project
        .chain(script("await page.click('button');"))
        .graduate(&["--expect-text", "Export ready"])
        .exits(0);
    assert_has(&project.test(), "toBeVisible({ timeout: ");
}

#[test]
fn messages_that_pass_quickly_are_neither_missed_nor_raced() {
    let steps = "note.textContent = 'Saving…'; setTimeout(() => note.textContent = 'Stored', 100); setTimeout(() => note.textContent = '', 3000)";
    let site = Site::new(&format!(r#"<button onclick="{steps}">Save</button><p id="note"></p>"#));
    let project = Workspace::new(&site);
    project.chain(script("await page.click('button'); await page.getByText('Saving…').waitFor();"));
    project.graduate(&["--expect-text", "Stored"]).exits(0);
    crate::support::assert_lacks(&project.test(), "Saving");
}

#[test]
fn a_delay_that_the_agent_outwaited_by_thinking_is_waited_for_on_a_polling_page() {
    let site = Site::new(
        r#"<button onclick="setTimeout(() => hit('saved'), 1800)">Save</button><a href="/list">List</a>
           <script>(async function poll() { await fetch('/hit'); setTimeout(poll, 700) })()</script>"#,
    );
    site.route("/list", |visit| Reply::page(format!("Saved notes: {}", visit.earlier.len())));
    let project = Workspace::new(&site);
    project.chain(script("await page.click('button'); await page.click('a');"));
    project.graduate(&["--expect-text", "Saved notes: 1"]).exits(0);
}

#[test]
fn a_url_whose_id_looks_like_a_word_is_left_open() {
    let site = Site::new("");
    let visits = std::sync::atomic::AtomicUsize::new(0);
    site.route("/", move |_| {
        let id = ["walrus", "otter", "heron"][visits.fetch_add(1, std::sync::atomic::Ordering::Relaxed) % 3];
        Reply::page(format!(r#"<button onclick="history.pushState(0, '', '/notes/{id}'); say('Stored')">Save</button>"#))
    });
    let project = Workspace::new(&site);
    project
        .chain(script("await page.click('button');"))
        .graduate(&["--expect-text", "Stored"])
        .exits(0);
    assert_has(&project.test(), r"toHaveURL(/\/notes\/[^/]+$/)");
}
