//! Sleeps and short timeouts that lose to a slow server.

use std::time::Duration;

use serde_json::json;

use super::{CHAIN, project, run};
use crate::support::{Reply, Site, assert_has, assert_lacks};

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
fn a_lost_sleep_becomes_a_wait_a_short_timeout_goes_and_the_stale_element_is_never_clicked() {
    let site = slow_search();
    let open = json!(["navigate", { "url": "/" }]);
    let code =
        |code: &str| json!(["run_code", { "code": format!("async (page) => {{\n{code}\n}}") }]);
    let project = project(
        &site,
        json!([
            open,
            code("await page.click('#find');\nawait page.waitForTimeout(100);\nawait page.click('li');"),
            open,
            ["click", { "target": "#find" }],
            ["wait_for", { "time": 0.1 }],
            ["click", { "target": "li" }],
            open,
            code("await page.click('#find'); await page.getByText('Fresh result').click({ timeout: 200 });"),
        ]),
    );
    run(&project, &["heal", "--write", "--timeout", "10"], 0);
    let chain = project.read(CHAIN);
    assert_has(&chain, "await page.getByText('Fresh result').waitFor();\\nawait page.click('li');");
    assert_has(
        &chain,
        r#"{"text":"Fresh result"}},{"tool":"browser_click","arguments":{"target":"li"}}"#,
    );
    assert_has(&chain, "getByText('Fresh result').click(");
    assert_lacks(&chain, "200");
    assert_eq!(site.received(), ["fresh"; 6]);
}
