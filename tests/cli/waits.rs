//! Sleeps, and an agent's own slowness, become waits on the page.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::actions::tour::{self, Case, code};
use crate::support::{Reply, Site, Workspace, assert_has, script};

/// "Send" works at any time, and sends the right thing only once `start` has set `ready`.
fn race(body: &str, start: &str) -> String {
    format!(
        r#"{body}<button onclick="{start}">Prepare</button><button onclick="hit(ready ? 'ready' : 'early')">Send</button><script>let ready = false</script>"#
    )
}

#[test]
fn a_sleep_becomes_a_wait_for_what_the_page_did_meanwhile() {
    let sleeping = || Case {
        calls: json!([
            ["click", { "target": "text=Prepare" }],
            ["wait_for", { "time": 3 }],
            ["click", { "target": "text=Send" }],
        ]),
        sends: &["ready"],
        ..Case::default()
    };
    let cases = [
        Case {
            name: "late-text",
            html: &race(
                "",
                "say('Report requested'); setTimeout(() => { ready = true; say('Report built') }, 2500)",
            ),
            has: &["expect(page.getByText('Report built')).toBeVisible("],
            ..sleeping()
        },
        Case {
            name: "spinner",
            html: &race(
                "<p id=note></p>",
                "note.textContent = 'Preparing…'; setTimeout(() => { ready = true; note.textContent = '' }, 2500)",
            ),
            has: &["getByText('Preparing…').filter({ visible: true })).toHaveCount(0"],
            ..sleeping()
        },
        Case {
            name: "busy-region",
            html: &race(
                "<main id=area>Report</main>",
                "area.ariaBusy = true; setTimeout(() => { ready = true; area.ariaBusy = false }, 2500)",
            ),
            has: &["not.toHaveAttribute('aria-busy', 'true'"],
            ..sleeping()
        },
        Case {
            name: "late-url",
            html: &race(
                "",
                "setTimeout(() => { ready = true; history.pushState(0, '', '/drafts/' + Date.now()) }, 2500)",
            ),
            has: &[r"toHaveURL(/\/drafts\/\d+$/"],
            ..sleeping()
        },
    ];
    let site = Site::new("");
    let project = Workspace::new(&site);
    // The four delays take a third of Playwright's default timeout.
    project.configure("timeout: 90_000", "");
    project.chain(tour::serve(&site, &cases));
    assert_has(&project.graduate(&["--expect-text", "Done"]).exits(0), "Sleep 3 s");
    tour::assert_done(&cases, &site.received(), &project.test());
}

#[test]
fn what_the_agent_outwaited_without_sleeping_is_awaited() {
    let cases = [
        Case {
            name: "silent-save",
            html: r#"<button onclick="fetch('/save', { method: 'POST', body: 'note' })">Save</button>"#,
            calls: code(
                "await page.click('button'); await page.goto('/list');
                 await expect(page.getByText('Saved: note.')).toBeVisible();",
            ),
            sends: &["note"],
            has: &["page.waitForResponse("],
            ..Case::default()
        },
        Case {
            name: "delay-on-a-polling-page",
            html: r#"<button onclick="setTimeout(() => hit('draft'), 1800)">Save</button><a href="/list">List</a>
                <script>(async function poll() { await fetch('/hit'); setTimeout(poll, 700) })()</script>"#,
            calls: code(
                "await page.click('button'); await page.click('a');
                 await expect(page.getByText('Saved: note, draft.')).toBeVisible();",
            ),
            sends: &["draft"],
            ..Case::default()
        },
        Case {
            name: "debounced-filter",
            html: r#"<input aria-label="Filter" oninput="setTimeout(() => elm.remove(), 400)">
                <ul><li id="elm">Elm <button onclick="hit('elm')">Pick</button><li>Oak <button onclick="hit('oak')">Pick</button></ul>"#,
            calls: code("await page.fill('input', 'oa'); await page.locator('li button').click();"),
            sends: &["oak"],
            ..Case::default()
        },
        Case {
            name: "passing-messages",
            html: r#"<button onclick="note.textContent = 'Saving…'; setTimeout(() => note.textContent = 'Stored', 100); setTimeout(() => note.textContent = '', 3000)">Save</button><p id="note"></p>"#,
            calls: code("await page.click('button'); await page.getByText('Saving…').waitFor();"),
            lacks: &["Saving"],
            ..Case::default()
        },
    ];
    let site = Site::new("");
    site.route("/save", |_| Reply { delay: Duration::from_millis(900), ..Reply::page("") });
    site.route("/list", |visit| Reply::page(format!("Saved: {}.", visit.earlier.join(", "))));
    let project = Workspace::new(&site);
    project.chain(tour::serve(&site, &cases)).graduate(&["--expect-text", "Stored"]).exits(0);
    tour::assert_done(&cases, &site.received(), &project.test());
}

#[test]
fn an_id_that_looks_like_a_word_is_left_open_and_a_slow_outcome_gets_a_longer_timeout() {
    let site = Site::new("");
    let visits = AtomicUsize::new(0);
    site.route("/", move |_| {
        let id = ["walrus", "otter", "heron"][visits.fetch_add(1, Ordering::Relaxed) % 3];
        Reply::page(format!(
            r#"<button onclick="history.pushState(0, '', '/notes/{id}'); say('Stored')">Save</button>
               <button onclick="fetch('/export', {{ method: 'POST' }}).then(() => say('Export ready'))">Export</button>"#
        ))
    });
    site.route("/export", |_| Reply { delay: Duration::from_millis(6000), ..Reply::page("") });
    let project = Workspace::new(&site);
    project.chain(script("await page.click('text=Save'); await page.click('text=Export');"));
    project.graduate(&["--expect-text", "Export ready"]).exits(0);
    assert_has(&project.test(), r"toHaveURL(/\/notes\/[^/]+$/)");
    assert_has(&project.test(), "toBeVisible({ timeout: ");
}

#[test]
fn a_page_that_shows_its_controls_before_their_script_has_come_is_waited_for() {
    let site = Site::new(
        "<button id=send>Send</button><script>onload = () => document.head.append(
            Object.assign(document.createElement('script'), { src: '/late.js' }))</script>",
    );
    site.route("/late.js", |_| Reply {
        delay: Duration::from_millis(1500),
        ..Reply::page("send.onclick = () => say('Sent')")
    });
    let project = Workspace::new(&site);
    project.configure("expect: { timeout: 1000 }", "");
    project.chain(script("await page.click('#send');"));
    project.graduate(&["--expect-text", "Sent"]).exits(0);
}
