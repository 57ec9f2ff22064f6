//! Popups, tabs, and frames of another origin.

use serde_json::json;

use crate::support::{Site, Workspace, assert_has};

/// A payment form, and its address on another origin than the app's.
fn payment_site() -> (Site, String) {
    let site = Site::new(
        r#"<label>Card <input id="card"></label>
        <button onclick="fetch('/hit', { method: 'POST', body: card.value }).then(() => this.textContent = 'Stored')">Store</button>"#,
    );
    let origin = site.origin.replace("127.0.0.1", "localhost");
    (site, origin)
}

#[test]
fn a_flow_is_followed_through_tabs_a_popup_that_closes_itself_and_a_frame_of_another_origin() {
    let (payment, foreign) = payment_site();
    let site = Site::new(&format!(
        r#"<button onclick="window.open('/consent')">Connect</button><button onclick="hit('home')">Finish</button>
           <iframe title="Payment" src="{foreign}/"></iframe>"#
    ));
    site.page(
        "/consent",
        r#"<button onclick="hit('allowed').then(() => window.close())">Allow</button>"#,
    );
    site.page("/help", r#"<button onclick="hit('help')">Useful</button>"#);
    let project = Workspace::new(&site).with_faults();
    project.chain(json!([
        ["navigate", { "url": "/" }],
        ["tabs", { "action": "new", "url": "/help" }],
        ["click", { "target": "button" }],
        ["tabs", { "action": "close" }],
        ["click", { "target": "text=Connect" }],
        ["tabs", { "action": "select", "index": 1 }],
        ["click", { "target": "button" }],
        ["click", { "target": "text=Finish" }],
        ["verify_text_visible", { "text": "Done: home" }],
        ["type", { "target": "frameLocator('iframe').locator('#card')", "text": "4242" }],
        ["click", { "target": "frameLocator('iframe').locator('button')" }],
    ]));
    project.graduate(&["--expect-text", "Stored"]).exits(0);
    assert_eq!(site.received(), ["help", "allowed", "home"]);
    assert_eq!(payment.received(), ["4242"; 3]);
    assert_has(
        &project.test(),
        "getByTitle('Payment').contentFrame().getByRole('textbox', { name: 'Card' })",
    );
    project.assert_regenerates();
    for step in ["Open a new tab", "Close the tab", "Switch to tab 2", "Return to tab 1"] {
        assert_has(&project.spec(), step);
    }
}

#[test]
fn a_tab_of_another_origin_is_not_entered() {
    let (payment, foreign) = payment_site();
    let site = Site::new(&format!(
        r#"<iframe title="Payment" src="{foreign}/"></iframe><a target="_blank" href="{foreign}/">Elsewhere</a>"#
    ));
    let project = Workspace::new(&site);
    project.chain(json!([
        ["navigate", { "url": "/" }],
        ["click", { "target": "a" }],
        ["tabs", { "action": "select", "index": 1 }],
        ["click", { "target": "button" }],
    ]));
    assert_has(&project.graduate(&["--expect-text", "Stored"]).exits(1), "a replay acts only on");
    assert_eq!(payment.received(), [""; 0]);
}
