//! What the agent did in vain goes. What had an effect stays.

use serde_json::json;

use crate::actions::tour::{self, Case, code};
use crate::support::{Reply, Site, Workspace, assert_has, assert_lacks, script};

const SCROLL: &str = "() => window.scrollTo(0, 3000)";

#[test]
fn needless_steps_are_dropped_and_listed_and_those_with_an_effect_stay() {
    let form = r#"<a href="/help">Help</a><form method="post" action="/join"><input name="code" aria-label="Code"><button>Join</button></form>"#;
    let elsewhere = Site::new("<button>Buy</button>");
    let cases = [
        Case {
            name: "wrong-turns-and-refills",
            html: form,
            calls: code(
                "await page.click('text=Help'); await page.click('text=FAQ'); await page.goBack(); await page.goBack();
                 await page.click('text=Help'); await page.click('text=Back');
                 await page.click('input'); await page.fill('input', 'bda'); await page.fill('input', 'bad');
                 await page.click('button');
                 await page.fill('input', 'good');
                 await page.hover('button'); await page.click('button');",
            ),
            sends: &["code=good"],
            ..Case::default()
        },
        Case {
            name: "click-that-wrote",
            html: r#"<form method="post" action="/added"><button name="tea">Add</button></form><button onclick="hit('pay')">Pay</button>"#,
            calls: code(
                "await page.click('text=Add'); await page.goBack(); await page.click('text=Pay');",
            ),
            sends: &["tea=", "pay"],
            ..Case::default()
        },
        Case {
            name: "link-to-the-cart",
            html: r#"<a href="/cart/add/1">Kettle</a><button onclick="hit('pay')">Pay</button>"#,
            calls: code("await page.click('a'); await page.goBack(); await page.click('button');"),
            sends: &["pay"],
            has: &["{ name: 'Kettle' }"],
            ..Case::default()
        },
        Case {
            name: "needless-scroll",
            html: r#"<div style="height: 3000px"></div><button onclick="hit('more')">Last</button>"#,
            calls: json!([["evaluate", { "function": SCROLL }], ["click", { "target": "button" }]]),
            sends: &["more"],
            lacks: &["scrollTo"],
            ..Case::default()
        },
        Case {
            name: "link-to-another-site",
            html: &format!(
                r#"<a href="{}/">Partner</a><button onclick="hit('stay')">Stay</button>"#,
                elsewhere.origin
            ),
            calls: code(
                "await page.click('a'); await page.goBack(); await page.click('text=Stay');",
            ),
            sends: &["stay"],
            ..Case::default()
        },
        Case {
            name: "page-that-repeats-a-typed-word",
            html: r#"<input id="task" aria-label="Task"><button onclick="news.textContent = 'Added ' + task.value; hit(task.value)">Add</button><p id="news" role="alert"></p>"#,
            calls: code(
                "for (const task of ['Fix login error', 'Log each error']) { await page.fill('input', task); await page.click('button'); }",
            ),
            sends: &["Fix login error", "Log each error"],
            ..Case::default()
        },
    ];
    let site = Site::new("");
    site.page("/help", r#"<a href="/faq">FAQ</a> <a href="/wrong-turns-and-refills">Back</a>"#);
    site.page("/faq", "Questions").page("/added", "Added").page("/cart/add/1", "<h1>Cart</h1>");
    site.route("/join", move |visit| {
        Reply::page(if visit.body == "code=good" {
            "Welcome aboard".to_owned()
        } else {
            format!("<p role=alert>Invalid code</p>{form}")
        })
    });
    let project = Workspace::new(&site);
    project.chain(tour::serve(&site, &cases));
    let summary = project.graduate(&["--expect-text", "Done: Log each"]).exits(0);
    let test = project.test();
    tour::assert_done(&cases, &site.received(), &test);
    for why in [
        "a wrong turn",
        "the field was set again",
        "the page rejected it",
        "only scrolled",
        "left the app",
    ] {
        assert_has(&summary, why);
    }
    assert_has(&summary, &format!("{} steps", test.matches("test.step(").count()));
    // One fill and one click are left, before the step that opens the next page.
    let joining = tour::section(&test, &cases, "wrong-turns-and-refills");
    assert_eq!(joining.matches("test.step(").count(), 3, "{joining}");
    assert_eq!(elsewhere.requests(), 0);
}

#[test]
fn a_scroll_that_the_page_needs_and_a_detour_that_the_oracle_needs_are_put_back() {
    let cases = [
        Case {
            name: "endless-list",
            html: r#"<div style="height: 3000px"></div>
                <script>addEventListener('scroll', () => document.body.insertAdjacentHTML('beforeend', `<button onclick="hit('more')">Last</button>`), { once: true })</script>"#,
            calls: json!([["evaluate", { "function": SCROLL }], ["click", { "target": "button" }]]),
            sends: &["more"],
            has: &["scrollTo"],
            ..Case::default()
        },
        Case {
            name: "consent",
            html: r#"<a href="/terms">Terms</a><button onclick="say(window.name === 'read' ? 'Accepted' : 'Read the terms first')">Accept</button>"#,
            calls: code("await page.click('a'); await page.goBack(); await page.click('button');"),
            has: &["page.goBack()"],
            ..Case::default()
        },
    ];
    let site = Site::new("");
    site.page("/terms", "<script>window.name = 'read'</script>Terms");
    let project = Workspace::new(&site);
    project.chain(tour::serve(&site, &cases));
    assert_lacks(&project.graduate(&["--expect-text", "Accepted"]).exits(0), "a wrong turn");
    tour::assert_done(&cases, &site.received(), &project.test());
}

#[test]
fn a_flow_that_goes_on_at_another_site_is_refused_without_a_request_to_it() {
    let elsewhere = Site::new("<button>Buy</button>");
    let site = Site::new(&format!(r#"<a href="{}/">Partner</a>"#, elsewhere.origin));
    let project = Workspace::new(&site);
    project.chain(script("await page.click('a'); await page.click('text=Buy');"));
    assert_has(
        &project.graduate(&["--expect-text", "Done"]).exits(1),
        &format!("it leads to {}", elsewhere.origin),
    );
    assert_eq!(elsewhere.requests(), 0);
}
