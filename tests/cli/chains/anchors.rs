//! Texts to prefer, and texts never to touch.

use serde_json::json;

use super::{CHAIN, clicking, configure, failure, project, run, text};
use crate::support::{Site, Workspace, assert_has};

const PLANS: &str =
    "<section><h2>Yearly</h2><button onclick=hit('yearly')>Choose plan</button></section>
    <section><h2>Monthly</h2><button onclick=hit('monthly')>Choose plan</button></section>";

#[test]
fn a_steps_preferred_text_settles_a_tie_and_names_a_renamed_element() {
    let site = Site::new(&format!("{PLANS}<button onclick=hit('done')>Wrap up</button>"));
    let project = project(&site, clicking("#choose-plan"));
    assert_eq!(run(&project, &["heal"], 1)["leftovers"][0]["cause"], "ambiguous");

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

#[test]
fn the_projects_anchors_hold_for_a_suite() {
    let site =
        Site::new(&format!("{PLANS}<button id=goLive onclick=hit('wrong')>Go live</button>"));
    let project = Workspace::new(&site);
    project.configure("", "actionTimeout: 1500");
    project.write("tenure.toml", "[anchors]\nprefer = ['Monthly']\navoid = ['Go live']");
    project.write(
        "tests/flow.spec.ts",
        "import { expect, test } from '@playwright/test';
        test('plan', async ({ page }) => { await page.goto('/'); await page.locator('#choose-plan').click(); await expect(page.getByText('Done')).toBeVisible(); });
        test('live', async ({ page }) => { await page.goto('/'); await page.locator('#go-live').click(); });",
    );
    assert_has(&project.tenure(&["heal", "--write"]).exits(1), "never to be touched");
    assert_eq!(site.received(), ["monthly", "monthly"]);
}
