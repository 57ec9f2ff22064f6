//! Texts to prefer, and texts never to touch.

use serde_json::json;

use super::{CHAIN, clicking, configure, failure, project, run, text};
use crate::support::{Site, assert_has};

const PLANS: &str =
    "<section><h2>Yearly</h2><button onclick=hit('yearly')>Choose plan</button></section>
    <section><h2>Monthly</h2><button onclick=hit('monthly')>Choose plan</button></section>";

#[test]
fn a_steps_preferred_text_settles_a_tie_and_names_a_renamed_element() {
    let site = Site::new(&format!("{PLANS}<button onclick=hit('done')>Wrap up</button>"));
    let project = project(&site, json!([]));
    let click = |target: &str, prefer: &str| json!({ "tool": "browser_click", "arguments": { "target": target }, "anchors": { "prefer": [prefer] } });
    let open = json!({ "tool": "browser_navigate", "arguments": { "url": "/" } });
    project.write(
        CHAIN,
        json!([open, click("#choose-plan", "Monthly"), click("#finish", "Wrap up")]).to_string(),
    );
    run(&project, &["heal", "--write"], 0);
    assert_eq!(site.received(), ["monthly", "done", "monthly", "done"]);
}

#[test]
fn an_avoided_text_is_not_touched_by_a_repair_or_by_a_locator_that_works() {
    let site = Site::new("<button id=goLive onclick=hit('wrong')>Go live</button>");
    let project = project(&site, clicking("#go-live"));
    configure(&project, "[anchors]\navoid = ['go live']");
    assert_has(text(&run(&project, &["heal"], 1)["leftovers"][0]["detail"]), "never to be touched");
    project.chain(clicking("button"));
    for command in ["replay", "record"] {
        assert_has(text(&failure(&project, &[command])["reason"]), "never to be touched");
    }
    assert_eq!(site.received(), [""; 0]);
}
