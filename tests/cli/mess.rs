//! What the agent did in vain goes. What had an effect stays.

use serde_json::json;

use crate::support::{Reply, Site, Workspace, assert_has, assert_lacks, script};

#[test]
fn wrong_turns_refills_and_a_rejected_attempt_are_dropped_and_listed() {
    let form = |error: &str| {
        format!(
            r#"{error}<a href="/help">Help</a><form method="post" action="/join"><input name="code" aria-label="Code"><button>Join</button></form>"#
        )
    };
    let site = Site::new(&form(""));
    site.page("/help", r#"<a href="/faq">FAQ</a> <a href="/">Back</a>"#).page("/faq", "Questions");
    site.route("/join", move |visit| {
        Reply::page(if visit.body == "code=good" {
            "Welcome aboard".to_owned()
        } else {
            form("<p role=alert>Invalid code</p>")
        })
    });
    let project = Workspace::new(&site);
    project.chain(script(
        "await page.click('text=Help'); await page.click('text=FAQ'); await page.goBack(); await page.goBack();
         await page.click('text=Help'); await page.click('text=Back');
         await page.click('input'); await page.fill('input', 'bda'); await page.fill('input', 'bad');
         await page.click('button');
         await page.fill('input', 'good');
         await page.hover('button'); await page.click('button');",
    ));
    let summary = project.graduate(&["--expect-text", "Welcome aboard"]).exits(0);
    assert_eq!(site.received(), ["code=good"]);
    assert_has(&summary, "5 steps");
    for why in ["a wrong turn", "the field was set again", "the page rejected it"] {
        assert_has(&summary, why);
    }
}

#[test]
fn a_click_that_wrote_something_stays_though_the_agent_went_back() {
    let site = Site::new(
        r#"<form method="post" action="/added"><button name="tea">Add</button></form><button onclick="hit('pay')">Pay</button>"#,
    );
    site.page("/added", "Added");
    let project = Workspace::new(&site);
    project.chain(script(
        "await page.click('text=Add'); await page.goBack(); await page.click('text=Pay');",
    ));
    project.graduate(&["--expect-text", "Done: pay"]).exits(0);
    assert_eq!(site.received(), ["tea=", "pay"]);
}

#[test]
fn a_detour_that_only_the_oracle_shows_to_be_needed_is_put_back() {
    let site = Site::new(
        r#"<a href="/terms">Terms</a><button onclick="say(window.name === 'read' ? 'Accepted' : 'Read the terms first')">Accept</button>"#,
    );
    site.page("/terms", "<script>window.name = 'read'</script>Terms");
    let project = Workspace::new(&site);
    project
        .chain(script("await page.click('a'); await page.goBack(); await page.click('button');"));
    assert_lacks(&project.graduate(&["--expect-text", "Accepted"]).exits(0), "a wrong turn");
    assert_has(&project.test(), "page.goBack()");
}

#[test]
fn a_call_that_threw_after_it_acted_is_kept() {
    let site = Site::new(
        r#"<button onclick="hit('armed').then(() => fire.hidden = false)">Arm</button><button id="fire" hidden onclick="hit('fired')">Fire</button>"#,
    );
    let project = Workspace::new(&site);
    let code = "async (page) => { await page.click('text=Arm'); await page.click('text=Launch', { timeout: 500 }); }";
    project.record(json!([
        ["navigate", { "url": "/" }],
        ["run_code_unsafe", { "code": code, "fails": true }],
        ["snapshot", {}],
        ["click", { "on": "Fire" }],
        ["verify_text_visible", { "text": "Done: fired" }],
    ]));
    project.graduate(&[]).exits(0);
    assert_eq!(site.received(), ["armed", "fired"]);
    assert_lacks(&project.test(), "Launch");
}

#[test]
fn scrolling_goes_unless_the_page_needs_it() {
    let site = Site::new(
        r#"<div style="height: 3000px"></div>
           <script>addEventListener('scroll', () => document.body.insertAdjacentHTML('beforeend', `<button onclick="hit('more')">Last</button>`), { once: true })</script>"#,
    );
    let project = Workspace::new(&site);
    let scroll = json!(["evaluate", { "function": "() => window.scrollTo(0, 3000)" }]);
    project.chain(json!([["navigate", { "url": "/" }], scroll, ["click", { "target": "button" }]]));
    project.graduate(&["--expect-text", "Done: more"]).exits(0);
    assert_has(&project.test(), "scrollTo");

    site.page(
        "/",
        r#"<div style="height: 3000px"></div><button onclick="hit('more')">Last</button>"#,
    );
    assert_has(&project.graduate(&["--expect-text", "Done: more"]).exits(0), "only scrolled");
    assert_lacks(&project.test(), "scrollTo");
}

#[test]
fn a_link_to_another_site_is_never_followed() {
    let elsewhere = Site::new("<button>Buy</button>");
    let site = Site::new(&format!(
        r#"<a href="{}/">Partner</a><button onclick="hit('stay')">Stay</button>"#,
        elsewhere.origin
    ));
    let project = Workspace::new(&site);
    project.chain(script("await page.click('a'); await page.click('text=Buy');"));
    assert_has(
        &project.graduate(&["--expect-text", "Done"]).exits(1),
        &format!("it leads to {}", elsewhere.origin),
    );

    project.chain(script(
        "await page.click('a'); await page.goBack(); await page.click('text=Stay');",
    ));
    assert_has(&project.graduate(&["--expect-text", "Done: stay"]).exits(0), "left the app");
    assert_eq!(elsewhere.requests(), 0);
}

#[test]
fn a_plain_link_that_adds_to_a_cart_is_no_wrong_turn() {
    let site =
        Site::new(r#"<a href="/cart/add/1">Kettle</a><button onclick="hit('pay')">Pay</button>"#);
    site.page("/cart/add/1", "<h1>Cart</h1>");
    let project = Workspace::new(&site);
    project
        .chain(script("await page.click('a'); await page.goBack(); await page.click('button');"));
    project.graduate(&["--expect-text", "Done: pay"]).exits(0);
    assert_has(&project.test(), "{ name: 'Kettle' }");
}

#[test]
fn a_page_that_repeats_the_word_error_has_not_rejected_anything() {
    let site = Site::new(
        r#"<input id="task" aria-label="Task"><button onclick="news.textContent = 'Added ' + task.value; hit(task.value)">Add</button><p id="news" role="alert"></p>"#,
    );
    let project = Workspace::new(&site);
    project.chain(script("for (const task of ['Fix login error', 'Log each error']) { await page.fill('input', task); await page.click('button'); }"));
    project.graduate(&["--expect-text", "Done: Log each"]).exits(0);
    assert_eq!(site.received(), ["Fix login error", "Log each error"]);
}
