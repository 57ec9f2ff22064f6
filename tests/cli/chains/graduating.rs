//! A recording of an app that has changed since.

use serde_json::json;

use crate::support::{Site, Workspace, assert_has, assert_lacks, assert_plain, script};

#[test]
fn a_drifted_recording_is_healed_on_the_way_unless_its_element_is_gone() {
    let site = Site::new("<button onclick=hit('in')>Log in</button>");
    let project = Workspace::new(&site);
    project.record(json!([
        ["navigate", { "url": "/" }],
        ["click", { "on": "button" }],
        ["wait_for", { "text": "Done: in" }],
    ]));
    site.page("/", "<button onclick=hit('wrong')>Log out</button>").reset();
    project.graduate(&[]).exits(1);
    assert_eq!(site.received(), [""; 0]);

    site.page(
        "/",
        "<button onclick=hit('wrong')>Log out</button><button onclick=hit('in')>Sign in</button>",
    );
    assert_has(&project.graduate(&[]).exits(0), "healed: ");
    assert_has(&project.test(), "name: 'Sign in'");
    assert_has(&project.spec(), "healed: ");
    assert_eq!(site.received(), ["in"]);
}

#[test]
fn verbatim_code_is_healed_and_its_selectors_become_roles() {
    let site = Site::new(
        "<ul><li><input type=checkbox class=pick><li><input type=checkbox class=pick></ul>
        <button id=archiveAll onclick=\"hit(document.querySelectorAll(':checked').length)\">Archive all</button>",
    );
    let project = Workspace::new(&site);
    project.chain(script(
        "for (const box of await page.locator('input.pick').all()) await box.check();
         if (await page.title() === '') await page.locator('#archive-all').click();",
    ));
    let before = project.read("flow/chain.json");
    assert_has(&project.graduate(&["--expect-text", "Done: 2"]).exits(0), "healed: ");
    assert_plain(&project.test());
    assert_lacks(&project.test(), "archive-all");
    assert_eq!(project.read("flow/chain.json"), before);
}
