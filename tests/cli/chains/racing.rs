//! Sleeps and short timeouts that lose to a slow server.

use std::time::Duration;

use serde_json::json;

use super::{CHAIN, project, run};
use crate::support::{Reply, Site, assert_has, assert_lacks, script};

/// Until the answer comes, the first option is last search's.
fn slow_search() -> Site {
    let site = Site::new(
        r#"<button id=find onclick="fetch('/slow').then(() => list.innerHTML = `<li onclick=hit('fresh')>Fresh result`)">Find</button>
        <ul id=list><li onclick=hit('stale')>Stale result</ul>"#,
    );
    site.route("/slow", |_| Reply { delay: Duration::from_millis(2500), ..Reply::page("") });
    site
}

#[test]
fn a_lost_sleep_becomes_a_wait_and_the_stale_element_is_never_clicked() {
    let in_code = script(
        "await page.click('#find');\nawait page.waitForTimeout(100);\nawait page.click('li');",
    );
    let as_tools = json!([
        ["navigate", { "url": "/" }],
        ["click", { "target": "#find" }],
        ["wait_for", { "time": 0.1 }],
        ["click", { "target": "li" }],
    ]);
    for (calls, wait) in [
        (in_code, "await page.getByText('Fresh result').waitFor();\\nawait page.click('li');"),
        (
            as_tools,
            r#"{"text":"Fresh result"}},{"tool":"browser_click","arguments":{"target":"li"}}"#,
        ),
    ] {
        let site = slow_search();
        let project = project(&site, calls);
        run(&project, &["heal", "--write", "--timeout", "10"], 0);
        assert_has(&project.read(CHAIN), wait);
        assert_eq!(site.received(), ["fresh", "fresh"]);
    }
}

#[test]
fn a_short_timeout_goes_and_the_locator_stays() {
    let site = slow_search();
    let project = project(
        &site,
        script(
            "await page.click('#find'); await page.getByText('Fresh result').click({ timeout: 200 });",
        ),
    );
    run(&project, &["heal", "--write", "--timeout", "10"], 0);
    assert_has(&project.read(CHAIN), "getByText('Fresh result').click(");
    assert_lacks(&project.read(CHAIN), "200");
    assert_eq!(site.received(), ["fresh", "fresh"]);
}
